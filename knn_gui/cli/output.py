"""Terminal output, with control characters escaped."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def print_output(text: str) -> None:
    print(_escape_control_characters(text))


def print_diagnostic(text: str) -> None:
    """Print a notice or error to stderr."""
    print(_escape_control_characters(text), file=sys.stderr)


def print_notices(notices: Iterable[str], name: str) -> None:
    for notice in notices:
        print_diagnostic(f"{name}: {notice}")


def format_table(rows: Sequence[Sequence[object]]) -> str:
    """Format `rows` as right-aligned columns."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(_get_display_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "".join(
            " " * (2 + width - _get_display_width(cell)) + cell
            for cell, width in zip(row, widths, strict=True)
        )
        for row in cells
    )


def _get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _escape_control_characters(text: str) -> str:
    """Escape control characters, so that a label cannot inject terminal escape sequences."""
    return _CONTROL_CHARACTER_PATTERN.sub(lambda match: repr(match[0])[1:-1], text)
