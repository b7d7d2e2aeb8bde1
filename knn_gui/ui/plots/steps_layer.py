"""Scatter plot layer that animates the Steps panel: distance lines, then neighbor ranks."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QLineF, QPointF, QRectF, QVariantAnimation
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import FloatArray
from knn_gui.state.view import PanelName, Step, ViewState
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

_MAX_RANK_BADGES = 25
_ANIMATION_DURATION_MS = 900
_MAX_ANTIALIASED_LINES = 300  # antialiasing more lines takes longer than a frame


class StepsLayer(QVariantAnimation):
    def __init__(self, plot: QWidget) -> None:
        super().__init__(plot)
        self._plot = plot
        self.step: Step | None = None  # None while the Steps panel is closed
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setDuration(_ANIMATION_DURATION_MS)
        self.setEasingCurve(QEasingCurve.Type.InOutCubic)

    @property
    def are_neighbors_visible(self) -> bool:
        return self.step is None or self.step >= Step.KEEP

    def sync_step(self, view: ViewState) -> None:
        step = view.step if view.panel is PanelName.STEPS else None
        if step is not self.step:
            self.step = step
            self.stop()
            if step in (Step.MEASURE, Step.SORT, Step.KEEP):
                self.start()

    def draw_lines(self, painter: QPainter, query: QPointF, positions: FloatArray) -> None:
        """Draw lines from `query` to the (n, 2) pixel `positions`.

        The lines grow during `Step.MEASURE`, dim during `SORT` and fade out during `KEEP`.
        """
        progress = self._get_progress()
        strengths = {Step.MEASURE: 1.0, Step.SORT: 1 - progress / 2, Step.KEEP: (1 - progress) / 2}
        strength = 0 if self.step is None else strengths.get(self.step)
        if not strength:
            return
        x = query.x()
        y = query.y()
        endpoints = positions[~np.isnan(positions).any(axis=1)]
        if self.step is Step.MEASURE:
            endpoints = (x, y) + (endpoints - (x, y)) * progress
        opacity = strength * float(np.interp(len(endpoints), (10, 200, 3000), (0.8, 0.3, 0.08)))
        painter.save()
        painter.setRenderHint(
            QPainter.RenderHint.Antialiasing, len(endpoints) <= _MAX_ANTIALIASED_LINES
        )
        painter.setPen(QPen(paint.with_opacity(get_theme().colors.text, opacity), 1))
        # One call per line, since a list of thousands of QLineF would trigger garbage collection.
        for endpoint in endpoints.tolist():
            painter.drawLine(QLineF(x, y, *endpoint))
        painter.restore()

    def draw_ranks(self, painter: QPainter, query: QPointF, nearest: FloatArray) -> None:
        """Draw rank badges at the (n, 2) pixel positions `nearest`, skipping any that overlap."""
        theme = get_theme()
        font = theme.get_font(paint.SMALL_FONT_SCALE, bold=True)
        occupied_rects = [_create_badge_rect(query, theme.em(1))]
        badge_count = round(min(len(nearest), _MAX_RANK_BADGES) * self._get_progress())
        for rank, (x, y) in enumerate(nearest[:badge_count].tolist(), start=1):
            if np.isnan(x + y):
                continue
            width = paint.measure_text_width(str(rank), font) + theme.em(0.4)
            direction = QPointF(np.copysign(1, x - query.x()), np.copysign(1, y - query.y()))
            badge = _create_badge_rect(QPointF(x, y) + direction * theme.em(0.75), width)
            if not any(map(badge.intersects, occupied_rects)):
                occupied_rects.append(badge)
                paint.draw_box(
                    painter, badge, theme.colors.card, paint.create_pen(theme.colors.muted), 4
                )
                paint.draw_text(painter, badge, str(rank), paint.CENTER, font=font)

    def _get_progress(self) -> float:
        is_running = self.state() == self.State.Running and not get_theme().is_printing
        return float(self.currentValue()) if is_running else 1.0

    def updateCurrentValue(self, value: object) -> None:
        self._plot.update()


def _create_badge_rect(center: QPointF, width: float) -> QRectF:
    return paint.center_rect(QRectF(center, center), width, get_theme().em(1.15))
