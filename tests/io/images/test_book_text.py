import numpy as np
import pytest

from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.io.images.book_text import is_bitmap_text, parse_bitmap_text
from knn_gui.io.images.reader import is_single_bitmap, read_bitmap_queries, read_bitmap_set
from tests.helpers.sample_data import generate_bitmap, generate_bitmap_text, get_labels

BITMAP_TEXT = generate_bitmap_text(0).decode()
BITMAP_LINES = BITMAP_TEXT.split()
HEADER = b"Generated digits\n\nentwidth = 32\nntot = 3\n"


@pytest.mark.parametrize(
    "data",
    [
        BITMAP_TEXT.encode(),
        BITMAP_TEXT.strip().replace("\n", "\r").encode(),
        BITMAP_TEXT.replace("\n", "\r\r\n").encode(),
        BITMAP_TEXT.replace("\n", " \n\n  ").encode("utf-8-sig"),
        BITMAP_TEXT.encode("utf-16"),
        ("# a seven\n" + BITMAP_TEXT + "\x1a").encode(),
    ],
    ids=range(6),
)
def test_bitmap_text_accepts_encodings_and_line_endings(tmp_path, data):
    path = tmp_path / "7_1.txt"
    path.write_bytes(data)
    assert is_single_bitmap(path)
    for source in (path, tmp_path):
        assert np.array_equal(
            unpack_bitmaps(read_bitmap_queries(source).values), [generate_bitmap(0)]
        )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (BITMAP_LINES[:31], "line 31: the bitmap ends after 31"),
        ([*BITMAP_LINES, BITMAP_LINES[0]], "line 33: a bitmap has only 32 lines"),
        (["", *BITMAP_LINES[:4], "0" * 31, *BITMAP_LINES[5:]], "line 6: .* not 31"),
        (["0" * 31 + "2", *BITMAP_LINES[1:]], "line 1: .* not '2'"),
    ],
)
def test_malformed_bitmap_error_reports_line(lines, message):
    assert is_bitmap_text("\n".join(lines))
    with pytest.raises(InputError, match=f"Clipboard, {message}"):
        parse_bitmap_text("\n".join(lines), "Clipboard")


@pytest.mark.parametrize("content", ["", "0,1,0\n" * 32, "1\n0\n" * 16, "hello"], ids=range(4))
def test_non_bitmap_text_is_not_detected_as_bitmap(content):
    assert not is_bitmap_text(content)


def test_optdigits_preserves_order_and_reports_count_mismatch(tmp_path):
    path = tmp_path / "digits.tra"
    path.write_bytes(HEADER + generate_bitmap_text(0) + b" 7\n" + generate_bitmap_text(1) + b" 0\n")
    loaded = read_bitmap_set(path)
    assert not is_single_bitmap(path)
    assert get_labels(loaded.dataset) == ["7", "0"]
    assert np.array_equal(
        unpack_bitmaps(loaded.dataset.X), [generate_bitmap(0), generate_bitmap(1)]
    )
    assert loaded.notices == ("digits.tra holds 2 bitmaps, but its header says 3.",)


@pytest.mark.parametrize(
    "suffix", [b"", generate_bitmap_text(1) + b" 1\n"], ids=["at the end", "in the middle"]
)
def test_optdigits_missing_label_is_rejected(tmp_path, suffix):
    path = tmp_path / "digits.tra"
    path.write_bytes(HEADER + generate_bitmap_text(0) + suffix)
    with pytest.raises(InputError, match=r"line 3[67]: a label must follow"):
        read_bitmap_set(path)


def test_uci_file_matches_book_training_digits(external_data_directory):
    uci_dataset = read_bitmap_set(external_data_directory / "formats/optdigits-orig.tra").dataset
    book = read_bitmap_set(external_data_directory / "book/digits.zip").dataset
    assert sorted(zip(get_labels(uci_dataset), uci_dataset.X.tolist(), strict=True)) == sorted(
        zip(get_labels(book), book.X.tolist(), strict=True)
    )
