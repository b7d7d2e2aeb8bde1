"""The vote of knn.py, vectorized over many queries. A property test holds the two equal.

`distances`, `labels` and `weights` have shape (queries, neighbors), sorted nearest first.
"""

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.knn import MIN_DISTANCE, TIE_BREAKS, TOLERANCE, TieBreak
from knn_gui.core.parameters import TieRule, Weighting


def get_voter_mask(distances: FloatArray, k: int, ties: TieRule) -> BoolArray:
    """Return which neighbors vote: the first k and, under `TieRule.ALL`, ties with the k-th."""
    if ties is TieRule.ALL:
        return distances <= distances[:, k - 1 : k] * (1 + TOLERANCE)
    is_voting = np.zeros_like(distances, dtype=bool)
    is_voting[:, :k] = True
    return is_voting


def compute_weights(
    distances: FloatArray, is_voting: BoolArray, weighting: Weighting
) -> FloatArray:
    """Return the vote weights, without the trailing columns in which no neighbor votes."""
    width = np.count_nonzero(is_voting.any(axis=0))
    if weighting is Weighting.EQUAL:
        return is_voting[:, :width].astype(np.float64)
    is_exact = distances[:, :width] == 0
    weights = np.where(is_exact[:, :1], is_exact, 1 / distances[:, :width].clip(MIN_DISTANCE))
    return np.asarray(is_voting[:, :width] * weights)


def count_votes(labels: IntArray, weights: Array, class_count: int) -> Array:
    """Return each class's total weight, shape (queries, class_count)."""
    totals = np.bincount(_to_flat_indices(labels), weights.T.ravel(), class_count * len(labels))
    return totals.reshape(class_count, -1).T


def find_top_classes(scores: Array, ties: TieRule) -> BoolArray:
    """Return a mask of the highest scores in each row of `scores`, shape (queries, classes)."""
    best = scores.max(axis=-1, keepdims=True)
    return np.asarray(scores >= best - abs(best) * (TOLERANCE if ties is TieRule.ALL else 0))


def break_ties(
    is_tied: BoolArray,
    labels: IntArray,
    distances: FloatArray,
    class_sizes: Array,
    label_ranks: IntArray,
    ties: TieRule,
) -> tuple[IntArray, IntArray]:
    """Return each query's winner among its `is_tied` classes, and the `TieBreak` that chose it."""
    member_costs = distances if ties is TieRule.ALL else np.indices(labels.shape, float)[1]
    nearest_costs = np.full(is_tied.T.shape, np.inf)
    np.minimum.at(nearest_costs.ravel(), _to_flat_indices(labels), member_costs.T.ravel())
    scores = {
        TieBreak.NEAREST_MEMBER: -nearest_costs.T,
        TieBreak.LARGER_CLASS: class_sizes,
        TieBreak.FIRST_LABEL: -label_ranks,
    }
    rules = np.zeros(len(is_tied), np.intp)
    for rule in TIE_BREAKS[ties]:
        rules[is_tied.sum(axis=-1) > 1] = rule
        is_tied = find_top_classes(np.where(is_tied, scores[rule], -np.inf), ties)
    return is_tied.argmax(axis=-1), rules


def _to_flat_indices(labels: IntArray) -> IntArray:
    """Return each neighbor's index into a flattened (classes, queries) array."""
    return (labels.T * len(labels) + np.arange(len(labels))).ravel()
