"""The noise column slider and the distance histogram, which show the curse of dimensionality."""

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from knn_gui.core.inspection.explanation import DistanceHistogram
from knn_gui.engine.pages.table import TableController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.view import MAX_NOISE_COLUMNS
from knn_gui.ui.plots.axes import CoordinateTransform, compute_ticks, draw_axes
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import ElidedLabel, create_label, create_row, create_slider


class NoiseSlider(QWidget):
    def __init__(self, controller: TableController) -> None:
        super().__init__()
        self._controller = controller
        tooltip = tr(
            "Add columns of random numbers. They count like the others, and are never saved."
        )
        self.slider = create_slider(tr("Noise columns"), 0, MAX_NOISE_COLUMNS, tooltip)
        self.count_label = _CountLabel()
        self.setLayout(
            create_row(create_label(tr("Noise columns")), (self.slider, 1), self.count_label)
        )
        self.slider.valueChanged.connect(controller.set_noise_column_count)
        controller.view_changed.connect(self._update_value)
        self._update_value()

    def _update_value(self) -> None:
        count = self._controller.view.table.noise_column_count
        self.count_label.setText(str(count))
        with QSignalBlocker(self.slider):
            self.slider.setValue(count)


class _CountLabel(ElidedLabel):
    """A label sized for `MAX_NOISE_COLUMNS`, so that the slider does not resize during a drag."""

    def __init__(self) -> None:
        super().__init__()
        self.setAlignment(paint.RIGHT)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(str(MAX_NOISE_COLUMNS)) + 2, metrics.height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class HistogramPlot(paint.PaintedWidget):
    """A histogram of the distances from the query to the examples, from 0 to the maximum."""

    def __init__(self, controller: TableController) -> None:
        super().__init__(tr("Histogram of distances"))
        self._histogram = controller.histogram
        self._histogram.changed.connect(self._on_histogram_changed)

    def _on_histogram_changed(self) -> None:
        histogram = self._histogram.value
        self.setAccessibleDescription(_format_summary(histogram) if histogram else "")
        self.update()

    def draw(self, painter: QPainter) -> None:
        if (histogram := self._histogram.value) is None:
            return
        theme = get_theme()
        rect = QRectF(self.rect())
        painter.setFont(theme.get_font(bold=True))
        flags = Qt.TextFlag.TextWordWrap
        summary = _format_summary(histogram)
        # Reserve space for the longest percentage, so that the bars do not shift as it changes.
        height = painter.boundingRect(rect, flags, summary.replace("%", "00%")).height()
        top, middle, bottom = paint.split_vertically(rect, height + 2, 0, theme.line_height)
        painter.setPen(QColor(theme.colors.text))
        painter.drawText(top, flags, summary)
        paint.draw_note(painter, bottom, tr("Examples by distance"), paint.CENTER)
        _draw_bars(painter, middle, histogram)

    def minimumSizeHint(self) -> QSize:
        return QSize(get_theme().em(11), 120)


def _format_summary(histogram: DistanceHistogram) -> str:
    percentage = f"{histogram.ratio:.0%}" if histogram.ratio >= 0.1 else f"{histogram.ratio:.1%}"
    return tr("The nearest is {share} as far as the farthest.", share=percentage)


def _draw_bars(painter: QPainter, rect: QRectF, histogram: DistanceHistogram) -> None:
    theme = get_theme()
    counts = histogram.counts
    max_distance = histogram.max_distance or 1.0
    max_count = 1.08 * int(counts.max())
    widest_count_text = formatting.format_number(max(round(max_count), 888))  # at least 3 digits
    margin = paint.measure_text_width(widest_count_text, theme.get_font(paint.SMALL_FONT_SCALE)) + 6
    transform = CoordinateTransform(
        rect.adjusted(margin, 0, -1, -theme.line_height), (0, 0), (max_distance, max_count)
    )
    max_distance_text = formatting.format_number(max_distance, 2)
    label_width = paint.measure_text_width(max_distance_text) + theme.em(0.5)
    x_ticks = compute_ticks(0, max_distance, transform.rect.width() / label_width)
    y_ticks = compute_ticks(0, max_count, min(max_count, transform.rect.height() / theme.em(2.6)))
    draw_axes(painter, transform, x_ticks, y_ticks)
    edges = np.linspace(0, max_distance, len(counts) + 1)
    corners = transform.to_pixels(np.column_stack([edges[:-1], counts]))[counts > 0].tolist()
    width = transform.rect.width() / len(counts)
    color = QColor(theme.colors.muted)
    for left, top in corners:
        height = max(1.5, transform.rect.bottom() - top)  # keep a count of 1 visible
        painter.fillRect(
            QRectF(left, transform.rect.bottom() - height, width * 0.88, height), color
        )
