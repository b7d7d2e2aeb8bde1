"""Confusion matrix or regression chart, with a list of the incorrectly predicted examples."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import IntArray
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import get_label_style
from knn_gui.ui.panels.evaluation.confusion_matrix import ConfusionMatrixTable
from knn_gui.ui.panels.evaluation.curves import PredictionErrorChart
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import ElidedLabel, create_column
from knn_gui.ui.widgets.example_list.listing import Listing
from knn_gui.ui.widgets.example_list.widget import ExampleList

_MAX_LISTED_RESIDUALS = 100


class ErrorAnalysisWidget(QWidget):
    """The confusion matrix or, for regression, the predicted against the true values."""

    example_selected = Signal(object, int)  # the FoldPredictions, and an index into its y_true

    def __init__(self) -> None:
        super().__init__()
        self._fold_predictions: FoldPredictions | None = None
        self._k = 0
        self._state_key: tuple[object, ...] = ()
        self._listed_positions = np.empty(0, dtype=np.intp)
        self._heading = ElidedLabel(role="muted")
        self._title = ElidedLabel(role="muted")
        self.matrix = ConfusionMatrixTable()
        self.prediction_chart = PredictionErrorChart()
        self.example_list = ExampleList(tr("Examples in the chosen cell"), max_width_em=6)
        self.example_list.message = tr("None")
        self.matrix.cell_selected.connect(self._list_cell)
        self.example_list.activated.connect(self._on_example_activated)
        top_items = self._heading, (self.matrix, 2), (self.prediction_chart, 3)
        self._layout = create_column(*top_items, self._title, (self.example_list, 2), gap=4)
        self.setLayout(self._layout)

    def show_evaluation(
        self, fold_predictions: FoldPredictions, k: int, is_narrow: bool, show_list: bool
    ) -> None:
        state_key = fold_predictions, k, is_narrow, show_list, get_theme()
        if self._state_key == state_key:
            return  # keep the listing of the selected cell
        self._fold_predictions = fold_predictions
        self._k = k
        self._state_key = state_key
        for widget in self._heading, self.matrix:
            widget.setVisible(not fold_predictions.is_regression)
        self.prediction_chart.setVisible(fold_predictions.is_regression)
        for list_widget in self._title, self.example_list:
            list_widget.setVisible(show_list)
        if fold_predictions.is_regression:
            self.prediction_chart.show_evaluation(fold_predictions, k)
            self._list_examples(
                fold_predictions, find_largest_residuals(fold_predictions, k), tr("Worst misses")
            )
            return
        self._heading.set_texts(tr("True class down, verdict across"), tr("True ↓, verdict →"))
        self.matrix.show_evaluation(fold_predictions, k, is_narrow)
        self._layout.setStretchFactor(self.matrix, 5 if len(fold_predictions.classes) > 5 else 2)
        if show_list:
            is_misclassified = fold_predictions.get_predictions(k) != fold_predictions.y_true
            self._list_examples(
                fold_predictions, np.flatnonzero(is_misclassified), tr("All mistakes")
            )

    def _list_cell(self, actual: int, predicted: int) -> None:
        if (fold_predictions := self._fold_predictions) is not None:
            actual_name = format_prediction(fold_predictions, actual)
            predicted_name = format_prediction(fold_predictions, predicted)
            title = tr(
                "Actually {truth}, called {verdict}", truth=actual_name, verdict=predicted_name
            )
            in_cell = (fold_predictions.y_true == actual) & (
                fold_predictions.get_predictions(self._k) == predicted
            )
            self._list_examples(fold_predictions, np.flatnonzero(in_cell), title)

    def _list_examples(
        self, fold_predictions: FoldPredictions, positions: IntArray, title: str
    ) -> None:
        self._listed_positions = positions
        count = f"{len(positions):,}"
        text = tr("{title} ({count}). Click one to see its neighbors.", title=title, count=count)
        self._title.set_texts(text, f"{title} ({count})")
        predictions = fold_predictions.get_predictions(self._k)[positions]

        def format_prediction_at(position: int) -> str:
            return format_prediction(fold_predictions, predictions[position])

        test_set = fold_predictions.partition.test_set
        indices = fold_predictions.indices[positions]
        self.example_list.set_listing(
            Listing(test_set, indices, None, fold_predictions.dataset, format_prediction_at)
        )

    def _on_example_activated(self, position: int) -> None:
        self.example_selected.emit(self._fold_predictions, int(self._listed_positions[position]))


def find_largest_residuals(fold_predictions: FoldPredictions, k: int) -> IntArray:
    """Return up to `_MAX_LISTED_RESIDUALS` indices into `y_true`, by descending nonzero loss."""
    losses = fold_predictions.compute_losses(fold_predictions.get_predictions(k))
    positions = np.argsort(-losses, kind="stable")[:_MAX_LISTED_RESIDUALS]
    return positions[losses[positions] > 0]


def format_prediction(fold_predictions: FoldPredictions, prediction: float) -> str:
    if fold_predictions.is_regression:
        return formatting.format_number(prediction)
    return get_label_style(fold_predictions.dataset, fold_predictions.classes[int(prediction)]).name
