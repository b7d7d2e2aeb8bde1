import sys
import threading
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QObject, QSettings
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QListView,
    QTableView,
    QTabWidget,
)

from knn_gui import __version__
from knn_gui.app import create_window
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.core.neighbors.query import predict_query
from knn_gui.course.chapters import CHAPTERS
from knn_gui.engine import request
from knn_gui.state.page import PageName
from knn_gui.state.view import PanelName, ViewState
from knn_gui.ui.theme import DARK, LIGHT, get_theme
from knn_gui.ui.widgets.controls import ElidedLabel
from knn_gui.ui.widgets.painting import PaintedWidget
from knn_gui.ui.window.crash_handling import CrashDialog, CrashReporter
from tests.helpers.driver import ONE_STROKES, SEVEN_STROKES, WindowDriver, wait_until
from tests.helpers.rendering import resize_window

# Written by release 1.1.0. Do not regenerate: later releases must be able to read it.
RELEASED_PREFERENCES = Path(__file__).with_name("preferences-1.1.ini")


def find_visible_widgets(app, widget_type):
    return [widget for widget in app.window.findChildren(widget_type) if widget.isVisible()]


def test_window_is_created_before_data_loads(launch_app):
    window = create_window()
    assert window.property("busy") and not window.document.digits.has_data
    tabs = window.findChild(QTabWidget, "workspaces")
    assert [tabs.tabText(index) for index in range(3)] == ["Digits", "Dating", "Playground"]
    assert tabs.widget(1).findChild(QLabel, "prediction") is None
    WindowDriver(window).close()


def test_search_runs_off_gui_thread(app, monkeypatch):
    threads = set()
    original_predict = predict_query

    def record_thread(*arguments):
        threads.add(threading.current_thread())
        return original_predict(*arguments)

    monkeypatch.setattr(request, "predict_query", record_thread)
    app.draw_strokes(SEVEN_STROKES)
    assert threads and threading.main_thread() not in threads


def test_engine_error_shows_crash_dialog_and_keeps_state(app, monkeypatch, capsys):
    monkeypatch.setattr(sys, "excepthook", CrashReporter(app.window).handle_exception)
    with monkeypatch.context() as patch:
        patch.setattr(request, "predict_query", lambda *_: 1 / 0)
        app.draw_strokes(SEVEN_STROKES)
        assert (
            app.get_prediction() == ""
            and "division by zero" in app.page.neighbors_panel.neighbor_list.message
        )
    dialog = app.find_dialog(CrashDialog)
    app.click(dialog.copy_button)
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    dialog.reject()
    app.press_keys("Right", widget=app.canvas)
    assert app.get_prediction() == "7"


def test_close_during_evaluation_stops_engine_threads(app):
    app.show_panel(PanelName.EVALUATION).split_bar.method_box.setCurrentIndex(0)
    app.panel.run_button.click()
    assert app.document.evaluations[PageName.DIGITS].tasks.busy
    app.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("knn-engine")]


def test_presentation_text_is_large_and_unclipped_at_k_15(app, language):
    app.click_menu("View", "Language / 语言", language)
    app.press_keys("F5")
    assert app.window.isFullScreen()
    resize_window(app, (1280, 720))
    app.draw_strokes(SEVEN_STROKES)
    for page in PageName:
        app.switch_page(page)
        if page is PageName.PLAYGROUND:
            app.controller.open_dataset(PRESETS[0].generate_dataset())
        app.type_text(app.settings_bar.k_spin_box, "15")
        assert app.window.size().toTuple() == (1280, 720)
        assert app.page.prediction_card.prediction_label.font().pixelSize() >= 72
        assert min(widget.font().pixelSize() for widget in find_visible_widgets(app, QLabel)) >= 20
        assert not [
            label.text()
            for label in find_visible_widgets(app, ElidedLabel)
            if label.get_displayed_text().endswith("…")
        ]
        assert not [
            widget.text()
            for widget in find_visible_widgets(app, QAbstractButton)
            if widget.width() < widget.sizeHint().width()
        ]
        view = app.page.neighbors_panel.neighbor_list.view
        assert view.visualRect(view.model().index(14, 0)).bottom() <= view.viewport().height()
    app.press_keys("Escape")
    assert not app.window.isFullScreen()


