"""Column role inference and cell parsing."""

import re

import numpy as np
import pytest

from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.io.tables.options import ColumnRole, TableError

ROW_INDICES = range(12)
COLUMNS = {
    "size": [f"{n * 7 % 12}.5" for n in ROW_INDICES],
    "flag": [n % 2 for n in ROW_INDICES],
    "grade": [n % 3 for n in ROW_INDICES],
    "color": [("red", "blue")[n % 2] for n in ROW_INDICES],
    "pet": [("cat", "dog", "fish")[n % 3] for n in ROW_INDICES],
    "counter": [n + 1 for n in ROW_INDICES],
    "person": [f"Person {chr(65 + n)}" for n in ROW_INDICES],
}


def create_csv(*column_names, **extra_columns):
    columns = {**{name: COLUMNS[name] for name in column_names}, **extra_columns}
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def load_with_labels(load, labels, **options):
    return load(create_csv(size=[0.5] * len(labels), label=labels), **options)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (create_csv(Species=COLUMNS["grade"], pet=COLUMNS["pet"], size=COLUMNS["size"]), "Species"),
        (create_csv(类别=COLUMNS["grade"], size=COLUMNS["size"]), "类别"),
        (create_csv("pet", "flag", "size"), "pet"),
        (create_csv("pet", "size", "color"), "color"),
        (create_csv("size", "grade", "person"), "grade"),
        (create_csv("size", "grade", checked=["yes"] * 12), "grade"),
        (create_csv("size", "person"), "person"),
        (create_csv("size", class_size=COLUMNS["grade"], pet=COLUMNS["pet"]), "pet"),
    ],
    ids=range(8),
)
def test_label_is_inferred_and_reported(load_table, text, label):
    loaded = load_table(text)
    assert loaded.dataset.label_name == label
    assert f"The label is “{label}”" in loaded.notices[0]


@pytest.mark.parametrize(
    "options", [{"label": "FLAG"}, {"label": "2"}, {"roles": {1: ColumnRole.LABEL}}]
)
def test_label_option_overrides_inference(load_table, options):
    loaded = load_table(create_csv("size", "flag", "pet"), **options)
    assert loaded.preview.roles == (ColumnRole.NUMBER, ColumnRole.LABEL, ColumnRole.CATEGORY)


@pytest.mark.parametrize(
    ("label", "message"), [(None, "could be “flag”, “grade”"), ("4", "no column “4”")]
)
def test_label_error_includes_preview(load_table, label, message):
    with pytest.raises(TableError, match=message) as exc_info:
        load_table(create_csv("flag", "grade", "size"), label=label)
    assert len(exc_info.value.preview.rows) == 12


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", COLUMNS["counter"], ColumnRole.IGNORED),
        ("x", COLUMNS["counter"], ColumnRole.NUMBER),
        ("customer_id", [n * n * 37 for n in ROW_INDICES], ColumnRole.IGNORED),
        ("ID", COLUMNS["grade"], ColumnRole.IGNORED),
        ("acid", [n * n * 37 for n in ROW_INDICES], ColumnRole.NUMBER),
        ("who", COLUMNS["person"], ColumnRole.IGNORED),
        ("nothing", [""] * 12, ColumnRole.IGNORED),
        ("flag", COLUMNS["flag"], ColumnRole.NUMBER),
        ("constant", [7] * 12, ColumnRole.NUMBER),
        ("gap", ["n/a", "#DIV/0!", *COLUMNS["size"][2:]], ColumnRole.NUMBER),
        ("doors", [2, 3, 4, "5more"] * 3, ColumnRole.CATEGORY),
        ("place", ["1st", "2nd", "3rd"] * 4, ColumnRole.CATEGORY),
        ("年级", ["一", "二", "三"] * 4, ColumnRole.CATEGORY),
    ],
)
def test_column_roles_are_inferred(load_table, name, cells, role):
    loaded = load_table(create_csv(**{name: cells}, size=COLUMNS["size"], label=COLUMNS["pet"]))
    assert loaded.preview.roles == (role, ColumnRole.NUMBER, ColumnRole.LABEL)
    assert any("Ignored" in notice for notice in loaded.notices) == (role is ColumnRole.IGNORED)


