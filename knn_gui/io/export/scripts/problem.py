"""Collection of a page's examples, query and split as the input arrays of a script."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from knn_gui.core.array_types import Array, IntArray
from knn_gui.core.datasets.dataset import Column, Dataset, DatasetType, Task
from knn_gui.core.datasets.noise import add_matching_noise
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import Partition, SplitConfig, split_dataset
from knn_gui.core.neighbors.model import KNNModel, rank_labels
from knn_gui.core.neighbors.prediction import get_threshold_classes
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.preprocessing.vectorizers import extract_features, project_features
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.i18n import tr
from knn_gui.io.limits import MAX_CELLS


@dataclass(frozen=True, eq=False)
class ScriptInputs:
    """Inputs of a generated script. `arrays` holds only those needed, by script variable name."""

    dataset: Dataset
    params: KNNParameters
    columns: tuple[Column, ...]  # without the excluded columns
    classes: tuple[str, ...]  # in scikit-learn's order; the label arrays index into this
    arrays: dict[str, Array]
    split_error: str = ""  # error message if the split failed
    has_constant_columns: bool = False  # some column is constant in some training set
    has_only_constant_columns: bool = False  # no column remains for the query or for some fold
    has_fewer_than_k: bool = False  # the query has fewer than k neighbors
    is_projected: bool = False  # the bitmap features went through a fitted projection

    @property
    def is_regression(self) -> bool:
        return self.dataset.task is Task.REGRESSION

    @property
    def threshold_labels(self) -> tuple[int, ...]:
        """Indices into `classes` of the two classes if a decision threshold applies, or else ()."""
        binary_classes = get_threshold_classes(self.dataset, self.params) or ()
        return tuple(self.classes.index(self.dataset.classes[label]) for label in binary_classes)

    @property
    def has_missing_query_values(self) -> bool:
        return self._has_nan("query")

    @property
    def has_missing_values(self) -> bool:
        return self._has_nan("examples") or self._has_nan("test_examples")

    @property
    def has_categories(self) -> bool:
        return "is_category" in self.arrays

    def _has_nan(self, name: str) -> bool:
        return bool(self.columns and name in self.arrays and np.isnan(self.arrays[name]).any())


def collect_script_inputs(
    dataset: Dataset,
    params: KNNParameters,
    query_result: QueryResult | None,
    split: SplitConfig,
    progress: ProgressCallback = ignore_progress,
) -> ScriptInputs:
    """Collect the inputs that reproduce `query_result`, if any, and the error on `split`.

    An invalid split raises InputError if `query_result` is None, and otherwise sets `split_error`.
    """
    partition = None
    split_error = ""
    try:
        partition = _create_partition(dataset, params, split, progress)
    except InputError as error:
        if query_result is None:
            raise
        split_error = str(error)
    test = None if partition is None or partition.test_set is dataset else partition.test_set
    names = sorted({*dataset.classes, *(test.classes if test else ())})
    classes = tuple(names[index] for index in rank_labels(names).argsort())
    inputs = ScriptInputs(dataset, params, (), classes, {}, split_error)
    add_arrays = (
        _add_bitmap_arrays if dataset.dataset_type is DatasetType.BITMAPS else _add_table_arrays
    )
    inputs = add_arrays(inputs, query_result, partition, progress)
    arrays = inputs.arrays | {"labels": _encode_labels(dataset, classes)}
    if test is not None:
        arrays["test_labels"] = _encode_labels(test, classes)
    if partition is not None:
        arrays |= _build_split_arrays(partition)
    if query_result is not None:
        arrays |= _build_exclusion_arrays(query_result)
    has_fewer_than_k = query_result is not None and query_result.neighbor_count < params.k
    return replace(inputs, arrays=arrays, has_fewer_than_k=has_fewer_than_k)


def _create_partition(
    dataset: Dataset, params: KNNParameters, split: SplitConfig, progress: ProgressCallback
) -> Partition:
    test = split.test_set and add_matching_noise(split.test_set, dataset, progress)
    split = replace(split, test_set=test, excluded_columns=params.excluded_columns)
    partition = split_dataset(dataset, split, progress)
    train_size = partition.train_size
    if params.k > train_size:
        raise InputError(
            tr("k = {k} is more than the {count} training examples.", k=params.k, count=train_size)
        )
    return partition


def _encode_labels(dataset: Dataset, classes: tuple[str, ...]) -> Array:
    if dataset.task is Task.REGRESSION:
        return dataset.y
    return np.array([classes.index(name) for name in dataset.classes])[dataset.y]


def _add_table_arrays(
    inputs: ScriptInputs,
    query_result: QueryResult | None,
    partition: Partition | None,
    progress: ProgressCallback,
) -> ScriptInputs:
    """Add the unscaled table rows, so that the script fits the scaler itself."""
    dataset = inputs.dataset
    params = inputs.params
    included = [
        index for index in range(len(dataset.columns)) if index not in params.excluded_columns
    ]
    columns = tuple(dataset.columns[index] for index in included)
    arrays = {"examples": dataset.X.take(included, axis=1)}
    is_category = [column.is_category for column in columns]
    if any(is_category):
        arrays["is_category"] = np.array(is_category)
    train_sets: list[Iterable[IntArray]] = []
    if query_result is not None:
        arrays["query"] = query_result.query[included]
        train_sets.append([query_result.model.train_indices])
    if partition is not None:
        all_indices = np.arange(len(dataset))
        train_sets.append(np.delete(all_indices, fold.held_out) for fold in partition.folds)
        if partition.test_set is not dataset:
            arrays["test_examples"] = partition.test_set.X.take(included, axis=1)
    active_counts = [
        len(dataset.fit_preprocessor(dataset.X[rows], params, progress).active_columns)
        for index_arrays in train_sets
        for rows in index_arrays
    ]
    return replace(
        inputs,
        columns=columns,
        arrays=arrays,
        has_constant_columns=min(active_counts) < len(included),
        has_only_constant_columns=min(active_counts) == 0
        or (query_result is not None and not len(query_result.vector)),
    )


def _add_bitmap_arrays(
    inputs: ScriptInputs,
    query_result: QueryResult | None,
    partition: Partition | None,
    progress: ProgressCallback,
) -> ScriptInputs:
    """Add the bitmaps as vectors. A projection is fitted on labels, so it is refitted per fold."""
    dataset = inputs.dataset
    params = inputs.params
    model = (
        KNNModel(dataset, params, progress=progress) if query_result is None else query_result.model
    )
    folds = () if partition is None else partition.folds
    features = None
    if len(model) < len(dataset) or any(len(fold.held_out) for fold in folds):
        features = extract_features(params.vectorizer, dataset.X, progress)

    def get_vectors(fitted_model: KNNModel) -> Array:
        return (
            fitted_model.vectors
            if features is None
            else project_features(fitted_model.projection, features)
        )

    arrays = {"examples": get_vectors(model)}
    if query_result is not None:
        arrays["query"] = query_result.vector
    if model.projection is not None and features is not None and folds:
        if len(folds) * arrays["examples"].size > MAX_CELLS:
            raise InputError(tr("The vectors of so many folds are too large to save. Use fewer."))
        fold_examples = []
        for fold in folds:
            model = KNNModel(dataset, params, fold.held_out, features, progress)
            fold_examples.append(get_vectors(model))
        arrays["fold_examples"] = np.array(fold_examples)
    if partition is not None and partition.test_set is not dataset:
        arrays["test_examples"] = model.transform(partition.test_set.X, progress)
    return replace(inputs, arrays=arrays, is_projected=model.projection is not None)


def _build_split_arrays(partition: Partition) -> dict[str, Array]:
    """Return the test assignment, plus training masks if they are not simply its complement."""
    example_count = len(partition.dataset)
    folds = partition.folds
    fold_indices = np.full(example_count, -1)
    arrays: dict[str, Array] = {}
    if partition.test_set is partition.dataset:
        for fold_index, fold in enumerate(folds):
            fold_indices[fold.test_indices] = fold_index
        arrays = (
            {"folds": fold_indices}
            if partition.is_cross_validation
            else {"test": fold_indices == 0}
        )
    if sum(len(fold.held_out) for fold in folds) > np.count_nonzero(fold_indices >= 0):
        train_masks = np.array(
            [np.isin(np.arange(example_count), fold.held_out, invert=True) for fold in folds]
        )
        arrays |= {"fold_training": train_masks} if len(folds) > 1 else {"training": train_masks[0]}
    return arrays


def _build_exclusion_arrays(query_result: QueryResult) -> dict[str, Array]:
    train_indices = query_result.model.train_indices
    arrays = {
        "held_out": np.delete(np.arange(len(query_result.dataset)), train_indices),
        "left_out": train_indices.searchsorted(query_result.excluded),
    }
    return {name: indices for name, indices in arrays.items() if len(indices)}