def test_language_change_preserves_page_state(app):
    app.draw_strokes(ONE_STROKES)
    app.switch_page("table")
    app.click(app.page.sample_buttons[SampleCriterion.ANY])
    app.click_menu("View", "Language / 语言", "简体中文")
    assert app.get_prediction() in ("不喜欢", "一般魅力", "极具魅力")
    app.press_keys("Ctrl+1")
    assert app.get_prediction() == "1" and app.window.tabs.tabText(0) == "数字"


def test_theme_follows_system_palette_unless_overridden(app):
    def get_background_color():
        return app.window.grab().toImage().pixelColor(700, 3).name()

    assert get_background_color() == LIGHT.window
    original_palette = QApplication.palette()
    QApplication.setPalette(QPalette(QColor("#222222")))
    try:
        wait_until(lambda: get_background_color() == DARK.window, 5)
        app.click_menu("View", "Theme", "Light")
        assert get_background_color() == LIGHT.window
    finally:
        QApplication.setPalette(original_palette)


def test_preferences_persist_until_reset(launch_app):
    first_app = launch_app()
    first_app.type_text(first_app.settings_bar.k_spin_box, "7")
    first_app.click(first_app.page.neighbors_panel.k_strip_button)
    first_app.close()
    second_app = launch_app()
    assert (
        second_app.settings_bar.k_spin_box.value() == 7
        and second_app.page.neighbors_panel.k_strip.isVisible()
    )
    second_app.click_menu("View", "Reset layout and settings")
    assert (
        second_app.settings_bar.k_spin_box.value() == 3
        and not second_app.page.neighbors_panel.k_strip.isVisible()
    )


def test_corrupt_preferences_are_ignored(launch_app, tmp_path):
    directory = tmp_path / "home" / "AppConfigLocation" / "knn-gui"
    directory.mkdir(parents=True)
    (directory / "preferences.ini").write_text(
        '[General]\nrecent=5\n[layout]\ndigits="[1e99]"\ngeometry=x\n'
    )
    app = launch_app()
    app.draw_strokes(SEVEN_STROKES)
    assert app.get_prediction() == "7" and app.window.preferences.get_recent_files() == []


@pytest.mark.parametrize("pen", ["NaN", "Infinity", "-3", "true", "[]", "1" + "0" * 400])
def test_invalid_preference_uses_default_and_others_are_kept(launch_app, tmp_path, pen):
    stored_value = (
        f'[7, "warp", "distance", "strokes", {{"pen": {pen}, "every_k": true, "panel": 5}}]'
    )
    qsettings = QSettings(
        str(tmp_path / "home/AppConfigLocation/knn-gui/preferences.ini"), QSettings.IniFormat
    )
    qsettings.setValue("layout/digits", stored_value)
    qsettings.sync()
    app = launch_app()
    assert app.controller.view == ViewState(show_k_strip=True)
    params = app.controller.params
    assert (params.k, params.metric, params.weights) == (7, "euclidean", "distance")


def test_release_1_1_preferences_are_restored(launch_app, tmp_path):
    directory = tmp_path / "home" / "AppConfigLocation" / "knn-gui"
    directory.mkdir(parents=True)
    (directory / "preferences.ini").write_bytes(RELEASED_PREFERENCES.read_bytes())
    app = launch_app()
    params = app.controller.params
    assert (params.k, params.metric, params.vectorizer) == (7, "manhattan", "centered")
    assert app.controller.view == ViewState(
        PanelName.EXPLANATION, show_k_strip=True, show_features=True, pen_width=3.5
    )
    assert app.document.controllers[PageName.PLAYGROUND].view == ViewState(
        show_regions=False, follow_pointer=True
    )
    assert get_theme().colors is DARK
    assert app.window.preferences.get_recent_files() == [Path("/lessons/week1.knn")]


