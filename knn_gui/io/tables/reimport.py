"""Rereading of a table dataset with other options, preserving its edits and its test set."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import ADDED_SOURCE, NO_ROW, Dataset
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr, trn
from knn_gui.io.tables.edits import EditedTable, apply_edits, convert_test_set, record_edits
from knn_gui.io.tables.options import DEFAULT_TABLE_OPTIONS, LoadedTable, TableError, TableOptions
from knn_gui.io.tables.parsed_table import ParsedTable
from knn_gui.io.tables.provenance import (
    FIRST_STORED_ROW_ID,
    Provenance,
    TableEdits,
    UnusedContent,
    get_provenance,
    has_digest,
)
from knn_gui.io.tables.reader import parse_source
from knn_gui.io.tables.stored_table import list_stored_columns, parse_stored_columns
from knn_gui.resources import get_resource_path

type TableReader = Callable[[TableOptions, ProgressCallback], LoadedTable]

_PARSE_PROGRESS_FRACTION = 0.8


def create_table_reader(
    dataset: Dataset,
    search_paths: Iterable[Path] = (),
    progress: ProgressCallback = ignore_progress,
) -> tuple[TableReader, TableOptions]:
    """Return a reader that rebuilds the table `dataset` with any options, and its current options.

    The source file is looked up by name and checksum at its original path and in `search_paths`
    (directories or files). Without it, the reader offers the dataset's own columns. This reads
    the whole source, so call it on a worker thread.

    With the returned options the reader yields `dataset` itself, and otherwise a dataset with a
    new `dataset_id`.
    """
    dataset = dataset.drop_noise_columns()
    provenance = get_provenance(dataset) or Provenance(dataset.name, unused=UnusedContent())
    with suppress(InputError):
        located = _locate_source(provenance, search_paths, progress)
        if located is not None and located.options is not None:
            row_ids = dataset.source_rows if dataset.row_ids is None else dataset.row_ids
            if reader := _create_reader(dataset, row_ids, located, located.options, progress):
                return reader.read, located.options
    stored = replace(
        provenance, text=None, edits=TableEdits(), stored_columns=list_stored_columns(dataset)
    )
    options = DEFAULT_TABLE_OPTIONS
    parsed = parse_stored_columns(stored, options)
    edits = record_edits(
        dataset, np.full(len(dataset), NO_ROW), parsed, stored.edits, None, progress
    )
    return _Reader(dataset, replace(stored, edits=edits), options).read, options


@dataclass(frozen=True, eq=False)
class _Reader:
    dataset: Dataset
    provenance: Provenance  # with all edits of `dataset`
    initial_options: TableOptions
    sheet: str | None = None  # the sheet to which the edits apply

    def read(
        self, options: TableOptions, progress: ProgressCallback = ignore_progress
    ) -> LoadedTable:
        parse_progress = scale_progress(progress, 0, _PARSE_PROGRESS_FRACTION)
        parsed = _parse_table(self.provenance, options, parse_progress)
        try:
            loaded = self._load_table(
                parsed, options, scale_progress(progress, _PARSE_PROGRESS_FRACTION, 1)
            )
        except InputError as error:
            raise TableError(str(error), parsed.preview) from error
        return replace(loaded, dataset=self.dataset) if options == self.initial_options else loaded

    def _load_table(
        self, parsed: ParsedTable, options: TableOptions, progress: ProgressCallback
    ) -> LoadedTable:
        edits = self.provenance.edits
        notices = list(self._iter_source_notices(parsed))
        if parsed.source.sheet != self.sheet:
            edits = TableEdits(test=edits.test)
        # Earlier merges are already part of the edits, and must not undo a later relabeling.
        new_merges = dict(options.merges.items() - self.initial_options.merges.items())
        edited = apply_edits(parsed, edits, options.decimal, new_merges, progress)
        self._check_numeric_columns(edited.table)
        dataset = self._build_dataset(parsed, edited, edits, options, notices)
        if edits.test is not None:
            test = convert_test_set(
                edited.table, edits, options.decimal, options.merges, lambda _: progress(1)
            )
            dataset = replace(dataset, test=_build_test_set(edits.test, test, notices))
        return parsed.create_result(dataset, notices)

    def _build_dataset(
        self,
        parsed: ParsedTable,
        edited: EditedTable,
        edits: TableEdits,
        options: TableOptions,
        notices: list[str],
    ) -> Dataset:
        original = self.dataset
        table = edited.table
        is_kept = edited.is_kept
        source_rows = np.concatenate([parsed.line_numbers, edits.source_rows])
        source_ids = np.pad(edits.source_ids, (len(parsed.line_numbers), 0)).astype(np.uint8)
        is_added = np.array([source == ADDED_SOURCE for source in original.sources])[source_ids]
        # Notices number the rows that have no source row by their position in the preview.
        positions = np.cumsum(is_kept | edited.is_skipped)
        numbered = replace(table, line_numbers=np.where(source_rows > 0, source_rows, positions))
        is_skipped = edited.is_skipped & ~is_added
        notices += numbered.iter_row_notices(is_kept & ~is_added, is_skipped)
        if dropped_count := int(np.count_nonzero(edited.is_skipped & is_added)):
            notices.append(
                trn(
                    "{n} added row has no value in “{column}” and is dropped.",
                    "{n} added rows have no value in “{column}” and are dropped.",
                    dropped_count,
                    column=table.label_name,
                )
            )
        provenance = replace(self.provenance, options=options, edits=edits)
        if not provenance.stored_columns:
            provenance = replace(provenance, unused=parsed.find_unused_content(is_skipped))
        dataset = replace(
            table.build_dataset(is_kept),
            name=original.name,
            dataset_type=original.dataset_type,
            default_scale=original.default_scale,
            ancestor_ids=(*original.ancestor_ids, original.dataset_id),
            sources=original.sources,
            source_ids=source_ids[is_kept],
            provenance=provenance,
            source_rows=None if original.source_rows is None else source_rows[is_kept],
            row_ids=table.line_numbers[is_kept],
        )
        return dataset if original.revision is None else dataset.mark_edited()

    def _check_numeric_columns(self, table: ParsedTable) -> None:
        """Raise InputError if a stored categorical column was converted and has no numbers."""
        columns = self.provenance.stored_columns
        numeric_values = dict(zip(table.feature_indices, table.X.T, strict=True))
        if isinstance(table.labels, np.ndarray):
            numeric_values.update(dict.fromkeys(table.label_columns, table.labels))
        for index, column in enumerate(columns):
            if column.is_category and np.isnan(numeric_values.get(index, 0)).all():
                cause = tr("“{column}” holds no numbers.", column=column.name)
                raise InputError(table.source.format_error(cause))

    def _iter_source_notices(self, parsed: ParsedTable) -> Iterator[str]:
        provenance = self.provenance
        edits = provenance.edits
        if provenance.stored_columns:
            if provenance.unused is None or provenance.unused.ignored_columns:
                yield tr(
                    "{name} has changed or cannot be found, so any columns that were ignored "
                    "in it are unavailable.",
                    name=provenance.name,
                )
        elif edits.cells or len(edits.removed_row_ids):
            if parsed.source.sheet == self.sheet:
                yield tr("Your edits are kept. The preview shows the rows without them.")
            else:
                yield tr(
                    "Your edits belong to the sheet “{sheet}” and are dropped.", sheet=self.sheet
                )


def _locate_source(
    provenance: Provenance, search_paths: Iterable[Path], progress: ProgressCallback
) -> Provenance | None:
    """Return `provenance` with the current path of its file, or None if it cannot be read."""
    if provenance.stored_columns or provenance.text is not None:
        return provenance
    name = provenance.name
    if provenance.digest is None or Path(name).name != name:
        return None
    candidates = [] if provenance.path is None else [provenance.path]
    for path in (*search_paths, get_resource_path("data")):
        candidates += [path / name, path] if path.name == name else [path / name]
    for path in candidates:
        if has_digest(path, provenance.digest, progress):
            return replace(provenance, path=path.absolute())
    return None


def _parse_table(
    provenance: Provenance, options: TableOptions, progress: ProgressCallback
) -> ParsedTable:
    if provenance.stored_columns:
        return parse_stored_columns(provenance, options)
    path = provenance.path
    if path and provenance.digest and not has_digest(path, provenance.digest, progress):
        message = tr("{name} has just changed. Cancel, and choose Columns again.")
        raise InputError(message.format(name=provenance.name))
    return parse_source(provenance, options, progress)


def _create_reader(
    dataset: Dataset,
    row_ids: IntArray | None,
    provenance: Provenance,
    options: TableOptions,
    progress: ProgressCallback,
) -> _Reader | None:
    """Return a reader, or None if `dataset` has columns or rows that its source does not."""
    parsed = _parse_table(
        provenance, options, scale_progress(progress, 0, _PARSE_PROGRESS_FRACTION)
    )
    if row_ids is None or not _has_matching_columns(dataset, parsed):
        return None
    known_row_ids = np.sort(row_ids[row_ids != NO_ROW])
    line_numbers = known_row_ids[known_row_ids < FIRST_STORED_ROW_ID]
    if not (np.diff(known_row_ids).all() and np.isin(line_numbers, parsed.line_numbers).all()):
        return None
    edit_progress = scale_progress(progress, _PARSE_PROGRESS_FRACTION, 1)
    edits = record_edits(dataset, row_ids, parsed, provenance.edits, options.decimal, edit_progress)
    return _Reader(dataset, replace(provenance, edits=edits), options, parsed.source.sheet)


def _has_matching_columns(dataset: Dataset, parsed: ParsedTable) -> bool:
    """Compare the task and the columns, except default names, which vary with the language."""
    expected, actual = (
        [(column.is_category, parsed.preview.has_header and column.name) for column in columns]
        for columns in (dataset.columns, parsed.columns)
    )
    return dataset.task is parsed.task and actual == expected


def _build_test_set(original: Dataset, table: ParsedTable, notices: list[str]) -> Dataset:
    """Return the labeled rows of `table`, which is `original` with other columns."""
    is_labeled = table.find_labeled_rows()
    if not is_labeled.any():
        cause = tr("The test part has no values in “{column}”.", column=table.label_name)
        raise InputError(table.source.format_error(cause))
    if not is_labeled.all():
        notices.append(
            trn(
                "{n} test row has no value in “{column}” and is dropped.",
                "{n} test rows have no value in “{column}” and are dropped.",
                int(np.count_nonzero(~is_labeled)),
                column=table.label_name,
            )
        )
    converted = table.build_dataset(is_labeled)
    return replace(
        original.take(np.flatnonzero(is_labeled)),
        X=converted.X,
        y=converted.y,
        classes=converted.classes,
        columns=converted.columns,
        label_name=converted.label_name,
        task=converted.task,
    )
