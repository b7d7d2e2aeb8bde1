"""Task inference from the target column: regression, classification or ambiguous."""

import numpy as np
import pandas as pd
import pytest

from knn_gui.cli import main
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.export.tables import write_book_table, write_predictions, write_table
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.io.tables.options import TableError, TableOptions
from knn_gui.io.tables.queries import read_table_queries_text, read_test_table
from knn_gui.io.tables.reader import read_table

ROW_INDICES = np.arange(600)


def create_csv(values, name="target"):
    return pd.DataFrame({"size": np.arange(len(values)) / 8, name: values}).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("target", ROW_INDICES % 20, Task.CLASSIFICATION),
        ("target", ROW_INDICES % 3 * 100, Task.CLASSIFICATION),
        ("target", range(10), Task.CLASSIFICATION),
        ("class", ROW_INDICES % 26, Task.CLASSIFICATION),
        ("target", ROW_INDICES / 7, Task.REGRESSION),
        ("target", ROW_INDICES % 214 * 500, Task.REGRESSION),
        ("age", ROW_INDICES % 28, Task.REGRESSION),
        ("price", [120, 340, 90, 560, 410, 275], Task.REGRESSION),
    ],
)
def test_task_is_inferred_from_target(load_table, name, values, task):
    dataset = load_table(create_csv(values, name)).dataset
    assert (dataset.label_name, dataset.task) == (name, task)
    assert [float(dataset.get_label(row)) for row in range(len(dataset))] == list(values)


@pytest.mark.parametrize("values", [ROW_INDICES % 28, ROW_INDICES % 3 / 2])
@pytest.mark.parametrize("task", Task)
def test_ambiguous_task_requires_option_and_round_trips(load_table, tmp_path, values, task):
    with pytest.raises(TableError, match="--task") as exc_info:
        load_table(create_csv(values))
    assert exc_info.value.preview.is_task_ambiguous
    dataset = load_table(create_csv(values), task=task).dataset
    write_table(tmp_path / "out.csv", dataset)
    reloaded = read_table(tmp_path / "out.csv").dataset
    assert reloaded.task == task
    assert reloaded.label_name == "target"
    assert reloaded.classes == dataset.classes
    assert np.array_equal(reloaded.y, dataset.y)


def test_missing_or_non_numeric_target_is_skipped_and_reported(load_table, write_file):
    text = create_csv(["", "ask us", *(ROW_INDICES[:30] + 0.5)], "price")
    loaded = load_table(text)
    for table in (loaded, read_test_table(write_file(text), loaded.dataset)):
        assert table.dataset.y.tolist() == list(ROW_INDICES[:30] + 0.5)
        assert "“ask us”" in " ".join(table.notices)
        assert "Skipped 2 rows with no number in “price”: lines 2, 3." in table.notices


def test_headerless_test_table_target_is_detected(load_table, tmp_path):
    dataset = load_table(create_csv(ROW_INDICES * 3.5 + 100)).dataset
    write_book_table(tmp_path / "test.txt", dataset)
    assert np.array_equal(read_test_table(tmp_path / "test.txt", dataset).dataset.y, dataset.y)


def test_builtin_table_accepts_numeric_label():
    dataset = read_builtin_table("penguins", TableOptions(label="body_mass_g")).dataset
    assert (dataset.task, len(dataset)) == (Task.REGRESSION, 342)


@pytest.mark.parametrize(
    ("dataset_name", "message"),
    [("toy", "--task does not apply"), ("iris", "“species” holds no numbers")],
)
def test_regression_on_class_labels_is_rejected(capsys, dataset_name, message):
    assert main(["evaluate", dataset_name, "--task", "regression"]) == 2
    assert message in capsys.readouterr().err


def test_regression_predictions_are_written_as_values(load_table, tmp_path):
    dataset = load_table(create_csv(ROW_INDICES * 1.5)).dataset
    queries = read_table_queries_text("size\n1", dataset)
    write_predictions(
        tmp_path / "out.csv", queries, iter_predictions(dataset, KNNParameters(), queries.values)
    )
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1] == "1,12,,no"
