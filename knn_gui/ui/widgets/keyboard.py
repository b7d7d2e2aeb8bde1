"""Keyboard helpers: initial focus, tab order and platform-specific shortcut text."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

_INITIAL_FOCUS_PROPERTY = "takes_focus_first"
_DIRECT_CHILDREN = Qt.FindChildOption.FindDirectChildrenOnly


def mark_initial_focus(widget: QWidget) -> None:
    """Mark `widget` for `focus_initial_widget`.

    A focus proxy is not used because it makes Tab skip the preceding controls.
    """
    widget.setProperty(_INITIAL_FOCUS_PROPERTY, True)


def focus_initial_widget(*panels: QWidget) -> None:
    """Focus the first visible marked widget in `panels`, or else the last panel."""
    marked = (
        widget
        for panel in panels
        for widget in panel.findChildren(QWidget)
        if widget.property(_INITIAL_FOCUS_PROPERTY) and widget.isVisibleTo(panel)
    )
    # This focus reason selects a line edit's text, so typing replaces it.
    next(marked, panels[-1]).setFocus(Qt.FocusReason.ShortcutFocusReason)


def set_tab_order(*containers: QWidget) -> None:
    """Set the tab order within `containers` to layout order instead of creation order."""
    stops = (stop for container in containers for stop in _iter_tab_stops(container))
    for previous, following in pairwise(stops):
        QWidget.setTabOrder(previous, following)


def _iter_tab_stops(node: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(node, QLayout):
        for item in filter(None, map(node.itemAt, range(node.count()))):
            yield from _iter_tab_stops(item.widget() or item.layout())
    elif isinstance(node, QScrollArea):
        yield from _iter_tab_stops(node.widget())
    elif node is not None:
        if node.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield node
        elif node.layout() is not None:
            yield from _iter_tab_stops(node.layout())
        else:
            for child in node.findChildren(QWidget, options=_DIRECT_CHILDREN):
                yield from _iter_tab_stops(child)


def format_native_shortcuts(text: str) -> str:
    """Replace "Ctrl+" in `text` with its native form: "Ctrl+L" becomes "⌘L" on macOS."""
    control = QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText)
    return text.replace("Ctrl+", control.removesuffix("A"))
