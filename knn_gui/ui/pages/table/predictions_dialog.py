"""The dialog that shows the predictions for a table of queries."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QWidget

from knn_gui.core.datasets.dataset import Query
from knn_gui.engine.document import Document
from knn_gui.i18n import tr, trn
from knn_gui.io import formatting
from knn_gui.io.export.batch_prediction import BatchPrediction
from knn_gui.io.tables.table import TableQueries
from knn_gui.state.commands.page import load_query
from knn_gui.ui.class_styles import get_label_style
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.cells import ALIGNMENT, ICON, TEXT, Cell
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_button,
    create_column,
    create_paragraph,
    create_row,
)
from knn_gui.ui.widgets.painting import RIGHT
from knn_gui.ui.widgets.tables import TableWidget


class PredictionsDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        queries: TableQueries,
        use_as_examples: Callable[[], None],
    ) -> None:
        super().__init__(parent)
        self._controller = document.table
        self._queries = queries
        self._batch = BatchPrediction(document.table.dataset, document.table.params, queries)
        self._export = partial(document.enqueue_export, self._batch.write_predictions)
        self._labels: list[str | None] = []
        self.summary_label = ElidedLabel(tr("Classifying…"), "title")
        self.table = TableWidget(tr("Queries and their verdicts"))
        self.table.activated.connect(self._load_query)
        self.save_button = create_button(
            tr("Save with verdicts…"), self._choose_output_path, role="primary"
        )
        use_button = create_button(tr("Use as examples instead"), use_as_examples)
        use_button.clicked.connect(self.accept)
        buttons = dialogs.create_close_button(self)
        buttons.addButton(self.save_button, QDialogButtonBox.ButtonRole.ActionRole)
        for push_button in (use_button, *buttons.findChildren(QPushButton)):
            push_button.setAutoDefault(False)  # Enter activates the current table row
        notes = create_paragraph(
            formatting.join_sentences(
                [tr("Double-click a row to see its neighbors."), *queries.notices]
            ),
            "muted",
        )
        layout = create_column(
            self.summary_label, (self.table, 1), notes, create_row(use_button, None, buttons)
        )
        dialogs.configure_dialog(self, tr("Classify a table"), layout, 56, 36)
        runner = dialogs.create_dialog_runner(self, document.tasks)
        runner.finished.connect(self._show_predictions)
        runner.failed.connect(self._show_error)
        runner.progress_changed.connect(self._show_progress)
        runner.submit(self._batch.predict_labels)

    def _show_predictions(self, labels: list[str | None]) -> None:
        self._labels = labels
        self.summary_label.setText(
            trn(
                "{n} query, at k = {k}",
                "{n} queries, at k = {k}",
                len(labels),
                k=self._batch.params.k,
            )
        )
        titles = [
            tr("Verdict"),
            *(query_column.name for query_column in self._queries.table.columns),
        ]
        self.table.set_cells(len(labels), titles, self._get_cell)
        self.table.fit_columns()

    def _get_cell(self, row_index: int, column_index: int) -> Cell:
        if column_index:
            return {
                TEXT: self._queries.table.columns[column_index - 1].get_cell(row_index),
                ALIGNMENT: RIGHT,
            }
        if (label := self._labels[row_index]) is None:
            return "–"
        style = get_label_style(self._batch.dataset, label)
        return {TEXT: style.name, ICON: style.create_icon()}

    def _load_query(self, index: QModelIndex) -> None:
        self._controller.execute(load_query(Query(self._queries.values[index.row()])))
        self.accept()

    def _choose_output_path(self) -> None:
        dialogs.prompt_save_path(
            self, tr("Save with verdicts"), "verdicts", {"csv": "CSV"}, self._export
        )

    def _show_error(self, error: Exception) -> None:
        self.summary_label.setText(str(error))

    def _show_progress(self, fraction: float) -> None:
        self.summary_label.setText(f"{tr('Classifying…')} {fraction:.0%}")
