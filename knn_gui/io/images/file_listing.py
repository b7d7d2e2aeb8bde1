"""Uniform file listing for directories and zip archives."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from knn_gui.core.progress import ProgressCallback
from knn_gui.io import limits
from knn_gui.io.archive import iter_member_chunks, open_zip
from knn_gui.io.images.file_names import sanitize_name
from knn_gui.io.text_encoding import detect_encoding

_UTF8_FLAG = 0x800


class FileEntry(NamedTuple):
    path: str  # relative to the root, with forward slashes
    size: int
    read: Callable[[], bytes]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def directory(self) -> str:
        return self.path.rpartition("/")[0]


@contextmanager
def open_files(path: Path, progress: ProgressCallback) -> Iterator[list[FileEntry]]:
    """Yield the list of files, sorted by path. They are readable until the context exits."""
    if path.is_dir():
        yield _sort_by_path(_iter_directory_files(path, progress))
    else:
        with open_zip(path) as archive:
            yield _sort_by_path(_iter_zip_files(archive, progress))


def _sort_by_path(files: Iterator[FileEntry]) -> list[FileEntry]:
    return sorted(files, key=lambda file: file.path)


def _iter_directory_files(root: Path, progress: ProgressCallback) -> Iterator[FileEntry]:
    pending = [(str(root), "")]
    visited = set()
    entry_count = 0
    while pending:
        directory, prefix = pending.pop()
        real_path = os.path.realpath(directory)
        if real_path in visited:  # symbolic links can form a cycle
            continue
        visited.add(real_path)
        with limits.wrap_read_errors(prefix or root.name), os.scandir(directory) as entries:
            for entry in entries:
                progress(0)
                entry_count += 1
                limits.check_file_count(root.name, entry_count)
                path = prefix + sanitize_name(entry.name)
                if entry.is_dir() and not entry.name.startswith("."):
                    pending.append((entry.path, path + "/"))
                elif entry.is_file():
                    yield FileEntry(path, entry.stat().st_size, partial(_read_file, entry))
                else:  # a pipe, broken link or hidden directory: listed, but never opened
                    yield FileEntry(path, 0, bytes)


def _read_file(entry: os.DirEntry[str]) -> bytes:
    with limits.wrap_read_errors(entry.name):
        limits.check_file_size(entry.name, entry.stat().st_size)
        with io.FileIO(entry.path) as file:
            return file.readall()


def _iter_zip_files(archive: zipfile.ZipFile, progress: ProgressCallback) -> Iterator[FileEntry]:
    members = archive.infolist()
    # Windows and macOS may store names in a local encoding, which zipfile decodes as CP437.
    non_utf8_paths = (
        member.orig_filename for member in members if not member.flag_bits & _UTF8_FLAG
    )
    segments = {
        segment for path in non_utf8_paths if not path.isascii() for segment in path.split("/")
    }
    raw_names = "\n".join(sorted(filterfalse(str.isascii, segments))).encode("cp437")
    encoding = (
        detect_encoding(raw_names, fallback_encoding="cp437") if raw_names else None
    ) or "cp437"
    for member in members:
        progress(0)
        path = member.orig_filename
        if not member.flag_bits & _UTF8_FLAG:
            path = path.encode("cp437").decode(encoding, "replace")
        path = sanitize_name(path.replace("\\", "/").removeprefix("./"))
        if not path.endswith("/"):
            yield FileEntry(path, member.file_size, partial(_read_member, archive, member))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    limits.check_file_size(member.filename, member.file_size)
    return b"".join(iter_member_chunks(archive, member))
