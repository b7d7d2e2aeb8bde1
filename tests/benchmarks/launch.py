"""Times a launch up to the first prediction, against a minimal PySide6 and numpy window."""

import os
import statistics
import subprocess
import sys
import time

import psutil

from tests.benchmarks.report import create_temporary_home, print_heading, print_row

RUN_COUNT = 9
BASELINE_SCRIPT = """
import numpy
from PySide6.QtWidgets import QApplication, QLabel
application = QApplication([])
label = QLabel("bare")
label.resize(1280, 720)
label.show()
while not label.windowHandle().isExposed():
    application.processEvents()
application.processEvents()
print(flush=True)
input()
"""
APP_SCRIPT = """
import knn_gui.cli
from knn_gui.app import check_display, create_window
check_display()
from PySide6.QtWidgets import QApplication
from tests.helpers.driver import SEVEN_STROKES, WindowDriver, run_event_loop, wait_until
application = QApplication([])
app = WindowDriver(create_window())
wait_until(app.window.windowHandle().isExposed)
app.draw_strokes(SEVEN_STROKES)
assert app.get_prediction() == "7"
print(flush=True)
if input():
    for page in ("digits", "table", "playground"):
        app.switch_page(page)
        for panel in reversed(app.page.panel_buttons.buttons):
            app.show_panel(panel)
    run_event_loop(2)  # wait for the deferred heap cleanup that follows any task
    print(flush=True)
    run_event_loop(5)
app.close()
"""


def launch_script(script):
    start_time = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    child = subprocess.Popen([sys.executable, "-c", script], **pipes)
    child.stdout.readline()
    return child, time.perf_counter() - start_time


def format_resident_memory(child):
    return f"{psutil.Process(child.pid).memory_info().rss / 2**20:.0f} MiB"


def main():
    # Both programs use cached bytecode, as on every launch after the first.
    os.environ["PYTHONPYCACHEPREFIX"] = str(create_temporary_home() / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    seconds = {BASELINE_SCRIPT: [], APP_SCRIPT: []}
    memory = {}
    for _ in range(RUN_COUNT):
        for script, times in seconds.items():
            child, elapsed = launch_script(script)
            times.append(elapsed)
            memory[script] = format_resident_memory(child)
            child.communicate("\n")
    baseline_seconds, app_seconds = (statistics.median(times) for times in seconds.values())
    print_heading(f"Launch: median of {RUN_COUNT}", "Program", "Time", "Resident memory")
    print_row("A bare window", f"{baseline_seconds:.2f} s", memory[BASELINE_SCRIPT])
    print_row(
        "knn-gui, to the first verdict",
        f"{app_seconds:.2f} s ({app_seconds / baseline_seconds:.1f}x)",
        memory[APP_SCRIPT],
    )
    child, _ = launch_script(APP_SCRIPT)
    print("tour", file=child.stdin, flush=True)
    child.stdout.readline()
    print_row("knn-gui, after every page and panel", "", format_resident_memory(child))
    print(f"\nIdle for 4 s: {psutil.Process(child.pid).cpu_percent(4):.1f}% of a core")
    child.communicate()


if __name__ == "__main__":
    main()
