import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.io.images.reader import read_bitmap_set
from knn_gui.io.taught_store import TaughtStore
from tests.helpers.sample_data import (
    EDGE_CASE_LABELS,
    add_example,
    generate_bitmap,
    generate_bitmap_text,
    get_labels,
    write_directory,
)

PACKED_BITMAP = pack_bitmaps(generate_bitmap(0))


@pytest.fixture
def store(tmp_path):
    return TaughtStore(tmp_path / "data" / "taught")


def get_example_names(store):
    return [example.name for example in store.load_examples()]


def test_store_persists_labels_in_insertion_order(store):
    assert store.load_examples() == []
    for seed, label in enumerate(EDGE_CASE_LABELS):
        add_example(store, label, pack_bitmaps(generate_bitmap(seed)))
    examples = TaughtStore(store.directory).load_examples()
    assert [example.label for example in examples] == EDGE_CASE_LABELS
    assert all(
        np.array_equal(example.bitmap, pack_bitmaps(generate_bitmap(seed)))
        for seed, example in enumerate(examples)
    )
    assert sorted(get_labels(read_bitmap_set(store.directory).dataset)) == sorted(EDGE_CASE_LABELS)
    assert not set('<>:"/\\|?* ') & set("".join(get_example_names(store)))


def test_order_is_preserved_when_clock_decreases(store, monkeypatch):
    first = add_example(store, "b", PACKED_BITMAP)
    monkeypatch.setattr(time, "time_ns", lambda: 0)
    later = [add_example(store, "a", PACKED_BITMAP).name for _ in range(5)]
    assert get_example_names(store) == [first.name, *later]


def test_concurrent_adds_keep_all_examples(store):
    with ThreadPoolExecutor(4) as pool:
        added = list(
            pool.map(
                lambda _: add_example(TaughtStore(store.directory), "7", PACKED_BITMAP), range(40)
            )
        )
    assert sorted(get_example_names(store)) == sorted(example.name for example in added)


def test_remove_is_idempotent_and_restorable(store):
    first = add_example(store, "1", PACKED_BITMAP)
    second = add_example(store, "2", PACKED_BITMAP)
    store.remove_example(first.name)
    store.remove_example(first.name)
    assert get_example_names(store) == [second.name]
    store.write_example(first)
    assert get_example_names(store) == [first.name, second.name]


def test_remove_does_not_escape_store_directory(store):
    add_example(store, "1", PACKED_BITMAP)
    outside_path = (
        write_directory(store.directory.parent, {"1_1.txt": generate_bitmap_text(0)}) / "1_1.txt"
    )
    store.remove_example("../1_1.txt")
    assert outside_path.exists()


def test_invalid_files_are_skipped_and_unchanged(store):
    valid_example = add_example(store, "7", PACKED_BITMAP)
    invalid_files = {
        "1_1.txt": generate_bitmap_text(1)[:500],
        "2_1.txt": b"",
        "3_1.txt": b"0" * 10**6,
        "a.txt": generate_bitmap_text(1),
    }
    write_directory(store.directory, invalid_files | {"._7_1.txt": b"\0\5", "4_1.txt/inside": b""})
    if os.name == "posix":
        os.mkfifo(store.directory / "5_1.txt")
    assert get_example_names(store) == [valid_example.name]
    assert all(
        (store.directory / name).read_bytes() == data for name, data in invalid_files.items()
    )


@pytest.mark.parametrize(("label", "message"), [("七" * 51, "too long"), (" ", "empty")])
def test_invalid_label_is_rejected(store, label, message):
    with pytest.raises(InputError, match=message):
        add_example(store, label, PACKED_BITMAP)
