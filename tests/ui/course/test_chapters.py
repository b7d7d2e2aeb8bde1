"""Solves every course chapter through the UI, and checks its numbers against scikit-learn."""

import gc
import re
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.core.datasets.generators import get_bayes_error
from knn_gui.core.parameters import ScalingMethod
from knn_gui.io.formatting import format_percent
from tests.helpers.course_driver import CourseDriver
from tests.helpers.driver import ONE_STROKES, SEVEN_STROKES, wait_until


@pytest.fixture
def course(app):
    return CourseDriver(app)


def compute_validation_error(app, k=None):
    """Return scikit-learn's formatted error rate or RMSE on the app's current folds."""
    y_pred, y_true = predict_with_sklearn(app, k)
    if not app.controller.dataset.classes:
        return f"{np.sqrt(np.mean((y_pred - y_true) ** 2)):.4g}"
    return f"{np.mean(y_pred != y_true):.1%}"


def predict_with_sklearn(app, k=None):
    controller = app.controller
    dataset = controller.model_dataset
    params = controller.params
    X = np.delete(dataset.X, sorted(params.excluded_columns), axis=1)
    model = (KNeighborsClassifier if dataset.classes else KNeighborsRegressor)(k or params.k)
    if params.scale == "minmax":
        model = make_pipeline(MinMaxScaler(), model)
    folds = app.document.evaluations[app.document.active_page].result.partition.folds
    splits = [
        (np.setdiff1d(np.arange(len(dataset)), fold.held_out), fold.test_indices) for fold in folds
    ]
    return cross_val_predict(model, X, dataset.y, cv=splits), dataset.y


def get_displayed_error(app):
    """Return the error rate or RMSE in the evaluation panel's summary label."""
    return re.search(r"[\d.]+%|(?<=RMSE )[\d.]+", app.panel.results_widget.summary_label.text())[0]


def get_displayed_baseline(app):
    return re.search(r"baseline ([\d.]+%?)", app.panel.results_widget.baseline_label.text())[1]


def get_displayed_best_k(app):
    return app.panel.results_widget.best_k_button.text().split()[-1]


def get_displayed_test_error(app):
    return re.search(r"[\d.]+%", app.panel.status_label.text())[0]


def get_precision_recall(app):
    """Return the formatted precision and recall of class B, from the confusion matrix."""
    counts = app.panel.results_widget.result.validation.compute_confusion_matrix(
        app.controller.params.k
    )
    return (
        f"{counts[1, 1] / max(1, counts[:, 1].sum()):.0%}",
        f"{counts[1, 1] / counts[1].sum():.0%}",
    )


def test_voting_chapter_is_solvable(app, course):
    app.click(app.window.tabs.introductions["digits"].link_button)
    course.assert_step_started()
    assert app.get_prediction() == ""
    course.answer_question()
    assert app.get_prediction() == "B"
    course.assert_solved_and_advance("is a B, at a distance of 1,")
    course.answer_question()
    course.assert_solved_and_advance("A wins with 2 of 3")
    course.press_keys("Down")
    course.assert_hint("above 3")
    course.press_keys("Up", "Up")
    course.assert_hint("k = 4 the vote is tied")
    course.press_keys("Up")
    course.assert_solved_and_advance("k = 5, B wins with 3 of 5")
    app.click(app.plot, app.plot.get_transform().to_point(2, 5))
    course.assert_hint("A still wins")
    app.click(course.exercise_bar.reset_button)
    course.assert_step_started()
    assert app.controller.query.values.tolist() == [5, 5]
    app.click(app.plot, app.plot.get_transform().to_point(8, 6))
    course.assert_solved_and_advance("3 of 3 votes for B")
    app.press_keys("Right")
    course.assert_hint("go on")
    app.press_keys(*["Right"] * 3)
    course.assert_solved_and_advance("all 12 examples", "nearest 3")
    assert app.window.scene_bar.chapter_button.text() == "Chapter 2: Distance"


