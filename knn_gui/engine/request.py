"""Query processing on a worker thread, from an immutable `QueryRequest` to a `PageResult`."""

import threading
import time
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query
from knn_gui.core.inspection.explanation import (
    BitmapFeatures,
    NeighborComparison,
    Walkthrough,
    compare_with_neighbor,
    create_walkthrough,
    get_query_features,
)
from knn_gui.core.inspection.novelty_detection import get_novelty_threshold, is_novel
from knn_gui.core.inspection.scatter_points import ScatterPoints, select_scatter_points
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict_by_k
from knn_gui.core.neighbors.query import QueryResult, get_query_params, predict_query
from knn_gui.core.parameters import MAJORITY_THRESHOLD, KNNParameters, TieRule, Weighting
from knn_gui.core.progress import ProgressCallback
from knn_gui.state.page import PageState
from knn_gui.state.view import PanelName, get_plotted_columns

K_STRIP_LENGTH = 25  # the k strip shows predictions for k = 1 to this value
EXTRA_NEIGHBOR_COUNT = 3  # non-voting neighbors listed after the voting ones
_MODEL_CACHE_SIZE = 2  # a model of the digits takes up to 74 MiB
_MAX_FAST_CELLS = 500_000  # above this size, a changed dataset cancels the running query
_NO_PREDICTIONS = np.empty(0, dtype=np.intp)

type _ModelKey = tuple[Dataset, KNNParameters, tuple[int, ...]]

# Lets a page and its offscreen copies share one model.
_shared_models: WeakValueDictionary[_ModelKey, KNNModel] = WeakValueDictionary()


def get_model_key(dataset: Dataset, params: KNNParameters, held_out: tuple[int, ...]) -> _ModelKey:
    """Return the cache key of a fitted model. Parameters that only affect voting are ignored."""
    fit_params = replace(
        params, k=1, weights=Weighting.EQUAL, ties=TieRule.BOOK, threshold=MAJORITY_THRESHOLD
    )
    return dataset, fit_params, held_out


@dataclass(frozen=True)
class QueryRequest:
    """All that a `PageResult` depends on. Other view state is omitted, so it causes no task."""

    dataset: Dataset
    params: KNNParameters
    query: Query | None
    axes: tuple[int, int] = (0, 0)
    panel: PanelName | None = None  # set only if the panel needs data of its own
    show_k_strip: bool = False
    show_features: bool = False
    selected_index: int | None = None  # the example to explain, if it is a listed neighbor

    def get_effective_params(self) -> KNNParameters | None:
        """Return `params` with the query's blank features excluded.

        Return None if there is no usable query or no training example remains.
        """
        query = self.query
        if query is None or len({*query.held_out, *query.excluded}) >= len(self.dataset):
            return None
        return get_query_params(self.params, self.dataset, query.values)

    def get_model_key(self) -> _ModelKey:
        params = self.get_effective_params()
        held_out = self.query.held_out if self.query and params else ()
        return get_model_key(self.dataset, params or self.params, held_out)

    def requires_refit(self, previous: QueryRequest) -> bool:
        """Return whether this request needs another model, and should not wait for `previous`."""
        if self.dataset is not previous.dataset:
            return self.dataset.X.size > _MAX_FAST_CELLS
        return self.get_model_key() != previous.get_model_key()


def create_request(state: PageState, selected_index: int | None = None) -> QueryRequest:
    view = state.view
    return QueryRequest(
        state.dataset,
        state.effective_params,
        state.query,
        get_plotted_columns(state.dataset, view),
        view.panel if view.panel in (PanelName.EXPLANATION, PanelName.STEPS) else None,
        view.show_k_strip,
        view.show_features,
        selected_index if view.panel is PanelName.EXPLANATION else None,
    )


