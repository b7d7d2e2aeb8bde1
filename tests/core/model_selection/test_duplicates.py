from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.duplicates import find_duplicates
from knn_gui.core.model_selection.splits import (
    SplitConfig,
    SplitMethod,
    get_default_split,
    split_dataset,
    split_for_validation,
)
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.builtin import load_builtin
from knn_gui.io.formatting import get_partition_notes, get_partition_warnings
from knn_gui.io.loader import open_dataset
from tests.helpers.sample_data import create_bitmap_dataset
from tests.helpers.strategies import create_table

FOLDS = SplitConfig(SplitMethod.FOLDS, fold_count=5)
HOLDOUT = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2)


def duplicate_examples(dataset, seed=0):
    """Return `dataset` shuffled with each example 1 to 5 times, and each row's source index."""
    rng = np.random.default_rng(seed)
    source_indices = rng.permutation(
        np.arange(len(dataset)).repeat(rng.integers(1, 6, len(dataset)))
    )
    return dataset.take(source_indices), source_indices


def create_continuous_table(size=100):
    return create_table(np.random.default_rng(0).random((size, 3)), np.arange(size) % 4 // 3)


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT])
@pytest.mark.parametrize(
    "unique_dataset", [create_continuous_table(), create_bitmap_dataset(list("aaab" * 25))]
)
@pytest.mark.parametrize("seed", range(3))
def test_split_groups_duplicates_in_balanced_stratified_folds(unique_dataset, split, seed):
    dataset, source_indices = duplicate_examples(unique_dataset, seed)
    partition = split_dataset(dataset, replace(split, seed=seed))
    assert f"{len(dataset) - 100} examples are copies" in get_partition_notes(partition)[0]
    for fold in partition.folds:
        counts = np.bincount(dataset.y[fold.test_indices])
        assert np.abs(counts - dataset.count_classes()[:2] / 5).max() <= 1
        assert abs(len(fold.test_indices) - len(dataset) / 5) <= 1
        for checked_fold in (fold, *split_for_validation(partition, fold).folds):
            test_sources = {*source_indices[checked_fold.test_indices]}
            train_sources = {*np.delete(source_indices, checked_fold.held_out)}
            assert not test_sources & train_sources
            assert {*fold.test_indices} <= {*checked_fold.held_out}


@pytest.mark.parametrize(
    "generate_rows",
    [
        lambda rng: rng.random((100, 2)).round(2),
        lambda rng: rng.random((100, 1)).round(4),
        lambda rng: rng.integers(2, size=(100, 30)),
        lambda rng: np.where(rng.random((100, 6)) < 0.2, np.nan, rng.normal(size=(100, 6))),
    ],
    ids=["coarse", "one column", "many flags", "missing cells"],
)
def test_repeats_above_chance_are_duplicates(generate_rows):
    dataset, _ = duplicate_examples(create_table(generate_rows(np.random.default_rng(0))))
    assert find_duplicates(dataset).duplicate_count >= len(dataset) - 100


@pytest.mark.parametrize(
    "generate_rows",
    [
        lambda rng: rng.integers(2, size=(50, 1)),
        lambda rng: rng.integers([4, 2, 2], size=(2000, 3)),
        lambda rng: rng.integers(20, 80, size=(500, 1)),
        lambda rng: rng.integers(30, size=(500, 2)),
        lambda rng: rng.integers(2, size=(100, 1)) ^ (rng.random((100, 10)) < 0.1),
    ],
    ids=["one flag", "few categories", "ages", "small counts", "correlated flags"],
)
def test_repeats_at_chance_are_not_duplicates(generate_rows):
    dataset = create_table(generate_rows(np.random.default_rng(0)))
    assert len(np.unique(dataset.X, axis=0)) < 0.9 * len(dataset)
    assert find_duplicates(dataset).duplicate_count == 0


def test_duplicates_match_signed_zero_and_nan():
    rows = create_continuous_table().X
    rows[:2] = [[0.0, np.nan, 0.5], [-0.0, -np.nan, 0.5]]
    assert find_duplicates(create_table(rows)).original_indices[:3].tolist() == [0, 0, 2]


def test_duplicate_detection_handles_excluded_columns():
    dataset, source_indices = duplicate_examples(create_continuous_table())
    with_id_column = create_table(np.column_stack([dataset.X, np.arange(len(dataset))]), dataset.y)
    assert find_duplicates(with_id_column).duplicate_count == 0
    result = cross_validate(
        with_id_column, KNNParameters(excluded_columns=frozenset({3})), FOLDS, [1]
    )
    assert result.partition.duplicates.duplicate_count == len(dataset) - 100
    with_flag_column = create_table(np.column_stack([dataset.X, source_indices % 2]))
    assert find_duplicates(with_flag_column, {0, 1, 2}).duplicate_count == len(dataset) - 100