def test_distance_chapter_is_solvable(app, course):
    course.open_chapter(2)
    course.answer_question()
    course.assert_solved_and_advance("= 5.", "so A is")
    app.click(course.control)
    course.assert_solved_and_advance(f"y makes up {16 / 25:.0%}")
    course.press_keys("End")
    course.assert_hint("Cosine")
    app.select_option(course.control, "Manhattan")
    course.assert_solved_and_advance("B is now the nearest, at 6")
    course.answer_question()
    course.assert_solved_and_advance("A is, at 4")
    assert app.get_prediction() == "A"
    course.press_keys("Down")
    course.assert_solved_and_advance("only 0.5 away, and B wins")


def test_scaling_chapter_is_solvable(app, course):
    course.open_chapter(3)
    course.answer_question()
    squared_differences = (app.controller.dataset.X - app.controller.query.values) ** 2
    nearest_terms = squared_differences[squared_differences.sum(axis=1).argmin()]
    assert nearest_terms[0] / nearest_terms.sum() > 0.9
    course.assert_solved_and_advance(
        f"Miles makes up {format_percent(nearest_terms[0] / nearest_terms.sum(), 0)}"
    )
    app.click(course.control)
    course.assert_solved_and_advance("Of the 3 columns")
    before = get_displayed_error(app)
    app.select_option(course.control, "Scaled 0 to 1")
    scaled_error = get_displayed_error(app)
    course.assert_solved_and_advance(f"from {before} to {scaled_error}")
    check_boxes = app.page.input.form.check_boxes
    app.click_check_box(check_boxes[1])
    course.assert_hint(f"rose to {get_displayed_error(app)}")
    app.click_check_box(check_boxes[1])
    app.click_check_box(check_boxes[2])
    course.assert_solved_and_advance(f"error is {get_displayed_error(app)}, against {scaled_error}")


def test_images_chapter_is_solvable(app, course):
    course.open_chapter(4)
    app.draw_strokes(ONE_STROKES)
    course.assert_hint("looks like a 1")
    app.press_keys("Delete", widget=app.canvas)
    app.draw_strokes(SEVEN_STROKES)
    course.assert_solved_and_advance(
        f"Of {len(app.controller.dataset):,} pictures, the 3", "3 of them voted for 7"
    )
    course.answer_question()
    course.assert_solved_and_advance("1,024 numbers")
    assert app.get_prediction() == "2"
    before = compute_nearest_distance(app)
    app.press_keys("Right")
    course.assert_hint("still a 2")
    for _ in range(10):
        if app.get_prediction() == "2":
            app.press_keys("Right")
    course.assert_solved_and_advance(
        f"for a {app.get_prediction()}.",
        f"was {before} away",
        f"now {compute_nearest_distance(app)} away",
    )
    wrong_prediction = app.get_prediction()
    assert wrong_prediction != "2"
    app.click(app.page.input.vectorizer_controls.vectorizer_buttons.buttons["strokes"])
    course.assert_hint("This is Strokes")
    app.click(course.control)
    course.assert_solved_and_advance(f"was {wrong_prediction}. Now it is 2, with 3 of 3")
    before = len(app.controller.query_result.vector)
    app.click(course.control)
    after = len(app.controller.query_result.vector)
    assert after < before
    course.assert_solved_and_advance(f"Just {after} numbers in place of {before:,}", "verdict is 2")


def compute_nearest_distance(app):
    differing_bits = np.unpackbits(app.controller.dataset.X ^ app.controller.query.values, axis=1)
    return f"{np.sqrt(differing_bits.sum(axis=1).min()):.4g}"


def test_choosing_k_chapter_is_solvable(app, course):
    course.open_chapter(5)
    course.answer_question()
    course.assert_solved_and_advance("k = 1, each of the 200")
    course.press_keys("Up")
    course.assert_hint("k = 2")
    app.type_text(course.control, "15")
    course.assert_solved_and_advance("k = 15")
    course.answer_question()
    counts = np.bincount(app.controller.dataset.y)
    course.assert_solved_and_advance(
        f"same 200 voters, so {'AB'[counts.argmax()]} wins", f"{counts.max()} votes"
    )
    before = compute_validation_error(app)
    app.type_text(course.control, "3")
    course.assert_hint(f"the error is {compute_validation_error(app)}")
    best_k = get_displayed_best_k(app)
    app.click(app.panel.results_widget.best_k_button)
    course.assert_solved_and_advance(
        f"k = {best_k} the error is {get_displayed_error(app)}, down from {before}"
    )
    app.click(course.control)
    course.assert_solved_and_advance(f"was {best_k}, and is now {get_displayed_best_k(app)}")


