"""Windows-specific behavior of the command line and of file writing."""

import os
import subprocess
import sys

import pytest

from knn_gui.cli import main
from knn_gui.core.errors import InputError
from knn_gui.io.atomic import atomic_write

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="requires Windows")


def write_file(path):
    with atomic_write(path) as file:
        file.write(b"new")


@windows_only
def test_redirected_output_is_utf_8(tmp_path):
    data_path = tmp_path / "宠物.csv"
    data_path.write_text("x,label\n1,猫\n2,猫\n9,狗\n", encoding="utf-8")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    for k, expected in (("1", "1: 猫"), ("9", "宠物.csv")):
        command = [sys.executable, "-m", "knn_gui", "classify", data_path, "1", "-k", k]
        process = subprocess.run(command, capture_output=True, env=environment)
        assert expected in (process.stdout + process.stderr).decode("utf-8")


@windows_only
def test_wildcards_expand_in_sorted_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, row in (("[q]2.csv", "0,0"), ("[q]1.csv", "1,1"), ("q3.csv", "1,1")):
        (tmp_path / name).write_text(row + "\n")
    assert main(["classify", "toy", "[q]*.csv"]) == 0
    predictions = [line for line in capsys.readouterr().out.splitlines() if "votes" in line]
    assert [line.split(" (")[0] for line in predictions] == [
        "[q]1.csv, line 1: A",
        "[q]2.csv, line 1: B",
    ]


@windows_only
def test_locked_file_is_not_overwritten(tmp_path):
    path = tmp_path / "locked.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(InputError, match="open in another program"):
        write_file(path)
    assert path.read_bytes() == b"old" and [*tmp_path.iterdir()] == [path]


@windows_only
@pytest.mark.parametrize("name", ["NUL", "con.knn", "Aux.tar.csv", "k=3: best.png", "why?.knn"])
def test_reserved_file_names_are_rejected(tmp_path, name):
    with pytest.raises(InputError, match="does not allow the name"):
        write_file(tmp_path / name)
    assert not [*tmp_path.iterdir()]


def test_file_name_with_device_prefix_is_accepted(tmp_path):
    path = tmp_path / "confusion.csv"
    write_file(path)
    assert path.read_bytes() == b"new"


def test_overlong_file_name_is_rejected(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_file(tmp_path / ("a" * 300))
    assert not [*tmp_path.iterdir()]
