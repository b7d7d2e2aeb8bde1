import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.inspection.counterfactual import SWEEP_STEPS, sweep_features
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_query
from knn_gui.core.parameters import KNNParameters, TieRule
from knn_gui.io.builtin import load_builtin


def run_sweep(dataset, query, excluded=(), **params):
    params = KNNParameters(ties=TieRule.SKLEARN, **params)
    query_result = predict_query(KNNModel(dataset, params), params, np.array(query), 0, excluded)
    return sweep_features(query_result, range(len(dataset.columns)))


def replace_column(query, column_index, values):
    queries = np.tile(query, (len(values), 1))
    queries[:, column_index] = values
    return queries


@pytest.mark.parametrize("seed", range(8))
def test_sweep_and_counterfactual_match_sklearn(seed):
    dating = load_builtin("dating")
    reference_model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(15))
    reference_model.fit(dating.X, dating.y)
    query = np.random.default_rng(seed).uniform(*dating.column_ranges.T)
    sweep = run_sweep(dating, query, k=15)
    (prediction,) = reference_model.predict([query])
    min_change = np.inf
    for column_index, (low, high) in enumerate(dating.column_ranges):
        centers = np.linspace(low, high, 2 * SWEEP_STEPS + 1)[1::2]
        expected = reference_model.predict(replace_column(query, column_index, centers))
        assert sweep.predictions_by_column[column_index].tolist() == expected.tolist()
        values = np.linspace(low, high, 500)
        flipping_values = values[
            reference_model.predict(replace_column(query, column_index, values)) != prediction
        ]
        min_change = np.min(
            np.abs(flipping_values - query[column_index]) / (high - low), initial=min_change
        )
    counterfactual = sweep.counterfactual
    (new_prediction,) = reference_model.predict(
        replace_column(query, counterfactual.column_index, [counterfactual.new_value])
    )
    assert counterfactual.query_result.prediction.winner == new_prediction != prediction
    change_size = abs(counterfactual.new_value - counterfactual.old_value) / np.ptp(
        dating.column_ranges[counterfactual.column_index]
    )
    assert change_size <= 1.1 * min_change + 0.01


def create_dataset(*values, labels, columns=None):
    rows = np.array(values, dtype=float).reshape(len(labels), -1)
    return Dataset("", rows, np.array(labels), ("a", "b"), columns or (Column("x"),))


def test_counterfactual_is_integer_for_integer_column():
    sweep = run_sweep(create_dataset(0, 1, 2, 3, labels=[0, 0, 1, 1]), [0.0], k=1)
    assert sweep.counterfactual.new_value == 2


def test_counterfactual_falls_back_to_categorical_column():
    columns = Column("x"), Column("coat", ("long", "short"))
    dataset = create_dataset(0, 0, 1, 0, 0, 1, 1, 1, labels=[0, 0, 1, 1], columns=columns)
    sweep = run_sweep(dataset, [0.2, 0], k=1)
    assert sweep.counterfactual.column_index == 1
    assert sweep.counterfactual.new_value == 1
    assert list(sweep.predictions_by_column) == [0]
    assert run_sweep(dataset, [0.2, 0], k=1, excluded_columns=frozenset({1})).counterfactual is None


def test_sweep_ignores_excluded_examples():
    sweep = run_sweep(create_dataset(0, 4, 10, labels=[0, 1, 1]), [0.0], excluded=[1], k=1)
    assert sweep.counterfactual.new_value == 6 and sweep.predictions_by_column[0].mean() == 0.5
    assert (
        run_sweep(create_dataset(0, 4, labels=[0, 1]), [0.0], excluded=[1], k=2).counterfactual
        is None
    )
