"""The `MenuBar` helpers for building menus, and the context that menu actions use."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QPushButton, QWidget

from knn_gui.engine.document import Document
from knn_gui.engine.preferences import Preferences
from knn_gui.ui.course.controller import CourseController
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.window.appearance import AppearanceController
from knn_gui.ui.window.book_data import BookDataLoader
from knn_gui.ui.window.exporter import Exporter
from knn_gui.ui.window.opener import OpenController
from knn_gui.ui.window.saver import SaveController
from knn_gui.ui.window.scene_list import SceneList
from knn_gui.ui.window.tabs import PageTabs

StandardKey = QKeySequence.StandardKey


class MenuContext(NamedTuple):
    """The parts of the window that the menus act on."""

    window: QWidget
    document: Document
    tabs: PageTabs
    scene_list: SceneList
    messages: NotificationBar
    opener: OpenController
    saver: SaveController
    exporter: Exporter
    book_loader: BookDataLoader
    course: CourseController
    preferences: Preferences
    appearance: AppearanceController
    reveal_button: QPushButton
    presentation_button: QPushButton
    tools_button: QPushButton
    set_language: Callable[[str], None]
    reset_preferences: Callable[[], None]


class MenuBar(QMenuBar):
    """A menu bar that adds shortcut actions to the window too, so they work while it is hidden."""

    def __init__(self, context: MenuContext) -> None:
        super().__init__()
        self.context = context
        self._enable_conditions: dict[QAction, Callable[[], object]] = {}
        # The scene navigation shortcuts must be enabled without the menu being opened.
        context.document.scenes_changed.connect(self._update_enabled_states)

    def add_action(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        *keys: str | StandardKey,
        enabled_when: Callable[[], object] | None = None,
    ) -> QAction:
        """Add an action. `enabled_when` is evaluated when `menu` opens or the scenes change."""
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: slot())
        if keys:
            self.context.window.addAction(action)
        if enabled_when is not None:
            self._enable_conditions[action] = enabled_when
            menu.aboutToShow.connect(
                self._update_enabled_states, Qt.ConnectionType.UniqueConnection
            )
        return action

    def add_dynamic_menu(self, menu: QMenu, text: str, populate: Callable[[QMenu], None]) -> QMenu:
        """Add a submenu that `populate` refills each time it opens."""
        submenu = menu.addMenu(text)

        def rebuild_menu() -> None:
            submenu.clear()
            populate(submenu)

        submenu.aboutToShow.connect(rebuild_menu)
        return submenu

    def _update_enabled_states(self) -> None:
        for action, condition in self._enable_conditions.items():
            action.setEnabled(bool(condition()))

    def populate_image_menu(self, on_view_selected: Callable[[QWidget], None], menu: QMenu) -> None:
        for name, view in self.context.tabs.current_page.get_exportable_views().items():
            self.add_action(menu, name, partial(on_view_selected, view))
