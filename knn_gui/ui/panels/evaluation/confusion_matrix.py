"""Confusion matrix table, with a recall column and a precision row."""

import math
import textwrap

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.metrics import compute_precision_recall
from knn_gui.i18n import tr
from knn_gui.io.formatting import format_percent
from knn_gui.ui.class_styles import get_label_style
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.cells import ALIGNMENT, BACKGROUND, TEXT, Cell
from knn_gui.ui.widgets.tables import TableWidget

_MAX_TITLE_LINE_LENGTH = 12  # characters


class ConfusionMatrixTable(TableWidget):
    cell_selected = Signal(int, int)  # true class, predicted class

    def __init__(self) -> None:
        super().__init__(tr("Confusion matrix"), select_rows=False)
        self._classes: list[int] = []  # indices of the classes that occur in y_true or y_pred
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)  # titles are wrapped
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.selectionModel().currentChanged.connect(self._emit_cell_selected)
        self.clicked.connect(self._emit_cell_selected)

    def show_evaluation(self, fold_predictions: FoldPredictions, k: int, is_narrow: bool) -> None:
        counts = fold_predictions.compute_confusion_matrix(k)
        self._classes = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1)).tolist()
        counts = counts[self._classes][:, self._classes]
        class_count = len(self._classes)
        precision, recall = compute_precision_recall(counts)
        names = [
            get_label_style(fold_predictions.dataset, fold_predictions.classes[class_index]).name
            for class_index in self._classes
        ]

        def get_cell(actual: int, predicted: int) -> Cell:
            if class_count in (actual, predicted):
                rate = (
                    np.append(recall, math.nan)[actual]
                    if predicted == class_count
                    else precision[predicted]
                )
                return {
                    TEXT: "" if math.isnan(rate) else format_percent(rate, 0),
                    ALIGNMENT: paint.CENTER,
                }
            count = int(counts[actual, predicted])
            colors = get_theme().colors
            color = colors.muted if actual == predicted else colors.danger
            opacity = 0.1 + 0.35 * math.sqrt(count / counts[actual].sum()) if count else 0
            text = f"{count:,}" if count else ""
            return {
                TEXT: text,
                ALIGNMENT: paint.CENTER,
                BACKGROUND: paint.with_opacity(color, opacity),
            }

        titles = [
            "\n".join(textwrap.wrap(name, _MAX_TITLE_LINE_LENGTH, max_lines=2, placeholder="…"))
            for name in names
        ]
        em = get_theme().em
        row_titles = [paint.elide_name(name, names, em(4.4 if is_narrow else 9)) for name in names]
        if is_narrow:
            titles = [paint.elide_name(name, names, em(2.9)) for name in names]
        self.set_cells(
            class_count + 1, [*titles, tr("Recall")], get_cell, [*row_titles, tr("Precision")]
        )
        rates = [format_percent(rate, 0) for rate in precision[~np.isnan(precision)]]
        self._fit_sections(titles, [f"{counts.max():,}", *rates])

    def _fit_sections(self, titles: list[str], cells: list[str]) -> None:
        """Stretch the cells to fill the viewport, or scroll if that would elide their text."""
        theme = get_theme()
        row_header = self.verticalHeader()
        texts = [line for title in titles for line in title.splitlines()]
        max_width = max(map(paint.measure_text_width, [*texts, *cells]))
        self.stretch_columns((max_width + 8) / theme.text_px)
        self.horizontalHeader().setSectionResizeMode(
            len(titles), QHeaderView.ResizeMode.ResizeToContents
        )
        row_header.setMaximumWidth(theme.em(10))
        row_header.setMinimumSectionSize(theme.em(1.25))
        row_header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def _emit_cell_selected(self, index: QModelIndex) -> None:
        if index.isValid() and max(index.row(), index.column()) < len(self._classes):
            self.cell_selected.emit(self._classes[index.row()], self._classes[index.column()])
