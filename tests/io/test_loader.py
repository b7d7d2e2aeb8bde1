import numpy as np
import pytest

from knn_gui.core.bitmap import format_bitmap, pack_bitmaps
from knn_gui.core.errors import InputError
from knn_gui.io.builtin import load_builtin
from knn_gui.io.loader import open_dataset, open_path, open_queries, open_test_set, open_text

STROKE = np.eye(32, dtype=bool)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "1_0.txt").write_text(format_bitmap(STROKE))
    (tmp_path / "7_0.txt").write_text(format_bitmap(STROKE[::-1]))
    return tmp_path


def test_single_bitmap_opens_as_query_and_directory_as_dataset(directory):
    assert np.array_equal(open_path(directory / "1_0.txt").values, [pack_bitmaps(STROKE)])
    assert open_path(directory).dataset.classes == ("1", "7")


def test_pasted_text_opens_as_bitmap_or_table():
    assert np.array_equal(open_text(format_bitmap(STROKE)).values, [pack_bitmaps(STROKE)])
    assert open_text("0\t1\ta\n1\t0\tb").dataset.classes == ("a", "b")


def test_lesson_file_uses_lesson_reader_and_is_not_dataset(tmp_path):
    (tmp_path / "a.KNN").write_text("1,2,a\n")
    with pytest.raises(InputError, match=r"a\.KNN is damaged"):
        open_path(tmp_path / "a.KNN")
    with pytest.raises(InputError, match="is a lesson"):
        open_dataset(tmp_path / "a.KNN")


@pytest.mark.parametrize("read", [open_queries, open_test_set])
def test_bitmaps_are_rejected_for_table_dataset(directory, read):
    with pytest.raises(InputError, match="holds bitmaps"):
        read(directory, load_builtin("toy"))


def test_labels_only_in_test_set_are_reported(tmp_path):
    (tmp_path / "test.csv").write_text("x,y,label\n0,0,B\n1,1,C\n")
    assert open_test_set(tmp_path / "test.csv", load_builtin("toy")).notices[-1].endswith(": C")
