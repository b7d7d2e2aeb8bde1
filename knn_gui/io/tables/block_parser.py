"""Vectorized access to the cells of one table block."""

import struct

import numpy as np
lazy import msgspec

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from knn_gui.io.numbers import parse_plain_float
from knn_gui.io.tables.table import SEPARATOR

_DIGITS = b"0123456789"
_INVALID = ord("x")  # replaces each byte that cannot occur in a plain number
_TO_NUMBER_LIST = bytes(
    ord(",") if byte in SEPARATOR else byte if byte in _DIGITS + b"+-.eE " else _INVALID
    for byte in range(256)
)
_IS_DIGIT = np.isin(np.arange(256), list(_DIGITS))
_CAN_END_NUMBER = np.isin(np.arange(256), list(_DIGITS + b". "))


class BlockParser:
    """Indexes a block's cells, so that only the requested ones become Python objects."""

    def __init__(self, block: bytes, column_count: int) -> None:
        self._block = block + SEPARATOR
        self._stops = np.flatnonzero(np.frombuffer(self._block, np.uint8) == ord(SEPARATOR))
        self._lengths = np.diff(self._stops, prepend=-1)  # including the separator
        self.shape = (len(self._stops) // column_count, column_count)

    def get_cells(self, mask: BoolArray) -> list[bytes]:
        """Return the cells selected by `mask`, which broadcasts to `shape`, in row-major order."""
        return self._join_cells(self._block, mask).split(SEPARATOR)[:-1]

    def get_cells_at(self, rows: IntArray, columns: IntArray) -> list[bytes]:
        """Return the cell at each (row, column) pair."""
        indices = rows * self.shape[1] + columns
        stops = self._stops[indices]
        bounds = zip((stops - self._lengths[indices] + 1).tolist(), stops.tolist(), strict=True)
        return [self._block[start:stop] for start, stop in bounds]

    def parse_floats(self, columns: IntArray, translation: bytes | None = None) -> FloatArray:
        """Parse plain numbers such as -1.5e3 in `columns`; return shape (rows, len(columns)).

        `translation` is applied with `bytes.translate` first. NaN marks a cell that was not parsed.
        """
        table = translation.translate(_TO_NUMBER_LIST) if translation else _TO_NUMBER_LIST
        text = self._block.translate(table)
        data = np.frombuffer(text, np.uint8)
        # The last byte rules out empty cells and most missing-value markers at little cost.
        is_plain = _CAN_END_NUMBER.take(data.take(self._stops - 1)).reshape(self.shape)
        is_plain &= np.bincount(columns, minlength=self.shape[1]) > 0
        values = np.full(self.shape, np.nan)
        try:
            values[is_plain] = _parse_number_list(self._join_cells(text, is_plain))
        except ValueError:
            starts = self._stops - self._lengths + 1
            has_digit = np.logical_or.reduceat(_IS_DIGIT.take(data), starts)
            has_invalid_byte = np.logical_or.reduceat(data == _INVALID, starts)
            is_plain &= (has_digit & ~has_invalid_byte).reshape(self.shape)
            plain_cells = self._join_cells(text, is_plain)
            try:
                values[is_plain] = _parse_number_list(plain_cells)
            except ValueError:  # a cell such as 1-2 or 1 000
                numbers = map(parse_plain_float, plain_cells.decode().split(",")[:-1])
                values[is_plain] = np.array(list(numbers), np.float64)
        return values[:, columns]

    def _join_cells(self, text: bytes, mask: BoolArray) -> bytes:
        byte_mask = np.broadcast_to(mask, self.shape).repeat(self._lengths)
        return np.frombuffer(text, np.uint8)[byte_mask].tobytes()


def _parse_number_list(text: bytes) -> FloatArray:
    """Parse numbers that are each followed by a comma; raise ValueError if any is malformed.

    The JSON decoder is three times as fast as `np.loadtxt` on 17-digit numbers, but rejects
    forms such as .5, +1 and 007.
    """
    try:
        numbers = msgspec.json.decode(b"[%b0]" % text, type=list[float])
    except msgspec.DecodeError:
        return np.loadtxt([f"{text.decode()}0"], delimiter=",")[:-1]
    return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))[:-1]
