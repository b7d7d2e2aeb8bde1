"""The results of reading a file: a dataset or queries, with notices for the user."""

from dataclasses import dataclass

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Dataset


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    dataset: Dataset
    notices: tuple[str, ...] = ()  # messages about what was inferred, merged or skipped


@dataclass(frozen=True, eq=False)
class LoadedQueries:
    values: Array  # (n, ...) in the format of Dataset.X; NaN marks a blank field
    names: tuple[str, ...] = ()  # file names, for bitmaps
    notices: tuple[str, ...] = ()
