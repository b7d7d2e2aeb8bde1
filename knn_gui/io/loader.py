"""Format detection for files and pasted text, and dispatch to the matching reader.

To add a file format, add an entry to `FORMATS`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.i18n import tr
from knn_gui.io.archive import open_maybe_gzipped
from knn_gui.io.images.book_text import is_bitmap_text, parse_bitmap_text
from knn_gui.io.images.reader import (
    contains_bitmaps,
    is_single_bitmap,
    read_bitmap_queries,
    read_bitmap_set,
)
from knn_gui.io.lesson import LESSON_SUFFIX, read_lesson
from knn_gui.io.limits import wrap_read_errors
from knn_gui.io.load_results import LoadedDataset, LoadedQueries
from knn_gui.io.tables.options import DEFAULT_TABLE_OPTIONS, TableOptions
from knn_gui.io.tables.queries import read_table_queries, read_test_table
from knn_gui.io.tables.reader import read_table, read_table_text
from knn_gui.io.tables.table import format_list
from knn_gui.io.tables.workbook import is_workbook
from knn_gui.state.lesson import Lesson

_LIBSVM = re.compile(rb"(?:[-+.\d]+(?:[ \t]+\d+:[-+.\deE]+)+[ \t\r]*\n){2}")
_HEAD_BYTES = 1 << 16
# Suffix -> format name for the error message, for formats that users are likely to try.
_UNSUPPORTED_FORMATS = {
    **dict.fromkeys((".npz", ".npy"), "NumPy"),
    **dict.fromkeys((".pkl", ".pickle"), "pickle"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R"),
    **dict.fromkeys((".json", ".jsonl"), "JSON"),
    **dict.fromkeys((".h5", ".hdf5"), "HDF5"),
    ".mat": "MATLAB",
    ".parquet": "Parquet",
    ".sav": "SPSS",
    ".dta": "Stata",
    ".numbers": "Numbers",
    ".docx": "Word",
    ".pdf": "PDF",
}


@dataclass(frozen=True)
class FileFormat:
    """A file format's detection function, and its readers for datasets, test sets and queries."""

    dataset_type: DatasetType
    can_read: Callable[[Path], bool]
    read_dataset: Callable[[Path, TableOptions, ProgressCallback], LoadedDataset]
    # These two receive the training dataset, whose columns the result must match.
    read_test_set: Callable[[Path, Dataset, TableOptions, ProgressCallback], LoadedDataset]
    read_queries: Callable[[Path, Dataset, TableOptions, ProgressCallback], LoadedQueries]


_TABLE_READERS = (read_table, read_test_table, read_table_queries)

# The first format whose `can_read` returns True is used.
FORMATS = (
    FileFormat(DatasetType.TABLE, is_workbook, *_TABLE_READERS),
    FileFormat(
        DatasetType.BITMAPS,
        contains_bitmaps,
        lambda path, _, progress: read_bitmap_set(path, progress),
        lambda path, _, __, progress: read_bitmap_set(path, progress),
        lambda path, _, __, progress: read_bitmap_queries(path, progress),
    ),
    # Any other file is tried as delimited text.
    FileFormat(DatasetType.TABLE, lambda path: True, *_TABLE_READERS),
)


def open_path(
    path: Path,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedDataset | LoadedQueries | Lesson:
    """Read `path` as a lesson, as a query if it is a single bitmap, or else as a dataset."""
    if _is_lesson(path):
        return read_lesson(path, progress)
    file_format = _detect_format(path)
    if file_format.dataset_type is DatasetType.BITMAPS and is_single_bitmap(path):
        return read_bitmap_queries(path, progress)
    return file_format.read_dataset(path, options, progress)


def open_dataset(
    path: Path,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedDataset:
    return _detect_format(path).read_dataset(path, options, progress)


def open_test_set(
    path: Path,
    dataset: Dataset,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedDataset:
    loaded = _detect_compatible_format(path, dataset).read_test_set(
        path, dataset, options, progress
    )
    return validate_test_set(loaded, dataset)


def validate_test_set(loaded: LoadedDataset, dataset: Dataset) -> LoadedDataset:
    """Return `loaded`, or its test set if it has one, as a test set for `dataset`.

    Raise InputError if the columns or the task differ.
    """
    candidate = loaded.dataset
    if candidate.columns != dataset.columns:
        message = tr("{name} does not have the columns of {other}.")
        raise InputError(message.format(name=candidate.name, other=dataset.name))
    if candidate.task is not dataset.task:
        message = tr("One of {name} and {other} has classes, and the other has measurements.")
        raise InputError(message.format(name=candidate.name, other=dataset.name))
    test_set = candidate
    notices = list(loaded.notices)
    if candidate.test is not None:
        test_set = candidate.test
        notices.append(tr("Testing on the test part of {name}.", name=candidate.name))
    if unseen_classes := sorted({*test_set.classes} - {*dataset.classes}):
        message = tr("No training example has these labels, so they are always wrong: {labels}")
        notices.append(message.format(labels=format_list(unseen_classes)))
    return LoadedDataset(test_set, tuple(notices))


def open_queries(
    path: Path,
    dataset: Dataset,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedQueries:
    return _detect_compatible_format(path, dataset).read_queries(path, dataset, options, progress)


def open_text(
    text: str,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedDataset | LoadedQueries:
    name = tr("Pasted text")
    if is_bitmap_text(text):
        return LoadedQueries(pack_bitmaps(parse_bitmap_text(text, name)[np.newaxis]))
    return read_table_text(text, name, options, progress)


def _is_lesson(path: Path) -> bool:
    return path.suffix.lower() == LESSON_SUFFIX and not path.is_dir()


def _detect_format(path: Path) -> FileFormat:
    if _is_lesson(path):
        raise InputError(tr("{name} is a lesson. Open it in the window.", name=path.name))
    if format_name := _detect_unsupported_format(path):
        message = tr("{name} is in the {format} format, which cannot be read. Save it as CSV.")
        raise InputError(message.format(name=path.name, format=format_name))
    return next(file_format for file_format in FORMATS if file_format.can_read(path))


def _detect_compatible_format(path: Path, dataset: Dataset) -> FileFormat:
    """Detect the format; raise InputError unless it and `dataset` are both bitmaps or neither."""
    file_format = _detect_format(path)
    expects_bitmaps = dataset.dataset_type is DatasetType.BITMAPS
    if (file_format.dataset_type is DatasetType.BITMAPS) == expects_bitmaps:
        return file_format
    if expects_bitmaps:
        raise InputError(tr("{name} holds no bitmaps or images.", name=path.name))
    message = tr("{name} holds bitmaps, but {other} is a table.")
    raise InputError(message.format(name=path.name, other=dataset.name))


def _detect_unsupported_format(path: Path) -> str | None:
    with wrap_read_errors(path.name):
        if path.is_dir():
            return None
    with open_maybe_gzipped(path) as (file, _):
        head = file.read(_HEAD_BYTES)
    if _LIBSVM.match(head):
        return "LIBSVM"
    # Delimited text files also use some of these suffixes.
    is_non_tabular = b"\0" in head or head.lstrip().startswith((b"{", b"[", b"%PDF", b"\x80"))
    return _UNSUPPORTED_FORMATS.get(path.suffix.lower()) if is_non_tabular else None
