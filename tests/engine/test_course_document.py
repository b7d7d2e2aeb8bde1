import pytest

from knn_gui.core.parameters import KNNParameters
from knn_gui.engine.course_document import CourseDocument
from knn_gui.io.lesson import read_lesson
from knn_gui.state.commands.page import draw_bitmap
from knn_gui.state.commands.scenes import record_answer, reset_scene
from knn_gui.state.page import PageName, PageState
from knn_gui.state.scene import Scene
from tests.helpers.documents import (
    add_row,
    create_bitmaps,
    create_document,
    create_drawing,
    create_question,
    create_table,
    save_document,
)


@pytest.fixture
def course(user_directory):
    with create_document(CourseDocument) as course:
        open_chapter(course, 0)
        yield course


def open_chapter(course, chapter_index):
    pages = {PageName.TABLE: PageState(create_table(seed=chapter_index), KNNParameters())}
    step = Scene(PageName.TABLE, pages, f"Chapter {chapter_index}", exercise=create_question())
    course.open_chapter(chapter_index, (step,), 0)


def test_answers_and_parameters_do_not_make_course_modified(course):
    course.execute(record_answer(course.lesson.active_scene, 0))
    course.table.update_params(k=5)
    assert not course.is_modified
    open_chapter(course, 1)
    assert not course.is_modified


def test_work_survives_chapter_change(course):
    edited = add_row(course)
    open_chapter(course, 1)
    assert course.is_modified and not course.is_chapter_edited
    open_chapter(course, 0)
    assert course.is_modified and course.table.dataset is edited
    course.execute(reset_scene())
    assert not course.is_modified


def test_save_writes_edited_chapters_in_order(course, lesson_path):
    for chapter_index in (2, 1, 0):
        open_chapter(course, chapter_index)
        if chapter_index != 1:
            add_row(course)
    save_document(course, lesson_path)
    rows = [
        (scene.name, len(scene.draft["table"].dataset)) for scene in read_lesson(lesson_path).scenes
    ]
    assert rows == [("Chapter 0", 13), ("Chapter 2", 13)]
    assert not course.is_modified
    course.execute(record_answer(course.lesson.active_scene, 0))
    assert course.is_modified


def test_teaching_in_course_does_not_use_taught_store(course, user_directory):
    course.open_dataset(create_bitmaps())
    course.digits.execute(draw_bitmap(create_drawing(0)))
    course.digits.add_taught_example("x")
    assert course.is_modified and not list(user_directory.rglob("*.txt"))
