import copy
import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import (
    TAUGHT_SOURCE,
    Column,
    Dataset,
    Query,
    Source,
    Task,
    encode_labels,
)
from knn_gui.core.errors import InputError
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.core.parameters import (
    KNNParameters,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)
from knn_gui.core.progress import CancelledError
from knn_gui.io import limits
from knn_gui.io.builtin import load_builtin
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from knn_gui.state.scene import Scene
from knn_gui.state.view import PanelName, ViewState
from tests.helpers.lesson_json import edit_lesson, iter_json_paths, set_json_value
from tests.helpers.sample_data import (
    create_bitmap_dataset,
    read_corrupted_copies,
    read_zip,
    write_zip,
)

# `create_sample_lesson()` in format version 1. Later releases must read it; never regenerate it.
VERSION_1_PATH = Path(__file__).with_name("version1.knn")
STRIPES = pack_bitmaps(np.arange(1024).reshape(32, 32) % 3 == 0)


def create_sample_table():
    columns = (Column("长度"), Column("color", ("", "<b>red")))
    rows = np.array([[0.1, 1], [np.nan, 0], [1e9 + 0.25, 1]])
    table = Dataset("=1+1", rows, *encode_labels(["../x", "七", "七"]), columns, "kind")
    return replace(table, test=table.take(np.array([2])), default_scale=ScalingMethod.STANDARD)


def create_price_table():
    columns = (Column("area", unit="m²"),)
    table = Dataset(
        "prices", np.array([[50.0]]), np.array([1.5]), (), columns, task=Task.REGRESSION
    )
    return table.append_examples(np.array([[80.0]]), ["2.25e5"])


def create_sample_lesson(with_digits=True):
    table = create_sample_table()
    params = KNNParameters(
        2, Metric.COSINE, Weighting.DISTANCE, scale=ScalingMethod.NONE, ties=TieRule.BOOK
    )
    query = Query(np.array([np.nan, -1]), "七", (1,), (0,))
    view = ViewState(x_column=1, panel=PanelName.STEPS, show_regions=True)
    points = replace(load_builtin("toy").take(np.arange(0)), name="cleared")
    pages = {
        PageName.TABLE: PageState(table, params, query, view),
        PageName.PLAYGROUND: PageState(
            points, KNNParameters(ties=TieRule.BOOK), view=ViewState(show_regions=True)
        ),
    }
    if with_digits:
        digits = load_builtin("digits").append_examples(
            STRIPES[np.newaxis], ["+"], TAUGHT_SOURCE, ["%2B_1.txt"]
        )
        digits = digits.append_examples(
            ~STRIPES[np.newaxis], ["7"], Source("Other", is_generated=True)
        )
        pixel_params = KNNParameters(vectorizer=VectorizerName.PIXELS, ties=TieRule.BOOK)
        pages[PageName.DIGITS] = PageState(digits, pixel_params, Query(STRIPES))
    other_pages = {
        PageName.TABLE: PageState(
            table, KNNParameters(excluded_columns=frozenset({1}), ties=TieRule.BOOK)
        )
    }
    return Lesson(PageName.TABLE, pages, (Scene(PageName.DIGITS, other_pages, "One", "a\n<b>"),))


def assert_same_dataset(actual, expected):
    for field in (
        "name",
        "classes",
        "columns",
        "label_name",
        "default_scale",
        "builtin",
        "task",
        "dataset_type",
    ):
        assert getattr(actual, field) == getattr(expected, field)
    assert np.array_equal(actual.X, expected.X, equal_nan=True)
    assert np.array_equal(actual.y, expected.y)
    for index in range(len(expected))[-100:]:
        assert actual.get_source(index) == expected.get_source(index)
        assert actual.get_name(index) == expected.get_name(index)
    assert (actual.test is None) == (expected.test is None)
    if expected.test is not None:
        assert_same_dataset(actual.test, expected.test)


def assert_same_page(actual, expected):
    assert_same_dataset(actual.dataset, expected.dataset)
    assert (actual.params, actual.view) == (expected.params, expected.view)
    np.testing.assert_equal(*(page.query and vars(page.query) for page in (actual, expected)))


