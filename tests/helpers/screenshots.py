"""Captures the README's screenshots and animation: `python -m tests.helpers.screenshots`."""

import io
from itertools import pairwise
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.state.view import PanelName
from knn_gui.ui.widgets.images import encode_png
from tests.benchmarks.report import create_temporary_home
from tests.helpers.driver import (
    LEFT_BUTTON,
    WindowDriver,
    map_grid_to_canvas,
    run_event_loop,
    send_mouse_event,
    wait_until,
)

OUTPUT_DIRECTORY = Path(__file__).parents[2] / "docs" / "pictures"
FOUR_STROKES = [[(15, 6), (11, 13), (8, 19), (16, 19), (23, 18)], [(19, 9), (19, 18), (18, 27)]]
SEVEN_STROKES = [[(8, 8), (15, 7), (23, 7), (20, 13), (16, 20), (14, 27)]]
SMALL_TWO_STROKES = [[(3, 6), (5, 3), (9, 3), (10, 6), (7, 11), (3, 15), (12, 15)]]


def grab_window(app):
    return Image.open(io.BytesIO(encode_png(app.window.grab().toImage()))).convert("RGB")


def wait_until_rendered(app):
    run_event_loop(1.1)
    plot = getattr(app.page.input, "plot", None)
    wait_until(lambda: plot is None or plot.regions.image is None or not plot.regions.busy)


def save_screenshot(app, name):
    wait_until_rendered(app)
    image = grab_window(app).quantize(256, Image.Quantize.FASTOCTREE)
    image.save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)


def capture_explanation(app):
    app.click(app.page.input.features_toggle)
    app.draw_strokes(SMALL_TWO_STROKES)
    app.show_panel(PanelName.EXPLANATION)
    save_screenshot(app, "why")


def capture_presentation(app):
    app.switch_page("playground")
    app.click_menu("Moons", button=app.page.input.presets_button)
    app.type_text(app.settings_bar.k_spin_box, "15")
    app.page.input.bayes_toggle.click()
    app.page.input.resamples_toggle.click()
    app.press_keys("F5")
    run_event_loop(2)
    save_screenshot(app, "stage")


def record_animation(app):
    frames = []

    def record_drag(widget, points, step_count):
        send_mouse_event(widget, QEvent.Type.MouseButtonPress, points[0], LEFT_BUTTON, LEFT_BUTTON)
        for start, end in pairwise(points):
            for step in range(1, step_count + 1):
                send_mouse_event(
                    widget,
                    QEvent.Type.MouseMove,
                    start + (end - start) * step / step_count,
                    held_buttons=LEFT_BUTTON,
                )
                app.wait_until_idle()
                frames.append((grab_window(app), 90))
        send_mouse_event(widget, QEvent.Type.MouseButtonRelease, points[-1], LEFT_BUTTON)

    def record_still_frame():
        wait_until_rendered(app)
        frames.append((grab_window(app), 1500))

    for digit in (SEVEN_STROKES, FOUR_STROKES):
        app.canvas.clear()
        for stroke in digit:
            record_drag(app.canvas, [map_grid_to_canvas(app.canvas, *point) for point in stroke], 2)
        record_still_frame()
    app.switch_page("playground")
    app.click_menu("Moons", button=app.page.input.presets_button)
    app.type_text(app.settings_bar.k_spin_box, "7")
    wait_until_rendered(app)
    record_drag(
        app.plot,
        [
            app.plot.get_transform().to_point(*point)
            for point in ((5, 4.8), (2.6, 4.6), (5.6, 3.2), (7.6, 5))
        ],
        6,
    )
    record_still_frame()
    first_frame, *other_frames = (frame.resize((960, 540), Image.LANCZOS) for frame, _ in frames)
    first_frame.save(
        OUTPUT_DIRECTORY / "demo.gif",
        save_all=True,
        append_images=other_frames,
        duration=[duration_ms for _, duration_ms in frames],
        loop=0,
    )


def main():
    create_temporary_home()
    _application = QApplication([])
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for capture in (capture_explanation, capture_presentation, record_animation):
        app = WindowDriver(create_window())
        app.window.reset_preferences()
        app.window.appearance.set_theme("light")
        capture(app)
        app.close()


if __name__ == "__main__":
    main()