def test_fixed_split_is_unchanged_and_reports_overlap():
    unique_dataset = create_continuous_table(20)
    dataset = unique_dataset.take(np.r_[:20, 0, 1, 1])
    in_order_partition = split_dataset(
        dataset, SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2, in_order=True)
    )
    assert in_order_partition.folds[0].held_out.tolist() == [0, 1, 2, 3, 4]
    test_set_partition = split_dataset(
        unique_dataset.take(np.arange(12)),
        SplitConfig(SplitMethod.TEST_SET, unique_dataset.take(np.r_[10:20])),
    )
    assert test_set_partition.train_size == 12
    for partition in (in_order_partition, test_set_partition):
        assert get_partition_warnings(partition)[0].startswith(
            "2 test examples equal a training example"
        )
        assert get_partition_notes(partition) == []


def test_fold_count_is_limited_by_unique_examples():
    bitmaps = create_bitmap_dataset(list("abc"))
    assert len(split_dataset(bitmaps.take(np.arange(30) % 3), FOLDS).folds) == 3
    partition = split_dataset(
        bitmaps.take(np.arange(30) % 3), replace(HOLDOUT, holdout_fraction=0.04)
    )
    assert len(partition.folds[0].test_indices) == 10
    with pytest.raises(InputError, match="copies of one"):
        split_dataset(bitmaps.take(np.zeros(30, dtype=int)), FOLDS)


@pytest.mark.parametrize(
    "split",
    [FOLDS, HOLDOUT, replace(HOLDOUT, in_order=True), SplitConfig(SplitMethod.TEST_SET)],
    ids=["folds", "hold-out", "in order", "test set"],
)
def test_added_test_example_is_held_out(split):
    # These rows repeat at chance level, so the added rows are not detected as duplicates.
    rng = np.random.default_rng(0)
    dataset, test = (
        create_table(rng.integers(20, size=(200, 2)), rng.integers(3, size=200)) for _ in "ab"
    )
    split = replace(split, test_set=test)
    before = cross_validate(dataset, KNNParameters(), split, [1])
    test_set = before.partition.test_set
    misclassified = before.indices[before.get_predictions(1) != before.y_true]
    added_indices = misclassified[:1] if split.method is SplitMethod.FOLDS else misclassified
    extended = dataset.append_examples(
        test_set.X[added_indices], [*map(test_set.get_label, added_indices)]
    )
    after = cross_validate(extended, KNNParameters(), split, [1])
    np.testing.assert_array_equal(after.indices, before.indices)
    assert {*range(200, len(extended))} <= {*after.partition.folds[0].held_out}
    assert {*added_indices} <= {*after.indices[after.get_predictions(1) != after.y_true]}
    assert "that you added" in get_partition_notes(after.partition)[0]


@pytest.mark.parametrize("method", [SplitMethod.FOLDS, SplitMethod.TEST_SET])
def test_added_imputed_test_row_is_held_out(method):
    dataset = create_continuous_table()
    filled = dataset.X[:1].copy()
    dataset.X[0, 1] = np.nan
    split = SplitConfig(method, dataset.take(np.arange(5)))
    [fold] = [
        checked_fold
        for checked_fold in split_dataset(dataset.append_examples(filled, ["a"]), split).folds
        if 0 in checked_fold.test_indices
    ]
    assert 100 in fold.held_out and 100 not in fold.test_indices


def test_added_row_prefers_exact_over_imputed_match():
    dataset = create_table([[1, np.nan], [1, 2], [3, 4]]).append_examples(
        np.array([[1.0, 2.0]]), ["a"]
    )
    assert find_duplicates(dataset).first_equal_indices.tolist() == [0, 1, 2, 1]


def test_taught_example_outside_test_set_stays_in_training():
    dataset = replace(create_bitmap_dataset("abab"), test=create_bitmap_dataset("ab", seed=10))
    taught = np.concatenate([create_bitmap_dataset("a", seed=20).X, dataset.test.X[:1]])
    dataset = dataset.append_examples(taught, ["a", "a"], TAUGHT_SOURCE)
    assert split_dataset(dataset, get_default_split(dataset)).folds[0].held_out.tolist() == [5]


@pytest.mark.parametrize(
    ("name", "duplicate_count", "error_rate"),
    [
        ("heart.csv", 723, 0.23),
        ("winequality-red.csv", 240, 0.47),
        ("zoo.tab", 0, 0.06),
        ("haberman.csv", 0, 0.3),
        ("breast-cancer.csv", 0, 0.28),
    ],
)
def test_published_tables_have_expected_duplicates_and_error(
    external_data_directory, name, duplicate_count, error_rate
):
    dataset = open_dataset(external_data_directory / "tables" / name).dataset
    result = cross_validate(dataset, KNNParameters(), get_default_split(dataset), [3])
    assert result.partition.duplicates.duplicate_count == duplicate_count
    assert result.score(3).error_rate == pytest.approx(error_rate, abs=0.05)


def test_teaching_misclassified_digits_preserves_test_predictions():
    digits = load_builtin("digits")
    before = cross_validate(digits, KNNParameters(), get_default_split(digits), [3])
    misclassified = before.indices[before.get_predictions(3) != before.y_true]
    taught = digits.append_examples(
        digits.test.X[misclassified], [*map(digits.test.get_label, misclassified)], TAUGHT_SOURCE
    )
    after = cross_validate(taught, KNNParameters(), get_default_split(taught), [3])
    assert len(misclassified) > 0
    np.testing.assert_array_equal(after.y_pred, before.y_pred)
