"""Training, validation and test splits."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Task
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.duplicates import (
    DuplicateGroups,
    find_duplicates,
    find_imputed_duplicates,
    get_user_added_mask,
)
from knn_gui.core.model_selection.stratification import StratifiedGroups
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.core.row_hashing import hash_rows
from knn_gui.i18n import tr

DEFAULT_FOLD_COUNT = 10
VALIDATION_FOLD_COUNT = 5
# If example count times test fold count exceeds these, validation uses a single hold-out.
_MAX_ROWS_TO_CROSS_VALIDATE = 20_000
_MAX_BITMAPS_TO_CROSS_VALIDATE = 2000
_MAX_VALIDATION_SIZE = 5000
_TARGET_STRATA = 5


class SplitMethod(StrEnum):
    TEST_SET = "test"
    HOLDOUT = "holdout"
    FOLDS = "folds"


@dataclass(frozen=True)
class SplitConfig:
    """The parameters of a split. Equal configs give equal partitions of a dataset."""

    method: SplitMethod
    test_set: Dataset | None = None  # for TEST_SET
    holdout_fraction: float = 0.1  # for HOLDOUT
    in_order: bool = False  # for HOLDOUT
    fold_count: int = DEFAULT_FOLD_COUNT  # for FOLDS
    seed: int = 0
    excluded_columns: frozenset[int] = frozenset()  # ignored when detecting duplicates


@dataclass(frozen=True, eq=False)
class Fold:
    """One train/test split. A test set or a hold-out has exactly one."""

    test_indices: IntArray  # sorted indices into `Partition.test_set`
    held_out: IntArray  # sorted dataset indices that are excluded from training


@dataclass(frozen=True, eq=False)
class Partition:
    """The folds that `split` produces for `dataset`."""

    dataset: Dataset
    split: SplitConfig
    test_set: Dataset  # the separate test set, or else `dataset`
    folds: tuple[Fold, ...]
    duplicates: DuplicateGroups
    overlap_count: int = 0  # test examples equal to a training example (test set or in-order split)

    @property
    def is_cross_validation(self) -> bool:
        return len(self.folds) > 1

    @property
    def train_size(self) -> int:
        """The smallest training set size of any fold, which is the maximum k."""
        return len(self.dataset) - max(len(fold.held_out) for fold in self.folds)


def get_default_split(dataset: Dataset) -> SplitConfig:
    if dataset.test is not None:
        return SplitConfig(SplitMethod.TEST_SET, dataset.test)
    return SplitConfig(
        SplitMethod.FOLDS,
        fold_count=max(2, min(DEFAULT_FOLD_COUNT, int(dataset.get_scorable_mask().sum()))),
    )


def split_dataset(
    dataset: Dataset, split: SplitConfig, progress: ProgressCallback = ignore_progress
) -> Partition:
    """Partition `dataset`, with at most one fold per duplicate group.

    Raise InputError if `split` would leave a training or test set empty.
    """
    duplicates = find_duplicates(dataset, split.excluded_columns, progress)
    if split.method is SplitMethod.TEST_SET and split.test_set is not None:
        return _split_by_test_set(dataset, split, split.test_set, duplicates, progress)
    rows = np.flatnonzero(duplicates.is_testable)
    holdout_size = round(split.holdout_fraction * len(rows))
    if split.method is SplitMethod.FOLDS:
        count = int(dataset.get_scorable_mask().sum())
        if not 2 <= split.fold_count <= count:
            message = tr("Cannot make {folds} folds from {count} examples.")
            raise InputError(message.format(folds=split.fold_count, count=count))
    elif not 0 < holdout_size < len(rows):
        message = tr(
            "Holding out {fraction:g} of {count} examples leaves none to test or none to train on."
        )
        raise InputError(message.format(fraction=split.holdout_fraction, count=len(rows)))
    elif split.in_order:
        return _split_in_order(dataset, split, rows[:holdout_size], duplicates)
    groups = StratifiedGroups(
        rows, _compute_strata(dataset, rows), duplicates.original_indices, split.seed
    )
    if len(groups) < 2:
        raise InputError(tr("All the examples are copies of one, which leaves none to test on."))
    is_folds = split.method is SplitMethod.FOLDS
    parts = (
        groups.split_folds(min(split.fold_count, len(groups)))
        if is_folds
        else [groups.split_holdout(holdout_size)]
    )
    folds = []
    for part in parts:
        progress(0)
        folds.append(Fold(part, duplicates.expand_held_out(part)))
    return Partition(dataset, split, dataset, tuple(folds), duplicates)


def split_for_validation(partition: Partition, fold: Fold) -> Partition | None:
    """Split the training set of `fold` for validation. Return None if it is too small."""
    dataset = partition.dataset
    duplicates = partition.duplicates
    rows = np.setdiff1d(np.flatnonzero(duplicates.is_testable), fold.held_out, assume_unique=True)
    groups = StratifiedGroups(
        rows, _compute_strata(dataset, rows), duplicates.original_indices, partition.split.seed
    )
    if len(groups) < 2:
        return None
    is_bitmaps = dataset.dataset_type is DatasetType.BITMAPS
    max_size = _MAX_BITMAPS_TO_CROSS_VALIDATE if is_bitmaps else _MAX_ROWS_TO_CROSS_VALIDATE
    if len(dataset) * len(partition.folds) <= max_size:
        parts = groups.split_folds(min(VALIDATION_FOLD_COUNT, len(groups)))
    else:
        parts = [
            groups.split_holdout(min(len(rows) // VALIDATION_FOLD_COUNT + 1, _MAX_VALIDATION_SIZE))
        ]
    folds = (
        Fold(part, np.union1d(fold.held_out, duplicates.expand_held_out(part))) for part in parts
    )
    return replace(partition, test_set=dataset, folds=tuple(folds), overlap_count=0)


def _compute_strata(dataset: Dataset, rows: IntArray) -> IntArray:
    """Return each example's stratum: its class, or its bin among the target quantiles of `rows`."""
    if dataset.task is Task.CLASSIFICATION:
        return dataset.y
    if not len(rows):
        return np.zeros(len(dataset), dtype=np.intp)
    edges = np.quantile(dataset.y[rows], np.arange(1, _TARGET_STRATA) / _TARGET_STRATA)
    return np.searchsorted(edges, dataset.y)


