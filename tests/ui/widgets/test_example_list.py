"""Example and distance term lists: keyboard navigation, accessible text and rendering."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QPainter
from PySide6.QtTest import QTest

from knn_gui.core.datasets.dataset import Column, Dataset
from knn_gui.core.parameters import Metric, TieRule
from knn_gui.state.view import PanelName
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from tests.helpers.driver import SEVEN_STROKES
from tests.helpers.sample_data import create_bitmap_dataset

LONG_CLASSES = ("Strongly agrees with the proposal", "Strongly agrees with the protest")
LONG_COLUMNS = [f"household_income_before_any_tax_in_{year}" for year in (2019, 2020)]


def open_dataset(app, values, names=(), classes=("a", "b")):
    names = names or [f"x{index}" for index in range(values.shape[1])]
    labels = np.arange(len(values)) % len(classes)
    app.controller.open_dataset(Dataset("test", values, labels, classes, tuple(map(Column, names))))
    app.wait_until_idle()


def get_selected_rows(view):
    return sorted({index.row() for index in view.selectionModel().selectedIndexes()})


def get_accessible_text(view, row, column=0):
    """Return the accessible name and description of the cell at `row` and `column`."""
    interface = QAccessible.queryAccessibleInterface(view)
    center = view.visualRect(view.model().index(row, column)).center()
    child = interface.childAt(*view.viewport().mapToGlobal(center).toTuple())
    return child.text(QAccessible.Text.Name), child.text(QAccessible.Text.Description)


@pytest.fixture
def capture_texts(monkeypatch):
    """A function that repaints a widget and returns the text lines drawn in it."""
    texts = []
    original_draw = QPainter.drawStaticText

    def record_text(painter, left, top, static_text):
        texts.append(static_text.text())
        original_draw(painter, left, top, static_text)

    def capture_widget_texts(widget):
        texts.clear()
        widget.grab()
        assert texts
        return list(texts)

    monkeypatch.setattr(QPainter, "drawStaticText", record_text)
    return capture_widget_texts


@pytest.mark.parametrize(("page", "forward_key"), [("digits", "Right"), ("table", "Down")])
def test_keys_select_neighbors_and_page_keys_change_scene(app, page, forward_key):
    app.draw_strokes(SEVEN_STROKES)
    app.switch_page(page)
    view = app.page.neighbors_panel.neighbor_list.view
    query_result = app.controller.query_result
    app.press_keys("Space", widget=view)
    assert app.controller.selected_index == query_result.indices[0]
    app.press_keys(forward_key, forward_key)
    assert app.controller.selected_index == query_result.indices[2]
    assert get_selected_rows(view) == [2]
    app.press_keys("Ctrl+End")
    assert app.controller.selected_index == query_result.indices[5]
    for name in ("One", "Two"):
        app.add_scene(name, "")
    app.press_keys("PgDown", "PgDown")
    app.press_keys("PgUp", widget=view)
    assert app.document.lesson.active_index == 0
    app.press_keys("PgDown", widget=view)
    assert app.document.lesson.active_index == 1


def test_neighbor_rows_have_accessible_text(app):
    app.draw_strokes(SEVEN_STROKES)
    query_result = app.controller.query_result
    view = app.page.neighbors_panel.neighbor_list.view
    expected_prefix = (
        f"#1 · Example {query_result.indices[0]} · 7 · {query_result.distances[0]:.3f}"
    )
    assert get_accessible_text(view, 0)[0].startswith(expected_prefix)
    assert ["Does not vote" in get_accessible_text(view, row)[0] for row in (2, 3)] == [False, True]
    app.switch_page("table")
    query_result = app.controller.query_result
    view = app.page.neighbors_panel.neighbor_list.view
    miles = query_result.dataset.X[:, 0]
    raw_value = miles[query_result.indices[1]]
    name, description = get_accessible_text(view, 1, 3)
    assert name == f"{raw_value:,.0f} ({(raw_value - miles.min()) / np.ptp(miles):.3f})"
    assert description.startswith(f"#2 · Example {query_result.indices[1]}")


def test_numbers_are_not_elided_and_elided_names_are_distinct(dating, capture_texts):
    values = np.random.default_rng(0).normal(size=(60, 4)) * [1e13, 1e-5, 1e-12, 1]
    values[50:, 3] *= 1e12  # visible only after scrolling
    open_dataset(dating, values, [*LONG_COLUMNS, "tiny", "late"], LONG_CLASSES)
    dating.controller.update_params(k=25)
    explanation_panel = dating.show_panel(PanelName.EXPLANATION)
    texts = capture_texts(explanation_panel.explanation.view)
    for panel in (PanelName.NEIGHBORS, PanelName.DATA):
        panel_widget = dating.show_panel(panel)
        view = panel_widget.table if panel is PanelName.DATA else panel_widget.neighbor_list.view
        for key in ("Ctrl+Home", "Ctrl+End", "Right"):
            dating.press_keys(key, widget=view)
            texts += capture_texts(view)
    elided_texts = {text for text in texts if "…" in text}
    assert all(text.startswith(("Strongly", "house")) for text in elided_texts)
    assert {text.split("…")[-1] for text in elided_texts} == {"proposal", "protest", "2019", "2020"}
    assert f"{values[-1, 3]:,.0f}" in texts


@pytest.mark.parametrize(
    "names",
    [
        ("bill_length_mm_at_capture", "bill_length_mm_at_release", "bill_depth_mm_at_release"),
        [f"measurement_of_{side}_wing_number_{n}" for side in ("left", "right") for n in (1, 2)],
        [f"concentration of particles {n}" for n in (1, 10, 11, 100)],
        ("每年获得的飞行常客里程数上半年", "每年获得的飞行常客里程数下半年"),
    ],
)
def test_elided_names_fit_width_and_are_unique(qapp, names):
    elided_names = [paint.elide_name(name, names, 130) for name in names]
    assert len(set(elided_names)) == len(names)
    assert max(map(paint.measure_text_width, elided_names)) <= 132


@pytest.mark.parametrize("value", [123456789.25, -0.0000123456, 345.678])
def test_number_is_rounded_to_available_width(qapp, value):
    available_width = paint.measure_text_width("-1.2e+05")
    text = paint.fit_number(value, f"{value:.10f}", available_width)
    assert paint.measure_text_width(text) <= available_width + 1
    assert float(text) == pytest.approx(value, rel=0.05)


def test_header_explains_ties_at_kth_neighbor(dating):
    open_dataset(dating, np.repeat([[0.0], [0.0], [1.0]], 2500, axis=0))
    panel = dating.page.neighbors_panel
    assert panel.note_label.text() == "5,000 vote: 4,997 more are as near as #3"
    dating.press_keys("Ctrl+End", widget=panel.neighbor_list.view)
    assert get_selected_rows(panel.neighbor_list.view) == [len(panel.neighbor_list.listing) - 1]
    assert not panel.neighbor_list.listing.is_runner_up(4999)
    dating.controller.update_params(ties=TieRule.BOOK)
    dating.wait_until_idle()
    assert panel.note_label.text() == "Equal distances: the earlier example votes"


def test_last_column_of_wide_table_is_reachable(dating, capture_texts):
    open_dataset(dating, np.random.default_rng(0).normal(size=(20, 500)))
    view = dating.page.neighbors_panel.neighbor_list.view
    dating.press_keys("Space", "End", widget=view)
    assert "x499" in capture_texts(view)
    scroll_position = view.horizontalScrollBar().value()
    dating.controller.select_example(int(dating.controller.query_result.indices[2]))
    dating.wait_until_idle()
    assert get_selected_rows(view) == [2] and view.horizontalScrollBar().value() == scroll_position


def test_distance_term_header_is_not_truncated(dating):
    dating.controller.update_params(metric=Metric.COSINE)
    view = dating.show_panel(PanelName.EXPLANATION).explanation.view
    title = view.model().headerData(4, Qt.Orientation.Horizontal)
    assert title == "Half the squared difference of unit vectors"
    assert view.columnWidth(4) >= paint.measure_text_width(title)
    assert view.horizontalScrollBar().maximum() == 0


def test_explanation_uses_no_class_colors(app):
    app.draw_strokes(SEVEN_STROKES)
    image = app.show_panel(PanelName.EXPLANATION).explanation.view.grab().toImage()
    pixels = set(np.frombuffer(image.constBits(), np.uint32).tolist())
    colors = {f"#{pixel & 0xFFFFFF:06x}" for pixel in pixels}
    assert get_theme().colors.text in colors
    assert not colors & set(get_theme().colors.classes)


def test_card_image_updates_after_dataset_change(app):
    app.draw_strokes(SEVEN_STROKES)
    digits = app.controller.dataset
    view = app.show_panel(PanelName.DATA).example_list.view
    images = []
    for start_index in (0, 1, 0):
        app.controller.open_dataset(digits.take(np.arange(start_index, start_index + 20)))
        app.wait_until_idle()
        images.append(view.viewport().grab(view.visualRect(view.model().index(1))).toImage())
    assert images[0] == images[2] != images[1]


def test_undo_restores_removed_example_to_original_dataset(app):
    app.draw_strokes(SEVEN_STROKES)
    digits = app.controller.dataset
    app.click_menu("7", button=app.page.input.teach_button)
    app.click_menu("Taught examples…", button=app.page.input.teach_button)
    app.click_example(app.panel.example_list, 0)
    app.click(app.panel.remove_button)
    undo_button = app.find_banner_button("Undo")
    app.controller.open_dataset(create_bitmap_dataset("ab" * 10))
    QTest.mouseClick(undo_button, Qt.MouseButton.LeftButton)
    app.wait_until_idle()
    assert len(app.controller.dataset) == 20
    app.controller.open_dataset(digits)
    app.wait_until_idle()
    assert len(app.controller.dataset) == len(digits) + 1
