"""The playground plot for regression on one feature."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets.dataset import Column
from knn_gui.core.inspection.scatter_points import get_point_positions
from knn_gui.core.neighbors.prediction import RegressionResult
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.engine.request import EXTRA_NEIGHBOR_COUNT, QueryRequest
from knn_gui.state.view import Step
from knn_gui.ui.pages.playground.plot import PlaygroundPlot
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.markers import get_point_radius
from knn_gui.ui.plots.points_layer import PlottedPoints
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

_MAX_MARKED_NEIGHBORS = 100  # above this, only the band is drawn


class CurvePlot(PlaygroundPlot):
    """Plot of the only feature on the x axis against the target on the y axis.

    It has no decision regions and no ball around the query, since both would suggest that the
    y coordinate contributes to the distance.
    """

    has_feature_axes = False

    def get_axis_columns(self, request: QueryRequest) -> tuple[Column, Column]:
        return request.dataset.columns[0], Column(request.dataset.label_name)

    def get_data_bounds(self, request: QueryRequest) -> FloatArray:
        dataset = request.dataset
        target_range = dataset.target_range if len(dataset) else (np.nan, np.nan)
        return np.column_stack([dataset.column_ranges[0], target_range])

    def get_coordinates(self, request: QueryRequest, indices: IntArray) -> FloatArray:
        return get_point_positions(request.dataset)[indices]

    def get_query_point(self, request: QueryRequest) -> FloatArray:
        """Return the query's feature value and its prediction."""
        if request.query is None:
            return np.full(2, np.nan)
        return np.append(request.query.values, self._get_prediction())

    def move_query(self, position: QPointF) -> None:
        self.set_query_values(self.snap_position(position)[:1])

    def draw_query_result(
        self,
        painter: QPainter,
        transform: CoordinateTransform,
        request: QueryRequest,
        query_result: QueryResult,
        points: PlottedPoints,
        query_position: QPointF,
    ) -> None:
        x = query_position.x()
        neighbor_count = query_result.neighbor_count
        steps_layer = self._steps_layer
        positions = transform.to_pixels(get_point_positions(query_result.dataset))
        painter.setPen(paint.create_pen(get_theme().colors.text, 1.3, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x, transform.rect.top(), x, transform.rect.bottom()))
        if steps_layer.step is Step.MEASURE:  # distances depend only on x, so lines are horizontal
            painter.setPen(paint.create_pen(paint.with_opacity(get_theme().colors.text, 0.3)))
            painter.drawLines(
                [
                    QLineF(x, point_y, point_x, point_y)
                    for point_x, point_y in positions[query_result.model.train_indices]
                ]
            )
        if steps_layer.step is Step.SORT:
            nearest = positions[query_result.indices[: neighbor_count + EXTRA_NEIGHBOR_COUNT]]
            steps_layer.draw_ranks(painter, QPointF(x, transform.rect.bottom()), nearest)
        if steps_layer.are_neighbors_visible:
            neighbor_positions = positions[query_result.indices[:neighbor_count]]
            self._draw_neighbors(painter, transform, x, neighbor_positions)

    def _draw_neighbors(
        self, painter: QPainter, transform: CoordinateTransform, x: float, positions: FloatArray
    ) -> None:
        """Shade the neighbors' x range, and connect each to a horizontal line at the prediction.

        `x` (the query) and the (n, 2) `positions` are in pixels.
        """
        theme = get_theme()
        half_width = max(float(np.abs(positions[:, 0] - x).max()), theme.em(0.3))
        band = QRectF(x - half_width, transform.rect.top(), 2 * half_width, transform.rect.height())
        painter.fillRect(band, paint.with_opacity(theme.colors.text, 0.07))
        mean_y = transform.to_point(0, self._get_prediction()).y()
        if len(positions) <= _MAX_MARKED_NEIGHBORS:
            radius = get_point_radius(len(self.controller.dataset)) + 2
            painter.setPen(paint.create_pen(paint.with_opacity(theme.colors.text, 0.45)))
            painter.drawLines(
                [
                    QLineF(point_x, point_y, point_x, mean_y)
                    for point_x, point_y in positions.tolist()
                ]
            )
            painter.setPen(paint.create_pen(theme.colors.text))
            for point_x, point_y in positions.tolist():
                painter.drawEllipse(QPointF(point_x, point_y), radius, radius)
        painter.setPen(paint.create_pen(theme.colors.text, 1.5))
        painter.drawLine(QLineF(band.left(), mean_y, band.right(), mean_y))

    def _get_prediction(self) -> float:
        """Return the predicted value, or NaN if there is none or it is hidden."""
        query_result = self.controller.query_result
        prediction = query_result.prediction if query_result else None
        return prediction.value if isinstance(prediction, RegressionResult) else np.nan

    def _is_outside(self, point: FloatArray) -> bool:
        """Test only the x coordinate, since the query has no y value."""
        return super()._is_outside(np.array([point[0], self.view_box.center[1]]))
