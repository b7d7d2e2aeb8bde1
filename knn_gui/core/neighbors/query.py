"""The prediction pipeline from queries to `QueryResult`s: transform, search and vote."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knn_gui.core import knn
from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors import voting
from knn_gui.core.neighbors.model import NO_EXCLUSIONS, KNNModel, Neighbors
from knn_gui.core.neighbors.prediction import (
    ClassificationResult,
    RegressionResult,
    get_threshold_classes,
    predict_block,
)
from knn_gui.core.parameters import KNNParameters, TieRule
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.core.row_hashing import find_unique_rows


@dataclass(frozen=True, eq=False)
class QueryResult(Neighbors):
    """A query's neighbors and their prediction under `params`."""

    params: KNNParameters
    prediction: ClassificationResult | RegressionResult

    @property
    def classification(self) -> ClassificationResult:
        """`prediction`, narrowed to `ClassificationResult`. Invalid for regression."""
        assert isinstance(self.prediction, ClassificationResult), (
            f"Expected a ClassificationResult, got prediction={self.prediction!r}."
        )
        return self.prediction

    @cached_property
    def labels(self) -> Array:
        return self.dataset.y[self.indices]


def get_query_params(params: KNNParameters, dataset: Dataset, query: Array) -> KNNParameters | None:
    """Return `params` with the NaN columns of `query` added to `excluded_columns`.

    Return None if no column remains, or if `query` is a blank bitmap.
    """
    if not dataset.columns:  # bitmaps
        return params if query.any() else None
    excluded_columns = params.excluded_columns.union(np.isnan(query).nonzero()[0].tolist())
    if len(excluded_columns) >= len(dataset.columns):
        return None
    return (
        params
        if excluded_columns == params.excluded_columns
        else replace(params, excluded_columns=excluded_columns)
    )


def predict_query(
    model: KNNModel,
    params: KNNParameters,
    query: Array,
    listed_count: int = 0,
    excluded: Collection[int] = (),
) -> QueryResult:
    """Predict one query with the functions of knn.py, from the candidates that the search finds.

    The result lists the voting neighbors, then at least `listed_count` - k more where they exist.
    `excluded` holds dataset indices that may not be neighbors.
    """
    vectors = model.transform(query[np.newaxis])
    excluded_row = model.filter_train_indices(excluded)
    available_count = len(model) - excluded_row.size
    k = min(params.k, available_count)
    extra_count = max(0, listed_count - params.k)
    fetch_count = min(k + extra_count, available_count)
    [block] = model.iter_neighbor_blocks(vectors, fetch_count, params.ties, excluded_row)
    if params.ties is TieRule.ALL:
        k = knn.extend_k_over_ties(block.distances[0], k)
    fetch_count = min(k + extra_count, available_count)
    if block.indices.size < fetch_count:  # ties for the k-th rank used up the extra neighbors
        [block] = model.iter_neighbor_blocks(vectors, fetch_count, TieRule.BOOK, excluded_row)
    indices = block.indices[0]
    distances = block.distances[0]
    neighbors = knn.select_neighbors(indices, k)
    prediction = _predict_from_neighbors(model, params, neighbors, distances[:k], excluded_row[0])
    return QueryResult(
        model, query, vectors[0], indices, distances, k, excluded_row[0], params, prediction
    )


def predict_queries(
    model: KNNModel, params: KNNParameters, queries: Array, excluded: Collection[int] = ()
) -> list[QueryResult]:
    """Predict each row of `queries` with the vectorized vote. List only voting neighbors."""
    query_results = dict(
        _iter_results(model, params, queries, model.filter_train_indices(excluded))
    )
    return [query_results[row] for row in range(len(queries))]


def predict_leave_one_out(
    model: KNNModel, params: KNNParameters, indices: IntArray
) -> list[QueryResult]:
    """Predict the training examples at `indices`, excluding each from its own neighbors."""
    queries = model.dataset.X[indices]
    query_results = dict(_iter_results(model, params, queries, indices[:, np.newaxis]))
    return [query_results[row] for row in range(len(queries))]


