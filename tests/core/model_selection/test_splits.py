from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import Source
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import (
    SplitConfig,
    SplitMethod,
    get_default_split,
    split_dataset,
)
from tests.helpers.strategies import create_table

IMBALANCED_DATASET = create_table(np.zeros((100, 1)), [0] * 60 + [1] * 30 + [2] * 10)


def get_test_indices(dataset, split):
    return [fold.test_indices for fold in split_dataset(dataset, split).folds]


def test_folds_are_seeded_stratified_and_exhaustive():
    folds = get_test_indices(IMBALANCED_DATASET, SplitConfig(SplitMethod.FOLDS, fold_count=5))
    assert sorted(np.concatenate(folds)) == list(range(100))
    class_counts = [np.bincount(IMBALANCED_DATASET.y[indices]).tolist() for indices in folds]
    assert class_counts == [[12, 6, 2]] * 5
    np.testing.assert_array_equal(
        folds, get_test_indices(IMBALANCED_DATASET, SplitConfig(SplitMethod.FOLDS, fold_count=5))
    )


def test_holdout_is_stratified_unless_in_order():
    [test_indices] = get_test_indices(
        IMBALANCED_DATASET, SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2)
    )
    assert np.bincount(IMBALANCED_DATASET.y[test_indices]).tolist() == [12, 6, 2]
    [test_indices] = get_test_indices(
        IMBALANCED_DATASET, SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.036, in_order=True)
    )
    assert test_indices.tolist() == [0, 1, 2, 3]


def test_generated_examples_are_excluded_from_test_folds():
    dataset = IMBALANCED_DATASET.append_examples(
        np.zeros((9, 1)), ["a"] * 9, Source("made", is_generated=True)
    )
    assert np.concatenate(get_test_indices(dataset, get_default_split(dataset))).max() == 99


def test_small_table_defaults_to_leave_one_out():
    assert get_default_split(IMBALANCED_DATASET.take(np.arange(4))).fold_count == 4


@pytest.mark.parametrize(
    "split",
    [
        SplitConfig(SplitMethod.FOLDS, fold_count=1),
        SplitConfig(SplitMethod.FOLDS, fold_count=101),
        SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.001),
        SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.999),
    ],
)
def test_split_with_empty_train_or_test_set_is_rejected(split):
    with pytest.raises(InputError, match="100 examples"):
        get_test_indices(IMBALANCED_DATASET, split)


def test_only_seed_0_reproduces_version_1_splits():
    dataset = create_table(np.arange(12)[:, np.newaxis])
    for split, expected in (
        (
            SplitConfig(SplitMethod.FOLDS, fold_count=3),
            [[5, 6, 9, 10], [0, 1, 7, 11], [2, 3, 4, 8]],
        ),
        (SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.25), [[3, 10, 11]]),
    ):
        np.testing.assert_array_equal(get_test_indices(dataset, split), expected)
        assert not np.array_equal(get_test_indices(dataset, replace(split, seed=1)), expected)
