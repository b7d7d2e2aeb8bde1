import zlib
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from knn_gui.core.datasets.dataset import DatasetType, Task
from knn_gui.core.datasets.generators import PRESETS, SamplingParameters, get_bayes_error
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict
from knn_gui.core.parameters import KNNParameters, ScalingMethod

PRESETS_BY_NAME = {preset.name: preset for preset in PRESETS}
CLASSIFICATION_PRESETS = [
    preset.name for preset in PRESETS if preset.generate_dataset().task is Task.CLASSIFICATION
]


def compute_preset_bayes_error(name, **sampling):
    return get_bayes_error(
        PRESETS_BY_NAME[name].generate_dataset(SamplingParameters(**sampling)),
        SamplingParameters(**sampling),
    )


@pytest.mark.parametrize(
    ("name", "checksum"),
    {
        "Blobs": 265878932,
        "Moons": 3358450110,
        "Rings": 4241381777,
        "XOR": 726915443,
        "Noisy labels": 2786137538,
        "Unequal classes": 2256509572,
        "Different scales": 1060253343,
    }.items(),
)
def test_default_sample_matches_released_checksum(name, checksum):
    default = PRESETS_BY_NAME[name].generate_dataset()
    assert zlib.crc32(default.X.tobytes() + default.y.astype("<i8").tobytes()) == checksum


@pytest.mark.parametrize("name", PRESETS_BY_NAME)
def test_sample_is_nested_by_size_and_varies_by_seed(name):
    preset = PRESETS_BY_NAME[name]

    def generate_points(**sampling):
        dataset = preset.generate_dataset(SamplingParameters(**sampling))
        return set(map(tuple, dataset.X.tolist()))

    for size in (10, 777):
        assert len(preset.generate_dataset(SamplingParameters(size))) == size
    assert (
        generate_points(size=10)
        < generate_points(size=50)
        <= generate_points()
        < generate_points(size=777)
    )
    assert generate_points(seed=2) == generate_points(seed=2) != generate_points()


def test_bayes_error_matches_closed_form():
    assert compute_preset_bayes_error("XOR") == 0
    assert compute_preset_bayes_error("XOR", noise=0.3) == pytest.approx(0.3)
    assert compute_preset_bayes_error("Noisy labels") == pytest.approx(0.15)
    for noise in (0.9, 2.5):
        expected = pytest.approx(norm.sf(2 / noise), abs=1e-4)
        assert compute_preset_bayes_error("Different scales", noise=noise) == expected


@pytest.mark.parametrize("name", CLASSIFICATION_PRESETS)
def test_bayes_error_matches_empirical_error(name):
    noise = PRESETS_BY_NAME[name].distribution.noise_range[1]
    sample = PRESETS_BY_NAME[name].generate_dataset(SamplingParameters(60_000, noise, seed=5))
    low, high = sample.column_ranges.T
    xs, ys = np.linspace(low, high, 600).T
    bayes_labels = (
        PRESETS_BY_NAME[name].distribution.compute_densities(xs, ys, noise).argmax(axis=0)
    )
    x_indices, y_indices = np.rint((sample.X - low) / (high - low) * 599).astype(int).T
    empirical_error = np.mean(bayes_labels[y_indices, x_indices] != sample.y)
    assert compute_preset_bayes_error(name, noise=noise) == pytest.approx(
        empirical_error, abs=0.006
    )


def test_1nn_error_is_between_bayes_error_and_its_double():
    sampling = SamplingParameters(3000, noise=1.5)
    preset = PRESETS_BY_NAME["Blobs"]
    train_set = preset.generate_dataset(sampling)
    test_set = preset.generate_dataset(SamplingParameters(20_000, 1.5, seed=2))
    params = KNNParameters(k=1, scale=ScalingMethod.NONE)
    bayes_rate = get_bayes_error(train_set, sampling)
    y_pred = predict(KNNModel(train_set, params), params, test_set.X, [1, 75])
    error_k1, error_k75 = (y_pred != test_set.y).mean(axis=1)
    assert 0.1 <= bayes_rate < error_k1 < 2 * bayes_rate
    assert error_k75 == pytest.approx(bayes_rate, abs=0.01)


def test_bayes_error_is_none_for_modified_sample():
    blobs = PRESETS_BY_NAME["Blobs"].generate_dataset()
    default = SamplingParameters()
    # A dataset loaded from a lesson is marked as edited, although its values are unchanged.
    assert get_bayes_error(blobs.mark_edited(), default) == get_bayes_error(blobs, default) > 0
    assert get_bayes_error(blobs, SamplingParameters(noise=2.0)) is None
    for modified in (
        blobs.drop_examples([0]),
        blobs.relabel_examples([0], "B"),
        replace(blobs, X=blobs.X + 0.01),
        replace(blobs, dataset_type=DatasetType.TABLE),
    ):
        assert get_bayes_error(modified, default) is None
