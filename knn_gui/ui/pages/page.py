"""The page layout: the input on the left; the prediction and the active panel on the right."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QLayout, QPushButton, QWidget

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.engine.pages.sample_search import SampleSearch
from knn_gui.i18n import tr, tr_noop
from knn_gui.state.view import PanelName
from knn_gui.ui.panels.neighbors.panel import NeighborsPanel
from knn_gui.ui.panels.prediction.card import PredictionCard
from knn_gui.ui.theme import GAP, MARGIN, get_theme
from knn_gui.ui.widgets.containers import FractionSplitter, WrappingRow
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    create_button,
    create_column,
    create_frame,
    create_row,
    set_margins,
    set_role,
)
from knn_gui.ui.widgets.keyboard import focus_initial_widget
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.widgets.painting import PaintedWidget
lazy from knn_gui.ui.panels.evaluation.panel import EvaluationPanel
lazy from knn_gui.ui.panels.steps.panel import StepsPanel

PANEL_TEXTS = {
    PanelName.NEIGHBORS: (tr_noop("Neighbors"), tr_noop("The examples that voted")),
    PanelName.EXPLANATION: (tr_noop("Why"), tr_noop("Why this neighbor is near")),
    PanelName.STEPS: (tr_noop("Steps"), tr_noop("Go through the algorithm on this query")),
    PanelName.EVALUATION: (tr_noop("Accuracy"), tr_noop("Measure the error, and choose k")),
    PanelName.DATA: (tr_noop("Data"), tr_noop("Browse the training examples")),
}
_SAMPLE_BUTTON_TEXTS = {
    SampleCriterion.ANY: (
        tr_noop("Sample"),
        tr_noop("Try an example that takes no part in the vote"),
    ),
    SampleCriterion.NARROW_VOTE: (
        tr_noop("Close vote"),
        tr_noop("Try an example on which the neighbors disagree"),
    ),
    SampleCriterion.MISCLASSIFIED: (
        tr_noop("Mistake"),
        tr_noop("Try an example that the neighbors get wrong"),
    ),
}
_INPUT_FRACTION_RANGE = (0.2, 0.8)
_PRESENTATION_EXTRA_FRACTION = 0.29


class PageContext(NamedTuple):
    """The services that the main window provides to a page."""

    evaluation: EvaluationController
    notifications: NotificationBar
    # Calls its argument, which replaces the page's data, after confirming any loss of edits.
    replace_data: Callable[[Callable[[], object]], None]
    export_taught: Callable[[], None]


class Page(QWidget):
    def __init__(
        self,
        evaluation: EvaluationController,
        input_widget: QWidget,
        extra_controls: Sequence[QWidget],
        create_data_panel: Callable[[], QWidget],
        with_sample_buttons: bool = True,
    ) -> None:
        """`extra_controls` go in the footer below `input_widget`, after the sample buttons.

        `create_data_panel` creates the Data panel on first use.
        """
        super().__init__()
        self.controller = controller = evaluation.controller
        self.input = input_widget
        self._evaluation = evaluation
        self._create_data_panel = create_data_panel
        set_role(input_widget, "card")
        self.prediction_card = PredictionCard(controller)
        self.neighbors_panel = NeighborsPanel(controller)
        self.panels: dict[PanelName, QWidget] = {
            PanelName.NEIGHBORS: self.neighbors_panel,
            PanelName.EXPLANATION: self.neighbors_panel,
        }
        self.panel_buttons = ButtonGroup(
            {
                panel: create_button(tr(text), tooltip=tr(tooltip))
                for panel, (text, tooltip) in PANEL_TEXTS.items()
            }
        )
        self.panel_buttons.value_selected.connect(self.show_panel)
        sample_search = controller.result_tasks.findChild(SampleSearch) or SampleSearch(controller)
        self.sample_buttons: dict[SampleCriterion, QPushButton] = {
            criterion: create_button(
                tr(text), partial(sample_search.request_sample, criterion), tr(tooltip)
            )
            for criterion, (text, tooltip) in _SAMPLE_BUTTON_TEXTS.items()
            if with_sample_buttons
        }
        self._results_layout = create_column(self.prediction_card, (self.neighbors_panel, 1))
        self.splitter = FractionSplitter(input_widget, create_frame(self._results_layout))
        self.splitter.fraction_changed.connect(self._on_splitter_moved)
        self._input_tools = create_frame(
            create_row(*self.sample_buttons.values(), *extra_controls, gap=4)
        )
        self.footer = WrappingRow(self._input_tools, self.panel_buttons)
        self._is_presenting = False
        self._has_visible_tools = True
        self._layout_key: object = None
        self._input_margins = cast(QLayout, input_widget.layout()).contentsMargins()
        self._layout = create_column((self.splitter, 1), self.footer)
        self.setLayout(set_margins(self._layout, vertical=4))
        controller.view_changed.connect(self._on_view_changed)
        self._on_view_changed()

    @property
    def panel(self) -> PanelName:
        return self.controller.view.panel

    @property
    def busy(self) -> bool:
        """Whether the input is still being built. A wide table's form is built in batches."""
        return bool(self.input.property("busy"))

    def insert_header(self, widget: QWidget) -> None:
        self._layout.insertWidget(0, widget)

    def show_panel(self, panel: PanelName) -> None:
        self.controller.update_view(panel=panel)
        self.set_default_focus()

    def set_default_focus(self) -> None:
        """Focus the input or, if the Steps, Evaluation or Data panel is active, that panel."""
        should_focus_input = self.panel in (PanelName.NEIGHBORS, PanelName.EXPLANATION)
        focus_initial_widget(self.input if should_focus_input else self.panels[self.panel], self)

    def set_display_mode(self, is_presenting: bool, show_tools: bool) -> None:
        """Set the display mode. `show_tools` applies to widgets with the Qt property `tools`."""
        self._is_presenting = is_presenting
        self._has_visible_tools = show_tools
        self._on_view_changed()

    def get_exportable_views(self) -> dict[str, QWidget]:
        """Return the visible views that can be saved or copied, keyed by display name."""
        views = (
            self.input,
            self.prediction_card,
            self.panels[self.panel],
            *self.findChildren(PaintedWidget),
        )
        visible_views = {view.accessibleName(): view for view in views if view.isVisible()}
        return {tr("Whole page"): self, **visible_views}

    def _get_extra_fraction(self) -> float:
        """Return the extra width fraction that the playground plot gets in presentation mode."""
        is_playground_plot = (
            self.controller.dataset_type is DatasetType.POINTS and self.panel is PanelName.NEIGHBORS
        )
        return _PRESENTATION_EXTRA_FRACTION if self._is_presenting and is_playground_plot else 0.0

    def _on_splitter_moved(self, fraction: float) -> None:
        low, high = _INPUT_FRACTION_RANGE
        self.controller.update_view(
            input_fraction=min(max(fraction - self._get_extra_fraction(), low), high)
        )

    def _update_tool_visibility(self) -> None:
        focused = self.window().focusWidget() or self
        had_focus = self.isAncestorOf(focused)
        for widget in self.findChildren(QWidget):
            if widget.property("tools"):
                widget.setVisible(self._has_visible_tools)
        is_minimal = bool(self._get_extra_fraction()) and not self._has_visible_tools
        self.footer.setVisible(not is_minimal)
        set_margins(self._layout, GAP if is_minimal else MARGIN, 4)
        margins = self._input_margins / 3 if is_minimal else self._input_margins
        cast(QLayout, self.input.layout()).setContentsMargins(margins)
        # Beside the enlarged plot, a taller card gives the tally taller bars.
        self.prediction_card.setMinimumHeight(
            get_theme().em(8) if self._get_extra_fraction() else 0
        )
        if had_focus and not focused.isVisibleTo(self):
            self.set_default_focus()

    def _on_view_changed(self) -> None:
        panel = self.panel
        if panel not in self.panels:
            self.panels[panel] = self._create_panel(panel)
            self._results_layout.addWidget(self.panels[panel], 1)
        self.panel_buttons.set_value(panel)
        is_steps_panel = panel is PanelName.STEPS
        is_evaluation_expanded = (
            panel is PanelName.EVALUATION and not self.controller.view.evaluation.show_input
        )
        is_input_hidden = is_evaluation_expanded or (
            is_steps_panel and self.controller.view.expand_steps
        )
        visibility = {widget: widget is self.panels[panel] for widget in self.panels.values()}
        # The Steps panel reveals the prediction in its last step, so it hides the card.
        visibility |= {
            self.prediction_card: panel not in (PanelName.STEPS, PanelName.EVALUATION),
            self.input: not is_input_hidden,
        }
        visibility[self._input_tools] = not is_evaluation_expanded
        for widget, visible in sorted(visibility.items(), key=lambda entry: entry[1]):
            widget.setVisible(visible)
        layout_key = panel, self._is_presenting, self._has_visible_tools, get_theme().text_px
        if layout_key != self._layout_key:
            self._layout_key = layout_key
            self._update_tool_visibility()
        fraction = self.controller.view.input_fraction + self._get_extra_fraction()
        self.splitter.set_fraction(min(fraction, _INPUT_FRACTION_RANGE[1]))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.layout() is not None:
            self._on_view_changed()

    def _create_panel(self, panel: PanelName) -> QWidget:
        if panel is PanelName.STEPS:
            return StepsPanel(self.controller)
        if panel is PanelName.EVALUATION:
            return EvaluationPanel(self._evaluation)
        return self._create_data_panel()
