"""Playground overlays and their legend: boundaries, regression curves and prototype selection."""

from collections.abc import Callable, Hashable
from functools import partial
from itertools import islice

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets import generators
from knn_gui.core.inspection.boundaries import (
    RESAMPLE_COUNT,
    BayesBoundary,
    PlaneGrid,
    RegressionCurve,
    ResampledBoundaries,
)
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.engine.request import PageResult
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.formatting import format_percent
from knn_gui.ui.class_styles import get_class_styles
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.legend import Legend, LegendEntry
from knn_gui.ui.plots.markers import get_point_radius
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint

SELECTION_METHOD_TITLES = {
    SelectionMethod.WILSON: tr_noop("Wilson's editing"),
    SelectionMethod.HART: tr_noop("Hart's condensing"),
}

_BAYES_CELL_PX = 4


class OverlayRenderer:
    def __init__(self, controller: PlaygroundController) -> None:
        self._controller = controller

    def update_requests(self, transform: CoordinateTransform, result: PageResult | None) -> None:
        """Request the overlay lines for `result`, or clear them if it has no query result."""
        controller = self._controller
        preset = controller.preset
        view_state = controller.view.playground
        sampling = controller.sampling
        bayes_request = resample_request = curve_request = None
        query = result.request.query if result else None
        if result and result.query_result and query:
            dataset = result.query_result.dataset
            params = result.query_result.params
            is_curve = len(dataset.columns) == 1
            if is_curve:
                curve_request = RegressionCurve(
                    dataset, params, query.held_out + query.excluded, _create_grid(transform, 1)
                )
            if preset is not None and (is_curve or dataset.classes):
                noise = preset.get_noise(sampling)
                if view_state.show_bayes_boundary:
                    bayes_request = BayesBoundary(
                        preset, noise, _create_grid(transform, _BAYES_CELL_PX)
                    )
                if view_state.show_resamples:
                    grid = _create_grid(
                        transform, 1 if is_curve else _get_resample_cell_px(params.k)
                    )
                    resample_request = ResampledBoundaries(
                        preset, sampling.size, noise, params, grid
                    )
        controller.bayes_boundary.set_input(bayes_request)
        controller.regression_curve.set_input(curve_request)
        controller.resampled_boundaries.set_input(resample_request)

    def draw(self, painter: QPainter, transform: CoordinateTransform) -> None:
        controller = self._controller
        resamples = controller.resampled_boundaries
        if resamples.input is not None and resamples.value is not None:
            # After a zoom or pan, transform the previous image until the new lines are ready.
            previous_transform = CoordinateTransform(
                transform.rect, resamples.input.grid.low, resamples.input.grid.high
            )
            painter.save()
            painter.setTransform(
                _map_between_transforms(previous_transform, transform), combine=True
            )
            _draw_layer(
                painter,
                previous_transform,
                resamples.input,
                partial(_draw_faint_lines, resamples.value),
            )
            painter.restore()
        if controller.selection_player.selection is not None:
            cache_key = controller.dataset.X.tobytes(), controller.dataset.y.tobytes()
            _draw_layer(painter, transform, cache_key, self._draw_faint_points)
            self._highlight_current_step(painter, transform)
        for overlay, pen in (
            (controller.bayes_boundary, _create_bayes_pen()),
            (controller.regression_curve, _create_curve_pen()),
        ):
            if overlay.value:
                key = b"".join(polyline.tobytes() for polyline in overlay.value)
                _draw_layer(painter, transform, key, partial(_draw_bold_lines, overlay.value, pen))

    def get_legend_entries(self) -> list[LegendEntry]:
        """Return an entry for each visible overlay, followed by status lines without a swatch."""
        controller = self._controller
        entries = []
        if (curve_request := controller.regression_curve.input) is not None:
            text = tr("Prediction, k = {k}", k=curve_request.params.k)
            entries.append(LegendEntry(text, _create_curve_pen()))
        if controller.bayes_boundary.input is not None:
            entries.append(LegendEntry(self._format_bayes_label(), _create_bayes_pen()))
        if (resample_request := controller.resampled_boundaries.input) is not None:
            text = tr(
                "{count} fresh samples, k = {k}", count=RESAMPLE_COUNT, k=resample_request.params.k
            )
            pen = paint.create_pen(paint.with_opacity(get_theme().colors.text, 0.5))
            entries.append(LegendEntry(text, pen))
        elif controller.resampled_boundaries.busy:
            entries.append(LegendEntry(tr("Drawing fresh samples…")))
        return entries + [LegendEntry(text) for text in self._format_selection_status()]

    def draw_legend(self, painter: QPainter, transform: CoordinateTransform) -> None:
        if not (entries := self.get_legend_entries()):
            return
        theme = get_theme()
        legend = Legend(entries, theme.get_font(paint.SMALL_FONT_SCALE), swatch_em=1.45)
        padding = theme.em(0.45)
        width = min(legend.measure_column_width(), transform.rect.width() - 4 * padding)
        content_rect = QRectF(0, 0, width, 0.9 * theme.line_height * len(entries))
        content_rect.moveTopLeft(transform.rect.topLeft() + QPointF(2 * padding, 1.5 * padding))
        box = content_rect.adjusted(-padding, -padding / 2, padding, padding / 2)
        background = paint.with_opacity(theme.colors.card, 0.88)
        paint.draw_box(painter, box, background, paint.create_pen(theme.colors.line))
        legend.draw_column(painter, content_rect)

    def _format_bayes_label(self) -> str:
        dataset = self._controller.dataset
        error = generators.get_bayes_error(dataset, self._controller.sampling)
        if not dataset.classes:
            return tr("True function")
        if error is None:
            return tr("Bayes boundary")
        return tr("Bayes boundary, error {error}", error=_format_error_rate(error))

    def _format_selection_status(self) -> list[str]:
        player = self._controller.selection_player
        point_count = len(self._controller.dataset)
        if player.selection is None:
            return []
        method = tr(SELECTION_METHOD_TITLES[player.method])
        kept_count = point_count - len(player.get_dropped_indices())
        texts = [
            tr(
                "{method}: {kept} of {count} kept",
                method=method,
                kept=kept_count,
                count=point_count,
            )
        ]
        if player.error_rates is not None:
            error_before, error_after = map(format_percent, player.error_rates)
            texts.append(
                tr(
                    "Held-out error: {before} before, {after} after",
                    before=error_before,
                    after=error_after,
                )
                if player.is_at_end
                else tr("Held-out error: {before} before", before=error_before)
            )
        return texts

    def _draw_faint_points(self, painter: QPainter, transform: CoordinateTransform) -> None:
        """Draw all points at low opacity. Only dropped points show, since kept ones are opaque."""
        dataset = self._controller.dataset
        styles = get_class_styles(dataset)
        radius = get_point_radius(len(dataset))
        painter.setOpacity(0.25)
        for (x, y), label in zip(transform.to_pixels(dataset.X), dataset.y, strict=True):
            styles[label].draw_marker(painter, QPointF(x, y), radius)

    def _highlight_current_step(self, painter: QPainter, transform: CoordinateTransform) -> None:
        player = self._controller.selection_player
        theme = get_theme()
        if player.selection is not None and player.step_index and not player.is_at_end:
            point = self._controller.dataset.X[player.selection.steps[player.step_index - 1]]
            painter.setPen(paint.create_pen(theme.colors.text, 2.5))
            painter.drawEllipse(transform.to_point(*point), theme.em(0.85), theme.em(0.85))


