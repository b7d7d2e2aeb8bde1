from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knn_gui.core.datasets.dataset import Column, Dataset, Query
from knn_gui.core.datasets.noise import add_noise_columns, append_query_noise
from knn_gui.core.inspection.explanation import compute_distance_histogram
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import get_default_split, split_dataset
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.parameters import KNNParameters, ScalingMethod
from knn_gui.core.progress import CancelledError
from knn_gui.io.builtin import load_builtin


@pytest.fixture(scope="module")
def dating():
    return load_builtin("dating")


def test_noise_is_uniform_and_uncorrelated(dating):
    noisy = add_noise_columns(dating, 100)
    noise = noisy.X[:, 3:] / noisy.columns[-1].max_value
    assert np.array_equal(noisy.drop_noise_columns().X, dating.X)
    assert np.histogram(noise, 10, (0, 1))[0] == pytest.approx([10_000] * 10, rel=0.04)
    correlations = np.corrcoef(np.column_stack([noise, dating.X, dating.y]).T)
    assert np.abs(correlations - np.eye(104))[:100].max() < 0.15


def test_row_noise_is_stable_across_edits_and_column_counts(dating):
    noise = add_noise_columns(dating, 5).X
    edited = (
        dating.drop_examples([0])
        .append_examples(dating.X[[7]] + 1, ["new"])
        .relabel_examples([3], "new")
    )
    assert np.array_equal(add_noise_columns(edited, 40).X[:-1, :8], noise[1:])


def test_duplicate_and_test_rows_get_distinct_noise(dating):
    duplicated = dating.take(np.tile(np.arange(50), 2))
    noisy = add_noise_columns(replace(duplicated, test=duplicated), 1)
    assert noisy.test.columns == noisy.columns
    assert len({*noisy.X[:, 3], *noisy.test.X[:, 3]}) == 200


@pytest.mark.parametrize("scale", ScalingMethod)
def test_noise_variance_matches_feature_variance(scale):
    rows = np.random.default_rng(0).random((800, 3)) * [50_000, 20, 0.001] + 7
    columns = tuple(map(Column, "abc"))
    noisy = add_noise_columns(Dataset("", rows, np.zeros(800, int), ("x",), columns), 10)
    model = KNNModel(noisy, KNNParameters(scale=scale))
    variances = model.metric.scale_vectors(model.vectors).var(axis=0)
    assert variances[3:] == pytest.approx(variances[:3].mean(), rel=0.15)


@pytest.mark.parametrize("scale", ScalingMethod)
def test_error_rate_increases_with_noise_columns(dating, scale):
    error_0, error_10, error_100 = (
        cross_validate(
            add_noise_columns(dating, count),
            KNNParameters(scale=scale),
            get_default_split(dating),
            [3],
        )
        .score(3)
        .error_rate
        for count in (0, 10, 100)
    )
    assert error_0 + 0.03 < error_10 < error_100 - 0.05


def test_split_groups_duplicates_ignoring_noise_columns(dating):
    noisy = add_noise_columns(dating.take(np.tile(np.arange(100), 2)), 20)
    for fold in split_dataset(noisy, get_default_split(noisy)).folds:
        assert set(np.bincount(fold.held_out % 100)) == {0, 2}


def test_add_noise_columns_supports_cancellation(dating):
    def raise_cancelled(fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        add_noise_columns(dating, 100, raise_cancelled)


def test_distance_histogram_matches_reference_and_narrows_with_noise(dating):
    ratios = []
    for count in (0, 10, 100):
        noisy = add_noise_columns(dating, count)
        query = append_query_noise(Query(np.array([30000, 6, 1.0])), noisy)[np.newaxis]
        (query_result,) = predict_queries(
            KNNModel(noisy, KNNParameters()), KNNParameters(), query, excluded=[5]
        )
        histogram = compute_distance_histogram(query_result)
        scale = np.ptp(noisy.X, axis=0)
        distances = np.delete(cdist(query / scale, noisy.X / scale), 5)
        expected, _ = np.histogram(distances, len(histogram.counts), (0, distances.max()))
        assert histogram.counts.tolist() == expected.tolist()
        assert histogram.ratio == pytest.approx(distances.min() / distances.max())
        ratios.append(histogram.ratio)
    assert ratios[0] < 0.1 < ratios[1] < 0.6 < ratios[2]
