"""Timers for the prediction's repaint latency and for GUI thread stalls."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from tests.helpers.driver import LEFT_BUTTON, run_event_loop, send_mouse_event


class RepaintWaiter(QObject):
    """Event filter that waits for the frame containing the latest input's prediction."""

    def __init__(self, app):
        super().__init__(app.window)
        self._app = app
        self._loop = QEventLoop()
        app.page.prediction_card.prediction_label.installEventFilter(self)

    def wait_for_repaint(self):
        self._loop.exec()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and not self._app.controller.busy:
            self._loop.quit()  # takes effect once the whole frame is flushed
        return False


def measure_move_latencies(app, widget, points):
    """Drag through `points` at 60 Hz, and return the ms from each move to its repaint.

    Moves that start no computation are not timed.
    """
    waiter = RepaintWaiter(app)
    times = []
    send_mouse_event(widget, QEvent.Type.MouseButtonPress, points[0], LEFT_BUTTON, LEFT_BUTTON)
    app.get_prediction()
    for point in points[1:]:
        start_time = time.perf_counter()
        send_mouse_event(widget, QEvent.Type.MouseMove, point, held_buttons=LEFT_BUTTON)
        if app.controller.busy:
            waiter.wait_for_repaint()
            times.append((time.perf_counter() - start_time) * 1000)
            run_event_loop(max(0, 1 / 60 - (time.perf_counter() - start_time)))
    send_mouse_event(widget, QEvent.Type.MouseButtonRelease, points[-1], LEFT_BUTTON)
    waiter.deleteLater()
    return times


class StallMonitor(QTimer):
    """Context manager that measures elapsed `seconds` and the longest stall, `stall_ms`."""

    def __enter__(self):
        self._tick_times = [time.perf_counter()]
        self.setTimerType(Qt.TimerType.PreciseTimer)
        self.timeout.connect(lambda: self._tick_times.append(time.perf_counter()))
        self.start(2)
        return self

    def __exit__(self, *error):
        self.stop()
        self._tick_times.append(time.perf_counter())
        self.seconds = self._tick_times[-1] - self._tick_times[0]
        self.stall_ms = np.diff(self._tick_times).max() * 1000
