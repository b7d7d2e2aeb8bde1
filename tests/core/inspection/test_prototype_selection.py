from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from knn_gui.core.datasets.generators import PRESETS, SamplingParameters
from knn_gui.core.inspection.prototype_selection import (
    SelectionMethod,
    cross_validate_selection,
    run_hart_condensing,
    run_wilson_editing,
)
from knn_gui.core.model_selection.splits import get_default_split, split_dataset
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, Weighting
from knn_gui.core.progress import ignore_progress
from tests.helpers import reference

UNSCALED_PARAMS = KNNParameters(scale=ScalingMethod.NONE, ties=TieRule.SKLEARN)


def generate_blobs(size, seed=1):
    """Return overlapping blobs, jittered because the presets' rounding creates distance ties."""
    dataset = PRESETS[0].generate_dataset(SamplingParameters(size, 1.8, seed))
    jitter = np.random.default_rng(seed).normal(0, 0.01, dataset.X.shape)
    return replace(dataset, X=dataset.X + jitter)


def run_reference_wilson(rows, labels, k):
    return np.flatnonzero(KNeighborsClassifier(k).fit(rows, labels).predict(None) == labels)


def run_reference_hart(distances, labels, order):
    """Return Hart's condensed set: pass over `remaining` until a pass adds nothing to `store`."""
    store = [order[0]]
    remaining = list(order[1:])
    size = 0
    while size < len(store):
        size = len(store)
        for example in list(remaining):
            if labels[min(store, key=distances[example].__getitem__)] != labels[example]:
                store.append(example)
                remaining.remove(example)
    return store


@pytest.mark.parametrize("k", [1, 3, 8])
@pytest.mark.parametrize("weights", Weighting)
def test_wilson_editing_removes_misclassified_examples(k, weights):
    dataset = generate_blobs(300, seed=k)
    params = replace(UNSCALED_PARAMS, k=k, weights=weights)
    reference_model = KNeighborsClassifier(
        k, weights="uniform" if weights is Weighting.EQUAL else "distance"
    )
    is_correct = reference_model.fit(dataset.X, dataset.y).predict(None) == dataset.y
    selection = run_wilson_editing(KNNModel(dataset, params), params)
    assert selection.get_kept_indices().tolist() == np.flatnonzero(is_correct).tolist()
    assert [len(selection.get_kept_indices(step)) for step in (0, 1, 2)] == [300, 299, 298]


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("scale", [ScalingMethod.NONE, ScalingMethod.STANDARD])
def test_hart_condensing_matches_reference_order(metric, scale):
    dataset = generate_blobs(60)
    order = np.random.default_rng(0).permutation(60)
    selection = run_hart_condensing(
        KNNModel(dataset, replace(UNSCALED_PARAMS, metric=metric, scale=scale)), order
    )
    distances = reference.compute_distances(dataset.X, dataset.X, metric, scale)
    assert [*selection.initial_indices, *selection.steps] == run_reference_hart(
        distances, dataset.y, order
    )


@pytest.mark.parametrize("ties", TieRule)
def test_condensed_set_classifies_all_examples_with_ties(ties):
    grid = np.indices((7, 7), dtype=float).reshape(2, -1).T
    labels = (np.random.default_rng(0).random(49) < grid[:, 0] / 6).astype(np.intp)
    dataset = replace(generate_blobs(49), X=grid, y=labels)
    kept_indices = run_hart_condensing(
        KNNModel(dataset, UNSCALED_PARAMS), np.arange(49)
    ).get_kept_indices()
    assert len(kept_indices) < 49
    assert (
        reference.predict_labels(grid[kept_indices], labels[kept_indices], grid, k=1, ties=ties)
        == labels.tolist()
    )


@pytest.mark.parametrize("method", [SelectionMethod.WILSON, SelectionMethod.HART])
def test_held_out_errors_select_prototypes_per_fold(method):
    dataset = generate_blobs(100)
    k = 3 if method is SelectionMethod.WILSON else 1
    rows = dataset.X
    labels = dataset.y
    error_counts = np.zeros(2)
    distances = np.linalg.norm(rows[:, np.newaxis] - rows, axis=2)
    for fold in split_dataset(dataset, get_default_split(dataset)).folds:
        train_indices = np.setdiff1d(np.arange(100), fold.test_indices)
        if method is SelectionMethod.WILSON:
            kept_indices = train_indices[
                run_reference_wilson(rows[train_indices], labels[train_indices], k)
            ]
        else:
            kept_indices = run_reference_hart(
                distances, labels, np.random.default_rng(7).permutation(train_indices)
            )
        for index, fit_indices in enumerate((train_indices, kept_indices)):
            reference_model = KNeighborsClassifier(k).fit(rows[fit_indices], labels[fit_indices])
            error_counts[index] += np.sum(
                reference_model.predict(rows[fold.test_indices]) != labels[fold.test_indices]
            )
    actual = cross_validate_selection(
        dataset, replace(UNSCALED_PARAMS, k=k), method, 7, ignore_progress
    )
    assert actual == pytest.approx(error_counts / 100)


def test_empty_selection_has_error_rate_one():
    line = np.column_stack([np.arange(40) // 2 * 10 + np.arange(40) % 2, np.zeros(40)]) * 1.0
    dataset = replace(generate_blobs(40), X=line, y=np.arange(40) % 2)
    params = replace(UNSCALED_PARAMS, k=1)
    assert not len(run_wilson_editing(KNNModel(dataset, params), params).get_kept_indices())
    singleton_classes = replace(dataset.take(np.arange(6)), y=np.arange(6))
    assert cross_validate_selection(
        singleton_classes, params, SelectionMethod.WILSON, 0, ignore_progress
    ) == (1, 1)
