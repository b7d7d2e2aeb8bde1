"""The evaluation panel: chart selector, results, split controls and the test button."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QStackedWidget

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.k_selection import EvaluationResult
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.engine.tasks import Job
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.formatting import (
    format_score,
    format_secondary_metrics,
    format_split,
    get_partition_notes,
    get_partition_warnings,
)
from knn_gui.state.commands.evaluation import replay_example
from knn_gui.state.view import ChartType, EvaluationStage, PanelName, list_charts
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.panels.evaluation.results import ResultsWidget
from knn_gui.ui.panels.evaluation.split_bar import SplitBar
from knn_gui.ui.panels.evaluation.split_diagram import SplitDiagram
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    ElidedLabel,
    create_button,
    create_column,
    create_frame,
    create_paragraph,
    create_row,
    make_checkable,
    set_margins,
    set_role,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus
from knn_gui.ui.widgets.painting import CENTER

_CHART_LABELS = {
    ChartType.K: (tr_noop("Choose k"), tr_noop("Error against k")),
    ChartType.LEARNING: (
        tr_noop("Learning curve"),
        tr_noop("Error against the number of examples"),
    ),
    ChartType.COLUMNS: (tr_noop("Columns"), tr_noop("Error without each column")),
    ChartType.THRESHOLD: (
        tr_noop("Threshold"),
        tr_noop("The share of the vote that a class needs"),
    ),
}


class EvaluationPanel(PanelWidget):
    def __init__(self, evaluation: EvaluationController) -> None:
        super().__init__(evaluation.controller, tr("Accuracy"))
        self.setProperty("role", "card")
        self._evaluation = evaluation
        self._notes_partition: object = None  # the partition that `notes_label` describes
        self.chart_buttons = ButtonGroup(
            {
                chart: create_button(tr(text), None, tr(tip), "flat")
                for chart, (text, tip) in _CHART_LABELS.items()
            }
        )
        self.chart_buttons.value_selected.connect(self._show_chart)
        tip = tr("Keep the map on screen, to see how it changes")
        self.show_input_button = make_checkable(
            create_button(tr("Map"), tooltip=tip), self._set_input_visible
        )
        self.results_widget = ResultsWidget(evaluation)
        self.results_widget.error_analysis.example_selected.connect(self._inspect_example)
        self._empty_label = create_paragraph(role="muted")
        self._empty_label.setAlignment(CENTER)
        self._body = QStackedWidget()
        self._body.addWidget(self._empty_label)
        self._body.addWidget(self.results_widget)
        self.notes_label = create_paragraph()
        self.split_bar = SplitBar(evaluation)
        self.diagram = SplitDiagram()
        self._split_layout = create_row(self.split_bar, (self.diagram, 1))
        self._split_frame = create_frame(self._split_layout)
        self.split_button = make_checkable(
            create_button("", tooltip=tr("How the examples are split")), self._set_split_visible
        )
        self.status_label = ElidedLabel()
        self.validate_button = create_button(
            tr("Validate"),
            partial(evaluation.request_stage, EvaluationStage.VALIDATION),
            tr("Measure the validation error, and leave the test part untouched"),
        )
        tip = tr("Choose k, and score it on examples that had no part in the choice")
        self.run_button = create_button(tr("Test"), self._run_or_cancel_test, tip, "primary")
        self.run_button.setAutoDefault(True)  # so that Enter clicks it
        top = create_row(self.chart_buttons, None, self.show_input_button)
        bottom = create_row(
            self.split_button, (self.status_label, 1), self.validate_button, self.run_button
        )
        items = top, (self._body, 1), self.notes_label, self._split_frame, bottom
        self.setLayout(set_margins(create_column(*items, gap=6), vertical=GAP))
        mark_initial_focus(self.run_button)
        evaluation.tasks.progress_changed.connect(self._show_progress)
        evaluation.changed.connect(self.refresh_if_visible)
        # The evaluation does not depend on the query.
        self.controller.result_changed.disconnect(self.refresh_if_visible)

    def refresh(self) -> None:
        evaluation = self._evaluation
        view = self._evaluation.view
        result = self._evaluation.result
        charts = list_charts(self.controller.dataset)
        for chart, chart_button in self.chart_buttons.buttons.items():
            chart_button.setVisible(chart in charts)
        self.chart_buttons.set_value(evaluation.chart)
        self.show_input_button.setVisible(self.controller.dataset_type is not DatasetType.BITMAPS)
        self.show_input_button.setChecked(view.show_input)
        self._refresh_split(result)
        self.validate_button.setVisible(
            evaluation.needs_manual_run and not evaluation.error_message
        )
        self.run_button.setText(tr("Cancel") if self._is_cancellable else tr("Test"))
        self.run_button.setEnabled(len(self.controller.dataset) > 0)
        self._body.setCurrentWidget(self._empty_label if result is None else self.results_widget)
        if result is None:
            self._empty_label.setText(self._get_empty_message())
            self._notes_partition = None
            self.notes_label.hide()
            self._set_status("", "muted")
        else:
            self.results_widget.show_result(result)
            self._show_notes(result)
            self._show_status(result)

    @property
    def _is_cancellable(self) -> bool:
        """Whether a user-requested task is running. Automatic tasks are too short to cancel."""
        return (
            self._evaluation.tasks.busy and self._evaluation.view.stage is not EvaluationStage.NONE
        )

    def _refresh_split(self, result: EvaluationResult | None) -> None:
        view = self._evaluation.view
        directions = QBoxLayout.Direction
        text = tr("Split: {summary}", summary=format_split(self.controller.state.split))
        self.split_button.setText(text)
        self.split_button.setAccessibleName(text)
        self.split_button.setChecked(view.show_split)
        self._split_frame.setVisible(view.show_split)
        self.split_bar.refresh()
        is_narrow = view.show_input or get_theme().is_presenting
        self._split_layout.setDirection(
            directions.TopToBottom if is_narrow else directions.LeftToRight
        )
        self.diagram.setVisible(result is not None)
        if result is not None and view.show_split:
            self.diagram.show_result(result)

    def _get_empty_message(self) -> str:
        evaluation = self._evaluation
        if evaluation.error_message:
            return evaluation.error_message
        if not len(self.controller.dataset):
            return tr("Add some examples, and their error will show here.")
        if evaluation.tasks.busy:
            return tr("Measuring…")
        return tr(
            "How often is it right?\nValidate measures the error for every k.\nTest also scores"
            " the best k on examples that had no part in choosing it."
        )

    def _show_notes(self, result: EvaluationResult) -> None:
        if result.partition is not self._notes_partition:
            self._notes_partition = result.partition
            warnings = get_partition_warnings(result.partition)
            self.notes_label.setText(" ".join([*warnings, *get_partition_notes(result.partition)]))
            set_role(self.notes_label, "warning" if warnings else "muted")
            self.notes_label.setVisible(bool(self.notes_label.text()))

    def _show_status(self, result: EvaluationResult) -> None:
        evaluation = self._evaluation
        k = self.controller.params.k
        if evaluation.error_message:
            self._set_status(evaluation.error_message, "danger")
        elif evaluation.tasks.busy:
            self._set_status(tr("Measuring…") if self._is_cancellable else "", "muted")
        elif (
            evaluation.needs_manual_run
            and evaluation.chart is not ChartType.K
            and not evaluation.chart_result
        ):
            self._set_status(
                tr("This chart takes a while: press Validate."), "warning", tr("Press Validate")
            )
        elif evaluation.needs_manual_run:
            self._set_status(
                tr("Outdated: settings or data have changed"), "warning", tr("Outdated")
            )
        elif k not in result.fold_predictions.ks:
            text = tr("This test leaves too few training examples for k = {k}.", k=k)
            self._set_status(text, "warning", tr("k = {k} is too large", k=k))
        elif result.selection is not None:
            test_score = result.selection.test_score
            text = tr("Test of the chosen k: {errors}, {comparisons}")
            short_text = tr(
                "Test of the chosen k: {errors}", errors=format_score(test_score, brief=True)
            )
            self._set_status(
                text.format(
                    errors=format_score(test_score),
                    comparisons=format_secondary_metrics(test_score),
                ),
                "",
                short_text,
            )
        elif evaluation.view.stage is EvaluationStage.TEST:
            text = tr("There are too few training examples to choose k on.")
            self._set_status(text, "warning", tr("Too few examples"))
        else:
            text = tr("The lowest validation error is partly luck. Test gives the error to expect.")
            self._set_status(text, "muted", tr("Not tested yet"))

    def _run_or_cancel_test(self) -> None:
        view = self._evaluation.view
        if self._is_cancellable:
            self._evaluation.tasks.cancel()
        elif view.has_custom_split and view.method is not self.controller.state.split.method:
            self.split_bar.choose_test_file()
        else:
            self._evaluation.request_stage(EvaluationStage.TEST)

    def _show_chart(self, chart: ChartType) -> None:
        self.controller.update_view("evaluation", chart=chart)

    def _set_split_visible(self, visible: bool) -> None:
        self.controller.update_view("evaluation", show_split=visible)

    def _set_input_visible(self, show_input: bool) -> None:
        self.controller.update_view("evaluation", show_input=show_input)
        if show_input:
            self.controller.update_view(show_regions=True)

    def _inspect_example(self, fold_predictions: FoldPredictions, position: int) -> None:
        if fold_predictions.dataset is not self.controller.model_dataset:
            self._set_status(tr("The data has changed since. Run the test again."), "danger")
            return
        self.controller.execute(replay_example(fold_predictions, position))
        self.controller.update_view(panel=PanelName.NEIGHBORS)

    def _show_progress(self, job: Job) -> None:
        if self._is_cancellable:
            self._set_status(f"{tr('Measuring…')} {int(100 * job.progress)}%", "muted")

    def _set_status(self, text: str, role: str, short_text: str = "") -> None:
        self.status_label.set_texts(text, short_text)
        set_role(self.status_label, role)
