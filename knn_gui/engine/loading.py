"""Tasks that read data and precompute what would otherwise delay its first use.

The readers are imported lazily, to keep them out of the startup time.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Dataset, DatasetType
from knn_gui.core.errors import InputError
from knn_gui.core.parameters import VectorizerName
from knn_gui.core.preprocessing.vectorizers import encode_bitmaps, extract_features
from knn_gui.core.progress import ProgressCallback, scale_progress
from knn_gui.engine.lesson_file import FileSignature, read_file_signature
from knn_gui.engine.paths import get_data_directory
from knn_gui.engine.tasks import TaskRegistry, TaskRunner
from knn_gui.i18n import tr_noop
from knn_gui.io.book_download import fetch_book_files, import_book_files
from knn_gui.io.load_results import LoadedDataset, LoadedQueries
from knn_gui.io.tables.options import TableError, TableOptions
from knn_gui.state.lesson import Lesson
lazy from knn_gui.io.loader import open_dataset, open_path, open_queries, open_text
lazy from knn_gui.io.tables.queries import read_table_queries_text
lazy from knn_gui.io.tables.reimport import create_table_reader

type LoadedContent = LoadedDataset | LoadedQueries | Lesson
type Reader = Callable[[TableOptions, ProgressCallback], LoadedContent]


@dataclass(frozen=True, eq=False)
class OpenResult:
    content: LoadedContent | TableError
    reader: Reader  # rereads the source with other options
    options: TableOptions
    path: Path | None
    signature: FileSignature = None  # of `path`, taken before reading


class Loader:
    """The task runners for opening, previewing and downloading data."""

    def __init__(self, tasks: TaskRegistry) -> None:
        # Emits an OpenResult, or LoadedQueries for a pasted image.
        self.runner = TaskRunner(tasks, tr_noop("Opening"))
        self.preview_runner = TaskRunner(tasks)
        # Emits the book's datasets, or a Path.
        self.download_runner = TaskRunner(tasks, tr_noop("Downloading"))

    @property
    def busy(self) -> bool:
        return self.runner.busy or self.download_runner.busy

    def download_book(self) -> None:
        self.download_runner.submit(_download_book)

    def import_book_files(self, selected_path: Path) -> None:
        """Import local copies of the book's files. For any other file, emit `selected_path`."""
        self.download_runner.submit(
            lambda progress: (
                _open_datasets(import_book_files(selected_path, _get_book_directory()), progress)
                or selected_path
            )
        )

    def preview_table(self, open_result: OpenResult, options: TableOptions) -> None:
        """Reread a table with `options`. `preview_runner` emits the new `OpenResult`."""
        self.preview_runner.submit(
            partial(read_content, open_result.reader, options, open_result.path)
        )


def open_file(path: Path, progress: ProgressCallback) -> OpenResult:
    signature = read_file_signature(path)
    result = read_content(partial(open_path, path), TableOptions(), path, progress)
    return replace(result, signature=signature)


def reopen_table(
    dataset: Dataset, search_paths: list[Path], progress: ProgressCallback
) -> OpenResult:
    reader, options = create_table_reader(dataset, search_paths, scale_progress(progress, 0, 0.5))
    return read_content(reader, options, None, scale_progress(progress, 0.5, 1))


def open_query_file(path: Path, dataset: Dataset, progress: ProgressCallback) -> OpenResult:
    queries = open_queries(path, dataset, progress=progress)
    return OpenResult(queries, partial(open_path, path), TableOptions(), path)


def open_pasted_text(text: str, progress: ProgressCallback) -> OpenResult:
    return read_content(partial(open_text, text), TableOptions(), None, progress)


def _get_book_directory() -> Path:
    return get_data_directory() / "book"


def _download_book(progress: ProgressCallback) -> list[Dataset]:
    paths = fetch_book_files(_get_book_directory(), scale_progress(progress, 0, 0.8))
    return _open_datasets(paths, scale_progress(progress, 0.8, 1))


def _open_datasets(paths: list[Path], progress: ProgressCallback) -> list[Dataset]:
    return [_prepare_dataset(open_dataset(path).dataset, progress) for path in paths]


def open_pasted_rows(text: str, dataset: Dataset, progress: ProgressCallback) -> OpenResult:
    """Read `text` as queries if it matches the columns of `dataset`, otherwise as new data."""
    try:
        queries = read_table_queries_text(text, dataset, progress)
    except InputError:
        return open_pasted_text(text, progress)
    return OpenResult(queries, partial(open_text, text), TableOptions(), None)


def read_content(
    reader: Reader, options: TableOptions, path: Path | None, progress: ProgressCallback
) -> OpenResult:
    """Run `reader` and prepare the datasets it returns. A `TableError` is returned as content."""
    try:
        content = reader(options, scale_progress(progress, 0, 0.6))
    except TableError as error:
        return OpenResult(error, reader, options, path)
    prepare_progress = scale_progress(progress, 0.6, 1)
    if isinstance(content, LoadedDataset):
        content = replace(content, dataset=_prepare_dataset(content.dataset, prepare_progress))
    elif isinstance(content, Lesson):
        content = _prepare_lesson(content, prepare_progress)
    return OpenResult(content, reader, options, path)


def _prepare_dataset(dataset: Dataset, progress: ProgressCallback) -> Dataset:
    """Precompute a table's column ranges, or the stroke encoding of non-taught bitmaps.

    The cached encoding is reused when examples are taught or the metric changes.
    """
    if dataset.dataset_type is not DatasetType.BITMAPS:
        _ = dataset.column_ranges
        return dataset
    taught_indices = np.flatnonzero(dataset.get_source_mask(TAUGHT_SOURCE))
    base_slice = slice(taught_indices[0] if len(taught_indices) else len(dataset))
    if dataset.cached_encoding or not base_slice.stop:
        return dataset
    features = extract_features(
        VectorizerName.STROKES, dataset.X[base_slice], scale_progress(progress, 0, 0.9)
    )
    fit_progress = scale_progress(progress, 0.9, 1)
    encoding = encode_bitmaps(VectorizerName.STROKES, features, dataset.y[base_slice], fit_progress)
    return replace(dataset, cached_encoding=encoding)


def _prepare_lesson(lesson: Lesson, progress: ProgressCallback) -> Lesson:
    prepared = {state.dataset: state.dataset for state in lesson.iter_states()}
    for index, dataset in enumerate(prepared):
        part_progress = scale_progress(progress, index / len(prepared), (index + 1) / len(prepared))
        prepared[dataset] = _prepare_dataset(dataset, part_progress)
    return lesson.map_states(lambda state: replace(state, dataset=prepared[state.dataset]))
