"""Persistent store of the user's taught drawings, one bitmap file each.

Files are immutable and uniquely named, so several windows can share the directory without a lock.
"""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import pack_bitmaps, unpack_bitmaps
from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Dataset, TaughtExample
from knn_gui.core.errors import InputError
from knn_gui.io.images.book_text import MAX_BITMAP_BYTES, parse_bitmap_file
from knn_gui.io.images.file_names import (
    escape_label,
    parse_file_label,
    parse_file_number,
    sanitize_name,
)
from knn_gui.io.images.writer import write_bitmap
from knn_gui.io.limits import wrap_write_errors
from knn_gui.io.set_fingerprint import SetFingerprint, hash_bytes

_RANDOM_SUFFIX_RANGE = 10**12
_MAX_TIMESTAMP_US = 10**17


class TaughtStore:
    def __init__(self, directory: Path, fingerprint: SetFingerprint | None = None) -> None:
        """`fingerprint` is saved with the examples, so that `open_store` finds them again."""
        self.directory = directory
        self._fingerprint = fingerprint

    def load_examples(self) -> list[TaughtExample]:
        """Return the examples, oldest first. Skip files that are not labeled bitmaps."""
        paths = sorted(
            _list_files(self.directory), key=lambda path: (parse_file_number(path.name), path.name)
        )
        return [example for example in map(_read_example, paths) if example is not None]

    def remove_example(self, name: str) -> None:
        """Delete the file `name`, unless another window has already deleted it."""
        with wrap_write_errors(name):
            self._get_path(name).unlink(missing_ok=True)

    def write_example(self, example: TaughtExample) -> None:
        with wrap_write_errors(str(self.directory)):
            self.directory.mkdir(parents=True, exist_ok=True)
        write_bitmap(self._get_path(example.name), unpack_bitmaps(example.bitmap))
        if self._fingerprint is not None:
            self._fingerprint.save(self.directory)

    def _get_path(self, name: str) -> Path:
        """Return a path inside `directory`, even for an untrusted `name` from a lesson file."""
        return self.directory / Path(name).name


def create_example(
    label: str, packed_bitmap: Array, directory: Path | None = None
) -> TaughtExample:
    """Return an example with a unique file name, which sorts after those in `directory`."""
    # The file number is a timestamp in microseconds followed by random digits. The timestamp
    # exceeds all earlier ones, even if the system clock was set back.
    paths = _list_files(directory) if directory else []
    timestamps = (parse_file_number(path.name) // _RANDOM_SUFFIX_RANGE for path in paths)
    latest_timestamp = max(
        (timestamp for timestamp in timestamps if timestamp < _MAX_TIMESTAMP_US), default=0
    )
    timestamp_us = max(time.time_ns() // 1000, latest_timestamp + 1)
    file_number = timestamp_us * _RANDOM_SUFFIX_RANGE + secrets.randbelow(_RANDOM_SUFFIX_RANGE)
    return TaughtExample(f"{escape_label(label)}_{file_number}.txt", label, packed_bitmap.copy())


def open_store(root: Path, dataset: Dataset) -> TaughtStore:
    """Return the store under `root` of the bitmap set `dataset`, or of another version of it.

    Nothing is written unless the store already has examples.
    """
    if dataset.builtin:
        return TaughtStore(root / dataset.builtin)
    bitmaps = dataset.X[~dataset.get_source_mask(TAUGHT_SOURCE)]
    fingerprint = SetFingerprint(bitmaps)
    legacy_directory = root / hash_bytes(bitmaps.tobytes())  # the name up to version 2.0.0
    default_directory = root / fingerprint.digest
    directory = next(filter(os.path.isdir, (legacy_directory, default_directory)), None)
    should_save = directory is not None
    if directory is None:
        similarity, directory = fingerprint.find_best_match(root) or (0, default_directory)
        # Do not save a much larger set: its other parts would then match this directory too.
        should_save = similarity > 0.5
    if should_save and _list_files(directory):
        fingerprint.save(directory)
    return TaughtStore(directory, fingerprint)


def _list_files(directory: Path) -> list[Path]:
    with suppress(OSError):
        return list(directory.glob("[!.]*.txt"))
    return []


def _read_example(path: Path) -> TaughtExample | None:
    label = parse_file_label(path.name)
    if not label or sanitize_name(path.name) != path.name:
        return None
    with suppress(OSError, InputError):
        if path.is_file() and path.stat().st_size <= MAX_BITMAP_BYTES:
            bitmap = parse_bitmap_file(path.read_bytes(), path.name)
            return None if bitmap is None else TaughtExample(path.name, label, pack_bitmaps(bitmap))
    return None
