"""The 32x32 drawing canvas, with mouse, tablet, touch and keyboard input."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Property, QEvent, QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QPointingDevice,
    QResizeEvent,
    QSinglePointEvent,
    QTabletEvent,
)
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import BoolArray
from knn_gui.core.bitmap import (
    DEFAULT_PEN_WIDTH,
    SIDE,
    Point,
    draw_segment,
    format_bitmap,
    pack_bitmaps,
    shift_bitmap,
)
from knn_gui.i18n import tr
from knn_gui.io.images.book_text import parse_bitmap_text
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.images import create_bitmap_image

_ERASER_EXTRA_WIDTH = 1.5  # cells added to the pen width, so that one pass erases a stroke


@lru_cache(maxsize=2)
def _compute_grid_lines(left: float, top: float, side: float) -> list[QLineF]:
    offsets = [side * index / SIDE for index in range(1, SIDE)]
    vertical_lines = [QLineF(left + offset, top, left + offset, top + side) for offset in offsets]
    return vertical_lines + [
        QLineF(left, top + offset, left + side, top + offset) for offset in offsets
    ]


class DigitCanvas(paint.PaintedWidget):
    changed = Signal(bool)  # whether the change continues a stroke that has changed cells already

    def __init__(self) -> None:
        super().__init__(tr("Drawing grid"))
        self.setObjectName("digit_canvas")
        self.setAccessibleDescription(
            tr("Arrows nudge the drawing. Shift and arrows draw; Ctrl and arrows move the pen.")
        )
        self.cells: BoolArray = np.zeros((SIDE, SIDE), dtype=np.bool_)
        self.pen_width = DEFAULT_PEN_WIDTH
        self.is_erasing = False
        self._last_point: Point | None = None  # None between strokes
        self._is_erase_stroke = False
        self._has_stroke_changes = False
        self._pointer_position: Point | None = None
        # The bitmap before the current run of shifts, and the total x and y offsets.
        self._shift_state: tuple[BoolArray, int, int] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def _get_bitmap_text(self) -> str:
        return format_bitmap(self.cells)

    def _set_bitmap_text(self, text: str) -> None:
        self.replace_drawing(parse_bitmap_text(text, self.accessibleName()))

    bitmap = Property(str, _get_bitmap_text, _set_bitmap_text)

    def set_cells(self, cells: BoolArray) -> None:
        """Display `cells` without emitting signals, and repaint the changed area."""
        if not np.array_equal(cells, self.cells):
            rows, columns = np.nonzero(cells != self.cells)
            toggles_hint = not (cells.any() and self.cells.any())
            self.cells = cells
            self._shift_state = None
            left, right = int(columns.min()), int(columns.max())
            top, bottom = int(rows.min()), int(rows.max())
            margin = SIDE + 1 if toggles_hint else 1
            self._invalidate_cells(left, top, right, bottom, margin)

    def replace_drawing(self, cells: BoolArray) -> None:
        """Replace the drawing as one undoable edit."""
        self._has_stroke_changes = False
        self._apply_edit(cells)

    def clear(self) -> None:
        self.replace_drawing(np.zeros_like(self.cells))

    def get_cell_size(self, side: float) -> float:
        """Return the cell size for a grid `side` pixels wide, floored to whole device pixels."""
        pixel_ratio = self.devicePixelRatioF()
        return max(1, int(side * pixel_ratio / SIDE)) / pixel_ratio

    def get_grid_rect(self) -> QRectF:
        side = SIDE * self.get_cell_size(min(self.width(), self.height()))
        return QRectF((self.width() - side) // 2, (self.height() - side) // 2, side, side)

    def draw(self, painter: QPainter) -> None:
        colors = get_theme().colors
        grid_rect = self.get_grid_rect()
        cell_size = grid_rect.width() / SIDE
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(grid_rect, create_bitmap_image(pack_bitmaps(self.cells), colors.text))
        painter.setPen(QPen(paint.with_opacity(colors.muted, 0.16), 0))
        painter.drawLines(_compute_grid_lines(grid_rect.left(), grid_rect.top(), grid_rect.width()))
        painter.setPen(
            QPen(paint.with_opacity(colors.accent if self.hasFocus() else colors.line, 1), 0)
        )
        painter.drawRect(grid_rect.adjusted(0.5, 0.5, -1, -1))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self.cells.any():
            font = get_theme().get_font(1.6)
            hint = tr("Draw a digit here")
            paint.draw_text(
                painter, grid_rect, hint, paint.CENTER, paint.with_opacity(colors.muted, 0.75), font
            )
        if self._pointer_position is not None:
            is_erasing = self._is_erase_stroke if self._last_point else self.is_erasing
            radius = cell_size * self._get_stroke_width(is_erasing) / 2
            painter.setPen(paint.create_pen(colors.accent, 1.5))
            painter.drawEllipse(
                grid_rect.topLeft() + QPointF(*self._pointer_position) * cell_size, radius, radius
            )

    def _invalidate_cells(
        self, left: float, top: float, right: float, bottom: float, margin: float
    ) -> None:
        grid_rect = self.get_grid_rect()
        cell_size = grid_rect.width() / SIDE
        corners = QPointF(left - margin, top - margin), QPointF(right + margin, bottom + margin)
        start, end = (grid_rect.topLeft() + corner * cell_size for corner in corners)
        self.update(QRectF(start, end).toAlignedRect())

    def _set_pointer_position(self, position: Point | None) -> None:
        for point in filter(None, (self._pointer_position, position)):
            self._invalidate_cells(*point, *point, self._get_stroke_width(is_erasing=True) / 2 + 1)
        self._pointer_position = position

    def _get_stroke_width(self, is_erasing: bool) -> float:
        return self.pen_width + _ERASER_EXTRA_WIDTH * is_erasing

    def _apply_edit(self, cells: BoolArray) -> None:
        if np.array_equal(cells, self.cells):
            return
        is_continuation = self._has_stroke_changes
        self._has_stroke_changes = True
        self.set_cells(cells)
        self.changed.emit(is_continuation)

    def _draw_segment(self, start: Point, end: Point) -> None:
        stroke_mask = draw_segment(start, end, self._get_stroke_width(self._is_erase_stroke))
        self._apply_edit(
            self.cells & ~stroke_mask if self._is_erase_stroke else self.cells | stroke_mask
        )

    def _map_to_grid(self, event: QSinglePointEvent) -> Point:
        grid_rect = self.get_grid_rect()
        point = (event.position() - grid_rect.topLeft()) * SIDE / grid_rect.width()
        return point.x(), point.y()

    def _on_press(self, event: QSinglePointEvent) -> None:
        is_eraser_tip = event.pointerType() == QPointingDevice.PointerType.Eraser
        self._is_erase_stroke = (
            self.is_erasing or is_eraser_tip or event.button() == Qt.MouseButton.RightButton
        )
        self._has_stroke_changes = False
        self._last_point = self._map_to_grid(event)
        self.setFocus()
        self._on_move(event)

    def _on_move(self, event: QSinglePointEvent) -> None:
        point = self._map_to_grid(event)
        self._set_pointer_position(point)
        if self._last_point is not None:
            # X11 drops move events during fast motion, so connect consecutive points.
            self._draw_segment(self._last_point, point)
            self._last_point = point

    def _on_release(self, event: QSinglePointEvent) -> None:
        self._on_move(event)
        self._last_point = None

    def _shift_drawing(self, dx: int, dy: int) -> None:
        """Shift the original bitmap by the total offset, so that clipped cells are recoverable."""
        original, x, y = self._shift_state or (self.cells, 0, 0)
        shifted_cells = shift_bitmap(original, x + dx, y + dy)
        if shifted_cells.any():
            self._has_stroke_changes = self._shift_state is not None
            self._apply_edit(shifted_cells)
            self._shift_state = original, x + dx, y + dy

    def _move_pen(self, dx: int, dy: int, is_drawing: bool) -> None:
        x, y = self._pointer_position or (SIDE / 2, SIDE / 2)
        start = int(x) + 0.5, int(y) + 0.5
        x, y = np.clip((start[0] + dx, start[1] + dy), 0.5, SIDE - 0.5).tolist()
        self._set_pointer_position((x, y))
        self._is_erase_stroke = self.is_erasing
        if is_drawing:
            self._draw_segment(start, (x, y))

    def minimumSizeHint(self) -> QSize:
        return QSize(4 * SIDE, 4 * SIDE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self._on_press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._on_move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._on_release(event)

    def tabletEvent(self, event: QTabletEvent) -> None:
        """Handle stylus input. Touch needs no handler, as Qt converts it to mouse events."""
        handlers = {
            QEvent.Type.TabletPress: self._on_press,
            QEvent.Type.TabletRelease: self._on_release,
        }
        handlers.get(event.type(), self._on_move)(event)
        event.accept()

    def leaveEvent(self, event: QEvent) -> None:
        self._set_pointer_position(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = paint.ARROW_KEY_DELTAS.get(event.key())
        modifiers = event.modifiers()
        is_drawing = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        if direction and (is_drawing or modifiers & Qt.KeyboardModifier.ControlModifier):
            self._move_pen(*direction, is_drawing)
        elif direction:
            self._shift_drawing(*direction)
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear()
        else:
            if event.key() == Qt.Key.Key_Shift:
                self._has_stroke_changes = False
            super().keyPressEvent(event)


class CanvasContainer(QWidget):
    """A container that centers the canvas at the largest size with whole-pixel cells."""

    def __init__(self, canvas: DigitCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        canvas.setParent(self)

    def minimumSizeHint(self) -> QSize:
        return self._canvas.minimumSizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = int(np.ceil(SIDE * self._canvas.get_cell_size(min(self.width(), self.height()))))
        self._canvas.setGeometry(
            (self.width() - side) // 2, (self.height() - side) // 2, side, side
        )
