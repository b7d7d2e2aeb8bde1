"""Converts datasets to and from their lesson records and raw arrays."""

import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import UNSET

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import PACKED_BYTES
from knn_gui.core.datasets.dataset import (
    UNSEEN_CATEGORY,
    Column,
    Dataset,
    DatasetType,
    Source,
    Task,
)
from knn_gui.core.errors import InputError
from knn_gui.core.parameters import ScalingMethod
from knn_gui.core.progress import ProgressCallback, iter_chunks
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.archive import iter_member_chunks
from knn_gui.io.builtin import BUILTIN_NAMES, load_builtin
from knn_gui.io.lesson.dataset_schema import MAX_SOURCES, ColumnRecord, DatasetRecord, SourceRecord
from knn_gui.io.lesson.provenance import deserialize_provenance, serialize_provenance
from knn_gui.io.lesson.validation import InvalidFieldError, require_valid
from knn_gui.io.numbers import MAX_MAGNITUDE
from knn_gui.io.tables.builtin import BUILTIN_TABLES

_DIGITS = "digits"  # the built-in dataset that is stored by reference
_CELLS_PER_CHUNK = 1 << 18


class DatasetWriter:
    """Collects a record and arrays for each distinct dataset of a lesson."""

    def __init__(self, file_name: str) -> None:
        self.records: list[DatasetRecord] = []
        self.arrays: dict[str, Array] = {}  # by archive member name
        self._file_name = file_name
        self._indices: dict[Dataset, int] = {}
        self._first_version_indices: dict[object, int] = {}  # by dataset ID, columns and task

    def add_dataset(self, dataset: Dataset) -> int:
        """Add `dataset` unless it is already present, and return its index in `records`."""
        if dataset in self._indices:
            return self._indices[dataset]
        stored = dataset
        if dataset.builtin == _DIGITS:
            digits = load_builtin(_DIGITS)
            stored = dataset.take(np.arange(len(digits), len(dataset)))
        record = _create_record(stored, dataset.builtin)
        _check_limits(self._file_name, len(dataset), record)
        if dataset.builtin == _DIGITS:
            record.builtin_count = len(digits)
            record.builtin_checksum = _compute_checksum(digits.X)
        elif dataset.test is not None:
            record.test_index = self.add_dataset(dataset.test)
        index = len(self.records)
        self._indices[dataset] = index
        self.records.append(record)
        version_key = (dataset.dataset_id, dataset.columns, dataset.task)
        if self._first_version_indices.setdefault(version_key, index) != index:
            record.version_of = self._first_version_indices[version_key]
        record.provenance, row_arrays = serialize_provenance(dataset)
        source_ids = np.zeros(len(stored)) if stored.source_ids is None else stored.source_ids
        arrays = (stored.X, stored.y, source_ids, *row_arrays)
        for (member, dtype, _), array in zip(_list_arrays(index, record), arrays, strict=True):
            self.arrays[member] = np.ascontiguousarray(array, dtype)
        return index


