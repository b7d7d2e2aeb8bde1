"""Refines a projection by neighborhood components analysis (NCA).

In NCA each query selects one neighbor at random, with a probability that decreases with distance.
Gradient descent adjusts the matrix to raise the probability that the neighbor has the query's
label. This variant adds a reject class, `NO_DIGIT`, at a fixed distance from every query. It is
the correct class for a scribble.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.preprocessing.projection import (
    Projection,
    create_quantized_projection,
    scale_to_sqrt_norm,
)

NO_DIGIT = -1  # the label of a scribble

_STEP_COUNT = 400
_QUERIES_PER_STEP = 432
_EXAMPLES_PER_STEP = 5000
_LEARNING_RATE = 0.04  # relative to the matrix norm; decays linearly to 0
_MOMENTUM = 0.9
_FEATURE_NOISE = 4.0  # standard deviation, in feature units
_TEMPERATURE = 0.07  # softmax temperature, in units of squared distance
_NO_DIGIT_DISTANCE = 0.9


@dataclass(frozen=True)
class TrainingSet:
    """NCA training data. Every row is a query, and `reference_indices` are also neighbors."""

    features: Array  # (n, features)
    labels: IntArray  # (n,)
    weights: FloatArray  # (n,) relative probability of being sampled as a query
    reference_indices: IntArray  # the rows that can be selected as neighbors


def refine_projection(initial: Projection, training: TrainingSet, rng: Generator) -> Projection:
    """Run stochastic gradient descent with momentum, starting from `initial.matrix`."""
    matrix = initial.matrix.astype(np.float32)
    velocity = np.zeros_like(matrix)
    probabilities = training.weights / training.weights.sum()
    for learning_rate in np.linspace(_LEARNING_RATE * np.linalg.norm(matrix), 0, _STEP_COUNT):
        queries = rng.choice(len(probabilities), _QUERIES_PER_STEP, p=probabilities)
        examples = rng.choice(training.reference_indices, _EXAMPLES_PER_STEP, replace=False)
        # Exclude the queries from the examples, so that no query is its own neighbor.
        rows = np.concatenate([queries, np.setdiff1d(examples, queries)])
        features = (training.features[rows] - initial.center).astype(np.float32)
        features[: len(queries)] += rng.normal(0, _FEATURE_NOISE, (len(queries), len(matrix)))
        gradient = compute_loss_gradient(matrix, features, training.labels[rows], len(queries))
        velocity = _MOMENTUM * velocity + (1 - _MOMENTUM) * gradient / np.linalg.norm(gradient)
        matrix -= learning_rate * velocity
    return create_quantized_projection(initial.center, matrix.astype(np.float64))


def compute_neighbor_probabilities(queries: Array, examples: Array) -> Array:
    """Return the neighbor probabilities, shape (queries, examples).

    One minus a row's sum is that query's probability of `NO_DIGIT`.
    """
    squared_query_norms = np.square(queries).sum(axis=1, keepdims=True)
    squared_distances = squared_query_norms + np.square(examples).sum(axis=1)
    squared_distances -= 2 * queries @ examples.T
    # The lower bound avoids subnormal float32 values, whose arithmetic is very slow.
    odds = np.exp(np.maximum((_NO_DIGIT_DISTANCE**2 - squared_distances) / _TEMPERATURE, -30))
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def compute_loss_gradient(
    matrix: Array, features: Array, labels: IntArray, query_count: int
) -> Array:
    """Return the gradient of the loss with respect to `matrix`, up to a positive factor.

    The first `query_count` rows of `features` are queries, and the rest are examples. The loss is
    the sum of -sqrt(p), where p is a query's probability of the correct class. Unlike the
    standard -log(p), it gives an illegible query only a small gradient.
    """
    projected = features @ matrix
    queries, examples = np.split(scale_to_sqrt_norm(projected), [query_count])
    query_labels, example_labels = np.split(labels, [query_count])
    probabilities = compute_neighbor_probabilities(queries, examples)
    correct = probabilities * (query_labels[:, np.newaxis] == example_labels)
    reject_probability = np.maximum(1 - probabilities.sum(axis=1), 1e-6)
    correct_probability = np.where(
        query_labels == NO_DIGIT, reject_probability, correct.sum(axis=1)
    )[:, np.newaxis]
    # Backpropagate through the squared distances, the normalization and the projection.
    distance_grad = (correct - correct_probability * probabilities) / np.sqrt(correct_probability)
    query_grad = distance_grad.sum(axis=1)[:, np.newaxis] * queries - distance_grad @ examples
    example_grad = distance_grad.sum(axis=0)[:, np.newaxis] * examples - distance_grad.T @ queries
    vector_grad = np.vstack([query_grad, example_grad])
    norms = np.linalg.norm(projected, axis=1, keepdims=True)
    radial_grad = projected * (vector_grad * projected).sum(axis=1, keepdims=True) / norms**2
    return np.asarray(features.T @ ((vector_grad - radial_grad / 2) / np.sqrt(norms)))
