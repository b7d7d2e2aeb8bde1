"""Readers for tables that must match a dataset's columns: queries and test sets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets.dataset import MISSING_CATEGORY, UNSEEN_CATEGORY, Column, Dataset, Task
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr, trn
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.tables.categories import Categorical, CategoryReader, align_spellings
from knn_gui.io.tables.cells import ColumnReader, build_labels, read_cells
from knn_gui.io.tables.column_samples import sample_columns
from knn_gui.io.tables.dating import convert_dating_labels
from knn_gui.io.tables.delimited import split_lines
from knn_gui.io.tables.layout import parse_table_file, parse_table_text
from knn_gui.io.tables.matching import ColumnMatch, match_columns
from knn_gui.io.tables.numeric import NumberReader, detect_decimal_mark
from knn_gui.io.tables.options import DEFAULT_TABLE_OPTIONS, ColumnRole, TableOptions
from knn_gui.io.tables.parsed_table import ParsedTable
from knn_gui.io.tables.provenance import Provenance, compute_file_digest
from knn_gui.io.tables.reader import PARSE_PROGRESS_FRACTION
from knn_gui.io.tables.table import (
    CellBlocks,
    Table,
    TableQueries,
    TableSource,
    TextColumn,
    format_list,
    format_quoted_list,
    join_block,
)


def read_table_queries(
    path: Path,
    dataset: Dataset,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> TableQueries:
    table = parse_table_file(
        path, options, scale_progress(progress, 0, PARSE_PROGRESS_FRACTION), dataset
    )
    match = match_columns(table, dataset, options.label)
    return _build_queries(
        match, dataset, options, scale_progress(progress, PARSE_PROGRESS_FRACTION, 1)
    )


def read_table_queries_text(
    text: str, dataset: Dataset, progress: ProgressCallback = ignore_progress
) -> TableQueries:
    table = parse_table_text(
        text,
        tr("Pasted text"),
        DEFAULT_TABLE_OPTIONS,
        scale_progress(progress, 0, PARSE_PROGRESS_FRACTION),
        dataset,
    )
    match = match_columns(table, dataset, None)
    return _build_queries(
        match, dataset, DEFAULT_TABLE_OPTIONS, scale_progress(progress, PARSE_PROGRESS_FRACTION, 1)
    )


def read_query_values(
    text: str, dataset: Dataset, options: TableOptions = DEFAULT_TABLE_OPTIONS
) -> TableQueries:
    """Parse one query, such as 40920,8.3,0.95. Semicolon delimiters allow decimal commas."""
    delimiter = next((candidate for candidate in ";\t,，" if candidate in text), ",")
    source = TableSource(f"“{text}”", delimiter)
    cells = [cell for _, row in split_lines(text.splitlines(), source) for cell in row]
    if len(cells) != len(dataset.columns) or "\0" in text:
        cause = trn(
            "This is neither a file nor {n} value for {columns}.",
            "This is neither a file nor {n} values for {columns}.",
            len(dataset.columns),
            columns=format_quoted_list(column.name for column in dataset.columns),
        )
        raise InputError(source.format_error(cause))
    blocks = CellBlocks([join_block(cells)], len(cells))
    columns = tuple(
        TextColumn(column.name, blocks, index, [cells[index].strip()])
        for index, column in enumerate(dataset.columns)
    )
    table = Table(source, columns, blocks, np.array([1]))
    return _build_queries(
        ColumnMatch(table, list(range(len(cells))), []), dataset, options, ignore_progress
    )


def read_test_table(
    path: Path,
    dataset: Dataset,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedDataset:
    """Read labeled examples, using the columns and category codes of `dataset`."""
    digest = compute_file_digest(path, progress)
    table = parse_table_file(
        path, options, scale_progress(progress, 0, PARSE_PROGRESS_FRACTION), dataset
    )
    match = match_columns(table, dataset, options.label)
    table = match.table
    if not match.label_indices:
        cause = tr("The label column “{column}” is missing.", column=dataset.label_name)
        raise InputError(table.source.format_error(cause))
    notices = [*table.notices, *match.notices]
    columns = [table.columns[index] for index in match.label_indices]
    readers: list[ColumnReader] = [CategoryReader(table.source, column) for column in columns]
    if dataset.task is Task.REGRESSION:
        (sample,) = sample_columns(columns, ignore_progress)
        decimal_mark = options.decimal or detect_decimal_mark([sample])
        readers = [NumberReader(table, sample, decimal_mark, value_range=dataset.target_range)]
    read_progress = scale_progress(progress, PARSE_PROGRESS_FRACTION, 1)
    X, targets = _read_matched_columns(match, dataset, options, readers, notices, read_progress)
    labels = build_labels(readers, targets, options.merges, notices)
    if isinstance(labels, Categorical):
        labels = align_spellings(labels, dataset.classes)
        if dataset.columns == DATING_COLUMNS:
            labels = convert_dating_labels(labels, dataset.classes)
    roles = [ColumnRole.IGNORED] * len(table.columns)
    for index, column in zip(match.feature_indices, dataset.columns, strict=True):
        roles[index] = ColumnRole.CATEGORY if column.is_category else ColumnRole.NUMBER
    for index in match.label_indices:
        roles[index] = ColumnRole.LABEL
    parsed = ParsedTable(
        table.source,
        table.line_numbers,
        X,
        dataset.columns,
        labels,
        dataset.label_name,
        table.create_preview(roles),
        metadata_row_count=table.metadata_row_count,
    )
    is_kept = parsed.find_usable_rows()
    unused = parsed.find_unused_content(~is_kept)
    provenance = Provenance(path.name, path=path.absolute(), digest=digest, unused=unused)
    test_set = replace(parsed.build_dataset(is_kept), provenance=provenance)
    return LoadedDataset(test_set, (*notices, *parsed.iter_row_notices(is_kept, ~is_kept)))


def _build_queries(
    match: ColumnMatch, dataset: Dataset, options: TableOptions, progress: ProgressCallback
) -> TableQueries:
    table = match.table
    notices = [*table.notices, *match.notices]
    values, _ = _read_matched_columns(match, dataset, options, [], notices, progress)
    incomplete_lines = table.line_numbers[np.isnan(values).any(axis=1)]
    if len(incomplete_lines):
        notices.append(
            trn(
                "{n} query has blank fields, whose columns are left out: line {lines}.",
                "{n} queries have blank fields, whose columns are left out: lines {lines}.",
                len(incomplete_lines),
                lines=format_list(incomplete_lines),
            )
        )
    return TableQueries(values, notices=tuple(notices), table=table)


def _read_matched_columns(
    match: ColumnMatch,
    dataset: Dataset,
    options: TableOptions,
    label_readers: Sequence[ColumnReader],
    notices: list[str],
    progress: ProgressCallback,
) -> tuple[FloatArray, FloatArray]:
    """Return `(values, targets)` like `read_cells`, with the category codes filled in.

    A nonnumeric cell in a numeric column raises InputError for queries. With `label_readers`
    (a test set), up to half of a column's cells may be nonnumeric and count as missing.
    """
    table = match.table
    samples = sample_columns(
        [table.columns[index] for index in match.feature_indices], scale_progress(progress, 0, 0.1)
    )
    pairs = list(zip(dataset.columns, samples, strict=True))
    table_decimal_mark = detect_decimal_mark(
        [sample for column, sample in pairs if not column.is_category]
    )
    readers: list[ColumnReader] = [
        CategoryReader(table.source, sample.column)
        if column.is_category
        else NumberReader(
            table,
            sample,
            decimal_mark=options.decimal or detect_decimal_mark([sample]) or table_decimal_mark,
            value_range=tuple(dataset.column_ranges[index]),
            unit=column.unit,
        )
        for index, (column, sample) in enumerate(pairs)
    ]
    values, targets = read_cells(table, readers, label_readers, scale_progress(progress, 0.1, 1))
    for index, (column, reader) in enumerate(zip(dataset.columns, readers, strict=True)):
        if isinstance(reader, CategoryReader):
            values[:, index] = _encode_categories(
                reader.build_categorical(notices), column, notices, bool(label_readers)
            )
        elif len(reader.invalid_rows) > (len(table) // 2 if label_readers else 0):
            cause = tr("“{cell}” in “{column}” is not a number.")
            cause = cause.format(cell=reader.first_invalid_cell, column=column.name)
            raise InputError(
                table.source.format_line_error(table.line_numbers[reader.invalid_rows[0]], cause)
            )
        else:
            notices += reader.iter_notices()
    return values, targets


def _encode_categories(
    categorical: Categorical, column: Column, notices: list[str], is_labeled: bool
) -> FloatArray:
    """Return each row's code in `column.categories`. A blank is NaN unless `is_labeled`."""
    known_categories = column.categories or ()
    categorical = align_spellings(categorical, known_categories)
    codes = {name: float(code) for code, name in enumerate(known_categories)}
    if not is_labeled:
        codes[MISSING_CATEGORY] = np.nan
    if unseen := [name for name in categorical.names if name and name not in codes]:
        message = tr("No example has these values of “{column}”: {values}")
        notices.append(message.format(column=column.name, values=format_quoted_list(unseen)))
    new_codes = np.array([codes.get(name, UNSEEN_CATEGORY) for name in categorical.names])
    return new_codes[categorical.codes]
