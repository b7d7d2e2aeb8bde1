"""Detection of the header row and the first data row among a table's leading rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.io.numbers import has_number
from knn_gui.io.tables.keywords import get_label_rank, is_missing, normalize_name
from knn_gui.io.tables.table import Row

_MAX_COMPARED_COLUMNS = 60
_MAX_COMPARED_ROWS = 20
_SMALL_TABLE_ROWS = 10


@dataclass(frozen=True)
class TableStart:
    column_count: int
    header_index: int | None  # this and `data_start` index the rows passed to find_table_start
    data_start: int


def find_table_start(
    rows: list[Row], has_header: bool | None, reference_dataset: Dataset | None
) -> TableStart:
    """Find the header and the first data row among the nonempty `rows`.

    `has_header` is inferred if None. `reference_dataset` supplies the expected columns.
    """
    row_cells = [cells for _, cells in rows]
    classifier = _RowClassifier(row_cells, reference_dataset)
    first_index = next(
        (index for index, cells in enumerate(row_cells) if not classifier.is_metadata(cells)),
        len(rows),
    )
    # Metadata such as "Year,2024" resembles data, but has fewer cells than the header below it.
    full_index = next(
        (index for index in range(first_index, len(rows)) if classifier.is_full(row_cells[index])),
        first_index,
    )
    header_start = None
    if has_header is not False:
        header_indices = (
            index
            for index in (full_index, first_index)
            if index < len(rows) and classifier.is_header(row_cells[index])
        )
        header_start = next(
            header_indices, full_index if has_header and full_index < len(rows) else None
        )
    if header_start is None:
        return TableStart(classifier.column_count, None, first_index)
    data_start = header_start + 1
    while data_start < len(rows) and classifier.is_header_continuation(row_cells[data_start]):
        data_start += 1
    # Rows of group names or units have fewer unique cells than the row of column names.
    header_index = max(
        range(header_start, data_start), key=lambda index: _score_header_row(row_cells[index])
    )
    return TableStart(
        max(classifier.column_count, get_filled_width(row_cells[header_index])),
        header_index,
        data_start,
    )


def is_comment(cells: list[str], column_count: int) -> bool:
    """Return whether the row is a # comment, as opposed to data starting with #N/A or #1."""
    first = cells[0]
    return first.startswith("#") and (
        len(cells) != column_count or first.lstrip("#")[:1] in ("", " ")
    )


