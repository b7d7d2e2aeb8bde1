"""The base page controller, which exposes one page of a `LessonStore` and its query result."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import KNNParameters
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.lifetime import clear_attributes_on_destroy
from knn_gui.engine.request import (
    ModelCache,
    PageResult,
    QueryRequest,
    create_request,
    get_neighbor_rank,
    process_request,
)
from knn_gui.engine.store import LessonStore
from knn_gui.engine.tasks import Schedule, TaskRegistry
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.builtin import load_builtin
from knn_gui.state.commands import Command, datasets, page
from knn_gui.state.page import PAGE_BY_DATASET_TYPE, PageState, get_default_params
from knn_gui.state.view import PanelName, ViewState, get_plotted_columns


class PageController(QObject):
    """A page's state in the store, as attributes and signals. It runs on the GUI thread."""

    dataset_type: DatasetType  # the type that the page accepts
    builtin_name: str  # of the initial dataset

    dataset_changed = Signal()
    dataset_opened = Signal()  # another dataset or scene is displayed, as opposed to an edit
    model_dataset_changed = Signal()
    view_changed = Signal()
    params_changed = Signal()
    query_changed = Signal()
    state_changed = Signal()  # emitted after the signals above
    query_submitted = Signal()
    result_changed = Signal()  # the result, the view state or the selected example changed
    toast_requested = Signal(str)  # a transient notification
    banner_requested = Signal(str)  # a notification that the user must read

    def __init__(self, store: LessonStore) -> None:
        super().__init__(store)
        clear_attributes_on_destroy(self)
        self.store = store
        self.page = PAGE_BY_DATASET_TYPE[self.dataset_type]
        self.tasks = TaskRegistry(self, store.tasks)
        self.result_tasks = TaskRegistry(self, self.tasks)  # those that the prediction waits for
        self.user_params = get_default_params(self.page)  # not those set by data, lessons or scenes
        self.selected_index: int | None = None  # index into `dataset`
        self.model_cache = ModelCache()
        self._location = store.lesson.get_location(self.page)
        self._request: QueryRequest | None = None
        self._assign_state(store.lesson.get_page(self.page))
        compute_result = partial(process_request, self.model_cache)
        pool = "query" if store.tasks.is_on_screen else "default"
        self._result = AsyncResult(
            self.result_tasks, compute_result, title=tr_noop("Preparing"), pool=pool
        )
        self._result.is_cancellable = False
        self._result.changed.connect(self.result_changed)
        store.lesson_changed.connect(self._sync_state)
        store.active_page_changed.connect(self._submit_request)

    @property
    def has_data(self) -> bool:
        return self.state.has_data

    @property
    def model_dataset(self) -> Dataset:
        """The training data: `dataset` plus any noise columns."""
        return self.dataset

    @property
    def is_model_dataset_ready(self) -> bool:
        return True

    @property
    def busy(self) -> bool:
        return self.result_tasks.busy

    @property
    def result(self) -> PageResult | None:
        """The latest result for any version of `dataset`."""
        result = self._result.value
        return result if result and result.request.dataset.is_version_of(self.dataset) else None

    @property
    def error_message(self) -> str | None:
        error = self._result.error
        return None if error is None else str(error) or type(error).__name__

    @property
    def query_result(self) -> QueryResult | None:
        """The latest query result, or None if there is none or the prediction is hidden."""
        result = self.result
        return None if self.view.hide_prediction or result is None else result.query_result

    @property
    def highlighted_index(self) -> int | None:
        """The example that all views highlight. With the explanation panel, a listed neighbor."""
        query_result = self.query_result
        if query_result is None or self.view.panel is not PanelName.EXPLANATION:
            return None if self.view.hide_prediction else self.selected_index
        return int(query_result.indices[get_neighbor_rank(query_result, self.selected_index)])

    @property
    def axes(self) -> tuple[int, int]:
        """The indices of the columns on the plot's x and y axes."""
        return get_plotted_columns(self.dataset, self.view)

    def start(self) -> None:
        """Compute the result or, if the page has no data, open the built-in dataset."""
        if self.has_data:
            self._submit_request()
        else:
            self.open_builtin()

    def execute(self, command: Command[PageState], merge: bool = False) -> bool:
        return self.store.edit_page(self.page, command, merge)

    def open_builtin(self) -> None:
        # With the ID that all loads share, this would count as an edit of the displayed digits.
        self.open_dataset(replace(load_builtin(self.builtin_name), dataset_id=object()))

    def open_dataset(self, dataset: Dataset) -> None:
        self.execute(datasets.open_dataset(dataset, self.user_params))

    def update_view(self, section: str | None = None, /, **changes: Any) -> None:
        self.execute(page.update_view(section, **changes))

    def update_params(self, **changes: Any) -> None:
        """Apply the user's choice of parameters, with k limited to the number of examples."""
        if 0 < len(self.dataset) < changes.get("k", 0):
            changes["k"] = len(self.dataset)
            self._report_k_limit()
        if self._location.scene_id is None:
            self.user_params = replace(self.user_params, **changes)
        self.execute(page.update_params(**changes))

    def set_query_values(self, values: Array | None) -> None:
        """Set a query with no held-out or excluded examples. None clears the query."""
        self.execute(page.set_query(None if values is None else Query(values)))

    def select_example(self, index: int) -> None:
        # `index` can be stale if a list still shows the result for the previous dataset.
        self.selected_index = index if index < len(self.dataset) else None
        self._submit_request()
        if self.busy:
            self.result_changed.emit()

    def _assign_state(self, state: PageState) -> None:
        self.state = state
        self.dataset: Dataset = state.dataset  # the user's data, which is edited and saved
        self.params: KNNParameters = state.effective_params
        self.query: Query | None = state.query
        self.view: ViewState = state.view

    def _sync_state(self) -> None:
        """Take the page's state from the store, and emit a signal for each part that changed."""
        old_state = self.state
        state = self.store.lesson.get_page(self.page)
        location = self.store.lesson.get_location(self.page)
        if state is old_state and location == self._location:
            return
        if old_state.has_data and not state.has_data:  # the page's widgets require a dataset
            self.open_builtin()
            return
        is_new_dataset = not state.dataset.is_version_of(old_state.dataset)
        is_opened = is_new_dataset or location != self._location
        has_dataset_changed = state.dataset is not old_state.dataset
        self._location = location
        self._assign_state(state)
        if has_dataset_changed or is_opened:
            self.selected_index = None
        if self.params.k < state.params.k and self.params.k != old_state.effective_params.k:
            self._report_k_limit()
        self._update_model_dataset()
        view = state.view
        if has_dataset_changed and not is_opened:  # `dataset_changed` covers a new preset sample
            view = replace(view, playground=old_state.view.playground)
        for signal, has_changed in (
            (self.dataset_changed, has_dataset_changed),
            (self.dataset_opened, is_opened),
            (self.view_changed, view != old_state.view),
            (self.params_changed, has_dataset_changed or state.params is not old_state.params),
            (self.query_changed, has_dataset_changed or state.query is not old_state.query),
            (self.state_changed, True),
        ):
            if has_changed:
                signal.emit()
        self._submit_request()
        is_hidden = view.hide_prediction
        if self.busy and (is_new_dataset or is_hidden != old_state.view.hide_prediction):
            self.result_changed.emit()

    def _update_model_dataset(self) -> None:
        """Start any computation of `model_dataset` that the new state requires."""

    def _build_request(self) -> QueryRequest | None:
        """Return the request for the current state, or None if none can be submitted yet."""
        is_displayed = self.has_data and self.store.lesson.active_page is self.page
        return create_request(self.state, self.selected_index) if is_displayed else None

    def _submit_request(self) -> None:
        """Request the result for the current state. If it is already there, redisplay it."""
        previous = self._request
        request = self._build_request()
        if request is None:
            self._result.pause()
        elif request != previous or not self._result.busy:
            self._request = request
            is_new = previous is None or not request.dataset.is_version_of(previous.dataset)
            # An edit does not cancel the running task, so that results arrive during a long drag.
            interrupt = is_new or (previous is not None and request.requires_refit(previous))
            self._result.set_input(request, Schedule(0 if is_new else None, interrupt))
            (self.query_submitted if self._result.busy else self.result_changed).emit()

    def _report_k_limit(self) -> None:
        text = tr("k was lowered to {k}, the number of examples.", k=len(self.dataset))
        self.toast_requested.emit(text)
