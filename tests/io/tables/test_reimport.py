import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knn_gui.core.datasets.dataset import ADDED_SOURCE, Task
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ignore_progress
from knn_gui.io.arrays import read_arrays
from knn_gui.io.builtin import load_builtin
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.io.tables.options import ColumnRole, TableError, TableOptions
from knn_gui.io.tables.reader import read_table, read_table_text
from knn_gui.io.tables.reimport import create_table_reader
from tests.helpers.lesson_files import round_trip_datasets

LABEL = ColumnRole.LABEL
NUMBER = ColumnRole.NUMBER
CATEGORY = ColumnRole.CATEGORY
IGNORED = ColumnRole.IGNORED
FRUIT = """id,mass,color,label
1,1.5,red,apple
2,2.5,green,pear
3,3.5,red,
4,4.5,green,apple
5,5.5,,pear
"""


def list_rows(dataset):
    """Return each row's decoded features (None for NaN), followed by its label."""
    return [
        (
            *(
                None if math.isnan(value) else column.decode_cell(value)
                for column, value in zip(dataset.columns, values, strict=True)
            ),
            dataset.get_label(index),
        )
        for index, values in enumerate(dataset.X.tolist())
    ]


def reimport(dataset, search_paths=(), **changes):
    reader, options = create_table_reader(dataset, search_paths)
    return reader(replace(options, **changes), ignore_progress)


def edit_fruit(dataset):
    """Remove line 3, relabel line 2 as "plum", and add a green fig."""
    edited = dataset.drop_examples([1]).relabel_examples([0], "plum")
    return edited.append_examples(np.array([[0.1 + 0.2, 1]]), ["fig"]).mark_edited()


@pytest.fixture(params=["file", "workbook", "paste", "lesson"])
def edited_fruit(request, tmp_path, write_file, write_sheets):
    if request.param == "paste":
        return edit_fruit(read_table_text(FRUIT, "Pasted text").dataset)
    path = write_sheets(fruit=FRUIT) if request.param == "workbook" else write_file(FRUIT)
    dataset = edit_fruit(read_table(path).dataset)
    if request.param == "lesson":
        (dataset,) = round_trip_datasets(tmp_path / "a.knn", dataset)
    return dataset


def test_edits_survive_using_ignored_column(edited_fruit, tmp_path):
    dataset = reimport(edited_fruit, [tmp_path], roles={0: NUMBER}).dataset
    assert list_rows(dataset) == [
        (1, 1.5, "red", "plum"),
        (4, 4.5, "green", "apple"),
        (5, 5.5, "", "pear"),
        (None, 0.1 + 0.2, "green", "fig"),
    ]
    assert dataset.source_rows.tolist() == [2, 5, 6, -1]
    assert dataset.get_source_mask(ADDED_SOURCE).tolist() == [False, False, False, True]
    assert dataset.revision is not None
    assert not dataset.is_version_of(edited_fruit)


def test_new_label_restores_skipped_row_and_keeps_edits(edited_fruit, tmp_path):
    dataset = reimport(edited_fruit, [tmp_path], roles={2: LABEL, 3: CATEGORY}).dataset
    assert list_rows(dataset) == [
        (1.5, "plum", "red"),
        (3.5, "", "red"),
        (4.5, "apple", "green"),
        (0.1 + 0.2, "fig", "green"),
    ]


def test_unchanged_options_return_edited_dataset(edited_fruit, tmp_path):
    assert reimport(edited_fruit, [tmp_path]).dataset is edited_fruit


def test_notice_counts_added_rows_without_new_label(edited_fruit, tmp_path):
    loaded = reimport(edited_fruit, [tmp_path], roles={0: LABEL}, task=Task.REGRESSION)
    assert loaded.dataset.y.tolist() == [1, 3, 4, 5]
    assert "1 added row has no value in “id” and is dropped." in loaded.notices


def test_unedited_dataset_reads_like_its_file(write_file):
    path = write_file(FRUIT)
    loaded = reimport(read_table(path).dataset, roles={2: LABEL})
    expected = read_table(path, TableOptions(roles={2: LABEL}))
    assert list_rows(loaded.dataset) == list_rows(expected.dataset)
    assert (loaded.notices, loaded.preview) == (expected.notices, expected.preview)
    assert loaded.dataset.revision is None


def test_header_option_does_not_shift_edits(load_table):
    dataset = load_table("0,a\n1,a\n2,b\n3,b\n4,a\n", header=False).dataset
    edited = dataset.drop_examples([2]).relabel_examples([3], "c")
    with_header = reimport(edited, header=True).dataset
    assert list_rows(with_header) == [(1, "a"), (3, "b"), (4, "c")]
    assert list_rows(reimport(with_header, header=False).dataset) == list_rows(edited)


def test_encoding_option_decodes_unedited_cells_again(load_table):
    text = "x,label\n1,чай\n2,сок\n3,чай\n".encode("cp1251")
    edited = load_table(text, encoding="cp1252").dataset.relabel_examples([2], "tea")
    dataset = reimport(edited, encoding="cp1251").dataset
    assert list_rows(dataset) == [(1, "чай"), (2, "сок"), (3, "tea")]


