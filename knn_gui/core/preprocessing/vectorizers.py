"""Bitmap vectorization: feature extraction, then an optional fitted projection."""

import hashlib
from dataclasses import dataclass
from typing import Protocol
from weakref import WeakValueDictionary

import numpy as np

from knn_gui.core.allocation import allocate_array
from knn_gui.core.array_types import Array, BoolArray, IntArray
from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.parameters import VectorizerName
from knn_gui.core.preprocessing.pixels import CenteredVectorizer, PixelVectorizer
from knn_gui.core.preprocessing.projection import Projection
from knn_gui.core.preprocessing.strokes import StrokeVectorizer
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks, scale_progress

_CHUNK_SIZE = 32  # bitmaps; fits in the CPU cache
_shared_features: WeakValueDictionary[tuple[VectorizerName, bytes], Array] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class EncodedBitmaps:
    """A fitted vectorizer and the vectors of its training examples."""

    vectorizer: VectorizerName
    projection: Projection | None
    vectors: Array  # (n, dimensions)


class Vectorizer(Protocol):
    def normalize_bitmaps(self, bitmaps: BoolArray) -> Array:
        """Map `bitmaps` (n, 32, 32) to normalized images (n, side, side) with values 0 to 1."""

    def extract_features(self, bitmaps: BoolArray) -> Array:
        """Map `bitmaps` (n, 32, 32) to features (n, features)."""

    def fit(self, features: Array, y: IntArray, progress: ProgressCallback) -> Projection | None:
        """Return the fitted projection, or None if `features` are used as vectors directly."""


VECTORIZERS: dict[VectorizerName, Vectorizer] = {
    VectorizerName.PIXELS: PixelVectorizer(),
    VectorizerName.CENTERED: CenteredVectorizer(),
    VectorizerName.STROKES: StrokeVectorizer(),
}


def extract_features(
    name: VectorizerName, packed: Array, progress: ProgressCallback = ignore_progress
) -> Array:
    """Map `packed` bitmaps (n, 128) to read-only features (n, features). n must be at least 1.

    Calls with equal arguments share one array for as long as it is referenced.
    """
    key = name, hashlib.sha256(np.ascontiguousarray(packed).data).digest()
    if (shared := _shared_features.get(key)) is not None:
        return shared
    for chunk in iter_chunks(len(packed), _CHUNK_SIZE, progress):
        rows = VECTORIZERS[name].extract_features(unpack_bitmaps(packed[chunk]))
        if not chunk.start:
            features = allocate_array((len(packed), rows.shape[1]), rows.dtype)
        features[chunk] = rows
    features.flags.writeable = False
    return _shared_features.setdefault(key, features)


def project_features(
    projection: Projection | None, features: Array, progress: ProgressCallback = ignore_progress
) -> Array:
    return features if projection is None else projection.transform(features, progress)


def encode_bitmaps(
    name: VectorizerName, features: Array, y: IntArray, progress: ProgressCallback = ignore_progress
) -> EncodedBitmaps:
    projection = VECTORIZERS[name].fit(features, y, scale_progress(progress, 0, 0.7))
    return EncodedBitmaps(
        name, projection, project_features(projection, features, scale_progress(progress, 0.7, 1))
    )
