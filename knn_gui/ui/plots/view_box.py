"""The visible data range of a plot, and its aspect ratio."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from knn_gui.core.array_types import FloatArray
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.ui.plots.axes import CoordinateTransform

# Relative to the center's magnitude. Below this, adjacent pixels could map to the same float.
_MIN_RELATIVE_SPAN = 1e-12
_MAX_SPAN = 1e102


@dataclass(frozen=True, eq=False)
class ViewBox:
    """The minimum visible data range. Each array has shape (2,), for x and y."""

    center: FloatArray
    span: FloatArray
    units: FloatArray | None  # x and y lengths that get equal pixel lengths; None for any aspect

    @classmethod
    def from_points(cls, points: FloatArray, units: FloatArray | None, margin: float) -> ViewBox:
        """Return the bounds of the (n, 2) `points`, ignoring NaN.

        `margin` is the fraction of the span that is added on each side.
        """
        low = np.nan_to_num(np.fmin.reduce(points, axis=0, initial=np.nan))
        high = np.nan_to_num(np.fmax.reduce(points, axis=0, initial=np.nan))
        span = (high - low) * (1 + 2 * margin)
        if units is None or not span.any():
            span = np.where(span > 0, span, np.maximum(1.0, np.abs(low) / 10))
        return cls((low + high) / 2, span, units)

    def zoom_about(self, factor: float, anchor: FloatArray) -> ViewBox:
        """Scale the span by `factor` about `anchor`. Return `self` if the span is out of range."""
        span = self.span * factor
        if span.max() > _MAX_SPAN or span.max() < 1 / _MAX_SPAN:
            return self
        return ViewBox(anchor + (self.center - anchor) * factor, span, self.units)

    def create_transform(self, rect: QRectF) -> CoordinateTransform:
        span = self.span
        if self.units is not None:
            pixels = np.array([rect.width(), rect.height()])
            span = (span / self.units / pixels).max() * self.units * pixels
        span = np.maximum(span, np.abs(self.center) * _MIN_RELATIVE_SPAN + 1 / _MAX_SPAN)
        left, bottom = self.center - span / 2
        right, top = self.center + span / 2
        return CoordinateTransform(rect, (left, bottom), (right, top))


def get_planar_indices(query_result: QueryResult | None, axes: tuple[int, int]) -> list[int] | None:
    """Return the indices of `axes` in the feature vector.

    Return None unless they are the only active features and both are numeric.
    """
    preprocessor = query_result.model.preprocessor if query_result else None
    if (
        preprocessor is None
        or sorted(axes) != preprocessor.active_columns.tolist()
        or preprocessor.metric.is_category.any()
    ):
        return None
    return [0, 1] if axes[0] < axes[1] else [1, 0]


def get_aspect_units(query_result: QueryResult | None, axes: tuple[int, int]) -> FloatArray | None:
    """Return the `ViewBox.units` that draw equal distances at equal length, or None.

    The conditions are those of `get_planar_indices`.
    """
    indices = get_planar_indices(query_result, axes)
    if query_result is None or indices is None:
        return None
    return query_result.model.metric.scale[indices]
