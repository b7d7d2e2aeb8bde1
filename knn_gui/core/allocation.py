"""Allocation of large arrays whose memory returns to the operating system when they are freed.

glibc's malloc gives each concurrent thread an arena, and each arena retains freed blocks of up to
32 MiB. With a dozen task threads, that would exceed the memory in use.
"""

import math
import mmap
import sys
from collections.abc import Sequence
from contextlib import suppress
from threading import local

import numpy as np
from numpy.typing import DTypeLike

from knn_gui.core.array_types import Array

_MIN_MAPPED_BYTES = 1 << 20
_MIN_MAPPED_TEMPORARY_BYTES = 1 << 22  # the page faults of a smaller mapping would slow a drag


def allocate_array(shape: tuple[int, ...], dtype: DTypeLike, is_temporary: bool = False) -> Array:
    """Return the equivalent of `np.empty`. On Linux, a large array is an anonymous mapping.

    Pass `is_temporary` for an array that each query or frame allocates anew.
    """
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    min_bytes = _MIN_MAPPED_TEMPORARY_BYTES if is_temporary else _MIN_MAPPED_BYTES
    if sys.platform == "linux" and byte_count >= min_bytes:
        with suppress(OSError):  # `np.empty` then raises MemoryError
            buffer = mmap.mmap(-1, byte_count, mmap.MAP_PRIVATE)
            with suppress(OSError):  # the kernel may lack huge pages
                buffer.madvise(mmap.MADV_HUGEPAGE)  # fewer page faults; numpy does the same
            return np.ndarray(shape, dtype, buffer)
    return np.empty(shape, dtype)


class ScratchBuffer(local):
    """A float32 buffer for each thread, which the blocks of one job reuse to avoid page faults."""

    def __init__(self) -> None:
        self._values = np.empty(0, np.float32)

    def get_array(self, shape: tuple[int, int]) -> Array:
        """Return an uninitialized array, which is valid until this thread's next call."""
        size = math.prod(shape)
        if len(self._values) < size:
            self._values = allocate_array((size,), np.float32, is_temporary=True)
        return self._values[:size].reshape(shape)


def concatenate_rows(arrays: Sequence[Array]) -> Array:
    """Return `np.concatenate(arrays)` in an array from `allocate_array`."""
    shape = sum(map(len, arrays)), *arrays[0].shape[1:]
    return np.concatenate(arrays, out=allocate_array(shape, np.result_type(*arrays)))
