import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.inspection.scatter_points import get_point_positions
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.io import formatting
from knn_gui.state.commands.datasets import remove_examples
from knn_gui.ui.pages.playground.plot import Tool
from knn_gui.ui.plots.markers import compute_ball_outline
from tests.helpers.driver import LEFT_BUTTON, RIGHT_BUTTON, drag_mouse, send_mouse_event, wait_until


def test_playground_opens_with_book_dataset(playground):
    assert playground.controller.query.values.tolist() == [0.85, 1]
    assert playground.get_prediction() == "A"
    assert playground.page.prediction_card.note_label.text() == ""
    playground.type_text(0, "0")
    playground.type_text(1, "0")
    assert playground.get_prediction() == "B"


def test_add_drag_and_erase_points_are_undoable(playground):
    controller = playground.controller
    plot = playground.plot
    to_pixel = playground.plot.get_transform().to_point
    playground.select_option(playground.page.input.class_combo, "F")
    playground.click(plot, to_pixel(1, 0))
    assert controller.dataset.get_label(4) == "F"
    drag_mouse(plot, [to_pixel(1, 0), to_pixel(0.7, 0.2), to_pixel(0.5, 0.5)])
    assert controller.dataset.X[4] == pytest.approx([0.5, 0.5], abs=0.01)
    playground.click(plot, to_pixel(0.5, 0.5), RIGHT_BUTTON)
    assert len(controller.dataset) == 4
    playground.press_keys("Ctrl+Z", "Ctrl+Z")
    assert controller.dataset.X[4] == pytest.approx([1, 0], abs=0.01)


def test_spray_adds_points_while_button_is_pressed(playground):
    playground.click(playground.page.input.tool_buttons.buttons[Tool.SPRAY])
    position = playground.plot.get_transform().to_point(0.5, 0.5)
    send_mouse_event(
        playground.plot, QEvent.Type.MouseButtonPress, position, LEFT_BUTTON, LEFT_BUTTON
    )
    wait_until(lambda: len(playground.controller.dataset) >= 9)
    send_mouse_event(playground.plot, QEvent.Type.MouseButtonRelease, position, LEFT_BUTTON)
    playground.press_keys("Ctrl+Z")
    assert len(playground.controller.dataset) == 4


def test_query_follows_pointer_only_when_enabled(playground):
    position = playground.plot.get_transform().to_point(0.1, 0.1)
    send_mouse_event(playground.plot, QEvent.Type.MouseMove, position)
    assert playground.get_prediction() == "A"
    playground.click(playground.page.input.follow_toggle)
    send_mouse_event(playground.plot, QEvent.Type.MouseMove, position)
    assert playground.get_prediction() == "B"


def test_k_is_clamped_to_example_count(playground):
    playground.press_keys("Delete", "Delete", widget=playground.plot)
    assert playground.settings_bar.k_spin_box.value() == 2
    assert "k was lowered to 2" in playground.window.messages.toast.label.text()
    playground.click_menu("Empty", button=playground.page.input.presets_button)
    playground.click_message_button(QMessageBox.StandardButton.Discard)
    assert playground.get_prediction() == ""
    playground.press_keys("Return", widget=playground.plot)
    assert playground.get_prediction() == "A"


def test_tie_break_is_reported(playground):
    playground.type_text(playground.settings_bar.k_spin_box, "4")
    assert "Tie" in playground.page.prediction_card.note_label.text()
    assert playground.get_prediction() == "A"
    playground.type_text(playground.settings_bar.k_spin_box, "1")
    playground.type_text(1, "0.05")
    playground.type_text(0, "0")
    assert playground.page.neighbors_panel.note_label.text() == "2 vote: 1 more is as near as #1"


def test_each_preset_fits_plot_and_predicts(playground):
    for preset in PRESETS:
        playground.click_menu(preset.name, button=playground.page.input.presets_button)
        points = playground.plot.get_transform().to_pixels(
            get_point_positions(playground.controller.dataset)
        )
        assert all(playground.plot.get_transform().rect.contains(x, y) for x, y in points)
        prediction = playground.get_prediction()
        classes = playground.controller.dataset.classes
        assert prediction in classes if classes else 1 < float(prediction) < 10


@pytest.mark.parametrize("metric", formatting.METRIC_NAMES.values())
def test_decision_regions_match_prediction_at_each_pixel(playground, metric):
    playground.click_menu("Blobs", button=playground.page.input.presets_button)
    playground.click(playground.settings_bar.advanced_toggle)
    playground.select_option(playground.settings_bar.metric_combo, metric)
    plot = playground.plot
    query_result = playground.controller.query_result
    wait_until(lambda: not plot.regions.busy)
    transform = plot.get_transform()
    regions_image = plot.regions.image
    height, width, _ = regions_image.pixels.shape
    assert (width, height) == transform.rect.size().toSize().toTuple()
    pixels = np.random.default_rng(0).integers(0, (width, height), (1500, 2))
    origin = transform.rect.topLeft()
    centers = np.array([transform.to_data(origin + QPointF(*(pixel + 0.5))) for pixel in pixels])
    pixel_results = predict_queries(query_result.model, query_result.params, centers)
    classes_by_color = {}
    for (x, y), pixel_result in zip(pixels.tolist(), pixel_results, strict=True):
        expected = pixel_result.prediction
        assert regions_image.regions.predictions[y, x] == expected.winner
        assert regions_image.regions.is_tied[y, x] == expected.is_tied
        classes_by_color.setdefault(tuple(regions_image.pixels[y, x]), set()).add(expected.winner)
    assert all(len(class_indices) == 1 for class_indices in classes_by_color.values())
    screenshot = plot.grab().toImage()
    offset = origin.toPoint()
    pixel_matches = [
        screenshot.pixelColor(offset.x() + x, offset.y() + y).getRgb()[:3]
        == tuple(regions_image.pixels[y, x])
        for x, y in pixels.tolist()
    ]
    assert np.mean(pixel_matches) > 0.85  # points and lines cover the other pixels

    outline = compute_ball_outline(query_result, (0, 1), transform)
    boundary_points = outline[[1, -1]] if metric == "Cosine" else outline
    radius = query_result.distances[query_result.neighbor_count - 1]
    assert query_result.model.metric.compute_distances(
        boundary_points, query_result.vector
    ) == pytest.approx(radius)


def test_click_on_removed_neighbor_selects_nothing(playground):
    playground.controller.execute(remove_examples([2, 3]))
    neighbor_list = playground.page.neighbors_panel.neighbor_list
    QTest.mouseClick(
        neighbor_list.view.viewport(),
        LEFT_BUTTON,
        pos=neighbor_list.view.visualRect(neighbor_list.view.model().index(2, 0)).center(),
    )
    assert playground.controller.selected_index is None
