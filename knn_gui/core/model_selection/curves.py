"""Learning curves and feature ablation."""

from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.model_selection.cross_validation import FoldPredictions, score_folds
from knn_gui.core.model_selection.duplicates import find_duplicates
from knn_gui.core.model_selection.splits import Fold, Partition
from knn_gui.core.preprocessing.vectorizers import extract_features
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress

LEARNING_CURVE_POINTS = 7
_MIN_TRAIN_SIZE = 5


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The errors at one `k` by training set size. Each array has shape (sizes,)."""

    k: int
    train_sizes: IntArray
    validation_errors: FloatArray
    validation_std: FloatArray  # standard deviation of the validation error across folds
    training_errors: FloatArray


@dataclass(frozen=True, eq=False)
class FeatureAblation:
    """The validation error at one `k` with each of `columns` excluded in turn."""

    k: int
    full_error: float
    columns: tuple[int, ...]
    errors: FloatArray  # (columns,)


def compute_learning_curve(
    validation: FoldPredictions, k: int, progress: ProgressCallback = ignore_progress
) -> LearningCurve:
    """Refit each fold on training subsets of increasing size, with the same test examples."""
    partition = validation.partition
    params = validation.params
    dataset = validation.dataset
    max_size = partition.train_size
    min_size = min(max_size, max(k, _MIN_TRAIN_SIZE, max_size // 100))
    sizes = np.unique(
        np.geomspace(min_size, max_size, LEARNING_CURVE_POINTS).round().astype(np.intp)
    )
    features = None
    if dataset.dataset_type is DatasetType.BITMAPS:
        features = extract_features(params.vectorizer, dataset.X, scale_progress(progress, 0, 0.2))
        progress = scale_progress(progress, 0.2, 1)
    shuffled = np.random.default_rng(partition.split.seed).permutation(len(dataset))
    points = []
    for step_index, size in enumerate(sizes):
        folds = []
        for fold in partition.folds:
            progress(step_index / len(sizes))
            unused = shuffled[~np.isin(shuffled, fold.held_out, kind="table")][size:]
            folds.append(Fold(fold.test_indices, np.sort(np.concatenate([fold.held_out, unused]))))
        step_progress = scale_progress(
            progress, step_index / len(sizes), (step_index + 1) / len(sizes)
        )
        reduced_partition = replace(partition, folds=tuple(folds))
        result = score_folds(reduced_partition, params, [k], True, step_progress, features)
        training_error = result.training.compute_error_rates()[0] if result.training else np.nan
        points.append(
            (
                result.compute_error_rates()[0],
                result.compute_fold_error_rates().std(),
                training_error,
            )
        )
    return LearningCurve(k, sizes, *np.transpose(points))


def compute_feature_ablation(
    validation: FoldPredictions, k: int, progress: ProgressCallback = ignore_progress
) -> FeatureAblation:
    """Score the same test examples with each enabled original column excluded in turn.

    Noise columns are not ablated. A column is skipped if the duplicates that its exclusion
    creates leave fewer than `k` training examples.
    """
    params = validation.params
    column_indices = [
        column_index
        for column_index in range(len(validation.dataset.original_columns))
        if column_index not in params.excluded_columns
    ]
    errors = {}
    for step_index, column_index in enumerate(column_indices):
        step_progress = scale_progress(
            progress, step_index / len(column_indices), (step_index + 1) / len(column_indices)
        )
        excluded_columns = params.excluded_columns | {column_index}
        partition = _hold_out_new_duplicates(
            validation.partition, excluded_columns, scale_progress(step_progress, 0, 0.1)
        )
        if k <= partition.train_size:
            reduced_params = replace(params, excluded_columns=excluded_columns)
            result = score_folds(
                partition, reduced_params, [k], progress=scale_progress(step_progress, 0.1, 1)
            )
            errors[column_index] = result.compute_error_rates()[0]
    full_error = float(validation.compute_error_rates()[validation.ks.index(k)])
    return FeatureAblation(k, full_error, tuple(errors), np.array(list(errors.values())))


def _hold_out_new_duplicates(
    partition: Partition, excluded_columns: frozenset[int], progress: ProgressCallback
) -> Partition:
    """Return `partition` with the test rows' duplicates under `excluded_columns` held out."""
    duplicates = find_duplicates(partition.dataset, excluded_columns, progress)
    folds = (
        Fold(
            fold.test_indices,
            np.union1d(fold.held_out, duplicates.expand_held_out(fold.test_indices)),
        )
        for fold in partition.folds
    )
    return replace(partition, folds=tuple(folds))
