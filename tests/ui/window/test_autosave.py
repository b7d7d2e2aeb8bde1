"""Tests of writing autosave files, and of recovering them at the next launch."""

import os
import signal
import subprocess
import sys

import pytest

from knn_gui.engine import autosave
from knn_gui.engine.paths import get_data_directory
from tests.helpers.driver import wait_until
from tests.helpers.lesson_files import read_dataset_sizes


@pytest.fixture(autouse=True)
def _shorten_autosave_delay(monkeypatch):
    monkeypatch.setattr(autosave, "_AUTOSAVE_DELAY_MS", 10)


def list_autosave_files():
    return list(get_data_directory().rglob("*.knn"))


def test_autosave_tracks_edits_and_is_private_to_window(launch_app, playground, tmp_path):
    playground.add_points(2)
    wait_until(lambda: list_autosave_files() and read_dataset_sizes(*list_autosave_files()) == {6})
    other_app = launch_app()
    assert not other_app.window.messages.isVisible()
    assert "Recover unsaved work…" not in other_app.get_menu_texts("File")
    other_app.close()
    assert len(list_autosave_files()) == 1
    playground.save_lesson_as(tmp_path / "a.knn")
    wait_until(lambda: not list_autosave_files())


_EDIT_AND_WAIT_SCRIPT = """
import sys
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QApplication
from knn_gui.cli import main

def edit_and_wait(self, run=QApplication.exec):
    (window,) = [widget for widget in self.topLevelWidgets() if hasattr(widget, "document")]
    window.tabs.current_page.input.add_button.click()
    if "course" in sys.argv:
        window.course.start()
        window.tabs.current_page.input.add_button.click()
    print(flush=True)
    return run()

QStandardPaths.writableLocation = lambda location: f"{sys.argv[1]}/{location.name}"
QApplication.exec = edit_and_wait
main(["toy"])
"""


def edit_and_terminate(tmp_path, signal_number, *arguments):
    command = [sys.executable, "-c", _EDIT_AND_WAIT_SCRIPT, str(tmp_path / "home"), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        if signal_number is None:
            wait_until(list_autosave_files)
            process.kill()
        else:
            process.send_signal(signal_number)
        assert process.wait(30) != 0


@pytest.mark.parametrize("signal_number", [None, signal.SIGINT], ids=["kill", "Ctrl+C"])
def test_next_launch_offers_autosave_of_terminated_process(launch_app, tmp_path, signal_number):
    if signal_number and os.name == "nt":
        pytest.skip("Windows sends Ctrl+C to a whole console")
    edit_and_terminate(tmp_path, signal_number)
    launch_app().close()  # ignoring the recovery prompt keeps the autosave file
    app = launch_app()
    app.switch_page("playground")
    assert len(app.controller.dataset) == 4
    app.click(app.find_banner_button("Restore"))
    assert len(app.controller.dataset) == 5 and app.window.isWindowModified()
    assert len(list_autosave_files()) == 1
    app.close()
    assert not list_autosave_files()


def test_corrupt_autosave_is_reported_and_can_be_discarded(launch_app):
    (get_data_directory() / "recovery").mkdir(parents=True)
    (get_data_directory() / "recovery" / "old.knn").write_text("half")
    app = launch_app()
    app.click(app.find_banner_button("Restore"))
    assert "old.knn is damaged" in app.window.messages.label.text()
    app.click_menu("File", "Recover unsaved work…")
    app.click(app.find_banner_button("Discard"))
    assert not list_autosave_files()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no catchable SIGTERM")
def test_termination_signal_autosaves_course_and_user_documents(launch_app, tmp_path):
    edit_and_terminate(tmp_path, signal.SIGTERM, "course")
    app = launch_app()
    recovered_sizes = set()
    for _ in range(2):
        app.click_menu("File", "Recover unsaved work…")
        app.click(app.find_banner_button("Restore"))
        if app.document.lesson.scenes:
            app.press_keys("PgDown")
        recovered_sizes.add(len(app.controller.dataset))
        app.save_lesson_as(tmp_path / f"{len(recovered_sizes)}.knn")
    assert recovered_sizes == {5, 13}
    wait_until(lambda: not list_autosave_files())


@pytest.mark.parametrize(
    "lock_text", ["", "1\nknn-gui\nother-host\nother-id\nother-boot\n"], ids=["empty", "other host"]
)
def test_autosave_with_unverifiable_lock_is_offered(launch_app, playground, lock_text):
    playground.add_points(2)
    wait_until(list_autosave_files)
    (path,) = list_autosave_files()
    content = path.read_bytes()
    playground.close()
    path.write_bytes(content)
    path.with_suffix(".lock").write_text(lock_text)
    app = launch_app()
    app.click(app.find_banner_button("Restore"))
    assert len(app.controller.dataset) == 6


def test_failed_autosave_is_reported_and_retried_without_further_edit(playground, monkeypatch):
    monkeypatch.setattr(autosave, "_RETRY_DELAY_MS", 10)
    blocking_file = get_data_directory() / "recovery"
    blocking_file.parent.mkdir(parents=True, exist_ok=True)
    blocking_file.touch()
    playground.add_points(2)
    toast = playground.window.messages.toast
    wait_until(lambda: toast.isVisible() and "No recovery copy" in toast.label.text())
    blocking_file.unlink()
    wait_until(list_autosave_files)
    assert read_dataset_sizes(*list_autosave_files()) == {6}
