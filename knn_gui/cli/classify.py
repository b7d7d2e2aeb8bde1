"""The `classify` command, which prints each query's prediction and neighbors."""

import json
import os
from argparse import Namespace
from pathlib import Path

import numpy as np

from knn_gui.cli.inputs import build_params, get_secondary_table_options, load_dataset
from knn_gui.cli.output import format_table, print_notices, print_output
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.inspection.novelty_detection import is_novel
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors.prediction import RegressionResult
from knn_gui.core.neighbors.query import QueryResult, iter_predictions
from knn_gui.core.parameters import Weighting
from knn_gui.io.load_results import LoadedQueries
from knn_gui.io.loader import open_queries
from knn_gui.io.tables.options import TableOptions
from knn_gui.io.tables.queries import read_query_values
from knn_gui.io.tables.table import TableQueries

_TIE_BREAK_MESSAGES = {
    TieBreak.NEAREST_MEMBER: "a tie, won by the nearest",
    TieBreak.LARGER_CLASS: "a tie, won by the larger class",
    TieBreak.FIRST_LABEL: "a tie, won by the first label",
}


def run_classify(arguments: Namespace) -> None:
    dataset = load_dataset(arguments)
    params = build_params(arguments, dataset, arguments.k)
    names = []
    values = []
    for argument in arguments.queries:
        queries, query_names = _read_queries(
            argument, dataset, get_secondary_table_options(arguments)
        )
        print_notices(queries.notices, argument)
        names += query_names
        values.append(queries.values)
    # Results arrive in arbitrary order, so buffer them to print in query order.
    pending: dict[int, str] = {}
    printed_count = 0
    for position, query_result in iter_predictions(dataset, params, np.concatenate(values)):
        name = names[position]
        pending[position] = (
            _format_json(query_result, dataset)
            if arguments.json
            else _format_text(name, query_result)
        )
        while printed_count in pending:
            print_output(pending.pop(printed_count))
            printed_count += 1


def _read_queries(
    argument: str, dataset: Dataset, options: TableOptions
) -> tuple[LoadedQueries, list[str]]:
    """Return the queries in `argument`, a path or literal values, and a display name for each."""
    if dataset.columns and not os.path.lexists(argument):
        return read_query_values(argument, dataset, options), [argument]
    queries = open_queries(Path(argument), dataset, options)
    if isinstance(queries, TableQueries):
        return queries, [f"{argument}, line {line}" for line in queries.table.line_numbers.tolist()]
    names = queries.names or [""] * len(queries.values)
    return queries, [name or f"{argument} #{number}" for number, name in enumerate(names, start=1)]


def _get_vote_totals(query_result: QueryResult) -> dict[str, float]:
    number_type = int if query_result.params.weights is Weighting.EQUAL else float
    return {
        query_result.dataset.classes[label]: number_type(total)
        for label, total in query_result.classification.get_tally()
    }


def _list_neighbors(query_result: QueryResult) -> list[tuple[int, str, float]]:
    """Return `(index, label, distance)` for the first k neighbors, even if ties added more."""
    first_k = slice(query_result.params.k)
    pairs = zip(
        query_result.indices[first_k].tolist(),
        query_result.distances[first_k].tolist(),
        strict=True,
    )
    return [(index, query_result.dataset.get_label(index), distance) for index, distance in pairs]


def _format_json(query_result: QueryResult | None, dataset: Dataset) -> str:
    record: dict[str, object]
    is_regression = dataset.task is Task.REGRESSION
    if is_regression:
        record = {"value": query_result and float(query_result.prediction.label)}
    else:
        record = {
            "label": query_result and query_result.classification.label,
            "votes": _get_vote_totals(query_result) if query_result else {},
        }
    record["voters"] = query_result.neighbor_count if query_result else 0
    record["unfamiliar"] = is_novel(query_result) if query_result else False
    key, label_type = ("value", float) if is_regression else ("label", str)
    record["neighbors"] = [
        {"index": index, key: label_type(label), "distance": distance}
        for index, label, distance in (_list_neighbors(query_result) if query_result else [])
    ]
    return json.dumps(record)


def _format_text(name: str, query_result: QueryResult | None) -> str:
    if query_result is None:
        return f"{name}: blank, so no verdict"
    prediction = query_result.prediction
    if isinstance(prediction, RegressionResult):
        prediction_text = f"{prediction.value:.10g}"
        heading = "value"
        mean = "mean" if query_result.params.weights is Weighting.EQUAL else "1/distance mean"
        notes = [f"{mean} of {query_result.neighbor_count}"]
    else:
        prediction_text = prediction.label
        heading = "label"
        votes = ", ".join(
            f"{total:.6g} for {label}" for label, total in _get_vote_totals(query_result).items()
        )
        notes = [f"votes: {votes}"]
        if prediction.is_tied:
            notes.append(_TIE_BREAK_MESSAGES[prediction.tie_break])
    if query_result.neighbor_count > query_result.params.k:
        notes.append(f"{query_result.neighbor_count} voted, with all that tie for the k-th place")
    if is_novel(query_result):
        notes.append("unfamiliar: far from every example")
    rows = [
        (index, label, f"{distance:.6g}")
        for index, label, distance in _list_neighbors(query_result)
    ]
    table = format_table([("index", heading, "distance"), *rows])
    return f"{name}: {prediction_text} ({'; '.join(notes)})\n{table}"
