"""Tests that undo changes only what is on screen, and that the Edit menu names the command."""

import pytest
from PySide6.QtWidgets import QMessageBox

from knn_gui.io.lesson import read_lesson
from tests.helpers.driver import ONE_STROKES
from tests.helpers.lesson_files import RELEASED_LESSON_DIRECTORY


def get_history_texts(app):
    return [text for text in app.get_menu_texts("Edit") if text.startswith(("Undo", "Redo"))]


def test_undo_on_digits_page_keeps_saved_playground_scenes(playground, tmp_path):
    app = playground
    app.add_scene("One")
    app.add_scene("Two")
    app.save_lesson_as(tmp_path / "a.knn")
    app.switch_page("digits")
    app.draw_strokes(ONE_STROKES)
    app.press_keys(*["Ctrl+Z"] * 3)
    assert app.get_prediction() == "" and app.get_scene_names() == ["One", "Two"]
    app.press_keys("Ctrl+S")
    assert len(read_lesson(tmp_path / "a.knn").scenes) == 2


def test_edit_menu_names_command_of_displayed_stack(playground):
    app = playground
    assert get_history_texts(app) == []
    app.add_scene()
    app.add_points()
    app.click_menu("Blobs", button=app.page.input.presets_button)
    app.click_message_button(QMessageBox.StandardButton.Discard)
    app.click_menu("Edit", "Undo open data")
    assert get_history_texts(app) == ["Undo add examples", "Redo open data"]
    app.switch_page("digits")
    assert get_history_texts(app) == []
    app.draw_strokes(ONE_STROKES)
    assert get_history_texts(app) == ["Undo draw"]
    app.press_keys("Ctrl+L")
    assert get_history_texts(app) == ["Undo add scene"]
    app.press_keys("Return", "Ctrl+]")
    assert get_history_texts(app) == []
    app.press_keys("PgUp")
    app.click_menu("Edit", "Redo open data")
    assert len(app.controller.dataset) == 120


def test_page_and_scenes_have_separate_undo_stacks(playground):
    app = playground
    app.add_scene()
    app.add_scene()
    for point_count in (1, 2, 3):  # the page itself, then each scene
        app.add_points(point_count)
        app.press_keys("PgDown")
    app.press_keys("PgUp", *["Ctrl+Z"] * 4)
    sizes = []
    for key in ("PgDown", "PgUp", "PgUp"):
        app.press_keys(key)
        sizes.append(len(app.controller.dataset))
    assert sizes == [7, 4, 5]


def test_draft_survives_undo_elsewhere_and_close_prompts(playground, tmp_path):
    app = playground
    app.add_scene()
    app.save_lesson_as(tmp_path / "a.knn")
    app.press_keys("PgDown")
    app.add_points(2)
    app.press_keys("PgUp", "Ctrl+Z", "Ctrl+Z", "PgDown")
    app.click_menu("Lesson", "Reset scene")
    assert len(app.controller.dataset) == 4
    app.click_menu("Edit", "Undo reset scene")
    assert len(app.controller.dataset) == 6
    app.press_keys("PgUp", "Ctrl+Q")
    assert "unsaved edits" in app.find_dialog().text() and app.window.isVisible()


def test_undo_of_update_scene_restores_scene_and_draft(playground):
    app = playground
    app.add_scene()
    app.press_keys("PgDown")
    app.add_points()
    app.click_menu("Update scene", button=app.window.scene_bar.draft_button)
    assert not app.window.scene_bar.draft_button.isVisible()
    app.click_menu("Edit", "Undo update scene")
    assert len(app.controller.dataset) == 5
    app.click_menu("Reset scene", button=app.window.scene_bar.draft_button)
    assert len(app.controller.dataset) == 4


def test_removal_of_only_scene_in_list_is_undoable(playground):
    app = playground
    app.add_scene("Only")
    app.press_keys("Ctrl+L", "Delete")
    assert app.get_scene_names() == []
    app.press_keys("Delete", "Return", "Escape", "Ctrl+L", "Ctrl+Z")
    assert app.get_scene_names() == ["Only"]


@pytest.mark.parametrize("menu_text", ["Update scene", "Reset scene"])
def test_scene_command_on_other_page_is_undoable(playground, menu_text):
    app = playground
    app.add_scene()
    app.press_keys("PgDown")
    app.add_points()
    app.switch_page("table")
    app.click_menu("Lesson", menu_text)
    if menu_text == "Update scene":
        app.click(app.window.messages.toast.undo_button)
    else:  # it returns to the scene's page
        app.click_menu("Edit", "Undo reset scene")
    app.press_keys("PgUp", "PgDown")
    assert app.document.active_page == "playground" and len(app.controller.dataset) == 5
    assert app.window.scene_bar.draft_button.isVisible()


def test_undo_toast_hides_after_next_scene_command(playground):
    app = playground
    app.add_scene("One")
    app.add_scene("Two")
    app.click_menu("Lesson", "Remove the scene")
    app.press_keys("Ctrl+L", "Ctrl+D")
    assert not app.window.messages.toast.isVisible()
    app.press_keys("Ctrl+Z", "Ctrl+Z")
    assert app.get_scene_names() == ["One", "Two"]


def test_stashed_work_of_version_2_is_scene_that_undo_keeps(app):
    app.open_file(RELEASED_LESSON_DIRECTORY / "version2.knn")
    with app.skip_task_waits():  # for the thumbnails
        app.press_keys("Ctrl+L", "Ctrl+Z", "End", "Return")
    app.press_keys("Ctrl+Z")
    assert app.window.scene_bar.name_label.text() == "Earlier work: Iris flowers"
    assert len(app.controller.dataset) == 151 and not app.window.isWindowModified()
