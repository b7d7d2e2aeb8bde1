"""Parsers for bitmaps as lines of 0 and 1: the book's files and UCI's optdigits-orig files."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_gui.core.array_types import BoolArray
from knn_gui.core.bitmap import PACKED_BYTES, SIDE, pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.images.batch import BitmapBatch, create_numbered_names
from knn_gui.io.text_encoding import decode_text

MAX_BITMAP_BYTES = 1 << 16
_DETECTION_LINE_COUNT = 100
_ROW_PATTERN = re.compile(r"[01]{16,}")
_ASCII_BITMAP_PATTERN = re.compile(rb"(?:[01]{32}\r?\n){31}[01]{32}\s*")


class _Line(NamedTuple):
    number: int
    text: str
    end: int


def is_bitmap_text(text: str) -> bool:
    """Return whether most leading lines resemble bitmap rows. The bitmap may still be invalid."""
    row_matches = _match_leading_rows(text)
    return 2 * sum(row_matches) > len(row_matches)


def is_optdigits_text(text: str) -> bool:
    return sum(_match_leading_rows(text)) >= 2 * SIDE or "entwidth" in text


def parse_bitmap_text(text: str, name: str) -> BoolArray:
    lines = list(islice(_iter_lines(text), SIDE + 1))
    bitmap = _parse_rows(lines[:SIDE], name)
    if len(lines) > SIDE:
        message = tr("{name}, line {line}: a bitmap has only 32 lines.")
        raise InputError(message.format(name=name, line=lines[SIDE].number))
    return bitmap


def parse_bitmap_file(data: bytes, name: str) -> BoolArray | None:
    """Return the bitmap, or None if `data` is not bitmap text. Raise InputError if malformed."""
    if _ASCII_BITMAP_PATTERN.fullmatch(data):  # fast path: skip encoding detection
        return _parse_cells(b"".join(data.split()))
    try:
        text = decode_text(data)
    except InputError:
        return None
    return parse_bitmap_text(text, name) if is_bitmap_text(text) else None


def read_optdigits(path: Path, progress: ProgressCallback) -> BitmapBatch:
    """Read an optdigits-orig file: a header, then 32 lines and a label per bitmap."""
    text = decode_text(limits.read_file(path), path.name)
    lines = dropwhile(lambda line: not _ROW_PATTERN.fullmatch(line.text), _iter_lines(text))
    packed = bytearray()
    labels = []
    while block := list(islice(lines, SIDE + 1)):
        progress(block[0].end / len(text))
        packed += pack_bitmaps(_parse_rows(block[:SIDE], path.name)).tobytes()
        if len(block) == SIDE or _ROW_PATTERN.fullmatch(block[-1].text):
            message = tr("{name}, line {line}: a label must follow each bitmap's 32 lines.")
            raise InputError(message.format(name=path.name, line=block[-1].number))
        labels.append(block[-1].text)
    notices = []
    declared_count = re.search(r"ntot = ([0-9]{1,9})", text[:MAX_BITMAP_BYTES])
    if declared_count and int(declared_count[1]) != len(labels):
        message = tr("{name} holds {count} bitmaps, but its header says {stated}.")
        notices.append(message.format(name=path.name, count=len(labels), stated=declared_count[1]))
    bitmaps = np.frombuffer(packed, np.uint8).reshape(-1, PACKED_BYTES)
    return BitmapBatch(
        bitmaps, create_numbered_names(path.name, len(labels)), labels, tuple(notices)
    )


def _iter_lines(text: str) -> Iterator[_Line]:
    """Yield lines stripped of whitespace and quotes, skipping blank lines and comments."""
    for line_number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r*\n|\r|$)", text), 1):
        line = unicodedata.normalize("NFKC", match[1]).strip(' \t"\ufeff\u200b\x1a')
        if line and not line.startswith("#"):
            yield _Line(line_number, line, match.end())


def _match_leading_rows(text: str) -> list[bool]:
    lines = islice(_iter_lines(text[:MAX_BITMAP_BYTES]), _DETECTION_LINE_COUNT)
    return [bool(_ROW_PATTERN.fullmatch(line.text)) for line in lines]


def _parse_rows(lines: Sequence[_Line], name: str) -> BoolArray:
    for line_number, text, _ in lines:
        if invalid_text := text.lstrip("01"):
            message = tr("{name}, line {line}: a bitmap holds only 0 and 1, not {found!r}.")
            raise InputError(message.format(name=name, line=line_number, found=invalid_text[0]))
        if len(text) != SIDE:
            message = tr("{name}, line {line}: a bitmap's line has 32 cells, not {count}.")
            raise InputError(message.format(name=name, line=line_number, count=len(text)))
    if len(lines) < SIDE:
        message = tr("{name}, line {line}: the bitmap ends after {count} of its 32 lines.")
        last_line = lines[-1].number if lines else 1
        raise InputError(message.format(name=name, line=last_line, count=len(lines)))
    return _parse_cells("".join(line.text for line in lines).encode())


def _parse_cells(digits: bytes) -> BoolArray:
    return np.asarray(np.frombuffer(digits, np.uint8).reshape(SIDE, SIDE) == ord("1"))
