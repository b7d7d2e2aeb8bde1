"""Feature scaling and median imputation for tables, fitted on the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn_gui.core.array_types import BoolArray, FloatArray, IntArray
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.parameters import KNNParameters, ScalingMethod
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks

_VALUES_PER_CHUNK = 1 << 20


@dataclass(frozen=True, eq=False)
class TablePreprocessor:
    X_train: FloatArray
    active_columns: IntArray  # ascending indices of the columns that contribute to distances
    metric: DistanceMetric  # over `active_columns`

    @cached_property
    def medians(self) -> FloatArray:
        """The training median of each active column. Lazy: it is slow, and only imputes NaN."""
        return np.array([np.nanmedian(self.X_train[:, index]) for index in self.active_columns])

    def transform(self, X: FloatArray, progress: ProgressCallback = ignore_progress) -> FloatArray:
        """Return the active columns of `X` with NaN imputed, unscaled: `metric` applies scaling."""
        chunk_size = _VALUES_PER_CHUNK // X.shape[1]
        chunks = iter_chunks(len(X), chunk_size, lambda _: progress(0))
        if len(self.active_columns) == X.shape[1] and not any(
            np.isnan(X[chunk]).any() for chunk in chunks
        ):
            return X
        vectors = np.empty((len(X), len(self.active_columns)))
        for chunk in iter_chunks(len(X), chunk_size, progress):
            active_values = X[chunk].take(self.active_columns, axis=1)
            is_missing = np.isnan(active_values)
            vectors[chunk] = (
                np.where(is_missing, self.medians, active_values)
                if is_missing.any()
                else active_values
            )
        return vectors


def fit_table_preprocessor(
    X: FloatArray,
    is_category: BoolArray,
    params: KNNParameters,
    is_coordinates: bool,
    progress: ProgressCallback = ignore_progress,
) -> TablePreprocessor:
    """Fit scaling on the training rows `X`. Drop excluded, constant and all-missing columns.

    Constant columns are kept if they are categorical, or if `is_coordinates` and scaling is off.
    """
    # If the training points are collinear, the query can still leave their line.
    keeps_constants = is_coordinates and params.scale is ScalingMethod.NONE
    offset = np.zeros(len(is_category))
    scale = is_category.astype(np.float64)
    numeric_columns = np.flatnonzero(~is_category)
    for chunk in iter_chunks(len(numeric_columns), _VALUES_PER_CHUNK // max(1, len(X)), progress):
        indices = numeric_columns[chunk]
        columns = X.take(indices, axis=1).T
        minima, ranges = fit_min_max(columns)
        is_informative = ranges >= 0 if keeps_constants else ranges > 0
        if params.scale is ScalingMethod.MINMAX:
            offset[indices], scale[indices] = np.where(is_informative, (minima, ranges), 0)
        elif is_informative.any():
            scaler = SCALERS[params.scale]
            informative_indices = indices[is_informative]
            informative_columns = columns[is_informative].copy()
            offset[informative_indices], scale[informative_indices] = scaler(informative_columns)
    active_columns = np.array(
        sorted({*scale.nonzero()[0].tolist()} - params.excluded_columns), dtype=np.intp
    )
    metric = DistanceMetric(
        offset[active_columns], scale[active_columns], is_category[active_columns], params.metric
    )
    return TablePreprocessor(X, active_columns, metric)


def fit_min_max(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    offset = np.fmin.reduce(columns, axis=1, initial=np.nan)  # skips missing values
    scale = np.fmax.reduce(columns, axis=1, initial=np.nan) - offset
    return offset, scale


def fit_standardization(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    is_missing = np.isnan(columns)
    if is_missing.any():
        columns = np.where(is_missing, np.nanmedian(columns, 1, keepdims=True), columns)
    columns = np.sort(columns)  # makes the rounding error independent of row order
    magnitude = 2.0 ** np.frexp(np.ptp(columns, 1))[1]  # keeps tiny squares from underflowing
    offset = columns.mean(1)
    scale = (columns / magnitude[:, None]).std(1) * magnitude
    return offset, scale


def fit_identity(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    offset = np.zeros(len(columns))
    scale = np.ones(len(columns))
    return offset, scale


# Each maps numeric data of shape (columns, rows) to `(offset, scale)`, each of shape (columns,).
SCALERS = {
    ScalingMethod.MINMAX: fit_min_max,
    ScalingMethod.STANDARD: fit_standardization,
    ScalingMethod.NONE: fit_identity,
}
