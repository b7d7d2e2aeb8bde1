import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # the offscreen platform has no default font directory on Windows
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Use every core for the full suite, and one process for explicit paths to start faster."""
    return 0 if config.args_source is pytest.Config.ArgsSource.ARGS else None


@pytest.fixture(scope="session")
def external_data_directory():
    """The directory of published datasets that are used for tests but not distributed."""
    directory = os.environ.get("KNN_GUI_TEST_DATA")
    if not directory:
        pytest.skip("KNN_GUI_TEST_DATA is not set to the external data directory")
    return Path(directory)


@pytest.fixture(autouse=True)
def _disable_downloads(monkeypatch, tmp_path_factory):
    """Point the book's download URL at a missing directory, so no test uses the network."""
    missing_directory = tmp_path_factory.getbasetemp() / "nowhere"
    monkeypatch.setattr("knn_gui.io.book_download.BASE_URL", missing_directory.as_uri() + "/")
