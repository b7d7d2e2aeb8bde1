"""Spacing, font sizes and the light and dark colors. Call `get_theme()` on every paint."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from string import Template
from typing import cast

from PySide6.QtGui import QColor, QFont, QGuiApplication
from PySide6.QtWidgets import QApplication, QStyle, QStyleFactory, QWidget

from knn_gui.resources import get_resource_path

TEXT_PX = 14
PRESENTATION_TEXT_PX = 20
GAP = 8
MARGIN = 12
RADIUS = 8
_BASE_STYLE_NAME = "knn-gui-fusion"


@dataclass(frozen=True)
class Colors:
    window: str
    card: str
    well: str  # background of input fields and images
    line: str
    text: str
    muted: str
    accent: str
    accent_fill: str  # background for white text
    accent_soft: str
    warning: str
    warning_soft: str
    danger: str
    danger_soft: str
    classes: tuple[str, ...]  # the first six follow Okabe and Ito's color-blind-safe hues
    # Opacity of a class color in decision regions: narrowest vote, unanimous vote, hatching.
    region_opacities: tuple[float, float, float]
    region_hue_shift: int  # degrees by which orange hues shift toward red in decision regions

    def get_region_tint(self, color: QColor) -> QColor:
        """Return `color` adjusted for decision regions, where dimmed orange would look brown."""
        if not self.region_hue_shift:
            return color
        hue = color.hue() - self.region_hue_shift * (0 <= color.hue() < 40)
        return QColor.fromHsv(hue % 360, min(255, round(color.saturation() * 1.25)), 255)


LIGHT = Colors(
    window="#eef1f6",
    card="#ffffff",
    well="#f6f8fb",
    line="#d5dae3",
    text="#19202c",
    muted="#5b6678",
    accent="#2457d6",
    accent_fill="#2457d6",
    accent_soft="#e0e9ff",
    warning="#8a5300",
    warning_soft="#fff1d0",
    danger="#b3261e",
    danger_soft="#fde5e2",
    classes=(
        *("#0072b2", "#d55e00", "#00916a", "#c0609a", "#b98200"),
        *("#2f9bd6", "#882255", "#4b3aa8", "#77801c", "#6b5545"),
    ),
    region_opacities=(0.05, 0.32, 0.5),
    region_hue_shift=0,
)
DARK = Colors(
    window="#12161d",
    card="#1c222c",
    well="#151a22",
    line="#353e4d",
    text="#e9edf4",
    muted="#9da9bb",
    accent="#86aaff",
    accent_fill="#3568e8",
    accent_soft="#25365f",
    warning="#ffc85c",
    warning_soft="#403312",
    danger="#ff948a",
    danger_soft="#48201e",
    classes=(
        *("#4a9ff0", "#ff8a3d", "#2cc79b", "#e895c4", "#f0d442"),
        *("#9adcff", "#ee6677", "#a99bff", "#b5c94f", "#c9ab93"),
    ),
    region_opacities=(0.1, 0.35, 0.65),
    region_hue_shift=16,
)


@dataclass(frozen=True)
class Theme:
    colors: Colors = LIGHT
    text_px: int = TEXT_PX
    is_presenting: bool = False
    is_printing: bool = False  # exporting a figure: vector output, no focus indicators

    def em(self, count: float) -> int:
        """Return `count` times the body font size, in pixels."""
        return round(self.text_px * count)

    def get_font(self, scale: float = 1.0, bold: bool = False) -> QFont:
        """Return the body font scaled by `scale`, which is at least 1 in presentation mode."""
        return _create_font(
            round(self.text_px * (max(scale, 1.0) if self.is_presenting else scale)), bold
        )

    @cached_property
    def line_height(self) -> int:
        return self.em(1.3 if self.is_presenting else 1.5)

    def get_prediction_px(self, is_short: bool) -> int:
        """Return the prediction label's font size. `is_short` is for names such as digits."""
        if self.is_presenting:
            return self.em(5.0 if is_short else 3.6)
        return self.em(7.5 if is_short else 3.0)


_current_theme = Theme()


def get_theme() -> Theme:
    return _current_theme


@contextmanager
def apply_print_theme() -> Iterator[None]:
    """Temporarily use the light colors and set `is_printing`.

    The theme is global, so the event loop must not run inside this context.
    """
    global _current_theme
    previous = _current_theme
    _current_theme = replace(_current_theme, colors=LIGHT, is_printing=True)
    try:
        yield
    finally:
        _current_theme = previous


def apply_theme(window: QWidget, theme: Theme) -> None:
    global _current_theme
    if theme != _current_theme or not window.styleSheet():
        _current_theme = theme
        set_style_sheet(window, build_style_sheet(theme))


def set_style_sheet(widget: QWidget, style_sheet: str) -> None:
    """Apply `style_sheet` to `widget` and its descendants on top of the Fusion style.

    `QWidget.setStyleSheet` alone builds on the application's style, which a host may have chosen.
    """
    is_first_style_sheet = not widget.styleSheet()
    widget.setStyleSheet(style_sheet)
    if is_first_style_sheet and QApplication.style().name() != "fusion":
        widget.setStyle(_get_base_style())  # reaches descendants only once a style sheet is set


def _get_base_style() -> QStyle:
    """Return the shared Fusion style, which the application owns so that it outlives widgets."""
    application = cast(QApplication, QApplication.instance())
    style = application.findChild(QStyle, _BASE_STYLE_NAME)
    if style is None:
        style = QStyleFactory.create("Fusion")
        style.setObjectName(_BASE_STYLE_NAME)
        style.setParent(application)
    return style


@lru_cache(maxsize=16)  # a QFont keeps its glyph cache alive
def _create_font(pixel_size: int, bold: bool) -> QFont:
    font = QFont(QGuiApplication.font())
    font.setPixelSize(pixel_size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def build_style_sheet(theme: Theme) -> str:
    template = get_resource_path("style.qss").read_text(encoding="utf-8")
    # On very large windows, scale pixel lengths of 2 or more by an integer factor.
    zoom = max(1.0, theme.text_px / (PRESENTATION_TEXT_PX if theme.is_presenting else TEXT_PX))
    template = re.sub(
        r"\b([2-9]|\d{2,})px", lambda match: f"{int(match[1]) * int(zoom)}px", template
    )
    values = {
        **vars(theme.colors),
        "icons": get_resource_path("icons").as_posix(),
        "text_px": theme.text_px,
        "title_px": theme.em(1.0 if theme.is_presenting else 1.15),
        "control_px": theme.em(1.4),
        "icon_px": theme.em(1.15),
        "pad_px": max(10, theme.em(0.5)),
        "short_prediction_px": theme.get_prediction_px(is_short=True),
        "long_prediction_px": theme.get_prediction_px(is_short=False),
        "radius_px": RADIUS,
    }
    return Template(template).substitute(values)