def test_edits_do_not_apply_to_other_sheet(write_sheets):
    path = write_sheets(first=FRUIT, second=FRUIT)
    loaded = reimport(edit_fruit(read_table(path).dataset), sheet="second")
    assert list_rows(loaded.dataset) == list_rows(read_table(path).dataset)
    assert "Your edits belong to the sheet “first” and are dropped." in loaded.notices


def test_only_new_merges_apply_to_edited_labels(load_table):
    dataset = load_table(FRUIT, merges={"pear": "apple"}).dataset
    edited = dataset.relabel_examples([0], "pear").relabel_examples([1], "aple")
    merged = reimport(edited, merges={"pear": "apple", "aple": "apple"}).dataset
    assert [row[-1] for row in list_rows(merged)] == ["pear", "apple", "apple", "apple"]


def test_added_number_joins_category_with_other_spelling(load_table):
    dataset = load_table("x;label\n1,50;a\n2,50;b\n").dataset
    edited = dataset.append_examples(np.array([[1.5]]), ["b"])
    assert list_rows(reimport(edited, roles={0: CATEGORY}).dataset)[-1] == ("1,50", "b")


def test_relabeled_one_hot_row_sets_its_flags(load_table):
    rows = [f"{row}.5,{row % 3 == 0:d},{row % 3 == 1:d},{row % 3 == 2:d}" for row in range(12)]
    dataset = load_table("\n".join(["x,cat,dog,hen", *rows]), label="hen").dataset
    edited = dataset.relabel_examples([0], "dog")
    converted = reimport(edited, roles={0: LABEL}, task=Task.REGRESSION).dataset
    assert list_rows(converted)[0] == (0, 1, 0, "0.5")


@pytest.mark.parametrize("content", [None, FRUIT.replace("1.5", "9.5")])
def test_missing_or_changed_file_falls_back_to_own_columns(write_file, content):
    path = write_file(FRUIT)
    edited = edit_fruit(read_table(path).dataset)
    if content is None:
        path.unlink()
    else:
        write_file(content)
    loaded = reimport(edited, roles={1: IGNORED})
    assert loaded.preview.names == ("mass", "color", "label")
    assert loaded.preview.rows[0] == ("1.5", "red", "plum")
    assert any("data.csv has changed or cannot be found" in text for text in loaded.notices)
    assert loaded.dataset.source_rows.tolist() == [2, 5, 6, -1]
    assert list_rows(reimport(loaded.dataset, roles={}).dataset) == list_rows(edited)


def test_reader_rejects_file_changed_during_preview(write_file):
    reader, options = create_table_reader(read_table(write_file(FRUIT)).dataset)
    write_file(FRUIT.replace("1.5", "9.5"))
    with pytest.raises(InputError, match="has just changed"):
        reader(options, ignore_progress)


def test_moved_file_is_found_among_search_paths(write_file, tmp_path):
    path = write_file(FRUIT)
    dataset = read_table(path).dataset
    (tmp_path / "moved").mkdir()
    moved_path = path.rename(tmp_path / "moved" / path.name)
    write_file(FRUIT.replace("1.5", "9.5"))
    assert reimport(dataset, [tmp_path, moved_path]).preview.names[0] == "id"


def test_array_values_round_trip_exactly():
    features = {"x": [1.234, 0.1 + 0.2, 1e-300, np.nan], "kind": ["Red", "red", " =1", "NA"]}
    dataset = read_arrays(features, ["?", "a", "A.", "1.0"])
    loaded = reimport(dataset, roles={0: NUMBER})
    assert list_rows(loaded.dataset) == list_rows(dataset)
    assert loaded.dataset.columns == dataset.columns
    assert loaded.notices == (
        "The label is “y”.",
        "1 missing number in “x” takes the training median: line 4.",
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"roles": {1: NUMBER}}, "“kind” holds no numbers"),
        ({"task": Task.REGRESSION}, "“y” holds no numbers"),
        ({"roles": {2: IGNORED}}, "No column can be the label"),
        ({"roles": {0: IGNORED, 1: IGNORED}}, "No column besides the label"),
        ({"roles": {0: LABEL}}, "classes or measurements"),
    ],
)
def test_invalid_roles_for_own_columns_raise_error_with_preview(changes, message):
    dataset = read_arrays({"x": [0.5, 1] * 3, "kind": list("uv" * 3)}, list("ab" * 3))
    with pytest.raises(TableError, match=message) as error:
        reimport(dataset, **changes)
    assert error.value.preview.names == ("x", "kind", "y")


