"""Matching of a dataset's columns to those of a query table or test table."""

from dataclasses import dataclass

from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.io.numbers import parse_number
from knn_gui.io.tables.categories import normalize_spelling
from knn_gui.io.tables.dating import DATING_CLASSES
from knn_gui.io.tables.keywords import (
    CATEGORY_SUFFIX,
    fold_text,
    get_label_rank,
    is_missing,
    normalize_name,
)
from knn_gui.io.tables.label import find_column
from knn_gui.io.tables.table import (
    Table,
    TextColumn,
    format_list,
    format_quoted_list,
    get_default_column_name,
)


@dataclass(frozen=True)
class ColumnMatch:
    """Indices of a dataset's features and label within `table`."""

    table: Table
    feature_indices: list[int]  # table column index for each dataset column
    label_indices: list[int]  # empty, one index, or the one-hot columns
    notices: tuple[str, ...] = ()


def match_columns(table: Table, dataset: Dataset, label: str | None) -> ColumnMatch:
    """Match columns by name, or else by position. Raise InputError if neither succeeds."""
    table = table.trim_empty_columns(min_column_count=len(dataset.columns))
    matches = _match_by_name(table, dataset)
    feature_indices = [index for index in matches if index is not None]
    is_complete = len(feature_indices) == len(matches)
    # Default names such as "Column 2" apply only to a table with the training file's layout.
    if is_complete and (table.has_header or len(table.columns) > len(feature_indices)):
        remaining = [index for index in range(len(table.columns)) if index not in feature_indices]
        one_hot = [index for index in remaining if table.columns[index].name in dataset.classes]
        if len(one_hot) == len(dataset.classes) > 1:
            return ColumnMatch(table, feature_indices, one_hot)
        name_matches = _find_label_by_name(table, dataset, label, remaining)
        if table.has_header or name_matches:
            return ColumnMatch(
                table,
                feature_indices,
                name_matches or _find_label_by_classes(table, dataset, remaining),
            )
    if table.has_header and not _has_generated_names(dataset):
        missing = (
            column.name
            for column, index in zip(dataset.columns, matches, strict=True)
            if index is None
        )
        cause = tr(
            "These columns of the examples are missing: {columns}",
            columns=format_quoted_list(missing),
        )
        raise InputError(table.source.format_error(cause))
    match = _match_by_position(table, dataset, label)
    if (
        is_complete
        and not table.has_header
        and match.feature_indices != feature_indices
        and set(match.label_indices) & set(feature_indices)
    ):
        raise _create_layout_error(table)  # fits both the training file's layout and the features
    return match


def _create_layout_error(table: Table) -> InputError:
    cause = tr("Without a header, it is unclear whether the first or the last column is extra.")
    return InputError(table.source.format_line_error(table.line_numbers[0], cause))


def _match_by_name(table: Table, dataset: Dataset) -> list[int | None]:
    """Return the table index, or None, of each dataset column.

    Exact matches take precedence, so that x and X remain distinct.
    """
    matches: list[int | None] = [None] * len(dataset.columns)
    for normalize in (str, fold_text, normalize_name):
        used_indices = set(matches)
        available = {
            normalize(column.name): table_index
            for table_index, column in enumerate(table.columns)
            if table_index not in used_indices
        }
        for index, column in enumerate(dataset.columns):
            for name in (column.name, tr(column.name), column.name + CATEGORY_SUFFIX):
                if matches[index] is None and normalize(name):
                    matches[index] = available.pop(normalize(name), None)
    return matches


def _has_generated_names(dataset: Dataset) -> bool:
    """Return whether the column names were generated because the source had no header."""
    default_names = {
        get_default_column_name(index) for index in range(2 * len(dataset.columns) + 10)
    }
    return dataset.columns == DATING_COLUMNS or all(
        column.name in default_names for column in dataset.columns
    )


def _match_by_position(table: Table, dataset: Dataset, label: str | None) -> ColumnMatch:
    all_indices = list(range(len(table.columns)))
    extra_count = len(all_indices) - len(dataset.columns)
    label_indices: list[int] = []
    if extra_count == 1:
        label_indices = (
            _find_label_by_name(table, dataset, label, all_indices) if table.has_header else []
        )
        label_indices = label_indices or _find_label_at_edge(table, dataset, label)
    if extra_count != len(label_indices):
        cause = tr(
            "There are {count} values in a row, but the examples have {expected}: {columns}",
            count=len(all_indices),
            expected=len(dataset.columns),
            columns=format_list([column.name for column in dataset.columns]),
        )
        raise InputError(table.source.format_line_error(table.line_numbers[0], cause))
    feature_indices = [index for index in all_indices if index not in label_indices]
    if not table.has_header:
        return ColumnMatch(table, feature_indices, label_indices)
    pairs = [
        f"“{table.columns[index].name}” → “{column.name}”"
        for index, column in zip(feature_indices, dataset.columns, strict=True)
    ]
    notice = tr("Matched columns by their order: {pairs}", pairs=format_list(pairs))
    return ColumnMatch(table, feature_indices, label_indices, (notice,))


def _find_label_at_edge(table: Table, dataset: Dataset, label: str | None) -> list[int]:
    edge_indices = [len(table.columns) - 1, 0]
    if dataset.task is Task.REGRESSION:
        candidates = [
            index
            for index in edge_indices
            if _is_mostly_in_range(table.columns[index], dataset.target_range)
        ]
    else:
        candidates = [
            index for index in edge_indices if _find_label_by_classes(table, dataset, [index])
        ]
    if len(candidates) < 2:
        return candidates
    requested_index = None if label is None else find_column(table, label)
    if requested_index is None or requested_index not in edge_indices:
        raise _create_layout_error(table)
    return [requested_index]


def _find_label_by_name(
    table: Table, dataset: Dataset, label: str | None, candidates: list[int]
) -> list[int]:
    name_matches = [find_column(table, name) for name in (dataset.label_name, label) if name]
    ranked = [index for index in candidates if get_label_rank(table.columns[index].name)]
    return [
        index for index in (*name_matches, *ranked) if index is not None and index in candidates
    ][:1]


def _find_label_by_classes(table: Table, dataset: Dataset, candidates: list[int]) -> list[int]:
    classes = set(map(normalize_spelling, dataset.classes))
    if dataset.columns == DATING_COLUMNS:
        classes.update(map(normalize_spelling, (*DATING_CLASSES, *DATING_CLASSES.values())))
    return [index for index in candidates if _has_class_values(table.columns[index], classes)][:1]


def _is_mostly_in_range(column: TextColumn, value_range: tuple[float, float]) -> bool:
    """Return whether at least half of the sampled numbers lie within `value_range`.

    Missing cells are not counted; nonnumeric cells count as out of range.
    """
    numbers = [parse_number(cell, value_range) for cell in column.sample if not is_missing(cell)]
    in_range_count = sum(
        value_range[0] <= number.value <= value_range[1] for number in numbers if number
    )
    return 2 * in_range_count >= len(numbers)


def _has_class_values(column: TextColumn, classes: set[str]) -> bool:
    cells = list(filter(None, column.sample))[:100]
    known_count = sum(normalize_spelling(cell) in classes or is_missing(cell) for cell in cells)
    return 2 * known_count >= len(cells)
