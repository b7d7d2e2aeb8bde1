"""Detection of a table's label column, or of the candidates if it is ambiguous.

The rules use the file's declarations, column names and positions. They never use how well a
column can be predicted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.datasets.dataset import Task
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.tables import keywords
from knn_gui.io.tables.categories import TRUE_VALUES
from knn_gui.io.tables.column_samples import ColumnSample
from knn_gui.io.tables.options import ColumnRole, TableError, TableOptions
from knn_gui.io.tables.roles import LOW_CARDINALITY, IgnoreReason, RoleGuess, guess_task, to_role
from knn_gui.io.tables.table import Table, format_list

_MAX_LIKELY_CLASSES = 5
_MAX_CANDIDATES = 12
_MIN_JACCARD_SIMILARITY = 0.8  # between the value sets of adjacent columns in a series

_REASON_SELECTED = tr_noop("The label is “{column}”.")
_REASON_DECLARED = tr_noop("The label is “{column}”, as the file's header says.")
_REASON_NAME = tr_noop("The label is “{column}”, going by its name.")
_REASON_ONLY = tr_noop("The label is “{column}”, the only category column.")
_REASON_FIRST = tr_noop("The label is “{column}”, the first column in use.")
_REASON_LAST = tr_noop("The label is “{column}”, the last column in use.")
_REASON_ONE_HOT = tr_noop("The label is whichever of the columns “{column}” to “{last}” holds a 1.")


@dataclass(frozen=True)
class LabelSelection:
    column_indices: list[int]  # one index, or the one-hot columns
    leaking_columns: list[int]  # other columns that leak the label
    notice: str
    task: Task | None  # None if the user must choose


def find_column(table: Table, requested: str) -> int | None:
    """Return the index of the column with the name or 1-based number `requested`, or None."""
    for normalize in (str, keywords.fold_text, keywords.normalize_name):
        for index, column in enumerate(table.columns):
            if normalize(column.name) == normalize(requested) != "":
                return index
    column_numbers = [str(index + 1) for index in range(len(table.columns))]
    return column_numbers.index(requested) if requested in column_numbers else None


def find_label(
    table: Table,
    samples: Sequence[ColumnSample],
    guesses: Sequence[RoleGuess],
    options: TableOptions,
) -> LabelSelection:
    """Select the label. If it is ambiguous, raise TableError with the candidates in `preview`."""
    detector = _LabelDetector(table, samples, guesses, options)
    index, reason = (
        detector.find_explicit_label() or detector.find_by_name() or detector.find_by_position()
    )
    task = options.task or guess_task(samples[index])
    if task is not Task.CLASSIFICATION:
        return LabelSelection([index], [], tr(reason, column=table.columns[index].name), task)
    # If the user selects one of two complementary flags, that column alone is the label.
    is_single_column = reason == _REASON_NAME or (
        reason == _REASON_SELECTED and len(detector.one_hot_columns) == 2
    )
    indices = (
        detector.one_hot_columns
        if index in detector.one_hot_columns and not is_single_column
        else [index]
    )
    first_name = table.columns[indices[0]].name
    last_name = table.columns[indices[-1]].name
    notice = tr(_REASON_ONE_HOT if len(indices) > 1 else reason, column=first_name, last=last_name)
    return LabelSelection(
        indices, detector.find_leaking_columns(index) if len(indices) == 1 else [], notice, task
    )


class _LabelDetector:
    """Rules for selecting the label column. Each returns `(column_index, reason)`."""

    def __init__(
        self,
        table: Table,
        samples: Sequence[ColumnSample],
        guesses: Sequence[RoleGuess],
        options: TableOptions,
    ) -> None:
        self._table = table
        self._samples = samples
        self._guesses = guesses
        self._options = options
        self._names = [sample.name for sample in samples]
        self._unassigned = [
            index
            for index in range(len(samples))
            if options.roles.get(index, ColumnRole.LABEL) is ColumnRole.LABEL
        ]
        self._usable = [
            index
            for index in self._unassigned
            if guesses[index] is ColumnRole.NUMBER
            or (guesses[index] is ColumnRole.CATEGORY and len(samples[index].cell_counts) > 1)
        ]
        if options.task is Task.REGRESSION:
            self._usable = [index for index in self._usable if guesses[index] is ColumnRole.NUMBER]
        self._categorical = [
            index for index in self._usable if guesses[index] is ColumnRole.CATEGORY
        ]
        self.one_hot_columns = self._find_one_hot_columns()
        self._class_candidates = [
            index
            for index in self._usable
            if self._can_be_classes(index) and index not in self.one_hot_columns[:-1]
        ]

    def find_explicit_label(self) -> tuple[int, str] | None:
        """Return the label selected by the user, or else the one declared by the file, or None."""
        for index, role in self._options.roles.items():
            if role is ColumnRole.LABEL:
                return index, _REASON_SELECTED
        if (requested := self._options.label) is not None:
            if (requested_index := find_column(self._table, requested)) is not None:
                return requested_index, _REASON_SELECTED
            cause = tr("There is no column “{column}”. The columns are: {columns}")
            names = format_list([column.name for column in self._table.columns])
            raise self.create_error(cause.format(column=requested, columns=names))
        declared = [
            index
            for index in self._unassigned
            if self._samples[index].column.declared_role is ColumnRole.LABEL
        ]
        return self._select_candidate(declared, _REASON_DECLARED) if declared else None

    def find_by_name(self) -> tuple[int, str] | None:
        """Select by column name, or return None if no name matches.

        A name such as "label" is decisive; "class" or "survived" must be the only candidate.
        """
        ranks = {
            index: keywords.get_label_rank(self._names[index])
            for index in self._unassigned
            if self._names[index]
        }
        max_rank = max(ranks.values(), default=0)
        name_matches = [index for index, rank in ranks.items() if rank == max_rank > 0]
        outcomes = [
            index
            for index in self._class_candidates
            if keywords.is_outcome_name(self._names[index])
        ]
        edge_columns = self._usable[:1] + self._usable[-1:]
        outcomes += [
            index
            for index in self._class_candidates[-1:]
            if index == edge_columns[-1] and self._is_named_y(index)
        ]
        if name_matches and (
            max_rank > keywords.CLASS_RANK or name_matches[-1] in edge_columns[-1:] or not outcomes
        ):
            return self._select_candidate(name_matches, _REASON_NAME)
        if name_matches:  # "class" may be a feature (passenger class), so "survived" is as likely
            return self._select_candidate(sorted({*name_matches, *outcomes}), _REASON_NAME)
        if not outcomes or outcomes[-1] == edge_columns[-1]:
            return (edge_columns[-1], _REASON_NAME) if outcomes else None
        if edge_columns[-1] in self._get_likely_candidates() and (
            outcomes[0] != edge_columns[0] or keywords.is_type_name(self._names[edge_columns[-1]])
        ):
            outcomes.append(edge_columns[-1])
        return self._select_candidate(outcomes, _REASON_NAME)

    def find_by_position(self) -> tuple[int, str]:
        """Select the last column, the first column or the only categorical column."""
        if not self._class_candidates:
            return self._find_fallback_label()
        if self._is_continuous(self._usable[-1]) and self._has_target_name(self._usable[-1]):
            name_matches = [
                index
                for index in self._class_candidates
                if keywords.is_type_name(self._names[index])
            ]
            class_columns = [
                index for index in self._get_likely_candidates() if index in self._categorical
            ]
            if name_matches or class_columns:
                raise self._create_ambiguity_error(
                    [self._usable[-1], *name_matches, *class_columns]
                )
            return self._usable[-1], _REASON_NAME
        first = self._usable[0]
        last = self._usable[-1]
        likely = self._get_likely_candidates()
        sole_categorical = self._categorical if len(self._categorical) == 1 else []
        if self._table.source.is_arff and last in self._categorical:
            return last, _REASON_LAST  # as in Weka
        if last in self._class_candidates and keywords.is_type_name(self._names[last]):
            return last, _REASON_LAST
        if sole_categorical == [last] and (last in likely or not likely):
            return last, _REASON_ONLY
        if last in likely:
            alternatives = [
                *sole_categorical,
                *([first] if first in likely and self._is_plausible_first_label(first) else []),
            ]
            if self._names[last] and (
                last in self.one_hot_columns or self._is_similar_to_adjacent(last)
            ):
                alternatives = likely[::-1]  # possibly another flag, or a get_dummies feature
            return self._select_candidate([last, *alternatives], _REASON_LAST)
        if self._class_candidates == [last]:
            return last, _REASON_LAST
        type_columns = [
            index for index in self._class_candidates if keywords.is_type_name(self._names[index])
        ]
        candidates = sorted({*type_columns, *sole_categorical, *({first} & {*likely})})
        # A last column of low cardinality is a candidate even with a name such as income or region.
        has_low_cardinality = (
            last in self._categorical
            or len(self._samples[last].present_counts) <= _MAX_LIKELY_CLASSES
        )
        if last in self._class_candidates and has_low_cardinality and not self._is_in_series(last):
            candidates.append(last)
        is_unambiguous = candidates == self._class_candidates or {*candidates} <= {*likely}
        if len(candidates) == 1 and is_unambiguous:
            if type_columns:
                return candidates[0], _REASON_NAME
            return candidates[0], _REASON_ONLY if sole_categorical else _REASON_FIRST
        continuous = [last] if self._is_continuous(last) else []
        raise self._create_ambiguity_error(
            [*candidates, *continuous, *reversed(self._class_candidates)]
        )

    def find_leaking_columns(self, label_index: int) -> list[int]:
        """Return the columns with a related name that duplicate or subdivide the label."""
        return [
            index
            for index in self._unassigned
            if index != label_index and self._is_label_leak(index, label_index)
        ]

    def create_error(self, cause: str, candidates: Sequence[int] = ()) -> TableError:
        roles = [
            self._options.roles.get(index, to_role(guess))
            for index, guess in enumerate(self._guesses)
        ]
        preview = replace(self._table.create_preview(roles), label_candidates=tuple(candidates))
        return TableError(self._table.source.format_error(cause), preview)

    def _select_candidate(self, candidates: list[int], reason: str) -> tuple[int, str]:
        """Return the only candidate, or raise TableError.

        Two encodings of the same label count as one candidate, and the text encoding is preferred.
        """
        index, *other_indices = dict.fromkeys(candidates)
        if not all(self._is_label_leak(other_index, index) for other_index in other_indices):
            raise self._create_ambiguity_error(candidates)
        if not keywords.get_label_rank(self._names[index]) and index not in self._categorical:
            text_columns = (
                text_index
                for text_index in self._categorical
                if self._is_label_leak(text_index, index) and self._is_label_leak(index, text_index)
            )
            index = next(text_columns, index)
        return index, reason

    def _create_ambiguity_error(self, candidates: list[int]) -> TableError:
        candidates = sorted(list(dict.fromkeys(candidates))[:_MAX_CANDIDATES])
        cause = tr(
            "Which column is the label? It could be {columns}. "
            "Choose it (--label on the command line).",
            columns=", ".join(f"“{self._table.columns[index].name}”" for index in candidates),
        )
        return self.create_error(cause, candidates)

    def _find_fallback_label(self) -> tuple[int, str]:
        """Select the last column as a regression target, given that no column is a class candidate.

        A text column takes precedence: it may have one class, very many classes, or few rows.
        """
        text_columns = [
            index
            for index in self._unassigned
            if self._guesses[index] in (ColumnRole.CATEGORY, IgnoreReason.TEXT)
            and len(self._samples[index].cell_counts)
            <= max(2 * LOW_CARDINALITY, len(self._table) / 2)
            and (
                len(self._table) <= 2 * LOW_CARDINALITY
                or self._samples[index].cell_counts.most_common(1)[0][1] > 1
            )
        ]
        has_target = any(map(self._has_target_name, self._usable[-1:]))
        if text_columns and not has_target and self._options.task is not Task.REGRESSION:
            return text_columns[-1], _REASON_ONLY
        if not self._usable:
            raise self.create_error(tr("No column can be the label. Choose one."))
        return self._usable[-1], _REASON_LAST

    def _can_be_classes(self, index: int) -> bool:
        """Return whether the column is categorical or holds frequently repeated integers."""
        sample = self._samples[index]
        has_repeats = 1 < len(sample.present_counts) <= sample.present_counts.total() / 2
        is_integer_coded = has_repeats and not (
            sample.has_fractions or sample.unit or self._is_continuous(index)
        )
        return index in self._categorical or is_integer_coded

    def _is_continuous(self, index: int) -> bool:
        return Task.REGRESSION in (self._options.task, guess_task(self._samples[index]))

    def _has_target_name(self, index: int) -> bool:
        return keywords.is_target_name(self._names[index]) or self._is_named_y(index)

    def _is_named_y(self, index: int) -> bool:
        """Return whether the column is named y and no column is named x."""
        return keywords.fold_text(self._names[index]) == "y" and "x" not in map(
            keywords.fold_text, self._names
        )

    def _get_likely_candidates(self) -> list[int]:
        """Return the class candidates, except those whose name or values suggest a feature."""
        edge_columns = {self._usable[0], self._usable[-1]}
        in_series = {
            index
            for index in edge_columns
            if index not in self.one_hot_columns and self._is_in_series(index)
        }
        # Similarity is uninformative if both ends are in a series, as in a table of 0 and 1.
        unlikely = (
            in_series
            if in_series != edge_columns and edge_columns <= {*self._class_candidates}
            else set()
        )
        return [
            index
            for index in self._class_candidates
            if index not in unlikely
            and not keywords.is_attribute_name(self._names[index])
            and (index in self._categorical or not keywords.is_measurement_name(self._names[index]))
        ]

    def _is_plausible_first_label(self, first: int) -> bool:
        """Return whether `first` is unlike a feature and has no more classes than the last."""
        first_sample = self._samples[first]
        last_sample = self._samples[self._usable[-1]]
        is_feature = keywords.is_variable_name(first_sample.name) or (
            first_sample.name and self._is_similar_to_adjacent(first)
        )
        return not is_feature and len(first_sample.present_counts) <= len(
            last_sample.present_counts
        )

    def _is_in_series(self, index: int) -> bool:
        """Return whether the column belongs to a series of features, such as pixels or votes."""
        if name := self._names[index]:
            return all(
                column_name[-1:].isdigit()
                for column_name in (name, self._names[self._get_adjacent_index(index)])
            )
        is_binary_last = len(self._samples[index].cell_counts) == 2 and index == self._usable[-1]
        return self._is_similar_to_adjacent(index) and not is_binary_last

    def _is_similar_to_adjacent(self, index: int) -> bool:
        """Return whether the first or last column has nearly the same values as its neighbor."""
        values = self._samples[index].cell_counts.keys()
        adjacent_values = self._samples[self._get_adjacent_index(index)].cell_counts.keys()
        return len(values & adjacent_values) >= _MIN_JACCARD_SIMILARITY * len(
            values | adjacent_values
        )

    def _get_adjacent_index(self, edge_index: int) -> int:
        return self._usable[:2][-1] if edge_index == self._usable[0] else self._usable[-2]

    def _find_one_hot_columns(self) -> list[int]:
        """Return the trailing binary columns that have exactly one 1 per sampled row, or []."""
        one_counts = np.zeros(len(self._samples[0].column.sample), dtype=np.intp)
        for count, index in enumerate(reversed(self._usable[1:]), start=1):
            sample = self._samples[index]
            true_values = {
                *TRUE_VALUES,
                *(cell for cell, value in sample.numbers.items() if value == 1),
            }
            one_counts += [cell in true_values for cell in sample.column.sample]
            if (
                len(sample.cell_counts) != 2
                or not true_values & {*sample.cell_counts}
                or one_counts.max() > 1
            ):
                break
            if one_counts.all() and len(one_counts) > LOW_CARDINALITY:
                return self._usable[-count:]
        return []

    def _is_label_leak(self, index: int, label_index: int) -> bool:
        """Return whether the column has a related name and duplicates or subdivides the label."""
        name = self._names[index]
        label_name = self._names[label_index]
        has_label_name = keywords.get_label_rank(name) or keywords.is_outcome_name(name)
        if not (name and (has_label_name or keywords.is_similar_name(name, label_name))):
            return False
        cells = zip(
            self._samples[index].column.sample,
            self._samples[label_index].column.sample,
            strict=True,
        )
        pairs = {
            (keywords.fold_text(cell), keywords.fold_text(label_cell))
            for cell, label_cell in cells
            if cell and label_cell
        }
        is_one_to_one = len(pairs) == len({label_cell for _, label_cell in pairs})
        is_subdivision = self._guesses[index] is ColumnRole.CATEGORY and keywords.is_type_name(name)
        return len(pairs) == len(dict(pairs)) > 1 and (is_one_to_one or is_subdivision)
