"""Tests that `knn_gui.show` leaves the process-wide state of its host unchanged."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PRELUDE = """
import gc, locale, os, signal, sys
from PySide6.QtCore import *
from PySide6.QtGui import *
from PySide6.QtWidgets import *
import knn_gui

def show(block):
    return knn_gui.show([[1, 2], [3, 4], [5, 7]], ["a", "b", "b"], block)

def close_window():
    for widget in QApplication.topLevelWidgets():
        if widget.inherits("QMainWindow"):
            widget.close()
"""


@pytest.fixture
def run_host(tmp_path):
    def run_script(code, **variables):
        variables |= {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
        script = tmp_path / "host.py"
        script.write_text(PRELUDE + code, encoding="utf-8")
        environment = os.environ | variables | {"PYTHONPATH": str(Path.cwd())}
        result = subprocess.run(
            [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
        return result.stdout.split()

    return run_script


@pytest.mark.parametrize("block", [True, False])
def test_host_state_is_unchanged(run_host, tmp_path, block):
    code = f"""
import knn_gui.engine.preferences
knn_gui.engine.preferences.get_system_languages = lambda: ["zh-CN"]
host = QApplication([])
host.setApplicationName("host")
host.setOrganizationName("Acme")
host.setStyle("Windows")
host.setPalette(QPalette(QColor("salmon")))
host.aboutToQuit.connect(lambda: print("aboutToQuit"))
buttons = QDialogButtonBox(QDialogButtonBox.Cancel)
buttons.setEnabled(False)  # so that it looks the same with and without focus
buttons.show()
gc.disable()

def get_state():
    return (
        [host.property(name) for name in ("applicationName", "organizationName", "styleSheet")],
        (host.style().name(), host.palette(), host.font(), host.quitOnLastWindowClosed()),
        (host.windowIcon().isNull(), QSettings().fileName(), QLocale().name()),
        (host.translate("QPlatformTheme", "Cancel"), buttons.grab().toImage()),
        (sys.excepthook, locale.setlocale(locale.LC_ALL), dict(os.environ), gc.isenabled()),
    )

def check_state():
    print(get_state() == initial_state)

initial_state = get_state()
signal.signal(signal.SIGINT, signal.SIG_IGN)
QTimer.singleShot(0, check_state)
QTimer.singleShot(0, lambda: print(signal.getsignal(signal.SIGINT) is signal.SIG_IGN))
QTimer.singleShot(0, close_window)
show({block})
host.processEvents()
check_state()
"""
    assert run_host(code) == ["True"] * 3
    assert not (tmp_path / "Acme").exists()


def test_new_application_keeps_script_name_and_locale(run_host):
    code = """
initial_locale = locale.setlocale(locale.LC_ALL)
show(False)
print(QApplication.applicationName(), locale.setlocale(locale.LC_ALL) == initial_locale)
"""
    name, is_same_locale = run_host(code, LC_ALL="C.UTF-8")
    assert name != "knn-gui" and is_same_locale == "True"


def test_closing_only_window_does_not_quit_running_host(run_host):
    code = """
host = QApplication([])

def show_and_continue():
    QTimer.singleShot(0, close_window)
    show(True)
    QTimer.singleShot(100, lambda: host.exit(7))

QTimer.singleShot(0, show_and_continue)
print(host.exec())
"""
    assert run_host(code) == ["7"]


def test_show_blocks_after_host_called_exit(run_host):
    code = """
host = QApplication([])
host.exit()
QTimer.singleShot(0, close_window)
print(show(True).isVisible())
"""
    assert run_host(code) == ["False"]


def test_window_looks_the_same_under_host_style(run_host):
    code = """
from knn_gui.state.view import PanelName
from knn_gui.ui.widgets.dialogs import prompt_text
from tests.helpers.driver import WindowDriver
host = QApplication([])
host.setCursorFlashTime(0)

def capture_images(style):
    host.setStyle(style)
    host.setPalette(QPalette(QColor("white")))
    app = WindowDriver(show(False))
    app.show_panel(PanelName("data"))
    images = [app.page.grab().toImage(), app.window.menuBar().actions()[0].menu().grab().toImage()]
    prompt_text(app.window, "a", "b", print)
    images.append(app.find_dialog().grab().toImage())
    app.find_dialog().reject()
    app.close()
    return images

print(capture_images("Fusion") == capture_images("Windows"))
"""
    assert run_host(code) == ["True"]


@pytest.mark.parametrize("name, is_installed", [("knn-gui", True), ("host", False)])
def test_dialog_buttons_follow_window_language(run_host, name, is_installed):
    code = f"""
from knn_gui.app import create_window
from knn_gui.ui.widgets.dialogs import prompt_choice
host = QApplication([])
host.setApplicationName({name!r})
window = create_window()
for language in "zh_CN", "en":
    window.set_language(language)
    parent = window
    for _ in range(2):
        prompt_choice(parent, "", [])
        parent = parent.findChildren(QMessageBox, options=Qt.FindDirectChildrenOnly)[-1]
        print(parent.buttons()[0].text() == "取消")
    print(host.translate("QPlatformTheme", "Cancel") == "取消")
window.close()
"""
    assert run_host(code) == ["True", "True", str(is_installed), "False", "False", "False"]
