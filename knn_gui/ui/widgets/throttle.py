"""Rate limiting for updates that need not run on every mouse move."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 50


class Throttle(QTimer):
    """A timer that coalesces `schedule_call` requests into one delayed call of `action`."""

    def __init__(self, parent: QObject, action: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=_INTERVAL_MS)
        self.timeout.connect(action)

    def schedule_call(self) -> None:
        if not self.isActive():
            self.start()
