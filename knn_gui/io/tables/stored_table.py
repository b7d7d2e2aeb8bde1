"""Column roles for a table without a readable source, whose rows are all stored as edits."""

from dataclasses import replace

import numpy as np

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.i18n import tr
from knn_gui.io.numbers import serialize_number
from knn_gui.io.tables.categories import Categorical
from knn_gui.io.tables.cell_values import merge_cells
from knn_gui.io.tables.options import ColumnRole, TableError, TableOptions, TablePreview
from knn_gui.io.tables.parsed_table import ParsedTable
from knn_gui.io.tables.provenance import FIRST_STORED_ROW_ID, CellValues, Provenance
from knn_gui.io.tables.reader import create_task_error
from knn_gui.io.tables.roles import guess_numeric_task
from knn_gui.io.tables.table import PREVIEW_ROWS, TableSource

_MAX_SAMPLED_ROWS = 1000


def list_stored_columns(dataset: Dataset) -> tuple[Column, ...]:
    """Return the features of `dataset`, followed by its label."""
    classes = None if dataset.task is Task.REGRESSION else dataset.classes
    return *dataset.columns, Column(dataset.label_name, classes)


def parse_stored_columns(provenance: Provenance, options: TableOptions) -> ParsedTable:
    """Apply `options` to `provenance.stored_columns`. The result has a preview but no rows."""
    source = TableSource(provenance.name)
    columns = provenance.stored_columns
    roles = [
        options.roles.get(index, ColumnRole.CATEGORY if column.is_category else ColumnRole.NUMBER)
        for index, column in enumerate(columns)
    ]
    if ColumnRole.LABEL not in roles and len(columns) - 1 not in options.roles:
        roles[-1] = ColumnRole.LABEL
    preview_columns = (
        list(map(_format_cell, _sample_cells(provenance, index, PREVIEW_ROWS)))
        for index in range(len(columns))
    )
    preview = TablePreview(
        tuple(column.name for column in columns),
        tuple(roles),
        tuple(zip(*preview_columns, strict=True)),
        has_header=True,
    )
    if ColumnRole.LABEL not in roles:
        raise TableError(
            source.format_error(tr("No column can be the label. Choose one.")), preview
        )
    label_index = roles.index(ColumnRole.LABEL)
    label_name = columns[label_index].name
    task = options.task or _guess_task(provenance, label_index)
    if task is None:
        raise create_task_error(source, label_name, preview)
    preview = replace(preview, task=task)
    features = {
        index: replace(column, categories=None)
        if role is ColumnRole.NUMBER
        else Column(column.name, column.categories or ())
        for index, (column, role) in enumerate(zip(columns, roles, strict=True))
        if role in (ColumnRole.NUMBER, ColumnRole.CATEGORY)
    }
    if not features:
        cause = tr("No column besides the label can be measured.")
        raise TableError(source.format_error(cause), preview)
    no_rows = np.empty(0, np.intp)
    return ParsedTable(
        source,
        no_rows,
        np.empty((0, len(features))),
        tuple(features.values()),
        np.empty(0) if task is Task.REGRESSION else Categorical((), no_rows),
        label_name,
        preview,
        (tr("The label is “{column}”.", column=label_name),),
        feature_indices=tuple(features),
        label_columns={label_index: label_name},
    )


def _guess_task(provenance: Provenance, index: int) -> Task | None:
    column = provenance.stored_columns[index]
    if column.is_category:
        return Task.CLASSIFICATION
    if index == len(provenance.stored_columns) - 1:  # the original regression target
        return Task.REGRESSION
    cells = _sample_cells(provenance, index, _MAX_SAMPLED_ROWS)
    numbers = [cell for cell in cells if isinstance(cell, float) and not np.isnan(cell)]
    if len(set(numbers)) < 2:
        return Task.CLASSIFICATION
    return guess_numeric_task(set(numbers), len(numbers), column.name, bool(column.unit))


def _sample_cells(provenance: Provenance, index: int, row_count: int) -> list[float | str | None]:
    """Return the decoded cells of the first `row_count` rows in the stored column `index`."""
    edits = provenance.edits
    row_ids = FIRST_STORED_ROW_ID + np.arange(len(edits.source_rows))
    row_ids = row_ids[~np.isin(row_ids, edits.removed_row_ids)][:row_count]
    layers = []
    for layer in edits.cells.get((index,), ()):
        is_sampled = layer.row_ids <= row_ids.max(initial=0)
        layers.append(CellValues(layer.column, layer.row_ids[is_sampled], layer.values[is_sampled]))
    cells = merge_cells(provenance.stored_columns[index], row_ids, layers, None)
    return list(map(cells.column.decode_cell, cells.values.tolist()))


def _format_cell(cell: float | str | None) -> str:
    return serialize_number(cell) if isinstance(cell, float) else cell or ""
