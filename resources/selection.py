"""Selects the generated digits to add to the training set.

A digit's distance ratio is its distance to its own class divided by its distance to the other
classes. Above 1 it is misclassified, and well below 1 it is considered legible.
"""

import numpy as np
from scipy.special import expit

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.parameters import Metric

_MAX_EXAMPLE_RATIO = 0.8
_MAX_QUERY_RATIO = 0.9
_CANDIDATES_PER_QUERY = 16  # each query contributes to the gain of this many nearest candidates
_SELECTIONS_PER_ROUND = 100
_SIGMOID_SCALE = 0.05  # width of the soft error's transition, in units of the distance ratio


def compute_distance_ratios(vectors: Array, labels: IntArray) -> FloatArray:
    """Return each vector's distance ratio, from its 2 nearest same- and other-class neighbors."""
    same_class, other_class = _compute_class_distances(vectors, labels, len(labels), 2)
    return same_class / other_class


def select_examples(
    vectors: Array, labels: IntArray, weights: FloatArray, initial_count: int, count: int
) -> IntArray:
    """Return the indices of the first `initial_count` rows and of `count` selected rows.

    Every legible row is a query. Each round greedily adds the candidates that most reduce the
    queries' weighted soft error, which fills the gaps between the examples selected so far.
    """
    ratios = compute_distance_ratios(vectors, labels)
    candidates = initial_count + np.flatnonzero(ratios[initial_count:] < _MAX_EXAMPLE_RATIO)
    weights = weights * (ratios < _MAX_QUERY_RATIO)
    same_class, other_class = (
        array[:, np.newaxis]
        for array in _compute_class_distances(vectors, labels, initial_count, 1)
    )
    positions, distances = _build_index(vectors[candidates]).kneighbors(
        vectors, _CANDIDATES_PER_QUERY
    )
    neighbors = candidates[positions]
    distances[distances == 0] = np.inf  # a candidate is not its own neighbor
    is_same_class = labels[neighbors] == labels[:, np.newaxis]
    same_distances = np.where(is_same_class, distances, np.inf)
    other_distances = np.where(is_same_class, np.inf, distances)
    is_selected = np.arange(len(labels)) < initial_count
    for selected_count in range(0, count, _SELECTIONS_PER_ROUND):
        gains = _compute_soft_error(same_class, other_class) - _compute_soft_error(
            np.minimum(same_class, same_distances), np.minimum(other_class, other_distances)
        )
        totals = np.bincount(
            neighbors.ravel(), (gains * weights[:, np.newaxis]).ravel(), len(labels)
        )
        remaining = candidates[~is_selected[candidates]]
        ranked = remaining[np.argsort(-totals[remaining], kind="stable")]
        is_selected[ranked[: min(_SELECTIONS_PER_ROUND, count - selected_count)]] = True
        same_class = np.minimum(
            same_class,
            np.where(is_selected[neighbors], same_distances, np.inf).min(1, keepdims=True),
        )
        other_class = np.minimum(
            other_class,
            np.where(is_selected[neighbors], other_distances, np.inf).min(1, keepdims=True),
        )
    return np.flatnonzero(is_selected)


def _compute_soft_error(same_class: FloatArray, other_class: FloatArray) -> FloatArray:
    """Return a sigmoid of the distance ratio, rising from 0 to 1 around a ratio of 1."""
    return np.asarray(expit((same_class / other_class - 1) / _SIGMOID_SCALE))


def _compute_class_distances(
    vectors: Array, labels: IntArray, example_count: int, k: int
) -> tuple[FloatArray, FloatArray]:
    """Return each row's mean distances to its `k` nearest same- and other-class neighbors.

    Only the first `example_count` rows can be neighbors, and no row is its own neighbor.
    """
    same_class, other_class = np.empty((2, len(labels)))
    is_example = np.arange(len(labels)) < example_count
    for label in np.unique(labels):
        is_member = labels == label
        members = vectors[is_member]
        distances = _build_index(vectors[is_member & is_example]).kneighbors(members, k + 1)[1]
        distances = np.where(is_example[is_member, np.newaxis], distances[:, 1:], distances[:, :-1])
        same_class[is_member] = distances.mean(axis=1)
        other_class[is_member] = (
            _build_index(vectors[~is_member & is_example]).kneighbors(members, k)[1].mean(1)
        )
    return same_class, other_class


def _build_index(vectors: Array) -> SearchIndex:
    return SearchIndex(vectors, DistanceMetric.create_unscaled(Metric.EUCLIDEAN, vectors.shape[1]))
