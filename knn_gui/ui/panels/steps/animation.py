"""The animated diagram of the current step."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QMouseEvent, QPainter

from knn_gui.core.inspection.explanation import Walkthrough
from knn_gui.i18n import tr
from knn_gui.state.view import Step
from knn_gui.ui.panels.steps.ranking import draw_ranking
from knn_gui.ui.panels.steps.vectorizing import FlattenDiagram, draw_pipeline, draw_scaling
from knn_gui.ui.widgets import painting as paint

_DURATION_MS = 900


class StepAnimation(paint.PaintedWidget):
    def __init__(self) -> None:
        super().__init__(tr("Picture of the step"))
        self.walkthrough: Walkthrough | None = None
        self.step = Step.VECTORIZE
        self.message = ""
        self.selected_index: int | None = None
        self._cell: tuple[int, int] | None = None
        self.animation = QVariantAnimation(self)
        self.animation.setStartValue(0.0)
        self.animation.setEndValue(1.0)
        self.animation.setDuration(_DURATION_MS)
        self.animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.animation.valueChanged.connect(self._on_animation_tick)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def play_step(self, step: Step) -> None:
        self.step = step
        self.animation.stop()
        self.animation.start()

    def move_cell(self, offset: int) -> None:
        """Move the highlighted cell by `offset` in row-major order, wrapping at the ends."""
        if diagram := self.create_flatten_diagram():
            row, column = self.get_highlighted_cell()
            side = diagram.side
            self._cell = divmod((row * side + column + offset) % side**2, side)
            self.update()

    def draw(self, painter: QPainter) -> None:
        rect = QRectF(self.rect())
        walkthrough = self.walkthrough
        is_running = self.animation.state() == QVariantAnimation.State.Running
        progress = float(self.animation.currentValue()) if is_running else 1.0
        if walkthrough is None:
            paint.draw_message(painter, rect, self.message)
        elif self.step is not Step.VECTORIZE:
            draw_ranking(painter, rect, walkthrough, self.step, progress, self.selected_index)
        elif diagram := self.create_flatten_diagram():
            diagram.draw(painter, progress, self.get_highlighted_cell())
        elif walkthrough.features is not None:
            draw_pipeline(painter, rect, walkthrough.query_result, walkthrough.features)
        else:
            draw_scaling(painter, rect, walkthrough.query_result)

    def create_flatten_diagram(self) -> FlattenDiagram | None:
        """Return the diagram if the current step flattens a bitmap, else None."""
        features = (
            self.walkthrough.features if self.walkthrough and self.step is Step.VECTORIZE else None
        )
        if features is None or features.directions is not None:
            return None
        return FlattenDiagram(QRectF(self.rect()).adjusted(1, 1, 0, 0), features)

    def get_highlighted_cell(self) -> tuple[int, int]:
        """Return the `(row, column)` that the user chose, or else the first of maximum value."""
        image = (
            self.walkthrough.features.image
            if self.walkthrough and self.walkthrough.features
            else np.zeros((1, 1))
        )
        if self._cell is not None and max(self._cell) < len(image):
            return self._cell
        return divmod(int(image.argmax()), len(image))

    def _on_animation_tick(self, progress: float) -> None:
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        diagram = self.create_flatten_diagram()
        cell = diagram.get_cell_at(event.position()) if diagram else None
        if cell is not None:
            self._cell = cell
            self.update()
