"""Accuracy of the default parameters on digits, scribbles and taught symbols."""

import numpy as np
import pytest

from knn_gui.core.bitmap import SIDE, pack_bitmaps
from knn_gui.core.inspection.novelty_detection import is_novel
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.builtin import load_builtin
from knn_gui.io.images.reader import read_bitmap_set
from resources.handwriting import generate_augmented_digits, generate_initial_digits
from resources.pen import fit_strokes_to_grid, render_strokes
from tests.helpers.digit_scoring import (
    compute_novel_fraction,
    get_error_mask,
    predict_bitmaps,
    score_dataset,
)
from tests.helpers.scribbles import generate_scribbles

SYMBOL_STROKES = {
    "+": [[(0, 5), (10, 5)], [(5, 0), (5, 10)]],
    "-": [[(0, 5), (10, 5)]],
    "=": [[(0, 3), (10, 3)], [(0, 7), (10, 7)]],
    "A": [[(0, 10), (4, 0), (8, 10)], [(1, 6), (7, 6)]],
    "E": [[(6, 0), (0, 0), (0, 10), (6, 10)], [(0, 5), (5, 5)]],
    "F": [[(6, 0), (0, 0), (0, 10)], [(0, 5), (5, 5)]],
    "M": [[(0, 10), (1, 0), (5, 7), (9, 0), (10, 10)]],
    "N": [[(0, 10), (0, 0), (7, 10), (7, 0)]],
    "X": [[(0, 0), (8, 10)], [(8, 0), (0, 10)]],
}


@pytest.fixture(scope="module")
def model():
    return KNNModel(load_builtin("digits"), KNNParameters())


def generate_symbols(repeat_count, rng):
    labels = list(SYMBOL_STROKES) * repeat_count
    bitmaps = []
    for label in labels:
        strokes = [line + rng.normal(0, 0.4, (len(line), 2)) for line in SYMBOL_STROKES[label]]
        bitmaps.append(
            render_strokes(
                fit_strokes_to_grid(strokes, rng.uniform(16, 28), 2.5, rng.random(2)), 2.5
            )
        )
    return np.array(bitmaps), labels


def test_builtin_test_set_error_is_within_limit(model):
    assert score_dataset(model, model.dataset.test)[1].mean() <= 0.02


@pytest.mark.parametrize(
    ("name", "max_error_rate"), [("new-writers", 0.015), ("pendigits", 0.01), ("unipen", 0.012)]
)
def test_pen_digit_error_is_within_limit(model, external_data_directory, name, max_error_rate):
    query_results, errors = score_dataset(
        model, read_bitmap_set(external_data_directory / "drawn" / f"{name}.zip").dataset
    )
    assert errors.mean() <= max_error_rate
    assert compute_novel_fraction(query_results) <= 0.03


def test_model_trained_on_book_digits_makes_at_most_2_errors(external_data_directory):
    book = read_bitmap_set(external_data_directory / "book" / "digits.zip").dataset
    errors = score_dataset(KNNModel(book, KNNParameters()), book.test)[1]
    assert (len(book), len(errors)) == (1934, 946)
    assert errors.sum() <= 2


def test_scribbles_and_filled_bitmap_are_novel(model):
    novel_fractions = [
        compute_novel_fraction(predict_bitmaps(model, bitmaps))
        for bitmaps in generate_scribbles(200).values()
    ]
    assert np.mean(novel_fractions) >= 0.9
    assert min(novel_fractions) >= 0.75
    assert is_novel(predict_bitmaps(model, np.ones((1, SIDE, SIDE), dtype=bool))[0])


def test_taught_symbols_are_classified_without_refit(model):
    rng = np.random.default_rng(0)
    taught, labels = generate_symbols(3, rng)
    extended_model = KNNModel(
        model.dataset.append_examples(pack_bitmaps(taught), labels), KNNParameters()
    )
    assert extended_model.projection is model.projection
    assert all(
        query_result.distances[0] == 0 for query_result in predict_bitmaps(extended_model, taught)
    )
    test_bitmaps, labels = generate_symbols(20, rng)
    assert get_error_mask(predict_bitmaps(extended_model, test_bitmaps), labels).mean() <= 0.05


@pytest.mark.parametrize(
    ("generate", "max_error_rate"),
    [(generate_initial_digits, 0.05), (generate_augmented_digits, 0.08)],
)
def test_generated_digits_are_deterministic_and_classifiable(model, generate, max_error_rate):
    bitmaps, labels = generate(300, np.random.default_rng(1))
    np.testing.assert_array_equal(generate(20, np.random.default_rng(1))[0], bitmaps[:20])
    assert (
        get_error_mask(predict_bitmaps(model, bitmaps), map(str, labels)).mean() <= max_error_rate
    )
