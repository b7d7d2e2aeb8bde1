"""Candidate selection with a k-d tree."""

import numpy as np
lazy from scipy.spatial import cKDTree

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.neighbors.search.embedding import Embedding
from knn_gui.core.parallel import THREAD_COUNT
from knn_gui.core.progress import ProgressCallback, iter_chunks

_VALUES_PER_CHUNK = 1 << 16


class KDTreeSearch:
    """A scipy k-d tree over the embedded examples.

    Used for large batches on tables with few columns, such as evaluating 100,000 rows.
    """

    def __init__(self, vectors: Array, embedding: Embedding, progress: ProgressCallback) -> None:
        self._embedding = embedding
        points = np.empty((len(vectors), embedding.width))
        for chunk in iter_chunks(len(vectors), _VALUES_PER_CHUNK // embedding.width, progress):
            points[chunk] = embedding.embed_vectors(vectors[chunk])
        self._tree = cKDTree(points, balanced_tree=False, compact_nodes=False)

    def select_candidates(
        self, points: FloatArray, neighbor_count: int
    ) -> tuple[IntArray, FloatArray]:
        """Return the positions of each point's `neighbor_count` neighbors, and the next distance.

        The positions are ascending, shape (points, neighbor_count). The distance is that of the
        nearest example that was not selected, shape (points,).
        """
        result = self._tree.query(
            points, neighbor_count + 1, p=self._embedding.power, workers=THREAD_COUNT
        )
        distances, positions = map(np.asarray, result)
        return np.sort(positions[:, :-1], axis=1), np.asarray(distances[:, -1], np.float64)
