"""Random non-digit drawings for novelty detection tests."""

import numpy as np
from scipy.interpolate import CubicSpline

from knn_gui.core.bitmap import SIDE
from resources.pen import fit_strokes_to_grid, render_strokes


def _generate_walk(rng, turn_std=0.9):
    """Return a random walk whose heading changes by `turn_std` radians (std) per step."""
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, turn_std, rng.integers(30, 90)))
    return [np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)]


def _generate_smooth_walk(rng):
    """Return a random walk with smoothed turns that reflects at the edges of the unit square."""
    turns = np.convolve(rng.normal(0, 0.25, rng.integers(40, 120)), np.ones(4) / 2, "same")
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
    steps = np.column_stack([np.cos(headings), np.sin(headings)]) / 20
    return [np.abs((rng.random(2) + np.cumsum(steps, axis=0)) % 2 - 1)]


def _generate_polyline(rng, min_points=5, max_points=15):
    return [rng.random((rng.integers(min_points, max_points + 1), 2))]


def _generate_spline(rng):
    (points,) = _generate_polyline(rng, 5, 12)
    return [CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 80))]


def _generate_short_strokes(rng):
    return [
        rng.random(2) + np.cumsum(rng.normal(0, 0.2, (rng.integers(2, 4), 2)), axis=0)
        for _ in range(rng.integers(3, 8))
    ]


def _generate_zigzag(rng):
    turns = np.arange(rng.integers(6, 13))
    points = np.column_stack([turns / turns[-1], turns % 2 * rng.uniform(0.5, 1.2)])
    return [points + rng.normal(0, 0.06, points.shape)]


def _generate_loops(rng):
    t = np.linspace(0, 1, 100)
    angles = 2 * np.pi * rng.uniform(3, 6) * t
    radii = np.interp(t, np.linspace(0, 1, 8), rng.uniform(0.4, 1.2, 8))
    drift = rng.uniform(1.5, 4) * t
    return [np.column_stack([radii * np.cos(angles) + drift, radii * np.sin(angles)])]


def _generate_hatching(rng):
    lines = [np.array([[x, 0], [x, 1]]) for x in np.linspace(0, 1, rng.integers(3, 7))]
    if rng.random() < 0.5:
        lines += [line[:, ::-1] for line in lines]
    return [line + rng.normal(0, 0.06, (2, 2)) for line in lines]


_STROKE_GENERATORS = {
    "random walks": _generate_walk,
    "gentle random walks": lambda rng: _generate_walk(rng, 0.5),
    "smooth walks in a box": _generate_smooth_walk,
    "polylines of 5-15 points": _generate_polyline,
    "polylines of 4-7 points": lambda rng: _generate_polyline(rng, 4, 7),
    "splines": _generate_spline,
    "short strokes": _generate_short_strokes,
    "zigzags": _generate_zigzag,
    "loops": _generate_loops,
    "hatching": _generate_hatching,
}


def _render_strokes(strokes, rng):
    angle = rng.uniform(0, 2 * np.pi)
    pen_width = rng.uniform(1.5, 3.5)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    rotated = [stroke @ rotation for stroke in strokes]
    return render_strokes(
        fit_strokes_to_grid(rotated, rng.uniform(16, 28), pen_width, rng.random(2)), pen_width
    )


def generate_scribbles(count):
    """Return a dict from each scribble type's name to `count` bitmaps."""
    rng = np.random.default_rng(0)
    bitmaps_by_type = {
        name: np.array([_render_strokes(generate(rng), rng) for _ in range(count)])
        for name, generate in _STROKE_GENERATORS.items()
    }
    noise = rng.random((count, SIDE, SIDE)) < rng.uniform(0.03, 0.9, (count, 1, 1))
    return {**bitmaps_by_type, "noise": noise}
