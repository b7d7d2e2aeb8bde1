"""Conversion of a file's rows to a `Table`, skipping and reporting titles, comments and totals."""

import io
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.progress import ProgressCallback
from knn_gui.i18n import tr, trn
from knn_gui.io.archive import open_maybe_gzipped
from knn_gui.io.limits import check_row_count, check_table_size
from knn_gui.io.numbers import has_number
from knn_gui.io.spreadsheet import unescape_cell
from knn_gui.io.tables.declarations import Header, parse_arff_header, parse_orange_header
from knn_gui.io.tables.delimited import (
    TextSegment,
    iter_text_segments,
    parse_simple_block,
    split_delimited_text,
)
from knn_gui.io.tables.header import find_table_start, get_filled_width, is_comment
from knn_gui.io.tables.keywords import is_total_label
from knn_gui.io.tables.options import TableError, TableOptions
from knn_gui.io.tables.table import (
    SEPARATOR,
    CellBlocks,
    Row,
    RowChunk,
    Table,
    TableSource,
    TextColumn,
    count_block_rows,
    format_list,
    get_default_column_name,
    join_block,
    split_block,
)
from knn_gui.io.tables.workbook import is_workbook, read_workbook_chunks
from knn_gui.io.text_encoding import open_text_stream

_HEAD_ROWS = 100
_MAX_TITLE_ROWS = 8
_BLOCK_ROWS = 256  # small enough that the row lists are freed before a garbage collection
_BLOCK_CELLS = 50_000
_MAX_SAMPLED_BLOCKS = 50
_MAX_SAMPLED_ROWS = 1000
_MAX_SAMPLED_CELLS = 50_000
_MIN_SAMPLED_ROWS = 100

type SizeCheck = Callable[[str, int, int], None]  # (name, row_count, column_count)


def parse_table_file(
    path: Path,
    options: TableOptions,
    progress: ProgressCallback,
    reference_dataset: Dataset | None = None,
    check_size: SizeCheck = check_table_size,
) -> Table:
    """Parse a workbook or text file. `reference_dataset` supplies the expected columns."""
    progress(0)
    if is_workbook(path):
        source, chunks = read_workbook_chunks(path, options.sheet, progress)
        return _TableBuilder(source, check_size).build_table(chunks, options, reference_dataset)
    with (
        open_maybe_gzipped(path, lambda: progress(0)) as (file, fraction_read),
        open_text_stream(file, options.encoding, path.name) as stream,
    ):
        source = TableSource(path.name, encoding=stream.encoding)
        segments = iter_text_segments(stream, source, lambda: progress(fraction_read()))
        return _parse_segments(segments, source, options, reference_dataset, check_size)


def parse_table_text(
    text: str,
    name: str,
    options: TableOptions,
    progress: ProgressCallback,
    reference_dataset: Dataset | None = None,
) -> Table:
    stream = io.StringIO(text, newline=None)
    source = TableSource(name)
    segments = iter_text_segments(stream, source, lambda: progress(stream.tell() / len(text)))
    return _parse_segments(segments, source, options, reference_dataset, check_table_size)


def _parse_segments(
    segments: Iterator[TextSegment],
    source: TableSource,
    options: TableOptions,
    reference_dataset: Dataset | None,
    check_size: SizeCheck,
) -> Table:
    header, segments = parse_arff_header(segments, source)
    source, chunks = split_delimited_text(segments, replace(source, is_arff=header is not None))
    return _TableBuilder(source, check_size).build_table(chunks, options, reference_dataset, header)