@dataclass(frozen=True, eq=False)
class PageResult:
    request: QueryRequest
    model: KNNModel | None = None
    query_result: QueryResult | None = None
    is_novel: bool = False
    # Starts at k = 1. Empty unless the k strip is visible.
    predictions_by_k: IntArray = field(default_factory=lambda: _NO_PREDICTIONS)
    points: ScatterPoints | None = None  # None for bitmaps
    # The next three are computed only if the view state displays them.
    features: BitmapFeatures | None = None
    comparison: NeighborComparison | None = None
    walkthrough: Walkthrough | None = None
    elapsed_seconds: float = 0.0


class ModelCache:
    """Thread-safe LRU cache of the models fitted on the most recently used dataset."""

    def __init__(self) -> None:
        self._models: dict[_ModelKey, KNNModel] = {}
        self._lock = threading.Lock()
        self._last_search: tuple[object, QueryResult] | None = None

    def get_model(self, key: _ModelKey, progress: ProgressCallback) -> KNNModel:
        """Return the model for `key`. Fit it only if no page references one."""
        dataset, params, held_out = key
        with self._lock:
            model = _shared_models.get(key)
            self._models.pop(key, None)
            recent_entries = [entry for entry in self._models.items() if entry[0][0] is dataset]
            self._models = dict(recent_entries[1 - _MODEL_CACHE_SIZE :])
            if model is None:
                held_out_indices = np.array(held_out) if held_out else None
                model = KNNModel(dataset, params, held_out_indices, progress=progress)
                _shared_models[key] = model
            self._models[key] = model
        return model

    def get_query_result(self, model: KNNModel, params: KNNParameters, query: Query) -> QueryResult:
        """Search for `query`, unless the previous search had the same arguments."""
        key = model, params, query
        if self._last_search is None or self._last_search[0] != key:
            neighbor_count = max(K_STRIP_LENGTH, params.k + EXTRA_NEIGHBOR_COUNT)
            result = predict_query(model, params, query.values, neighbor_count, query.excluded)
            self._last_search = key, result
        return self._last_search[1]


def process_request(
    model_cache: ModelCache, request: QueryRequest, progress: ProgressCallback
) -> PageResult:
    """Compute everything that the page displays for `request`. Runs on a worker thread."""
    start_time = time.perf_counter()
    dataset = request.dataset
    query = request.query
    params = request.get_effective_params()
    result = PageResult(request)
    if query is not None and params is not None:
        model = model_cache.get_model(request.get_model_key(), progress)
        query_result = model_cache.get_query_result(model, params, query)
        result = _build_page_result(request, query, query_result)
    elif dataset.dataset_type is DatasetType.BITMAPS and len(dataset):
        model = model_cache.get_model(request.get_model_key(), progress)
        get_novelty_threshold(model)  # cache it before the first stroke
        result = PageResult(request, model)
    points = (
        select_scatter_points(dataset, request.axes, query, result.query_result)
        if dataset.columns
        else None
    )
    return replace(result, points=points, elapsed_seconds=time.perf_counter() - start_time)


def get_neighbor_rank(query_result: QueryResult, index: int | None) -> int:
    """Return the rank of example `index` among the listed neighbors, or 0 if it is not listed."""
    listed_count = query_result.neighbor_count + EXTRA_NEIGHBOR_COUNT
    listed_indices = query_result.indices[:listed_count].tolist()
    return listed_indices.index(index) if index in listed_indices else 0


def _build_page_result(
    request: QueryRequest, query: Query, query_result: QueryResult
) -> PageResult:
    rank = get_neighbor_rank(query_result, request.selected_index)
    return PageResult(
        request,
        query_result.model,
        query_result,
        is_novel(query_result),
        predict_by_k(query_result, query_result.params, K_STRIP_LENGTH)
        if request.show_k_strip
        else _NO_PREDICTIONS,
        features=get_query_features(query_result)
        if request.show_features and not query_result.dataset.columns
        else None,
        comparison=compare_with_neighbor(query_result, rank)
        if request.panel is PanelName.EXPLANATION
        else None,
        walkthrough=create_walkthrough(query_result, query.excluded)
        if request.panel is PanelName.STEPS
        else None,
    )
