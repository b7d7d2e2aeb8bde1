"""Format detection for bitmap files, and dispatch to each format's reader."""

from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import numpy as np

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.archive import open_maybe_gzipped
from knn_gui.io.images import book_text, collection, idx, pixel_csv
from knn_gui.io.images.batch import BitmapBatch, create_bitmap_dataset
from knn_gui.io.images.file_names import parse_file_label, sanitize_name
from knn_gui.io.images.image_files import IMAGE_SUFFIXES, decode_image_bitmap
from knn_gui.io.load_results import LoadedDataset, LoadedQueries
from knn_gui.io.text_encoding import decode_text, detect_encoding

_HEAD_BYTES = 1 << 16
_IMAGE_MAGICS = (b"\x89PNG", b"\xff\xd8\xff")
_UNREADABLE_IMAGE_SUFFIXES = (".heic", ".heif")  # detected so that they get an image error
_OTHER_ZIP_SUFFIXES = (".knn", ".xlsx", ".xlsm", ".xlsb", ".ods")
_WORKBOOK_MARKERS = (
    b"[Content_Types].xml",
    b"xl/workbook",
    b"xl/worksheets",
    b"mimetypeapplication",
)


class _FileFormat(Enum):
    COLLECTION = auto()
    IMAGE = auto()
    TEXT = auto()
    OPTDIGITS = auto()
    IDX_IMAGES = auto()
    IDX_LABELS = auto()
    PIXEL_CSV = auto()


def contains_bitmaps(path: Path) -> bool:
    """Return whether `path` has a bitmap format, by suffix or leading bytes; False on errors."""
    with suppress(InputError):
        return _detect_format(path) is not None
    return False


def is_single_bitmap(path: Path) -> bool:
    with suppress(InputError):
        return _detect_format(path) in (_FileFormat.IMAGE, _FileFormat.TEXT)
    return False


def read_bitmap_set(path: Path, progress: ProgressCallback = ignore_progress) -> LoadedDataset:
    file_format = _detect_format(path)
    if file_format is _FileFormat.COLLECTION:
        return collection.read_collection(path, progress)
    if file_format is _FileFormat.IDX_IMAGES:
        batch = idx.read_idx_from_images(path, progress)
    else:
        batch = _read_batch(path, file_format, progress)
    name = sanitize_name(path.name)
    if not batch.labels:
        raise InputError(tr("{name} holds no labeled bitmaps to learn from.", name=name))
    return LoadedDataset(
        create_bitmap_dataset(name, batch.packed, batch.names, batch.labels), batch.notices
    )


def read_bitmap_queries(path: Path, progress: ProgressCallback = ignore_progress) -> LoadedQueries:
    batch = _read_batch(path, _detect_format(path), progress)
    if not len(batch.packed):
        raise InputError(tr("{name} holds no bitmaps or images.", name=path.name))
    return LoadedQueries(batch.packed, tuple(batch.names), batch.notices)


def _read_batch(
    path: Path, file_format: _FileFormat | None, progress: ProgressCallback
) -> BitmapBatch:
    match file_format:
        case _FileFormat.PIXEL_CSV:
            return pixel_csv.read_pixel_csv(path, progress)
        case _FileFormat.COLLECTION:
            return collection.read_unlabeled_collection(path, progress)
        case _FileFormat.OPTDIGITS:
            return book_text.read_optdigits(path, progress)
        case _FileFormat.IDX_IMAGES:
            return idx.read_idx_images(path, progress)
        case _FileFormat.IDX_LABELS:
            return idx.read_idx_from_labels(path, progress)
        case _FileFormat.IMAGE | _FileFormat.TEXT:
            return _read_single_bitmap(path, file_format)
    raise InputError(tr("{name} holds no bitmaps or images.", name=path.name))


def _read_single_bitmap(path: Path, file_format: _FileFormat) -> BitmapBatch:
    name = sanitize_name(path.name)
    data = limits.read_file(path)
    if file_format is _FileFormat.IMAGE:
        bitmap = decode_image_bitmap(data, name)
    else:
        bitmap = book_text.parse_bitmap_text(decode_text(data, name), name)
    label = parse_file_label(name)
    return BitmapBatch(pack_bitmaps(bitmap)[np.newaxis], [name], [label] if label else None)


def _detect_format(path: Path) -> _FileFormat | None:
    with limits.wrap_read_errors(path.name):
        if path.is_dir():
            return _FileFormat.COLLECTION
    suffix = path.suffix.lower()
    if suffix in (*IMAGE_SUFFIXES, *_UNREADABLE_IMAGE_SUFFIXES):
        return _FileFormat.IMAGE
    if suffix in _OTHER_ZIP_SUFFIXES:
        return None
    with open_maybe_gzipped(path) as (file, _):
        head = file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)
    if suffix == ".zip" or head.startswith(b"PK\3\4"):
        return (
            None if any(marker in head for marker in _WORKBOOK_MARKERS) else _FileFormat.COLLECTION
        )
    if head.startswith(_IMAGE_MAGICS):
        return _FileFormat.IMAGE
    if head.startswith(idx.IMAGES_MAGIC):
        return _FileFormat.IDX_IMAGES
    if head.startswith(idx.LABELS_MAGIC):
        return _FileFormat.IDX_LABELS
    text = head.decode(detect_encoding(head) or "ascii", "ignore")
    if book_text.is_bitmap_text(text):
        return _FileFormat.OPTDIGITS if book_text.is_optdigits_text(text) else _FileFormat.TEXT
    return _FileFormat.PIXEL_CSV if pixel_csv.is_pixel_csv(text) else None
