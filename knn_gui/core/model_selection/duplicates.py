"""Detection of duplicate examples, so that a split can keep each group in one fold.

Testing on a duplicate of a training example leaks its label. Equal bitmaps are always duplicates.
Equal table rows are duplicates only if they are much more frequent than expected by chance.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.datasets.dataset import ADDED_SOURCE, TAUGHT_SOURCE, Dataset, DatasetType
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.core.row_hashing import hash_rows

# Equal rows are duplicates if the ratio of observed to expected equal pairs exceeds this.
_MIN_RATIO_TO_CHANCE = 5
# Low-cardinality columns are often correlated (e.g. feathers and eggs), so they need a higher one.
_MIN_RATIO_AT_LOW_CARDINALITY = 1000
_MAX_LOW_CARDINALITY = 10


@dataclass(frozen=True, eq=False)
class DuplicateGroups:
    """The duplicate groups of a dataset. Each array has one entry per example."""

    first_equal_indices: (
        IntArray  # index of the first example with equal values in the enabled columns
    )
    original_indices: IntArray  # index of the first example of its duplicate group, possibly itself
    is_testable: BoolArray  # False if generated, or added by the user and equal to an earlier one

    @property
    def duplicate_count(self) -> int:
        """The number of testable examples that duplicate an earlier example."""
        return int(
            (
                self.is_testable & (self.original_indices != np.arange(len(self.original_indices)))
            ).sum()
        )

    def expand_held_out(self, test_indices: IntArray) -> IntArray:
        """Return `test_indices` plus their duplicates and equal untestable examples, sorted."""
        is_duplicate = np.isin(
            self.original_indices, self.original_indices[test_indices], kind="table"
        )
        is_equal = np.isin(
            self.first_equal_indices, self.first_equal_indices[test_indices], kind="table"
        )
        return np.flatnonzero(is_duplicate | (is_equal & ~self.is_testable))


def find_duplicates(
    dataset: Dataset,
    excluded_columns: Collection[int] = (),
    progress: ProgressCallback = ignore_progress,
) -> DuplicateGroups:
    """Return the duplicate groups of `dataset`. Like the model, ignore `excluded_columns`."""
    dataset = dataset.drop_noise_columns()  # noise would make duplicates distinct
    all_indices = np.arange(len(dataset))
    hashes = hash_rows(dataset.X, excluded_columns, progress)
    imputed_indices, incomplete = find_imputed_duplicates(dataset, dataset)
    hashes[imputed_indices] = hashes[incomplete]
    first_equal = original = _find_first_equal(hashes)
    if dataset.dataset_type is not DatasetType.BITMAPS and not _has_excess_equal_rows(
        dataset, excluded_columns, first_equal
    ):
        # The excluded columns can still identify the true duplicates among the equal rows.
        original = (
            find_duplicates(dataset, (), progress).original_indices
            if excluded_columns
            else all_indices
        )
    is_added_again = get_user_added_mask(dataset) & (first_equal != all_indices)
    return DuplicateGroups(first_equal, original, dataset.get_scorable_mask() & ~is_added_again)


def get_user_added_mask(dataset: Dataset) -> BoolArray:
    return dataset.get_source_mask(TAUGHT_SOURCE) | dataset.get_source_mask(ADDED_SOURCE)


def find_imputed_duplicates(dataset: Dataset, test_set: Dataset) -> tuple[list[int], list[int]]:
    """Match user-added rows to rows of `test_set` that are equal apart from missing values.

    Return the paired indices into `dataset` and into `test_set`. The query form shows a test row
    with its missing values imputed, so a user adds the row with those values.
    """
    added = np.flatnonzero(dataset.get_source_mask(ADDED_SOURCE))
    if dataset.dataset_type is DatasetType.BITMAPS or not len(added):
        return [], []
    is_missing = np.isnan(test_set.X)
    incomplete = np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1))
    rows = test_set.X[incomplete]
    is_missing = is_missing[incomplete]
    is_original = ~get_user_added_mask(test_set)
    imputed_indices = []
    matched_indices = []
    for index in added.tolist():
        row = dataset.X[index]
        matches = incomplete[((rows == row) | is_missing).all(axis=1)]
        # An exact match takes precedence over an imputed one.
        if len(matches) and not (row == test_set.X).all(axis=1)[is_original].any():
            imputed_indices.append(index)
            matched_indices.append(int(matches[0]))
    return imputed_indices, matched_indices


def _find_first_equal(hashes: Array) -> IntArray:
    if np.diff(np.sort(hashes)).all():
        return np.arange(len(hashes))
    _, unique_indices, inverse_indices = np.unique(hashes, return_index=True, return_inverse=True)
    return unique_indices[inverse_indices]


def _has_excess_equal_rows(
    dataset: Dataset, excluded_columns: Collection[int], first_equal: IntArray
) -> bool:
    """Return whether far more rows are equal than expected for independent columns."""
    observed_fraction = _compute_equal_pair_fraction(np.bincount(first_equal))
    if not observed_fraction:
        return True
    active_columns = [
        index for index in range(len(dataset.columns)) if index not in excluded_columns
    ]
    expected_fraction = 1.0
    has_high_cardinality = False
    for index in active_columns:
        values, counts = np.unique(dataset.X[:, index], return_counts=True)
        expected_fraction *= _compute_equal_pair_fraction(counts)
        if len(values) > _MAX_LOW_CARDINALITY:
            has_high_cardinality = True
            if len(active_columns) == 1 and not dataset.columns[index].is_category:
                expected_fraction *= _estimate_occupancy(values)
        if observed_fraction > expected_fraction * (
            _MIN_RATIO_TO_CHANCE if has_high_cardinality else _MIN_RATIO_AT_LOW_CARDINALITY
        ):
            return True
    return False


def _compute_equal_pair_fraction(counts: IntArray) -> float:
    """Return the fraction of pairs that are equal, given each distinct value's count."""
    total = int(counts.sum())
    return int((counts * (counts - 1)).sum()) / max(1, total * (total - 1))


def _estimate_occupancy(values: FloatArray) -> float:
    """Estimate the fraction of the values possible at a column's precision that occur in it.

    `values` is sorted and unique. With a single column, the observed and expected fractions of
    equal pairs are the same, so low occupancy is the only evidence of duplicates.
    """
    gaps = np.diff(values[~np.isnan(values)])
    return float(gaps.min() / np.median(gaps))
