"""Seeded random actions on the window, each followed by a check for data loss."""

import gc
import random
from collections import Counter, deque

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.i18n import tr
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export.tables import write_table
from knn_gui.io.images.book_text import parse_bitmap_text
from knn_gui.io.images.writer import write_bitmap_zip
from knn_gui.io.numbers import parse_by_decimal_mark
from knn_gui.state.commands.scenes import add_scene
from knn_gui.state.page import PageName
from knn_gui.ui.class_styles import get_prediction_style
from knn_gui.ui.widgets.painting import PaintedWidget
from tests.helpers.data_loss_checker import DataLossChecker
from tests.helpers.driver import (
    LEFT_BUTTON,
    NO_BUTTON,
    NO_MODIFIER,
    RIGHT_BUTTON,
    drag_mouse,
    run_event_loop,
)

INPUT_TEXTS = [
    "",
    "0",
    "3",
    "15",
    "0.85",
    "5,1",
    "40,920",
    "-7",
    "1e9",
    "1e100",
    "x",
    "<b>",
    "9999",
]
KEYS = [
    *("Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "H", "Tab", "Ctrl+]", "Ctrl+[", "PgDown", "PgUp", "Ctrl+V"),
    *("Left", "Right", "Up", "Down", "Shift+Down", "Delete", "Return", "Space", "Escape", "+", "0"),
    *(f"Ctrl+{number}" for number in range(1, 9)),
]
CLIPBOARD_TEXTS = [
    "9000\t3\t1\n",
    "1,2,a\n3,4,b\n5,6,a\n",
    "1\t2\t3\n4\t5\t6\n",
    ("0" * 14 + "1111" + "0" * 14 + "\n") * 32,
]
QUIT_SHORTCUT = QKeySequence("Ctrl+Q")
LESSON_NAMES = ("a.knn", "b.knn")
# Labels of the buttons and menu actions that confirm discarding data.
DISCARD_LABELS = ("Discard", "Replace it")


def create_input_files(directory):
    write_table(directory / "dating.csv", load_builtin("dating").take(np.arange(120)))
    write_bitmap_zip(
        directory / "digits.zip", load_builtin("digits").test.take(np.arange(0, 1000, 16))
    )
    (directory / "mixed.csv").write_text(
        "w;coat;same;kind\n4,5;long;1;cat\n;short;1;cat\n30;;1;dog\n25;long;1;dog\n"
    )
    (directory / "one.csv").write_text("size,label\n1.5,a\n2.5,b\n")
    (directory / "broken.knn").write_text("no lesson")
    return [
        *directory.iterdir(),
        *(directory / name for name in LESSON_NAMES),
        directory / "absent.csv",
    ]


def _summarize_document(document):
    pages = []
    for controller in document.controllers.values():
        dataset = controller.dataset
        pages.append(f"{dataset.name}:{len(dataset)}{'*' if dataset.revision else ''}")
    file = document.file.path and document.file.path.name
    lesson = document.lesson
    return f"{pages} in {file}, scene {lesson.active_index} of {len(lesson.scenes)}"


class MonkeyTester:
    def __init__(self, open_window, directory, seed, is_single_window=False):
        """With `is_single_window`, never close the window or open a second one."""
        self._is_single_window = is_single_window
        self._open_window = open_window
        self._directory = directory
        self._files = sorted(create_input_files(directory))
        self.rng = random.Random(seed)
        self.data_loss_checker = DataLossChecker(directory)
        self._discard_confirmed = False
        self.app = self._open_window()
        self.other_app = None
        self.action_counts = Counter()
        self.recent_actions = deque(maxlen=20)  # printed on failure
        self._action_weights = {
            self.drag_widget: 220,
            self.click_button: 200,
            self.press_key: 250,
            self.type_text: 90,
            self.change_combo_box: 60,
            self.click_list: 50,
            self.scroll_widget: 20,
            self.trigger_menu_bar: 40,
            self.open_file: 10,
            self.cancel_tasks: 10,
            self.resize_window: 2,
            self.close_window: 0 if is_single_window else 1,
            self.check_prediction: 20,
            self.add_point: 40,
            self.add_scene: 8,
            self.switch_scene: 25,
            self.choose_preset: 8,
            self.save_lesson: 25,
            self.open_lesson: 8,
            self.switch_window: 0 if is_single_window else 4,
        }

    def run_random_action(self):
        (action,) = self.rng.choices(
            list(self._action_weights), list(self._action_weights.values())
        )
        if self.app.find_dialog():
            action = self.handle_dialog
        self.action_counts[action.__name__] += 1
        self.recent_actions.append([action.__name__])
        action()
        while popup := QApplication.activePopupWidget():
            popup.close()
        run_event_loop(0)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if not self.app.window.isVisible():
            assert not self._is_single_window, "the window closed with is_single_window=True"
            self.app.close()
            self.app = self._open_window()
            gc.collect()  # in real use, closing the window ends the process
        apps = list(filter(None, (self.app, self.other_app)))
        if self._discard_confirmed:
            self.wait_until_idle()
        discard_confirmed = self._discard_confirmed
        self._discard_confirmed = False
        self.recent_actions[-1] += [_summarize_document(driver.document) for driver in apps]
        documents = {document for app in apps for document in (app.document, app.user_document)}
        self.data_loss_checker.assert_no_data_loss(documents, discard_confirmed)

    def wait_until_idle(self):
        for app in filter(None, (self.app, self.other_app)):
            # Cancel evaluations, which take minutes on the digits at k = 9999.
            for evaluation in app.document.evaluations.values():
                if evaluation.view.stage:
                    evaluation.tasks.cancel()
            app.wait_until_idle()

    def close(self):
        for app in filter(None, (self.app, self.other_app)):
            app.close()
        self.data_loss_checker.close()

    def _record_confirmation(self, text):
        self.recent_actions[-1].append(text)
        self._discard_confirmed |= text.replace("&", "") in (
            *DISCARD_LABELS,
            *map(tr, DISCARD_LABELS),
        )

    def _pick_widget(self, widget_type, parent=None):
        widgets = (parent or self.app.window).findChildren(widget_type)
        candidates = [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
        return self.rng.choice(candidates) if candidates else None

    def _pick_position(self, widget):
        return QPointF(self.rng.random() * widget.width(), self.rng.random() * widget.height())

    def _trigger_menu_action(self, menu):
        menu.aboutToShow.emit()
        candidates = [
            action
            for action in menu.actions()
            if action.isEnabled()
            and not action.isSeparator()
            and not (self._is_single_window and action.shortcut() == QUIT_SHORTCUT)
        ]
        if candidates:
            action = self.rng.choice(candidates)
            self._record_confirmation(action.text())
            if action.menu():
                self._trigger_menu_action(action.menu())
            else:
                action.trigger()

    def drag_widget(self):
        if view := self._pick_widget(
            self.rng.choice([PaintedWidget, PaintedWidget, PaintedWidget, QAbstractSlider])
        ):
            points = [self._pick_position(view) for _ in range(self.rng.randint(1, 5))]
            drag_mouse(
                view, points, self.rng.choice([LEFT_BUTTON, LEFT_BUTTON, LEFT_BUTTON, RIGHT_BUTTON])
            )

    def click_button(self, parent=None):
        if button := self._pick_widget(QAbstractButton, parent):
            if getattr(button, "menu", lambda: None)():
                self._trigger_menu_action(button.menu())
            else:
                self._record_confirmation(button.text())
                if isinstance(parent, QMessageBox):
                    self._discard_confirmed |= parent.standardButton(button) == QMessageBox.Discard
                QTest.mouseClick(button, LEFT_BUTTON, NO_MODIFIER, QPoint(6, button.height() // 2))

    def press_key(self):
        self.app.window.activateWindow()
        key = self.rng.choice(KEYS)
        self.recent_actions[-1].append(key)
        if key == "Ctrl+V":
            QApplication.clipboard().setText(self.rng.choice(CLIPBOARD_TEXTS))
        target = QApplication.focusWidget() or self.app.window
        combination = QKeySequence(key)[0]
        if not getattr(target, "menu", lambda: None)():  # opening a button's menu would block
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())

    def type_text(self, parent=None):
        if field := self._pick_widget(QLineEdit, parent):
            field.selectAll()
            QTest.keyClick(field, Qt.Key.Key_Delete)
            QTest.keyClicks(field, self.rng.choice(INPUT_TEXTS))

    def change_combo_box(self, parent=None):
        if combo := self._pick_widget(QComboBox, parent):
            QTest.keyClick(combo, self.rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def click_list(self, parent=None):
        if area := self._pick_widget(QAbstractScrollArea, parent):
            QTest.mouseClick(
                area.viewport(),
                LEFT_BUTTON,
                NO_MODIFIER,
                self._pick_position(area.viewport()).toPoint(),
            )

    def scroll_widget(self):
        if view := self._pick_widget(PaintedWidget):
            position = self._pick_position(view)
            angle_delta = QPoint(0, self.rng.choice([-600, -120, 120, 600]))
            phase = Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(
                view,
                QWheelEvent(
                    position, position, QPoint(), angle_delta, NO_BUTTON, NO_MODIFIER, phase, False
                ),
            )

    def trigger_menu_bar(self):
        self._trigger_menu_action(self.rng.choice(self.app.window.menuBar().actions()).menu())

    def open_file(self):
        self.app.window.opener.open_path(self.rng.choice(self._files))

    def add_point(self):
        self.app.document.activate_page(PageName.PLAYGROUND)
        point = np.array([self.rng.random(), self.rng.random()])
        self.app.controller.add_point(point, "A" if self.app.controller.dataset.classes else "1")

    def add_scene(self):
        if self.app.controller.has_data:
            self.app.document.execute(add_scene("Scene", ""))

    def switch_scene(self):
        self.app.document.advance_scene(self.rng.choice([-1, -1, 1]))

    def choose_preset(self):
        self.app.document.activate_page(PageName.PLAYGROUND)
        self._trigger_menu_action(self.app.page.input.presets_button.menu())

    def save_lesson(self):
        self.app.window.saver.save_lesson()

    def open_lesson(self):
        self.app.window.opener.open_path(self._directory / self.rng.choice(LESSON_NAMES))

    def switch_window(self):
        self.wait_until_idle()
        self.app, self.other_app = self.other_app or self._open_window(), self.app

    def cancel_tasks(self):
        self.app.document.loader.runner.cancel()
        self.app.document.evaluations[self.app.document.active_page].tasks.cancel()

    def resize_window(self):
        self.app.window.resize(self.rng.randint(1000, 1900), self.rng.randint(600, 1100))

    def close_window(self):
        self.app.window.close()

    def handle_dialog(self):
        dialog = self.app.find_dialog()
        if not isinstance(dialog, QFileDialog):
            action = self.rng.choice(
                [
                    self.click_button,
                    self.click_button,
                    self.change_combo_box,
                    self.type_text,
                    self.click_list,
                ]
            )
            action(dialog)
        elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            target = self._directory / self.rng.choice(LESSON_NAMES)
            target = target.with_suffix(f".{dialog.defaultSuffix()}")
            # Emitting `fileSelected` skips the dialog's overwrite confirmation.
            self._discard_confirmed = target.suffix == ".knn" and target.exists()
            dialog.reject()
            dialog.fileSelected.emit(str(target))
        else:
            dialog.reject()
            dialog.fileSelected.emit(str(self.rng.choice(self._files)))

    def check_prediction(self):
        """Assert that the displayed prediction equals one recomputed from the displayed query."""
        app = self.app
        prediction = app.get_prediction()
        if not app.window.isVisible():  # a pending close has cancelled the query
            self.action_counts["closed while waiting"] += 1
            return
        controller = app.controller
        query = self._read_displayed_query()
        dataset = controller.dataset
        assert app.settings_bar.k_spin_box.value() == controller.params.k
        assert app.settings_bar.metric_combo.value is controller.params.metric
        if controller.query is not None and (
            controller.query.excluded or controller.query.held_out
        ):
            return
        expected = ""
        if query is not None and len(dataset) and not controller.view.hide_prediction:
            # Noise columns have no fields.
            if controller.model_dataset is not dataset and controller.query:
                query = np.append(query, controller.result.request.query.values[len(query) :])
            ((_, query_result),) = iter_predictions(
                controller.model_dataset, controller.params, query[np.newaxis]
            )
            expected = get_prediction_style(query_result).name if query_result else ""
        assert prediction == expected, (
            prediction,
            expected,
            query,
            controller.params,
            controller.view,
        )
        self.action_counts["predictions compared"] += 1

    def _read_displayed_query(self):
        app = self.app
        if app.document.active_page is PageName.DIGITS:
            return pack_bitmaps(parse_bitmap_text(app.canvas.property("bitmap"), "grid"))
        values = []
        for index in range(len(app.controller.dataset.columns)):
            field = app.page.findChild(QWidget, f"field_{index}")
            if isinstance(field, QComboBox):
                values.append(
                    np.nan if field.currentIndex() == 0 else max(-1, field.currentIndex() - 1)
                )
                continue
            candidates = list(parse_by_decimal_mark(field.text()).values())
            if not candidates and field.text().strip():
                return None
            # The form resolves "40,920" to 40920 or 40.92 by the column's range at input time.
            current_value = app.controller.query.values[index] if app.controller.query else None
            values.append(
                current_value if current_value in candidates else next(iter(candidates), np.nan)
            )
        return np.array(values, dtype=float)
