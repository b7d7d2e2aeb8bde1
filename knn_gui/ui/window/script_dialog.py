"""The Copy as Python dialog, which generates a script for the page and copies or saves it."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import get_default_split
from knn_gui.engine.document import Document
from knn_gui.i18n import tr
from knn_gui.io.export import scripts
from knn_gui.io.export.scripts import Library
from knn_gui.io.export.scripts.problem import ScriptInputs, collect_script_inputs
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    create_button,
    create_column,
    create_paragraph,
    create_row,
)
from knn_gui.ui.widgets.notifications import NotificationBar

# A script named numpy.py or sklearn.py would shadow the library that it imports.
_SCRIPT_NAMES = {Library.NUMPY: "knn_numpy", Library.SKLEARN: "knn_sklearn"}


class ScriptDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, messages: NotificationBar) -> None:
        super().__init__(parent)
        self._document = document
        self._messages = messages
        self._inputs: ScriptInputs | None = None
        self.library_buttons = ButtonGroup(
            {library: create_button(library.value) for library in Library}
        )
        self.library_buttons.value_selected.connect(self._show_script)
        self.code_edit = QPlainTextEdit(
            readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap
        )
        self.code_edit.setProperty("role", "code")
        self.code_edit.setAccessibleName(tr("The script"))
        self.note_label = create_paragraph(role="muted")
        self.copy_button = create_button(tr("Copy"), self._on_copy_clicked, role="primary")
        self.save_button = create_button(tr("Save script…"), self._on_save_clicked)
        button_row = create_row(
            (self.note_label, 1),
            self.save_button,
            self.copy_button,
            dialogs.create_close_button(self),
        )
        layout = create_column(
            create_row(self.library_buttons, None), (self.code_edit, 1), button_row
        )
        dialogs.configure_dialog(self, tr("Copy as Python"), layout, 66, 44)
        self.resize(self.size().boundedTo(parent.size()))
        self.copy_button.setDefault(True)
        self._set_content("", tr("Writing the script…"))
        self._runner = runner = dialogs.create_dialog_runner(self, document.tasks)
        runner.finished.connect(self._on_inputs_ready)
        runner.failed.connect(self._show_error)
        self._submit_collect_task()

    def _submit_collect_task(self) -> None:
        """Collect the script inputs from the page's result and the evaluation result's split."""
        result = self._document.controller.result
        if result is not None:
            dataset = result.request.dataset
            params = result.request.params
            evaluation_result = self._document.evaluations[self._document.active_page].result
            split = evaluation_result.split if evaluation_result else get_default_split(dataset)
            task = partial(collect_script_inputs, dataset, params, result.query_result, split)
            self._runner.submit(task)

    def _on_inputs_ready(self, inputs: ScriptInputs) -> None:
        self._inputs = inputs
        self._show_script()
        self.copy_button.setFocus()

    def _show_script(self) -> None:
        if (inputs := self._inputs) is None:
            return
        needs_data = scripts.needs_data_file(inputs)
        self.copy_button.setText(tr("Save data and copy…") if needs_data else tr("Copy"))
        self.copy_button.setAccessibleName(self.copy_button.text())
        data_path = Path(f"{_SCRIPT_NAMES[self.library_buttons.value]}_data.npz")
        try:
            text = scripts.generate_script(
                inputs, self.library_buttons.value, data_path, is_relative=True
            )
        except InputError as error:
            self._show_error(error)
        else:
            self._set_content(
                text, tr("The script reads its data from a file.") if needs_data else ""
            )

    def _show_error(self, error: Exception) -> None:
        self._set_content("", str(error))

    def _set_content(self, script: str, note: str) -> None:
        self.code_edit.setPlainText(script)
        self.note_label.setText(note)
        self.copy_button.setEnabled(bool(script))
        self.save_button.setEnabled(bool(script))

    def _on_copy_clicked(self) -> None:
        if (inputs := self._inputs) is None:
            return
        if scripts.needs_data_file(inputs):
            on_path_selected = partial(self._copy_with_data, inputs)
            dialogs.prompt_save_path(
                self, tr("Save the data"), "knn_data", {"npz": "NumPy"}, on_path_selected
            )
        else:
            self._copy_script(inputs, Path())

    def _copy_with_data(self, inputs: ScriptInputs, data_path: Path) -> None:
        self._document.enqueue_export(lambda path, _: scripts.write_data(path, inputs), data_path)
        self._copy_script(inputs, data_path)

    def _copy_script(self, inputs: ScriptInputs, data_path: Path) -> None:
        """Copy the script with the full `data_path`, since pasted code has no script directory."""
        QGuiApplication.clipboard().setText(
            scripts.generate_script(inputs, self.library_buttons.value, data_path)
        )
        self._messages.show_toast(tr("The script is copied."))
        self.accept()

    def _on_save_clicked(self) -> None:
        if (inputs := self._inputs) is not None:
            name = _SCRIPT_NAMES[self.library_buttons.value]
            on_path_selected = partial(self._save_script, inputs)
            dialogs.prompt_save_path(
                self, tr("Save the script"), name, {"py": "Python"}, on_path_selected
            )

    def _save_script(self, inputs: ScriptInputs, script_path: Path) -> None:
        library = self.library_buttons.value
        self._document.enqueue_export(
            lambda path, _: scripts.write_script(path, inputs, library), script_path
        )
        self.accept()
