"""Bitmaps read from a file, before conversion to a dataset or queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Dataset, DatasetType, encode_labels
from knn_gui.io import limits


@dataclass(frozen=True, eq=False)
class BitmapBatch:
    packed: Array  # (n, 128)
    names: Sequence[str]
    labels: Sequence[str] | None = None
    notices: tuple[str, ...] = ()


def create_numbered_names(name: str, count: int) -> list[str]:
    """Return "`name` #1" to "`name` #`count`", for bitmaps that share a file."""
    return [f"{name} #{number}" for number in range(1, count + 1)]


def create_bitmap_dataset(
    name: str, packed: Array, names: Sequence[str], labels: Sequence[str]
) -> Dataset:
    limits.check_class_count(name, len(set(labels)))
    return Dataset(
        name,
        packed,
        *encode_labels(labels),
        dataset_type=DatasetType.BITMAPS,
        names=np.array(names, dtype=object),
    )
