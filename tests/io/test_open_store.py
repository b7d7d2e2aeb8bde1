"""Tests of finding the taught examples of a bitmap set that has changed."""

import hashlib
import os
from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Dataset, DatasetType
from knn_gui.core.errors import InputError
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.builtin import load_builtin
from knn_gui.io.images.reader import read_bitmap_set
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.io.taught_store import TaughtStore, open_store
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from tests.helpers.sample_data import add_example, get_labels

BITMAPS = np.random.default_rng(0).integers(0, 256, (70_003, 128), np.uint8)
BLANK = -1
FILLED = -2
BITMAPS[BLANK] = 0
BITMAPS[FILLED] = 255


def create_set(indices):
    X = BITMAPS[list(indices)]
    return Dataset("set", X, np.zeros(len(X), np.intp), ("a",), dataset_type=DatasetType.BITMAPS)


def teach(root, indices, label="taught"):
    store = open_store(root, create_set(indices))
    add_example(store, label, BITMAPS[-3])
    return store


def load_labels(root, indices):
    return [example.label for example in open_store(root, create_set(indices)).load_examples()]


def create_legacy_store(root, indices):
    return TaughtStore(root / hashlib.sha256(create_set(indices).X.data).hexdigest()[:16])


@pytest.mark.parametrize(
    "original, changed",
    [
        ([0], [0, 1]),
        ([0, 1], [1]),
        ([0, 1, 2], [0, 1, 3]),
        (range(5), range(500)),
        (range(20), range(10)),
        (range(20), range(19, -1, -1)),
        (range(20), [*range(20), *range(20), BLANK]),
        (range(70_000), range(1, 70_001)),
    ],
)
def test_changed_set_keeps_examples(tmp_path, original, changed):
    teach(tmp_path, original, "first")
    teach(tmp_path, changed, "second")
    assert load_labels(tmp_path, original) == load_labels(tmp_path, changed) == ["first", "second"]


@pytest.mark.parametrize(
    "first, second",
    [
        (range(10), range(10, 20)),
        ([BLANK, FILLED, 0], [BLANK, FILLED, 1]),
        ([0, 0, 0, 1], [0, 0, 0, 2]),
        (range(10), range(7, 17)),
        (range(1000), range(5)),
    ],
)
def test_unrelated_sets_have_separate_examples(tmp_path, first, second):
    teach(tmp_path, first, "first")
    teach(tmp_path, second, "second")
    assert load_labels(tmp_path, first) == ["first"] and load_labels(tmp_path, second) == ["second"]


@pytest.mark.parametrize("size", [3, 10, 30])
def test_opening_union_does_not_merge_its_parts(tmp_path, size):
    teach(tmp_path, range(10))
    assert load_labels(tmp_path, range(10 + size)) == ["taught"]
    assert load_labels(tmp_path, range(10, 10 + size)) == []


def test_most_similar_set_wins(tmp_path):
    teach(tmp_path, range(10), "small")
    teach(tmp_path, range(10, 40), "large")
    assert load_labels(tmp_path, range(40)) == ["large"]


def test_gradually_replaced_set_keeps_examples(tmp_path):
    teach(tmp_path, range(100))
    for start in [*range(150), 0]:
        assert load_labels(tmp_path, range(start, start + 100)) == ["taught"]
    assert len(list(tmp_path.glob("*/.*"))) <= 15


def test_set_in_lesson_keeps_examples(tmp_path):
    store = teach(tmp_path / "taught", range(3))
    dataset = create_set(range(3)).append_examples(BITMAPS[10:20], ["b"] * 10, TAUGHT_SOURCE)
    pages = {PageName.DIGITS: PageState(replace(dataset, name="renamed"), KNNParameters())}
    write_lesson(tmp_path / "a.knn", Lesson(PageName.DIGITS, pages))
    [restored] = read_lesson(tmp_path / "a.knn").pages.values()
    assert open_store(tmp_path / "taught", restored.dataset).directory == store.directory
    assert open_store(tmp_path / "empty", restored.dataset).directory.name == store.directory.name


def test_builtin_set_uses_its_name(tmp_path):
    assert open_store(tmp_path, load_builtin("digits")).directory == tmp_path / "digits"


def test_legacy_directory_is_found_and_survives_changes(tmp_path):
    add_example(create_legacy_store(tmp_path, range(10)), "old", BITMAPS[-3])
    assert load_labels(tmp_path, range(10)) == load_labels(tmp_path, range(11)) == ["old"]


def test_open_writes_nothing_without_examples(tmp_path):
    assert load_labels(tmp_path / "missing", range(10)) == []
    directory = create_legacy_store(tmp_path, range(10)).directory
    directory.mkdir()
    assert load_labels(tmp_path, range(10)) == load_labels(tmp_path, []) == []
    assert list(tmp_path.rglob("*")) == [directory]


def test_windows_agree_before_and_after_teaching(tmp_path):
    first = open_store(tmp_path, create_set([0, 1, 2]))
    second = open_store(tmp_path, create_set([2, 1, 0]))
    example = add_example(first, "a", BITMAPS[-3])
    assert [example.name for example in second.load_examples()] == [example.name]
    second.remove_example(example.name)
    assert open_store(tmp_path, create_set(range(4))).directory == first.directory


@pytest.mark.parametrize("content", [b"", b"abc", b"\0" * 40])
def test_corrupt_fingerprint_is_rewritten(tmp_path, content):
    [path] = teach(tmp_path, range(10)).directory.glob(".*")
    path.write_bytes(content)
    path.with_name(".set-directory").mkdir()
    if os.name == "posix":
        os.mkfifo(path.with_name(".set-pipe"))
    assert load_labels(tmp_path, range(20, 30)) == []
    assert load_labels(tmp_path, range(10)) == load_labels(tmp_path, range(11)) == ["taught"]


def test_unwritable_fingerprint_does_not_fail_open(tmp_path, monkeypatch):
    def raise_write_error(path):
        raise InputError("read-only")

    add_example(create_legacy_store(tmp_path, range(10)), "old", BITMAPS[-3])
    monkeypatch.setattr("knn_gui.io.set_fingerprint.atomic_write", raise_write_error)
    assert load_labels(tmp_path, range(10)) == ["old"]


def test_directory_opens_as_bitmap_set(tmp_path):
    assert get_labels(read_bitmap_set(teach(tmp_path, range(10)).directory).dataset) == ["taught"]
