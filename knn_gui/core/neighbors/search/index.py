"""Exact nearest-neighbor search. A scan or k-d tree selects candidates; knn.py ranks them."""

from collections.abc import Generator, Iterator

import numpy as np

from knn_gui.core.allocation import ScratchBuffer
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.search.embedding import Embedding
from knn_gui.core.neighbors.search.kd_tree import KDTreeSearch
from knn_gui.core.neighbors.search.ranking import (
    PAIRS_PER_BLOCK,
    NeighborBlock,
    compute_candidate_distances,
    iter_candidate_batches,
    sort_candidates,
)
from knn_gui.core.neighbors.search.scan import BitScan, FloatScan
from knn_gui.core.parallel import map_parallel
from knn_gui.core.parameters import Metric, TieRule
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.core.row_hashing import find_unique_rows

_SCORES_PER_BLOCK = 1 << 22
_QUERIES_PER_BLOCK = (16, 800)  # min and max; coarse decision regions take two blocks
_SCORES_PER_STEP = 64
_SCORES_PER_TREE_STEP = 8
_TREE_SCORES = 1 << 24  # a scan of fewer scores is faster than building a tree
_TREE_STEPS_PER_BLOCK = 1 << 21
_TREE_ERROR = 1e-13  # relative error bound, well above float64 rounding error


