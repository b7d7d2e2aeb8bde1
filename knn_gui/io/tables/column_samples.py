"""Column statistics from sampled cells: value counts, numbers, unit and decimal mark."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from knn_gui.core.progress import ProgressCallback
from knn_gui.io.numbers import (
    get_conversion_factor,
    is_known_unit,
    parse_by_decimal_mark,
    split_unit,
)
from knn_gui.io.tables.keywords import is_missing
from knn_gui.io.tables.table import TextColumn

_SIMPLE_NUMBER_LINES = re.compile(r"(?:-?[0-9]{1,20}+(?:\.[0-9]*+)?+(?:e-[0-9]++)?+\n)*+")
_AMBIGUOUS_THOUSANDS = re.compile(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class ColumnSample:
    column: TextColumn
    cell_counts: Counter[str]  # nonblank cells
    present_counts: Counter[str]  # nonblank cells that are not missing-value markers
    numbers: dict[str, float]  # value of each numeric cell, without its unit
    decimal_mark_counts: Counter[str]  # per mark, the numbers that are valid only with that mark
    unit: str = ""

    @property
    def name(self) -> str:
        """The column's name in the header, or "" if it has none."""
        return self.column.name if self.column.is_named else ""

    @property
    def has_fractions(self) -> bool:
        return any(value % 1 for value in self.numbers.values())


def sample_columns(columns: Sequence[TextColumn], progress: ProgressCallback) -> list[ColumnSample]:
    samples = []
    for index, column in enumerate(columns):
        progress(index / len(columns))
        samples.append(_sample_column(column))
    return samples


def _sample_column(column: TextColumn) -> ColumnSample:
    cell_counts = Counter(filter(None, column.sample))
    lines = "\n".join([*cell_counts, ""])
    # Fast path for plain numbers, which matters for wide tables.
    if _SIMPLE_NUMBER_LINES.fullmatch(lines) and lines.count("\n") == len(cell_counts):
        decimal_point_count = lines.count(".") - len(_AMBIGUOUS_THOUSANDS.findall(lines))
        numbers = dict(zip(cell_counts, map(float, cell_counts), strict=True))
        return ColumnSample(
            column, cell_counts, cell_counts, numbers, +Counter({".": decimal_point_count})
        )
    present_counts = Counter(
        {cell: count for cell, count in cell_counts.items() if not is_missing(cell)}
    )
    unit = _find_dominant_unit(present_counts)
    parsed = {}
    for cell in present_counts:
        number, cell_unit = split_unit(cell)
        parsed[cell] = parse_by_decimal_mark(number if unit or is_known_unit(cell_unit) else cell)
    numbers = {cell: min(values.values(), key=abs) for cell, values in parsed.items() if values}
    decimal_mark_counts = Counter(
        next(iter(values)) for values in parsed.values() if len(values) == 1
    )
    return ColumnSample(column, cell_counts, present_counts, numbers, decimal_mark_counts, unit)


def _find_dominant_unit(cell_counts: Counter[str]) -> str:
    """Return the most common unit if most cells have it or a convertible unit, or else "".

    An alphabetic suffix on only one cell is ignored, since it may be a typo or a multiplier (40k).
    """
    unit_counts = Counter(split_unit(cell)[1] for cell in cell_counts.elements())
    for unit in sorted(filter(None, unit_counts), key=lambda unit: (-unit_counts[unit], unit))[:1]:
        count = sum(
            count
            for other, count in unit_counts.items()
            if other and get_conversion_factor(other, unit)
        )
        if 2 * count > unit_counts.total() and (count > 1 or not unit.isalpha()):
            return unit
    return ""
