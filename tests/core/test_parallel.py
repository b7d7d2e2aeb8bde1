"""Tests of `map_parallel` and of the BLAS thread limit."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from knn_gui.core.parallel import limit_blas, map_parallel

BLAS_NAME = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]


def test_map_parallel_preserves_order():
    assert list(map_parallel(lambda item: item * 2, range(50))) == list(range(0, 100, 2))


def test_map_parallel_close_skips_items_and_joins_threads():
    processed = []
    thread_count = threading.active_count()
    results = map_parallel(processed.append, range(1000))
    next(results)
    results.close()
    assert len(processed) < 10
    assert threading.active_count() == thread_count


def test_map_parallel_uses_calling_thread_while_another_pool_runs():
    def get_thread_ids():
        return set(map_parallel(lambda _: threading.get_ident(), range(50)))

    running_results = map_parallel(str, range(50))
    next(running_results)
    assert get_thread_ids() == {threading.get_ident()}
    running_results.close()
    assert threading.get_ident() not in get_thread_ids()


def test_map_parallel_propagates_exception():
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda item: 1 / (item - 20), range(50)))


@pytest.mark.skipif("openblas" not in BLAS_NAME, reason="Apple's BLAS has no such setting")
def test_limit_blas_sets_one_thread():
    with limit_blas():
        blas_pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        assert {pool["num_threads"] for pool in blas_pools} == {1}
