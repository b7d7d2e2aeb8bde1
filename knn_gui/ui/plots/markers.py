"""Scatter plot markers for the query, its neighbors, their enclosing ball and the selection."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from knn_gui.core.array_types import FloatArray
from knn_gui.core.inspection.scatter_points import MAX_PLOTTED_POINTS, get_plot_coordinates
from knn_gui.core.knn import is_nonzero
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import Metric
from knn_gui.engine.decision_regions import compute_color_indices
from knn_gui.ui.class_styles import ClassStyle, get_marker_styles
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.view_box import get_planar_indices
from knn_gui.ui.theme import Colors, get_theme
from knn_gui.ui.widgets import painting as paint

_MAX_NEIGHBOR_LINES = 200  # above this, neighbors get a halo instead of a line

_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 121)


def get_point_radius(point_count: int) -> float:
    """Return the marker radius in pixels, which decreases as `point_count` grows."""
    return get_theme().text_px * float(np.interp(point_count, (10, 200, 1000), (0.55, 0.33, 0.24)))


def draw_neighbors(
    painter: QPainter,
    transform: CoordinateTransform,
    query_result: QueryResult,
    axes: tuple[int, int],
    query: QPointF,
) -> None:
    """Draw the ball outline, the neighbors, and lines to them from `query` (in pixels)."""
    colors = get_theme().colors
    styles = get_marker_styles(query_result.dataset)
    outline = compute_ball_outline(query_result, axes, transform)
    if outline is not None:
        painter.setPen(paint.create_pen(colors.text, 1.3, Qt.PenStyle.DashLine))
        painter.drawPolygon(
            QPolygonF([QPointF(x, y) for x, y in transform.to_pixels(outline).tolist()])
        )
    positions = transform.to_pixels(get_neighbor_points(query_result, axes))
    if query_result.neighbor_count > _MAX_NEIGHBOR_LINES:
        painter.setPen(
            paint.create_pen(
                paint.with_opacity(colors.text, 0.22),
                3.5 * get_point_radius(len(query_result.dataset)),
            )
        )
        painter.drawPoints([QPointF(x, y) for x, y in positions.tolist() if not np.isnan(x + y)])
        return
    labels = compute_color_indices(
        query_result.dataset, query_result.labels[: query_result.neighbor_count]
    )
    visible_points = [
        (QPointF(x, y), styles[label])
        for (x, y), label in zip(positions.tolist(), labels.tolist(), strict=True)
        if not np.isnan(x + y)
    ]
    width = 1.4 if query_result.neighbor_count <= 25 else 0.6
    painter.setPen(QPen(paint.with_opacity(colors.text, 0.7), width, c=Qt.PenCapStyle.FlatCap))
    painter.drawLines([QLineF(query, point) for point, _ in visible_points])
    radius = get_point_radius(min(len(query_result.dataset), MAX_PLOTTED_POINTS)) + 1.5
    pixel_ratio = painter.device().devicePixelRatio()
    corner = QPointF(1.5, 1.5) * radius
    for point, style in visible_points:
        if get_theme().is_printing:  # exported figures use vector shapes
            painter.fillPath(style.create_marker_path(point, radius), style.color)
            painter.strokePath(
                style.create_marker_path(point, radius), paint.create_pen(colors.text, 1.3)
            )
        else:
            painter.drawPixmap(
                point - corner, _get_outlined_sprite(style, radius, pixel_ratio, colors)
            )


@lru_cache(maxsize=32)
def _get_outlined_sprite(
    style: ClassStyle, radius: float, pixel_ratio: float, colors: Colors
) -> QPixmap:
    """Return a cached outlined marker, since copying a pixmap is much faster than stroking."""
    return style.create_sprite(radius, pixel_ratio, colors.text)


def get_neighbor_points(query_result: QueryResult, axes: tuple[int, int]) -> FloatArray:
    """Return the neighbors' (n, 2) data coordinates, with missing values imputed.

    From `MAX_PLOTTED_POINTS` neighbors on, return an evenly spaced subsample.
    """
    stride = query_result.neighbor_count // MAX_PLOTTED_POINTS + 1
    indices = query_result.indices[: query_result.neighbor_count : stride]
    rows = query_result.dataset.X[indices]
    preprocessor = query_result.model.preprocessor
    if preprocessor is not None:
        rows[:, preprocessor.active_columns] = preprocessor.transform(rows)
    return get_plot_coordinates(query_result.dataset, indices, axes, rows)


def draw_selection(painter: QPainter, point: QPointF) -> None:
    theme = get_theme()
    painter.setPen(paint.create_pen(theme.colors.accent, 3))
    painter.drawEllipse(point, theme.em(1), theme.em(1))


def draw_query(painter: QPainter, point: QPointF) -> None:
    theme = get_theme()
    radius = theme.em(0.5)
    painter.setPen(paint.create_pen(theme.colors.text, 2))
    painter.setBrush(QColor(theme.colors.card))
    painter.drawEllipse(point, radius, radius)
    painter.setBrush(QColor(theme.colors.text))
    painter.drawEllipse(point, radius / 5, radius / 5)
    painter.setBrush(Qt.BrushStyle.NoBrush)


_UNIT_BALLS = {
    Metric.EUCLIDEAN: np.column_stack([np.cos(_CIRCLE_ANGLES), np.sin(_CIRCLE_ANGLES)]),
    Metric.MANHATTAN: np.array([(1.0, 0), (0, 1), (-1, 0), (0, -1)]),
    Metric.CHEBYSHEV: np.array([(1.0, 1), (-1, 1), (-1, -1), (1, -1)]),
}


def compute_ball_outline(
    query_result: QueryResult, axes: tuple[int, int], transform: CoordinateTransform
) -> FloatArray | None:
    """Return the (n, 2) vertices, in data units, of the ball through the farthest neighbor.

    Return None unless `axes` are the only active features and are numeric, or if the metric has
    no known ball shape.
    """
    indices = get_planar_indices(query_result, axes)
    if indices is None:
        return None
    metric = query_result.model.metric
    radius = query_result.distances[query_result.neighbor_count - 1]
    center = query_result.vector[indices]
    scale = metric.scale[indices]
    origin = metric.offset[indices]
    if metric.name in _UNIT_BALLS:
        return np.asarray(center + _UNIT_BALLS[metric.name] * radius * scale)
    if metric.name is not Metric.COSINE or not is_nonzero(query_result.vector, metric):
        return None
    # Cosine distance depends only on direction, so its ball is a wedge from the origin.
    # The arc lies outside the plot area.
    x, y = (center - origin) / scale
    angles = np.arctan2(y, x) + np.arccos(np.clip(1 - radius, -1, 1)) * np.linspace(-1, 1, 61)
    arc_radius = 2 * np.abs((np.array([transform.low, transform.high]) - origin) / scale).max()
    arc = np.column_stack([np.cos(angles), np.sin(angles)]) * arc_radius * scale
    return np.vstack([origin, origin + arc])
