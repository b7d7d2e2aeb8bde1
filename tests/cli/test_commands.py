import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from knn_gui.cli import main
from knn_gui.core.bitmap import format_bitmap
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.k_selection import select_k
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import KNNParameters, TieRule
from knn_gui.io.builtin import load_builtin


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_cli(command, *paths):
        try:
            code = main([*command.split(), *map(str, paths)])
        except SystemExit as error:
            code = error.code
        return code, *capsys.readouterr()

    return run_cli


@pytest.fixture
def run_json(run_cli):
    def run_json(command, *paths):
        code, out, _ = run_cli(command, *paths, "--json")
        assert code == 0
        return [json.loads(line) for line in out.splitlines()]

    return run_json


def test_evaluate_reproduces_book_digit_errors(run_json, external_data_directory):
    [score] = run_json("evaluate --vectorizer pixels", external_data_directory / "book/digits.zip")
    assert (score["errors"], score["total"]) == (12, 946)


@pytest.mark.parametrize("name", ["datingTestSet.txt", "datingTestSet2.txt"])
@pytest.mark.parametrize(("scale", "errors"), [("", 5), ("--scale none", 24)])
def test_evaluate_reproduces_book_dating_errors(
    run_json, external_data_directory, name, scale, errors
):
    [score] = run_json(
        f"evaluate --holdout 0.1 --in-order {scale}", external_data_directory / "book" / name
    )
    assert (score["errors"], score["total"], score["error_rate"]) == (errors, 100, errors / 100)


def test_classify_uses_unscaled_distances_for_toy(run_json):
    first, second = run_json("classify toy 0.85,1 0,0")
    assert list(first) == ["label", "votes", "voters", "unfamiliar", "neighbors"]
    assert (first["label"], first["votes"], second["label"]) == ("A", {"A": 2, "B": 1}, "B")
    assert [neighbor["index"] for neighbor in first["neighbors"]] == [1, 0, 3]
    distances = [neighbor["distance"] for neighbor in first["neighbors"]]
    assert distances == pytest.approx([0.15, 0.180, 1.238], abs=1e-3)


def test_classify_preserves_order_of_negative_and_blank_queries(run_json):
    records = run_json("classify toy -1.5,2 --metric chebyshev ,1 -k 1 , -.5,0")
    assert [record["label"] for record in records] == ["B", "A", None, "B"]
    assert records[0]["neighbors"][0]["distance"] == pytest.approx(1.9)


def test_classify_sums_distance_weights(run_json):
    [record] = run_json("classify toy 0,-0.1 -k 2 --weights distance")
    assert record["votes"] == pytest.approx({"B": 15})


def test_classify_accepts_bitmap_files(run_json, tmp_path):
    bar = np.zeros((32, 32), dtype=bool)
    (tmp_path / "blank.txt").write_text(format_bitmap(bar))
    bar[4:28, 15:18] = True
    (tmp_path / "bar.txt").write_text(format_bitmap(bar))
    records = run_json("classify digits bar.txt blank.txt")
    assert [record["label"] for record in records] == ["1", None]


def test_commands_accept_query_and_test_tables(run_cli, run_json, tmp_path):
    (tmp_path / "a.csv").write_text("kind,x,y\n1,0,0\n1,0,1\n2,5,5\n2,5,6\n")
    (tmp_path / "b.csv").write_text("y,x,kind\n0,1,1\n9,4,1\n")
    records = run_json("classify a.csv b.csv --label kind")
    assert [record["label"] for record in records] == ["1", "2"]
    [score] = run_json("evaluate a.csv --test b.csv --label 1")
    assert (score["labels"], score["confusion"]) == (["1", "2"], [[1, 1], [0, 0]])
    _, out, err = run_cli("classify a.csv 4 --label kind --column 2=ignored")
    assert out.startswith("4: 2 (votes: 2 for 2, 1 for 1")
    assert "The label is “kind”" in err


@pytest.mark.parametrize(
    ("split", "total"), [("dating", 1000), ("dating --holdout 0.25", 250), ("toy", 4)]
)
def test_evaluate_prints_one_record_per_k(run_json, split, total):
    scores = run_json(f"evaluate {split} -k 1-3")
    assert [(score["k"], score["total"]) for score in scores] == [(k, total) for k in (1, 2, 3)]


def test_evaluate_prints_text_summary(run_cli):
    _, out, _ = run_cli("evaluate toy -k 1")
    assert "k = 1: 0 errors in 4 (0.00%), baseline 100.00%, balanced 0.00%" in out


@pytest.mark.parametrize(
    "split",
    [SplitConfig(SplitMethod.FOLDS), SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2)],
)
def test_evaluate_k_range_reports_test_error_of_selected_k(run_cli, split):
    result = cross_validate(
        load_builtin("dating"), KNNParameters(ties=TieRule.ALL), split, range(1, 26)
    )
    selection = select_k(result)
    _, out, _ = run_cli(
        "evaluate dating -k 1-25" + " --holdout 0.2" * (split.method is SplitMethod.HOLDOUT)
    )
    [line] = [line for line in out.splitlines() if line.startswith("Test error")]
    assert f": {selection.test_score.error_count} errors" in line
    assert selection.test_score.error_count > result.sum_losses().min()
    assert re.search(rf"chooses? k = {selection.k}\.", out)


