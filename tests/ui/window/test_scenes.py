"""Tests of the scene list, state restoration by scenes, and the PDF handout."""

import numpy as np
import pypdfium2
import pytest
from PySide6.QtCore import QEvent, QModelIndex, QPointF, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.io.limits import MAX_SCENES
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName
from knn_gui.state.scene import Scene
from knn_gui.state.view import PanelName
from knn_gui.ui.theme import DARK, get_theme
from tests.helpers.driver import SEVEN_STROKES, drag_mouse, run_event_loop, wait_until
from tests.helpers.rendering import read_pixels


def capture_state(app):
    """Return the user-visible state of the document, for comparison."""
    document = app.document
    page_states = [
        (controller.dataset, controller.params, controller.query, controller.view)
        for controller in document.controllers.values()
    ]
    can_undo_flags = [
        document.get_undo_text(document.lesson.get_location(page)) for page in document.controllers
    ]
    return (
        page_states,
        can_undo_flags,
        document.lesson.active_index,
        document.active_page,
        document.is_modified,
    )


@pytest.fixture
def lesson_app(playground, tmp_path):
    """Return a driver with a saved and reopened lesson that has scenes at k = 1, 2 and 3."""
    for k, name in enumerate(("One", "Two", "Three"), start=1):
        playground.controller.update_params(k=k)
        playground.add_scene(name)
    playground.save_lesson_as(tmp_path / "a.knn")
    playground.open_file(tmp_path / "a.knn")
    return playground


def test_lesson_opens_with_prediction_hidden_until_page_down(lesson_app):
    assert lesson_app.get_prediction() == "" and lesson_app.controller.params.k == 3
    assert not lesson_app.window.isWindowModified()
    lesson_app.press_keys("PgDown")
    assert lesson_app.get_prediction() == "A" and lesson_app.controller.params.k == 1


def test_scene_list_edits_are_applied_and_undone(lesson_app):
    def click_button(text):
        buttons = lesson_app.window.scene_list.findChildren(QPushButton)
        lesson_app.click(next(button for button in buttons if button.text() == text))

    lesson_app.press_keys("PgDown")
    lesson_app.click(lesson_app.window.scene_bar.list_button)
    lesson_app.press_keys("Ctrl+Left", "Ctrl+Right")
    assert lesson_app.get_scene_names() == ["Two", "One", "Three"]
    click_button("Duplicate")
    click_button("Move later")
    assert lesson_app.get_scene_names() == ["Two", "One", "Three", "One (copy)"]
    click_button("Rename…")
    lesson_app.type_text(lesson_app.find_dialog().name_edit, "<b>Last")
    lesson_app.press_keys("Return", widget=lesson_app.find_dialog().name_edit)
    lesson_app.press_keys("Home", "Delete")
    assert lesson_app.get_scene_names() == ["One", "Three", "<b>Last"]
    view = lesson_app.window.scene_list.list_widget
    view.model().moveRow(QModelIndex(), 0, QModelIndex(), 2)  # simulates drag and drop
    lesson_app.wait_until_idle()
    assert lesson_app.get_scene_names() == ["Three", "One", "<b>Last"]
    assert (
        lesson_app.window.scene_bar.name_label.text() == "One"
        and lesson_app.window.isWindowModified()
    )
    lesson_app.press_keys(*["Ctrl+Z"] * 8)
    assert (
        lesson_app.get_scene_names() == ["One", "Two", "Three"]
        and not lesson_app.window.isWindowModified()
    )
    assert lesson_app.controller.params.k == 1
    lesson_app.press_keys("End", "Return")
    assert lesson_app.controller.params.k == 3 and lesson_app.plot.hasFocus()


def test_thumbnails_render_scenes_without_changing_state(lesson_app):
    initial_state = capture_state(lesson_app)
    lesson_app.press_keys("Ctrl+L")
    view = lesson_app.window.scene_list.list_widget
    thumbnails = [
        read_pixels(view.item(index).icon().pixmap(view.iconSize()).toImage()) for index in range(3)
    ]
    assert len({thumbnail.tobytes() for thumbnail in thumbnails}) == 3
    # Each thumbnail has saturated pixels, from the class colors.
    assert all(np.ptp(thumbnail, axis=2).max() > 100 for thumbnail in thumbnails)
    lesson_app.press_keys("Escape")
    assert capture_state(lesson_app) == initial_state and lesson_app.plot.hasFocus()


def test_scene_change_keeps_focus_in_page_for_each_panel(playground):
    for panel in (PanelName.EVALUATION, PanelName.DATA, PanelName.STEPS, PanelName.NEIGHBORS):
        playground.controller.update_view(panel=panel)
        playground.add_scene(panel)
    playground.switch_page("digits")
    playground.add_scene("digits")
    for _ in range(5):
        playground.press_keys("PgDown")
        focused_widget = QApplication.focusWidget()
        assert focused_widget.isVisible() and playground.page.isAncestorOf(focused_widget)


