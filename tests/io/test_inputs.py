"""Expected results for the synthetic files in inputs/, each modeled on a type of real file."""

import json
import re
from pathlib import Path

import pytest

from knn_gui.cli import main
from knn_gui.io.loader import open_dataset

INPUT_DIRECTORY = Path(__file__).with_name("inputs")
PLANT_CLASSES = ("fern", "moss")


@pytest.fixture
def run_cli(capsys, monkeypatch):
    """A function that runs a command and returns `(exit_code, json_records, stderr)`."""
    monkeypatch.chdir(INPUT_DIRECTORY)

    def run_cli(arguments):
        code = main([*arguments.split(), "--json"])
        output, messages = capsys.readouterr()
        return code, [json.loads(line) for line in output.splitlines()], messages

    return run_cli


@pytest.mark.parametrize(
    ("name", "row_count", "columns", "label", "classes"),
    [
        ("counter-first.csv", 200, "noise", "label", ("a", "b")),
        ("counter-second.csv", 200, "noise", "label", ("a", "b")),
        ("label-copy.csv", 24, "width,depth", "plant_name", PLANT_CLASSES),
        ("id-no-header.data", 24, "Column 2,Column 3", "Column 4", PLANT_CLASSES),
        ("date-first.csv", 100, "temp,humidity", "rain", ("0", "1")),
        (
            "one-hot-label.txt",
            24,
            "Column 1,Column 2",
            "Column 3 – Column 5",
            ("Column 3", "Column 4", "Column 5"),
        ),
        ("label-first-no-header.data", 24, "Column 2,Column 3", "Column 1", ("1", "2")),
        ("numbered-header.csv", 24, "1,2", "Plant", PLANT_CLASSES),
        ("orange-all-words.tab", 24, "soil,side", "grew", ("no", "yes")),
        ("comment-as-header.arff", 24, "width,depth", "kind", PLANT_CLASSES),
        ("comment-refused.arff", 24, "width,depth", "kind", PLANT_CLASSES),
        ("doubled-tabs.txt", 24, "Column 1,Column 2", "Column 3", ("1", "2")),
        ("merged-labels.xlsx", 12, "width,depth", "class", PLANT_CLASSES),
        ("class-named-na.csv", 9, "mass,radius", "element", ("K", "Li", "Na")),
        ("class-named-none.csv", 9, "score", "label", ("MILD", "NONE", "SEVERE")),
        ("codes-train.csv", 24, "width", "class", PLANT_CLASSES),
        ("gbk-names.zip", 6, "", "label", ("狗", "猫")),
    ],
)
def test_input_file_has_expected_schema(name, row_count, columns, label, classes):
    dataset = open_dataset(INPUT_DIRECTORY / name).dataset
    assert ",".join(column.name for column in dataset.columns) == columns
    assert (len(dataset), dataset.label_name, dataset.classes) == (row_count, label, classes)


@pytest.mark.parametrize(
    ("arguments", "min_error", "max_error"),
    [
        ("counter-first.csv", 0.35, 0.65),
        ("counter-first.csv --column 1=number", 0, 0.05),
        ("counter-second.csv", 0.35, 0.65),
        ("label-copy.csv", 0.25, 0.75),
        ("id-no-header.data --scale none", 0, 0),
    ],
)
def test_input_file_error_rate_is_in_range(run_cli, arguments, min_error, max_error):
    _, (result,), _ = run_cli(f"evaluate {arguments}")
    assert min_error <= result["error_rate"] <= max_error


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ("codes-train.csv codes-query.csv", ["fern", "moss"]),
        ("height-cm.csv height-m.csv", ["child", "adult", "adult"]),
        ("digits thin-8-28px.png", ["8"]),
    ],
)
def test_input_file_gives_expected_predictions(run_cli, arguments, labels):
    assert [record["label"] for record in run_cli(f"classify {arguments}")[1]] == labels


def test_mixed_units_are_converted():
    dataset = open_dataset(INPUT_DIRECTORY / "mixed-units.csv").dataset
    assert dataset.X[[0, -1], 0].tolist() == [295, 4200]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("word-feature-number-label.csv", "“side”, “sprouted”"),
        ("label-first-category-last.csv", "“sprouted”, “side”"),
        ("thousands-dots.tsv", "“40.920” .* thousands mark"),
        ("sparse.libsvm", "in the LIBSVM format"),
        ("arrays.npz", "in the NumPy format"),
    ],
)
def test_ambiguous_or_unsupported_file_exits_2(run_cli, name, pattern):
    code, _, messages = run_cli(f"evaluate {name}")
    assert code == 2
    assert re.search(pattern, messages)


def test_published_small_images_error_is_within_limit(run_cli, external_data_directory):
    _, (result,), _ = run_cli(
        f"evaluate digits --test {external_data_directory / 'images/hwd-1000.zip'}"
    )
    assert result["error_rate"] <= 0.015
