"""Background rendering of decision regions to RGB pixels, and mapping of labels to colors.

A request is rendered on a coarse grid first, and at full resolution once the input stops changing.
"""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from knn_gui.core.array_types import Array, FloatArray, IntArray
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.inspection.decision_regions import DecisionRegions, compute_decision_regions
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.tasks import Schedule, TaskRegistry

SHADE_COUNT = 32  # quantization levels of the vote fraction
COLOR_LEVEL_COUNT = 64  # quantization levels of a regression target
_COARSE_GRID_SIZE = 40  # cells along the longer side
_REFINE_DELAY_MS = 120
_HATCH_PERIOD = 8  # cells


@dataclass(frozen=True, eq=False)
class RegionsRequest:
    """The inputs of an image. Requests compare by `get_cache_key`."""

    query_result: QueryResult
    excluded: tuple[int, ...]
    axes: tuple[int, int]
    low: tuple[float, float]  # data coordinates of the bottom left corner
    high: tuple[float, float]  # data coordinates of the top right corner
    size: tuple[int, int]  # (width, height) in cells
    palette: Array  # (colors, SHADE_COUNT + 1, 3): shades by vote fraction, then the tie hatch

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RegionsRequest) and self.get_cache_key() == other.get_cache_key()

    def get_cache_key(self) -> tuple[object, ...]:
        """Return the inputs of the image. The query's values on the plotted axes are ignored."""
        result = self.query_result
        viewport = (self.axes, self.low, self.high, self.size)
        other_values = np.delete(result.query, self.axes).tobytes()
        return result.model, result.params, other_values, self.excluded, viewport, id(self.palette)

    def has_same_data(self, other: RegionsRequest) -> bool:
        is_version = self.query_result.dataset.is_version_of(other.query_result.dataset)
        return is_version and self.axes == other.axes

    def compute_cell_centers(self) -> tuple[FloatArray, FloatArray]:
        """Return the cell centers in data coordinates: x left to right, and y top to bottom."""
        centers = []
        bounds = (self.low[0], self.high[0]), (self.high[1], self.low[1])
        for axis, cell_count, (start, end) in zip(self.axes, self.size, bounds, strict=True):
            values = start + (np.arange(cell_count) + 0.5) / cell_count * (end - start)
            is_category = self.query_result.dataset.columns[axis].is_category
            centers.append(values.round() if is_category else values)
        return centers[0], centers[1]


@dataclass(frozen=True, eq=False)
class RegionsImage:
    request: RegionsRequest
    regions: DecisionRegions
    pixels: Array  # (height, width, 3), uint8

    def replace_palette(self, palette: Array) -> RegionsImage:
        """Return the same regions rendered with `palette`, e.g. for a printed figure."""
        if palette is self.request.palette:
            return self
        return _create_image(replace(self.request, palette=palette), self.regions, ignore_progress)


class RegionsRenderer(QObject):
    changed = Signal()

    def __init__(self, tasks: TaskRegistry) -> None:
        super().__init__(tasks)
        self._request: RegionsRequest | None = None
        self._coarse = AsyncResult(tasks, _render_coarse_regions)
        self._fine = AsyncResult(tasks, _render_regions, Schedule(_REFINE_DELAY_MS, interrupt=True))
        self._coarse.finished.connect(self._refine_image)
        self._coarse.changed.connect(self.changed)
        self._fine.changed.connect(self.changed)

    @property
    def image(self) -> RegionsImage | None:
        return self._fine.get_value(self._coarse.input) or self._coarse.value

    @property
    def busy(self) -> bool:
        return self._coarse.busy or self._fine.busy

    def set_input(self, request: RegionsRequest | None) -> None:
        """Start a coarse rendering of `request`. None clears the image.

        The previous image remains until then if it has the same dataset and axes.
        """
        if request == self._request:
            return
        if not (request and self._request and request.has_same_data(self._request)):
            self._fine.set_input(None)
            self._coarse.set_input(None)
        self._request = request
        self._coarse.set_input(request)
        self._refine_image()

    def _refine_image(self) -> None:
        if self._coarse.busy:
            self._fine.pause()
        else:
            self._fine.set_input(self._request)


def _render_coarse_regions(request: RegionsRequest, progress: ProgressCallback) -> RegionsImage:
    downscale_factor = max(1.0, max(request.size) / _COARSE_GRID_SIZE)
    width, height = (max(1, round(side / downscale_factor)) for side in request.size)
    return _render_regions(replace(request, size=(width, height)), progress)


def _render_regions(request: RegionsRequest, progress: ProgressCallback) -> RegionsImage:
    xs, ys = request.compute_cell_centers()
    regions = compute_decision_regions(
        request.query_result, request.axes, xs, ys, request.excluded, progress
    )
    return _create_image(request, regions, progress)


def _create_image(
    request: RegionsRequest, regions: DecisionRegions, progress: ProgressCallback
) -> RegionsImage:
    width, height = request.size
    pixels = np.empty((height, width, 3), dtype=np.uint8)
    for rows in iter_chunks(height, 64, progress):
        colors = compute_color_indices(request.query_result.dataset, regions.predictions[rows])
        shades = (regions.vote_fractions[rows] * (SHADE_COUNT - 1)).astype(np.intp)
        diagonal = np.add.outer(np.arange(rows.start, rows.stop), np.arange(width))
        is_hatched = regions.is_tied[rows] & (diagonal % _HATCH_PERIOD < 2)
        pixels[rows] = request.palette[colors, np.where(is_hatched, SHADE_COUNT, shades)]
    return RegionsImage(request, regions, pixels)


def compute_color_indices(dataset: Dataset, labels: Array) -> IntArray:
    """Return palette indices with the shape of `labels`, which are class indices or targets.

    Regression targets are quantized to `COLOR_LEVEL_COUNT` levels over `dataset.target_range`.
    """
    if dataset.task is Task.CLASSIFICATION:
        return labels
    low, high = dataset.target_range
    fractions = (labels - low) / (high - low) if low < high else np.full(np.shape(labels), 0.5)
    return np.asarray(np.rint(np.clip(fractions, 0, 1) * (COLOR_LEVEL_COUNT - 1)), dtype=np.intp)
