"""Tests that knn.py matches scikit-learn and the batch vote, and that `predict_query` calls it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from knn_gui.core import knn
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_queries, predict_query
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule
from tests.helpers.strategies import create_table, generate_cases


def test_predict_label_reproduces_book_example_from_lists():
    X_train = [[1.0, 1.1], [1.0, 1.0], [0, 0], [0, 0.1]]
    assert knn.predict_label(X_train, ["A", "A", "B", "B"], [0, 0], 3) == "B"


def test_predict_label_breaks_tie_by_nearest_neighbor():
    X_train = np.array([[9], [6], [3]], np.uint8)
    assert knn.predict_label(X_train, ["a", "c", "b"], np.array([4], np.uint8), 3) == "b"


@pytest.mark.parametrize("k", [0, -1])
def test_predict_label_rejects_nonpositive_k(k):
    with pytest.raises(ValueError, match=f"k={k}"):
        knn.predict_label([[0], [1]], ["a", "b"], [0], k)


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("k", [1, 3, 15])
def test_predict_label_equals_sklearn_and_predict_query(metric, k):
    rng = np.random.default_rng(k)
    X_train = rng.normal(size=(80, 4))
    y_train = rng.integers(2, size=80)
    queries = rng.normal(size=(40, 4))
    expected = KNeighborsClassifier(k, metric=str(metric)).fit(X_train, y_train).predict(queries)
    params = KNNParameters(k, metric, scale=ScalingMethod.NONE)
    model = KNNModel(create_table(X_train, y_train), params)
    for query, label in zip(queries, expected, strict=True):
        assert knn.predict_label(X_train, y_train, query, k, metric) == label
        assert predict_query(model, params, query).prediction.winner == label


def test_predict_query_takes_its_winner_from_knn_py(monkeypatch):
    model = KNNModel(create_table([[0], [1], [2]], [0, 0, 1]), KNNParameters())
    monkeypatch.setattr(knn, "find_winner", lambda votes: min(votes, key=votes.get))
    assert predict_query(model, KNNParameters(), np.zeros(1)).prediction.label == "b"


@hypothesis_settings(max_examples=300)
@given(
    case=generate_cases(sizes=(2, 9, 60), widths=(1, 2, 3, 9), ties=TieRule),
    target=st.sampled_from(["multiclass", "binary", "regression"]),
    threshold=st.sampled_from([0.5, 0.25, 2 / 3]),
    excluded=st.sampled_from([(), (0,), (1,)]),
)
def test_batch_vote_equals_single_query_vote(case, target, threshold, excluded):
    dataset, params, queries = case
    params = replace(params, threshold=threshold)
    if target == "binary":
        dataset = replace(dataset, y=dataset.y % 2)
    elif target == "regression":
        dataset = replace(dataset, y=dataset.y + 0.1, classes=(), task=Task.REGRESSION)
    model = KNNModel(dataset, params)
    for batch in predict_queries(model, params, queries, excluded):
        single = predict_query(model, params, batch.query, excluded=excluded)
        assert batch.indices.tolist() == single.indices.tolist()
        assert batch.neighbor_count == single.neighbor_count
        if target == "regression":
            assert batch.prediction.value == pytest.approx(single.prediction.value, rel=1e-14)
            assert batch.prediction.weights.tolist() == single.prediction.weights.tolist()
        else:
            np.testing.assert_equal(vars(batch.prediction), vars(single.prediction))
