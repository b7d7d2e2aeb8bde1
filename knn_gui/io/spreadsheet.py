"""Spreadsheet-compatible CSV output, with text escaped against formula injection."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from knn_gui.io.atomic import atomic_write
from knn_gui.io.numbers import parse_by_decimal_mark, serialize_number

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 with a BOM, which Excel needs for Chinese. None and NaN become empty cells."""
    write_rows(path, chain([header], rows), "utf-8-sig", ",", "\r\n")


def write_rows(
    path: Path,
    rows: Iterable[Sequence[object]],
    encoding: str,
    delimiter: str,
    line_terminator: str,
) -> None:
    with atomic_write(path) as file:
        stream = codecs.getwriter(encoding)(file, "replace")
        writer = csv.writer(stream, delimiter=delimiter, lineterminator=line_terminator)
        writer.writerows(map(_format_cell, row) for row in rows)


def unescape_cell(text: str) -> str:
    """Remove the apostrophe that `_format_cell` prepends to formula-like text."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return serialize_number(float(value))
    text = "" if value is None else str(value)
    return "'" + text if _FORMULA.match(text) and not parse_by_decimal_mark(text) else text
