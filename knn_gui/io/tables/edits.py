"""Detection of a dataset's edits by comparison with its source, and their reapplication."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from knn_gui.core.datasets.dataset import (
    MISSING_CATEGORY,
    NO_ROW,
    Column,
    Dataset,
    Task,
)
from knn_gui.core.progress import ProgressCallback
from knn_gui.io.tables.categories import Categorical
from knn_gui.io.tables.cell_values import encode_cells, find_changed_cells, get_codes, merge_cells
from knn_gui.io.tables.parsed_table import ParsedTable
from knn_gui.io.tables.provenance import (
    FIRST_STORED_ROW_ID,
    CellLayers,
    CellValues,
    ColumnKey,
    TableEdits,
)


@dataclass(frozen=True, eq=False)
class EditedTable:
    """The source's rows followed by the stored rows, with the edited cells applied."""

    table: ParsedTable  # its `line_numbers` are the row IDs
    is_kept: BoolArray
    is_skipped: BoolArray  # unusable, as opposed to removed


def apply_edits(
    parsed: ParsedTable,
    edits: TableEdits,
    decimal_mark: str | None,
    merges: Mapping[str, str],
    progress: ProgressCallback,
) -> EditedTable:
    """Apply `edits` to `parsed`, and then the label `merges`."""
    stored_row_ids = FIRST_STORED_ROW_ID + np.arange(len(edits.source_rows))
    row_ids = np.concatenate([parsed.line_numbers, stored_row_ids])
    layers = {
        key: (cells, *edits.cells.get(key, ())) for key, cells in _split_table(parsed).items()
    }
    table = _merge_layers(parsed, row_ids, layers, decimal_mark, merges, progress)
    is_comment = parsed.find_labeled_rows() & ~parsed.find_usable_rows()
    is_comment = np.pad(is_comment, (0, len(stored_row_ids)))
    for cells in edits.cells.get(tuple(parsed.label_columns), ()):
        is_comment &= ~np.isin(row_ids, cells.row_ids)
    is_usable = table.find_labeled_rows() & ~is_comment
    is_present = ~np.isin(row_ids, edits.removed_row_ids)
    return EditedTable(table, is_present & is_usable, is_present & ~is_usable)


def record_edits(
    dataset: Dataset,
    row_ids: IntArray,
    parsed: ParsedTable,
    edits: TableEdits,
    decimal_mark: str | None,
    progress: ProgressCallback,
) -> TableEdits:
    """Return `edits` plus the changes made to `dataset` since it was built from them and `parsed`.

    `row_ids` holds each example's row ID, or NO_ROW if it has none yet.
    """
    is_new = row_ids == NO_ROW
    row_ids = np.where(
        is_new, FIRST_STORED_ROW_ID + len(edits.source_rows) + np.cumsum(is_new) - 1, row_ids
    )
    source_rows = (
        np.full(len(dataset), NO_ROW) if dataset.source_rows is None else dataset.source_rows
    )
    edits = replace(
        edits,
        source_rows=np.concatenate([edits.source_rows, source_rows[is_new]]),
        source_ids=np.concatenate([edits.source_ids, dataset.get_source_ids()[is_new]]),
    )
    baseline = apply_edits(parsed, edits, decimal_mark, {}, progress)
    expected_cells = _split_table(baseline.table)
    layers = dict(edits.cells)
    for key, cells in _split_dataset(dataset, row_ids, parsed).items():
        progress(1)
        is_changed = find_changed_cells(cells, expected_cells[key])
        if is_changed.any():
            changed = CellValues(cells.column, row_ids[is_changed], cells.values[is_changed])
            _append_layer(layers, key, changed, parsed)
    kept_row_ids = baseline.table.line_numbers[baseline.is_kept]
    removed_row_ids = kept_row_ids[~np.isin(kept_row_ids, row_ids)]
    edits = replace(
        edits, cells=layers, removed_row_ids=np.append(edits.removed_row_ids, removed_row_ids)
    )
    return _record_test_set(dataset.test, parsed, edits)


