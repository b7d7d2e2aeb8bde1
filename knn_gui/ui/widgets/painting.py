"""The base class of custom-painted widgets, and drawing, text and geometry helpers."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import takewhile

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPaintDevice,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPixmapCache,
    QStaticText,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from knn_gui.ui.class_styles import ClassStyle
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets.throttle import Throttle

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter
DIMMED_OPACITY = 0.45
SMALL_FONT_SCALE = 0.87  # relative to the body font size
# (dx, dy) per arrow key, with y increasing downward.
ARROW_KEY_DELTAS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}

type Color = QColor | str

_NUMBER_PATTERN = re.compile(r"[-+−#]?\d+([.,]\d+)*(e[-+]?\d+)?%?")
_MIN_FONT_SCALE = 0.78  # text that would need a smaller scale to fit is elided
_get_cached_color = cache(QColor)
_get_font_metrics = lru_cache(maxsize=16)(QFontMetricsF)


class PaintedWidget(QWidget):
    """A custom-painted widget. Subclasses implement `draw`; `name` is the accessible name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        # `paintEvent` fills the background, so Qt need not repaint the widgets underneath.
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._update_throttle = Throttle(self, self.update)

    def schedule_update(self) -> None:
        """Request a throttled `update`, for secondary views that may skip frames."""
        self._update_throttle.schedule_call()

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def hasFocus(self) -> bool:
        """Return False while printing, so that exported figures have no focus ring."""
        return super().hasFocus() and not get_theme().is_printing

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), _get_cached_color(get_theme().colors.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)


