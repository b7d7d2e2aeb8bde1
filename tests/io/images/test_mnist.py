import gzip

import numpy as np
import pytest
from PIL import Image

from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.io.images.reader import contains_bitmaps, read_bitmap_queries, read_bitmap_set
from knn_gui.io.loader import open_dataset
from tests.helpers.sample_data import format_csv, generate_gray_images, get_labels, write_idx

GRAY_IMAGES = generate_gray_images(250)
# Sorted by class, so the first 120 labels are 0, like a column of background pixels.
LABEL_CODES = np.arange(250) // 120 * 3
LABELS = [str(code) for code in LABEL_CODES]
EXPECTED_BITMAPS = [
    np.array(Image.fromarray(image).resize((32, 32), Image.BILINEAR)) > 127 for image in GRAY_IMAGES
]
PIXEL_COLUMNS = [f"pixel{n}" for n in range(784)]


def assert_matches_sample(dataset):
    assert get_labels(dataset) == LABELS
    assert np.array_equal(unpack_bitmaps(dataset.X), EXPECTED_BITMAPS)


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
        ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
        ("train-images.idx3-ubyte", "train-labels-idx1-ubyte.gz"),
    ],
)
def test_either_idx_file_opens_pair(tmp_path, images, labels):
    for path in (
        write_idx(tmp_path / images, GRAY_IMAGES),
        write_idx(tmp_path / labels, LABEL_CODES),
    ):
        assert_matches_sample(read_bitmap_set(path).dataset)


def test_idx_images_without_labels_load_only_as_queries(tmp_path):
    path = write_idx(tmp_path / "images", GRAY_IMAGES)
    assert np.array_equal(unpack_bitmaps(read_bitmap_queries(path).values), EXPECTED_BITMAPS)
    with pytest.raises(InputError, match="half of a pair"):
        read_bitmap_set(path)
    write_idx(tmp_path / "labels", LABEL_CODES[1:])
    with pytest.raises(InputError, match="different numbers"):
        read_bitmap_set(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="images is damaged or incomplete"):
        read_bitmap_queries(path)


@pytest.mark.parametrize(
    "create_data",
    [
        lambda: format_csv(LABEL_CODES, GRAY_IMAGES).encode(),
        lambda: gzip.compress(format_csv(GRAY_IMAGES, LABEL_CODES).encode(), 1),
        lambda: format_csv(LABEL_CODES, GRAY_IMAGES, header=["label", *PIXEL_COLUMNS]).encode(
            "utf-8-sig"
        ),
        lambda: format_csv(
            GRAY_IMAGES, LABEL_CODES, header=[*PIXEL_COLUMNS, "class"], separator=";"
        ).encode(),
        lambda: format_csv(
            np.arange(250), LABEL_CODES, GRAY_IMAGES, header=["", "label", *PIXEL_COLUMNS]
        ).encode(),
        lambda: format_csv(LABEL_CODES, GRAY_IMAGES / 255, header=list(range(785))).encode(),
        lambda: (
            ("My digits\n\n" + format_csv(LABEL_CODES, GRAY_IMAGES)).replace("\n", ",\r\n").encode()
        ),
    ],
)
def test_pixel_csv_matches_idx_files(tmp_path, create_data):
    (tmp_path / "mnist.csv").write_bytes(create_data())
    assert_matches_sample(read_bitmap_set(tmp_path / "mnist.csv").dataset)


def test_shuffled_pixel_columns_are_ordered_by_name(tmp_path):
    order = np.random.default_rng(0).permutation(785)
    table = np.column_stack([LABEL_CODES, GRAY_IMAGES.reshape(-1, 784)])[:, order]
    header = np.array(["label", *PIXEL_COLUMNS])[order].tolist()
    (tmp_path / "mnist.csv").write_text(format_csv(table, header=header))
    assert_matches_sample(read_bitmap_set(tmp_path / "mnist.csv").dataset)


def test_unlabeled_pixel_csv_loads_only_as_queries(tmp_path):
    (tmp_path / "test.csv").write_text(format_csv(GRAY_IMAGES, header=PIXEL_COLUMNS))
    assert np.array_equal(
        unpack_bitmaps(read_bitmap_queries(tmp_path / "test.csv").values), EXPECTED_BITMAPS
    )
    with pytest.raises(InputError, match="no labeled bitmaps"):
        read_bitmap_set(tmp_path / "test.csv")


@pytest.mark.parametrize(
    ("line", "replacement"),
    [(1, ",x,"), (1, ",300,"), (2, ","), (2, ",,"), (130, ",nan,"), (130, ",")],
)
def test_invalid_pixel_row_error_reports_line(tmp_path, line, replacement):
    rows = format_csv(LABEL_CODES[:140], GRAY_IMAGES[:140]).splitlines()
    rows[line - 1] = rows[line - 1].replace(",0,", replacement, 1)
    (tmp_path / "mnist.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match=f"mnist.csv, line {line}: .* 785 (numbers|columns)"):
        open_dataset(tmp_path / "mnist.csv")


def test_non_pixel_table_with_785_columns_is_not_bitmaps(tmp_path):
    (tmp_path / "wide.csv").write_text(
        format_csv(np.random.default_rng(0).random((3, 785)).round(3))
    )
    assert not contains_bitmaps(tmp_path / "wide.csv")


def test_published_mnist_test_set_loads(external_data_directory):
    dataset = read_bitmap_set(external_data_directory / "formats/t10k-images-idx3-ubyte.gz").dataset
    assert (len(dataset), get_labels(dataset)[:5]) == (10_000, list("72104"))
