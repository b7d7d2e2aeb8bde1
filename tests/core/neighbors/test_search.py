from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings

from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.parameters import KNNParameters, Metric, TieRule
from knn_gui.core.progress import CancelledError
from tests.helpers import reference
from tests.helpers.strategies import COLUMN_GENERATORS, create_table, generate_cases


def assert_matches_brute_force(vectors, metric, queries, neighbor_count, checked_rows=slice(None)):
    """Assert that batch and single-query searches are bit-identical to brute force."""
    index = SearchIndex(vectors, metric)
    expected = {}
    for row in np.arange(len(queries))[checked_rows].tolist():
        distances = metric.compute_distances(vectors, queries[[row]])
        order = distances.argsort(kind="stable")
        tied_count = np.count_nonzero(
            distances <= distances[order[neighbor_count - 1]] * (1 + 1e-9)
        )
        expected[row] = order[:tied_count], distances[order[:tied_count]]
    for ties, first in (TieRule.BOOK, 0), (TieRule.ALL, 0), (TieRule.ALL, len(queries) - 1):
        actual = {
            first + row: neighbors
            for block in index.iter_neighbor_blocks(queries[first:], neighbor_count, ties)
            for row, *neighbors in zip(*block, strict=True)
        }
        assert sorted(actual) == list(range(first, len(queries)))
        for row in actual.keys() & expected.keys():
            width = len(expected[row][0]) if ties is TieRule.ALL else neighbor_count
            for actual_values, expected_values in zip(actual[row], expected[row], strict=True):
                assert np.array_equal(actual_values[:width], expected_values[:width])


@settings(max_examples=200)
@given(case=generate_cases(sizes=(40, 300, 2000)))
def test_search_matches_brute_force(case):
    dataset, params, queries = case
    model = KNNModel(dataset, params)
    vectors = model.transform(np.concatenate([queries, dataset.X[:3]]))
    assert_matches_brute_force(model.vectors, model.metric, vectors, params.k)


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize(
    "column_types",
    [("smooth", "outliers"), ("smooth", "offset", "category"), ("offset", "offset", "tied")],
    ids="-".join,
)
def test_kd_tree_search_matches_brute_force(metric, column_types):
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [COLUMN_GENERATORS[column_type](rng, 10_000) for column_type in column_types]
    ).astype(float)
    rows[:80] = rows[-1]  # more ties than the largest k-d tree query returns
    categories = [
        index for index, column_type in enumerate(column_types) if column_type == "category"
    ]
    model = KNNModel(create_table(rows[:8000], categories=categories), KNNParameters(metric=metric))
    assert_matches_brute_force(model.vectors, model.metric, rows[7800:], 4, slice(None, None, -60))


@pytest.mark.parametrize("metric", Metric)
def test_multi_block_search_matches_brute_force(metric):
    rows = np.random.default_rng(0).integers(0, 3, (3300, 20)).astype(np.float32)
    assert_matches_brute_force(
        rows[:500], DistanceMetric.create_unscaled(metric, 20), rows[500:], 7, slice(0, None, 30)
    )


@pytest.mark.parametrize("metric", Metric)
def test_search_handles_high_cardinality_column(metric):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.random(1020), rng.integers(0, 400, 1020)])
    rows[-1, 1] = -1
    model = KNNModel(create_table(rows[:1000], categories=[1]), KNNParameters(metric=metric))
    assert_matches_brute_force(model.vectors, model.metric, rows[1000:], 3)


@pytest.mark.parametrize("metric", Metric)
def test_search_resolves_differences_below_float32_precision(metric):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5, 30)).repeat(100, axis=0) + rng.normal(size=(500, 30)) * 1e-9
    assert_matches_brute_force(
        rows, DistanceMetric.create_unscaled(metric, 30), rng.normal(size=(20, 30)), 3
    )


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize(("width", "density"), [(1024, 0.3), (1024, 0.01), (1024, 0.999), (9, 0.3)])
@pytest.mark.parametrize("neighbor_count", [1, 25, 600])
def test_binary_pixel_search_matches_brute_force(metric, width, density, neighbor_count):
    cells = np.random.default_rng(0).random((606, width)) < density
    cells[[5, -2]] = False
    cells[[300, -1]] = cells[20]
    assert_matches_brute_force(
        cells[:600], DistanceMetric.create_unscaled(metric, width), cells[600:], neighbor_count
    )


@pytest.mark.parametrize("metric", Metric)
def test_binary_distances_match_reference(metric):
    cells = np.random.default_rng(0).random((30, 70)) < 0.2
    cells[0] = False
    distances = DistanceMetric.create_unscaled(metric, 70).compute_distances(
        cells, cells[:4, np.newaxis]
    )
    np.testing.assert_allclose(
        distances, reference.compute_distances(cells, cells[:4], metric), atol=1e-12
    )


def test_equal_binary_cosines_are_ordered_by_index():
    cells = np.random.default_rng(0).random((2000, 40)) < np.linspace(0.1, 0.9, 2000)[:, None]
    query = cells[1000]
    squared_cosines = [
        Fraction(int((row & query).sum()) ** 2, int(row.sum()) or 1) for row in cells
    ]
    positions, _ = SearchIndex(cells, DistanceMetric.create_unscaled(Metric.COSINE, 40)).kneighbors(
        query[np.newaxis], 900
    )
    assert positions[0].tolist() == reference.find_neighbors(
        [-value for value in squared_cosines], 900
    )


@pytest.mark.parametrize("width", [2, 8, 30])
def test_search_progress_is_monotonic_and_cancellable(width):
    rows = np.random.default_rng(0).random((5000, width))
    index = SearchIndex(rows, DistanceMetric.create_unscaled(Metric.EUCLIDEAN, width))
    progress_values = []
    index.kneighbors(rows, 25, progress_values.append)
    assert progress_values == sorted(progress_values)
    assert 0.5 < progress_values[-1] <= 1
    with pytest.raises(CancelledError):
        index.kneighbors(rows, 25, mock.Mock(side_effect=[None, None, CancelledError]))