class DatasetReader:
    """Reads a lesson's datasets in order, since a record refers to its test set by index."""

    def __init__(self, archive: zipfile.ZipFile, file_name: str) -> None:
        self.datasets: list[Dataset] = []
        # By `Dataset.version`. None if the checksum matches no release's built-in digits.
        self._builtin_counts: dict[object, int | None] = {}
        self._archive = archive
        self._file_name = file_name
        self._digits: Dataset | None = None
        self._referenced_bytes = 0

    def read_dataset(self, record: DatasetRecord, progress: ProgressCallback) -> None:
        """Validate `record` and its arrays, and append the dataset to `datasets`."""
        dataset = self._read_stored_examples(record, progress)
        builtin_count = None
        if record.builtin == _DIGITS:
            dataset, builtin_count = self._prepend_builtin_digits(dataset, record)
        elif record.test_index is not None:
            require_valid(record.test_index < len(self.datasets), "test")
            test = self.datasets[record.test_index]
            require_valid((test.columns, test.task) == (dataset.columns, dataset.task), "test")
            if test.test is not None:  # unused, and a long chain would exceed the recursion limit
                test = replace(test, test=None)
            dataset = replace(dataset, test=test if len(test) else None)
        dataset = self._assign_version(dataset, record)
        if record.builtin == _DIGITS:
            self._builtin_counts[dataset.version] = builtin_count
        self.datasets.append(dataset)

    def remap_indices(
        self, indices: Sequence[int], dataset: Dataset, field_name: str
    ) -> tuple[int, ...]:
        """Validate stored example indices, and shift them past built-in digits added since.

        Return no indices if the lesson refers to built-in digits that no release has.
        """
        stored_count = self._builtin_counts.get(dataset.version, len(dataset))
        if stored_count is None:
            return ()
        shift = 0
        if self._digits and dataset.builtin == _DIGITS:
            shift = len(self._digits) - stored_count
        require_valid(max(indices, default=-1) < len(dataset) - shift, field_name)
        return tuple(index if index < stored_count else index + shift for index in indices)

    def _assign_version(self, dataset: Dataset, record: DatasetRecord) -> Dataset:
        """Restore a shared `dataset_id`. Datasets with different examples get distinct versions."""
        if record.version_of is not UNSET:
            require_valid(record.version_of < len(self.datasets), "version_of")
            first = self.datasets[record.version_of]
            is_compatible = (first.columns, first.task) == (dataset.columns, dataset.task)
            require_valid(is_compatible, "version_of")
            dataset = replace(dataset, dataset_id=first.dataset_id)
        # Anything but unmodified built-in data may exist only in this lesson.
        if not record.builtin or (record.builtin == _DIGITS and record.example_count):
            return dataset.mark_edited()
        unedited = next(
            (other for other in self.datasets if other.version == dataset.version), None
        )
        if unedited is None or _has_equal_examples(unedited, dataset):
            return dataset
        return dataset.mark_edited()

    def _read_stored_examples(self, record: DatasetRecord, progress: ProgressCallback) -> Dataset:
        _check_limits(self._file_name, record.example_count, record)
        require_valid(list(record.classes) == sorted(set(record.classes)), "classes")
        require_valid(record.names is None or len(record.names) == record.example_count, "names")
        names_text = "".join(record.names or ())
        require_valid(names_text.encode(errors="replace").decode() == names_text, "names")
        require_valid(record.builtin in (None, *BUILTIN_NAMES, *BUILTIN_TABLES), "builtin")
        columns = tuple(
            Column(column.name, column.categories, column.unit or "") for column in record.columns
        )
        X, y, source_ids, *row_arrays = (
            self._read_array(member, dtype, shape, progress)
            for member, dtype, shape in _list_arrays(len(self.datasets), record)
        )
        if record.task is Task.REGRESSION:
            require_valid(columns and not record.classes, "task")
            require_valid((np.abs(y) <= MAX_MAGNITUDE).all(), "labels")
        else:
            _require_valid_codes(y, 0, len(record.classes), "labels")
            y = y.astype(np.intp, copy=False)
        _require_valid_codes(source_ids, 0, len(record.sources), "source_ids")
        if columns:
            require_valid_cells(X, columns, "examples", progress)
        dataset = Dataset(
            name=record.name,
            X=X,
            y=y,
            classes=record.classes,
            columns=columns,
            label_name=record.label_name,
            sources=tuple(Source(source.name, source.is_generated) for source in record.sources),
            source_ids=source_ids,
            names=None if record.names is None else np.array(record.names, dtype=object),
            dataset_type=_infer_dataset_type(record),
            task=record.task,
            default_scale=record.default_scale,
            builtin=record.builtin,
        )
        if record.provenance is UNSET:
            return dataset
        return deserialize_provenance(dataset, record.provenance, *row_arrays)

    def _read_array(
        self, member_name: str, dtype: str, shape: tuple[int, ...], progress: ProgressCallback
    ) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        member = self._archive.NameToInfo.get(member_name)
        file_name = member_name.rpartition("/")[2]
        if member is None or member.file_size != size:
            raise InvalidFieldError(file_name)
        data = np.empty(size, dtype=np.uint8)
        offset = 0
        for chunk in iter_member_chunks(self._archive, member):
            progress(offset / size if len(shape) > 1 else 1)
            data[offset : offset + len(chunk)] = np.frombuffer(chunk, np.uint8)
            offset += len(chunk)
        require_valid(offset == size, file_name)
        return data.view(dtype).reshape(shape)

    def _prepend_builtin_digits(
        self, stored: Dataset, record: DatasetRecord
    ) -> tuple[Dataset, int | None]:
        """Return the complete dataset and its value for `_builtin_counts`."""
        require_valid(stored.dataset_type is DatasetType.BITMAPS, "columns")
        digits = self._digits = self._digits or load_builtin(_DIGITS)
        self._referenced_bytes += digits.X.nbytes
        limits.check_unpacked_size(self._file_name, self._referenced_bytes)
        dataset = digits.add_classes(stored.classes)
        if len(stored):
            dataset = _concatenate_datasets(dataset, stored)
        count = record.builtin_count or 0
        require_valid(count > 0, "builtin_count")
        require_valid(record.builtin_checksum is not None, "builtin_checksum")
        if count > len(digits):
            message = tr("{name} needs a newer version of this program.", name=self._file_name)
            raise InputError(message)
        # Releases only append to the built-in digits, so a lesson's are a prefix of the current.
        is_prefix = record.builtin_checksum == _compute_checksum(digits.X[:count])
        dataset = replace(dataset, name=stored.name, dataset_id=stored.dataset_id)
        return dataset, count if is_prefix else None


