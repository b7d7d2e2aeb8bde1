"""Data-to-pixel transform, tick computation and axis painting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from knn_gui.core.array_types import FloatArray
from knn_gui.io import formatting
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

type Ticks = Sequence[tuple[float, str]]  # (data coordinate, label)

_MAX_COORDINATE_PX = 1e6  # QPainter mishandles much larger coordinates
_LABEL_GAP_PX = 5


@dataclass(frozen=True)
class CoordinateTransform:
    """Linear mapping of the data point `low` to `rect`'s bottom left, `high` to its top right."""

    rect: QRectF
    low: tuple[float, float]
    high: tuple[float, float]

    @property
    def span(self) -> FloatArray:
        return np.subtract(self.high, self.low)

    def to_pixels(self, points: FloatArray) -> FloatArray:
        """Map `points` of shape (..., 2) from data coordinates to widget coordinates."""
        fraction = (points - np.array(self.low)) / self.span
        size = (self.rect.width(), -self.rect.height())
        corner = self.rect.bottomLeft()
        return np.asarray(
            np.clip(
                fraction * size + (corner.x(), corner.y()), -_MAX_COORDINATE_PX, _MAX_COORDINATE_PX
            )
        )

    def to_point(self, x: float, y: float) -> QPointF:
        return QPointF(*self.to_pixels(np.array([x, y])))

    def to_data(self, point: QPointF) -> FloatArray:
        x_fraction = (point.x() - self.rect.left()) / self.rect.width()
        y_fraction = (self.rect.bottom() - point.y()) / self.rect.height()
        return np.asarray(self.low + self.span * (x_fraction, y_fraction))


def compute_tick_step(span: float, max_steps: float) -> float:
    """Return the smallest step of 1, 2 or 5 times 10**n that covers `span` in `max_steps`."""
    raw_step = max(span, 1e-300) / max(1.0, max_steps)
    power = 10.0 ** math.floor(math.log10(raw_step))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= raw_step)


def round_to_step(value: float, step: float) -> float:
    """Round `value` to the decimal place of the leading digit of `step`."""
    return round(float(value), -math.floor(math.log10(step)))


def compute_ticks(low: float, high: float, max_count: float) -> Ticks:
    step = compute_tick_step(high - low, max_count)
    values = [
        step * multiple for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]
    return [(value, formatting.format_number(value, 10)) for value in values]


def measure_label_width(ticks: Ticks) -> float:
    """Return the width of the widest tick label plus its gap to the axis, in pixels."""
    font = get_theme().get_font(paint.SMALL_FONT_SCALE)
    return (
        max((paint.measure_text_width(text, font) for _, text in ticks), default=0) + _LABEL_GAP_PX
    )


def draw_axes(
    painter: QPainter, transform: CoordinateTransform, x_ticks: Ticks, y_ticks: Ticks
) -> None:
    """Draw the grid, tick labels and frame. Elide long names, and skip overlapping x labels."""
    theme = get_theme()
    rect = transform.rect
    grid_pen = paint.create_pen(paint.with_opacity(theme.colors.muted, 0.16))
    line_height = theme.line_height
    font = theme.get_font(paint.SMALL_FONT_SCALE)
    available_width = rect.width() / max(1, len(x_ticks))
    next_label_x = 0.0  # left limit for the next label
    x_labels = _fit_tick_labels(x_ticks, available_width - _LABEL_GAP_PX)
    for (value, _), text in zip(x_ticks, x_labels, strict=True):
        x = round(transform.to_point(value, transform.low[1]).x()) + 0.5
        painter.setPen(grid_pen)
        painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
        width = paint.measure_text_width(text, font)
        label = QRectF(x - width / 2, rect.bottom(), width, line_height)
        label.moveRight(min(label.right(), rect.right() + 1))
        if label.left() >= next_label_x and label.center().x() >= x - theme.em(0.8):
            paint.draw_note(painter, label, text, paint.CENTER)
            next_label_x = label.right() + _LABEL_GAP_PX
    y_labels = _fit_tick_labels(y_ticks, rect.left() - _LABEL_GAP_PX)
    for (value, _), text in zip(y_ticks, y_labels, strict=True):
        y = round(transform.to_point(transform.low[0], value).y()) + 0.5
        painter.setPen(grid_pen)
        painter.drawLine(QLineF(rect.left(), y, rect.right(), y))
        top = max(0, min(y - line_height / 2, rect.bottom() - line_height * 0.8))
        paint.draw_note(
            painter, QRectF(0, top, rect.left() - _LABEL_GAP_PX, line_height), text, paint.RIGHT
        )
    paint.draw_box(painter, rect, None, paint.create_pen(theme.colors.line), radius=0)


def _fit_tick_labels(ticks: Ticks, available_width: float) -> list[str]:
    """Return the tick labels, with names elided to `available_width` and numbers intact."""
    texts = [text for _, text in ticks]
    font = get_theme().get_font(paint.SMALL_FONT_SCALE)
    return [
        text
        if paint.is_number(text.removeprefix("k = "))
        else paint.elide_name(text, texts, available_width, font)
        for text in texts
    ]
