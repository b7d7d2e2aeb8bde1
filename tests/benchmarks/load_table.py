"""Times the loading of generated tables with 10 numeric columns and a label.

python -m tests.benchmarks.load_table [ROW_COUNT...]

Each table loads on a thread of a new process, whose main thread simulates the GUI thread.
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from knn_gui.io.loader import open_dataset

ROW_COUNTS = (100_000, 1_000_000)
BATCH_SIZE = 10_000


def write_rows(path, count):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join([*(f"x{index}" for index in range(10)), "label"]) + "\n")
        for _ in range(count // BATCH_SIZE):
            rows = np.column_stack(
                [rng.normal(0, 100, (BATCH_SIZE, 10)), rng.integers(3, size=BATCH_SIZE)]
            )
            np.savetxt(file, rows, fmt="%.6f," * 10 + "class%d")


def measure_load(path):
    """Return seconds, peak MB, and the longest stall and progress gap in ms."""
    progress_times = [time.perf_counter()]
    loader = threading.Thread(
        target=open_dataset,
        args=(path,),
        kwargs={"progress": lambda _: progress_times.append(time.perf_counter())},
    )
    process = psutil.Process()
    peak = 0
    ticks = [time.perf_counter()]
    loader.start()
    while loader.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
        if len(ticks) % 10 == 0:  # sample rarely, because each call must reacquire the GIL
            peak = max(peak, process.memory_info().rss)
            ticks.append(-time.perf_counter())  # negative: this interval is not a stall
    ticks = np.array(ticks)
    stalls = np.diff(np.abs(ticks))[ticks[1:] > 0]
    seconds = time.perf_counter() - progress_times[0]
    return seconds, peak / 1e6, stalls.max() * 1000, np.diff(progress_times).max() * 1000


def main():
    print("     rows  file MB  seconds  peak MB  longest stall ms  longest gap in progress ms")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for count in map(int, sys.argv[1:] or ROW_COUNTS):
            write_rows(path, count)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak, stall, gap = pool.submit(measure_load, path).result()
            size = path.stat().st_size / 1e6
            print(f"{count:9,} {size:8.0f} {seconds:8.2f} {peak:8.0f} {stall:17.0f} {gap:27.0f}")


if __name__ == "__main__":
    main()
