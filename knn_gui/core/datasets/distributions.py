"""The probability distributions of the presets: sampling, densities and Bayes error.

`sample_batch` returns a sample of the preset's default size. It consumes the same random numbers
for any `noise`, so the points move continuously as `noise` changes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from knn_gui.core.array_types import Array, BoolArray, FloatArray

# Coordinates of shape (n, columns), and class indices or target values of shape (n,).
type LabeledPoints = tuple[FloatArray, Array]

_DOMAIN_SIZE = 10  # side length of the square that most presets cover
_ARC_STEPS = 60
_GRID_SIZE = 200  # cells per side of the integration grid for the Bayes error


class ClassDistribution:
    """A distribution of labeled 2D points. By default, `noise` is a standard deviation."""

    noise_range: ClassVar[tuple[float, float]] = (0.2, 2.5)

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        raise NotImplementedError

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        """Return each class's density times its prior on a grid, shape (classes, ys, xs)."""
        raise NotImplementedError

    def get_extent(self, noise: float) -> FloatArray:
        """Return the bounding box of the samples, as [[x_min, y_min], [x_max, y_max]]."""
        return np.array([(-4 * noise,) * 2, (_DOMAIN_SIZE + 4 * noise,) * 2])

    def compute_bayes_error(self, noise: float) -> float:
        """Return the error rate of predicting the most probable class at every point."""
        low, high = self.get_extent(noise)
        cell = (high - low) / _GRID_SIZE
        xs, ys = np.linspace(low + cell / 2, high - cell / 2, _GRID_SIZE).T
        densities = self.compute_densities(xs, ys, noise)
        return float((densities.sum(axis=0) - densities.max(axis=0)).sum() * cell.prod())


@dataclass(frozen=True)
class GaussianBlobs(ClassDistribution):
    """One isotropic Gaussian per class."""

    blobs: tuple[tuple[float, float, float, int], ...]  # x, y, std at noise=1, point count

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        points = [rng.normal((x, y), noise * std, (n, 2)) for x, y, std, n in self.blobs]
        return np.vstack(points), np.repeat(np.arange(len(points)), [len(blob) for blob in points])

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        total = sum(count for *_, count in self.blobs)
        return np.array(
            [
                _compute_mixture_pdf(np.array([(x, y)]), noise * std, xs, ys) * count / total
                for x, y, std, count in self.blobs
            ]
        )


class Moons(ClassDistribution):
    """Two interleaving half circles."""

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        labels = np.repeat([0, 1], 70)
        points = self._compute_arc_points(rng.uniform(0, np.pi, len(labels)), labels)
        return points + rng.normal(0, noise, points.shape), labels

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        angles = (np.arange(_ARC_STEPS) + 0.5) * np.pi / _ARC_STEPS
        return np.array(
            [
                _compute_mixture_pdf(self._compute_arc_points(angles, label), noise, xs, ys) / 2
                for label in (0, 1)
            ]
        )

    def _compute_arc_points(self, angles: FloatArray, labels: Array | int) -> FloatArray:
        angles = angles + np.pi * labels
        points = np.column_stack([np.cos(angles) + labels, np.sin(angles) + labels / 2])
        return np.asarray(points * 3 + (3.5, 4))


class Rings(ClassDistribution):
    """Three concentric circles."""

    noise_range = (0.2, 1.0)
    _RADII = np.array([0.6, 2.4, 4.2])
    _COUNTS = np.array([25, 60, 95])
    _CENTER = 5

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        labels = np.repeat([0, 1, 2], self._COUNTS)
        angles = rng.uniform(0, 2 * np.pi, len(labels))
        radii = rng.normal(self._RADII[labels], noise)
        return (np.array([np.cos(angles), np.sin(angles)]) * radii).T + self._CENTER, labels

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        radii = np.hypot.outer(ys - self._CENTER, xs - self._CENTER).clip(1e-9)
        means = self._RADII.reshape(-1, 1, 1)
        priors = self._COUNTS / self._COUNTS.sum()
        # A negative sampled radius puts the point on the opposite side of the center.
        positive_density = _compute_normal_pdf(radii, means, noise)
        negative_density = _compute_normal_pdf(-radii, means, noise)
        radial_density = positive_density + negative_density
        return np.asarray(priors.reshape(-1, 1, 1) * radial_density / (2 * np.pi * radii))


class Bands(ClassDistribution):
    """Two classes that differ only in y. The range of x is 100 times that of y."""

    _HEIGHTS = np.array([3.0, 7.0])
    _WIDTH = 1000

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        labels = np.repeat([0, 1], 60)
        xs = rng.uniform(0, self._WIDTH, len(labels))
        return np.column_stack([xs, rng.normal(self._HEIGHTS[labels], noise)]), labels

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        x_density = ((xs >= 0) & (xs <= self._WIDTH)) / self._WIDTH
        return np.array(
            [np.outer(_compute_normal_pdf(ys, y, noise), x_density) / 2 for y in self._HEIGHTS]
        )

    def get_extent(self, noise: float) -> FloatArray:
        return np.column_stack([(0, self._WIDTH), super().get_extent(noise)[:, 1]])


@dataclass(frozen=True)
class FlippedLabels(ClassDistribution):
    """Uniform points in a square, labeled by `rule`. `noise` is the label flip probability."""

    noise_range = (0.0, 0.45)

    rule: Callable[[FloatArray, FloatArray], BoolArray]  # maps x and y to the label
    point_count: int

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        points = rng.uniform(0, _DOMAIN_SIZE, (self.point_count, 2))
        flipped = rng.random(self.point_count) < noise
        return points, (self.rule(*points.T) != flipped).astype(np.intp)

    def compute_densities(self, xs: FloatArray, ys: FloatArray, noise: float) -> FloatArray:
        x, y = np.meshgrid(xs, ys)
        is_inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) <= _DOMAIN_SIZE)
        second_probability = np.where(self.rule(x, y), 1 - noise, noise)
        return np.asarray(
            np.array([1 - second_probability, second_probability]) * is_inside / _DOMAIN_SIZE**2
        )

    def get_extent(self, noise: float) -> FloatArray:
        return super().get_extent(0)


@dataclass(frozen=True)
class NoisyFunction:
    """A regression distribution: `function` of uniform inputs, plus Gaussian noise."""

    noise_range: ClassVar[tuple[float, float]] = (0.0, 2.5)

    function: Callable[..., FloatArray]  # takes one array per input
    input_count: int
    point_count: int

    def sample_batch(self, rng: Generator, noise: float) -> LabeledPoints:
        points = rng.uniform(0, _DOMAIN_SIZE, (self.point_count, self.input_count)).round(2)
        return points, rng.normal(self.function(*points.T), noise).round(2)

    def compute_bayes_error(self, noise: float) -> float:
        """Return the RMSE of the true function, which equals `noise`."""
        return noise


def _compute_normal_pdf(values: FloatArray, mean: FloatArray | float, std: float) -> FloatArray:
    z_scores = np.clip((values - mean) / std, -100, 100)  # the square could otherwise overflow
    return np.asarray(np.exp(-(z_scores**2) / 2) / std / np.sqrt(2 * np.pi))


def _compute_mixture_pdf(
    centers: FloatArray, std: float, xs: FloatArray, ys: FloatArray
) -> FloatArray:
    """Return the mean density of isotropic Gaussians at `centers` on a grid, shape (ys, xs)."""
    x_density = _compute_normal_pdf(xs, centers[:, :1], std)
    y_density = _compute_normal_pdf(ys, centers[:, 1:], std)
    return np.asarray(y_density.T @ x_density / len(centers))
