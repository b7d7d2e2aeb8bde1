"""A long run of `MonkeyTester` that fails on any exception, Qt warning or memory growth."""

import argparse
import os
import sys
import tempfile
import threading
import time
from pathlib import Path
lazy import resource

import numpy as np
import psutil
from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.io import book_download
from tests.helpers.driver import WindowDriver
from tests.helpers.monkey_tester import MonkeyTester

MIN_LEAK_CHECK_ACTIONS = 50_000
MAX_MEMORY_GROWTH = 1.1
MAX_SINGLE_WINDOW_MIB = 600


def read_max_rss_mib():
    """Return the process's maximum RSS so far, which includes peaks between two samples."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**20
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 2**20


def install_error_hooks(errors):
    """Append each unhandled exception and Qt message to `errors`, and print it."""

    def record_exception(exception_type, exception, traceback):
        errors.append(repr(exception))
        sys.__excepthook__(exception_type, exception, traceback)

    def record_qt_message(_message_type, _context, text):
        if "This plugin does not" not in text:
            errors.append(text)
            print(text)

    sys.excepthook = record_exception
    qInstallMessageHandler(record_qt_message)


def run_actions(monkey, action_count, errors):
    """Run the actions, print the RSS of each tenth, and return each tenth's 5th percentile."""
    process = psutil.Process()
    start_time = time.monotonic()
    samples = []
    floors = []
    for step in range(1, action_count + 1):
        try:
            monkey.run_random_action()
        except AssertionError:
            print(*monkey.recent_actions, sep="\n")
            sys.excepthook(*sys.exc_info())
        samples.append(process.memory_info().rss / 2**20)
        if step % max(1, action_count // 10) == 0:
            floor, median, peak = np.percentile(samples, (5, 50, 100))
            floors.append(floor)
            samples.clear()
            print(
                f"{step}: floor {floor:.0f}, median {median:.0f}, peak {peak:.0f},",
                f"maximum so far {read_max_rss_mib():.0f} MiB;",
                f"{len(QApplication.allWidgets())} widgets, {len(errors)} errors,",
                f"{time.monotonic() - start_time:.0f} s",
                flush=True,
            )
    return floors


def find_memory_errors(floors, arguments):
    # Peak memory depends on the open dataset. A leak raises the floor after the caches fill.
    if arguments.action_count >= MIN_LEAK_CHECK_ACTIONS:
        growth = min(floors[-3:]) / min(floors[2:5])
        if growth > MAX_MEMORY_GROWTH:
            yield f"Memory grew by a factor of {growth:.2f}, over {MAX_MEMORY_GROWTH}."
    if arguments.one_window and read_max_rss_mib() > MAX_SINGLE_WINDOW_MIB:
        yield f"The maximum RSS was {read_max_rss_mib():.0f} MiB, over {MAX_SINGLE_WINDOW_MIB}."


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action_count", type=int)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument(
        "--one-window",
        action="store_true",
        help=f"keep one window open, and fail if the RSS exceeds {MAX_SINGLE_WINDOW_MIB} MiB",
    )
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(Path(directory, "home"))
        files_directory = Path(directory, "files")
        files_directory.mkdir()
        book_download.BASE_URL = Path(directory, "nowhere").as_uri() + "/"  # simulate offline
        _application = QApplication([])
        errors = []
        install_error_hooks(errors)
        monkey = MonkeyTester(
            lambda: WindowDriver(create_window()),
            files_directory,
            arguments.seed,
            arguments.one_window,
        )
        floors = run_actions(monkey, arguments.action_count, errors)
        for error in find_memory_errors(floors, arguments):
            errors.append(error)
            print(error)
        monkey.close()
        thread_count = threading.active_count() - 1
        print(
            dict(monkey.action_counts),
            f"work checked: {monkey.data_loss_checker.check_count} times,",
            f"threads left: {thread_count}",
        )
        return bool(errors or thread_count)


if __name__ == "__main__":
    sys.exit(main())
