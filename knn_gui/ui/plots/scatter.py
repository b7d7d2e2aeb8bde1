"""Scatter plot of two features, with lines from the query to its neighbors."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Property, QEvent, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QShowEvent

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Column
from knn_gui.core.inspection.scatter_points import get_plot_coordinates
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.engine.decision_regions import RegionsRequest
from knn_gui.engine.lifetime import clear_attributes_on_destroy
from knn_gui.engine.pages.table import TableController
from knn_gui.engine.request import EXTRA_NEIGHBOR_COUNT, PageResult, QueryRequest, create_request
from knn_gui.i18n import tr
from knn_gui.io.numbers import MAX_MAGNITUDE
from knn_gui.state.commands.page import move_query
from knn_gui.state.view import PlotViewState, Step
from knn_gui.ui.class_styles import get_marker_styles
from knn_gui.ui.plots import markers
from knn_gui.ui.plots.axes import (
    CoordinateTransform,
    compute_tick_step,
    measure_label_width,
    round_to_step,
)
from knn_gui.ui.plots.figure import FigureLabels
from knn_gui.ui.plots.figure_labels import create_figure_labels
from knn_gui.ui.plots.navigation import ZOOM_KEYS, NavigablePlot
from knn_gui.ui.plots.points_layer import PlottedPoints, PointsLayer, compute_column_ticks
from knn_gui.ui.plots.regions_layer import RegionsLayer, create_region_palette
from knn_gui.ui.plots.steps_layer import StepsLayer
from knn_gui.ui.plots.view_box import ViewBox, get_aspect_units
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

_REPAINT_DELAY_MS = 20
_KEY_STEP_PX = 8


def _get_region_palette(query_result: QueryResult) -> Array:
    return create_region_palette(get_marker_styles(query_result.dataset), get_theme().colors)


class ScatterPlot(NavigablePlot):
    """Scatter plot of the controller's dataset, in which a drag moves the query.

    To plot something other than two features, clear `has_feature_axes` and override
    `get_axis_columns`, `get_data_bounds`, `get_coordinates`, `get_query_point` and
    `draw_query_result`.
    """

    has_feature_axes = True  # required for decision regions and for zooming to the neighbors

    def __init__(self, controller: TableController) -> None:
        super().__init__(tr("Scatter plot"))
        self.setAccessibleDescription(tr("Arrows move the query. Plus and minus zoom; 0 fits."))
        self.setObjectName("plot")
        self.controller = controller
        self.regions = controller.regions_renderer
        self._regions_layer = RegionsLayer()
        # Delayed, since during a drag the next mouse move repaints with the new regions anyway.
        self._repaint_timer = QTimer(self, singleShot=True, interval=_REPAINT_DELAY_MS)
        self._repaint_timer.timeout.connect(self.update)
        self.regions.changed.connect(self._repaint_timer.start)
        self.is_dragging = False
        self._has_drag_changes = False
        self._y_label_width = 0  # in pixels
        self._fit_key: object = None  # the view box is refitted when this changes
        self._fitted_query = b""
        self._query_values = controller.query and controller.query.values.tobytes()
        self._is_stretched = False  # the view box extends far beyond the data to include the query
        self.dragged_index: int | None = None  # the example being dragged
        clear_attributes_on_destroy(self)
        self._points_layer = PointsLayer(self)
        self._steps_layer = StepsLayer(self)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        controller.result_changed.connect(self.refresh_plot)
        controller.view_changed.connect(self.refresh_plot)
        controller.dataset_opened.connect(self._on_dataset_opened)
        controller.query_changed.connect(self._on_query_changed)

    @property
    def result(self) -> PageResult | None:
        """The controller's result, or None if it is for another dataset or other axes."""
        result = self.controller.result
        controller = self.controller
        if result is None or not result.request.dataset.is_version_of(controller.dataset):
            return None
        return result if result.request.axes == controller.axes else None

    @property
    def query_result(self) -> QueryResult | None:
        """The query result of `result`, or None if there is none or the prediction is hidden."""
        return self.controller.query_result if self.result else None

    def get_axis_columns(self, request: QueryRequest) -> tuple[Column, Column]:
        x_index, y_index = request.axes
        return request.dataset.columns[x_index], request.dataset.columns[y_index]

    def get_data_bounds(self, request: QueryRequest) -> FloatArray:
        """Return `[[x_min, y_min], [x_max, y_max]]` of the examples, with NaN if there are none."""
        return request.dataset.column_ranges[list(request.axes)].T

    def get_coordinates(self, request: QueryRequest, indices: IntArray) -> FloatArray:
        """Return the (n, 2) data coordinates of the examples at `indices`."""
        return get_plot_coordinates(request.dataset, indices, request.axes)

    def get_query_point(self, request: QueryRequest) -> FloatArray:
        """Return the (2,) data coordinates of the query, with NaN for a missing value."""
        return request.query.values[list(request.axes)] if request.query else np.full(2, np.nan)

    def get_transform(self) -> CoordinateTransform:
        theme = get_theme()
        left = max(self.get_left_margin(), self._y_label_width)
        rect = QRectF(self.rect()).adjusted(left, 1, -1, -theme.line_height)
        return self.view_box.create_transform(rect.united(QRectF(rect.topLeft(), QSize(20, 20))))

    def get_left_margin(self) -> int:
        return get_theme().em(4)

    def _is_busy(self) -> bool:
        return self.regions.busy

    busy = Property(bool, _is_busy)  # figure export waits for full-resolution regions

    def reset_zoom(self) -> None:
        self._fit_key = None
        self.controller.update_view(plot=PlotViewState())

    def _on_dataset_opened(self) -> None:
        self._fit_key = None
        self._query_values = self.controller.query and self.controller.query.values.tobytes()
        self.refresh_plot()

    def _get_user_view_box(self) -> ViewBox | None:
        """Return the zoomed or panned view box, or None if there is none for these axes.

        It is stored in the view state, so that scenes save it.
        """
        plot_state = self.controller.view.plot
        if (plot_state.x_column, plot_state.y_column) != self.controller.axes:
            return None
        return ViewBox(
            np.array([plot_state.center_x, plot_state.center_y]),
            np.array([plot_state.width, plot_state.height]),
            self.view_box.units,
        )

    def _on_query_changed(self) -> None:
        """Reset the zoom if the query has moved outside the user's view box."""
        query = self.controller.query
        previous_values = self._query_values
        self._query_values = query and query.values.tobytes()
        if query is None or self._query_values == previous_values or self.is_dragging:
            return
        if self._get_user_view_box() and self._is_outside(query.values[list(self.controller.axes)]):
            self.reset_zoom()

    def refresh_plot(self) -> None:
        """Update the view box, request the decision regions and repaint, if visible."""
        if not self.isVisible():
            return
        result = self.result
        query_result = self.query_result
        self._steps_layer.sync_step(self.controller.view)
        if result is not None and not self.is_dragging:
            self.update_view_box(result)
            self._update_label_width(result)
        request = None
        if result and query_result and self.has_feature_axes and self.controller.view.show_regions:
            transform = self.get_transform()
            pixel_ratio = self.devicePixelRatioF()
            query = result.request.query
            size = (
                round(transform.rect.width() * pixel_ratio),
                round(transform.rect.height() * pixel_ratio),
            )
            excluded = query.excluded if query else ()
            axes = result.request.axes
            palette = _get_region_palette(query_result)
            request = RegionsRequest(
                query_result, excluded, axes, transform.low, transform.high, size, palette
            )
        self.regions.set_input(request)
        self.update()

    def _update_label_width(self, result: PageResult) -> None:
        """Fit the left margin to the y tick labels, in whole ems to avoid jitter while panning."""
        _, column = self.get_axis_columns(result.request)
        em = get_theme().em(1)
        ticks = compute_column_ticks(self.get_transform(), 1, column)
        required_width = math.ceil(measure_label_width(ticks) / em) * em
        self._y_label_width = (
            min(required_width, self.width() // 4) if column.is_category else required_width
        )

    def update_view_box(self, result: PageResult) -> None:
        """Set `view_box` to the neighbors, to the user's view box, or to fit the data.

        The data is refitted when the axes or the scaling change, and when the query moves out
        of view or moves within a stretched view box.
        """
        request = result.request
        query_result = self.query_result
        query = self.get_query_point(request)
        units = get_aspect_units(result.query_result, request.axes)
        if query_result and self.has_feature_axes and self.controller.view.zoom_to_neighbors:
            neighbor_points = markers.get_neighbor_points(query_result, request.axes)
            self.view_box = ViewBox.from_points(np.vstack([neighbor_points, query]), units, 0.35)
            self._fit_key = None
            return
        if result.query_result is None and self._fit_key is not None:
            units = self.view_box.units
        if user_box := self._get_user_view_box():
            self.view_box = replace(user_box, units=units)
            self._fit_key = user_box
            return
        fit_key = request.axes, request.params.scale, units is None
        has_moved = query.tobytes() != self._fitted_query
        if fit_key != self._fit_key or (
            has_moved and (self._is_stretched or self._is_outside(query))
        ):
            data_min, data_max = self.get_data_bounds(request)
            padding = [0.5 * column.is_category for column in self.get_axis_columns(request)]
            low = data_min - padding
            high = data_max + padding
            corners = np.vstack([low, high, query])
            self._is_stretched = bool((np.maximum(low - query, query - high) > high - low).any())
            # Small datasets get a wider margin, for the neighborhood outline and new points.
            self.view_box = ViewBox.from_points(
                corners, units, 0.4 if len(request.dataset) < 10 else 0.06
            )
        else:
            self.view_box = replace(self.view_box, units=units)
        self._fit_key = fit_key
        self._fitted_query = query.tobytes()

    def draw(self, painter: QPainter) -> None:
        transform = self.get_transform()
        result = self.result
        query_result = self.query_result
        if result is None or result.points is None:
            return
        self._repaint_timer.stop()
        if (region_image := self.regions.image) is not None:
            if get_theme().is_printing:
                region_image = region_image.replace_palette(
                    _get_region_palette(region_image.request.query_result)
                )
            self._regions_layer.draw(painter, transform, region_image)
        request = result.request
        indices = result.points.indices
        is_hidden = self.controller.view.hide_prediction
        points = PlottedPoints(
            request.dataset,
            self.get_axis_columns(request),
            indices,
            self.get_coordinates(request, indices),
            np.ones(len(indices)) if is_hidden else result.points.proximity,
        )
        self._points_layer.draw(painter, transform, points, self.dragged_index)
        painter.setClipRect(transform.rect)
        self.draw_overlays(painter, transform)
        query = self.get_query_point(request)
        # A missing coordinate is drawn at the center of its axis.
        query_position = transform.to_point(*np.where(np.isnan(query), self.view_box.center, query))
        if query_result is not None:
            self.draw_query_result(
                painter, transform, request, query_result, points, query_position
            )
        selected_index = self.controller.highlighted_index
        if selected_index is not None and selected_index < len(request.dataset):
            (selected_point,) = self.get_coordinates(request, np.array([selected_index]))
            if not np.isnan(selected_point).any():
                markers.draw_selection(painter, transform.to_point(*selected_point))
        if request.query is not None:
            markers.draw_query(painter, query_position)
        if self.hasFocus():
            paint.draw_box(
                painter, transform.rect, None, paint.create_pen(get_theme().colors.accent, 2), 0
            )

    def draw_query_result(
        self,
        painter: QPainter,
        transform: CoordinateTransform,
        request: QueryRequest,
        query_result: QueryResult,
        points: PlottedPoints,
        query_position: QPointF,
    ) -> None:
        """Draw the neighbors and the current algorithm step. `query_position` is in pixels."""
        steps = self._steps_layer
        if steps.step is not None:
            steps.draw_lines(painter, query_position, transform.to_pixels(points.coordinates))
        if steps.step is Step.SORT:
            indices = query_result.indices[: query_result.neighbor_count + EXTRA_NEIGHBOR_COUNT]
            nearest = self.get_coordinates(request, indices)
            steps.draw_ranks(painter, query_position, transform.to_pixels(nearest))
        if steps.are_neighbors_visible:
            markers.draw_neighbors(painter, transform, query_result, request.axes, query_position)

    def get_figure_labels(self) -> FigureLabels:
        if (result := self.result) is None:
            return FigureLabels()
        axis_columns = self.get_axis_columns(result.request)
        is_hidden = self.controller.view.hide_prediction
        return create_figure_labels(result, axis_columns, self.regions.image is not None, is_hidden)

    def draw_overlays(self, painter: QPainter, transform: CoordinateTransform) -> None:
        """Draw over the points and under the neighbors. The default draws nothing."""

    def snap_position(self, position: QPointF) -> FloatArray:
        """Return the (2,) data coordinates of `position`, clamped to the plot area.

        A number is rounded to the precision of a pixel, and a category to its nearest code.
        """
        transform = self.get_transform()
        columns = self.controller.dataset.columns
        x = min(max(position.x(), transform.rect.left()), transform.rect.right())
        y = min(max(position.y(), transform.rect.top()), transform.rect.bottom())
        point = transform.to_data(QPointF(x, y))
        pixels = (transform.rect.width(), transform.rect.height())
        for dimension, axis in enumerate(self.controller.axes):
            if (categories := columns[axis].categories) is not None:
                point[dimension] = np.clip(round(point[dimension]), 0, len(categories) - 1)
            else:
                point[dimension] = round_to_step(
                    point[dimension],
                    compute_tick_step(transform.span[dimension], 2 * pixels[dimension]),
                )
        return point.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)

    def move_query(self, position: QPointF) -> None:
        controller = self.controller
        if controller.has_data:
            missing_values = np.full(len(controller.dataset.columns), np.nan)
            values = controller.query.values.copy() if controller.query else missing_values
            x_index, y_index = controller.axes
            point = self.snap_position(position)
            values[y_index] = point[1]
            values[x_index] = point[0]  # last, so that x applies if both axes show one feature
            self.set_query_values(values)

    def set_query_values(self, values: FloatArray) -> None:
        """Set the query. A drag is one undo step; keys and a followed pointer make none."""
        if self.is_dragging:
            self.controller.execute(move_query(values), merge=self.continue_drag())
        else:
            self.controller.set_query_values(values)

    def continue_drag(self) -> bool:
        """Record that the drag makes a change, and return whether it has made one before."""
        has_changed = self._has_drag_changes
        self._has_drag_changes = True
        return has_changed

    def handle_press(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.is_dragging = True
            self.handle_drag(event.position())

    def handle_drag(self, position: QPointF) -> None:
        self.move_query(position)

    def _is_outside(self, point: FloatArray) -> bool:
        transform = self.get_transform()
        tolerance = transform.span / 100  # for rounding errors at the edge
        return bool(
            (point < transform.low - tolerance).any() or (point > transform.high + tolerance).any()
        )

    def set_view_box(self, view_box: ViewBox) -> None:
        self.view_box = view_box
        plot_state = PlotViewState(
            *self.controller.axes, *view_box.center.tolist(), *view_box.span.tolist()
        )
        self.controller.update_view(zoom_to_neighbors=False, plot=plot_state)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 120)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh_plot()

    def hideEvent(self, event: QHideEvent) -> None:
        self.is_dragging = False
        self.regions.set_input(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh_plot()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.refresh_plot()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._has_drag_changes = False
        if self.pan_anchor is None and self.get_transform().rect.contains(event.position()):
            self.handle_press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.pan_anchor is None and self.is_dragging:
            self.handle_drag(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.is_dragging = False
        self.dragged_index = None
        self.refresh_plot()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        transform = self.get_transform()
        query = self.get_query_point(create_request(self.controller.state))
        query = np.where(np.isnan(query), self.view_box.center, query)
        if arrow := paint.ARROW_KEY_DELTAS.get(event.key()):
            self.move_query(transform.to_point(*query) + QPointF(*arrow) * _KEY_STEP_PX)
        elif event.key() in ZOOM_KEYS:
            self.zoom_view(ZOOM_KEYS[event.key()], query)
        elif event.key() == Qt.Key.Key_0:
            self.reset_zoom()
        else:
            super().keyPressEvent(event)
