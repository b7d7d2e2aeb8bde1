"""Progress reporting and cooperative cancellation for long-running tasks."""

from collections.abc import Callable, Iterator

# Called with the completed fraction, 0 to 1. Raises CancelledError to cancel the task.
type ProgressCallback = Callable[[float], None]


class CancelledError(Exception):
    """Raised by the progress callback when the task is cancelled."""


def ignore_progress(fraction: float) -> None:
    """Do nothing. This is the default `ProgressCallback`."""


def scale_progress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return a callback that maps 0 to 1 onto the range `start` to `end` of `progress`."""
    return lambda fraction: progress(start + (end - start) * fraction)


def iter_chunks(
    count: int, chunk_size: int, progress: ProgressCallback = ignore_progress
) -> Iterator[slice]:
    """Yield consecutive slices that cover `range(count)`, calling `progress` before each."""
    chunk_size = max(1, chunk_size)
    for start in range(0, count, chunk_size):
        progress(start / count)
        yield slice(start, min(start + chunk_size, count))
