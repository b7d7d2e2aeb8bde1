"""Decision regions: the prediction at every point of a grid over two columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from knn_gui.core.allocation import allocate_array
from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.datasets.dataset import UNSEEN_CATEGORY, Task
from knn_gui.core.neighbors import voting
from knn_gui.core.neighbors.prediction import predict_block
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.neighbors.search.ranking import NeighborBlock
from knn_gui.core.neighbors.search.tiles import GridAxis, QueryGrid, TileSearch
from knn_gui.core.parameters import TieRule
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.core.row_hashing import limit_duplicates

_VALUES_PER_SEARCH = 1 << 18
_ROWS_PER_CHUNK = 64
# The cost of a tile search, in the steps of `SearchIndex.estimate_query_cost`.
_TILING_STEPS = 50_000
_TILING_STEPS_PER_EXAMPLE = 40


@dataclass(frozen=True, eq=False)
class DecisionRegions:
    """The predictions on a grid. Each array has shape (ys, xs)."""

    predictions: Array  # class indices or regression values
    vote_fractions: FloatArray  # of the predicted class; 1 for regression
    is_tied: BoolArray


def compute_decision_regions(
    query_result: QueryResult,
    axes: tuple[int, int],
    xs: FloatArray,
    ys: FloatArray,
    excluded: Collection[int] = (),
    progress: ProgressCallback = ignore_progress,
) -> DecisionRegions:
    """Predict on the grid `xs` by `ys` in the columns `axes`. Other columns keep query values."""
    model = query_result.model
    params = query_result.params
    x_axis, columns = _create_axis(query_result, axes[0], xs)
    y_axis, rows = _create_axis(query_result, None if axes[1] == axes[0] else axes[1], ys)
    grid = QueryGrid(query_result.vector, y_axis, x_axis)
    excluded_indices = model.filter_train_indices(excluded)
    k = min(params.k, len(model) - excluded_indices.size)
    is_classification = query_result.dataset.task is Task.CLASSIFICATION
    predictions = allocate_array((grid.size,), np.int32 if is_classification else float)
    vote_fractions = allocate_array((grid.size,), float)
    vote_fractions.fill(1)
    is_tied = np.empty(grid.size, bool)
    done_count = 0

    def report_progress(_: float = 0) -> None:
        progress(min(done_count / grid.size, 1))

    for points, block, labels, duplicate_counts in _iter_neighbor_blocks(
        query_result, grid, k, excluded_indices, report_progress
    ):
        is_voting = voting.get_voter_mask(block.distances, k, params.ties)
        weights = voting.compute_weights(block.distances, is_voting, params.weights)
        block_predictions = predict_block(
            model, params, block, labels, weights * duplicate_counts, excluded_indices
        )
        predictions[points] = block_predictions.values
        is_tied[points] = block_predictions.tie_breaks > 0
        if is_classification:
            vote_fractions[points] = block_predictions.get_vote_fractions(block_predictions.values)
        done_count += points.size
        report_progress()
    grids = (values.reshape(grid.shape) for values in (predictions, vote_fractions, is_tied))
    return DecisionRegions(*(_take_cells(values, rows, columns) for values in grids))


def _take_cells(values: Array, rows: IntArray, columns: IntArray) -> Array:
    """Return `values[np.ix_(rows, columns)]`, without a temporary array of that size."""
    cells = allocate_array((len(rows), len(columns)), values.dtype)
    for chunk in iter_chunks(len(rows), _ROWS_PER_CHUNK):
        cells[chunk] = values[rows[chunk]].take(columns, axis=1)
    return cells


def _create_axis(
    query_result: QueryResult, column: int | None, values: FloatArray
) -> tuple[GridAxis, IntArray]:
    """Return an axis of the distinct `values`, and the index of each of `values` on it.

    If `column` is None or inactive, the axis has a single point.
    """
    preprocessor = query_result.model.preprocessor
    if preprocessor is None or column not in preprocessor.active_columns:
        return GridAxis(None, np.zeros(1), False), np.zeros(len(values), dtype=np.intp)
    vector_index = preprocessor.active_columns.tolist().index(column)
    is_category = bool(preprocessor.metric.is_category[vector_index])
    if is_category:
        values = np.where(values == np.rint(values), values, UNSEEN_CATEGORY)
    unique_values, inverse_indices = np.unique(
        np.asarray(values, dtype=np.float64), return_inverse=True
    )
    return GridAxis(vector_index, unique_values, is_category), inverse_indices


def _iter_neighbor_blocks(
    query_result: QueryResult,
    grid: QueryGrid,
    k: int,
    excluded: IntArray,
    progress: ProgressCallback,
) -> Iterator[tuple[IntArray, NeighborBlock, Array, IntArray | int]]:
    """Yield `(points, block, labels, duplicate_counts)`. `block.indices` index into `labels`."""
    model = query_result.model
    ties = query_result.params.ties
    included_indices = np.delete(model.train_indices, model.train_indices.searchsorted(excluded[0]))
    vectors = model.get_vectors(included_indices)
    labels = query_result.dataset.y[included_indices]
    is_classification = query_result.dataset.task is Task.CLASSIFICATION
    kept, representatives = limit_duplicates(
        np.column_stack([vectors, labels]) if is_classification else vectors, k
    )
    tiling_steps = _TILING_STEPS + _TILING_STEPS_PER_EXAMPLE * len(kept)
    is_slow_to_search = grid.size * model.search_index.estimate_query_cost(k) > tiling_steps
    has_many_duplicates = 2 * len(kept) < len(included_indices)
    if model.metric.power and (is_slow_to_search or has_many_duplicates):
        duplicate_counts = np.bincount(representatives)
        should_weight_duplicates = ties is TieRule.ALL and len(kept) < len(included_indices)
        is_averaged = should_weight_duplicates and not is_classification
        labels = (
            np.bincount(representatives, labels) / duplicate_counts if is_averaged else labels[kept]
        )
        tiles = TileSearch(grid, vectors[kept], labels, model.metric, k, ties, progress)
        for points, block in tiles.iter_neighbor_blocks():
            yield (
                points,
                block,
                labels,
                duplicate_counts[block.indices] if should_weight_duplicates else 1,
            )
        return
    for chunk in iter_chunks(grid.size, _VALUES_PER_SEARCH // max(1, len(grid.base_vector))):
        points = np.arange(chunk.start, chunk.stop)
        for block in model.iter_neighbor_blocks(
            grid.get_vectors(points), k, ties, excluded, progress
        ):
            yield points[block.rows], block, query_result.dataset.y, 1