class _RowClassifier:
    """Classifies a row as metadata, header or data by comparing it with the leading rows."""

    def __init__(self, rows: list[list[str]], reference_dataset: Dataset | None) -> None:
        uncommented_rows = [cells for cells in rows if not cells[0].startswith("#")] or rows
        multi_cell_rows = [cells for cells in uncommented_rows if len(cells) > 1]
        has_multiple_columns = len(multi_cell_rows) * 10 >= len(uncommented_rows)
        typical_rows = multi_cell_rows if has_multiple_columns else uncommented_rows
        length_counts = Counter(map(len, reversed(typical_rows)))
        self.column_count = length_counts.most_common(1)[0][0]
        full_rows = [cells for cells in rows if len(cells) == self.column_count]
        columns = list(zip(*full_rows, strict=True))
        self.value_counts = [Counter(map(str.strip, column)) for column in columns]
        body = full_rows[len(full_rows) // 2 :][-_MAX_COMPARED_ROWS:]
        filled_counts = sorted(len(_get_filled_cells(cells)) for cells in body)
        self.median_filled_count = filled_counts[len(body) // 2]
        self.numeric_columns = [
            index
            for index in range(min(self.column_count, _MAX_COMPARED_COLUMNS))
            if _is_mostly_numeric([cells[index] for cells in body])
        ]
        self.known_names = (
            {normalize_name(column.name) for column in reference_dataset.columns}
            if reference_dataset
            else set()
        )
        self.known_values = {
            value
            for column in (reference_dataset.columns if reference_dataset else ())
            for value in column.categories or ()
        }

    def is_full(self, cells: list[str]) -> bool:
        """Return whether the row spans the table. A header may omit the index column's name."""
        filled_count = len(_get_filled_cells(cells))
        min_filled_count = min(self.median_filled_count, max(3, self.median_filled_count - 1))
        return filled_count >= min_filled_count and not self.is_metadata(cells)

    def is_metadata(self, cells: list[str]) -> bool:
        """Return whether the row is a title, a comment or export metadata."""
        filled = _get_filled_cells(cells)
        if is_comment(cells, self.column_count) and (
            len(cells) != self.column_count
            or len(filled) < self.median_filled_count
            or ":" in cells[0]
        ):
            return True
        if len(cells) < self.column_count - 1 and 2 * sum(map(has_number, filled)) <= len(filled):
            return not self._has_known_names(cells)
        if has_number(filled[0]) or self._has_known_names(cells) or self._has_known_values(cells):
            return False
        if len(filled) == 1:
            is_in_first_column = bool(cells[0].strip()) or not self.known_names
            return (
                self.median_filled_count > 1
                and is_in_first_column
                and not self._count_recurring_values(cells)
            )
        return len(cells) < self.column_count - 1 or get_filled_width(cells) > self.column_count

    def is_header(self, cells: list[str]) -> bool:
        number_count, text_count = self._count_cell_types(cells)
        filled = _get_filled_cells(cells)
        if self._has_known_names(cells) and not all(map(has_number, filled)):
            return True
        if self._is_range_index_header(cells) or self._is_numbered_feature_header(cells):
            return True
        if not self.numeric_columns:
            return not self._has_known_values(cells) and 2 * self._count_recurring_values(
                cells
            ) < len(filled)
        if text_count and not number_count:
            return not self._has_known_values(cells)
        # Column names such as 2024 are numeric, so the remaining columns decide.
        return not self._count_recurring_values(cells) and (
            text_count > number_count or any(map(get_label_rank, filled))
        )

    def is_header_continuation(self, cells: list[str]) -> bool:
        number_count, text_count = self._count_cell_types(cells)
        is_data = (
            number_count or self._count_recurring_values(cells) or self._has_known_values(cells)
        )
        return bool(text_count and not is_data)

    def _is_range_index_header(self, cells: list[str]) -> bool:
        """Return whether the row is a data frame's default header 0, 1, 2..., plus any names."""
        filled = _get_filled_cells(cells)
        run_length = next(
            (index for index, cell in enumerate(filled) if cell != str(index)), len(filled)
        )
        if (
            len(filled) < 3
            or run_length < 2
            or any(map(has_number, filled[run_length:]))
            or self._count_recurring_values(cells)
        ):
            return False
        if run_length > 5 or (run_length == len(filled) and len(self.numeric_columns) < run_length):
            return True
        # A short run may be data, so require it to differ from the rows below.
        first_counts = self.value_counts[0]
        last_counts = self.value_counts[-1]
        has_index = not cells[0].strip() and first_counts[""] == 1
        is_unlike_labels = (
            last_counts[filled[-1]] == 1 and 2 * len(last_counts) <= last_counts.total()
        )
        is_only_integer = (
            sum(map(str.isdecimal, first_counts.elements())) == 1
            and first_counts.total() > _SMALL_TABLE_ROWS
        )
        return has_index or is_unlike_labels or is_only_integer

    def _is_numbered_feature_header(self, cells: list[str]) -> bool:
        """Return whether the row is a header like Plant,1,2: text and evenly spaced integers."""
        numbers = [
            int(cell) for cell in _get_filled_cells(cells) if re.fullmatch("[0-9]{1,9}", cell)
        ]
        steps = {second - first for first, second in pairwise(numbers)}
        columns = zip(self.value_counts, cells, strict=False)
        text_columns = [counts for counts, cell in columns if not has_number(cell)]
        has_constant_step = (
            len(steps) == 1 and min(steps) > 0 and (len(numbers) > 2 or numbers[1] <= 2)
        )
        if (
            not has_constant_step
            or len(numbers) + len(text_columns) != len(cells)
            or self._count_recurring_values(cells)
        ):
            return False
        # A short row may be data, so require its text to be the column's only unrepeated value.
        return any(
            len(numbers) > 5
            or (list(counts.values()).count(1) == 1 and counts.total() > _SMALL_TABLE_ROWS)
            for counts in text_columns
        )

    def _count_cell_types(self, cells: list[str]) -> tuple[int, int]:
        """Return `(number_count, text_count)` for the row's cells in the numeric columns."""
        present = [
            cells[index]
            for index in self.numeric_columns
            if index < len(cells) and not is_missing(cells[index])
        ]
        number_count = sum(map(has_number, present))
        return number_count, len(present) - number_count

    def _has_known_names(self, cells: list[str]) -> bool:
        matched_names = self.known_names.intersection(map(normalize_name, _get_filled_cells(cells)))
        return 2 * len(matched_names) > len(self.known_names)

    def _has_known_values(self, cells: list[str]) -> bool:
        return not self.known_values.isdisjoint(_get_filled_cells(cells))

    def _count_recurring_values(self, cells: list[str]) -> int:
        """Count the row's cells in nonnumeric columns whose value recurs in the same column."""
        return sum(
            counts[cell] > 1 and index not in self.numeric_columns
            for index, (cell, counts) in enumerate(
                zip(map(str.strip, cells), self.value_counts, strict=False)
            )
            if cell
        )


def _get_filled_cells(cells: list[str]) -> list[str]:
    return list(filter(None, map(str.strip, cells)))


def _score_header_row(cells: list[str]) -> tuple[int, bool]:
    return len(set(_get_filled_cells(cells))), not cells[0].startswith("#")


def get_filled_width(cells: list[str]) -> int:
    """Return the number of cells up to and including the last nonblank one."""
    return max(index for index, cell in enumerate(cells) if cell.strip()) + 1


def _is_mostly_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(has_number, present)) > len(present)
