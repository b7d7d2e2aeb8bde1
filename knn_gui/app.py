"""Application startup: environment checks and creation of the main window."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
lazy import socket

lazy from PySide6.QtWidgets import QApplication

from knn_gui.core.errors import InputError
lazy from knn_gui.core.datasets.dataset import Task
lazy from knn_gui.core.parallel import limit_blas
lazy from knn_gui.engine.paths import APPLICATION_NAME
lazy from knn_gui.io.arrays import read_arrays
lazy from knn_gui.io.tables.builtin import BUILTIN_TABLES
lazy from knn_gui.ui.pages import BUILTIN_PAGES
lazy from knn_gui.ui.window.crash_handling import CrashReporter, SignalHandler
lazy from knn_gui.ui.window.embedding import show_dataset
lazy from knn_gui.ui.window.main_window import MainWindow

# Library -> Debian package. Without these, Qt aborts and does not name the missing library.
_QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11_LIBRARIES = {
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
# Windows timeouts are whole milliseconds. A shorter interval rounds to 0 and busy-waits.
_GIL_SWITCH_INTERVAL_SECONDS = 0.001 if sys.platform == "win32" else 0.0002
_SEARCH_SYSTEM32_ONLY = 0x800  # LOAD_LIBRARY_SEARCH_SYSTEM32


def create_window() -> MainWindow:
    """Return the main window, not yet shown, with its data loading in the background.

    Requires an existing QApplication.
    """
    configure_threading()
    return MainWindow()


def run(file: str | None) -> int:
    """Open `file`, a path or built-in name, and run the event loop. Return the exit status."""
    if sys.platform == "linux":
        check_display()
    if sys.platform == "win32":
        _load_system_icu()
        # Otherwise the taskbar groups the window under Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("knn-gui")
    application = QApplication(sys.argv[:1])
    application.setApplicationName(APPLICATION_NAME)
    application.setStyle("Fusion")
    window = create_window()
    application.setWindowIcon(window.windowIcon())  # for the macOS Dock
    sys.excepthook = CrashReporter(window).handle_exception
    SignalHandler(window, window.save_recovery_copies)
    if file in BUILTIN_PAGES:
        window.document.activate_page(BUILTIN_PAGES[file])
    elif file in BUILTIN_TABLES:
        window.opener.open_builtin(file)
    elif file is not None:
        window.opener.open_path(Path(file))
    window.show()
    return application.exec()


def show(X: Any, y: Any, block: bool, task: str | None) -> MainWindow:
    """Implement `knn_gui.show`. Qt is imported only after the data and display are validated."""
    if task not in (None, *Task):
        raise ValueError(f"task must be 'classification' or 'regression', not {task!r}.")
    try:
        dataset = read_arrays(X, y, Task(task) if task else None)
    except InputError as error:
        raise ValueError(str(error)) from None
    widgets_module = sys.modules.get("PySide6.QtWidgets")
    if sys.platform == "linux" and not (widgets_module and widgets_module.QApplication.instance()):
        try:
            check_display()
        except InputError as error:
            raise RuntimeError(str(error)) from None
    _load_system_icu()
    return show_dataset(create_window, dataset, block)


def configure_threading() -> None:
    """Configure the process so that worker threads do not delay painting."""
    # The time that a worker can hold the GIL while the GUI thread waits. The default is 5 ms.
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    # Between matrix products, BLAS threads busy-wait on the core that the GUI thread needs.
    limit_blas()


def check_display() -> None:
    """Raise InputError if Linux lacks a working display or a library, on which Qt would abort."""
    platforms = _list_platforms()
    if any(map(_is_available_without_x11, platforms)):
        _check_libraries(_QT_LIBRARIES)
        return
    if "xcb" in platforms and os.environ.get("DISPLAY"):
        _check_libraries(_QT_LIBRARIES | _X11_LIBRARIES)
        if _connect_to_x11():
            return
    names = dict.fromkeys("DISPLAY" if name == "xcb" else "WAYLAND_DISPLAY" for name in platforms)
    settings = [f"{name}={os.environ[name]}" for name in names if os.environ.get(name)]
    cause = f": cannot connect to {' or '.join(settings)}" if settings else ""
    raise InputError(
        f"There is no screen for the window{cause}. classify and evaluate work without one."
    )


def _list_platforms() -> list[str]:
    """Return the names of the platform plugins that Qt tries, without their options."""
    is_wayland = "WAYLAND_DISPLAY" in os.environ or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    platforms = os.environ.get("QT_QPA_PLATFORM") or ("wayland;xcb" if is_wayland else "xcb")
    return [entry.partition(":")[0].lower() for entry in platforms.split(";") if entry]


def _is_available_without_x11(platform: str) -> bool:
    if not platform.startswith("wayland") or "WAYLAND_SOCKET" in os.environ:
        return platform != "xcb"
    socket_name = os.environ.get("WAYLAND_DISPLAY", "wayland-0")  # may be an absolute path
    with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
        connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), socket_name)))
        return True
    return False


def _connect_to_x11() -> bool:
    """Return whether the X server at DISPLAY accepts this process.

    The connection stays open: a server resets when its last client leaves, and would refuse Qt.
    """
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def _check_libraries(packages: dict[str, str]) -> None:
    missing = [package for library, package in packages.items() if not _can_load_library(library)]
    if missing:
        raise InputError(
            "Qt needs system libraries that are missing. On Debian or Ubuntu:\n"
            f"  sudo apt install {' '.join(missing)}"
        )


def _load_system_icu() -> None:
    """Preload the Windows system ICU library, so that Qt does not load conda's of the same name."""
    if sys.platform == "win32":
        with suppress(OSError):  # a Qt build that bundles ICU does not need it
            ctypes.WinDLL("icuuc.dll", winmode=_SEARCH_SYSTEM32_ONLY)


def _can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
