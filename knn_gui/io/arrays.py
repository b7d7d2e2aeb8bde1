"""Conversion of numpy arrays, lists and data frames to a dataset, without importing pandas.

Error messages are not translated: they reach a programmer before a language is selected.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, FloatArray
from knn_gui.core.datasets.dataset import (
    MISSING_CATEGORY,
    Column,
    Dataset,
    DatasetType,
    Task,
    encode_labels,
)
from knn_gui.core.errors import InputError
from knn_gui.io import limits
from knn_gui.io.images.arrays import convert_images_to_bitmaps, is_image_data
from knn_gui.io.numbers import MAX_MAGNITUDE, parse_plain_float, serialize_number
from knn_gui.io.tables.categories import MAX_CATEGORIES
from knn_gui.io.tables.keywords import is_missing
from knn_gui.io.tables.roles import LOW_CARDINALITY, guess_numeric_task

_DATASET_NAME = "Python"
_NUMBER_KINDS = "biuf"  # dtype.kind codes of bools, integers and floats


class _Series(NamedTuple):
    """One column of X, or y."""

    name: str
    cells: Array  # (n,) numbers, or objects with None for missing values
    categories: Array | None = None  # from a categorical dtype


def read_arrays(x: Any, y: Any, task: Task | None = None) -> Dataset:
    """Build a dataset from features `x` and labels `y`. Infer `task` from `y` if it is None."""
    label = _create_label_series(y)
    series = _extract_named_series(x)
    if series is None:
        values = _to_array(x, "X")
        _check_row_count(len(values), label)
        if values.ndim > 2:
            return _create_bitmap_dataset(values, label, task)
        columns = values.T if values.ndim == 2 else [values]
        series = [_create_series(f"x{index}", cells) for index, cells in enumerate(columns)]
    else:
        series = [column for column in series if not _is_label_column(column, label)]
    if not series:
        raise InputError("X has no column besides the label.")
    for column in series:
        _check_row_count(len(column.cells), label)
    if (images := _convert_to_images(series)) is not None:
        return _create_bitmap_dataset(images, label, task)
    limits.check_table_size("X", len(label.cells), len(series))
    column_specs, column_values = zip(*map(_encode_column, series), strict=True)
    return _create_dataset(np.column_stack(column_values), column_specs, label, task)


def _check_row_count(row_count: int, label: _Series) -> None:
    if row_count != len(label.cells):
        raise InputError(f"X has {row_count} examples, but y has {len(label.cells)} labels.")
    if not row_count:
        raise InputError("X and y are empty.")
    limits.check_row_count("X", row_count)


def _to_array(data: Any, name: str) -> Array:
    if hasattr(data, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise InputError(f"The rows of {name} are not all of one length.") from error
    if not values.ndim:
        raise InputError(f"{name} must be an array, a list or a data frame, not {type(data)}.")
    if np.ma.is_masked(data):
        return np.where(data.mask, np.array(None), values)
    # numpy converts the numbers in a list to strings if it also contains strings.
    return np.array(data, dtype=object) if values.dtype.kind == "U" else values


def _extract_named_series(data: Any) -> list[_Series] | None:
    """Return the columns of a data frame, series, mapping or structured array, or else None."""
    if isinstance(data, Mapping):
        columns = list(data.items())
    elif hasattr(data, "iloc"):
        columns = list((data if data.ndim == 2 else data.to_frame()).items())
    elif names := getattr(getattr(data, "dtype", None), "names", None):
        columns = [(name, data[name]) for name in names]
    elif hasattr(data, "columns"):
        columns = [(name, data[name]) for name in data.columns]
    else:
        return None
    return [
        _create_series(f"x{name}" if type(name) is int else str(name), cells)
        for name, cells in columns
    ]


def _create_series(name: str, data: Any) -> _Series:
    cells = _to_array(data, f"“{name}”")
    if cells.ndim != 1:
        raise InputError(f"“{name}” must have one value for each example, not {cells.shape[1:]}.")
    if cells.dtype.kind == "S":
        cells = np.char.decode(cells, "utf-8", "replace")
    if cells.dtype.kind not in _NUMBER_KINDS + "OUT":
        raise InputError(f"“{name}” holds {cells.dtype}, which is neither real numbers nor text.")
    if cells.dtype.kind not in _NUMBER_KINDS:
        cells = cells.astype(object)
        if hasattr(data, "isna"):
            cells[np.asarray(data.isna())] = None
    declared_categories = getattr(getattr(data, "dtype", None), "categories", None)
    return _Series(
        name, cells, None if declared_categories is None else np.asarray(declared_categories)
    )


def _create_label_series(y: Any) -> _Series:
    if hasattr(y, "columns") and (columns := _extract_named_series(y)) and len(columns) == 1:
        return columns[0]
    if (values := _to_array(y, "y")).shape[1:] == (1,):
        y = values[:, 0]
    name = getattr(y, "name", None)
    return _create_series(name if isinstance(name, str) and name else "y", y)


def _is_label_column(series: _Series, label: _Series) -> bool:
    """Return whether `series` is a copy of y left in X, which would leak the label."""
    return series.name == label.name and _format_cells(series.cells) == _format_cells(label.cells)


def _convert_to_images(series: list[_Series]) -> Array | None:
    """Return the columns as (n, side, side) images if they appear to be pixels, or else None."""
    side_length = round(len(series) ** 0.5)
    # A pixel column's name ends in its position, as in x12 or pixel_1_4.
    if side_length**2 != len(series) or not all(
        name[-1:].isdigit() and cells.dtype.kind in _NUMBER_KINDS and categories is None
        for name, cells, categories in series
    ):
        return None
    images = np.array([column.cells for column in series]).T.reshape(-1, side_length, side_length)
    return images if is_image_data(images) else None


def _create_bitmap_dataset(images: Array, label: _Series, task: Task | None) -> Dataset:
    numbers = label.cells[np.isfinite(label.cells)] if label.cells.dtype.kind == "f" else 0
    if task is Task.REGRESSION or (task is None and np.any(numbers % 1)):
        raise InputError("X holds images, so y must hold classes rather than measurements.")
    return _create_dataset(convert_images_to_bitmaps(images), (), label, Task.CLASSIFICATION)


def _create_dataset(
    X: Array, columns: tuple[Column, ...], label: _Series, task: Task | None
) -> Dataset:
    dataset_type = DatasetType.TABLE if columns else DatasetType.BITMAPS
    if (task or _infer_task(label)) is Task.CLASSIFICATION:
        labels, classes = encode_labels(_format_cells(label.cells))
        _check_labeled(np.array([name == MISSING_CATEGORY for name in classes])[labels])
        limits.check_class_count("y", len(classes))
        return Dataset(_DATASET_NAME, X, labels, classes, columns, label.name, dataset_type)
    if (targets := _parse_numbers(label)) is None:
        raise InputError("Regression needs a number in every row of y.")
    _check_labeled(np.isnan(targets))
    return Dataset(
        _DATASET_NAME, X, targets, (), columns, label.name, dataset_type, Task.REGRESSION
    )


def _check_labeled(is_unlabeled: BoolArray) -> None:
    if is_unlabeled.any():
        raise InputError(f"y has no label in row {is_unlabeled.argmax()}, counting from 0.")


def _infer_task(label: _Series) -> Task:
    """Infer the task as for a table file. If that is ambiguous, floats imply regression."""
    cells = label.cells.tolist()
    is_text = any(isinstance(cell, str | bool) for cell in cells)
    if is_text or label.categories is not None or (numbers := _parse_numbers(label)) is None:
        return Task.CLASSIFICATION
    has_floats = any(isinstance(cell, float) for cell in cells)
    inferred_task = guess_numeric_task(set(numbers.tolist()), len(numbers), label.name)
    return inferred_task or (Task.REGRESSION if has_floats else Task.CLASSIFICATION)


def _encode_column(series: _Series) -> tuple[Column, FloatArray]:
    is_declared = series.categories is not None or series.cells.dtype == np.bool_
    if not is_declared and (numbers := _parse_numbers(series)) is not None:
        if np.isnan(numbers).all():
            raise InputError(f"“{series.name}” holds no values.")
        return Column(series.name), numbers
    declared_categories = [] if series.categories is None else _format_cells(series.categories)
    codes, categories = encode_labels(_format_cells(series.cells) + declared_categories)
    if len(categories) > MAX_CATEGORIES:
        raise InputError(f"“{series.name}” has more than {MAX_CATEGORIES:,} categories.")
    return Column(series.name, categories), codes[: len(series.cells)].astype(np.float64)


def _parse_numbers(series: _Series) -> FloatArray | None:
    """Return the cells as floats with NaN for missing values, or None if they are categorical."""
    if series.cells.dtype.kind in _NUMBER_KINDS:
        numbers = series.cells.astype(np.float64)
    else:
        texts = _format_cells(series.cells)
        parsed = {text: parse_plain_float(text) for text in dict.fromkeys(texts)}
        non_numeric = [
            text
            for text, value in parsed.items()
            if value is None and text and not is_missing(text)
        ]
        is_ordinal = len(parsed) <= min(LOW_CARDINALITY, len(texts) / 2)  # such as 1, 2 and 3+
        if non_numeric and (
            is_ordinal or len(non_numeric) >= sum(value is not None for value in parsed.values())
        ):
            return None
        if non_numeric:
            raise InputError(
                f"“{series.name}” holds {non_numeric[0]!r} among numbers. "
                "Correct that, or declare the column a category."
            )
        numbers = np.array([parsed[text] for text in texts], dtype=np.float64)
    is_out_of_range = np.abs(numbers) > MAX_MAGNITUDE
    if is_out_of_range.any():
        row = is_out_of_range.argmax()
        raise InputError(
            f"“{series.name}” holds {numbers[row]} in row {row}. "
            f"Numbers must be finite, and at most {MAX_MAGNITUDE:g} in size."
        )
    return numbers


def _format_cells(cells: Array) -> list[str]:
    return list(map(_format_cell, cells.tolist()))


def _format_cell(cell: object) -> str:
    """Return `cell` as text: "1" for 1.0, and "" for a missing value."""
    if isinstance(cell, float | np.floating):
        return MISSING_CATEGORY if np.isnan(cell) else serialize_number(float(cell))
    if cell is None or type(cell).__name__ == "NAType":  # pandas' NA
        return MISSING_CATEGORY
    if isinstance(cell, Mapping | list | tuple | set | np.ndarray):
        raise InputError(f"A cell must hold a number or text, not {type(cell)}.")
    return str(cell)
