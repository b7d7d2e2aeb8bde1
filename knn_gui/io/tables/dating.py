"""Detection of the book's headerless dating files by their shape and value ranges."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.io.numbers import DECIMAL_MARKS, parse_by_decimal_mark
from knn_gui.io.tables.categories import Categorical
from knn_gui.io.tables.table import Table, TextColumn

DATING_CLASSES = {"1": "didntLike", "2": "smallDoses", "3": "largeDoses"}
_COLUMN_MAX_RANGES = ((5_000, 150_000), (2, 30), (0.3, 2))  # bounds on each column's maximum


def is_dating_table(table: Table) -> bool:
    if table.has_header or len(table.columns) != len(DATING_COLUMNS) + 1:
        return False
    *features, label_column = table.columns
    known_labels = {*DATING_CLASSES, *DATING_CLASSES.values()}
    labels = list(filter(None, label_column.sample))
    if sum(label in known_labels for label in labels) < 0.9 * len(labels):
        return False
    return any(
        all(map(_is_in_range, features, _COLUMN_MAX_RANGES, repeat(decimal_mark)))
        for decimal_mark in DECIMAL_MARKS
    )


def assign_dating_names(table: Table) -> Table:
    names = [*(column.name for column in DATING_COLUMNS), table.columns[-1].name]
    columns = (
        replace(column, name=name) for column, name in zip(table.columns, names, strict=True)
    )
    return replace(table, columns=tuple(columns))


def convert_dating_labels(labels: Categorical, classes: Sequence[str]) -> Categorical:
    """Convert numeric labels to named labels or vice versa, to match `classes`."""
    aliases = {**DATING_CLASSES, **{name: number for number, name in DATING_CLASSES.items()}}
    return labels.rename_categories({old: new for old, new in aliases.items() if new in classes})


def _is_in_range(column: TextColumn, max_range: tuple[float, float], decimal_mark: str) -> bool:
    values = [
        parsed[decimal_mark]
        for parsed in map(parse_by_decimal_mark, column.sample)
        if decimal_mark in parsed
    ]
    return bool(values) and min(values) >= 0 and max_range[0] <= max(values) <= max_range[1]
