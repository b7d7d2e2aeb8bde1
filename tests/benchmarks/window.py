"""Measures the latency from mouse move to painted prediction, and decision region update rates.

Run it on a display, or under xvfb-run:

python -m tests.benchmarks.window [digits] [dating] [large] [playground]
"""

import sys
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.state.view import PanelName, ViewState
from tests.benchmarks.report import create_temporary_home, print_heading, print_row
from tests.benchmarks.timers import measure_move_latencies
from tests.helpers.driver import (
    LEFT_BUTTON,
    WindowDriver,
    map_grid_to_canvas,
    run_event_loop,
    send_mouse_event,
)

MOVE_COUNT = 300  # per case
STROKE_COUNT = 5


def generate_smooth_path(count, seed=0):
    """Return `count` points along a smooth path in the unit square, shape (count, 2)."""
    rng = np.random.default_rng(seed)
    phase = np.linspace(0, 5, count)[:, np.newaxis]
    return 0.5 + 0.35 * np.sin(phase * rng.uniform(0.8, 2, 2) + rng.uniform(0, 6, 2))


def generate_plot_path(app):
    transform = app.plot.get_transform()
    return [
        transform.to_point(*point)
        for point in transform.low + generate_smooth_path(MOVE_COUNT) * transform.span
    ]


def draw_strokes(app):
    times = []
    for seed in range(STROKE_COUNT):
        app.canvas.clear()
        path = generate_smooth_path(MOVE_COUNT // STROKE_COUNT, seed) * 32
        times += measure_move_latencies(
            app, app.canvas, [map_grid_to_canvas(app.canvas, x, y) for x, y in path]
        )
    return times


def drag_query(app):
    return measure_move_latencies(app, app.plot, generate_plot_path(app))


def print_latencies(name, times, update_rate=""):
    print_row(name, *(f"{latency:.1f}" for latency in np.percentile(times, (50, 95))), update_rate)


def measure_moves(app, name, move):
    """Time `move` at k = 3, at k = 25, and at k = 25 with all explanation views visible."""
    for k, explained in ((3, False), (25, False), (25, True)):
        app.controller.update_params(k=k)
        panel = PanelName.EXPLANATION if explained else PanelName.NEIGHBORS
        app.controller.update_view(panel=panel, show_k_strip=explained, show_features=explained)
        app.wait_until_idle()
        print_latencies(f"{name}, k = {k}" + ", explained" * explained, move(app))


def benchmark_digits(app):
    measure_moves(app, "Digits", draw_strokes)
    app.controller.update_view(**vars(ViewState(show_tsne=True)))
    app.wait_until_idle()
    print_latencies("Digits, k = 25, 2-D view", draw_strokes(app))


def benchmark_dating(app):
    app.switch_page("table")
    measure_moves(app, "Dating", drag_query)


def benchmark_large_table(app):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=100_000)
    values = rng.normal(labels[:, np.newaxis], 1, (len(labels), 10))
    columns = tuple(Column(f"x{index}") for index in range(10))
    app.switch_page("table")
    app.controller.open_dataset(Dataset("generated", values, labels, ("a", "b", "c"), columns))
    measure_moves(app, "100,000 rows of 10 numbers", drag_query)


def benchmark_playground(app):
    app.switch_page("playground")
    rng = np.random.default_rng(0)
    blobs = PRESETS[0].generate_dataset()
    rows = rng.integers(len(blobs), size=1000)
    points = replace(blobs.take(rows), X=rng.normal(blobs.X[rows], 0.7))
    app.controller.open_dataset(points)
    app.controller.set_query_values(np.array([5.0, 5.0]))
    app.wait_until_idle()
    start_point = app.plot.get_transform().to_point(*points.X[0])
    path = generate_plot_path(app)
    times = measure_move_latencies(app, app.plot, [start_point, *path])
    print_latencies(
        "Dragging one of 1,000 playground points",
        times,
        f"{measure_region_rate(app, path[::-1]):.0f}",
    )

    def drag_from_query(app):
        start = app.plot.get_transform().to_point(*app.controller.query.values)
        return measure_move_latencies(app, app.plot, [start, *path])

    measure_moves(app, "Playground", drag_from_query)


def measure_region_rate(app, path):
    """Return decision region updates per second while dragging along `path` at 60 Hz."""
    updates = []
    send_mouse_event(app.plot, QEvent.Type.MouseButtonPress, path[0], LEFT_BUTTON, LEFT_BUTTON)
    app.plot.regions.changed.connect(lambda: updates.append(1))
    start_time = time.perf_counter()
    for tick, point in enumerate(path, start=1):
        send_mouse_event(app.plot, QEvent.Type.MouseMove, point, held_buttons=LEFT_BUTTON)
        run_event_loop(max(0, start_time + tick / 60 - time.perf_counter()))
    rate = len(updates) / (time.perf_counter() - start_time)
    send_mouse_event(app.plot, QEvent.Type.MouseButtonRelease, path[-1], LEFT_BUTTON)
    return rate


def main(names):
    create_temporary_home()
    _application = QApplication([])
    print_heading("Mouse move to painted verdict", "Case", "Median, ms", "95%, ms", "Maps a second")
    benchmarks = {
        "digits": benchmark_digits,
        "dating": benchmark_dating,
        "large": benchmark_large_table,
        "playground": benchmark_playground,
    }
    for name, benchmark in benchmarks.items():
        if name in names or not names:
            app = WindowDriver(create_window())
            run_event_loop(0.5)
            benchmark(app)
            app.close()


if __name__ == "__main__":
    main(sys.argv[1:])
