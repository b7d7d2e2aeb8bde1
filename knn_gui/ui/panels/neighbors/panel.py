"""Panel that lists the k nearest neighbors and the next `EXTRA_NEIGHBOR_COUNT` examples."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.request import EXTRA_NEIGHBOR_COUNT
from knn_gui.i18n import tr, trn
from knn_gui.state.commands.page import clear_exclusions
from knn_gui.state.view import PanelName
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.panels.explanation.panel import ExplanationPanel
from knn_gui.ui.panels.neighbors.k_strip import KStrip
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets.bound_controls import ViewToggle
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_button,
    create_column,
    create_row,
    set_margins,
)
from knn_gui.ui.widgets.example_list.listing import Listing
from knn_gui.ui.widgets.example_list.widget import ExampleList
from knn_gui.ui.widgets.painting import RIGHT
lazy from knn_gui.ui.panels.neighbors.tsne_plot import TSNEPlot

_MIN_FULL_HEIGHT_EM = 26
_MAX_COLUMNS_WITHOUT_TSNE = 3


def _describe_distance_tie(query_result: QueryResult) -> tuple[str, str] | None:
    """Return `(full_text, short_text)` for a distance tie at rank k, or None without a tie."""
    k = query_result.params.k
    neighbor_count = f"{query_result.neighbor_count:,}"
    if query_result.neighbor_count > k:
        full_text = trn(
            "{voters} vote: {n} more is as near as #{k}",
            "{voters} vote: {n} more are as near as #{k}",
            query_result.neighbor_count - k,
            voters=neighbor_count,
            k=k,
        )
        return full_text, tr("{voters} vote: tied at #{k}", voters=neighbor_count, k=k)
    if query_result.is_boundary_tied:
        return tr("Equal distances: the earlier example votes"), tr("Equal: earlier votes")
    return None


class NeighborsPanel(PanelWidget):
    """The neighbor list, with an optional `KStrip` above and `ExplanationPanel` below."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller, tr("Nearest neighbors"))
        self.setProperty("role", "card")
        self.neighbor_list = ExampleList(tr("List of neighbors"))
        self.neighbor_list.position_selected.connect(self._select_neighbor)
        self.k_strip = KStrip(controller)
        self.explanation: ExplanationPanel | None = None
        self.note_label = ElidedLabel(role="muted")
        self.note_label.setAlignment(RIGHT)
        self.restore_button = create_button(
            tr("Bring back"),
            partial(controller.execute, clear_exclusions()),
            tr("Let every example vote"),
        )
        self.k_strip_button = ViewToggle(
            controller, "show_k_strip", tr("Every k"), tr("Show the winner for k = 1 to 25")
        )
        tip = tr("Lay the examples out in two dimensions, with the query among them")
        self.tsne_button = ViewToggle(controller, "show_tsne", tr("2-D view"), tip)
        self.tsne_plot: TSNEPlot | None = None
        title = ElidedLabel(role="title")
        title.set_texts(tr("Nearest neighbors"), tr("Neighbors"))
        header = create_row(
            title, (self.note_label, 1), self.restore_button, self.tsne_button, self.k_strip_button
        )
        self._layout: QBoxLayout = create_column(
            header, self.k_strip, (self.neighbor_list, 2), gap=4
        )
        self.setLayout(set_margins(self._layout, vertical=GAP))
        controller.view_changed.connect(self.refresh_if_visible)

    def refresh(self) -> None:
        controller = self.controller
        query_result = self.controller.query_result
        query = self.controller.query
        is_explaining = self._set_explanation_visible(
            controller.view.panel is PanelName.EXPLANATION and query_result is not None
        )
        # In a short panel, hide the k strip to leave its height to the explanation.
        is_compact = is_explaining and self.height() < get_theme().em(_MIN_FULL_HEIGHT_EM)
        self.k_strip.setVisible(self.k_strip_button.isChecked() and not is_compact)
        self.k_strip_button.setEnabled(not is_compact)
        excluded_count = len(query.held_out) + len(query.excluded) if query else 0
        notes = []  # (full_text, short_text)
        if excluded_count:
            excluded_text = tr("{count} left out", count=f"{excluded_count:,}")
            notes.append((excluded_text, excluded_text))
        if query_result is not None and (tie_note := _describe_distance_tie(query_result)):
            notes.append(tie_note)
        self.note_label.set_texts(
            " · ".join(full_text for full_text, _ in notes),
            " · ".join(short_text for _, short_text in notes),
        )
        self.restore_button.setVisible(excluded_count > 0)
        if self._update_tsne_plot():
            return
        if query_result is None:
            self.neighbor_list.message = self.get_empty_message()
            self.neighbor_list.set_listing(Listing())
            return
        listed_slice = slice(query_result.neighbor_count + EXTRA_NEIGHBOR_COUNT)
        listing = Listing(query_result.dataset, query_result.indices[listed_slice], query_result)
        self.neighbor_list.set_listing(listing, controller.highlighted_index)
        if self.explanation is not None and controller.result and controller.result.comparison:
            self.explanation.show_comparison(controller.result.comparison)

    def _set_explanation_visible(self, visible: bool) -> bool:
        if visible and self.explanation is None:
            self.explanation = ExplanationPanel(self.controller)
            self._layout.addWidget(self.explanation, self.explanation.view.stretch)
        if self.explanation is not None:
            self.explanation.setVisible(visible)
        return visible

    def _update_tsne_plot(self) -> bool:
        """Show the t-SNE plot instead of the list if it is enabled, and return its visibility.

        It is available for bitmaps and for tables of over `_MAX_COLUMNS_WITHOUT_TSNE` features.
        """
        controller = self.controller
        is_available = (
            controller.dataset_type is DatasetType.BITMAPS
            or len(controller.model_dataset.columns) > _MAX_COLUMNS_WITHOUT_TSNE
        )
        is_available &= controller.view.panel is PanelName.NEIGHBORS
        is_visible = is_available and controller.view.show_tsne
        if is_visible and self.tsne_plot is None:
            self.tsne_plot = TSNEPlot(controller)
            self._layout.insertWidget(self._layout.indexOf(self.neighbor_list), self.tsne_plot, 2)
        self.tsne_button.setVisible(is_available)
        self.neighbor_list.setVisible(not is_visible)
        if self.tsne_plot is not None:
            self.tsne_plot.setVisible(is_visible)
            if is_visible:
                self.tsne_plot.tsne.update_embedding()
        return is_visible

    def _select_neighbor(self, position: int) -> None:
        self.controller.select_example(self.neighbor_list.listing.get_index(position))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh_if_visible()
