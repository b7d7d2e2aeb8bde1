"""Row splitting for text delimited by tabs, semicolons, commas, pipes or whitespace."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.numbers import parse_by_decimal_mark
from knn_gui.io.tables.table import SEPARATOR, Row, RowChunk, TableSource

_WHITESPACE = " "  # represents any run of spaces and tabs
_DELIMITERS = ("\t", ";", "|", ",", "，", "；", _WHITESPACE)  # in tie-breaking order
_ANY_DELIMITER = re.compile("[\t;|,，；]")
_EXCEL_HINT = re.compile(r'"?sep=([\t;|,])"?(?=\n)')
_FULLY_QUOTED = re.compile(rb'[^"]*+(?:(?<![^\0])"[^"\0]*+"(?![^\0])[^"]*+)*+')
_SEGMENT_LENGTH = 1 << 16
_MAX_LINE_LENGTH = 1 << 20
_SNIFF_LINE_COUNT = 100
_SNIFF_CELL_COUNT = 30
_MIN_CONSISTENCY_RATIO = 0.75

type TextSegment = tuple[int, str]  # (first line number, complete lines)


def split_delimited_text(
    segments: Iterator[TextSegment], source: TableSource
) -> tuple[TableSource, Iterator[RowChunk]]:
    """Detect the delimiter; return `source` with it set, and the text as row chunks."""
    line, first_text = next(segments, (1, ""))
    if hint := _EXCEL_HINT.match(first_text):
        first_text = first_text[hint.end() :]  # keep the empty line to preserve line numbers
    delimiter = (
        hint[1]
        if hint
        else _detect_delimiter(list(islice(io.StringIO(first_text), _SNIFF_LINE_COUNT)), source)
    )
    source = replace(source, delimiter=delimiter)
    segments = chain([(line, first_text)], segments)
    return source, (
        RowChunk(_iter_rows(text, line, segments, source), line, text) for line, text in segments
    )


def iter_text_segments(
    stream: TextIO, source: TableSource, report_progress: Callable[[], None]
) -> Iterator[TextSegment]:
    """Yield segments of complete lines, calling `report_progress` before each."""
    line = 1
    while head := stream.read(_SEGMENT_LENGTH):
        report_progress()
        text = head + stream.readline(_MAX_LINE_LENGTH - _SEGMENT_LENGTH)
        if len(text) == _MAX_LINE_LENGTH and not text.endswith("\n"):
            line += text.count("\n")
            raise InputError(
                source.format_line_error(line, tr("The line is too long to be a table's row."))
            )
        if (nul_index := text.find("\0")) >= 0:
            line += text.count("\n", 0, nul_index)
            raise InputError(
                source.format_line_error(line, tr("This is binary data, not a table."))
            )
        yield line, text.removeprefix("\ufeff")
        line += text.count("\n")


def split_lines(lines: Iterable[str], source: TableSource, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows of `lines`; raise InputError for an unclosed quote or an oversized cell."""
    delimiter = source.delimiter or ","
    if delimiter == _WHITESPACE:
        lines = (line.replace("\t", " ").replace("\u3000", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    consumed_line_count = 0
    try:
        for cells in reader:
            if reader.line_num > consumed_line_count + 1 and _has_embedded_rows(cells, delimiter):
                raise csv.Error
            yield first_line + consumed_line_count, cells
            consumed_line_count = reader.line_num
    except csv.Error as error:
        cause = tr("A quotation mark is not closed, or a cell is too long.")
        raise InputError(
            source.format_line_error(first_line + consumed_line_count, cause)
        ) from error


def parse_simple_block(text: str, source: TableSource, column_count: int) -> bytes | None:
    """Return `text` as a block, or None unless every line is a plain row of `column_count` cells.

    This fast path for large files gives the same cells as `split_lines`, several times as fast.
    Blank rows, "#" and nontrivial quoting all return None.
    """
    delimiter = (source.delimiter or "").encode()
    if len(delimiter) != 1 or "#" in text or not text.endswith("\n"):
        return None
    data = text.encode(errors="replace")
    if source.delimiter == _WHITESPACE:
        data = b"".join(delimiter.join(line.split()) + b"\n" for line in data.splitlines())
    empty_row = delimiter * (column_count - 1) + b"\n"
    separators = data.translate(None, bytes(range(256)).translate(None, empty_row + delimiter))
    if separators != empty_row * (len(separators) // column_count):
        return None
    padding = b'"' if source.delimiter == _WHITESPACE else b' "'
    unpadded = data.translate(None, padding) if " " in text or '"' in text else data
    if b"\n" + empty_row in b"\n" + unpadded:
        return None
    block = data[:-1].translate(bytes.maketrans(delimiter + b"\n", SEPARATOR * 2))
    if '"' not in text:
        return block
    return block.replace(b'"', b"") if _FULLY_QUOTED.fullmatch(block) else None


def _iter_rows(
    text: str, line: int, next_segments: Iterator[TextSegment], source: TableSource
) -> Iterator[Row]:
    """Yield the rows of `text`, consuming `next_segments` if a quoted cell continues there."""
    pending_lines = deque(io.StringIO(text))

    def read_next_line() -> str:
        if not pending_lines:
            pending_lines.extend(io.StringIO(next(next_segments, (0, ""))[1]))
        return pending_lines.popleft() if pending_lines else ""

    rows = split_lines(iter(read_next_line, ""), source, line)
    while pending_lines:
        yield next(rows)


def _has_embedded_rows(cells: list[str], delimiter: str) -> bool:
    """Return whether a multiline cell appears to contain table rows, due to an unclosed quote."""
    continuation_rows = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return any(
        len(fields) >= max(2, len(cells)) and any(map(parse_by_decimal_mark, fields))
        for fields in continuation_rows
    )


def _detect_delimiter(lines: list[str], source: TableSource) -> str:
    """Return the delimiter that gives consistent row lengths and the most valid numbers.

    General-purpose sniffers use only row lengths, and so split 5,1;3,5 at its decimal commas.
    """
    lines = [line for line in lines if not line.startswith("# ")] or lines
    scores = {
        delimiter: _score_delimiter(lines, replace(source, delimiter=delimiter))
        for delimiter in _DELIMITERS
    }
    max_consistency = max(consistency for consistency, _ in scores.values())
    if not max_consistency:
        return _DELIMITERS[0]  # a single column
    candidates = [
        delimiter
        for delimiter, (consistency, _) in scores.items()
        if consistency >= _MIN_CONSISTENCY_RATIO * max_consistency
    ]
    if scores["\t"][0] == max_consistency:
        return "\t"
    return max(candidates, key=lambda delimiter: scores[delimiter][1])


def _score_delimiter(lines: list[str], source: TableSource) -> tuple[float, float]:
    """Return `(consistency, numeric_score)` for `source.delimiter`.

    `consistency` counts the rows with the most common length. `numeric_score` is the mean per
    row of numeric cells minus cells that still contain a delimiter.
    """
    rows = []
    with suppress(InputError):
        for _, cells in split_lines(lines, source):
            rows.append(cells)
    # Titles precede the data, so ties between lengths go to the one that occurs last.
    length_counts = Counter(len(cells) for cells in reversed(rows) if len(cells) > 1)
    if not length_counts or len(rows) > 10 * length_counts.total():
        return 0, 0
    column_count, row_count = length_counts.most_common(1)[0]
    sample_rows = [cells[:_SNIFF_CELL_COUNT] for cells in rows if len(cells) == column_count][-10:]
    cell_scores = (
        1 if parse_by_decimal_mark(cell) else -bool(_ANY_DELIMITER.search(cell))
        for cell in chain(*sample_rows)
    )
    return row_count, sum(cell_scores) / len(sample_rows)
