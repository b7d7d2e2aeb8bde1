from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knn_gui.core.inspection import decision_regions
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, Weighting
from knn_gui.core.progress import CancelledError
from tests.helpers.strategies import create_table, generate_cases


def assert_regions_match_queries(model, params, query, axes, xs, ys, excluded=()):
    points = np.tile(query, (len(ys), len(xs), 1))
    points[..., axes[1]] = ys[:, np.newaxis]
    points[..., axes[0]] = xs
    query_results = predict_queries(
        model, params, points.reshape(-1, len(query)), excluded=excluded
    )
    votes = [result.prediction for result in query_results]
    fractions = [vote.vote_totals[vote.winner] / vote.vote_totals.sum() for vote in votes]
    [query_result] = predict_queries(model, params, query[np.newaxis], excluded=excluded)
    assert_regions_equal(
        decision_regions.compute_decision_regions(query_result, axes, xs, ys, excluded),
        query_results,
        fractions,
        xs,
        ys,
    )
    # A denser grid triggers the tile search, which must agree at the original points.
    dense_axes = [np.r_[axis, np.linspace(axis.min(), axis.max(), 130)] for axis in (xs, ys)]
    dense_regions = decision_regions.compute_decision_regions(
        query_result, axes, *dense_axes, excluded
    )
    cropped_regions = decision_regions.DecisionRegions(
        *(grid[: len(ys), : len(xs)] for grid in vars(dense_regions).values())
    )
    assert_regions_equal(cropped_regions, query_results, fractions, xs, ys)


def assert_regions_equal(regions, query_results, fractions, xs, ys):
    assert regions.predictions.shape == (len(ys), len(xs))
    assert regions.predictions.ravel().tolist() == [
        result.prediction.winner for result in query_results
    ]
    assert regions.is_tied.ravel().tolist() == [
        result.prediction.is_tied for result in query_results
    ]
    np.testing.assert_allclose(regions.vote_fractions.ravel(), fractions, rtol=1e-12)


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("weights", Weighting)
@pytest.mark.parametrize(
    ("k", "ties"), [(1, TieRule.ALL), *((4, ties) for ties in TieRule), (120, TieRule.ALL)]
)
def test_regions_match_predictions_on_playground_grid(metric, weights, k, ties):
    rows = np.random.default_rng(0).integers(-12, 13, (120, 2)) / 4
    labels = rows.sum(axis=1).argsort().argsort() // 40
    params = KNNParameters(k=k, metric=metric, weights=weights, scale=ScalingMethod.NONE, ties=ties)
    xs = np.arange(-35, 35) / 8
    ys = np.arange(25, -25, -1) / 8
    model = KNNModel(create_table(rows, labels), params)
    assert_regions_match_queries(model, params, rows[0], (0, 1), xs, ys)


@settings(max_examples=80)
@given(generate_cases(sizes=(4, 60), widths=(2, 3, 10), ties=TieRule), st.data())
def test_regions_match_predictions_on_table_slice(case, data):
    dataset, params, queries = case
    axes = data.draw(st.sampled_from([(0, 1), (1, 0), (1, 1)]))
    held_out, excluded = data.draw(st.sampled_from([(None, ()), (np.array([1]), (0, 1, 3))]))
    lows, highs = np.sort(np.nan_to_num(dataset.X), axis=0)[[0, -1]]
    xs, ys = (np.linspace(lows[axis], highs[axis], 19 - 2 * axis) for axis in axes)
    query = queries[data.draw(st.integers(0, len(queries) - 1))]
    model = KNNModel(dataset, params, held_out)
    assert_regions_match_queries(model, params, query, axes, xs, ys, excluded)


def test_regions_report_progress_and_support_cancellation():
    dataset = create_table(np.random.default_rng(0).random((300, 2)))
    [query_result] = predict_queries(
        KNNModel(dataset, KNNParameters()), KNNParameters(), dataset.X[:1]
    )
    steps = np.linspace(0, 1, 200)
    progress_values = []
    decision_regions.compute_decision_regions(
        query_result, (0, 1), steps, steps, progress=progress_values.append
    )
    assert progress_values == sorted(progress_values)
    assert 0.5 < progress_values[-1] <= 1
    with pytest.raises(CancelledError):
        decision_regions.compute_decision_regions(
            query_result, (0, 1), steps, steps, progress=mock.Mock(side_effect=CancelledError)
        )


def test_regions_match_predictions_with_distance_weights():
    rng = np.random.default_rng(0)
    rows = rng.random((300, 2))
    steps = np.linspace(0, 1, 37)
    params = KNNParameters(k=90, weights=Weighting.DISTANCE)
    model = KNNModel(create_table(rows, rng.integers(0, 3, 300)), params)
    assert_regions_match_queries(model, params, rows[0], (0, 1), steps, steps[3:])


@pytest.mark.parametrize("metric", [Metric.EUCLIDEAN, Metric.MANHATTAN, Metric.CHEBYSHEV])
@pytest.mark.parametrize(("k", "classes"), [(1, 2), (4, 3), (5, 32), (6, 300), (30, 4), (290, 2)])
def test_regions_preserve_order_of_near_equal_distances(metric, k, classes):
    rng = np.random.default_rng(k)
    rows = rng.random((300, 3)).repeat(2, axis=0) + rng.normal(0, 1e-12, (600, 3))
    params = KNNParameters(k=k, metric=metric)
    steps = np.linspace(-0.1, 1.1, 45)
    model = KNNModel(create_table(rows, rng.permutation(600) % classes), params)
    assert_regions_match_queries(model, params, rows[0], (2, 0), steps, steps[3:])


@pytest.mark.parametrize("weights", Weighting)
@pytest.mark.parametrize("ties", TieRule)
def test_regions_match_predictions_with_many_duplicates(ties, weights):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 4, (600, 2))
    steps = np.arange(-4, 28) / 8
    params = KNNParameters(k=5, weights=weights, ties=ties)
    model = KNNModel(create_table(rows, rng.integers(0, 3, 600)), params)
    assert_regions_match_queries(model, params, rows[0] + 0.0, (0, 1), steps, steps, (0, 7))


@pytest.mark.parametrize("size", [3, 3000])
def test_regions_match_predictions_on_coarse_grid(size):
    rows = np.random.default_rng(0).random((size, 2))
    steps = np.linspace(0, 1, 4)
    params = KNNParameters(ties=TieRule.ALL)
    assert_regions_match_queries(
        KNNModel(create_table(rows), params), params, rows[0], (0, 1), steps, steps, [1]
    )
