"""Inference of column roles (numeric, categorical or ignored) and of the task."""

from collections.abc import Iterator, Sequence
from enum import Enum

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets.dataset import Task
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.tables import keywords
from knn_gui.io.tables.column_samples import ColumnSample
from knn_gui.io.tables.options import ColumnRole
from knn_gui.io.tables.table import Table, format_quoted_list

LOW_CARDINALITY = 10  # more unique values suggest a measurement or free text
_MAX_CATEGORY_CARDINALITY = 300
_MIN_ID_VALUE = 100_000  # a first column of unique integers this large holds IDs

MAX_INTEGER_CLASSES = 20
_MAX_CLASS_RANGE_RATIO = 3  # integers whose range exceeds this times their count are not classes


class IgnoreReason(Enum):
    """Reason that a column is not a feature. Each value is the notice template."""

    ID = tr_noop("Ignored as row numbers or IDs: {columns}")
    LABEL_LEAK = tr_noop("Ignored as another form of the label: {columns}")
    DATE = tr_noop("Ignored as dates or times: {columns}")
    TEXT = tr_noop("Ignored as free text: {columns}")
    EMPTY = tr_noop("Ignored as empty: {columns}")
    DECLARED = tr_noop("Ignored, as the file's header says: {columns}")


type RoleGuess = ColumnRole | IgnoreReason


def to_role(guess: RoleGuess) -> ColumnRole:
    return guess if isinstance(guess, ColumnRole) else ColumnRole.IGNORED


def iter_ignored_notices(table: Table, guesses: Sequence[RoleGuess]) -> Iterator[str]:
    pairs = list(zip(table.columns, guesses, strict=True))
    for reason in IgnoreReason:
        if names := [column.name for column, guess in pairs if guess is reason]:
            yield tr(reason.value, columns=format_quoted_list(names))


def guess_role(sample: ColumnSample, table: Table) -> RoleGuess:
    """Infer the role of a column, assuming that it is not the label."""
    name = sample.name
    present_counts = sample.present_counts
    declared_role = sample.column.declared_role
    if not present_counts:
        return IgnoreReason.EMPTY
    if declared_role is ColumnRole.IGNORED:
        return IgnoreReason.DECLARED
    if name.endswith(keywords.CATEGORY_SUFFIX):
        return ColumnRole.CATEGORY
    has_numbers = is_numeric(sample)
    if _is_id(sample, has_numbers, table):
        return IgnoreReason.ID
    if declared_role is ColumnRole.NUMBER or (
        has_numbers and declared_role is not ColumnRole.CATEGORY
    ):
        return ColumnRole.NUMBER
    if 2 * sum(map(keywords.is_date, present_counts)) > len(present_counts):
        return IgnoreReason.DATE
    unique_count = len(present_counts)
    total_count = present_counts.total()
    is_free_text = unique_count == total_count >= 5 or unique_count > max(
        LOW_CARDINALITY, 0.7 * total_count
    )
    if is_free_text or unique_count > _MAX_CATEGORY_CARDINALITY or keywords.is_comment_name(name):
        return IgnoreReason.TEXT
    return ColumnRole.CATEGORY


def is_row_counter(sample: ColumnSample, X: FloatArray, index: int) -> bool:
    """Return whether column `index` of `X` numbers the rows, with any start, step and order.

    A long sequence may have gaps. A value may repeat only in duplicate rows.
    """
    has_feature_name = keywords.is_measurement_name(sample.name) or keywords.is_variable_name(
        sample.name
    )
    repeats_often = LOW_CARDINALITY * len(sample.numbers) < sample.present_counts.total()
    if has_feature_name or repeats_often or sample.unit or sample.has_fractions:
        return False
    values = X[:, index]
    sorted_values = np.sort(values[~np.isnan(values)])
    steps = np.diff(sorted_values)
    steps = steps[steps > 0]
    if (
        len(steps) + 1 < max(LOW_CARDINALITY, len(values) / LOW_CARDINALITY)
        or (sorted_values % 1).any()
    ):
        return False
    # Uneven steps need a long, dense sequence, in which real measurements would have repeats.
    if steps.min() != steps.max() and len(steps) * steps.min() < 3 * LOW_CARDINALITY * np.median(
        steps
    ):
        return False
    order = np.argsort(values)
    is_repeat = np.diff(values[order]) == 0
    first = order[:-1][is_repeat]
    second = order[1:][is_repeat]
    return not any((np.abs(column[first] - column[second]) > 0).any() for column in X.T)