def assert_same_lesson(actual, expected):
    scenes = [
        (Scene(lesson.active_page, lesson.pages), *lesson.scenes) for lesson in (actual, expected)
    ]
    for actual_scene, expected_scene in zip(*scenes, strict=True):
        assert (actual_scene.active_page, actual_scene.name, actual_scene.note) == (
            expected_scene.active_page,
            expected_scene.name,
            expected_scene.note,
        )
        assert actual_scene.pages.keys() == expected_scene.pages.keys()
        for name, page in actual_scene.pages.items():
            assert_same_page(page, expected_scene.pages[name])


def create_single_page_lesson(name, dataset, query=None):
    return Lesson(name, {name: PageState(dataset, KNNParameters(), query)})


@pytest.fixture
def lesson_path(tmp_path):
    write_lesson(tmp_path / "week1.knn", create_sample_lesson(with_digits=False))
    return tmp_path / "week1.knn"


def test_lesson_round_trip_stores_shared_data_once(lesson_path):
    write_lesson(lesson_path, create_sample_lesson())
    actual = read_lesson(lesson_path)
    assert_same_lesson(actual, create_sample_lesson())
    first, second = (scene.pages[PageName.TABLE] for scene in (actual, *actual.scenes))
    assert first.dataset is second.dataset
    assert actual.pages[PageName.DIGITS].dataset.cached_encoding is not None
    assert lesson_path.stat().st_size < 5000


def test_version_1_lesson_loads_completely():
    assert_same_lesson(read_lesson(VERSION_1_PATH), create_sample_lesson())


@pytest.mark.parametrize(
    ("page", "create_dataset"),
    [
        (
            PageName.DIGITS,
            lambda: replace(create_bitmap_dataset("ab"), test=create_bitmap_dataset("c")),
        ),
        (PageName.DIGITS, lambda: load_builtin("digits")),
        (PageName.TABLE, lambda: load_builtin("dating")),
        (PageName.TABLE, create_price_table),
        (PageName.TABLE, lambda: read_builtin_table("penguins").dataset),
        (PageName.TABLE, lambda: read_builtin_table("penguins-mass").dataset),
        (PageName.PLAYGROUND, lambda: load_builtin("toy")),
    ],
)
def test_every_dataset_type_round_trips(lesson_path, page, create_dataset):
    write_lesson(lesson_path, create_single_page_lesson(page, create_dataset()))
    assert_same_lesson(read_lesson(lesson_path), create_single_page_lesson(page, create_dataset()))


def test_tie_rules_and_threshold_round_trip(lesson_path):
    scene = Scene(
        PageName.TABLE,
        {
            PageName.TABLE: PageState(
                create_sample_table(), KNNParameters(ties=TieRule.SKLEARN, threshold=0.3)
            )
        },
    )
    lesson = replace(create_sample_lesson(with_digits=False), scenes=(scene,))
    write_lesson(lesson_path, lesson)
    assert_same_lesson(read_lesson(lesson_path), lesson)


def test_indices_are_remapped_for_smaller_builtin_digit_count(lesson_path):
    builtin = load_builtin("digits")
    old_count = 20_000
    digits = builtin.append_examples(STRIPES[np.newaxis], ["+"], TAUGHT_SOURCE, ["%2B_1.txt"])
    query = Query(STRIPES, held_out=(5,), excluded=(6, old_count))
    write_lesson(lesson_path, create_single_page_lesson(PageName.DIGITS, digits, query))
    old_fields = {"builtin_count": old_count, "builtin_checksum": zlib.crc32(builtin.X[:old_count])}
    edit_lesson(lesson_path, lambda manifest, _: manifest["datasets"][0].update(old_fields))
    page = read_lesson(lesson_path).pages[PageName.DIGITS]
    assert (page.query.held_out, page.query.excluded) == ((5,), (6, len(builtin)))
    assert page.dataset.get_label(len(builtin)) == "+"


def test_larger_builtin_digit_count_is_rejected(lesson_path):
    write_lesson(lesson_path, create_single_page_lesson(PageName.DIGITS, load_builtin("digits")))
    edit_lesson(
        lesson_path,
        lambda manifest, _: set_json_value(manifest, ("datasets", 0, "builtin_count"), 10**6),
    )
    with pytest.raises(InputError, match="needs a newer version"):
        read_lesson(lesson_path)


