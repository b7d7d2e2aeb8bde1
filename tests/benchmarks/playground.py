"""Times the playground's sliders on 1,000 points, and the background tasks of its overlays.

Run it on a display, or under xvfb-run:

python -m tests.benchmarks.playground
"""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from tests.benchmarks.report import create_temporary_home, print_heading, print_row
from tests.benchmarks.timers import RepaintWaiter, StallMonitor, measure_move_latencies
from tests.benchmarks.window import generate_plot_path
from tests.helpers.driver import WindowDriver, run_event_loop, wait_until

MOVE_COUNT = 60
PRESETS_BY_NAME = {preset.name: preset for preset in PRESETS}


def open_preset(app, name, overlays):
    app.controller.update_params(k=3)
    app.controller.open_dataset(PRESETS_BY_NAME[name].generate_dataset())
    app.controller.update_sampling(size=1000)
    app.controller.update_view("playground", show_bayes_boundary=overlays, show_resamples=overlays)
    app.wait_until_idle()


def print_latencies(name, times):
    print_row(name, *(f"{latency:.1f}" for latency in np.percentile(times, (50, 95))))


def measure_slider(app, name, slider):
    """Print the repaint latency of moving `slider` back and forth at 60 Hz."""
    waiter = RepaintWaiter(app)
    times = []
    initial_value = slider.value()
    slider.setSliderDown(True)
    for move in range(MOVE_COUNT):
        start_time = time.perf_counter()
        slider.setValue(initial_value + (1, 2, 1, 0)[move % 4])
        waiter.wait_for_repaint()
        times.append((time.perf_counter() - start_time) * 1000)
        run_event_loop(max(0, 1 / 60 - (time.perf_counter() - start_time)))
    slider.setSliderDown(False)
    waiter.deleteLater()
    print_latencies(name, times)


def benchmark_sliders(app):
    print_heading("Slider to painted verdict, 1,000 points", "Case", "Median, ms", "95%, ms")
    page_input = app.page.input
    for name in ("Moons", "Wave (regression)"):
        for overlays in (False, True):
            open_preset(app, name, overlays)
            case = name + ", with overlays" * overlays
            measure_slider(app, f"{case}: size", page_input.sample_bar.size_slider)
            measure_slider(app, f"{case}: noise", page_input.sample_bar.noise_slider)
    open_preset(app, "Noisy labels", False)
    app.controller.selection_player.start(SelectionMethod.WILSON)
    app.wait_until_idle()
    measure_slider(app, "Noisy labels: thinning step", page_input.selection_bar.step_slider)
    for name in ("Moons", "Wave (regression)"):
        open_preset(app, name, True)
        app.controller.update_params(k=25)
        app.wait_until_idle()
        path = [app.plot.get_transform().rect.topLeft() + QPointF(2, 2), *generate_plot_path(app)]
        print_latencies(
            f"{name}, with overlays: the query, k = 25", measure_move_latencies(app, app.plot, path)
        )
    open_preset(app, "Moons", False)
    start_point = app.plot.get_transform().to_point(*app.controller.dataset.X[0])
    print_latencies(
        "Moons: dragging a point",
        measure_move_latencies(app, app.plot, [start_point, *generate_plot_path(app)[:MOVE_COUNT]]),
    )


def measure_task(app, name, start, cancel):
    with StallMonitor() as monitor:
        start()
        app.wait_until_idle()
    cancel()
    app.wait_until_idle()
    start()
    run_event_loop(monitor.seconds / 3)
    start_time = time.perf_counter()
    cancel()
    wait_until(lambda: not app.controller.tasks.jobs)
    cancel_ms = (time.perf_counter() - start_time) * 1000
    print_row(name, f"{monitor.seconds:.2f}", f"{monitor.stall_ms:.0f}", f"{cancel_ms:.0f}")


def benchmark_tasks(app):
    print_heading(
        "Long jobs, 1,000 noisy points", "Job", "Seconds", "Longest stall, ms", "Cancel, ms"
    )
    controller = app.controller
    open_preset(app, "Noisy labels", False)
    for k in (1, 25):
        controller.update_params(k=k)
        measure_task(
            app,
            f"20 fresh samples, k = {k}",
            lambda: controller.update_view("playground", show_resamples=True),
            lambda: controller.update_view("playground", show_resamples=False),
        )
    controller.update_params(k=3)
    for method in (SelectionMethod.WILSON, SelectionMethod.HART):
        start = partial(controller.selection_player.start, method)
        measure_task(
            app, f"{method.title()}, with its error", start, controller.selection_player.stop
        )


def main():
    create_temporary_home()
    _application = QApplication([])
    app = WindowDriver(create_window())
    app.switch_page("playground")
    benchmark_sliders(app)
    benchmark_tasks(app)
    app.close()


if __name__ == "__main__":
    main()
