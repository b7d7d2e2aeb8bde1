import csv

import numpy as np
import pytest

from knn_gui.io.spreadsheet import unescape_cell, write_csv


def write_and_read_row(path, row):
    write_csv(path, ["类别"], [row])
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1]


def test_csv_starts_with_single_bom(tmp_path):
    write_csv(tmp_path / "a.csv", ["类别"], [["喜欢"]])
    assert (tmp_path / "a.csv").read_bytes() == "\ufeff类别\r\n喜欢\r\n".encode()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", "＝1", "'=1"])
def test_formulas_are_escaped(tmp_path, text):
    [cell] = write_and_read_row(tmp_path / "a.csv", [text])
    assert cell == "'" + text
    assert unescape_cell(cell) == text


def test_numbers_are_not_escaped(tmp_path):
    row = [-1.5, np.float64(-2), np.intp(-3), "-4.5", None, np.nan, "a,b"]
    assert write_and_read_row(tmp_path / "a.csv", row) == [
        "-1.5",
        "-2",
        "-3",
        "-4.5",
        "",
        "",
        "a,b",
    ]


def test_write_failure_preserves_existing_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["a"], ([1 / divisor] for divisor in (1, 0)))
    assert path.read_text() == "old"
