"""Size-limited reading of zip and gzip files, and atomic writing of zip files."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, iter_chunks
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.atomic import atomic_write

_CHUNK_BYTES = 1 << 19
_GZIP_MAGIC = b"\x1f\x8b"
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    UnicodeError,
)


class _ReadLimitedFile(io.BufferedReader):
    """Rejects an oversized central directory, which zipfile reads in one call, before parsing."""

    def read(self, size: int | None = -1, /) -> bytes:
        estimated_file_count = (size or 0) * limits.MAX_FILES // limits.MAX_FILE_LIST_BYTES
        limits.check_file_count(Path(self.name).name, estimated_file_count)
        return super().read(size)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip for reading. Corruption errors inside the context also become InputError."""
    with (
        _wrap_archive_errors(path),
        _ReadLimitedFile(io.FileIO(path)) as file,
        zipfile.ZipFile(file) as archive,
    ):
        _check_members(path.name, archive.infolist())
        yield archive


@contextmanager
def open_maybe_gzipped(
    path: Path, report_progress: Callable[[], None] | None = None
) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
    """Yield the decompressed stream and a function that returns the fraction of the file read.

    An EOFError inside the context is reported as corruption. Pass `report_progress` if the whole
    stream will be read: a gzip is then first decompressed and discarded to check its size, which
    is fast, with `report_progress` called for each chunk.
    """
    with _wrap_archive_errors(path), path.open("rb") as file:
        file_size = path.stat().st_size or 1
        if not file.peek(2).startswith(_GZIP_MAGIC):
            yield file, lambda: file.tell() / file_size
            return
        with gzip.GzipFile(fileobj=file) as content:
            while report_progress and content.read(_CHUNK_BYTES):
                report_progress()
                limits.check_unpacked_size(path.name, content.tell())
            content.seek(0)
            yield cast(BinaryIO, content), lambda: file.tell() / file_size


def iter_member_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yield the bytes of `member` in chunks, never more than its declared size."""
    with archive.open(member) as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


@contextmanager
def create_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield a zip that replaces `path` only if it is complete and within `MAX_FILE_BYTES`."""
    with atomic_write(path) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            yield archive
        limits.check_file_size(path.name, file.tell())


def add_member(
    archive: zipfile.ZipFile, name: str, data: memoryview, progress: ProgressCallback
) -> None:
    with archive.open(name, "w") as file:
        for chunk in iter_chunks(len(data), _CHUNK_BYTES, progress):
            file.write(data[chunk])


@contextmanager
def _wrap_archive_errors(path: Path) -> Iterator[None]:
    limits.check_file(path)
    with limits.wrap_read_errors(path.name):
        try:
            yield
        except _CORRUPTION_ERRORS as error:
            raise InputError(tr("{name} is damaged or incomplete.", name=path.name)) from error


def _check_members(file_name: str, members: list[zipfile.ZipInfo]) -> None:
    limits.check_file_count(file_name, len(members))
    limits.check_unpacked_size(file_name, sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(tr("{name} is locked with a password.", name=file_name))
    # zipfile cannot limit the decompressed size for other compression methods.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(tr("{name} uses an unusual compression. Unpack it first.", name=file_name))
