"""Cross-validation for many values of k, with one neighbor search per fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Task
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.metrics import (
    Score,
    compute_confusion_matrix,
    score_classification,
    score_regression,
)
from knn_gui.core.model_selection.splits import (
    DEFAULT_FOLD_COUNT,
    Fold,
    Partition,
    SplitConfig,
    split_dataset,
)
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import (
    apply_threshold,
    get_binary_classes,
    predict,
    predict_proba,
)
from knn_gui.core.parallel import map_parallel
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.core.preprocessing.vectorizers import extract_features
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr

# Max examples per fold for the training error; reduced above DEFAULT_FOLD_COUNT folds.
TRAINING_SAMPLE_SIZE = 2000


class BinaryVotes(NamedTuple):
    """Binary vote results, which give the predictions at any threshold without a new search."""

    classes: tuple[int, int]
    majority_predictions: Array  # (ks, tests) majority predictions
    fractions: FloatArray  # (ks, tests) vote fractions of `classes[1]`

    def apply_threshold(self, threshold: float) -> Array:
        predictions = apply_threshold(
            self.majority_predictions, self.fractions, threshold, self.classes
        )
        return predictions.astype(self.majority_predictions.dtype, copy=False)


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The prediction at each k for every test example of a partition, ordered by fold.

    `y_true` and `y_pred` hold indices into `classes` or, for regression, target values.
    """

    partition: Partition
    params: KNNParameters
    ks: tuple[int, ...]
    classes: tuple[str, ...]  # sorted union of the training and test classes
    indices: IntArray  # (tests,) into `partition.test_set`
    fold_indices: IntArray  # (tests,) into `partition.folds`
    y_true: Array  # (tests,)
    y_pred: Array  # (ks, tests)
    baselines: Array  # (folds,) each fold's majority training class, or its training mean
    training: FoldPredictions | None = None  # on training examples; set by `score_training`
    votes: BinaryVotes | None = None  # set by `keep_votes`, for two classes

    @property
    def dataset(self) -> Dataset:
        return self.partition.dataset

    @property
    def is_regression(self) -> bool:
        return self.dataset.task is Task.REGRESSION

    @cached_property
    def fold_losses(self) -> Array:
        """The error counts or, for regression, sums of squared errors, shape (folds, ks)."""
        starts = np.flatnonzero(np.diff(self.fold_indices, prepend=-1))
        sums = [np.add.reduceat(self.compute_losses(row), starts) for row in self.y_pred]
        return np.array(sums).T

    def compute_losses(self, y_pred: Array) -> Array:
        """Return the 0-1 loss or, for regression, the squared error of each of `y_pred`."""
        if self.is_regression:
            return np.asarray(np.square(y_pred - self.y_true))
        return np.asarray(y_pred != self.y_true, dtype=np.intp)

    def sum_losses(self) -> Array:
        """Return `fold_losses` summed over the folds, shape (ks,)."""
        return np.asarray(self.fold_losses.sum(axis=0))

    def compute_error_rates(self) -> FloatArray:
        """Return the error rate or, for regression, the RMSE pooled over folds, shape (ks,)."""
        return self._to_error_rates(self.sum_losses(), len(self.y_true))

    def compute_fold_error_rates(self) -> FloatArray:
        """Return the error rate or, for regression, the RMSE of each fold, shape (folds, ks)."""
        return self._to_error_rates(self.fold_losses, np.bincount(self.fold_indices)[:, np.newaxis])

    @property
    def training_error_rates(self) -> FloatArray | None:
        return None if self.training is None else self.training.compute_fold_error_rates()

    def find_nearest_k(self, k: int) -> int:
        """Return the element of `ks` that is closest to `k`."""
        return min(self.ks, key=lambda candidate_k: abs(candidate_k - k))

    def with_threshold(self, threshold: float) -> FoldPredictions:
        """Return the predictions at `threshold`. Without `votes`, `y_pred` is unchanged."""
        return replace(
            self,
            params=replace(self.params, threshold=threshold),
            y_pred=self.votes.apply_threshold(threshold) if self.votes else self.y_pred,
            training=self.training and self.training.with_threshold(threshold),
        )

    def get_predictions(self, k: int) -> Array:
        return np.asarray(self.y_pred[self.ks.index(k)])

    def score(self, k: int) -> Score:
        return self.score_predictions(self.get_predictions(k))

    def compute_confusion_matrix(self, k: int) -> IntArray:
        """Return the confusion matrix at `k`, indexed [true class, predicted class]."""
        return compute_confusion_matrix(self.y_true, self.get_predictions(k), len(self.classes))

    def score_predictions(self, y_pred: Array) -> Score:
        baseline = self.baselines[self.fold_indices]
        if self.is_regression:
            return score_regression(self.y_true, y_pred, baseline)
        return score_classification(self.y_true, y_pred, baseline, len(self.classes))

    def _to_error_rates(self, losses: Array, counts: int | IntArray) -> FloatArray:
        return np.asarray(np.sqrt(losses / counts) if self.is_regression else losses / counts)


class _FoldResult(NamedTuple):
    indices: IntArray
    y_pred: Array  # majority predictions if `fractions` is not empty
    fractions: FloatArray


