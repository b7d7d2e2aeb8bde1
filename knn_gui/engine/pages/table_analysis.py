"""Analyses of a table's query result, on separate task runners so as not to delay prediction."""

from dataclasses import dataclass, field, replace

import numpy as np

from knn_gui.core.inspection.counterfactual import Counterfactual, FeatureSweep, sweep_features
from knn_gui.core.inspection.explanation import DistanceHistogram, compute_distance_histogram
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.tasks import DEBOUNCED
from knn_gui.state.commands.page import load_query
from knn_gui.state.view import PanelName

_MAX_FAST_CELLS = 200_000  # up to this size, the histogram is computed between mouse moves


@dataclass
class _AnalysisRequest:
    """A query result to analyze. Requests compare by the inputs of that result."""

    query_result: QueryResult = field(compare=False)
    column_indices: range = range(0)
    key: object = field(init=False)

    def __post_init__(self) -> None:
        self.key = _get_context_key(self.query_result), self.query_result.query.tobytes()

    def compute_sweep(self, progress: ProgressCallback) -> FeatureSweep:
        return sweep_features(self.query_result, self.column_indices, progress)

    def compute_histogram(self, progress: ProgressCallback) -> DistanceHistogram:
        return compute_distance_histogram(self.query_result, progress)


class AsyncHistogram(AsyncResult[_AnalysisRequest, DistanceHistogram]):
    """The histogram of query-to-example distances, computed while the noise tools are visible."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller.tasks, _AnalysisRequest.compute_histogram)
        self._controller = controller
        controller.result_changed.connect(self._sync_input)
        controller.query_submitted.connect(self._pause_if_slow)

    @property
    def _is_slow(self) -> bool:
        return self._controller.model_dataset.X.size > _MAX_FAST_CELLS

    def _pause_if_slow(self) -> None:
        if self._is_slow:
            self.pause()

    def _sync_input(self) -> None:
        # Ignore `hide_prediction`, since distances do not reveal the predicted class.
        result = self._controller.result
        is_visible = self._controller.view.table.has_visible_noise_tools
        query_result = result.query_result if result and is_visible else None
        request = _AnalysisRequest(query_result) if query_result else None
        self.set_input(request, DEBOUNCED if self._is_slow else None)


class AsyncFeatureSweep(AsyncResult[_AnalysisRequest, FeatureSweep]):
    """Predictions along each feature's range, for the slider tracks, and a counterfactual."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller.tasks, _AnalysisRequest.compute_sweep, DEBOUNCED)
        self._controller = controller
        self._column_indices = range(0)
        # The columns whose sweep in `value` is out of date, or None if `value` is current.
        self.stale_columns: set[int] | None = None
        self.changed.connect(self._update_stale_columns)
        controller.result_changed.connect(self._sync_input)
        controller.query_submitted.connect(self.pause)  # so as not to delay the query

    @property
    def counterfactual(self) -> Counterfactual | None:
        """The smallest single-feature change that alters the prediction, or None while stale."""
        return self.value.counterfactual if self.value and self.stale_columns is None else None

    def set_columns(self, column_indices: range) -> None:
        """Set the columns to sweep, which are those shown in the form."""
        self._column_indices = column_indices
        self.set_input(None)
        self._sync_input()

    def apply_counterfactual(self) -> None:
        """Apply the counterfactual to the query, with the exclusions that it was verified with."""
        controller = self._controller
        counterfactual = self.counterfactual
        if counterfactual and controller.query and not controller.busy:
            values = controller.query.values.copy()
            values[counterfactual.column_index] = counterfactual.new_value
            query = replace(controller.query, values=values, true_label=None)
            controller.execute(load_query(query))

    def _sync_input(self) -> None:
        # The slider tracks would reveal the prediction before the steps panel reaches it.
        is_enabled = self._column_indices and self._controller.view.panel is not PanelName.STEPS
        query_result = self._controller.query_result if is_enabled else None
        request = _AnalysisRequest(query_result, self._column_indices) if query_result else None
        self.set_input(request)
        old_stale_columns = self.stale_columns
        self._update_stale_columns()
        if self.stale_columns != old_stale_columns:
            self.changed.emit()

    def _update_stale_columns(self) -> None:
        query_result = self._controller.query_result
        self.stale_columns = None
        if query_result and self.value and self.busy:
            self.stale_columns = _find_stale_columns(self.value, query_result)


def _get_context_key(query_result: QueryResult) -> object:
    """Return the inputs of `query_result` other than the query values."""
    return query_result.model, query_result.params, query_result.excluded.tobytes()


def _find_stale_columns(old_sweep: FeatureSweep, query_result: QueryResult) -> set[int]:
    """Return the columns whose sweep in `old_sweep` is invalid for `query_result`.

    A column's sweep does not depend on the query's value in that column, so it remains valid while
    that column's slider is dragged.
    """
    if _get_context_key(old_sweep.query_result) != _get_context_key(query_result):
        return set(old_sweep.predictions_by_column)
    query = query_result.query
    is_changed = (old_sweep.query_result.query != query) & ~np.isnan(query)
    changed_columns = set(np.flatnonzero(is_changed).tolist())
    return {column for column in old_sweep.predictions_by_column if changed_columns - {column}}
