"""Prediction results, and batch classification and regression from neighbor labels."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors import voting
from knn_gui.core.neighbors.model import KNNModel, Neighbors
from knn_gui.core.neighbors.search.ranking import PAIRS_PER_BLOCK, NeighborBlock
from knn_gui.core.parameters import MAJORITY_THRESHOLD, KNNParameters
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.core.row_hashing import find_unique_rows


@dataclass(frozen=True, eq=False)
class ClassificationResult:
    """The result of one vote. Classes are indices into `Dataset.classes`."""

    winner: int
    label: str  # the class name of `winner`
    vote_totals: FloatArray  # (classes,)
    tie_break: TieBreak
    weights: FloatArray  # (neighbor_count,) vote weights

    @property
    def is_tied(self) -> bool:
        return self.tie_break is not TieBreak.NONE

    def get_tally(self) -> list[tuple[int, float]]:
        """Return (class, total) for each class with votes: the winner, then by descending total."""
        entries = [entry for entry in enumerate(self.vote_totals.tolist()) if entry[1] > 0]
        return sorted(entries, key=lambda entry: (entry[0] != self.winner, -entry[1]))


@dataclass(frozen=True, eq=False)
class RegressionResult:
    """A regression prediction: the weighted mean of the neighbors' target values."""

    value: float
    weights: FloatArray  # (neighbor_count,)

    @property
    def label(self) -> str:
        """`value` as round-trip text, in the format of `Dataset.get_label`."""
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class BatchPredictions:
    """The predictions for a batch of queries."""

    values: Array  # (queries,) class indices or regression values
    vote_totals: FloatArray  # (queries, classes); for regression, (queries, 1)
    tie_breaks: IntArray  # (queries,) values of TieBreak

    def get_vote_fractions(self, classes: IntArray | int) -> FloatArray:
        """Return each query's vote fraction for `classes`: one class, or one per query."""
        vote_totals = self.vote_totals
        return np.asarray(
            vote_totals[np.arange(len(vote_totals)), classes] / vote_totals.sum(axis=1)
        )

    def get_result(
        self, row: int, dataset: Dataset, weights: FloatArray
    ) -> ClassificationResult | RegressionResult:
        value = self.values.item(row)
        if dataset.task is Task.REGRESSION:
            return RegressionResult(value, weights)
        rule = TieBreak(self.tie_breaks.item(row))
        return ClassificationResult(
            value, dataset.classes[value], self.vote_totals[row], rule, weights
        )


def get_binary_classes(dataset: Dataset) -> tuple[int, int] | None:
    """Return the two classes that have examples, or None if there are not exactly two."""
    present = np.flatnonzero(dataset.count_classes()).tolist()
    return (present[0], present[1]) if len(present) == 2 else None


def get_threshold_classes(dataset: Dataset, params: KNNParameters) -> tuple[int, int] | None:
    """Return the two classes that `params.threshold` separates, or None for a majority vote."""
    return None if params.threshold == MAJORITY_THRESHOLD else get_binary_classes(dataset)


def apply_threshold(
    winners: IntArray, fractions: FloatArray, threshold: float, classes: tuple[int, int]
) -> IntArray:
    """Return the predictions at `threshold`.

    `winners` are the majority predictions, and `fractions` the vote fractions of `classes[1]`.
    """
    if threshold == MAJORITY_THRESHOLD:
        return winners
    return np.where(knn.meets_threshold(fractions, threshold), classes[1], classes[0])


def predict_block(
    model: KNNModel,
    params: KNNParameters,
    block: NeighborBlock,
    labels: Array,
    weights: FloatArray,
    excluded: IntArray,
) -> BatchPredictions:
    """Predict each query of `block`, whose `indices` index into `labels`.

    `excluded` is as in `KNNModel.iter_neighbor_blocks`.
    """
    dataset = model.dataset
    voting_columns = slice(weights.shape[1])
    labels = labels[block.indices[:, voting_columns]]
    class_count = len(dataset.classes)
    tie_breaks = np.zeros(len(labels), dtype=np.intp)
    if dataset.task is Task.REGRESSION:
        return BatchPredictions(
            knn.compute_average(labels, weights), np.ones((len(labels), 1)), tie_breaks
        )
    vote_totals = voting.count_votes(labels, weights, class_count)
    is_top_class = voting.find_top_classes(vote_totals, params.ties)
    votes = BatchPredictions(is_top_class.argmax(axis=1), vote_totals, tie_breaks)
    if classes := get_threshold_classes(dataset, params):
        fractions = votes.get_vote_fractions(classes[1])
        return replace(
            votes, values=apply_threshold(votes.values, fractions, params.threshold, classes)
        )
    if np.count_nonzero(is_top_class) > len(is_top_class):
        tied = np.flatnonzero(is_top_class.sum(axis=1) > 1)
        excluded_indices = excluded.take(block.rows[tied], axis=0, mode="clip")
        sizes = model.class_sizes
        if excluded_indices.size:
            sizes = sizes - voting.count_votes(
                dataset.y[excluded_indices], excluded_indices >= 0, class_count
            )
        votes.values[tied], tie_breaks[tied] = voting.break_ties(
            is_top_class[tied],
            labels[tied],
            block.distances[tied, voting_columns],
            sizes,
            model.label_ranks,
            params.ties,
        )
    return votes


