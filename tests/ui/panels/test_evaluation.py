import csv
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.core.model_selection.splits import get_default_split
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export import results
from knn_gui.io.export.split import export_split
from knn_gui.state.view import ChartType, PanelName
from knn_gui.ui.theme import GAP, get_theme
from tests.helpers.driver import LEFT_BUTTON, SEVEN_STROKES, drag_mouse, map_grid_to_canvas


def run_evaluation(app, method=None):
    panel = app.show_panel(PanelName.EVALUATION)
    if method:
        app.click(panel.split_button)
        app.select_option(panel.split_bar.method_box, method)
    app.click(panel.run_button)
    return panel


def test_evaluation_is_reported_and_best_k_is_applied(dating):
    panel = run_evaluation(dating)
    result = panel.results_widget.result.fold_predictions
    assert result.ks == tuple(range(1, 26)) and len(result.compute_fold_error_rates()) == 10
    assert (
        f"Validation at k = 3: {result.sum_losses()[2]} errors in 1,000"
        in panel.results_widget.summary_label.text()
    )
    dating.click(panel.results_widget.best_k_button)
    assert dating.settings_bar.k_spin_box.value() == 1 + result.sum_losses().argmin()
    curve = panel.results_widget.validation_chart
    dating.click(curve, QPointF(curve.width() - 20, 60))
    assert dating.settings_bar.k_spin_box.value() == 25


def test_curve_extends_to_train_size_and_shows_underfitting(dating):
    dating.click_check_box(dating.show_panel(PanelName.EVALUATION).results_widget.large_k_check_box)
    result = run_evaluation(dating, "Hold-out").results_widget.result.fold_predictions
    assert result.ks[-1] == 900
    assert result.sum_losses()[-1] > 4 * result.sum_losses()[:25].max()


def test_confusion_cell_example_reproduces_misclassification(dating):
    results_widget = run_evaluation(dating).results_widget
    dating.click_table_cell(results_widget.matrix, 0, 1)
    assert (
        len(results_widget.example_list.listing)
        == results_widget.result.fold_predictions.score(3).confusion_matrix[0, 1]
        > 0
    )
    for position in range(3):
        index = results_widget.example_list.listing.get_index(position)
        dating.click_example(results_widget.example_list, position)
        assert dating.get_prediction() == "In large doses"
        assert dating.page.prediction_card.note_label.text().startswith("✗ Actually Didn't like")
        assert index not in dating.controller.query_result.indices
        dating.show_panel(PanelName.EVALUATION)


def test_validation_follows_params_and_overlays_saved_curves(dating):
    panel = dating.show_panel(PanelName.EVALUATION)
    results_widget = panel.results_widget
    first_errors = panel.results_widget.validation_chart.lines[0].ys
    assert results_widget.result.test is None and not results_widget.runs_button.isVisible()
    dating.click(results_widget.save_run_button)
    dating.click(dating.settings_bar.advanced_toggle)
    dating.select_option(dating.settings_bar.metric_combo, "Chebyshev")  # steps through Manhattan
    current_line, saved_line = results_widget.validation_chart.lines
    assert (current_line.name, saved_line.name) == ("Now: Chebyshev", "Euclidean")
    assert np.array_equal(saved_line.ys, first_errors)
    assert not np.array_equal(current_line.ys, first_errors)
    dating.click_menu("Euclidean", button=results_widget.runs_button)
    assert [line.name for line in results_widget.validation_chart.lines] == [
        "Validation error",
        "Training error",
    ]


def test_held_out_set_is_scored_on_request_and_reset_on_params_change(dating):
    panel = dating.show_panel(PanelName.EVALUATION)
    dating.click(panel.split_button)
    dating.select_option(panel.split_bar.method_box, "Hold-out")
    results_widget = panel.results_widget
    assert results_widget.result.test is None and results_widget.summary_label.text().startswith(
        "Validation"
    )
    test_indices = results_widget.result.partition.folds[0].test_indices
    assert set(results_widget.result.fold_predictions.indices).isdisjoint(test_indices)
    dating.click(panel.run_button)
    dating.type_text(dating.settings_bar.k_spin_box, "7")
    assert results_widget.summary_label.text().startswith("Test at k = 7")
    dating.click(dating.settings_bar.advanced_toggle)
    dating.select_option(dating.settings_bar.metric_combo, "Manhattan")
    assert results_widget.result.test is None and results_widget.summary_label.text().startswith(
        "Validation"
    )


