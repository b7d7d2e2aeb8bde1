"""Built-in datasets. `python -m resources.build` generates their files."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from knn_gui.core.datasets.dataset import Column, Dataset, DatasetType, Source, encode_labels
from knn_gui.core.parameters import ScalingMethod, VectorizerName
from knn_gui.core.preprocessing.projection import VECTOR_STEP, Projection
from knn_gui.core.preprocessing.vectorizers import EncodedBitmaps
from knn_gui.i18n import tr_noop
from knn_gui.resources import get_resource_path

DIGITS_FILE = get_resource_path("data", "digits.npz")
DIGIT_CLASSES = tuple("0123456789")
MNIST_SOURCE = Source(tr_noop("MNIST"))
UCI_SOURCE = Source(tr_noop("UCI"))
GENERATED_SOURCE = Source(tr_noop("Generated"), is_generated=True)
DIGIT_SOURCES = (MNIST_SOURCE, UCI_SOURCE, GENERATED_SOURCE)

DATING_FILE = get_resource_path("data", "dating.tsv")
DATING_COLUMNS = (
    Column(tr_noop("Frequent-flyer miles per year")),
    Column(tr_noop("Percent of time playing video games")),
    Column(tr_noop("Liters of ice cream per year")),
)
_SIMULATED_SOURCE = Source(tr_noop("Simulated"))


@cache  # all lessons and scenes that use the digits share these arrays
def _load_digits() -> Dataset:
    with np.load(DIGITS_FILE) as arrays:
        train_set, test_set = (
            Dataset(
                "digits",
                arrays[f"{split}_bitmaps"],
                arrays[f"{split}_labels"].astype(np.intp),
                DIGIT_CLASSES,
                dataset_type=DatasetType.BITMAPS,
                sources=DIGIT_SOURCES,
                source_ids=arrays[f"{split}_sources"],
            )
            for split in ("training", "test")
        )
        vectors = arrays["vector_steps"] * np.float32(VECTOR_STEP)
        projection = Projection(arrays["center"], arrays["matrix"])
    encoding = EncodedBitmaps(VectorizerName.STROKES, projection, vectors)
    return replace(train_set, test=test_set, cached_encoding=encoding)


def _load_dating() -> Dataset:
    cells = np.loadtxt(DATING_FILE, dtype=str, encoding="utf-8")
    labels, classes = encode_labels(cells[:, -1].tolist())
    rows = cells[:, :-1].astype(np.float64)
    return Dataset("dating", rows, labels, classes, DATING_COLUMNS, sources=(_SIMULATED_SOURCE,))


def _load_toy() -> Dataset:
    points = np.array([[1.0, 1.1], [1.0, 1.0], [0.0, 0.0], [0.0, 0.1]])
    labels, classes = encode_labels("AABB")
    columns = (Column("x"), Column("y"))
    return Dataset(
        "toy",
        points,
        labels,
        classes,
        columns,
        dataset_type=DatasetType.POINTS,
        default_scale=ScalingMethod.NONE,
    )


_LOADERS: dict[str, Callable[[], Dataset]] = {
    "digits": _load_digits,
    "dating": _load_dating,
    "toy": _load_toy,
}
BUILTIN_NAMES = tuple(_LOADERS)


def load_builtin(name: str) -> Dataset:
    return replace(_LOADERS[name](), builtin=name)
