from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QStyleOptionComboBox

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.core.parameters import Metric, ScalingMethod, Weighting
from knn_gui.io.formatting import format_number
from knn_gui.io.limits import MAX_COLUMNS
from knn_gui.state.view import PanelName
from knn_gui.ui.class_styles import get_class_styles, get_value_style
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.images import to_rgb_array
from tests.helpers.driver import drag_mouse, wait_until
from tests.helpers.rendering import read_pixels


def fill_form(app, *texts):
    for column_index, text in enumerate(texts):
        app.type_text(column_index, text)


def find_reference_neighbors(rows, query, k=3):
    distances = np.sqrt((((rows - query) / np.ptp(rows, axis=0)) ** 2).sum(axis=1))
    return np.argsort(distances, kind="stable")[:k].tolist()


@pytest.mark.parametrize(
    ("profile", "prediction"),
    [
        (("10000", "3", "0.5"), "In small doses"),
        (("35000", "10.5", "1"), "In large doses"),
        (("72000", "10", "0.2"), "Didn't like"),
    ],
)
def test_typed_query_is_predicted_with_display_label(dating, profile, prediction):
    fill_form(dating, *profile)
    assert dating.get_prediction() == prediction
    expected = find_reference_neighbors(dating.controller.dataset.X, np.array(profile, dtype=float))
    assert dating.page.neighbors_panel.neighbor_list.listing.indices[:3].tolist() == expected


def test_form_parses_thousands_separator_and_decimal_comma(dating):
    fill_form(dating, "40,920", "5,1", "0.004")
    assert dating.controller.query.values.tolist() == [40920, 5.1, 0.004]
    assert "read as 40920" in dating.page.input.message_label.text()


def test_out_of_range_value_is_flagged_and_kept(dating):
    fill_form(dating, "900000")
    assert dating.controller.query.values[0] == 900000
    assert dating.page.input.form.binding.fields[0].line_edit.property("role") == "warning"
    assert "outside" in dating.page.input.message_label.text()
    assert "Unfamiliar" in dating.page.prediction_card.note_label.text()
    assert dating.plot.get_transform().high[0] > 900000


def test_non_numeric_input_clears_prediction_until_corrected(dating):
    fill_form(dating, "lots", "4")
    assert dating.get_prediction() == ""
    assert dating.page.input.form.binding.fields[0].line_edit.property("role") == "danger"
    fill_form(dating, "9000")
    assert dating.get_prediction() == "In small doses"


def test_blank_field_or_check_box_excludes_column(dating):
    rows = dating.controller.dataset.X
    fill_form(dating, "30000", "7", "")
    expected_indices = dating.controller.query_result.indices[:3].tolist()
    assert expected_indices == find_reference_neighbors(rows[:, :2], np.array([30000, 7]))
    fill_form(dating, "30000", "7", "1.6")
    dating.click_check_box(dating.page.input.form.check_boxes[2])
    assert dating.controller.query_result.indices[:3].tolist() == expected_indices
    # With two active columns, both column ranges span the same number of pixels.
    origin, corner = (
        dating.plot.get_transform().to_point(*end) for end in ((0, 0), np.ptp(rows, axis=0)[:2])
    )
    assert corner.x() - origin.x() == pytest.approx(origin.y() - corner.y())


def test_slider_and_plot_drag_update_form(dating):
    miles, gaming, ice_cream = dating.page.input.form.binding.fields
    dating.press_keys("End", widget=ice_cream.slider)
    assert float(ice_cream.line_edit.text()) == dating.controller.dataset.column_ranges[2, 1]
    transform = dating.plot.get_transform()
    drag_mouse(dating.plot, [transform.to_point(50000, 3), transform.to_point(35000, 11)])
    assert float(miles.line_edit.text()) == pytest.approx(35000, abs=200)
    assert float(gaming.line_edit.text()) == pytest.approx(11, abs=0.1)
    assert dating.get_prediction() == "In large doses"


def test_plot_names_hidden_column_fades_points_and_zooms(dating):
    assert "Ice cream" in dating.page.input.plot_note.text()
    points = dating.controller.result.points
    query = dating.controller.query.values
    distances = np.abs(dating.controller.dataset.X[points.indices, 2] - query[2])
    assert (np.diff(points.proximity[np.argsort(distances)]) <= 1e-9).all()
    assert points.proximity.min() < 0.1
    full_span = dating.plot.get_transform().span
    dating.click(dating.page.input.zoom_toggle)
    assert (dating.plot.get_transform().span < full_span / 2).all()
    dating.select_option(dating.page.input.axis_combos[1], "Ice cream")
    assert dating.controller.axes[1] == 2
    dating.click(dating.page.input.regions_toggle)
    assert "slice at" in dating.page.input.regions_note.text()