class SearchIndex:
    """A thread-safe search index over `vectors`. Results are positions in `vectors`."""

    def __init__(
        self, vectors: Array, metric: DistanceMetric, progress: ProgressCallback = ignore_progress
    ) -> None:
        self._vectors = vectors
        self._metric = metric
        self._embedding: Embedding | None = None
        self._scan: FloatScan | BitScan | None = None
        self._tree: KDTreeSearch | None = None
        if metric.power is None or not vectors.size:
            return
        if vectors.dtype == np.bool_:
            self._scan = BitScan(vectors, metric.name)
        else:
            self._embedding = Embedding(vectors, metric, metric.power)
            self._scan = FloatScan(vectors, self._embedding, progress)

    def iter_neighbor_blocks(
        self,
        queries: Array,
        neighbor_count: int,
        ties: TieRule,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[NeighborBlock]:
        """Yield blocks of each query's `neighbor_count` neighbors, plus ties as per `ties`."""
        done_count = 0

        def report_progress(_: float = 0) -> None:
            progress(done_count / len(queries))

        for block in self._iter_blocks(queries, neighbor_count, ties, report_progress):
            done_count += len(block.rows)
            report_progress()
            yield block

    def kneighbors(
        self, queries: Array, neighbor_count: int, progress: ProgressCallback = ignore_progress
    ) -> tuple[IntArray, FloatArray]:
        """Return positions and distances, each (queries, neighbor_count). Ties keep row order."""
        unique_indices, inverse_indices = find_unique_rows(queries)
        positions = np.empty((len(unique_indices), neighbor_count), dtype=np.intp)
        distances = np.empty(positions.shape)
        for block in self.iter_neighbor_blocks(
            queries[unique_indices], neighbor_count, TieRule.BOOK, progress
        ):
            positions[block.rows], distances[block.rows] = block.indices, block.distances
        return positions[inverse_indices], distances[inverse_indices]

    def estimate_query_cost(self, neighbor_count: int) -> int:
        """Estimate the cost per query of a large batch, in steps. One step ranks one neighbor."""
        return min(
            self._estimate_tree_cost(neighbor_count),
            neighbor_count + len(self._vectors) // _SCORES_PER_STEP,
        )

    def _estimate_tree_cost(self, neighbor_count: int) -> int:
        growth = 1.7 if self._metric.name is Metric.CHEBYSHEV else 2.6  # cost factor per column
        return neighbor_count + 2 + int(growth ** min(self._vectors.shape[1], 50) / 3)

    def _should_use_tree(self, embedding: Embedding, query_count: int, neighbor_count: int) -> bool:
        example_count = len(self._vectors)
        is_large = query_count >= 100 and query_count * example_count >= _TREE_SCORES
        # A tree is slow to find neighbors whose categories differ from the query's.
        has_dense_categories = (
            example_count > embedding.combination_count * _get_tree_widths(neighbor_count)[-1]
        )
        return (
            is_large
            and has_dense_categories
            and example_count > self._estimate_tree_cost(neighbor_count) * _SCORES_PER_TREE_STEP
        )

    def _iter_blocks(
        self, queries: Array, neighbor_count: int, ties: TieRule, progress: ProgressCallback
    ) -> Iterator[NeighborBlock]:
        rows = np.arange(len(queries))
        example_count = len(self._vectors)
        if self._embedding and self._should_use_tree(self._embedding, len(queries), neighbor_count):
            rows = yield from self._iter_tree_blocks(
                self._embedding, queries, neighbor_count, ties, progress
            )
        if (scan := self._scan) is None or 4 * neighbor_count > example_count:
            # Brute force: every example is a candidate.
            for chunk in iter_chunks(len(rows), PAIRS_PER_BLOCK // example_count):
                all_candidates = np.tile(np.arange(example_count), (len(rows[chunk]), 1))
                yield self._rank_candidates(
                    queries, rows[chunk], all_candidates, neighbor_count, ties
                )
            return
        # The scan's temporary arrays grow with both `example_count` and `neighbor_count`.
        batch_size = min(_SCORES_PER_BLOCK // example_count, PAIRS_PER_BLOCK // neighbor_count)
        batch_size = min(max(batch_size, _QUERIES_PER_BLOCK[0]), _QUERIES_PER_BLOCK[1])
        batches = [rows[chunk] for chunk in iter_chunks(len(rows), batch_size)]
        scratch = ScratchBuffer()
        batch_candidates = map_parallel(
            lambda batch: scan.select_candidates(queries[batch], neighbor_count, ties, scratch),
            batches,
        )
        for batch, flat_indices in zip(batches, batch_candidates, strict=True):
            for subset, candidates in iter_candidate_batches(
                flat_indices, (len(batch), example_count)
            ):
                yield self._rank_candidates(
                    queries, batch[subset], candidates, neighbor_count, ties
                )

    def _iter_tree_blocks(
        self,
        embedding: Embedding,
        queries: Array,
        neighbor_count: int,
        ties: TieRule,
        progress: ProgressCallback,
    ) -> Generator[NeighborBlock, None, IntArray]:
        """Yield blocks from the k-d tree, retrying with more candidates while ties may remain.

        Return the indices of the queries that are unresolved after the last retry.
        """
        tree = self._tree = self._tree or KDTreeSearch(self._vectors, embedding, progress)
        rows = np.arange(len(queries))
        for width in _get_tree_widths(neighbor_count):
            is_unresolved = np.ones(len(rows), dtype=np.bool_)
            chunk_size = min(
                _TREE_STEPS_PER_BLOCK // self._estimate_tree_cost(width), PAIRS_PER_BLOCK // width
            )
            for chunk in iter_chunks(len(rows), chunk_size, progress):
                points = embedding.embed_vectors(queries[rows[chunk]])
                candidates, next_distances = tree.select_candidates(points, width)
                block = self._rank_candidates(
                    queries, rows[chunk], candidates, neighbor_count, ties
                )
                radius = embedding.compute_search_radius(
                    block.distances[:, neighbor_count - 1], points, _TREE_ERROR
                )
                is_unresolved[chunk] = next_distances <= radius
                resolved = np.flatnonzero(~is_unresolved[chunk])
                if len(resolved):
                    yield NeighborBlock._make(array.take(resolved, axis=0) for array in block)
            rows = rows[is_unresolved]
        return rows

    def _rank_candidates(
        self,
        queries: Array,
        rows: IntArray,
        candidates: IntArray,
        neighbor_count: int,
        ties: TieRule,
    ) -> NeighborBlock:
        distances = compute_candidate_distances(
            self._vectors, self._metric, queries.take(rows, axis=0), candidates
        )
        return sort_candidates(NeighborBlock(rows, candidates, distances), neighbor_count, ties)


def _get_tree_widths(neighbor_count: int) -> tuple[int, ...]:
    """Return the number of candidates to request from the k-d tree in each attempt."""
    return neighbor_count, 2 * neighbor_count + 8, 8 * neighbor_count + 32
