"""The kNN hyperparameters. All defaults except `vectorizer` match the book."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from knn_gui.core.knn import METRICS

if TYPE_CHECKING:  # only members referenced in code; a new metric needs no entry here

    class Metric(StrEnum):
        EUCLIDEAN = "euclidean"
        MANHATTAN = "manhattan"
        CHEBYSHEV = "chebyshev"
        COSINE = "cosine"

else:
    Metric = StrEnum("Metric", {name.upper(): name for name in METRICS})


class Weighting(StrEnum):
    EQUAL = "equal"
    DISTANCE = "distance"


class ScalingMethod(StrEnum):
    MINMAX = "minmax"
    STANDARD = "standard"
    NONE = "none"


class TieRule(StrEnum):
    """The rule for equal distances and equal vote totals. See "Ties" in knn.py."""

    ALL = "all"
    BOOK = "book"
    SKLEARN = "sklearn"


class VectorizerName(StrEnum):
    PIXELS = "pixels"
    CENTERED = "centered"
    STROKES = "strokes"


MAJORITY_THRESHOLD = 0.5  # selects the majority vote, with ties broken by the TieRule


@dataclass(frozen=True)
class KNNParameters:
    k: int = 3
    metric: Metric = Metric.EUCLIDEAN
    weights: Weighting = Weighting.EQUAL
    vectorizer: VectorizerName = VectorizerName.STROKES  # bitmaps only
    scale: ScalingMethod = ScalingMethod.MINMAX  # tables only
    excluded_columns: frozenset[int] = frozenset()  # tables only
    ties: TieRule = TieRule.BOOK
    threshold: float = MAJORITY_THRESHOLD  # min vote fraction for the second of two classes


BOOK_PARAMS = KNNParameters(vectorizer=VectorizerName.PIXELS)
