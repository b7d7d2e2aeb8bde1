"""Drives the main window with mouse and key events, for tests and benchmarks."""

import time
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QWidget,
)

from knn_gui.state.page import PageName

LEFT_BUTTON = Qt.MouseButton.LeftButton
RIGHT_BUTTON = Qt.MouseButton.RightButton
NO_BUTTON = Qt.MouseButton.NoButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier

SEVEN_STROKES = [[(9, 7), (23, 7), (18, 16), (14, 26)]]
ONE_STROKES = [[(16, 5), (16, 27)]]
PLUS_STROKES = [[(16, 6), (16, 26)], [(6, 16), (26, 16)]]


def run_event_loop(seconds):
    """Run the event loop for `seconds`. `QTest.qWait` holds the GIL and starves task threads."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition not met within timeout={timeout} s"
        run_event_loop(0.002)


def send_mouse_event(widget, event_type, position, button=NO_BUTTON, held_buttons=NO_BUTTON):
    """Send a mouse event at a subpixel `position`, which QTest would round."""
    position = QPointF(position)
    event = QMouseEvent(
        event_type, position, widget.mapToGlobal(position), button, held_buttons, NO_MODIFIER
    )
    QApplication.sendEvent(widget, event)


def drag_mouse(widget, points, button=LEFT_BUTTON):
    send_mouse_event(widget, QEvent.Type.MouseButtonPress, points[0], button, button)
    for point in points[1:]:
        send_mouse_event(widget, QEvent.Type.MouseMove, point, held_buttons=button)
    send_mouse_event(widget, QEvent.Type.MouseButtonRelease, points[-1], button)


def map_grid_to_canvas(canvas, x, y):
    """Return the widget position of grid point (x, y), independently of the canvas's code.

    The grid is centered and fills the shorter side of `canvas`.
    """
    side = min(canvas.width(), canvas.height())
    origin = QPointF(canvas.width() - side, canvas.height() - side) / 2
    return origin + QPointF(x, y) * side / 32


class WindowDriver:
    def __init__(self, window):
        self.window = window
        self.user_document = window.document  # the course replaces `window.document`
        self.is_closed = False
        self._waits_for_tasks = True
        window.resize(1280, 720)
        window.appearance.refresh_theme()
        window.show()
        window.activateWindow()
        self.wait_until_idle()

    @property
    def document(self):
        return self.window.document

    @property
    def page(self):
        return self.window.tabs.current_page

    @property
    def controller(self):
        return self.document.controller

    @property
    def settings_bar(self):
        return self.window.tabs.settings_bars[self.document.active_page]

    @property
    def panel(self):
        return self.page.panels[self.page.panel]

    @property
    def canvas(self):
        return self.page.findChild(QWidget, "digit_canvas")

    @property
    def plot(self):
        return self.page.input.plot

    def get_prediction(self):
        wait_until(lambda: not self.window.property("busy"))
        return self.page.findChild(QLabel, "prediction").text()

    def wait_until_idle(self):
        """Wait until all tasks finish, and process the pending timers and layouts."""
        for _ in range(2):
            if self._waits_for_tasks:
                wait_until(lambda: not (self.window.tasks.busy or self.window.property("busy")))
            run_event_loop(0)

    @contextmanager
    def skip_task_waits(self):
        """Let actions return while tasks are running."""
        self._waits_for_tasks = False
        try:
            yield
        finally:
            self._waits_for_tasks = True

    def switch_page(self, name):
        tab_bar = self.window.tabs.tabBar()
        self.click(tab_bar, tab_bar.tabRect(list(PageName).index(PageName(name))).center())

    def show_panel(self, panel):
        self.click(self.page.panel_buttons.buttons[panel])
        return self.panel

    def click(self, widget, position=None, button=LEFT_BUTTON):
        assert widget.isVisible()
        position = widget.rect().center() if position is None else QPointF(position).toPoint()
        QTest.mouseClick(widget, button, NO_MODIFIER, position)
        self.wait_until_idle()

    def click_check_box(self, check_box):
        self.click(check_box, QPoint(6, check_box.height() // 2))

    def click_example(self, example_list, position):
        self.click_table_cell(example_list.view, position, 0)

    def click_table_cell(self, table, row, column):
        self.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())

    def press_keys(self, *keys, widget=None):
        """Send `keys` to the focus widget, or to a matching shortcut. Focus `widget` first."""
        # Without a window manager, the window stays inactive after a menu or dialog closes.
        (widget or self.window).window().activateWindow()
        run_event_loop(0)
        if widget is not None:
            widget.setFocus()
        for key in keys:
            combination = QKeySequence(key)[0]
            target = QApplication.focusWidget() or self.window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.wait_until_idle()

    def type_text(self, field, text):
        field = self.page.findChild(QWidget, f"field_{field}") if isinstance(field, int) else field
        QTest.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        if text:
            QTest.keyClicks(field, text)
        else:
            QTest.keyClick(field, Qt.Key.Key_Delete)
        self.wait_until_idle()

    def select_option(self, combo, text):
        assert combo.isVisible() and combo.findText(text) >= 0
        QTest.keyClick(combo, Qt.Key.Key_Home)
        while combo.currentText() != text:
            QTest.keyClick(combo, Qt.Key.Key_Down)
        self.wait_until_idle()

    def draw_strokes(self, strokes, button=LEFT_BUTTON):
        for stroke in strokes:
            drag_mouse(
                self.canvas, [map_grid_to_canvas(self.canvas, *point) for point in stroke], button
            )
        self.wait_until_idle()

    def click_menu(self, *texts, button=None):
        """Click the action at the menu path `texts`, in the menu bar or in `button`'s menu."""
        menu = self.window.menuBar() if button is None else button.menu()
        for text in texts:
            if isinstance(menu, QMenu):
                menu.popup(self.window.mapToGlobal(QPoint(40, 40)))
            (action,) = [
                action for action in menu.actions() if action.text().replace("&", "") == text
            ]
            assert action.isEnabled()
            if action.menu() is None:
                QTest.mouseClick(
                    menu, LEFT_BUTTON, NO_MODIFIER, menu.actionGeometry(action).center()
                )
            elif isinstance(menu, QMenu):
                menu.hide()
            menu = action.menu()
        self.wait_until_idle()

    def get_menu_texts(self, title):
        """Return the text of each enabled action in the menu `title`."""
        (menu,) = [
            action.menu()
            for action in self.window.menuBar().actions()
            if action.text().replace("&", "") == title
        ]
        menu.popup(self.window.mapToGlobal(QPoint(40, 40)))
        menu.hide()
        return [action.text() for action in menu.actions() if action.text() and action.isEnabled()]

    def find_progress_widget(self, title):
        """Return the status bar's progress widget of the task `title`, or None."""
        widgets = self.window.status_widget.progress_widgets
        return next((widget for job, widget in widgets.items() if job.title == title), None)

    def add_scene(self, name="Scene", note=""):
        """Add the displayed page as a scene. It becomes active only if another scene is."""
        self.press_keys("Ctrl+N")
        dialog = self.find_dialog()
        dialog.name_edit.setText(name)
        dialog.note_edit.setPlainText(note)
        self.press_keys("Return", widget=dialog.name_edit)

    def add_points(self, count=1):
        self.press_keys(*["Return"] * count, widget=self.plot)

    def get_scene_names(self):
        return [scene.name for scene in self.document.lesson.scenes]

    def find_dialog(self, dialog_type=QDialog):
        visible_dialogs = [
            dialog for dialog in self.window.findChildren(dialog_type) if dialog.isVisible()
        ]
        return visible_dialogs[-1] if visible_dialogs else None

    def click_message_button(self, button_id):
        """Click a message box button. `button_id` is a `StandardButton` or the button's text."""
        box = self.find_dialog(QMessageBox)
        matches = (button for button in box.buttons() if button.text() == button_id)
        self.click(next(matches) if isinstance(button_id, str) else box.button(button_id))

    def accept_file_dialog(self, path):
        dialog = self.find_dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait_until_idle()

    def save_lesson_as(self, path):
        self.click_menu("File", "Save lesson as…")
        self.accept_file_dialog(path)

    def open_file(self, path):
        self.click_menu("File", "Open…")
        self.accept_file_dialog(path)

    def open_table(self, path):
        self.open_file(path)
        self.click(self.find_dialog().accept_button)

    def find_banner_button(self, text):
        buttons = self.window.messages.findChildren(QPushButton)
        return next(button for button in buttons if button.text() == text and button.isVisible())

    def click_popup_item(self, text):
        menu = QApplication.activePopupWidget()
        (action,) = [action for action in menu.actions() if action.text() == text]
        self.click(menu, menu.actionGeometry(action).center())

    def close(self):
        self.is_closed = True
        wait_until(lambda: not self.document.write_tasks.busy)
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.window.close()
        # Closing prompts once per modified document.
        while self.window.isVisible():
            wait_until(lambda: self.find_dialog(QMessageBox) or not self.window.isVisible())
            if self.window.isVisible():
                self.click_message_button(QMessageBox.StandardButton.Discard)
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
