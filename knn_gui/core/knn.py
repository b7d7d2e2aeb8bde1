"""k-nearest neighbors for one query. These functions make the prediction on screen."""
# mypy: disable-error-code="type-arg, no-any-return"

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy import ndarray


def predict_label[Label](
    X_train: ndarray, y_train: Sequence[Label], query: ndarray, k: int, metric: str = "euclidean"
) -> Label:
    """Return the most common label among the k rows of `X_train` that are nearest to `query`."""
    if k < 1:
        raise ValueError(f"k must be at least 1, got k={k}.")
    X_train = np.asarray(X_train, dtype=float)
    distances = METRICS[metric](X_train, query, NO_SCALING)
    order = sort_by_distance(distances)
    neighbors = select_neighbors(order, k)
    labels = [y_train[index] for index in neighbors]
    votes = count_votes(labels, weights=[1] * len(labels))
    return find_winner(votes)


def compute_euclidean(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    differences = compute_differences(X, query, scaling)
    return np.sqrt((differences**2).sum(axis=-1))


def sort_by_distance(distances: ndarray) -> ndarray:
    return np.argsort(distances, kind="stable")  # equal distances keep their order


def select_neighbors(order: ndarray, k: int) -> ndarray:
    return order[:k]


def count_votes[Label](labels: list[Label], weights: list[float]) -> dict[Label, float]:
    votes: dict[Label, float] = {}
    for label, weight in zip(labels, weights, strict=True):
        votes[label] = votes.get(label, 0) + weight
    return votes


def find_winner[Label](votes: dict[Label, float]) -> Label:
    return max(votes, key=lambda label: votes[label])  # on a tie, the label counted first


# Scaling. The last axis of `X` and `query` is the features.

ONE_HOT_VALUE = 0.5**0.5  # puts the one-hot vectors of two categories at distance 1


@dataclass(frozen=True, eq=False)
class Scaling:
    """Feature j is scaled as `(x - offset[j]) / scale[j]`, unless `is_category[j]`."""

    offset: ndarray
    scale: ndarray
    is_category: ndarray


NO_SCALING = Scaling(offset=np.array(0.0), scale=np.array(1.0), is_category=np.array(False))


def scale_features(X: ndarray, scaling: Scaling) -> ndarray:
    return (X - scaling.offset) / scaling.scale


def compute_differences(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    differences = np.abs(X - query) / scaling.scale
    # Two categories differ by 0 if they are equal, and otherwise by 1.
    differences[..., scaling.is_category] = differences[..., scaling.is_category] > 0
    return differences


# Other metrics.


def compute_manhattan(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    return compute_differences(X, query, scaling).sum(axis=-1)


def compute_chebyshev(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    return compute_differences(X, query, scaling).max(axis=-1, initial=0)


def compute_cosine(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    distances = compute_cosine_terms(X, query, scaling).sum(axis=-1)
    has_angle = is_nonzero(X, scaling) & is_nonzero(query, scaling)
    return np.where(has_angle, distances, 1)


def compute_cosine_terms(X: ndarray, query: ndarray, scaling: Scaling) -> ndarray:
    # 1 - cos(angle) is half the squared distance between unit vectors.
    a = to_unit_vectors(X, scaling)
    b = to_unit_vectors(query, scaling)
    is_mismatch = scaling.is_category & np.not_equal(X, query)
    return np.where(is_mismatch, a**2 + b**2, (a - b) ** 2) / 2


def is_nonzero(X: ndarray, scaling: Scaling) -> ndarray:
    """Return whether each scaled vector differs from the zero vector."""
    return (np.not_equal(X, scaling.offset) | scaling.is_category).any(axis=-1)


def to_unit_vectors(X: ndarray, scaling: Scaling) -> ndarray:
    """Scale the features, then divide each vector by its norm. A zero vector stays zero."""
    scaled = np.where(scaling.is_category, ONE_HOT_VALUE, scale_features(X, scaling))
    # Dividing by the largest value first keeps the squares of tiny values from underflowing.
    largest = np.abs(scaled).max(axis=-1, keepdims=True, initial=0)
    scaled /= np.where(largest > 0, largest, 1)
    return scaled / np.sqrt(np.maximum((scaled**2).sum(axis=-1, keepdims=True), 1))


# Each key is offered in the window and by --metric.
METRICS: dict[str, Callable[[ndarray, ndarray, Scaling], ndarray]] = {
    "euclidean": compute_euclidean,
    "manhattan": compute_manhattan,
    "chebyshev": compute_chebyshev,
    "cosine": compute_cosine,
}

# Weights. From here on, `distances` and `labels` are sorted, nearest first.

MIN_DISTANCE = 1e-300  # keeps 1 / distance finite


def compute_weights(distances: ndarray, weighting: str) -> ndarray:
    if weighting == "equal":
        return np.ones(len(distances))
    if distances[0] == 0:  # exact matches take the whole vote
        return np.where(distances == 0, 1.0, 0.0)
    return 1 / np.maximum(distances, MIN_DISTANCE)


# Ties. `ties` is "all", "book" or "sklearn", as on the command line.

TOLERANCE = 1e-9  # under "all", values with a smaller relative difference are equal


class TieBreak(IntEnum):
    NONE = 0
    NEAREST_MEMBER = 1
    LARGER_CLASS = 2
    FIRST_LABEL = 3


TIE_BREAKS = {
    "all": (TieBreak.NEAREST_MEMBER, TieBreak.LARGER_CLASS, TieBreak.FIRST_LABEL),
    "book": (TieBreak.NEAREST_MEMBER,),
    "sklearn": (TieBreak.FIRST_LABEL,),
}


def extend_k_over_ties(distances: ndarray, k: int) -> int:
    """Return how many examples are at most as far away as the k-th. Under "all", they vote."""
    kth_distance = distances[k - 1]
    return int((distances <= kth_distance * (1 + TOLERANCE)).sum())


def find_top_classes(scores: dict[int, float], ties: str) -> list[int]:
    """Return the classes with the highest score. More than one is a tie."""
    best = max(scores.values())
    tolerance = abs(best) * TOLERANCE if ties == "all" else 0
    return [label for label in scores if scores[label] >= best - tolerance]


def break_tie(
    tied: list[int], costs: Mapping[TieBreak, Callable[[int], float]], ties: str
) -> tuple[int, TieBreak]:
    """Return the winner among the `tied` classes, and the rule that chose it.

    `costs[rule](label)` is a class's cost under a rule, such as its nearest member's distance.
    """
    for rule in TIE_BREAKS[ties]:  # each rule keeps the classes of lowest cost
        scores = {label: -costs[rule](label) for label in tied}
        tied = find_top_classes(scores, ties)
        if len(tied) == 1:
            break
    return tied[0], rule


def meets_threshold(fraction: float | ndarray, threshold: float) -> bool | ndarray:
    """Return whether the second of two classes wins with this fraction of the vote."""
    return fraction >= threshold * (1 - TOLERANCE)


# Regression.


def compute_average(values: ndarray, weights: ndarray) -> ndarray:
    weights = weights / weights[..., :1]  # keeps huge weights from overflowing
    return (values * weights).sum(axis=-1) / weights.sum(axis=-1)