def test_validation_chapter_is_solvable(app, course):
    course.open_chapter(6)
    course.answer_question()
    course.assert_solved_and_advance("100 examples")
    app.show_panel("data")
    course.assert_hint("Accuracy is")
    app.click(course.control)
    course.assert_solved_and_advance(
        f"training error is 0.0%, but the validation error is {compute_validation_error(app)}"
    )
    assert "With 10 folds" in course.exercise_bar.prompt_label.text()
    course.answer_question()
    before = compute_validation_error(app)
    course.assert_solved_and_advance(f"k = 5 the error comes to {before}")
    for _ in range(5):
        if compute_validation_error(app) == before:
            course.press_keys("Up")
    course.assert_solved_and_advance(f"from {before} to {compute_validation_error(app)}")
    app.type_text(app.settings_bar.k_spin_box, get_displayed_best_k(app))
    course.assert_hint("Test is")
    app.click(course.control)
    best_error = get_displayed_error(app)
    test_error = get_displayed_test_error(app)
    assert float(test_error[:-1]) > float(best_error[:-1])
    assert int(get_displayed_best_k(app)) > 3
    course.assert_solved_and_advance(
        f"was {best_error}, at k = {get_displayed_best_k(app)}", f"gives {test_error}"
    )


def test_bias_variance_chapter_is_solvable(app, course):
    course.open_chapter(7)
    app.click(course.control)
    course.assert_solved_and_advance("k = 1", "100 points")
    app.click(course.control)
    course.assert_solved_and_advance("another 100 points")
    app.type_text(course.control, "4")
    course.assert_hint("k = 4")
    app.type_text(course.control, "9")
    course.assert_solved_and_advance("k = 9")
    course.answer_question()
    assert app.controller.resampled_boundaries.value and app.controller.bayes_boundary.value
    course.assert_solved_and_advance("60 of 100")
    before = compute_validation_error(app)
    course.press_keys("Right")
    course.assert_hint("With 110 points")
    course.press_keys("End")
    assert float(get_displayed_error(app)[:-1]) < float(before[:-1])
    expected_bayes_error = get_bayes_error(app.controller.dataset, app.controller.sampling)
    course.assert_solved_and_advance(
        f"3,000 points, the error went from {before} to {get_displayed_error(app)}",
        f"{expected_bayes_error:.1%}",
    )


def test_regression_chapter_is_solvable(app, course):
    course.open_chapter(8)
    course.answer_question()
    assert sorted(app.controller.query_result.labels[:3]) == [2, 4, 9]
    course.assert_solved_and_advance("/ 3 = 5.")
    course.press_keys("Up")
    course.assert_hint("single points")
    app.type_text(course.control, "7")
    course.assert_solved_and_advance("average of 7")
    app.type_text(0, "10")
    assert app.get_prediction() == "5"
    course.answer_question()
    course.assert_solved_and_advance("The 3 nearest")
    before = get_displayed_error(app)
    app.type_text(course.control, "25")
    course.assert_hint(f"RMSE is {get_displayed_error(app)}")
    app.click(app.panel.results_widget.best_k_button)
    course.assert_solved_and_advance(
        f"is {get_displayed_error(app)}, down from {before}", f"give {get_displayed_baseline(app)}"
    )
    app.click(course.control)
    course.assert_solved_and_advance(
        f"weigh {app.get_prediction()} g", f"weighs {app.controller.query.true_label} g"
    )


