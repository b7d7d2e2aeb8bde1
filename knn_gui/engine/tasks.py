"""Cancellable background tasks, and the registry that knows which of them are running."""

import sys
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from knn_gui.core.errors import InputError
from knn_gui.core.progress import CancelledError, ProgressCallback

_PROGRESS_INTERVAL_SECONDS = 0.1  # also keeps fast tasks from flashing a progress bar
_COROUTINE_INTERVAL_MS = 15

# A window's thread pools. They are bounded, since each thread retains memory that it has freed.
# Queries and file writes have their own, so that they never wait for a long evaluation.
_THREAD_COUNTS = {"query": 1, "write": 1, "default": 3}

type Task = Callable[[ProgressCallback], object]


class Schedule(NamedTuple):
    delay_ms: int | None  # 0 waits until the current frame is painted, to avoid GIL contention
    interrupt: bool  # whether to cancel the running task, or to let it deliver its result


IMMEDIATE = Schedule(None, interrupt=True)
NEXT_FRAME = Schedule(0, interrupt=False)  # results keep arriving during a long drag
DEBOUNCED = Schedule(60, interrupt=True)  # a drag replaces a slow task before it starts


class _Activity(QObject):
    """Work that can be busy. Call its methods on the GUI thread, where its signals are emitted."""

    failed = Signal(object)  # the exception
    became_idle = Signal()

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self.is_closed = False
        self._idle_callbacks: deque[Callable[[], object]] = deque()

    @property
    def busy(self) -> bool:
        raise NotImplementedError

    def call_when_idle(self, callback: Callable[[], object]) -> None:
        """Call `callback` once `busy` is False, after the callbacks that are already queued."""
        self._idle_callbacks.append(callback)
        self._run_idle_callbacks()

    def notify_if_idle(self) -> None:
        if not self.busy:
            self.became_idle.emit()
        self._run_idle_callbacks()

    def _run_idle_callbacks(self) -> None:
        while self._idle_callbacks and not (self.is_closed or self.busy):
            self._idle_callbacks.popleft()()


class TaskRegistry(_Activity):
    """The running jobs of a window or, with `outer`, of one part of it, such as a page."""

    progress_changed = Signal(object)  # the Job

    def __init__(self, parent: QObject | None, outer: TaskRegistry | None = None) -> None:
        super().__init__(parent)
        self.pools: dict[str, ThreadPoolExecutor] = outer.pools if outer else _create_pools()
        self.scopes: list[TaskRegistry] = [self, *(outer.scopes if outer else ())]
        self.is_on_screen = True  # if not, progress is not forwarded to the outer registry
        self.jobs: set[Job] = set()  # includes cancelled jobs whose thread has not ended

    @property
    def busy(self) -> bool:
        return any(job.busy for job in self.jobs)

    def cancel(self) -> None:
        for job in list(self.jobs):
            job.cancel()

    def close(self) -> None:
        """Stop all jobs, join their threads and reject new tasks."""
        self.is_closed = True
        jobs = list(self.jobs)
        for job in jobs:  # stop all first, so that they end concurrently
            job.is_closed = True
            job.stop()
        for job in jobs:
            job.join()
        if len(self.scopes) == 1:
            for pool in self.pools.values():
                pool.shutdown()


def _create_pools() -> dict[str, ThreadPoolExecutor]:
    return {name: ThreadPoolExecutor(count, "knn-engine") for name, count in _THREAD_COUNTS.items()}


class Job(_Activity):
    """An activity that is in its registry while it runs. With a `title`, its progress is shown."""

    progress_changed = Signal(float)
    cancelled = Signal()

    def __init__(self, registry: TaskRegistry, title: str = "") -> None:
        super().__init__(registry)
        self.title = title  # untranslated
        self.progress = 0.0
        self.is_cancellable = True
        self._scopes = registry.scopes

    def cancel(self) -> None:
        """Stop at the user's request."""
        if self.busy:
            self.stop()
            self.cancelled.emit()

    def stop(self) -> None:
        raise NotImplementedError

    def join(self) -> None:
        """Wait until a stopped job has ended."""

    def _register(self) -> bool:
        """Add this job to its registries. Return False if one of them is closed."""
        if any(scope.is_closed for scope in self._scopes):
            return False
        for scope in self._scopes:
            scope.jobs.add(self)
        return True

    def _update_registries(self, has_ended: bool) -> None:
        if has_ended:
            for scope in self._scopes:
                scope.jobs.discard(self)
        for activity in (self, *self._scopes):
            activity.notify_if_idle()

    def _report_progress(self, fraction: float) -> None:
        if self.busy:
            self.progress = fraction
            self.progress_changed.emit(fraction)
            for scope in self._scopes:
                scope.progress_changed.emit(self)
                if not scope.is_on_screen:
                    break

    def _report_error(self, error: Exception) -> None:
        """Emit `failed`. Pass an exception other than `InputError` to `sys.excepthook` too."""
        for activity in (self, *self._scopes):
            activity.failed.emit(error)
        if not isinstance(error, InputError):
            sys.excepthook(type(error), error, error.__traceback__)


