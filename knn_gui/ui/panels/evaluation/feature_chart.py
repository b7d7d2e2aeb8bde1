"""Bar chart of the validation error with all features, and with each feature removed."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.curves import FeatureAblation
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.formatting import format_error_metric, format_run_summary
from knn_gui.ui.plots.figure import FigureLabels
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import format_tooltip


class Bar(NamedTuple):
    name: str
    error: float
    text: str


class FeatureAblationChart(paint.PaintedWidget):
    """Bars by descending error. If not all fit, the middle ones collapse into their median."""

    def __init__(self) -> None:
        super().__init__(tr("Error without each column"))
        self.bars: list[Bar] = []  # bars[0] is the error with all features
        self._params_text = ""

    def get_figure_labels(self) -> FigureLabels:
        return FigureLabels(x=tr("Validation error"), params_text=self._params_text)

    def show_ablation(self, ablation: FeatureAblation, validation: FoldPredictions) -> None:
        columns = validation.dataset.columns
        named_errors = [(tr("With all columns"), ablation.full_error)]
        for index in np.argsort(-ablation.errors, kind="stable"):
            name = formatting.get_short_column_name(columns[ablation.columns[index]])
            named_errors.append(
                (tr("Without {column}", column=name), float(ablation.errors[index]))
            )
        self.bars = [
            Bar(name, error, format_error_metric(error, validation.is_regression))
            for name, error in named_errors
        ]
        summary = format_run_summary(validation.partition, validation.params)
        self._params_text = f"k = {ablation.k} · {summary}"
        text = "\n".join(f"{bar.name}: {bar.text}" for bar in self.bars)
        self.setAccessibleDescription(text)
        self.setToolTip(format_tooltip(text[:2000]))
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not self.bars:
            return
        theme = get_theme()
        bars = self._collapse_bars(max(4, self.height() // theme.line_height))
        names = [bar.name for bar in self.bars]
        bold = theme.get_font(bold=True)
        name_width = min(
            max(paint.measure_text_width(bar.name, bold) for bar in bars), self.width() * 0.45
        )
        text_width = max(paint.measure_text_width(bar.text, bold) for bar in bars)
        row_height = min(self.height() / len(bars), theme.em(4.5))
        max_error = max(bar.error for bar in self.bars) or 1
        for index, bar in enumerate(bars):
            row_rect = QRectF(0, index * row_height, self.width(), row_height)
            name_rect, text_rect, track = paint.split_horizontally(
                row_rect, name_width, text_width, 0, gap=theme.em(1)
            )
            font = theme.get_font(bold=not index)
            paint.draw_text(
                painter, name_rect, paint.elide_name(bar.name, names, name_width, font), font=font
            )
            paint.draw_text(painter, text_rect, bar.text, paint.RIGHT, font=font)
            color = paint.with_opacity(theme.colors.muted, 0.55) if index else theme.colors.text
            track = paint.center_rect(track, track.width(), row_height * 0.6)
            paint.draw_bar(painter, track, bar.error / max_error, color)
        x = track.left() + track.width() * bars[0].error / max_error
        painter.setPen(paint.create_pen(theme.colors.text, 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x, 0, x, row_height * len(bars)))

    def _collapse_bars(self, max_rows: int) -> list[Bar]:
        if len(self.bars) <= max_rows:
            return self.bars
        tail_count = (max_rows - 2) // 3 + 1
        head_count = max_rows - 1 - tail_count
        collapsed = self.bars[head_count:-tail_count]
        median = collapsed[len(collapsed) // 2]
        name = tr("Median of {count} more", count=len(collapsed))
        return [*self.bars[:head_count], median._replace(name=name), *self.bars[-tail_count:]]
