"""Generates digit bitmaps from the templates, with handwriting variation and mouse jitter.

Saved lessons depend on every bitmap that `generate_initial_digits` produces from the build's
seed, so it and its callees must keep drawing the same random numbers in the same order.
"""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from resources.habits import augment_strokes
from resources.pen import Strokes, fit_strokes_to_grid, render_strokes
from resources.templates import ALL_TEMPLATES, INITIAL_TEMPLATES

# Lengths are in template units: a digit is 100 high.
_INNERMOST_CHOICE_PATTERN = re.compile(r"\{([^{}]*)\}")
_POINT_SPACING = 5
_POINT_JITTER = 3.0
_STROKE_JITTER = 2.5
_PROPORTION_STD = (0.25, 0.3)  # (width, height)
_WARP_STD = 5.0
_MOUSE_JITTER = 2.5
_MOUSE_PROBABILITY = 0.25
_FLICK_PROBABILITY = 0.15
_MAX_PEN_WIDTH = 4.2  # in cells
# `augment_strokes` adds variation, so augmented digits get less jitter and warping.
_AUGMENTED_POINT_JITTER = 2.2
_AUGMENTED_WARP_STD = 3.5
_AUGMENTED_MAX_PEN_WIDTH = 3.8


def generate_initial_digits(count: int, rng: Generator) -> tuple[BoolArray, IntArray]:
    """Return `count` bitmaps and their labels, generated from `INITIAL_TEMPLATES`."""
    return _generate_balanced_digits(_generate_initial_digit, count, rng)


def generate_augmented_digits(count: int, rng: Generator) -> tuple[BoolArray, IntArray]:
    """Return `count` bitmaps and their labels, from `ALL_TEMPLATES` with `augment_strokes`."""
    return _generate_balanced_digits(_generate_augmented_digit, count, rng)


def generate_scribbles(count: int, rng: Generator) -> BoolArray:
    """Return `count` bitmaps of strokes through random points, rendered like the digits."""
    return np.array([_generate_scribble(rng) for _ in range(count)])


def _generate_balanced_digits(
    generate_digit: Callable[[int, Generator], BoolArray], count: int, rng: Generator
) -> tuple[BoolArray, IntArray]:
    labels = np.arange(count) % len(ALL_TEMPLATES)
    return np.array([generate_digit(label, rng) for label in labels.tolist()]), labels


def _generate_initial_digit(label: int, rng: Generator) -> BoolArray:
    path = _sample_template_path(INITIAL_TEMPLATES[label], rng)
    strokes = [
        _distort_stroke_ends(_build_stroke(tokens, _POINT_JITTER, rng), rng) for tokens in path
    ]
    if rng.random() < _MOUSE_PROBABILITY:
        strokes = [_add_mouse_jitter(stroke, rng) for stroke in strokes]
    return _render_on_grid(
        _warp_strokes(_distort_proportions(strokes, rng), _WARP_STD, rng), _MAX_PEN_WIDTH, rng
    )


def _generate_augmented_digit(label: int, rng: Generator) -> BoolArray:
    path = _sample_template_path(ALL_TEMPLATES[label], rng)
    strokes = augment_strokes(
        [_build_stroke(tokens, _AUGMENTED_POINT_JITTER, rng) for tokens in path], rng
    )
    if rng.random() < _MOUSE_PROBABILITY:
        strokes = [_add_mouse_jitter(stroke, rng) for stroke in strokes]
    strokes = _warp_strokes(_distort_proportions(strokes, rng), _AUGMENTED_WARP_STD, rng)
    return _render_on_grid(strokes, _AUGMENTED_MAX_PEN_WIDTH, rng)


