"""CSV writers for a query's neighbors and for evaluation results."""

from pathlib import Path

import numpy as np

from knn_gui.core.datasets.dataset import Column, DatasetType
from knn_gui.core.model_selection.k_selection import EvaluationResult
from knn_gui.core.model_selection.metrics import (
    RegressionScore,
    compute_precision_recall,
    serialize_score,
)
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.io.spreadsheet import write_csv


def write_neighbors(path: Path, query_result: QueryResult) -> None:
    dataset = query_result.dataset
    weights = query_result.prediction.weights

    def get_details(index: int) -> list[object]:
        if dataset.dataset_type is DatasetType.BITMAPS:
            return [dataset.get_source(index).name, dataset.get_name(index)]
        return list(
            map(Column.decode_cell, dataset.columns, dataset.X[index].tolist(), strict=False)
        )

    names = (
        ["source", "file"]
        if dataset.dataset_type is DatasetType.BITMAPS
        else [column.name for column in dataset.columns]
    )
    neighbors = zip(
        query_result.indices.tolist(),
        query_result.distances.tolist(),
        weights.tolist(),
        strict=False,
    )
    rows = (
        [rank, index, dataset.get_label(index), distance, weight, *get_details(index)]
        for rank, (index, distance, weight) in enumerate(neighbors, start=1)
    )
    write_csv(path, ["rank", "index", "label", "distance", "vote", *names], rows)


def write_error_curve(path: Path, result: EvaluationResult) -> None:
    """Write one row per k. `scored_on` names the set that the unprefixed metrics refer to."""
    fold_predictions = result.fold_predictions
    validation = result.validation
    metric_name = "rmse" if fold_predictions.is_regression else "error_rate"
    training_errors = fold_predictions.training_error_rates
    validation_errors = dict(zip(validation.ks, validation.compute_error_rates(), strict=True))
    deviations = fold_predictions.compute_fold_error_rates().std(axis=0)

    def build_record(index: int, k: int) -> dict[str, object]:
        metrics = list(serialize_score(fold_predictions.score(k)).items())
        return {
            "k": k,
            **dict(metrics[:3]),
            "fold_deviation": deviations[index],
            f"training_{metric_name}": None
            if training_errors is None
            else training_errors[:, index].mean(),
            f"validation_{metric_name}": validation_errors.get(k),
            **dict(metrics[3:]),
            "scored_on": "validation" if fold_predictions is validation else "test",
        }

    records = [build_record(index, k) for index, k in enumerate(fold_predictions.ks)]
    write_csv(path, list(records[0]), (list(row.values()) for row in records))


def write_confusion_matrix(path: Path, result: EvaluationResult, k: int) -> None:
    """Write the confusion matrix or, for regression, each example's true and predicted value."""
    fold_predictions = result.fold_predictions
    score = fold_predictions.score(k)
    if isinstance(score, RegressionScore):
        columns = (
            fold_predictions.indices,
            fold_predictions.y_true,
            fold_predictions.get_predictions(k),
        )
        values = zip(*(column.tolist() for column in columns), strict=True)
        write_csv(path, ["index", "true", f"predicted (k = {k})"], sorted(values))
        return
    counts = score.confusion_matrix
    classes = fold_predictions.classes
    rates = np.column_stack(compute_precision_recall(counts)).tolist()
    rows = (
        [label, *row, *rate]
        for label, row, rate in zip(classes, counts.tolist(), rates, strict=True)
    )
    write_csv(path, [f"true class (k = {k})", *classes, "precision", "recall"], rows)
