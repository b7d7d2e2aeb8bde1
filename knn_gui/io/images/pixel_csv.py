"""Reader for MNIST as CSV: 784 pixels per row, with a numeric label first or last."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.images.batch import BitmapBatch, create_numbered_names
from knn_gui.io.images.binarization import binarize_images
from knn_gui.io.tables.block_parser import BlockParser
from knn_gui.io.tables.keywords import get_label_rank
from knn_gui.io.tables.layout import parse_table_file, parse_table_text
from knn_gui.io.tables.options import DEFAULT_TABLE_OPTIONS
from knn_gui.io.tables.table import Table

_SIDE = 28
_PIXEL_COUNT = _SIDE * _SIDE
_DETECTION_LINE_COUNT = 12
_MAX_EXTRA_COLUMNS = 10
_NUMBER_PATTERN = re.compile(r"[0-9.]+(?:e[-+][0-9]+)?")
_PIXEL_NAME_PATTERN = re.compile(r"\w*[0-9]")


def is_pixel_csv(head: str) -> bool:
    """Return whether `head`, the start of a file, is a table with at least one row of pixels."""
    lines = head.splitlines(keepends=True)[:_DETECTION_LINE_COUNT]
    if not any(
        0 <= len(_NUMBER_PATTERN.findall(line)) - _PIXEL_COUNT <= _MAX_EXTRA_COLUMNS
        for line in lines
    ):
        return False
    with suppress(InputError):
        table = _drop_extra_columns(
            parse_table_text("".join(lines), "", DEFAULT_TABLE_OPTIONS, ignore_progress)
        )
        if len(table.columns) in (_PIXEL_COUNT, _PIXEL_COUNT + 1):
            values = next(_iter_value_blocks(table, _infer_column_order(table)))
            has_background = np.mean(values == 0, axis=1) > 0.05
            return bool((_get_valid_row_mask(values) & has_background).any())
    return False


def read_pixel_csv(path: Path, progress: ProgressCallback) -> BitmapBatch:
    # Packed bitmaps are small, so MAX_CELLS does not apply.
    table = parse_table_file(
        path,
        DEFAULT_TABLE_OPTIONS,
        scale_progress(progress, 0, 0.3),
        check_size=lambda name, rows, _: limits.check_row_count(name, rows),
    )
    table = _drop_extra_columns(table)
    order = _infer_column_order(table)
    # Whether the label is first or last is known only after all rows, so keep both variants.
    leading = []
    trailing = []
    outer_columns = []
    row_count = 0
    for values in _iter_value_blocks(table, order):
        progress(0.3 + 0.7 * row_count / len(table))
        is_valid = _get_valid_row_mask(values)
        if not is_valid.all():
            message = tr(
                "{name}, line {line}: expected {count} numbers, with pixels from 0 to 255."
            )
            line = table.line_numbers[row_count + is_valid.argmin()]
            raise InputError(message.format(name=path.name, line=line, count=values.shape[1]))
        leading.append(_pack_pixels(values[:, :_PIXEL_COUNT]))
        trailing.append(_pack_pixels(values[:, -_PIXEL_COUNT:]))
        outer_columns.append(values[:, [0, -1]])
        row_count += len(values)
    first_column, last_column = np.concatenate(outer_columns).T
    names = create_numbered_names(path.name, len(table))
    if len(table.columns) == _PIXEL_COUNT:
        return BitmapBatch(np.concatenate(leading), names, notices=table.notices)
    # A corner pixel is nearly always 0.
    if not order and np.count_nonzero(last_column) > np.count_nonzero(first_column):
        codes = last_column
        packed = leading
        column = len(table.columns)
    else:
        codes = first_column
        packed = trailing
        column = table.columns[order[0] if order else 0].column_index + 1
    notice = tr("Read as 28 x 28 images, with the label in column {column}.", column=column)
    labels = [f"{code:.15g}" for code in codes.tolist()]
    return BitmapBatch(np.concatenate(packed), names, labels, (*table.notices, notice))


def _drop_extra_columns(table: Table) -> Table:
    """Keep only the label and pixel columns, if the header identifies both."""
    table = table.trim_empty_columns()
    labels = [column for column in table.columns if get_label_rank(column.name)]
    pixels = [
        column
        for column in table.columns
        if column.is_named and _PIXEL_NAME_PATTERN.fullmatch(column.name)
    ]
    if len(pixels) != _PIXEL_COUNT or len(labels) != 1 or len(table.columns) == _PIXEL_COUNT + 1:
        return table
    return replace(table, columns=(*labels, *pixels))


def _infer_column_order(table: Table) -> list[int]:
    """Return column indices in the order label, pixels, or [] if the header does not give it.

    A pixel's name contains its position, as in pixel12 or 1x13. The label's name has no digits.
    """
    names = [column.name for column in table.columns]
    coordinates = [[int(digits) for digits in re.findall("[0-9]{1,9}", name)] for name in names]
    if not table.has_header or coordinates.count([]) != len(names) - _PIXEL_COUNT:
        return []
    return sorted(range(len(names)), key=coordinates.__getitem__)


def _iter_value_blocks(table: Table, order: list[int]) -> Iterator[Array]:
    """Yield each block's values with shape (rows, columns), permuted by `order` if nonempty."""
    indices = np.array(
        [table.columns[index].column_index for index in order or range(len(table.columns))]
    )
    for block in table.blocks.data:
        try:  # integers parse three times as fast
            values = np.loadtxt([block.decode()], np.int32, comments=None, delimiter="\0")
        except ValueError:
            yield BlockParser(block, table.blocks.column_count).parse_floats(indices)
        else:
            yield values.reshape(-1, table.blocks.column_count)[:, indices]


def _get_valid_row_mask(values: Array) -> Array:
    """Return a mask of rows with numeric first and last cells and all others in [0, 255]."""
    pixels = values[:, 1:-1]
    is_numeric = (np.abs(values[:, [0, -1]]) < 1e15).all(axis=1)
    return np.asarray(is_numeric & (pixels.min(axis=1) >= 0) & (pixels.max(axis=1) <= 255))


def _pack_pixels(pixels: Array) -> Array:
    return pack_bitmaps(binarize_images(pixels.reshape(-1, _SIDE, _SIDE)))
