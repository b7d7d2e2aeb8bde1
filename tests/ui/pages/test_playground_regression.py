"""UI tests of the playground for regression on one feature, with the target on the y axis."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from sklearn.neighbors import KNeighborsRegressor

from knn_gui.state.commands.datasets import add_examples
from knn_gui.state.view import PanelName
from knn_gui.ui.pages.playground.plot import Tool
from knn_gui.ui.plots.figure import Figure
from knn_gui.ui.theme import get_theme
from tests.helpers.driver import LEFT_BUTTON, RIGHT_BUTTON, drag_mouse, send_mouse_event, wait_until


@pytest.fixture
def wave_app(playground):
    playground.click_menu("Wave (regression)", button=playground.page.input.presets_button)
    return playground


def get_regression_curve(app):
    (line,) = app.controller.regression_curve.value
    return line


def test_regression_curve_matches_sklearn_and_flattens_with_k(wave_app):
    wave_app.click_menu("Empty", button=wave_app.page.input.presets_button)
    rng = np.random.default_rng(0)
    for x, value in rng.uniform(0, 10, (12, 2)):
        wave_app.controller.execute(add_examples(np.array([[x]]), str(value)))
    wave_app.press_keys("0", widget=wave_app.plot)
    dataset = wave_app.controller.dataset
    total_variations = []
    for k in (1, 4, 12):
        wave_app.type_text(wave_app.settings_bar.k_spin_box, str(k))
        xs, values = get_regression_curve(wave_app).T
        reference_model = KNeighborsRegressor(k).fit(dataset.X, dataset.y)
        assert values == pytest.approx(reference_model.predict(xs[:, np.newaxis]))
        total_variations.append(np.abs(np.diff(values)).sum())
    assert total_variations[0] > 3 * total_variations[1] > total_variations[2] == pytest.approx(0)
    position = wave_app.plot.get_transform().to_point(xs[0] * 0.95 + xs[-1] * 0.05, values[0])
    pixel = wave_app.plot.grab().toImage().pixelColor(int(position.x()), int(position.y()))
    assert pixel.name() == get_theme().colors.accent


def test_point_edits_use_y_coordinate_as_target(wave_app):
    controller = wave_app.controller
    plot = wave_app.plot
    to_pixel = wave_app.plot.get_transform().to_point
    input_panel = wave_app.page.input
    wave_app.type_text(wave_app.settings_bar.k_spin_box, "1")
    wave_app.click(input_panel.tool_buttons.buttons[Tool.ADD])
    wave_app.click(plot, to_pixel(4.5, 8))
    drag_mouse(plot, [to_pixel(4.5, 8), to_pixel(4.8, 7.5), to_pixel(5.2, 7)])
    (x,) = controller.dataset.X[60]
    value = controller.dataset.y[60]
    assert (x, value) == pytest.approx((5.2, 7), abs=0.05)
    wave_app.type_text(0, str(x))
    assert controller.query_result.indices[0] == 60
    assert get_regression_curve(wave_app)[:, 1].max() >= value
    wave_app.click(plot, to_pixel(5.2, 7), RIGHT_BUTTON)
    assert len(controller.dataset) == 60
    wave_app.click(input_panel.tool_buttons.buttons[Tool.SPRAY])
    send_mouse_event(plot, QEvent.Type.MouseButtonPress, to_pixel(5, 8), LEFT_BUTTON, LEFT_BUTTON)
    wait_until(lambda: len(controller.dataset) >= 65)
    send_mouse_event(plot, QEvent.Type.MouseButtonRelease, to_pixel(5, 8), LEFT_BUTTON)
    assert controller.dataset.y[60:].mean() == pytest.approx(8, abs=1.2)


def test_query_moves_along_x_and_all_panels_update(wave_app):
    wave_app.click(wave_app.plot, wave_app.plot.get_transform().to_point(4.5, 8))
    query_result = wave_app.controller.query_result
    assert query_result.query == pytest.approx([4.5], abs=0.05)
    mean = query_result.dataset.y[query_result.indices[: query_result.neighbor_count]].mean()
    assert float(wave_app.get_prediction()) == pytest.approx(mean, abs=0.01)
    for panel in (PanelName.EXPLANATION, PanelName.DATA, PanelName.EVALUATION, PanelName.STEPS):
        assert wave_app.show_panel(panel).isVisible() and wave_app.controller.error_message is None
    svg_images = set()
    for _ in range(4):
        svg_images.add(Figure(wave_app.plot).to_svg())
        wave_app.press_keys("Right")
    assert len(svg_images) == 4


def test_true_curve_and_resamples_are_restored_from_lesson(wave_app, tmp_path):
    input_panel = wave_app.page.input
    controller = wave_app.controller
    wave_app.click(input_panel.bayes_toggle)
    wave_app.click(input_panel.resamples_toggle)
    wave_app.click_menu("File", "Save lesson as…")
    wave_app.accept_file_dialog(tmp_path / "wave.knn")
    wave_app.click_menu("Hill (regression)", button=input_panel.presets_button)
    wave_app.press_keys("Return", widget=wave_app.plot)
    assert controller.dataset.y[-1] == 5 and controller.bayes_boundary.value is None
    wave_app.press_keys("Ctrl+Z")
    wave_app.open_file(tmp_path / "wave.knn")
    assert input_panel.sample_bar.noise_slider.isEnabled()
    assert len(controller.resampled_boundaries.value) == 20
    (true_curve,) = controller.bayes_boundary.value
    dataset = controller.dataset
    residuals = dataset.y - np.interp(dataset.X[:, 0], *true_curve.T)
    assert residuals.std() == pytest.approx(0.8, abs=0.15)
    wave_app.press_keys("F2")
    plot = wave_app.plot
    assert plot.overlays.get_legend_entries() == []
    assert np.isnan(plot.get_query_point(plot.result.request)[1])


def test_zoom_key_keeps_query_and_prediction_in_place(wave_app):
    query_result = wave_app.controller.query_result
    point = query_result.query[0], query_result.prediction.value
    before = wave_app.plot.get_transform()
    wave_app.press_keys("+", "+", "+", widget=wave_app.plot)
    after = wave_app.plot.get_transform()
    assert after.high[1] - after.low[1] < before.high[1] - before.low[1]
    assert after.to_point(*point).y() == pytest.approx(before.to_point(*point).y(), abs=1)
