from dataclasses import replace

import pytest

from knn_gui.io.builtin import load_builtin
from knn_gui.io.tables import overwrite
from knn_gui.io.tables.overwrite import format_overwrite_warning
from knn_gui.io.tables.queries import read_test_table
from knn_gui.io.tables.reader import read_table
from tests.helpers.lesson_files import round_trip_datasets

TABLE = "id,mass,label\n1,1.5,a\n2,2.5,\n# checked\n3,3.5,b\n"
DETAILED_WARNING = (
    "data.csv is the source of an open table, and replacing it loses "
    "the ignored column “id”; 2 skipped rows."
)
GENERAL_WARNING = (
    "data.csv is the source of an open table, and may hold columns or rows that the export lacks."
)


def test_source_is_recognized_under_any_spelling(write_file, tmp_path):
    path = write_file(TABLE)
    datasets = [load_builtin("dating"), read_table(path).dataset.drop_examples([0])]
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.csv").symlink_to(path)
    assert format_overwrite_warning(datasets, tmp_path / "sub/../data.csv") == DETAILED_WARNING
    assert "“id”" in format_overwrite_warning(datasets, tmp_path / "link.csv")
    assert format_overwrite_warning(datasets, write_file(TABLE, "sub/data.csv")) is None
    assert format_overwrite_warning(datasets, tmp_path / "new.csv") is None


def test_complete_changed_and_deleted_source(write_file):
    path = write_file("mass,label\n1.5,a\n2.5,b\n")
    datasets = [read_table(path).dataset]
    assert format_overwrite_warning(datasets, path) == "data.csv is the source of an open table."
    assert format_overwrite_warning(datasets, write_file(TABLE)) == GENERAL_WARNING
    path.unlink()
    assert format_overwrite_warning(datasets, path) is None


def test_warning_names_other_sheets(write_sheets):
    path = write_sheets(first=TABLE, second=TABLE)
    assert format_overwrite_warning([read_table(path).dataset], path).endswith("sheet “second”.")


def test_source_of_test_set_is_recognized(write_file):
    dataset = read_table(write_file(TABLE, "train.csv")).dataset
    path = write_file(TABLE)
    dataset = replace(dataset, test=read_test_table(path, dataset).dataset)
    assert format_overwrite_warning([dataset], path) == DETAILED_WARNING


@pytest.mark.parametrize("is_large", [False, True])
def test_lesson_source_is_recognized_by_name_and_content(write_file, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(overwrite, "_MAX_REREAD_BYTES", 10)
    path = write_file(TABLE)
    datasets = round_trip_datasets(path.with_name("a.knn"), read_table(path).dataset)
    expected = GENERAL_WARNING if is_large else DETAILED_WARNING
    assert format_overwrite_warning(datasets, path) == expected
    assert format_overwrite_warning(datasets, write_file(TABLE, "copy.csv")) is None
    assert format_overwrite_warning(datasets, write_file(TABLE.replace("1.5", "9.5"))) is None
