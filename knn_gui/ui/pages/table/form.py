"""The scrollable query form, with one row per dataset column."""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QScrollArea, QSizePolicy, QWidget

from knn_gui.core.datasets.dataset import Column
from knn_gui.engine.pages.table import TableController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.pages.table.counterfactual import compute_track_colors
from knn_gui.ui.pages.table.field_binding import FieldBinding
from knn_gui.ui.pages.table.labels import NameLabel
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets.controls import create_check_box, create_frame

ROWS_PER_FORM = 100  # limited because each added row makes Qt lay out all rows again
_MIN_VISIBLE_ROWS = 3
_WINDOW_EM_PER_ROW = 11  # one visible row per this much window height
_ROW_GAP_PX = 4
_ROW_BATCH_SIZE = 4  # rows added per event loop iteration, to keep the window responsive


class QueryForm(QScrollArea):
    """Up to `ROWS_PER_FORM` columns from `first_index`, sized to a whole number of rows."""

    scrolled = Signal()  # the visible rows changed

    def __init__(self, parent: QWidget, controller: TableController, first_index: int = 0) -> None:
        super().__init__(parent)
        self._controller = controller
        self.binding = FieldBinding(self, controller, first_index)
        self.column_indices = range(
            first_index, min(first_index + ROWS_PER_FORM, len(self.binding.columns))
        )
        self.check_boxes: list[QCheckBox] = []
        self._name_labels: list[NameLabel] = []
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(_ROW_GAP_PX)
        self._grid.setHorizontalSpacing(GAP)
        for column_index, stretch in enumerate((0, 9, 4, 5)):
            self._grid.setColumnStretch(column_index, stretch)
        self.setProperty("role", "bare")
        self.setWidget(create_frame(self._grid, "bare"))
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._build_timer = QTimer(self, singleShot=True)
        self._build_timer.timeout.connect(self._add_rows)
        controller.params_changed.connect(self._update_check_boxes)
        controller.feature_sweep.changed.connect(self._update_tracks)
        self.verticalScrollBar().valueChanged.connect(self.scrolled)
        self._add_rows()

    @property
    def is_building(self) -> bool:
        return self._build_timer.isActive()

    def count_hidden_rows(self) -> tuple[int, int]:
        """Return the number of rows above and below the viewport."""
        hidden_count = len(self.column_indices) - self._count_visible_rows()
        above_count = min(
            hidden_count, round(self.verticalScrollBar().value() / self._get_row_height())
        )
        return above_count, hidden_count - above_count

    def scroll_to_next_page(self) -> None:
        """Scroll down one page, wrapping from the end to the top."""
        above_count, below_count = self.count_hidden_rows()
        first_row = above_count + self._count_visible_rows() if below_count else 0
        self.verticalScrollBar().setValue(round(first_row * self._get_row_height()))

    def schedule_deletion(self) -> None:
        """Delete the form later, but clear its fields' object names now for the next form."""
        self.hide()
        self._build_timer.stop()
        for field in self.binding.fields:
            field.widgets[0].setObjectName("")
        self.deleteLater()

    def _add_rows(self) -> None:
        self._grid.setEnabled(False)  # otherwise each `show` triggers a full layout
        for column_index in self.column_indices[len(self.check_boxes) :][:_ROW_BATCH_SIZE]:
            for widget in self._add_row(column_index, self.binding.columns[column_index]):
                widget.show()
        self._grid.setEnabled(True)
        self._grid.invalidate()
        self._update_check_boxes()
        self._update_tracks()
        if len(self.check_boxes) < len(self.column_indices):
            self._build_timer.start()

    def _add_row(self, column_index: int, column: Column) -> list[QWidget]:
        row_index = len(self.check_boxes)
        name = formatting.get_column_name(column)
        column_check_box = create_check_box(
            "", partial(self._set_column_enabled, column_index), tr("Whether this column counts")
        )
        column_check_box.setAccessibleName(tr("Use {column}", column=name))
        label = NameLabel(name, self.binding.column_names[column_index], self.binding.column_names)
        self.check_boxes.append(column_check_box)
        self._name_labels.append(label)
        self._grid.addWidget(column_check_box, row_index, 0)
        self._grid.addWidget(label, row_index, 1)
        inputs = self.binding.add_field().widgets
        for offset, widget in enumerate(inputs):
            self._grid.addWidget(widget, row_index, 2 + offset, 1, 2 // len(inputs))
        for widget in label, *inputs:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return [column_check_box, label, *inputs]

    def _set_column_enabled(self, column_index: int, is_enabled: bool) -> None:
        excluded_columns = self._controller.params.excluded_columns
        self._controller.update_params(
            excluded_columns=excluded_columns - {column_index}
            if is_enabled
            else excluded_columns | {column_index}
        )

    def _update_check_boxes(self) -> None:
        excluded_columns = self._controller.params.excluded_columns
        for column_index, column_check_box, label in zip(
            self.column_indices, self.check_boxes, self._name_labels, strict=False
        ):
            column_check_box.setChecked(column_index not in excluded_columns)
            label.setEnabled(column_index not in excluded_columns)

    def _update_tracks(self) -> None:
        sweep = self._controller.feature_sweep.value
        stale_columns = self._controller.feature_sweep.stale_columns or ()
        for column_index, field in zip(self.column_indices, self.binding.fields, strict=False):
            if sweep is not None and column_index in sweep.predictions_by_column:
                dataset = sweep.query_result.dataset
                predictions = sweep.predictions_by_column[column_index]
                field.set_track_colors(
                    compute_track_colors(dataset, predictions, column_index in stale_columns)
                )
            else:
                field.set_track_colors([])

    def _count_visible_rows(self) -> int:
        max_row_count = self.window().height() // get_theme().em(_WINDOW_EM_PER_ROW)
        return min(len(self.column_indices), max(_MIN_VISIBLE_ROWS, max_row_count))

    def _get_row_height(self) -> float:
        """Return the row height in pixels, including the gap between rows."""
        return (self._grid.minimumSize().height() + _ROW_GAP_PX) / max(1, len(self.check_boxes))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:  # the theme's colors may have changed
            self._update_tracks()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.verticalScrollBar().setSingleStep(round(self._get_row_height()))
        self.scrolled.emit()

    def sizeHint(self) -> QSize:
        return QSize(0, round(self._count_visible_rows() * self._get_row_height()) - _ROW_GAP_PX)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()
