"""Widget for an evaluation result: the score, one captioned chart and the error analysis."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QStackedWidget, QWidget

from knn_gui.core.datasets import generators
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.curves import FeatureAblation, LearningCurve
from knn_gui.core.model_selection.k_selection import EvaluationResult, find_best_k
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.formatting import (
    describe_secondary_metrics,
    format_run_names,
    format_score,
    format_score_summary,
    format_secondary_metrics,
)
from knn_gui.state.commands.evaluation import clear_curves, save_curve, set_curve_overlaid
from knn_gui.state.curves import SavedCurve, create_curve, select_overlaid_curves
from knn_gui.state.view import ChartType, EvaluationStage
from knn_gui.ui.panels.evaluation.curves import LearningCurveChart, ValidationCurveChart
from knn_gui.ui.panels.evaluation.error_analysis import ErrorAnalysisWidget
from knn_gui.ui.panels.evaluation.feature_chart import FeatureAblationChart
from knn_gui.ui.panels.evaluation.roc import RocChart, ThresholdBar
from knn_gui.ui.theme import MARGIN, get_theme
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_button,
    create_check_box,
    create_column,
    create_frame,
    create_paragraph,
    create_row,
    escape_mnemonics,
    format_tooltip,
    set_margins,
)

CHART_CAPTIONS = {
    ChartType.K: tr_noop("The error at each k: a small k is noisy, a large k blurs."),
    ChartType.LEARNING: tr_noop("The error by data size: while it falls, more would help."),
    ChartType.COLUMNS: tr_noop("The error without each column: it rises for a useful one."),
    ChartType.THRESHOLD: tr_noop("A lower threshold finds more, with more false alarms."),
}


def get_overlaid_curves(
    evaluation: EvaluationController, result: EvaluationResult
) -> list[SavedCurve]:
    return select_overlaid_curves(evaluation.controller.state.curves, create_curve(result))


def get_result_bayes_error(
    evaluation: EvaluationController, result: EvaluationResult
) -> float | None:
    return generators.get_bayes_error(
        result.dataset, evaluation.controller.view.playground.sampling
    )


class ResultsWidget(QWidget):
    def __init__(self, evaluation: EvaluationController) -> None:
        super().__init__()
        self._evaluation = evaluation
        self.result: EvaluationResult | None = None
        self.summary_label = ElidedLabel(role="title")
        self.baseline_label = ElidedLabel(role="muted")
        self.best_k_button = create_button(
            "", self._apply_best_k, tr("Use the k with the lowest validation error")
        )
        self.validation_chart = ValidationCurveChart()
        self.learning_chart = LearningCurveChart()
        self.ablation_chart = FeatureAblationChart()
        self.validation_chart.k_selected.connect(self._set_k)
        self.roc_chart = RocChart()
        self.threshold_bar = ThresholdBar(evaluation.controller)
        self._charts = {
            ChartType.K: self.validation_chart,
            ChartType.LEARNING: self.learning_chart,
            ChartType.COLUMNS: self.ablation_chart,
            ChartType.THRESHOLD: self.roc_chart,
        }
        self._stack = QStackedWidget()
        self._blank = QWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for chart in (*self._charts.values(), self._blank):
            self._stack.addWidget(chart)
        self.caption_label = create_paragraph(role="muted")
        tip = tr("Go on until every training example votes, on a log axis")
        self.large_k_check_box = create_check_box(tr("Large k too"), self._set_large_k, tip)
        tip = tr("Keep this curve on the chart, and then change a setting")
        self.save_run_button = create_button(tr("Keep to compare"), self._save_curve, tip)
        self.runs_button = create_button(tr("Runs"), None, tr("Choose the runs to compare"), "menu")
        self._menu = QMenu(self.runs_button)
        self._menu.aboutToShow.connect(self._populate_runs_menu)
        self.runs_button.setMenu(self._menu)
        self._curve_toolbar = create_frame(
            create_row(self.large_k_check_box, None, self.runs_button, self.save_run_button)
        )
        self.error_analysis = ErrorAnalysisWidget()
        self.matrix = self.error_analysis.matrix
        self.example_list = self.error_analysis.example_list
        headline = create_row(
            (create_column(self.summary_label, self.baseline_label, gap=0), 1), self.best_k_button
        )
        self.error_analysis.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._header = create_frame(headline)
        self._footer = create_frame(
            create_column(self.threshold_bar, self.caption_label, self._curve_toolbar, gap=4)
        )
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(2 * MARGIN)
        self._grid.setVerticalSpacing(4)
        self._grid.setRowStretch(1, 1)
        self._grid.addWidget(self._stack, 1, 0)
        self._layout_key: tuple[bool, bool] | None = None
        self.setLayout(set_margins(self._grid, 0, 0))
        self._update_layout(is_narrow=False, show_errors=True)

    def _update_layout(self, is_narrow: bool, show_errors: bool) -> None:
        """Arrange the grid. If `is_narrow`, the header and footer span both columns."""
        if self._layout_key == (is_narrow, show_errors):
            return
        self._layout_key = is_narrow, show_errors
        grid = self._grid
        for widget in self._header, self._footer, self.error_analysis:
            grid.removeWidget(widget)
        for row_index, widget in (0, self._header), (2, self._footer):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            grid.addWidget(widget, row_index, 0, 1, 1 + (is_narrow and show_errors))
        grid.addWidget(self.error_analysis, int(is_narrow), 1, 1 if is_narrow else 3, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, int(show_errors))
        self.error_analysis.setVisible(show_errors)

    def show_result(self, result: EvaluationResult) -> None:
        """Show `result`. Only `ChartType.K` shows test scores; other charts are for tuning."""
        evaluation = self._evaluation
        chart = self._evaluation.chart
        self.result = result
        fold_predictions = result.fold_predictions if chart is ChartType.K else result.validation
        k = fold_predictions.find_nearest_k(evaluation.controller.params.k)
        self._show_score(fold_predictions, k, is_test=fold_predictions is not result.validation)
        self.best_k_button.setText(tr("Use best k = {k}", k=find_best_k(result.validation)))
        self.best_k_button.setAccessibleName(self.best_k_button.text())
        self.caption_label.setText(tr(CHART_CAPTIONS[chart]))
        is_narrow = evaluation.view.show_input
        has_space = not (evaluation.view.show_split and (is_narrow or get_theme().is_presenting))
        self.best_k_button.setVisible(chart is ChartType.K)
        self.caption_label.setVisible(has_space)
        self._curve_toolbar.setVisible(chart is ChartType.K and has_space)
        self.large_k_check_box.setChecked(evaluation.view.include_large_k)
        curves = evaluation.controller.state.curves
        self.runs_button.setVisible(bool(curves))
        self.save_run_button.setEnabled(not any(map(create_curve(result).is_same_run, curves)))
        self._stack.setCurrentWidget(self._update_chart(result, chart, k))
        has_threshold = chart is ChartType.THRESHOLD and fold_predictions.votes is not None
        self.threshold_bar.setVisible(has_threshold)
        if has_threshold:
            self.threshold_bar.show_evaluation(fold_predictions)
        show_errors = has_threshold or not is_narrow
        self._update_layout(is_narrow, show_errors)
        if show_errors:
            self.error_analysis.show_evaluation(
                fold_predictions, k, is_narrow, show_list=has_space and not is_narrow
            )

    def _update_chart(self, result: EvaluationResult, chart: ChartType, k: int) -> QWidget:
        """Update the widget for `chart` and return it, or a blank widget if it has no data."""
        evaluation = self._evaluation
        chart_result = self._evaluation.chart_result
        if chart is ChartType.K:
            self.validation_chart.show_result(
                result,
                k,
                get_overlaid_curves(evaluation, result),
                get_result_bayes_error(evaluation, result),
            )
        elif isinstance(chart_result, LearningCurve):
            self.learning_chart.show_curve(
                chart_result, result.validation, get_result_bayes_error(evaluation, result)
            )
        elif isinstance(chart_result, FeatureAblation):
            self.ablation_chart.show_ablation(chart_result, result.validation)
        elif chart is not ChartType.THRESHOLD or not self.roc_chart.show_evaluation(
            result.validation, k
        ):
            return self._blank
        return self._charts[chart]

    def _show_score(self, fold_predictions: FoldPredictions, k: int, is_test: bool) -> None:
        score = fold_predictions.score(k)
        subset_name = tr("Test") if is_test else tr("Validation")
        text, short_text = (
            tr(
                "{part} at k = {k}: {errors}",
                part=subset_name,
                k=k,
                errors=format_score(score, is_brief),
            )
            for is_brief in (False, True)
        )
        self.summary_label.set_texts(text, short_text)
        self.validation_chart.setAccessibleDescription(text)
        self.baseline_label.setText(format_secondary_metrics(score))
        self.baseline_label.setToolTip(format_tooltip(describe_secondary_metrics(score)))

    def _save_curve(self) -> None:
        if self.result is not None:
            self._evaluation.controller.execute(save_curve(create_curve(self.result)))

    def _populate_runs_menu(self) -> None:
        controller = self._evaluation.controller
        curves = controller.state.curves
        current = create_curve(self.result) if self.result else None
        overlaid_curves = select_overlaid_curves(curves, current)
        self._menu.clear()
        runs = [curve.run for curve in curves]
        if current and not any(map(current.is_same_run, curves)):
            runs.append(current.run)
        for curve, name in zip(curves, format_run_names(controller.dataset, runs), strict=False):
            if curve.test_score is not None:
                name = f"{name} · {tr('Test')} {format_score_summary(curve.test_score)}"
            is_current = curve.is_same_run(current)
            action = self._menu.addAction(escape_mnemonics(name))
            action.setCheckable(True)
            action.setChecked(is_current or curve in overlaid_curves)
            action.setEnabled(not is_current)
            command = set_curve_overlaid(curve, not action.isChecked(), current)
            action.triggered.connect(lambda _=False, command=command: controller.execute(command))
        self._menu.addSeparator()
        self._menu.addAction(tr("Forget these runs"), partial(controller.execute, clear_curves()))

    def _set_large_k(self, include_large_k: bool) -> None:
        self._evaluation.controller.update_view(
            "evaluation", include_large_k=include_large_k, stage=EvaluationStage.NONE
        )

    def _set_k(self, k: int) -> None:
        if k != self._evaluation.controller.params.k:
            self._evaluation.controller.update_params(k=k)

    def _apply_best_k(self) -> None:
        if self.result is not None:
            self._set_k(find_best_k(self.result.validation))