def test_evaluate_reports_columns_and_baseline_error(run_json, tmp_path):
    rows = [f"{x * x},{x % 7},{'rare' if x == 9 else 'usual'}" for x in range(20)]
    (tmp_path / "a.csv").write_text("\n".join(["width,depth,kind", *rows]))
    [score] = run_json("evaluate a.csv --column 2=ignored")
    assert (score["label_column"], score["columns"]) == ("kind", ["width"])
    rates = [score[f"{name}error_rate"] for name in ("", "baseline_", "balanced_")]
    assert rates == [0.05, 0.05, 0.5]


def test_seed_option_changes_split(run_json):
    default, zero, one = (
        run_json(f"evaluate dating {seed}") for seed in ("", "--seed 0", "--seed 1")
    )
    assert default == zero != one


def test_evaluate_reports_duplicates_without_leakage(run_cli):
    path = Path(__file__).parents[1] / "io" / "inputs" / "copied-rows.csv"
    _, out, err = run_cli("evaluate --json", path)
    assert json.loads(out)["error_rate"] > 0.4 and "200 examples are copies" in err
    assert "equal a training example" in run_cli("evaluate --holdout 0.1 --in-order", path)[2]


def test_evaluate_warns_on_single_class(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n" + "".join(f"{x * x},a\n" for x in range(9)))
    code, _, err = run_cli("evaluate a.csv")
    assert code == 0 and "only one class to answer" in err


def test_classify_escapes_control_characters_in_labels(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1,\x1b[2Jred\n")
    _, out, _ = run_cli("classify a.csv 1 -k 1 --encoding utf-8")
    assert out.startswith(r"1: \x1b[2Jred")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classify toy 0,0 -k 5", "more than the 4 examples"),
        ("classify toy 0,0 -k 0", "from 1"),
        ("classify toy 0,0 -k -1", "from 1"),
        ("classify toy 1,2,3", "neither a file nor 2 values"),
        ("classify toy 0,0 1,x", "“x” in “y” is not a number"),
        ("classify toy inf,0", "not a number"),
        ("classify dating 40k,8,1", "not a number"),
        ("classify digits 1,2", "Cannot read 1,2"),
        ("evaluate missing.csv", "Cannot read missing.csv"),
        ("evaluate toy -k 4", "more than the 3 training examples"),
        ("evaluate toy -k 1-99999999999", "more than the 4 examples"),
        ("evaluate toy --folds 5", "Cannot make 5 folds"),
        ("evaluate toy --holdout nan", "not a fraction"),
        ("evaluate toy --seed -1", "from 0"),
        ("evaluate toy --in-order", "needs --holdout"),
        ("evaluate toy --folds 2 --holdout 0.5", "not allowed with"),
        ("evaluate toy --test dating", "does not have the columns"),
    ],
)
def test_invalid_input_exits_2_with_empty_stdout(run_cli, command, message):
    code, out, err = run_cli(command)
    assert (code, out) == (2, "")
    assert message in err


def test_missing_command_opens_window(run_cli, monkeypatch):
    monkeypatch.setattr("knn_gui.cli.run", lambda file: [file])
    assert (run_cli("")[0], run_cli("dating")[0]) == ([None], ["dating"])
    assert run_cli("--version")[1].startswith("knn-gui 2.")


def test_keyboard_interrupt_exits_130_without_output(run_cli, monkeypatch):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("knn_gui.cli.run_evaluate", raise_interrupt)
    assert run_cli("evaluate toy") == (130, "", "")


def test_broken_pipe_prints_no_error():
    command = [sys.executable, "-m", "knn_gui", "evaluate", "toy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(not hasattr(sys, "set_lazy_imports"), reason="needs lazy imports")
def test_commands_do_not_import_qt():
    script = (
        "import sys; from knn_gui.cli import main;"
        "main(['evaluate', 'toy']); assert 'PySide6' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_evaluate_regression_reports_rmse_mae_and_r2(run_cli, run_json):
    command = "evaluate penguins --label body_mass_g"
    [record] = run_json(command)
    assert {*record} == {
        "k",
        "total",
        "rmse",
        "mae",
        "r2",
        "baseline_rmse",
        "label_column",
        "columns",
    }
    assert record["total"] == 342  # 2 rows have no body mass
    assert record["mae"] < record["rmse"] < record["baseline_rmse"] / 2 and record["r2"] > 0.75
    assert "chosen again inside each fold: RMSE" in run_cli(f"{command} -k 1-3")[1]
    assert run_json(f"{command} --holdout 0.003")[0]["r2"] is None
    assert run_json("evaluate iris --test iris")[0]["total"] == 150


def test_cjk_numeral_labels_are_classes_in_tied_votes(run_json):
    path = Path(__file__).parents[1] / "io" / "inputs" / "numeral-labels.csv"
    [score] = run_json("evaluate -k 2", path)
    assert (score["errors"], score["total"]) == (3, 30)
    [result] = run_json("classify -k 30 --ties sklearn", path, "1,0.5")
    assert result["votes"] == {"一": 10, "二": 10, "三": 10}
    assert result["label"] == "一"
