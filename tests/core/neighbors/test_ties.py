from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from knn_gui.core import knn
from knn_gui.core.datasets.dataset import encode_labels
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict, predict_by_k
from knn_gui.core.neighbors.query import (
    iter_predictions,
    predict_leave_one_out,
    predict_queries,
    predict_query,
)
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, Weighting
from tests.helpers import reference
from tests.helpers.strategies import create_table, generate_cases

TIED_COLUMN_TYPES = ("tied", "mostly zero", "category", "offset")
SCALERS = {"minmax": MinMaxScaler, "standard": StandardScaler, "none": FunctionTransformer}


def create_labeled_table(rows, names):
    labels, classes = encode_labels(names)
    return replace(create_table(rows), y=labels, classes=classes)


def predict_at_origin(positions, names, count=0, excluded=(), **params):
    """Return the result for a query at 0, with 1D examples at `positions` labeled `names`."""
    params = KNNParameters(scale=ScalingMethod.NONE, **params)
    model = KNNModel(create_labeled_table(np.array(positions)[:, np.newaxis], names), params)
    return predict_query(model, params, np.zeros(1), count, excluded)


@settings(max_examples=150)
@given(generate_cases(sizes=(9, 60, 300), widths=(1, 2, 3, 9)), st.integers(0, 99))
def test_tie_rule_all_is_invariant_to_row_order(case, seed):
    dataset, params, queries = case
    params = replace(params, ties=TieRule.ALL)
    queries = np.vstack([queries, dataset.X[:9]])
    shuffled = dataset.take(np.random.default_rng(seed).permutation(len(dataset)))

    def predict_labels(train_set):
        model = KNNModel(train_set, params)
        return predict(model, params, model.transform(queries), [1, 2, 4, params.k]).tolist()

    assert predict_labels(shuffled) == predict_labels(dataset)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    k=st.integers(1, 12),
    metric=st.sampled_from(Metric),
    weights=st.sampled_from(Weighting),
    scale=st.sampled_from(ScalingMethod),
    names=st.sampled_from([("b", "a", "C"), (10, 9, -1, 100), (2, 10)]),
)
def test_tie_rule_sklearn_matches_sklearn(seed, k, metric, weights, scale, names):
    rng = np.random.default_rng(seed)
    rows, queries = np.split(rng.normal(size=(100, 3)) * [1, 3, 0.5], [70])
    labels = rng.choice(names, 70)
    scaler = SCALERS[scale]().fit(rows)
    reference_model = KNeighborsClassifier(
        k, metric=str(metric), weights="uniform" if weights is Weighting.EQUAL else "distance"
    ).fit(scaler.transform(rows), labels)
    params = KNNParameters(k, metric, weights, scale=scale, ties=TieRule.SKLEARN)
    actual = dict(
        iter_predictions(create_labeled_table(rows, labels.astype(str).tolist()), params, queries)
    )
    expected = reference_model.predict(scaler.transform(queries)).astype(str).tolist()
    assert [actual[row].prediction.label for row in range(30)] == expected


@settings(max_examples=120)
@given(
    generate_cases(sizes=(9, 60), widths=(1, 2, 3), column_types=TIED_COLUMN_TYPES, ties=TieRule)
)
def test_single_batch_and_per_k_predictions_match_reference(case):
    dataset, params, queries = case
    model = KNNModel(dataset, params)
    ks = range(1, 10)
    labels = dataset.y.tolist()
    batch = predict(model, params, model.transform(queries), ks)
    for query, batch_predictions in zip(queries, batch.T.tolist(), strict=True):
        query_result = predict_query(model, params, query, 9)
        distances = model.metric.compute_distances(model.vectors, query_result.vector)

        def compute_reference_vote(k, distances=distances):
            neighbor_indices = reference.find_neighbors(distances, k, params.ties)
            neighbor_labels = [labels[index] for index in neighbor_indices]
            rules = (params.weights, params.ties)
            return neighbor_indices, *reference.compute_vote(
                neighbor_labels, distances[neighbor_indices], *rules, Counter(labels)
            )

        neighbor_indices, winner, totals = compute_reference_vote(params.k)
        assert query_result.indices[: query_result.neighbor_count].tolist() == neighbor_indices
        assert query_result.prediction.winner == winner
        assert query_result.prediction.vote_totals.tolist() == [totals[label] for label in range(3)]
        assert (
            batch_predictions
            == predict_by_k(query_result, params, 9).tolist()
            == [compute_reference_vote(k)[1] for k in ks]
        )


