"""Novelty detection by comparing a query's nearest distance with those of the training examples.

An example's nearest distance is its distance to the nearest example that is not equal to it.
"""

from weakref import WeakKeyDictionary

import numpy as np

from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.model import KNNModel, Neighbors
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.parameters import Metric
from knn_gui.core.progress import iter_chunks

# Each rule is (quantile of the nearest distances, margin factor). The nearest distances of bitmaps
# are concentrated, whereas those of table rows have a long tail.
_BITMAP_RULE = (0.9, 1.27)
_TABLE_RULE = (0.99, 2.0)
_MARGIN_DOUBLING_COUNT = 4  # the margin is doubled when only this many distances are available
_NEIGHBOR_COUNT = 8
_BITMAP_SAMPLE_SIZE = 400
_TABLE_SAMPLE_SIZE_RANGE = (20, 200)  # min and max rows
_TABLE_COST_BUDGET = 1_500_000  # search steps times columns
_PAIR_COUNT = 500
_PAIRS_PER_CHUNK = 50
_SHRINKAGE_EXPONENT = 1 / 8  # across many writers, digits' nearest distances scale as n ** -this


_thresholds: WeakKeyDictionary[KNNModel, float] = WeakKeyDictionary()


def is_novel(neighbors: Neighbors) -> bool:
    """Return whether the nearest neighbor's distance exceeds the model's novelty threshold."""
    return bool(neighbors.distances[0] > get_novelty_threshold(neighbors.model))


def get_novelty_threshold(model: KNNModel) -> float:
    """Return the cached threshold of `model`. It is infinite if all examples are equal."""
    if model not in _thresholds:
        _thresholds[model] = _compute_threshold(model)
    return _thresholds[model]


def _compute_threshold(model: KNNModel) -> float:
    vectors = model.vectors
    index = model.search_index
    metric = model.metric
    is_bitmaps = model.dataset.dataset_type is DatasetType.BITMAPS
    sample = _sample_rows(
        vectors, _BITMAP_SAMPLE_SIZE if is_bitmaps else _choose_sample_size(vectors, index)
    )
    nearest_distances = _compute_nearest_distances(index, sample, len(vectors))
    if 2 * len(nearest_distances) < len(sample):
        # Most examples have only duplicates as neighbors, so search the unique rows instead.
        unique_rows = np.unique(sample, axis=0)
        nearest_distances = _compute_nearest_distances(
            SearchIndex(unique_rows, metric), unique_rows, len(unique_rows)
        )
    if not len(nearest_distances):
        return np.inf
    power = 2 if metric.name is Metric.COSINE else 1  # cosine distance is a squared distance
    quantile, margin = _BITMAP_RULE if is_bitmaps else _TABLE_RULE
    threshold = (
        _compute_quantile(nearest_distances, quantile)
        * (margin * (1 + _MARGIN_DOUBLING_COUNT / len(nearest_distances))) ** power
    )
    if not is_bitmaps:
        return threshold
    # One writer's digits are close together and underestimate the distance to another writer's.
    shrinkage = float(len(vectors) ** (_SHRINKAGE_EXPONENT * power))
    return max(threshold, _estimate_pair_distance(sample, metric) / shrinkage)


def _choose_sample_size(vectors: Array, index: SearchIndex) -> int:
    query_cost = index.estimate_query_cost(_NEIGHBOR_COUNT + 1) * max(vectors.shape[1], 1)
    return int(np.clip(_TABLE_COST_BUDGET // query_cost, *_TABLE_SAMPLE_SIZE_RANGE))


def _estimate_pair_distance(sample: Array, metric: DistanceMetric) -> float:
    """Return the lower quartile of the distances between random pairs of `sample`."""
    pairs = np.random.default_rng(0).integers(len(sample), size=(2, _PAIR_COUNT))
    chunks = iter_chunks(_PAIR_COUNT, _PAIRS_PER_CHUNK)
    distances = [metric.compute_distances(*sample[pairs[:, chunk]]) for chunk in chunks]
    return _compute_quantile(np.concatenate(distances), 0.25)


def _compute_quantile(values: FloatArray, quantile: float) -> float:
    """Return `np.quantile(values, quantile)` without its slow first import of `numpy.ma`."""
    return float(np.interp(quantile, np.linspace(0, 1, len(values)), np.sort(values)))


def _sample_rows(vectors: Array, size: int) -> Array:
    """Return about `size` random rows. Appending a row barely changes the sample."""
    random_keys = np.random.default_rng(0).random(len(vectors))
    return np.asarray(vectors[random_keys < size / len(vectors)])


def _compute_nearest_distances(index: SearchIndex, sample: Array, example_count: int) -> FloatArray:
    """Return the nearest distances of `sample`, omitting rows with only duplicate neighbors."""
    _, distances = index.kneighbors(sample, min(_NEIGHBOR_COUNT + 1, example_count))
    nearest_distances = np.where(distances > 0, distances, np.inf).min(axis=1)
    return np.asarray(nearest_distances[np.isfinite(nearest_distances)])
