from dataclasses import replace

import pytest

from knn_gui.core.parameters import KNNParameters
from knn_gui.state.commands import scenes
from knn_gui.state.commands.page import update_params, update_view
from knn_gui.state.exercise import Progress
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from knn_gui.state.view import ViewState
from tests.helpers.documents import create_question, create_table

TABLE = PageName.TABLE


def apply_commands(lesson, *commands):
    for command in commands:
        lesson = command.apply(lesson)
    return lesson


def edit_table(lesson, command):
    return lesson.replace_page(TABLE, command.apply(lesson.get_page(TABLE)))


@pytest.fixture
def lesson():
    """Two scenes with a hidden prediction. The first is active and has an answered question."""
    state = PageState(create_table(), KNNParameters(), view=ViewState(hide_prediction=True))
    lesson = apply_commands(
        Lesson(TABLE, {TABLE: state}), scenes.add_scene("A", ""), scenes.add_scene("B", "")
    )
    assert lesson.active_scene is None
    lesson = lesson.replace_scene(
        lesson.scenes[0], exercise=create_question(), progress=Progress((0,))
    )
    return scenes.activate_scene(0).apply(lesson)


def test_scene_added_from_scene_follows_it_and_takes_its_draft(lesson):
    lesson = scenes.add_scene("C", "").apply(edit_table(lesson, update_params(k=5)))
    assert [(scene.name, scene.get_page(TABLE).params.k) for scene in lesson.scenes] == [
        ("A", 3),
        ("C", 5),
        ("B", 3),
    ]
    assert lesson.active_index == 1


@pytest.mark.parametrize("is_solved", [False, True])
def test_view_draft_and_revealed_prediction_persist_only_if_solved(lesson, is_solved):
    lesson = edit_table(lesson, update_view(show_k_strip=True, hide_prediction=False))
    if is_solved:
        lesson = scenes.mark_solved(lesson.active_scene, "").apply(lesson)
    lesson = apply_commands(lesson, scenes.activate_scene(1), scenes.activate_scene(0))
    view = lesson.get_page(TABLE).view
    assert view == replace(view, show_k_strip=is_solved, hide_prediction=not is_solved)


@pytest.mark.parametrize(
    ("command", "expected_k", "expected_answers"),
    [
        (scenes.update_scene(), 5, ()),
        (scenes.reset_scene(), 3, (0,)),
        (scenes.reset_all_scenes(), 3, ()),
    ],
    ids=["update", "reset", "reset all"],
)
def test_command_ends_draft(lesson, command, expected_k, expected_answers):
    scene = command.apply(edit_table(lesson, update_params(k=5))).active_scene
    assert scene.draft == {}
    assert (scene.pages[TABLE].params.k, scene.progress.answers) == (expected_k, expected_answers)


def test_repeated_answer_is_recorded_once_as_latest(lesson):
    for choice_index in (1, 0):
        lesson = scenes.record_answer(lesson.active_scene, choice_index).apply(lesson)
    assert lesson.active_scene.progress.answers == (1, 0)
