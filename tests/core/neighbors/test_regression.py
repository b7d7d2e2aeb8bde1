import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler

from knn_gui.cli import main
from knn_gui.core.inspection.decision_regions import compute_decision_regions
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict, predict_by_k
from knn_gui.core.neighbors.query import predict_queries, predict_query
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, Weighting
from tests.helpers.strategies import create_regression_table


@settings(max_examples=40)
@given(
    st.integers(0, 2**32), st.integers(1, 12), *map(st.sampled_from, (Metric, Weighting, TieRule))
)
def test_regression_predictions_match_sklearn(seed, k, metric, weights, ties):
    rng = np.random.default_rng(seed)
    rows, queries = np.split(rng.normal(size=(80, 3)) * [1, 30, 0.5], [70])
    values = rng.normal(50, 10, 70)
    scaler = MinMaxScaler().fit(rows)
    reference_model = KNeighborsRegressor(
        k, metric=str(metric), weights="uniform" if weights is Weighting.EQUAL else "distance"
    ).fit(scaler.transform(rows), values)
    expected = pytest.approx(reference_model.predict(scaler.transform(queries)), rel=1e-8)
    params = KNNParameters(k, metric, weights, ties=ties)
    model = KNNModel(create_regression_table(rows, values), params)
    query_results = [predict_query(model, params, query, 12) for query in queries]
    assert [result.prediction.value for result in query_results] == expected
    assert [predict_by_k(result, params, 12)[k - 1] for result in query_results] == expected
    assert predict(model, params, queries, [1, k, 12])[1] == expected


@pytest.mark.parametrize(("ties", "label"), [(TieRule.ALL, "30"), (TieRule.BOOK, "15")])
def test_tie_rule_selects_averaged_neighbors(ties, label):
    params = KNNParameters(k=2, ties=ties)
    model = KNNModel(create_regression_table([[0], [1], [-1], [5]], [10, 20, 60, 99]), params)
    assert predict_queries(model, params, np.zeros((1, 1)))[0].prediction.label == label


def test_weighted_mean_is_finite_at_extreme_magnitudes():
    params = KNNParameters(2, Metric.MANHATTAN, Weighting.DISTANCE, scale=ScalingMethod.NONE)
    model = KNNModel(create_regression_table([[1e-290], [-1e-290]], [1e100, 3e100]), params)
    assert predict(model, params, np.zeros((1, 1)), [2]).item() == pytest.approx(2e100)


@pytest.mark.parametrize("weights", Weighting)
@pytest.mark.parametrize("ties", [TieRule.ALL, TieRule.BOOK])
@pytest.mark.parametrize("levels", [4, 10_000], ids=["duplicates", "distinct"])
def test_regression_regions_match_predictions(levels, ties, weights):
    rng = np.random.default_rng(0)
    params = KNNParameters(k=4, weights=weights, ties=ties)
    rows = rng.integers(0, levels, (300, 2)) / levels
    steps = np.arange(-4, 36) / 32
    model = KNNModel(create_regression_table(rows, rng.random(300)), params)
    regions = compute_decision_regions(
        predict_queries(model, params, rows[:1])[0], (0, 1), steps, steps, [3]
    )
    points = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    expected = predict(model, params, points, [4], excluded=[3])[0]
    assert regions.predictions.ravel() == pytest.approx(expected, rel=1e-12)
    assert (regions.vote_fractions == 1).all() and not regions.is_tied.any()


def test_classify_prints_value_for_regression(tmp_path, capsys):
    path = tmp_path / "flats.csv"
    path.write_text("size,price\n10,1.5\n30,2.5\n20,5\n90,70.25\n")
    command = ["classify", str(path), "21", "--task", "regression"]
    assert main([*command, "--json"]) == main(command) == 0
    record, heading, *_ = capsys.readouterr().out.splitlines()
    record = json.loads(record)
    assert list(record) == ["value", "voters", "unfamiliar", "neighbors"]
    assert (record["value"], record["voters"]) == (3, 3)
    assert [neighbor["value"] for neighbor in record["neighbors"]] == [5, 2.5, 1.5]
    assert heading == "21: 3 (mean of 3)"
