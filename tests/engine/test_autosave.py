import pytest

from knn_gui.engine import autosave
from knn_gui.engine.paths import get_data_directory
from knn_gui.io.lesson import read_lesson, write_lesson
from tests.helpers.documents import TIMEOUT_SECONDS, add_row, create_document, save_document
from tests.helpers.driver import wait_until


@pytest.fixture(autouse=True)
def recovery_directory(user_directory, monkeypatch):
    monkeypatch.setattr(autosave, "_AUTOSAVE_DELAY_MS", 0)
    monkeypatch.setattr(autosave, "_RETRY_DELAY_MS", 0)
    get_data_directory().mkdir(parents=True)
    return get_data_directory() / "recovery"


def wait_for_files(directory, file_count=1):
    wait_until(lambda: len(list(directory.glob("*.knn"))) == file_count, TIMEOUT_SECONDS)
    return list(directory.glob("*.knn"))


def test_autosave_exists_only_while_work_is_unsaved(document, recovery_directory, lesson_path):
    add_row(document)
    (path,) = wait_for_files(recovery_directory)
    assert len(read_lesson(path).pages["table"].dataset) == 13
    save_document(document, lesson_path)
    wait_for_files(recovery_directory, 0)


def test_autosave_of_open_document_is_not_offered(document, recovery_directory):
    add_row(document)
    (path,) = wait_for_files(recovery_directory)
    with create_document() as other:
        assert other.autosave.orphaned_files == []
    assert path.exists()
    document.close()
    assert list(recovery_directory.iterdir()) == []


@pytest.mark.parametrize("lock_text", [None, "", "1\nknn-gui\nother-host\nother-machine-id\n"])
def test_orphaned_autosave_is_offered_until_discarded(document, recovery_directory, lock_text):
    path = recovery_directory / "orphan.knn"
    recovery_directory.mkdir()
    write_lesson(path, document.lesson)
    if lock_text is not None:
        path.with_suffix(".lock").write_text(lock_text)
    with create_document() as first:
        assert [file.path for file in first.autosave.orphaned_files] == [path]
    with create_document() as second:
        second.autosave.discard_file(*second.autosave.orphaned_files)
        assert not path.exists()


def test_failed_autosave_is_reported_once_and_retried(document, recovery_directory):
    reported_errors, task_errors = [], []
    document.autosave.failed.connect(reported_errors.append)
    document.tasks.failed.connect(task_errors.append)
    recovery_directory.write_text("a file blocks the directory")
    add_row(document)
    wait_until(lambda: len(task_errors) > 1, TIMEOUT_SECONDS)
    recovery_directory.unlink()
    wait_for_files(recovery_directory)
    assert len(reported_errors) == 1


def test_synchronous_save_writes_latest_edit(document, recovery_directory):
    add_row(document)
    document.autosave.save_synchronously()
    (path,) = recovery_directory.glob("*.knn")
    assert len(read_lesson(path).pages["table"].dataset) == 13
