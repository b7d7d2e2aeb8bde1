"""Scatter plot with tools to add, spray, move and erase points."""

from enum import Enum, auto

import numpy as np
from PySide6.QtCore import Property, QPointF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QPainter

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.inspection.scatter_points import get_point_positions
from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.i18n import tr
from knn_gui.state.commands.datasets import move_point, remove_examples
from knn_gui.ui.pages.playground.overlays import OverlayRenderer
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.markers import get_point_radius
from knn_gui.ui.plots.scatter import ScatterPlot
from knn_gui.ui.theme import get_theme

_SPRAY_INTERVAL_MS = 40
_SPRAY_STD_EM = 1.6
_ERASER_RADIUS_EM = 1.0


class Tool(Enum):
    QUERY = auto()
    ADD = auto()
    SPRAY = auto()
    ERASE = auto()


class PlaygroundPlot(ScatterPlot):
    def __init__(self, controller: PlaygroundController) -> None:
        super().__init__(controller)
        key_hint = tr("Enter adds a point at the query; Delete erases the nearest.")
        self.setAccessibleDescription(f"{self.accessibleDescription()} {key_hint}")
        self._playground = controller
        self.tool = Tool.QUERY
        self.label = generators.CLASSES[0]
        self._drag_tool = self.tool  # the tool of the current drag; ERASE for the right button
        self._pointer_position = QPointF()
        self._rng = np.random.default_rng()
        self._spray_timer = QTimer(self, interval=_SPRAY_INTERVAL_MS)
        self._spray_timer.timeout.connect(self._add_spray_point)
        self.overlays = OverlayRenderer(controller)
        for overlay in controller.overlays:
            overlay.changed.connect(self._repaint_timer.start)
        self._displayed_dataset = controller.dataset
        controller.result_changed.connect(self._ensure_points_visible)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def get_left_margin(self) -> int:
        return get_theme().em(2.8)

    def _is_busy(self) -> bool:
        return super()._is_busy() or any(overlay.busy for overlay in self._playground.overlays)

    busy = Property(bool, _is_busy)  # figure export also waits for the overlays

    def refresh_plot(self) -> None:
        super().refresh_plot()
        if self.isVisible():
            result = self.controller.result if self.controller.query_result else None
            self.overlays.update_requests(self.get_transform(), result)

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        self.overlays.draw_legend(painter, self.get_transform())

    def draw_overlays(self, painter: QPainter, transform: CoordinateTransform) -> None:
        self.overlays.draw(painter, transform)

    def add_point_at_query(self) -> None:
        query = self.controller.query
        if query is not None and not np.isnan(query.values).any():
            self._playground.add_point(query.values, self.label)

    def handle_press(self, event: QMouseEvent) -> None:
        position = event.position()
        self._drag_tool = Tool.ERASE if event.button() == Qt.MouseButton.RightButton else self.tool
        self.is_dragging = True
        self._pointer_position = position
        is_point_tool = self._drag_tool in (Tool.QUERY, Tool.ADD)
        can_drag_point = is_point_tool and not self._is_on_query_marker(position)
        self.dragged_index = self._find_point_at(position) if can_drag_point else None
        if self.dragged_index is not None:
            self.controller.select_example(self.dragged_index)
        elif self._drag_tool is Tool.ADD:
            self._playground.add_point(
                self.snap_position(position), self.label, self.continue_drag()
            )
        elif self._drag_tool is Tool.SPRAY:
            self._add_spray_point()
            self._spray_timer.start()
        else:
            self.handle_drag(position)

    def handle_drag(self, position: QPointF) -> None:
        self._pointer_position = position
        if self.dragged_index is not None and self.dragged_index < len(self.controller.dataset):
            command = move_point(self.dragged_index, self.snap_position(position))
            self.controller.execute(command, merge=self.continue_drag())
        elif self._drag_tool is Tool.QUERY:
            self.move_query(position)
        elif self._drag_tool is Tool.ERASE:
            distances = self._compute_pixel_distances(
                get_point_positions(self.controller.dataset), position
            )
            hit_indices = np.flatnonzero(distances <= get_theme().em(_ERASER_RADIUS_EM))
            if len(hit_indices):
                self.controller.execute(remove_examples(hit_indices), merge=self.continue_drag())

    def _find_point_at(self, position: QPointF) -> int | None:
        distances = self._compute_pixel_distances(
            get_point_positions(self.controller.dataset), position
        )
        return (
            int(distances.argmin())
            if (distances <= get_point_radius(len(distances)) + 3).any()
            else None
        )

    def _compute_pixel_distances(self, points: FloatArray, position: QPointF) -> FloatArray:
        return np.asarray(
            np.hypot(*(self.get_transform().to_pixels(points) - position.toTuple()).T)
        )

    def _ensure_points_visible(self) -> None:
        """Reset the zoom if all points were in view before a dataset change but are not now."""
        result = self.controller.result
        if result is not None and result.request.dataset is not self._displayed_dataset:
            previous_dataset = self._displayed_dataset
            self._displayed_dataset = result.request.dataset
            is_same_dataset = (
                previous_dataset.is_version_of(self._displayed_dataset) and not self.is_dragging
            )
            if (
                is_same_dataset
                and self._contains_all_points(previous_dataset)
                and not self._contains_all_points(self._displayed_dataset)
            ):
                self.reset_zoom()

    def _contains_all_points(self, dataset: Dataset) -> bool:
        transform = self.get_transform()
        points = get_point_positions(dataset)
        return bool(((points >= transform.low) & (points <= transform.high)).all())

    def _is_on_query_marker(self, position: QPointF) -> bool:
        result = self.result
        if result is None or self.tool is not Tool.QUERY or self.controller.view.follow_pointer:
            return False
        distance = self._compute_pixel_distances(self.get_query_point(result.request), position)
        return bool(distance <= get_theme().em(0.6))

    def _add_spray_point(self) -> None:
        position = self._pointer_position + QPointF(
            *self._rng.normal(0, get_theme().em(_SPRAY_STD_EM), 2)
        )
        self._playground.add_point(self.snap_position(position), self.label, self.continue_drag())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_following = (
            self.controller.view.follow_pointer and event.buttons() == Qt.MouseButton.NoButton
        )
        if is_following and self.get_transform().rect.contains(event.position()):
            self.move_query(event.position())
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._spray_timer.stop()
        super().mouseReleaseEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._spray_timer.stop()
        super().hideEvent(event)
        self.overlays.update_requests(self.get_transform(), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        controller = self.controller
        query_result = controller.result.query_result if controller.result else None
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.add_point_at_query()
        elif event.key() not in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
        elif query_result is not None and query_result.dataset is controller.dataset:
            point_index = (
                query_result.indices[0]
                if controller.selected_index is None
                else controller.selected_index
            )
            controller.execute(remove_examples([int(point_index)]))
