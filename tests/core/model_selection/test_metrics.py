from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.datasets.noise import add_noise_columns
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.curves import compute_feature_ablation, compute_learning_curve
from knn_gui.core.model_selection.k_selection import run_validation, select_k
from knn_gui.core.model_selection.metrics import compute_auc, compute_roc_curve, score_regression
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, split_dataset
from knn_gui.core.parameters import KNNParameters, Weighting
from tests.helpers.strategies import create_table

FOLDS = SplitConfig(SplitMethod.FOLDS, fold_count=4)
HOLDOUT = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.3)


def create_regression_table(rows, values):
    return replace(create_table(rows), y=values, classes=(), task=Task.REGRESSION)


def generate_binary_dataset(seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(120) < 0.3).astype(int)
    return create_table(rng.normal(size=(120, 3)) + np.outer(labels, [2, 1, 0]), labels)


def predict_with_sklearn(estimator, partition, columns=slice(None), method="predict"):
    """Return the predictions of `estimator` on `partition`, in the order of `FoldPredictions`."""
    dataset = partition.dataset
    all_indices = np.arange(len(partition.dataset))
    folds = [(np.delete(all_indices, fold.held_out), fold.test_indices) for fold in partition.folds]
    pipeline = make_pipeline(MinMaxScaler(), estimator)
    rows = dataset.X[:, columns]
    y_pred = cross_val_predict(pipeline, rows, dataset.y, cv=folds, method=method)
    return y_pred[np.concatenate([test_indices for _, test_indices in folds])]


@pytest.mark.parametrize("weights", Weighting)
def test_regression_scores_match_sklearn(weights):
    rng = np.random.default_rng(0)
    rows = rng.random((80, 2))
    dataset = create_regression_table(rows, 300 * rows[:, 0] + rng.normal(size=80))
    result = cross_validate(dataset, KNNParameters(weights=weights), FOLDS, [1, 7])
    reference_model = KNeighborsRegressor(7, weights=weights.replace("equal", "uniform"))
    y_true = result.y_true
    y_pred = predict_with_sklearn(reference_model, result.partition)
    y_baseline = predict_with_sklearn(DummyRegressor(), result.partition)
    score = result.score(7)
    assert score.rmse == pytest.approx(metrics.root_mean_squared_error(y_true, y_pred))
    assert score.mae == pytest.approx(metrics.mean_absolute_error(y_true, y_pred))
    assert score.r2 == pytest.approx(metrics.r2_score(y_true, y_pred))
    assert score.baseline_rmse == pytest.approx(metrics.root_mean_squared_error(y_true, y_baseline))
    assert result.compute_error_rates()[1] == pytest.approx(score.rmse)


@pytest.mark.parametrize("y_pred", [[2.0, 2.0], [2.0, 3.0]])
def test_r2_of_constant_target_matches_sklearn(y_pred):
    y_true = np.full(2, 2.0)
    score = score_regression(y_true, np.array(y_pred), y_true)
    assert score.r2 == metrics.r2_score(y_true, y_pred)


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT])
def test_duplicated_random_target_has_no_positive_r2(split):
    rng = np.random.default_rng(0)
    source_indices = np.arange(180) % 60
    scores = []
    for _ in range(8):
        dataset = create_regression_table(rng.random((60, 2)), rng.normal(size=60)).take(
            source_indices
        )
        scores.append(
            select_k(cross_validate(dataset, KNNParameters(), split, range(1, 16))).test_score.r2
        )
    assert np.mean(scores) < 0.02


@pytest.mark.parametrize("weights", Weighting)
def test_roc_curve_and_thresholds_reuse_validation_votes(weights):
    dataset = generate_binary_dataset()
    params = KNNParameters(weights=weights)
    validation = run_validation(split_dataset(dataset, FOLDS), params, [4, 7]).validation
    reference_model = KNeighborsClassifier(7, weights=weights.replace("equal", "uniform"))
    probabilities = predict_with_sklearn(
        reference_model, validation.partition, method="predict_proba"
    )[:, 1]
    curve = compute_roc_curve(validation.y_true == 1, validation.votes.fractions[1])
    expected = metrics.roc_curve(validation.y_true, probabilities, drop_intermediate=False)[:2]
    np.testing.assert_allclose(curve, expected)
    assert compute_auc(*curve) == pytest.approx(
        metrics.roc_auc_score(validation.y_true, probabilities)
    )
    for threshold in 0.25, 0.5, 0.8:
        recomputed = cross_validate(dataset, replace(params, threshold=threshold), FOLDS, [4, 7])
        rethresholded = validation.with_threshold(0.1).with_threshold(threshold)
        np.testing.assert_array_equal(rethresholded.y_pred, recomputed.y_pred)


def test_feature_ablation_matches_sklearn():
    validation = run_validation(
        split_dataset(generate_binary_dataset(), FOLDS), KNNParameters(), [5]
    ).validation
    errors = compute_feature_ablation(validation, 5)
    for column_index, error in zip(errors.columns, errors.errors, strict=True):
        remaining_columns = np.delete(np.arange(3), column_index)
        y_pred = predict_with_sklearn(
            KNeighborsClassifier(5), validation.partition, remaining_columns
        )
        assert error == np.mean(y_pred != validation.y_true)
    assert errors.columns == (0, 1, 2)


def test_ablated_and_noise_columns_do_not_leak_duplicates():
    rng = np.random.default_rng(0)
    source_indices = np.arange(300) % 100
    rows = np.column_stack([rng.random((100, 2))[source_indices], rng.random(300)])
    dataset = create_table(rows, rng.integers(2, size=100)[source_indices])
    validation = run_validation(split_dataset(dataset, FOLDS), KNNParameters(), [1]).validation
    assert compute_feature_ablation(validation, 1).errors[2] > 0.35
    noisy = add_noise_columns(create_table(rows[:, :2], dataset.y), 100)
    assert split_dataset(noisy, FOLDS).duplicates.duplicate_count == 200


def test_validation_curves_ignore_test_set():
    dataset = generate_binary_dataset()
    in_order = replace(HOLDOUT, in_order=True)
    results = []
    labels = dataset.y.copy()
    rows = dataset.X.copy()
    labels[:36] = 1 - labels[:36]
    rows[:36] = 100 * rows[:36]
    for variant in dataset, create_table(rows, labels):
        validation = run_validation(
            split_dataset(variant, in_order), KNNParameters(), [3]
        ).validation
        curve = compute_learning_curve(validation, 3)
        results.append(
            [
                *curve.validation_errors,
                *curve.training_errors,
                *compute_feature_ablation(validation, 3).errors,
            ]
        )
        assert curve.train_sizes[-1] == validation.partition.train_size
    assert results[0] == results[1]
