"""A selectable list of examples that switches between a card view and a table view."""

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QGridLayout, QWidget

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import create_paragraph, set_margins
from knn_gui.ui.widgets.example_list.cards import CardListView
from knn_gui.ui.widgets.example_list.listing import Listing
from knn_gui.ui.widgets.example_list.rows import ExampleTable

_MAX_ROWS_AS_CARDS = 100  # more table rows than this would not fit as cards either


class ExampleList(QWidget):
    """A `Listing` shown as cards or as table rows, or `message` if the listing is empty."""

    position_selected = Signal(int)  # the position; emitted on a click or an arrow key
    activated = Signal(int)  # the position; emitted on a click, Enter or Space

    def __init__(self, name: str, max_width_em: float = 22) -> None:
        """`max_width_em` is the maximum width of a card."""
        super().__init__()
        self.listing = Listing()
        self.message = ""
        self._is_updating = False  # True during programmatic selection changes
        self._cards = CardListView(name, max_width_em)
        self._rows = ExampleTable(name)
        self.view: CardListView | ExampleTable = self._cards
        self._label = create_paragraph(role="message")
        self._label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QGridLayout()
        for view in (self._cards, self._rows):
            layout.addWidget(view, 0, 0)
            view.selectionModel().selectionChanged.connect(self._on_selection_changed)
            view.clicked.connect(self._activate_index)
        layout.addWidget(self._label, 0, 0)
        self.setLayout(set_margins(layout, 0, 0))
        self._rows.hide()
        self.setFocusProxy(self.view)
        shortcut = QShortcut(self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.setKeys([QKeySequence(key) for key in ("Space", "Return", "Enter")])
        shortcut.activated.connect(self._activate_current)

    def set_listing(self, listing: Listing, selected_index: int | None = None) -> None:
        """Show `listing`, and select the dataset index `selected_index` if it is listed."""
        self._is_updating = True
        if listing is not self.listing:
            self.listing = listing
            self._fill_view()
        self._label.setText("" if listing else self.message)
        self._label.setVisible(not listing)
        matches = (
            []
            if selected_index is None
            else np.flatnonzero(listing.indices == selected_index).tolist()
        )
        self._select_position(matches[0] if matches else None)
        self._is_updating = False

    def _fill_view(self) -> None:
        view = self._choose_view() if self.listing else self.view
        if view is not self.view:
            previous_view = self.view
            self.view = view
            view.show()
            self.setFocusProxy(view)
            if previous_view.hasFocus():
                view.setFocus()
            previous_view.hide()
            previous_view.set_listing(Listing())
        view.set_listing(self.listing)

    def _choose_view(self) -> CardListView | ExampleTable:
        listing = self.listing
        theme = get_theme()
        if listing.dataset.dataset_type is DatasetType.BITMAPS:
            return self._cards
        # In presentation mode, showing every neighbor takes priority over their feature values.
        line_count = len(listing) + 2.5  # with the header and a scroll bar
        overflows = (
            listing.query_result is not None and line_count * theme.line_height > self.height()
        )
        use_cards = theme.is_presenting and overflows and len(listing) <= _MAX_ROWS_AS_CARDS
        return self._cards if use_cards else self._rows

    def _select_position(self, position: int | None) -> None:
        """Select `position`, or nothing if None. Keep a current index for keyboard navigation."""
        view = self.view
        selection = self.view.selectionModel()
        index = view.model().index(position or 0, 0)
        scroll_x = view.horizontalScrollBar().value()
        if position is None:
            selection.clearSelection()
            if not view.currentIndex().isValid():
                selection.setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        elif not selection.isSelected(index):
            view.setCurrentIndex(index)
        view.horizontalScrollBar().setValue(scroll_x)

    def _on_selection_changed(self, selected: QItemSelection) -> None:
        if not self._is_updating and not selected.isEmpty():
            self.position_selected.emit(selected.at(0).top())

    def _activate_index(self, index: QModelIndex) -> None:
        if index.isValid():
            self.position_selected.emit(index.row())
            self.activated.emit(index.row())

    def _activate_current(self) -> None:
        self._activate_index(self.view.currentIndex())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, get_theme().em(4.6))

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.listing and self._choose_view() is not self.view:
            self._fill_view()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._fill_view()
