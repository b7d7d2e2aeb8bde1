import os
from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import get_default_split
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.io.images.image_files import encode_png
from knn_gui.io.images.reader import read_bitmap_queries, read_bitmap_set
from knn_gui.io.images.writer import write_bitmap_zip
from tests.helpers import sample_data
from tests.helpers.sample_data import (
    generate_bitmap,
    generate_bitmap_text,
    get_labels,
    write_directory,
    write_zip,
)

UNRELATED_FILES = {
    ".DS_Store": b"\0\0\0\1Bud1",
    "__MACOSX/._7_1.txt": b"\0\5\x16\7",
    "README.txt": b"Digits from class 3B.\n",
    "notes_2.txt": b"1 2 3\n",
    "Thumbs.db": b"\xd0\xcf",
}


def generate_files(*names):
    return {
        name: encode_png(generate_bitmap(seed))
        if name.endswith(".png")
        else generate_bitmap_text(seed)
        for seed, name in enumerate(names)
    }


@pytest.fixture(params=["directory", "zip"])
def write_collection(request, tmp_path):
    write = write_directory if request.param == "directory" else write_zip
    return lambda files: write(tmp_path / f"set.{request.param}", files)


def test_files_sort_by_code_point_and_skipped_files_are_counted(write_collection):
    loaded = read_bitmap_set(
        write_collection(generate_files("a_2.txt", "a_10.txt", "B_3.TXT") | UNRELATED_FILES)
    )
    assert loaded.dataset.names.tolist() == ["B_3.TXT", "a_10.txt", "a_2.txt"]
    assert np.array_equal(
        unpack_bitmaps(loaded.dataset.X),
        [generate_bitmap(2), generate_bitmap(1), generate_bitmap(0)],
    )
    assert loaded.notices == ("Skipped 5 files: README.txt, Thumbs.db, notes_2.txt…",)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["mine/1_0.txt", "mine/2_0 (copy).txt", "mine/3_b.txt", "mine/x.txt"], ["1", "2", "3"]),
        (["big_a_1.txt", "big_b_1.txt"], ["big_a", "big_b"]),
        (["1_0.png", "2_0.png"], ["1", "2"]),
        (["img/7-094.png", "img/8-001.png"], ["7", "8"]),
        (["0.png", "1.png"], ["0", "1"]),
        (["cat.1.png", "dog (2).png"], ["cat", "dog"]),
        (["cat/0.png", "cat/1.png", "dog/0.png"], ["cat", "cat", "dog"]),
        (["cafe\u0301_1.png", "caf\xe9_2.png"], ["caf\xe9"] * 2),
        (["cat/IMG_1.png", "cat/PXL_2.png", "dog/IMG_3.png", "cover.png"], ["cat", "cat", "dog"]),
        (["set/0/img_1.txt", "set/1/img_1.txt"], ["0", "1"]),
        (["ann/1_0.txt", "ann/2_0.txt", "bo/1_0.txt"], ["1", "2", "1"]),
        (["plane/a.png", "train/a.png"], ["plane", "train"]),
        (["七/a.png", "八/a.png"], ["七", "八"]),
    ],
)
def test_labels_derive_from_file_or_directory_names(write_collection, names, labels):
    dataset = read_bitmap_set(write_collection(generate_files(*names))).dataset
    assert (get_labels(dataset), dataset.test) == (labels, None)


@pytest.mark.parametrize(
    "names",
    [
        ["trainingDigits/1_0.txt", "trainingDigits/2_0.txt", "testDigits/2_0.txt", "other/3_0.txt"],
        ["d/Train/1/a.png", "d/Train/2/a.png", "d/Test/2/img_1.png", "d/val/3/a.png"],
    ],
)
def test_train_and_test_directories_define_split(write_collection, names):
    loaded = read_bitmap_set(write_collection(generate_files(*names)))
    assert (get_labels(loaded.dataset), get_labels(loaded.dataset.test)) == (["1", "2"], ["2"])
    assert loaded.notices[-1] == f"Skipped 1 file: {names[-1]}"


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("labels.csv", "image,label\nimg/x_1.png,cat\nimg/x_2.png,dog\n"),
        ("labels.csv", "cat;.\\img\\x_1.png\ndog;.\\img\\x_2.png\n"),
        ("img/all.tsv", "id\twriter\tclass\nx_2\tann\tdog\nx_1\tbo\tcat\n"),
    ],
)
def test_labels_derive_from_listing_file(write_collection, name, listing):
    files = generate_files("img/x_1.png", "img/x_2.png", "img/x_3.png")
    loaded = read_bitmap_set(write_collection(files | {name: listing.encode()}))
    assert get_labels(loaded.dataset) == ["cat", "dog"]
    assert loaded.notices == (
        f"The labels are those that {name} lists.",
        "Skipped 1 file: img/x_3.png",
    )


