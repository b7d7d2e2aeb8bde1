import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from knn_gui.core.allocation import allocate_array, concatenate_rows


@pytest.mark.parametrize("row_count", [0, 3, 300_000])
def test_concatenate_rows_equals_numpy(row_count):
    arrays = [np.arange(2 * row_count, dtype=np.float32).reshape(-1, 2), np.full((1, 2), 0.1)]
    np.testing.assert_array_equal(concatenate_rows(arrays), np.concatenate(arrays), strict=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux uses anonymous mappings")
def test_freed_array_leaves_resident_memory():
    def measure_released_bytes():
        np.ones(30 << 20, np.uint8)  # raises malloc's threshold for returning memory
        array = allocate_array((16 << 20,), np.uint8)
        array.fill(1)
        resident_bytes = psutil.Process().memory_info().rss
        del array
        return resident_bytes - psutil.Process().memory_info().rss

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(measure_released_bytes).result() > 12 << 20


def test_oversized_array_raises_memory_error():
    with pytest.raises(MemoryError):
        allocate_array((1 << 60,), np.uint8)
