"""Selection of k on validation data, and its evaluation on independent test data.

The minimum of many validation errors is an optimistically biased estimate of the generalization
error. With a test set or a hold-out, k is therefore selected within the training set. With folds,
every example contributes to the selection, so it is repeated within each fold's training set and
tested on that fold (nested cross-validation).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import FoldPredictions, score_folds
from knn_gui.core.model_selection.metrics import Score
from knn_gui.core.model_selection.splits import Partition, SplitConfig, split_for_validation
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.i18n import tr


@dataclass(frozen=True, eq=False)
class KSelection:
    """The selected k, its validation predictions, and the test score of the selection procedure."""

    k: int  # the first with the lowest validation error
    validation: FoldPredictions
    inner_partitions: tuple[Partition, ...]  # the validation split of each fold's training set
    fold_ks: tuple[int, ...]  # the k selected for each test fold
    test_score: Score


@dataclass(frozen=True, eq=False)
class EvaluationResult:
    """The validation predictions for a partition and, after `run_test`, the test predictions."""

    partition: Partition
    ks: tuple[int, ...]  # `validation` omits those that exceed its smaller training set
    validation: FoldPredictions  # never includes examples of a test set or hold-out
    test: FoldPredictions | None = None  # for `partition.folds`, at each of `ks`
    selection: KSelection | None = None

    @property
    def dataset(self) -> Dataset:
        return self.partition.dataset

    @property
    def split(self) -> SplitConfig:
        return self.partition.split

    @property
    def fold_predictions(self) -> FoldPredictions:
        """`test` if it is available, else `validation`."""
        return self.test or self.validation


def find_best_k(validation: FoldPredictions) -> int:
    """Return the first k with the lowest validation error."""
    return validation.ks[int(validation.sum_losses().argmin())]


def run_validation(
    partition: Partition,
    params: KNNParameters,
    ks: Sequence[int],
    progress: ProgressCallback = ignore_progress,
) -> EvaluationResult:
    """Compute the validation and training errors, without using a test set or hold-out.

    Raise InputError if there are too few training examples for all of `ks`.
    """
    validation_partition: Partition | None = partition
    if not partition.is_cross_validation:
        validation_partition = split_for_validation(partition, partition.folds[0])
    max_k = 0 if validation_partition is None else validation_partition.train_size
    usable_ks = [k for k in ks if k <= max_k]
    if validation_partition is None or not usable_ks:
        raise InputError(tr("There are too few training examples to choose k on."))
    validation = score_folds(
        validation_partition, params, usable_ks, True, progress, keep_votes=True
    )
    return EvaluationResult(partition, tuple(ks), validation)


def run_test(
    result: EvaluationResult, progress: ProgressCallback = ignore_progress
) -> EvaluationResult:
    """Return `result` with `test` set. Cross-validation reuses the validation predictions."""
    if result.partition.is_cross_validation:
        return replace(result, test=result.validation)
    test = score_folds(result.partition, result.validation.params, result.ks, True, progress)
    return replace(result, test=test)


def select_k(
    fold_predictions: FoldPredictions,
    progress: ProgressCallback = ignore_progress,
    validation: FoldPredictions | None = None,
) -> KSelection | None:
    """Select k from `fold_predictions.ks`. Return None if there are too few examples to validate.

    `validation` is the precomputed `EvaluationResult.validation`, if available.
    """
    outer = fold_predictions.partition
    inner = []
    for fold in outer.folds:
        progress(0)
        validation_partition = split_for_validation(outer, fold)
        if validation_partition is None:
            return None
        inner.append(validation_partition)
    combined = replace(
        inner[0], folds=tuple(fold for partition in inner for fold in partition.folds)
    )
    max_k = combined.train_size
    ks = [k for k in fold_predictions.ks if k <= max_k]
    if not ks:
        return None
    if validation is None or outer.is_cross_validation:
        validation = score_folds(combined, fold_predictions.params, ks, progress=progress)
    starts = np.cumsum([0, *(len(partition.folds) for partition in inner[:-1])])
    fold_ks = [ks[best] for best in np.add.reduceat(validation.fold_losses, starts).argmin(axis=1)]
    rows = np.array([fold_predictions.ks.index(k) for k in fold_ks])[fold_predictions.fold_indices]
    test_score = fold_predictions.score_predictions(
        fold_predictions.y_pred[rows, np.arange(len(rows))]
    )
    if outer.is_cross_validation:
        validation = fold_predictions
    return KSelection(find_best_k(validation), validation, tuple(inner), tuple(fold_ks), test_score)