def test_numbered_files_and_unrelated_table_provide_no_labels(write_collection):
    files = generate_files(*(f"{number}.png" for number in range(12))) | {
        "notes.csv": b"a,b\nc,d\n"
    }
    with pytest.raises(InputError, match="have no labels"):
        read_bitmap_set(write_collection(files))


def test_queries_do_not_require_labels(write_collection):
    path = write_collection(generate_files("b.txt", "a.png"))
    assert read_bitmap_queries(path).names == ("a.png", "b.txt")
    with pytest.raises(InputError, match="have no labels"):
        read_bitmap_set(path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (UNRELATED_FILES, "holds no bitmaps"),
        (
            {"1_0.txt": generate_bitmap_text(0), "1_1.txt": generate_bitmap_text(0)[:-10]},
            r"1_1\.txt, line 32",
        ),
        ({"1_0.txt": generate_bitmap_text(0), "1_1.png": b"\x89PNG"}, r"1_1\.png is damaged"),
    ],
)
def test_errors_include_file_name(write_collection, files, message):
    with pytest.raises(InputError, match=message):
        read_bitmap_set(write_collection(files))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_zip_names_in_legacy_encoding_are_decoded(tmp_path, encoding):
    labels = ["一般魅力", "不喜欢", "极具魅力"]
    names = {f"{label}_1.txt".encode(encoding): seed for seed, label in enumerate(labels)}
    placeholders = {name: str(seed) * len(name) for name, seed in names.items()}
    path = write_zip(
        tmp_path / "set.zip",
        {entry_name: generate_bitmap_text(0) for entry_name in placeholders.values()},
    )
    for name, placeholder in placeholders.items():
        path.write_bytes(path.read_bytes().replace(placeholder.encode(), name))
    assert get_labels(read_bitmap_set(path).dataset) == labels


@pytest.mark.skipif(os.name != "posix", reason="requires symlinks and FIFOs")
def test_symlink_loops_fifos_and_broken_links_are_skipped(tmp_path):
    write_directory(tmp_path, generate_files("1_0.txt"))
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "2_0.txt").symlink_to("nowhere")
    os.mkfifo(tmp_path / "3_0.txt")
    loaded = read_bitmap_set(tmp_path)
    assert (len(loaded.dataset), loaded.notices) == (1, ("Skipped 2 files: 2_0.txt, 3_0.txt",))


def test_zip_round_trip_preserves_labels_order_and_test_set(tmp_path):
    labels = sample_data.EDGE_CASE_LABELS
    dataset = replace(
        sample_data.create_bitmap_dataset(labels), test=sample_data.create_bitmap_dataset("ba", 99)
    )
    write_bitmap_zip(tmp_path / "set.zip", dataset)
    actual = read_bitmap_set(tmp_path / "set.zip").dataset
    assert (get_labels(actual), get_labels(actual.test)) == (labels, ["b", "a"])
    assert np.array_equal(actual.X, dataset.X)
    names = list(sample_data.read_zip(tmp_path / "set.zip"))
    assert len({name.lower() for name in names}) == len(names)
    assert all(name.count("/") <= 1 and name.count(".") == 1 for name in names)


def test_sorted_dataset_zip_contains_only_bitmaps(tmp_path):
    write_bitmap_zip(tmp_path / "set.zip", sample_data.create_bitmap_dataset("112"))
    assert sample_data.read_zip(tmp_path / "set.zip") == generate_files(
        "1_0.txt", "1_1.txt", "2_2.txt"
    )


def test_book_digits_give_12_errors_in_946(external_data_directory):
    digits = read_bitmap_set(external_data_directory / "book/digits.zip").dataset
    result = cross_validate(
        digits, KNNParameters(vectorizer=VectorizerName.PIXELS), get_default_split(digits), [3]
    )
    assert (len(digits), len(result.y_true), result.sum_losses()[0]) == (1934, 946, 12)
