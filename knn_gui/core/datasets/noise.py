"""Random noise features that demonstrate the curse of dimensionality.

A row's noise is seeded by its values, so it is stable when other rows are added or removed, when
more noise columns are added, and when a lesson is reopened.
"""

from dataclasses import replace

import numpy as np

from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.datasets.dataset import Dataset, NoiseColumn, Query
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.core.row_hashing import hash_rows
from knn_gui.i18n import tr

_TRAINING_SEED = 1
_TEST_SEED = 2
_QUERY_SEED = 3
_VALUES_PER_CHUNK = 1 << 17


def add_noise_columns(
    dataset: Dataset, count: int, progress: ProgressCallback = ignore_progress
) -> Dataset:
    """Return `dataset` with `count` noise columns appended, also to `dataset.test`."""
    max_value = _compute_noise_range(dataset)
    name = tr("Noise {number}")
    noise = [
        NoiseColumn(name.format(number=index + 1), max_value=max_value) for index in range(count)
    ]
    noisy = _append_noise_columns(dataset, noise, _TRAINING_SEED, progress)
    if dataset.test is None:
        return noisy
    return replace(noisy, test=add_matching_noise(dataset.test, noisy, progress))


def add_matching_noise(
    test: Dataset, training: Dataset, progress: ProgressCallback = ignore_progress
) -> Dataset:
    """Return `test` with the noise columns of `training`, filled with independent values."""
    return _append_noise_columns(
        test.drop_noise_columns(), _get_noise_columns(training), _TEST_SEED, progress
    )


def append_query_noise(query: Query, dataset: Dataset) -> FloatArray:
    """Return `query.values` followed by noise values that do not depend on them."""
    (noise,) = _generate_noise(
        np.array([_QUERY_SEED], dtype=np.uint64), _get_noise_columns(dataset)
    )
    stored_noise = query.noise[: len(noise)]
    return np.concatenate([query.values, stored_noise, noise[len(stored_noise) :]])


def _get_noise_columns(dataset: Dataset) -> list[NoiseColumn]:
    return [column for column in dataset.columns if isinstance(column, NoiseColumn)]


def _append_noise_columns(
    dataset: Dataset, noise: list[NoiseColumn], seed: int, progress: ProgressCallback
) -> Dataset:
    if not noise:
        return dataset
    columns = (*dataset.columns, *noise)
    original_count = len(dataset.columns)
    seeds = _mix_bits(_compute_row_keys(dataset, progress)) + np.uint64(seed)
    X = np.empty((len(dataset), len(columns)))
    for chunk in iter_chunks(len(dataset), _VALUES_PER_CHUNK // len(columns), progress):
        X[chunk, :original_count] = dataset.X[chunk]
        X[chunk, original_count:] = _generate_noise(seeds[chunk], noise)
    return replace(dataset, X=X, columns=columns, builtin=None)


def _compute_noise_range(dataset: Dataset) -> float:
    """Return the noise `max_value` whose variance equals the mean unscaled column variance.

    It is rounded to two significant digits, so that adding a row rarely changes it.
    """
    rows = dataset.subsample(1000).X
    variances = []
    for column, cells in zip(dataset.columns, rows.T, strict=True):
        present = cells[~np.isnan(cells)]
        if not len(present):
            continue
        if column.is_category:
            # Categories differ by 0 or 1, and variance is half the mean squared difference.
            frequencies = np.unique(present, return_counts=True)[1] / len(present)
            variances.append((1 - (frequencies**2).sum()) / 2)
        else:
            variances.append(present.var())
    # A uniform distribution has the variance range² / 12.
    max_value = np.sqrt(12 * np.mean(variances)) if variances else 0
    return float(f"{max_value:.2g}") or 1.0


def _compute_row_keys(dataset: Dataset, progress: ProgressCallback) -> Array:
    """Return a unique key per row: its hash plus the number of preceding equal rows."""
    keys = hash_rows(dataset.X, (), progress)
    order = np.argsort(keys, kind="stable")
    sorted_keys = keys[order]
    keys[order] += (np.arange(len(keys)) - sorted_keys.searchsorted(sorted_keys)).astype(np.uint64)
    return keys


def _generate_noise(seeds: Array, columns: list[NoiseColumn]) -> FloatArray:
    """Return one row of noise per seed, using SplitMix64, which vectorizes over `seeds`."""
    steps = np.arange(1, len(columns) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    fractions = (_mix_bits(seeds[:, np.newaxis] + steps) >> 11).view(np.int64) / 2.0**53
    return np.asarray(fractions * [column.max_value for column in columns])


def _mix_bits(bits: Array) -> Array:
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ bits >> 31)
