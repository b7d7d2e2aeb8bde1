"""Conversion of the arguments of `knn_gui.show` to a dataset."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, sparse
from sklearn import datasets

import knn_gui
from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.core.datasets.dataset import Column, DatasetType, Task
from knn_gui.io.arrays import read_arrays
from knn_gui.io.builtin import load_builtin
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.resources import get_resource_path

ROWS = [[1.5, "red"], [None, "blue"], [3, None]]


@pytest.mark.parametrize(
    "X",
    [
        ROWS,
        np.array(ROWS, dtype=object),
        np.array([["1.5", "red"], ["?", "blue"], ["3", ""]]),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).convert_dtypes(),
        pd.DataFrame(ROWS, index=[7, 3, 5]).astype({1: "category"}),
        {"x0": [1.5, np.nan, 3], "x1": ["red", "blue", np.nan]},
        np.array([(1.5, "red"), (np.nan, "blue"), (3, "")], [("x0", "f4"), ("x1", "S4")]),
        {"x0": np.ma.array([1.5, 9, 3], mask=[0, 1, 0]), "x1": ["red", "blue", pd.NA]},
    ],
)
def test_all_array_types_give_same_dataset(X):
    dataset = read_arrays(X, ["b", "a", "b"])
    assert dataset.columns == (Column("x0"), Column("x1", ("", "blue", "red")))
    np.testing.assert_array_equal(dataset.X, [[1.5, 2], [np.nan, 1], [3, 0]])
    assert (dataset.classes, dataset.y.tolist()) == (("a", "b"), [1, 0, 1])


@pytest.mark.parametrize("name, label", [("penguins", "species"), ("penguins-mass", "body_mass_g")])
def test_data_frame_matches_file_and_excludes_label_column(name, label):
    frame = pd.read_csv(get_resource_path("data", "penguins.csv")).dropna(subset=label)
    actual = read_arrays(frame, frame[label])
    expected = read_builtin_table(name).dataset
    assert (actual.columns, actual.classes, actual.task) == (
        expected.columns,
        expected.classes,
        expected.task,
    )
    assert actual.label_name == label
    np.testing.assert_array_equal(actual.X, expected.X)
    np.testing.assert_array_equal(actual.y, expected.y)


def test_repeated_mixed_values_are_categorical():
    (column,) = read_arrays(["1", "2", "3+"] * 2, [0, 1] * 3).columns
    assert column.categories == ("1", "2", "3+")


def test_categorical_dtype_is_preserved_and_data_is_copied():
    frame = pd.DataFrame({"size": pd.Categorical([1, 3], [1, 2, 3]), "tame": [True, False]})
    columns = read_arrays(frame, frame[["tame"]].rename(columns={"tame": "pet"})).columns
    assert columns == (Column("size", ("1", "2", "3")), Column("tame", ("False", "True")))
    x = np.array([1.0, 2, 3])
    y = np.array([0.5, 0.7, 0.1])
    dataset = read_arrays(x, y)
    x[:] = y[:] = 0
    assert dataset.X.tolist() == [[1], [2], [3]] and dataset.y[0] == 0.5


@pytest.mark.parametrize(
    "y, task, class_count",
    [
        (np.arange(60) % 3, None, 3),
        (np.arange(60.0)[:, np.newaxis] % 3, None, 3),
        (np.arange(120) % 40, None, 40),
        (np.arange(60) % 2 == 0, None, 2),
        (pd.Series(np.arange(60) / 7).astype("category"), None, 60),
        (np.arange(60) / 7, Task.CLASSIFICATION, 60),
        (np.arange(60) / 7, None, 0),
        (np.arange(60) % 4 / 2, None, 0),
        (datasets.load_diabetes().target, None, 0),
        (np.arange(60) % 3, Task.REGRESSION, 0),
    ],
)
def test_continuous_target_implies_regression(y, task, class_count):
    dataset = read_arrays(np.arange(len(y)), y, task)
    assert len(dataset.classes) == class_count
    assert dataset.task is (Task.CLASSIFICATION if class_count else Task.REGRESSION)


def test_sklearn_digits_load_as_bitmaps_in_every_shape():
    digits = datasets.load_digits(as_frame=True)
    expected = read_arrays(digits.images, digits.target)
    assert expected.dataset_type is DatasetType.BITMAPS and expected.classes == tuple("0123456789")
    downsampled = unpack_bitmaps(expected.X).reshape(-1, 8, 4, 8, 4).sum(axis=(2, 4))
    assert np.corrcoef(downsampled.ravel(), digits.images.ravel())[0, 1] > 0.95
    flat = digits.data.to_numpy()
    for X in (digits.data, flat, flat / 16, 16 - flat, digits.images[..., np.newaxis]):
        np.testing.assert_array_equal(read_arrays(X, digits.target).X, expected.X)
    assert read_arrays(flat[:10].tolist(), range(10)).dataset_type is DatasetType.BITMAPS


def test_native_size_bitmaps_are_unchanged():
    packed = load_builtin("digits").X[:50]
    for X in (unpack_bitmaps(packed), unpack_bitmaps(packed).reshape(50, -1)):
        np.testing.assert_array_equal(read_arrays(X, np.arange(50) % 2).X, packed)


@pytest.mark.parametrize("width", [4, 9, 64, 100])
def test_table_with_square_column_count_is_not_bitmaps(width):
    rng = np.random.default_rng(width)
    noise = rng.normal(size=(200, width))
    window = np.hanning(width)
    for rows in (
        noise,
        rng.integers(0, 17, noise.shape),
        rng.poisson(0.5, noise.shape),
        noise > 1,
        np.maximum(0, noise + 3 * noise[:, :1]) * window,  # correlated columns
        np.maximum(0, ndimage.gaussian_filter1d(noise, 6)) * window,  # spectra
    ):
        assert read_arrays(rows, np.arange(200) % 2).dataset_type is DatasetType.TABLE


@pytest.mark.parametrize(
    "x, y, message",
    [
        ([[1], [2]], [0], "2 examples, but y has 1"),
        ([], [], "empty"),
        (pd.DataFrame({"a": []}), [], "empty"),
        (np.empty((2, 0)), [0, 1], "no column"),
        ([[1, 2], [3]], [0, 1], "one length"),
        ("iris.csv", [0], "X must be"),
        ([[1]], None, "y must be"),
        ([[1], [np.inf]], [0, 1], "inf in row 1"),
        ([[1], [2]], [0.5, np.inf], "inf in row 1"),
        ([[1], [2]], [0.5, np.nan], "no label in row 1"),
        ([[1], [2]], ["a", None], "no label in row 1"),
        ([[1], [2]], [[0, 1], [1, 0]], "one value for each example"),
        ([[1j], [2]], [0, 1], "complex"),
        ([[np.nan], [None]], [0, 1], "holds no values"),
        ([{"a": 1}, {"a": 2}], [0, 1], "A cell must hold"),
        ({"mass": [1, 2, "3 kg"]}, [0, 1, 0], "'3 kg' among numbers"),
        ({"day": pd.to_datetime(["2020-01-01"])}, [0], "“day” holds datetime"),
        (sparse.eye(2), [0, 1], "toarray"),
        (np.zeros((2, 8, 9)), [0, 1], "square gray images"),
        (np.zeros((2, 8, 8, 3)), [0, 1], "square gray images"),
        (np.full((2, 8, 8), np.nan), [0, 1], "finite"),
        (np.zeros((2, 8, 8)), [0.1, 0.2], "must hold classes"),
        (range(1001), list(map(str, range(1001))), "1,000 classes"),
    ],
)
def test_invalid_input_error_reports_cause(x, y, message):
    with pytest.raises(ValueError, match=message):
        knn_gui.show(x, y)


def test_invalid_or_incompatible_task_is_rejected():
    for task, message in (("clustering", "task must be"), ("regression", "needs a number")):
        with pytest.raises(ValueError, match=message):
            knn_gui.show([1, 2], ["a", "b"], task=task)


def test_package_import_skips_numpy_qt_and_pandas():
    code = "import sys, knn_gui; print({'numpy', 'PySide6', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_cjk_numerals_are_categories_and_classes():
    numerals = ["一", "二", "三"] * 4
    dataset = read_arrays({"size": numerals}, numerals)
    assert dataset.columns == (Column("size", ("一", "三", "二")),)
    assert dataset.classes == ("一", "三", "二")
