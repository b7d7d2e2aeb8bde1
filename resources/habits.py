"""Class-independent stroke augmentation that simulates hand and mouse drawing.

A point is the complex number x + iy, so one multiplication rotates and scales a step.
Lengths are in template units: a digit is 100 high.
"""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from knn_gui.core.array_types import Array
from resources.pen import Strokes

_SPEED_DRIFT = 0.1
_HEADING_DRIFT = 0.055  # in radians
_STROKE_OFFSET_STD = 3.0
_DRAG_PROBABILITY = 0.12
_MAX_JOIN_DISTANCE = 70
_HOOK_PROBABILITY = 0.15
_OVERSHOOT_PROBABILITY = 0.12
_TRUNCATION_PROBABILITY = 0.2
_SMOOTHING_PROBABILITY = 0.4
_WIDTH_LOGNORMAL = (-0.05, 0.1)  # mean and standard deviation of log(width scale)


def augment_strokes(strokes: Strokes, rng: Generator) -> Strokes:
    """Return `strokes` with random drift, offsets, end distortions, smoothing and width."""
    first, *remaining = (_add_drift(stroke @ [1, 1j], rng) for stroke in strokes)
    paths = [first, *(path + complex(*rng.normal(0, _STROKE_OFFSET_STD, 2)) for path in remaining)]
    if remaining and rng.random() < _DRAG_PROBABILITY:
        paths[:2] = _add_pen_drag(paths[0], paths[1], rng)
    paths = [_distort_stroke_end(_distort_stroke_end(path, rng)[::-1], rng)[::-1] for path in paths]
    if rng.random() < _SMOOTHING_PROBABILITY:  # fast writing rounds the corners
        sigma = rng.uniform(0.7, 2)
        paths = [gaussian_filter1d(path, sigma, mode="nearest") for path in paths]
    width_scale = rng.lognormal(*_WIDTH_LOGNORMAL)
    return [np.column_stack([path.real * width_scale, path.imag]) for path in paths]


def _add_drift(path: Array, rng: Generator) -> Array:
    """Modulate speed and heading at low frequencies, so loops flatten, cross or stay open."""
    steps = np.diff(path)
    frequencies = rng.normal(0, 1 / 7, (3, 1))
    phases = frequencies * np.arange(len(steps)) + rng.uniform(0, 2 * np.pi, (3, 1))
    amplitudes = rng.normal(0, _SPEED_DRIFT, 3) + 1j * rng.normal(0, _HEADING_DRIFT, 3)
    drifted = np.append(0, np.cumsum(steps * np.exp(amplitudes @ np.sin(phases))))
    return np.asarray(drifted - drifted.mean() + path.mean())


def _add_pen_drag(first: Array, second: Array, rng: Generator) -> list[Array]:
    """Join the paths `first` and `second`, or extend one of them toward the other."""
    gap = second[0] - first[-1]
    if rng.random() < 0.35 and abs(gap) < _MAX_JOIN_DISTANCE:
        return [np.concatenate([first, np.linspace(first[-1], second[0], 8)[1:-1], second])]
    trail = gap * rng.uniform(0.07, 0.28)
    if rng.random() < 0.5:
        return [np.append(first, first[-1] + trail), second]
    return [first, np.append(second[0] - trail, second)]


def _distort_stroke_end(path: Array, rng: Generator) -> Array:
    """Randomly add a hook or an overshoot to the end of `path`, or truncate it."""
    heading = np.exp(1j * np.angle(path[-1] - path[-3:][0]))
    random_value = rng.random()
    if random_value < _HOOK_PROBABILITY:
        total_angle = rng.choice([-1, 1]) * rng.uniform(1, 3)  # in radians
        angles = total_angle * np.minimum(np.arange(1, 5) / rng.integers(1, 4), 1)
        steps = heading * np.exp(1j * angles) * rng.uniform(1.5, 5.5)
        return np.append(path, path[-1] + np.cumsum(steps))
    if random_value < _HOOK_PROBABILITY + _OVERSHOOT_PROBABILITY:
        return np.append(path, path[-1] + heading * rng.uniform(3, 14))
    if random_value < _HOOK_PROBABILITY + _OVERSHOOT_PROBABILITY + _TRUNCATION_PROBABILITY:
        return path[: len(path) - rng.integers(1 + min(4, len(path) // 6))]
    return path
