"""Parsing of numeric columns, with decimal mark detection and unit conversion."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr, trn
from knn_gui.io.numbers import (
    extract_unit_suffix,
    get_conversion_factor,
    is_known_unit,
    parse_by_decimal_mark,
    parse_number,
    serialize_number,
    split_unit,
)
from knn_gui.io.tables.column_samples import ColumnSample
from knn_gui.io.tables.keywords import is_missing
from knn_gui.io.tables.table import Table, format_list

_MIN_MAJORITY_FRACTION = 0.9
_SWAP_DECIMAL_MARKS = bytes.maketrans(b",.", b".,")
_INVALIDATE_POINTS = bytes.maketrans(b".", b"x")


def detect_decimal_mark(samples: Sequence[ColumnSample]) -> str | None:
    """Return the decimal mark used by at least 90% of the unambiguous numbers, or None."""
    mark_counts = sum((sample.decimal_mark_counts for sample in samples), Counter[str]())
    return next(
        (
            decimal_mark
            for decimal_mark, count in mark_counts.items()
            if count >= _MIN_MAJORITY_FRACTION * mark_counts.total()
        ),
        None,
    )


class NumberReader:
    """Parses one column's cells that are not plain numbers, and collects notices about them.

    An ambiguous cell such as 1,234 is resolved by `decimal_mark`, or else by `value_range`, the
    training range (given for queries and test sets). `unit` overrides the unit to convert to.
    """

    def __init__(
        self,
        table: Table,
        sample: ColumnSample,
        decimal_mark: str | None,
        value_range: tuple[float, float] | None = None,
        unit: str = "",
    ) -> None:
        self.column = sample.column
        self.unit = unit or sample.unit or extract_unit_suffix(sample.name)
        self._cell_unit = sample.unit
        self.invalid_rows: list[int] = []  # rows whose cell is neither numeric nor missing
        self.first_invalid_cell = ""
        self._table = table
        self._decimal_mark = decimal_mark
        self._value_range = value_range
        self._resolved_by_range: dict[str, float] = {}
        self._converted_units: set[str] = set()
        self._parse_cached = lru_cache(maxsize=1024)(self._parse_bytes)
        # Next to 920, 40.920 may mean 40920. Locales that group by points do not delimit by commas.
        self._is_point_ambiguous = (
            not decimal_mark
            and table.source.delimiter != ","
            and (
                value_range is not None
                or any(cell.lstrip("-").isdecimal() for cell in sample.numbers)
            )
        )

    @property
    def translation(self) -> bytes | None:
        """A `bytes.translate` table after which `float()` parses a cell correctly or fails."""
        if self._decimal_mark == ",":
            return _SWAP_DECIMAL_MARKS
        return _INVALIDATE_POINTS if self._is_point_ambiguous else None

    def parse_cell(self, cell: bytes, row: int) -> float:
        """Return the value of `cell`, or NaN if it is missing or invalid. Record invalid rows."""
        try:
            value = self._parse_cached(cell)
        except InputError as error:
            raise InputError(
                self._table.source.format_line_error(self._table.line_numbers[row], str(error))
            ) from error
        if value is None:
            self.first_invalid_cell = self.first_invalid_cell or cell.decode().strip()[:40]
            self.invalid_rows.append(row)
        return np.nan if value is None else value

    def iter_notices(self) -> Iterator[str]:
        name = self.column.name
        if self._converted_units:
            message = tr("Converted {units} to {unit} in “{column}”.")
            units = format_list(sorted(self._converted_units))
            yield message.format(units=units, unit=self.unit, column=name)
        elif self._cell_unit:
            yield tr("Read “{column}” as numbers in {unit}.", column=name, unit=self._cell_unit)
        if resolved := [
            f"“{cell}” → {serialize_number(value)}"
            for cell, value in self._resolved_by_range.items()
        ]:
            message = tr("Going by the range of “{column}”, read {readings}")
            yield message.format(column=name, readings=format_list(resolved))
        if self.invalid_rows:
            yield trn(
                "“{cell}” in “{column}” is not a number and counts as missing: line {lines}.",
                "{n} cells in “{column}”, such as “{cell}”, are not numbers and count as missing: "
                "lines {lines}.",
                len(self.invalid_rows),
                cell=self.first_invalid_cell,
                column=name,
                lines=format_list(self._table.line_numbers[self.invalid_rows]),
            )

    def _parse_bytes(self, data: bytes) -> float | None:
        """Return the value, NaN for a missing-value marker, or None for other text."""
        cell = data.decode().strip()
        text, unit = split_unit(cell)
        number = parse_number(text, self._value_range, self._decimal_mark)
        if number is None:
            return np.nan if is_missing(cell) else None
        if unit and not (self._cell_unit or is_known_unit(unit)):
            return None
        value = number.value
        if number.is_ambiguous and "." in cell and not self._is_point_ambiguous:
            value = parse_by_decimal_mark(text)["."]
        elif number.is_ambiguous and self._value_range is None:
            cause = tr(
                "“{cell}” in “{column}” could have a decimal mark or a thousands mark. "
                "Choose the decimal mark (--decimal on the command line)."
            )
            raise InputError(cause.format(cell=cell, column=self.column.name))
        elif number.is_ambiguous and ("," in cell or abs(value) >= 1000):
            self._resolved_by_range[cell] = value
        return self._convert_unit(value, unit, cell) if unit and unit != self.unit else value

    def _convert_unit(self, value: float, unit: str, cell: str) -> float:
        factor = get_conversion_factor(unit, self.unit)
        if factor is None:
            cause = tr("“{cell}” is not in the unit of the other numbers in “{column}”.")
            raise InputError(cause.format(cell=cell, column=self.column.name))
        if factor != 1:
            self._converted_units.add(unit)
        return float(f"{value * factor:.15g}")  # round, so that 1.1 m is exactly 110 cm
