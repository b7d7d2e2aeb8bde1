"""Two-way binding between input fields and a page controller's query."""

import math

import numpy as np
from PySide6.QtCore import QObject, Signal

from knn_gui.core.datasets.dataset import Column
from knn_gui.engine.pages.controller import PageController
from knn_gui.io import formatting
from knn_gui.ui.pages.table.field import CategoryField, Field, NumberField
from knn_gui.ui.widgets.painting import elide_name

_SEVERITY_ORDER = ("danger", "warning", "muted")


class FieldBinding(QObject):
    changed = Signal()

    def __init__(
        self,
        parent: QObject,
        controller: PageController,
        first_index: int = 0,
        check_ranges: bool = True,
    ) -> None:
        """Fields start at column `first_index`. `check_ranges` enables out-of-range warnings."""
        super().__init__(parent)
        self._controller = controller
        self._checks_ranges = check_ranges
        self.columns: tuple[Column, ...] = controller.dataset.columns
        self.column_names = tuple(map(formatting.get_short_column_name, self.columns))
        self.first_index = first_index
        self.fields: list[Field] = []
        self._values = np.full(len(self.columns), np.nan)  # includes columns without a field
        self._is_submitting = False
        controller.query_changed.connect(self._on_query_changed)
        controller.dataset_changed.connect(self._update_ranges)
        self._on_query_changed()

    def add_field(self) -> Field:
        """Create and return the field for the next column."""
        column_index = self.first_index + len(self.fields)
        column = self.columns[column_index]
        field = (CategoryField if column.is_category else NumberField)(self, column)
        field.widgets[0].setObjectName(f"field_{column_index}")
        field.set_value(float(self._values[column_index]))
        if self._checks_ranges:
            field.set_range(*self._controller.dataset.column_ranges[column_index].tolist())
        field.edited.connect(self._submit_query)
        self.fields.append(field)
        return field

    def get_message(self, max_name_width: float = math.inf, max_count: int = 3) -> tuple[str, str]:
        """Return the `max_count` most severe field messages, joined, and the first one's role.

        Column names are elided to `max_name_width` pixels.
        """
        excluded_columns = self._controller.params.excluded_columns
        messages = [
            (message, column_index)
            for column_index, field in enumerate(self.fields, self.first_index)
            if (column_index not in excluded_columns or field.value is None)
            and (message := field.get_message())
        ]
        messages.sort(key=lambda entry: _SEVERITY_ORDER.index(entry[0].role))
        texts = (
            message.text.replace(
                "{column}",
                elide_name(self.column_names[column_index], self.column_names, max_name_width),
            )
            for message, column_index in messages[:max_count]
        )
        return " ".join(texts), messages[0][0].role if messages else "muted"

    def clear_invalid_values(self) -> None:
        """Submit the query with invalid fields as blanks. Call before discarding the fields."""
        if self._controller.query is None:
            self._controller.set_query_values(self._values)

    def _submit_query(self) -> None:
        values = [field.value for field in self.fields]
        self._values = self._values.copy()
        self._values[self.first_index : self.first_index + len(values)] = np.array(
            values, dtype=np.float64
        )
        self._is_submitting = True
        had_query = self._controller.query is not None
        self._controller.set_query_values(None if None in values else self._values)
        if not had_query and self._controller.query is None:  # so `query_changed` was not emitted
            self.changed.emit()
        self._is_submitting = False

    def _on_query_changed(self) -> None:
        query = self._controller.query
        if self._controller.dataset.columns != self.columns:
            return
        has_invalid_field = any(field.value is None for field in self.fields)
        if not self._is_submitting and (query is not None or not has_invalid_field):
            self._values = query.values if query else np.full(len(self.columns), np.nan)
            for field, value in zip(
                self.fields, self._values[self.first_index :].tolist(), strict=False
            ):
                field.set_value(value)
        self.changed.emit()

    def _update_ranges(self) -> None:
        dataset = self._controller.dataset
        if self._checks_ranges and dataset.columns == self.columns:
            for field, (low, high) in zip(
                self.fields, dataset.column_ranges[self.first_index :].tolist(), strict=False
            ):
                field.set_range(low, high)
