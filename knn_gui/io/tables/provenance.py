"""What a table dataset records about its source, and the identification of the source file."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.io.limits import check_file, wrap_read_errors
from knn_gui.io.tables.options import TableOptions

# A row ID is a line number of the source, or this plus an index into `TableEdits.source_rows`.
FIRST_STORED_ROW_ID = 1 << 32
_CHUNK_BYTES = 1 << 20

type ColumnKey = tuple[int, ...]  # indices in a row of the source; several for a one-hot label


@dataclass(frozen=True)
class FileDigest:
    size: int
    checksum: int  # CRC-32


@dataclass(frozen=True, eq=False)
class CellValues:
    """The values of some rows in one column, encoded as `column` specifies."""

    column: Column
    row_ids: IntArray
    values: FloatArray


type CellLayers = Mapping[ColumnKey, tuple[CellValues, ...]]  # later values override earlier ones


def _create_empty_array() -> IntArray:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class TableEdits:
    """The differences from the source, including those in ignored columns and skipped rows.

    Stored rows are those that are not read from the source. Their values are all in `cells`.
    """

    cells: CellLayers = field(default_factory=dict)
    removed_row_ids: IntArray = field(default_factory=_create_empty_array)
    source_rows: IntArray = field(default_factory=_create_empty_array)  # of the stored rows
    source_ids: IntArray = field(default_factory=_create_empty_array)  # of the stored rows
    test: Dataset | None = None  # the test set before any conversion
    test_cells: CellLayers = field(default_factory=dict)


@dataclass(frozen=True)
class UnusedContent:
    """The parts of a source that its dataset lacks."""

    ignored_columns: tuple[str, ...] = ()
    skipped_row_count: int = 0
    other_sheets: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Provenance:
    """The value of `Dataset.provenance`: a table's source and how it was read."""

    name: str  # the base name, for a file
    options: TableOptions | None = None  # None if the dataset cannot be rebuilt from the source
    path: Path | None = None  # None unless the file was read in this process
    digest: FileDigest | None = None  # None unless the source is a file
    text: str | None = None  # pasted text
    unused: UnusedContent | None = None  # None if unknown, as after reading a lesson
    edits: TableEdits = field(default_factory=TableEdits)  # made before `options` were applied
    # If not empty, all rows are stored rows with these columns, and `options` refer to them.
    stored_columns: tuple[Column, ...] = ()


def get_provenance(dataset: Dataset) -> Provenance | None:
    return dataset.provenance if isinstance(dataset.provenance, Provenance) else None


def compute_file_digest(path: Path, progress: ProgressCallback = ignore_progress) -> FileDigest:
    """Read `path` in chunks. `progress` always receives 0, and serves only for cancellation."""
    check_file(path)
    size = 0
    checksum = 0
    with wrap_read_errors(path.name), path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            progress(0)
            size += len(chunk)
            checksum = zlib.crc32(chunk, checksum)
    return FileDigest(size, checksum)


def has_digest(
    path: Path, digest: FileDigest, progress: ProgressCallback = ignore_progress
) -> bool:
    """Return whether `path` is a readable file whose content matches `digest`."""
    try:
        return path.stat().st_size == digest.size and compute_file_digest(path, progress) == digest
    except OSError, InputError:
        return False
