"""UI tests of the playground's sampling controls, overlays and prototype selection."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QMessageBox, QStyle, QStyleOptionSlider

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.ui.plots.figure import Figure
from tests.helpers.driver import drag_mouse, wait_until


def select_preset(app, name):
    app.click_menu(name, button=app.page.input.presets_button)
    return app.page.input


def get_legend_texts(app):
    return [entry.text for entry in app.plot.overlays.get_legend_entries()]


def drag_slider(app, slider, *fractions):
    """Drag the handle through the given `fractions` of the slider's width."""
    option = QStyleOptionSlider()
    slider.initStyleOption(option)
    subcontrol_args = (
        QStyle.ComplexControl.CC_Slider,
        option,
        QStyle.SubControl.SC_SliderHandle,
        slider,
    )
    handle = slider.style().subControlRect(*subcontrol_args).center()
    drag_mouse(
        slider,
        [handle, *(QPointF(fraction * slider.width(), handle.y()) for fraction in fractions)],
    )
    app.wait_until_idle()


def measure_darkness(app, x, y):
    """Return 255 minus the lowest HSV value in the 3x3 pixels around data point (`x`, `y`)."""
    image = app.plot.grab().toImage()
    center = app.plot.get_transform().to_point(x, y).toPoint()
    neighborhood = [(center.x() + dx, center.y() + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    return 255 - min(image.pixelColor(*pixel).value() for pixel in neighborhood)


def test_sampling_controls_require_preset_and_keep_plot_size(playground):
    input_panel = playground.page.input
    preset_controls = (
        input_panel.sample_bar,
        input_panel.bayes_toggle,
        input_panel.resamples_toggle,
        input_panel.selection_button,
    )
    assert not any(control.isVisible() for control in (*preset_controls, input_panel.selection_bar))
    select_preset(playground, "Blobs")
    assert all(control.isVisible() for control in preset_controls)
    assert playground.plot.height() >= 400 and playground.window.size().toTuple() == (1280, 720)
    select_preset(playground, "Empty")
    assert not any(control.isVisible() for control in preset_controls)


def test_slider_drag_is_one_undo_step_and_keeps_document_unmodified(playground):
    bar = select_preset(playground, "Blobs").sample_bar
    controller = playground.controller
    drag_slider(playground, bar.size_slider, 0.5, 0.7, 1)
    assert len(controller.dataset) == 3000
    initial_std = controller.dataset.X.std()
    drag_slider(playground, bar.noise_slider, 0.6, 0.8, 1)
    assert controller.dataset.X.std() > initial_std + 0.5
    transform = playground.plot.get_transform()
    assert all(
        transform.rect.contains(*point) for point in transform.to_pixels(controller.dataset.X)
    )
    before = controller.dataset.X
    playground.click(bar.resample_button)
    assert not np.array_equal(controller.dataset.X, before)
    assert not playground.document.is_modified
    playground.press_keys("Ctrl+Z", "Ctrl+Z")
    assert (len(controller.dataset), bar.noise_slider.value()) == (3000, 110)
    playground.press_keys("Ctrl+Z")
    assert np.array_equal(controller.dataset.X, PRESETS[0].generate_dataset().X)
    assert bar.size_slider.isEnabled()


def test_resample_prompts_before_replacing_edited_points(playground):
    input_panel = select_preset(playground, "Blobs")
    controller = playground.controller
    playground.click(input_panel.bayes_toggle)
    playground.press_keys("Return", widget=playground.plot)
    assert get_legend_texts(playground) == ["Bayes boundary"]
    drag_slider(playground, input_panel.sample_bar.size_slider, 1)
    playground.click(input_panel.sample_bar.resample_button)
    playground.click_message_button(QMessageBox.StandardButton.Cancel)
    assert len(controller.dataset) == 121
    playground.click(input_panel.sample_bar.resample_button)
    playground.click_message_button(QMessageBox.StandardButton.Discard)
    assert len(controller.dataset) == 120 and input_panel.sample_bar.size_slider.isEnabled()
    playground.press_keys("Ctrl+Z")
    assert len(controller.dataset) == 121


def test_overlays_render_follow_k_and_hide_with_prediction(playground):
    input_panel = select_preset(playground, "Different scales")
    baseline = measure_darkness(playground, 900, 5)
    playground.click(input_panel.bayes_toggle)
    assert measure_darkness(playground, 900, 5) > baseline + 100
    select_preset(playground, "Noisy labels")
    wait_until(lambda: not playground.plot.regions.busy)
    baseline = playground.plot.grab().toImage().copy(200, 100, 200, 200)
    playground.click(input_panel.resamples_toggle)
    assert playground.plot.grab().toImage().copy(200, 100, 200, 200) != baseline
    playground.type_text(playground.settings_bar.k_spin_box, "9")
    assert get_legend_texts(playground) == [
        "Bayes boundary, error 15.0%",
        "20 fresh samples, k = 9",
    ]
    svg = Figure(playground.plot).to_svg()
    assert svg.count("<polyline") > 20 and "20 fresh samples" in svg
    playground.press_keys("F2")
    assert get_legend_texts(playground) == []


def test_wilson_editing_steps_keep_dataset_until_applied(playground):
    input_panel = select_preset(playground, "Noisy labels")
    controller = playground.controller
    dataset = controller.dataset
    bar = input_panel.selection_bar
    playground.click_menu("Wilson's editing", button=input_panel.selection_button)
    playground.click(bar.forward_button)
    playground.click(bar.forward_button)
    assert get_legend_texts(playground)[0] == "Wilson's editing: 198 of 200 kept"
    playground.click(playground.plot, playground.plot.get_transform().to_point(-0.3, 5))
    assert len(controller.query_result.model) == 198
    drag_slider(playground, bar.step_slider, 1)
    kept_count = len(controller.query_result.model)
    assert get_legend_texts(playground)[0] == f"Wilson's editing: {kept_count} of 200 kept"
    assert kept_count < 180
    assert get_legend_texts(playground)[1].endswith("% after")
    assert controller.dataset is dataset and not playground.document.is_modified
    playground.click(bar.apply_button)
    assert len(controller.dataset) == kept_count and not bar.isVisible()
    playground.press_keys("Ctrl+Z")
    assert controller.dataset is dataset and len(controller.query_result.model) == kept_count
    playground.click(bar.stop_button)
    assert len(controller.query_result.model) == 200 and get_legend_texts(playground) == []


def test_condensing_plays_pauses_and_stops_on_edit(playground):
    input_panel = select_preset(playground, "Noisy labels")
    controller = playground.controller
    playground.click_menu("Hart's condensing", button=input_panel.selection_button)
    assert controller.params.k == 1 and len(controller.query_result.model) == 1
    playground.click(input_panel.selection_bar.play_button)
    wait_until(lambda: len(controller.query_result.model) >= 3)
    playground.click(input_panel.selection_bar.play_button)
    assert not controller.selection_player.is_playing
    assert input_panel.selection_bar.play_button.text() == "Play"
    playground.press_keys("Return", widget=playground.plot)
    assert len(controller.query_result.model) == 201 and not input_panel.selection_bar.isVisible()


def test_saved_scene_restores_sampling_overlays_and_prototypes(launch_app, playground, tmp_path):
    input_panel = select_preset(playground, "Moons")
    drag_slider(playground, input_panel.sample_bar.size_slider, 0.2)
    drag_slider(playground, input_panel.sample_bar.noise_slider, 0.5)
    for control in (
        input_panel.sample_bar.resample_button,
        input_panel.bayes_toggle,
        input_panel.resamples_toggle,
    ):
        playground.click(control)
    playground.click_menu("Hart's condensing", button=input_panel.selection_button)
    playground.click(input_panel.selection_bar.forward_button)
    texts = get_legend_texts(playground)
    kept_indices = playground.controller.query_result.model.train_indices.tolist()
    assert len(texts) == 4 and "error" in texts[0]
    playground.add_scene("Condensing", "")
    select_preset(playground, "XOR")
    playground.click_menu("File", "Save lesson as…")
    playground.accept_file_dialog(tmp_path / "week.knn")
    playground.close()

    restarted_app = launch_app()
    restarted_app.open_file(tmp_path / "week.knn")
    restarted_app.press_keys("PgDown")
    assert get_legend_texts(restarted_app) == texts
    assert restarted_app.controller.query_result.model.train_indices.tolist() == kept_indices
    restarted_app.click(restarted_app.page.neighbors_panel.restore_button)
    assert restarted_app.page.input.sample_bar.noise_slider.isEnabled()
    assert len(restarted_app.controller.query_result.model) == len(restarted_app.controller.dataset)
