"""Table factories and Hypothesis strategies with edge-case columns, for property tests."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, Weighting

COLUMN_GENERATORS = {
    "smooth": lambda rng, size: rng.normal(size=size),
    "tied": lambda rng, size: rng.integers(0, 3, size),
    "mostly zero": lambda rng, size: rng.random(size) < 0.2,
    "constant": lambda rng, size: np.full(size, 0.1),
    "offset": lambda rng, size: 1e9 + rng.integers(0, 50, size) / 1000,
    "huge": lambda rng, size: rng.uniform(-1e100, 1e100, size),
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-30,
    "outliers": lambda rng, size: rng.normal(size=size) * np.where(rng.random(size) < 0.1, 1e12, 1),
    "missing": lambda rng, size: np.where(rng.random(size) < 0.4, np.nan, rng.normal(size=size)),
    "category": lambda rng, size: rng.integers(0, 3, size),
}


class SearchCase(NamedTuple):
    dataset: Dataset
    params: KNNParameters
    queries: np.ndarray


def create_table(rows, labels=None, categories=()):
    rows = np.array(rows, dtype=float)
    labels = np.arange(len(rows)) % 3 if labels is None else np.array(labels)
    columns = tuple(
        Column(f"column {index}", ("x", "y", "z") if index in categories else None)
        for index in range(rows.shape[1])
    )
    classes = ("a", "b", "c", *(f"d{index:03}" for index in range(3, labels.max(initial=0) + 1)))
    return Dataset("generated", rows, labels, classes, columns)


def create_regression_table(rows, values):
    return replace(create_table(rows), y=np.array(values, float), classes=(), task=Task.REGRESSION)


def get_distance_options(dataset, params):
    """Return the keyword arguments of `reference.compute_distances` that match `params`."""
    return {
        "metric": params.metric,
        "scale": params.scale,
        "excluded_columns": params.excluded_columns,
        "categories": [index for index, column in enumerate(dataset.columns) if column.is_category],
    }


@st.composite
def generate_cases(
    draw,
    sizes=(1, 2, 9, 60),
    widths=(1, 2, 3, 5, 12),
    column_types=tuple(COLUMN_GENERATORS),
    ties=(TieRule.BOOK,),
):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.sampled_from(sizes))
    width = draw(st.sampled_from(widths))
    selected_types = rng.choice(
        draw(st.lists(st.sampled_from(column_types), min_size=1, max_size=3)), width
    )
    rows = np.column_stack(
        [COLUMN_GENERATORS[column_type](rng, size + 4) for column_type in selected_types]
    ).astype(float)
    if draw(st.booleans()):
        rows[:size] = rows[rng.integers(0, size // 4 + 1, size)]
    is_category = selected_types == "category"
    rows[-1] = rows[0]
    rows[-2] = 0
    rows[-3] = np.where(is_category, -1, rng.choice([1e3, -1e9, 1e100]))
    params = KNNParameters(
        k=min(size, draw(st.sampled_from([1, 2, 3, 4, 20, size]))),
        metric=draw(st.sampled_from(Metric)),
        weights=draw(st.sampled_from(Weighting)),
        scale=draw(st.sampled_from(ScalingMethod)),
        excluded_columns=draw(st.frozensets(st.integers(0, width - 1), max_size=1)),
        ties=draw(st.sampled_from(ties)),
    )
    dataset = create_table(rows[:size], rng.integers(0, 3, size), np.flatnonzero(is_category))
    return SearchCase(dataset, params, rows[size:])
