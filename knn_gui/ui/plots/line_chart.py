"""Base class of the evaluation charts: grayscale lines, numeric axes and a legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from knn_gui.core.array_types import FloatArray
from knn_gui.io import formatting
from knn_gui.ui.plots.axes import (
    CoordinateTransform,
    Ticks,
    compute_ticks,
    draw_axes,
    measure_label_width,
)
from knn_gui.ui.plots.figure import FigureLabels
from knn_gui.ui.plots.legend import Legend, LegendEntry
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint


class LineStyle(Enum):
    """A line's width in pixels and dash pattern. Lines are gray, since colors denote classes."""

    MAIN = 2.5, ()
    TRAINING = 2, (3, 2.5)
    REFERENCE = 1, ()
    BAND = 10, ()
    DOTTED = 2.2, (0.1, 2.2)
    LONG_DASHES = 1.5, (9, 4)
    DASH_DOT = 1.5, (6, 3, 0.1, 3)
    DASH_DOT_DOT = 1.5, (8, 3, 0.1, 3, 0.1, 3)

    @property
    def pen(self) -> QPen:
        colors = get_theme().colors
        width, dashes = self.value
        color_overrides = {
            LineStyle.BAND: paint.with_opacity(colors.muted, 0.16),
            LineStyle.MAIN: QColor(colors.text),
        }
        pen = paint.create_pen(color_overrides.get(self, colors.muted), width)
        if dashes:
            pen.setDashPattern(dashes)
        return pen


@dataclass(frozen=True, eq=False)
class LineSeries:
    """A polyline in data coordinates."""

    name: str  # an empty name omits the legend entry
    xs: FloatArray
    ys: FloatArray
    style: LineStyle = LineStyle.MAIN
    deviation: FloatArray | None = None  # half-height of a band around `ys`


