"""Tests that a failed task leaves no stale result on screen."""

from PySide6.QtWidgets import QLabel

from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.config import EvaluationConfig
from knn_gui.engine import request
from knn_gui.state.view import PanelName


def fail_for_manhattan(function, get_params):
    def call_function(*args):
        if get_params(*args).metric == "manhattan":
            raise InputError("Simulated failure.")
        return function(*args)

    return call_function


def select_metric(app, name):
    if not app.settings_bar.metric_combo.isVisible():
        app.click(app.settings_bar.advanced_toggle)
    app.select_option(app.settings_bar.metric_combo, name)


def get_visible_text(app):
    return " ".join(label.text() for label in app.page.findChildren(QLabel) if label.isVisible())


def test_failed_search_clears_prediction_until_next_success(dating, monkeypatch):
    predict_query = fail_for_manhattan(request.predict_query, lambda _, params, *args: params)
    monkeypatch.setattr(request, "predict_query", predict_query)
    prediction = dating.get_prediction()
    select_metric(dating, "Manhattan")
    assert dating.get_prediction() == "" and "Simulated failure." in get_visible_text(dating)
    assert "Copy as Python…" not in dating.get_menu_texts("Edit")
    select_metric(dating, "Euclidean")
    assert dating.get_prediction() == prediction and "Simulated" not in get_visible_text(dating)


def test_failed_validation_clears_evaluation_until_next_success(launch_app, monkeypatch):
    run_validation = fail_for_manhattan(
        EvaluationConfig.run_validation, lambda config, _: config.params
    )
    monkeypatch.setattr(EvaluationConfig, "run_validation", run_validation)
    app = launch_app()
    app.switch_page("table")
    summary = app.show_panel(PanelName.EVALUATION).results_widget.summary_label.text()
    select_metric(app, "Manhattan")
    assert "Simulated failure." in get_visible_text(app) and "errors in" not in get_visible_text(
        app
    )
    select_metric(app, "Euclidean")
    assert summary in get_visible_text(app) and "Simulated" not in get_visible_text(app)
