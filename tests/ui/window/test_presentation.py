"""Tests of presentation mode, the page splitter, the steps overlay and text elision."""

import re

import numpy as np
import pytest
from PySide6.QtCore import QAbstractAnimation, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.state.view import PanelName, Step
from knn_gui.ui.widgets.painting import draw_text
from tests.helpers.driver import drag_mouse
from tests.helpers.rendering import read_pixels, record_painted_texts, start_presentation

NOTE = "Move the query toward the border. Where does the verdict change, and why? " * 3


def find_tool_widgets(app):
    return [widget for widget in app.page.findChildren(QWidget) if widget.property("tools")]


@pytest.mark.parametrize("note", [None, NOTE], ids=["without note", "with note"])
def test_plot_fills_most_of_window_in_presentation(playground, note):
    playground.controller.open_dataset(PRESETS[0].generate_dataset())
    if note:
        playground.add_scene("Three blobs", note)
        playground.press_keys("PgDown")
        assert playground.window.scene_bar.note_label.text() == note.strip()
    start_presentation(playground)
    plot = playground.page.findChild(QWidget, "plot")
    assert playground.window.size().toTuple() == (1280, 720)
    assert plot.visibleRegion().boundingRect() == plot.rect()
    assert plot.width() * plot.height() >= 0.55 * 1280 * 720
    assert playground.window.scene_bar.isVisible() == bool(note)


def test_tools_toggle_in_presentation_and_are_restored_on_exit(playground):
    def get_visibility_states():
        return {
            widget.isVisible()
            for widget in (*find_tool_widgets(playground), playground.page.panel_buttons)
        }

    assert find_tool_widgets(playground) and not playground.window.tools_button.isVisible()
    start_presentation(playground)
    assert get_visibility_states() == {False}
    playground.click(playground.window.tools_button)
    assert get_visibility_states() == {True}
    playground.press_keys("F6", widget=playground.page.findChild(QWidget, "field_0"))
    assert get_visibility_states() == {False} and playground.plot.hasFocus()
    playground.press_keys("T")
    assert get_visibility_states() == {True}
    playground.press_keys("T", "Ctrl+2")
    assert {widget.isVisible() for widget in find_tool_widgets(playground)} == {False}
    playground.press_keys("Escape", "Ctrl+3")
    assert get_visibility_states() == {True}


def test_splitter_drag_respects_minimum_widths(playground):
    page = playground.page
    handle = playground.page.splitter.handle(1)
    initial_width = page.input.width()
    handle_center = QPointF(handle.rect().center())
    drag_mouse(handle, [handle_center, handle_center + QPointF(150, 0)])
    playground.wait_until_idle()
    assert page.input.width() == pytest.approx(initial_width + 150, abs=2)
    assert playground.controller.view.input_fraction == pytest.approx(0.58, abs=0.01)
    drag_mouse(handle, [handle_center, handle_center - QPointF(700, 0)])
    playground.wait_until_idle()
    assert initial_width > page.input.width() >= page.input.minimumSizeHint().width()


def test_steps_connect_query_to_all_points_then_k_nearest(playground):
    plot = playground.plot
    dataset = playground.controller.dataset
    playground.controller.update_view(show_regions=False)
    playground.controller.update_params(k=1)
    playground.controller.set_query_values(np.array([0.3, 0.6]))
    playground.show_panel(PanelName.STEPS)

    def find_connected_examples(step):
        """Return the indices of the examples with a line 70% of the way from the query."""
        playground.click(playground.panel.step_group.buttons[step])
        plot.findChild(QAbstractAnimation).stop()
        pixel_array = read_pixels(plot.grab().toImage())
        probe_points = plot.get_transform().to_pixels(
            0.3 * plot.query_result.query + 0.7 * dataset.X
        )
        return {
            index
            for index, (x, y) in enumerate(probe_points.astype(int))
            if pixel_array[y - 1 : y + 2, x - 1 : x + 2].min() < 205
        }

    assert find_connected_examples(Step.VECTORIZE) == set()
    assert find_connected_examples(Step.MEASURE) == {0, 1, 2, 3}
    with record_painted_texts() as texts:
        find_connected_examples(Step.SORT)
    assert {"1", "2", "3", "4"} <= {
        painted.text for painted in texts if painted.font.bold() and painted.widget is plot
    }
    assert find_connected_examples(Step.KEEP) == {plot.query_result.indices[0]}


@pytest.mark.parametrize("text", ["", "1,234,567.89", "(Dream, 46.4, 3250, 17.8)", "名字12345678"])
def test_draw_text_never_truncates_numbers(qapp, text):
    numbers = set(re.findall(r"[\d.,]*\d", text))
    image = QImage(300, 30, QImage.Format.Format_RGB32)
    with record_painted_texts() as texts, QPainter(image) as painter:
        for available_width in range(-5, 200, 3):
            draw_text(painter, QRectF(0, 0, available_width, 30), text)
    assert texts[-1].text == text
    assert all(set(re.findall(r"[\d.,]*\d", painted.text)) <= numbers for painted in texts)
