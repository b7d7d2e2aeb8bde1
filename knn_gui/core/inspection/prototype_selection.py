"""Prototype selection: Wilson's editing and Hart's condensing."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.knn import TOLERANCE
from knn_gui.core.model_selection.splits import get_default_split, split_dataset
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.prediction import predict
from knn_gui.core.neighbors.query import predict_leave_one_out
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ProgressCallback, ignore_progress, iter_chunks, scale_progress

_EXAMPLES_PER_CHUNK = 256


class SelectionMethod(StrEnum):
    NONE = "none"
    WILSON = "wilson"
    HART = "hart"


@dataclass(frozen=True, eq=False)
class PrototypeSelection:
    """The steps of one prototype selection, as dataset indices."""

    initial_indices: IntArray  # the examples kept before the first step
    steps: IntArray  # the example that each step removes (Wilson) or adds (Hart)

    def get_kept_indices(self, step: int | None = None) -> IntArray:
        """Return the sorted indices kept after `step` steps, or after all if `step` is None."""
        return np.setxor1d(self.initial_indices, self.steps[:step])


def run_wilson_editing(
    model: KNNModel, params: KNNParameters, progress: ProgressCallback = ignore_progress
) -> PrototypeSelection:
    """Remove every example that leave-one-out kNN misclassifies.

    All predictions use the full training set, so the result is independent of example order.
    """
    indices = model.train_indices
    y = model.dataset.y
    is_misclassified = np.zeros(len(indices), dtype=np.bool_)
    if len(indices) > 1:
        for chunk in iter_chunks(len(indices), _EXAMPLES_PER_CHUNK, progress):
            query_results = predict_leave_one_out(model, params, indices[chunk])
            winners = [query_result.classification.winner for query_result in query_results]
            is_misclassified[chunk] = y[indices[chunk]] != winners
    return PrototypeSelection(indices, indices[is_misclassified])


def run_hart_condensing(
    model: KNNModel, order: IntArray, progress: ProgressCallback = ignore_progress
) -> PrototypeSelection:
    """Keep the first example, then add each one that 1-NN on the kept examples misclassifies.

    Iterate over the dataset indices `order` until a full pass adds none. A tie between two classes
    counts as misclassified, so that the result is consistent under every tie rule.
    """
    vectors = model.get_vectors(order)
    y = model.dataset.y[order]
    # Each example's distance to the nearest kept example of its own class, and of any other.
    same_class_distances, other_class_distances = np.full((2, len(order)), np.inf)
    is_kept = np.zeros(len(order), dtype=np.bool_)
    position = 0
    selected: list[int] = []
    while True:
        is_misclassified = same_class_distances * (1 + TOLERANCE) >= other_class_distances
        misclassified = np.flatnonzero(~is_kept & is_misclassified)
        if not len(misclassified):
            break
        progress(len(selected) / len(order))
        position = int(misclassified[misclassified.searchsorted(position) % len(misclassified)])
        is_kept[position] = True
        selected.append(position)
        distances = model.metric.compute_distances(vectors, vectors[position])
        is_same_class = y == y[position]
        np.minimum(same_class_distances, distances, out=same_class_distances, where=is_same_class)
        np.minimum(
            other_class_distances, distances, out=other_class_distances, where=~is_same_class
        )
    return PrototypeSelection(order[selected[:1]], order[selected[1:]])


def select_prototypes(
    model: KNNModel,
    params: KNNParameters,
    method: SelectionMethod,
    seed: int,
    progress: ProgressCallback,
) -> PrototypeSelection:
    """Run `method` on the training examples. `seed` sets the order for Hart's condensing."""
    if method is SelectionMethod.WILSON:
        return run_wilson_editing(model, params, progress)
    return run_hart_condensing(
        model, np.random.default_rng(seed).permutation(model.train_indices), progress
    )


def cross_validate_selection(
    dataset: Dataset,
    params: KNNParameters,
    method: SelectionMethod,
    seed: int,
    progress: ProgressCallback,
) -> tuple[float, float]:
    """Return the cross-validated error rates before and after prototype selection.

    Selection runs on each fold's training set separately, so the test rows cannot influence it.
    """
    folds = split_dataset(dataset, get_default_split(dataset)).folds
    all_indices = np.arange(len(dataset))
    errors_before = errors_after = 0
    for index, fold in enumerate(folds):
        fold_progress = scale_progress(progress, index / len(folds), (index + 1) / len(folds))
        model = KNNModel(dataset, params, fold.held_out)
        errors_before += _count_errors(model, params, fold.test_indices)
        kept = select_prototypes(model, params, method, seed, fold_progress).get_kept_indices()
        if len(kept):
            reduced_model = KNNModel(dataset, params, np.delete(all_indices, kept))
            errors_after += _count_errors(reduced_model, params, fold.test_indices)
        else:  # without prototypes, every test example counts as an error
            errors_after += len(fold.test_indices)
    test_count = sum(len(fold.test_indices) for fold in folds)
    return errors_before / test_count, errors_after / test_count


def _count_errors(model: KNNModel, params: KNNParameters, rows: IntArray) -> int:
    dataset = model.dataset
    vectors = model.transform(dataset.X[rows])
    (y_pred,) = predict(model, params, vectors, [params.k])
    return int(np.count_nonzero(y_pred != dataset.y[rows]))