def _split_by_test_set(
    dataset: Dataset,
    split: SplitConfig,
    test: Dataset,
    duplicates: DuplicateGroups,
    progress: ProgressCallback,
) -> Partition:
    """Return one fold for the unmodified `test`. Hold out user-added examples that are in it."""
    without_noise = dataset.drop_noise_columns(), test.drop_noise_columns()
    train_hashes, test_hashes = (
        hash_rows(part.X, split.excluded_columns, progress) for part in without_noise
    )
    imputed_indices, incomplete = find_imputed_duplicates(*without_noise)
    train_hashes[imputed_indices] = test_hashes[incomplete]
    added = np.flatnonzero(get_user_added_mask(dataset))
    taught = added[np.isin(train_hashes[added], test_hashes)]
    overlap_count = int(np.isin(test_hashes, np.delete(train_hashes, taught)).sum())
    return Partition(
        dataset, split, test, (Fold(np.arange(len(test)), taught),), duplicates, overlap_count
    )


def _split_in_order(
    dataset: Dataset, split: SplitConfig, first_rows: IntArray, duplicates: DuplicateGroups
) -> Partition:
    """Return one fold that tests `first_rows`. Their duplicates in the file stay in training."""
    related = duplicates.expand_held_out(first_rows)
    held_out = np.union1d(first_rows, related[~duplicates.is_testable[related]])
    train_groups = np.delete(duplicates.first_equal_indices, held_out)
    overlap_count = int(np.isin(duplicates.first_equal_indices[first_rows], train_groups).sum())
    return Partition(
        dataset, split, dataset, (Fold(first_rows, held_out),), duplicates, overlap_count
    )
