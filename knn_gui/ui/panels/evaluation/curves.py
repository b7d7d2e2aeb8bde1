"""Validation curve, learning curve, and the regression chart of predicted against true values."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from knn_gui.core.array_types import FloatArray
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.curves import LearningCurve
from knn_gui.core.model_selection.k_selection import EvaluationResult
from knn_gui.engine.request import K_STRIP_LENGTH
from knn_gui.i18n import tr
from knn_gui.io.formatting import format_error_metric, format_run_names, format_run_summary
from knn_gui.state.curves import SavedCurve, summarize_run
from knn_gui.ui.plots.axes import CoordinateTransform, Ticks
from knn_gui.ui.plots.line_chart import (
    LineChart,
    LineSeries,
    LineStyle,
    compute_log_ticks,
    create_polygon,
)
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import format_tooltip

_SAVED_CURVE_STYLES = (
    LineStyle.DOTTED,
    LineStyle.LONG_DASHES,
    LineStyle.DASH_DOT,
    LineStyle.DASH_DOT_DOT,
)

_MAX_POINTS = 2000


class _ErrorChart(LineChart):
    def update_labels(self, validation: FoldPredictions) -> None:
        self.is_rate = not validation.is_regression
        self.y_label = tr("Error") if self.is_rate else "RMSE"
        self.band_label = tr("± deviation of folds")
        self.params_text = format_run_summary(validation.partition, validation.params)

    @property
    def validation_name(self) -> str:
        return tr("Validation error") if self.is_rate else tr("Validation RMSE")

    @property
    def training_name(self) -> str:
        return tr("Training error") if self.is_rate else tr("Training RMSE")

    def add_bayes_error(self, error: float | None, x_min: float, x_max: float) -> None:
        if error is not None:
            name = tr("Bayes error {error}", error=format_error_metric(error, not self.is_rate))
            bounds = np.array([x_min, x_max])
            self.lines.append(LineSeries(name, bounds, np.full(2, error), LineStyle.REFERENCE))


class ValidationCurveChart(_ErrorChart):
    """Error against k. A drag or an arrow key emits `k_selected`."""

    k_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__(tr("Error against k"))
        self._ks: Sequence[int] = (1,)
        self._k = 1
        self.x_label = tr("k, the number of neighbors")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(format_tooltip(tr("Drag to set k")))
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_result(
        self,
        result: EvaluationResult,
        k: int,
        saved_curves: Sequence[SavedCurve],
        bayes_error: float | None,
    ) -> None:
        """Plot `result`. With `saved_curves`, omit the training error and the deviation band."""
        validation = result.validation
        self._ks = result.fold_predictions.ks
        self._k = k
        self.update_labels(validation)
        xs = self._to_x_coordinates(validation.ks)
        rates = validation.compute_error_rates()
        if saved_curves:
            runs = [summarize_run(result), *(saved_curve.run for saved_curve in saved_curves)]
            current_name, *names = format_run_names(result.dataset, runs)
            self.y_label = self.validation_name
            self.lines = [LineSeries(tr("Now: {settings}", settings=current_name), xs, rates)]
            for saved_curve, name, style in zip(
                saved_curves, names, _SAVED_CURVE_STYLES, strict=False
            ):
                count = sum(saved_k <= self._ks[-1] for saved_k in saved_curve.ks)
                saved_xs = self._to_x_coordinates(saved_curve.ks[:count])
                self.lines.append(
                    LineSeries(name, saved_xs, np.array(saved_curve.error_rates[:count]), style)
                )
        else:
            rate_std = validation.compute_fold_error_rates().std(axis=0)
            self.lines = [LineSeries(self.validation_name, xs, rates, deviation=rate_std)]
            if (training := validation.training_error_rates) is not None:
                self.lines.append(
                    LineSeries(self.training_name, xs, training.mean(0), LineStyle.TRAINING)
                )
        x_min, x_max = self._to_x_coordinates([1, self._ks[-1]])
        self.add_bayes_error(bayes_error, x_min, x_max)
        self.fit_ranges(x_min, x_max)
        k_index = validation.ks.index(k) if k in validation.ks else None
        self.marked_point = None if k_index is None else (xs[k_index], rates[k_index])
        self.update()

    def get_x_ticks(self, max_count: float) -> Ticks:
        max_k = self._ks[-1]
        if self._is_logarithmic:
            return compute_log_ticks(1, max_k)
        return [(k, str(k)) for k in range(1, max_k + 1) if k == 1 or k % 5 == 0 or max_k < 10]

    def draw_annotations(self, painter: QPainter, transform: CoordinateTransform) -> None:
        x = transform.to_point(self._to_x_coordinates([self._k])[0], 0).x()
        painter.setPen(paint.create_pen(get_theme().colors.muted, 1, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(x, transform.rect.top(), x, transform.rect.bottom()))

    @property
    def _is_logarithmic(self) -> bool:
        return self._ks[-1] > 2 * K_STRIP_LENGTH

    def _to_x_coordinates(self, ks: Sequence[int]) -> FloatArray:
        return np.log10(ks) if self._is_logarithmic else np.array(ks, dtype=np.float64)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.lines and Qt.MouseButton.LeftButton in event.buttons():
            x = self.get_transform().to_data(event.position())[0]
            self.k_selected.emit(
                self._ks[int(np.abs(self._to_x_coordinates(self._ks) - x).argmin())]
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = paint.ARROW_KEY_DELTAS.get(event.key(), (0, 0))[0]
        if not self.lines or not step:
            super().keyPressEvent(event)
            return
        k_index = self._ks.index(self._k) + step
        if 0 <= k_index < len(self._ks):
            self.k_selected.emit(self._ks[k_index])


class LearningCurveChart(_ErrorChart):
    """Training and validation error against training set size, on a logarithmic x axis."""

    def __init__(self) -> None:
        super().__init__(tr("Learning curve"))
        self._size_range = 1, 1
        self.x_label = tr("Training examples")

    def show_curve(
        self, curve: LearningCurve, validation: FoldPredictions, bayes_error: float | None
    ) -> None:
        self.update_labels(validation)
        self.params_text = f"k = {curve.k} · {self.params_text}"
        self._size_range = (int(curve.train_sizes[0]), int(curve.train_sizes[-1]))
        xs = np.log10(curve.train_sizes)
        self.lines = [
            LineSeries(
                self.validation_name, xs, curve.validation_errors, deviation=curve.validation_std
            ),
            LineSeries(self.training_name, xs, curve.training_errors, LineStyle.TRAINING),
        ]
        self.add_bayes_error(bayes_error, xs[0], xs[-1])
        self.fit_ranges(xs[0], xs[-1])
        self.marked_point = xs[-1], curve.validation_errors[-1]
        self.update()

    def get_x_ticks(self, max_count: float) -> Ticks:
        return compute_log_ticks(*self._size_range)


class PredictionErrorChart(LineChart):
    """Predicted against true values, subsampled to at most `_MAX_POINTS` points."""

    def __init__(self) -> None:
        super().__init__(tr("Predicted against true"))
        self.is_rate = False
        self.x_label = tr("True value")
        self.y_label = tr("Predicted")
        self.y_true = self.y_pred = np.empty(0)

    def show_evaluation(self, fold_predictions: FoldPredictions, k: int) -> None:
        y_true = fold_predictions.y_true
        y_pred = fold_predictions.get_predictions(k)
        low = min(y_true.min(), y_pred.min())
        high = max(y_true.max(), y_pred.max())
        margin = 0.04 * (high - low or abs(high) or 1)
        bounds = np.array([low - margin, high + margin])
        self.low = (bounds[0], bounds[0])
        self.high = (bounds[1], bounds[1])
        step = math.ceil(len(y_true) / _MAX_POINTS)
        self.y_true = y_true[::step]
        self.y_pred = y_pred[::step]
        name = tr("Exactly right")
        if step > 1:
            name += " · " + tr("1 example in {count} is drawn", count=step)
        self.lines = [LineSeries(name, bounds, bounds, LineStyle.REFERENCE)]
        self.params_text = (
            f"k = {k} · {format_run_summary(fold_predictions.partition, fold_predictions.params)}"
        )
        self.update()

    def draw_annotations(self, painter: QPainter, transform: CoordinateTransform) -> None:
        theme = get_theme()
        is_dense = len(self.y_true) > _MAX_POINTS // 4
        color = paint.with_opacity(theme.colors.text, 0.3 if is_dense else 0.5)
        painter.setPen(paint.create_pen(color, theme.em(0.3 if is_dense else 0.42)))
        painter.drawPoints(create_polygon(transform, self.y_true, self.y_pred))