def predict(
    model: KNNModel,
    params: KNNParameters,
    vectors: Array,
    ks: Sequence[int],
    progress: ProgressCallback = ignore_progress,
    excluded: Collection[int] = (),
) -> Array:
    """Return class indices or regression values of shape (ks, vectors), from a single search."""
    outputs = _search_and_predict(model, params, vectors, ks, progress, excluded, _get_values)
    return np.asarray(outputs[0], model.dataset.y.dtype)


def predict_proba(
    model: KNNModel,
    params: KNNParameters,
    vectors: Array,
    ks: Sequence[int],
    progress: ProgressCallback = ignore_progress,
) -> tuple[IntArray, FloatArray]:
    """Return the majority predictions and the second class's vote fractions, each (ks, vectors).

    Raise ValueError unless exactly two classes have examples.
    """
    classes = get_binary_classes(model.dataset)
    if classes is None:
        class_count = np.count_nonzero(model.dataset.count_classes())
        raise ValueError(f"predict_proba requires 2 classes, got class_count={class_count}.")

    def extract_fields(votes: BatchPredictions) -> Array:
        return np.stack([votes.values, votes.get_vote_fractions(classes[1])])

    majority_params = replace(params, threshold=MAJORITY_THRESHOLD)
    winners, fractions = _search_and_predict(
        model, majority_params, vectors, ks, progress, (), extract_fields
    )
    return winners.astype(np.intp), fractions


def predict_by_k(neighbors: Neighbors, params: KNNParameters, max_k: int) -> Array:
    """Return one query's prediction for each k from 1 to `max_k`, or to its last neighbor."""
    block = NeighborBlock(
        np.arange(1), neighbors.indices[np.newaxis], neighbors.distances[np.newaxis]
    )
    ks = range(1, min(max_k, len(neighbors.indices)) + 1)
    excluded = neighbors.excluded[np.newaxis]
    return _predict_for_ks(neighbors.model, params, block, ks, excluded, _get_values).ravel()


def _get_values(predictions: BatchPredictions) -> Array:
    return predictions.values[np.newaxis]


def _search_and_predict(
    model: KNNModel,
    params: KNNParameters,
    vectors: Array,
    ks: Sequence[int],
    progress: ProgressCallback,
    excluded: Collection[int],
    extract_fields: Callable[[BatchPredictions], Array],
) -> Array:
    """Search once and predict for all `ks`. Return an array of shape (fields, ks, vectors).

    `extract_fields` maps a batch of predictions to an array of shape (fields, queries).
    """
    excluded_indices = model.filter_train_indices(excluded)
    ks = [min(k, len(model) - excluded_indices.size) for k in ks]
    unique_indices, inverse_indices = find_unique_rows(vectors)
    outputs = np.empty((2, len(ks), 0))
    for block in model.iter_neighbor_blocks(
        vectors[unique_indices], max(ks), params.ties, excluded_indices, progress
    ):
        fields = _predict_for_ks(model, params, block, ks, excluded_indices, extract_fields)
        if not outputs.size:
            outputs = np.empty((len(fields), len(ks), len(unique_indices)), fields.dtype)
        outputs[..., block.rows] = fields
    return outputs[..., inverse_indices]


def _predict_for_ks(
    model: KNNModel,
    params: KNNParameters,
    block: NeighborBlock,
    ks: Sequence[int],
    excluded: IntArray,
    extract_fields: Callable[[BatchPredictions], Array],
) -> Array:
    """Return the extracted fields for `block`, shape (fields, ks, queries).

    A small block is repeated, so that one vectorized vote covers several values of k.
    """
    # With many ties, several values of k select the same neighbors and need only one vote.
    neighbor_counts = [
        int(np.count_nonzero(voting.get_voter_mask(block.distances, k, params.ties))) for k in ks
    ]
    k_by_count = dict(zip(neighbor_counts, ks, strict=True))
    outputs: dict[int, Array] = {}
    size = max(block.indices.size, len(block.rows) * len(model.dataset.classes))
    for chunk in iter_chunks(len(k_by_count), PAIRS_PER_BLOCK // size):
        counts = list(k_by_count)[chunk]
        masks = [
            voting.get_voter_mask(block.distances, k_by_count[count], params.ties)
            for count in counts
        ]
        repeated = NeighborBlock._make(np.concatenate([array] * len(counts)) for array in block)
        weights = voting.compute_weights(repeated.distances, np.concatenate(masks), params.weights)
        predictions = predict_block(model, params, repeated, model.dataset.y, weights, excluded)
        by_k = extract_fields(predictions).reshape(-1, len(counts), len(block.rows)).swapaxes(0, 1)
        outputs.update(zip(counts, by_k, strict=True))
    return np.array([outputs[count] for count in neighbor_counts]).swapaxes(0, 1)
