"""Candidate selection by a linear scan that computes a cheap score for every example."""

import math

import numpy as np

from knn_gui.core.allocation import ScratchBuffer, allocate_array, concatenate_rows
from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.neighbors.search.embedding import Embedding
from knn_gui.core.neighbors.search.ranking import compute_candidate_distances
from knn_gui.core.parameters import Metric, TieRule
from knn_gui.core.progress import ProgressCallback, iter_chunks

_EPSILON = float(np.finfo(np.float32).eps)
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_GROUP_SIZE = 64  # examples per group; must be a power of two
_VALUES_PER_CHUNK = 1 << 16  # fits in the CPU cache


class FloatScan:
    """A float32 scan. For the Euclidean and cosine metrics, it is one matrix product.

    Used for interactive queries on the digits or a large table, and for batches on a wide table.
    """

    def __init__(self, vectors: Array, embedding: Embedding, progress: ProgressCallback) -> None:
        self._vectors = vectors
        self._embedding = embedding
        # One row per axis, and a last row for each point's squared norm.
        padded_count = -(-len(vectors) // _GROUP_SIZE) * _GROUP_SIZE
        self._axes = allocate_array((embedding.width + 1, padded_count), np.float32)
        self._axes[:, len(vectors) :] = 0
        for chunk in iter_chunks(len(vectors), _VALUES_PER_CHUNK // embedding.width, progress):
            points = embedding.embed_vectors(vectors[chunk])
            self._axes[:-1, chunk] = points.T
            self._axes[-1, chunk] = np.vecdot(points, points)

    def select_candidates(
        self, queries: Array, neighbor_count: int, ties: TieRule, scratch: ScratchBuffer
    ) -> IntArray:
        """Return a superset of each query's `neighbor_count` neighbors and their ties.

        The result is the `flat_indices` argument of `iter_candidate_batches`.
        """
        example_count = len(self._vectors)
        points = self._embedding.embed_vectors(queries)
        is_product = self._embedding.power == 2
        compute = self._compute_euclidean_scores if is_product else self._compute_l1_or_max_scores
        scores = scratch.get_array((len(points), self._axes.shape[1]))
        compute(points, scores)
        scores[:, example_count:] = np.inf
        # The first pass finds each group's minimum score. Few groups need the second pass.
        group_size = min(_GROUP_SIZE, 2 ** int(math.log2(example_count / (4 * neighbor_count))))
        grouped = scores.reshape(len(queries), group_size, -1)
        group_minima = grouped.min(axis=1)
        group_count = grouped.shape[2]
        best_groups = group_minima.argpartition(neighbor_count - 1)[:, :neighbor_count]
        query_indices = np.arange(len(queries))[:, np.newaxis]
        best_members = grouped[query_indices, :, best_groups].argmin(axis=2)
        # The farthest of any `neighbor_count` examples bounds the last neighbor's distance.
        distances = compute_candidate_distances(
            self._vectors, self._embedding.metric, queries, best_members * group_count + best_groups
        )
        limits = self._compute_score_limits(distances.max(axis=1), points)
        rows, groups = np.divmod((group_minima <= limits).ravel().nonzero()[0], group_count)
        hits, member = (grouped[rows, :, groups] <= limits[rows]).nonzero()
        return np.sort((rows * example_count + groups)[hits] + member * group_count)

    def _compute_score_limits(self, distances: FloatArray, points: FloatArray) -> Array:
        """Return the maximum score, including rounding error, of examples within `distances`."""
        error = (self._embedding.width + 8) * _EPSILON
        limits = self._embedding.compute_search_radius(distances, points, error)
        if self._embedding.power == 2:
            squares = np.vecdot(points, points)
            limits = limits**2 * (1 + 4 * error) - squares * (1 - 8 * error)
        return np.minimum(limits, _FLOAT32_MAX).astype(np.float32)[:, np.newaxis]

    def _compute_euclidean_scores(self, points: FloatArray, scores: Array) -> None:
        """Set `scores` to the squared Euclidean distances minus each query's squared norm."""
        factors = np.ones((len(points), len(self._axes)), dtype=np.float32)
        factors[:, :-1] = -2 * points
        np.matmul(factors, self._axes, out=scores)

    def _compute_l1_or_max_scores(self, points: FloatArray, scores: Array) -> None:
        """Set `scores` to the Manhattan or Chebyshev distances."""
        combine = np.add if self._embedding.power == 1 else np.maximum
        for rows in iter_chunks(len(points), 2 * _VALUES_PER_CHUNK // scores.shape[1]):
            total = scores[rows]
            total.fill(0)
            differences = np.empty_like(scores[rows])
            for axis, values in zip(self._axes, points[rows].T.astype(np.float32), strict=False):
                np.subtract(axis, values[:, np.newaxis], out=differences)
                combine(total, np.abs(differences, out=differences), out=total)


class BitScan:
    """A scan of binary pixels by population count on 64-bit words.

    Used for interactive queries with the `pixels` vectorizer.
    """

    def __init__(self, pixels: BoolArray, metric: Metric) -> None:
        self._metric = metric
        self._words = allocate_array((_count_words(pixels), len(pixels)), np.uint64)
        for chunk in iter_chunks(len(pixels), _VALUES_PER_CHUNK // len(self._words)):
            self._words[:, chunk] = _pack_words(pixels[chunk]).T
        self._ink_counts = np.bitwise_count(self._words).sum(axis=0, dtype=np.float32)

    def select_candidates(
        self, queries: BoolArray, neighbor_count: int, ties: TieRule, scratch: ScratchBuffer
    ) -> IntArray:
        """Return each query's `neighbor_count` neighbors and their ties.

        The result is the `flat_indices` argument of `iter_candidate_batches`.
        """
        example_count = len(self._ink_counts)
        candidates = []
        for index, words in enumerate(_pack_words(queries)):
            scores = self._compute_scores(words, ties)
            limit = np.partition(scores, neighbor_count - 1)[neighbor_count - 1]
            candidates.append(np.flatnonzero(scores <= limit) + index * example_count)
        return concatenate_rows(candidates)

    def _compute_scores(self, words: Array, ties: TieRule) -> Array:
        """Return a score per example that is monotonic in its distance to the query `words`."""
        overlap = np.empty(len(self._ink_counts), dtype=np.float32)
        for chunk in iter_chunks(len(overlap), _VALUES_PER_CHUNK // len(words)):
            common_bits = self._words[:, chunk] & words[:, np.newaxis]
            overlap[chunk] = np.bitwise_count(common_bits).sum(0, dtype=np.uint16)
        if self._metric is Metric.COSINE:
            return np.asarray(-(overlap**2) / np.maximum(self._ink_counts, 1))
        scores = self._ink_counts + np.bitwise_count(words).sum(dtype=np.float32) - 2 * overlap
        if self._metric is Metric.CHEBYSHEV:
            # Every example that differs from the query is at distance 1, so rank those by index.
            scores = (scores > 0) * (1 if ties is TieRule.ALL else np.arange(1, len(scores) + 1))
        return np.asarray(scores)


def _count_words(pixels: BoolArray) -> int:
    return -(-int(pixels.shape[1]) // 64)


def _pack_words(pixels: BoolArray) -> Array:
    packed = np.packbits(pixels, axis=1)
    words = np.zeros((len(pixels), _count_words(pixels)), dtype=np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words