def require_valid_cells(
    X: Array,
    columns: Sequence[Column],
    field_name: str,
    progress: ProgressCallback,
    allow_blank: bool = False,
) -> None:
    """Check number ranges and category codes in `X`. A code may be NaN only if `allow_blank`."""
    category_indices = [index for index, column in enumerate(columns) if column.is_category]
    category_counts = np.array([len(columns[index].categories or ()) for index in category_indices])
    for chunk in iter_chunks(len(X), _CELLS_PER_CHUNK // len(columns), lambda _: progress(1)):
        require_valid(not (np.abs(X[chunk]) > MAX_MAGNITUDE).any(), field_name)
        codes = X[chunk][:, category_indices]
        if allow_blank:
            codes = np.nan_to_num(codes, nan=UNSEEN_CATEGORY)
        _require_valid_codes(codes, int(UNSEEN_CATEGORY), category_counts, field_name)


def _require_valid_codes(codes: Array, start: int, stop: int | Array, field_name: str) -> None:
    """Check that `codes` are integers in [start, stop)."""
    require_valid(((codes >= start) & (codes < stop) & (codes == codes.round())).all(), field_name)


def _list_arrays(index: int, record: DatasetRecord) -> list[tuple[str, str, tuple[int, ...]]]:
    """Return the archive member name, dtype and shape of each array of `record`."""
    count = record.example_count
    prefix = f"datasets/{index}"
    width = len(record.columns) or PACKED_BYTES
    arrays = [
        (f"{prefix}/examples.bin", "<f8" if record.columns else "u1", (count, width)),
        (f"{prefix}/labels.bin", "<f8" if record.task is Task.REGRESSION else "<i8", (count,)),
        (f"{prefix}/source_ids.bin", "u1", (count,)),
    ]
    if record.provenance is not UNSET:
        arrays += [
            (f"{prefix}/source_rows.bin", "<i4", (count,)),
            (f"{prefix}/removed_rows.bin", "<i4", (record.provenance.removed_count,)),
        ]
    return arrays


def _has_equal_examples(first: Dataset, second: Dataset) -> bool:
    return (
        first.classes == second.classes
        and np.array_equal(first.y, second.y)
        and np.array_equal(first.X, second.X, equal_nan=True)
    )


def _check_limits(file_name: str, row_count: int, record: DatasetRecord) -> None:
    limits.check_table_size(file_name, row_count, len(record.columns))
    limits.check_class_count(file_name, len(record.classes))


def _create_record(dataset: Dataset, builtin: str | None) -> DatasetRecord:
    return DatasetRecord(
        name=dataset.name,
        example_count=len(dataset),
        classes=dataset.classes,
        columns=[
            ColumnRecord(column.name, column.categories, column.unit) for column in dataset.columns
        ],
        label_name=dataset.label_name,
        sources=[SourceRecord(source.name, source.is_generated) for source in dataset.sources],
        names=None if dataset.names is None else dataset.names.tolist(),
        task=dataset.task,
        default_scale=dataset.default_scale,
        builtin=builtin,
    )


def _infer_dataset_type(record: DatasetRecord) -> DatasetType:
    if not record.columns:
        return DatasetType.BITMAPS
    return DatasetType.POINTS if record.default_scale is ScalingMethod.NONE else DatasetType.TABLE


def _compute_checksum(bitmaps: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(bitmaps).data)


def _concatenate_datasets(first: Dataset, second: Dataset) -> Dataset:
    """Append the examples of `second` to `first`, keeping each example's source."""
    sources = tuple(dict.fromkeys(first.sources + second.sources))
    require_valid(len(sources) <= MAX_SOURCES, "sources")
    labels = [second.classes[label] for label in second.y.tolist()]
    names = None if second.names is None else second.names.tolist()
    combined = first.append_examples(second.X, labels, first.sources[0], names)
    new_ids = np.array([sources.index(source) for source in second.sources])
    source_ids = np.array(combined.source_ids)
    source_ids[len(first) :] = new_ids[second.source_ids]
    return replace(combined, sources=sources, source_ids=source_ids)
