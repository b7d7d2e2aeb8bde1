"""The playground's synthetic datasets, with configurable size, noise and seed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets.dataset import Column, Dataset, DatasetType, Source, Task
from knn_gui.core.datasets.distributions import (
    Bands,
    ClassDistribution,
    FlippedLabels,
    GaussianBlobs,
    LabeledPoints,
    Moons,
    NoisyFunction,
    Rings,
)
from knn_gui.core.parameters import ScalingMethod
from knn_gui.i18n import tr_noop

MIN_POINTS = 10
MAX_POINTS = 3000
MAX_SAMPLING_SEED = 2**31

CLASSES = tuple("ABCDEF")
COLUMNS = (Column("x"), Column("y"))


@dataclass(frozen=True)
class SamplingParameters:
    """The parameters for sampling a preset. None selects the preset's default."""

    size: int | None = None
    noise: float | None = None
    seed: int = 1


_DEFAULT_SAMPLING = SamplingParameters()


@dataclass(frozen=True)
class Preset:
    name: str
    distribution: ClassDistribution | NoisyFunction
    default_noise: float

    def get_noise(self, sampling: SamplingParameters) -> float:
        low, high = self.distribution.noise_range
        return self.default_noise if sampling.noise is None else min(max(sampling.noise, low), high)

    def generate_dataset(self, sampling: SamplingParameters = _DEFAULT_SAMPLING) -> Dataset:
        """Return a sample. For the same seed, a larger sample contains every smaller one."""
        points, labels = _sample_points(
            self.distribution, sampling.size, self.get_noise(sampling), sampling.seed
        )
        has_classes = isinstance(self.distribution, ClassDistribution)
        input_count = points.shape[1]
        return Dataset(
            self.name,
            points,
            labels,
            CLASSES if has_classes else (),
            COLUMNS[:input_count],
            label_name="label" if has_classes else "xyz"[input_count],
            dataset_type=DatasetType.POINTS,
            task=Task.CLASSIFICATION if has_classes else Task.REGRESSION,
            sources=(Source(tr_noop("Generated")),),
            default_scale=ScalingMethod.NONE,
        )


def _compute_wave(x: FloatArray) -> FloatArray:
    return 3.5 + 0.3 * x + 2.5 * np.sin(x)


def _compute_hill(x: FloatArray, y: FloatArray) -> FloatArray:
    return np.asarray(1 + 8 * np.exp(-((x - 5) ** 2 + (y - 5) ** 2) / 10))


PRESETS = (
    Preset(tr_noop("Blobs"), GaussianBlobs(((3, 6.5, 1, 40), (7, 6.5, 1, 40), (5, 3, 1, 40))), 1.1),
    Preset(tr_noop("Moons"), Moons(), 0.36),
    Preset(tr_noop("Rings"), Rings(), 0.28),
    Preset(tr_noop("XOR"), FlippedLabels(lambda x, y: (x > 5) != (y > 5), 160), 0.0),
    Preset(tr_noop("Noisy labels"), FlippedLabels(lambda x, y: x > y, 200), 0.15),
    Preset(
        tr_noop("Unequal classes"),
        GaussianBlobs(((4.5, 5, 1, 180), (7.5, 6.5, 0.6 / 1.9, 10))),
        1.9,
    ),
    Preset(tr_noop("Different scales"), Bands(), 0.9),
    Preset(
        tr_noop("Wave (regression)"),
        NoisyFunction(_compute_wave, input_count=1, point_count=60),
        0.8,
    ),
    Preset(
        tr_noop("Hill (regression)"),
        NoisyFunction(_compute_hill, input_count=2, point_count=200),
        0.8,
    ),
)


def find_preset(dataset: Dataset) -> Preset | None:
    """Return the preset that generated `dataset`, even if edited since, or None."""
    matches = (preset for preset in PRESETS if preset.name == dataset.name)
    return next(matches, None) if dataset.dataset_type is DatasetType.POINTS else None


@lru_cache(maxsize=4)
def is_unedited(dataset: Dataset, sampling: SamplingParameters) -> bool:
    """Return whether `dataset` equals the sample that its preset generates for `sampling`."""
    if (preset := find_preset(dataset)) is None:
        return False
    generated = preset.generate_dataset(sampling)
    return (
        dataset.classes == generated.classes
        and np.array_equal(dataset.X, generated.X)
        and np.array_equal(dataset.y, generated.y)
    )


def get_bayes_error(dataset: Dataset, sampling: SamplingParameters) -> float | None:
    """Return the lowest achievable expected error rate or, for regression, RMSE.

    Return None unless `dataset` is an unedited sample of a preset.
    """
    preset = find_preset(dataset)
    if preset is None or not is_unedited(dataset, sampling):
        return None
    return _compute_bayes_error(preset, preset.get_noise(sampling))


@lru_cache(maxsize=32)  # holds all resamples, which are requested again for each k
def _sample_points(
    distribution: ClassDistribution | NoisyFunction, size: int | None, noise: float, seed: int
) -> LabeledPoints:
    """Sample batches until there are `size` points, or one batch if `size` is None."""
    rng = np.random.default_rng(seed)
    batches = []
    remaining_count = size
    while remaining_count != 0:
        points, labels = distribution.sample_batch(rng, noise)
        # A batch is sorted by class, so a partial batch must be a random subset.
        selected = np.sort(rng.permutation(len(labels))[:remaining_count])
        batches.append((points[selected].round(2), labels[selected]))
        remaining_count = remaining_count - len(selected) if remaining_count else 0
    points, labels = map(np.concatenate, zip(*batches, strict=True))
    return points, labels


@lru_cache(maxsize=256)
def _compute_bayes_error(preset: Preset, noise: float) -> float:
    return preset.distribution.compute_bayes_error(noise)
