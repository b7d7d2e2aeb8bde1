import threading
import time

import pytest

from knn_gui.core.errors import InputError
from knn_gui.engine.tasks import DEBOUNCED, CoroutineJob, Schedule, TaskRegistry, TaskRunner
from tests.helpers.documents import TIMEOUT_SECONDS, wait_until_idle
from tests.helpers.driver import wait_until

NO_INTERRUPT = Schedule(None, interrupt=False)


@pytest.fixture
def runner(registry):
    runner = TaskRunner(registry)
    runner.results = []
    runner.finished.connect(runner.results.append)
    return runner


def run_until_cancelled(progress):
    while True:
        progress(0.5)


def raise_input_error(progress):
    raise InputError("invalid input")


def test_task_runner_runs_latest_pending_task_in_order(runner):
    release = threading.Event()
    runner.submit(lambda _: release.wait(TIMEOUT_SECONDS) and "first")
    for index in range(50):
        runner.submit(lambda _, index=index: index, NO_INTERRUPT)
    release.set()
    wait_until_idle(runner)
    assert runner.results == ["first", 49]


def test_task_runner_discards_interrupted_result(runner):
    runner.submit(lambda _: "stale")
    runner.submit(run_until_cancelled)
    runner.submit(lambda _: "fresh")
    wait_until_idle(runner)
    assert runner.results == ["fresh"]


def test_cancel_stops_task_without_reporting_failure(runner, registry, qtbot):
    with qtbot.waitSignal(runner.progress_changed) as blocker:
        runner.submit(run_until_cancelled)
    with qtbot.assertNotEmitted(runner.failed), qtbot.waitSignal(runner.cancelled):
        registry.cancel()
        assert blocker.args == [0.5] and not registry.busy
        wait_until(lambda: not registry.jobs, TIMEOUT_SECONDS)
    assert runner.results == []


def test_task_runner_accepts_task_after_exception(runner, registry, qtbot):
    with qtbot.waitSignal(runner.failed) as failure, qtbot.waitSignal(registry.failed):
        runner.submit(raise_input_error)
    with qtbot.waitSignal(runner.finished):
        runner.submit(lambda _: "result")
    assert str(failure.args[0]) == "invalid input" and runner.results == ["result"]


def test_unexpected_exception_reaches_excepthook(runner, qtbot):
    with qtbot.captureExceptions() as exceptions:
        runner.submit(lambda _: 1 / 0)
        wait_until_idle(runner)
    assert [error_type for error_type, *_ in exceptions] == [ZeroDivisionError]


def test_delayed_task_is_replaced_before_it_starts(runner):
    started = []
    runner.submit(lambda _: started.append("first"), DEBOUNCED)
    runner.submit(lambda _: started.append("second"), DEBOUNCED)
    wait_until_idle(runner)
    assert started == ["second"]


def test_enqueued_tasks_all_run_before_registry_is_idle(runner, registry):
    idle_results = []
    registry.became_idle.connect(lambda: idle_results.append(list(runner.results)))
    for task in (lambda _: 1, raise_input_error, lambda _: 2):
        runner.enqueue(task)
    wait_until_idle(registry)
    assert idle_results == [[1, 2]]


def test_job_makes_only_its_own_and_outer_registries_busy(registry):
    inner, sibling = TaskRegistry(registry, registry), TaskRegistry(registry, registry)
    TaskRunner(inner).submit(run_until_cancelled)
    sibling.cancel()
    assert (inner.busy, registry.busy, sibling.busy) == (True, True, False)


def test_progress_stops_at_registry_that_does_not_forward_it(registry, qtbot):
    inner = TaskRegistry(registry, registry)
    inner.is_on_screen = False
    with qtbot.assertNotEmitted(registry.progress_changed):
        with qtbot.waitSignal(inner.progress_changed) as blocker:
            TaskRunner(inner).submit(run_until_cancelled)
        assert blocker.args[0].progress == 0.5


def test_close_joins_threads_and_rejects_tasks(runner, registry):
    thread_count = threading.active_count()
    started = []
    runner.submit(run_until_cancelled)
    runner.enqueue(lambda _: started.append("enqueued"))
    registry.close()
    TaskRunner(TaskRegistry(registry, registry)).submit(lambda _: started.append("inner"))
    assert (threading.active_count(), registry.jobs, started) == (thread_count, set(), [])


def test_coroutine_job_runs_on_gui_thread_and_reports_progress(registry):
    threads, fractions = [], []

    def iter_steps():
        for fraction in (0.25, 0.75):
            threads.append(threading.current_thread())
            yield fraction

    CoroutineJob(registry, iter_steps()).progress_changed.connect(fractions.append)
    assert registry.busy
    wait_until_idle(registry)
    assert fractions == [0.25, 0.75] and set(threads) == {threading.main_thread()}
    assert not registry.jobs


@pytest.mark.parametrize("method_name", ["cancel", "close"])
def test_stopped_coroutine_job_cleans_up_before_registry_is_idle(registry, qtbot, method_name):
    events = []

    def iter_steps():
        try:
            while True:
                yield 0.5
        finally:
            events.append("cleanup")

    registry.became_idle.connect(lambda: events.append("idle"))
    with qtbot.waitSignal(registry.progress_changed):
        CoroutineJob(registry, iter_steps())
    getattr(registry, method_name)()
    assert events == ["cleanup", "idle"] and not registry.busy


def test_failed_coroutine_job_reports_error_before_registry_is_idle(registry):
    events = []
    registry.failed.connect(lambda error: events.append(str(error)))
    registry.became_idle.connect(lambda: events.append("idle"))
    CoroutineJob(registry, (raise_input_error(None) for _ in range(2)))
    wait_until_idle(registry)
    assert events == ["invalid input", "idle"]


def test_queries_and_writes_run_while_default_pool_is_full(qtbot):
    registry = TaskRegistry(None)
    long_runners = [TaskRunner(registry) for _ in range(5)]
    threads = set()

    def run_long_task(progress):
        threads.add(threading.current_thread())
        while True:
            progress(0.5)
            time.sleep(0.001)

    for long_runner in long_runners:
        long_runner.submit(run_long_task)
    for pool in ("query", "write"):
        runner = TaskRunner(registry, pool=pool)
        with qtbot.waitSignal(runner.finished) as blocker:
            runner.submit(lambda _: "result")
        assert blocker.args == ["result"]
    registry.close()
    assert 0 < len(threads) <= 3 and not registry.jobs
