"""Gradient direction and curvature features of a bitmap's strokes."""

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, IntArray
from knn_gui.core.preprocessing.image_normalization import normalize_by_moments
from knn_gui.core.preprocessing.projection import Projection, fit_projection
from knn_gui.core.progress import ProgressCallback

DIRECTION_COUNT = 8
GRID_SIZE = 7
# The direction features precede the curvature features.
DIRECTION_FEATURE_COUNT = DIRECTION_COUNT * GRID_SIZE * GRID_SIZE
_SIDE = 32
_DESKEW_FRACTION = 0.8  # the residual slant helps to distinguish 7 from 1
_POOL_SIGMA = 0.5  # in grid cells
_BLUR_SIGMA = 1.5  # in pixels of the normalized image
_MAX_FEATURE_VALUE = 255  # features are uint8
_CURVATURE_GAIN = 400  # gives curvature and direction features a similar variance


def _create_gaussian_kernel(count: int, positions: Array, sigma: float) -> Array:
    """Return weights of shape (count, positions). Row i is a Gaussian centered on i."""
    offsets = positions - np.arange(count)[:, np.newaxis]
    return np.asarray(np.exp(-0.5 * (offsets / sigma) ** 2), dtype=np.float32)


# Derivatives are defined only at interior pixels, so only those are pooled.
_POOL = _create_gaussian_kernel(
    GRID_SIZE, (np.arange(1, _SIDE - 1) + 0.5) * GRID_SIZE / _SIDE - 0.5, _POOL_SIGMA
)
_MEAN_POOL = _POOL / _POOL.sum(axis=1, keepdims=True)
_BLUR = _create_gaussian_kernel(_SIDE, np.arange(_SIDE), _BLUR_SIGMA)
_BLUR /= _BLUR[_SIDE // 2].sum()


class StrokeVectorizer:
    """A vectorizer that pools gradient directions and curvature on a grid, then projects them."""

    def normalize_bitmaps(self, bitmaps: BoolArray) -> Array:
        return normalize_by_moments(bitmaps, _SIDE, _DESKEW_FRACTION)

    def extract_features(self, bitmaps: BoolArray) -> Array:
        images = self.normalize_bitmaps(bitmaps)
        directions = _extract_direction_features(images)
        curvatures = _extract_curvature_features(images)
        return np.asarray(np.rint(np.hstack([directions, curvatures])), dtype=np.uint8)

    def fit(self, features: Array, y: IntArray, progress: ProgressCallback) -> Projection | None:
        return fit_projection(features, y, progress)


def get_direction_maps(features: Array) -> Array:
    """Return the edge strengths, 0 to 1, with shape (bitmaps, directions, rows, columns).

    Direction d is a gradient angle of d * 45 degrees, with x right and y down. The gradient
    points from background to ink, perpendicular to the edge.
    """
    maps = features[:, :DIRECTION_FEATURE_COUNT].reshape(-1, DIRECTION_COUNT, GRID_SIZE, GRID_SIZE)
    return maps / np.float32(_MAX_FEATURE_VALUE)


def _extract_direction_features(images: Array) -> Array:
    """Return the square root of the gradient fraction per direction and grid cell, 0 to 255."""
    pooled = (_POOL @ _compute_direction_planes(images) @ _POOL.T).reshape(len(images), -1)
    # The fractions sum to 1, so their square roots form a unit vector.
    fractions = pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1e-6)
    return np.asarray(np.sqrt(fractions) * _MAX_FEATURE_VALUE)


def _extract_curvature_features(images: Array) -> Array:
    """Return the pooled strength of the blurred images' maxima, minima and saddles per cell."""
    pooled = _MEAN_POOL @ _compute_curvature_planes(_BLUR @ images @ _BLUR) @ _MEAN_POOL.T
    return np.asarray(np.sqrt(pooled).reshape(len(images), -1) * _CURVATURE_GAIN)


def _compute_direction_planes(images: Array) -> Array:
    """Decompose each Sobel gradient into its two adjacent directions."""
    dx = images[:, :, 2:] - images[:, :, :-2]
    dy = images[:, 2:] - images[:, :-2]
    x = dx[:, :-2] + 2 * dx[:, 1:-1] + dx[:, 2:]
    y = dy[:, :, :-2] + 2 * dy[:, :, 1:-1] + dy[:, :, 2:]
    abs_x = np.abs(x)
    abs_y = np.abs(y)
    axes = [x - abs_y, y - abs_x, -x - abs_y, -y - abs_x]
    x = x * 2**0.5
    y = y * 2**0.5
    diagonals = [np.minimum(x, y), np.minimum(-x, y), np.minimum(-x, -y), np.minimum(x, -y)]
    planes = np.stack([plane for pair in zip(axes, diagonals, strict=True) for plane in pair], 1)
    return np.asarray(np.maximum(planes, 0, out=planes))


def _compute_curvature_planes(images: Array) -> Array:
    """Return each pixel's strength as a maximum, minimum and saddle, from Hessian eigenvalues.

    Maxima occur at stroke ends and sharp turns, minima inside small loops, and saddles at narrow
    gaps and beside crossings. All three are zero along a straight stroke.
    """
    doubled_center = 2 * images[:, 1:-1, 1:-1]
    xx = images[:, 1:-1, 2:] + images[:, 1:-1, :-2] - doubled_center
    yy = images[:, 2:, 1:-1] + images[:, :-2, 1:-1] - doubled_center
    dx = images[:, :, 2:] - images[:, :, :-2]
    xy = (dx[:, 2:] - dx[:, :-2]) / 4
    mean = (xx + yy) / 2
    radius = np.sqrt(np.square((xx - yy) / 2) + np.square(xy))
    larger = mean + radius
    smaller = mean - radius
    planes = np.stack([-larger, smaller, np.minimum(larger, -smaller)], axis=1)
    return np.asarray(np.maximum(planes, 0, out=planes))