TABLE_PAGE = ("current", "pages", "table")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 4, "needs a newer version"),
        (("format",), "other", "format"),
        ((*TABLE_PAGE, "settings", "k"), 0, "k is"),
        ((*TABLE_PAGE, "settings", "k"), True, "k is"),
        ((*TABLE_PAGE, "settings", "columns_off"), [2], "columns_off"),
        ((*TABLE_PAGE, "query", "held_out"), [3], "held_out"),
        ((*TABLE_PAGE, "query", "values"), [0, 2], "values"),
        ((*TABLE_PAGE, "query", "values"), [float("inf"), 0], "values"),
        ((*TABLE_PAGE, "view", "zoom"), float("nan"), "view"),
        (("current", "pages", "playground", "dataset"), 1, "dataset is"),
        (("scenes", 0, "note"), "\ud800", "note"),
        (("scenes", 0, "pages", "table", "settings"), {}, r"scenes\[0\].pages.table.settings.k is"),
        (("scenes", 0, "pages", "table", "dataset"), 9, r"scenes\[0\].pages.table.dataset is"),
        (("datasets", 1, "names"), ["a", "b", "\ud800"], "names"),
        (("datasets", 1, "count"), 4, "examples.bin"),
        (("datasets", 1, "classes"), ["a"], "labels"),
        (("datasets", 1, "classes"), ["b", "a"], "classes"),
        (("datasets", 1, "test"), 1, "test"),
    ],
)
def test_invalid_field_is_reported_and_file_is_unchanged(lesson_path, path, value, message):
    edit_lesson(lesson_path, lambda manifest, _: set_json_value(manifest, path, value))
    original_bytes = lesson_path.read_bytes()
    with pytest.raises(InputError, match=f"week1.knn .*{message}"):
        read_lesson(lesson_path)
    assert lesson_path.read_bytes() == original_bytes


@pytest.mark.parametrize("row", [[np.inf, 0], [1e200, 0], [0, 2], [0, 0.5], [0, np.nan]])
def test_invalid_cell_is_rejected(lesson_path, row):
    cells = {"datasets/1/examples.bin": np.array([row] * 3, "<f8").tobytes()}
    edit_lesson(lesson_path, lambda _, files: files.update(cells))
    with pytest.raises(InputError, match="examples"):
        read_lesson(lesson_path)


def test_fuzzed_manifest_is_rejected_or_classifiable(lesson_path):
    files = read_zip(lesson_path)
    manifest = json.loads(files["lesson.json"])
    values = [None, -1, 0, 1, 10**400, 1e308, "", "digits", [], [0], [[]], {}, True]
    rng = np.random.default_rng(0)
    query_results = []
    for path in list(iter_json_paths(manifest))[1:]:
        for choice in rng.choice(len(values), 3, replace=False):
            changed = copy.deepcopy(manifest)
            set_json_value(changed, path, values[choice])
            try:
                lesson = read_lesson(
                    write_zip(lesson_path, files | {"lesson.json": json.dumps(changed)})
                )
            except InputError:
                continue
            for page in lesson.pages.values():
                if len(page.dataset):
                    query_results += iter_predictions(page.dataset, page.params, page.dataset.X[:1])
    assert query_results
    assert all(np.isfinite(query_result.distances).all() for _, query_result in query_results)


def test_corrupted_lesson_is_rejected_or_loads_unchanged(lesson_path):
    expected = read_lesson(lesson_path)
    for actual in read_corrupted_copies(lesson_path, read_lesson, 300):
        assert_same_lesson(actual, expected)


def test_cancelled_save_preserves_existing_lesson(lesson_path):
    def cancel_after_half(fraction):
        if fraction > 0.5:
            raise CancelledError

    original_bytes = lesson_path.read_bytes()
    with pytest.raises(CancelledError):
        write_lesson(lesson_path, create_sample_lesson(), cancel_after_half)
    assert lesson_path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    "limit",
    ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_CLASSES", "MAX_SCENES", "MAX_LESSON_TEXT_BYTES"],
)
def test_lesson_exceeding_limit_is_not_saved(lesson_path, monkeypatch, limit):
    original_bytes = lesson_path.read_bytes()
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match="limit"):
        write_lesson(lesson_path, create_sample_lesson(with_digits=False))
    assert lesson_path.read_bytes() == original_bytes
