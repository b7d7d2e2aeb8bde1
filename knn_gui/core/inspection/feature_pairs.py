"""Selection of the two columns whose scatter plot is most informative about the target."""

from itertools import combinations

import numpy as np

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, Task

_SAMPLE_SIZE_RANGE = (200, 1500)  # min and max rows
_MAX_SAMPLE_CELLS = 200_000
_CANDIDATE_COLUMN_COUNT = 16  # every pair of these columns is scored
_MAX_CLASSES = 10
_MAX_DISCRETE_VALUES = 5
_DISCRETE_PENALTY = 0.8  # score factor per discrete column, which plots as stripes


def find_best_feature_pair(dataset: Dataset) -> tuple[int, int]:
    """Return the indices of the two columns that best predict the class or regression target.

    Each pair is binned on a grid and scored by the target variance that the cells explain. Unlike
    correlation, this detects nonlinear patterns such as rings and checkerboards.
    """
    width = len(dataset.columns)
    if width <= 2 or len(dataset) < 2:
        return 0, min(1, width - 1)
    sample = dataset.subsample(int(np.clip(_MAX_SAMPLE_CELLS // width, *_SAMPLE_SIZE_RANGE)))
    bin_count = int(np.clip(np.sqrt(len(sample) / 5), 2, 8))
    bins = _assign_bins(sample, bin_count)
    targets = _encode_targets(sample)
    candidates = _select_candidate_columns(bins, bin_count, targets)
    is_discrete = {
        column_index: dataset.columns[column_index].is_category
        or len(np.unique(sample.X[:, column_index])) <= _MAX_DISCRETE_VALUES
        for column_index in candidates
    }

    def score_pair(pair: tuple[int, int]) -> float:
        x_bins, y_bins = bins[:, pair].T
        is_present = (x_bins >= 0) & (y_bins >= 0)
        cells = (x_bins * bin_count + y_bins)[is_present]
        discrete_count = sum(is_discrete[column_index] for column_index in pair)
        return (
            _compute_explained_variance(cells, targets[is_present])
            * _DISCRETE_PENALTY**discrete_count
        )

    return max(combinations(candidates, 2), key=score_pair)


def _assign_bins(sample: Dataset, bin_count: int) -> IntArray:
    """Return each value's index among `bin_count` equal-width bins, or -1 if it is missing."""
    low, high = sample.column_ranges.T
    fractions = (sample.X - low) / np.where(high > low, high - low, 1)
    return np.asarray(np.fmax(np.minimum(fractions * bin_count, bin_count - 1), -1), dtype=np.int8)


def _encode_targets(sample: Dataset) -> FloatArray:
    """Return the centered regression target or one-hot classes, shape (rows, targets)."""
    targets = sample.y[:, np.newaxis]
    if sample.task is Task.CLASSIFICATION:
        targets = targets == np.argsort(-sample.count_classes(), kind="stable")[:_MAX_CLASSES]
    return np.asarray(targets - targets.mean(axis=0))


def _select_candidate_columns(bins: IntArray, bin_count: int, targets: FloatArray) -> list[int]:
    """Return the sorted indices of the columns that individually explain the most variance."""
    explained = np.zeros(bins.shape[1])
    for bin_index in range(bin_count):
        is_member = bins == bin_index
        sums = targets.T @ is_member.astype(np.float64)
        explained += (sums**2).sum(axis=0) / is_member.sum(axis=0).clip(1)
    return sorted(np.argsort(-explained, kind="stable")[:_CANDIDATE_COLUMN_COUNT].tolist())


def _compute_explained_variance(cells: IntArray, targets: FloatArray) -> float:
    """Return the between-cell sum of squares, minus its expected value under chance."""
    sizes = np.bincount(cells)
    sums = np.array([np.bincount(cells, target) for target in targets.T])
    between = ((sums**2).sum(axis=0) / sizes.clip(1)).sum()
    occupied_count = np.count_nonzero(sizes)
    within = (targets**2).sum() - between
    return float(between - (occupied_count - 1) * within / max(1, len(cells) - occupied_count))
