"""Supervised reduction of bitmap features to `OUTPUT_DIMENSIONS` dimensions.

The method is nonparametric discriminant analysis. It maximizes the scatter between each example and
its nearest neighbors of other classes, relative to that of its nearest neighbors of the same class.
Class means span at most class_count - 1 dimensions, whereas neighbor differences cover every part
of a shape, so a class that is added after fitting remains separable.
"""

from dataclasses import dataclass

import numpy as np

from knn_gui.core.allocation import allocate_array
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks, scale_progress

OUTPUT_DIMENSIONS = 48
VECTOR_STEP = 2.0**-9  # quantization step of the output vectors

_MATRIX_STEP = 2.0**-30
_SAMPLE_SIZE = 4000
_SAME_CLASS_NEIGHBORS = 5
_OTHER_CLASS_NEIGHBORS = 3
_RIDGE = 0.3
# In feature units. Scatter grows with the sample size, so these two affect only small datasets.
_MIN_RIDGE = 150.0  # prevents overfitting to a few examples
_FILLER_STD = 3.0
_FIT_CHUNK_SIZE = 256
_TRANSFORM_CHUNK_SIZE = 256


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted projection from bitmap features to vectors."""

    center: FloatArray  # (features,) integer-valued
    matrix: FloatArray  # (features, dimensions)

    def transform(self, features: Array, progress: ProgressCallback = ignore_progress) -> Array:
        """Map integer `features` (n, features) to float32 vectors (n, dimensions)."""
        vectors = allocate_array((len(features), self.matrix.shape[1]), np.float32)
        for chunk in iter_chunks(len(features), _TRANSFORM_CHUNK_SIZE, progress):
            # Sums of integers times multiples of _MATRIX_STEP are exact in any order, so a
            # bitmap's vector does not depend on its batch.
            projected = (features[chunk] - self.center) @ self.matrix
            vectors[chunk] = _quantize_values(scale_to_sqrt_norm(projected), VECTOR_STEP)
        return vectors


def fit_projection(
    features: Array, y: IntArray, progress: ProgressCallback = ignore_progress
) -> Projection:
    """Fit a projection on a seeded sample of `features`, which needs at least one row."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(features))[:_SAMPLE_SIZE]
    sample = allocate_array((len(rows), features.shape[1]), np.float32)
    sample[:] = features[rows]
    within, between = _compute_scatter_matrices(sample, y[rows], scale_progress(progress, 0, 0.9))
    # Random directions give the projection full rank when there are few examples.
    filler = rng.normal(0, _FILLER_STD, (OUTPUT_DIMENSIONS, len(within)))
    between += filler.T @ filler
    matrix = _compute_discriminants(within, between, scale_progress(progress, 0.9, 1))
    # Include one blank bitmap in the mean, so that a single example does not map to the origin.
    center = np.rint(sample.sum(axis=0, dtype=np.float64) / (len(sample) + 1))
    centered = allocate_array((len(sample) + len(filler), len(center)), np.float64)
    np.subtract(sample, center, out=centered[: len(sample)])
    centered[len(sample) :] = filler
    projected = centered @ matrix
    rms_norm = np.sqrt(np.square(projected).sum() / len(sample))
    return create_quantized_projection(center, matrix / rms_norm)


def create_quantized_projection(center: FloatArray, matrix: FloatArray) -> Projection:
    """Return a projection with `matrix` quantized, so that products with it are exact."""
    return Projection(center, _quantize_values(matrix, _MATRIX_STEP))


def scale_to_sqrt_norm(vectors: Array) -> Array:
    """Scale each row of `vectors` so that its norm becomes the square root of its original norm.

    Scribbles project near the origin, which is close to all classes. This moves them outward.
    """
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.sqrt(np.where(norms > 0, norms, 1)))


def _compute_scatter_matrices(
    sample: Array, y: IntArray, progress: ProgressCallback
) -> tuple[FloatArray, FloatArray]:
    """Return the within-class and between-class nearest-neighbor scatter matrices."""
    scatter_matrices = allocate_array((2, sample.shape[1], sample.shape[1]), np.float64)
    scatter_matrices.fill(0)
    within, between = scatter_matrices
    half_squares = np.square(sample, out=allocate_array(sample.shape, sample.dtype)).sum(1) / 2
    buffers = allocate_array((2, min(_FIT_CHUNK_SIZE, len(sample)), len(sample)), sample.dtype)
    for chunk in iter_chunks(len(sample), _FIT_CHUNK_SIZE, progress):
        rows = sample[chunk]
        same_class, other_class = buffers[:, : len(rows)]  # similarities
        np.matmul(rows, sample.T, out=same_class)
        same_class -= half_squares
        np.fill_diagonal(same_class[:, chunk], -np.inf)
        other_class[:] = same_class
        np.putmask(same_class, y[chunk, np.newaxis] != y, -np.inf)
        np.putmask(other_class, y[chunk, np.newaxis] == y, -np.inf)
        within += _compute_scatter_matrix(rows, sample, same_class, _SAME_CLASS_NEIGHBORS)
        between += _compute_scatter_matrix(rows, sample, other_class, _OTHER_CLASS_NEIGHBORS)
    return within, between


def _compute_scatter_matrix(rows: Array, sample: Array, similarity: Array, count: int) -> Array:
    """Return the scatter matrix of `rows` about their `count` most similar rows of `sample`.

    This modifies `similarity` in place.
    """
    row_indices = np.arange(len(rows))
    differences = []
    for _ in range(count):
        closest = similarity.argmax(axis=1)
        is_found = np.isfinite(similarity[row_indices, closest])
        differences.append(rows[is_found] - sample[closest[is_found]])
        similarity[row_indices, closest] = -np.inf
    stacked = np.concatenate(differences)
    return np.asarray(stacked.T @ stacked / count)


def _compute_discriminants(
    within: FloatArray, between: FloatArray, progress: ProgressCallback
) -> FloatArray:
    """Return the directions that maximize `between` / `within`, scaled by the ratio's root."""
    ridge = _RIDGE * np.diagonal(within).mean() + _MIN_RIDGE**2
    whitening, whitened = allocate_array((2, *within.shape), np.float64)
    whitening[:] = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(within))))
    progress(0.5)
    ratios, axes = np.linalg.eigh(np.matmul(whitening @ between, whitening.T, out=whitened))
    best = np.argsort(-ratios)[:OUTPUT_DIMENSIONS]
    return np.asarray(whitening.T @ axes[:, best] * np.sqrt(ratios[best]))


def _quantize_values(values: FloatArray, step: float) -> FloatArray:
    return np.asarray(np.rint(values / step) * step)
