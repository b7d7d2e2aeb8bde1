"""Converts a table's provenance to and from its lesson record.

Lessons are shared, so the record holds no directory name and nothing of an ignored column.
"""

from dataclasses import asdict, replace

import numpy as np
from msgspec import UNSET, UnsetType, structs

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import NO_ROW, Dataset
from knn_gui.io.lesson.dataset_schema import DigestRecord, ProvenanceRecord, TableOptionsRecord
from knn_gui.io.lesson.validation import require_valid
from knn_gui.io.tables.options import TableOptions
from knn_gui.io.tables.provenance import (
    FIRST_STORED_ROW_ID,
    FileDigest,
    Provenance,
    TableEdits,
    get_provenance,
)


def serialize_provenance(dataset: Dataset) -> tuple[ProvenanceRecord | UnsetType, list[IntArray]]:
    """Return the record and `[source_rows, removed_rows]`, or `(UNSET, [])` without a source."""
    provenance = get_provenance(dataset)
    if provenance is None or dataset.source_rows is None:
        return UNSET, []
    record = ProvenanceRecord(provenance.name)
    removed_rows = np.empty(0, np.intp)
    if provenance.digest is not None:
        record.digest = DigestRecord(provenance.digest.size, provenance.digest.checksum)
        if provenance.options is not None and not provenance.stored_columns:
            record.options = _serialize_options(provenance.options, dataset.classes)
            removed_row_ids = provenance.edits.removed_row_ids
            removed_rows = removed_row_ids[removed_row_ids < FIRST_STORED_ROW_ID]
            record.removed_count = len(removed_rows)
    return record, [dataset.source_rows, removed_rows]


def deserialize_provenance(
    dataset: Dataset, record: ProvenanceRecord, source_rows: IntArray, removed_rows: IntArray
) -> Dataset:
    """Validate the arrays of `record`, and return `dataset` with its provenance."""
    require_valid(dataset.columns, "provenance")
    require_valid(((source_rows > 0) | (source_rows == NO_ROW)).all(), "source_rows")
    require_valid((removed_rows > 0).all(), "removed_rows")
    provenance = Provenance(
        record.name,
        None if record.options is None else _deserialize_options(record.options),
        digest=None if record.digest is None else FileDigest(**structs.asdict(record.digest)),
        edits=TableEdits(removed_row_ids=removed_rows.astype(np.intp)),
    )
    return replace(dataset, provenance=provenance, source_rows=source_rows.astype(np.intp))


def _serialize_options(options: TableOptions, classes: tuple[str, ...]) -> TableOptionsRecord:
    # A merge into a value outside `classes` may quote cells of a former label column.
    merges = tuple((old, new) for old, new in options.merges.items() if new in classes)
    fields = asdict(options)
    fields.update(roles=tuple(options.roles.items()), merges=merges)
    return TableOptionsRecord(**fields)


def _deserialize_options(record: TableOptionsRecord) -> TableOptions:
    fields = structs.asdict(record)
    fields.update(roles=dict(record.roles), merges=dict(record.merges))
    return TableOptions(**fields)
