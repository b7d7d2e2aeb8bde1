"""Renders strokes on the 32x32 grid with a round pen."""

from itertools import pairwise

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray
from knn_gui.core.bitmap import SIDE, draw_segment

type Strokes = list[FloatArray]  # each of shape (points, 2); x points right and y points down


def fit_strokes_to_grid(
    strokes: Strokes, size: float, pen_width: float, position: FloatArray
) -> Strokes:
    """Scale `strokes` to `size` cells on the longer side, and translate them into the grid.

    `position` ranges from (0, 0), the top left, to (1, 1), the bottom right.
    """
    points = np.concatenate(strokes)
    minimum = points.min(axis=0)
    extent = np.ptp(points, axis=0)
    scale = size / extent.max()
    origin = pen_width / 2 + position * (SIDE - pen_width - extent * scale)
    return [(stroke - minimum) * scale + origin for stroke in strokes]


def render_strokes(strokes: Strokes, pen_width: float) -> BoolArray:
    """Return the bitmap of `strokes`, rasterized as on the digit canvas."""
    segments = [segment for stroke in strokes for segment in pairwise([stroke[0], *stroke])]
    return np.asarray(
        np.any([draw_segment(tuple(a), tuple(b), pen_width) for a, b in segments], axis=0)
    )