def cross_validate(
    dataset: Dataset, params: KNNParameters, split: SplitConfig, ks: Sequence[int]
) -> FoldPredictions:
    """Split `dataset` according to `split`, and predict its test examples at each of `ks`."""
    partition = split_dataset(dataset, replace(split, excluded_columns=params.excluded_columns))
    return score_folds(partition, params, ks)


def score_folds(
    partition: Partition,
    params: KNNParameters,
    ks: Sequence[int],
    score_training: bool = False,
    progress: ProgressCallback = ignore_progress,
    features: Array | None = None,
    keep_votes: bool = False,
) -> FoldPredictions:
    """Fit a model per fold, and predict the fold's test examples at each of `ks`.

    `score_training` also predicts a sample of the training examples. `features` is as in
    `KNNModel`. Raise InputError if a k exceeds `partition.train_size`.
    """
    size = partition.train_size
    if max(ks) > size:
        raise InputError(
            tr("k = {k} is more than the {count} training examples.", k=max(ks), count=size)
        )
    progress(0)
    dataset = partition.dataset
    test_set = partition.test_set
    folds = partition.folds
    if (
        features is None
        and dataset.dataset_type is DatasetType.BITMAPS
        and partition.is_cross_validation
    ):
        features = extract_features(params.vectorizer, dataset.X, scale_progress(progress, 0, 0.3))
        progress = scale_progress(progress, 0.3, 1)

    classes = tuple(sorted({*dataset.classes, *test_set.classes}))
    train_set = dataset.add_classes(classes)
    binary_classes = get_binary_classes(train_set) if keep_votes else None
    results = []
    training_results = []
    baselines = []

    def predict_fold(
        model: KNNModel, indices: IntArray, vectors: Array, progress: ProgressCallback
    ) -> _FoldResult:
        if binary_classes:
            y_pred, fractions = predict_proba(model, params, vectors, ks, progress)
        else:
            y_pred = predict(model, params, vectors, ks, progress)
            fractions = np.empty(0)
        if classes:
            y_pred = y_pred.astype(np.min_scalar_type(len(classes)))
        return _FoldResult(indices, y_pred, fractions)

    def fit_fold(fold: Fold, progress: ProgressCallback) -> KNNModel:
        return KNNModel(train_set, params, fold.held_out, features, progress)

    # Fitting a projection dominates a fold's time, so fit the next folds' models in parallel.
    is_slow_to_fit = features is not None and params.vectorizer is VectorizerName.STROKES
    fold_index = 0
    fitted_models = map_parallel(
        lambda fold: fit_fold(fold, lambda _: progress(fold_index / len(folds))), folds
    )
    for fold_index, fold in enumerate(folds):
        fold_progress = scale_progress(
            progress, fold_index / len(folds), (fold_index + 1) / len(folds)
        )
        model = (
            next(fitted_models)
            if is_slow_to_fit
            else fit_fold(fold, scale_progress(fold_progress, 0, 0.3))
        )
        vectors = model.transform(
            test_set.X[fold.test_indices], scale_progress(fold_progress, 0.3, 0.4)
        )
        search_progress = scale_progress(fold_progress, 0.4, 0.7 if score_training else 1)
        results.append(predict_fold(model, fold.test_indices, vectors, search_progress))
        labels = train_set.y[model.train_indices]
        baselines.append(np.bincount(labels).argmax() if classes else labels.mean())
        if score_training:
            sample = _sample_train_indices(model, fold_index, len(folds))
            training_results.append(
                predict_fold(
                    model, sample, model.get_vectors(sample), scale_progress(fold_progress, 0.7, 1)
                )
            )
        del model  # before the next one is fitted

    def combine_results(results: list[_FoldResult], scored: Dataset) -> FoldPredictions:
        indices = np.concatenate([result.indices for result in results])
        y_pred = np.concatenate([result.y_pred for result in results], axis=1)
        votes = None
        if binary_classes:
            fractions = np.concatenate([result.fractions for result in results], axis=1)
            votes = BinaryVotes(binary_classes, y_pred, fractions)
        return FoldPredictions(
            partition=partition,
            params=params,
            ks=tuple(ks),
            classes=classes,
            indices=indices,
            fold_indices=np.repeat(
                np.arange(len(folds)), [len(result.indices) for result in results]
            ),
            y_true=scored.add_classes(classes).y[indices],
            y_pred=votes.apply_threshold(params.threshold) if votes else y_pred,
            baselines=np.array(baselines),
            votes=votes,
        )

    training_predictions = combine_results(training_results, train_set) if score_training else None
    return replace(combine_results(results, test_set), training=training_predictions)


def _sample_train_indices(model: KNNModel, fold_index: int, fold_count: int) -> IntArray:
    rows = model.train_indices[model.dataset.get_scorable_mask()[model.train_indices]]
    size = max(1, TRAINING_SAMPLE_SIZE * DEFAULT_FOLD_COUNT // max(fold_count, DEFAULT_FOLD_COUNT))
    if len(rows) <= size:
        return rows
    return np.random.default_rng(fold_index).choice(rows, size, replace=False)
