"""Moment normalization of a bitmap's position, size and slant."""

import numpy as np

from knn_gui.core.array_types import Array, BoolArray
from knn_gui.core.bitmap import SIDE

_CELL_CENTERS = np.arange(SIDE) - (SIDE - 1) / 2
_POWERS = np.vander(_CELL_CENTERS, 3, increasing=True)
_CELL_VARIANCE = 1 / 12  # variance of a unit square; keeps every variance positive
_SPAN = 4.6  # side length of the output window, in standard deviations of the ink
_MAX_SLANT = 1.0
_MAX_SPECK_FRACTION = 0.2  # of the total ink, summed over all specks
# Box filters of the given radii. A speck needs more vertical than horizontal clearance, which
# preserves the dot of an "i".
_SPECK_KERNEL, _CLEARANCE_KERNEL_X, _CLEARANCE_KERNEL_Y = (
    (np.abs(_CELL_CENTERS - _CELL_CENTERS[:, np.newaxis]) <= radius).astype(np.float32)
    for radius in (3, 4, 8)
)


def normalize_by_moments(bitmaps: BoolArray, side: int, deskew_fraction: float) -> Array:
    """Return centered, size-normalized images of shape (n, side, side), with values 0 to 1.

    `bitmaps` has shape (n, 32, 32). `deskew_fraction` is the fraction of the slant to remove.
    """
    ink = _remove_specks(bitmaps.astype(np.float32))
    x, y, x_variance, y_variance, covariance = _compute_moments(ink)
    slant = np.clip(covariance / y_variance, -_MAX_SLANT, _MAX_SLANT) * deskew_fraction
    x_variance = x_variance - 2 * slant * covariance + slant * slant * y_variance
    width, height = _compute_window_size(np.sqrt(x_variance), np.sqrt(y_variance))
    steps = (np.arange(side) + 0.5) / side - 0.5
    rows = _create_resampling_matrix(y + height * steps) @ ink
    shifts = x + slant * height * steps
    return _sample_rows(rows, shifts[:, :, np.newaxis] + (width * steps)[:, np.newaxis])


def _remove_specks(ink: Array) -> Array:
    """Remove small isolated marks, such as accidental clicks, which would bias the moments."""
    specks = ink * (
        _SPECK_KERNEL @ ink @ _SPECK_KERNEL == _CLEARANCE_KERNEL_Y @ ink @ _CLEARANCE_KERNEL_X
    )
    are_tiny = (specks - _MAX_SPECK_FRACTION * ink).sum(axis=(1, 2), keepdims=True) < 0
    return np.asarray(ink - specks * are_tiny)


def _compute_moments(ink: Array) -> tuple[Array, ...]:
    """Return the x and y means, the x and y variances and the covariance, each (n, 1)."""
    sums = _POWERS.T @ ink @ _POWERS
    means = (sums / np.maximum(sums[:, :1, :1], 1))[..., np.newaxis]
    x = means[:, 0, 1]
    y = means[:, 1, 0]
    x_variance = means[:, 0, 2] - x * x + _CELL_VARIANCE
    y_variance = means[:, 2, 0] - y * y + _CELL_VARIANCE
    return x, y, x_variance, y_variance, means[:, 1, 1] - x * y


def _compute_window_size(x_std: Array, y_std: Array) -> tuple[Array, Array]:
    """Return the width and height of the window to resample. Narrow ink is partly stretched."""
    max_std = np.maximum(x_std, y_std)
    return _SPAN * np.sqrt(x_std * max_std), _SPAN * np.sqrt(y_std * max_std)


def _create_resampling_matrix(positions: Array) -> Array:
    offsets = positions.astype(np.float32)[..., np.newaxis] - _CELL_CENTERS.astype(np.float32)
    return np.asarray(np.maximum(1 - np.abs(offsets), 0))


def _sample_rows(rows: Array, positions: Array) -> Array:
    """Interpolate `rows` (n, side, 32) linearly at `positions` (n, side, side), zero-padded."""
    padded = np.zeros((*rows.shape[:2], SIDE + 3), dtype=np.float32)
    padded[..., 1 : SIDE + 1] = rows
    columns = np.clip(positions.astype(np.float32) + (SIDE + 1) / 2, 0, SIDE + 1)
    floors = np.floor(columns)
    starts = np.arange(0, padded.size, SIDE + 3).reshape(*rows.shape[:2], 1)
    cells = starts + floors.astype(np.intp)
    left = padded.take(cells)
    right = padded.take(cells + 1)
    return np.asarray(left + (right - left) * (columns - floors))
