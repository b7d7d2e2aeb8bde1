"""Recognition of a bitmap set by its content, after images are added, removed or reordered.

A directory has one immutable, hidden file for each saved version of its set. The file holds the
sorted CRC-32 checksums of the bitmaps, and its name ends in the digest of its content.
"""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.errors import InputError
from knn_gui.io.atomic import atomic_write

_FILE_PREFIX = ".set-"
_CHECKSUM_DTYPE = np.dtype("<u4")
_MAX_FILE_BYTES = 1 << 24
_REDUNDANT_SIMILARITY = 0.9  # a version this similar to a saved one needs no file of its own


class SetFingerprint:
    def __init__(self, packed_bitmaps: Array) -> None:
        # Unrelated sets can share an empty or a completely filled bitmap.
        is_uniform = (packed_bitmaps == 0).all(axis=1) | (packed_bitmaps == 255).all(axis=1)
        rows = np.ascontiguousarray(packed_bitmaps[~is_uniform])
        self._checksums = np.array(sorted(set(map(zlib.crc32, rows))), _CHECKSUM_DTYPE)
        self.digest = hash_bytes(self._checksums.tobytes())

    def find_best_match(self, root: Path) -> tuple[float, Path] | None:
        """Return `(similarity, directory)` for the best match among the directories in `root`."""
        paths = root.glob(f"*/{_FILE_PREFIX}*")
        matches = ((self._compute_similarity(path), path.parent) for path in paths)
        return max((match for match in matches if match[0]), default=None)

    def save(self, directory: Path) -> None:
        """Write this version to `directory`, unless it is redundant or the write fails."""
        similarities = map(self._compute_similarity, directory.glob(f"{_FILE_PREFIX}*"))
        if self._checksums.size and max(similarities, default=0) < _REDUNDANT_SIMILARITY:
            path = directory / f"{_FILE_PREFIX}{self.digest}"
            with suppress(InputError), atomic_write(path) as file:
                file.write(self._checksums.tobytes())

    def _compute_similarity(self, path: Path) -> float:
        """Return the fraction of the larger set that this set shares with the one saved at `path`.

        Return 0 unless they share at least half of the saved set and most of the smaller set.
        """
        saved_checksums = _read_checksums(path)
        shared_count = len(np.intersect1d(self._checksums, saved_checksums, assume_unique=True))
        smaller_count, larger_count = sorted((len(self._checksums), len(saved_checksums)))
        is_match = 2 * shared_count >= len(saved_checksums) and 2 * shared_count > smaller_count
        return shared_count / larger_count if is_match else 0.0


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _read_checksums(path: Path) -> Array:
    """Return the checksums in the file at `path`, or none if it is unreadable or corrupt."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES:
            data = path.read_bytes()
            if path.name == _FILE_PREFIX + hash_bytes(data):
                return np.frombuffer(data, _CHECKSUM_DTYPE)
    return np.empty(0, _CHECKSUM_DTYPE)
