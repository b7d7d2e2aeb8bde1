"""Selection of labeled examples as queries, each held out of the model that predicts it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query, Task
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import Partition, get_default_split, split_dataset
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import QueryResult, predict_queries
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback, iter_chunks

# Returns the page's model, fitted with the given dataset indices held out.
type ModelFactory = Callable[[tuple[int, ...]], KNNModel]

_CHUNK_SIZE = 64
_NARROW_VOTE_MARGIN = 1 / 3 + 1e-9  # max lead over the runner-up, as a vote fraction; includes 2:1
_LARGE_RESIDUAL_FRACTION = 0.15  # of the target's range
# Up to these dataset sizes, refitting the model for each sample causes no noticeable delay.
_MAX_ROWS_TO_REFIT = 20_000
_MAX_BITMAPS_TO_REFIT = 500


class SampleCriterion(Enum):
    ANY = auto()
    NARROW_VOTE = auto()
    MISCLASSIFIED = auto()


class SamplePicker:
    """A cursor over a dataset's test set, or else its folds, in random order. Not thread-safe.

    Each search resumes after the previous sample, so one fold's model is reused for many samples.
    For a small dataset, only the sample and its duplicates are held out, where possible.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._partition: Partition | None = None
        # The test indices in iteration order, and the fold of each.
        self._rows = np.empty(0, dtype=np.intp)
        self._fold_indices = np.empty(0, dtype=np.intp)
        self._next_position = 0

    def pick_sample(
        self,
        dataset: Dataset,
        params: KNNParameters,
        criterion: SampleCriterion,
        get_model: ModelFactory,
        progress: ProgressCallback,
    ) -> Query | None:
        """Return the next example that matches `criterion` as a query, or None if none does."""
        try:
            partition = self._get_partition(dataset, params.excluded_columns, progress)
        except InputError:  # there are too few examples to hold one out
            return None
        test_set = partition.test_set

        def filter_positions(positions: IntArray, held_out: tuple[int, ...]) -> list[int]:
            rows = self._rows[positions]
            if criterion is SampleCriterion.ANY:
                return list(positions)
            query_results = predict_queries(get_model(held_out), params, test_set.X[rows])
            candidates = zip(positions, query_results, map(test_set.get_label, rows), strict=True)
            return [
                position
                for position, query_result, true_label in candidates
                if _matches_criterion(criterion, query_result, true_label)
            ]

        def create_query(position: int, held_out: tuple[int, ...]) -> Query:
            self._next_position = position + 1
            row = int(self._rows[position])
            return Query(test_set.X[row], test_set.get_label(row), held_out)

        fallback = None
        for positions, held_out in self._iter_batches(partition, criterion, progress):
            for position in filter_positions(positions, held_out):
                if test_set is not dataset or not _is_fast_to_fit(dataset):
                    return create_query(position, held_out)
                progress(0)
                minimal_held_out = tuple(
                    partition.duplicates.expand_held_out(self._rows[[position]]).tolist()
                )
                if filter_positions(np.array([position]), minimal_held_out):
                    return create_query(position, minimal_held_out)
                fallback = fallback or (position, held_out)
        return fallback and create_query(*fallback)

    def _get_partition(
        self, dataset: Dataset, excluded_columns: frozenset[int], progress: ProgressCallback
    ) -> Partition:
        cached = self._partition
        if (
            cached
            and cached.dataset is dataset
            and cached.split.excluded_columns == excluded_columns
        ):
            return cached
        seed = int(self._rng.integers(1 << 32))
        split = replace(get_default_split(dataset), seed=seed, excluded_columns=excluded_columns)
        self._partition = partition = split_dataset(dataset, split, progress)
        parts = [self._rng.permutation(fold.test_indices) for fold in partition.folds]
        self._rows = np.concatenate(parts)
        self._next_position = 0
        self._fold_indices = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return partition

    def _iter_batches(
        self, partition: Partition, criterion: SampleCriterion, progress: ProgressCallback
    ) -> Iterator[tuple[IntArray, tuple[int, ...]]]:
        """Yield `(positions, held_out)`: a chunk of the iteration order and its fold's hold-out."""
        test_set = partition.test_set
        positions = np.roll(np.arange(len(self._rows)), -self._next_position)
        if test_set.dataset_type is not DatasetType.BITMAPS:
            # Skip incomplete rows: in a query, a missing value excludes its column.
            is_complete = ~np.asarray(np.isnan(test_set.X).any(axis=1))[self._rows[positions]]
            positions = (
                positions
                if criterion is SampleCriterion.ANY and not is_complete.any()
                else positions[is_complete]
            )
        if not len(positions):
            return
        done_count = 0
        fold_starts = np.flatnonzero(np.diff(self._fold_indices[positions])) + 1
        for fold_positions in np.split(positions, fold_starts):
            fold = partition.folds[self._fold_indices[fold_positions[0]]]
            held_out = tuple(fold.held_out.tolist())
            for chunk in iter_chunks(len(fold_positions), _CHUNK_SIZE):
                progress((done_count + chunk.start) / len(positions))
                yield fold_positions[chunk], held_out
            done_count += len(fold_positions)


def _is_fast_to_fit(dataset: Dataset) -> bool:
    is_bitmaps = dataset.dataset_type is DatasetType.BITMAPS
    return len(dataset) <= (_MAX_BITMAPS_TO_REFIT if is_bitmaps else _MAX_ROWS_TO_REFIT)


def _matches_criterion(
    criterion: SampleCriterion, query_result: QueryResult, true_label: str
) -> bool:
    if query_result.dataset.task is Task.REGRESSION:
        # MISCLASSIFIED means a large residual, and NARROW_VOTE a wide range of neighbor targets.
        low, high = query_result.dataset.target_range
        residual = abs(float(query_result.prediction.label) - float(true_label))
        deviation = (
            residual
            if criterion is SampleCriterion.MISCLASSIFIED
            else np.ptp(query_result.labels[: query_result.neighbor_count]) / 2
        )
        return bool(deviation > _LARGE_RESIDUAL_FRACTION * (high - low))
    vote = query_result.classification
    if criterion is SampleCriterion.MISCLASSIFIED:
        return vote.label != true_label
    second, first = np.sort(np.append(vote.vote_totals, 0))[-2:]
    return bool(first - second <= _NARROW_VOTE_MARGIN * vote.vote_totals.sum())