def test_scene_zoom_is_restored_from_file(playground, tmp_path):
    def get_plot_bounds():
        return np.array([playground.plot.get_transform().low, playground.plot.get_transform().high])

    playground.add_scene("Far")
    playground.wait_until_idle()
    default_bounds = get_plot_bounds()
    playground.press_keys("+", "+", widget=playground.plot)
    drag_mouse(playground.plot, [QPointF(80, 80), QPointF(400, 300)], Qt.MouseButton.MiddleButton)
    playground.add_scene("Near")
    zoomed_bounds = get_plot_bounds()
    playground.press_keys("0")
    assert get_plot_bounds() == pytest.approx(default_bounds)
    assert zoomed_bounds != pytest.approx(default_bounds)
    playground.save_lesson_as(tmp_path / "a.knn")
    playground.open_file(tmp_path / "a.knn")
    for key, expected in (
        ("PgDown", default_bounds),
        ("PgDown", zoomed_bounds),
        ("PgUp", default_bounds),
        ("PgDown", zoomed_bounds),
    ):
        playground.press_keys(key)
        assert get_plot_bounds() == pytest.approx(expected)
    playground.controller.open_dataset(PRESETS[0].generate_dataset())
    playground.wait_until_idle()
    assert (get_plot_bounds()[1] > playground.controller.dataset.X).all()


def test_handout_has_white_page_per_scene_and_preserves_state(app, tmp_path):
    app.click_menu("View", "Theme", "Dark")
    app.draw_strokes(SEVEN_STROKES)
    app.show_panel(PanelName.DATA)  # its example list overflows the page
    app.add_scene("A <b>seven</b> & more", "Who votes?")
    app.switch_page("table")
    app.press_keys("F2")
    app.add_scene("Quiz", "Guess first. " * 300 + "The end.")
    app.press_keys("F2")
    app.add_scene("Answer")
    prediction = app.get_prediction()
    initial_state = capture_state(app)
    app.click_menu("Lesson", "Save a handout as PDF…")
    app.accept_file_dialog(tmp_path / "handout")
    assert capture_state(app) == initial_state and get_theme().colors is DARK
    with pypdfium2.PdfDocument(tmp_path / "handout.pdf") as pdf:
        digit_text, quiz_text, answer_text = (
            " ".join(page.get_textpage().get_text_range().split()) for page in pdf
        )
        assert np.ptp(pdf[0].render(0.3).to_numpy()[-20:], axis=2).max() < 60  # unsaturated margin
        assert all(np.median(page.render(0.3).to_numpy()) == 255 for page in pdf)
    assert (
        "A <b>seven</b> & more" in digit_text
        and "Who votes?" in digit_text
        and "Clear" not in digit_text
    )
    assert "The end." in quiz_text and "2 / 3" in quiz_text and "3 votes" not in quiz_text
    assert prediction in answer_text and "3 votes" in answer_text and "k = 3" in answer_text


def test_close_waits_for_handout_with_validation_curve(playground, tmp_path):
    playground.controller.open_dataset(PRESETS[0].generate_dataset())
    playground.show_panel(PanelName.EVALUATION)
    playground.add_scene("Choosing k")
    playground.window.saver.save_to_path(tmp_path / "a.knn")
    playground.click_menu("Lesson", "Save a handout as PDF…")
    dialog = playground.find_dialog()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "handout.pdf"))
    dialog.accept()
    assert not playground.window.close()
    wait_until(lambda: not playground.window.isVisible())
    with pypdfium2.PdfDocument(tmp_path / "handout.pdf") as pdf:
        assert "Validation error" in pdf[0].get_textpage().get_text_range()


def test_language_change_during_thumbnail_rendering_succeeds(lesson_app):
    lesson_app.window.scene_list.toggle_visibility()
    lesson_app.window.set_language("zh_CN")
    run_event_loop(0)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    lesson_app.wait_until_idle()
    assert lesson_app.window.tabs.isVisible() and not lesson_app.window.tasks.busy


def test_scene_beyond_limit_is_refused_and_lesson_can_be_saved(playground, tmp_path):
    app = playground
    pages = {PageName.PLAYGROUND: app.controller.state}
    scenes = tuple(Scene(PageName.PLAYGROUND, pages) for _ in range(MAX_SCENES - 1))
    write_lesson(tmp_path / "a.knn", Lesson(PageName.PLAYGROUND, pages, scenes))
    app.open_file(tmp_path / "a.knn")
    app.add_scene("Last")
    messages = app.window.messages
    app.add_scene("Extra")
    assert messages.isVisible() and "at most 500 scenes" in messages.label.text()
    app.press_keys("Escape")
    with app.skip_task_waits():  # for the thumbnails
        app.press_keys("Ctrl+L", "Ctrl+D")
        assert messages.isVisible() and app.window.scene_list.list_widget.count() == MAX_SCENES
        app.press_keys("Escape")
    app.press_keys("Ctrl+S")
    saved_scenes = read_lesson(tmp_path / "a.knn").scenes
    assert len(saved_scenes) == MAX_SCENES and saved_scenes[-1].name == "Last"