def test_slow_validation_is_deferred_and_curve_marked_outdated(dating):
    panel = dating.show_panel(PanelName.EVALUATION)
    dating.click(panel.split_button)
    before = panel.results_widget.result
    panel.split_bar.folds_spin_box.setValue(900)
    dating.wait_until_idle()
    assert panel.results_widget.result is before and "Outdated" in panel.status_label.text()
    assert panel.validate_button.isVisible()


def test_ablation_finds_useless_feature_and_learning_curve_decreases(dating):
    panel = dating.show_panel(PanelName.EVALUATION)
    dating.click(panel.chart_buttons.buttons[ChartType.COLUMNS])
    all_features_bar, *_, last_bar = panel.results_widget.ablation_chart.bars
    assert last_bar.name == "Without Ice cream" and last_bar.error < all_features_bar.error + 0.01
    dating.click(panel.chart_buttons.buttons[ChartType.LEARNING])
    errors = panel.results_widget.learning_chart.lines[0].ys
    assert errors[0] > 3 * errors[-1] and errors[-1] == all_features_bar.error


def test_threshold_updates_matrix_and_roc_without_new_search(playground):
    playground.click_menu("Noisy labels", button=playground.page.input.presets_button)
    panel = playground.show_panel(PanelName.EVALUATION)
    playground.click(panel.show_input_button)
    results_widget = panel.results_widget
    assert results_widget.validation_chart.lines[-1].name.startswith("Bayes error")
    assert playground.plot.isVisible()
    drag_mouse(
        results_widget.validation_chart,
        [results_widget.validation_chart.get_transform().to_point(k, 0.1) for k in (2, 6, 9)],
    )
    assert playground.settings_bar.k_spin_box.value() == 9
    playground.click(panel.chart_buttons.buttons[ChartType.THRESHOLD])
    before = results_widget.roc_chart.marked_point
    votes = results_widget.result.validation.votes
    playground.press_keys("Home", widget=results_widget.threshold_bar.slider)
    assert playground.controller.params.threshold == 0.01
    assert results_widget.result.validation.votes is votes
    assert (
        results_widget.roc_chart.marked_point[0] > before[0] and results_widget.matrix.isVisible()
    )
    fold_predictions = cross_validate(
        results_widget.result.dataset,
        playground.controller.params,
        results_widget.result.split,
        [9],
    )
    confusion = fold_predictions.compute_confusion_matrix(9)
    assert results_widget.roc_chart.marked_point == tuple(
        confusion[:2, 1] / confusion[:2].sum(axis=1)
    )
    assert results_widget.matrix.model().index(0, 1).data() == str(confusion[0, 1])


def test_scene_restores_split_chart_and_test_result(launch_app, tmp_path):
    app = launch_app()
    app.switch_page("table")
    panel = run_evaluation(app, "Hold-out")
    app.type_text(panel.split_bar.seed_spin_box, "4")
    app.click(panel.run_button)
    app.click(panel.chart_buttons.buttons[ChartType.COLUMNS])
    test_status = panel.status_label.text()
    bars = panel.results_widget.ablation_chart.bars
    app.add_scene("Tested", "")
    app.select_option(panel.split_bar.method_box, "Cross-validation")
    app.press_keys("Ctrl+S")
    app.accept_file_dialog(tmp_path / "a.knn")
    app.close()
    app = launch_app()
    app.open_file(tmp_path / "a.knn")
    app.press_keys("PgDown")
    assert app.panel.status_label.text() == test_status
    assert test_status.startswith("Test of the chosen k")
    assert app.panel.results_widget.ablation_chart.isVisible()
    assert app.panel.results_widget.ablation_chart.bars == bars


