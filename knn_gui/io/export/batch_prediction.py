"""Prediction for a table of queries, and export of the table with its predictions."""

from pathlib import Path
from typing import NamedTuple

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback
from knn_gui.io.export.tables import write_predictions
from knn_gui.io.tables.table import TableQueries


class BatchPrediction(NamedTuple):
    dataset: Dataset
    params: KNNParameters
    queries: TableQueries

    def predict_labels(self, progress: ProgressCallback) -> list[str | None]:
        """Return each query's predicted label, or None for a blank query."""
        labels: list[str | None] = [None] * len(self.queries.values)
        for position, query_result in iter_predictions(
            self.dataset, self.params, self.queries.values, progress
        ):
            labels[position] = query_result.prediction.label if query_result else None
        return labels

    def write_predictions(self, path: Path, progress: ProgressCallback) -> None:
        """Write the predictions to `path`. Recomputing is cheaper than storing every result."""
        query_results = iter_predictions(self.dataset, self.params, self.queries.values, progress)
        write_predictions(path, self.queries, query_results, progress)
