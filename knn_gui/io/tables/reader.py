"""Reader that converts a table to a training dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.datasets.dataset import Column, Task
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr
from knn_gui.io.tables import keywords
from knn_gui.io.tables.categories import CategoryReader
from knn_gui.io.tables.cells import ColumnReader, build_labels, read_cells
from knn_gui.io.tables.column_samples import ColumnSample, sample_columns
from knn_gui.io.tables.dating import assign_dating_names, is_dating_table
from knn_gui.io.tables.label import find_label
from knn_gui.io.tables.layout import parse_table_file, parse_table_text
from knn_gui.io.tables.numeric import NumberReader, detect_decimal_mark
from knn_gui.io.tables.options import (
    DEFAULT_TABLE_OPTIONS,
    ColumnRole,
    LoadedTable,
    TableError,
    TableOptions,
    TablePreview,
)
from knn_gui.io.tables.parsed_table import ParsedTable
from knn_gui.io.tables.provenance import Provenance, compute_file_digest
from knn_gui.io.tables.roles import (
    IgnoreReason,
    RoleGuess,
    guess_role,
    is_row_counter,
    iter_ignored_notices,
    to_role,
)
from knn_gui.io.tables.table import Table, TableSource

PARSE_PROGRESS_FRACTION = 0.35  # fraction of the progress range for splitting the file


def read_table(
    path: Path,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedTable:
    digest = compute_file_digest(path, progress)
    provenance = Provenance(path.name, options, path.absolute(), digest)
    return _load_table(provenance, options, progress)


def read_table_text(
    text: str,
    name: str,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedTable:
    return _load_table(Provenance(name, options, text=text), options, progress)


def parse_source(
    provenance: Provenance, options: TableOptions, progress: ProgressCallback
) -> ParsedTable:
    """Parse the file `provenance.path`, or else `provenance.text`."""
    split_progress = scale_progress(progress, 0, PARSE_PROGRESS_FRACTION)
    if provenance.path is not None:
        table = parse_table_file(provenance.path, options, split_progress)
    else:
        table = parse_table_text(provenance.text or "", provenance.name, options, split_progress)
    return _parse_table(
        table.trim_empty_columns(), options, scale_progress(progress, PARSE_PROGRESS_FRACTION, 1)
    )


def _load_table(
    provenance: Provenance, options: TableOptions, progress: ProgressCallback
) -> LoadedTable:
    parsed = parse_source(provenance, options, progress)
    is_kept = parsed.find_usable_rows()
    try:
        dataset = parsed.build_dataset(is_kept)
    except InputError as error:
        raise TableError(str(error), parsed.preview) from error
    provenance = replace(provenance, unused=parsed.find_unused_content(~is_kept))
    notices = list(parsed.iter_row_notices(is_kept, ~is_kept))
    return parsed.create_result(replace(dataset, provenance=provenance), notices)


def _parse_table(table: Table, options: TableOptions, progress: ProgressCallback) -> ParsedTable:
    if (max_index := max(options.roles, default=0)) >= len(table.columns):
        cause = tr("There is no column {number}.", number=max_index + 1)
        raise TableError(table.source.format_error(cause), table.create_preview([]))
    if is_dating_table(table):
        table = assign_dating_names(table)
    samples = sample_columns(table.columns, scale_progress(progress, 0, 0.1))
    guesses = [guess_role(sample, table) for sample in samples]
    label = find_label(table, samples, guesses, options)
    user_roles = {
        index: role for index, role in options.roles.items() if role is not ColumnRole.LABEL
    }
    role_overrides: dict[int, RoleGuess] = {
        **dict.fromkeys(label.leaking_columns, IgnoreReason.LABEL_LEAK),
        **user_roles,
        **dict.fromkeys(label.column_indices, ColumnRole.LABEL),
    }
    guesses = [role_overrides.get(index, guess) for index, guess in enumerate(guesses)]
    preview = replace(table.create_preview(list(map(to_role, guesses))), task=label.task)
    if label.task is None:
        raise create_task_error(table.source, table.columns[label.column_indices[0]].name, preview)
    options = replace(options, task=label.task)
    try:
        parsed, row_id_columns = _parse_columns(
            table, samples, guesses, options, preview, scale_progress(progress, 0.1, 1)
        )
    except InputError as error:
        raise TableError(str(error), preview) from error
    guesses = [
        IgnoreReason.ID if index in row_id_columns else guess for index, guess in enumerate(guesses)
    ]
    notices = [*table.notices, label.notice, *iter_ignored_notices(table, guesses)]
    if label.task is Task.REGRESSION:
        message = tr("“{column}” is a measurement, so the answer is the neighbors' mean.")
        notices.append(message.format(column=parsed.label_name))
    preview = replace(preview, roles=tuple(map(to_role, guesses)))
    return replace(parsed, preview=preview, notices=(*notices, *parsed.notices))


def create_task_error(source: TableSource, label_name: str, preview: TablePreview) -> TableError:
    cause = tr(
        "Are the numbers in “{column}” classes or measurements? "
        "Choose (--task classification or --task regression on the command line).",
        column=label_name,
    )
    return TableError(source.format_error(cause), replace(preview, is_task_ambiguous=True))


def _parse_columns(
    table: Table,
    samples: list[ColumnSample],
    roles: list[RoleGuess],
    options: TableOptions,
    preview: TablePreview,
    progress: ProgressCallback,
) -> tuple[ParsedTable, set[int]]:
    """Return the parsed table and the indices of the row counter columns that were dropped.

    Row counters can be detected only after all rows are read.
    """
    notices: list[str] = []
    feature_indices = [
        index
        for index, role in enumerate(roles)
        if role in (ColumnRole.NUMBER, ColumnRole.CATEGORY)
    ]
    if not feature_indices:
        raise InputError(
            table.source.format_error(tr("No column besides the label can be measured."))
        )
    label_indices = [index for index, role in enumerate(roles) if role is ColumnRole.LABEL]
    numeric_columns = {index for index in feature_indices if roles[index] is ColumnRole.NUMBER}
    numeric_columns.update(label_indices if options.task is Task.REGRESSION else ())
    table_mark = detect_decimal_mark([samples[index] for index in numeric_columns])
    readers: list[ColumnReader] = [
        NumberReader(
            table,
            samples[index],
            options.decimal or detect_decimal_mark([samples[index]]) or table_mark,
        )
        if index in numeric_columns
        else CategoryReader(table.source, table.columns[index])
        for index in (*feature_indices, *label_indices)
    ]
    feature_readers = readers[: len(feature_indices)]
    label_readers = readers[len(feature_indices) :]
    X, targets = read_cells(table, feature_readers, label_readers, scale_progress(progress, 0, 0.9))
    if label_indices[0] in numeric_columns and np.isnan(targets).all():
        cause = tr("“{column}” holds no numbers.", column=table.columns[label_indices[0]].name)
        raise InputError(table.source.format_error(cause))
    labels = build_labels(label_readers, targets, options.merges, notices)
    columns = [
        _finalize_column(table, reader, values, notices)
        for reader, values in zip(feature_readers, X.T, strict=True)
    ]
    row_id_columns = set()
    for index, column_index in enumerate(feature_indices):
        progress(0.9 + 0.1 * index / len(feature_indices))
        is_guessed_number = (
            roles[column_index] is ColumnRole.NUMBER and column_index not in options.roles
        )
        if is_guessed_number and is_row_counter(samples[column_index], X, index):
            row_id_columns.add(column_index)
    if len(row_id_columns) == len(feature_indices):  # keep them if no other feature exists
        row_id_columns.clear()
    if row_id_columns:
        kept_indices = [
            index
            for index, column_index in enumerate(feature_indices)
            if column_index not in row_id_columns
        ]
        X = X.take(kept_indices, axis=1)
        columns = [columns[index] for index in kept_indices]
        feature_indices = [feature_indices[index] for index in kept_indices]
    label_names = dict.fromkeys(table.columns[label_indices[position]].name for position in (0, -1))
    name = (
        " – ".join(label_names)
        .removesuffix(keywords.LABEL_SUFFIX)
        .removesuffix(keywords.TARGET_SUFFIX)
    )
    parsed = ParsedTable(
        table.source,
        table.line_numbers,
        X,
        tuple(columns),
        labels,
        name,
        preview,
        tuple(notices),
        table.metadata_row_count,
        tuple(table.columns[index].column_index for index in feature_indices),
        {reader.column.column_index: reader.column.name for reader in label_readers},
    )
    return parsed, row_id_columns


def _finalize_column(
    table: Table, reader: ColumnReader, values: FloatArray, notices: list[str]
) -> Column:
    """Return the `Column` for `reader`. For a categorical one, write its codes into `values`."""
    name = reader.column.name
    if isinstance(reader, CategoryReader):
        categorical = reader.build_categorical(notices)
        values[:] = categorical.codes
        return Column(name.removesuffix(keywords.CATEGORY_SUFFIX), categorical.names)
    if np.isnan(values[0]) and np.isnan(values).all():
        raise InputError(table.source.format_error(tr("“{column}” holds no numbers.", column=name)))
    notices += reader.iter_notices()
    return Column(name, unit=reader.unit)
