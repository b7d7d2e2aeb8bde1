"""A number line of the neighbors' target values and their mean, for regression."""

from collections import Counter
from math import ceil

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from knn_gui.core.neighbors.prediction import RegressionResult
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import get_value_style
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

_MAX_POINTS = 100


def get_neighbor_slice(query_result: QueryResult) -> slice:
    """Return an evenly spaced slice of at most `_MAX_POINTS` of the averaged neighbors."""
    return slice(0, query_result.neighbor_count, ceil(query_result.neighbor_count / _MAX_POINTS))


def draw_number_line(
    painter: QPainter,
    rect: QRectF,
    query_result: QueryResult,
    regression: RegressionResult,
    show_mean: bool,
) -> None:
    """Draw the neighbors on an axis spanning `target_range`, which is the same for all queries."""
    theme = get_theme()
    low, high = query_result.dataset.target_range
    radius = theme.em(0.42)
    rect = paint.center_rect(rect, rect.width(), min(rect.height(), theme.em(6.5)))
    title_rect, points_rect, labels_rect = paint.split_vertically(
        rect, theme.line_height, 0, theme.line_height
    )
    left = points_rect.left() + radius
    width = points_rect.width() - 2 * radius
    axis_y = points_rect.bottom()

    def map_to_x(value: float) -> float:
        return left + width * ((value - low) / (high - low) if low < high else 0.5)

    painter.setPen(paint.create_pen(theme.colors.muted))
    painter.drawLine(QLineF(left, axis_y, left + width, axis_y))
    paint.draw_note(painter, labels_rect, formatting.format_number(low))
    paint.draw_note(painter, labels_rect, formatting.format_number(high), paint.RIGHT)

    if show_mean:
        _draw_mean(
            painter, title_rect, QPointF(map_to_x(regression.value), axis_y + 3), regression.value
        )

    # Overlapping points are stacked vertically. A point's area is proportional to its weight.
    neighbor_slice = get_neighbor_slice(query_result)
    values = query_result.labels[neighbor_slice].tolist()
    weights = regression.weights[neighbor_slice] / regression.weights[0]
    bin_indices = [round(map_to_x(value) / (2 * radius)) for value in values]
    y_step = min(
        2 * radius, max(0, points_rect.height() - 2 * radius) / max(Counter(bin_indices).values())
    )
    bin_counts: Counter[int] = Counter()
    for value, weight, bin_index in zip(values, weights.tolist(), bin_indices, strict=True):
        center = QPointF(map_to_x(value), axis_y - radius - y_step * bin_counts[bin_index])
        size = radius * max(weight**0.5, 0.35)
        get_value_style(query_result.dataset, value).draw_marker(painter, center, size)
        bin_counts[bin_index] += 1


def _draw_mean(painter: QPainter, title_rect: QRectF, axis_point: QPointF, value: float) -> None:
    theme = get_theme()
    painter.setPen(paint.create_pen(theme.colors.text, 2))
    painter.drawLine(QPointF(axis_point.x(), title_rect.bottom()), axis_point)
    text = tr("mean {value}", value=formatting.format_number(value))
    font = theme.get_font(bold=True)
    label_width = min(paint.measure_text_width(text, font) + 4, title_rect.width())
    start = min(
        max(axis_point.x() - label_width / 2, title_rect.left()), title_rect.right() - label_width
    )
    box = QRectF(start, title_rect.top(), label_width, title_rect.height())
    paint.draw_text(painter, box, text, paint.CENTER, font=font)
