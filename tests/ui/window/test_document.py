"""Tests that no sequence of window actions loses saved or unsaved work."""

import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from knn_gui.engine import lesson_file
from knn_gui.io.builtin import load_builtin
from knn_gui.io.images.writer import write_bitmap_zip
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.state.page import PageName
from tests.helpers.driver import SEVEN_STROKES, run_event_loop
from tests.helpers.lesson_files import read_dataset_sizes
from tests.helpers.sample_data import generate_bitmap_text, write_zip

Button = QMessageBox.StandardButton


@pytest.fixture
def lesson_path(launch_app, tmp_path):
    """Return the path of a lesson with scenes of 4 and 5 points, and a playground of 7 points."""
    app = launch_app()
    app.switch_page("playground")
    app.add_scene()
    app.add_points()
    app.add_scene()
    app.add_points(2)
    app.save_lesson_as(tmp_path / "week1.knn")
    app.close()
    return tmp_path / "week1.knn"


@pytest.fixture
def lesson_app(launch_app, lesson_path):
    app = launch_app()
    app.open_file(lesson_path)
    return app


def test_scene_navigation_keeps_page_state_and_unmodified_flag(lesson_app, lesson_path):
    lesson_app.press_keys("PgDown", "PgDown", "F2", "Ctrl+]")
    assert len(lesson_app.controller.dataset) == 5 and not lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+S")
    assert lesson_app.find_dialog() is None and read_dataset_sizes(lesson_path) == {4, 5, 7}
    assert len(read_lesson(lesson_path).pages[PageName.PLAYGROUND].dataset) == 7
    lesson_app.press_keys("PgUp", "PgUp")
    assert len(lesson_app.controller.dataset) == 7 and lesson_app.window.close()


def test_scene_does_not_replace_saved_drawing(app, tmp_path):
    app.add_scene()
    app.draw_strokes(SEVEN_STROKES)
    app.press_keys("PgDown")
    assert app.get_prediction() == ""
    app.save_lesson_as(tmp_path / "a.knn")
    app.open_file(tmp_path / "a.knn")
    assert app.get_prediction() == ""  # a lesson with scenes opens with predictions hidden
    app.press_keys("F2")
    assert app.get_prediction() == "7"


def test_scene_draft_is_saved_restored_and_reset(lesson_app, lesson_path):
    lesson_app.press_keys("PgDown")
    lesson_app.add_points(2)
    lesson_app.press_keys("PgDown")
    assert lesson_app.find_dialog() is None and lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+S")
    assert read_dataset_sizes(lesson_path) == {4, 5, 6, 7}
    lesson_app.open_file(lesson_path)
    assert len(lesson_app.controller.dataset) == 7
    lesson_app.press_keys("PgDown")
    assert len(lesson_app.controller.dataset) == 6 and not lesson_app.window.isWindowModified()
    lesson_app.click_menu("Reset scene", button=lesson_app.window.scene_bar.draft_button)
    assert len(lesson_app.controller.dataset) == 4 and lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+S")
    assert read_dataset_sizes(lesson_path) == {4, 5, 7}


@pytest.mark.parametrize(("preset", "example_count"), [("Blobs", 120), ("Empty", 0)])
def test_save_prompts_before_preset_replaces_saved_points(
    lesson_app, lesson_path, preset, example_count
):
    lesson_app.click_menu(preset, button=lesson_app.page.input.presets_button)
    lesson_app.press_keys("Ctrl+S")
    lesson_app.click_message_button(Button.Cancel)
    assert read_dataset_sizes(lesson_path) == {4, 5, 7}
    lesson_app.press_keys("Ctrl+S")
    lesson_app.click_message_button("Keep it as a scene")
    assert read_dataset_sizes(lesson_path) == {4, 5, 7, example_count}


def test_scene_edit_does_not_suppress_data_loss_prompt(playground, tmp_path):
    playground.add_scene()
    playground.add_points(3)
    playground.save_lesson_as(tmp_path / "a.knn")
    playground.click_menu("Blobs", button=playground.page.input.presets_button)
    playground.press_keys("PgDown")
    playground.add_points()
    playground.press_keys("Ctrl+S")
    assert "7 examples" in playground.find_dialog().text()
    assert read_dataset_sizes(tmp_path / "a.knn") == {4, 7}


def test_preset_prompts_before_replacing_unsaved_points(playground):
    playground.add_points()
    playground.click_menu("Blobs", button=playground.page.input.presets_button)
    playground.click_message_button(Button.Cancel)
    assert len(playground.controller.dataset) == 5


def test_save_prompts_before_new_table_replaces_saved_table(lesson_app, lesson_path, pets_csv):
    lesson_app.switch_page("table")
    lesson_app.click_menu("Didn't like", button=lesson_app.page.input.add_button)
    lesson_app.press_keys("Ctrl+S")
    lesson_app.open_table(pets_csv)
    lesson_app.press_keys("Ctrl+S")
    assert "1,001 examples" in lesson_app.find_dialog().text()
    assert 1001 in read_dataset_sizes(lesson_path)
    lesson_app.click_message_button("Replace it")
    assert read_dataset_sizes(lesson_path) == {4, 5, 7, 8}


