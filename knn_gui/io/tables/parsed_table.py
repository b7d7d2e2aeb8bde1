"""A table's cells as numbers and category codes, and the selection of its usable rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from knn_gui.core.datasets.dataset import MISSING_CATEGORY, Column, Dataset, Task
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr, trn
from knn_gui.io.limits import check_class_count
from knn_gui.io.tables.categories import Categorical, find_likely_typos
from knn_gui.io.tables.options import ColumnRole, LoadedTable, TablePreview
from knn_gui.io.tables.provenance import UnusedContent
from knn_gui.io.tables.table import TableSource, format_list, format_quoted_list


@dataclass(frozen=True, eq=False)
class ParsedTable:
    """The features and labels of all data rows, including those without a label."""

    source: TableSource
    line_numbers: IntArray
    X: FloatArray
    columns: tuple[Column, ...]
    labels: Categorical | FloatArray  # classes, or regression targets with NaN where missing
    label_name: str
    preview: TablePreview
    notices: tuple[str, ...] = ()
    metadata_row_count: int = 0  # skipped titles, comments and totals
    feature_indices: tuple[int, ...] = ()  # each feature's index in a row of the source
    label_columns: Mapping[int, str] = field(default_factory=dict)  # name by index, likewise

    @property
    def task(self) -> Task:
        return Task.CLASSIFICATION if isinstance(self.labels, Categorical) else Task.REGRESSION

    def find_labeled_rows(self) -> BoolArray:
        if isinstance(self.labels, Categorical):
            return np.array([name != "" for name in self.labels.names], np.bool_)[self.labels.codes]
        return ~np.isnan(self.labels)

    def find_usable_rows(self) -> BoolArray:
        """Return a mask of the labeled rows, except comments in the label column.

        A class label counts as a comment if none of its rows has a feature value. The mask is
        all false if no labeled row has one.
        """
        is_blank = np.isnan(self.X)
        for index, column in enumerate(self.columns):
            if MISSING_CATEGORY in (column.categories or ()):
                is_blank[:, index] = self.X[:, index] == 0  # categories are sorted, blank first
        is_labeled = self.find_labeled_rows()
        has_values = is_labeled & ~is_blank.all(axis=1)
        if not isinstance(self.labels, Categorical):
            return is_labeled & has_values.any()
        codes = self.labels.codes
        return (np.bincount(codes[has_values], minlength=len(self.labels.names)) > 0)[codes]

    def build_dataset(self, is_kept: BoolArray) -> Dataset:
        """Return the rows in the mask `is_kept`. Raise InputError if there are none."""
        if not is_kept.any():
            raise InputError(self.source.format_error(tr("No row has both a label and a value.")))
        classes: tuple[str, ...] = ()
        if isinstance(self.labels, Categorical):
            labels = self.labels.select_rows(np.flatnonzero(is_kept))
            classes = labels.names
            check_class_count(self.source.name, len(classes))
        return Dataset(
            self.source.name,
            self.X if is_kept.all() else self.X[is_kept],
            labels.codes if isinstance(self.labels, Categorical) else self.labels[is_kept],
            classes,
            self.columns,
            self.label_name,
            task=self.task,
            source_rows=self.line_numbers[is_kept],
        )

    def iter_row_notices(self, is_kept: BoolArray, is_skipped: BoolArray) -> Iterator[str]:
        """Report the rows in the mask `is_skipped`, and missing numbers in those in `is_kept`."""
        if is_skipped.any():
            yield self._format_skipped_notice(self.line_numbers[is_skipped])
        is_missing = np.isnan(self.X)
        is_missing[~is_kept] = False
        if missing_count := int(np.count_nonzero(is_missing)):
            column_indices = np.flatnonzero(is_missing.any(axis=0)).tolist()
            yield trn(
                "{n} missing number in {columns} takes the training median: line {lines}.",
                "{n} missing numbers in {columns} take the training median: lines {lines}.",
                missing_count,
                columns=format_quoted_list(self.columns[index].name for index in column_indices),
                lines=format_list(self.line_numbers[is_missing.any(axis=1)]),
            )

    def find_unused_content(self, is_skipped: BoolArray) -> UnusedContent:
        roles = zip(self.preview.names, self.preview.roles, strict=True)
        return UnusedContent(
            tuple(name for name, role in roles if role is ColumnRole.IGNORED),
            self.metadata_row_count + int(np.count_nonzero(is_skipped)),
            tuple(sheet for sheet in self.source.sheets if sheet != self.source.sheet),
        )

    def create_result(self, dataset: Dataset, row_notices: list[str]) -> LoadedTable:
        """Return `dataset` with the preview, all notices and the likely misspelled labels."""
        notices = [*self.notices, *row_notices]
        if len(dataset.classes) == 1:
            message = tr("Every example has the label “{label}”, so no other answer is possible.")
            notices.append(message.format(label=dataset.classes[0]))
        suggestions: tuple[tuple[str, str], ...] = ()
        if dataset.task is Task.CLASSIFICATION:
            suggestions = tuple(find_likely_typos(Categorical(dataset.classes, dataset.y)))
        message = tr("The label “{rare}” is rare, and may be a misspelling of “{common}”.")
        notices += [message.format(rare=rare, common=common) for rare, common in suggestions]
        preview = replace(self.preview, merge_suggestions=suggestions)
        return LoadedTable(dataset, tuple(notices), preview=preview)

    def _format_skipped_notice(self, lines: IntArray) -> str:
        if self.task is Task.CLASSIFICATION:
            return trn(
                "Skipped {n} row with no label or no values: line {lines}.",
                "Skipped {n} rows with no label or no values: lines {lines}.",
                len(lines),
                lines=format_list(lines),
            )
        return trn(
            "Skipped {n} row with no number in “{column}”: line {lines}.",
            "Skipped {n} rows with no number in “{column}”: lines {lines}.",
            len(lines),
            column=self.label_name,
            lines=format_list(lines),
        )
