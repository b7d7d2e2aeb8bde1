"""Tests that a scene shows the same results whenever it is activated or reopened."""

import random

import numpy as np
import pytest

from knn_gui.course.chapters import CHAPTERS
from knn_gui.state.view import PanelName
from knn_gui.ui.course.live_values import read_live_values
from tests.helpers.course_driver import CourseDriver
from tests.helpers.driver import PLUS_STROKES
from tests.helpers.lesson_files import RELEASED_LESSON_DIRECTORY
from tests.helpers.sample_data import format_csv


def reopen_lesson(launch_app, app, path):
    app.save_lesson_as(path)
    app.close()
    app = launch_app()
    app.open_file(path)
    return app


def test_each_scene_keeps_its_test_set(launch_app, app, tmp_path):
    def write_table(name, row_count, mislabeled_count):
        x = np.linspace(0.01, 0.99, row_count).round(4) + np.arange(row_count) % 2 * 5
        is_high = (x > 3) ^ (np.arange(row_count) < mislabeled_count)
        labels = np.where(is_high, "high", "low")
        (tmp_path / name).write_text(format_csv(x, x * x, labels, header=["a", "b", "label"]))
        return tmp_path / name

    def assert_error_counts(app):
        for key, error_count in (("PgDown", 3), ("PgDown", 48), ("PgUp", 3)):
            app.press_keys(key)
            assert f"{error_count} errors in 100" in app.panel.results_widget.summary_label.text()

    app.open_table(write_table("train.csv", 60, 0))
    panel = app.show_panel(PanelName.EVALUATION)
    app.click(panel.split_button)
    app.select_option(panel.split_bar.method_box, "Test set")
    for error_count in (3, 48):
        app.click(panel.split_bar.test_file_button)
        app.accept_file_dialog(write_table(f"{error_count}.csv", 100, error_count))
        app.click(panel.run_button)
        app.add_scene()
    assert_error_counts(app)
    assert_error_counts(reopen_lesson(launch_app, app, tmp_path / "a.knn"))


def test_scene_keeps_its_compared_curves(launch_app, dating, tmp_path):
    def get_curves(app):
        lines = app.panel.results_widget.validation_chart.lines
        return {line.name: list(line.ys) for line in lines}

    results_widget = dating.show_panel(PanelName.EVALUATION).results_widget
    dating.click(results_widget.save_run_button)
    dating.click(dating.settings_bar.advanced_toggle)
    dating.select_option(dating.settings_bar.metric_combo, "Manhattan")
    compared_curves = get_curves(dating)
    assert list(compared_curves) == ["Now: Manhattan", "Euclidean"]
    dating.add_scene()
    dating.click_menu("Forget these runs", button=results_widget.runs_button)
    dating.add_scene()
    single_curves = get_curves(dating)
    assert "Euclidean" not in single_curves
    app = reopen_lesson(launch_app, dating, tmp_path / "a.knn")
    for key, expected in (
        ("PgDown", compared_curves),
        ("PgDown", single_curves),
        ("PgUp", compared_curves),
    ):
        app.press_keys(key)
        assert get_curves(app) == expected


def test_examples_taught_later_do_not_join_scene(launch_app, app, tmp_path):
    app.type_text(app.settings_bar.k_spin_box, "1")
    app.draw_strokes(PLUS_STROKES)
    expected = app.get_prediction(), len(app.controller.dataset)
    app.add_scene()
    app.save_lesson_as(tmp_path / "a.knn")
    app.click_menu("0", button=app.page.input.teach_button)
    assert app.get_prediction() == "0" != expected[0]
    app.press_keys("PgDown")
    assert (app.get_prediction(), len(app.controller.dataset)) == expected
    other_app = launch_app()
    other_app.open_file(tmp_path / "a.knn")
    assert len(other_app.controller.dataset) == expected[1] + 1
    other_app.press_keys("PgDown")
    assert (other_app.get_prediction(), len(other_app.controller.dataset)) == expected
    assert not other_app.window.isWindowModified()


def test_example_taught_in_scene_stays_in_its_draft(app):
    builtin_count = len(app.controller.dataset)
    app.add_scene()
    app.press_keys("PgDown")
    app.draw_strokes(PLUS_STROKES)
    app.click_menu("0", button=app.page.input.teach_button)
    app.press_keys("PgUp")
    assert len(app.controller.dataset) == builtin_count
    app.press_keys("PgDown")
    assert len(app.controller.dataset) == builtin_count + 1
    app.click_menu("Edit", "Undo add examples")
    assert len(app.controller.dataset) == builtin_count


def read_results(app):
    """Return the displayed prediction and evaluation, and the values that exercises can check."""
    labels = [app.page.prediction_card.prediction_label, app.window.exercise_bar.prompt_label]
    if app.page.panel is PanelName.EVALUATION:
        labels.append(app.panel.results_widget.summary_label)
    texts = [label.text() for label in labels if label.isVisible()]
    return texts, read_live_values(app.document.evaluations[app.document.active_page])


def get_own_inputs(app):
    return {
        page: (state.dataset, state.params, state.query, state.curves, state.split)
        for page, state in app.document.lesson.pages.items()
        if state.has_data
    }


def assert_scene_order_has_no_effect(app):
    """Activate each scene with Page Down, then again directly, in a shuffled order."""
    document = app.document
    scenes = document.lesson.scenes
    own_inputs = get_own_inputs(app)
    results = []
    for index in range(len(scenes)):
        if document.lesson.active_index != index:
            app.press_keys("PgDown")
        assert document.lesson.active_index == index
        results.append(read_results(app))
    for index in random.Random(0).sample(range(len(scenes)), len(scenes)):
        document.activate_scene(index)  # the scene list would render every thumbnail
        app.wait_until_idle()
        assert read_results(app) == results[index], scenes[index].name
    assert scenes and not any(scene.is_edited for scene in document.lesson.scenes)
    assert [scene.progress for scene in document.lesson.scenes] == [
        scene.progress for scene in scenes
    ]
    final_inputs = get_own_inputs(app)  # an empty page opens its built-in data when displayed
    assert {page: final_inputs[page] for page in own_inputs} == own_inputs
    assert not app.window.isWindowModified()


@pytest.mark.parametrize("chapter_number", range(1, len(CHAPTERS) + 1))
def test_chapter_scenes_are_independent_of_order(app, chapter_number):
    CourseDriver(app).open_chapter(chapter_number)
    assert_scene_order_has_no_effect(app)


@pytest.mark.parametrize("name", ["version1.knn", "version2.knn"])
def test_released_lesson_scenes_are_independent_of_order(app, name):
    app.open_file(RELEASED_LESSON_DIRECTORY / name)
    assert_scene_order_has_no_effect(app)


def test_lecture_scenes_are_independent_of_order(app, external_data_directory):
    app.open_file(external_data_directory / "lessons" / "lecture.knn")
    assert_scene_order_has_no_effect(app)
