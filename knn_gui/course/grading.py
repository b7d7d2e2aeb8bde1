"""Evaluation of exercise checks and placeholders against the window's live values."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.datasets.generators import find_preset
from knn_gui.state.exercise import (
    PLACEHOLDER_PATTERN,
    Check,
    Exercise,
    Quantity,
    Relation,
    find_quantity,
)

_DATA_QUANTITIES = Quantity.DATA, Quantity.LABEL


class LiveValue(NamedTuple):
    """The current value of a quantity, and its display text."""

    value: float | str  # language-independent; rates are in percent
    text: str


# Keyed by placeholder name. Values that are currently unavailable are omitted.
type LiveValues = Mapping[str, LiveValue]


def fill_placeholders(text: str, values: LiveValues) -> str:
    """Replace each {name} in `text` with its value. Unlike `str.format`, allow no attributes.

    An unavailable quantity becomes an ellipsis, and an unknown name is left unchanged.
    """

    def get_replacement(match: re.Match[str]) -> str:
        if match[1] in values:
            return values[match[1]].text
        return "…" if find_quantity(match[1]) else match[0]

    return PLACEHOLDER_PATTERN.sub(get_replacement, text)


def _parse_number(value: float | str) -> float | None:
    try:
        return float(str(value).removesuffix("%"))
    except ValueError:
        return None


def is_check_satisfied(check: Check, values: LiveValues) -> bool:
    """Return whether `values` satisfy `check`. An unavailable value fails every check."""
    placeholder = PLACEHOLDER_PATTERN.fullmatch(check.target)
    expected = values.get(placeholder[1]) if placeholder else LiveValue(check.target, check.target)
    actual = values.get(check.quantity)
    if expected is None or actual is None:
        return False
    actual_number = _parse_number(actual.value)
    expected_number = _parse_number(expected.value)
    if actual_number is None or expected_number is None:
        aliases = {str(alias).casefold() for alias in actual}
        is_same = str(expected.value).casefold() in aliases
        return check.relation is (Relation.IS if is_same else Relation.IS_NOT)
    return {
        Relation.IS: actual_number == expected_number,
        Relation.IS_NOT: actual_number != expected_number,
        Relation.AT_LEAST: actual_number >= expected_number,
        Relation.AT_MOST: actual_number <= expected_number,
    }[check.relation]


def is_dataset_accepted(exercise: Exercise, initial: Dataset, current: Dataset) -> bool:
    """Return whether a task that was set on `initial` can be solved on `current`.

    Edits, the same built-in data and other samples of a preset can. Other data can only if a check
    tests which data it is, and a check of an error then requires the same unit, unless a check
    names that data.
    """
    preset = find_preset(initial)
    is_same_preset = preset is not None and preset is find_preset(current)
    is_same_builtin = initial.builtin is not None and initial.builtin == current.builtin
    if current.is_version_of(initial) or is_same_preset or is_same_builtin:
        return True
    relations = {check.relation for check in exercise.checks if check.quantity in _DATA_QUANTITIES}
    has_error_check = any(check.quantity.endswith("error") for check in exercise.checks)
    has_same_unit = current.task is initial.task or not has_error_check
    return Relation.IS in relations or (bool(relations) and has_same_unit)
