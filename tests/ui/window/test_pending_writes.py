"""Tests of closing, leaving the course and cancelling while a file is being written."""

import errno
import os
import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from tests.helpers.course_driver import CourseDriver
from tests.helpers.driver import wait_until

Button = QMessageBox.StandardButton

HANDOUT_MENU_PATH = "Lesson", "Save a handout as PDF…"
MENU_PATHS = {
    "lesson.knn": ("File", "Save lesson as…"),
    "table.csv": ("File", "Export", "The table as CSV…"),
    "figure.svg": ("File", "Save picture of", "Scatter plot"),
    "handout.pdf": HANDOUT_MENU_PATH,
}


class FakeDisk:
    """A replacement for `os.fsync` that can block writes, and then complete or fail them."""

    def __init__(self):
        self._resume_event = threading.Event()
        self.resume_writes()

    def __call__(self, descriptor):
        self._resume_event.wait(30)
        if self._is_full:
            raise OSError(errno.ENOSPC, "No space left on device")

    def stall_writes(self):
        self._resume_event.clear()

    def resume_writes(self, is_full=False):
        self._is_full = is_full
        self._resume_event.set()


@pytest.fixture
def disk(app, monkeypatch):
    disk = FakeDisk()
    monkeypatch.setattr(os, "fsync", disk)
    yield disk
    disk.resume_writes()


@pytest.fixture
def output_directory(tmp_path):
    (tmp_path / "output").mkdir()
    return tmp_path / "output"


def start_write(app, path):
    app.click_menu(*MENU_PATHS[path.name])
    app.accept_file_dialog(path)
    assert app.document.write_tasks.busy


@pytest.mark.parametrize("name", MENU_PATHS)
def test_window_stays_open_if_write_fails_during_close(
    playground, disk, tmp_path, output_directory, name
):
    app = playground
    app.add_scene()
    app.save_lesson_as(tmp_path / "saved.knn")
    disk.stall_writes()
    with app.skip_task_waits():
        start_write(app, output_directory / name)
        app.press_keys("Ctrl+Q")
    disk.resume_writes(is_full=True)
    app.wait_until_idle()
    assert app.window.isVisible() and not any(output_directory.iterdir())
    assert app.window.messages.isVisible() and name in app.window.messages.label.text()
    disk.resume_writes()
    app.press_keys("Ctrl+S")  # a later write does not complete the abandoned close
    assert app.window.isVisible()


@pytest.mark.parametrize("name", MENU_PATHS)
def test_course_stays_open_if_write_fails_while_leaving(app, disk, output_directory, name):
    CourseDriver(app).open_chapter(1)
    disk.stall_writes()
    with app.skip_task_waits():
        start_write(app, output_directory / name)
        app.click_menu("Help", "Leave the course")
    disk.resume_writes(is_full=True)
    app.wait_until_idle()
    assert app.document is not app.user_document and not any(output_directory.iterdir())
    assert app.window.messages.isVisible() and name in app.window.messages.label.text()


def test_window_stays_open_if_save_from_close_prompt_fails(playground, disk, output_directory):
    playground.add_points()
    playground.press_keys("Ctrl+Q")
    playground.click_message_button(Button.Save)
    disk.resume_writes(is_full=True)
    playground.accept_file_dialog(output_directory / "lesson.knn")
    assert playground.window.isVisible() and playground.window.isWindowModified()
    assert "lesson.knn" in playground.window.messages.label.text()


def test_close_in_course_waits_for_export_of_user_document(playground, disk, output_directory):
    app = playground
    disk.stall_writes()
    with app.skip_task_waits():
        start_write(app, output_directory / "table.csv")
        app.click_menu("Help", "Learn kNN…")
        app.click(app.find_dialog().start_button)
        app.press_keys("Ctrl+Q")
    assert app.window.isVisible()
    disk.resume_writes()
    wait_until(lambda: not app.window.isVisible())
    assert len((output_directory / "table.csv").read_text("utf-8").splitlines()) == 5


def test_handout_shows_progress_and_can_be_cancelled(playground, output_directory):
    app = playground
    app.add_scene()
    app.press_keys("Ctrl+L", *["Ctrl+D"] * 19, "Escape")
    app.click_menu(*HANDOUT_MENU_PATH)
    with app.skip_task_waits():
        app.accept_file_dialog(output_directory / "handout.pdf")
    wait_until(lambda: app.find_progress_widget("Making the handout"))
    widget = app.find_progress_widget("Making the handout")
    wait_until(lambda: widget.progress_bar.value() > 0)
    app.click(widget.cancel_button)
    assert app.find_progress_widget("Making the handout") is None
    assert not any(output_directory.iterdir()) and not app.window.messages.isVisible()