@pytest.mark.parametrize("name", ["dating", "penguins", "penguins-mass"])
def test_builtin_table_in_lesson_keeps_edits(name, tmp_path):
    dataset = load_builtin(name) if name == "dating" else read_builtin_table(name).dataset
    (edited,) = round_trip_datasets(tmp_path / "a.knn", dataset.drop_examples([0, 5]))
    loaded = reimport(edited, decimal=".")
    assert list_rows(loaded.dataset) == list_rows(edited)
    assert (loaded.dataset.name, loaded.dataset.sources) == (name, dataset.sources)
    assert not any("cannot be found" in text for text in loaded.notices)


def test_test_set_follows_columns(load_table):
    dataset = load_table(FRUIT).dataset
    test = replace(dataset.take(np.array([0, 1])), X=np.array([[7, 2.0], [8, -1]]))
    dataset = replace(dataset, test=test)
    loaded = reimport(dataset, roles={0: NUMBER, 2: LABEL, 3: CATEGORY})
    assert loaded.dataset.test.columns == loaded.dataset.columns
    assert list_rows(loaded.dataset.test) == [(None, 7, "apple", "red")]
    assert "1 test row has no value in “color” and is dropped." in loaded.notices
    assert list_rows(reimport(loaded.dataset, roles={}).dataset.test) == list_rows(test)
    with pytest.raises(TableError, match="The test part has no values in “id”"):
        reimport(dataset, roles={0: LABEL}, task=Task.REGRESSION)


class ReferenceTable:
    """The expected content, as one list of cell text per row. Added rows have the line -1."""

    def __init__(self, rows):
        self.rows = [(line, list(cells)) for line, cells in enumerate(rows, start=2)]
        self.roles = [NUMBER, NUMBER, CATEGORY, LABEL]
        self.task = Task.CLASSIFICATION

    def list_features(self):
        return [index for index, role in enumerate(self.roles) if role in (NUMBER, CATEGORY)]

    def list_visible_rows(self):
        is_label = str.isdecimal if self.task is Task.REGRESSION else bool
        return [row for row in self.rows if is_label(row[1][self.roles.index(LABEL)])]

    def decode_row(self, cells):
        features = (
            cells[index]
            if self.roles[index] is CATEGORY
            else float(cells[index])
            if cells[index].isdecimal()
            else None
            for index in self.list_features()
        )
        return *features, cells[self.roles.index(LABEL)]


def apply_random_edit(dataset, reference, data):
    action = data.draw(st.sampled_from(["add", "remove", "relabel"]))
    label_index = reference.roles.index(LABEL)
    label = data.draw(st.sampled_from("19" if reference.task is Task.REGRESSION else "19z"))
    if action == "add":
        cells = [""] * 4
        cells[label_index] = label
        values = []
        for index, column in zip(reference.list_features(), dataset.columns, strict=True):
            cells[index] = data.draw(st.sampled_from(column.categories or ("", "1", "7")))
            if column.is_category:
                values.append(column.categories.index(cells[index]))
            else:
                values.append(float(cells[index] or "nan"))
        reference.rows.append((-1, cells))
        return dataset.append_examples(np.array([values], np.float64), [label])
    # Row 0 is never edited, so the table stays usable under all options.
    if len(dataset) == 1:
        return dataset
    index = data.draw(st.integers(1, len(dataset) - 1))
    row = reference.list_visible_rows()[index]
    if action == "remove":
        reference.rows = [other for other in reference.rows if other is not row]
        return dataset.drop_examples([index])
    row[1][label_index] = label
    return dataset.relabel_examples([index], label)


@settings(max_examples=150)
@given(
    # Column 0 is a feature with a value in every row, so no row counts as a comment.
    st.lists(st.tuples(st.sampled_from("12"), *[st.sampled_from(["", "1", "2"])] * 3), max_size=6),
    st.booleans(),
    st.data(),
)
def test_edits_and_options_match_reference(rows, has_source, data):
    reference = ReferenceTable([("1", "1", "1", "1"), *rows])
    text = "\n".join(["a,b,c,d", *(",".join(cells) for _, cells in reference.rows)])
    options = TableOptions(header=True, task=reference.task, roles=dict(enumerate(reference.roles)))
    dataset = read_table_text(text, "table", options).dataset
    if not has_source:
        dataset = replace(dataset, provenance=None)
        reference.rows = reference.list_visible_rows()
    for _ in range(4):
        for _ in range(data.draw(st.integers(0, 3))):
            dataset = apply_random_edit(dataset, reference, data)
        feature_roles = st.sampled_from([NUMBER, CATEGORY, IGNORED])
        reference.roles = [NUMBER, *data.draw(st.tuples(*[feature_roles] * 3))]
        reference.roles[data.draw(st.integers(1, 3))] = LABEL
        reference.task = data.draw(st.sampled_from(Task))
        roles = dict(enumerate(reference.roles))
        dataset = reimport(dataset, roles=roles, task=reference.task).dataset
        expected = reference.list_visible_rows()
        assert list_rows(dataset) == [reference.decode_row(cells) for _, cells in expected]
        assert dataset.source_rows.tolist() == [line for line, _ in expected]
        assert np.array_equal(dataset.get_source_mask(ADDED_SOURCE), dataset.source_rows == -1)
