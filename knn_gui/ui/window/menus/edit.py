"""The Edit menu."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from knn_gui.engine.store import LessonStore
from knn_gui.i18n import tr
from knn_gui.ui.pages.digits.canvas import DigitCanvas
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.window.menus.bar import MenuBar, StandardKey
lazy from knn_gui.ui.window.script_dialog import ScriptDialog


class _UndoActionUpdater(QObject):
    """Keeps the commands' names in the Undo and Redo actions. It is deleted with them."""

    def __init__(self, store: LessonStore, undo_action: QAction, redo_action: QAction) -> None:
        super().__init__(undo_action)
        self._store = store
        self._actions = undo_action, redo_action
        store.history_changed.connect(self._update_actions)
        self._update_actions()

    def _update_actions(self) -> None:
        for action, is_redo in zip(self._actions, (False, True), strict=True):
            name = self._store.get_undo_text(self._store.stack_key, is_redo)
            template = tr("Redo {command}") if is_redo else tr("Undo {command}")
            action.setText(template.format(command=tr(name).lower() if name else "").strip())
            action.setEnabled(bool(name))


def populate_menu(bar: MenuBar, menu: QMenu) -> None:
    context = bar.context
    document = bar.context.document
    undo_action = bar.add_action(menu, "", document.undo, StandardKey.Undo)
    redo_action = bar.add_action(menu, "", document.redo, "Ctrl+Shift+Z", "Ctrl+Y")
    _UndoActionUpdater(document, undo_action, redo_action)
    menu.addSeparator()
    bar.add_action(menu, tr("Copy"), partial(_copy_to_clipboard, bar), StandardKey.Copy)
    bar.add_dynamic_menu(
        menu, tr("Copy picture of"), partial(bar.populate_image_menu, context.exporter.copy_image)
    )
    bar.add_action(
        menu,
        tr("Copy as Python…"),
        partial(_copy_as_python, bar),
        enabled_when=lambda: (
            document.controller.result is not None and len(document.controller.dataset) > 0
        ),
    )
    bar.add_action(menu, tr("Paste"), context.opener.paste_clipboard, StandardKey.Paste)


def _copy_as_python(bar: MenuBar) -> None:
    dialogs.open_dialog(
        ScriptDialog(bar.context.window, bar.context.document, bar.context.messages)
    )


def _copy_to_clipboard(bar: MenuBar) -> None:
    exporter = bar.context.exporter
    page = bar.context.tabs.current_page
    if isinstance(bar.context.window.focusWidget(), DigitCanvas):
        exporter.copy_bitmap()
    else:
        exporter.copy_image(page)
