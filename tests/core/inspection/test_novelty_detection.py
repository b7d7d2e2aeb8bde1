from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knn_gui.core.bitmap import SIDE, pack_bitmaps, unpack_bitmaps
from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.inspection.novelty_detection import get_novelty_threshold, is_novel
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, VectorizerName
from knn_gui.io.builtin import load_builtin

UNSCALED_PARAMS = KNNParameters(k=1, scale=ScalingMethod.NONE)


def detect_novelty(dataset, params, queries):
    query_results = predict_queries(KNNModel(dataset, params), params, np.array(queries))
    return [is_novel(query_result) for query_result in query_results]


def create_table(rows):
    columns = tuple(Column(str(index)) for index in range(rows.shape[1]))
    return Dataset("table", rows, np.zeros(len(rows), dtype=np.intp), ("a",), columns)


def test_threshold_derives_from_nearest_distances():
    rows = np.random.default_rng(0).random((100, 3))
    nearest_distances = np.sort(cdist(rows, rows))[:, 1]
    expected = np.quantile(nearest_distances, 0.99) * 2 * 1.04
    assert get_novelty_threshold(KNNModel(create_table(rows), UNSCALED_PARAMS)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("metric", Metric)
def test_only_outlier_profile_is_novel(metric):
    profiles = [[40_920, 8.3, 0.95], [9_000, 2, 0.3], [-300_000, 60, 0.8]]
    params = KNNParameters(metric=metric)
    assert detect_novelty(load_builtin("dating"), params, profiles) == [False, False, True]


def test_in_distribution_profiles_are_rarely_novel():
    dating = load_builtin("dating")
    assert (
        np.mean(detect_novelty(dating.take(np.arange(700)), KNNParameters(), dating.X[700:])) < 0.01
    )


def test_book_toy_queries_are_not_novel():
    queries = [[0.85, 1], [0, 0], [5, 5]]
    assert detect_novelty(load_builtin("toy"), UNSCALED_PARAMS, queries) == [False, False, True]


def test_outlier_is_novel_despite_duplicates():
    rows = np.random.default_rng(0).integers(4, size=(2000, 2)).astype(float)
    queries = [[1.5, 2.5], [30.0, 1.0]]
    assert detect_novelty(create_table(rows), UNSCALED_PARAMS, queries) == [False, True]


@pytest.mark.parametrize("count", [1, 20])
def test_no_query_is_novel_when_all_examples_are_equal(count):
    dataset = create_table(np.ones((count, 2)))
    assert detect_novelty(dataset, UNSCALED_PARAMS, [[9.0, 9.0]]) == [False]


def test_subsampled_threshold_approximates_default(monkeypatch):
    rows = np.random.default_rng(0).random((5000, 6))
    default_threshold = get_novelty_threshold(KNNModel(create_table(rows), UNSCALED_PARAMS))
    monkeypatch.setattr(SearchIndex, "estimate_query_cost", lambda *_: 10**9)
    subsampled_threshold = get_novelty_threshold(KNNModel(create_table(rows), UNSCALED_PARAMS))
    assert subsampled_threshold != default_threshold
    assert subsampled_threshold == pytest.approx(default_threshold, rel=0.25)


def test_near_duplicates_do_not_make_digits_novel():
    digits = load_builtin("digits").test
    duplicates = digits.take(np.arange(100).repeat(2))
    bitmaps = unpack_bitmaps(duplicates.X)
    bitmaps[::2, 16, 16] ^= True
    near_duplicates = replace(duplicates, X=pack_bitmaps(bitmaps))
    filled = pack_bitmaps(np.ones((SIDE, SIDE), dtype=bool))
    assert np.mean(detect_novelty(near_duplicates, KNNParameters(), digits.X[100:])) < 0.2
    assert detect_novelty(near_duplicates, KNNParameters(), [filled]) == [True]


def test_threshold_is_stable_after_adding_example():
    rows = np.random.default_rng(0).normal(size=(5001, 3))
    before, after = (
        get_novelty_threshold(KNNModel(create_table(subset), UNSCALED_PARAMS))
        for subset in (rows[:-1], rows)
    )
    assert after == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize("metric", [Metric.EUCLIDEAN, Metric.MANHATTAN])
@pytest.mark.parametrize("vectorizer", VectorizerName)
def test_filled_bitmap_is_novel_and_digits_are_not(vectorizer, metric):
    digits = load_builtin("digits")
    queries = [pack_bitmaps(np.ones((SIDE, SIDE), dtype=bool)), *digits.test.X[:100]]
    params = KNNParameters(metric=metric, vectorizer=vectorizer)
    filled, *digit_flags = detect_novelty(digits.take(np.arange(3000)), params, queries)
    assert filled
    assert sum(digit_flags) <= 5
