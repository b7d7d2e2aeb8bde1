"""Strip that shows the query's prediction for each k."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPolygonF

from knn_gui.core.datasets.dataset import Task
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.request import K_STRIP_LENGTH
from knn_gui.i18n import tr
from knn_gui.ui.class_styles import ClassStyle, ValueStyle, get_value_style
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import set_name_and_tooltip


def _draw_cell(size: QSize, style: ClassStyle | None, is_selected: bool, painter: QPainter) -> None:
    """Draw one cell with the predicted class's name, or its marker if the name does not fit."""
    theme = get_theme()
    box = QRectF(1, 1, size.width() - 2, size.height() - theme.line_height - 1)
    bold = theme.get_font(bold=True)
    fill = (
        paint.with_opacity(style.color, 0.22)
        if style
        else paint.with_opacity(theme.colors.line, 0.3)
    )
    paint.draw_box(
        painter, box, fill, paint.create_pen(theme.colors.text, 2) if is_selected else None, 4
    )
    if isinstance(style, ValueStyle):
        return  # regression values are drawn by `KStrip._draw_means`
    if style and paint.measure_text_width(style.name, bold) <= box.width():
        paint.draw_text(painter, box, style.name, paint.CENTER, font=bold)
    elif style:
        style.draw_marker(painter, box.center(), min(box.width() / 3.2, theme.em(0.45)))


class KStrip(paint.PaintedWidget):
    """One cell for each k up to `K_STRIP_LENGTH`. A click or an arrow key sets k."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(tr("Winner at each k"))
        set_name_and_tooltip(
            self, self.accessibleName(), tr("The answer at each k. Click one to use that k.")
        )
        self._controller = controller
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        controller.result_changed.connect(self.schedule_update)

    def draw(self, painter: QPainter) -> None:
        theme = get_theme()
        controller = self._controller
        query_result = controller.query_result
        result = controller.result
        predictions = result.predictions_by_k.tolist() if query_result and result else []
        cell_width = self.width() / K_STRIP_LENGTH
        size = QSize(int(cell_width), self.height())
        is_narrow = (
            paint.measure_text_width("25", theme.get_font(paint.SMALL_FONT_SCALE)) + 5
            > size.width()
        )
        for k in range(1, K_STRIP_LENGTH + 1):
            style = (
                get_value_style(query_result.dataset, predictions[k - 1])
                if query_result and k <= len(predictions)
                else None
            )
            cell = size, style, k == controller.params.k
            rect = QRect(QPoint(round((k - 1) * cell_width), 0), size)
            paint.draw_cached(
                painter, rect, (cell, style and style.name), partial(_draw_cell, *cell)
            )
            if not is_narrow or k % 5 == 0 or k == 1:
                label_rect = QRectF(rect).adjusted(-9, size.height() - theme.line_height, 9, 0)
                padding = (label_rect.width() - paint.measure_text_width(str(k))) / 2
                label_rect.moveRight(min(label_rect.right(), self.width() + padding))
                paint.draw_note(painter, label_rect, str(k), paint.CENTER)
        if query_result and predictions and query_result.dataset.task is Task.REGRESSION:
            self._draw_means(painter, predictions)
        if self.hasFocus():
            paint.draw_focus_ring(painter, QRectF(self.rect()))

    def _draw_means(self, painter: QPainter, means: list[float]) -> None:
        """Draw a polyline across the cells, with `means` scaled to the cell height."""
        theme = get_theme()
        cell_width = self.width() / K_STRIP_LENGTH
        y_range = self.height() - theme.line_height - theme.em(0.4), theme.em(0.4)
        heights = np.interp(means, (min(means), max(means)), y_range).tolist()
        points = [QPointF((index + 0.5) * cell_width, y) for index, y in enumerate(heights)]
        painter.setPen(paint.create_pen(theme.colors.text, 1.5))
        painter.drawPolyline(QPolygonF(points))

    def _set_k(self, k: int) -> None:
        if 1 <= k <= len(self._controller.dataset):
            self._controller.update_params(k=k)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, get_theme().em(1.8) + get_theme().line_height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._set_k(int(event.position().x() / self.width() * K_STRIP_LENGTH) + 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = paint.ARROW_KEY_DELTAS.get(event.key(), (0, 0))[0]
        if not step:
            super().keyPressEvent(event)
        else:
            self._set_k(self._controller.params.k + step)
