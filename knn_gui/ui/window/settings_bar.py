"""The controls for k, and a collapsible panel for the metric, weighting and tie rule."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from knn_gui.core.parameters import TieRule
from knn_gui.engine.request import K_STRIP_LENGTH
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.state.page import get_default_params
from knn_gui.ui.pages.page import Page
from knn_gui.ui.theme import MARGIN
from knn_gui.ui.widgets.bound_controls import ParameterComboBox, ViewToggle
from knn_gui.ui.widgets.controls import (
    create_frame,
    create_label,
    create_row,
    create_slider,
    format_tooltip,
    load_icon,
    set_name_and_tooltip,
    set_role,
)

_TIE_RULE_TOOLTIPS = {
    TieRule.ALL: tr_noop(
        "Every example as near as the k-th votes. In a tied vote, the nearest member decides."
    ),
    TieRule.BOOK: tr_noop(
        "Of equally near examples, the earlier votes. In a tied vote, the nearest member decides."
    ),
    TieRule.SKLEARN: tr_noop(
        "Of equally near examples, the earlier votes. In a tied vote, the first label wins."
    ),
}


class SettingsBar(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._controller = controller = page.controller
        self.k_slider = create_slider("k", 1, K_STRIP_LENGTH)
        set_role(self.k_slider, "k")
        self.k_spin_box = QSpinBox(minimum=1)
        self.k_spin_box.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)
        for control in (self.k_slider, self.k_spin_box):
            set_name_and_tooltip(control, "k", tr("How many neighbors vote"))
            control.valueChanged.connect(self._set_k)
        toggle_tooltip = tr("Choose the distance, the weights and the rule for ties")
        self.advanced_toggle = ViewToggle(controller, "show_advanced_params", "", toggle_tooltip)
        self.advanced_toggle.setIcon(load_icon("tune"))
        self.setLayout(
            create_row(
                create_label("k", "title"), self.k_slider, self.k_spin_box, self.advanced_toggle
            )
        )
        self.metric_combo = ParameterComboBox(
            controller, "metric", tr("Distance"), formatting.METRIC_NAMES
        )
        self.weights_combo = ParameterComboBox(
            controller, "weights", tr("Votes"), formatting.WEIGHTING_NAMES
        )
        self.ties_combo = ParameterComboBox(
            controller, "ties", tr("Ties"), formatting.TIE_RULE_NAMES
        )
        for index, explanation in enumerate(_TIE_RULE_TOOLTIPS.values()):
            self.ties_combo.setItemData(
                index, format_tooltip(tr(explanation)), Qt.ItemDataRole.ToolTipRole
            )
        labeled_rows = (
            create_row(create_label(combo.accessibleName(), "muted"), combo)
            for combo in (self.metric_combo, self.weights_combo, self.ties_combo)
        )
        self.advanced_panel = create_frame(create_row(None, *labeled_rows, gap=2 * MARGIN))
        page.insert_header(self.advanced_panel)
        for signal in (
            controller.params_changed,
            controller.dataset_changed,
            controller.view_changed,
        ):
            signal.connect(self._update_controls)
        self._update_controls()

    def _set_k(self, k: int) -> None:
        self._controller.update_params(k=k)

    def _update_controls(self) -> None:
        params = self._controller.params
        max_k = max(len(self._controller.dataset), params.k)
        # Changing the maximum triggers a window layout, so round a large one up to 99, 999, etc.
        spin_box_max = max_k if max_k <= K_STRIP_LENGTH else 10 ** len(str(max_k)) - 1
        for control, limit in (
            (self.k_slider, min(max_k, K_STRIP_LENGTH)),
            (self.k_spin_box, spin_box_max),
        ):
            with QSignalBlocker(control):
                if control.maximum() != limit:
                    control.setMaximum(limit)
                if control.value() != params.k:
                    control.setValue(params.k)
        self.advanced_panel.setVisible(self.advanced_toggle.isChecked())
        # Show the metric and each non-default parameter, since the panel may be collapsed.
        names = [tr(formatting.METRIC_NAMES[params.metric])]
        defaults = get_default_params(self._controller.page)
        if params.weights is not defaults.weights:
            names.append("1/d")
        if params.ties is not defaults.ties:
            names.append(params.ties)
        if params.threshold != defaults.threshold:
            names.append(tr("threshold {share}", share=f"{params.threshold:.0%}"))
        if self.advanced_toggle.text() != (text := " · ".join(names)):
            self.advanced_toggle.setText(text)
