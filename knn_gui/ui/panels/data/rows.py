"""A sortable table of training examples, with relabeling and removal."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from knn_gui.core.array_types import IntArray
from knn_gui.engine.pages.table import SortRequest, TableController
from knn_gui.i18n import tr, trn
from knn_gui.io import formatting
from knn_gui.state.commands.datasets import relabel_examples, remove_examples
from knn_gui.ui.panels.data.panel import DataPanel
from knn_gui.ui.widgets.cells import ALIGNMENT, TEXT, Cell
from knn_gui.ui.widgets.controls import create_button
from knn_gui.ui.widgets.example_list.listing import Listing, format_value
from knn_gui.ui.widgets.label_menu import create_label_button
from knn_gui.ui.widgets.painting import CENTER
from knn_gui.ui.widgets.tables import TableWidget

_LEADING_COLUMN_COUNT = 2  # the index and label columns precede the features


class RowTablePanel(DataPanel):
    """The Data panel of the table page and the playground."""

    def __init__(self, controller: TableController) -> None:
        super().__init__(controller)
        self._table_controller = controller
        self._order = np.empty(0, dtype=np.intp)
        self._selected_index: int | None = None
        self.table = TableWidget(tr("Training examples"))
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._request_sort)
        self.table.selectionModel().selectionChanged.connect(self._update_edit_buttons)
        self.table.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.relabel_button = create_label_button(
            tr("Relabel"),
            tr("Give the chosen rows another label"),
            controller,
            self._relabel_selected,
        )
        self.remove_button = create_button(
            tr("Remove"), self._remove_selected, tr("Remove the chosen rows (Delete)")
        )
        self.build_layout(self.table, self.relabel_button, self.remove_button)
        controller.row_order.changed.connect(self._show_sorted_rows)

    def show_dataset(self) -> None:
        self._populate_table(np.arange(len(self.dataset)))
        self._request_sort()

    def show_selection(self, index: int | None) -> None:
        if index != self._selected_index:
            self._selected_index = index
            for row in np.flatnonzero(self._order == index).tolist():
                self.table.selectRow(row)

    def _populate_table(self, order: IntArray) -> None:
        self._order = order
        dataset = self.dataset
        listing = Listing(dataset, order)

        def get_cell(row: int, column: int) -> Cell:
            index = order[row]
            feature_index = column - _LEADING_COLUMN_COUNT
            if column == 1:
                return listing.create_class_cell(row)
            if column == 0:
                return {TEXT: str(index), ALIGNMENT: CENTER}
            text = format_value(
                dataset.columns[feature_index], dataset.X[index, feature_index], digits=7
            )
            return {TEXT: text, ALIGNMENT: CENTER}

        titles = [
            "#",
            formatting.get_label_title(dataset),
            *map(formatting.get_short_column_name, dataset.columns),
        ]
        scroll_position = self.table.verticalScrollBar().value()
        self.table.cell_model.describe_row = listing.describe_example
        self.table.set_cells(len(order), titles, get_cell)
        self.table.fit_columns()
        self.table.verticalScrollBar().setValue(scroll_position)
        self._update_edit_buttons()

    def _request_sort(self) -> None:
        header = self.table.horizontalHeader()
        column = header.sortIndicatorSection() - _LEADING_COLUMN_COUNT  # -1 is the label
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        is_sortable = -1 <= column < len(self.dataset.columns)
        request = SortRequest(self.dataset, column if is_sortable else None, descending)
        self._table_controller.row_order.set_input(request)
        if not self._table_controller.row_order.busy:
            self._show_sorted_rows()

    def _show_sorted_rows(self) -> None:
        row_order = self._table_controller.row_order
        if (
            row_order.input
            and row_order.input.dataset is self.dataset
            and row_order.value is not None
        ):
            self._populate_table(row_order.value)

    def _get_selected_indices(self) -> IntArray:
        """Return the selected dataset indices, read by range as a million may be selected."""
        selection = self.table.selectionModel().selection()
        if selection.isEmpty() or self.dataset is not self.controller.dataset:
            return self._order[:0]
        spans = (selection.at(range_index) for range_index in range(selection.count()))
        return np.concatenate([self._order[span.top() : span.bottom() + 1] for span in spans])

    def _update_edit_buttons(self) -> None:
        for control in (self.relabel_button, self.remove_button):
            control.setEnabled(self.table.selectionModel().hasSelection())

    def _on_selection_changed(self) -> None:
        indices = self._get_selected_indices()
        if len(indices) == 1 and indices[0] != self._selected_index:
            self._selected_index = int(indices[0])
            self.controller.select_example(self._selected_index)

    def _relabel_selected(self, label: str) -> None:
        indices = self._get_selected_indices()
        if len(indices):
            self.controller.execute(relabel_examples(indices, label))

    def _remove_selected(self) -> None:
        indices = self._get_selected_indices()
        if len(indices):
            self.controller.execute(remove_examples(indices))
            self.controller.toast_requested.emit(
                trn("{n} row was removed.", "{n} rows were removed.", len(indices))
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove_selected()
        else:
            super().keyPressEvent(event)
