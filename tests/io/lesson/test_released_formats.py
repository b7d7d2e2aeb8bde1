"""The version 2 sample, saved by release 2.0.0, sets every stored field. Never regenerate it."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np

from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.io.lesson.view import serialize_view
from knn_gui.state.page import PageName
from knn_gui.state.view import ViewState
from tests.helpers.sample_data import read_zip

VERSION_2_PATH = Path(__file__).with_name("version2.knn")


def test_version_2_round_trip_preserves_every_key_value_and_array(tmp_path):
    write_lesson(tmp_path / "copy.knn", read_lesson(VERSION_2_PATH))
    actual = read_zip(tmp_path / "copy.knn")
    expected = read_zip(VERSION_2_PATH)
    manifest = json.loads(expected.pop("lesson.json"))
    (set_aside,) = manifest.pop("set_aside")
    manifest["scenes"].append(set_aside | {"name": "Earlier work: Iris flowers"})
    manifest["version"] = 3
    for scene in (manifest["current"], *manifest["scenes"]):
        scene.update(draft={}, progress={"answers": [], "solved": False, "explanation": ""})
        for page in scene["pages"].values():
            page.update(test_set=None, curves=[])
    assert json.loads(actual.pop("lesson.json")) == manifest
    assert actual == expected


def test_version_2_keys_map_to_expected_fields():
    lesson = read_lesson(VERSION_2_PATH)
    page = lesson.pages[PageName.TABLE]
    assert astuple(page.params) == (
        4,
        "chebyshev",
        "distance",
        "pixels",
        "standard",
        {1},
        "all",
        0.3,
    )
    np.testing.assert_equal(
        astuple(page.query), ([4.5, np.nan, 1], "cat", (1,), (0, 5), (0.25, 0.75))
    )
    assert astuple(page.view) == (
        *("accuracy", True, True, True, 3, True, True, 3.5, 2, 1, True, True, True, 0.6),
        (True, "threshold", 2, True, True, 42, True, "holdout", 4, 30, True),
        (2, 1, 1.5, -2.5, 8.0, 6.0),
        (True, 2),
        ((40, 0.5, 7), True, True, "hart", 3),
        True,
    )
    assert astuple(lesson.scenes[0].exercise.choices[0]) == ("A", "Count again.", False)
    assert astuple(lesson.scenes[3].exercise.checks[3]) == (
        "votes",
        "at_most",
        "{k_before}",
        "Hint 3",
    )
    assert len(lesson.scenes[-1].pages[PageName.TABLE].dataset) == 151


def test_every_view_field_is_serialized():
    def count_leaves(value):
        return sum(map(count_leaves, value)) if isinstance(value, tuple) else 1

    view = read_lesson(VERSION_2_PATH).pages[PageName.TABLE].view
    assert len(serialize_view(view)) == count_leaves(astuple(ViewState()))
