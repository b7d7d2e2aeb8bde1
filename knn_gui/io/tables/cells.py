"""Single-pass conversion of a table's cells to numbers and category codes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from knn_gui.core.array_types import FloatArray
from knn_gui.core.progress import ProgressCallback
from knn_gui.io.numbers import MAX_MAGNITUDE
from knn_gui.io.tables.block_parser import BlockParser
from knn_gui.io.tables.categories import Categorical, CategoryReader, build_class_labels
from knn_gui.io.tables.numeric import NumberReader
from knn_gui.io.tables.table import Table

type ColumnReader = NumberReader | CategoryReader


def read_cells(
    table: Table,
    feature_readers: Sequence[ColumnReader],
    label_readers: Sequence[ColumnReader],
    progress: ProgressCallback,
) -> tuple[FloatArray, FloatArray]:
    """Return arrays of shape (rows, len(feature_readers)) and (rows, len(label_readers)).

    Only numeric columns are filled. Each `CategoryReader` accumulates its own codes, and its
    column is left uninitialized for the caller.
    """
    readers = [*feature_readers, *label_readers]
    values = np.empty((len(table), len(feature_readers)))
    targets = np.empty((len(table), len(label_readers)))
    category_readers = [reader for reader in readers if isinstance(reader, CategoryReader)]
    number_readers = {
        index: reader for index, reader in enumerate(readers) if isinstance(reader, NumberReader)
    }
    groups: dict[bytes | None, list[int]] = defaultdict(list)
    for index, reader in number_readers.items():
        groups[reader.translation].append(index)
    column_indices = np.array([reader.column.column_index for reader in readers])
    category_columns = sorted({reader.column.column_index for reader in category_readers})
    is_category = np.isin(np.arange(table.blocks.column_count), category_columns)
    start = 0
    for block in table.blocks.data:
        progress(start / len(table))
        parser = BlockParser(block, table.blocks.column_count)
        block_values = np.empty((parser.shape[0], len(readers)))
        cells = parser.get_cells(is_category)
        for category_reader in category_readers:
            offset = bisect_left(category_columns, category_reader.column.column_index)
            category_reader.add_cells(cells[offset :: len(category_columns)])
        for translation, indices in groups.items():
            parsed = parser.parse_floats(column_indices[indices], translation)
            rows, columns = np.nonzero(~(np.abs(parsed) <= MAX_MAGNITUDE))
            unparsed = parser.get_cells_at(rows, column_indices[indices][columns])
            parsed[rows, columns] = [
                number_readers[indices[column]].parse_cell(cell, start + row)
                for row, column, cell in zip(rows.tolist(), columns.tolist(), unparsed, strict=True)
            ]
            block_values[:, indices] = parsed
        end = start + len(block_values)
        values[start:end] = block_values[:, : len(feature_readers)]
        targets[start:end] = block_values[:, len(feature_readers) :]
        start = end
    return values, targets


def build_labels(
    readers: Sequence[ColumnReader],
    targets: FloatArray,
    merges: Mapping[str, str],
    notices: list[str],
) -> Categorical | FloatArray:
    """Return the class labels or regression targets after `read_cells`; extend `notices`."""
    if isinstance(readers[0], NumberReader):
        notices += readers[0].iter_notices()
        return targets[:, 0]
    category_readers = [reader for reader in readers if isinstance(reader, CategoryReader)]
    return build_class_labels(category_readers, merges, notices)
