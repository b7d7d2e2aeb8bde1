"""Thread parallelism. numpy releases the GIL, so no subprocesses are needed."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from threading import Lock
from typing import cast

from threadpoolctl import OpenBLASController, register, threadpool_limits

THREAD_COUNT = min(4, os.cpu_count() or 1)  # more threads would mostly wait for the GIL
# Only one pool runs at a time. Another would find no idle core, and each thread retains memory.
_pool_lock = Lock()


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items` in order, computed on a thread pool.

    At most `THREAD_COUNT` items are submitted ahead, so the caller can stop early. Used to scan
    a wide table for a large batch of queries.
    """
    if len(items) <= THREAD_COUNT or not _pool_lock.acquire(blocking=False):
        yield from map(function, items)
        return
    try:
        with ThreadPoolExecutor(THREAD_COUNT, "knn-search") as pool:
            futures = deque(pool.submit(function, item) for item in items[:THREAD_COUNT])
            for item in items[THREAD_COUNT:]:
                futures.append(pool.submit(function, item))
                yield futures.popleft().result()
            while futures:  # a variable would form a cycle with a raised exception's traceback
                yield futures.popleft().result()
    finally:
        _pool_lock.release()


class _WindowsOpenBLAS(OpenBLASController):  # type: ignore[misc]
    """Controller for the OpenBLAS of newer Windows numpy wheels, which threadpoolctl misses."""

    filename_prefixes = ("scipy_openblas",)


register(_WindowsOpenBLAS)


def limit_blas() -> AbstractContextManager[object]:
    """Limit BLAS to one thread immediately. As a context manager, restore the limit on exit."""
    return cast(AbstractContextManager[object], threadpool_limits(1, "blas"))
