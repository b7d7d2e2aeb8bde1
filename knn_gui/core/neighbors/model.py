"""The fitted kNN model: preprocessing, training vectors and search index."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_gui.core.allocation import allocate_array, concatenate_rows
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.search.index import SearchIndex
from knn_gui.core.neighbors.search.ranking import NeighborBlock, sort_candidates
from knn_gui.core.parameters import KNNParameters, TieRule
from knn_gui.core.preprocessing.projection import Projection
from knn_gui.core.preprocessing.tabular import TablePreprocessor
from knn_gui.core.preprocessing.vectorizers import (
    encode_bitmaps,
    extract_features,
    project_features,
)
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks, scale_progress

NO_EXCLUSIONS = np.empty((1, 0), dtype=np.intp)
_VALUES_PER_CHUNK = 1 << 18


def get_default_tie_rule(dataset_type: DatasetType) -> TieRule:
    """Return `BOOK` for bitmaps, else `ALL`: the order of equal table rows must not matter."""
    return TieRule.BOOK if dataset_type is DatasetType.BITMAPS else TieRule.ALL


def rank_labels(classes: Sequence[str]) -> IntArray:
    """Return each sorted class's rank in scikit-learn's order: numeric if all are numbers."""
    with suppress(ValueError):
        numbers = np.array([float(name) for name in classes])
        if np.isfinite(numbers).all() and "_" not in "".join(classes):  # float() accepts 1_0
            return np.argsort(numbers, kind="stable").argsort()
    return np.arange(len(classes))


class KNNModel:
    """An immutable, thread-safe fitted model. It is independent of k, weights and tie rule.

    Indices refer to `dataset`, even if some examples are held out of training.
    """

    def __init__(
        self,
        dataset: Dataset,
        params: KNNParameters,
        held_out: IntArray | None = None,
        features: Array | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        """Fit on `dataset` without the indices `held_out`.

        `features` is the precomputed result of `extract_features` for all bitmaps, if available.
        """
        self.dataset = dataset
        self.vectorizer = params.vectorizer
        all_indices = np.arange(len(dataset))
        self.train_indices: IntArray = (
            all_indices if held_out is None else np.delete(all_indices, held_out)
        )
        self.preprocessor: TablePreprocessor | None = None
        self.projection: Projection | None = None
        if dataset.dataset_type is DatasetType.BITMAPS:
            self.vectors = self._fit_bitmaps(features, scale_progress(progress, 0, 0.9))
            self.metric = DistanceMetric.create_unscaled(params.metric, self.vectors.shape[1])
        else:
            rows = self._select_train_rows(dataset.X, progress)
            self.preprocessor = dataset.fit_preprocessor(
                rows, params, scale_progress(progress, 0, 0.8)
            )
            self.vectors = self.preprocessor.transform(rows, scale_progress(progress, 0.8, 0.9))
            self.metric = self.preprocessor.metric
        self.search_index = SearchIndex(self.vectors, self.metric, scale_progress(progress, 0.9, 1))

    def __len__(self) -> int:
        return len(self.train_indices)

    def transform(self, X: Array, progress: ProgressCallback = ignore_progress) -> Array:
        """Transform rows in the format of `Dataset.X` into vectors of shape (n, dimensions)."""
        if self.preprocessor is not None:
            return self.preprocessor.transform(X, progress)
        return project_features(self.projection, extract_features(self.vectorizer, X, progress))

    def get_vectors(self, indices: IntArray) -> Array:
        """Return the vectors at the dataset indices `indices`, which must be in `train_indices`."""
        return np.asarray(self.vectors[np.searchsorted(self.train_indices, indices)])

    def filter_train_indices(self, indices: Collection[int]) -> IntArray:
        """Return the `indices` that are in `train_indices`, as an `excluded` array of one row."""
        if not len(indices):
            return NO_EXCLUSIONS
        requested = np.array(sorted(set(indices)), dtype=np.intp)
        found = self.train_indices.take(self.train_indices.searchsorted(requested), mode="clip")
        return requested[np.newaxis, found == requested]

    def iter_neighbor_blocks(
        self,
        vectors: Array,
        neighbor_count: int,
        ties: TieRule,
        excluded: IntArray = NO_EXCLUSIONS,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[NeighborBlock]:
        """Yield the blocks of `SearchIndex.iter_neighbor_blocks`, with dataset indices.

        `excluded` holds training examples to skip: one row for all queries, or one row per query.
        """
        fetch_count = neighbor_count + excluded.shape[1]
        for rows, positions, distances in self.search_index.iter_neighbor_blocks(
            vectors, fetch_count, ties, progress
        ):
            block = NeighborBlock(rows, self.train_indices[positions], distances)
            if excluded.size:
                for skipped in excluded.take(rows, axis=0, mode="clip").T:
                    distances[block.indices == skipped[:, np.newaxis]] = np.inf
                block = sort_candidates(block, neighbor_count, ties)
            yield block

    def kneighbors(
        self, vectors: Array, neighbor_count: int, progress: ProgressCallback = ignore_progress
    ) -> tuple[IntArray, FloatArray]:
        """Return dataset indices and distances, each (queries, min(neighbor_count, len(self)))."""
        positions, distances = self.search_index.kneighbors(
            vectors, min(neighbor_count, len(self)), progress
        )
        return self.train_indices[positions], distances

    @cached_property
    def class_sizes(self) -> Array:
        """The number of training examples per class."""
        return np.bincount(self.dataset.y[self.train_indices], minlength=len(self.dataset.classes))

    @cached_property
    def label_ranks(self) -> IntArray:
        return rank_labels(self.dataset.classes)

    def _select_train_rows(self, values: Array, progress: ProgressCallback) -> Array:
        if len(self) == len(self.dataset):
            return values
        selected = allocate_array((len(self), values.shape[1]), values.dtype)
        for chunk in iter_chunks(
            len(self), _VALUES_PER_CHUNK // values.shape[1], lambda _: progress(0)
        ):
            selected[chunk] = values.take(self.train_indices[chunk], axis=0)
        return selected

    def _fit_bitmaps(self, features: Array | None, progress: ProgressCallback) -> Array:
        dataset = self.dataset
        cached = self.dataset.cached_encoding
        cached_count = len(cached.vectors) if cached else 0
        # The cached encoding is valid only if none of its examples is held out.
        if (
            cached
            and cached.vectorizer is self.vectorizer
            and self.train_indices.searchsorted(cached_count) == cached_count
        ):
            self.projection = cached.projection
            added = dataset.X[self.train_indices[cached_count:]]
            if not len(added):
                return cached.vectors
            return concatenate_rows([cached.vectors, self.transform(added, progress)])
        if features is None:
            features = extract_features(
                self.vectorizer, dataset.X, scale_progress(progress, 0, 0.8)
            )
        encoding = encode_bitmaps(
            self.vectorizer,
            self._select_train_rows(features, scale_progress(progress, 0.8, 1)),
            dataset.y[self.train_indices],
            scale_progress(progress, 0.8, 1),
        )
        self.projection = encoding.projection
        return encoding.vectors


@dataclass(frozen=True, eq=False)
class Neighbors:
    """One query's neighbors, nearest first. Only the first `neighbor_count` vote."""

    model: KNNModel
    query: Array  # in the format of a row of `Dataset.X`
    vector: Array  # `query` after `model.transform`
    indices: IntArray  # dataset indices
    distances: FloatArray
    neighbor_count: int  # above k with ties for the k-th rank; below k with too few examples
    excluded: IntArray  # dataset indices of training examples that the search skipped

    @property
    def dataset(self) -> Dataset:
        return self.model.dataset

    @property
    def is_boundary_tied(self) -> bool:
        """Whether the last voting neighbor and the next neighbor are equidistant."""
        boundary_distances = self.distances[self.neighbor_count - 1 :]
        return len(boundary_distances) > 1 and bool(boundary_distances[0] == boundary_distances[1])