@pytest.fixture
def regression_app(app, tmp_path):
    rows = np.random.default_rng(0).random((60, 2)).round(3).tolist()
    lines = [f"{a},{b},{1000 * a + 50 * b:.2f}" for a, b in rows]
    (tmp_path / "a&b.csv").write_text("\n".join(["<script>x</script>,age,price", *lines]))
    app.open_table(tmp_path / "a&b.csv")
    return app


def test_regression_lists_and_exports_largest_residuals(regression_app, tmp_path):
    results_widget = run_evaluation(regression_app).results_widget
    fold_predictions = results_widget.result.fold_predictions
    assert (
        "RMSE" in results_widget.summary_label.text()
        and "R²" in results_widget.baseline_label.text()
    )
    assert (
        results_widget.error_analysis.prediction_chart.isVisible()
        and not results_widget.matrix.isVisible()
    )
    worst_index = np.abs(fold_predictions.get_predictions(3) - fold_predictions.y_true).argmax()
    results.write_confusion_matrix(tmp_path / "out.csv", results_widget.result, 3)
    rows = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, encoding="utf-8-sig")
    assert np.abs(rows[:, 1] - rows[:, 2]).argmax() == fold_predictions.indices[worst_index]
    regression_app.click_example(results_widget.example_list, 0)
    assert regression_app.controller.query_result.prediction.value == pytest.approx(
        fold_predictions.get_predictions(3)[worst_index]
    )