@pytest.mark.parametrize(
    ("ties", "positions", "names", "winner", "rule"),
    [
        (TieRule.ALL, [2, -1, 9], "aba", "b", TieBreak.NEAREST_MEMBER),
        (TieRule.ALL, [1, -1, 9], "abb", "b", TieBreak.LARGER_CLASS),
        (TieRule.ALL, [0.3, -0.1 - 0.2, 9], "bac", "a", TieBreak.FIRST_LABEL),
        (TieRule.BOOK, [1, -1, 9], "baa", "b", TieBreak.NEAREST_MEMBER),
        (TieRule.SKLEARN, [1, 2, 9], "bab", "a", TieBreak.FIRST_LABEL),
        (TieRule.SKLEARN, [1, 2, 9], ["10", "9", "1.5"], "9", TieBreak.FIRST_LABEL),
        (TieRule.SKLEARN, [1, 2, 9], ["9", "10", "x"], "10", TieBreak.FIRST_LABEL),
        (TieRule.SKLEARN, [1, 2, 9], "二一三", "一", TieBreak.FIRST_LABEL),
        (TieRule.SKLEARN, [1, 2, 9], ["2_1", "1_10", "3"], "1_10", TieBreak.FIRST_LABEL),
    ],
)
def test_prediction_reports_tie_break_rule(ties, positions, names, winner, rule):
    prediction = predict_at_origin(positions, names, k=2, ties=ties).prediction
    assert prediction.label == winner
    assert prediction.tie_break == rule
    assert prediction.get_tally()[0][0] == prediction.winner


def test_extra_neighbors_follow_all_tied_neighbors():
    query_result = predict_at_origin(
        [3, *[1] * 40, 2, 4, 5], "a" * 44, count=5, k=3, ties=TieRule.ALL
    )
    assert (query_result.neighbor_count, query_result.indices.tolist()) == (40, [*range(1, 42), 0])
    assert not query_result.is_boundary_tied


def test_excluded_example_does_not_count_in_class_size():
    positions = [1, -1, 0, 9]
    names = "abab"
    assert (
        predict_at_origin(positions, names, excluded=[2], k=2, ties=TieRule.ALL).prediction.label
        == "b"
    )


@pytest.mark.parametrize("ties", TieRule)
def test_leave_one_out_matches_single_exclusion(ties):
    rng = np.random.default_rng(0)
    params = KNNParameters(k=2, ties=ties)
    model = KNNModel(create_table(rng.integers(0, 6, (60, 2))), params)
    for index, query_result in enumerate(predict_leave_one_out(model, params, np.arange(60))):
        [expected] = predict_queries(
            model, params, query_result.query[np.newaxis], excluded=[index]
        )
        assert query_result.indices.tolist() == expected.indices.tolist()
        assert query_result.prediction.winner == expected.prediction.winner


def test_batch_prediction_supports_exclusions():
    params = KNNParameters(scale=ScalingMethod.NONE, ties=TieRule.ALL)
    model = KNNModel(create_labeled_table([[1], [-1], [0], [9]], "abab"), params)
    assert predict(model, params, np.zeros((1, 1)), [1, 4], excluded=[2]).tolist() == [[1], [1]]


def test_zero_distance_neighbors_get_all_weight():
    prediction = predict_at_origin([0, 0, 1e-9], "bba", weights=Weighting.DISTANCE).prediction
    assert (prediction.vote_totals.tolist(), prediction.weights.tolist()) == ([0, 2], [1, 1, 0])


def test_weights_are_finite_for_subnormal_distance():
    params = {"k": 2, "metric": Metric.MANHATTAN, "weights": Weighting.DISTANCE}
    prediction = predict_at_origin([5e-324, 1], "ba", **params).prediction
    assert prediction.label == "b"
    assert np.isfinite(prediction.vote_totals).all()


def test_average_uses_distance_weights_of_tied_neighbors():
    distances = np.array([1.0, 2, 2, 3])
    k = knn.extend_k_over_ties(distances, 2)
    weights = knn.compute_weights(distances[:k], Weighting.DISTANCE)
    assert knn.compute_average(np.array([10.0, 20, 40, 99])[:k], weights) == 20
