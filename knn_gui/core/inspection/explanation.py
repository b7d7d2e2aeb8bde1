"""Intermediate values that explain a prediction: features, distance terms and a histogram."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.knn import is_nonzero
from knn_gui.core.neighbors.model import Neighbors
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import Metric, VectorizerName
from knn_gui.core.preprocessing.strokes import get_direction_maps
from knn_gui.core.preprocessing.vectorizers import VECTORIZERS
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks

MAX_ROWS_SHOWN_IN_FULL = 30
_LEADING_ROW_COUNT = 4
_MAX_NEAREST_ROWS = 17

_HISTOGRAM_BINS = 30
_VALUES_PER_CHUNK = 1 << 17


@dataclass(frozen=True, eq=False)
class BitmapFeatures:
    """The intermediate results of vectorizing one bitmap."""

    image: Array  # (side, side), 0 to 1
    directions: Array | None  # (8, grid, grid); only for the strokes vectorizer
    vector: Array


@dataclass(frozen=True, eq=False)
class NeighborComparison:
    query_result: QueryResult
    rank: int  # zero-based
    vector: Array  # of the neighbor
    terms: FloatArray  # each feature's contribution to the distance
    has_zero_vector: bool  # if true, the cosine distance is 1 by definition, regardless of `terms`
    features: tuple[BitmapFeatures, BitmapFeatures] | None  # query and neighbor; bitmaps only

    @property
    def index(self) -> int:
        return int(self.query_result.indices[self.rank])

    @property
    def distance(self) -> float:
        return float(self.query_result.distances[self.rank])


@dataclass(frozen=True, eq=False)
class Walkthrough:
    """The examples of the Steps panel: all of a small dataset, else the first and the nearest."""

    query_result: QueryResult
    features: BitmapFeatures | None
    example_count: int
    indices: IntArray  # ascending dataset indices
    distances: FloatArray
    order: IntArray  # positions in `indices`, nearest first
    ranked_count: int  # `order[:ranked_count]` are the nearest examples of the whole dataset


def get_query_features(query_result: QueryResult) -> BitmapFeatures:
    return _get_bitmap_features(
        query_result.model.vectorizer, query_result.query, query_result.vector
    )


def compare_with_neighbor(query_result: QueryResult, rank: int) -> NeighborComparison:
    model = query_result.model
    metric = query_result.model.metric
    vector = model.get_vectors(query_result.indices[rank : rank + 1])[0]
    features = None
    if model.preprocessor is None:
        bitmap = query_result.dataset.X[query_result.indices[rank]]
        features = (
            get_query_features(query_result),
            _get_bitmap_features(model.vectorizer, bitmap, vector),
        )
    has_zero = not (is_nonzero(vector, metric) and is_nonzero(query_result.vector, metric))
    has_zero_vector = metric.name is Metric.COSINE and has_zero
    terms = _compute_distance_terms(
        metric,
        vector.astype(np.float64),
        metric.clip_queries(query_result.vector.astype(np.float64)),
    )
    return NeighborComparison(query_result, rank, vector, terms, has_zero_vector, features)


def create_walkthrough(query_result: QueryResult, excluded: tuple[int, ...]) -> Walkthrough:
    model = query_result.model
    indices = model.train_indices[~np.isin(model.train_indices, excluded)]
    count = ranked_count = len(indices)
    if count > MAX_ROWS_SHOWN_IN_FULL:
        ranked_count = min(
            query_result.neighbor_count + 3, _MAX_NEAREST_ROWS, len(query_result.indices)
        )
        indices = np.union1d(indices[:_LEADING_ROW_COUNT], query_result.indices[:ranked_count])
    distances = model.metric.compute_distances(model.get_vectors(indices), query_result.vector)
    features = get_query_features(query_result) if model.preprocessor is None else None
    order = knn.sort_by_distance(distances)
    return Walkthrough(query_result, features, count, indices, distances, order, ranked_count)


def _compute_distance_terms(
    metric: DistanceMetric, example: FloatArray, query: FloatArray
) -> FloatArray:
    """Return each feature's term of the distance or, for a custom metric, its difference."""
    if metric.name is Metric.COSINE:
        return knn.compute_cosine_terms(example, query, metric)
    differences = knn.compute_differences(example, query, metric)
    return np.square(differences) if metric.name is Metric.EUCLIDEAN else differences


def _get_bitmap_features(name: VectorizerName, packed: Array, vector: Array) -> BitmapFeatures:
    return BitmapFeatures(*_compute_feature_images(name, packed.tobytes()), vector)


@lru_cache(maxsize=8)  # two views show the query, and successive queries often share a neighbor
def _compute_feature_images(name: VectorizerName, packed: bytes) -> tuple[Array, Array | None]:
    vectorizer = VECTORIZERS[name]
    bitmaps = unpack_bitmaps(np.frombuffer(packed, np.uint8)[np.newaxis])
    directions = None
    if name is VectorizerName.STROKES:
        directions = get_direction_maps(vectorizer.extract_features(bitmaps))[0]
    return vectorizer.normalize_bitmaps(bitmaps)[0], directions


@dataclass(frozen=True, eq=False)
class DistanceHistogram:
    counts: IntArray  # examples per equal-width bin, from 0 to `max_distance`
    min_distance: float
    max_distance: float

    @property
    def ratio(self) -> float:
        """`min_distance / max_distance`, or 1 if both are 0."""
        return self.min_distance / self.max_distance if self.max_distance else 1.0


def compute_distance_histogram(
    neighbors: Neighbors, progress: ProgressCallback = ignore_progress
) -> DistanceHistogram:
    """Return the histogram of the query's distances to all non-excluded training examples."""
    model = neighbors.model
    distances = np.empty(len(neighbors.model))
    for chunk in iter_chunks(
        len(model), _VALUES_PER_CHUNK // max(1, len(neighbors.vector)), progress
    ):
        distances[chunk] = model.metric.compute_distances(model.vectors[chunk], neighbors.vector)
    distances = np.delete(distances, model.train_indices.searchsorted(neighbors.excluded))
    min_distance = float(distances.min())
    max_distance = float(distances.max())
    counts, _ = np.histogram(distances / (max_distance or 1), _HISTOGRAM_BINS, (0, 1))
    return DistanceHistogram(counts, min_distance, max_distance)
