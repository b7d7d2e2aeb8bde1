"""Times the table page's sliders with their prediction tracks, and its background tasks.

Run it on a display, or under xvfb-run:

python -m tests.benchmarks.table_page [dating] [large] [wide]
"""

import sys
import time

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.inspection.feature_pairs import find_best_feature_pair
from knn_gui.io.builtin import load_builtin
from tests.benchmarks.report import create_temporary_home, print_heading, print_row
from tests.benchmarks.timers import StallMonitor, measure_move_latencies
from tests.helpers.driver import WindowDriver, run_event_loop

MOVE_COUNT = 120


def generate_table(row_count, width):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=row_count)
    values = rng.normal(labels[:, np.newaxis], 1, (row_count, width))
    columns = tuple(Column(f"x{index}") for index in range(width))
    return Dataset("generated", values, labels, ("a", "b", "c"), columns)


TABLES = {
    "dating": ("Dating", lambda: load_builtin("dating")),
    "large": ("100,000 rows of 10", lambda: generate_table(100_000, 10)),
    "wide": ("1,000 rows of 500", lambda: generate_table(1000, 500)),
}


def measure_slider(app, name, slider):
    """Print the repaint latency of dragging `slider` to its maximum and then its minimum."""
    app.wait_until_idle()
    start = slider.value() / slider.maximum()
    fractions = np.interp(np.linspace(0, 2, MOVE_COUNT), (0, 1, 2), (start, 1, 0))
    path = [
        QPointF(8 + fraction * (slider.width() - 16), slider.height() / 2) for fraction in fractions
    ]
    times = measure_move_latencies(app, slider, path)
    print_row(name, *(f"{latency:.1f}" for latency in np.percentile(times, (50, 95))), "")


def measure_until_idle(app, name, start):
    """Print the time from `start()` until all tasks finish, including the feature sweep."""
    app.wait_until_idle()
    with StallMonitor() as monitor:
        start()
        app.wait_until_idle()
    print_row(name, f"{monitor.seconds * 1000:.0f}", "", f"{monitor.stall_ms:.0f}")


def benchmark_table(app, name, dataset):
    start_time = time.perf_counter()
    find_best_feature_pair(dataset)
    print_row(
        f"{name}: choosing the axes", f"{(time.perf_counter() - start_time) * 1000:.1f}", "", ""
    )
    app.switch_page("table")
    controller = app.controller
    page = app.page.input
    controller.open_dataset(dataset)
    slider = page.form.binding.fields[0].slider
    measure_slider(app, f"{name}: a field's slider, tracks on", slider)
    measure_until_idle(
        app, f"{name}: until the tracks", lambda: slider.setValue(slider.maximum() // 2)
    )
    controller.feature_sweep.set_columns(range(0))
    measure_slider(app, f"{name}: a field's slider, tracks off", slider)
    controller.feature_sweep.set_columns(page.form.column_indices)
    app.click(page.noise_toggle)
    if dataset.X.size <= 10_000:
        measure_slider(app, f"{name}: the noise slider", page.noise_slider.slider)
    measure_until_idle(
        app,
        f"{name}: 100 noise columns, to the end",
        lambda: page.noise_slider.slider.setValue(100),
    )


def main(names):
    create_temporary_home()
    _application = QApplication([])
    print_heading("The table page", "Case", "Median, ms", "95%, ms", "Longest stall, ms")
    for name, create_dataset in (TABLES[key] for key in names or TABLES):
        app = WindowDriver(create_window())
        run_event_loop(0.5)
        benchmark_table(app, name, create_dataset())
        app.close()


if __name__ == "__main__":
    main(sys.argv[1:])
