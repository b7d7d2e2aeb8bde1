"""The input for one feature: a line edit with a slider, or a combo box for categories."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from knn_gui.core.datasets.dataset import UNSEEN_CATEGORY, Column
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.numbers import parse_number, serialize_number
from knn_gui.ui.pages.table.counterfactual import SLIDER_STEPS, TrackSlider
from knn_gui.ui.plots.axes import compute_tick_step, round_to_step
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import ComboBox, set_name_and_tooltip, set_role
from knn_gui.ui.widgets.painting import fit_number


class FieldMessage(NamedTuple):
    """A validation message for a field, with its style sheet role."""

    text: str  # contains a {column} placeholder, so that the caller can elide the name
    role: str


class NumberEdit(QLineEdit):
    resized = Signal()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        """Leave the Paste shortcut to the window if the clipboard text is not a number."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.matches(QKeySequence.StandardKey.Paste)
            and parse_number(QGuiApplication.clipboard().text()) is None
        ):
            return False
        return super().event(event)


class Field(QObject):
    """The base class of inputs. `value` is NaN if blank, and None if the text is not a number."""

    edited = Signal()
    widgets: list[QWidget]

    def __init__(self, parent: QObject, column: Column) -> None:
        super().__init__(parent)
        self.column = column
        self.value: float | None = math.nan

    def set_value(self, value: float) -> None:
        raise NotImplementedError

    def set_range(self, low: float, high: float) -> None:
        """Set the feature's minimum and maximum in the training set. The default does nothing."""

    def set_track_colors(self, colors: Sequence[QColor]) -> None:
        """Set the colors of the slider track. The default does nothing."""

    def get_message(self) -> FieldMessage | None:
        if self.value is not None and math.isnan(self.value):
            return FieldMessage(tr("{column} is blank, so it is left out."), "muted")
        return None


class NumberField(Field):
    def __init__(self, parent: QObject, column: Column) -> None:
        super().__init__(parent, column)
        self._range = (math.nan, math.nan)
        self._is_ambiguous = False
        self._full_text = ""  # unrounded; the line edit shows fewer digits if it does not fit
        self.line_edit = NumberEdit(
            alignment=Qt.AlignmentFlag.AlignRight, placeholderText=tr("blank")
        )
        set_name_and_tooltip(self.line_edit, formatting.get_column_name(column))
        self.slider = TrackSlider(formatting.get_column_name(column))
        self.widgets = [self.line_edit, self.slider]
        self.line_edit.setAcceptDrops(False)  # the main window handles dropped files
        self.line_edit.textChanged.connect(self._on_text_changed)
        self.line_edit.resized.connect(self._update_text)
        self.line_edit.editingFinished.connect(self._update_text)
        self.slider.valueChanged.connect(self._on_slider_moved)

    def set_value(self, value: float) -> None:
        if self.value is None or serialize_number(value) != serialize_number(self.value):
            self.value = value
            self._is_ambiguous = False
            self._full_text = serialize_number(value)
            self._update_text()
            self._update_indicators()

    def set_track_colors(self, colors: Sequence[QColor]) -> None:
        self.slider.set_colors(colors)

    def set_range(self, low: float, high: float) -> None:
        self._range = low, high
        self.slider.setEnabled(low < high)
        self._update_indicators()

    def get_message(self) -> FieldMessage | None:
        if self.value is None:
            return FieldMessage(tr("{column}: that is not a number."), "danger")
        if self._is_ambiguous:
            text = tr("{column}: read as {value}.")
            return FieldMessage(
                text.format(column="{column}", value=serialize_number(self.value)), "warning"
            )
        if self._is_out_of_range():
            value = formatting.format_number(self.value, 10)
            low, high = map(formatting.format_number, self._range)
            text = tr("{column}: {value} is outside the examples' {low} to {high}.")
            return FieldMessage(
                text.format(column="{column}", value=value, low=low, high=high), "warning"
            )
        return super().get_message()

    def _is_out_of_range(self) -> bool:
        return self.value is not None and (
            self.value < self._range[0] or self.value > self._range[1]
        )

    def _update_text(self) -> None:
        text = self._full_text
        if self.value is not None and not math.isnan(self.value):
            text = fit_number(self.value, text, self.line_edit.width() - get_theme().em(1.5))
        if text != self.line_edit.text():
            with QSignalBlocker(self.line_edit):
                self.line_edit.setText(text)

    def _on_text_changed(self, text: str) -> None:
        self._full_text = text
        value_range = self._range if self._range[0] <= self._range[1] else None
        parsed = parse_number(text, value_range)
        if parsed:
            self.value = parsed.value
        else:
            self.value = None if text.strip() else math.nan
        self._is_ambiguous = parsed is not None and parsed.is_ambiguous
        self._update_indicators()
        self.edited.emit()

    def _on_slider_moved(self, step: int) -> None:
        low, high = self._range
        value = round_to_step(
            low + (high - low) * step / SLIDER_STEPS, compute_tick_step(high - low, SLIDER_STEPS)
        )
        self.set_value(min(max(value, low), high))
        self.edited.emit()

    def _update_indicators(self) -> None:
        set_role(
            self.line_edit,
            "danger" if self.value is None else "warning" if self._is_out_of_range() else "",
        )
        low, high = self._range
        if self.value is not None and not math.isnan(self.value) and low < high:
            fraction = min(max((self.value - low) / (high - low), 0), 1)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(fraction * SLIDER_STEPS))


class CategoryField(Field):
    def __init__(self, parent: QObject, column: Column) -> None:
        super().__init__(parent, column)
        self.combo_box: ComboBox[float | None] = ComboBox(column.name)
        self.combo_box.limit_width(6)
        self.combo_box.setPlaceholderText(tr("(not among the examples)"))
        names: dict[float | None, str] = {
            float(code): name or tr("(missing)")
            for code, name in enumerate(column.categories or ())
        }
        self.combo_box.set_options({None: tr("(leave out)"), **names})
        self.combo_box.value_selected.connect(self._on_category_chosen)
        self.widgets = [self.combo_box]

    def set_value(self, value: float) -> None:
        self.value = value
        self.combo_box.set_value(None if math.isnan(value) else value)

    def get_message(self) -> FieldMessage | None:
        if self.value == UNSEEN_CATEGORY:
            return FieldMessage(tr("{column}: no example has this value."), "warning")
        return super().get_message()

    def _on_category_chosen(self, code: float | None) -> None:
        self.value = math.nan if code is None else code
        self.edited.emit()
