"""The controller of the table page, with its noise columns and row order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_gui.core.array_types import Array, IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.datasets.noise import add_noise_columns, append_query_noise
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.decision_regions import RegionsRenderer
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.pages.table_analysis import AsyncFeatureSweep, AsyncHistogram
from knn_gui.engine.request import QueryRequest
from knn_gui.engine.store import LessonStore
from knn_gui.engine.tasks import IMMEDIATE
from knn_gui.i18n import tr
from knn_gui.io.limits import MAX_CELLS, MAX_COLUMNS


class NoiseRequest(NamedTuple):
    dataset: Dataset
    column_count: int

    def add_columns(self, progress: ProgressCallback) -> Dataset:
        return add_noise_columns(self.dataset, self.column_count, progress)


class SortRequest(NamedTuple):
    dataset: Dataset
    column: int | None  # a column index, -1 for the label, or None for the row order
    descending: bool

    def compute_order(self, progress: ProgressCallback) -> IntArray:
        keys: Array = np.arange(len(self.dataset))
        if self.column is not None:
            keys = self.dataset.y if self.column < 0 else self.dataset.X[:, self.column]
        return np.argsort(-keys if self.descending else keys, kind="stable")


class TableController(PageController):
    """A table page. Noise columns are added to `model_dataset` only, not `dataset` or `query`."""

    dataset_type = DatasetType.TABLE
    builtin_name = "dating"

    def __init__(self, store: LessonStore) -> None:
        super().__init__(store)
        self.regions_renderer = RegionsRenderer(self.tasks)
        self.row_order = AsyncResult(self.tasks, SortRequest.compute_order, IMMEDIATE)
        self.feature_sweep = AsyncFeatureSweep(self)
        self.histogram = AsyncHistogram(self)
        self._noise = AsyncResult(self.result_tasks, NoiseRequest.add_columns, IMMEDIATE)
        self._noise.changed.connect(self.model_dataset_changed)
        self._noise.finished.connect(self._submit_request)
        self._noise.failed.connect(self._remove_noise_columns)
        self._update_model_dataset()

    @property
    def model_dataset(self) -> Dataset:
        return self._noise.get_value(self._get_noise_request()) or self.dataset

    @property
    def is_model_dataset_ready(self) -> bool:
        return not self._noise.busy

    def set_noise_column_count(self, count: int) -> None:
        """Set the noise column count, clamped to the table limits with a toast."""
        max_count = self._get_max_noise_column_count()
        if count > max_count:
            text = tr(
                "Noise columns stop at {count}: a table holds at most {columns:,} columns and "
                "{cells:,} cells."
            ).format(count=max_count, columns=MAX_COLUMNS, cells=MAX_CELLS)
            self.toast_requested.emit(text)
        self.update_view("table", show_noise_tools=True, noise_column_count=min(count, max_count))

    def _get_max_noise_column_count(self) -> int:
        max_column_count = min(MAX_COLUMNS, MAX_CELLS // max(1, len(self.dataset)))
        is_table = self.dataset_type is DatasetType.TABLE
        return max(0, max_column_count - len(self.dataset.columns)) if is_table else 0

    def _get_noise_request(self) -> NoiseRequest | None:
        count = min(self.view.table.noise_column_count, self._get_max_noise_column_count())
        return NoiseRequest(self.dataset, count) if count and len(self.dataset) else None

    def _update_model_dataset(self) -> None:
        self._noise.set_input(self._get_noise_request())

    def _remove_noise_columns(self) -> None:
        self.update_view("table", noise_column_count=0)

    def _build_request(self) -> QueryRequest | None:
        request = super()._build_request()
        dataset = self.model_dataset
        if request is None or self._noise.busy:
            return None
        if (query := request.query) is not None and dataset is not self.dataset:
            query = replace(query, values=append_query_noise(query, dataset))
        return replace(request, dataset=dataset, query=query)
