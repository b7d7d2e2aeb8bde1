"""Table writers for datasets, and for queries with their predictions."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.inspection.novelty_detection import is_novel
from knn_gui.core.neighbors.prediction import ClassificationResult
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.i18n import tr
from knn_gui.io.numbers import has_number
from knn_gui.io.spreadsheet import write_csv, write_rows
from knn_gui.io.tables.keywords import (
    CATEGORY_SUFFIX,
    LABEL_SUFFIX,
    TARGET_SUFFIX,
    get_label_rank,
    is_date,
    is_outcome_name,
)
from knn_gui.io.tables.roles import MAX_INTEGER_CLASSES
from knn_gui.io.tables.table import TableQueries

_CELLS_PER_CHUNK = 10_000
_NO_PREDICTION = (None, None, None)


def write_table(path: Path, dataset: Dataset, progress: ProgressCallback = ignore_progress) -> None:
    names = list(map(_format_column_header, dataset.columns))
    write_csv(
        path, [*names, _format_label_header(dataset, names)], _iter_dataset_rows(dataset, progress)
    )


def write_book_table(
    path: Path, dataset: Dataset, progress: ProgressCallback = ignore_progress
) -> None:
    """Write the format of the book's `file2matrix`: tab-separated, no header, label last."""
    write_rows(path, _iter_dataset_rows(dataset, progress), "utf-8", "\t", "\n")


def write_predictions(
    path: Path,
    queries: TableQueries,
    query_results: Iterable[tuple[int, QueryResult | None]],
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Write each query's original cells, followed by its prediction columns."""
    table = queries.table
    predictions = {
        position: _get_prediction_cells(query_result)
        for position, query_result in query_results
        if query_result
    }
    names = [column.name for column in table.columns]
    header = [*names, tr("Verdict"), tr("Share of the vote"), tr("Unfamiliar")]

    def iter_rows() -> Iterator[tuple[object, ...]]:
        for position, cells in enumerate(table.iter_rows()):
            progress(position / len(table))
            yield *cells, *predictions.get(position, _NO_PREDICTION)

    write_csv(path, header, iter_rows())


def _format_label_header(dataset: Dataset, names: list[str]) -> str:
    """Return a header from which the reader infers the label column and the task unambiguously."""
    if dataset.task is Task.REGRESSION:
        return dataset.label_name + TARGET_SUFFIX
    numeric_classes = [name for name in dataset.classes if has_number(name)]
    has_few_short_numbers = len(numeric_classes) <= MAX_INTEGER_CLASSES and all(
        len(name) <= 2 for name in numeric_classes
    )
    has_label_candidates = any(get_label_rank(name) or is_outcome_name(name) for name in names)
    is_only_text_column = not (
        numeric_classes or any(column.is_category for column in dataset.columns)
    )
    is_inferable = (
        has_few_short_numbers
        and not has_label_candidates
        and (get_label_rank(dataset.label_name) or is_only_text_column)
    )
    return dataset.label_name + ("" if is_inferable else LABEL_SUFFIX)


def _format_column_header(column: Column) -> str:
    is_ambiguous = any(
        has_number(category) or is_date(category) for category in column.categories or ()
    )
    return column.name + CATEGORY_SUFFIX * is_ambiguous


def _get_prediction_cells(query_result: QueryResult) -> tuple[str, float | None, str]:
    prediction = query_result.prediction
    vote_fraction = None  # stays None for regression
    if isinstance(prediction, ClassificationResult):
        vote_fraction = round(
            float(prediction.vote_totals[prediction.winner] / prediction.vote_totals.sum()), 4
        )
    return prediction.label, vote_fraction, tr("yes") if is_novel(query_result) else tr("no")


def _iter_dataset_rows(dataset: Dataset, progress: ProgressCallback) -> Iterator[list[object]]:
    for chunk in iter_chunks(len(dataset), _CELLS_PER_CHUNK // len(dataset.columns), progress):
        for row, values in enumerate(dataset.X[chunk].tolist(), start=chunk.start):
            yield [
                *map(Column.decode_cell, dataset.columns, values, strict=False),
                dataset.get_label(row),
            ]