def test_dimensionality_chapter_is_solvable(app, course):
    def compute_distance_ratio():
        scaler = MinMaxScaler()
        X = scaler.fit_transform(app.controller.model_dataset.X)
        distances = np.linalg.norm(
            X - scaler.transform([app.controller.query_result.query]), axis=1
        )
        fraction = distances.min() / distances.max()
        return format_percent(fraction, int(fraction < 0.1))

    course.open_chapter(9)
    before = compute_distance_ratio()
    course.press_keys("Right")
    course.assert_hint(f"With 1, the nearest is {compute_distance_ratio()}")
    course.press_keys("End")
    course.assert_solved_and_advance(
        f"was {before} as far", f"100 noise columns it is {compute_distance_ratio()}"
    )
    course.answer_question()
    course.assert_solved_and_advance("53 columns, and 50")
    noiseless_error = get_displayed_error(app)
    course.press_keys("Right")
    course.assert_hint(f"error is {get_displayed_error(app)}")
    course.press_keys("End")
    course.assert_solved_and_advance(
        f"100 useless columns took the error from {noiseless_error} to {get_displayed_error(app)}"
    )
    app.click(app.panel.results_widget.best_k_button)
    best_error = get_displayed_error(app)
    course.assert_hint(f"gives {best_error}")
    course.press_keys("Home")
    course.assert_solved_and_advance(
        f"Now it is {get_displayed_error(app)}. With 50", f"gave {best_error}"
    )


def test_class_imbalance_chapter_is_solvable(app, course):
    course.open_chapter(10)
    assert not predict_with_sklearn(app)[0].any() and app.get_prediction() == "A"
    course.answer_question()
    course.assert_solved_and_advance(f"error of {10 / 190:.1%}")
    course.press_keys("Down")
    course.assert_hint("recall of B is 0%")
    app.type_text(course.control, "3")
    course.assert_solved_and_advance(
        f"from 0% to {get_precision_recall(app)[1]}", "error of 5.3% had hidden"
    )
    before = get_precision_recall(app)[1]
    course.press_keys("Right")
    course.assert_hint("threshold of 51%")
    course.press_keys("Home")
    course.assert_solved_and_advance(
        f"of 1%, {get_precision_recall(app)[1]} of the ill are found, up from {before}"
    )
    course.answer_question()
    course.assert_solved_and_advance(
        f"Only {get_precision_recall(app)[0]} of", f"risen to {get_displayed_error(app)}"
    )


def test_user_data_chapter_is_solvable(app, course, pets_csv):
    course.open_chapter(11)
    app.show_panel("why")
    course.assert_hint("Data is")
    app.click(course.control)
    course.assert_solved_and_advance(
        "344 rows", f"{len(app.controller.dataset.columns)} columns", "species"
    )
    course.answer_question()
    course.assert_solved_and_advance("species")
    app.click(course.control)
    course.assert_solved_and_advance(
        f"error is {get_displayed_error(app)}, against a baseline of {get_displayed_baseline(app)}"
    )
    app.open_table(pets_csv)
    course.assert_solved_and_advance("pets.csv: 8 examples")
    app.click(course.control)
    course.assert_solved_and_advance(
        f"is {get_displayed_test_error(app)}, against a baseline of {get_displayed_baseline(app)}"
    )
    assert app.find_dialog().chapter_tree.topLevelItem(10).text(2) == "✓"


def test_initial_value_is_reported_when_edit_precedes_evaluation(app, course):
    course.open_chapter(3)
    document = app.document
    step_index = next(
        index
        for index, scene in enumerate(document.lesson.scenes)
        if "error fell" in scene.exercise.explanation
    )
    document.activate_scene(step_index)
    app.wait_until_idle()
    before = get_displayed_error(app)
    document.activate_scene(0)
    app.wait_until_idle()
    document.activate_scene(step_index)
    # Edit before the event loop runs, so the initial evaluation has not finished.
    app.controller.update_params(scale=ScalingMethod.MINMAX)
    wait_until(lambda: course.exercise_bar.attempt.is_solved)
    assert f"fell from {before} to {get_displayed_error(app)}" in course.feedback


def test_leaving_course_frees_document(app, course):
    course.open_chapter(1)
    document_ref = weakref.ref(app.document)
    app.window.course.request_close()
    app.wait_until_idle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert document_ref() is None
