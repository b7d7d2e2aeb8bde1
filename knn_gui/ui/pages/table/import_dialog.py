"""The table import dialog, which previews the detected options and can override each."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from knn_gui.core.datasets.dataset import Task
from knn_gui.engine.loading import Loader, OpenResult
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.io.tables.options import ColumnRole, LoadedTable, TableError, TablePreview
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.cells import BACKGROUND, FOREGROUND, TEXT, Cell
from knn_gui.ui.widgets.controls import (
    ComboBox,
    ElidedLabel,
    create_button,
    create_check_box,
    create_column,
    create_row,
    escape_mnemonics,
    set_role,
)
from knn_gui.ui.widgets.painting import with_opacity
from knn_gui.ui.widgets.tables import TableWidget

_ROLE_TITLES = {
    ColumnRole.LABEL: tr_noop("Label"),
    ColumnRole.NUMBER: tr_noop("Number"),
    ColumnRole.CATEGORY: tr_noop("Category"),
    ColumnRole.IGNORED: tr_noop("Ignored"),
}
_DECIMAL_TITLES = {
    None: tr_noop("Decimal mark: guess"),
    ".": tr_noop("Decimal point: 1.5"),
    ",": tr_noop("Decimal comma: 1,5"),
}
_TASK_TITLES = {
    Task.CLASSIFICATION: tr_noop("Predict a class"),
    Task.REGRESSION: tr_noop("Predict a number"),
}
_ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp1252", "cp1251", "shift_jis", "euc_kr")
_CANDIDATES_PER_ROW = 4
_MAX_NAME_LENGTH = 20


class ImportDialog(QDialog):
    table_chosen = Signal(object)  # the OpenResult

    def __init__(self, parent: QWidget, loader: Loader, load_result: OpenResult) -> None:
        super().__init__(parent)
        self._loader = loader
        self._load_result = load_result
        self._options = load_result.options
        self._preview = TablePreview()
        self.summary_label = ElidedLabel(role="title")
        # By column index. Empty unless the label column is ambiguous.
        self.candidate_buttons: dict[int, QPushButton] = {}
        self._candidate_grid = QGridLayout()
        self.header_check_box = create_check_box(
            tr("First row is a header"), lambda header: self._update_options(header=header)
        )
        self.sheet_combo: ComboBox[str] = ComboBox(tr("Sheet"))
        self.encoding_combo: ComboBox[str] = ComboBox(tr("Text encoding"))
        self.decimal_combo = ComboBox(tr("Decimal mark"), _DECIMAL_TITLES)
        self.task_combo = ComboBox(tr("Task"), _TASK_TITLES)
        self.task_combo.value_selected.connect(self._set_task)
        self.task_buttons = {
            task: create_button(tr(text), partial(self._set_task, task))
            for task, text in _TASK_TITLES.items()
        }
        for task_button in self.task_buttons.values():
            task_button.setAutoDefault(False)
        self.sheet_combo.limit_width(12)
        self.sheet_combo.value_selected.connect(
            lambda sheet: self._update_options(sheet=sheet, roles={}, header=None, task=None)
        )
        self.encoding_combo.value_selected.connect(
            lambda encoding: self._update_options(encoding=encoding, roles={})
        )
        self.decimal_combo.value_selected.connect(
            lambda decimal: self._update_options(decimal=decimal)
        )
        self.table = TableWidget(tr("Preview"), select_rows=False)
        self.table.verticalHeader().hide()
        self.table.clicked.connect(self._show_role_menu)
        self.table.activated.connect(self._show_role_menu)
        self.notices_edit = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notices_edit.setAccessibleName(tr("Notices"))
        self.merge_button = create_button("", self._merge_labels)
        self.accept_button = create_button(tr("Use this table"), role="primary")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(self.accept_button, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._on_accepted)
        buttons.rejected.connect(self.reject)
        self.accept_button.setDefault(True)
        self.merge_button.setAutoDefault(False)
        hint = ElidedLabel(tr("Click a column to change what it is used as."), "muted")
        options_row = create_row(
            self.header_check_box,
            self.task_combo,
            None,
            self.sheet_combo,
            self.encoding_combo,
            self.decimal_combo,
        )
        layout_items = (
            self.summary_label,
            create_row(*self.task_buttons.values(), None),
            create_row(self._candidate_grid, None),
            options_row,
            hint,
            (self.table, 3),
            (self.notices_edit, 1),
            create_row(self.merge_button, None, buttons),
        )
        dialogs.configure_dialog(self, tr("Open a table"), create_column(*layout_items), 62, 41)
        loader.preview_runner.finished.connect(self._on_loaded)
        loader.preview_runner.failed.connect(self._show_error)
        loader.preview_runner.progress_changed.connect(self._show_progress)
        self.finished.connect(loader.preview_runner.cancel)
        self._on_loaded(load_result)
        self.accept_button.setFocus()

    def set_role(self, column_index: int, role: ColumnRole) -> None:
        """Set a column's role. A new label column resets the task and the old label's role."""
        current_roles = self._options.roles.items()
        roles = {
            index: column_role
            for index, column_role in current_roles
            if not (column_role is role is ColumnRole.LABEL)
        }
        task = None if role is ColumnRole.LABEL else self._options.task
        self._update_options(roles={**roles, column_index: role}, task=task)

    def _set_task(self, task: Task) -> None:
        """Set `task` and pin the label column, since label detection depends on the task."""
        label_roles = {
            index: role
            for index, role in enumerate(self._preview.roles)
            if role is ColumnRole.LABEL
        }
        self._update_options(roles={**self._options.roles, **label_roles}, task=task)

    def _update_options(self, **changes: Any) -> None:
        self._options = replace(self._options, **changes)
        self.accept_button.setEnabled(False)
        self._loader.preview_table(self._load_result, self._options)

    def _on_loaded(self, load_result: OpenResult) -> None:
        self._load_result = load_result
        content = load_result.content
        if isinstance(content, TableError):
            self._show_preview(content.preview)
            if content.preview.label_candidates:
                self._prompt_for_label()
            elif content.preview.is_task_ambiguous:
                self._prompt_for_task()
            else:
                self._show_error(content)
        elif isinstance(content, LoadedTable):
            dataset = content.dataset
            text = tr("{name}: {examples}, labeled by “{label}”")
            self.summary_label.setText(
                text.format(
                    name=dataset.name,
                    examples=formatting.format_example_count(len(dataset)),
                    label=dataset.label_name,
                )
            )
            self._show_preview(content.preview)
            self._show_notices("\n".join(content.notices), "")
            self.accept_button.setEnabled(True)

    def _show_preview(self, preview: TablePreview) -> None:
        if preview.label_candidates or preview.names != self._preview.names:
            self._rebuild_candidate_buttons(preview)
        for column_index, candidate_button in self.candidate_buttons.items():
            candidate_button.setChecked(
                preview.roles[column_index : column_index + 1] == (ColumnRole.LABEL,)
            )
        self._preview = preview
        self.task_combo.set_value(preview.task or Task.CLASSIFICATION)
        self.task_combo.setVisible(preview.task is not None)
        for task_button in self.task_buttons.values():
            task_button.setVisible(preview.is_task_ambiguous)
        self.header_check_box.setChecked(preview.has_header)
        self.decimal_combo.set_value(self._options.decimal)
        self.sheet_combo.set_options({name: name for name in preview.sheets})
        self.sheet_combo.set_value(preview.sheet or "")
        self.sheet_combo.setVisible(len(preview.sheets) > 1)
        self.encoding_combo.set_options(
            {name: name for name in (preview.encoding or "", *_ENCODINGS)}
        )
        self.encoding_combo.setVisible(preview.encoding is not None)
        self.merge_button.setVisible(bool(preview.merge_suggestions))
        if preview.merge_suggestions:
            rare_label, likely_label = preview.merge_suggestions[0]
            self.merge_button.setText(
                escape_mnemonics(
                    tr(
                        "Merge “{rare}” into “{likely}”",
                        rare=rare_label[:30],
                        likely=likely_label[:30],
                    )
                )
            )
            self.merge_button.setAccessibleName(self.merge_button.text())
        self.table.set_cells(len(preview.rows) + 1, preview.names, self._get_cell)
        self.table.fit_columns()

    def _rebuild_candidate_buttons(self, preview: TablePreview) -> None:
        """Create one button per label candidate. They persist so the choice can be changed."""
        for old_button in self.candidate_buttons.values():
            old_button.hide()
            old_button.deleteLater()
        self.candidate_buttons = {}
        for index, column_index in enumerate(preview.label_candidates):
            name = preview.names[column_index]
            title = name if len(name) <= _MAX_NAME_LENGTH else name[:_MAX_NAME_LENGTH] + "…"
            candidate_button = create_button(
                title, partial(self.set_role, column_index, ColumnRole.LABEL)
            )
            candidate_button.setCheckable(True)
            candidate_button.setAutoDefault(False)
            self._candidate_grid.addWidget(candidate_button, *divmod(index, _CANDIDATES_PER_ROW))
            self.candidate_buttons[column_index] = candidate_button

    def _prompt_for_label(self) -> None:
        self.summary_label.setText(tr("Which column is the label?"))
        text = tr(
            "The label is the column to predict. Choose one of the likely columns above, "
            "or click any other column."
        )
        self._show_notices(text, "")
        self.accept_button.setEnabled(False)

    def _prompt_for_task(self) -> None:
        name = self._preview.names[self._preview.roles.index(ColumnRole.LABEL)]
        self.summary_label.setText(tr("Is “{column}” a class or a number?", column=name))
        text = tr("For a class, the neighbors vote. For a number, their values are averaged.")
        self._show_notices(text, "")
        self.accept_button.setEnabled(False)

    def _get_cell(self, row_index: int, column_index: int) -> Cell:
        """Return a preview cell. Row 0 holds the column roles."""
        colors = get_theme().colors
        roles = self._preview.roles
        role = roles[column_index] if column_index < len(roles) else ColumnRole.IGNORED
        if row_index == 0:
            is_label = role is ColumnRole.LABEL
            background, foreground = (
                (colors.accent_fill, "white") if is_label else (colors.accent_soft, colors.accent)
            )
            return {
                TEXT: f"{tr(_ROLE_TITLES[role])} ▾",
                BACKGROUND: QColor(background),
                FOREGROUND: QColor(foreground),
            }
        cells = self._preview.rows[row_index - 1]
        text_color = with_opacity(colors.text, 0.4 if role is ColumnRole.IGNORED else 1)
        return {
            TEXT: cells[column_index] if column_index < len(cells) else "",
            FOREGROUND: text_color,
        }

    def _show_role_menu(self, index: QModelIndex) -> None:
        if any(menu.isVisible() for menu in self.findChildren(QMenu)):
            return
        menu = QMenu(self)
        for role, text in _ROLE_TITLES.items():
            menu.addAction(tr(text), partial(self.set_role, index.column(), role))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.table.viewport().mapToGlobal(self.table.visualRect(index).bottomLeft()))

    def _merge_labels(self) -> None:
        self._update_options(
            merges={**self._options.merges, **dict(self._preview.merge_suggestions[:1])}
        )

    def _show_error(self, error: Exception) -> None:
        self.summary_label.setText(tr("This table cannot be used as it is."))
        self._show_notices(str(error), "danger")
        self.accept_button.setEnabled(False)

    def _show_progress(self, fraction: float) -> None:
        self.summary_label.setText(tr("Reading… {share:.0%}", share=fraction))

    def _show_notices(self, text: str, role: str) -> None:
        self.notices_edit.setPlainText(text)
        set_role(self.notices_edit, role)

    def _on_accepted(self) -> None:
        self.accept()
        self.table_chosen.emit(self._load_result)
