"""Builds the dating and digit datasets: `uv run --group data python -m resources.build`.

Saved lessons reference built-in digits by index, so the initial training examples and the test
set must never change. New examples are appended.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from knn_gui.core.array_types import Array, BoolArray, IntArray
from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import Source
from knn_gui.core.parameters import VectorizerName
from knn_gui.core.preprocessing.projection import VECTOR_STEP, Projection, fit_projection
from knn_gui.core.preprocessing.strokes import DIRECTION_FEATURE_COUNT
from knn_gui.core.preprocessing.vectorizers import extract_features
from knn_gui.io import builtin
from resources.dating import simulate_profiles
from resources.handwriting import (
    generate_augmented_digits,
    generate_initial_digits,
    generate_scribbles,
)
from resources.nca import NO_DIGIT, TrainingSet, refine_projection
from resources.scans import load_mnist_digits, load_uci_digits
from resources.selection import compute_distance_ratios, select_examples

SEED = 0
TESTS_PER_DIGIT = 100

INITIAL_CANDIDATE_COUNT = 26_500  # includes a margin for illegible candidates
INITIAL_GENERATED_COUNT = 24_000
INITIAL_MAX_RATIO = 0.9

CANDIDATE_COUNT = 60_000
APPENDED_COUNT = 8000
SCRIBBLE_COUNT = 10_000
REAL_WEIGHT = 8.0  # sample weight of a real digit; a generated one has weight 1

type SourceBatch = tuple[Source, BoolArray, IntArray]
# The "bitmaps", "labels" and "sources" arrays of the training set or the test set.
type DigitArrays = dict[str, Array]


def build_digits(rng: Generator) -> None:
    initial, test = build_initial_sets(rng)
    candidates = _merge_and_shuffle(
        [(builtin.GENERATED_SOURCE, *generate_augmented_digits(CANDIDATE_COUNT, rng))], rng
    )
    training, projection = _extend_training_set(
        initial, candidates, generate_scribbles(SCRIBBLE_COUNT, rng), rng
    )
    vectors = projection.transform(_extract_stroke_features(training["bitmaps"]))
    # Uncompressed, because it is loaded on every launch.
    np.savez(
        builtin.DIGITS_FILE,
        allow_pickle=False,
        center=projection.center,
        matrix=projection.matrix,
        vector_steps=(vectors / VECTOR_STEP).astype(np.int16),
        **{f"training_{name}": values for name, values in training.items()},
        **{f"test_{name}": values for name, values in test.items()},
    )


def build_initial_sets(rng: Generator) -> tuple[DigitArrays, DigitArrays]:
    """Return the initial training set and the test set."""
    bitmaps, labels = load_mnist_digits()
    is_test = _sample_test_mask(labels, rng)
    test = _merge_and_shuffle([(builtin.MNIST_SOURCE, bitmaps[is_test], labels[is_test])], rng)
    real_batches = [
        (builtin.MNIST_SOURCE, bitmaps[~is_test], labels[~is_test]),
        (builtin.UCI_SOURCE, *load_uci_digits()),
    ]
    generated_batch = _generate_initial_batch(real_batches, rng)
    return _merge_and_shuffle([*real_batches, generated_batch], rng), test


def _generate_initial_batch(real_batches: list[SourceBatch], rng: Generator) -> SourceBatch:
    """Generate digits, keeping those with a distance ratio below `INITIAL_MAX_RATIO`."""
    bitmaps, labels = generate_initial_digits(INITIAL_CANDIDATE_COUNT, rng)
    _, real_bitmaps, real_labels = zip(*real_batches, strict=True)
    packed = pack_bitmaps(np.concatenate([bitmaps, *real_bitmaps]))
    features = _extract_stroke_features(packed)[:, :DIRECTION_FEATURE_COUNT]
    all_labels = np.concatenate([labels, *real_labels])
    ratios = compute_distance_ratios(
        fit_projection(features, all_labels).transform(features), all_labels
    )
    rows = np.flatnonzero(ratios[: len(labels)] < INITIAL_MAX_RATIO)[:INITIAL_GENERATED_COUNT]
    return builtin.GENERATED_SOURCE, bitmaps[rows], labels[rows]


def _extend_training_set(
    initial: DigitArrays, candidates: DigitArrays, scribbles: BoolArray, rng: Generator
) -> tuple[DigitArrays, Projection]:
    """Return `initial` extended by the selected `candidates`, and a projection fitted to it."""
    digits = {name: np.concatenate([initial[name], candidates[name]]) for name in initial}
    features = _extract_stroke_features(digits["bitmaps"])
    labels = digits["labels"].astype(np.intp)
    is_generated = digits["sources"] == builtin.DIGIT_SOURCES.index(builtin.GENERATED_SOURCE)
    weights = np.where(is_generated, 1, REAL_WEIGHT)
    training_set = TrainingSet(
        np.concatenate([features, _extract_stroke_features(pack_bitmaps(scribbles))]),
        np.concatenate([labels, np.full(len(scribbles), NO_DIGIT)]),
        np.concatenate([weights, np.ones(len(scribbles))]),
        reference_indices=np.arange(len(labels)),
    )
    initial_projection = fit_projection(features, labels)
    vectors = refine_projection(initial_projection, training_set, rng).transform(features)
    rows = select_examples(vectors, labels, weights, len(initial["labels"]), APPENDED_COUNT)
    projection = refine_projection(
        initial_projection, replace(training_set, reference_indices=rows), rng
    )
    return {name: values[rows] for name, values in digits.items()}, projection


def _extract_stroke_features(packed: Array) -> Array:
    return extract_features(VectorizerName.STROKES, packed)


def _sample_test_mask(labels: IntArray, rng: Generator) -> BoolArray:
    is_test = np.zeros(len(labels), dtype=np.bool_)
    for label in np.unique(labels):
        is_test[rng.choice(np.flatnonzero(labels == label), TESTS_PER_DIGIT, replace=False)] = True
    return is_test


def _merge_and_shuffle(batches: list[SourceBatch], rng: Generator) -> DigitArrays:
    sources, bitmaps, labels = zip(*batches, strict=True)
    source_ids = [builtin.DIGIT_SOURCES.index(source) for source in sources]
    columns = {
        "bitmaps": pack_bitmaps(np.concatenate(bitmaps)),
        "labels": np.concatenate(labels),
        "sources": np.repeat(source_ids, [len(batch_labels) for batch_labels in labels]),
    }
    order = rng.permutation(len(columns["labels"]))
    return {name: values[order].astype(np.uint8) for name, values in columns.items()}


def main() -> None:
    profiles = simulate_profiles(np.random.default_rng(SEED))
    builtin.DATING_FILE.write_text(profiles, encoding="utf-8", newline="\n")
    build_digits(np.random.default_rng(SEED))


if __name__ == "__main__":
    main()