class LineChart(paint.PaintedWidget):
    """Line chart. Subclasses set `lines`, the axis limits `low` and `high`, and the labels."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lines: list[LineSeries] = []
        self.marked_point: tuple[float, float] | None = None  # a point on the main line
        self.low = (0.0, 0.0)
        self.high = (1.0, 1.0)
        self.x_label = self.y_label = self.band_label = self.params_text = ""
        self.is_rate = True  # y values are fractions, labeled as percentages

    def get_figure_labels(self) -> FigureLabels:
        return FigureLabels(params_text=self.params_text)

    def get_x_ticks(self, max_count: float) -> Ticks:
        return compute_ticks(self.low[0], self.high[0], max_count)

    def draw_annotations(self, painter: QPainter, transform: CoordinateTransform) -> None:
        """Draw over the axes and under the lines. The default draws nothing."""

    def fit_ranges(self, x_min: float, x_max: float) -> None:
        """Set the axis limits to cover `x_min` to `x_max`, and 0 to the top of all lines."""
        tops = (line.ys + (0 if line.deviation is None else line.deviation) for line in self.lines)
        top = max((float(values.max()) for values in tops), default=0)
        margin = 0.02 * (x_max - x_min or 1)
        top = min(max(top, 0.01), 1) if self.is_rate else top or 1
        self.low = (x_min - margin, 0)
        self.high = (x_max + margin, 1.06 * top)

    def get_transform(self) -> CoordinateTransform:
        theme = get_theme()
        _, legend_boxes = self._layout_legend()
        top = max((box.bottom() for box in legend_boxes), default=0) + theme.em(0.5)
        rect = QRectF(self.rect()).adjusted(0, top, -theme.em(0.8), -2 * theme.line_height)
        rect.setHeight(max(1.0, rect.height()))
        rect.setLeft(theme.line_height + measure_label_width(self._get_y_ticks(rect.height())))
        rect.setWidth(max(1.0, rect.width()))
        return CoordinateTransform(rect, self.low, self.high)

    def draw(self, painter: QPainter) -> None:
        if not self.lines:
            return
        theme = get_theme()
        transform = self.get_transform()
        rect = transform.rect
        x_ticks = self.get_x_ticks(rect.width() / theme.em(4.5))
        draw_axes(painter, transform, x_ticks, self._get_y_ticks(rect.height()))
        self._draw_axis_labels(painter, rect)
        self.draw_annotations(painter, transform)
        for line in reversed(self.lines):
            self._draw_line(painter, transform, line)
        if self.marked_point is not None:
            painter.setPen(LineStyle.MAIN.pen)
            painter.setBrush(QColor(theme.colors.card))
            painter.drawEllipse(
                transform.to_point(*self.marked_point), theme.em(0.36), theme.em(0.36)
            )
        legend, legend_boxes = self._layout_legend()
        legend.draw(painter, legend_boxes)
        if self.hasFocus():
            paint.draw_focus_ring(painter, rect)

    def _get_y_ticks(self, height: float) -> Ticks:
        max_count = max(3.5, height / get_theme().em(2.6))
        compute_y_ticks = compute_percent_ticks if self.is_rate else compute_ticks
        return compute_y_ticks(self.low[1], self.high[1], max_count)

    def _draw_axis_labels(self, painter: QPainter, rect: QRectF) -> None:
        line_height = get_theme().line_height
        half_length = min(rect.center().x(), self.width() - rect.center().x())
        x_label_rect = QRectF(
            rect.center().x() - half_length,
            rect.bottom() + line_height,
            2 * half_length,
            line_height,
        )
        paint.draw_note(painter, x_label_rect, self.x_label, paint.CENTER)
        half_length = rect.height() / 2 + get_theme().em(0.5)
        font = get_theme().get_font(paint.SMALL_FONT_SCALE)
        if paint.measure_text_width(self.y_label, font) > 2 * half_length:
            return
        painter.save()
        painter.translate(0, rect.center().y())
        painter.rotate(-90)
        paint.draw_note(
            painter,
            QRectF(-half_length, 0, 2 * half_length, line_height),
            self.y_label,
            paint.CENTER,
        )
        painter.restore()

    def _draw_line(
        self, painter: QPainter, transform: CoordinateTransform, line: LineSeries
    ) -> None:
        if line.deviation is not None:
            edges = np.r_[line.ys - line.deviation, (line.ys + line.deviation)[::-1]]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(LineStyle.BAND.pen.color())
            outline = np.r_[line.xs, line.xs[::-1]], edges.clip(0, transform.high[1])
            painter.drawPolygon(create_polygon(transform, *outline))
        painter.setPen(line.style.pen)
        painter.drawPolyline(create_polygon(transform, line.xs, line.ys))
        if len(line.xs) == 1:
            painter.drawEllipse(transform.to_point(line.xs[0], line.ys[0]), 2, 2)

    def _layout_legend(self) -> tuple[Legend, list[QRectF]]:
        theme = get_theme()
        entries = [LegendEntry(line.name, line.style.pen) for line in self.lines if line.name]
        if any(line.deviation is not None and line.deviation.any() for line in self.lines):
            entries.append(LegendEntry(self.band_label, LineStyle.BAND.pen))
        font = theme.get_font(paint.SMALL_FONT_SCALE)
        legend = Legend(entries, font, theme.colors.muted, swatch_em=2.2)
        return legend, legend.layout_rows(QRectF(0, 0, self.width(), math.inf))


def compute_percent_ticks(low: float, high: float, max_count: float) -> Ticks:
    """Return ticks for the fractions from `low` to `min(high, 1)`, labeled as percentages."""
    ticks = compute_ticks(100 * low, 100 * min(high, 1), max_count)
    return [(value / 100, f"{text}%") for value, text in ticks]


def compute_log_ticks(low: int, high: int) -> Ticks:
    """Return ticks for round integers from `low` to `high`, positioned at their log10."""
    factors = (1, 2, 5) if high < 200 * low else (1, 3) if high < 5000 * low else (1,)
    counts = [factor * 10**power for power in range(len(str(high))) for factor in factors]
    counts_in_range: Sequence[int] = [count for count in counts if low <= count <= high] or [high]
    return [(math.log10(count), formatting.format_number(count)) for count in counts_in_range]


def create_polygon(transform: CoordinateTransform, xs: FloatArray, ys: FloatArray) -> QPolygonF:
    return QPolygonF(
        [QPointF(x, y) for x, y in transform.to_pixels(np.column_stack([xs, ys])).tolist()]
    )
