import gzip
import json

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget
from scipy import ndimage

from knn_gui import cli
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.engine.paths import get_data_directory
from tests.helpers.driver import (
    LEFT_BUTTON,
    NO_BUTTON,
    NO_MODIFIER,
    ONE_STROKES,
    PLUS_STROKES,
    RIGHT_BUTTON,
    SEVEN_STROKES,
    map_grid_to_canvas,
)


def get_canvas_cells(app):
    return np.array([list(line) for line in app.canvas.property("bitmap").split()]) == "1"


def clear_canvas(app):
    app.click(app.page.findChild(QWidget, "clear_button"))


def add_labeled_example(app, label):
    app.click_menu("Another label…", button=app.page.input.teach_button)
    dialog = app.find_dialog(QInputDialog)
    dialog.setTextValue(label)
    dialog.accept()
    app.wait_until_idle()


def test_drawn_seven_is_predicted_and_neighbors_are_listed(app):
    assert app.get_prediction() == ""
    app.draw_strokes(SEVEN_STROKES)
    assert app.get_prediction() == "7"
    neighbor_list = app.page.neighbors_panel.neighbor_list
    assert [neighbor_list.listing.get_style(rank).name for rank in range(3)] == ["7"] * 3
    assert len(neighbor_list.listing) == 6
    assert app.page.prediction_card.summary_label.text() == "3 of 3 votes"
    clear_canvas(app)
    assert app.get_prediction() == ""
    assert len(neighbor_list.listing) == 0


