"""Handling of uncaught exceptions (an error dialog) and termination signals (an autosave)."""

import signal
import socket
import traceback
from collections.abc import Callable
from types import TracebackType

from PySide6.QtCore import QObject, QSocketNotifier, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from knn_gui.i18n import tr
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import create_button, create_column, create_paragraph, create_row

_TERMINATION_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class CrashDialog(QDialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        super().__init__(parent)
        self.details_edit = QPlainTextEdit(details, readOnly=True)
        self.details_edit.setAccessibleName(tr("Details"))
        self.copy_button = create_button(
            tr("Copy details"), lambda: QGuiApplication.clipboard().setText(details)
        )
        text = tr("Something unexpected went wrong. Your work is still here, and you can save it.")
        layout = create_column(
            create_paragraph(text),
            self.details_edit,
            create_row(self.copy_button, dialogs.create_close_button(self)),
        )
        dialogs.configure_dialog(self, tr("Unexpected error"), layout, 50, 26)


class CrashReporter(QObject):
    _exception_raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._reported_tracebacks: set[str] = set()
        # Queued, since the exception may be raised on another thread or during painting.
        self._exception_raised.connect(self._show_dialog, Qt.ConnectionType.QueuedConnection)

    def handle_exception(
        self, exception_type: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Print the traceback and schedule a `CrashDialog`. Install as `sys.excepthook`."""
        traceback.print_exception(exception_type, error, trace)
        self._exception_raised.emit(
            "".join(traceback.format_exception(exception_type, error, trace))
        )

    def _show_dialog(self, details: str) -> None:
        """Show each traceback once, so that an error in every repaint cannot block the window."""
        if details not in self._reported_tracebacks and not self._window.findChild(CrashDialog):
            self._reported_tracebacks.add(details)
            dialogs.open_dialog(CrashDialog(self._window, details))


class SignalHandler(QObject):
    """The handler that calls `autosave` on a termination signal, then re-raises it."""

    def __init__(self, parent: QObject, autosave: Callable[[], None]) -> None:
        super().__init__(parent)
        self._autosave = autosave
        # Python signal handlers do not run while Qt's event loop is blocked, so use a wakeup fd.
        self._reader, self._writer = socket.socketpair()
        self._writer.setblocking(False)
        signal.set_wakeup_fd(self._writer.fileno())
        notifier = QSocketNotifier(self._reader.fileno(), QSocketNotifier.Type.Read, self)
        notifier.activated.connect(self._on_signal_received)
        self._handled_signals = [
            signal_number
            for signal_number in signal.Signals
            if signal_number.name in _TERMINATION_SIGNALS
        ]
        for signal_number in self._handled_signals:
            is_under_nohup = (
                signal_number.name == "SIGHUP" and signal.getsignal(signal_number) is signal.SIG_IGN
            )
            if not is_under_nohup:
                # Restore the default handler, so that a second signal terminates a hung process.
                signal.signal(
                    signal_number,
                    lambda signal_number, _: signal.signal(signal_number, signal.SIG_DFL),
                )

    def _on_signal_received(self) -> None:
        if (signal_number := self._reader.recv(1)[0]) in self._handled_signals:
            try:
                self._autosave()
            finally:
                signal.signal(signal_number, signal.SIG_DFL)
                signal.raise_signal(signal_number)
