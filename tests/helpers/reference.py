"""A brute-force float64 reference kNN that shares no code with `knn_gui`.

Metrics, weights, scaling methods and tie rules have their command-line names.
"""

import math
import statistics
from collections import Counter
from typing import NamedTuple

import numpy as np


class ColumnFit(NamedTuple):
    column: int
    is_category: bool
    median: float = 0.0
    offset: float = 0.0
    scale_factor: float = 1.0


def fit_columns(rows, scale="none", categories=(), excluded_columns=()):
    """Return a `ColumnFit` per active column. `categories` and `excluded_columns` are indices."""
    column_fits = []
    for column, values in enumerate(np.asarray(rows, dtype=float).T.tolist()):
        present = [value for value in values if not math.isnan(value)]
        if column in excluded_columns or not present:
            continue
        median = statistics.median(present)
        low = min(present)
        high = max(present)
        filled = sorted(median if math.isnan(value) else value for value in values)
        if column in categories or (low < high and scale == "none"):
            column_fits.append(ColumnFit(column, column in categories, median))
        elif low < high and scale == "minmax":
            column_fits.append(ColumnFit(column, False, median, low, high - low))
        elif low < high:
            column_fits.append(
                ColumnFit(column, False, median, float(np.mean(filled)), float(np.std(filled)))
            )
    return column_fits


def compute_distance(first, second, column_fits, metric="euclidean"):
    first = _impute_active_values(first, column_fits)
    second = _impute_active_values(second, column_fits)
    if metric == "cosine":
        return _compute_cosine_distance(
            _to_unit_vector(first, column_fits), _to_unit_vector(second, column_fits)
        )
    differences = [
        float(a != b) if column_fit.is_category else abs(a - b) / column_fit.scale_factor
        for a, b, column_fit in zip(first, second, column_fits, strict=True)
    ]
    if metric == "euclidean":
        return math.sqrt(
            _compute_sequential_sum(difference * difference for difference in differences)
        )
    return (
        _compute_sequential_sum(differences)
        if metric == "manhattan"
        else max(differences, default=0.0)
    )


def compute_distances(
    rows, queries, metric="euclidean", scale="none", categories=(), excluded_columns=()
):
    """Return the distances, shape (queries, rows), with the scaling fitted on `rows`."""
    column_fits = fit_columns(rows, scale, categories, excluded_columns)
    rows = np.asarray(rows).tolist()
    return np.array(
        [[compute_distance(row, query, column_fits, metric) for row in rows] for query in queries]
    )


def find_neighbors(row_distances, k, ties="book"):
    """Return the voting neighbors' indices, sorted by distance and then by index."""
    order = sorted(range(len(row_distances)), key=lambda index: (row_distances[index], index))
    if ties != "all":
        return order[:k]
    kth_distance = row_distances[order[:k][-1]]
    return order[:k] + [
        index for index in order[k:] if _is_close(row_distances[index], kth_distance)
    ]


def compute_vote(labels, neighbor_distances, weights="equal", ties="book", class_sizes=None):
    """Return `(winner, totals)` for sorted neighbors. Only ties="all" needs `class_sizes`."""
    totals = Counter()
    min_distances = {}
    for label, distance in zip(labels, neighbor_distances, strict=True):
        min_distances.setdefault(label, distance)
        if weights == "equal":
            totals[label] += 1
        elif neighbor_distances[0] == 0:
            totals[label] += int(distance == 0)
        else:
            totals[label] += 1 / distance
    max_total = max(totals.values())
    if ties == "all":
        tied = [label for label in totals if _is_close(totals[label], max_total)]
        tied = [label for label in tied if _is_close(min_distances[label], min_distances[tied[0]])]
        return min(tied, key=lambda label: (-class_sizes[label], label)), totals
    tied = [label for label in totals if totals[label] == max_total]
    return tied[0] if ties == "book" else min(tied), totals


def predict_labels(rows, labels, queries, k=3, weights="equal", ties="book", **distance_options):
    """Return each query's predicted label. `distance_options` go to `compute_distances`."""
    winners = []
    class_sizes = Counter(labels)
    for row in compute_distances(rows, queries, **distance_options):
        neighbor_indices = find_neighbors(row, k, ties)
        neighbor_labels = [labels[index] for index in neighbor_indices]
        winners.append(
            compute_vote(neighbor_labels, row[neighbor_indices], weights, ties, class_sizes)[0]
        )
    return winners


def _impute_active_values(row, column_fits):
    return [
        column_fit.median if math.isnan(row[column_fit.column]) else float(row[column_fit.column])
        for column_fit in column_fits
    ]


def _is_close(first, second):
    return max(first, second) <= min(first, second) * (1 + 1e-9)


def _compute_sequential_sum(values):
    """Sum `values` left to right. The built-in `sum` is compensated, so it rounds differently."""
    total = 0.0
    for value in values:
        total += value
    return total


def _to_unit_vector(values, column_fits):
    """Return a sparse unit vector, {axis: value}. Categories are one-hot, 1 apart unnormalized."""
    point = {}
    for value, column_fit in zip(values, column_fits, strict=True):
        if column_fit.is_category:
            point[column_fit.column, value] = math.sqrt(0.5)
        elif value != column_fit.offset:
            point[column_fit.column] = (value - column_fit.offset) / column_fit.scale_factor
    length = math.hypot(*point.values())
    return {axis: value / length for axis, value in point.items()}


def _compute_cosine_distance(first, second):
    if not first or not second:
        return 1.0
    return (
        _compute_sequential_sum(
            (first.get(axis, 0) - second.get(axis, 0)) ** 2 for axis in first | second
        )
        / 2
    )
