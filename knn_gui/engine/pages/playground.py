"""The controller of the playground, with its presets, overlays and prototype selection."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.datasets.generators import Preset, SamplingParameters
from knn_gui.core.inspection.boundaries import BayesBoundary, RegressionCurve, ResampledBoundaries
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.pages.prototype_selection import PrototypeSelectionPlayer
from knn_gui.engine.pages.table import TableController
from knn_gui.engine.store import LessonStore
from knn_gui.engine.tasks import DEBOUNCED
from knn_gui.i18n import tr
from knn_gui.io.builtin import load_builtin
from knn_gui.state.commands import datasets


class PlaygroundController(TableController):
    dataset_type = DatasetType.POINTS
    builtin_name = "toy"

    def __init__(self, store: LessonStore) -> None:
        super().__init__(store)
        tasks = self.tasks
        self.selection_player = PrototypeSelectionPlayer(self)
        self.bayes_boundary = AsyncResult(tasks, BayesBoundary.compute_lines)
        self.resampled_boundaries = AsyncResult(tasks, ResampledBoundaries.compute_lines, DEBOUNCED)
        self.regression_curve = AsyncResult(tasks, RegressionCurve.compute_lines)
        lines = self.bayes_boundary, self.resampled_boundaries, self.regression_curve
        self.overlays = self.selection_player, *lines

    @property
    def preset(self) -> Preset | None:
        return generators.find_preset(self.dataset)

    @property
    def sampling(self) -> SamplingParameters:
        return self.view.playground.sampling

    @property
    def is_unedited(self) -> bool:
        """Whether the points are exactly those that the preset generates for `sampling`."""
        return generators.is_unedited(self.dataset, self.sampling)

    def open_builtin(self) -> None:
        self.open_dataset(load_builtin(self.builtin_name).add_classes(generators.CLASSES))

    def open_empty(self) -> None:
        subset = self.dataset.take(np.arange(0))
        self.open_dataset(replace(subset, name=tr("My points"), dataset_id=object(), revision=None))

    def update_sampling(self, merge: bool = False, **changes: Any) -> None:
        self.execute(datasets.resample_preset(replace(self.sampling, **changes)), merge)

    def add_point(self, position: FloatArray, label: str, merge: bool = False) -> None:
        """Add a point at `position`. With one feature, a y coordinate replaces `label`."""
        input_count = len(self.dataset.columns)
        if len(self.dataset) >= generators.MAX_POINTS:
            text = tr("The playground holds {count} points.", count=generators.MAX_POINTS)
            self.toast_requested.emit(text)
            return
        label = str(position[1]) if len(position) > input_count else label
        self.execute(datasets.add_examples(position[np.newaxis, :input_count], label), merge)
