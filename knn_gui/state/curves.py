"""Validation curves that are saved for comparison. They hold no reference to their dataset."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from knn_gui.core.model_selection.k_selection import EvaluationResult
from knn_gui.core.model_selection.metrics import RegressionScore, Score
from knn_gui.core.model_selection.splits import SplitConfig
from knn_gui.core.parameters import KNNParameters

MAX_SAVED_CURVES = 20
MAX_OVERLAID_CURVES = 4


class ScoreSummary(NamedTuple):
    error: float  # the error rate or, for regression, the RMSE
    baseline_error: float
    balanced_error: float | None = None  # None for regression
    mae: float | None = None  # None for classification
    r2: float | None = None  # None for classification, or if undefined


@dataclass(frozen=True)
class RunSummary:
    """The inputs of an evaluation that the legend names."""

    dataset_name: str
    example_count: int
    noise_column_count: int
    params: KNNParameters  # with k = 1, since a curve covers many k
    split: SplitConfig  # with the actual `fold_count`, and without `test_set`
    test_count: int | None  # the size of the separate test set, if there is one


@dataclass(frozen=True)
class SavedCurve:
    run: RunSummary
    ks: tuple[int, ...]
    error_rates: tuple[float, ...]  # the validation error for each of `ks`
    test_score: ScoreSummary | None = None  # of the k selected by validation
    is_overlaid: bool = True

    def is_same_run(self, other: SavedCurve | None) -> bool:
        """Return whether `other` has the same inputs, and the same error at each common k."""
        if other is None or self.run != other.run:
            return False
        other_rates = dict(zip(other.ks, other.error_rates, strict=True))
        return all(
            math.isclose(rate, other_rates.get(k, rate))
            for k, rate in zip(self.ks, self.error_rates, strict=True)
        )


def summarize_score(score: Score) -> ScoreSummary:
    if isinstance(score, RegressionScore):
        r2 = score.r2 if math.isfinite(score.r2) else None
        return ScoreSummary(score.rmse, score.baseline_rmse, mae=score.mae, r2=r2)
    return ScoreSummary(score.error_rate, score.baseline_error_rate, score.balanced_error_rate)


def summarize_run(result: EvaluationResult) -> RunSummary:
    dataset = result.dataset
    split = result.split
    return RunSummary(
        dataset.name,
        len(dataset),
        len(dataset.columns) - len(dataset.original_columns),
        replace(result.validation.params, k=1),
        replace(
            split,
            test_set=None,
            fold_count=len(result.partition.folds),
            excluded_columns=frozenset(),
        ),
        None if split.test_set is None else len(split.test_set),
    )


def create_curve(result: EvaluationResult) -> SavedCurve:
    return SavedCurve(
        summarize_run(result),
        result.validation.ks,
        tuple(result.validation.compute_error_rates().tolist()),
        summarize_score(result.selection.test_score) if result.selection else None,
    )


def select_overlaid_curves(
    curves: Iterable[SavedCurve], current: SavedCurve | None
) -> list[SavedCurve]:
    """Return the first `MAX_OVERLAID_CURVES` overlaid `curves`, other than `current`."""
    overlaid = [curve for curve in curves if curve.is_overlaid and not curve.is_same_run(current)]
    return overlaid[:MAX_OVERLAID_CURVES]
