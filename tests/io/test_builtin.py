import zlib

import numpy as np
import pytest

from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters, ScalingMethod
from knn_gui.core.preprocessing.vectorizers import extract_features, project_features
from knn_gui.io.builtin import BUILTIN_NAMES, DATING_COLUMNS, GENERATED_SOURCE, load_builtin
from knn_gui.resources import get_resource_path
from resources.dating import simulate_profiles


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_builtin_dataset_has_name_and_nonempty_classes(name):
    dataset = load_builtin(name)
    assert (dataset.name, dataset.builtin) == (name, name)
    assert dataset.count_classes().all()


def test_cached_vectors_match_recomputed_vectors():
    """After a change to the strokes vectorizer, run `python -m resources.build`."""
    digits = load_builtin("digits")
    cached = digits.cached_encoding
    recomputed = project_features(
        cached.projection, extract_features(cached.vectorizer, digits.X[::30])
    )
    assert cached.vectors.dtype == recomputed.dtype
    np.testing.assert_array_equal(cached.vectors[::30], recomputed)
    assert KNNModel(digits, KNNParameters()).vectors is cached.vectors


def test_digits_referenced_by_lessons_match_checksums():
    digits = load_builtin("digits")
    initial = digits.take(np.arange(29_797))
    test = digits.test
    arrays = initial.X, initial.y, test.X, test.y
    checksums = [zlib.crc32(array.astype(np.uint8).tobytes()) for array in arrays]
    assert checksums == [0xD023F426, 0x7AD849B6, 0x49E08A46, 0x4D053097]


def test_only_real_digits_are_scored_and_test_set_is_disjoint():
    digits = load_builtin("digits")
    assert digits.test.get_scorable_mask().all()
    assert digits.test.count_classes().tolist() == [100] * 10
    np.testing.assert_array_equal(
        digits.get_scorable_mask(), ~digits.get_source_mask(GENERATED_SOURCE)
    )
    assert set(map(bytes, digits.test.X)).isdisjoint(map(bytes, digits.X))


def test_dating_class_means_match_book():
    dating = load_builtin("dating")
    assert dating.columns == DATING_COLUMNS
    assert dating.classes == ("didntLike", "largeDoses", "smallDoses")
    assert dating.count_classes().tolist() == [334, 333, 333]
    assert dating.get_scorable_mask().all() and dating.X.min() == 0
    means = [dating.X[dating.y == label].mean(axis=0) for label in range(3)]
    expected = [[55_500, 6.5, 0.85], [35_000, 10, 0.85], [10_000, 3.2, 0.85]]
    np.testing.assert_allclose(means, expected, rtol=0.1)


def test_generator_reproduces_dating_file():
    packaged = get_resource_path("data", "dating.tsv").read_text(encoding="utf-8")
    assert simulate_profiles(np.random.default_rng(0)) == packaged


def test_toy_dataset_matches_book_example():
    toy = load_builtin("toy")
    assert toy.X.tolist() == [[1, 1.1], [1, 1], [0, 0], [0, 0.1]]
    assert [toy.get_label(row) for row in range(4)] == list("AABB")
    assert toy.default_scale is ScalingMethod.NONE


def test_resources_are_under_10_mb():
    assert sum(path.stat().st_size for path in get_resource_path().rglob("*")) < 10_000_000
