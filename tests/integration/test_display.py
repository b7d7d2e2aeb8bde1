"""Tests of the display check, in subprocesses, since Qt aborts on an unreachable display."""

import os
import shutil
import socket
import subprocess
import sys
from ctypes.util import find_library

import pytest

from knn_gui.app import check_display
from knn_gui.core.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="X11 and Wayland only")

X11_BASE_PORT = 6000
SHOW_CODE = "import knn_gui; print(knn_gui.show([1, 2], ['a', 'b'], False).isVisible())"


@pytest.fixture(autouse=True)
def _clear_display_variables(monkeypatch, tmp_path):
    for name in [
        "QT_QPA_PLATFORM",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "WAYLAND_SOCKET",
        "XDG_SESSION_TYPE",
    ]:
        monkeypatch.delenv(name, raising=False)
    for name in "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME":
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture
def wayland_socket(tmp_path, monkeypatch):
    """The socket at WAYLAND_DISPLAY, which refuses connections until it listens."""
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "w"))
        monkeypatch.setenv("WAYLAND_DISPLAY", "w")
        yield server


@pytest.fixture
def x_server(monkeypatch):
    if not (shutil.which("Xvfb") and find_library("xcb-cursor")):
        pytest.skip("requires Xvfb and Qt's X11 libraries")
    # With -terminate, the server exits if the check disconnects before Qt connects.
    command = ["Xvfb", "-displayfd", "1", "-terminate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield server
        server.terminate()


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=120)


def assert_display_error(variable):
    message = f"There is no screen for the window: cannot connect to {variable}="
    message += os.environ[variable]
    result = run_python("-c", SHOW_CODE)
    assert result.returncode == 1 and f"RuntimeError: {message}" in result.stderr
    result = run_python("-m", "knn_gui")
    assert result.returncode == 2 and result.stderr.startswith(f"knn-gui: error: {message}")


@pytest.mark.skipif(not find_library("xcb-cursor"), reason="requires Qt's X11 libraries")
def test_closed_x11_forwarding_port_is_an_error(monkeypatch):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DISPLAY", f"127.0.0.1:{closed_port.getsockname()[1] - X11_BASE_PORT}")
        assert_display_error("DISPLAY")


def test_dead_wayland_display_is_an_error(wayland_socket):
    assert_display_error("WAYLAND_DISPLAY")


def test_dead_wayland_display_falls_back_to_x11(wayland_socket, x_server, monkeypatch):
    assert run_python("-c", SHOW_CODE).stdout == "True\n"
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    assert_display_error("WAYLAND_DISPLAY")


def test_listening_wayland_display_is_accepted(wayland_socket):
    wayland_socket.listen()
    check_display()


def test_platform_list_needs_one_available_entry(wayland_socket, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland;xcb;offscreen")
    check_display()
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb:option")
    with pytest.raises(InputError, match=r"no screen for the window\. "):
        check_display()
