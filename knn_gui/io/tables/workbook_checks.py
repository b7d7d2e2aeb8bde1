"""Checks on a workbook's raw content for what its parser does not report: size and formulas."""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path

from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback
from knn_gui.i18n import tr
from knn_gui.io.archive import iter_member_chunks, open_zip

MAX_WORKBOOK_CELLS = 20_000_000

_XLSX_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,9})"[^<>/]{0,80}>')
_XLSX_UNCALCULATED = re.compile(
    rb' r="([A-Z]{1,3})([0-9]{1,9})"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*(?:</f>)?'
    rb"(?:<v ?/>|<v></v>)?</c>"
)
_XLSB_SHEET = re.compile(r"xl/worksheets/[^/]+\.bin")
_XLSB_RANGE = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim
_ODS_CONTENT = "content.xml"
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)([ /][^<>]*|)>")
_ODS_REPEAT = re.compile(rb'-repeated="([0-9]{1,12})"')


def check_formulas(
    path: Path, sheet_number: int, last_row: int, progress: ProgressCallback
) -> None:
    """Raise InputError for a formula without a cached result, which would be read as blank.

    Formulas in or after the 1-based `last_row`, typically totals, are allowed.
    """
    with open_zip(path) as archive:
        member = archive.NameToInfo.get(f"xl/worksheets/sheet{sheet_number}.xml")
        for chunk in iter_member_chunks(archive, member) if member else ():
            progress(0)
            match = _XLSX_UNCALCULATED.search(chunk) if b"<f" in chunk else None
            if match and not 1 < last_row <= int(match[2]):
                message = tr(
                    "{name}: the formula in {cell} was saved without its result. "
                    "Open the workbook in a spreadsheet program, and save it again."
                )
                cell = (match[1] + match[2]).decode()
                raise InputError(message.format(name=path.name, cell=cell))


def check_workbook_size(path: Path, progress: ProgressCallback) -> None:
    """Raise InputError if the sheets span more than `MAX_WORKBOOK_CELLS`. Call before parsing.

    The parser allocates every cell up to the last filled row and column, however few are filled.
    """
    with open_zip(path) as archive:
        total_bytes = sum(member.file_size for member in archive.infolist())
        bytes_read = 0
        cell_count = 0

        def iter_with_progress(chunks: Iterable[bytes]) -> Iterator[bytes]:
            nonlocal bytes_read
            for chunk in chunks:
                progress(bytes_read / total_bytes)
                bytes_read += len(chunk)
                yield chunk

        for member in archive.infolist():
            iter_spans = _iter_ods_spans if member.filename == _ODS_CONTENT else _iter_xlsx_spans
            if _XLSB_SHEET.fullmatch(member.filename):
                iter_spans = _iter_xlsb_spans
            span = 0
            for span in iter_spans(iter_with_progress(iter_member_chunks(archive, member))):
                if cell_count + span > MAX_WORKBOOK_CELLS:
                    message = tr("{name} spans more than a workbook's limit of {limit:,} cells.")
                    raise InputError(message.format(name=path.name, limit=MAX_WORKBOOK_CELLS))
            cell_count += span


def _iter_xlsx_spans(chunks: Iterable[bytes]) -> Iterator[int]:
    """Yield the running count of spanned cells, from cell references such as B12."""
    row_count = column_count = 0
    for chunk in chunks:
        if matches := _XLSX_FILLED_CELL.findall(chunk):
            letters, row_numbers = zip(*matches, strict=True)
            row_count = max(row_count, *map(int, set(row_numbers)))
            column_count = max(column_count, *map(_parse_column_letters, set(letters)))
            yield row_count * column_count


def _parse_column_letters(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)


def _iter_xlsb_spans(chunks: Iterable[bytes]) -> Iterator[int]:
    """Yield the cell count of the used range, which is stored near the start of the sheet."""
    if match := _XLSB_RANGE.search(next(iter(chunks), b"")):
        _, last_row, _, last_column = struct.unpack("<4I", match[1])
        yield (last_row + 1) * (last_column + 1)


def _iter_ods_spans(chunks: Iterable[bytes]) -> Iterator[int]:
    """Yield the running count of spanned cells, including row and cell repeat counts."""
    previous_cell_count = row_count = column_count = row = column = 0
    for chunk in chunks:
        for tag_suffix, attributes in _ODS_TAG.findall(chunk):
            match = _ODS_REPEAT.search(attributes)
            repeat_count = int(match[1]) if match else 1
            if tag_suffix == b"-cell":
                column += repeat_count
                if b"office:value-type" in attributes:
                    row_count = row
                    column_count = max(column_count, column)
            elif tag_suffix == b"-row":
                row += repeat_count
                column = 0
            else:
                previous_cell_count += row_count * column_count
                row_count = column_count = row = 0
        yield previous_cell_count + row_count * column_count
