"""Decoding and encoding of image files that contain one digit."""

import io
import warnings

import numpy as np
lazy from PIL import Image, ImageOps, PngImagePlugin

from knn_gui.core.array_types import Array, BoolArray
from knn_gui.core.bitmap import SIDE
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.images.binarization import crop_to_ink, extract_bitmap

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".pbm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_MAX_SIDE_PX = 1024
_PNG_CELL_PX = 10
_SOFTWARE = "knn-gui"


def decode_image_bitmap(data: bytes, name: str) -> BoolArray:
    # Pillow warns about unusual tags, which are harmless, and about sizes that are rejected below.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limits.check_pixel_count(name, image.width * image.height)
            is_app_export = image.info.get("Software") == _SOFTWARE
            gray = _convert_to_gray(image)
    except InputError, MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many exception types
        # Pillow's own pixel limit is higher than MAX_IMAGE_PIXELS.
        if isinstance(error, Image.DecompressionBombError):
            limits.check_pixel_count(name, limits.MAX_IMAGE_PIXELS + 1)
        message = tr("{name} is damaged, or not an image such as PNG or JPEG.", name=name)
        raise InputError(message) from error
    # Skip background detection for the app's own exports, in which ink may fill the grid.
    if is_app_export and gray.shape == (SIDE * _PNG_CELL_PX,) * 2:
        return np.asarray(gray[::_PNG_CELL_PX, ::_PNG_CELL_PX] < 0.5)
    return extract_bitmap(gray)


def encode_png(bitmap: BoolArray) -> bytes:
    """Return `bitmap` as a black-on-white PNG, with `_PNG_CELL_PX` pixels per cell side."""
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Software", _SOFTWARE)
    file = io.BytesIO()
    upscaled = bitmap.repeat(_PNG_CELL_PX, axis=0).repeat(_PNG_CELL_PX, axis=1)
    Image.fromarray(~upscaled).save(file, "PNG", pnginfo=tags)
    return file.getvalue()


def _convert_to_gray(image: Image.Image) -> Array:
    """Return gray levels from 0 (black) to 1, EXIF-rotated and at most `_MAX_SIDE_PX` per side."""
    image.draft("L", (_MAX_SIDE_PX, _MAX_SIDE_PX))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # more than 8 bits, which convert("L") would clip
        values = np.nan_to_num(_scale_down(image.convert("F"))).clip(min=0)
        return np.asarray(values / (values.max() or 1))
    if not image.has_transparency_data:
        return _scale_down(image.convert("L")) / 255
    gray_alpha = _scale_down(image.convert("LA")) / 255
    return _remove_alpha(gray_alpha[..., 0], gray_alpha[..., 1])


def _scale_down(image: Image.Image) -> Array:
    image.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX))
    return np.asarray(image, dtype=np.float32)


def _remove_alpha(gray: Array, alpha: Array) -> Array:
    """Flatten transparency. The opaque region is either the ink or a background with ink on it."""
    opaque = alpha >= alpha.max() / 2
    has_opaque_background = opaque.all() or (
        crop_to_ink(opaque).mean() > 0.7 and np.ptp(gray[opaque]) > 0.2
    )
    if not has_opaque_background:
        return np.asarray(1 - alpha)
    return np.asarray(gray * alpha + np.median(gray[opaque]) * (1 - alpha))
