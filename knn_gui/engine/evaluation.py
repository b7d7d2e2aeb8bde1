"""Background computation of the evaluation panel's results.

Validation that is estimated to take under `_MAX_AUTO_RUN_SECONDS` reruns automatically when the
dataset or parameters change. Slower validation, and every test, runs only on request. The requested
`EvaluationStage` is stored in the view state, so activating a scene repeats the evaluation.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from knn_gui.core.model_selection.config import EvaluationConfig
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.curves import (
    FeatureAblation,
    LearningCurve,
    compute_feature_ablation,
    compute_learning_curve,
)
from knn_gui.core.model_selection.k_selection import EvaluationResult, run_test, select_k
from knn_gui.core.parameters import MAJORITY_THRESHOLD
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.request import K_STRIP_LENGTH
from knn_gui.engine.tasks import DEBOUNCED, Schedule, TaskRegistry, TaskRunner
from knn_gui.i18n import tr_noop
from knn_gui.io.load_results import LoadedDataset
from knn_gui.state.commands.evaluation import save_curve, set_test_set
from knn_gui.state.curves import create_curve
from knn_gui.state.view import ChartType, EvaluationStage, EvaluationViewState, PanelName, get_chart
lazy from knn_gui.io.loader import open_test_set

_MAX_AUTO_RUN_SECONDS = 1.0
_TITLE = tr_noop("Testing")


class _ChartRequest(NamedTuple):
    chart: ChartType
    validation: FoldPredictions
    k: int

    def compute_chart(self, progress: ProgressCallback) -> LearningCurve | FeatureAblation:
        is_learning = self.chart is ChartType.LEARNING
        compute = compute_learning_curve if is_learning else compute_feature_ablation
        return compute(self.validation, self.k, progress)


class _Step(NamedTuple):
    """A result of the pipeline, and the input that it must be computed from."""

    result: AsyncResult[Any, Any]
    input: object
    estimated_seconds: float = float("inf")


class EvaluationController(QObject):
    """The evaluation of one page: validation, the selected chart, the test, then k selection."""

    changed = Signal()

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller)
        self.controller = controller
        self.error_message = ""
        self.tasks = tasks = TaskRegistry(self, controller.tasks)
        self._validation = AsyncResult(tasks, EvaluationConfig.run_validation, title=_TITLE)
        self._charts = {
            chart: AsyncResult(tasks, _ChartRequest.compute_chart, title=_TITLE)
            for chart in (ChartType.LEARNING, ChartType.COLUMNS)
        }
        self._test = AsyncResult(tasks, run_test, title=_TITLE)
        self._selection = AsyncResult(tasks, _run_k_selection, title=_TITLE)
        self._results: list[AsyncResult[Any, Any]] = [self._validation, self._test, self._selection]
        self._results += self._charts.values()
        self._rescored: tuple[object, EvaluationResult] | None = None  # by result and threshold
        self._config = self._create_config()
        self._should_save_curve = False  # the user requested the test, as opposed to a scene
        self._load_runner = TaskRunner(controller.tasks)
        self._load_runner.finished.connect(self._on_test_set_loaded)
        self._load_runner.failed.connect(self._store_error)
        tasks.failed.connect(self._store_error)
        for result in self._results:
            result.finished.connect(self._on_step_finished)
            result.failed.connect(self._reset_stage)
            result.cancelled.connect(self._reset_stage)
        controller.dataset_opened.connect(self._clear_results)
        controller.state_changed.connect(self._on_state_changed)
        controller.model_dataset_changed.connect(self._run_next_step)
        self._inputs: object = None
        self._on_state_changed()

    @property
    def view(self) -> EvaluationViewState:
        return self.controller.view.evaluation

    @property
    def chart(self) -> ChartType:
        return get_chart(self.controller.dataset, self.view)

    @property
    def result(self) -> EvaluationResult | None:
        """The latest result for the page's dataset or an earlier version. It may be out of date."""
        validated = self._get_validation_result()
        if validated is None or self.view.stage is not EvaluationStage.TEST:
            return validated
        tested = self._test.get_value(validated)
        return (self._selection.get_value(tested) or tested) if tested else validated

    @property
    def chart_result(self) -> LearningCurve | FeatureAblation | None:
        """The latest learning curve or feature ablation, if `chart` is one of those."""
        return self._charts[self.chart].value if self.chart in self._charts else None

    @property
    def needs_manual_run(self) -> bool:
        """Whether the validation or chart result is missing or stale, and no task is running."""
        step = self._find_next_step()
        is_validating = step is not None and step.result not in (self._test, self._selection)
        return is_validating and not self.tasks.busy

    def get_current_chart_results(self) -> list[LearningCurve | FeatureAblation]:
        """Return the chart results that were computed for `result` and the current k."""
        requests = filter(None, map(self._create_chart_request, self._charts))
        values = (self._charts[request.chart].get_value(request) for request in requests)
        return [value for value in values if value is not None]

    def request_stage(self, stage: EvaluationStage) -> None:
        """Run the evaluation up to `stage`, retrying a step that failed or was cancelled."""
        self.error_message = ""
        self._should_save_curve = stage is EvaluationStage.TEST
        for result in self._results:
            if not result.busy:
                result.pause()
        self.controller.update_view("evaluation", stage=max(stage, self.view.stage))
        self._on_step_finished()

    def load_test_set(self, path: Path) -> None:
        dataset = self.controller.dataset
        self._load_runner.submit(lambda progress: open_test_set(path, dataset, progress=progress))

    def _create_config(self) -> EvaluationConfig:
        """Return the page's config. It names k only if the default config does not evaluate k."""
        controller = self.controller
        k = controller.params.k
        params = replace(controller.params, k=K_STRIP_LENGTH, threshold=MAJORITY_THRESHOLD)
        config = EvaluationConfig(
            controller.model_dataset,
            params,
            controller.state.split,
            K_STRIP_LENGTH,
            self.view.include_large_k,
        )
        computed = self._validation.get_value(config)
        if k <= K_STRIP_LENGTH or (computed and k in computed.ks):
            return config
        return replace(config, params=replace(params, k=k))

    def _get_validation_result(self) -> EvaluationResult | None:
        """Return the latest validation result, scored at the page's decision threshold."""
        result = self._validation.value
        threshold = self.controller.params.threshold
        if result is None or threshold == MAJORITY_THRESHOLD:
            return result
        if self._rescored is None or self._rescored[0] != (result, threshold):
            rescored = replace(result, validation=result.validation.with_threshold(threshold))
            self._rescored = (result, threshold), rescored
        return self._rescored[1]

    def _create_chart_request(self, chart: ChartType) -> _ChartRequest | None:
        if (result := self._get_validation_result()) is None:
            return None
        k = result.validation.find_nearest_k(self.controller.params.k)
        return _ChartRequest(chart, result.validation, k)

    def _find_next_step(self) -> _Step | None:
        """Return the first step whose result is missing or stale, or None if there is none."""
        config = self._create_config()
        if not len(config.dataset):
            return None
        if self._validation.get_value(config) is None:
            return _Step(self._validation, config, config.estimate_validation_seconds())
        steps = []
        if (chart := self.chart) in self._charts:
            seconds = config.estimate_ablation_seconds()
            if chart is ChartType.LEARNING:
                seconds = config.estimate_learning_curve_seconds()
            steps.append(_Step(self._charts[chart], self._create_chart_request(chart), seconds))
        if self.view.stage is EvaluationStage.TEST:
            steps.append(_Step(self._test, self._get_validation_result()))
            steps.append(_Step(self._selection, self._test.value))
        return next((step for step in steps if step.result.get_value(step.input) is None), None)

    def _run_next_step(self, even_if_hidden: bool = False) -> None:
        """Start the next step if it may run, and stop any other."""
        is_open = self.controller.view.panel is PanelName.EVALUATION
        if not (is_open or even_if_hidden or self.tasks.busy):
            return
        stage = self.view.stage
        step = self._find_next_step() if self.controller.is_model_dataset_ready else None
        if step and not (stage or (is_open and step.estimated_seconds < _MAX_AUTO_RUN_SECONDS)):
            step = None
        if (config := self._create_config()) != self._config:
            self._config = config
            self.error_message = ""
        if step:
            is_automatic = self._validation.value is not None and not stage
            step.result.set_input(step.input, DEBOUNCED if is_automatic else Schedule(0, True))
        for result in self._results:
            if step is None or result is not step.result:
                result.pause()
        self.changed.emit()

    def _on_state_changed(self) -> None:
        state = self.controller.state
        inputs = state.dataset, state.params, state.view, state.test_set, state.curves
        if inputs != self._inputs:
            self._inputs = inputs
            self._run_next_step()

    def _on_step_finished(self) -> None:
        result = self.result
        if self._should_save_curve and result and result.selection and not self._find_next_step():
            self._should_save_curve = False
            self.controller.execute(save_curve(create_curve(result)))
        self._run_next_step(even_if_hidden=True)

    def _clear_results(self) -> None:
        """Drop the results of the previous dataset or scene, unless the inputs are the same."""
        self._load_runner.stop()
        self._should_save_curve = False
        self._inputs = None
        if self._validation.input != self._create_config():
            self._rescored = None
            for result in self._results:
                result.set_input(None)

    def _reset_stage(self) -> None:
        self.controller.update_view("evaluation", stage=EvaluationStage.NONE)
        self.changed.emit()

    def _store_error(self, error: Exception) -> None:
        self.error_message = str(error)
        self.changed.emit()

    def _on_test_set_loaded(self, loaded: LoadedDataset) -> None:
        self.error_message = ""
        self.controller.execute(set_test_set(loaded.dataset))
        if loaded.notices:
            self.controller.banner_requested.emit("\n".join(loaded.notices))


def _run_k_selection(result: EvaluationResult, progress: ProgressCallback) -> EvaluationResult:
    return replace(result, selection=select_k(result.fold_predictions, progress, result.validation))
