"""Commands on a page's split, test set and saved curves."""

from dataclasses import replace

import numpy as np

from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.splits import SplitConfig
from knn_gui.i18n import tr_noop
from knn_gui.state.commands import define_command
from knn_gui.state.commands.page import load_query, update_view
from knn_gui.state.curves import (
    MAX_OVERLAID_CURVES,
    MAX_SAVED_CURVES,
    SavedCurve,
    select_overlaid_curves,
)
from knn_gui.state.page import PageState
from knn_gui.state.view import EvaluationStage


@define_command()
def set_split(state: PageState, split: SplitConfig, include_large_k: bool = False) -> PageState:
    if split.test_set is not None:
        is_predefined = split.test_set is state.dataset.test
        state = replace(state, test_set=None if is_predefined else split.test_set)
    return update_view(
        "evaluation",
        stage=EvaluationStage.NONE,
        has_custom_split=True,
        method=split.method,
        fold_count=split.fold_count,
        holdout_percent=round(100 * split.holdout_fraction),
        in_order=split.in_order,
        seed=split.seed,
        include_large_k=include_large_k,
    ).apply(state)


@define_command(tr_noop("Open test set"))
def set_test_set(state: PageState, test_set: Dataset) -> PageState:
    state = replace(state, test_set=test_set)
    return update_view("evaluation", stage=EvaluationStage.NONE).apply(state)


@define_command(tr_noop("Set query"))
def replay_example(state: PageState, fold_predictions: FoldPredictions, position: int) -> PageState:
    """Set the query to the scored example at `position` in `fold_predictions`.

    Also apply the evaluation's parameters and hold out the example's fold, so that the page
    reproduces the prediction.
    """
    partition = fold_predictions.partition
    dataset = fold_predictions.dataset
    index = int(fold_predictions.indices[position])
    fold = partition.folds[fold_predictions.fold_indices[position]]
    values = partition.test_set.X[index]
    if dataset.dataset_type is not DatasetType.BITMAPS and np.isnan(values).any():
        # Impute missing values as the evaluation did: NaN in a query excludes the feature.
        train_set = dataset.drop_examples(fold.held_out)
        preprocessor = train_set.fit_preprocessor(train_set.X, fold_predictions.params)
        values = values.copy()
        values[preprocessor.active_columns] = preprocessor.transform(values[np.newaxis])[0]
    params = replace(fold_predictions.params, k=fold_predictions.find_nearest_k(state.params.k))
    query = Query(values, partition.test_set.get_label(index), tuple(fold.held_out.tolist()))
    return load_query(query).apply(state.with_changes(params=params))


@define_command()
def save_curve(state: PageState, curve: SavedCurve) -> PageState:
    """Save `curve` as the newest, replacing a saved curve of the same run."""
    other_curves = (saved for saved in state.curves if not saved.is_same_run(curve))
    return replace(state, curves=(curve, *other_curves)[:MAX_SAVED_CURVES])


@define_command()
def set_curve_overlaid(
    state: PageState, curve: SavedCurve, is_overlaid: bool, current: SavedCurve | None
) -> PageState:
    """Show or hide `curve`. Hide the oldest other curves beyond `MAX_OVERLAID_CURVES`."""
    other_curves = [
        saved for saved in select_overlaid_curves(state.curves, current) if saved != curve
    ]
    flags = dict.fromkeys(other_curves[MAX_OVERLAID_CURVES - is_overlaid :], False)
    flags[curve] = is_overlaid
    curves = (
        replace(saved, is_overlaid=flags.get(saved, saved.is_overlaid)) for saved in state.curves
    )
    return replace(state, curves=tuple(curves))


@define_command()
def clear_curves(state: PageState) -> PageState:
    return replace(state, curves=())