def test_each_control_updates_its_parameter(dating):
    dating.click(dating.settings_bar.advanced_toggle)
    dating.type_text(dating.settings_bar.k_spin_box, "400")
    dating.select_option(dating.settings_bar.metric_combo, "Chebyshev")
    dating.select_option(dating.settings_bar.weights_combo, "By 1/distance")
    dating.select_option(dating.page.input.scaling_combo, "Standardized")
    params = dating.controller.query_result.params
    assert (params.k, params.metric) == (400, Metric.CHEBYSHEV)
    assert (params.weights, params.scale) == (Weighting.DISTANCE, ScalingMethod.STANDARD)
    assert len(dating.page.neighbors_panel.neighbor_list.listing) == 403


def test_sampled_example_is_excluded_from_neighbors(dating):
    dating.click(dating.page.sample_buttons[SampleCriterion.MISCLASSIFIED])
    query = dating.controller.query
    query_result = dating.controller.query_result
    assert query_result.prediction.label != query.true_label and query_result.distances[0] > 0
    dating.click(dating.page.neighbors_panel.restore_button)
    assert dating.controller.query_result.distances[0] == 0


def test_rows_are_added_sorted_relabeled_removed_and_restored(dating):
    fill_form(dating, "200000", "1", "1")
    dating.click_menu("In large doses", button=dating.page.input.add_button)
    browser = dating.show_panel(PanelName.DATA)
    header = browser.table.horizontalHeader()
    for _ in range(2):
        dating.click(header.viewport(), QPointF(header.sectionViewportPosition(2) + 20, 8))
    assert browser.table.model().index(0, 2).data() == "200,000"
    dating.click_table_cell(browser.table, 0, 2)
    dating.click_menu("Didn't like", button=browser.relabel_button)
    assert dating.controller.dataset.get_label(1000) == "didntLike"
    dating.click_table_cell(browser.table, 0, 2)
    dating.press_keys("Delete", widget=browser.table)
    assert len(dating.controller.dataset) == 1000
    assert dating.controller.dataset.column_ranges[0, 1] < 200000
    dating.press_keys("Ctrl+Z")
    assert len(dating.controller.dataset) == 1001


def test_typing_after_page_switch_replaces_first_value(app):
    app.press_keys("Ctrl+2", "4", "0", "0")
    assert app.controller.query.values[0] == 400


def test_plot_range_resets_after_outlier_is_corrected(dating):
    original_span = dating.plot.get_transform().span[0]
    dating.type_text(0, "4000031505")
    assert dating.plot.get_transform().span[0] > 4e9
    dating.type_text(0, "30000")
    assert dating.plot.get_transform().span[0] == original_span


def test_legend_lists_classes_while_prediction_is_hidden(dating):
    dating.press_keys("F2")
    legend = dating.page.input.legend
    assert legend.isVisible() and "In small doses" in legend.accessibleDescription()


