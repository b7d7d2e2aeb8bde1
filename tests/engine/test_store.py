import gc
import weakref

import pytest

from knn_gui.engine import history
from knn_gui.io import limits
from knn_gui.state.commands import scenes
from knn_gui.state.commands.datasets import add_examples
from knn_gui.state.exercise import Progress
from knn_gui.state.page import PageName
from tests.helpers.documents import (
    add_active_scene,
    add_row,
    create_question,
    create_table,
    wait_until_idle,
)


def undo_all(document):
    """Return the number of steps that were undone."""
    step_count = 0
    while document.get_undo_text(document.stack_key):
        document.undo()
        step_count += 1
    return step_count


def execute_in_scene_list(document, command):
    document.set_scene_list_shown(True)
    document.execute(command)
    document.set_scene_list_shown(False)


def set_question(document, choice_count, answer=None):
    question = create_question(choice_count=choice_count)
    document.execute(scenes.set_exercise(document.lesson.active_scene, question))
    if answer is not None:
        document.execute(scenes.record_answer(document.lesson.active_scene, answer))


def test_undo_affects_only_stack_on_screen(document):
    add_row(document)
    add_active_scene(document)
    add_row(document)
    document.activate_page(PageName.PLAYGROUND)
    add_row(document)
    assert undo_all(document) == 1 and len(document.table.dataset) == 14
    document.activate_page(PageName.TABLE)
    assert undo_all(document) == 1 and len(document.table.dataset) == 13
    document.activate_scene(None)
    assert undo_all(document) == 1 and len(document.table.dataset) == 12
    assert len(document.lesson.scenes) == 1
    document.set_scene_list_shown(True)
    assert undo_all(document) == 1 and not document.lesson.scenes


def test_undo_and_redo_keep_later_parameters_and_view(document):
    edited = add_row(document)
    document.table.update_params(k=5)
    document.table.update_view(show_k_strip=True)
    assert document.get_undo_text(document.stack_key) == "Add examples"
    document.undo()
    assert (len(document.table.dataset), document.table.params.k) == (12, 5)
    document.redo()
    assert document.table.dataset is edited and document.table.view.show_k_strip


def test_edit_clears_redo_steps_of_its_own_stack_only(document):
    for page in (PageName.PLAYGROUND, PageName.TABLE):
        document.activate_page(page)
        add_row(document)
        document.undo()
    add_row(document)
    assert document.get_undo_text(document.stack_key, is_redo=True) == ""
    document.activate_page(PageName.PLAYGROUND)
    assert document.get_undo_text(document.stack_key, is_redo=True) == "Add examples"


def test_merged_edits_are_one_step(document):
    row = document.table.dataset.X[:1]
    for merge in (False, True, True):
        document.table.execute(add_examples(row, "a"), merge)
    assert undo_all(document) == 1 and len(document.table.dataset) == 12


def test_undoing_scene_removal_restores_draft(document):
    add_active_scene(document)
    edited = add_row(document)
    document.execute(scenes.remove_scene(0))
    document.undo_scene_list()
    assert document.table.dataset is edited


def test_undoing_reset_keeps_later_work(document):
    add_active_scene(document)
    add_row(document, 0.1)
    execute_in_scene_list(document, scenes.reset_scene())
    edited = add_row(document, 0.2)
    document.undo_scene_list()
    assert document.table.dataset is edited


def test_undoing_reset_of_all_scenes_keeps_later_answers(document):
    add_active_scene(document)
    set_question(document, 4, answer=0)
    execute_in_scene_list(document, scenes.reset_all_scenes())
    document.execute(scenes.record_answer(document.lesson.active_scene, 2))
    document.undo_scene_list()
    assert document.lesson.active_scene.progress.answers == (2,)


def test_undoing_exercise_removes_its_answers_until_redo(document):
    add_active_scene(document)
    set_question(document, 4, answer=3)
    document.undo()
    assert document.lesson.active_scene.progress == Progress()
    document.redo()
    assert document.lesson.active_scene.progress.answers == (3,)


def test_undo_does_not_restore_answers_to_other_exercise(document):
    add_active_scene(document)
    set_question(document, 4, answer=3)
    execute_in_scene_list(document, scenes.reset_all_scenes())
    set_question(document, 2)
    document.undo_scene_list()
    assert document.lesson.active_scene.progress == Progress()


def test_undoing_update_keeps_later_update_from_other_stack(document):
    add_active_scene(document)
    add_row(document)
    execute_in_scene_list(document, scenes.update_scene())
    edited = add_row(document)
    document.execute(scenes.update_scene())
    document.undo_scene_list()
    assert document.table.dataset is edited


def test_page_undo_cannot_overwrite_draft_that_scene_list_restored(document):
    add_active_scene(document)
    edited = add_row(document)
    execute_in_scene_list(document, scenes.reset_scene())
    document.open_dataset(create_table(seed=1))
    document.undo_scene_list()
    assert undo_all(document) == 0 and document.table.dataset is edited


@pytest.mark.parametrize("limit_name", ["_MAX_STEPS_PER_STACK", "_MAX_STEPS"])
def test_step_limit_drops_oldest_steps(document, monkeypatch, limit_name):
    monkeypatch.setattr(history, limit_name, 3)
    for _ in range(5):
        add_row(document)
    assert undo_all(document) == 3 and len(document.table.dataset) == 14


@pytest.mark.parametrize(("max_bytes", "expected_step_count"), [(0, 1), (1000, 2)])
def test_memory_limit_frees_oldest_datasets(document, monkeypatch, max_bytes, expected_step_count):
    monkeypatch.setattr(history, "_MAX_BYTES", max_bytes)
    oldest = weakref.ref(add_row(document))
    for _ in range(4):
        add_row(document)  # 24 bytes per row
    wait_until_idle(document.tasks)
    gc.collect()
    assert oldest() is None
    assert undo_all(document) == expected_step_count


@pytest.mark.parametrize(
    ("limit_name", "limit", "change"),
    [("MAX_SCENES", 1, add_active_scene), ("MAX_ROWS", 12, add_row)],
)
def test_change_that_could_not_be_saved_is_refused(
    document, monkeypatch, qtbot, limit_name, limit, change
):
    add_active_scene(document)
    monkeypatch.setattr(limits, limit_name, limit)
    lesson = document.lesson
    with qtbot.waitSignal(document.command_refused):
        change(document)
    assert document.lesson is lesson and undo_all(document) == 0


def test_scenes_changed_is_emitted_only_when_scene_status_changes(document, qtbot):
    add_active_scene(document)
    with qtbot.assertNotEmitted(document.scenes_changed):
        document.table.update_view(show_k_strip=True)
    with qtbot.waitSignal(document.scenes_changed):
        add_row(document)
    with qtbot.assertNotEmitted(document.scenes_changed):
        add_row(document)
