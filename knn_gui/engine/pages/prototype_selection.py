"""Step-by-step playback of prototype selection, which holds points out of the query's model.

The dataset changes only on `apply_selection`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.datasets.generators import MAX_POINTS, MIN_POINTS
from knn_gui.core.errors import InputError
from knn_gui.core.inspection.prototype_selection import (
    PrototypeSelection,
    SelectionMethod,
    cross_validate_selection,
    select_prototypes,
)
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.pages.table import TableController
from knn_gui.engine.tasks import DEBOUNCED
from knn_gui.i18n import tr
from knn_gui.state.commands.datasets import remove_examples
from knn_gui.state.commands.page import set_query, start_prototype_selection

_PLAYBACK_DURATION_MS = 10_000  # total for all steps, subject to _STEP_INTERVAL_RANGE_MS
_STEP_INTERVAL_RANGE_MS = (25, 400)
_LAST_STEP = MAX_POINTS  # still the last step if other parameters produce more steps


class _SelectionRequest(NamedTuple):
    dataset: Dataset
    params: KNNParameters
    method: SelectionMethod
    seed: int

    def compute_selection(self, progress: ProgressCallback) -> PrototypeSelection:
        model = KNNModel(self.dataset, self.params)
        return select_prototypes(model, self.params, self.method, self.seed, progress)

    def compute_errors(self, progress: ProgressCallback) -> tuple[float, float] | None:
        try:
            return cross_validate_selection(*self, progress)
        except InputError:  # all points are duplicates, so none can be held out
            return None


class PrototypeSelectionPlayer(QObject):
    """Playback controller. The method and step are in the view state, so scenes store them."""

    changed = Signal()

    def __init__(self, controller: TableController) -> None:
        super().__init__(controller)
        self._controller = controller
        self._selection = AsyncResult(controller.tasks, _SelectionRequest.compute_selection)
        self._errors = AsyncResult(controller.tasks, _SelectionRequest.compute_errors, DEBOUNCED)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance_step)
        self._selection.changed.connect(self._apply_step)
        self._errors.changed.connect(self.changed)
        controller.dataset_opened.connect(self.pause)
        controller.state_changed.connect(self._sync_inputs)

    @property
    def is_available(self) -> bool:
        dataset = self._controller.dataset
        return dataset.task is Task.CLASSIFICATION and len(dataset) >= MIN_POINTS

    @property
    def method(self) -> SelectionMethod:
        method = self._controller.view.playground.selection_method
        return method if self.is_available else SelectionMethod.NONE

    @property
    def selection(self) -> PrototypeSelection | None:
        """The selection for the current dataset and method, or None until it is computed."""
        request = self._selection.input
        if request is None or request.dataset is not self._controller.dataset:
            return None
        return self._selection.value if request.method is self.method else None

    @property
    def error_rates(self) -> tuple[float, float] | None:
        """The held-out error rates without and with the selection, or None if not available."""
        return self._errors.get_value(self._build_request())

    @property
    def step_index(self) -> int:
        """The number of steps that have been played."""
        step_count = len(self.selection.steps) if self.selection else 0
        return min(self._controller.view.playground.selection_step, step_count)

    @property
    def is_at_end(self) -> bool:
        return self.selection is not None and self.step_index == len(self.selection.steps)

    @property
    def busy(self) -> bool:
        return self._selection.busy or self._errors.busy

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def get_dropped_indices(self) -> IntArray:
        """Return the indices of the examples that are not prototypes at the current step."""
        indices = np.arange(len(self._controller.dataset))
        kept = self.selection.get_kept_indices(self.step_index) if self.selection else indices
        return np.delete(indices, kept)

    def start(self, method: SelectionMethod) -> None:
        self._timer.stop()
        if method is SelectionMethod.HART and self._controller.params.k != 1:
            text = tr("k was set to 1, which Hart's condensing is made for.")
            self._controller.toast_requested.emit(text)
        self._controller.execute(start_prototype_selection(method))

    def stop(self) -> None:
        """End prototype selection and restore all held-out points."""
        self._controller.update_view("playground", selection_method=SelectionMethod.NONE)
        self._set_held_out(())

    def apply_selection(self) -> None:
        """Remove the dropped examples from the dataset, as an undoable edit."""
        self._controller.execute(remove_examples(self.get_dropped_indices()))

    def select_step(self, step_index: int) -> None:
        """Pause playback and show step `step_index`."""
        self._timer.stop()
        self._set_step(step_index)

    def play(self) -> None:
        if self.selection is not None:
            interval_ms = _PLAYBACK_DURATION_MS // max(1, len(self.selection.steps))
            self._timer.start(int(np.clip(interval_ms, *_STEP_INTERVAL_RANGE_MS)))
            self._set_step(0 if self.is_at_end else self.step_index)

    def pause(self) -> None:
        self._timer.stop()
        self.changed.emit()

    def _advance_step(self) -> None:
        self._set_step(self.step_index + 1)

    def _set_step(self, step_index: int) -> None:
        if self.selection is not None:
            is_last = step_index >= len(self.selection.steps)
            step_index = _LAST_STEP if is_last else max(0, step_index)
            self._controller.update_view("playground", selection_step=step_index)

    def _build_request(self) -> _SelectionRequest | None:
        controller = self._controller
        seed = controller.view.playground.sampling.seed
        request = _SelectionRequest(controller.dataset, controller.params, self.method, seed)
        return None if self.method is SelectionMethod.NONE else request

    def _sync_inputs(self) -> None:
        request = self._build_request()
        self._selection.set_input(request)
        self._errors.set_input(request)
        if request is not None:
            self._apply_step()

    def _apply_step(self) -> None:
        query = self._controller.query
        if self.selection is None or self.is_at_end:
            self._timer.stop()
        if self.selection is not None and query is not None:
            if query.true_label is None:
                self._set_held_out(tuple(self.get_dropped_indices().tolist()))
            else:  # the query is a replayed test example, which holds out its own fold
                self._controller.update_view("playground", selection_method=SelectionMethod.NONE)
        self.changed.emit()

    def _set_held_out(self, indices: tuple[int, ...]) -> None:
        query = self._controller.query
        if query is not None and query.held_out != indices:
            self._controller.execute(set_query(replace(query, held_out=indices, excluded=())))
