import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from knn_gui.core.inspection.decision_regions import compute_decision_regions
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import (
    apply_threshold,
    get_binary_classes,
    predict,
    predict_proba,
)
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.parameters import KNNParameters, ScalingMethod, Weighting
from tests.helpers.strategies import create_table

GRID_COORDINATES = np.linspace(0, 1, 20)
GRID_POINTS = np.stack(np.meshgrid(GRID_COORDINATES, GRID_COORDINATES), axis=-1).reshape(-1, 2)


@pytest.mark.parametrize("weights", Weighting)
@pytest.mark.parametrize("threshold", [0.01, 0.3, 0.5, 0.7, 0.99])
def test_threshold_applies_to_queries_batches_and_regions(threshold, weights):
    rng = np.random.default_rng(0)
    dataset = create_table(rng.random((200, 2)), rng.choice([0, 2], 200))
    params = KNNParameters(k=10, weights=weights, scale=ScalingMethod.NONE, threshold=threshold)
    reference_model = KNeighborsClassifier(
        10, weights="uniform" if weights is Weighting.EQUAL else "distance"
    )
    expected = reference_model.fit(dataset.X, dataset.y).predict_proba(GRID_POINTS)[:, 1]
    model = KNNModel(dataset, params)
    winners, probabilities = predict_proba(model, params, GRID_POINTS, [10, 1])
    assert probabilities[0] == pytest.approx(expected)
    predictions = apply_threshold(winners, probabilities, threshold, get_binary_classes(dataset))
    is_untied = (expected != 0.5) | (threshold != 0.5)
    assert np.array_equal(predictions[0, is_untied], 2 * (expected[is_untied] >= threshold))
    assert np.array_equal(predict(model, params, GRID_POINTS, [10, 1]), predictions)
    query_results = predict_queries(model, params, GRID_POINTS)
    assert [result.classification.winner for result in query_results] == predictions[0].tolist()
    assert np.array_equal(
        compute_decision_regions(
            query_results[0], (0, 1), GRID_COORDINATES, GRID_COORDINATES
        ).predictions.ravel(),
        predictions[0],
    )


def test_threshold_is_ignored_for_three_classes():
    model = KNNModel(create_table(np.random.default_rng(0).random((60, 2))), KNNParameters())
    assert get_binary_classes(model.dataset) is None
    default_predictions, strict_predictions = (
        predict(model, KNNParameters(threshold=threshold), GRID_POINTS, [3])
        for threshold in (0.5, 0.9)
    )
    assert np.array_equal(default_predictions, strict_predictions)
