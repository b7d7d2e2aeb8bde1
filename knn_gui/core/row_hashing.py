"""Hash-based detection of equal rows, which are common in categorical and integer tables."""

from collections.abc import Collection

import numpy as np

from knn_gui.core.array_types import Array, IntArray
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks

_VALUES_PER_CHUNK = 1 << 16


def find_unique_rows(rows: Array) -> tuple[IntArray, IntArray]:
    """Return `(unique_indices, inverse_indices)`, such that indexing by both restores `rows`.

    Skip deduplication unless `rows` is float64 and at most about 90% of them are unique. This is
    many times faster than `np.unique(axis=0)`. It speeds up the evaluation of categorical tables,
    where each query has thousands of tied neighbors but few queries are distinct.
    """
    all_indices = np.arange(len(rows))
    if len(rows) < 2 or rows.dtype != np.float64:
        return all_indices, all_indices
    if _is_mostly_unique(rows[:, :1].ravel()):  # one continuous column makes hashing unnecessary
        return all_indices, all_indices
    hashes = hash_rows(rows)
    if _is_mostly_unique(hashes):
        return all_indices, all_indices
    _, unique_indices, inverse_indices = np.unique(hashes, return_index=True, return_inverse=True)
    # On a hash collision, each row that differs from its group's first row forms a new group.
    collisions = np.flatnonzero((rows != rows[unique_indices[inverse_indices]]).any(axis=1))
    inverse_indices[collisions] = len(unique_indices) + np.arange(len(collisions))
    return np.concatenate([unique_indices, collisions]), inverse_indices


def _is_mostly_unique(values: Array) -> bool:
    return bool(np.count_nonzero(np.diff(np.sort(values))) > 0.9 * len(values))


def limit_duplicates(rows: Array, max_count: int) -> tuple[IntArray, IntArray]:
    """Keep the first `max_count` duplicates of each row. Return `(kept_indices, representatives)`.

    `representatives[i]` is the position in `kept_indices` of row i or, if row i was dropped, of
    its last kept duplicate. Without this limit, each pixel of an integer table's decision regions
    would need the distances to thousands of duplicates.
    """
    _, inverse_indices = find_unique_rows(rows)
    order = inverse_indices.argsort(kind="stable")
    group_sizes = np.bincount(inverse_indices)
    last_kept_positions = (group_sizes.cumsum() - group_sizes).repeat(group_sizes) + max_count - 1
    representatives = np.empty_like(order)
    representatives[order] = order[np.minimum(np.arange(len(rows)), last_kept_positions)]
    is_kept = representatives == np.arange(len(rows))
    return np.flatnonzero(is_kept), (is_kept.cumsum() - 1)[representatives]


def hash_rows(
    rows: Array,
    excluded_columns: Collection[int] = (),
    progress: ProgressCallback = ignore_progress,
) -> Array:
    """Return a uint64 hash of each row without `excluded_columns`. Hashes sort faster than rows."""
    hashes = np.empty(len(rows), dtype=np.uint64)
    width: int = rows.shape[1]
    factors = np.random.default_rng(0).integers(1 << 63, size=width, dtype=np.uint64)
    factors |= 1  # multiplication by an odd factor is invertible modulo 2**64
    factors[[index for index in excluded_columns if index < width]] = 0
    for chunk in iter_chunks(len(rows), _VALUES_PER_CHUNK // max(1, width), lambda _: progress(0)):
        values = np.ascontiguousarray(rows[chunk])
        if rows.dtype == np.float64:
            # Canonicalize -0.0 and all NaN payloads, so that equal values have equal bits.
            values = np.where(np.isnan(values), np.inf, values + 0.0)
        words = values.view(np.uint64)
        # Round floats differ only in their high bits, so mix those into the low bits.
        words = (words ^ words >> 32) * np.uint64(0x9E3779B97F4A7C15)
        hashes[chunk] = (words ^ words >> 32) @ factors[: words.shape[1]]
    return hashes
