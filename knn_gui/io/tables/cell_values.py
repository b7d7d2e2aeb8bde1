"""Conversion and comparison of parsed cells, whose column may be numeric or categorical."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from knn_gui.core.datasets.dataset import MISSING_CATEGORY, UNSEEN_CATEGORY, Column
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.numbers import get_conversion_factor, parse_number, serialize_number, split_unit
from knn_gui.io.tables.categories import MAX_CATEGORIES
from knn_gui.io.tables.provenance import CellValues


def merge_cells(
    column: Column, row_ids: IntArray, layers: Sequence[CellValues], decimal_mark: str | None
) -> CellValues:
    """Return the cells of the sorted `row_ids`, converted to the type of `column`.

    Each row takes its value from the last of `layers` that has it, or else is blank. Categories
    that `column` lacks are added.
    """
    layers = [_convert_cells(layer, column, decimal_mark) for layer in layers]
    values = np.full(len(row_ids), np.nan)
    if column.categories is not None:
        names = {name for layer in layers for name in layer.column.categories or ()}
        if not np.isin(row_ids, np.concatenate([[], *(layer.row_ids for layer in layers)])).all():
            names.add(MISSING_CATEGORY)
        column = replace(column, categories=tuple(sorted({*names, *column.categories})))
        values[:] = 0  # categories are sorted, blank first
    for layer in layers:
        is_present = np.isin(layer.row_ids, row_ids)
        indices = row_ids.searchsorted(layer.row_ids[is_present])
        values[indices] = encode_cells(layer, column)[is_present]
    return CellValues(column, row_ids, values)


def encode_cells(cells: CellValues, column: Column) -> FloatArray:
    """Return `cells.values` with the category codes of `column`, which has the same type."""
    if column.categories is None:
        return cells.values
    codes = {name: float(code) for code, name in enumerate(column.categories)}
    new_codes = [codes.get(name, UNSEEN_CATEGORY) for name in cells.column.categories or ()]
    return np.array([*new_codes, UNSEEN_CATEGORY])[get_codes(cells)]


def get_codes(cells: CellValues) -> IntArray:
    """Return the category codes of `cells`, with -1 for NaN or an unseen category."""
    return np.nan_to_num(cells.values, nan=UNSEEN_CATEGORY).astype(np.intp)


def find_changed_cells(cells: CellValues, expected: CellValues) -> BoolArray:
    """Return a mask of the `cells` that differ from `expected`, which has all their rows."""
    expected_values = expected.values[expected.row_ids.searchsorted(cells.row_ids)]
    values = encode_cells(cells, expected.column)
    is_changed = (values != expected_values) & ~(np.isnan(values) & np.isnan(expected_values))
    return np.asarray(is_changed)


def _convert_cells(cells: CellValues, column: Column, decimal_mark: str | None) -> CellValues:
    """Convert `cells` to the type of `column`. The result has only the categories that it uses."""
    if not (column.is_category or cells.column.is_category):
        return cells
    unique_values, inverse_indices = np.unique(cells.values, return_inverse=True)
    if len(unique_values) > MAX_CATEGORIES and not cells.column.is_category:
        message = tr("“{column}” has more than {limit:,} different values.")
        raise InputError(message.format(column=column.name, limit=MAX_CATEGORIES))
    decoded = list(map(cells.column.decode_cell, unique_values.tolist()))
    if column.categories is None:
        numbers = [_parse_cell(str(cell or ""), column.unit, decimal_mark) for cell in decoded]
        return CellValues(column, cells.row_ids, np.array(numbers)[inverse_indices])
    if not cells.column.is_category:
        # The number 1.5 joins an existing category such as "1.50" or "1,5".
        known_names = {
            _parse_cell(name, cells.column.unit, decimal_mark): name for name in column.categories
        }
        decoded = [
            known_names.get(value) or serialize_number(value) for value in unique_values.tolist()
        ]
    categories = tuple(str(cell) for cell in decoded if cell is not None)
    is_named = np.array([cell is not None for cell in decoded], np.bool_)
    codes = np.where(is_named, np.cumsum(is_named) - 1, UNSEEN_CATEGORY)
    return CellValues(Column(column.name, categories), cells.row_ids, codes[inverse_indices])


def _parse_cell(cell: str, target_unit: str, decimal_mark: str | None) -> float:
    """Return the number in `cell`, in `target_unit`, or NaN if it has none."""
    text, unit = split_unit(cell)
    number = parse_number(text, decimal_mark=decimal_mark)
    factor = 1 if unit in ("", target_unit) else get_conversion_factor(unit, target_unit)
    return np.nan if number is None or factor is None else number.value * factor
