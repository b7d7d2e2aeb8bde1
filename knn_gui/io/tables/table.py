"""Unparsed table: cell text stored in blocks, with a sample of each column."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, islice

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.i18n import tr
from knn_gui.io.load_results import LoadedQueries
from knn_gui.io.tables.options import ColumnRole, TablePreview

SEPARATOR = b"\0"  # cell separator within a block; never occurs inside a cell
PREVIEW_ROWS = 50
_MAX_LISTED_ITEMS = 8

type Row = tuple[int, list[str]]  # (line number in the file, cells)


@dataclass(frozen=True)
class TableSource:
    """Name and format details of a table's source."""

    name: str
    delimiter: str | None = None
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    is_arff: bool = False

    def format_line_error(self, line: int, cause: str) -> str:
        return tr("{name}, line {line}: {cause}", name=self.name, line=line, cause=cause)

    def format_error(self, cause: str) -> str:
        return tr("{name}: {cause}", name=self.name, cause=cause)

    def create_preview(self) -> TablePreview:
        return TablePreview(encoding=self.encoding, sheets=self.sheets, sheet=self.sheet)


@dataclass(frozen=True)
class RowChunk:
    """Consecutive rows of a file. `rows` is lazy, so a fast path can parse `text` instead."""

    rows: Iterator[Row]
    first_line: int = 0  # line number at which `text` starts
    text: str = ""  # complete lines; empty for a workbook


@dataclass(frozen=True, eq=False)
class CellBlocks:
    """A table's cells, joined into multi-row blocks to avoid the memory of one object per cell."""

    data: Sequence[bytes]  # UTF-8 cells joined by SEPARATOR, in row-major order
    column_count: int

    def get_cell(self, row: int, column_index: int) -> str:
        block_index = bisect_right(self._first_rows, row) - 1
        cell_index = (row - self._first_rows[block_index]) * self.column_count + column_index
        cell = self.data[block_index].split(SEPARATOR, cell_index + 1)[cell_index]
        return cell.decode().strip()

    @cached_property
    def _first_rows(self) -> list[int]:
        return [
            0,
            *accumulate(count_block_rows(block, self.column_count) for block in self.data[:-1]),
        ]


@dataclass(frozen=True, eq=False)
class TextColumn:
    name: str
    blocks: CellBlocks
    column_index: int  # index within a row of `blocks`
    sample: Sequence[str]  # cells of the sampled rows, which are the same for every column
    is_named: bool = True  # False if `name` is a default name such as "Column 2"
    declared_role: ColumnRole | None = None  # from an ARFF or Orange header

    def get_cell(self, row: int) -> str:
        return self.blocks.get_cell(row, self.column_index)


@dataclass(frozen=True, eq=False)
class Table:
    source: TableSource
    columns: tuple[TextColumn, ...]
    blocks: CellBlocks
    line_numbers: IntArray  # (rows,) line number of each row in the file
    has_header: bool = False
    notices: tuple[str, ...] = ()
    metadata_row_count: int = 0  # skipped titles, comments and totals

    def __len__(self) -> int:
        return len(self.line_numbers)

    def iter_rows(self) -> Iterator[tuple[str, ...]]:
        for block in self.blocks.data:
            cells = split_block(block)
            for start in range(0, len(cells), self.blocks.column_count):
                yield tuple(
                    cells[start + column.column_index].lstrip(" ") for column in self.columns
                )

    def trim_empty_columns(self, min_column_count: int = 1) -> Table:
        """Drop empty, unnamed columns from both ends, keeping at least `min_column_count`."""
        columns = list(self.columns)
        for edge in (-1, 0):
            while len(columns) > min_column_count and not (
                columns[edge].is_named or any(columns[edge].sample)
            ):
                del columns[edge]
        numbered = (
            column if column.is_named else replace(column, name=get_default_column_name(index))
            for index, column in enumerate(columns)
        )
        return replace(self, columns=tuple(numbered))

    def create_preview(self, roles: Sequence[ColumnRole]) -> TablePreview:
        return replace(
            self.source.create_preview(),
            names=tuple(column.name for column in self.columns),
            roles=tuple(roles),
            rows=tuple(islice(self.iter_rows(), PREVIEW_ROWS)),
            has_header=self.has_header,
        )


def join_block(cells: Iterable[str]) -> bytes:
    return SEPARATOR.decode().join(cells).encode(errors="replace")


def count_block_rows(block: bytes, column_count: int) -> int:
    """Return the row count of `block`, by counting its separators (zero bytes)."""
    return (len(block) - int(np.count_nonzero(np.frombuffer(block, np.uint8))) + 1) // column_count


def split_block(block: bytes) -> list[str]:
    return block.decode().split(SEPARATOR.decode())


def get_default_column_name(index: int) -> str:
    return tr("Column {number}", number=index + 1)


def format_list(items: Sequence[object] | IntArray) -> str:
    """Join the first `_MAX_LISTED_ITEMS` items with commas, and mark any omission with "…"."""
    return ", ".join(map(str, items[:_MAX_LISTED_ITEMS])) + (
        ", …" if len(items) > _MAX_LISTED_ITEMS else ""
    )


def format_quoted_list(names: Iterable[str]) -> str:
    """Format `names` like `format_list`, each in quotation marks."""
    return format_list([f"“{name}”" for name in names])


@dataclass(frozen=True, eq=False)
class TableQueries(LoadedQueries):
    table: Table = field(kw_only=True)  # the original cell text, including unmatched columns
