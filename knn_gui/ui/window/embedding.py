"""Running the window inside another Python program, preserving its hooks and process settings."""

import locale
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from PySide6.QtCore import QEventLoop, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.parallel import limit_blas
from knn_gui.core.progress import ignore_progress
from knn_gui.engine.loading import read_content
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.tables.options import TableOptions
from knn_gui.ui.window.main_window import MainWindow

_POLL_INTERVAL_MS = 50

_open_windows: list[MainWindow] = []  # references that prevent garbage collection


def show_dataset(
    create_window: Callable[[], MainWindow], dataset: Dataset, block: bool
) -> MainWindow:
    """Open a window on `dataset`. With `block`, return only after it is closed or on SIGINT."""
    application = _ensure_application()
    prepared = read_content(
        lambda *_: LoadedDataset(dataset), TableOptions(), None, ignore_progress
    ).content
    with _delay_interrupts() as interrupts, _restore_threading_on_exit():
        window = create_window()
        window.document.open_dataset(cast(LoadedDataset, prepared).dataset)
        # Otherwise closing the only visible window would quit the host's running event loop.
        window.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, not block)
        window.show()
        _open_windows[:] = [window, *filter(_is_open, _open_windows)]
        if block:
            _run_event_loop_until(application, lambda: bool(interrupts) or not _is_open(window))
        if interrupts and _is_open(window):
            window.close()  # stays open if it prompts about unsaved edits
        if _is_open(window):
            _enable_ipython_event_loop()
    return window


def _ensure_application() -> QApplication:
    """Return the existing `QApplication`, or create one.

    Raise RuntimeError off the main thread or under a non-widget application, where Qt would abort.
    """
    thread = threading.current_thread()
    if thread is not threading.main_thread():
        raise RuntimeError(f"The window requires the main thread, got thread {thread.name!r}.")
    application = QApplication.instance() or _create_application()
    if not isinstance(application, QApplication):
        raise RuntimeError(f"The window requires a QApplication, got {type(application).__name__}.")
    return application


def _create_application() -> QApplication:
    """Create the `QApplication` under the host's name, and undo its call of `setlocale`."""
    host_locale = locale.setlocale(locale.LC_ALL)
    application = QApplication(sys.argv[:1])
    locale.setlocale(locale.LC_ALL, host_locale)
    return application


@contextmanager
def _restore_threading_on_exit() -> Iterator[None]:
    """Restore the GIL switch interval and BLAS thread count, which the window changes."""
    switch_interval = sys.getswitchinterval()
    with limit_blas():
        try:
            yield
        finally:
            sys.setswitchinterval(switch_interval)


def _is_open(window: MainWindow) -> bool:
    return isValid(window) and window.isVisible()


@contextmanager
def _delay_interrupts() -> Iterator[list[int]]:
    """Record each SIGINT and re-raise it on exit, since Qt would discard a KeyboardInterrupt."""
    interrupts: list[int] = []
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler in (None, signal.SIG_IGN):  # None is a C handler, which cannot be restored
        yield interrupts
        return
    signal.signal(signal.SIGINT, lambda signal_number, _: interrupts.append(signal_number))
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    if interrupts:
        signal.raise_signal(signal.SIGINT)


def _run_event_loop_until(application: QApplication, should_exit: Callable[[], bool]) -> None:
    # The application's own loop would emit `aboutToQuit` to the host when it ends.
    loop: QEventLoop | QApplication = QEventLoop()
    # The timer also lets Python's signal handlers run, which Qt's event loop alone does not.
    timer = QTimer(interval=_POLL_INTERVAL_MS)
    timer.timeout.connect(lambda: loop.exit() if should_exit() else None)
    timer.start()
    if loop.exec() == -1 and not QThread.currentThread().loopLevel():
        # After `QApplication.exit` outside `exec`, Qt refuses to run any other loop.
        loop = application
        loop.exec()
    timer.stop()


def _enable_ipython_event_loop() -> None:
    """Run the equivalent of `%gui qt` in IPython or Jupyter, so that the window gets events."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    if shell and not shell.active_eventloop:
        shell.enable_gui("qt")
