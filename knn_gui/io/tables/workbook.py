"""Row reading for Excel and OpenDocument workbooks."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, scale_progress
from knn_gui.i18n import tr
from knn_gui.io.limits import check_file, check_table_size
from knn_gui.io.numbers import serialize_number
from knn_gui.io.tables.options import TableError
from knn_gui.io.tables.table import Row, RowChunk, TableSource, format_list
from knn_gui.io.tables.workbook_checks import check_formulas, check_workbook_size

_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_MAX_SHEET_SIZE_RATIO = 5  # a sheet over this many times smaller than the largest is skipped


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.is_dir()


def read_workbook_chunks(
    path: Path, sheet_name: str | None, progress: ProgressCallback
) -> tuple[TableSource, Iterator[RowChunk]]:
    """Read the sheet `sheet_name`, or by default the first visible sheet of significant size."""
    check_file(path)
    if zipfile.is_zipfile(path):
        check_workbook_size(path, scale_progress(progress, 0, 0.2))
    with _wrap_parser_errors(path.name), CalamineWorkbook.from_path(path) as workbook:
        all_names = workbook.sheet_names
        visible_names = tuple(
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        )
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            for name in visible_names
            if sheet_name in (None, name)
        ]
    if not sheets:
        message = tr("{name} has no such sheet. Its sheets are: {sheets}")
        raise InputError(message.format(name=path.name, sheets=format_list(visible_names)))
    max_cell_count = max(candidate.height * candidate.width for candidate in sheets)
    sheet = next(
        candidate
        for candidate in sheets
        if candidate.height * candidate.width * _MAX_SHEET_SIZE_RATIO >= max_cell_count
    )
    check_table_size(path.name, sheet.height - 1, sheet.width)
    source = TableSource(path.name, sheets=visible_names, sheet=sheet.name)
    if zipfile.is_zipfile(path):
        last_row = sheet.end[0] + 1 if sheet.end else 0
        check_formulas(
            path, all_names.index(sheet.name) + 1, last_row, scale_progress(progress, 0.4, 0.5)
        )
    if not sheet.height:
        cause = tr("The sheet “{sheet}” is empty.", sheet=sheet.name)
        raise TableError(source.format_error(cause), source.create_preview())
    return source, iter([RowChunk(_iter_rows(sheet, scale_progress(progress, 0.5, 1)))])


@contextmanager
def _wrap_parser_errors(name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in the Rust parser does not derive from Exception
        message = tr("{name} cannot be read as a workbook: {cause}", name=name, cause=error)
        raise InputError(message) from error


def _iter_rows(sheet: CalamineSheet, progress: ProgressCallback) -> Iterator[Row]:
    """Yield the rows of `sheet`, repeating a vertically merged cell's value in each of its rows."""
    top, left = sheet.start or (0, 0)
    vertical_merges = defaultdict(list)  # first row -> [(column, last row)]
    with suppress(MergedCellsNotSupported):
        for (first_row, column), (last_row, _) in sheet.merged_cell_ranges:
            if 0 <= column - left < sheet.width:
                vertical_merges[first_row].append((column - left, last_row))
    merged_values: dict[int, tuple[int, str]] = {}  # column -> (last row, value)
    for row, values in enumerate(sheet.iter_rows()):
        progress(row / (top + sheet.height))
        cells = [_format_cell(value) for value in values]
        for column, last_row in vertical_merges.get(row, ()):
            merged_values[column] = last_row, cells[column]
        for column, (last_row, text) in merged_values.items():
            if row <= last_row:
                cells[column] = text
        yield row + 1, cells


def _format_cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value).replace("\0", "")
    text = serialize_number(value)
    # Pad 1.234 to 1.2340, so that it is not parsed as 1234 if text cells use decimal commas.
    return text + "0" if text[-4:-3] == "." else text