def test_roles_option_overrides_inference(load_table):
    roles = {0: ColumnRole.NUMBER, 1: ColumnRole.IGNORED, 2: ColumnRole.CATEGORY}
    columns = load_table(create_csv("counter", "size", "flag", "pet"), roles=roles).dataset.columns
    assert [(column.name, column.categories) for column in columns] == [
        ("counter", None),
        ("flag", ("0", "1")),
    ]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("load", ["500 g", "1.5 kg", "2 KG", "1 kg"], [0.5, 1.5, 2, 1]),
        ("height_cm", ["150", "1.1 m", "170", "180cm"], [150, 110, 170, 180]),
        ("wait", ["1 year", "2 years", "3.5 years", "4 years"], [1, 2, 3.5, 4]),
    ],
)
def test_units_are_converted(load_table, name, cells, values):
    assert load_table(create_csv(**{name: cells}, label="abab")).dataset.X[:, 0].tolist() == values


@pytest.mark.parametrize("cells", [["$5", "$6", "$7", "8 €"], ["500", "600", "700", "1.5 kg"]])
def test_inconvertible_unit_is_rejected(load_table, cells):
    with pytest.raises(TableError, match=f"line 5: “{re.escape(cells[3])}” is not in the unit"):
        load_table(create_csv(size=cells, label="abab"))


def test_na_and_blank_are_distinct_categories(load_table):
    dataset = load_table("region,size,label\nNA,1,NA\nEU,NA,EU\n,3,NA\n").dataset
    assert dataset.columns[0].categories == ("", "EU", "NA")
    assert dataset.classes == ("EU", "NA")
    np.testing.assert_array_equal(dataset.X, [[2, 1], [1, np.nan], [0, 3]])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["setosa", "Setosa ", "setosa", "SETOSA."], ("setosa",)),
        (["largeDoses", "large doses", "largeDoses"], ("largeDoses",)),
        (["no", "No", "no", "yes"], ("no", "yes")),
        (["AA", "Aa", "aa", "aa "], ("AA", "Aa", "aa")),
        (["AaBb", "AABB", "aabb", "aabb "], ("AABB", "AaBb", "aabb")),
        (["cafe\u0301", "cafe\u0301", "caf\xe9"], ("caf\xe9",)),
        (["1", "1.0", "１", "2.000000000000000000e+00"], ("1", "2")),
    ],
)
def test_spelling_variants_are_merged_with_notice(load_table, labels, classes):
    loaded = load_with_labels(load_table, labels)
    assert loaded.dataset.classes == classes
    assert "Merged spellings" in loaded.notices[1]


def test_single_misspelling_is_suggested_for_merge(load_table):
    labels = ["largeDoses"] * 5 + ["largeDose"] + ["class1"] * 5 + ["class2"]
    loaded = load_with_labels(load_table, labels)
    assert loaded.preview.merge_suggestions == (("largeDose", "largeDoses"),)
    assert "largeDose" in loaded.dataset.classes
    merged = load_with_labels(load_table, labels, merges=dict(loaded.preview.merge_suggestions))
    assert merged.dataset.classes == ("class1", "class2", "largeDoses")
    assert not merged.preview.merge_suggestions


def test_footnote_in_label_column_is_not_class(load_table):
    dataset = load_table("label,a,b\ncat,1,2\ndog,3,4\ncat,,\nSee page 2,,\n").dataset
    assert dataset.y.tolist() == [0, 1, 0]


@pytest.mark.parametrize("separator", ["\t", "   "])
@pytest.mark.parametrize("labels", ["32", ("largeDoses", "smallDoses")])
def test_dating_files_get_default_column_names(load_table, separator, labels):
    text = f"41000 8.5 0.9 {labels[0]}\n14000 7.1 1.6 {labels[1]}\n".replace(" ", separator)
    dataset = load_table(text).dataset
    assert dataset.columns == DATING_COLUMNS
    assert dataset.classes == tuple(sorted(labels))
    assert load_table(text.replace("000", "")).dataset.columns != DATING_COLUMNS
