"""A two-dimensional t-SNE embedding of the training examples.

It is for visualization only. No reported distance or prediction depends on it.
"""

from dataclasses import dataclass

import numpy as np

from knn_gui.core.allocation import allocate_array
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks, scale_progress

_MAX_LANDMARKS = 900  # examples optimized by t-SNE, whose time is quadratic in this
_MAX_POINTS = 4000  # total examples; non-landmarks are interpolated from their nearest landmarks
_NEIGHBOR_COUNT = 20
_ANCHOR_COUNT = 5
_ITERATIONS = 260
_EXAGGERATION_ITERATIONS = 70


@dataclass(frozen=True, eq=False)
class TSNEEmbedding:
    model: KNNModel
    indices: IntArray  # dataset indices of the plotted examples, in random order, landmarks first
    points: FloatArray  # (indices, 2), centered on the origin
    landmarks: SearchIndex

    def embed_examples(self, indices: IntArray) -> FloatArray:
        """Return the 2D positions of any training examples `indices`, plotted or not."""
        return _embed_vectors(
            self.landmarks, self.points[:_MAX_LANDMARKS], self.model.get_vectors(indices)
        )


def fit_tsne(
    model: KNNModel,
    previous: TSNEEmbedding | None = None,
    progress: ProgressCallback = ignore_progress,
) -> TSNEEmbedding:
    """Fit the embedding. Initializing from `previous` preserves the positions of the clusters."""
    # An example's key is stable under appends, so adding one barely changes the sample.
    random_keys = np.random.default_rng(0).random(len(model.dataset))[model.train_indices]
    indices = model.train_indices[np.argsort(random_keys)[:_MAX_POINTS]]
    vectors = model.get_vectors(indices)
    landmarks = SearchIndex(vectors[:_MAX_LANDMARKS], model.metric)
    initial_points = np.random.default_rng(0).normal(size=(len(indices[:_MAX_LANDMARKS]), 2))
    if previous is not None:
        _, new, old = np.intersect1d(
            indices[:_MAX_LANDMARKS], previous.indices, return_indices=True
        )
        initial_points[new] += 10 * previous.points[old] / (previous.points.std() or 1)
    affinities = _compute_affinities(landmarks, vectors[:_MAX_LANDMARKS])
    points = _optimize_embedding(affinities, initial_points, scale_progress(progress, 0, 0.9))
    chunks = iter_chunks(len(vectors), 500, scale_progress(progress, 0.9, 1))
    embedded = np.concatenate(
        [_embed_vectors(landmarks, points, vectors[chunk]) for chunk in chunks]
    )
    return TSNEEmbedding(model, indices, embedded, landmarks)


def interpolate_position(points: FloatArray, distances: FloatArray) -> FloatArray:
    """Return the mean of `points`, shape (..., neighbors, 2), weighted by inverse `distances`."""
    similarity = (distances.min(axis=-1, keepdims=True) + 1e-30) / (distances + 1e-30)
    weights = similarity[..., np.newaxis] ** 8  # high-dimensional distances differ little
    return np.asarray((points * weights).sum(axis=-2) / weights.sum(axis=-2))


def _embed_vectors(landmarks: SearchIndex, points: FloatArray, vectors: Array) -> FloatArray:
    nearest, distances = landmarks.kneighbors(vectors, min(_ANCHOR_COUNT, len(points)))
    return interpolate_position(points[nearest], distances)


def _compute_affinities(index: SearchIndex, vectors: Array) -> Array:
    """Return the symmetric affinity matrix, shape (n, n), nonzero only for near neighbors."""
    size = len(vectors)
    nearest, _ = index.kneighbors(vectors, min(_NEIGHBOR_COUNT + 1, size // 3 + 2, size))
    affinities, symmetric = allocate_array((2, size, size), np.float32)
    affinities.fill(0)
    rank_weights = 1 / np.sqrt(1 + np.arange(nearest.shape[1]))
    affinities[np.arange(size)[:, np.newaxis], nearest] = rank_weights
    np.fill_diagonal(affinities, 0)
    np.add(affinities, affinities.T, out=symmetric)
    symmetric /= max(2 * float(affinities.sum()), 1)
    return np.asarray(symmetric)


def _optimize_embedding(
    affinities: Array, initial_points: FloatArray, progress: ProgressCallback
) -> FloatArray:
    """Minimize the t-SNE objective by gradient descent with momentum. Return centered points."""
    points = (initial_points / (initial_points.std() or 1)).astype(np.float32)
    velocity = np.zeros_like(points)
    ones = np.ones((len(points), 1), dtype=np.float32)
    kernel, forces = allocate_array((2, *affinities.shape), np.float32)
    for iteration in range(_ITERATIONS):
        progress(iteration / _ITERATIONS)
        squares = np.square(points).sum(axis=1, keepdims=True)
        # One product gives 1 + the squared distance, for every pair.
        factors = np.hstack([-2 * points, squares + 1, ones])
        np.matmul(factors, np.hstack([points, ones, squares]).T, out=kernel)
        np.reciprocal(kernel, out=kernel)
        np.fill_diagonal(kernel, 0)
        # Early exaggeration strengthens the attraction, so that clusters form first.
        exaggeration = 6 if iteration < _EXAGGERATION_ITERATIONS else 1
        np.multiply(kernel, -1 / (exaggeration * max(float(kernel.sum()), 1e-30)), out=forces)
        forces += affinities
        forces *= kernel
        sums = forces @ np.hstack([points, ones])
        gradient = sums[:, 2:] * points - sums[:, :2]
        velocity = 0.8 * velocity - len(points) * gradient
        points += velocity
    return np.asarray(points - points.mean(axis=0), dtype=np.float64)
