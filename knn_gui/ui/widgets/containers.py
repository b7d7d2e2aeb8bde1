"""Container widgets: a proportional splitter, a wrapping row and a layout boundary."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QSplitter, QWidget

from knn_gui.ui.theme import GAP


class FractionSplitter(QSplitter):
    """A two-pane splitter positioned by a fraction of its width, within the panes' minimums."""

    fraction_changed = Signal(float)  # left pane width / total width

    def __init__(self, left: QWidget, right: QWidget) -> None:
        super().__init__()
        self._panes = left, right
        self._fraction = 0.5
        self.setChildrenCollapsible(False)
        self.setHandleWidth(GAP)
        for pane in self._panes:
            # Ignore size hints, so that changing a label's text does not move the handle.
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.addWidget(pane)
        self.splitterMoved.connect(self._on_splitter_moved)

    def set_fraction(self, fraction: float) -> None:
        self._fraction = fraction
        width = self.width() - self.handleWidth()
        min_left, min_right = (pane.minimumSizeHint().width() for pane in self._panes)
        left = round(fraction * width)
        if min_left + min_right <= width:
            left = min(max(left, min_left), width - min_right)
        if self.sizes() != [left, width - left]:
            self.setSizes([left, width - left])

    def _on_splitter_moved(self, position: int) -> None:
        self.fraction_changed.emit(position / (self.width() - self.handleWidth()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_fraction(self._fraction)


class WrappingRow(QWidget):
    """A left-aligned and a right-aligned widget, stacked vertically if one row is too narrow."""

    def __init__(self, left: QWidget, right: QWidget) -> None:
        super().__init__()
        self._items = left, right
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(GAP // 2)
        self._layout.addWidget(left, 0, Qt.AlignmentFlag.AlignLeft)
        self._layout.addWidget(right, 1, Qt.AlignmentFlag.AlignRight)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            widths = [item.minimumSizeHint().width() for item in self._items if not item.isHidden()]
            is_too_wide = sum(widths) + self._layout.spacing() > self.width()
            directions = QBoxLayout.Direction
            self._layout.setDirection(
                directions.TopToBottom if is_too_wide else directions.LeftToRight
            )
        return super().event(event)


class LayoutBoundary(QWidget):
    """A container that resizes one child without a layout, to stop layout invalidation.

    Changing a label's text invalidates every ancestor layout, and a tab widget or main window
    then repaints all its children. That would double the cost of each mouse move.
    """

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__()
        self._content: QWidget | None = None
        if content is not None:
            self.set_content(content)

    def set_content(self, content: QWidget) -> None:
        self._content = content
        content.setParent(self)
        content.setGeometry(self.rect())
        content.show()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._content is not None:
            self._content.setGeometry(self.rect())
