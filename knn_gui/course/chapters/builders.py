"""Factory functions for the chapters' page states, scenes and exercises."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query, Task
from knn_gui.core.datasets.generators import SamplingParameters
from knn_gui.core.parameters import ScalingMethod
from knn_gui.i18n import tr
from knn_gui.state.exercise import Check, Choice, Control, Exercise, Quantity, Relation
from knn_gui.state.page import (
    PAGE_BY_DATASET_TYPE,
    PageState,
    get_default_params,
    get_default_view,
)
from knn_gui.state.scene import Scene
from knn_gui.state.view import EvaluationStage, EvaluationViewState, PanelName, PlaygroundViewState


def create_page_state(dataset: Dataset, query: Sequence[float] | None) -> PageState:
    """Return a page state for `dataset` and `query`, with the default parameters and view."""
    page = PAGE_BY_DATASET_TYPE[dataset.dataset_type]
    initial_query = None if query is None else Query(np.array(query, dtype=float))
    return PageState(dataset, get_default_params(page), initial_query, get_default_view(page))


def create_point_dataset(points_by_class: Mapping[str, Sequence[tuple[float, float]]]) -> Dataset:
    """Return a playground classification dataset from (x, y) points keyed by class name."""
    rows = np.array([point for points in points_by_class.values() for point in points], dtype=float)
    labels = [
        generators.CLASSES.index(label) for label, points in points_by_class.items() for _ in points
    ]
    return Dataset(
        tr("A few points"),
        rows,
        np.array(labels),
        generators.CLASSES,
        generators.COLUMNS,
        dataset_type=DatasetType.POINTS,
        default_scale=ScalingMethod.NONE,
    )


def create_regression_dataset(values: Mapping[float, float]) -> Dataset:
    """Return a playground regression dataset from `values`, which maps x to y."""
    rows = np.array([[x] for x in values], float)
    labels = np.array([*values.values()], float)
    return Dataset(
        tr("A few points"),
        rows,
        labels,
        (),
        generators.COLUMNS[:1],
        "y",
        DatasetType.POINTS,
        Task.REGRESSION,
        default_scale=ScalingMethod.NONE,
    )


def create_preset_state(name: str, query: Sequence[float], **sampling: Any) -> PageState:
    preset = next(candidate for candidate in generators.PRESETS if candidate.name == name)
    sampling_params = SamplingParameters(**sampling)
    return replace_view(
        create_page_state(preset.generate_dataset(sampling_params), query),
        playground=PlaygroundViewState(sampling_params),
    )


def replace_params(state: PageState, **params: Any) -> PageState:
    return replace(state, params=replace(state.params, **params))


def replace_view(state: PageState, **view: Any) -> PageState:
    return replace(state, view=replace(state.view, **view))


def replace_overlays(state: PageState, **overlays: Any) -> PageState:
    return replace_view(state, playground=replace(state.view.playground, **overlays))


def enable_validation(state: PageState, **options: Any) -> PageState:
    """Return `state` with the evaluation panel open and validation requested.

    `options` are further fields of `EvaluationViewState`.
    """
    view = EvaluationViewState(stage=EvaluationStage.VALIDATION, **options)
    return replace_view(state, panel=PanelName.EVALUATION, evaluation=view)


def create_scene(name: str, note: str, state: PageState, exercise: Exercise) -> Scene:
    page_name = PAGE_BY_DATASET_TYPE[state.dataset.dataset_type]
    return Scene(page_name, {page_name: state}, name, note, exercise)


def create_question(prompt: str, *choices: Choice, explanation: str) -> Exercise:
    return Exercise(prompt, explanation, choices)


def create_correct_choice(text: str) -> Choice:
    return Choice(text, is_correct=True)


def create_wrong_choice(text: str, feedback: str) -> Choice:
    return Choice(text, feedback)


def create_task(prompt: str, control: Control, *checks: Check, explanation: str) -> Exercise:
    return Exercise(prompt, explanation, checks=checks, control=control)


def require_equal(quantity: Quantity, target: object, hint: str) -> Check:
    return Check(quantity, Relation.IS, str(target), hint)


def require_not_equal(quantity: Quantity, target: object, hint: str) -> Check:
    return Check(quantity, Relation.IS_NOT, str(target), hint)


def require_at_least(quantity: Quantity, target: object, hint: str) -> Check:
    return Check(quantity, Relation.AT_LEAST, str(target), hint)


def require_at_most(quantity: Quantity, target: object, hint: str) -> Check:
    return Check(quantity, Relation.AT_MOST, str(target), hint)
