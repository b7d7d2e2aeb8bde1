"""Reader for MNIST's IDX format: an image file and a label file in the same directory."""

import math
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import PACKED_BYTES, pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, iter_chunks
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.archive import open_maybe_gzipped
from knn_gui.io.images.batch import BitmapBatch, create_numbered_names
from knn_gui.io.images.binarization import binarize_images

IMAGES_MAGIC = b"\0\0\x08\x03"
LABELS_MAGIC = b"\0\0\x08\x01"
_MAX_SIDE_PX = 1024
_PIXELS_PER_CHUNK = 1 << 19


def read_idx_images(path: Path, progress: ProgressCallback) -> BitmapBatch:
    with open_maybe_gzipped(path) as (file, _):
        image_count, height, width = _read_shape(file, IMAGES_MAGIC, path.name)
        if not (0 < height <= _MAX_SIDE_PX and 0 < width <= _MAX_SIDE_PX):
            message = tr("{name} holds images of {width} x {height} pixels, which cannot be used.")
            raise InputError(message.format(name=path.name, width=width, height=height))
        packed = np.empty((image_count, PACKED_BYTES), dtype=np.uint8)
        for chunk in iter_chunks(
            image_count, _PIXELS_PER_CHUNK // max(height * width, 1024), progress
        ):
            gray = _read_bytes(file, (chunk.stop - chunk.start) * height * width)
            packed[chunk] = pack_bitmaps(binarize_images(gray.reshape(-1, height, width)))
        _check_end_of_file(file)
    return BitmapBatch(packed, create_numbered_names(path.name, image_count))


def read_idx_pair(images_path: Path, labels_path: Path, progress: ProgressCallback) -> BitmapBatch:
    with open_maybe_gzipped(labels_path) as (file, _):
        (label_count,) = _read_shape(file, LABELS_MAGIC, labels_path.name)
        codes = _read_bytes(file, label_count)
        _check_end_of_file(file)
    batch = read_idx_images(images_path, progress)
    if len(batch.packed) != label_count:
        message = tr("{images} and {labels} hold different numbers of examples.")
        raise InputError(message.format(images=images_path.name, labels=labels_path.name))
    return BitmapBatch(batch.packed, batch.names, [str(code) for code in codes.tolist()])


def read_idx_from_images(path: Path, progress: ProgressCallback) -> BitmapBatch:
    name = path.name.replace("images", "labels").replace("idx3", "idx1")
    return read_idx_pair(path, _find_paired_file(path, name), progress)


def read_idx_from_labels(path: Path, progress: ProgressCallback) -> BitmapBatch:
    name = path.name.replace("labels", "images").replace("idx1", "idx3")
    return read_idx_pair(_find_paired_file(path, name), path, progress)


def _find_paired_file(path: Path, name: str) -> Path:
    """Find `name` in the directory of `path`, allowing for .gz and for `-idx` versus `.idx`."""
    base_name = name.removesuffix(".gz")
    variants = (base_name, base_name.replace("-idx", ".idx"), base_name.replace(".idx", "-idx"))
    for candidate in (name, *(variant + suffix for variant in variants for suffix in ("", ".gz"))):
        if name != path.name and path.with_name(candidate).is_file():
            return path.with_name(candidate)
    message = tr(
        "{name} is half of a pair. Keep both files in one folder, under names such as "
        "t10k-images-idx3-ubyte and t10k-labels-idx1-ubyte."
    )
    raise InputError(message.format(name=path.name))


def _read_shape(file: BinaryIO, magic: bytes, name: str) -> tuple[int, ...]:
    if file.read(len(magic)) != magic:
        raise InputError(tr("{name} is not the kind of IDX file that its name says.", name=name))
    dimension_count = magic[-1]
    shape: tuple[int, ...] = struct.unpack(
        f">{dimension_count}I", _read_bytes(file, 4 * dimension_count).data
    )
    limits.check_row_count(name, shape[0])
    limits.check_unpacked_size(name, math.prod(shape))
    return shape


def _read_bytes(file: BinaryIO, byte_count: int) -> Array:
    data = file.read(byte_count)
    if len(data) < byte_count:
        raise EOFError
    return np.frombuffer(data, np.uint8)


def _check_end_of_file(file: BinaryIO) -> None:
    """Raise EOFError on trailing data. Reading to the end also verifies a gzip's checksum."""
    if file.read(1):
        raise EOFError
