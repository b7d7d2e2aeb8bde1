"""The state of one page, from which all of its results are computed."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, get_default_split
from knn_gui.core.neighbors.model import get_default_tie_rule
from knn_gui.core.parameters import KNNParameters, ScalingMethod
from knn_gui.state.curves import SavedCurve
from knn_gui.state.view import EvaluationStage, ViewState

EMPTY_DATASET = Dataset("", np.empty((0, 0)), np.empty(0, dtype=np.intp), ())


class PageName(StrEnum):
    DIGITS = "digits"
    TABLE = "table"
    PLAYGROUND = "playground"


PAGE_BY_DATASET_TYPE = {
    DatasetType.BITMAPS: PageName.DIGITS,
    DatasetType.TABLE: PageName.TABLE,
    DatasetType.POINTS: PageName.PLAYGROUND,
}


@dataclass(frozen=True)
class PageState:
    dataset: Dataset
    params: KNNParameters  # as requested; see `effective_params`
    query: Query | None = None
    view: ViewState = field(default_factory=ViewState)
    test_set: Dataset | None = None  # from a separate file; takes precedence over `dataset.test`
    curves: tuple[SavedCurve, ...] = ()  # newest first
    # The names of the examples that were appended from the taught store. Not saved.
    taught_store_names: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def has_data(self) -> bool:
        return self.dataset is not EMPTY_DATASET

    @cached_property
    def effective_params(self) -> KNNParameters:
        """`params`, with k limited to the number of examples."""
        if 0 < len(self.dataset) < self.params.k:
            return replace(self.params, k=len(self.dataset))
        return self.params

    @cached_property
    def split(self) -> SplitConfig:
        """The configured split, or the default if none is configured or its test set is missing."""
        view = self.view.evaluation
        test_set = self.dataset.test if self.test_set is None else self.test_set
        if not view.has_custom_split or (view.method is SplitMethod.TEST_SET and test_set is None):
            return replace(get_default_split(self.dataset), seed=view.seed)
        if view.method is SplitMethod.TEST_SET:
            return SplitConfig(view.method, test_set, seed=view.seed)
        return SplitConfig(
            view.method, None, view.holdout_percent / 100, view.in_order, view.fold_count, view.seed
        )

    def has_same_inputs(self, other: PageState) -> bool:
        """Return whether `other` differs at most in view state that affects no result."""
        return self._get_inputs() == other._get_inputs() and self.split == other.split

    def with_changes(self, **changes: Any) -> PageState:
        """Return a copy with `changes`. If they outdate the evaluation, reset its stage."""
        state = replace(self, **changes)
        evaluation = state.view.evaluation
        if evaluation.stage and state._get_model_inputs() != self._get_model_inputs():
            evaluation = replace(evaluation, stage=EvaluationStage.NONE)
            state = replace(state, view=replace(state.view, evaluation=evaluation))
        return state

    def _get_model_inputs(self) -> tuple[object, ...]:
        return self.dataset, replace(self.params, k=1), self.view.table.noise_column_count

    def _get_inputs(self) -> tuple[object, ...]:
        view = self.view
        generated = view.table.noise_column_count, view.playground.selection_method
        return self.dataset, self.params, self.query, self.curves, generated


def get_default_view(page: PageName) -> ViewState:
    return ViewState(show_regions=page is PageName.PLAYGROUND)


def get_default_params(page: PageName) -> KNNParameters:
    dataset_type = next(key for key, name in PAGE_BY_DATASET_TYPE.items() if name is page)
    scale = ScalingMethod.NONE if page is PageName.PLAYGROUND else ScalingMethod.MINMAX
    return KNNParameters(scale=scale, ties=get_default_tie_rule(dataset_type))


def create_empty_page(page: PageName) -> PageState:
    return PageState(EMPTY_DATASET, get_default_params(page), view=get_default_view(page))
