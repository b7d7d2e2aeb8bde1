import threading

import pytest
from PySide6.QtCore import QStandardPaths

from knn_gui.app import configure_threading
from knn_gui.engine.tasks import TaskRegistry
from tests.helpers.documents import create_document, create_table, wait_until_idle


@pytest.fixture
def user_directory(qtbot, tmp_path, monkeypatch):
    """The parent of the user's files. Teardown asserts that no task thread remains."""
    configure_threading()
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path / "home"))
    yield tmp_path / "home"
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("knn-engine")]


@pytest.fixture
def registry(user_directory):
    registry = TaskRegistry(None)
    yield registry
    registry.close()


@pytest.fixture
def document(user_directory):
    """A document that displays a table of 12 rows."""
    with create_document() as document:
        document.open_dataset(create_table())
        wait_until_idle(document.tasks)
        yield document


@pytest.fixture
def lesson_path(tmp_path):
    return tmp_path / "lesson.knn"
