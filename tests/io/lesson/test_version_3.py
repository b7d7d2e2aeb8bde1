"""The fields that version 3 added: drafts, progress, test sets and saved curves."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import Query, Task
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import KNNParameters, Metric
from knn_gui.io.formatting import format_run_names, format_score_summary
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.state.curves import RunSummary, SavedCurve, ScoreSummary
from knn_gui.state.exercise import Progress
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from knn_gui.state.scene import Scene
from tests.helpers.documents import create_question, create_table
from tests.helpers.lesson_json import edit_lesson, iter_json_paths, set_json_value
from tests.helpers.sample_data import read_zip
from tests.helpers.work_model import collect_scene_keys

# `create_sample_lesson()` in format version 3. Later releases must read it; never regenerate it.
VERSION_3_PATH = Path(__file__).with_name("version3.knn")
TABLE = PageName.TABLE
CURVE = SavedCurve(
    RunSummary(
        "table0",
        12,
        2,
        KNNParameters(1, Metric.COSINE, excluded_columns=frozenset({1})),
        SplitConfig(SplitMethod.HOLDOUT, None, 0.25, True, 1, 7),
        5,
    ),
    (1, 2, 4),
    (0.5, 1 / 3, 0.0),
    ScoreSummary(0.2, 0.4, 0.3),
    is_overlaid=False,
)
PAGE = "scenes[0].pages.table"


def create_sample_lesson():
    """Return a lesson with the datasets: table, test set, edited table, regression table."""
    table = create_table()
    curves = CURVE, replace(CURVE, test_score=None, is_overlaid=True)
    state = PageState(table, KNNParameters(), test_set=create_table(5, seed=1), curves=curves)
    draft = replace(state, dataset=table.drop_examples([0]), query=Query(np.array([0.5, 0.25])))
    progress = Progress((0, 1), True, "k 是 3")
    question = Scene(TABLE, {TABLE: state}, "A", "", create_question(), {TABLE: draft}, progress)
    regression_curve = replace(CURVE, test_score=ScoreSummary(2.5, 4.0, mae=2.0, r2=-0.5))
    regression_state = PageState(
        create_table(task=Task.REGRESSION), KNNParameters(), curves=(regression_curve,)
    )
    return Lesson(scenes=(question, Scene(TABLE, {TABLE: regression_state})))


def set_field(lesson_path, field_path, value):
    keys = [int(key) if key.isdigit() else key for key in re.findall(r"\w+", field_path)]
    edit_lesson(lesson_path, lambda manifest, _: set_json_value(manifest, keys, value))


@pytest.fixture
def lesson_path(tmp_path):
    write_lesson(tmp_path / "week1.knn", create_sample_lesson())
    return tmp_path / "week1.knn"


def test_new_fields_round_trip(lesson_path):
    for path in (lesson_path, VERSION_3_PATH):
        scenes = read_lesson(path).scenes
        for actual, expected in zip(scenes, create_sample_lesson().scenes, strict=True):
            assert collect_scene_keys(actual) == collect_scene_keys(expected)
            assert actual.progress == expected.progress
        state, draft = scenes[0].pages[TABLE], scenes[0].draft[TABLE]
        assert draft.dataset.is_version_of(state.dataset) and draft.test_set is state.test_set
        assert (draft.curves, draft.query) == (state.curves, Query(np.array([0.5, 0.25])))


@pytest.mark.parametrize(
    ("field_path", "value"),
    [
        ("scenes[0].draft", []),
        ("scenes[0].draft", {"other": None}),
        ("scenes[0].draft.table.dataset", 9),
        ("scenes[0].draft.table.query.values", [1.0]),
        ("scenes[0].draft.table.settings.k", 0),
        ("scenes[0].progress", None),
        ("scenes[0].progress.answers", [2]),
        ("scenes[0].progress.answers", [0] * 5),
        ("scenes[0].progress.answers[0]", -1),
        ("scenes[0].progress.solved", 1),
        ("scenes[0].progress.explanation", "\ud800"),
        ("scenes[1].progress.answers", [0]),  # no exercise
        (f"{PAGE}.test_set", -1),
        (f"{PAGE}.test_set", 9),
        (f"{PAGE}.test_set", 3),  # another task
        (f"{PAGE}.curves", {}),
        (f"{PAGE}.curves[0].ks", []),
        (f"{PAGE}.curves[0].ks", [1, 4, 2]),
        (f"{PAGE}.curves[0].ks", [1, 2, 2]),
        (f"{PAGE}.curves[0].ks", [97, 98, 99]),  # no point would be within the chart
        (f"{PAGE}.curves[0].ks[0]", 0),
        (f"{PAGE}.curves[0].errors", [0.5]),
        (f"{PAGE}.curves[0].errors[0]", -0.5),
        (f"{PAGE}.curves[0].errors[0]", float("nan")),
        (f"{PAGE}.curves[0].errors[0]", 1e308),
        (f"{PAGE}.curves[0].example_count", -1),
        (f"{PAGE}.curves[0].settings.columns_off", [2]),
        (f"{PAGE}.curves[0].split.method", "other"),
        (f"{PAGE}.curves[0].split.holdout_fraction", 2),
        (f"{PAGE}.curves[0].test_score.r2", float("inf")),
    ],
)
def test_invalid_field_is_named(lesson_path, field_path, value):
    set_field(lesson_path, field_path, value)
    with pytest.raises(InputError, match=re.escape(f"damaged: {field_path} is missing or wrong")):
        read_lesson(lesson_path)


def test_draft_of_page_that_scene_lacks_is_rejected(lesson_path):
    set_field(lesson_path, "scenes[0].pages", {})
    with pytest.raises(InputError, match=r"scenes\[0\]\.draft is"):
        read_lesson(lesson_path)


@pytest.mark.parametrize("test_set", [create_table(0), create_table(column_count=3)])
def test_empty_or_wider_test_set_is_rejected(lesson_path, test_set):
    state = PageState(create_table(), KNNParameters(), test_set=test_set)
    write_lesson(lesson_path, Lesson(TABLE, {TABLE: state}))
    with pytest.raises(InputError, match=r"current\.pages\.table\.test_set is"):
        read_lesson(lesson_path)


def test_long_chain_of_test_sets_can_be_saved_again(lesson_path):
    def append_chain(manifest, files):
        records = manifest["datasets"]
        for index in range(len(records), 1200):
            records.append(records[0] | {"test": index - 1 if index > 4 else 0})
            for name in ("examples.bin", "labels.bin", "source_ids.bin"):
                files[f"datasets/{index}/{name}"] = files[f"datasets/0/{name}"]
        manifest["scenes"][0]["pages"]["table"]["dataset"] = len(records) - 1

    edit_lesson(lesson_path, append_chain)
    write_lesson(lesson_path, read_lesson(lesson_path))
    assert len(read_lesson(lesson_path).scenes[0].pages[TABLE].dataset.test) == 12


def test_extreme_curve_value_is_rejected_or_can_be_formatted_and_saved(lesson_path):
    original_bytes = lesson_path.read_bytes()
    manifest = json.loads(read_zip(lesson_path)["lesson.json"])
    curve = manifest["scenes"][0]["pages"]["table"]["curves"][0]
    accepted_count = 0
    for keys in list(iter_json_paths(curve))[1:]:
        for value in (None, 0, 5e-324, 1e100, 10**400, "{0} · "):
            lesson_path.write_bytes(original_bytes)
            set_field(lesson_path, f"{PAGE}.curves[0].{'.'.join(map(str, keys))}", value)
            try:
                lesson = read_lesson(lesson_path)
            except InputError:
                continue
            accepted_count += 1
            state = lesson.scenes[0].pages[TABLE]
            assert all(format_run_names(state.dataset, [saved.run for saved in state.curves]))
            assert format_score_summary(state.curves[0].test_score or CURVE.test_score)
            write_lesson(lesson_path, lesson)
    assert accepted_count > 20
