"""Measures digit accuracy and scribble novelty on the datasets in KNN_GUI_TEST_DATA."""

import gzip
import json
import os
import timeit
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from knn_gui.core.bitmap import DEFAULT_PEN_WIDTH, SIDE, pack_bitmaps, unpack_bitmaps
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.core.preprocessing.vectorizers import encode_bitmaps, extract_features
from knn_gui.io.builtin import load_builtin
from knn_gui.io.images.reader import read_bitmap_set
from resources.pen import fit_strokes_to_grid, render_strokes
from tests.helpers.digit_scoring import (
    compute_novel_fraction,
    get_error_mask,
    predict_bitmaps,
    score_dataset,
)
from tests.helpers.scribbles import generate_scribbles

DRAWN_SETS = ("pendigits", "unipen")  # new-writers is held out: scored, never used for tuning
REDRAWN_COUNT = 3000
SMALL_SET_SIZES = (50, 100, 200)
SIZES = (10, 14, 22, 30)
PEN_WIDTHS = (1, 2, 3, 5)
POSITIONS = {"center": (0.5, 0.5), "top left": (0, 0), "top right": (1, 0), "bottom right": (1, 1)}
SLANTS = (-30, -15, 0, 15, 30)  # degrees added to the original slant; positive is right


def report_datasets(directory, digits):
    datasets = {
        name: read_bitmap_set(directory / "drawn" / f"{name}.zip").dataset for name in DRAWN_SETS
    }
    book = read_bitmap_set(directory / "book" / "digits.zip").dataset
    test_sets = {
        "new-writers": read_bitmap_set(directory / "drawn" / "new-writers.zip").dataset,
        **datasets,
        "built-in test": digits.test,
        "book test": book.test,
    }
    for vectorizer in VectorizerName:
        params = KNNParameters(vectorizer=vectorizer)
        model = KNNModel(digits, params)
        for name, dataset in test_sets.items():
            query_results, errors = score_dataset(model, dataset)
            print(
                f"{vectorizer}, {name}: {errors.mean():.2%} wrong,",
                f"{compute_novel_fraction(query_results):.1%} unfamiliar",
            )
        errors = score_dataset(KNNModel(book, params), book.test)[1]
        print(f"{vectorizer}, trained on the book: {errors.sum()} errors in {len(errors)}")
    report_clicks(KNNModel(digits, KNNParameters()), datasets)
    report_small_sets([book, *datasets.values()])


def report_clicks(model, datasets):
    rng = np.random.default_rng(0)
    for name, dataset in datasets.items():
        clicks = [
            render_strokes([rng.uniform(0, SIDE, (1, 2))], DEFAULT_PEN_WIDTH)
            for _ in range(len(dataset))
        ]
        clicked = replace(dataset, X=pack_bitmaps(unpack_bitmaps(dataset.X) | clicks))
        print(f"{name} with a click anywhere: {score_dataset(model, clicked)[1].mean():.2%} wrong")


def report_small_sets(datasets):
    """Report novelty rates of small training sets. Consecutive files simulate few writers."""
    rng = np.random.default_rng(0)
    scribble_bitmaps = np.concatenate(list(generate_scribbles(50).values()))
    for size, writers in product(SMALL_SET_SIZES, ("many", "few")):
        novel_fractions = []
        for dataset, start in product(datasets, (0, 20, 40)):
            order = rng.permutation(len(dataset)) if writers == "many" else np.arange(len(dataset))
            by_class = [order[dataset.y[order] == label] for label in range(10)]
            rows = np.concatenate([subset[start:][: size // 10] for subset in by_class])
            model = KNNModel(dataset.take(rows), KNNParameters())
            held_out = unpack_bitmaps(np.delete(dataset.X, rows, axis=0)[::4])
            novel_fractions.append(
                [
                    compute_novel_fraction(predict_bitmaps(model, subset))
                    for subset in (held_out, scribble_bitmaps)
                ]
            )
        digit_fraction, scribble_fraction = np.mean(novel_fractions, axis=0)
        print(
            f"{size} by {writers} writers: {digit_fraction:.0%} of digits,",
            f"{scribble_fraction:.0%} of scribbles",
        )


def report_scribbles(model):
    novel_fractions = {
        kind: compute_novel_fraction(predict_bitmaps(model, bitmaps))
        for kind, bitmaps in generate_scribbles(500).items()
    }
    novel_fractions["all scribbles"] = np.mean(list(novel_fractions.values()))
    print(
        "unfamiliar:",
        ", ".join(f"{kind} {fraction:.1%}" for kind, fraction in novel_fractions.items()),
    )


def read_strokes(directory):
    records = []
    for name in DRAWN_SETS:
        with gzip.open(directory / "drawn" / f"{name}.jsonl.gz", "rt") as lines:
            records += map(json.loads, lines)
    return np.random.default_rng(0).choice(records, REDRAWN_COUNT, replace=False)


def compute_redrawn_error(
    model, records, size=22, pen=DEFAULT_PEN_WIDTH, position=(0.5, 0.5), slant=0
):
    shear = np.array([[1, 0], [-np.tan(np.radians(slant)), 1]])
    bitmaps = [
        render_strokes(
            fit_strokes_to_grid(
                [line @ shear for line in record["strokes"]], size, pen, np.array(position)
            ),
            pen,
        )
        for record in records
    ]
    return get_error_mask(
        predict_bitmaps(model, bitmaps), [record["label"] for record in records]
    ).mean()


def report_conditions(model, records):
    def measure_errors(conditions):
        rates = {
            name: compute_redrawn_error(model, records, **options)
            for name, options in conditions.items()
        }
        print(" | ".join(f"{name}: {rate:.1%}" for name, rate in rates.items()), flush=True)
        return rates

    rates = {}
    for size in SIZES:
        rates |= measure_errors(
            {f"size {size}, pen {pen}": {"size": size, "pen": pen} for pen in PEN_WIDTHS}
        )
    rates |= measure_errors({name: {"position": position} for name, position in POSITIONS.items()})
    rates |= measure_errors({f"slant {slant}": {"slant": slant} for slant in SLANTS})
    print("worst:", max(rates, key=rates.get))


def report_timings(model):
    def measure_best_ms(function, repeat=3):
        return min(timeit.repeat(function, number=1, repeat=repeat)) * 1000

    digits = model.dataset
    name = model.vectorizer
    rows = np.arange(70_000) % len(digits)
    features = extract_features(name, digits.X)[rows]
    labels = digits.y[rows]
    print(f"load: {measure_best_ms(lambda: load_builtin('digits')):.0f} ms")
    print(f"one bitmap: {measure_best_ms(lambda: model.transform(digits.X[:1]), 100):.2f} ms")
    print(f"1,000 bitmaps: {measure_best_ms(lambda: model.transform(digits.X[:1000])):.0f} ms")
    print(
        f"fit on 70,000: {measure_best_ms(lambda: encode_bitmaps(name, features, labels)):.0f} ms"
    )


def main():
    directory = Path(os.environ["KNN_GUI_TEST_DATA"])
    model = KNNModel(load_builtin("digits"), KNNParameters())
    report_timings(model)
    report_datasets(directory, model.dataset)
    report_scribbles(model)
    report_conditions(model, read_strokes(directory))


if __name__ == "__main__":
    main()