def test_release_2_0_preferences_are_restored(launch_app, tmp_path):
    directory = tmp_path / "home" / "AppConfigLocation" / "knn-gui"
    directory.mkdir(parents=True)
    sample_path = Path(__file__).with_name("preferences-2.0.ini")
    (directory / "preferences.ini").write_bytes(sample_path.read_bytes())
    app = launch_app()
    expected_params = {
        PageName.DIGITS: (7, "manhattan", "distance", "centered"),
        PageName.TABLE: (9, "cosine", "distance", "pixels"),
        PageName.PLAYGROUND: (4, "chebyshev", "distance", "pixels"),
    }
    expected_view = ViewState(
        PanelName.EXPLANATION,
        show_advanced_params=True,
        show_k_strip=True,
        show_features=True,
        pen_width=3.5,
        follow_pointer=True,
    )
    for name, controller in app.document.controllers.items():
        assert astuple(controller.params)[:4] == expected_params[name]
        assert controller.view == replace(
            expected_view, show_regions=name is not PageName.PLAYGROUND
        )
    preferences = app.window.preferences
    assert get_theme().colors is DARK
    assert preferences.get_language() == "zh_CN"
    assert preferences.get_recent_files() == [
        Path("/lessons/第二周.knn"),
        Path("/lessons/week1.knn"),
    ]
    assert not preferences.get_geometry().isEmpty()
    for index, chapter in enumerate(CHAPTERS[:11]):
        assert preferences.get_solved_steps(chapter.name) == {0, 1 + index % 3}


@pytest.mark.parametrize("page", PageName)
def test_all_controls_have_tab_focus_and_accessible_name(app, page):
    app.draw_strokes(SEVEN_STROKES)
    app.switch_page(page)
    for panel in PanelName:
        app.show_panel(panel)
        widget_types = (
            QAbstractButton,
            QAbstractSlider,
            QComboBox,
            QLineEdit,
            QListView,
            QTableView,
            PaintedWidget,
        )
        controls = {
            widget
            for widget_type in widget_types
            for widget in find_visible_widgets(app, widget_type)
            if widget.isEnabled()
        }
        controls = {
            widget
            for widget in controls
            if not widget.objectName().startswith("qt_")
            and widget.metaObject().className() not in ("QScrollBar", "QTableCornerButton")
        }
        # A screen reader uses a button's text if it has no accessible name.
        unnamed_widgets = [widget for widget in controls if not widget.accessibleName()]
        unnamed_widgets = [
            widget
            for widget in unnamed_widgets
            if not (isinstance(widget, QAbstractButton) and widget.text())
        ]
        assert not [(panel, widget.parent()) for widget in unnamed_widgets]
        app.press_keys()
        focused_widgets = set()
        for _ in range(60):
            app.window.focusNextChild()
            focused_widgets.add(QApplication.focusWidget())
        unreachable_widgets = [
            widget
            for widget in controls - focused_widgets
            if widget.focusPolicy().value & 1 and not getattr(widget, "group", lambda: None)()
        ]
        assert not [(panel, widget.accessibleName()) for widget in unreachable_widgets]


def test_about_dialog_shows_version_and_data_credits(app):
    app.click_menu("Help", "About knn-gui")
    text = " ".join(label.text() for label in app.find_dialog().findChildren(QLabel))
    assert f"knn-gui {__version__}" in text and "MNIST" in text and "CC BY 4.0" in text


def test_creating_page_or_panel_shows_no_top_level_window(app, qapp):
    shown_windows = []

    class ShowEventFilter(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWindowType():
                shown_windows.append(watched.objectName())
            return False

    event_filter = ShowEventFilter()
    qapp.installEventFilter(event_filter)
    for page in ("digits", "table", "playground"):
        app.switch_page(page)
        for panel in app.page.panel_buttons.buttons:
            app.show_panel(panel)
    qapp.removeEventFilter(event_filter)
    assert shown_windows == []
