import pytest

from knn_gui.engine.lesson_file import ChangedOnDiskError
from knn_gui.io.lesson import read_lesson
from knn_gui.state.commands import scenes
from knn_gui.state.commands.page import draw_bitmap
from knn_gui.state.page import PageName
from knn_gui.state.unsaved import find_dropped_scenes, has_unsaved_edits
from tests.helpers.documents import (
    add_active_scene,
    add_row,
    create_bitmaps,
    create_drawing,
    create_question,
    create_table,
    open_lesson_file,
    save_document,
    wait_until_idle,
)


def get_dropped_datasets(document):
    dropped_scenes = find_dropped_scenes(document.build_lesson(), document.file.lesson)
    return [scene.pages[scene.active_page].dataset for scene in dropped_scenes]


def test_only_work_makes_document_modified(document):
    document.table.update_params(k=5)
    document.table.update_view(show_k_strip=True)
    document.open_dataset(create_table(seed=1))
    assert not document.is_modified
    add_row(document)
    assert document.is_modified
    document.undo()
    assert not document.is_modified


def test_drawing_and_answer_in_scene_are_saved_work(document, lesson_path):
    document.open_dataset(create_bitmaps())
    add_active_scene(document)
    document.execute(scenes.set_exercise(document.lesson.active_scene, create_question()))
    save_document(document, lesson_path)
    document.digits.execute(draw_bitmap(create_drawing(0)))
    assert document.is_modified
    save_document(document, lesson_path)
    document.execute(scenes.record_answer(document.lesson.active_scene, 0))
    assert document.is_modified
    save_document(document, lesson_path)
    open_lesson_file(document, lesson_path)
    document.activate_scene(0)
    assert not document.is_modified and document.lesson.active_scene.progress.answers == (0,)
    assert (document.digits.query.values == create_drawing(0)).all()


def test_edit_during_save_stays_unsaved(document, lesson_path):
    document.save_runner.submit(document.create_save_request(lesson_path).write)
    add_row(document)
    wait_until_idle(document.write_tasks)
    assert document.is_modified and len(read_lesson(lesson_path).pages["table"].dataset) == 12


def test_external_change_is_not_overwritten(document, lesson_path, qtbot):
    add_row(document)
    save_document(document, lesson_path)
    lesson_path.write_bytes(b"other content")
    with qtbot.waitSignal(document.write_tasks.failed) as failure:
        save_document(document, lesson_path)
    assert isinstance(failure.args[0], ChangedOnDiskError)
    assert lesson_path.read_bytes() == b"other content"
    document.detect_external_change()
    assert document.is_modified


@pytest.mark.parametrize("command", [scenes.add_scene("New", ""), scenes.update_scene()])
def test_saved_draft_that_other_data_replaced_is_reported(document, lesson_path, command):
    add_active_scene(document)
    edited = add_row(document)
    save_document(document, lesson_path)
    document.open_dataset(create_table(seed=1))
    assert get_dropped_datasets(document) == [edited]
    document.execute(command)
    assert get_dropped_datasets(document) == [edited]
    save_document(document, lesson_path)
    assert get_dropped_datasets(document) == []


def test_edited_reset_or_restored_draft_is_not_reported(document, lesson_path):
    add_active_scene(document)
    add_row(document)
    save_document(document, lesson_path)
    document.open_dataset(create_table(seed=1))
    document.undo()
    add_row(document)
    assert get_dropped_datasets(document) == []
    document.execute(scenes.reset_scene())
    assert get_dropped_datasets(document) == []


def test_saved_taught_example_that_builtin_digits_replaced_is_reported(document, lesson_path):
    document.open_builtin(PageName.DIGITS)
    add_active_scene(document)
    document.digits.execute(draw_bitmap(create_drawing(0)))
    document.digits.add_taught_example("x")
    edited = document.digits.dataset
    save_document(document, lesson_path)
    document.open_builtin(PageName.DIGITS)
    assert get_dropped_datasets(document) == [edited]


def test_edits_that_file_holds_only_for_other_scene_are_unsaved(document, lesson_path):
    add_active_scene(document)
    add_row(document)
    save_document(document, lesson_path)
    assert not has_unsaved_edits(document.lesson, document.file.lesson, PageName.TABLE)
    document.execute(scenes.duplicate_scene(0, "Copy"))
    document.execute(scenes.reset_scene())
    document.activate_scene(1)
    assert has_unsaved_edits(document.lesson, document.file.lesson, PageName.TABLE)


def test_opening_data_clears_save_path_unless_lesson_has_scenes(document, lesson_path):
    save_document(document, lesson_path)
    document.open_dataset(create_table(seed=1))
    assert document.file.path is None
    add_active_scene(document)
    save_document(document, lesson_path)
    document.open_dataset(create_table(seed=2))
    assert document.file.path == lesson_path


def test_advance_scene_stops_at_both_ends(document, qtbot):
    add_active_scene(document)
    with qtbot.waitSignal(document.end_reached):
        document.advance_scene(1)
    assert document.lesson.active_index == 0
    document.advance_scene(-1)
    assert document.lesson.active_index is None