def test_html_report_is_self_contained_and_escapes_user_text(regression_app, tmp_path):
    panel = run_evaluation(regression_app)
    regression_app.click(panel.chart_buttons.buttons[ChartType.COLUMNS])
    evaluation = regression_app.document.evaluations[regression_app.document.active_page]
    regression_app.click_menu("File", "Export", "Report as HTML…")
    regression_app.accept_file_dialog(tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text("utf-8")
    assert "<script" not in html and "&lt;script&gt;x" in html and "a&amp;b" in html
    assert f"{evaluation.result.selection.test_score.rmse:.4g}" in html
    sources = re.findall(r'src="([^"]*)"', html)
    svg_images = [b64decode(uri.removeprefix("data:image/svg+xml;base64,")) for uri in sources]
    texts = ["".join(ElementTree.fromstring(svg).itertext()) for svg in svg_images]
    assert len(texts) == 4 and "Training RMSE" in texts[1] and "<script>x" in texts[2]


def test_drawing_works_during_evaluation_and_cancel_discards_result(app):
    panel = app.show_panel(PanelName.EVALUATION)
    app.click(panel.split_button)
    app.select_option(panel.split_bar.method_box, "Cross-validation")
    app.type_text(panel.split_bar.folds_spin_box, "500")
    QTest.mouseClick(panel.run_button, LEFT_BUTTON)
    QTest.mouseClick(app.page.panel_buttons.buttons[PanelName.NEIGHBORS], LEFT_BUTTON)
    drag_mouse(app.canvas, [map_grid_to_canvas(app.canvas, *point) for point in SEVEN_STROKES[0]])
    assert app.get_prediction() == "7"
    QTest.mouseClick(app.page.panel_buttons.buttons[PanelName.EVALUATION], LEFT_BUTTON)
    assert panel.run_button.text() == "Cancel"
    app.click(panel.run_button)
    assert panel.run_button.text() == "Test" and panel.results_widget.result is None


def test_separate_test_file_is_scored_and_exported_as_csv(dating, tmp_path):
    (tmp_path / "test.txt").write_text("9000\t3\t1\tsmallDoses\n35000\t10\t1\tsmallDoses\n")
    panel = run_evaluation(dating, "Test set")
    dating.accept_file_dialog(tmp_path / "test.txt")
    dating.click(panel.run_button)
    assert "1 error in 2" in panel.results_widget.summary_label.text()
    tables = {}
    for name in ("Error for each k", "Confusion matrix or predictions", "Neighbors"):
        dating.click_menu("File", "Export", f"{name} as CSV…")
        dating.accept_file_dialog(tmp_path / name)
        text = (tmp_path / f"{name}.csv").read_text("utf-8-sig")
        tables[name] = list(csv.DictReader(text.splitlines()))
    assert tables["Error for each k"][2]["error_rate"] == "0.5"
    assert tables["Confusion matrix or predictions"][2]["largeDoses"] == "1"
    distances = [float(row["distance"]) for row in tables["Neighbors"]]
    assert distances == dating.controller.query_result.distances[:3].tolist()


def test_misclassified_example_is_listed_with_prediction(dating):
    results_widget = run_evaluation(dating).results_widget
    dating.click_table_cell(results_widget.matrix, 0, 1)
    assert results_widget.example_list.listing.get_style(0).name == "Didn't like"
    assert results_widget.example_list.listing.get_annotation(0) == "In large doses"


def test_enter_runs_test_and_reports_k_above_train_size(playground):
    playground.press_keys("Ctrl+]", "Ctrl+7", "Return")
    assert "too few training examples for k = 4" in playground.panel.status_label.text()


def test_k_is_selected_on_validation_set_then_tested(dating):
    results_widget = run_evaluation(dating, "Hold-out").results_widget
    validation, training = results_widget.validation_chart.lines
    assert (validation.name, training.name) == ("Validation error", "Training error")
    fold_predictions = results_widget.result.fold_predictions
    selection = results_widget.result.selection
    assert not {*selection.validation.indices} & {*fold_predictions.indices}
    dating.click(results_widget.best_k_button)
    k = dating.settings_bar.k_spin_box.value()
    score = fold_predictions.score(k)
    assert k == 1 + validation.ys.argmin()
    assert results_widget.summary_label.text().startswith(
        f"Test at k = {k}: {score.error_count} error"
    )
    assert f"{score.error_count} error" in dating.panel.status_label.text()
    assert f"baseline {score.baseline_error_rate:.1%}" in results_widget.baseline_label.text()


def test_split_diagram_shows_three_subsets_and_follows_seed(dating):
    panel = run_evaluation(dating, "Hold-out")
    diagram = panel.diagram
    before = diagram.grab().toImage()
    first_bar_y = get_theme().line_height + 2
    width = diagram.width() // 2 - GAP
    lightness_values = [
        before.pixelColor(int(width * x), first_bar_y).lightness() for x in (0.5, 0.09, 0.95)
    ]
    assert lightness_values in (
        sorted({*lightness_values}),
        sorted({*lightness_values}, reverse=True),
    )
    dating.type_text(panel.split_bar.seed_spin_box, "7")
    dating.click(panel.run_button)
    assert diagram.grab().toImage() != before and "Seed 7" in panel.split_button.text()


def test_duplicates_and_single_class_are_reported(app, tmp_path):
    rows = [f"{x * x},{x**3 % 101},a" for x in range(20)]
    (tmp_path / "a.csv").write_text("\n".join(["x,y,label", *rows, *rows]))
    app.open_table(tmp_path / "a.csv")
    notes = run_evaluation(app).notes_label
    assert notes.isVisible() and "only one class" in notes.text()
    assert "20 examples are copies" in notes.text()


def test_taught_test_example_remains_misclassified_in_evaluation(app, tmp_path):
    digits = load_builtin("digits").test
    small_dataset = replace(
        digits.take(np.arange(0, 1000, 25)), test=digits.take(np.arange(1, 1000, 25))
    )
    export_split(tmp_path / "few.zip", small_dataset, get_default_split(small_dataset))
    app.open_file(tmp_path / "few.zip")
    app.type_text(app.settings_bar.k_spin_box, "1")
    results_widget = run_evaluation(app).results_widget
    before = results_widget.summary_label.text()
    app.click_example(results_widget.example_list, 0)
    true_label = app.controller.query.true_label
    prediction = app.get_prediction()
    app.click_menu(true_label, button=app.page.input.teach_button)
    assert app.get_prediction() == true_label != prediction
    assert "that you added is left out" in run_evaluation(app).notes_label.text()
    assert results_widget.summary_label.text() == before
    app.click_example(results_widget.example_list, 0)
    assert app.get_prediction() == prediction
    app.click(app.page.sample_buttons[SampleCriterion.MISCLASSIFIED])
    assert app.controller.query.held_out == (40,)
