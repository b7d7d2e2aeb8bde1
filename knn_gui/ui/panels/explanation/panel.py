"""Panel with the terms of one neighbor's distance and the formula that combines them."""

from PySide6.QtWidgets import QWidget

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.inspection.explanation import NeighborComparison
from knn_gui.core.parameters import Metric
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.commands.page import exclude_example
from knn_gui.ui.panels.explanation.overlay import BitmapOverlay
from knn_gui.ui.panels.explanation.terms import MAX_LISTED_TERMS, TermTable
from knn_gui.ui.widgets.controls import ElidedLabel, create_button, create_column, create_row


def format_formula(comparison: NeighborComparison, max_terms: int = MAX_LISTED_TERMS) -> str:
    """Return a one-line formula for the distance. It lists the terms, up to `max_terms` of them."""
    terms = comparison.terms
    metric = comparison.query_result.params.metric
    distance = formatting.format_distance(comparison.distance)
    if comparison.has_zero_vector:
        return tr("A zero vector has no direction, so its cosine distance is 1.")
    count = f"{len(terms):,}"
    term_texts = [formatting.format_number(term, 3) for term in terms[:max_terms]]
    has_few_terms = 0 < len(terms) <= max_terms
    total = " + ".join(term_texts) if has_few_terms else tr("sum of {count} terms", count=count)
    if metric is Metric.EUCLIDEAN:
        root = "" if has_few_terms else f" = √{formatting.format_number(terms.sum())}"
        return f"√({total}){root} = {distance}"
    if metric in (Metric.MANHATTAN, Metric.COSINE):
        return f"{total} = {distance}"
    if metric is Metric.CHEBYSHEV and not has_few_terms:
        return f"{tr('largest of {count} terms', count=count)} = {distance}"
    function = "max" if metric is Metric.CHEBYSHEV else metric
    arguments = (
        formatting.join_numbers(term_texts) if has_few_terms else tr("{count} terms", count=count)
    )
    return f"{function}({arguments}) = {distance}"


class ExplanationPanel(QWidget):
    """Comparison of the query with the highlighted neighbor, and a button that excludes it."""

    def __init__(self, controller: PageController) -> None:
        super().__init__()
        self._controller = controller
        self.comparison: NeighborComparison | None = None
        self.view = (
            BitmapOverlay() if controller.dataset_type is DatasetType.BITMAPS else TermTable()
        )
        self.formula_label = ElidedLabel(role="title")
        tip = tr("Vote again without this neighbor, until the query changes")
        self.exclude_button = create_button(tr("Leave it out"), self._exclude_neighbor, tip)
        self.setLayout(
            create_column(
                (self.view, 1), create_row((self.formula_label, 1), self.exclude_button), gap=4
            )
        )

    def show_comparison(self, comparison: NeighborComparison) -> None:
        self.comparison = comparison
        self.view.show_comparison(comparison)
        self.formula_label.set_texts(
            format_formula(comparison), format_formula(comparison, max_terms=0)
        )

    def _exclude_neighbor(self) -> None:
        if self.comparison and self.comparison.query_result is self._controller.query_result:
            self._controller.execute(exclude_example(self.comparison.index))
