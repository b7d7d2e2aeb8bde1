"""Detection of square grayscale images in arrays, and their conversion to bitmaps."""

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import CELL_COUNT, pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.progress import iter_chunks
from knn_gui.io.images.binarization import binarize_images

_MIN_FLATTENED_SIDE = 8
_SAMPLE_SIZE = 500
_MIN_BACKGROUND_FRACTION = 0.25  # of all pixels
_MAX_EDGE_INK_RATIO = 0.75  # relative to the mean over all pixels
_MIN_CORRELATION = 0.2
_PIXELS_PER_CHUNK = 1 << 20


def is_image_data(images: Array) -> bool:
    """Return whether table rows reshaped to (n, side, side) resemble ink on a background.

    Images have little ink at the edges, and correlated horizontal and vertical neighbors. Smooth
    non-image data, such as spectra, correlates more at a lag of half a row than of a full row.
    """
    image_count, side, _ = images.shape
    sample = images[:: image_count // _SAMPLE_SIZE + 1].astype(np.float64)
    if side < _MIN_FLATTENED_SIDE or not (np.abs(sample) < np.finfo(np.float32).max).all():
        return False
    ink = _compute_ink(sample)
    if (
        np.mean(ink == 0) < _MIN_BACKGROUND_FRACTION
        or _compute_edge_mean(ink) >= _MAX_EDGE_INK_RATIO * ink.mean()
    ):
        return False
    rows = (ink - ink.mean(axis=0)).reshape(len(ink), -1)
    horizontal, half_row, vertical = (
        np.mean(rows[:, lag:] * rows[:, :-lag]) for lag in (1, side // 2, side)
    )
    return bool(min(horizontal, vertical) > max(_MIN_CORRELATION * np.mean(rows**2), 2 * half_row))


def convert_images_to_bitmaps(images: Array) -> Array:
    """Convert (n, side, side) images, with an optional channel axis of 1, to packed bitmaps."""
    shape = images.shape
    if images.ndim == 4 and 1 in (shape[1], shape[3]):
        images = images.squeeze(axis=3 if shape[3] == 1 else 1)
    if images.ndim != 3 or not images.shape[1] == images.shape[2] > 1:
        raise InputError(
            f"X has the shape {shape}. It must be (examples, columns) or, for square gray images, "
            "(examples, side, side)."
        )
    if images.dtype.kind not in "biuf" or not np.isfinite(images).all():
        raise InputError("X holds images, so every pixel must be a finite number.")
    chunks = iter_chunks(len(images), _PIXELS_PER_CHUNK // max(CELL_COUNT, images[0].size))
    return np.concatenate(
        [pack_bitmaps(binarize_images(_compute_ink(images[chunk]))) for chunk in chunks]
    )


def _compute_ink(images: Array) -> Array:
    """Return each pixel's difference from the background, its image's minimum or maximum."""
    gray = images.astype(np.float64)
    gray -= gray.min(axis=(1, 2), keepdims=True)
    max_values = gray.max(axis=(1, 2), keepdims=True)
    # Infer the polarity from the edges of all images, since bold ink may fill one image's edge.
    return np.asarray(
        max_values - gray if _compute_edge_mean(gray) > max_values.mean() / 2 else gray
    )


def _compute_edge_mean(images: Array) -> float:
    return float(images[:, [0, -1]].mean() + images[:, :, [0, -1]].mean()) / 2
