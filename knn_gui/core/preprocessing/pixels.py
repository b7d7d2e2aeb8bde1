"""Vectorizers whose output is a flattened image."""

import numpy as np

from knn_gui.core.array_types import Array, BoolArray, IntArray
from knn_gui.core.preprocessing.image_normalization import normalize_by_moments
from knn_gui.core.preprocessing.projection import Projection
from knn_gui.core.progress import ProgressCallback

_CENTERED_SIDE = 16


class PixelVectorizer:
    """A vectorizer that flattens the 32x32 bitmap row by row, like the book's `img2vector`."""

    def normalize_bitmaps(self, bitmaps: BoolArray) -> Array:
        return bitmaps

    def extract_features(self, bitmaps: BoolArray) -> Array:
        return self.normalize_bitmaps(bitmaps).reshape(len(bitmaps), -1)

    def fit(self, features: Array, y: IntArray, progress: ProgressCallback) -> Projection | None:
        return None


class CenteredVectorizer(PixelVectorizer):
    """A vectorizer that flattens a centered, size-normalized 16x16 grayscale image."""

    def normalize_bitmaps(self, bitmaps: BoolArray) -> Array:
        # Supersample by a factor of 2, so that thin strokes do not fall between samples.
        high_resolution = normalize_by_moments(bitmaps, 2 * _CENTERED_SIDE, deskew_fraction=0)
        rows = high_resolution[:, ::2] + high_resolution[:, 1::2]
        return np.asarray((rows[:, :, ::2] + rows[:, :, 1::2]) / 4)