def _generate_scribble(rng: Generator) -> BoolArray:
    stroke_count = rng.choice([1, 1, 1, 2, 3])
    corner_probability = rng.random()
    strokes = []
    for _ in range(stroke_count):
        points = rng.uniform(0, (80, 100), (max(2, int(rng.integers(5, 11) // stroke_count)), 2))
        tokens = [f"{x},{y}" + "!" * (rng.random() < corner_probability) for x, y in points]
        strokes.append(_build_stroke(tokens, 0, rng))
    return _render_on_grid(_warp_strokes(strokes, _WARP_STD, rng), _MAX_PEN_WIDTH, rng)


def _sample_template_path(styles: dict[str, str], rng: Generator) -> list[list[str]]:
    """Sample a style and resolve its "{a;b}" choices. Return each stroke's "x,y" tokens."""
    path = str(rng.choice(list(styles.values())))
    while "{" in path:
        path = _INNERMOST_CHOICE_PATTERN.sub(lambda choice: rng.choice(choice[1].split(";")), path)
    return [stroke.split() for stroke in path.split("|")]


def _build_stroke(tokens: list[str], jitter: float, rng: Generator) -> FloatArray:
    """Return a densely sampled curve through the jittered `tokens`, shape (points, 2)."""
    points = np.array([token.rstrip("!").split(",") for token in tokens], dtype=np.float64)
    points += rng.normal(0, jitter, points.shape) + rng.normal(0, _STROKE_JITTER, 2)
    corners = {0, len(tokens) - 1} | {index for index, token in enumerate(tokens) if "!" in token}
    return np.vstack([_interpolate_spline(points[a : b + 1]) for a, b in pairwise(sorted(corners))])


def _interpolate_spline(points: FloatArray) -> FloatArray:
    segment_lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    # Centripetal knots keep the curve from looping between close points.
    knots = np.concatenate([[0], np.cumsum(np.sqrt(segment_lengths))])
    positions = np.linspace(0, knots[-1], 2 + int(segment_lengths.sum() / _POINT_SPACING))
    return np.asarray(CubicSpline(knots, points, bc_type="natural")(positions), dtype=np.float64)


def _distort_stroke_ends(stroke: FloatArray, rng: Generator) -> FloatArray:
    """Randomly truncate each end of `stroke`, and add a pen-down or pen-up flick."""
    for _ in range(2):
        stroke = stroke[::-1][rng.integers(1 + min(2, len(stroke) // 8)) :]
        if rng.random() < _FLICK_PROBABILITY:
            stroke = np.vstack([stroke[0] + rng.normal(0, 7, 2), stroke])
    return stroke


def _add_mouse_jitter(stroke: FloatArray, rng: Generator) -> FloatArray:
    """Add smoothed noise to `stroke`, and subsample it into straight segments."""
    jittered = stroke + gaussian_filter1d(rng.normal(0, _MOUSE_JITTER, stroke.shape), 1.2, axis=0)
    return np.vstack([jittered[: -1 : rng.integers(1, 5)], jittered[-1:]])


def _distort_proportions(strokes: Strokes, rng: Generator) -> Strokes:
    """Enlarge the top and shrink the bottom, or the reverse."""
    growth = rng.normal(0, _PROPORTION_STD, 2)
    center = np.array([30, 50])
    offsets = [stroke - center for stroke in strokes]
    return [offset * np.exp(growth * offset[:, 1:] / 100) for offset in offsets]


def _warp_strokes(strokes: Strokes, warp_std: float, rng: Generator) -> Strokes:
    """Apply a low-frequency sinusoidal warp, then a random width, slant and tilt."""
    frequencies = rng.normal(0, 1 / 40, (2, 4))
    phases = rng.uniform(0, 2 * np.pi, 4)
    amplitudes = rng.normal(0, warp_std, (4, 2))
    width = rng.uniform(0.8, 1.45)
    slant = rng.normal(0.12, 0.18)
    tilt = rng.normal(0.04, 0.12)
    affine = np.array([[width, -tilt * width], [-slant, 1]])
    return [
        (stroke + np.sin(stroke @ frequencies + phases) @ amplitudes) @ affine for stroke in strokes
    ]


def _render_on_grid(strokes: Strokes, max_pen_width: float, rng: Generator) -> BoolArray:
    size = rng.uniform(16, 28)
    pen_width = rng.uniform(1.4, min(max_pen_width, size / 5))
    return render_strokes(
        fit_strokes_to_grid(strokes, size, pen_width, rng.uniform(0.35, 0.65, 2)), pen_width
    )
