"""Isolation of the course from the user's document, and teacher-authored exercises."""

import json
import zipfile

import pypdfium2
import pytest
from PySide6.QtWidgets import QDialogButtonBox, QMessageBox

from knn_gui.core.errors import InputError
from knn_gui.course.chapters import CHAPTERS
from knn_gui.i18n import set_language
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.state.commands.scenes import remove_scene
from knn_gui.state.lesson import Lesson
from tests.helpers.course_driver import CourseDriver
from tests.helpers.driver import SEVEN_STROKES, wait_until


def exit_course(app, course):
    app.click(app.window.tabs.introductions[app.document.active_page].link_button)
    course.wait_until_idle()


def test_course_and_user_documents_are_isolated(app):
    user_document = app.document
    course = CourseDriver(app)
    app.draw_strokes(SEVEN_STROKES)
    builtin_count = len(user_document.digits.dataset)
    app.click_menu("1", button=app.page.input.teach_button)
    app.switch_page("playground")
    app.type_text(app.settings_bar.k_spin_box, "1")
    app.press_keys("Return", widget=app.plot)
    before = [controller.state for controller in user_document.controllers.values()]

    course.open_chapter(4)
    assert len(app.controller.dataset) == builtin_count and not app.window.isWindowModified()
    app.draw_strokes(SEVEN_STROKES)
    app.click_menu("2", button=app.page.input.teach_button)
    course.open_chapter(1)
    assert app.settings_bar.k_spin_box.value() == 1
    app.press_keys("Return", widget=app.plot)
    course.open_chapter(2)  # keeps the added point in memory, without a prompt
    autosave_path = user_document.autosave._file.path
    wait_until(autosave_path.exists)
    assert len(read_lesson(autosave_path).pages["playground"].dataset) == 5
    exit_course(app, course)
    app.click_message_button(QMessageBox.StandardButton.Discard)

    assert app.document is user_document
    assert user_document.active_page == "playground"
    assert not user_document.lesson.scenes
    after = [controller.state for controller in user_document.controllers.values()]
    assert after == before
    assert app.window.isWindowModified() and autosave_path.exists()
    app.press_keys("Ctrl+Z")
    assert len(app.controller.dataset) == 4


def test_close_during_course_prompts_for_user_document(playground):
    app = playground
    course = CourseDriver(playground)
    app.press_keys("Return", widget=app.plot)
    course.open_chapter(1)
    assert not app.window.close()
    app.click_message_button(QMessageBox.StandardButton.Cancel)
    course.wait_until_idle()
    assert len(app.controller.dataset) == 5


def test_keyboard_progress_persists_and_course_link_shows_once(launch_app):
    app = launch_app()
    course = CourseDriver(app)
    app.press_keys("Space", widget=app.window.tabs.introductions["digits"].link_button)
    course.assert_step_started()
    app.press_keys("Tab", "Tab", "Return")
    assert "is a B" in course.feedback
    app.press_keys("Return", "PgDown", "Right", "Right")  # the second step is skipped
    assert "B wins" in course.feedback
    app.close()

    app = launch_app()
    assert app.window.tabs.introductions["digits"].link_button is None
    assert app.settings_bar.k_spin_box.value() == 3
    app.click_menu("Help", "Learn kNN…")
    assert app.find_dialog().chapter_tree.topLevelItem(0).text(2) == "2 / 5"
    app.press_keys("Return", widget=app.find_dialog().chapter_tree)
    assert app.window.scene_bar.position_label.text() == "2 / 5"


def test_chapter_follows_language_change(app):
    course = CourseDriver(app)
    course.open_chapter(1)
    app.press_keys("PgDown")
    app.click_menu("View", "Language / 语言", "简体中文")
    course.assert_step_started()
    course.answer_question()
    course.assert_solved_and_advance("A 以 3 票中的 2 票获胜")