def _is_id(sample: ColumnSample, has_numbers: bool, table: Table) -> bool:
    name = sample.name
    present_counts = sample.present_counts
    is_integer = all(map(str.isdecimal, present_counts))
    if has_numbers and not is_integer:
        return keywords.is_id_name(name)
    is_first = sample.column is table.columns[0]
    is_mostly_unique = len(present_counts) > max(1, 0.85 * present_counts.total())
    if not table.has_header:
        large_value_count = sum(value >= _MIN_ID_VALUE for value in sample.numbers.values())
        return (
            is_first
            and is_integer
            and is_mostly_unique
            and large_value_count > max(LOW_CARDINALITY, 0.85 * len(present_counts))
        )
    # A data frame's index is unnamed, and has repeats if frames were concatenated.
    is_index = is_integer and (name.startswith("Unnamed: 0") or (is_first and not name))
    is_key = (is_mostly_unique and keywords.is_key_name(name)) or (
        len(present_counts) > LOW_CARDINALITY and keywords.has_id_token(name)
    )
    return is_index or is_key or keywords.is_id_name(name)


def is_numeric(sample: ColumnSample) -> bool:
    """Return whether the column is numeric, allowing a few nonnumeric cells.

    Values such as 2, 3, 4, "more" or 1st, 2nd are categories; 48213 next to KX 77120 is a code.
    """
    present_counts = sample.present_counts
    if len(sample.numbers) == len(present_counts) and not sample.unit:
        return True
    number_count = sum(present_counts[cell] for cell in sample.numbers)
    text_count = (
        present_counts.total() - number_count - present_counts["inf"] - present_counts["-inf"]
    )
    has_high_cardinality = len(sample.numbers) > LOW_CARDINALITY
    if sample.unit.isalpha() and not (
        has_high_cardinality or sample.decimal_mark_counts or 2 * len(present_counts) > number_count
    ):
        return False
    text_cells = (cell for cell in present_counts if cell not in sample.numbers)
    code_count = sum(cell[0].isalpha() and cell[-1].isdigit() for cell in text_cells)
    if code_count > max(2, len(present_counts) / LOW_CARDINALITY):
        return False
    return number_count >= text_count and (
        has_high_cardinality or text_count <= max(1, number_count // 20)
    )


def guess_task(sample: ColumnSample) -> Task | None:
    """Return the task implied by using the column as the label, or None if it is ambiguous."""
    name = sample.name
    values = set(sample.numbers.values())
    if name.endswith(keywords.TARGET_SUFFIX):
        return Task.REGRESSION
    is_declared = (
        name.endswith(keywords.LABEL_SUFFIX) or sample.column.declared_role is ColumnRole.CATEGORY
    )
    if is_declared or len(values) < 2 or not is_numeric(sample):
        return Task.CLASSIFICATION
    return guess_numeric_task(values, sample.present_counts.total(), name, bool(sample.unit))


def guess_numeric_task(
    values: set[float], row_count: int, name: str = "", has_unit: bool = False
) -> Task | None:
    """Return the task for a label with the unique `values`, or None if it is ambiguous."""
    is_quantity = has_unit or keywords.is_measurement_name(name) or keywords.is_target_name(name)
    is_mostly_unique = 2 * len(values) > row_count
    if any(value % 1 for value in values):
        return (
            Task.REGRESSION
            if len(values) > LOW_CARDINALITY or is_mostly_unique or is_quantity
            else None
        )
    is_continuous = is_quantity or max(values) - min(values) > _MAX_CLASS_RANGE_RATIO * len(values)
    if len(values) <= MAX_INTEGER_CLASSES:
        is_small_sample = len(values) >= LOW_CARDINALITY / 2 and len(values) > 0.8 * row_count
        return Task.REGRESSION if is_continuous and is_small_sample else Task.CLASSIFICATION
    if is_continuous or is_mostly_unique:
        return Task.REGRESSION
    return Task.CLASSIFICATION if keywords.get_label_rank(name) == keywords.CLASS_RANK else None
