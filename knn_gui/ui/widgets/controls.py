"""Factories and subclasses for standard Qt controls and layouts, with application defaults."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QStyleOptionComboBox,
    QWidget,
)

from knn_gui.i18n import tr
from knn_gui.resources import get_resource_path
from knn_gui.ui.theme import GAP, MARGIN, get_theme
from knn_gui.ui.widgets.painting import elide_name, elide_text

type LayoutChild = QWidget | QLayout | None  # None is a stretch
type LayoutItem = LayoutChild | tuple[QWidget | QLayout, int]  # optionally with a stretch factor


def format_tooltip(text: str) -> str:
    """Return plain `text` as escaped rich text, because tooltips interpret HTML."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>")


def escape_mnemonics(text: str) -> str:
    """Escape "&", which marks a mnemonic in buttons, tabs and menus."""
    return text.replace("&", "&&")


def load_icon(name: str) -> QIcon:
    icon = QIcon(str(get_resource_path("icons", f"{name}.svg")))
    # Qt generates a light disabled icon, which is too prominent on a dark background.
    if (disabled_path := get_resource_path("icons", f"{name}-off.svg")).exists():
        icon.addFile(str(disabled_path), mode=QIcon.Mode.Disabled)
    return icon


def set_role(widget: QWidget, role: str) -> None:
    """Set the `role` property that style.qss selects on, and repolish `widget`."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def set_name_and_tooltip(widget: QWidget, name: str, tooltip: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(format_tooltip(tooltip or name))


def create_paragraph(text: str = "", role: str = "") -> QLabel:
    label = create_label(text, role)
    label.setWordWrap(True)
    return label


def create_label(text: str = "", role: str = "") -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    return label


def create_button(
    text: str, slot: Callable[[], object] | None = None, tooltip: str = "", role: str = ""
) -> QPushButton:
    button = QPushButton(escape_mnemonics(text))
    button.setProperty("role", role)
    # A click must not take the focus from the canvas or the form.
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_name_and_tooltip(button, text, tooltip)
    if slot is not None:
        button.clicked.connect(lambda: slot())
    return button


def create_icon_button(
    icon_name: str, text: str, slot: Callable[[], object] | None = None
) -> QPushButton:
    button = create_button("", slot, role="icon")
    button.setIcon(load_icon(icon_name))
    set_name_and_tooltip(button, text)
    return button


def make_checkable(button: QPushButton, slot: Callable[[bool], object]) -> QPushButton:
    """Make `button` checkable. `slot` is called on user clicks, not on `setChecked`."""
    button.setCheckable(True)
    button.clicked.connect(lambda checked: slot(checked))
    return button


def create_check_box(
    text: str, slot: Callable[[bool], object] | None, tooltip: str = ""
) -> QCheckBox:
    check_box = QCheckBox(escape_mnemonics(text))
    check_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_name_and_tooltip(check_box, text, tooltip)
    if slot is not None:
        check_box.clicked.connect(lambda checked: slot(checked))
    return check_box


def create_slider(name: str, minimum: int, maximum: int, tooltip: str = "") -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(minimum, maximum)
    slider.setSingleStep(max(1, (maximum - minimum) // 100))
    slider.setPageStep(max(1, (maximum - minimum) // 10))
    set_name_and_tooltip(slider, name, tooltip)
    return slider


def _create_box_layout(
    direction: QBoxLayout.Direction, items: Sequence[LayoutItem], gap: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for item in items:
        child, stretch = item if isinstance(item, tuple) else (item, 0)
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, QWidget):
            layout.addWidget(child, stretch)
        else:
            layout.addLayout(child, stretch)
    return layout


def create_row(*items: LayoutItem, gap: int = GAP) -> QBoxLayout:
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, items, gap)


def create_column(*items: LayoutItem, gap: int = GAP) -> QBoxLayout:
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, items, gap)


def set_margins(layout: QLayout, horizontal: int = MARGIN, vertical: int = MARGIN) -> QLayout:
    layout.setContentsMargins(horizontal, vertical, horizontal, vertical)
    return layout


def create_frame(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


class ElidedLabel(QLabel):
    """A single-line plain text label with a minimum width of 0.

    If the text does not fit, it shows `short_text` (if set), elided as needed.
    """

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.short_text = ""
        self.setText(text)

    def set_texts(self, text: str, short_text: str = "") -> None:
        self.short_text = short_text
        self.setText(text)

    def get_displayed_text(self) -> str:
        metrics = self.fontMetrics()
        text = self.text()
        if self.short_text and metrics.horizontalAdvance(text) >= self.width():
            text = self.short_text
        return elide_text(text, self.width(), self.font())

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(format_tooltip(text) if text else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.text()) + 2, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        flags = self.alignment() | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            painter.drawText(self.rect(), flags, self.get_displayed_text())


class ComboBox[Value](QComboBox):
    """A combo box of Python values. `value_selected` is emitted only for user changes."""

    value_selected = Signal(object)

    def __init__(
        self, name: str, options: Mapping[Value, str] | None = None, tooltip: str = ""
    ) -> None:
        """`options` maps each value to its untranslated text."""
        super().__init__()
        self._values: list[Value] = []
        self._names: list[str] = []
        self._is_updating = False
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        set_name_and_tooltip(self, name, tooltip)
        self.set_options({value: tr(text) for value, text in (options or {}).items()})
        self.currentIndexChanged.connect(self._emit_value_selected)

    @property
    def value(self) -> Value:
        return self._values[self.currentIndex()]

    def set_options(self, options: Mapping[Value, str]) -> None:
        """Replace the items. `options` maps each value to its text, which is shown as given."""
        self._is_updating = True
        self._values = list(options)
        self.clear()
        self._names = list(options.values())
        self.addItems(self._names)
        self._is_updating = False

    def set_value(self, value: Value) -> None:
        self._is_updating = True
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)
        self._is_updating = False

    def limit_width(self, character_count: int) -> None:
        """Size the box for `character_count` characters, for item text of unbounded length."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(character_count)
        self.view().setProperty("uniformItemSizes", True)  # avoids measuring every item

    def sizeHint(self) -> QSize:
        """Add width for the arrow, which Qt does not scale with the font size."""
        hint = super().sizeHint()
        if not self.minimumContentsLength():
            max_width = max(map(self.fontMetrics().horizontalAdvance, self._names), default=0)
            hint.setWidth(max(hint.width(), max_width + get_theme().em(2.3)))
        return hint

    def _emit_value_selected(self, index: int) -> None:
        if index >= 0 and not self._is_updating:
            self.value_selected.emit(self._values[index])

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        """Elide the current text so that it stays distinct from the other items."""
        super().initStyleOption(option)
        if self.minimumContentsLength():
            available_width = self.width() - get_theme().em(2.8)
            option.currentText = elide_name(
                option.currentText, self._names, available_width, self.font()
            )


class ButtonGroup[Value](QWidget):
    """Mutually exclusive buttons. `value_selected` is emitted only for user clicks."""

    value_selected = Signal(object)

    def __init__(self, buttons: Mapping[Value, QPushButton], vertical: bool = False) -> None:
        super().__init__()
        self.buttons = dict(buttons)
        self._group = QButtonGroup(self)
        for index, button in enumerate(buttons.values()):
            button.setCheckable(True)
            self._group.addButton(button, index)
        self._group.idClicked.connect(self._emit_value_selected)
        self.setLayout((create_column if vertical else create_row)(*buttons.values(), gap=4))
        self._group.button(0).setChecked(True)

    @property
    def value(self) -> Value:
        return list(self.buttons)[self._group.checkedId()]

    def set_value(self, value: Any) -> None:
        if value in self.buttons:
            self.buttons[value].setChecked(True)

    def _emit_value_selected(self, index: int) -> None:
        self.value_selected.emit(list(self.buttons)[index])
