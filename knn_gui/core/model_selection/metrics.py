"""Classification and regression metrics, equivalent to those of `sklearn.metrics`."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class ClassificationScore:
    """The classification metrics for a set of predictions."""

    confusion_matrix: IntArray  # indexed [true class, predicted class]
    baseline_error_count: int  # of always predicting the majority training class

    @property
    def total(self) -> int:
        return int(self.confusion_matrix.sum())

    @property
    def error_count(self) -> int:
        return self.total - int(self.confusion_matrix.trace())

    @property
    def error_rate(self) -> float:
        return self.error_count / self.total

    @property
    def baseline_error_rate(self) -> float:
        return self.baseline_error_count / self.total

    @property
    def balanced_error_rate(self) -> float:
        """The unweighted mean of the error rates of the classes that have test examples."""
        return float(np.nanmean(1 - compute_precision_recall(self.confusion_matrix)[1]))


@dataclass(frozen=True)
class RegressionScore:
    """The regression metrics for a set of predictions."""

    total: int
    rmse: float
    mae: float
    r2: float  # NaN for a single example
    baseline_rmse: float  # of always predicting the training mean


type Score = ClassificationScore | RegressionScore


def score_classification(
    y_true: IntArray, y_pred: IntArray, y_baseline: IntArray, class_count: int
) -> ClassificationScore:
    baseline_error_count = int(np.count_nonzero(y_true != y_baseline))
    return ClassificationScore(
        compute_confusion_matrix(y_true, y_pred, class_count), baseline_error_count
    )


def compute_confusion_matrix(y_true: IntArray, y_pred: IntArray, class_count: int) -> IntArray:
    counts = np.bincount(y_true * class_count + y_pred, minlength=class_count**2)
    return counts.reshape(class_count, class_count)


def score_regression(
    y_true: FloatArray, y_pred: FloatArray, y_baseline: FloatArray
) -> RegressionScore:
    residuals = y_pred - y_true
    mse = float(np.mean(residuals**2))
    variance = float(y_true.var())
    if len(y_true) < 2:
        r2 = math.nan
    elif np.ptp(y_true) and variance:
        r2 = 1 - mse / variance
    else:  # constant target: 1 for exact predictions, else 0, as in scikit-learn
        r2 = float(mse == 0)
    mae = np.abs(residuals).mean()
    baseline_rmse = math.sqrt(np.mean((y_baseline - y_true) ** 2))
    return RegressionScore(len(y_true), math.sqrt(mse), float(mae), r2, baseline_rmse)


def serialize_score(score: Score) -> dict[str, float]:
    """Return the metrics of `score`, keyed by their names in JSON and CSV output."""
    if isinstance(score, RegressionScore):
        return asdict(score)
    return {
        "errors": score.error_count,
        "total": score.total,
        "error_rate": score.error_rate,
        "baseline_error_rate": score.baseline_error_rate,
        "balanced_error_rate": score.balanced_error_rate,
    }


def compute_precision_recall(confusion: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return each class's precision (NaN if never predicted) and recall (NaN if absent)."""
    correct_counts = np.diagonal(confusion)
    with np.errstate(invalid="ignore"):
        return correct_counts / confusion.sum(axis=0), correct_counts / confusion.sum(axis=1)


def compute_roc_curve(is_positive: BoolArray, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the false and true positive rates at each threshold on `scores`, highest first.

    `is_positive` must contain both True and False.
    """
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true_positives = np.append(0, is_positive[order].cumsum()[ends])
    false_positives = np.append(0, ends + 1) - true_positives
    return false_positives / false_positives[-1], true_positives / true_positives[-1]


def compute_auc(x: FloatArray, y: FloatArray) -> float:
    return float(np.diff(x) @ (y[1:] + y[:-1]) / 2)
