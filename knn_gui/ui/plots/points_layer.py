"""Scatter plot layer that caches the axes and points in a pixmap."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.engine.decision_regions import compute_color_indices
from knn_gui.ui.class_styles import ClassStyle, get_example_style, get_marker_styles
from knn_gui.ui.plots.axes import CoordinateTransform, Ticks, compute_ticks, draw_axes
from knn_gui.ui.plots.markers import get_point_radius
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.painting import create_blank_pixmap
from knn_gui.ui.widgets.throttle import Throttle

_MIN_OPACITY = 0.13
_OPACITY_STEPS = 8


@dataclass(frozen=True, eq=False)
class PlottedPoints:
    """The examples that a scatter plot draws."""

    dataset: Dataset  # provides their labels
    axis_columns: tuple[Column, Column]
    indices: IntArray  # (n,) into `dataset`
    coordinates: FloatArray  # (n, 2) in data units; NaN for a missing value
    proximity: FloatArray  # (n,) from 0 (faintest) to 1 (opaque)


class PointsLayer:
    def __init__(self, plot: QWidget) -> None:
        self._plot = plot
        self._pixmap = QPixmap()
        self._cache_key: object = None
        self._requested_levels = b""
        self._repaint_throttle = Throttle(plot, self._invalidate_cache)

    def draw(
        self,
        painter: QPainter,
        transform: CoordinateTransform,
        points: PlottedPoints,
        dragged_index: int | None,
    ) -> None:
        """Draw the axes and `points`. Example `dragged_index` is drawn outside the cache."""
        plot = self._plot
        dataset = points.dataset
        columns = points.axis_columns
        styles = get_marker_styles(dataset)
        radius = get_point_radius(len(points.indices))
        is_dragged = points.indices == dragged_index
        is_static = ~is_dragged & ~np.isnan(points.coordinates).any(axis=1)
        levels = np.rint(points.proximity * _OPACITY_STEPS).astype(np.intp)
        colors = compute_color_indices(dataset, dataset.y[points.indices[is_static]])
        content = points.coordinates[is_static], colors, levels[is_static]
        appearance = transform, plot.size(), plot.devicePixelRatioF(), get_theme(), styles, columns

        def draw_static_points(layer: QPainter) -> None:
            draw_axes(
                layer,
                transform,
                compute_column_ticks(transform, 0, columns[0]),
                compute_column_ticks(transform, 1, columns[1]),
            )
            layer.setClipRect(transform.rect)
            _draw_points(layer, transform, styles, radius, *content)

        if get_theme().is_printing:
            draw_static_points(painter)
            painter.setOpacity(1)
        else:
            *point_bytes, requested_levels = (array.tobytes() for array in content)
            # Opacity changes are throttled, so that moving a slider does not redraw every point.
            if requested_levels != self._requested_levels:
                self._requested_levels = requested_levels
                self._repaint_throttle.start()
            cache_key = appearance, point_bytes
            if cache_key != self._cache_key:
                self._repaint_throttle.stop()
                self._pixmap = create_blank_pixmap(plot, plot.size())
                self._cache_key = cache_key
                with QPainter(self._pixmap) as layer:
                    draw_static_points(layer)
            painter.drawPixmap(0, 0, self._pixmap)
        for index, point in zip(
            points.indices[is_dragged], points.coordinates[is_dragged], strict=True
        ):
            get_example_style(dataset, index).draw_marker(
                painter, transform.to_point(*point), radius
            )

    def _invalidate_cache(self) -> None:
        self._cache_key = None
        self._plot.update()


def _draw_points(
    painter: QPainter,
    transform: CoordinateTransform,
    styles: tuple[ClassStyle, ...],
    radius: float,
    points: FloatArray,
    colors: IntArray,
    levels: IntArray,
) -> None:
    is_printing = get_theme().is_printing
    pixel_ratio = painter.device().devicePixelRatio()
    # Copying a sprite is much faster than filling a path, but exported figures need vector shapes.
    sprites = {
        color: styles[color].create_sprite(radius, pixel_ratio) for color in set(colors.tolist())
    }
    centers = transform.to_pixels(points)
    box = transform.rect.adjusted(-radius, -radius, radius, radius)
    is_inside = np.all(
        (centers > (box.left(), box.top())) & (centers < (box.right(), box.bottom())), axis=1
    )
    positions = centers if is_printing else np.rint(centers - 1.5 * radius).astype(np.intp)
    for level in range(_OPACITY_STEPS + 1):  # faintest first, so that opaque points are on top
        painter.setOpacity(_MIN_OPACITY + (1 - _MIN_OPACITY) * level / _OPACITY_STEPS)
        mask = is_inside & (levels == level)
        for (x, y), color in zip(positions[mask].tolist(), colors[mask].tolist(), strict=True):
            if is_printing:
                styles[color].draw_marker(painter, QPointF(x, y), radius)
            else:
                painter.drawPixmap(x, y, sprites[color])


def compute_column_ticks(transform: CoordinateTransform, axis: int, column: Column) -> Ticks:
    """Return the ticks of `column` on the x axis (`axis=0`) or the y axis (`axis=1`)."""
    low = transform.low[axis]
    high = transform.high[axis]
    em = get_theme().em
    max_count = transform.rect.height() / em(2.6) if axis else transform.rect.width() / em(4.2)
    if column.categories is None:
        return compute_ticks(low, high, max_count)
    names = enumerate(column.categories)
    visible_ticks = [(code, name or "–") for code, name in names if low <= code <= high]
    return visible_ticks[:: int(len(visible_ticks) // max(1, 2 * max_count)) + 1]