def test_edited_exercise_is_validated_saved_and_reloaded(app, tmp_path):
    course = CourseDriver(app)
    course.open_chapter(1)
    app.click_menu("Lesson", "Question or task…")
    dialog = app.find_dialog()
    ok_button = dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
    app.type_text(dialog.prompt_edit, "<b>Raise k</b> from {k_before}")
    app.click(dialog.type_buttons.buttons[True])
    app.click(ok_button)
    assert "at least one check" in dialog.error_label.text()
    app.select_option(dialog.check_rows[0].relation_combo, "is at least")
    app.type_text(dialog.check_rows[0].target_edit, "2")
    app.type_text(dialog.explanation_edit, "{verdikt} at {k}, {k.__class__}")
    app.click(ok_button)
    assert dialog.error_label.text() == "There is no value named verdikt."
    app.type_text(dialog.explanation_edit, "{verdict} at {k}, {k.__class__}")
    app.click(ok_button)
    app.click_menu("Help", "Leave the course")
    app.click_message_button(QMessageBox.StandardButton.Save)
    app.accept_file_dialog(tmp_path / "mine.knn")
    course.wait_until_idle()
    assert app.window.course.document is None

    app.open_file(tmp_path / "mine.knn")
    app.press_keys("PgDown")
    assert course.exercise_bar.prompt_label.text() == "<b>Raise k</b> from 1"
    app.type_text(app.settings_bar.k_spin_box, "3")
    assert course.feedback == "✓ A at 3, {k.__class__}" and app.get_prediction() == "A"
    for _ in range(3):
        app.document.execute(remove_scene(2))
    app.click_menu("Lesson", "Save a handout as PDF…")
    app.accept_file_dialog(tmp_path / "handout.pdf")
    with pypdfium2.PdfDocument(tmp_path / "handout.pdf") as handout:
        text = " ".join(handout[1].get_textpage().get_text_range().split())
    assert "Now k is 3." in text and "wins with" not in text


def test_page_introduction_names_target_and_opens_glossary(dating, pets_csv):
    app = dating
    introduction = dating.window.tabs.introductions["table"]
    assert "like this date" in introduction.description_label.text()
    app.open_table(pets_csv)
    assert introduction.description_label.text().startswith("Predicts species from weight, coat")
    app.click(introduction.glossary_button)
    app.type_text(app.find_dialog().search_edit, "FOLD")
    assert app.find_dialog().term_browser.toPlainText().startswith("Fold\nOne of the equal parts")


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_all_chapters_round_trip_as_lesson(language, tmp_path):
    set_language(language)
    try:
        scenes = [chapter.create_scenes() for chapter in CHAPTERS]
    finally:
        set_language("en")
    assert list(map(len, scenes)) == [chapter.scene_count for chapter in CHAPTERS]
    all_scenes = sum(scenes, ())
    write_lesson(
        tmp_path / "all.knn", Lesson(all_scenes[0].active_page, all_scenes[0].pages, all_scenes)
    )
    loaded_scenes = read_lesson(tmp_path / "all.knn").scenes
    assert [scene.exercise for scene in loaded_scenes] == [scene.exercise for scene in all_scenes]
    assert not any(scene.exercise.find_unknown_names() for scene in all_scenes)


@pytest.mark.parametrize(
    ("overrides", "field"),
    [
        ({"prompt": 1}, "prompt"),
        ({"control": "__class__"}, "control"),
        ({"choices": []}, "exercise"),
        ({"choices": [{}] * 5}, "choices"),
        ({"checks": [{"quantity": "k.real"}]}, "quantity"),
    ],
)
def test_invalid_exercise_error_names_field(overrides, field, tmp_path):
    scene = CHAPTERS[0].create_scenes()[0]
    path = tmp_path / "lesson.knn"
    write_lesson(path, Lesson(scene.active_page, scene.pages, (scene,)))
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["lesson.json"])
    manifest["scenes"][0]["exercise"] |= overrides
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"lesson.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match=f"{field} is missing or wrong"):
        read_lesson(path)


def test_answering_question_keeps_added_points(app, tmp_path):
    scenes = CHAPTERS[0].create_scenes()
    write_lesson(tmp_path / "own.knn", Lesson(scenes[0].active_page, scenes[0].pages, scenes))
    app.window.opener.open_path(tmp_path / "own.knn")
    wait_until(lambda: app.document.lesson.scenes)
    app.press_keys("PgDown")
    example_count = len(app.controller.dataset)
    app.press_keys("Return", widget=app.plot)
    assert len(app.controller.dataset) == example_count + 1
    app.click(app.window.exercise_bar.choice_buttons[1])
    wait_until(lambda: app.window.exercise_bar.attempt.is_solved)
    assert len(app.controller.dataset) == example_count + 1
    course = CourseDriver(app)
    assert "is a B" in course.feedback and "without your edits" in course.feedback
    app.click(course.exercise_bar.reset_button)
    assert "is a B" in course.feedback and "without your edits" not in course.feedback
