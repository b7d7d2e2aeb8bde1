"""Non-blocking dialogs that deliver the user's input to a callback."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLayout,
    QMessageBox,
    QWidget,
)

from knn_gui.engine.tasks import TaskRegistry, TaskRunner
from knn_gui.i18n import tr
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import set_margins


def open_dialog(dialog: QDialog) -> None:
    """Open `dialog` as window-modal, without button icons, and delete it when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for box in dialog.findChildren(QDialogButtonBox):
        for button in box.buttons():
            button.setIcon(QIcon())
    dialog.open()


def create_dialog_runner(dialog: QDialog, outer_tasks: TaskRegistry) -> TaskRunner:
    """Return a task runner that is closed when `dialog` finishes, and deleted with it."""
    tasks = TaskRegistry(dialog, outer_tasks)
    dialog.finished.connect(tasks.close)
    return TaskRunner(tasks)


def configure_dialog(
    dialog: QDialog, title: str, layout: QLayout, width_em: float, height_em: float
) -> None:
    dialog.setWindowTitle(title)
    dialog.setLayout(set_margins(layout, 16, 16))
    dialog.resize(get_theme().em(width_em), get_theme().em(height_em))


def create_close_button(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _create_file_dialog(parent: QWidget, title: str) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title)
    # Qt's Chinese translation lacks these two labels.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of type:"))
    dialog.resize(get_theme().em(58), get_theme().em(34))
    return dialog


def prompt_open_path(
    parent: QWidget,
    title: str,
    on_accepted: Callable[[Path], object],
    select_directory: bool = False,
) -> None:
    dialog = _create_file_dialog(parent, title)
    dialog.setFileMode(
        QFileDialog.FileMode.Directory if select_directory else QFileDialog.FileMode.ExistingFile
    )
    dialog.fileSelected.connect(lambda name: on_accepted(Path(name)))
    open_dialog(dialog)


def prompt_save_path(
    parent: QWidget,
    title: str,
    default_name: str,
    file_types: Mapping[str, str],
    on_accepted: Callable[[Path], object],
) -> None:
    """Prompt for an output path. `file_types` maps suffixes to descriptions, default first."""
    dialog = _create_file_dialog(parent, title)
    suffixes = {f"{description} (*.{suffix})": suffix for suffix, description in file_types.items()}
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(file_types)))
    dialog.selectFile(default_name)
    dialog.filterSelected.connect(lambda selection: dialog.setDefaultSuffix(suffixes[selection]))
    dialog.fileSelected.connect(lambda selection: on_accepted(Path(selection)))
    open_dialog(dialog)


def prompt_text(
    parent: QWidget, title: str, prompt: str, on_accepted: Callable[[str], object]
) -> None:
    dialog = QInputDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.textValueSelected.connect(
        lambda text: text.strip() and on_accepted(" ".join(text.split()))
    )
    open_dialog(dialog)


def prompt_choice(
    parent: QWidget,
    question: str,
    choices: Sequence[tuple[QMessageBox.StandardButton | str, Callable[[], object]]],
) -> None:
    """Show a message box with Cancel and each `(button, callback)` of `choices`, default first."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "knn-gui", question, parent=parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    for name, action in choices:
        if isinstance(name, str):
            button = box.addButton(name, QMessageBox.ButtonRole.ActionRole)
        else:
            button = box.addButton(name)
        # Defer the callback, so that this box closes before the callback opens another dialog.
        button.clicked.connect(
            lambda _=False, callback=action: QTimer.singleShot(0, parent, callback)
        )
        if not box.defaultButton():
            box.setDefaultButton(button)
    box.addButton(QMessageBox.StandardButton.Cancel)
    open_dialog(box)
