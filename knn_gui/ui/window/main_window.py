"""The main window, which can rebuild all its widgets from its document, and its default size."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Property, QEvent, QMargins, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QWidget

from knn_gui.engine.document import Document
from knn_gui.engine.preferences import Preferences
from knn_gui.engine.tasks import TaskRegistry
from knn_gui.i18n import tr
from knn_gui.state.commands.scenes import set_prediction_hidden
from knn_gui.state.page import PageName
from knn_gui.ui.course.controller import ChapterBar, CourseController
from knn_gui.ui.course.exercise_bar import ExerciseBar
from knn_gui.ui.course.introduction import Link
from knn_gui.ui.course.scene_bar import SceneBar
from knn_gui.ui.pages.page import PageContext
from knn_gui.ui.theme import MARGIN
from knn_gui.ui.widgets.controls import (
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    load_icon,
    make_checkable,
)
from knn_gui.ui.widgets.keyboard import set_tab_order
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.window.appearance import AppearanceController, Translator
from knn_gui.ui.window.book_data import BookDataLoader
from knn_gui.ui.window.exporter import Exporter
from knn_gui.ui.window.menus import create_menu_bar
from knn_gui.ui.window.menus.bar import MenuContext
from knn_gui.ui.window.opener import OpenController
from knn_gui.ui.window.saver import SaveController
from knn_gui.ui.window.scene_list import SceneList
from knn_gui.ui.window.status_bar import StatusWidget
from knn_gui.ui.window.tabs import PageTabs

_MIN_SIZE = QSize(960, 520)
_DEFAULT_SIZE = QSize(1280, 720)
# An estimate of the title bar and borders, whose size is unknown until the window is shown.
_FRAME_MARGINS = QMargins(4, 40, 4, 4)


class _DocumentHandlers(NamedTuple):
    """A document and the controllers of its File menu actions."""

    document: Document
    saver: SaveController
    opener: OpenController
    book_loader: BookDataLoader
    exporter: Exporter


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self._translator = Translator(self)
        self._translator.install_language(self.preferences.get_language())
        self.tasks = TaskRegistry(self)
        document = Document(self, self.tasks)
        self._is_close_confirmed = False
        self.preferences.restore_layout(document)
        document.activate_page(PageName.DIGITS)
        self.messages = NotificationBar(self)
        self.course = CourseController(
            self, self.tasks, self.preferences, self._switch_document, self._confirm_close_document
        )
        self._shows_course_link = self.preferences.get_geometry().isEmpty()  # first launch only
        self._user_handlers = self._create_handlers(document)
        self._set_handlers(self._user_handlers)
        self.setWindowIcon(load_icon("app"))
        self.setAcceptDrops(True)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setContentsMargins(MARGIN, 0, MARGIN, 2)
        self.setMinimumSize(_MIN_SIZE)
        if not self.restoreGeometry(self.preferences.get_geometry()):
            apply_default_geometry(self)
        self.appearance = AppearanceController(self, self.preferences)
        self.appearance.full_screen_exited.connect(partial(self._set_presenting, False))
        self.appearance.refresh_theme()
        self._build_ui()
        self.opener.prompt_recovery()

    def _is_busy(self) -> bool:
        is_querying = any(controller.busy for controller in self.document.controllers.values())
        return is_querying or self.document.loader.busy or self.tabs.current_page.busy

    busy = Property(bool, _is_busy)

    def set_language(self, language: str) -> None:
        self.preferences.set_option("language", language)
        self._translator.install_language(self.preferences.get_language())
        # Deferred, since the rebuild deletes the menu whose action is being handled.
        QTimer.singleShot(0, self, self._rebuild_ui)
        self.course.reload_translation()

    def reset_preferences(self) -> None:
        self.preferences.reset(self.document)
        self._set_presenting(False)
        self.showNormal()
        apply_default_geometry(self)

    def save_recovery_copies(self) -> None:
        """Autosave each document on the calling thread. Call only before the process exits."""
        for document in {self._user_handlers.document, self.document}:
            document.autosave.save_synchronously()

    def _create_handlers(self, document: Document) -> _DocumentHandlers:
        messages = self.messages
        saver = SaveController(self, document, messages, self.preferences)
        opener = OpenController(self, document, messages, saver, self.preferences)
        book_loader = BookDataLoader(self, document, messages, saver, opener)
        exporter = Exporter(self, document, messages)
        for handler in saver, opener, book_loader, exporter:
            document.destroyed.connect(handler.deleteLater)
        for controller in document.controllers.values():
            controller.toast_requested.connect(messages.show_toast)
            controller.banner_requested.connect(messages.show_banner)
            controller.view_changed.connect(self._update_reveal_button)
        document.autosave.failed.connect(self._on_autosave_failed)
        document.changed.connect(self._update_title)
        document.command_refused.connect(messages.show_error)
        return _DocumentHandlers(document, saver, opener, book_loader, exporter)

    def _set_handlers(self, handlers: _DocumentHandlers) -> None:
        self.document, self.saver, self.opener, self.book_loader, self.exporter = handlers

    def _switch_document(self, document: Document | None) -> None:
        """Show the course's `document` or, if None, the user's document, which stays open."""
        self._set_handlers(
            self._user_handlers if document is None else self._create_handlers(document)
        )
        self._shows_course_link = False
        for dialog in self.findChildren(QDialog):  # it would act on the previous document
            if dialog.isVisible():
                dialog.reject()
        self.messages.toast.hide()  # its Undo action applies to the previous document
        self._rebuild_ui()

    def _confirm_close_document(self, callback: Callable[[], object]) -> None:
        """Call `callback` after pending exports finish and edits are saved or discarded."""
        self.saver.call_after_writes(partial(self.saver.confirm_discard_changes, callback))

    def _create_course_link(self) -> Link | None:
        if self.course.document is not None:
            return Link(tr("Leave the course"), self.course.request_close)
        start_link = Link(tr("New to kNN? Learn it in five minutes"), self.course.start)
        return start_link if self._shows_course_link else None

    def _build_ui(self) -> None:
        document = self.document
        tooltip = tr("Hide the answer until the class has guessed (F2)")
        self.reveal_button = make_checkable(
            create_button("", tooltip=tooltip), self._set_prediction_hidden
        )
        self.presentation_button = make_checkable(
            create_icon_button("expand", tr("Presentation (F5)")), self._set_presenting
        )
        tooltip = tr("Show the tools, or put them away (T)")
        self.tools_button = make_checkable(
            create_button(tr("Tools"), tooltip=tooltip), self._set_tools_visible
        )
        self._update_reveal_button()
        buttons = [self.reveal_button, self.tools_button, self.presentation_button]
        self.tabs = PageTabs(
            document, self.messages, self._create_page_context, buttons, self._create_course_link()
        )
        self.tools_button.hide()
        self.scene_list = SceneList(document, self.exporter, self.tabs)
        show_list = self.scene_list.toggle_visibility
        course = self.course
        self.scene_bar = (
            ChapterBar(document, show_list, course)
            if course.document
            else SceneBar(document, show_list)
        )
        self.exercise_bar = ExerciseBar(self, document, lambda: course.final_button_text)
        self.exercise_bar.solved.connect(course.mark_solved)
        bars = self.scene_bar, self.exercise_bar
        content = create_column(*bars, (self.scene_list, 1), (self.tabs, 1), self.messages, gap=0)
        content.setContentsMargins(0, 2, 0, 0)
        self.setCentralWidget(create_frame(content))
        self.scene_bar.refresh()
        menu_context = MenuContext(
            self,
            document,
            self.tabs,
            self.scene_list,
            self.messages,
            self.opener,
            self.saver,
            self.exporter,
            self.book_loader,
            self.course,
            self.preferences,
            self.appearance,
            self.reveal_button,
            self.presentation_button,
            self.tools_button,
            self.set_language,
            self.reset_preferences,
        )
        self.setMenuBar(create_menu_bar(menu_context))
        self.status_widget = StatusWidget(document)
        self.statusBar().addWidget(self.status_widget, 1)
        self._update_title()
        self.tabs.current_page.set_default_focus()
        self.exercise_bar.start_attempt()

    def _create_page_context(self, name: PageName) -> PageContext:
        replace_data = partial(self.saver.confirm_discard_changes, page=name)
        evaluation = self.document.evaluations[name]
        return PageContext(
            evaluation, self.messages, replace_data, self.exporter.export_taught_examples
        )

    def _set_prediction_hidden(self, is_hidden: bool) -> None:
        self.document.execute(set_prediction_hidden(is_hidden))

    def _on_autosave_failed(self, error: Exception) -> None:
        self.messages.show_toast(tr("No recovery copy could be kept. {reason}", reason=error))

    def _close_without_prompt(self) -> None:
        self._is_close_confirmed = True
        self.close()

    def _rebuild_ui(self) -> None:
        self._set_presenting(False)
        for action in self.actions():
            self.removeAction(action)
        self.messages.hide()
        self.scene_list.close_list()
        self.exercise_bar.close_attempt()
        self.statusBar().removeWidget(self.status_widget)
        self.status_widget.deleteLater()
        self._build_ui()

    def _update_reveal_button(self) -> None:
        is_hidden = self.document.controller.view.hide_prediction
        self.reveal_button.setChecked(is_hidden)
        self.reveal_button.setText(tr("Reveal") if is_hidden else tr("Ask the class"))
        self.reveal_button.setAccessibleName(self.reveal_button.text())

    def _set_presenting(self, presenting: bool) -> None:
        self.presentation_button.setChecked(presenting)
        if presenting:
            self.messages.hide()
        self.appearance.set_presenting(presenting)
        self.tools_button.setVisible(presenting)
        self.tools_button.setChecked(False)
        self._set_tools_visible(False)

    def _set_tools_visible(self, visible: bool) -> None:
        presenting = self.appearance.is_presenting
        self.tabs.set_display_mode(presenting, show_tools=visible or not presenting)

    def _update_title(self) -> None:
        path = self.document.file.path
        self.setWindowTitle(f"{path.name}[*] – knn-gui" if path else "knn-gui[*]")
        if self.document.is_modified != self.isWindowModified():  # each call resends the title
            self.setWindowModified(not self.isWindowModified())

    def focusNextPrevChild(self, forward: bool) -> bool:
        # Pages and panels are created lazily, so set the tab order on each use.
        tabs = self.tabs
        pages = tabs.tabBar(), tabs.cornerWidget(), tabs.currentWidget()
        set_tab_order(self.scene_bar, self.exercise_bar, self.scene_list, *pages, self.messages)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.scene_list.isVisible():
            self.scene_list.toggle_visibility()
        elif event.key() == Qt.Key.Key_Escape and self.appearance.is_presenting:
            self._set_presenting(False)
        elif event.key() == Qt.Key.Key_Escape:
            self.messages.hide()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer to copy or save an image of the smallest exportable view under the pointer."""
        views = (
            self.tabs.current_page.get_exportable_views().values() if self.tabs.isVisible() else ()
        )
        views_at_pointer = [
            view for view in views if view.rect().contains(view.mapFromGlobal(event.globalPos()))
        ]
        if views_at_pointer:
            view = min(views_at_pointer, key=lambda view: view.width() * view.height())
            menu = QMenu(self)
            menu.addAction(tr("Copy picture"), lambda: self.exporter.copy_image(view))
            menu.addAction(tr("Save picture…"), lambda: self.exporter.export_image(view))
            menu.aboutToHide.connect(menu.deleteLater)
            menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        mime_data = event.mimeData()
        if mime_data.hasUrls() or mime_data.hasText() or mime_data.hasImage():
            # Force a copy: after a move action, the drag source would delete its data.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.open_mime_data(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.document.detect_external_change()

    def closeEvent(self, event: QCloseEvent) -> None:
        document = self.document
        document.detect_external_change()
        if document.write_tasks.busy:
            event.ignore()
            self._is_close_confirmed = False
            self.saver.call_after_writes(self.close)
        elif not self._is_close_confirmed and document.is_modified:
            event.ignore()
            self.saver.confirm_discard_changes(self._close_without_prompt)
        elif self.course.document is not None:
            self.course.close()
            self._is_close_confirmed = False  # the user's document needs its own confirmation
            self.closeEvent(event)
        else:
            if self.appearance.is_presenting:
                self._set_presenting(False)
            self.preferences.save_layout(document, self.saveGeometry())
            document.close()
            self.tasks.close()


def apply_default_geometry(window: QWidget) -> None:
    """Center `window` at `_DEFAULT_SIZE` or 60% of the screen if larger, within the screen."""
    available_rect = window.screen().availableGeometry().marginsRemoved(_FRAME_MARGINS)
    window.resize(
        _DEFAULT_SIZE.expandedTo(available_rect.size() * 0.6).boundedTo(available_rect.size())
    )
    geometry = QRect(available_rect.topLeft(), window.size())
    geometry.moveCenter(available_rect.center())
    # If the window is larger than the screen, keep its title bar visible.
    geometry.moveTo(max(geometry.x(), available_rect.x()), max(geometry.y(), available_rect.y()))
    window.setGeometry(geometry)
