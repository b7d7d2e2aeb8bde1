"""A value that is recomputed in the background when its input changes."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from PySide6.QtCore import Signal

from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.tasks import NEXT_FRAME, Schedule, TaskHandle, TaskRegistry, TaskRunner


class AsyncResult[Input, Value](TaskRunner):
    """The value or the error of `function` for the latest input, computed on a worker thread."""

    changed = Signal()

    def __init__(
        self,
        registry: TaskRegistry,
        function: Callable[[Input, ProgressCallback], Value],
        schedule: Schedule = NEXT_FRAME,
        title: str = "",
        pool: str = "default",
    ) -> None:
        super().__init__(registry, title, pool)
        self.input: Input | None = None  # the input that `value` or `error` is for
        self.value: Value | None = None
        self.error: Exception | None = None
        self._requested_input: Input | None = None
        self._function = function
        self._schedule = schedule

    def get_value(self, expected_input: Input | None) -> Value | None:
        """Return `value` if it was computed from `expected_input`, else None."""
        return self.value if self.input == expected_input else None

    def set_input(self, new_input: Input | None, schedule: Schedule | None = None) -> None:
        """Recompute `value` if `new_input` differs from the last requested input.

        The old value remains until the new one is ready. None cancels and clears it.
        """
        if new_input is None:
            self.pause()
            if self.input is not None:
                self._store_result(None, None, None)
        elif new_input != self._requested_input:
            self._requested_input = new_input
            if self.get_value(new_input) is None:
                self.submit(partial(self._function, new_input), schedule or self._schedule)
            else:
                self.stop()

    def pause(self) -> None:
        """Stop computing but keep `value`. The next `set_input` restarts or retries the task."""
        self._requested_input = None
        self.stop()

    def _deliver_result(self, handle: TaskHandle, result: object, error: Exception | None) -> None:
        task_input = cast(partial[Any], handle.function).args[-1]
        self._store_result(task_input, cast(Value, result), error)
        super()._deliver_result(handle, result, error)

    def _store_result(
        self, task_input: Input | None, value: Value | None, error: Exception | None
    ) -> None:
        self.input = task_input
        self.value = value
        self.error = error
        self.changed.emit()
