"""Inspects the window's rendered output: its pixels and its painted text."""

import re
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QImage, QPainter
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QWidget,
)

from knn_gui.ui.theme import apply_print_theme, get_theme
from knn_gui.ui.widgets.controls import ElidedLabel
from knn_gui.ui.widgets.painting import PaintedWidget

# An ellipsis that replaces whole rows or values.
_INTENTIONAL_ELLIPSIS = re.compile(r"^…[^ -~]|(^|\s)…(\s|[])]|$)")


class PaintedText(NamedTuple):
    text: str  # as displayed, after elision
    rect: QRectF
    font: object
    widget: object  # the paint device: a widget or a pixmap


def read_pixels(image):
    """Return the RGB values of `image` as integers, shape (height, width, 3)."""
    image = image.convertedTo(QImage.Format.Format_RGBX8888)
    return (
        np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )


def start_presentation(app, size=(1280, 720)):
    app.press_keys("F5")
    resize_window(app, size)


def resize_window(app, size):
    app.window.setGeometry(0, 0, *size)
    app.window.appearance.refresh_theme()
    app.wait_until_idle()


@contextmanager
def record_painted_texts():
    """Yield a list that receives a `PaintedText` for each `QPainter.drawStaticText` call."""
    texts = []
    original_draw = QPainter.drawStaticText

    def record_text(painter, x, y, static_text):
        font = painter.font()
        device = painter.device()
        rect = QRectF(x, y, static_text.size().width(), QFontMetricsF(font).height())
        rect = painter.worldTransform().mapRect(rect)
        texts.append(PaintedText(static_text.text(), rect, font, device))
        original_draw(painter, x, y, static_text)

    with mock.patch.object(QPainter, "drawStaticText", record_text):
        yield texts


def iter_clipping_errors(window, elidable_names):
    """Yield a message for each clipped, shrunken or elided text and each overflowing widget.

    Only the names in `elidable_names` may be elided.
    """
    # The print theme bypasses the paint caches, so all text is redrawn.
    with record_painted_texts() as texts, apply_print_theme():
        window.grab()
    for painted in (painted for painted in texts if painted.text):
        if _is_wrongly_elided(painted.text, elidable_names, is_painted=True):
            yield f"{type(painted.widget).__name__} elides {painted.text!r}"
        elif painted.font.pixelSize() < 0.6 * get_theme().text_px:
            yield f"{type(painted.widget).__name__} shrinks {painted.text!r}"
        elif isinstance(painted.widget, PaintedWidget) and _is_overflowing(
            painted.rect, painted.widget.rect()
        ):
            yield f"{type(painted.widget).__name__} clips {painted.text!r}"
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        text = _get_displayed_text(widget)
        parent = widget.parentWidget()
        name = f"{type(widget).__name__} in {_get_owner_name(widget)}"
        if text and _is_wrongly_elided(text, elidable_names):
            yield f"{name} elides {text!r}"
        elif text and not _has_space_for_text(widget, text):
            yield f"{name} clips {text!r}"
        is_scrolled = isinstance(parent.parentWidget(), QAbstractScrollArea)
        if widget.width() and not is_scrolled and _is_overflowing(widget.geometry(), parent.rect()):
            yield f"{name} overflows its parent"


def _get_owner_name(widget):
    """Return the class name of the nearest ancestor whose class is defined in knn_gui."""
    ancestor = widget.parentWidget()
    while not type(ancestor).__module__.startswith("knn_gui"):
        ancestor = ancestor.parentWidget()
    return type(ancestor).__name__


def _is_overflowing(inner, outer):
    """Return whether `inner` exceeds `outer`, ignoring a text line's vertical padding."""
    tolerance = inner.height() / 5 if isinstance(inner, QRectF) else 1
    return not QRectF(outer).adjusted(-2, -tolerance, 2, tolerance).contains(QRectF(inner))


def _is_wrongly_elided(text, elidable_names, is_painted=False):
    if "…" not in text or (is_painted and _INTENTIONAL_ELLIPSIS.search(text)):
        return False
    # Each ellipsis must follow a prefix of an elidable name or precede a suffix of one.
    contexts = (before or after for before, after in re.findall(r"([^…]{0,4})…(?=(.{0,4}))", text))
    fragments = (re.sub(r"^.*[^!-~]", "", context.strip()) for context in contexts)
    return not all(
        re.search("[A-Za-z]", fragment) and any(fragment in name for name in elidable_names)
        for fragment in fragments
    )


def _get_displayed_text(widget):
    if isinstance(widget, ElidedLabel) and widget.objectName() != "prediction":
        displayed = widget.get_displayed_text()
        return "" if displayed in (widget.text(), widget.short_text) else displayed
    if isinstance(widget, QComboBox):
        option = QStyleOptionComboBox()
        widget.initStyleOption(option)
        return option.currentText
    if isinstance(widget, QLabel | QAbstractButton | QLineEdit):
        return widget.text().rstrip("…")
    return ""


def _has_space_for_text(widget, text):
    width = widget.fontMetrics().horizontalAdvance(text)
    if isinstance(widget, ElidedLabel):
        return True
    if isinstance(widget, QComboBox):
        option = QStyleOptionComboBox()
        widget.initStyleOption(option)
        subcontrol_args = (
            QStyle.ComplexControl.CC_ComboBox,
            option,
            QStyle.SubControl.SC_ComboBoxEditField,
        )
        bounding_width = widget.fontMetrics().boundingRect(text).width()  # used by Qt's size hint
        return (
            min(width, bounding_width)
            <= widget.style().subControlRect(*subcontrol_args, widget).width() + 1
        )
    if isinstance(widget, QLineEdit):
        padding = 4 if isinstance(widget.parent(), QAbstractSpinBox) else 16
        return width <= widget.width() - padding
    if widget.hasHeightForWidth():
        return widget.heightForWidth(widget.width()) <= widget.height() + 2
    hint = widget.sizeHint()
    return hint.width() <= widget.width() + 2 and hint.height() <= widget.height() + 4