def iter_predictions(
    dataset: Dataset,
    params: KNNParameters,
    queries: Array,
    progress: ProgressCallback = ignore_progress,
) -> Iterator[tuple[int, QueryResult | None]]:
    """Yield `(row index, result)` for each of `queries`, in unspecified order.

    The result is None for a blank query.
    """
    unique_indices, inverse_indices = find_unique_rows(queries)
    positions: dict[int, list[int]] = {}  # equal queries share a result
    for position, unique_index in enumerate(unique_indices[inverse_indices].tolist()):
        positions.setdefault(unique_index, []).append(position)
    batches: dict[KNNParameters | None, list[int]] = {}  # one model per set of blank columns
    for unique_index in positions:
        progress(0)
        query_params = get_query_params(params, dataset, queries[unique_index])
        batches.setdefault(query_params, []).append(unique_index)
    done_count = 0

    def report_progress(_: float) -> None:
        progress(done_count / len(positions))

    for batch_params, batch in batches.items():
        query_results: Iterable[tuple[int, QueryResult | None]] = enumerate([None] * len(batch))
        if batch_params is not None:
            model = KNNModel(dataset, batch_params, progress=report_progress)
            query_results = _iter_results(
                model, batch_params, queries[batch], progress=report_progress
            )
        for row, query_result in query_results:
            yield from ((position, query_result) for position in positions[batch[row]])
            done_count += 1


def _predict_from_neighbors(
    model: KNNModel,
    params: KNNParameters,
    neighbors: IntArray,
    distances: FloatArray,
    excluded: IntArray,
) -> ClassificationResult | RegressionResult:
    dataset = model.dataset
    weights = knn.compute_weights(distances, params.weights)
    if dataset.task is Task.REGRESSION:
        return RegressionResult(float(knn.compute_average(dataset.y[neighbors], weights)), weights)
    labels: list[int] = dataset.y[neighbors].tolist()
    votes = knn.count_votes(labels, weights.tolist())
    totals = np.zeros(len(dataset.classes))
    totals[list(votes)] = list(votes.values())
    winner = knn.find_winner(votes)
    tied = knn.find_top_classes(votes, params.ties)
    rule = TieBreak.NONE
    if classes := get_threshold_classes(dataset, params):
        fraction = totals[classes[1]] / totals.sum()
        winner = classes[1] if knn.meets_threshold(fraction, params.threshold) else classes[0]
    elif len(tied) > 1:
        # Under "book", the earlier of two equidistant neighbors counts as the nearer.
        member_costs = distances.tolist() if params.ties is TieRule.ALL else range(len(labels))
        class_sizes = model.class_sizes - np.bincount(dataset.y[excluded], minlength=len(totals))
        costs: dict[TieBreak, Callable[[int], float]] = {
            TieBreak.NEAREST_MEMBER: lambda label: member_costs[labels.index(label)],
            TieBreak.LARGER_CLASS: lambda label: -int(class_sizes[label]),
            TieBreak.FIRST_LABEL: lambda label: int(model.label_ranks[label]),
        }
        winner, rule = knn.break_tie(tied, costs, params.ties)
    return ClassificationResult(winner, dataset.classes[winner], totals, rule, weights)


def _iter_results(
    model: KNNModel,
    params: KNNParameters,
    queries: Array,
    excluded: IntArray = NO_EXCLUSIONS,
    progress: ProgressCallback = ignore_progress,
) -> Iterator[tuple[int, QueryResult]]:
    """Yield each query's row index and result. `excluded` has one row, or one per query."""
    dataset = model.dataset
    vectors = model.transform(queries, progress)
    k = min(params.k, len(model) - excluded.shape[1])
    for block in model.iter_neighbor_blocks(vectors, k, params.ties, excluded, progress):
        is_voting = voting.get_voter_mask(block.distances, k, params.ties)
        weights = voting.compute_weights(block.distances, is_voting, params.weights)
        predictions = predict_block(model, params, block, dataset.y, weights, excluded)
        counts = is_voting.sum(axis=1).tolist()
        for block_row, (row, count) in enumerate(zip(block.rows.tolist(), counts, strict=True)):
            result = QueryResult(
                model,
                queries[row],
                vectors[row],
                block.indices[block_row, :count],
                block.distances[block_row, :count],
                count,
                excluded[row % len(excluded)],
                params,
                predictions.get_result(block_row, dataset, weights[block_row, :count]),
            )
            yield row, result
