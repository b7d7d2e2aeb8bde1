"""A table of examples. For neighbors, it adds the query and scaled values to the raw values."""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView

from knn_gui.core.array_types import FloatArray
from knn_gui.core.parameters import ScalingMethod
from knn_gui.core.preprocessing.tabular import TablePreprocessor
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.cells import (
    ALIGNMENT,
    FONT,
    FOREGROUND,
    NOTE,
    OPACITY,
    TEXT,
    Roles,
    draw_cell,
    measure_cell_width,
)
from knn_gui.ui.widgets.example_list.listing import Listing, format_value
from knn_gui.ui.widgets.tables import MAX_NAME_WIDTH_EM, PlainTableWidget

# Column indices in the view.
_NUMBER_COLUMN, _CLASS_COLUMN, _ANNOTATION_COLUMN, _FIRST_VALUE_COLUMN = range(4)
_EXAMPLE_CACHE_SIZE = 200

type _CellGetter = Callable[[int], Roles]  # maps a dataset column index to its cell in one row
type _Spans = tuple[tuple[int, int, int], ...]  # (column, left, width) per visible column


class MultilineHeader(QHeaderView):
    """A horizontal header with several lines of cells per section."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._get_lines: Callable[[int], list[Roles]] = lambda column: [{TEXT: ""}]
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def set_line_source(self, get_lines: Callable[[int], list[Roles]]) -> None:
        """Set `get_lines`, which returns a column's header cells from top to bottom."""
        self._get_lines = cache(get_lines)
        self.viewport().update()

    def sizeHint(self) -> QSize:
        return self.sectionSizeFromContents(0) if self.count() else QSize(0, 0)

    def sectionSizeFromContents(self, column: int) -> QSize:
        lines = self._get_lines(column)
        return QSize(
            int(max(map(measure_cell_width, lines))), len(lines) * get_theme().line_height + 3
        )

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        theme = get_theme()
        line = QRectF(rect.left(), rect.top(), rect.width(), theme.line_height)
        for cell in self._get_lines(column):
            if FOREGROUND not in cell:  # the query's line
                painter.fillRect(line.adjusted(0, 0, 0, 2), theme.colors.well)
            draw_cell(painter, line, cell)
            line.translate(0, theme.line_height)
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), theme.colors.line)