class _TableBuilder:
    """Collects a table's data rows into blocks, and records the skipped line numbers."""

    def __init__(self, source: TableSource, check_size: SizeCheck) -> None:
        self._source = source
        self._check_size = check_size
        self._empty_lines: list[int] = []
        self._metadata_lines: list[int] = []
        self._blocks: list[bytes] = []
        self._lines: list[IntArray] = []
        self._row_count = 0
        self._filled_width = 0  # column count without trailing empty columns

    def build_table(
        self,
        chunks: Iterator[RowChunk],
        options: TableOptions,
        reference_dataset: Dataset | None,
        header: Header | None = None,
    ) -> Table:
        source = self._source
        head, remaining_rows = self._read_head(chunks)
        header = header or self._find_header(head, options, reference_dataset)
        data = head[header.data_start :]
        full_rows = (cells for _, cells in data if len(cells) == header.column_count)
        self._filled_width = max(map(get_filled_width, full_rows), default=header.column_count)
        self._add_rows(chain(data, remaining_rows), header)
        # Concatenated files repeat their header, which only the row-by-row path detects.
        header_cells = join_block(header.names)
        for chunk in chunks:
            block = parse_simple_block(chunk.text, source, header.column_count)
            if block is None or (header_cells and header_cells in block):
                self._add_rows(self._iter_filled_rows(chunk.rows), header)
            else:
                row_count = count_block_rows(block, header.column_count)
                self._add_block(block, chunk.first_line + np.arange(row_count), header.column_count)
        if not self._row_count:
            raise TableError(
                source.format_error(tr("The table has no rows of data.")), source.create_preview()
            )
        self._drop_total_row(data, header.column_count)
        lines = np.concatenate(self._lines)
        empty_lines = [line for line in self._empty_lines if lines[0] < line < lines[-1]]
        notices = (
            *_iter_source_notices(source, options),
            *_iter_skip_notices(sorted(self._metadata_lines), empty_lines),
        )
        blocks = CellBlocks(self._blocks, header.column_count)
        columns = _create_columns(header, blocks)
        return Table(
            source, columns, blocks, lines, bool(header.names), notices, len(self._metadata_lines)
        )

    def _read_head(self, chunks: Iterator[RowChunk]) -> tuple[list[Row], Iterator[Row]]:
        """Return up to `_HEAD_ROWS` nonempty rows, and the remaining rows of the current chunk."""
        head: list[Row] = []
        for chunk in chunks:
            rows = self._iter_filled_rows(chunk.rows)
            for row in rows:
                check_table_size(self._source.name, 1, len(row[1]))
                head.append(row)
                if len(head) == _HEAD_ROWS:
                    return head, rows
        if not head:
            raise TableError(
                self._source.format_error(tr("The table is empty.")), self._source.create_preview()
            )
        return head, iter(())

    def _find_header(
        self, head: list[Row], options: TableOptions, reference_dataset: Dataset | None
    ) -> Header:
        for title_count in range(0 if options.header is False else min(_MAX_TITLE_ROWS, len(head))):
            if declared := parse_orange_header(head[title_count:]):
                self._metadata_lines += [line for line, _ in head[:title_count]]
                return replace(declared, data_start=title_count + declared.data_start)
        start = find_table_start(head, options.header, reference_dataset)
        self._metadata_lines += [
            head[index][0] for index in range(start.data_start) if index != start.header_index
        ]
        names = [] if start.header_index is None else head[start.header_index][1]
        return Header(names, start.column_count, start.data_start)

    def _iter_filled_rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if any(map(str.strip, cells)):
                yield line, cells
            else:
                self._skip_line(line, self._empty_lines)

    def _skip_line(self, line: int, skipped_lines: list[int]) -> None:
        skipped_lines.append(line)
        check_row_count(self._source.name, len(skipped_lines))

    def _add_rows(self, rows: Iterable[Row], header: Header) -> None:
        data = self._iter_data_rows(rows, header)
        while batch := list(islice(data, min(_BLOCK_ROWS, _BLOCK_CELLS // header.column_count))):
            lines, cells = zip(*batch, strict=True)
            self._add_block(join_block(chain(*cells)), np.array(lines), header.column_count)

    def _iter_data_rows(self, rows: Iterable[Row], header: Header) -> Iterator[Row]:
        column_count = header.column_count
        for line, cells in rows:
            is_irregular = len(cells) != column_count or cells[0][:1] == "#"
            if cells == header.names or (is_irregular and _is_annotation_row(cells, column_count)):
                self._skip_line(line, self._metadata_lines)
            elif len(cells) == column_count:
                yield line, cells
            else:
                merged_cells = self._merge_doubled_tabs(cells, column_count)
                yield line, _resize_row(line, merged_cells, header, self._source)

    def _merge_doubled_tabs(self, cells: list[str], column_count: int) -> list[str]:
        """Remove the empty cells of a row that is too long due to tabs repeated for alignment."""
        filled = list(filter(str.strip, cells))
        has_extra_cells = (
            any(map(str.strip, cells[self._filled_width :])) and len(cells) > column_count
        )
        if self._source.delimiter == "\t" and has_extra_cells and len(filled) == self._filled_width:
            return filled + [""] * (column_count - len(filled))
        return cells

    def _add_block(self, block: bytes, lines: IntArray, column_count: int) -> None:
        self._row_count += len(lines)
        self._check_size(self._source.name, self._row_count, column_count)
        self._blocks.append(block)
        self._lines.append(lines)

    def _drop_total_row(self, first_rows: list[Row], column_count: int) -> None:
        """Drop the last row if it starts with a keyword such as Total, unless `first_rows` do."""
        cells = split_block(self._blocks[-1])
        line = int(self._lines[-1][-1])
        last_row = cells[-column_count:]
        first_cells = {row[0] for row_line, row in first_rows if row_line < line}
        if (
            min(self._row_count - 1, len(first_cells)) > 1
            and last_row[0] not in first_cells
            and _is_total_row(last_row)
        ):
            self._metadata_lines.append(line)
            self._lines[-1] = self._lines[-1][:-1]
            self._blocks[-1:] = (
                [join_block(cells[:-column_count])] if len(cells) > column_count else []
            )


def _is_annotation_row(cells: list[str], column_count: int) -> bool:
    is_single_cell = len(cells) != column_count and not any(map(str.strip, cells[1:]))
    return is_comment(cells, column_count) or (is_single_cell and not has_number(cells[0]))


def _is_total_row(cells: list[str]) -> bool:
    return is_total_label(next(filter(str.strip, cells), ""))


def _resize_row(line: int, cells: list[str], header: Header, source: TableSource) -> list[str]:
    """Pad or truncate `cells` to the header's column count.

    Raise TableError if a surplus cell is not empty, or a missing cell's column may hold data.
    """
    column_count = header.column_count
    names = header.names
    is_tail_unnamed = len(names) >= column_count and not any(map(str.strip, names[len(cells) :]))
    if not any(map(str.strip, cells[column_count:])) and (
        len(cells) >= column_count or is_tail_unnamed
    ):
        return (cells + [""] * column_count)[:column_count]
    cause = trn(
        "This row has {n} cell, but the table has {width} columns.",
        "This row has {n} cells, but the table has {width} columns.",
        len(cells),
        width=column_count,
    )
    raise TableError(source.format_line_error(line, cause), source.create_preview())


def _sample_cells(blocks: CellBlocks) -> list[list[str]]:
    """Return each column's cells for a deterministic random sample of rows (all, if few)."""
    data = blocks.data
    column_count = blocks.column_count
    sampled_cells = SEPARATOR.join(data[:: len(data) // _MAX_SAMPLED_BLOCKS + 1]).split(SEPARATOR)
    starts = range(0, len(sampled_cells), column_count)
    sample_size = min(
        len(starts), _MAX_SAMPLED_ROWS, max(_MIN_SAMPLED_ROWS, _MAX_SAMPLED_CELLS // column_count)
    )
    rows = (
        sampled_cells[start : start + column_count]
        for start in random.Random(0).sample(starts, sample_size)
    )
    cells = list(map(str.strip, split_block(SEPARATOR.join(chain(*rows)))))
    return [cells[index::column_count] for index in range(column_count)]


def _create_columns(header: Header, blocks: CellBlocks) -> tuple[TextColumn, ...]:
    samples = _sample_cells(blocks)
    names = [unescape_cell(" ".join(cell.split())) for cell in header.names[: header.column_count]]
    if names and not names[0].startswith("# of "):  # numpy writes its header as a comment
        names[0] = names[0].removeprefix("# ")
    # R omits the name of its first column, which holds the row names.
    blanks = [""] * (header.column_count - len(names))
    names = blanks + names if any(samples[-1]) else names + blanks
    name_counts: Counter[str] = Counter()
    columns = []
    for index, (name, sample) in enumerate(zip(names, samples, strict=True)):
        name_counts[name] += 1
        unique_name = f"{name} ({name_counts[name]})" if name_counts[name] > 1 else name
        display_name = unique_name if name else get_default_column_name(index)
        columns.append(
            TextColumn(display_name, blocks, index, sample, bool(name), header.roles.get(index))
        )
    return tuple(columns)


def _iter_source_notices(source: TableSource, options: TableOptions) -> Iterator[str]:
    encoding = source.encoding
    if encoding and not options.encoding and not encoding.lower().startswith(("utf", "ascii")):
        message = tr("The text was read as {encoding}. If it looks wrong, choose another encoding.")
        yield message.format(encoding=encoding)
    if len(source.sheets) > 1 and not options.sheet:
        message = tr("Read the sheet “{sheet}”. The sheets are: {sheets}")
        yield message.format(sheet=source.sheet, sheets=format_list(source.sheets))


def _iter_skip_notices(metadata_lines: list[int], empty_lines: list[int]) -> Iterator[str]:
    if metadata_lines:
        yield trn(
            "Skipped {n} row with a title, comment or total: line {lines}.",
            "Skipped {n} rows with titles, comments or totals: lines {lines}.",
            len(metadata_lines),
            lines=format_list(metadata_lines),
        )
    if empty_lines:
        yield trn(
            "Skipped {n} empty row: line {lines}.",
            "Skipped {n} empty rows: lines {lines}.",
            len(empty_lines),
            lines=format_list(empty_lines),
        )
