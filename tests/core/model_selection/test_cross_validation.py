from collections import Counter
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score

from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import cross_validate, score_folds
from knn_gui.core.model_selection.metrics import compute_precision_recall
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, split_dataset
from knn_gui.core.parameters import KNNParameters, Metric, TieRule
from knn_gui.core.progress import CancelledError
from knn_gui.io.formatting import format_percent, get_partition_warnings
from tests.helpers import reference
from tests.helpers.strategies import create_table, generate_cases, get_distance_options

SPLITS = [
    SplitConfig(SplitMethod.FOLDS, fold_count=3),
    SplitConfig(SplitMethod.FOLDS, fold_count=14),
    SplitConfig(SplitMethod.HOLDOUT, None, 0.3),
]
LINE_DATASET = create_table([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1])


def assert_matches_refit_reference(dataset, params, split):
    partition = split_dataset(dataset, split)
    ks = range(1, partition.train_size + 1)
    result = score_folds(partition, params, ks, score_training=True)
    error_counts = []
    test_rates = []
    training_rates = []
    for test_indices in (fold.test_indices for fold in partition.folds):
        rows = np.delete(dataset.X, test_indices, 0)
        labels = np.delete(dataset.y, test_indices)
        distances = reference.compute_distances(
            rows, dataset.X, **get_distance_options(dataset, params)
        )
        is_misclassified = np.empty((len(ks), len(dataset)), dtype=bool)
        for k, index in np.ndindex(is_misclassified.shape):
            neighbor_indices = reference.find_neighbors(distances[index], k + 1, params.ties)
            rules = params.weights, params.ties, Counter(labels)
            winner, _ = reference.compute_vote(
                labels[neighbor_indices], distances[index, neighbor_indices], *rules
            )
            is_misclassified[k, index] = winner != dataset.y[index]
        error_counts.append(is_misclassified[:, test_indices].sum(axis=1))
        test_rates.append(is_misclassified[:, test_indices].mean(axis=1))
        training_rates.append(np.delete(is_misclassified, test_indices, axis=1).mean(axis=1))
    np.testing.assert_array_equal(result.sum_losses(), sum(error_counts))
    np.testing.assert_array_equal(result.compute_fold_error_rates(), test_rates)
    np.testing.assert_array_equal(result.training_error_rates, training_rates)


@settings(max_examples=25)
@given(generate_cases(sizes=(14,), widths=(1, 2, 4), ties=TieRule), st.sampled_from(SPLITS))
def test_errors_match_refit_reference_for_every_k(case, split):
    assume(len(np.unique(np.nan_to_num(case.dataset.X), axis=0)) > 1)
    # The reference rounds cosines differently, so the next test covers them on rows without ties.
    metric = Metric.EUCLIDEAN if case.params.metric is Metric.COSINE else case.params.metric
    assert_matches_refit_reference(case.dataset, replace(case.params, metric=metric), split)


def test_cosine_errors_match_reference():
    dataset = create_table(np.random.default_rng(0).normal(size=(40, 4)))
    assert_matches_refit_reference(dataset, KNNParameters(metric=Metric.COSINE), SPLITS[0])


def test_test_set_may_contain_unseen_classes():
    test = replace(create_table([[1], [11], [12]], [1, 2, 0]), classes=("A", "a", "b"))
    result = cross_validate(
        LINE_DATASET, KNNParameters(), SplitConfig(SplitMethod.TEST_SET, test), [6, 1]
    )
    assert result.classes == ("A", "a", "b", "c")
    assert result.score(1).confusion_matrix.tolist() == [
        [0, 0, 1, 0],
        [0, 1, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 0],
    ]
    precision, recall = compute_precision_recall(result.score(1).confusion_matrix)
    np.testing.assert_array_equal(precision, [np.nan, 1, 0.5, np.nan])
    np.testing.assert_array_equal(recall, [0, 1, 1, np.nan])


def test_baseline_and_balanced_error_match_sklearn():
    rng = np.random.default_rng(0)
    dataset = create_table(rng.random((90, 2)), rng.choice(3, 90, p=[0.2, 0.7, 0.1]))
    test = create_table(rng.random((40, 2)), rng.choice(3, 40, p=[0.6, 0.2, 0.2]))
    result = cross_validate(dataset, KNNParameters(), SplitConfig(SplitMethod.TEST_SET, test), [3])
    score = result.score(3)
    dummy = DummyClassifier().fit(dataset.X, dataset.y)
    assert 1 - score.baseline_error_rate == pytest.approx(dummy.score(test.X, test.y))
    balanced = balanced_accuracy_score(test.y, result.get_predictions(3))
    assert 1 - score.balanced_error_rate == pytest.approx(balanced)


def test_baseline_is_fitted_per_fold():
    score = cross_validate(
        LINE_DATASET, KNNParameters(), SplitConfig(SplitMethod.FOLDS, fold_count=6), [1]
    ).score(1)
    assert (score.error_rate, score.baseline_error_rate) == (0, 1)


def test_single_class_produces_warning():
    assert get_partition_warnings(split_dataset(LINE_DATASET, SPLITS[0])) == []
    [warning] = get_partition_warnings(split_dataset(LINE_DATASET.take(np.arange(3)), SPLITS[0]))
    assert "only one class" in warning


@pytest.mark.parametrize(
    ("rate", "decimals", "text"),
    [
        (0.998, 0, "99.8%"),
        (0.995, 0, "99.5%"),
        (0.005, 0, "0.5%"),
        (0.974, 0, "97%"),
        (1e-6, 1, "0.0001%"),
        (1 - 1e-6, 2, "99.9999%"),
        (0, 1, "0.0%"),
        (1, 0, "100%"),
    ],
)
def test_percent_rounds_to_0_or_100_only_when_exact(rate, decimals, text):
    assert format_percent(rate, decimals) == text


def test_k_above_train_size_is_rejected():
    with pytest.raises(InputError, match="k = 5 is more than the 4 training examples"):
        cross_validate(LINE_DATASET, KNNParameters(), SPLITS[0], [1, 5])


def test_evaluation_supports_cancellation():
    progress = mock.Mock(side_effect=[None] * 9 + [CancelledError])
    with pytest.raises(CancelledError):
        score_folds(split_dataset(LINE_DATASET, SPLITS[0]), KNNParameters(), [1], progress=progress)
