"""Individual steps of the built-in digits build, which is too slow to test in full."""

import zlib

import numpy as np
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from knn_gui.core.preprocessing.projection import scale_to_sqrt_norm
from resources.handwriting import generate_initial_digits
from resources.nca import NO_DIGIT, compute_loss_gradient, compute_neighbor_probabilities
from resources.selection import compute_distance_ratios, select_examples


def test_initial_digits_match_released_checksum():
    bitmaps, _ = generate_initial_digits(200, np.random.default_rng(0))
    assert zlib.crc32(bitmaps.tobytes()) == 0xAEE48BAE


def test_nca_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 6))
    matrix = rng.normal(0, 0.2, (6, 4))
    labels = np.append([NO_DIGIT] * 3, rng.integers(3, size=37))

    def compute_loss(entries):
        vectors = scale_to_sqrt_norm(features @ entries.reshape(matrix.shape))
        probabilities = compute_neighbor_probabilities(vectors[:10], vectors[10:])
        scribbles = 1 - probabilities[:3].sum(axis=1)
        digits = (probabilities * (labels[:10, None] == labels[10:])).sum(axis=1)[3:]
        return -np.sqrt(scribbles).sum() - np.sqrt(digits).sum()

    expected = approx_fprime(matrix.ravel(), compute_loss, 1e-7)
    actual = compute_loss_gradient(matrix, features, labels, 10).ravel()
    np.testing.assert_allclose(
        actual / np.linalg.norm(actual), expected / np.linalg.norm(expected), atol=1e-3
    )


def test_distance_ratios_match_reference():
    vectors = np.random.default_rng(0).random((60, 4))
    labels = np.arange(60) % 3
    distances = cdist(vectors, vectors)
    is_same_class = labels[:, None] == labels
    same_class_distances = np.sort(np.where(is_same_class, distances, np.inf))[:, 1:3].mean(axis=1)
    other_class_distances = np.sort(np.where(is_same_class, np.inf, distances))[:, :2].mean(axis=1)
    np.testing.assert_allclose(
        compute_distance_ratios(vectors, labels), same_class_distances / other_class_distances
    )


def test_selection_adds_typical_example_of_missing_cluster():
    centers = np.repeat([0, 10, 0, 10, 14, 10], [20, 20, 20, 20, 20, 1])
    labels = np.repeat([0, 1, 0, 1, 0, 0], [20, 20, 20, 20, 20, 1])
    vectors = centers[:, None] + np.random.default_rng(0).normal(0, 0.3, (len(labels), 3))
    *initial_indices, added = select_examples(
        vectors, labels, np.ones(len(labels)), initial_count=40, count=1
    )
    assert initial_indices == list(range(40))
    assert centers[added] == 14