def get_pixel_color(slider, x_fraction):
    image = slider.grab().toImage()
    return image.pixelColor(round(x_fraction * image.width()), image.height() // 2)


def test_tracks_show_predictions_and_counterfactual_is_applied(dating):
    fill_form(dating, "35000", "10.5", "1")
    page = dating.page.input
    styles = get_class_styles(dating.controller.dataset)
    colors = {style.name: style.color for style in styles}
    miles = page.form.binding.fields[0].slider
    assert get_pixel_color(miles, 0.5) == colors["In large doses"]
    assert get_pixel_color(miles, 0.9) == colors["Didn't like"]
    counterfactual_text = page.message_label.text()
    before = dating.controller.query.values
    dating.click(page.counterfactual_button)
    changes = dating.controller.query.values - before
    (change,) = changes[changes != 0]
    assert dating.get_prediction() != "In large doses"
    assert counterfactual_text.endswith(
        f" by {format_number(abs(change))}, and it is {dating.get_prediction()}."
    )
    dating.press_keys("Ctrl+Z", widget=dating.plot)
    assert dating.get_prediction() == "In large doses"


def test_hidden_prediction_hides_tracks_and_counterfactual(dating):
    page = dating.page.input
    counterfactual_text = dating.page.input.message_label.text()
    dating.press_keys("F2")
    dating.type_text(0, "31505")
    assert not page.counterfactual_button.isVisible() and "it is" not in page.message_label.text()
    assert (
        get_pixel_color(page.form.binding.fields[0].slider, 0.9).name() == get_theme().colors.line
    )
    dating.press_keys("F2")
    assert (
        page.counterfactual_button.isVisible() and page.message_label.text() == counterfactual_text
    )


def add_noise(app, key="End"):
    app.click(app.page.input.noise_toggle)
    app.press_keys(key, widget=app.page.input.noise_slider.slider)


def test_noise_columns_affect_prediction_but_not_dataset(dating, tmp_path):
    original_dataset = dating.controller.dataset
    histogram = dating.page.input.histogram
    original_indices = dating.controller.query_result.indices.tolist()
    add_noise(dating)
    query_result = dating.controller.query_result
    assert len(query_result.query) == 103
    assert query_result.indices[:3].tolist() == find_reference_neighbors(
        query_result.dataset.X, query_result.query
    )
    ratio = query_result.distances[0] / dating.controller.histogram.value.max_distance
    assert ratio > 0.6 and f" {ratio:.0%} as far" in histogram.accessibleDescription()
    pixels = read_pixels(histogram.grab().toImage())
    bar_heights = (pixels == to_rgb_array(get_theme().colors.muted)).all(axis=2).mean(axis=0)
    assert bar_heights.max() > 0.3
    assert 0.75 < bar_heights.argmax() / len(bar_heights) < 0.95
    assert bar_heights[: len(bar_heights) // 2].max() < 0.15
    assert dating.controller.dataset is original_dataset and not dating.document.is_modified
    dating.click_menu("File", "Export", "The table as CSV…")
    dating.accept_file_dialog(tmp_path / "table.csv")
    assert {line.count(",") for line in (tmp_path / "table.csv").read_text().splitlines()} == {3}
    dating.click(dating.page.input.noise_toggle)
    assert dating.controller.query_result.indices.tolist() == original_indices


def test_rows_are_pasted_and_added_with_noise_columns(dating):
    add_noise(dating, "Right")
    QApplication.clipboard().setText("40000\t8\t1.5")
    dating.press_keys("Ctrl+V")
    assert dating.controller.query_result.query[:3].tolist() == [40000, 8, 1.5]
    dating.click_menu("In large doses", button=dating.page.input.add_button)
    assert dating.controller.dataset.X.shape == (1001, 3)
    assert dating.controller.query_result.dataset.X.shape == (1001, 4)
    assert dating.controller.axes == (0, 1)


def test_misclassified_query_with_noise_is_restored_from_lesson(dating, tmp_path):
    add_noise(dating)
    dating.click(dating.page.sample_buttons[SampleCriterion.MISCLASSIFIED])
    before = dating.controller.query_result
    assert before.prediction.label != dating.controller.query.true_label
    assert np.array_equal(before.query, before.dataset.X[dating.controller.query.held_out[0]])
    dating.press_keys("Ctrl+S")
    dating.accept_file_dialog(tmp_path / "noise.knn")
    dating.click(dating.page.input.noise_toggle)
    dating.open_file(tmp_path / "noise.knn")
    assert len(dating.controller.dataset.columns) == 3
    assert np.array_equal(dating.controller.query_result.distances, before.distances)


def create_dataset(rows, labels, names):
    return Dataset("generated", rows, labels, ("a", "b"), tuple(map(Column, names)))


def test_noise_columns_are_capped_and_reset_with_new_table(app):
    """Use the controller without showing its page, whose form would be slow to build."""
    controller = app.document.table
    column_count = MAX_COLUMNS - 4
    notices = []
    controller.start()
    controller.update_view("table", noise_column_count=10)
    controller.open_dataset(
        create_dataset(np.ones((2, column_count)), np.arange(2), map(str, range(column_count)))
    )
    assert controller.model_dataset is controller.dataset
    assert controller.view.table.noise_column_count == 0
    controller.toast_requested.connect(notices.append)
    controller.set_noise_column_count(100)
    app.wait_until_idle()
    assert "stop at 4" in notices[0] and controller.view.table.noise_column_count == 4
    assert len(controller.model_dataset.columns) == MAX_COLUMNS


@pytest.fixture
def wide_table_app(dating):
    """A driver showing 30 columns with a common name prefix. Columns 7 and 22 set the class."""
    rows = np.random.default_rng(0).uniform(-1e5, 1e5, (200, 30))
    names = [f"average_monthly_household_consumption_in_region_{n}" for n in range(30)]
    dating.controller.open_dataset(
        create_dataset(rows, (rows[:, 7] > rows[:, 22]).astype(int), names)
    )
    dating.wait_until_idle()
    return dating


def test_long_form_shows_complete_rows_and_remaining_count(wide_table_app):
    page = wide_table_app.page.input

    def get_visible_rows():
        edits = [field.line_edit for field in page.form.binding.fields]
        heights = [edit.visibleRegion().boundingRect().height() for edit in edits]
        assert set(heights) == {0, edits[0].height()}
        return np.flatnonzero(heights).tolist()

    assert get_visible_rows() == [0, 1, 2, 3]
    assert page.form_bar.scroll_button.text() == "26 more below"
    wide_table_app.click(page.form_bar.scroll_button)
    assert get_visible_rows() == [4, 5, 6, 7]
    assert page.form_bar.scroll_button.text() == "22 more below"
    assert page.plot.height() > 230


def test_all_columns_can_be_disabled_and_enabled(wide_table_app):
    page = wide_table_app.page.input
    wide_table_app.click(page.form_bar.disable_all_button)
    assert wide_table_app.get_prediction() == ""
    assert not any(check_box.isChecked() for check_box in page.form.check_boxes)
    wide_table_app.click_check_box(page.form.check_boxes[1])
    assert wide_table_app.controller.query_result.model.preprocessor.active_columns.tolist() == [1]
    wide_table_app.click(page.form_bar.enable_all_button)
    assert len(wide_table_app.controller.query_result.model.preprocessor.active_columns) == 30


def test_table_opens_on_best_axes_and_elides_text_safely(wide_table_app):
    page = wide_table_app.page.input
    query = wide_table_app.controller.query.values
    assert wide_table_app.controller.axes == (7, 22)
    option = QStyleOptionComboBox()
    page.axis_combos[1].initStyleOption(option)
    assert option.currentText.endswith("…22")
    edit = page.form.binding.fields[0].line_edit
    assert edit.fontMetrics().horizontalAdvance(edit.text()) < edit.width() - 14
    assert float(edit.text()) == pytest.approx(query[0], rel=1e-3)
    wide_table_app.click(page.regions_toggle)
    assert f"0 = {format_number(query[0])}" in page.regions_note.get_displayed_text()
    assert page.regions_note.get_displayed_text().endswith(" more.")
    wide_table_app.type_text(13, "123456789")
    assert "13: 123,456,789 is outside" in page.message_label.get_displayed_text()
    page.message_label.resize(100, page.message_label.height())
    displayed_text = page.message_label.get_displayed_text()
    assert displayed_text.endswith("…") and "123" not in displayed_text.replace("123,456,789", "")
    assert wide_table_app.controller.query.values[0] == query[0]


def test_regression_tracks_use_color_scale_and_value_can_be_added(dating):
    rows = np.random.default_rng(0).random((200, 3))
    prices = replace(
        create_dataset(rows, 100 * rows[:, 2], "abc"), classes=(), task=Task.REGRESSION
    )
    dating.controller.open_dataset(prices)
    dating.wait_until_idle()
    page = dating.page.input
    slider = page.form.binding.fields[2].slider
    track = dating.controller.feature_sweep.value.predictions_by_column[2]
    assert track[0] < 20 and track[-1] > 80 and 2 in dating.controller.axes
    assert get_pixel_color(slider, 0.03) == get_value_style(prices, track[0]).color
    assert get_pixel_color(slider, 0.97) == get_value_style(prices, track[-1]).color
    assert not page.counterfactual_button.isVisible()
    dating.click_menu("A value…", button=page.add_button)
    dating.find_dialog().setTextValue("12.5")
    dating.find_dialog().accept()
    assert dating.controller.dataset.y[200] == 12.5


def test_slider_change_dims_other_tracks_until_recomputed(dating):
    page = dating.page.input
    sweep = dating.controller.feature_sweep
    miles, gaming, _ = (field.slider for field in page.form.binding.fields)
    before = get_pixel_color(miles, 0.95), get_pixel_color(gaming, 0.95)
    observations = []

    def record_colors():
        colors = get_pixel_color(miles, 0.95), get_pixel_color(gaming, 0.95)
        observations.append((colors, page.counterfactual_button.isVisible()))

    sweep.changed.connect(record_colors)
    dating.press_keys("Right", widget=miles)
    ((active_color, inactive_color), was_button_visible), (_, is_button_visible) = observations
    assert active_color == before[0] and inactive_color.lightness() > before[1].lightness()
    assert is_button_visible and not was_button_visible


def test_evaluation_error_increases_with_noise_columns(dating):
    evaluation = dating.document.evaluations[dating.document.active_page]

    def get_error_rate():
        dating.show_panel(PanelName.EVALUATION)
        wait_until(
            lambda: (
                evaluation.result and evaluation.result.dataset is dating.controller.model_dataset
            )
        )
        return evaluation.result.validation.score(3).error_rate

    noiseless_error = get_error_rate()
    dating.show_panel(PanelName.NEIGHBORS)
    add_noise(dating)
    assert get_error_rate() > noiseless_error + 0.2
