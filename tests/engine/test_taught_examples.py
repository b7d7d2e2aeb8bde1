import pytest

from knn_gui.state.commands.page import draw_bitmap
from tests.helpers.documents import (
    TIMEOUT_SECONDS,
    add_active_scene,
    create_bitmaps,
    create_document,
    create_drawing,
    read_numbers,
    wait_until_idle,
)
from tests.helpers.driver import wait_until


@pytest.fixture
def digits(document):
    document.open_dataset(create_bitmaps())
    document.digits.execute(draw_bitmap(create_drawing(0)))
    wait_until_idle(document.tasks)
    return document.digits


def test_example_taught_on_own_page_is_stored_and_is_no_edit(document, digits, user_directory):
    undo = digits.add_taught_example("x")
    assert read_numbers(document)["neighbors"][0] == 6 and not document.is_modified
    assert len(list(user_directory.rglob("x_*.txt"))) == 1
    undo()
    assert digits.dataset.classes == ("a", "b") and not list(user_directory.rglob("x_*.txt"))


def test_undoing_drawing_keeps_taught_example(document, digits):
    digits.add_taught_example("x")
    document.undo()
    assert digits.query is None and len(digits.dataset) == 7


def test_taught_example_belongs_to_its_bitmap_set(document, digits):
    digits.add_taught_example("x")
    for seed, expected_count in ((20, 6), (0, 7)):
        document.open_dataset(create_bitmaps(seed))
        wait_until_idle(document.tasks)
        assert len(digits.dataset) == expected_count


def test_other_document_receives_taught_example(digits):
    with create_document() as other:
        digits.add_taught_example("x")
        other.open_dataset(create_bitmaps())
        wait_until_idle(other.tasks)
        digits.add_taught_example("y")
        wait_until(lambda: len(other.digits.dataset) == 8, TIMEOUT_SECONDS)
        assert other.digits.dataset.classes == ("a", "b", "x", "y")


def test_example_taught_later_does_not_join_scene(document, digits):
    add_active_scene(document)
    expected = read_numbers(document)
    document.activate_scene(None)
    digits.add_taught_example("x")
    document.activate_scene(0)
    assert read_numbers(document) == expected


def test_example_taught_in_scene_is_undoable_edit_of_draft(document, digits, user_directory):
    add_active_scene(document)
    digits.add_taught_example("x")
    assert len(digits.dataset) == 7 and not list(user_directory.rglob("x_*.txt"))
    document.undo()
    assert len(digits.dataset) == 6
