from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_query
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod
from tests.helpers import reference
from tests.helpers.strategies import create_table, generate_cases, get_distance_options


def find_neighbors(dataset, params, queries, neighbor_count):
    model = KNNModel(dataset, params)
    return model.kneighbors(model.transform(np.array(queries, dtype=float)), neighbor_count)


@settings(max_examples=250)
@given(generate_cases())
def test_neighbors_and_distances_match_reference(case):
    dataset, params, queries = case
    indices, distances = find_neighbors(dataset, params, queries, params.k)
    expected = reference.compute_distances(
        dataset.X, queries, **get_distance_options(dataset, params)
    )
    order = np.array([reference.find_neighbors(row, params.k) for row in expected])
    # The reference rounds cosines and long sums differently, which can swap near-equal distances.
    if params.metric is not Metric.COSINE and len(dataset.columns) < 8:
        assert indices.tolist() == order.tolist()
    tolerance = 1e-15 if params.metric is Metric.COSINE else 0
    for neighbor_indices in indices, order:
        expected_distances = np.take_along_axis(expected, neighbor_indices, axis=1)
        np.testing.assert_allclose(
            distances, expected_distances, rtol=1e-13, atol=tolerance, equal_nan=False
        )


@pytest.mark.parametrize("metric", Metric)
def test_neighbors_follow_row_order_without_active_columns(metric):
    indices, distances = find_neighbors(
        create_table(np.ones((200, 2))), KNNParameters(metric=metric), [[5, 6]], 3
    )
    assert indices.tolist() == [[0, 1, 2]]
    assert distances.tolist() == [[1 if metric is Metric.COSINE else 0] * 3]


@pytest.mark.parametrize(
    ("scale", "expected_distance"), [("none", 4), ("minmax", 0.5), ("standard", 1)]
)
def test_constant_column_adds_no_distance(scale, expected_distance):
    _, distances = find_neighbors(
        create_table([[0, 1], [8, 1]]), KNNParameters(scale=ScalingMethod(scale)), [[4, 4]], 1
    )
    assert distances.item() == expected_distance


def test_point_dataset_keeps_constant_coordinate():
    points = replace(create_table([[0, 1], [8, 1]]), dataset_type=DatasetType.POINTS)
    assert (
        find_neighbors(points, KNNParameters(scale=ScalingMethod.NONE), [[4, 4]], 1)[1].item() == 5
    )


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("scale", ScalingMethod)
def test_distances_are_finite_at_extreme_magnitudes(metric, scale):
    rows = np.random.default_rng(0).random((100, 3)) * 1e-300
    _, distances = find_neighbors(
        create_table(rows), KNNParameters(metric=metric, scale=scale), [[1e100] * 3], 3
    )
    assert np.isfinite(distances).all()
    assert (distances > 0).all()


@pytest.mark.parametrize("scale", [ScalingMethod.MINMAX, ScalingMethod.STANDARD])
def test_scaling_is_invariant_to_tiny_magnitudes(scale):
    rows = np.random.default_rng(0).random((100, 2))
    tiny = rows * [1, 2.0**-700]
    expected = find_neighbors(create_table(rows), KNNParameters(scale=scale), rows[:5], 4)
    np.testing.assert_array_equal(
        find_neighbors(create_table(tiny), KNNParameters(scale=scale), tiny[:5], 4), expected
    )


@pytest.mark.parametrize("scale", [ScalingMethod.MINMAX, ScalingMethod.STANDARD])
def test_held_out_outlier_does_not_affect_scaling(scale):
    rows = np.random.default_rng(0).random((20, 2))
    expected = reference.fit_columns(np.delete(rows, 7, axis=0), scale)
    rows[7] = 1e50, -1e50
    preprocessor = KNNModel(
        create_table(rows), KNNParameters(scale=scale), held_out=np.array([7])
    ).preprocessor
    assert preprocessor.medians.tolist() == [column_fit.median for column_fit in expected]
    assert preprocessor.metric.offset == pytest.approx(
        [column_fit.offset for column_fit in expected], rel=1e-14
    )
    assert preprocessor.metric.scale == pytest.approx(
        [column_fit.scale_factor for column_fit in expected], rel=1e-14
    )


def test_indices_are_stable_with_held_out_and_excluded_examples():
    model = KNNModel(create_table(np.arange(6)[:, None]), KNNParameters(), held_out=np.array([1]))
    query = np.zeros((1, 1))
    assert predict_query(model, KNNParameters(), query[0], 3, [2]).indices.tolist() == [0, 3, 4]
    result = predict_query(model, KNNParameters(), query[0], 9, [0, 1, 4])
    assert result.indices.tolist() == [2, 3, 5]
    assert model.get_vectors(np.array([5, 2])).tolist() == [[5], [2]]
