"""Neighbor search for a grid of queries, by recursive subdivision into tiles.

Used for high-resolution decision regions. Nearby queries have similar neighbors, so each tile
prunes the examples that are too far from its center to be among the k nearest of any of its points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.search import ranking
from knn_gui.core.neighbors.search.ranking import PADDING, PAIRS_PER_BLOCK, NeighborBlock
from knn_gui.core.parameters import Metric, TieRule
from knn_gui.core.progress import ProgressCallback, iter_chunks

_SUBDIVISIONS = 4  # child tiles per side, and also the side length of the smallest tile
_PAIRS_PER_POINT = PAIRS_PER_BLOCK // _SUBDIVISIONS**2  # candidate budget per point of a tile
_MAX_CHORD = 1.4  # distance between unit vectors at slightly less than 90 degrees


class GridAxis(NamedTuple):
    column_index: int | None  # index into the vectors; None for an inactive column
    values: FloatArray  # ascending
    is_category: bool


class QueryGrid(NamedTuple):
    """Queries that differ from `base_vector` in two columns. A point is a row-major index."""

    base_vector: FloatArray
    y_axis: GridAxis
    x_axis: GridAxis

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y_axis.values), len(self.x_axis.values)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def get_vectors(self, points: IntArray) -> FloatArray:
        vectors = np.moveaxis(np.empty((len(self.base_vector), *points.shape)), 0, -1)
        vectors[:] = self.base_vector
        for axis, steps in zip(self[1:], np.divmod(points, self.shape[1]), strict=True):
            if axis.column_index is not None:
                vectors[..., axis.column_index] = axis.values.take(steps)
        return vectors

    def get_offset_points(self, corners: IntArray, y_offsets: Array, x_offsets: Array) -> IntArray:
        """Return the points at the given offsets from `corners`, clipped to the grid.

        The shape is (len(y_offsets) * len(x_offsets), len(corners)).
        """
        rows, columns = np.divmod(corners, self.shape[1])
        rows = np.minimum(np.add.outer(y_offsets, rows), self.shape[0] - 1)
        columns = np.minimum(np.add.outer(x_offsets, columns), self.shape[1] - 1)
        return np.reshape(rows[:, np.newaxis] * self.shape[1] + columns, (-1, len(corners)))


@dataclass(frozen=True, eq=False)
class TileSearch:
    """A search over `grid`. A tile is identified by its top left point; sizes are (y, x)."""

    grid: QueryGrid
    vectors: FloatArray
    targets: Array  # a tile whose candidates all have the same target needs only one prediction
    metric: DistanceMetric
    k: int
    ties: TieRule
    progress: ProgressCallback

    def iter_neighbor_blocks(self) -> Iterator[tuple[IntArray, NeighborBlock]]:
        """Yield `(points, block)`. Row i of `block` predicts all points in `points[:, i]`."""
        # Categories are unordered, so a tile spans only one category.
        side = _SUBDIVISIONS ** int(np.ceil(np.log(max(self.grid.shape)) / np.log(_SUBDIVISIONS)))
        height, width = (1 if axis.is_category else side for axis in self.grid[1:])
        all_candidates = np.arange(len(self.vectors))[np.newaxis]
        return self._split_tiles(np.arange(1), all_candidates, self.grid.shape, (height, width))

    def _split_tiles(
        self,
        tiles: IntArray,
        candidates: IntArray,
        parent_size: tuple[int, int],
        size: tuple[int, int],
    ) -> Iterator[tuple[IntArray, NeighborBlock]]:
        """Split `tiles` of `parent_size` into child tiles of `size`, and search those."""
        y_offsets, x_offsets = (
            np.arange(0, *bounds) for bounds in zip(parent_size, size, strict=True)
        )
        rows, columns = np.divmod(tiles, self.grid.shape[1])
        is_y_inside = np.add.outer(y_offsets, rows) < self.grid.shape[0]
        is_x_inside = np.add.outer(x_offsets, columns) < self.grid.shape[1]
        is_inside = is_y_inside[:, np.newaxis] & is_x_inside
        corners = self.grid.get_offset_points(tiles, y_offsets, x_offsets)
        children = corners.ravel()[is_inside.ravel()]
        parents = np.nonzero(is_inside)[2]
        for batch in iter_chunks(
            len(children), PAIRS_PER_BLOCK // candidates.shape[1], self.progress
        ):
            inherited = candidates.take(parents[batch], axis=0)
            flat_indices = np.flatnonzero(
                self._get_candidate_mask(children[batch], inherited, size)
            )
            for subset, kept in ranking.iter_candidate_batches(
                flat_indices, inherited.shape, _PAIRS_PER_POINT
            ):
                narrowed = np.where(kept == PADDING, PADDING, inherited[subset[:, None], kept])
                yield from self._resolve_tiles(children[batch][subset], narrowed, size)

    def _get_candidate_mask(
        self, tiles: IntArray, candidates: IntArray, size: tuple[int, int]
    ) -> BoolArray:
        """Return a mask of the `candidates` that may be among the k nearest within each tile."""
        metric = self.metric
        bounds = (np.array([0, side - 1]) for side in size)
        corners = self.grid.get_vectors(self.grid.get_offset_points(tiles, *bounds))
        centers = (corners[0] + corners[-1]) / 2
        radius = metric.to_minkowski(
            metric.compute_distances(metric.clip_queries(corners), centers[None])
        ).max(0)
        if metric.name is Metric.COSINE:  # the maximum is at a corner only below 90 degrees
            radius = np.where(radius < _MAX_CHORD, radius + 1e-12, 2)
        distances = metric.to_minkowski(
            ranking.compute_candidate_distances(self.vectors, metric, centers, candidates)
        )
        # By the triangle inequality, no distance changes by more than the radius within the tile.
        max_distance = np.sort(distances, axis=1)[:, self.k - 1] + 2 * radius
        return np.asarray(distances <= max_distance[:, np.newaxis] * (1 + 1e-8) + 1e-150)

    def _resolve_tiles(
        self, tiles: IntArray, candidates: IntArray, size: tuple[int, int]
    ) -> Iterator[tuple[IntArray, NeighborBlock]]:
        """Rank `tiles` whose candidates have one target at a single point each.

        Split the other tiles or, at the minimum size, rank each of their points.
        """
        targets = self.targets.take(candidates)
        is_mixed = ((targets != targets[:, :1]) & (candidates != PADDING)).any(axis=1)
        uniform = np.flatnonzero(~is_mixed)
        for chunk in iter_chunks(len(uniform), PAIRS_PER_BLOCK // (size[0] * size[1])):
            rows = uniform[chunk]
            points = self.grid.get_offset_points(tiles[rows], *map(np.arange, size))
            yield points, self._rank_candidates(tiles[rows], candidates[rows])
        tiles = tiles[is_mixed]
        candidates = candidates[is_mixed]
        if len(tiles) and max(size) > _SUBDIVISIONS:
            height, width = (-(-side // _SUBDIVISIONS) for side in size)
            yield from self._split_tiles(tiles, candidates, size, (height, width))
        elif len(tiles):
            points = self.grid.get_offset_points(tiles, *map(np.arange, size))
            if self.ties is TieRule.ALL and candidates.shape[1] > _SUBDIVISIONS**2:
                # Dataset order is irrelevant under ALL, and presorted rows sort much faster.
                centers = self.grid.get_vectors(points[(len(points) + size[1]) // 2 - 1])
                order = ranking.compute_candidate_distances(
                    self.vectors, self.metric, centers, candidates
                ).argsort()
                candidates = np.take_along_axis(candidates, order, axis=1)
            shared = np.tile(candidates, (len(points), 1))
            yield points.reshape(1, -1), self._rank_candidates(points.ravel(), shared)

    def _rank_candidates(self, points: IntArray, candidates: IntArray) -> NeighborBlock:
        queries = self.grid.get_vectors(points)
        distances = ranking.compute_candidate_distances(
            self.vectors, self.metric, queries, candidates
        )
        return ranking.sort_candidates(
            NeighborBlock(points, candidates, distances), self.k, self.ties
        )
