import json
from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Query
from knn_gui.core.errors import InputError
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ignore_progress
from knn_gui.io.builtin import load_builtin
from knn_gui.io.lesson import read_lesson
from knn_gui.io.tables.options import ColumnRole, TableOptions
from knn_gui.io.tables.reader import read_table
from knn_gui.io.tables.reimport import create_table_reader
from knn_gui.state.page import PageState
from tests.helpers.lesson_files import round_trip_datasets, round_trip_states
from tests.helpers.sample_data import read_zip, write_zip

TABLE = "patient,mass,color,label\nAlice,1.5,red,a\nBob,2.5,,b\nAlyce,3.5,green,a\n"
OPTIONS = TableOptions(roles={0: ColumnRole.IGNORED}, merges={"Alyce": "Alice"})


@pytest.fixture
def lesson_path(tmp_path):
    return tmp_path / "a.knn"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "private" / "data.csv"
    path.parent.mkdir()
    path.write_text(TABLE)
    return read_table(path, OPTIONS).dataset


def test_lesson_has_no_directory_or_ignored_column(table, lesson_path):
    round_trip_datasets(lesson_path, table)
    content = b"".join(read_zip(lesson_path).values())
    assert b"data.csv" in content
    assert not [word for word in (b"private", b"patient", b"Al", b"Bob") if word in content]


def test_optional_fields_are_omitted(lesson_path):
    round_trip_datasets(lesson_path, load_builtin("dating"))
    (record,) = json.loads(read_zip(lesson_path)["lesson.json"])["datasets"]
    assert not {"version_of", "provenance"} & record.keys()


def test_removed_row_stays_removed_after_being_unlabeled_in_lesson(table, lesson_path, tmp_path):
    reader, _ = create_table_reader(table.drop_examples([1]))
    by_color = reader(replace(OPTIONS, label="color"), ignore_progress).dataset
    (reopened,) = round_trip_datasets(lesson_path, by_color)
    reader, _ = create_table_reader(reopened, [tmp_path / "private"])
    assert reader(OPTIONS, ignore_progress).dataset.source_rows.tolist() == [2, 4]


def test_source_rows_absent_from_file_fall_back_to_own_columns(table, lesson_path, tmp_path):
    (reopened,) = round_trip_datasets(lesson_path, replace(table, source_rows=np.array([2, 3, 9])))
    reader, options = create_table_reader(reopened, [tmp_path / "private"])
    assert reader(options, ignore_progress).preview.names == ("mass", "color", "label")


def test_versions_share_id_and_have_own_revisions(table, lesson_path):
    dating = load_builtin("dating")
    appended = dating.append_examples(dating.X[:1], ["new"]).mark_edited()
    datasets = round_trip_datasets(
        lesson_path, table, table.drop_examples([0]).mark_edited(), dating, appended
    )
    assert [dataset.is_version_of(datasets[0]) for dataset in datasets] == [1, 1, 0, 0]
    assert datasets[3].is_version_of(datasets[2])
    assert len({dataset.version for dataset in datasets}) == 4
    assert datasets[2].revision is None


def test_unedited_copies_of_builtin_stay_unedited(lesson_path):
    dating = load_builtin("dating")
    first, second = round_trip_datasets(lesson_path, dating, replace(dating))
    assert first.version == second.version == (first.dataset_id, None)


def test_digit_versions_keep_their_query_indices(lesson_path):
    digits = load_builtin("digits")
    taught = digits.append_examples(digits.X[:1], ["7"], TAUGHT_SOURCE).mark_edited()
    subset = digits.take(np.arange(3)).mark_edited()
    states = [
        PageState(dataset, KNNParameters(), Query(digits.X[0], held_out=(len(dataset) - 1,)))
        for dataset in (digits, taught, subset)
    ]
    reopened = round_trip_states(lesson_path, states)
    assert len({state.dataset.dataset_id for state in reopened}) == 1
    assert [state.query.held_out for state in reopened] == [
        state.query.held_out for state in states
    ]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"version_of": 1}, "version_of"),
        ({"version_of": 0}, "version_of"),
        ({"provenance": {"name": "../data.csv"}}, "provenance.name"),
        ({"provenance": {"name": "a", "options": {"decimal": ";"}}}, "provenance.options.decimal"),
        ({"provenance": {"name": "a", "removed_count": 1}}, "removed_rows.bin"),
    ],
)
def test_invalid_field_is_named(table, lesson_path, changes, field):
    round_trip_datasets(lesson_path, load_builtin("dating"), table)
    members = read_zip(lesson_path)
    manifest = json.loads(members["lesson.json"])
    manifest["datasets"][1].update(changes)
    write_zip(lesson_path, {**members, "lesson.json": json.dumps(manifest)})
    with pytest.raises(InputError, match=rf"datasets\[1\]\.{field} is missing or wrong"):
        read_lesson(lesson_path)
