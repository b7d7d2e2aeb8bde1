"""The rows of a table's scatter plot, and their proximity to the query in the hidden columns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, Query
from knn_gui.core.neighbors.query import QueryResult

MAX_PLOTTED_POINTS = 3000
_JITTER_STEPS = (0.7548777, 0.5698403)  # increments of the R2 low-discrepancy sequence
_OPAQUE_FRACTION = 0.25  # fraction of the rows that have a proximity of 1


@dataclass(frozen=True, eq=False)
class ScatterPoints:
    axes: tuple[int, int]
    indices: IntArray
    proximity: FloatArray  # 1 for the rows nearest in the hidden columns, falling toward 0
    hidden_columns: tuple[int, ...]  # active columns that are not plotted


def get_plot_coordinates(
    dataset: Dataset, indices: IntArray, axes: tuple[int, int], rows: FloatArray | None = None
) -> FloatArray:
    """Return the coordinates, shape (indices, 2), jittered on categorical axes to avoid overlap.

    If given, `rows` replaces `dataset.X[indices]`.
    """
    points = dataset.X[indices[:, np.newaxis], axes] if rows is None else rows[:, axes]
    is_category = [dataset.columns[axis].is_category for axis in axes]
    return np.asarray(points + (np.outer(indices, _JITTER_STEPS) % 1 - 0.5) * 0.5 * is_category)


def select_scatter_points(
    dataset: Dataset, axes: tuple[int, int], query: Query | None, query_result: QueryResult | None
) -> ScatterPoints:
    indices = _sample_indices(len(dataset))
    excluded = () if query is None else query.held_out + query.excluded
    if excluded:
        indices = indices[~np.isin(indices, excluded)]
    proximity = np.ones(len(indices))
    if query_result is None or query_result.model.preprocessor is None:
        return ScatterPoints(axes, indices, proximity, ())
    model = query_result.model
    active_columns = query_result.model.preprocessor.active_columns
    is_hidden = (active_columns != axes[0]) & (active_columns != axes[1])
    if is_hidden.any() and len(indices):
        # Set the plotted columns to the query's values, so that only hidden columns contribute.
        projected = np.where(is_hidden, model.get_vectors(indices), query_result.vector)
        distances = model.metric.compute_distances(projected, query_result.vector)
        cutoff = np.sort(distances)[int(len(distances) * _OPAQUE_FRACTION)]
        proximity = np.divide(cutoff, distances, out=proximity, where=distances > cutoff) ** 3
    return ScatterPoints(axes, indices, proximity, tuple(active_columns[is_hidden].tolist()))


@lru_cache(maxsize=4)
def _sample_indices(count: int) -> IntArray:
    if count <= MAX_PLOTTED_POINTS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, MAX_PLOTTED_POINTS, replace=False))


def get_point_positions(dataset: Dataset) -> FloatArray:
    """Return the playground coordinates, shape (n, 2). With one feature, y is the target."""
    return np.column_stack([dataset.X, dataset.y])[:, :2]
