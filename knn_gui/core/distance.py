"""A metric from knn.py combined with its fitted feature scaling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.knn import Scaling, scale_features
from knn_gui.core.parameters import Metric

_MAX_SCALED_VALUE = 1e150  # keeps sums of squared scaled values finite
_MIN_SAFE_SCALE = 1e-45  # above this scale, no valid table value exceeds _MAX_SCALED_VALUE
# From this column count on, numpy's summation order depends on the memory layout.
_MIN_ROW_MAJOR_WIDTH = 8
_MINKOWSKI_POWERS = {
    Metric.EUCLIDEAN: 2,
    Metric.MANHATTAN: 1,
    Metric.CHEBYSHEV: np.inf,
    Metric.COSINE: 2,
}


@dataclass(frozen=True, eq=False)
class DistanceMetric(Scaling):
    name: Metric

    @classmethod
    def create_unscaled(cls, name: Metric, width: int) -> DistanceMetric:
        """Return the metric `name` for `width` numeric features, with identity scaling."""
        return cls(np.zeros(width), np.ones(width), np.zeros(width, dtype=np.bool_), name)

    @property
    def power(self) -> float | None:
        """The Minkowski p with the same ranking, or None, which forces brute-force search."""
        return _MINKOWSKI_POWERS.get(self.name)

    def compute_distances(self, X: Array, queries: Array) -> FloatArray:
        """Return the distances between `X` and `queries`, broadcast over (..., features).

        The distance of a pair is bit-identical for any batch shape and memory layout.
        """
        function = knn.METRICS[self.name]
        distances = function(_to_fast_layout(X), self.clip_queries(_to_fast_layout(queries)), self)
        if X.dtype == np.bool_ and self.name is Metric.COSINE:
            return distances.round(12)  # mathematically equal distances must compare equal
        return distances

    def to_minkowski(self, distances: FloatArray) -> FloatArray:
        """Return `distances` in a form that satisfies the triangle inequality.

        Cosine distances become chord lengths between unit vectors. Others are unchanged.
        """
        return np.sqrt(2 * distances) if self.name is Metric.COSINE else distances

    def scale_vectors(self, vectors: Array) -> FloatArray:
        return scale_features(self.clip_queries(vectors), self)

    def clip_queries(self, queries: Array) -> Array:
        """Clip `queries` to the range in which their distances are finite."""
        if not self._may_overflow:
            return queries
        max_offset = _MAX_SCALED_VALUE * np.minimum(self.scale, 1)
        return np.asarray(np.clip(queries, self.offset - max_offset, self.offset + max_offset))

    @cached_property
    def _may_overflow(self) -> bool:
        return bool((self.scale < _MIN_SAFE_SCALE).any())


def _to_fast_layout(vectors: Array) -> FloatArray:
    """Return `vectors` as float64, column-major if narrow: numpy is slow along a short axis."""
    if vectors.shape[-1] >= _MIN_ROW_MAJOR_WIDTH or vectors.ndim < 2:
        return np.ascontiguousarray(vectors, np.float64)
    last_axis = vectors.ndim - 1
    column_major = np.ascontiguousarray(vectors.transpose(last_axis, *range(last_axis)), np.float64)
    return column_major.transpose(*range(1, last_axis + 1), 0)
