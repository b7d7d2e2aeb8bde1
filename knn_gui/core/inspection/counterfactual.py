"""Feature sweeps and counterfactuals: predictions with one query value changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.neighbors.prediction import predict
from knn_gui.core.neighbors.query import QueryResult, predict_query
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks

SWEEP_STEPS = 64  # values per column in one sweep
_QUERIES_PER_CHUNK = (16, 1024)  # min and max
_WORK_PER_CHUNK = 1 << 25  # queries times table cells; limits the cancellation latency


@dataclass(frozen=True, eq=False)
class Counterfactual:
    """A change to one column of the query that changes the predicted class."""

    column_index: int
    old_value: float
    new_value: float
    query_result: QueryResult  # for the changed query


@dataclass(frozen=True, eq=False)
class FeatureSweep:
    query_result: QueryResult  # for the unchanged query
    predictions_by_column: Mapping[int, Array]  # numeric columns only, by ascending value
    counterfactual: Counterfactual | None


def sweep_features(
    query_result: QueryResult, column_indices: range, progress: ProgressCallback = ignore_progress
) -> FeatureSweep:
    """Sweep each active column in `column_indices`. For regression, `counterfactual` is None."""
    dataset = query_result.dataset
    preprocessor = query_result.model.preprocessor
    model_columns = preprocessor.active_columns.tolist() if preprocessor else []
    active_columns = [index for index in model_columns if index in column_indices]
    numeric_columns = [
        column_index
        for column_index in active_columns
        if not dataset.columns[column_index].is_category
    ]
    centers = (np.arange(SWEEP_STEPS) + 0.5) / SWEEP_STEPS
    sweep_values = {
        column_index: np.interp(centers, (0, 1), dataset.column_ranges[column_index])
        for column_index in numeric_columns
    }
    predictions_by_column = _predict_with_values(query_result, sweep_values, progress)
    counterfactual = None
    if dataset.task is Task.CLASSIFICATION:
        # A category change equals a full numeric range in size, so prefer any numeric change.
        categories = {
            column_index: np.arange(len(names), dtype=np.float64)
            for column_index in active_columns
            if (names := dataset.columns[column_index].categories)
        }
        counterfactual = _find_numeric_counterfactual(query_result, numeric_columns, progress)
        counterfactual = counterfactual or _find_counterfactual(query_result, categories, progress)
    return FeatureSweep(query_result, predictions_by_column, counterfactual)


def _find_numeric_counterfactual(
    query_result: QueryResult, column_indices: Sequence[int], progress: ProgressCallback
) -> Counterfactual | None:
    """Search each column's full range, then refine within the smallest change found."""
    best = None
    max_change = np.inf
    for _ in range(2):
        values = {
            column_index: _generate_round_values(query_result, column_index, max_change)
            for column_index in column_indices
        }
        candidate = _find_counterfactual(query_result, values, progress)
        if candidate is None:
            break
        size = float(
            _compute_change_sizes(
                query_result, candidate.column_index, np.array(candidate.new_value)
            )
        )
        if size < max_change:
            best = candidate
            max_change = size
    return best


def _generate_round_values(
    query_result: QueryResult, column_index: int, max_change: float
) -> FloatArray:
    """Return rounded values within `max_change`, a fraction of the column range, of the query."""
    current_value = query_result.query[column_index]
    low, high = query_result.dataset.column_ranges[column_index]
    bounds = np.clip(
        [current_value - max_change * (high - low), current_value + max_change * (high - low)],
        low,
        high,
    )
    changes = np.linspace(bounds[0], bounds[1], SWEEP_STEPS) - current_value
    # Round each change to at most two significant digits, and to the slider's resolution.
    units = 10.0 ** np.floor(np.log10(np.maximum(np.abs(changes) / 10, (high - low) / 100)))
    values = (current_value + np.rint(changes / units) * units).clip(low, high)
    return np.unique(
        np.rint(values) if _is_integer_column(query_result.dataset, column_index) else values
    )


def _is_integer_column(dataset: Dataset, column_index: int) -> bool:
    cells = dataset.X[:: len(dataset) // 1000 + 1, column_index]
    return not (cells > np.floor(cells)).any()


def _find_counterfactual(
    query_result: QueryResult, values: Mapping[int, FloatArray], progress: ProgressCallback
) -> Counterfactual | None:
    """Return the smallest change among `values` that changes the predicted class, or None."""
    winner = query_result.classification.winner
    nearest = []
    for column_index, winners in _predict_with_values(query_result, values, progress).items():
        flipping_values = values[column_index][winners != winner]
        if len(flipping_values):
            sizes = _compute_change_sizes(query_result, column_index, flipping_values)
            nearest.append((sizes.min(), column_index, flipping_values[sizes.argmin()]))
    for _, column_index, value in sorted(nearest):
        query = query_result.query.copy()
        query[column_index] = float(f"{value:.15g}")  # 0.3, not 0.30000000000000004
        excluded = query_result.excluded.tolist()
        changed = predict_query(query_result.model, query_result.params, query, excluded=excluded)
        if changed.classification.winner != winner:
            return Counterfactual(
                column_index,
                float(query_result.query[column_index]),
                float(query[column_index]),
                changed,
            )
    return None


def _compute_change_sizes(
    query_result: QueryResult, column_index: int, values: FloatArray
) -> FloatArray:
    """Return how far `values` are from the query, as fractions of the column range."""
    if query_result.dataset.columns[column_index].is_category:
        return np.ones(len(values))
    return np.asarray(
        np.abs(values - query_result.query[column_index])
        / np.ptp(query_result.dataset.column_ranges[column_index])
    )


def _predict_with_values(
    query_result: QueryResult, values: Mapping[int, FloatArray], progress: ProgressCallback
) -> dict[int, Array]:
    """Return, by column index, the predictions with each of `values` substituted in the query."""
    model = query_result.model
    counts = [len(column_values) for column_values in values.values()]
    column_indices = np.repeat(list(values), counts)
    cells = np.concatenate([[], *values.values()])
    params = query_result.params
    excluded = query_result.excluded.tolist()
    predictions = np.empty(len(cells), dtype=query_result.dataset.y.dtype)
    size = int(np.clip(_WORK_PER_CHUNK // query_result.dataset.X.size, *_QUERIES_PER_CHUNK))
    for chunk in iter_chunks(len(cells), size, progress):
        queries = np.tile(query_result.query, (len(cells[chunk]), 1))
        queries[np.arange(len(queries)), column_indices[chunk]] = cells[chunk]
        vectors = model.transform(queries)
        (predictions[chunk],) = predict(model, params, vectors, [params.k], progress, excluded)
    return dict(zip(values, np.split(predictions, np.cumsum(counts)), strict=False))
