"""Embedding of vectors in a Minkowski space, for the scan and the k-d tree."""

import math

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.knn import Scaling, scale_features, to_unit_vectors
from knn_gui.core.parameters import Metric

_MAX_COORDINATE = 1e15  # keeps sums of squares finite in float32
_MAX_ONE_HOT_VALUES = 1 << 24  # total over all examples
_AXES_PER_CATEGORY = (2, 64)  # min and max limit on a column's one-hot axes


class Embedding:
    """A map from vectors to points: numeric columns are scaled, categorical ones one-hot encoded.

    The distance between points is a lower bound on that between their vectors, which suffices to
    select candidates. Categories may therefore share an axis, and huge values may be clipped.
    """

    def __init__(self, vectors: Array, metric: DistanceMetric, power: float) -> None:
        self.metric = metric
        self.power = power
        self._numeric_columns = np.flatnonzero(~metric.is_category)
        self._category_columns = np.flatnonzero(metric.is_category)
        max_axis_count = _MAX_ONE_HOT_VALUES // (len(vectors) * max(1, len(self._category_columns)))
        category_counts = np.array(
            [vectors[:, column].max() + 1 for column in self._category_columns], np.intp
        )
        self._axis_counts = category_counts.clip(1, np.clip(max_axis_count, *_AXES_PER_CATEGORY))
        self._first_axes = (
            len(self._numeric_columns) + self._axis_counts.cumsum() - self._axis_counts
        )
        self.width = len(self._numeric_columns) + int(self._axis_counts.sum())
        self.combination_count = math.prod(category_counts.tolist())
        # Rounding error grows with the distance from the origin, so center on a sample's median.
        sample = np.sort(vectors[:: len(vectors) // 64 + 1], axis=0).astype(np.float64)
        center = sample[len(sample) // 2]
        max_offset = _MAX_COORDINATE * metric.scale
        self._centering = Scaling(center, metric.scale, metric.is_category)
        self._low = center - max_offset
        self._high = center + max_offset

    def embed_vectors(self, vectors: Array) -> FloatArray:
        """Map `vectors` of shape (n, columns) to points of shape (n, width)."""
        if self.metric.name is Metric.COSINE:
            values = to_unit_vectors(self.metric.clip_queries(vectors), self.metric)
        else:
            values = scale_features(
                np.minimum(np.maximum(vectors, self._low), self._high), self._centering
            )
        if not len(self._category_columns):
            return values
        if self.metric.name is not Metric.COSINE:
            # This value puts two different categories at distance 1.
            values[:, self._category_columns] = 0.5 ** (1 / self.power)
        points = np.zeros((len(vectors), self.width))
        points[:, : len(self._numeric_columns)] = values[:, self._numeric_columns]
        axes = (
            self._first_axes
            + vectors[:, self._category_columns].astype(np.intp) % self._axis_counts
        )
        np.put_along_axis(points, axes, values[:, self._category_columns], axis=1)
        return points

    def compute_search_radius(
        self, distances: FloatArray, points: FloatArray, error: float
    ) -> FloatArray:
        """Return the radius around each of `points` that covers all examples within `distances`.

        `error` is the relative rounding error of the distances between points.
        """
        radius = self.metric.to_minkowski(distances * (1 + knn.TOLERANCE))
        radius = np.minimum(radius, _MAX_COORDINATE * 2 * self.width)
        return np.asarray(radius + error * (radius + np.abs(points).sum(axis=1)) + 1e-18)
