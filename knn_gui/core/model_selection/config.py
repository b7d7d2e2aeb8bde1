"""The inputs of a validation curve, and estimates of its running time."""

from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.datasets.noise import add_matching_noise
from knn_gui.core.model_selection.cross_validation import TRAINING_SAMPLE_SIZE
from knn_gui.core.model_selection.curves import LEARNING_CURVE_POINTS
from knn_gui.core.model_selection.k_selection import EvaluationResult, run_validation
from knn_gui.core.model_selection.splits import (
    DEFAULT_FOLD_COUNT,
    VALIDATION_FOLD_COUNT,
    SplitConfig,
    SplitMethod,
    split_dataset,
)
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback

_LARGE_K_COUNT = 20


@dataclass(frozen=True)
class EvaluationConfig:
    """The inputs of an evaluation. Equal configs give equal results."""

    dataset: Dataset
    params: KNNParameters  # `params.k` is always evaluated
    split: SplitConfig
    max_dense_k: int  # every k from 1 to this is evaluated
    include_large_k: bool  # also evaluate log-spaced k up to the training set size

    def run_validation(self, progress: ProgressCallback) -> EvaluationResult:
        split = replace(self.split, excluded_columns=self.params.excluded_columns)
        if split.test_set is not None:
            split = replace(
                split, test_set=add_matching_noise(split.test_set, self.dataset, progress)
            )
        partition = split_dataset(self.dataset, split, progress)
        max_k = partition.train_size
        ks = {*range(1, self.max_dense_k + 1), self.params.k}
        if self.include_large_k and max_k > self.max_dense_k:
            ks |= set(
                np.geomspace(self.max_dense_k, max_k, _LARGE_K_COUNT).round().astype(int).tolist()
            )
        return run_validation(partition, self.params, sorted(k for k in ks if k <= max_k), progress)

    def estimate_validation_seconds(self) -> float:
        """Estimate the running time, from a fit to single-core timings on a small machine."""
        example_count = len(self.dataset)
        column_count = len(self.dataset.columns)
        fold_count = (
            self.split.fold_count
            if self.split.method is SplitMethod.FOLDS
            else VALIDATION_FOLD_COUNT
        )
        if self.dataset.dataset_type is DatasetType.BITMAPS:
            return fold_count * (0.03 + 1e-4 * example_count)
        query_count = example_count + min(
            example_count * fold_count, TRAINING_SAMPLE_SIZE * min(fold_count, DEFAULT_FOLD_COUNT)
        )
        max_k = example_count if self.include_large_k else max(self.max_dense_k, self.params.k)
        return 0.007 * fold_count + query_count * (
            1e-5 + 2.5e-7 * max_k + 5e-10 * example_count * column_count
        )

    def estimate_learning_curve_seconds(self) -> float:
        # For bitmaps, fitting dominates the time, and it is repeated for each training size.
        is_bitmaps = self.dataset.dataset_type is DatasetType.BITMAPS
        return self._estimate_dense_k_seconds() * (LEARNING_CURVE_POINTS if is_bitmaps else 1.5)

    def estimate_ablation_seconds(self) -> float:
        return self._estimate_dense_k_seconds() * 0.1 * len(self.dataset.original_columns)

    def _estimate_dense_k_seconds(self) -> float:
        return replace(self, include_large_k=False).estimate_validation_seconds()
