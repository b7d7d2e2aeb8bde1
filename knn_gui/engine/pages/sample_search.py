"""Background search for a labeled example to use as a page's query."""

import numpy as np

from knn_gui.core.datasets.dataset import Query
from knn_gui.core.model_selection.sample_picker import SampleCriterion, SamplePicker
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.request import get_model_key
from knn_gui.engine.tasks import TaskRunner
from knn_gui.i18n import tr, tr_noop
from knn_gui.state.commands.page import load_query


class SampleSearch(TaskRunner):
    def __init__(self, controller: PageController) -> None:
        super().__init__(controller.result_tasks, tr_noop("Searching"))
        self._controller = controller
        self._picker = SamplePicker(np.random.default_rng())
        self.finished.connect(self._on_sample_found)
        controller.query_changed.connect(self.stop)
        controller.dataset_opened.connect(self.stop)
        controller.model_dataset_changed.connect(self.stop)

    def request_sample(self, criterion: SampleCriterion) -> None:
        """Search for an example that meets `criterion`, and make it the query."""
        dataset = self._controller.model_dataset
        params = self._controller.params
        model_cache = self._controller.model_cache

        def pick_sample(progress: ProgressCallback) -> Query | None:
            def get_model(held_out: tuple[int, ...]) -> KNNModel:
                return model_cache.get_model(get_model_key(dataset, params, held_out), progress)

            return self._picker.pick_sample(dataset, params, criterion, get_model, progress)

        if len(dataset):
            self.submit(pick_sample)

    def _on_sample_found(self, query: Query | None) -> None:
        if query is None:
            text = tr("There is no such example with these settings.")
            self._controller.toast_requested.emit(text)
        else:
            self._controller.execute(load_query(query))