class ExampleTable(PlainTableWidget):
    """One row per example: rank or index, class, distance or prediction, and feature values."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.listing = Listing()
        self._layout_key: object = None
        self._titles: tuple[str, ...] = ()
        self._cache_key: object = None
        # Cache cells by example, because most neighbors persist between mouse moves.
        self._get_example_cells = lru_cache(_EXAMPLE_CACHE_SIZE)(self._create_example_cell_getter)
        self._header = MultilineHeader()
        self.setHorizontalHeader(self._header)

    def set_listing(self, listing: Listing) -> None:
        self.listing = listing
        self.cell_model.describe_row = listing.describe_example
        cache_key = listing.dataset, self._get_preprocessor(), get_theme()
        if cache_key != self._cache_key:
            self._cache_key = cache_key
            self._get_example_cells.cache_clear()
        columns = listing.dataset.original_columns if listing else ()
        layout_key = (
            columns,
            listing.class_names,
            listing.dataset.label_name,
            not self._get_preprocessor(),
            get_theme(),
        )
        needs_layout = layout_key != self._layout_key
        self._layout_key = layout_key
        if needs_layout:
            annotation = tr("Distance") if listing.query_result else tr("Verdict")
            names = map(formatting.get_short_column_name, columns)
            self._titles = ("", formatting.get_label_title(listing.dataset), annotation, *names)
        query = (
            self._create_cell_getter(listing.query_result.query) if listing.query_result else None
        )
        self._header.set_line_source(partial(self._get_header_lines, query))
        self.update_cells(len(listing), self._titles if listing else (), self._get_cell)
        if needs_layout:
            self.updateGeometries()  # the header's line count may have changed
            self.fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint row by row. One delegate call per cell would take a third of a frame."""
        spans = self._get_visible_spans()
        current = self.currentIndex()
        height = self.rowHeight(0)
        top = max(0, self.rowAt(event.rect().top()))
        with QPainter(self.viewport()) as painter:
            for position in range(top, self.cell_model.row_count):
                y = self.rowViewportPosition(position)
                if y > event.rect().bottom():
                    break
                self._draw_row(
                    painter, QRect(0, y, self.viewport().width(), height), position, spans
                )
            if self.hasFocus() and current.isValid():
                paint.draw_focus_ring(painter, QRectF(self.visualRect(current)))

    def _get_visible_spans(self) -> _Spans:
        first = self.columnAt(0)
        last = self.columnAt(self.viewport().width() - 1)
        columns = range(
            max(0, first), last + 1 if last >= 0 else len(self.cell_model.column_titles)
        )
        return tuple(
            (column, self.columnViewportPosition(column), self.columnWidth(column))
            for column in columns
        )

    def _draw_row(self, painter: QPainter, rect: QRect, position: int, spans: _Spans) -> None:
        """Draw one row: the class and values from a pixmap cache, then rank and annotation."""
        listing = self.listing
        colors = get_theme().colors
        is_selected = self.selectionModel().isSelected(self.cell_model.index(position, 0))

        def draw_cells(target_painter: QPainter, top: int, is_dynamic: bool) -> None:
            for column, left, width in spans:
                if (column in (_NUMBER_COLUMN, _ANNOTATION_COLUMN)) == is_dynamic:
                    cell = self.cell_model.get_roles(position, column)
                    cell = {**cell, FOREGROUND: None} if is_selected else cell
                    draw_cell(target_painter, QRectF(left, top, width, rect.height()), cell)

        def draw_example(target_painter: QPainter) -> None:
            background = colors.accent_soft if is_selected else colors.card
            target_painter.fillRect(
                0, 0, spans[-1][1] + spans[-1][2], rect.height(), QColor(background)
            )
            draw_cells(target_painter, 0, is_dynamic=False)

        values = self._get_example_cells(listing.get_index(position))
        visible_cells = [
            tuple(values(column - _FIRST_VALUE_COLUMN).values())
            for column, _, _ in spans
            if column >= _FIRST_VALUE_COLUMN
        ]
        style = listing.get_style(position)
        key = style, style.name, is_selected, listing.is_runner_up(position), spans, *visible_cells
        paint.draw_cached(painter, rect, key, draw_example)
        draw_cells(painter, rect.top(), is_dynamic=True)

    def _get_cell(self, position: int, column: int) -> Roles:
        listing = self.listing
        theme = get_theme()
        if column == _NUMBER_COLUMN:
            cell = _create_note_cell(listing.format_rank_or_index(position))
        elif column == _CLASS_COLUMN:
            cell = listing.create_class_cell(position)
        elif column == _ANNOTATION_COLUMN:
            text = listing.elide_class_name(listing.get_annotation(position))
            cell = {TEXT: text, ALIGNMENT: paint.RIGHT, FONT: theme.get_font(bold=True)}
        else:
            cell = self._get_example_cells(listing.get_index(position))(
                column - _FIRST_VALUE_COLUMN
            )
        return {**cell, OPACITY: paint.DIMMED_OPACITY} if listing.is_runner_up(position) else cell

    def _create_example_cell_getter(self, index: int) -> _CellGetter:
        return self._create_cell_getter(self.listing.dataset.X[index])

    def _create_cell_getter(self, values: FloatArray) -> _CellGetter:
        """Return a cell getter for raw `values`, with the scaled values as notes if shown."""
        preprocessor = self._get_preprocessor()
        columns = self.listing.dataset.columns
        scaled = np.full(len(values), np.nan)  # excluded columns stay NaN
        if preprocessor is not None:
            scaled[preprocessor.active_columns] = preprocessor.metric.scale_vectors(
                preprocessor.transform(values[np.newaxis])[0]
            )

        @cache
        def get_cell(column_index: int) -> Roles:
            text = format_value(columns[column_index], float(values[column_index]))
            scaled_value = float(scaled[column_index])
            cell: Roles = {TEXT: text, ALIGNMENT: paint.RIGHT}
            if preprocessor is not None and not columns[column_index].is_category:
                note = f"{scaled_value:.3f}" if abs(scaled_value) < 100 else f"{scaled_value:.3g}"
                cell[NOTE] = tr("off") if math.isnan(scaled_value) else note
            return cell

        return get_cell

    def _get_preprocessor(self) -> TablePreprocessor | None:
        """Return the fitted preprocessor if scaled values are shown, else None."""
        query_result = self.listing.query_result
        if (
            query_result is None
            or query_result.params.scale is ScalingMethod.NONE
            or get_theme().is_presenting
        ):
            return None
        return query_result.model.preprocessor

    def _get_header_lines(self, query_cells: _CellGetter | None, column: int) -> list[Roles]:
        """Return the title cell and, where they apply, the raw/scaled and query cells."""
        theme = get_theme()
        column_index = column - _FIRST_VALUE_COLUMN
        max_width = theme.em(MAX_NAME_WIDTH_EM)
        font = theme.get_font(paint.SMALL_FONT_SCALE)
        title = _create_note_cell(
            paint.elide_name(self._titles[column], self._titles, max_width, font)
        )
        if column == _CLASS_COLUMN:
            title[ALIGNMENT] = paint.LEFT
        if query_cells is None:
            return [title]
        query: Roles = {
            TEXT: tr("Query") if column == _CLASS_COLUMN else "",
            FONT: theme.get_font(bold=True),
        }
        if column_index >= 0:
            query = query_cells(column_index)
        subheader = (
            {**_create_note_cell(tr("raw")), NOTE: tr("scaled")}
            if NOTE in query
            else _create_note_cell("")
        )
        return [title, query] if self._get_preprocessor() is None else [title, subheader, query]


def _create_note_cell(text: str) -> Roles:
    theme = get_theme()
    font = theme.get_font(paint.SMALL_FONT_SCALE)
    color = theme.colors.muted
    return {TEXT: text, ALIGNMENT: paint.RIGHT, FONT: font, FOREGROUND: color}
