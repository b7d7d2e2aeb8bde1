from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE
from knn_gui.core.model_selection.sample_picker import SampleCriterion, SamplePicker
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ignore_progress
from knn_gui.io.loader import open_dataset
from tests.helpers.sample_data import create_bitmap_dataset
from tests.helpers.strategies import create_table

PARAMS = KNNParameters()


class PickerHarness:
    """A `SamplePicker` with a model cache, which predicts samples as the window does."""

    def __init__(self, dataset):
        self.dataset = dataset
        self.picker = SamplePicker(np.random.default_rng(0))
        self.get_model = cache(
            lambda held_out: KNNModel(dataset, PARAMS, np.array(held_out, dtype=int))
        )

    def pick_sample(self, criterion):
        return self.picker.pick_sample(
            self.dataset, PARAMS, criterion, self.get_model, ignore_progress
        )

    def predict_query(self, query):
        model = self.get_model(query.held_out)
        return predict_queries(model, PARAMS, query.values[np.newaxis])[0]


def generate_random_table(size):
    rng = np.random.default_rng(0)
    return create_table(rng.random((size, 2)), rng.integers(2, size=size))


@pytest.mark.parametrize("criterion", SampleCriterion)
@pytest.mark.parametrize(
    "unique_dataset", [generate_random_table(20), create_bitmap_dataset(list("ab" * 10))]
)
def test_sample_is_held_out_with_its_duplicates(unique_dataset, criterion):
    harness = PickerHarness(unique_dataset.take(np.arange(40) % 20))
    query = harness.pick_sample(criterion)
    equal_indices = np.flatnonzero((query.values == harness.dataset.X).all(axis=1))
    assert query.held_out == tuple(equal_indices) and len(equal_indices) == 2 and not query.excluded
    prediction = harness.predict_query(query).prediction
    assert criterion is not SampleCriterion.MISCLASSIFIED or prediction.label != query.true_label
    assert criterion is not SampleCriterion.NARROW_VOTE or len(prediction.get_tally()) == 2


def test_large_table_samples_share_one_model():
    harness = PickerHarness(generate_random_table(30_000))
    queries = [harness.pick_sample(SampleCriterion.MISCLASSIFIED) for _ in range(5)]
    assert all(
        harness.predict_query(query).prediction.label != query.true_label for query in queries
    )
    assert all(harness.predict_query(query).distances[0] > 0 for query in queries)
    assert len({query.values.tobytes() for query in queries}) == 5
    assert harness.get_model.cache_info().misses == 1


def test_taught_test_example_is_held_out():
    dataset = replace(create_bitmap_dataset("abab"), test=create_bitmap_dataset("c", seed=9))
    harness = PickerHarness(
        dataset.append_examples(dataset.test.X.repeat(2, axis=0), ["c", "c"], TAUGHT_SOURCE)
    )
    assert harness.pick_sample(SampleCriterion.MISCLASSIFIED).held_out == (4, 5)


def test_picker_returns_none_without_matching_sample():
    separable = create_table(np.r_[:10, 100:110][:, np.newaxis], np.arange(20) // 10)
    assert PickerHarness(separable).pick_sample(SampleCriterion.MISCLASSIFIED) is None
    assert PickerHarness(generate_random_table(1)).pick_sample(SampleCriterion.ANY) is None
    incomplete = PickerHarness(create_table([[np.nan, 0], [1, np.nan], [np.nan, 2]]))
    assert incomplete.pick_sample(SampleCriterion.MISCLASSIFIED) is None
    assert incomplete.pick_sample(SampleCriterion.ANY)


def test_misclassified_samples_match_leave_one_out(external_data_directory):
    dataset = open_dataset(external_data_directory / "drawn" / "unipen.zip").dataset
    harness = PickerHarness(dataset.take(np.arange(0, len(dataset), 50)))
    queries = [harness.pick_sample(SampleCriterion.MISCLASSIFIED) for _ in range(6)]
    assert len({query.held_out for query in queries}) == 6
    for query in queries:
        assert len(query.held_out) == 1
        assert harness.predict_query(query).prediction.label != query.true_label