@dataclass
class TaskHandle:
    function: Task
    is_cancelled: bool = False


class TaskRunner(Job):
    """Executor with one running task and one pending task, which each submission replaces.

    Tasks run on a worker thread and must not access widgets. A task's progress callback raises
    `CancelledError` once the task is cancelled.
    """

    finished = Signal(object)

    _task_ended = Signal(object, object)
    _progress_reported = Signal(float)
    _future: Future[None]  # of `_running_task`

    def __init__(self, registry: TaskRegistry, title: str = "", pool: str = "default") -> None:
        super().__init__(registry, title)
        self._pool = registry.pools[pool]
        self._running_task: TaskHandle | None = None
        self._pending_task: TaskHandle | None = None
        self._delay_timer = QTimer(self, singleShot=True)
        self._delay_timer.timeout.connect(self._start_pending_task)
        self._task_ended.connect(self._on_task_ended, Qt.ConnectionType.QueuedConnection)
        self._progress_reported.connect(self._report_progress, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether a task is pending, or is running and not cancelled."""
        running_task = self._running_task
        return bool(self._pending_task or (running_task and not running_task.is_cancelled))

    def submit(self, task: Task, schedule: Schedule = IMMEDIATE) -> None:
        if not self._register():
            return
        if schedule.interrupt and self._running_task:
            self._running_task.is_cancelled = True
        if schedule.delay_ms is not None:
            self._delay_timer.start(schedule.delay_ms)
        self._pending_task = TaskHandle(task)
        self._start_pending_task()

    def enqueue(self, task: Task) -> None:
        """Submit `task` once idle, so that enqueued tasks (e.g. file writes) all run in order."""
        self.call_when_idle(lambda: self.submit(task))

    def stop(self) -> None:
        if self.busy:
            self._pending_task = None
            if self._running_task:
                self._running_task.is_cancelled = True
            self._update_registries(has_ended=self._running_task is None)

    def join(self) -> None:
        if self._running_task and not self._future.cancel():
            wait([self._future])
        self._update_registries(has_ended=True)

    def _start_pending_task(self) -> None:
        if self._pending_task and not (self._running_task or self._delay_timer.isActive()):
            self._running_task = self._pending_task
            self._pending_task = None
            self._future = self._pool.submit(self._run_task, self._running_task)

    def _run_task(self, handle: TaskHandle) -> None:
        """Call the task and emit its result or exception. Runs on the worker thread."""
        last_report_time = time.monotonic()

        def report_progress(fraction: float) -> None:
            nonlocal last_report_time
            if handle.is_cancelled:
                raise CancelledError
            if time.monotonic() - last_report_time > _PROGRESS_INTERVAL_SECONDS:
                last_report_time = time.monotonic()
                self._progress_reported.emit(fraction)

        try:
            report_progress(0)  # the task may have been cancelled while it waited for a thread
            self._task_ended.emit(handle.function(report_progress), None)
        except Exception as error:  # the CancelledError of a cancelled task is not delivered
            self._task_ended.emit(None, error)

    def _on_task_ended(self, result: object, error: Exception | None) -> None:
        wait([self._future])  # the task must not outlive this job's registration
        handle = self._running_task
        self._running_task = None
        self._start_pending_task()
        if handle and not handle.is_cancelled:
            self._deliver_result(handle, result, error)
        self._update_registries(has_ended=not (self._running_task or self._pending_task))

    def _deliver_result(self, handle: TaskHandle, result: object, error: Exception | None) -> None:
        if error is None:
            self.finished.emit(result)
        else:
            self._report_error(error)


class CoroutineJob(Job):
    """A job that needs widgets: a generator that runs on the GUI thread and yields its progress.

    It needs no start call, and deletes itself when it ends.
    """

    def __init__(self, registry: TaskRegistry, steps: Generator[float], title: str = "") -> None:
        super().__init__(registry, title)
        self._steps = steps
        self._timer = QTimer(self, interval=_COROUTINE_INTERVAL_MS)
        self._timer.timeout.connect(self._run_step)
        if self._register():
            self._timer.start()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def stop(self) -> None:
        if self.busy:
            self._timer.stop()
            self._steps.close()
            self._update_registries(has_ended=True)
            self.deleteLater()

    def _run_step(self) -> None:
        try:
            self._report_progress(next(self._steps))
        except StopIteration:
            self.stop()
        except Exception as error:
            self._report_error(error)
            self.stop()
