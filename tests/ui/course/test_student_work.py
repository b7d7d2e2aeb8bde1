"""Tests that lessons and the course keep a student's drafts, answers and solved exercises."""

import pytest
from PySide6.QtWidgets import QDialogButtonBox, QMessageBox

from knn_gui.core.parameters import ScalingMethod
from knn_gui.course.chapters import CHAPTERS
from knn_gui.io.formatting import SCALING_NAMES
from knn_gui.io.lesson import write_lesson
from knn_gui.state.lesson import Lesson
from knn_gui.state.view import PanelName
from tests.helpers.course_driver import CourseDriver
from tests.helpers.driver import SEVEN_STROKES

Button = QMessageBox.StandardButton


def get_scene_statuses(app):
    app.press_keys("Ctrl+L")
    view = app.window.scene_list.list_widget
    statuses = [view.item(row).text().partition("\n")[2] for row in range(view.count())]
    app.press_keys("Escape")
    return statuses


@pytest.fixture
def homework_path(tmp_path):
    """Return the path of a lesson with two questions and a task."""
    first, second, *others = CHAPTERS[0].create_scenes()
    task = next(scene for scene in others if scene.exercise.checks)
    write_lesson(
        tmp_path / "homework.knn", Lesson(first.active_page, first.pages, (first, second, task))
    )
    return tmp_path / "homework.knn"


def click_wrong_answer(app):
    bar = app.window.exercise_bar
    is_correct = [choice.is_correct for choice in bar.attempt.exercise.choices]
    app.click(bar.choice_buttons[is_correct.index(False)])


def test_saved_lesson_shows_answers_solved_exercises_and_drafts(launch_app, app, homework_path):
    course = CourseDriver(app)
    app.open_file(homework_path)
    app.press_keys("PgDown")
    click_wrong_answer(app)
    assert app.window.isWindowModified()
    course.answer_question()
    explanation = course.feedback
    app.press_keys("PgDown")
    click_wrong_answer(app)
    hint = course.feedback
    app.press_keys("PgDown")
    app.add_points(2)
    point_count = len(app.controller.dataset)
    app.press_keys("Ctrl+S")
    app.close()

    app = launch_app()
    course = CourseDriver(app)
    app.open_file(homework_path)
    assert "solved: 1 of 3" in app.window.scene_bar.note_label.text()
    assert get_scene_statuses(app) == [
        "✓ Solved · 1 wrong answer",
        "Not solved · 1 wrong answer",
        "Not solved · Edited",
    ]
    app.press_keys("PgDown")
    assert course.feedback == explanation and app.get_prediction() == "B"
    app.press_keys("PgDown")
    assert course.feedback == hint and app.get_prediction() == ""
    app.press_keys("PgDown")
    assert len(app.controller.dataset) == point_count and not app.window.isWindowModified()
    app.click_menu("Lesson", "Reset all scenes…")
    app.click_message_button(Button.Discard)
    assert get_scene_statuses(app) == ["Not solved"] * 3


def test_task_is_not_solved_by_opening_other_table(dating, tmp_path):
    app = dating
    course = CourseDriver(app)
    app.select_option(app.page.input.scaling_combo, SCALING_NAMES[ScalingMethod.NONE])
    app.show_panel(PanelName.EVALUATION)
    app.add_scene()
    app.click_menu("Lesson", "Question or task…")
    dialog = app.find_dialog()
    app.type_text(dialog.prompt_edit, "Lower the error to 10%.")
    app.click(dialog.type_buttons.buttons[True])
    row = dialog.check_rows[0]
    combo = row.quantity_combo
    texts = map(combo.itemText, range(combo.count()))
    app.select_option(combo, next(text for text in texts if text.startswith("error (")))
    app.select_option(row.relation_combo, "is at most")
    app.type_text(row.target_edit, "10")
    app.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    rows = (f"{x / 7:.3f},{x * x % 11}.5,{x / 20 + 0.01:.3f}\n" for x in range(40))
    (tmp_path / "prices.csv").write_text("a,b,price\n" + "".join(rows))
    app.open_table(tmp_path / "prices.csv")
    assert "RMSE 0." in app.panel.results_widget.summary_label.text()
    course.assert_hint("about the scene's own data")
    app.click_menu("File", "Built-in data", "Iris flowers")
    course.assert_hint("about the scene's own data")
    app.click(course.exercise_bar.reset_button)
    app.show_panel(PanelName.NEIGHBORS)
    app.select_option(app.page.input.scaling_combo, SCALING_NAMES[ScalingMethod.MINMAX])
    app.show_panel(PanelName.EVALUATION)
    assert course.exercise_bar.attempt.is_solved


@pytest.mark.parametrize("exit_path", [("Help", "Leave the course"), ("File", "Quit")])
def test_course_exit_prompts_once_and_saves_every_edited_chapter(
    launch_app, app, tmp_path, exit_path
):
    course = CourseDriver(app)
    course.open_chapter(1)
    app.add_points()
    course.open_chapter(4)
    app.draw_strokes(SEVEN_STROKES)
    bitmap = app.canvas.property("bitmap")
    course.open_chapter(2)
    app.click_menu(*exit_path)
    app.click_message_button(Button.Cancel)
    course.open_chapter(1)
    assert len(app.controller.dataset) == 13
    app.click_menu(*exit_path)
    app.click_message_button(Button.Save)
    app.accept_file_dialog(tmp_path / "work.knn")
    assert app.document is app.user_document and app.find_dialog() is None
    assert app.window.isVisible() == (exit_path[0] == "Help")

    app = launch_app()
    app.open_file(tmp_path / "work.knn")
    assert len(app.get_scene_names()) == CHAPTERS[0].scene_count + CHAPTERS[3].scene_count
    app.press_keys("PgDown")
    assert len(app.controller.dataset) == 13
    app.press_keys(*["PgDown"] * CHAPTERS[0].scene_count)
    assert app.canvas.property("bitmap") == bitmap


def test_leaving_course_prompts_for_drawing_but_not_for_answers(app):
    course = CourseDriver(app)
    course.open_chapter(1)
    course.answer_question()
    app.click_menu("Help", "Leave the course")
    assert app.document is app.user_document
    course.open_chapter(4)
    app.draw_strokes(SEVEN_STROKES)
    app.click_menu("Help", "Leave the course")
    assert app.document is not app.user_document
    app.click_message_button(Button.Discard)
    assert app.document is app.user_document and not app.window.isWindowModified()


def test_saved_chapter_keeps_its_work_after_chapter_change(app, tmp_path):
    course = CourseDriver(app)
    course.open_chapter(1)
    app.add_points()
    example_count = len(app.controller.dataset)
    app.save_lesson_as(tmp_path / "course.knn")
    course.open_chapter(2)
    assert not app.window.isWindowModified()
    course.open_chapter(1)
    assert len(app.controller.dataset) == example_count and not app.window.isWindowModified()
    app.add_points()
    course.open_chapter(2)
    assert app.window.isWindowModified()
