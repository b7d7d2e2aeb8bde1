"""The book's file name format, `<label>_<n>.txt`, made portable for arbitrary labels."""

import re
import unicodedata
from urllib.parse import quote, unquote

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr

TRAINING_DIRECTORY = "trainingDigits"
TEST_DIRECTORY = "testDigits"
ORDER_FILE = "order.txt"
_MAX_LABEL_BYTES = 150  # leaves space for the number and the directory in a Windows path
_NUMBERED_PATTERN = re.compile(r"(.+)_([0-9]+).*")
_LABEL_PATTERNS = (
    _NUMBERED_PATTERN,
    re.compile(r"([^_]+)_.*"),
    re.compile(r"(.+?)(?:[-. ]+[0-9]+| ?\([0-9]+\))\.\w+"),
    re.compile(r"([0-9])\.\w+"),
)


def escape_label(label: str) -> str:
    """Percent-encode `label` for a file name; raise InputError if it is blank or too long."""
    if not label.strip():
        raise InputError(tr("A label cannot be empty."))
    escaped = "".join(map(_escape_character, label))
    if len(escaped.encode()) > _MAX_LABEL_BYTES:
        raise InputError(tr("The label {label}… is too long for a file name.", label=label[:20]))
    return escaped


def parse_file_label(file_name: str) -> str | None:
    """Return the label in 7_12.txt, 7-094.png, cat.12.jpg, cat (2).png or 7.jpg, or else None."""
    match = next(filter(None, (pattern.fullmatch(file_name) for pattern in _LABEL_PATTERNS)), None)
    return sanitize_name(unquote(match[1], errors="backslashreplace")) if match else None


def parse_file_number(file_name: str) -> int:
    match = _NUMBERED_PATTERN.fullmatch(file_name)
    return int(match[2]) if match else 0


def sanitize_name(name: str) -> str:
    """Escape undecodable bytes in `name`, and normalize it to NFC (macOS may store NFD)."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _escape_character(character: str) -> str:
    # macOS may decompose an accented letter, so decomposable characters are escaped too.
    if character.isalnum() and unicodedata.is_normalized("NFD", character):
        return character
    return {".": "%2E", "_": "%5F"}.get(character) or quote(character, "", errors="replace")