def test_tally_uses_predicted_class_color(app):
    app.draw_strokes(SEVEN_STROKES)
    image = app.page.prediction_card.tally.grab().toImage()
    center_color = image.pixelColor(image.width() // 2, image.height() // 2)
    assert center_color == app.page.neighbors_panel.neighbor_list.listing.get_style(0).color


@pytest.mark.parametrize("pen_width", [2, 5, 10])
def test_fast_stroke_has_no_gaps(app, pen_width):
    app.page.input.pen_slider.setValue(pen_width)
    app.draw_strokes([[(1, 2), (30, 29), (2, 25)]])
    assert ndimage.label(get_canvas_cells(app), np.ones((3, 3)))[1] == 1
    assert get_canvas_cells(app)[2, 1] and get_canvas_cells(app)[29, 30]


def test_erase_supports_undo_and_redo(app):
    app.draw_strokes(ONE_STROKES)
    drawn_cells = get_canvas_cells(app)
    app.draw_strokes([[(10, 16), (22, 16)]], RIGHT_BUTTON)
    erased_cells = get_canvas_cells(app)
    assert not erased_cells[16].any() and erased_cells[8].any()
    app.click(app.page.input.tool_buttons.buttons[True])
    app.draw_strokes(ONE_STROKES)
    assert not get_canvas_cells(app).any()
    app.press_keys("Ctrl+Z", "Ctrl+Z")
    assert (get_canvas_cells(app) == drawn_cells).all() and app.get_prediction() == "1"
    app.press_keys("Ctrl+Shift+Z")
    assert (get_canvas_cells(app) == erased_cells).all()


def test_canvas_accepts_touch_pen_and_eraser_input(app):
    canvas = app.canvas
    touch_device = QTest.createTouchDevice()
    top, bottom = (map_grid_to_canvas(canvas, *point) for point in ONE_STROKES[0])
    QTest.touchEvent(canvas, touch_device, False).press(0, top.toPoint(), canvas).commit()
    QTest.touchEvent(canvas, touch_device, False).move(0, bottom.toPoint(), canvas).commit()
    QTest.touchEvent(canvas, touch_device, False).release(0, bottom.toPoint(), canvas).commit()
    assert app.get_prediction() == "1"
    event_types = QEvent.Type.TabletPress, QEvent.Type.TabletMove, QEvent.Type.TabletRelease
    for pointer_name, prediction in (("Eraser", ""), ("Pen", "1")):
        pointer_type = QPointingDevice.PointerType[pointer_name]
        capability = QInputDevice.Capability.Position
        pen = QPointingDevice(
            "pen", 1, QInputDevice.DeviceType.Stylus, pointer_type, capability, 1, 1
        )
        for event_type, position in zip(event_types, (top, bottom, bottom), strict=True):
            axis_values = (1, 0, 0, 0, 0, 0)  # pressure, x and y tilt, tangential, rotation, z
            input_state = NO_MODIFIER, LEFT_BUTTON, NO_BUTTON
            event = QTabletEvent(event_type, pen, position, position, *axis_values, *input_state)
            QApplication.sendEvent(canvas, event)
        assert app.get_prediction() == prediction


def test_keyboard_draws_and_shifts_without_losing_pixels(app):
    app.press_keys(*["Ctrl+Up"] * 9, *["Shift+Down"] * 18, widget=app.canvas)
    drawn_cells = get_canvas_cells(app)
    assert app.get_prediction() == "1"
    app.press_keys("Right")
    assert (get_canvas_cells(app) == np.roll(drawn_cells, 1, axis=1)).all()
    app.press_keys(*["Up"] * 10, *["Down"] * 10, "Left")
    assert (get_canvas_cells(app) == drawn_cells).all()


def test_samples_are_held_out_and_show_true_label(app):
    train_bitmaps = {bitmap.tobytes() for bitmap in app.controller.dataset.X}
    for criterion in SampleCriterion:
        app.click(app.page.sample_buttons[criterion])
        query = app.controller.query
        query_result = app.controller.query_result
        assert get_canvas_cells(app).any() and query.values.tobytes() not in train_bitmaps
        assert f"Actually {query.true_label}" in app.page.prediction_card.note_label.text()
        assert (
            criterion is not SampleCriterion.NARROW_VOTE
            or len(query_result.prediction.get_tally()) > 1
        )
    assert app.get_prediction() != query.true_label


def test_filled_grid_is_flagged_as_novel(app):
    app.draw_strokes([[(0, y), (32, y)] for y in range(0, 33, 2)])
    assert "Unfamiliar" in app.page.prediction_card.note_label.text()


def test_only_pixel_vectorizer_is_shift_sensitive(app):
    app.draw_strokes(SEVEN_STROKES)
    app.click(app.page.input.features_toggle)
    features = app.page.input.vectorizer_controls
    for vectorizer in VectorizerName:
        app.click(features.vectorizer_buttons.buttons[vectorizer])
        before = features.preview.features.vector
        assert np.array_equal(before, app.controller.query_result.vector)
        app.press_keys("Right", widget=app.canvas)
        has_changed = not np.allclose(before, features.preview.features.vector, atol=0.01)
        assert has_changed == (vectorizer is VectorizerName.PIXELS)


def test_book_button_applies_book_params(app):
    app.type_text(app.settings_bar.k_spin_box, "9")
    app.click(app.page.input.features_toggle)
    app.click(app.page.input.vectorizer_controls.book_toggle)
    assert app.controller.params == KNNParameters(vectorizer=VectorizerName.PIXELS)
    assert app.canvas.pen_width == 5


def test_taught_examples_sync_across_windows_and_persist(launch_app, qtbot):
    first_app = launch_app()
    second_app = launch_app()
    example_count = len(first_app.controller.dataset)
    first_app.draw_strokes(PLUS_STROKES)
    add_labeled_example(first_app, "<b>+")
    assert first_app.controller.query_result.distances[0] == 0
    qtbot.waitUntil(lambda: len(second_app.controller.dataset) == example_count + 1)
    second_app.draw_strokes(PLUS_STROKES)
    second_app.click_menu("<b>+", button=second_app.page.input.teach_button)
    assert second_app.get_prediction() == "<b>+"
    first_app.close()
    second_app.close()
    restarted_app = launch_app()
    restarted_app.draw_strokes(PLUS_STROKES)
    assert restarted_app.get_prediction() == "<b>+"


def test_taught_examples_are_listed_exported_and_removed(app, tmp_path):
    example_count = len(app.controller.dataset)
    app.draw_strokes(PLUS_STROKES)
    add_labeled_example(app, "../x")
    app.click_menu("Taught examples…", button=app.page.input.teach_button)
    gallery = app.panel
    assert len(gallery.example_list.listing) == 1
    app.click(gallery.export_button)
    app.accept_file_dialog(tmp_path / "mine.zip")
    app.click_example(gallery.example_list, 0)
    app.click(gallery.remove_button)
    assert len(app.controller.dataset) == example_count
    assert "../x" not in app.controller.dataset.classes
    app.click(app.find_banner_button("Undo"))
    assert len(app.controller.dataset) == example_count + 1
    app.open_file(tmp_path / "mine.zip")
    assert app.controller.dataset.classes == ("../x",)


@pytest.mark.parametrize("name", ["pendigits", "unipen"])
def test_replayed_strokes_match_cli_predictions(
    app, external_data_directory, name, tmp_path, capsys
):
    with gzip.open(external_data_directory / "drawn" / f"{name}.jsonl.gz", "rt") as lines:
        digits = [json.loads(line) for line in lines][::150]
    predictions = []
    paths = []
    for index, digit in enumerate(digits):
        clear_canvas(app)
        app.draw_strokes(digit["strokes"])
        predictions.append(app.get_prediction())
        paths.append(tmp_path / f"query{index}.txt")
        paths[-1].write_text(app.canvas.property("bitmap"))
    assert cli.main(["classify", "digits", *map(str, paths), "--json"]) == 0
    assert predictions == [
        json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()
    ]
    is_correct = [
        prediction == digit["label"] for prediction, digit in zip(predictions, digits, strict=True)
    ]
    assert np.mean(is_correct) > 0.85


def test_toast_undo_removes_taught_example(app):
    example_count = len(app.controller.dataset)
    app.draw_strokes(SEVEN_STROKES)
    app.click_menu("3", button=app.page.input.teach_button)
    app.click(app.window.messages.toast.undo_button)
    assert len(app.controller.dataset) == example_count
    assert not list(get_data_directory().rglob("*.txt"))
