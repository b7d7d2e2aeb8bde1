"""Behavior common to all bitmap file formats."""

import gzip

import pytest
from PIL import Image

from knn_gui.core.errors import InputError
from knn_gui.core.progress import CancelledError
from knn_gui.io.images.reader import contains_bitmaps, is_single_bitmap, read_bitmap_set
from tests.helpers import sample_data
from tests.helpers.photos import encode_image
from tests.helpers.sample_data import (
    format_csv,
    generate_bitmap_text,
    generate_gray_images,
    write_idx,
    write_zip,
)

IMAGE = Image.fromarray(generate_gray_images(1)[0]).resize((40, 50))
SINGLE_BITMAP_FILES = ["7_1.txt", "7_1.png", "7_1.jpg", "7_1.gif", "7_1.bmp"]
DATASET_FILES = ["set.zip", "set.tra", "set.csv", "set.csv.gz", "images", "images.gz"]


@pytest.fixture
def directory(tmp_path):
    table = format_csv([1, 2, 3], generate_gray_images(3)).encode()
    members = {
        "train/七_1.txt": generate_bitmap_text(0),
        "train/2_1.png": encode_image(IMAGE),
        "test/1_1.txt": generate_bitmap_text(1),
    }
    write_zip(tmp_path / "set.zip", members | {"order.txt": "train/七_1.txt"})
    for name in ("images", "images.gz"):
        write_idx(tmp_path / name, generate_gray_images(3))
    write_idx(tmp_path / "labels", [1, 2, 3])
    for name in SINGLE_BITMAP_FILES[1:]:
        IMAGE.save(tmp_path / name)
    files = {
        "7_1.txt": generate_bitmap_text(0),
        "set.tra": generate_bitmap_text(0) + b" 1\n" + generate_bitmap_text(1) + b" 2\n",
        "set.csv": table,
        "set.csv.gz": gzip.compress(table, mtime=0),
    }
    return sample_data.write_directory(tmp_path, files)


@pytest.mark.parametrize("name", SINGLE_BITMAP_FILES + DATASET_FILES)
def test_every_bitmap_format_is_detected(directory, name):
    assert contains_bitmaps(directory / name)
    assert is_single_bitmap(directory / name) == (name in SINGLE_BITMAP_FILES)


def test_tables_workbooks_and_lessons_are_not_bitmaps(tmp_path):
    sample_data.write_directory(tmp_path, {"t.txt": b"40920\t8.3\t0.9\t3\n" * 32, "empty": b""})
    write_zip(tmp_path / "workbook", {"[Content_Types].xml": "", "xl/workbook.xml": ""})
    write_zip(tmp_path / "lesson.knn", {"lesson.json": ""})
    assert not any(map(contains_bitmaps, [*tmp_path.iterdir(), tmp_path / "missing"]))


def test_missing_file_error_includes_name(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read gone\.zip"):
        read_bitmap_set(tmp_path / "gone.zip")


@pytest.mark.parametrize("name", DATASET_FILES)
def test_read_progress_is_monotonic_and_cancellable(directory, name):
    def raise_cancelled(_):
        raise CancelledError

    progress_values = []
    read_bitmap_set(directory / name, progress_values.append)
    assert progress_values == sorted(progress_values)
    assert 0 <= progress_values[0] <= progress_values[-1] <= 1
    with pytest.raises(CancelledError):
        read_bitmap_set(directory / name, raise_cancelled)


@pytest.mark.parametrize("name", SINGLE_BITMAP_FILES + DATASET_FILES)
def test_corrupted_file_loads_or_raises_input_error(directory, name):
    for loaded in sample_data.read_corrupted_copies(directory / name, read_bitmap_set, 80):
        dataset = loaded.dataset
        assert dataset.X.shape == (len(dataset), 128)
        assert len(dataset.names) == len(dataset) > 0
        assert all(sample_data.get_labels(dataset))
