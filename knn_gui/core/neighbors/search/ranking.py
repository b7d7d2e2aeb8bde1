"""Exact ranking of each query's candidates, with the distances and sort order of knn.py."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors import voting
from knn_gui.core.parameters import TieRule
from knn_gui.core.progress import iter_chunks

PADDING = -1  # pads a short row of candidates; its distance is infinite
PAIRS_PER_BLOCK = 1 << 16
_VALUES_PER_CHUNK = 1 << 15  # fits in the CPU cache


class NeighborBlock(NamedTuple):
    """The neighbors of a subset of queries, nearest first. Rows may hold extra neighbors."""

    rows: IntArray  # (queries,) indices into the query batch
    indices: IntArray  # (queries, width)
    distances: FloatArray  # (queries, width)


def compute_candidate_distances(
    vectors: Array, metric: DistanceMetric, queries: Array, candidates: IntArray
) -> FloatArray:
    """Return the distance from each query to each example in its row of `candidates`."""
    distances = np.empty(candidates.shape)
    max_pairs = _VALUES_PER_CHUNK // max(1, vectors.shape[1])
    for rows in iter_chunks(len(queries), max_pairs // candidates.shape[1]):
        for columns in iter_chunks(candidates.shape[1], max_pairs):
            X = vectors.take(candidates[rows, columns].T, axis=0)
            distances[rows, columns] = metric.compute_distances(X, queries[np.newaxis, rows]).T
    distances[candidates == PADDING] = np.inf
    return distances


def sort_candidates(block: NeighborBlock, neighbor_count: int, ties: TieRule) -> NeighborBlock:
    """Sort each row of `block` by distance, and drop the columns in which no neighbor votes.

    The sort is stable, so candidates must be in dataset order for ties to resolve by index.
    """
    rows, indices, distances = block
    # Store the results column-major: numpy is slow along short rows.
    order = np.add(
        knn.sort_by_distance(distances).T, np.arange(len(rows)) * indices.shape[1], order="C"
    )
    distances = distances.take(order).T
    width = np.count_nonzero(voting.get_voter_mask(distances, neighbor_count, ties).any(axis=0))
    return NeighborBlock(rows, indices.take(order[:width]).T, distances[:, :width])


def iter_candidate_batches(
    flat_indices: IntArray, shape: tuple[int, ...], max_pairs: int = PAIRS_PER_BLOCK
) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield `(query indices, padded candidates)` in batches of about `max_pairs` candidates.

    `flat_indices` are ascending indices into a flattened (queries, examples) array of `shape`.
    Rows are batched by length, so that one query with many ties does not widen the others.
    """
    height, width = shape
    if height == 1:
        yield np.arange(1), flat_indices[np.newaxis]
        return
    edges = flat_indices.searchsorted(np.arange(height + 1) * width)
    lengths = np.diff(edges)
    pending = lengths.argsort()
    while len(pending):
        widths = lengths[pending[: max_pairs // lengths[pending[0]] + 1]]
        fits = (widths * np.arange(len(widths)) < max_pairs) & (widths <= 2 * widths[0] + 8)
        rows, pending = np.split(pending, [np.count_nonzero(fits)])
        steps = np.arange(lengths[rows[-1]])[:, np.newaxis]
        columns = flat_indices.take(edges[rows] + steps, mode="clip") - rows * width
        yield rows, np.where(steps < lengths[rows], columns, PADDING).T
