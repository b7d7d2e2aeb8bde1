"""Tests of the built-in tables, the Copy as Python dialog and `knn_gui.show`."""

import json
import os
import runpy
import signal
import subprocess
import sys

import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from sklearn.datasets import load_digits, load_iris
from threadpoolctl import threadpool_info, threadpool_limits

import knn_gui
from knn_gui.cli import main
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import TieRule
from knn_gui.io.export.scripts import Library
from knn_gui.resources import get_resource_path
from knn_gui.state.commands.evaluation import set_split
from knn_gui.state.page import PageName
from knn_gui.state.view import EvaluationStage
from knn_gui.ui.window.main_window import MainWindow
from knn_gui.ui.window.script_dialog import ScriptDialog
from resources.tables import TABLE_BUILDERS
from tests.helpers.driver import WindowDriver


@pytest.mark.parametrize("name", TABLE_BUILDERS)
def test_generator_script_reproduces_builtin_table(name):
    assert get_resource_path("data", name).read_text(encoding="utf-8") == TABLE_BUILDERS[name]()


@pytest.mark.parametrize(
    "arguments, label_column, example_count",
    [
        ("iris", "species", 150),
        ("penguins", "species", 344),
        ("penguins --label body_mass_g", "body_mass_g", 342),
        ("penguins --label body_mass_g --task regression", "body_mass_g", 342),
        ("penguins --task regression", "body_mass_g", 342),
    ],
)
def test_cli_evaluates_builtin_tables(capsys, arguments, label_column, example_count):
    assert main(["evaluate", *arguments.split(), "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["label_column"], record["total"]) == (label_column, example_count)
    assert record["error_rate"] < 0.07 if label_column == "species" else record["r2"] > 0.75


@pytest.mark.parametrize(
    "title, task",
    [("Iris flowers", Task.CLASSIFICATION), ("Penguins: body mass", Task.REGRESSION)],
)
def test_builtin_table_is_unmodified_and_restored_from_lesson(app, tmp_path, title, task):
    app.click_menu("File", "Built-in data", title)
    prediction = app.get_prediction()
    table = app.controller.dataset
    assert prediction and table.task is task and app.find_dialog() is None
    assert table.builtin and not app.document.is_modified
    app.click_menu("File", "Columns…")
    app.find_dialog().reject()
    app.click_menu("File", "Save lesson")
    app.accept_file_dialog(tmp_path / "lesson.knn")
    app.click_menu("File", "Built-in data", "Simulated dating profiles")
    app.open_file(tmp_path / "lesson.knn")
    assert app.get_prediction() == prediction and app.controller.dataset.builtin == table.builtin
    app.click_menu("File", "Built-in data", "Simulated dating profiles")
    assert app.find_dialog() is None and not app.document.is_modified


def open_script_dialog(app):
    app.click_menu("Edit", "Copy as Python…")
    return app.find_dialog(ScriptDialog)


def test_saved_script_prints_displayed_prediction_and_error(dating, tmp_path, capsys):
    dating.type_text(2, "")
    dating.controller.update_params(ties=TieRule.SKLEARN)
    dating.controller.update_view("table", noise_column_count=3)
    dating.wait_until_idle()
    evaluation = dating.document.evaluations[PageName.TABLE]
    split = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2, seed=5)
    dating.controller.execute(set_split(split))
    evaluation.request_stage(EvaluationStage.TEST)
    dating.wait_until_idle()
    score = evaluation.result.fold_predictions.score(3)
    for library in Library:
        dialog = open_script_dialog(dating)
        dating.click(dialog.library_buttons.buttons[library])
        assert ("sklearn" in dialog.code_edit.toPlainText()) == (library is Library.SKLEARN)
        dating.click(dialog.save_button)
        dating.accept_file_dialog(tmp_path / f"with {library}.py")
        runpy.run_path(str(tmp_path / f"with {library}.py"))
        assert capsys.readouterr().out.splitlines() == [
            f"Answer: {dating.controller.query_result.prediction.label}",
            f"Errors: {score.error_count} in 200 ({score.error_rate:.2%})",
        ]


def test_copied_script_runs_in_empty_namespace(app, tmp_path, capsys):
    app.click_menu("File", "Built-in data", "The book's four points")
    app.click(app.plot)
    app.click(open_script_dialog(app).copy_button)
    exec(QApplication.clipboard().text(), {})
    assert capsys.readouterr().out.startswith(f"Answer: {app.get_prediction()}\nErrors: ")

    app.click_menu("File", "Built-in data", "Penguins: body mass")
    app.click(open_script_dialog(app).copy_button)
    app.accept_file_dialog(tmp_path / "it's.npz")
    exec(QApplication.clipboard().text(), {})
    predicted_value = float(capsys.readouterr().out.split()[1])
    assert predicted_value == pytest.approx(app.controller.query_result.prediction.value)
    assert app.find_dialog() is None


def get_process_state():
    threads = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    return threads, sys.getswitchinterval(), sys.excepthook, signal.getsignal(signal.SIGINT)


def find_visible_windows():
    widgets = QApplication.topLevelWidgets()
    return [widget for widget in widgets if isinstance(widget, MainWindow) and widget.isVisible()]


def test_show_opens_window_per_call_and_preserves_process_state(launch_app):
    dataframe = pd.DataFrame(
        {"<b>mass": [4, 5, 30, 25], "coat": ["short", "long", "long", "curly"]}
    )
    digits = load_digits()
    sys.setswitchinterval(0.003)
    with threadpool_limits(2, "blas"):
        initial_state = get_process_state()
        table_app = WindowDriver(knn_gui.show(dataframe, ["cat", "cat", "dog", "dog"], block=False))
        digits_app = WindowDriver(knn_gui.show(digits.data[:200], digits.target[:200], block=False))
        assert get_process_state() == initial_state
    assert [column.name for column in table_app.controller.dataset.columns] == ["<b>mass", "coat"]
    table_app.type_text(0, "3")
    assert table_app.get_prediction() == "cat"
    digits_app.draw_strokes([[(16, 3), (16, 29)], [(17, 3), (17, 29)]])
    assert digits_app.get_prediction() == "1" and len(digits_app.controller.dataset) == 200
    table_app.close()
    digits_app.close()


def test_show_blocks_until_window_closes_or_sigint(launch_app):
    X, y = load_iris(return_X_y=True)
    handler = signal.getsignal(signal.SIGINT)
    QTimer.singleShot(50, lambda: find_visible_windows()[0].close())
    window = knn_gui.show(X, y)
    assert not window.isVisible() and len(window.document.table.dataset) == 150
    QTimer.singleShot(50, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        knn_gui.show(X, y)
    assert not find_visible_windows() and signal.getsignal(signal.SIGINT) is handler


def test_process_exits_cleanly_with_window_open(tmp_path):
    code = "import knn_gui; print(knn_gui.show([1, 2, 3], [0.5, 0.7, 0.1], False).isVisible())"
    environment = {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    assert output.strip() == b"True"
