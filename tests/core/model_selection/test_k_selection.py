from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.k_selection import select_k
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.loader import open_dataset
from tests.helpers.sample_data import create_bitmap_dataset, format_csv
from tests.helpers.strategies import create_table

FOLDS = SplitConfig(SplitMethod.FOLDS, fold_count=3)
HOLDOUT = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.3)


def generate_overlapping_classes(size, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=size)
    return create_table(rng.normal(size=(size, 2)) + labels[:, np.newaxis], labels)


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT])
def test_k_selection_matches_nested_grid_search(split):
    # 150 and 200 training rows make equal validation folds, whose mean error is the pooled one.
    dataset = generate_overlapping_classes(300 if split is FOLDS else 214, seed=1)
    rows = dataset.X
    labels = dataset.y
    ks = [1, 5, 15]
    result = cross_validate(dataset, KNNParameters(), split, ks)
    selection = select_k(result)
    errors = 0
    for fold, inner, k in zip(
        result.partition.folds, selection.inner_partitions, selection.fold_ks, strict=True
    ):
        train_indices = np.delete(np.arange(len(rows)), fold.test_indices)
        validation_masks = [
            np.isin(train_indices, inner_fold.test_indices) for inner_fold in inner.folds
        ]
        search = GridSearchCV(
            make_pipeline(MinMaxScaler(), KNeighborsClassifier()),
            {"kneighborsclassifier__n_neighbors": ks},
            cv=[(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in validation_masks],
        ).fit(rows[train_indices], labels[train_indices])
        assert ks[search.best_index_] == k
        errors += (search.predict(rows[fold.test_indices]) != labels[fold.test_indices]).sum()
    assert selection.test_score.error_count == errors


def test_k_selection_ignores_test_labels():
    dataset = generate_overlapping_classes(100, seed=0)
    test = generate_overlapping_classes(50, seed=1)

    def select_k_for_test_set(test_set):
        split = SplitConfig(SplitMethod.TEST_SET, test_set)
        return select_k(cross_validate(dataset, KNNParameters(), split, range(1, 26)))

    original = select_k_for_test_set(test)
    flipped = select_k_for_test_set(replace(test, y=1 - test.y))
    assert original.k == flipped.k == 1 + original.validation.sum_losses().argmin()
    assert original.test_score.error_count == 50 - flipped.test_score.error_count


def test_select_k_returns_none_for_two_examples():
    split = replace(FOLDS, fold_count=2)
    assert select_k(cross_validate(create_table([[0], [1]]), KNNParameters(), split, [1])) is None


def write_random_label_file(path, rng):
    """Write a CSV file with random labels and every known source of leakage.

    These are sorted rows, duplicates, a row counter and a second encoding of the label.
    """
    labels = np.sort(rng.permutation(60) % 2)
    source_indices = np.arange(60).repeat(rng.integers(1, 4, 60))
    labels = labels[source_indices]
    rows = rng.random((60, 2)).round(3)[source_indices]
    counter = rng.integers(1000) + rng.integers(1, 9) * np.arange(len(source_indices))
    order = rng.permutation(len(source_indices)) if rng.random() < 0.5 else slice(None)
    columns = [rows[:, 0], counter.astype(str), rows[:, 1], labels.astype(str)]
    columns.append(np.array(["fern", "moss"])[labels])
    header = ["x", "n", "y", "plant_label", "plant"]
    path.write_text(format_csv(*(column[order] for column in columns), header=header))
    return path


def assert_no_better_than_chance(rates):
    """Assert that the mean of `rates` exceeds 0.5 minus three standard errors."""
    assert np.mean(rates) > 0.5 - 3 * np.std(rates, ddof=1) / np.sqrt(len(rates))


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT])
def test_random_labels_score_at_chance(tmp_path, split):
    rng = np.random.default_rng(0)
    rates = []
    for seed in range(30):
        dataset = open_dataset(write_random_label_file(tmp_path / "noise.csv", rng)).dataset
        result = cross_validate(dataset, KNNParameters(), replace(split, seed=seed), range(1, 26))
        error_rates = result.compute_error_rates()
        rates.append(
            (
                error_rates[0],
                error_rates[2],
                select_k(result).test_score.error_rate,
                error_rates.min(),
            )
        )
    *unbiased_rates, min_rates = np.transpose(rates)
    for estimator_rates in unbiased_rates:
        assert_no_better_than_chance(estimator_rates)
    with pytest.raises(AssertionError):  # the assertion detects a k selected on the test errors
        assert_no_better_than_chance(min_rates)


def test_duplicate_bitmaps_with_random_labels_score_at_chance():
    rates = []
    for seed in range(4):
        dataset = create_bitmap_dataset(list("ab" * 20), seed=100 * seed).take(np.arange(120) % 40)
        result = cross_validate(
            dataset, KNNParameters(), replace(HOLDOUT, holdout_fraction=0.5), [1]
        )
        rates.append(result.score(1).error_rate)
    assert np.mean(rates) > 0.33  # 0.5 minus three standard errors for 80 distinct examples