def test_pending_save_writes_original_lesson_after_open(
    lesson_app, lesson_path, tmp_path, monkeypatch
):
    lesson_app.save_lesson_as(tmp_path / "slow.knn")
    lesson_app.add_points()
    release_event = threading.Event()
    original_write = write_lesson
    monkeypatch.setattr(
        lesson_file, "write_lesson", lambda *args: release_event.wait() and original_write(*args)
    )
    lesson_app.window.saver.save_lesson()
    lesson_app.window.opener.open_path(lesson_path)
    run_event_loop(0.2)
    release_event.set()
    lesson_app.wait_until_idle()
    lesson_app.add_points(3)
    lesson_app.press_keys("Ctrl+S")
    assert read_dataset_sizes(tmp_path / "slow.knn") == {4, 5, 8}
    assert read_dataset_sizes(lesson_path) == {4, 5, 10}


def test_save_prompts_when_other_window_changed_file(launch_app, lesson_app, lesson_path):
    other_app = launch_app()
    other_app.open_file(lesson_path)
    other_app.add_points()
    other_app.press_keys("Ctrl+S")
    lesson_app.add_points(2)
    lesson_app.press_keys("Ctrl+S")
    lesson_app.click_message_button(Button.Cancel)
    assert read_dataset_sizes(lesson_path) == {4, 5, 8} and lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+S")
    lesson_app.click_message_button("Replace it")
    assert read_dataset_sizes(lesson_path) == {4, 5, 9} and not lesson_app.window.isWindowModified()


@pytest.mark.parametrize("modify_file", [Path.unlink, lambda path: path.write_text("other")])
@pytest.mark.parametrize("opens_other_file", [False, True])
def test_document_is_modified_after_file_changes_or_is_deleted(
    playground, tmp_path, pets_csv, modify_file, opens_other_file
):
    playground.add_points(2)
    playground.save_lesson_as(tmp_path / "a.knn")
    if opens_other_file:
        playground.open_table(pets_csv)
        playground.switch_page("playground")
    modify_file(tmp_path / "a.knn")
    playground.click_menu("Blobs", button=playground.page.input.presets_button)
    assert playground.find_dialog().text().startswith("a.knn has changed or is gone")
    playground.click_message_button(Button.Cancel)
    assert len(playground.controller.dataset) == 6 and playground.window.isWindowModified()
    playground.save_lesson_as(tmp_path / "b.knn")
    assert 6 in read_dataset_sizes(tmp_path / "b.knn") and not playground.window.isWindowModified()


def test_close_prompts_after_other_window_overwrites_file(launch_app, lesson_app, lesson_path):
    other_app = launch_app()
    other_app.open_file(lesson_path)
    lesson_app.add_points(2)
    lesson_app.press_keys("Ctrl+S")
    other_app.press_keys("Ctrl+S")
    other_app.click_message_button("Replace it")
    lesson_app.window.close()
    lesson_app.click_message_button(Button.Cancel)
    assert lesson_app.window.isVisible()


def test_undo_to_saved_state_clears_modified_flag(lesson_app):
    lesson_app.add_points()
    assert lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+Z")
    assert not lesson_app.window.isWindowModified()


def test_scene_removal_is_undoable_from_any_page(lesson_app):
    scenes = lesson_app.document.lesson.scenes
    lesson_app.press_keys("PgDown")
    lesson_app.click_menu("Lesson", "Remove the scene")
    assert len(lesson_app.document.lesson.scenes) == 1 and lesson_app.window.isWindowModified()
    lesson_app.press_keys("Ctrl+1")
    lesson_app.click(lesson_app.window.messages.toast.undo_button)
    assert [scene.definition for scene in lesson_app.document.lesson.scenes] == [
        scene.definition for scene in scenes
    ]
    assert not lesson_app.window.isWindowModified()


def test_opening_lesson_clears_undo_history(playground, lesson_path):
    playground.click_menu("Blobs", button=playground.page.input.presets_button)
    playground.open_file(lesson_path)
    playground.press_keys("Ctrl+Z")
    assert len(playground.controller.dataset) == 7


def test_new_table_with_same_columns_clears_stale_prediction(dating):
    prediction_label = dating.page.prediction_card.prediction_label
    assert prediction_label.text()
    dating.controller.open_builtin()
    assert prediction_label.text() == "" and dating.get_prediction()


def test_undo_restores_taught_example_to_original_dataset(app, tmp_path):
    write_bitmap_zip(tmp_path / "own.zip", load_builtin("digits").test.take(np.arange(0, 1000, 50)))
    builtin_count = len(app.controller.dataset)
    app.add_scene()
    app.open_file(tmp_path / "own.zip")
    app.draw_strokes(SEVEN_STROKES)
    app.click_menu("7", button=app.page.input.teach_button)
    app.click_menu("Taught examples…", button=app.page.input.teach_button)
    app.click_example(app.panel.example_list, 0)
    app.click(app.panel.remove_button)
    assert len(app.controller.dataset) == 20
    app.press_keys("PgDown")
    app.click(app.find_banner_button("Undo"))
    assert len(app.controller.dataset) == builtin_count
    app.press_keys("PgUp")
    assert len(app.controller.dataset) == 21


def test_taught_examples_remain_after_bitmap_set_gains_image(launch_app, app, tmp_path):
    files = {f"{index % 2}_{index}.txt": generate_bitmap_text(index) for index in range(6)}
    app.open_file(write_zip(tmp_path / "own.zip", files))
    app.draw_strokes(SEVEN_STROKES)
    app.click_menu("1", button=app.page.input.teach_button)
    app.close()
    app = launch_app()
    app.open_file(write_zip(tmp_path / "own.zip", files | {"0_6.txt": generate_bitmap_text(6)}))
    app.draw_strokes(SEVEN_STROKES)
    assert len(app.controller.dataset) == 8 and app.controller.query_result.distances[0] == 0
