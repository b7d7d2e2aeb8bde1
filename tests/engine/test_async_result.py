import pytest

from knn_gui.core.errors import InputError
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.tasks import IMMEDIATE, Schedule
from tests.helpers.documents import wait_until_idle


@pytest.fixture
def calls():
    return []


@pytest.fixture
def result(registry, calls):
    """The square of a non-negative input. It holds the result for the input 2."""

    def compute_square(number, progress):
        calls.append(number)
        if number < 0:
            raise InputError(f"number={number} is negative")
        return number**2

    result = AsyncResult(registry, compute_square)
    compute_result(result, 2)
    return result


def compute_result(result, number):
    result.set_input(number)
    wait_until_idle(result)


def test_old_value_remains_until_new_one_is_ready(result):
    result.set_input(3)
    assert (result.value, result.get_value(2), result.get_value(3)) == (4, 4, None)
    wait_until_idle(result)
    assert (result.input, result.value, result.get_value(2)) == (3, 9, None)


def test_equal_input_is_not_recomputed(result, calls):
    result.pause()
    compute_result(result, 2)
    assert calls == [2]


def test_failed_task_leaves_no_stale_value(result, qtbot):
    with qtbot.waitSignal(result.changed):
        result.set_input(-1)
    assert (result.input, result.value, str(result.error)) == (-1, None, "number=-1 is negative")
    compute_result(result, 2)
    assert (result.value, result.error) == (4, None)


def test_failed_task_is_retried_only_after_pause(result, calls):
    compute_result(result, -1)
    compute_result(result, -1)
    assert calls == [2, -1]
    result.pause()
    compute_result(result, -1)
    assert calls == [2, -1, -1]


@pytest.mark.parametrize(("number", "expected"), [(2, 4), (None, None)])
def test_running_task_cannot_overwrite_value_of_later_input(
    result, registry, qtbot, number, expected
):
    result.set_input(3, IMMEDIATE)
    result.set_input(number)
    assert not result.busy
    qtbot.waitUntil(lambda: not registry.jobs)
    assert (result.input, result.value) == (number, expected)


def test_intermediate_value_is_paired_with_its_own_input(result):
    pairs = []
    result.changed.connect(lambda: pairs.append((result.input, result.value)))
    for number in (3, 4, 5):
        result.set_input(number, Schedule(None, interrupt=False))
    wait_until_idle(result)
    assert pairs == [(3, 9), (5, 25)]
