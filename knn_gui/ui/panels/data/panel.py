"""The base class of the table and bitmap Data panels: a title and the class counts."""

from PySide6.QtWidgets import QWidget

from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.page import EMPTY_DATASET
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.plots.legend import ClassLegend
from knn_gui.ui.theme import GAP
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    LayoutItem,
    create_column,
    create_row,
    set_margins,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus


class DataPanel(PanelWidget):
    """Abstract Data panel. Subclasses implement `show_dataset` and `show_selection`."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller, tr("Data"))
        self.setProperty("role", "card")
        self.dataset = EMPTY_DATASET
        self.title = ElidedLabel(role="title")
        self.class_legend = ClassLegend(tr("Examples in each class"), with_counts=True)

    def build_layout(self, view: QWidget, *controls: LayoutItem) -> None:
        """Stack the header (title and `controls`), the class counts and `view` vertically."""
        header = create_row((self.title, 1), *controls)
        self.setLayout(
            set_margins(create_column(header, self.class_legend, (view, 1), gap=4), vertical=GAP)
        )
        mark_initial_focus(view)

    def show_dataset(self) -> None:
        """Display `self.dataset`. Called when it changes, before `show_selection`."""
        raise NotImplementedError

    def show_selection(self, index: int | None) -> None:
        """Select the example at `index`, or none if it is None. Called on every refresh."""
        raise NotImplementedError

    def refresh(self) -> None:
        if not self.controller.has_data:  # the built-in dataset is still loading
            return
        if self.controller.dataset is not self.dataset:
            self.dataset = self.controller.dataset
            self.title.setText(formatting.format_example_count(len(self.dataset)))
            self.class_legend.show_dataset(self.dataset)
            self.show_dataset()
        self.show_selection(self.controller.highlighted_index)
