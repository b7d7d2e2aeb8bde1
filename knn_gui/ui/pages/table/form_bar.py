"""The bar below the query form, for toggling all columns and navigating to hidden rows."""

from PySide6.QtWidgets import QWidget

from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr, trn
from knn_gui.ui.pages.table.form import ROWS_PER_FORM, QueryForm
from knn_gui.ui.widgets.controls import ComboBox, create_button, create_frame, create_row


class FormBar(QWidget):
    """A bar that is visible if some columns are out of view or the noise tools are open."""

    def __init__(self, parent: QWidget, controller: PageController, form: QueryForm) -> None:
        super().__init__(parent)
        self._controller = controller
        self._form = form
        self.enable_all_button = create_button(
            tr("All on"), self._enable_all_columns, tr("Count every column"), "link"
        )
        self.disable_all_button = create_button(
            tr("All off"), self._disable_all_columns, tr("Leave every column out"), "link"
        )
        self.scroll_button = create_button(
            "", self._scroll_form, tr("Show the other columns"), "link"
        )
        self.section_combo: ComboBox[int] = ComboBox(tr("Columns in the form"))
        bulk_buttons = create_frame(create_row(self.enable_all_button, self.disable_all_button))
        bulk_buttons.setProperty("tools", True)
        self.setLayout(create_row(bulk_buttons, None, self.scroll_button, self.section_combo))
        controller.view_changed.connect(self._update_controls)
        self.set_form(form)

    def set_form(self, form: QueryForm) -> None:
        self._form = form
        column_count = len(form.binding.columns)
        starts = range(0, column_count, ROWS_PER_FORM)
        self.section_combo.set_options(
            {start: f"{start + 1}–{min(start + ROWS_PER_FORM, column_count)}" for start in starts}
        )
        self.section_combo.set_value(form.column_indices.start)
        self.section_combo.setVisible(len(starts) > 1)
        form.scrolled.connect(self._update_controls)
        self._update_controls()

    def _update_controls(self) -> None:
        above_count, below_count = self._form.count_hidden_rows()
        if below_count:
            self.scroll_button.setText(trn("{n} more below", "{n} more below", below_count))
        else:
            self.scroll_button.setText(trn("{n} more above", "{n} more above", above_count))
        self.scroll_button.setVisible(above_count + below_count > 0)
        visible_count = len(self._form.column_indices) - above_count - below_count
        is_partial = visible_count < len(self._form.binding.columns)
        self.setVisible(is_partial or self._controller.view.table.has_visible_noise_tools)

    def _scroll_form(self) -> None:
        self._form.scroll_to_next_page()

    def _enable_all_columns(self) -> None:
        self._controller.update_params(excluded_columns=frozenset())

    def _disable_all_columns(self) -> None:
        all_columns = range(len(self._controller.dataset.columns))
        self._controller.update_params(excluded_columns=frozenset(all_columns))
