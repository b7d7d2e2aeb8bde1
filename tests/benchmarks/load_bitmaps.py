"""Times the loading of 7,000 and 70,000 generated bitmaps in each format.

Each load runs on a thread of a new process, whose main thread measures its wake-up latency.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.builtin import load_builtin
from knn_gui.io.images.reader import read_bitmap_set
from knn_gui.io.images.writer import write_bitmap_zip
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from tests.helpers.sample_data import format_csv, read_zip, write_directory, write_idx

BITMAP_COUNTS = (7_000, 70_000)
FILE_NAMES = ("set.zip", "folder", "images.gz", "set.csv", "set.knn")
MAX_PEAK_MB = 1500


def write_files(directory, count):
    digits = load_builtin("digits")
    rows = np.random.default_rng(0).integers(len(digits), size=count)
    dataset = Dataset(
        "generated",
        digits.X[rows],
        digits.y[rows],
        digits.classes,
        dataset_type=DatasetType.BITMAPS,
    )
    gray = unpack_bitmaps(dataset.X)[:, 2:-2, 2:-2] * np.uint8(255)
    write_bitmap_zip(directory / "set.zip", dataset)
    write_directory(directory / "folder", read_zip(directory / "set.zip"))
    write_idx(directory / "images.gz", gray)
    write_idx(directory / "labels.gz", dataset.y)
    (directory / "set.csv").write_text(format_csv(dataset.y, gray))
    page = PageState(read_bitmap_set(directory / "set.zip").dataset, KNNParameters())
    write_lesson(directory / "set.knn", Lesson(PageName.DIGITS, {PageName.DIGITS: page}))


def measure_load(path):
    """Return seconds, CPU seconds, peak MB, and the longest stall and progress gap in ms."""
    read = read_lesson if path.suffix == ".knn" else read_bitmap_set
    progress_times = [time.perf_counter()]
    wake_times = [time.perf_counter()]
    cpu_before = time.process_time()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(read, path, lambda _: progress_times.append(time.perf_counter()))
        while not future.done():
            time.sleep(0.001)
            wake_times.append(time.perf_counter())
        future.result()
    progress_times.append(time.perf_counter())
    import resource  # unavailable on Windows

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e3)
    stall, gap = (1000 * np.diff(timestamps).max() for timestamps in (wake_times, progress_times))
    return (
        progress_times[-1] - progress_times[0],
        time.process_time() - cpu_before,
        peak_mb,
        stall,
        gap,
    )


def run_in_subprocess(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    print("file        bitmaps  seconds    CPU s  peak MB stall ms   gap ms")
    peaks = []
    for count in BITMAP_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            run_in_subprocess(write_files, Path(directory), count)
            for name in FILE_NAMES:
                seconds, cpu, peak, stall, gap = run_in_subprocess(
                    measure_load, Path(directory, name)
                )
                measurements = f"{seconds:8.2f} {cpu:8.2f} {peak:8.0f} {stall:8.0f} {gap:8.0f}"
                print(f"{name:10} {count:8,} {measurements}")
                peaks.append(peak)
    return max(peaks) > MAX_PEAK_MB


if __name__ == "__main__":
    sys.exit(main())
