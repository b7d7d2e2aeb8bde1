"""The playground's overlay lines: decision boundaries and regression curves.

Each overlay is a frozen record of its inputs. Its `compute_lines` returns polylines, each an array
of shape (n, 2) in data units.
"""

from dataclasses import dataclass

import numpy as np
lazy from contourpy import contour_generator

from knn_gui.core.array_types import Array, FloatArray
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.datasets.distributions import ClassDistribution
from knn_gui.core.datasets.generators import MAX_SAMPLING_SEED, Preset, SamplingParameters
from knn_gui.core.inspection.decision_regions import compute_decision_regions
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict
from knn_gui.core.neighbors.query import predict_query
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback, scale_progress

RESAMPLE_COUNT = 20


@dataclass(frozen=True)
class PlaneGrid:
    """A regular grid over the rectangle from `low` to `high`, inclusive."""

    low: tuple[float, float]
    high: tuple[float, float]
    size: tuple[int, int]  # point counts along x and y

    def get_axes(self) -> tuple[FloatArray, FloatArray]:
        xs, ys = map(np.linspace, self.low, self.high, self.size, strict=False)
        return xs, ys


@dataclass(frozen=True)
class BayesBoundary:
    """A preset's Bayes decision boundary or, for regression, its true function."""

    preset: Preset
    noise: float
    grid: PlaneGrid

    def compute_lines(self, progress: ProgressCallback) -> list[FloatArray]:
        xs, ys = self.grid.get_axes()
        distribution = self.preset.distribution
        if not isinstance(distribution, ClassDistribution):
            return [np.column_stack([xs, distribution.function(xs)])]
        densities = distribution.compute_densities(xs, ys, self.noise)
        # Log densities interpolate smoothly across a boundary. Mask points outside the support.
        scores = np.log(densities.clip(1e-300))
        return _trace_boundaries(xs, ys, np.where(densities.any(axis=0), scores, np.nan))


@dataclass(frozen=True)
class RegressionCurve:
    """The regression prediction as a function of a single input."""

    dataset: Dataset
    params: KNNParameters
    held_out: tuple[int, ...]  # dataset indices excluded from training
    grid: PlaneGrid

    def compute_lines(self, progress: ProgressCallback) -> list[FloatArray]:
        model = KNNModel(self.dataset, self.params, np.array(self.held_out, dtype=np.intp))
        xs, _ = self.grid.get_axes()
        ks = [self.params.k]
        (values,) = predict(model, self.params, model.transform(xs[:, np.newaxis]), ks, progress)
        return [_simplify_line(np.column_stack([xs, values]))]


@dataclass(frozen=True)
class ResampledBoundaries:
    """The decision boundaries or regression curves of other samples of `preset`."""

    preset: Preset
    size: int | None
    noise: float
    params: KNNParameters
    grid: PlaneGrid

    def generate_samples(self) -> list[Dataset]:
        """Return `RESAMPLE_COUNT` samples, with seeds above any that the user can select."""
        seeds = range(MAX_SAMPLING_SEED + 1, MAX_SAMPLING_SEED + 1 + RESAMPLE_COUNT)
        return [
            self.preset.generate_dataset(SamplingParameters(self.size, self.noise, seed))
            for seed in seeds
        ]

    def compute_lines(self, progress: ProgressCallback) -> list[FloatArray]:
        lines = []
        for index, sample in enumerate(self.generate_samples()):
            sample_progress = scale_progress(
                progress, index / RESAMPLE_COUNT, (index + 1) / RESAMPLE_COUNT
            )
            if sample.classes:
                lines += self._compute_boundary(sample, sample_progress)
            else:
                lines += RegressionCurve(sample, self.params, (), self.grid).compute_lines(
                    sample_progress
                )
        return lines

    def _compute_boundary(self, sample: Dataset, progress: ProgressCallback) -> list[FloatArray]:
        xs, ys = self.grid.get_axes()
        model = KNNModel(sample, self.params)
        query_result = predict_query(model, self.params, sample.X[0])
        predictions = compute_decision_regions(
            query_result, (0, 1), xs, ys, progress=progress
        ).predictions
        return _trace_boundaries(xs, ys, np.equal.outer(np.unique(predictions), predictions) * 1.0)


def _trace_boundaries(xs: FloatArray, ys: FloatArray, scores: Array) -> list[FloatArray]:
    """Return the polylines where the argmax of `scores`, shape (classes, ys, xs), changes."""
    lines: list[object] = []
    for class_index in range(len(scores) - 1):
        margin = scores[class_index] - scores[class_index + 1 :].max(axis=0)
        # Mask the points where an earlier class wins: later classes have no boundary there.
        best_earlier_score = scores[:class_index].max(axis=0, initial=-np.inf)
        is_masked = best_earlier_score > scores[class_index:].max(axis=0)
        lines += contour_generator(xs, ys, np.where(is_masked, np.nan, margin)).lines(0)
    return [_simplify_line(np.asarray(line)) for line in lines]


def _simplify_line(line: FloatArray) -> FloatArray:
    """Return `line` without its collinear interior vertices, which are the majority."""
    x1, y1 = (line[1:-1] - line[:-2]).T
    x2, y2 = (line[2:] - line[1:-1]).T
    is_corner = np.abs(x1 * y2 - y1 * x2) > 1e-6 * np.abs(x1 * y2)
    is_repeated = (x1 == 0) & (y1 == 0)  # keep one instance of a repeated vertex
    return np.vstack([line[:1], line[1:-1][is_corner | is_repeated], line[-1:]])
