"""Table of each feature's contribution to a neighbor's distance."""

from functools import partial

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.inspection.explanation import NeighborComparison
from knn_gui.core.parameters import Metric
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import get_example_style
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.cells import ALIGNMENT, BAR, FONT, FOREGROUND, TEXT, Cell, Roles
from knn_gui.ui.widgets.example_list.listing import format_value
from knn_gui.ui.widgets.tables import PlainTableWidget

_NAME, _QUERY, _NEIGHBOR, _SCALE, _TERM = range(5)  # table column indices
_NAME_EM = 11
_NUMBER_EM = 5.5
# Up to this many terms appear in the formula and in feature order. More are sorted descending.
MAX_LISTED_TERMS = 4


def get_term_name(metric: Metric) -> str:
    if metric is Metric.COSINE:
        return tr("Half the squared difference of unit vectors")
    return tr("Squared difference") if metric is Metric.EUCLIDEAN else tr("Absolute difference")


class TermTable(PlainTableWidget):
    """One row per active feature: the query's value, the neighbor's, the scale and the term."""

    stretch = 2  # layout stretch factor; the neighbor list has 2
    max_title_em = 23  # fits the longest result of `get_term_name`

    def __init__(self) -> None:
        super().__init__(tr("Each column's part in the distance"))
        self.order: IntArray = np.arange(0)  # the term index of each row
        self._layout_key: object = None
        self._names: tuple[str, ...] = ()

    def show_comparison(self, comparison: NeighborComparison) -> None:
        query_result = comparison.query_result
        terms = comparison.terms
        if (preprocessor := query_result.model.preprocessor) is None:
            return
        has_few_terms = len(terms) <= MAX_LISTED_TERMS
        self.order = np.arange(len(terms)) if has_few_terms else np.argsort(-terms, kind="stable")
        layout_key = (
            query_result.dataset.columns,
            query_result.params.metric,
            query_result.params.scale,
        )
        has_layout_changed = layout_key != self._layout_key
        self._layout_key = layout_key
        if has_layout_changed:
            self._names = tuple(map(formatting.get_short_column_name, query_result.dataset.columns))
        term_name = get_term_name(query_result.params.metric)
        titles = "", tr("Query"), f"#{comparison.rank + 1}", tr("Scale"), term_name
        self.update_cells(
            len(terms), titles, partial(self._get_cell, comparison, preprocessor.active_columns)
        )
        if has_layout_changed:
            self.fit_columns()

    def _get_cell(
        self, comparison: NeighborComparison, active_columns: IntArray, row: int, table_column: int
    ) -> Cell:
        query_result = comparison.query_result
        theme = get_theme()
        position = self.order[row]
        column = query_result.dataset.columns[active_columns[position]]
        if table_column == _NAME:
            return paint.elide_name(
                self._names[active_columns[position]], self._names, theme.em(_NAME_EM)
            )
        cell: Roles = {ALIGNMENT: paint.RIGHT}
        if table_column == _SCALE:
            divisor = _format_number(query_result.model.metric.scale[position])
            cell[TEXT] = "" if column.is_category else f"÷ {divisor}"
            cell |= {FONT: theme.get_font(paint.SMALL_FONT_SCALE), FOREGROUND: theme.colors.muted}
        elif table_column == _TERM:
            term = comparison.terms[position]
            max_term = comparison.terms.max() or 1
            color = get_example_style(query_result.dataset, comparison.index).color
            cell |= {TEXT: _format_number(term, 3), FONT: theme.get_font(bold=True)}
            cell[BAR] = term / max_term, color
        else:
            value = (query_result.vector if table_column == _QUERY else comparison.vector)[position]
            cell[TEXT] = (
                format_value(column, value) if column.is_category else _format_number(value)
            )
        return cell


def _format_number(value: float, digits: int = 4) -> str:
    """Format `value`, with fewer digits if needed to fit `_NUMBER_EM` and keep the bars visible."""
    return paint.fit_number(
        value, formatting.format_number(value, digits), get_theme().em(_NUMBER_EM)
    )
