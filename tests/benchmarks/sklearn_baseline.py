"""The fastest scikit-learn configurations, and interleaved timing for comparisons."""

import time
from contextlib import nullcontext
from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

_ROUND_COUNT = 3
_MIN_ROUND_SECONDS = 0.1  # outlasts the busy-waiting of the previous call's threads
_SLOW_SECONDS = 0.7
_MAX_TREE_DIMENSIONS = 20


def measure_best_times(calls):
    """Return the minimum seconds of each of `calls` over interleaved rounds.

    A call slower than `_SLOW_SECONDS` runs only once.
    """
    best = dict.fromkeys(calls, np.inf)
    for _ in range(_ROUND_COUNT):
        for name, call in calls.items():
            if _SLOW_SECONDS < best[name] < np.inf:
                continue
            # The app parallelizes with its own threads and limits BLAS to one.
            with threadpool_limits(1, "blas") if name == "ours" else nullcontext():
                end = time.perf_counter() + _MIN_ROUND_SECONDS
                while (start := time.perf_counter()) < end:
                    call()
                    best[name] = min(best[name], time.perf_counter() - start)
    return best


def create_sklearn_predictors(vectors, labels, queries, k):
    """Return a callable that predicts `queries` for each candidate `(algorithm, n_jobs)`."""
    configurations = [("brute", None)]  # brute force uses every core by default
    if vectors.shape[1] <= _MAX_TREE_DIMENSIONS:
        configurations += [("kd_tree", None), ("kd_tree", -1)]
    calls = {}
    for algorithm, job_count in configurations:
        model = KNeighborsClassifier(k, algorithm=algorithm, n_jobs=job_count).fit(vectors, labels)
        calls[algorithm, job_count] = partial(model.predict, queries)
    return calls
