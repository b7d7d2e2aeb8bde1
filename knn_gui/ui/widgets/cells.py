"""Table cell data roles, and functions that measure and paint a cell."""

from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets import painting as paint

type Roles = dict[int, Any]
type Cell = str | Roles  # plain text, or a value per item data role

TEXT = Qt.ItemDataRole.DisplayRole
ICON = Qt.ItemDataRole.DecorationRole
FONT = Qt.ItemDataRole.FontRole
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
BACKGROUND = Qt.ItemDataRole.BackgroundRole
FOREGROUND = Qt.ItemDataRole.ForegroundRole
NOTE = Qt.ItemDataRole.UserRole  # small text after the main text
BAR = NOTE + 1  # (fraction from 0 to 1, color) of a bar after the text
OPACITY = NOTE + 2

_PADDING_PX = 6  # on each side of a cell
_ICON_EM = 1.3
_NOTE_EM = 3.2
_BAR_EM = 6


def measure_cell_width(cell: Roles) -> float:
    """Return the width of `cell` in pixels. A cell with a note gets extra leading space."""
    prefix_width = get_theme().em(_ICON_EM if ICON in cell else 1 if NOTE in cell else 0)
    return (
        prefix_width
        + paint.measure_text_width(cell[TEXT], cell.get(FONT))
        + _measure_suffix_width(cell)
        + 2 * _PADDING_PX
    )


def draw_cell(painter: QPainter, rect: QRectF, cell: Roles) -> None:
    """Draw the icon, the text, and the note or bar. The caller paints the background."""
    theme = get_theme()
    suffix_width = _measure_suffix_width(cell)
    painter.setOpacity(cell.get(OPACITY, 1))
    text_rect = rect.adjusted(_PADDING_PX, 0, -_PADDING_PX - suffix_width, 0)
    if ICON in cell:
        icon_size = theme.em(_ICON_EM - 0.1)
        cell[ICON].paint(
            painter,
            int(text_rect.left()) - 2,
            int(text_rect.center().y() - icon_size / 2),
            icon_size,
            icon_size,
        )
        text_rect.adjust(theme.em(_ICON_EM), 0, 0, 0)
    align = cell.get(ALIGNMENT, paint.LEFT)
    # Skip a number clipped by the viewport edge: it would read as a different value.
    right_edge = painter.window().right() + 1
    if text_rect.right() <= right_edge or not cell[TEXT][-1:].isdigit() or align == paint.LEFT:
        paint.draw_text(painter, text_rect, cell[TEXT], align, cell.get(FOREGROUND), cell.get(FONT))
    if NOTE in cell and text_rect.right() + suffix_width <= right_edge:
        paint.draw_note(painter, text_rect.adjusted(0, 0, suffix_width, 0), cell[NOTE], paint.RIGHT)
    if BAR in cell:
        track = text_rect.adjusted(text_rect.width() + GAP, 0, suffix_width, 0)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint.draw_bar(painter, paint.center_rect(track, track.width(), theme.em(0.9)), *cell[BAR])
    painter.setOpacity(1)


def _measure_suffix_width(cell: Roles) -> float:
    """Return the width of the note or bar. Notes have a minimum width, to align a column."""
    theme = get_theme()
    if NOTE in cell:
        note_width = (
            paint.measure_text_width(cell[NOTE], theme.get_font(paint.SMALL_FONT_SCALE))
            + _PADDING_PX
        )
        return max(theme.em(_NOTE_EM), note_width)
    return theme.em(_BAR_EM) if BAR in cell else 0
