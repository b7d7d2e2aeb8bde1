"""Reading queries and test sets against a dataset's columns, and writing tables."""

import csv

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import UNSEEN_CATEGORY
from knn_gui.core.errors import InputError
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export.tables import write_book_table, write_predictions, write_table
from knn_gui.io.tables.options import ColumnRole
from knn_gui.io.tables.queries import (
    read_query_values,
    read_table_queries,
    read_table_queries_text,
    read_test_table,
)
from knn_gui.io.tables.reader import read_table

PETS_CSV = (
    "id,air_miles,color,label\n1,40000,red,=1+1\n2,500,blue,<b>x\n3,9000,,<b>x\n4,,red,../x\n"
)


@pytest.fixture
def pets(load_table):
    return load_table(PETS_CSV).dataset


@pytest.mark.parametrize(
    "text",
    [
        "air_miles,color\n1500,red",
        "Color,note,Air Miles,label\nRED,hello,1500,",
        "1500,red",
        "1500\tred\t<b>x",
        "../x 1500 red",
        "1,500\tred",
    ],
)
def test_query_columns_match_by_name_or_position(pets, text):
    assert read_table_queries_text(text, pets).values.tolist() == [[1500, 2]]


def test_blank_and_unseen_values_are_encoded_and_reported(pets):
    queries = read_table_queries_text("air_miles,color\n,green\n5,\nn/a,red", pets)
    expected = [[np.nan, UNSEEN_CATEGORY], [5, np.nan], [np.nan, 2]]
    np.testing.assert_array_equal(queries.values, expected)
    assert "“green”" in queries.notices[0]
    assert "lines 2, 3, 4" in queries.notices[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("miles,color\n1,red", "missing: “air_miles”"),
        ("air_miles,color\n1,red\n2,red\nlots,red", "line 4: “lots”"),
        ("1,red,7", "3 values in a row"),
    ],
)
def test_incompatible_queries_are_rejected(pets, text, message):
    with pytest.raises(InputError, match=message):
        read_table_queries_text(text, pets)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("40920,,0.95", [40920, np.nan, 0.95]),
        ("40920,,", [40920, np.nan, np.nan]),
        (",8.3,0.95", [np.nan, 8.3, 0.95]),
        ("1.234,8,1", [1.234, 8, 1]),
        ("40.920;8,3;0,95", [40920, 8.3, 0.95]),
        ("40,920;8;1,250", [40920, 8, 1.25]),
    ],
)
def test_single_query_row_is_parsed(text, values):
    dating = load_builtin("dating")
    np.testing.assert_array_equal(read_query_values(text, dating).values, [values])
    np.testing.assert_array_equal(read_table_queries_text(text, dating).values, [values])


def test_headerless_dataset_matches_query_columns_by_position():
    queries = read_table_queries_text("miles,games,ice\n1,2,3", load_builtin("dating"))
    assert queries.values.tolist() == [[1, 2, 3]]
    assert "by their order" in queries.notices[0]


def test_headerless_query_uses_training_label_position(load_table):
    dataset = load_table("1,5.5,0\n0,6.5,1\n", label="1").dataset
    assert read_table_queries_text("1,7.5,0", dataset).values.tolist() == [[7.5, 0]]
    assert read_table_queries_text("7.5,0", dataset).values.tolist() == [[7.5, 0]]


def test_text_query_row_is_not_header(load_table):
    dataset = load_table("sky,heat,play\nsunny,hot,no\nrainy,hot,yes\nsunny,mild,yes\n").dataset
    assert read_table_queries_text("rainy,mild", dataset).values.tolist() == [[0, 1]]


def test_test_table_uses_training_columns_and_categories(pets, write_file):
    path = write_file("label,color,air_miles\n<B>X,red,1\nnew,,2\n,red,3\n../x,pink,\n", "test.csv")
    test = read_test_table(path, pets).dataset
    assert test.columns == pets.columns
    np.testing.assert_array_equal(test.X, [[1, 2], [2, 0], [np.nan, UNSEEN_CATEGORY]])
    assert [test.get_label(row) for row in range(3)] == ["<B>X", "new", "../x"]
    with pytest.raises(InputError, match="label column"):
        read_test_table(write_file("color,air_miles\nred,1\n"), pets)


def test_numeric_dating_labels_map_to_class_names(write_file):
    test = read_test_table(write_file("41000\t8.5\t0.9\t3\n"), load_builtin("dating")).dataset
    assert test.classes == ("largeDoses",)


def test_predictions_are_appended_to_original_cells(pets, write_file, tmp_path):
    path = write_file('who,color,air_miles\n@me,red,"39,000"\nyou,,\nher,,600\n', "queries.csv")
    queries = read_table_queries(path, pets)
    write_predictions(
        tmp_path / "out.csv", queries, iter_predictions(pets, KNNParameters(k=1), queries.values)
    )
    rows = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row[:5] for row in rows] == [
        ["who", "color", "air_miles", "Verdict", "Share of the vote"],
        ["'@me", "red", "39,000", "'=1+1", "1"],
        ["you", "", "", "", ""],
        ["her", "", "600", "<b>x", "1"],
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PETS_CSV, {}),
        ("大小,颜色,等级\n1.234,红,-1\n0.1e-7,蓝,1\n", {"roles": {2: ColumnRole.LABEL}}),
        ("class,size,kind\n1,1.234,a\n2,5,b\n", {"label": "kind"}),
    ],
)
def test_table_round_trip_preserves_dataset(load_table, tmp_path, text, options):
    dataset = load_table(text, **options).dataset
    write_table(tmp_path / "out.csv", dataset)
    reloaded = read_table(tmp_path / "out.csv").dataset
    for field in ("columns", "classes", "label_name", "y", "X"):
        np.testing.assert_equal(getattr(reloaded, field), getattr(dataset, field))


def test_book_table_is_tab_separated_without_header(tmp_path):
    write_book_table(tmp_path / "toy.txt", load_builtin("toy"))
    assert (tmp_path / "toy.txt").read_bytes() == b"1\t1.1\tA\n1\t1\tA\n0\t0\tB\n0\t0.1\tB\n"


def test_query_value_with_nul_is_rejected(pets):
    with pytest.raises(InputError):
        read_query_values("1\0x,red", pets)
