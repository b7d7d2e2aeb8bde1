"""ROC curve for binary classification, and the decision threshold slider."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.metrics import compute_auc, compute_roc_curve
from knn_gui.core.parameters import MAJORITY_THRESHOLD
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.io.formatting import format_percent, format_run_summary
from knn_gui.ui.class_styles import get_label_style
from knn_gui.ui.plots.axes import Ticks
from knn_gui.ui.plots.line_chart import LineChart, LineSeries, LineStyle, compute_percent_ticks
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import ElidedLabel, create_button, create_row, create_slider

_MAX_POINTS = 400  # distance weighting gives one vertex per example


def get_positive_class_name(validation: FoldPredictions) -> str:
    assert validation.votes is not None, "validation.votes is None, expected binary votes"
    return get_label_style(validation.dataset, validation.classes[validation.votes.classes[1]]).name


class RocChart(LineChart):
    def __init__(self) -> None:
        super().__init__(tr("ROC curve"))
        self.low = (-0.03, -0.03)
        self.high = (1.03, 1.03)
        self.x_label = tr("False positive rate")
        self.y_label = tr("True positive rate")

    def show_evaluation(self, validation: FoldPredictions, k: int) -> bool:
        """Plot the curve. Return False without binary votes, or if `y_true` has one class."""
        votes = validation.votes
        self.lines = []
        self.update()
        if votes is None:
            return False
        is_positive = validation.y_true == votes.classes[1]
        if is_positive.all() or not is_positive.any():
            return False
        fpr, tpr = compute_roc_curve(is_positive, votes.fractions[validation.ks.index(k)])
        indices = np.linspace(0, len(tpr) - 1, min(len(tpr), _MAX_POINTS)).round().astype(np.intp)
        self.lines = [
            LineSeries(f"AUC {compute_auc(fpr, tpr):.3f}", fpr[indices], tpr[indices]),
            LineSeries(tr("Chance"), np.arange(2.0), np.arange(2.0), LineStyle.REFERENCE),
        ]
        is_predicted_positive = validation.get_predictions(k) == votes.classes[1]
        self.marked_point = (
            is_predicted_positive[~is_positive].mean(),
            is_predicted_positive[is_positive].mean(),
        )
        positive = tr("Positive class: {name}", name=get_positive_class_name(validation))
        summary = format_run_summary(validation.partition, validation.params)
        self.params_text = f"{positive} · k = {k} · {summary}"
        return True

    def get_x_ticks(self, max_count: float) -> Ticks:
        return compute_percent_ticks(0, 1, max(2, max_count))


class ThresholdBar(QWidget):
    def __init__(self, controller: PageController) -> None:
        super().__init__()
        self._controller = controller
        self.label = ElidedLabel()
        self.slider = create_slider(
            tr("Threshold"), 1, 99, tr("The share of the vote that a class needs")
        )
        self.slider.valueChanged.connect(self._set_threshold_percent)
        self.reset_button = create_button(
            tr("Reset"), self._reset_threshold, tr("Go back to the plain vote")
        )
        self.setLayout(create_row((self.label, 1), (self.slider, 1), self.reset_button))

    def show_evaluation(self, validation: FoldPredictions) -> None:
        threshold = self._controller.params.threshold
        available_width = get_theme().em(7)
        name = get_positive_class_name(validation)
        threshold_text = format_percent(threshold, 0)
        self.label.set_texts(
            tr("{name} needs {share} of the vote", name=name, share=threshold_text),
            f"{paint.elide_name(name, validation.classes, available_width)} ≥ {threshold_text}",
        )
        self.reset_button.setEnabled(threshold != MAJORITY_THRESHOLD)
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * threshold))

    def _set_threshold_percent(self, value: int) -> None:
        self._controller.update_params(threshold=value / 100)

    def _reset_threshold(self) -> None:
        self._controller.update_params(threshold=MAJORITY_THRESHOLD)
