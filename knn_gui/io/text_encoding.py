"""Text encoding detection and decoding."""

import io
import locale
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from typing import BinaryIO

lazy import chardet

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CHINESE_ENCODINGS = ("gb18030", "big5")
_HEAD_BYTES = 64
_CHUNK_BYTES = 1 << 15
_SAMPLED_CHUNK_COUNT = 3


def detect_encoding(data: bytes, fallback_encoding: str = "cp1252") -> str | None:
    """Return the most likely supported or system encoding, or None for binary data."""
    candidates = (*_ENCODINGS, *_CHINESE_ENCODINGS, fallback_encoding, locale.getencoding())
    return chardet.detect(
        data,
        include_encodings=candidates,
        no_match_encoding=fallback_encoding,
        prefer_superset=False,
    )["encoding"]


def decode_text(data: bytes, name: str = "") -> str:
    """Decode `data` in its detected encoding. `name` is used in error messages."""
    with open_text_stream(io.BytesIO(data), None, name or tr("The file")) as stream:
        return stream.read().removeprefix("\ufeff")


@contextmanager
def open_text_stream(file: BinaryIO, encoding: str | None, name: str) -> Iterator[io.TextIOWrapper]:
    """Yield `file` as a text stream with universal newlines; detect `encoding` if it is None.

    A decoding error inside the context becomes an InputError with the line number.
    """
    encoding = encoding or detect_encoding(_sample_bytes(file))
    if not encoding:
        raise InputError(tr("{name} is not text.", name=name))
    try:
        stream = io.TextIOWrapper(file, encoding)
    except (LookupError, ValueError) as error:
        raise InputError(tr("There is no encoding named {encoding}.", encoding=encoding)) from error
    with stream:
        try:
            yield stream
        except UnicodeError as error:
            byte_offset = 0
            if isinstance(error, UnicodeDecodeError):
                byte_offset = file.tell() - len(error.object) + error.start
            file.seek(0)
            line_number = file.read(max(0, byte_offset)).count(b"\n") + 1
            message = tr("{name}, line {line}: this is not {encoding} text.")
            raise InputError(
                message.format(name=name, line=line_number, encoding=encoding)
            ) from error


def _sample_bytes(file: BinaryIO) -> bytes:
    """Return the start of `file` plus some later non-ASCII lines, and rewind it.

    On a whole large file, chardet would hold the GIL long enough to stall painting.
    """
    head = file.read(_HEAD_BYTES) + file.readline(_CHUNK_BYTES)
    chunks = iter(lambda: file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES), b"")
    non_ascii_chunks = islice(filterfalse(bytes.isascii, chunks), _SAMPLED_CHUNK_COUNT)
    sample = b"".join([head, *filterfalse(bytes.isascii, io.BytesIO(b"".join(non_ascii_chunks)))])
    file.seek(0)
    return sample
