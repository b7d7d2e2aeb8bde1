"""Read-only table views whose cells are computed on demand by a callback."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import ceil
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
)
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from knn_gui.engine.lifetime import clear_attributes_on_destroy
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.cells import (
    ALIGNMENT,
    BACKGROUND,
    FOREGROUND,
    NOTE,
    TEXT,
    Cell,
    Roles,
    draw_cell,
    measure_cell_width,
)
from knn_gui.ui.widgets.controls import format_tooltip
from knn_gui.ui.widgets.throttle import Throttle

type ModelIndex = QModelIndex | QPersistentModelIndex

MAX_NAME_WIDTH_EM = 13  # longer column, class and category names are elided
_MAX_COLUMN_WIDTH_EM = 24
_PREFIT_COLUMN_COUNT = 30  # later columns are sized when they scroll into view
_CELL_CACHE_SIZE = 2000
_NO_PARENT = QModelIndex()


class CellModel(QAbstractTableModel):
    """A table model backed by `get_cell(row, column)`, with an LRU cache of cells."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        clear_attributes_on_destroy(self)
        self.row_count = 0
        self.column_titles: tuple[str, ...] = ()
        self.row_titles: tuple[str, ...] = ()
        self.get_cell: Callable[[int, int], Cell] = lambda row, column: ""
        self.get_roles = lru_cache(_CELL_CACHE_SIZE)(self._compute_roles)
        self.describe_row: Callable[[int], str] = lambda row: ""
        self.max_title_em: float | None = None  # longer titles are elided; None for no limit

    def _compute_roles(self, row: int, column: int) -> Roles:
        cell = self.get_cell(row, column)
        return {TEXT: cell} if isinstance(cell, str) else cell

    def rowCount(self, parent: ModelIndex = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self.row_count

    def columnCount(self, parent: ModelIndex = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.column_titles)

    def data(self, index: ModelIndex, role: int = TEXT) -> Any:
        cell = self.get_roles(index.row(), index.column())
        if role == Qt.ItemDataRole.AccessibleTextRole and NOTE in cell:
            return f"{cell[TEXT]} ({cell[NOTE]})"
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return self.describe_row(index.row())
        if role == Qt.ItemDataRole.ToolTipRole and (text := self.describe_row(index.row())):
            return format_tooltip(text)
        return cell.get(role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = TEXT) -> Any:
        is_horizontal = orientation == Qt.Orientation.Horizontal
        titles = self.column_titles if is_horizontal else self.row_titles
        if section >= len(titles):
            return None
        if role == TEXT and self.max_title_em:
            return paint.elide_name(titles[section], titles, get_theme().em(self.max_title_em))
        if role in (TEXT, Qt.ItemDataRole.AccessibleTextRole):
            return titles[section]
        if role == ALIGNMENT and is_horizontal and self.row_count:
            return self.get_roles(0, section).get(ALIGNMENT, paint.LEFT)  # match the first row
        is_tooltip = role == Qt.ItemDataRole.ToolTipRole
        return format_tooltip(titles[section]) if is_tooltip and titles[section] else None


class CellDelegate(QStyledItemDelegate):
    """A delegate that paints each cell from a single model lookup.

    Qt's default delegate calls `data` 7 times per cell, which takes over half a frame per page.
    """

    def __init__(self, model: CellModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        cell = self._model.get_roles(index.row(), index.column())
        rect = QRectF(option.rect)
        state = option.state
        if QStyle.StateFlag.State_Selected in state:
            painter.fillRect(rect, get_theme().colors.accent_soft)
            cell = {**cell, FOREGROUND: None}
        elif BACKGROUND in cell:
            painter.fillRect(rect, cell[BACKGROUND])
        draw_cell(painter, rect, cell)
        if QStyle.StateFlag.State_HasFocus in state:
            paint.draw_focus_ring(painter, rect)


class TableWidget(QTableView):
    """A read-only table that selects whole rows or, if `select_rows` is false, cells."""

    max_title_em = MAX_NAME_WIDTH_EM

    def __init__(self, name: str, select_rows: bool = True) -> None:
        super().__init__()
        clear_attributes_on_destroy(self)
        self._widen_throttle = Throttle(self, self._widen_columns)
        self.cell_model = CellModel(self)
        self._column_widths: dict[int, float] = {}  # the largest width measured so far, by column
        self.setModel(self.cell_model)
        self.setItemDelegate(CellDelegate(self.cell_model))
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setShowGrid(not select_rows)
        self.setAlternatingRowColors(select_rows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # With the view's selection model, a header would check each of a million selected rows.
            header.setSelectionModel(QItemSelectionModel(self.cell_model, header))
            header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setVisible(not select_rows)
        if select_rows:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().setMinimumSectionSize(1)
        self._fit_rows()

    def set_cells(
        self,
        row_count: int,
        titles: Sequence[str],
        get_cell: Callable[[int, int], Cell],
        row_titles: Sequence[str] = (),
    ) -> None:
        """Reset the model with new cells, which clears the selection."""
        model = self.cell_model
        model.beginResetModel()
        model.row_count = row_count
        model.get_cell = get_cell
        model.column_titles = tuple(titles)
        model.row_titles = tuple(row_titles)
        model.get_roles.cache_clear()
        model.endResetModel()

    def update_cells(
        self, row_count: int, titles: Sequence[str], get_cell: Callable[[int, int], Cell]
    ) -> None:
        """Replace the cells. Keep the current index if `row_count` and `titles` are unchanged."""
        model = self.cell_model
        if (row_count, tuple(titles)) != (model.row_count, model.column_titles):
            self.set_cells(row_count, titles, get_cell)
        model.get_cell = get_cell
        model.get_roles.cache_clear()
        self.viewport().update()
        self._fit_rows()
        # Restart the timer: until a drag pauses, long numbers are drawn in a smaller font.
        self._widen_throttle.start()

    def fit_columns(self) -> None:
        """Size the columns to their contents, and widen them as further cells become visible."""
        self.cell_model.max_title_em = self.max_title_em
        columns = range(min(len(self.cell_model.column_titles), _PREFIT_COLUMN_COUNT))
        self._column_widths = {column: self._measure_column_width(column) for column in columns}
        self._widen_columns()

    def stretch_columns(self, min_width_em: float) -> None:
        """Stretch the columns to fill the view, down to `min_width_em` each, then scroll."""
        header = self.horizontalHeader()
        header.setMinimumSectionSize(get_theme().em(min_width_em))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def get_row_height(self) -> int:
        return get_theme().line_height + (0 if get_theme().is_presenting else 3)

    def _fit_rows(self) -> None:
        if (height := self.get_row_height()) != self.verticalHeader().defaultSectionSize():
            self.verticalHeader().setDefaultSectionSize(height)

    def _measure_column_width(self, column: int) -> float:
        """Return the width of the title or of the widest visible cell, whichever is larger."""
        top = max(0, self.rowAt(0))
        visible_count = self.viewport().height() // self.get_row_height() + 2
        rows = range(top, min(top + visible_count, self.cell_model.row_count))
        widths = [measure_cell_width(self.cell_model.get_roles(row, column)) for row in rows]
        title_width = self.horizontalHeader().sectionSizeHint(column)
        return min(ceil(max([title_width, *widths])), get_theme().em(_MAX_COLUMN_WIDTH_EM))

    def _widen_columns(self) -> None:
        """Widen the columns to fit the visible cells, then distribute the remaining width."""
        widths = self._column_widths
        column_count = len(self.cell_model.column_titles)
        available_width = self.viewport().width()
        if not widths:
            return
        column = max(0, self.columnAt(0))
        right: float = self.columnViewportPosition(column)
        while column < column_count and right < available_width:
            widths[column] = max(widths.get(column, 0), self._measure_column_width(column))
            right += widths[column]
            column += 1
        # The first column holds row names or numbers and does not stretch.
        stretch = max(1.0, (available_width - widths[0]) / max(1, sum(widths.values()) - widths[0]))
        for column, width in widths.items():
            self.setColumnWidth(column, int(width * stretch if column else width))

    def keyboardSearch(self, search: str) -> None:
        """Disable keyboard search, which would read every row of a large table."""

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        bar = self.horizontalScrollBar()
        reached_end = dx <= 0 and 0 < bar.value() == bar.maximum()
        self._widen_columns()
        if reached_end:  # widening the last columns increases the scroll range
            self.updateGeometries()
            bar.setValue(bar.maximum())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()
        self._widen_columns()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.cell_model.get_roles.cache_clear()
            self._fit_rows()
            if self._column_widths:
                self.fit_columns()


class PlainTableWidget(TableWidget):
    """A table without a frame or alternating colors, whose rows stretch to fill the view."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setProperty("role", "list")
        self.setAlternatingRowColors(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def get_row_height(self) -> int:
        stretched_height = self.viewport().height() // max(1, self.cell_model.row_count)
        return max(super().get_row_height(), min(stretched_height, get_theme().em(3.4)))