def create_blank_pixmap(device: QPaintDevice, size: QSize) -> QPixmap:
    ratio = device.devicePixelRatioF()
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def draw_cached(
    painter: QPainter, rect: QRect, key: Hashable, draw: Callable[[QPainter], None]
) -> None:
    """Paint `draw`'s output at `rect`, cached as a pixmap by `key`, size and theme.

    `draw` paints relative to the top left corner of `rect`.
    """
    if get_theme().is_printing:  # bypass the cache to keep vector output
        painter.save()
        painter.translate(rect.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw(painter)
        painter.restore()
        return
    device = painter.device()
    cache_key = str(
        hash((key, rect.width(), rect.height(), device.devicePixelRatioF(), get_theme()))
    )
    pixmap = QPixmap()
    if not QPixmapCache.find(cache_key, pixmap):
        pixmap = create_blank_pixmap(device, rect.size())
        with QPainter(pixmap) as pixmap_painter:
            pixmap_painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(pixmap_painter)
        QPixmapCache.insert(cache_key, pixmap)
    painter.drawPixmap(rect.topLeft(), pixmap)


def with_opacity(color: Color, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def create_pen(
    color: Color, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> QPen:
    return QPen(QColor(color), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


@lru_cache(maxsize=4096)
def _layout_text(text: str, font: QFont) -> tuple[QStaticText, float, float]:
    """Return `(static_text, width, height)`. Cached, as layout costs far more than drawing."""
    static_text = QStaticText(" ".join(text.splitlines()))
    static_text.setTextFormat(Qt.TextFormat.PlainText)
    static_text.prepare(QTransform(), font)
    return static_text, static_text.size().width(), _get_font_metrics(font).height()


def measure_text_width(text: str, font: QFont | None = None) -> float:
    return _layout_text(text, get_theme().get_font() if font is None else font)[1] + 1


def elide_name(
    name: str, other_names: Sequence[str], available_width: float, font: QFont | None = None
) -> str:
    """Elide `name` to `available_width`, keeping what distinguishes it from `other_names`."""
    font = get_theme().get_font() if font is None else font
    if measure_text_width(name, font) <= available_width + 1:
        return name
    return _elide_name_cached(name, tuple(other_names), available_width, font)


@lru_cache(maxsize=1024)
def _elide_name_cached(
    name: str, other_names: tuple[str, ...], available_width: float, font: QFont
) -> str:
    elide = _get_font_metrics(font).elidedText
    head = elide(name, Qt.TextElideMode.ElideRight, available_width)
    similar_names = [
        other for other in other_names if other != name and other.startswith(head[:-3])
    ]
    if head == name or not similar_names:
        return head
    # Keep the suffix that starts at the word or number where the names first differ.
    prefix = _find_common_prefix([name, *similar_names])
    prefix_length = len(re.sub(r"([A-Z]?[a-z]{1,8}|[A-Z]|[0-9]{1,4})$", "", prefix))
    if not prefix_length:
        return elide(name, Qt.TextElideMode.ElideMiddle, available_width)
    tail = _elide_name_cached(
        name[prefix_length:],
        tuple(other[prefix_length:] for other in similar_names),
        available_width * 0.75,
        font,
    )
    return (
        elide(name, Qt.TextElideMode.ElideRight, available_width - measure_text_width(tail, font))
        or "…"
    ) + tail


@lru_cache(maxsize=1024)
def elide_text(text: str, available_width: float, font: QFont) -> str:
    """Elide the end of `text` to fit `available_width`, without truncating a number."""
    elided = _get_font_metrics(font).elidedText(text, Qt.TextElideMode.ElideRight, available_width)
    if elided == text or not elided:
        return elided
    end = len(elided) - 1
    for number in reversed(list(_NUMBER_PATTERN.finditer(text))):
        if number.start() < end <= number.end():
            end = number.start()
    if _NUMBER_PATTERN.search(text) and (space := text.rfind(" ", 0, end)) > 0:
        end = space + 1  # cut a list of values after a complete value
    return text[:end] + "…"


def is_number(text: str) -> bool:
    return _NUMBER_PATTERN.fullmatch(text) is not None


def fit_number(value: float, text: str, available_width: float, font: QFont | None = None) -> str:
    """Return `text` if it fits `available_width`, else `value` with fewer significant digits."""
    for digits in (4, 3, 2, 1):
        if measure_text_width(text, font) <= available_width + 1:
            break
        # Keep trailing zeros, so that numbers in a column align.
        text = min(text, f"{value:#.{digits}g}".replace(".e", "e").rstrip("."), key=len)
    return text


def draw_text(
    painter: QPainter,
    rect: QRectF,
    text: str,
    align: Qt.AlignmentFlag = LEFT,
    color: Color | None = None,
    font: QFont | None = None,
) -> None:
    """Draw one line, shrinking or eliding it to fit `rect`. A number is never elided."""
    theme = get_theme()
    font = theme.get_font() if font is None else font
    color = theme.colors.text if color is None else color
    left = rect.left()
    available_width = rect.width()
    static_text, width, height = _layout_text(text, font)
    if width > max(0.0, available_width) + 1:
        scale = max(0.0, available_width) / width
        if scale >= _MIN_FONT_SCALE or is_number(text):
            font = QFont(font)
            font.setPixelSize(max(1, int(font.pixelSize() * scale)))
        else:
            text = elide_text(text, available_width, font)
        static_text, width, height = _layout_text(text, font)
    left += (available_width - width) * (0 if align is LEFT else 1 if align is RIGHT else 0.5)
    painter.setFont(font)
    painter.setPen(_get_cached_color(color) if isinstance(color, str) else color)
    painter.drawStaticText(
        int(left + 0.5), int(rect.top() + (rect.height() - height + 1) / 2), static_text
    )


def draw_note(painter: QPainter, rect: QRectF, text: str, align: Qt.AlignmentFlag = LEFT) -> None:
    """Draw one line in the small font and the muted color."""
    theme = get_theme()
    draw_text(painter, rect, text, align, theme.colors.muted, theme.get_font(SMALL_FONT_SCALE))


def draw_message(painter: QPainter, rect: QRectF, text: str) -> None:
    """Draw centered, word-wrapped placeholder text for an empty view."""
    theme = get_theme()
    painter.setFont(theme.get_font(1.1))
    painter.setPen(QColor(theme.colors.muted))
    inner_rect = rect.adjusted(theme.em(1), 0, -theme.em(1), 0)
    painter.drawText(inner_rect, CENTER | Qt.TextFlag.TextWordWrap, text)


def draw_box(
    painter: QPainter,
    rect: QRectF,
    fill: Color | None,
    outline: QPen | None = None,
    radius: float = 6,
) -> None:
    painter.setPen(outline or QPen(Qt.PenStyle.NoPen))
    painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else QColor(fill))
    painter.drawRoundedRect(rect, radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_bar(painter: QPainter, track: QRectF, fraction: float, color: Color) -> None:
    length = max(2.0, track.width() * min(fraction, 1.0))
    draw_box(painter, QRectF(track.x(), track.y(), length, track.height()), color, radius=3)


def draw_class(
    painter: QPainter,
    rect: QRectF,
    style: ClassStyle,
    bold: bool = False,
    names: Sequence[str] = (),
) -> None:
    """Draw the class marker and name. An elided name stays distinct from the other `names`."""
    theme = get_theme()
    center = QPointF(rect.left() + theme.em(0.45), rect.center().y())
    style.draw_marker(painter, center, theme.em(0.36))
    rect = rect.adjusted(theme.em(1.2), 0, 0, 0)
    font = theme.get_font(bold=bold)
    draw_text(painter, rect, elide_name(style.name, names, rect.width(), font), font=font)


def measure_class_width(style: ClassStyle, bold: bool = False) -> float:
    theme = get_theme()
    return theme.em(1.2) + measure_text_width(style.name, theme.get_font(bold=bold)) + 1


def draw_focus_ring(painter: QPainter, rect: QRectF) -> None:
    draw_box(painter, rect.adjusted(1, 1, -1, -1), None, create_pen(get_theme().colors.accent, 1.5))


def split_horizontally(rect: QRectF, *widths: float, gap: float = GAP) -> list[QRectF]:
    """Split `rect` into columns of `widths`. Widths of 0 divide the remainder equally."""
    spans = _iter_spans(rect.left(), rect.width(), widths, gap)
    return [QRectF(left, rect.top(), width, rect.height()) for left, width in spans]


def split_vertically(rect: QRectF, *heights: float, gap: float = 0) -> list[QRectF]:
    """Split `rect` into rows of `heights`. Heights of 0 divide the remainder equally."""
    spans = _iter_spans(rect.top(), rect.height(), heights, gap)
    return [QRectF(rect.left(), top, rect.width(), height) for top, height in spans]


def _iter_spans(
    start: float, length: float, sizes: tuple[float, ...], gap: float
) -> Iterator[tuple[float, float]]:
    stretch_size = max(0.0, length - sum(sizes) - gap * (len(sizes) - 1)) / max(1, sizes.count(0))
    for size in sizes:
        yield start, size or stretch_size
        start += (size or stretch_size) + gap


def center_rect(rect: QRectF, width: float, height: float) -> QRectF:
    return QRectF(rect.center().x() - width / 2, rect.center().y() - height / 2, width, height)


def fit_square(rect: QRectF) -> QRectF:
    side = min(rect.width(), rect.height())
    return center_rect(rect, side, side)


def _find_common_prefix(texts: Sequence[str]) -> str:
    groups = takewhile(lambda group: len(set(group)) == 1, zip(*texts, strict=False))
    return "".join(group[0] for group in groups)
