"""Commands that open or edit a page's dataset."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Dataset, DatasetType, Query, TaughtExample
from knn_gui.core.datasets.generators import SamplingParameters
from knn_gui.core.inspection.feature_pairs import find_best_feature_pair
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.core.parameters import KNNParameters, TieRule
from knn_gui.i18n import tr_noop
from knn_gui.state.commands import define_command
from knn_gui.state.commands.page import update_view
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from knn_gui.state.view import PlotViewState, TableViewState

_MAX_MEDIAN_SAMPLE_ROWS = 1000
_MAX_MEDIAN_SAMPLE_CELLS = 100_000
_BOOK_QUERY = (0.85, 1.0)


@define_command(tr_noop("Open data"))
def open_dataset(state: PageState, dataset: Dataset, user_params: KNNParameters) -> PageState:
    """Replace the dataset, and reset what applied only to the previous one.

    `user_params` replace a tie rule or scaling that came with the previous data or scene.
    """
    params = state.params
    if params.ties is TieRule.BOOK:
        params = replace(params, ties=user_params.ties)
    if dataset.columns != state.dataset.columns:
        params = replace(params, scale=user_params.scale, excluded_columns=frozenset())
    if dataset.builtin == "toy":  # with k equal to the number of examples, the vote would be a tie
        params = replace(params, k=min(params.k, len(dataset) - 1))
    state = _replace_dataset(state, dataset, SamplingParameters())
    return state.with_changes(params=params, query=_create_initial_query(state))


@define_command(tr_noop("Add examples"))
def add_examples(state: PageState, rows: FloatArray, label: str) -> PageState:
    return _apply_edit(state, state.dataset.append_examples(rows, [label] * len(rows)))


@define_command(tr_noop("Relabel examples"))
def relabel_examples(state: PageState, indices: Sequence[int] | IntArray, label: str) -> PageState:
    return _apply_edit(state, state.dataset.relabel_examples(indices, label))


@define_command(tr_noop("Remove examples"))
def remove_examples(state: PageState, indices: Sequence[int] | IntArray) -> PageState:
    if state.dataset.dataset_type is DatasetType.BITMAPS:
        return _apply_edit(state, _drop_taught_examples(state.dataset, indices))
    return _apply_edit(state, state.dataset.drop_examples(indices))


@define_command(tr_noop("Move point"))
def move_point(state: PageState, index: int, position: FloatArray) -> PageState:
    """Move a playground point. With one feature, the y of `position` is its target."""
    input_count = len(state.dataset.columns)
    X = state.dataset.X.copy()
    X[index] = position[:input_count]
    dataset = replace(state.dataset, X=X)
    if input_count == 1:
        dataset = dataset.relabel_examples([index], str(position[1]))
    return _apply_edit(state, dataset)


@define_command(tr_noop("Resample"))
def resample_preset(state: PageState, sampling: SamplingParameters) -> PageState:
    """Regenerate the preset. This is no edit, and if the points were edited it is a new dataset."""
    old_dataset = state.dataset
    preset = generators.find_preset(old_dataset)
    if preset is None:
        return state
    dataset = preset.generate_dataset(sampling)
    if generators.is_unedited(old_dataset, state.view.playground.sampling):
        dataset = replace(dataset, dataset_id=old_dataset.dataset_id, revision=old_dataset.revision)
    return _replace_dataset(state, dataset, sampling)


@define_command(tr_noop("Add examples"))
def teach_example(state: PageState, example: TaughtExample) -> PageState:
    """Append a taught example to the dataset itself, as opposed to the taught store."""
    return _apply_edit(state, _append_taught_examples(state.dataset, [example]))


@define_command()
def sync_taught_examples(lesson: Lesson, examples: Sequence[TaughtExample]) -> Lesson:
    """Make the Digits page's own dataset contain the taught store's examples. This is no edit."""
    state = lesson.get_own_page(PageName.DIGITS)
    dataset = state.dataset
    query = state.query
    indices = get_taught_indices(dataset)
    removed_names = (
        state.taught_store_names - {example.name for example in examples}
    ) & indices.keys()
    new_examples = [example for example in examples if example.name not in indices]
    if not (removed_names or new_examples):
        return lesson
    if removed_names:
        removed_indices = [indices[name] for name in removed_names]
        dataset = _drop_taught_examples(dataset, removed_indices)
        query = query and query.limit_indices(min(removed_indices))
    if new_examples:
        dataset = _append_taught_examples(dataset, new_examples)
    new_names = (example.name for example in new_examples)
    store_names = state.taught_store_names.difference(removed_names).union(new_names)
    state = state.with_changes(dataset=dataset, query=query, taught_store_names=store_names)
    return lesson.replace_own_page(PageName.DIGITS, state)


def get_taught_indices(dataset: Dataset) -> dict[str, int]:
    """Return the index in `dataset` of each taught example, by name."""
    indices = np.flatnonzero(dataset.get_source_mask(TAUGHT_SOURCE)).tolist()
    return {dataset.get_name(index): index for index in indices}


def _append_taught_examples(dataset: Dataset, examples: Sequence[TaughtExample]) -> Dataset:
    X = np.array([example.bitmap for example in examples])
    labels = [example.label for example in examples]
    return dataset.append_examples(X, labels, TAUGHT_SOURCE, [example.name for example in examples])


def _drop_taught_examples(dataset: Dataset, indices: Sequence[int] | IntArray) -> Dataset:
    """Drop the examples at `indices`, and each of their classes that has no other example."""
    remaining = dataset.drop_examples(indices)
    is_kept = np.ones(len(dataset.classes), dtype=np.bool_)
    is_kept[dataset.y[np.asarray(indices)]] = False
    is_kept |= remaining.count_classes() > 0
    classes = tuple(compress(dataset.classes, is_kept))
    return replace(remaining, classes=classes, y=(np.cumsum(is_kept) - 1)[remaining.y])


def _apply_edit(state: PageState, dataset: Dataset) -> PageState:
    """Set the edited `dataset`. The query loses its indices, which the edit can shift."""
    if dataset.columns:
        dataset = replace(dataset, builtin=None)
    state = update_view("playground", selection_method=SelectionMethod.NONE).apply(state)
    query = state.query and Query(state.query.values)
    return state.with_changes(dataset=dataset.mark_edited(), query=query)


def _replace_dataset(state: PageState, dataset: Dataset, sampling: SamplingParameters) -> PageState:
    if not _is_comparable(dataset, state.dataset):
        state = replace(state, test_set=None, curves=())
        state = update_view("evaluation", has_custom_split=False).apply(state)
    if not dataset.is_version_of(state.dataset):
        is_table = dataset.dataset_type is DatasetType.TABLE
        x_column, y_column = find_best_feature_pair(dataset) if is_table else (None, None)
        state = update_view(
            x_column=x_column, y_column=y_column, plot=PlotViewState(), table=TableViewState()
        ).apply(state)
    state = update_view(
        "playground", sampling=sampling, selection_method=SelectionMethod.NONE
    ).apply(state)
    query = state.query and Query(state.query.values)
    return state.with_changes(dataset=dataset, query=query, taught_store_names=frozenset())


def _is_comparable(first: Dataset, second: Dataset) -> bool:
    """Return whether the datasets are versions of each other, or point sets of the same task."""
    are_points = first.dataset_type is second.dataset_type is DatasetType.POINTS
    has_same_shape = (first.task, first.columns) == (second.task, second.columns)
    return (are_points and has_same_shape) or first.is_version_of(second)


def _create_initial_query(state: PageState) -> Query | None:
    dataset = state.dataset
    if dataset.dataset_type is DatasetType.BITMAPS or not len(dataset):
        return state.query
    if dataset.builtin == "toy":
        return Query(np.array(_BOOK_QUERY))
    if dataset.dataset_type is DatasetType.POINTS:
        return Query(dataset.column_ranges.mean(axis=1).round(1))
    # Each column's median over a sample of rows, ignoring NaN.
    row_count = min(_MAX_MEDIAN_SAMPLE_ROWS, _MAX_MEDIAN_SAMPLE_CELLS // len(dataset.columns))
    sample = np.sort(dataset.X[:: len(dataset) // row_count + 1], axis=0)
    present_counts = (~np.isnan(sample)).sum(axis=0)  # NaN sorts last
    return Query(sample[present_counts // 2, np.arange(sample.shape[1])])
