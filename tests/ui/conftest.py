import threading

import pytest
from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.i18n import set_language
from tests.helpers.driver import WindowDriver


@pytest.fixture
def launch_app(qtbot, tmp_path, monkeypatch):
    """A factory of window drivers whose user files are under `tmp_path`.

    Teardown closes the windows and asserts that no task thread or visible window remains.
    """
    monkeypatch.setattr(
        QStandardPaths, "writableLocation", lambda location: str(tmp_path / "home" / location.name)
    )
    monkeypatch.setattr("knn_gui.engine.preferences.get_system_languages", lambda: ["en-US"])
    # Shorten the delays that `wait_until_idle` would otherwise sit through after each action.
    monkeypatch.setattr("knn_gui.ui.widgets.throttle._INTERVAL_MS", 0)
    monkeypatch.setattr("knn_gui.engine.decision_regions._REFINE_DELAY_MS", 10)
    drivers = []

    def open_window():
        drivers.append(WindowDriver(create_window()))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        if not driver.is_closed:
            driver.close()
    set_language("en")
    QApplication.clipboard().clear()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("knn-engine")]
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def app(launch_app):
    return launch_app()


@pytest.fixture
def dating(app):
    app.switch_page("table")
    return app


@pytest.fixture
def playground(app):
    app.switch_page("playground")
    return app


@pytest.fixture
def pets_csv(tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text(
        "id,weight,coat,species,year\n"
        "1,4.0,short,cat,2020\n2,4.5,long,cat,2021\n3,3.5,short,cat,2020\n4,,long,cat,2022\n"
        "5,30,short,dog,2021\n6,25,curly,dog,2020\n7,28,long,dog,2022\n8,33,curly,dog,2021\n"
    )
    return path


@pytest.fixture(params=["English", "简体中文"], ids=["en", "zh_CN"])
def language(request, qapp):
    """Each language's menu text, for tests that measure rendered text."""
    has_cjk_font = bool(QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese))
    if request.param != "English" and not has_cjk_font:
        pytest.skip("no installed font has CJK glyphs")
    return request.param