def _format_error_rate(error: float) -> str:
    """Format `error`, or "< 0.1%" below the resolution of the Bayes error's integration grid."""
    return "< 0.1%" if 0 < error < 0.001 else format_percent(error)


def _create_bayes_pen() -> QPen:
    return QPen(QColor(get_theme().colors.text), get_theme().text_px / 7)


def _create_curve_pen() -> QPen:
    return QPen(QColor(get_theme().colors.accent), get_theme().text_px / 4.5)


def _get_resample_cell_px(k: int) -> float:
    """Return the grid cell size. A large `k` is slower per cell, but has smoother boundaries."""
    return float(np.interp(k, (10, 200), (5, 12)))


def _create_grid(transform: CoordinateTransform, cell_px: float) -> PlaneGrid:
    column_count, row_count = (
        max(2, round(side / cell_px)) for side in transform.rect.size().toTuple()
    )
    return PlaneGrid(transform.low, transform.high, (column_count, row_count))


def _map_between_transforms(old: CoordinateTransform, new: CoordinateTransform) -> QTransform:
    """Return the transform from pixel coordinates under `old` to those under `new`."""
    scale_x, scale_y = old.span / new.span
    start = old.rect.bottomLeft()
    end = new.to_point(*old.low)
    return QTransform(
        scale_x, 0, 0, scale_y, end.x() - scale_x * start.x(), end.y() - scale_y * start.y()
    )


def _map_to_polylines(
    lines: list[FloatArray], transform: CoordinateTransform
) -> list[list[QPointF]]:
    points = map(
        QPointF,
        *transform.to_pixels(np.vstack([np.empty((0, 2)), *lines])).T.tolist(),
        strict=False,
    )
    return [list(islice(points, len(line))) for line in lines]


def _draw_faint_lines(
    lines: list[FloatArray], painter: QPainter, transform: CoordinateTransform
) -> None:
    painter.setPen(paint.create_pen(paint.with_opacity(get_theme().colors.text, 0.25)))
    for points in _map_to_polylines(lines, transform):
        painter.drawPolyline(points)


def _draw_bold_lines(
    lines: list[FloatArray], pen: QPen, painter: QPainter, transform: CoordinateTransform
) -> None:
    # Qt draws separate segments with square caps much faster than a wide polyline with joins.
    painter.setPen(pen)
    for points in _map_to_polylines(lines, transform):
        painter.drawLines(list(map(QLineF, points, points[1:], strict=False)))


def _draw_layer(
    painter: QPainter,
    transform: CoordinateTransform,
    key: Hashable,
    draw: Callable[[QPainter, CoordinateTransform], None],
) -> None:
    """Call `draw`, caching its output by `key` and view bounds unless a figure is exported."""
    if get_theme().is_printing:
        painter.save()
        draw(painter, transform)
        painter.restore()
    else:
        layer_rect = QRectF(QPointF(), transform.rect.bottomRight()).toAlignedRect()
        paint.draw_cached(
            painter,
            layer_rect,
            (key, transform.low, transform.high),
            lambda layer_painter: draw(layer_painter, transform),
        )
