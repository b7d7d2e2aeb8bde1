import numpy as np
import pytest

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.inspection.feature_pairs import find_best_feature_pair
from knn_gui.io.builtin import load_builtin


def create_table(rows, labels):
    columns = tuple(Column(f"x{index}") for index in range(rows.shape[1]))
    if labels.dtype == float:
        return Dataset("", rows, labels, (), columns, task=Task.REGRESSION)
    return Dataset("", rows, labels.astype(int), ("a", "b", "c"), columns)


def test_best_pair_for_dating_is_miles_and_games():
    assert find_best_feature_pair(load_builtin("dating")) == (0, 1)


@pytest.mark.parametrize(
    ("shape", "label"),
    [
        ((300, 9), lambda x, y: x * y > 0),
        ((300, 9), lambda x, y: np.hypot(x, y) < 0.7),
        ((300, 9), lambda x, y: x**2 + y),
        ((50_000, 9), lambda x, y: x > y),
        ((400, 2000), lambda x, y: (x > 0) * (1 + (y > 0))),
    ],
)
def test_best_pair_finds_informative_features(shape, label):
    rows = np.random.default_rng(0).uniform(-1, 1, shape)
    assert find_best_feature_pair(create_table(rows, label(rows[:, 4], rows[:, 7]))) == (4, 7)


def test_best_pair_skips_redundant_constant_and_sparse_columns():
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 400))
    labels = (x > 0) * (1 + (y > 0))
    mostly_missing = np.where(np.arange(400) < 20, labels, np.nan)
    rows = np.column_stack([mostly_missing, np.ones(400), np.full(400, np.nan), x, 2 * x, y])
    assert find_best_feature_pair(create_table(rows, labels)) == (3, 5)


def test_best_pair_penalizes_low_cardinality_column():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 1000)
    flags = labels ^ (rng.random(1000) < 0.1)
    rows = np.column_stack([flags, rng.normal(2.2 * labels[:, np.newaxis], 1, (1000, 2))])
    assert find_best_feature_pair(create_table(rows, labels)) == (1, 2)
