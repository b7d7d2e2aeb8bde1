"""Random stratified splits that keep each group of duplicates in one fold."""

import numpy as np

from knn_gui.core.array_types import IntArray


class StratifiedGroups:
    """Examples that are shuffled, then stably sorted by class.

    An example and its duplicates form an indivisible group, which has the class of its first
    member. Most groups have one member.
    """

    def __init__(self, rows: IntArray, labels: IntArray, original: IntArray, seed: int) -> None:
        """Shuffle the dataset indices `rows`. `labels` and `original` cover the whole dataset."""
        shuffled = np.random.default_rng(seed).permutation(rows)
        narrow_labels = labels.astype(np.min_scalar_type(labels.max(initial=0)))  # for radix sort
        self._rows = shuffled[np.argsort(narrow_labels[shuffled], kind="stable")]
        # Order groups by the position of one fixed member, so that size does not bias the order.
        representatives = np.full(len(original), len(original))
        np.minimum.at(representatives, original[rows], rows)
        row_representatives = representatives[original[self._rows]]
        groups = self._rows[row_representatives == self._rows]
        group_indices = np.empty(len(original), dtype=np.intp)
        group_indices[groups] = np.arange(len(groups))
        self._group_indices = group_indices[row_representatives]  # (rows,)
        self._sizes = np.bincount(self._group_indices)  # (groups,)
        self._labels = labels[groups]  # (groups,) ascending

    def __len__(self) -> int:
        """Return the number of groups."""
        return len(self._sizes)

    def split_folds(self, fold_count: int) -> list[IntArray]:
        """Return `fold_count` sorted index arrays of nearly equal size that partition the rows."""
        if len(self) == len(self._rows):
            return [np.sort(self._rows[fold::fold_count]) for fold in range(fold_count)]
        group_folds = np.empty(len(self), dtype=np.intp)
        totals = np.zeros(fold_count, dtype=np.intp)
        class_totals = np.zeros((self._labels[-1] + 1, fold_count), dtype=np.intp)
        # Assign the largest groups first, so that the small ones can balance the fold sizes.
        order = np.argsort(-self._sizes, kind="stable")
        changes = (np.diff(self._sizes[order]) != 0) | (np.diff(self._labels[order]) != 0)
        for equal_groups in np.split(order, np.flatnonzero(changes) + 1):
            size = self._sizes[equal_groups[0]]
            class_sizes = class_totals[self._labels[equal_groups[0]]]
            group_folds[equal_groups] = _assign_to_smallest_folds(
                class_sizes, totals, int(size), len(equal_groups)
            )
            added = size * np.bincount(group_folds[equal_groups], minlength=fold_count)
            class_sizes += added
            totals += added
        row_folds = group_folds[self._group_indices]
        return [np.sort(self._rows[row_folds == fold]) for fold in range(fold_count)]

    def split_holdout(self, size: int) -> IntArray:
        """Return about `size` sorted indices in whole groups, but never none or all of them."""
        total = len(self._rows)
        if len(self) == total:
            positions: IntArray = ((np.arange(size) + 0.5) * total / size).astype(np.intp)
            return np.asarray(np.sort(self._rows[positions]))
        sizes = self._sizes
        is_selected = np.zeros(len(self), dtype=np.bool_)
        deficit = 0.0  # carried over from each class to the next
        for groups in np.split(np.arange(len(self)), np.flatnonzero(np.diff(self._labels)) + 1):
            deficit += size * sizes[groups].sum() / total
            is_selected[groups] = sizes[groups].cumsum() <= deficit
            deficit -= sizes[groups][is_selected[groups]].sum()
            while True:
                groups = groups[~is_selected[groups] & (sizes[groups] < 2 * deficit)]
                if not len(groups):
                    break
                best_fit = groups[np.abs(sizes[groups] - deficit).argmin()]
                is_selected[best_fit] = True
                deficit -= sizes[best_fit]
        if is_selected.all() or not is_selected.any():
            is_selected[sizes.argmin()] ^= True
        return np.asarray(np.sort(self._rows[is_selected[self._group_indices]]))


def _assign_to_smallest_folds(
    class_sizes: IntArray, totals: IntArray, size: int, group_count: int
) -> IntArray:
    """Return a fold index for each of `group_count` groups of the same `size` and class.

    Each group in turn goes to the fold with the lowest `class_sizes`, then the lowest `totals`.
    """
    round_count = min(
        group_count, group_count // len(totals) + int(np.ptp(class_sizes)) // size + 2
    )
    added = size * np.arange(round_count)[:, np.newaxis]
    order = np.lexsort(((totals + added).ravel(), (class_sizes + added).ravel()))
    return np.asarray(order[:group_count] % len(totals))
