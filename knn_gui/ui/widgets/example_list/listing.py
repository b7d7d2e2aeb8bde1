"""The examples in a list and their display text, shared by the card and table views."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from PySide6.QtGui import QIcon

from knn_gui.core.array_types import IntArray
from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.page import EMPTY_DATASET
from knn_gui.ui.class_styles import ClassStyle, get_class_styles, get_example_style
from knn_gui.ui.theme import Theme, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.cells import ICON, TEXT, Roles
from knn_gui.ui.widgets.tables import MAX_NAME_WIDTH_EM


def format_value(column: Column, value: float, digits: int = 4) -> str:
    """Format `value` as a number or, for a categorical `column`, as an elided category name."""
    text = formatting.format_cell(column, value, digits)
    if column.categories is None:
        return text
    return paint.elide_name(text, column.categories, get_theme().em(MAX_NAME_WIDTH_EM))


@dataclass(frozen=True, eq=False)
class Listing:
    """An ordered subset of `dataset`. A `position` is an index into `indices`."""

    dataset: Dataset = EMPTY_DATASET
    indices: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    query_result: QueryResult | None = None  # set if `indices` are its neighbors, nearest first
    train_set: Dataset | None = None  # set if `dataset` is a test set
    get_prediction: Callable[[int], str] | None = None  # by position; set for evaluated examples

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """The class names to size a list for. For regression, 8 values spanning the targets."""
        if self.dataset.task is Task.REGRESSION:
            return tuple(map(formatting.format_number, np.linspace(*self.dataset.target_range, 8)))
        return tuple(style.name for style in get_class_styles(self.dataset))

    def get_index(self, position: int) -> int:
        return int(self.indices[position])

    def get_style(self, position: int) -> ClassStyle:
        return get_example_style(self.dataset, self.get_index(position), self.train_set)

    def is_runner_up(self, position: int) -> bool:
        """Return whether the example is a listed neighbor that is too far away to vote."""
        return self.query_result is not None and position >= self.query_result.neighbor_count

    def format_rank_or_index(self, position: int) -> str:
        """Return "#rank" for a neighbor, or "[index]" for any other example."""
        return f"#{position + 1}" if self.query_result else f"[{self.get_index(position)}]"

    def get_annotation(self, position: int) -> str:
        """Return a neighbor's distance, an evaluated example's prediction, or ""."""
        if self.query_result is not None:
            return formatting.format_distance(float(self.query_result.distances[position]))
        return self.get_prediction(position) if self.get_prediction else ""

    def elide_class_name(self, name: str) -> str:
        """Elide `name` to the maximum name width of a table cell."""
        return paint.elide_name(name, self.class_names, get_theme().em(MAX_NAME_WIDTH_EM))

    def create_class_cell(self, position: int) -> Roles:
        style = self.get_style(position)
        return {TEXT: self.elide_class_name(style.name), ICON: _get_cached_icon(style, get_theme())}

    def describe_example(self, position: int) -> str:
        """Return a one-line description of the example, for tooltips and screen readers."""
        index = self.get_index(position)
        source = self.dataset.get_source(index).name
        parts = [
            self.format_rank_or_index(position) if self.query_result else "",
            tr("Example {index}", index=index),
            self.get_style(position).name,
            "→ " * bool(self.get_prediction) + self.get_annotation(position),
            tr("Does not vote") if self.is_runner_up(position) else "",
            source and tr(source),
            self.dataset.get_name(index),
        ]
        return " · ".join(filter(None, parts))


@lru_cache(maxsize=256)
def _get_cached_icon(style: ClassStyle, theme: Theme) -> QIcon:
    return style.create_icon()