def convert_test_set(
    table: ParsedTable,
    edits: TableEdits,
    decimal_mark: str | None,
    merges: Mapping[str, str],
    progress: ProgressCallback,
) -> ParsedTable:
    """Return the rows of `edits.test` with the columns and category codes of `table`."""
    row_ids = np.arange(len(edits.test or ()))
    test = _merge_layers(table, row_ids, edits.test_cells, decimal_mark, merges, progress)
    values = [
        encode_cells(CellValues(test_column, row_ids, test_values), column)
        for test_column, test_values, column in zip(
            test.columns, test.X.T, table.columns, strict=True
        )
    ]
    return replace(test, X=np.column_stack(values), columns=table.columns)


def _record_test_set(test: Dataset | None, parsed: ParsedTable, edits: TableEdits) -> TableEdits:
    if test is None:
        return replace(edits, test=None, test_cells={})
    if edits.test is not None and edits.test.version == test.version:
        return edits
    layers: dict[ColumnKey, tuple[CellValues, ...]] = {}
    for key, cells in _split_dataset(test, np.arange(len(test)), parsed).items():
        _append_layer(layers, key, cells, parsed)
    return replace(edits, test=test, test_cells=layers)


def _append_layer(
    layers: dict[ColumnKey, tuple[CellValues, ...]],
    key: ColumnKey,
    cells: CellValues,
    parsed: ParsedTable,
) -> None:
    """Append `cells` to `layers[key]`. For a one-hot label, also append each column's flags."""
    layers[key] = (*layers.get(key, ()), cells)
    if len(key) > 1:
        for index, name in parsed.label_columns.items():
            flags = encode_cells(cells, Column(name, (name,))) == 0
            flag_cells = CellValues(Column(name), cells.row_ids, flags.astype(np.float64))
            _append_layer(layers, (index,), flag_cells, parsed)


def _merge_layers(
    parsed: ParsedTable,
    row_ids: IntArray,
    layers: CellLayers,
    decimal_mark: str | None,
    merges: Mapping[str, str],
    progress: ProgressCallback,
) -> ParsedTable:
    """Return a table with the column types of `parsed` and the values of `layers`."""
    X = np.empty((len(row_ids), len(parsed.columns)))
    columns = []
    for index, column in enumerate(parsed.columns):
        progress(index / len(parsed.columns))
        key = (parsed.feature_indices[index],)
        cells = merge_cells(column, row_ids, layers.get(key, ()), decimal_mark)
        X[:, index] = cells.values
        columns.append(cells.column)
    label_layers = layers.get(tuple(parsed.label_columns), ())
    cells = merge_cells(_get_label_cells(parsed).column, row_ids, label_layers, decimal_mark)
    labels: Categorical | FloatArray = cells.values
    if cells.column.categories is not None:
        names = (*cells.column.categories, MISSING_CATEGORY)  # the code -1 selects the last
        labels = Categorical(names, get_codes(cells)).rename_categories(merges)
    return replace(parsed, line_numbers=row_ids, X=X, columns=tuple(columns), labels=labels)


def _get_label_cells(parsed: ParsedTable) -> CellValues:
    labels = parsed.labels
    if not isinstance(labels, Categorical):
        return CellValues(Column(parsed.label_name), parsed.line_numbers, labels)
    column = Column(parsed.label_name, labels.names)
    return CellValues(column, parsed.line_numbers, labels.codes.astype(np.float64))


def _split_table(parsed: ParsedTable) -> dict[ColumnKey, CellValues]:
    features = zip(parsed.feature_indices, parsed.columns, parsed.X.T, strict=True)
    return {
        **{
            (index,): CellValues(column, parsed.line_numbers, values)
            for index, column, values in features
        },
        tuple(parsed.label_columns): _get_label_cells(parsed),
    }


def _split_dataset(
    dataset: Dataset, row_ids: IntArray, parsed: ParsedTable
) -> dict[ColumnKey, CellValues]:
    """Return the cells of `dataset`, whose columns correspond to those of `parsed`."""
    labels = (
        dataset.y if dataset.task is Task.REGRESSION else Categorical(dataset.classes, dataset.y)
    )
    return _split_table(
        replace(parsed, line_numbers=row_ids, X=dataset.X, columns=dataset.columns, labels=labels)
    )
