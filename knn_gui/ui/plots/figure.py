"""Export of a painted widget as a figure, with a title, axis labels, legend and caption."""

import re
from typing import NamedTuple, Protocol, runtime_checkable

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
lazy from PySide6.QtSvg import QSvgGenerator

from knn_gui.ui.plots.legend import Legend, LegendEntry
from knn_gui.ui.theme import apply_print_theme, get_theme
from knn_gui.ui.widgets import painting as paint

PIXELS_PER_INCH = 96  # figure coordinates are logical screen pixels
PRINT_HINTS = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering

_PNG_SCALE = 4
_MAX_PNG_SIDE_PX = 6000
_MAX_LEGEND_ENTRIES = 40
_INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FONT_FAMILY_PATTERN = re.compile(r'(<[^<>]* font-family="[^"]*)')
_WORD_WRAP_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


class FigureLabels(NamedTuple):
    """Annotations that a figure draws around its widget."""

    x: str = ""
    y: str = ""
    legend: tuple[LegendEntry, ...] = ()
    note: str = ""  # appended to the caption
    params_text: str = ""  # replaces the caption if the plot's parameters differ from the page's


@runtime_checkable
class LabeledPlot(Protocol):
    """A widget that supplies `FigureLabels` for export."""

    def get_figure_labels(self) -> FigureLabels: ...


class Figure:
    """A widget at its current size, painted by its `draw` method on a white background.

    Use only on the GUI thread.
    """

    def __init__(self, widget: paint.PaintedWidget, title: str = "", caption: str = "") -> None:
        self._widget = widget
        self._title = title
        self._labels = labels = (
            widget.get_figure_labels() if isinstance(widget, LabeledPlot) else FigureLabels()
        )
        self._caption = "\n".join(filter(None, (labels.params_text or caption, labels.note)))
        theme = get_theme()
        margin = theme.em(1)
        line_height = theme.em(1.6)
        entries = list(labels.legend[:_MAX_LEGEND_ENTRIES])
        if omitted_count := len(labels.legend) - len(entries):
            entries.append(LegendEntry(f"+{omitted_count}"))
        self._legend = Legend(entries, theme.get_font(), swatch_em=1.1, max_text_width=theme.em(30))
        legend_width = self._legend.measure_column_width() + margin if entries else 0
        left = margin + line_height * bool(labels.y)
        width = max(left + widget.width() + legend_width - margin, theme.em(24))
        title_font = theme.get_font(1.15, bold=True)
        title_height = measure_text_height(title, width, title_font) + margin / 2 if title else 0
        self._title_rect = QRectF(margin, margin, width, title_height)
        self.widget_rect = QRectF(
            left, round(self._title_rect.bottom()), widget.width(), widget.height()
        )
        self._legend_rect = QRectF(
            self.widget_rect.right() + margin,
            self.widget_rect.top(),
            legend_width - margin,
            line_height * len(entries),
        )
        bottom = max(
            self.widget_rect.bottom() + line_height * bool(labels.x), self._legend_rect.bottom()
        )
        caption_height = measure_text_height(
            self._caption, width, theme.get_font(paint.SMALL_FONT_SCALE)
        )
        self._caption_rect = QRectF(margin, bottom + margin / 2, width, caption_height)
        self.size = QSizeF(width + 2 * margin, self._caption_rect.bottom() + margin).toSize()

    def to_svg(self) -> str:
        buffer = QBuffer()
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setResolution(PIXELS_PER_INCH)
        generator.setSize(self.size)
        generator.setViewBox(QRect(0, 0, *self.size.toTuple()))
        generator.setTitle(self._title or self._widget.accessibleName())
        generator.setDescription(self._caption)
        self._paint_figure(generator)
        text = _INVALID_XML_PATTERN.sub(" ", bytes(buffer.data().data()).decode())
        return _FONT_FAMILY_PATTERN.sub(r"\1, sans-serif", text)  # fallback if the font is missing

    def to_pdf(self) -> bytes:
        buffer = QBuffer()
        self._paint_figure(create_pdf_writer(buffer, self.size, self._title))
        return bytes(buffer.data().data())

    def to_image(self) -> QImage:
        scale = min(_PNG_SCALE, _MAX_PNG_SIDE_PX / max(self.size.toTuple()))
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        image.fill(Qt.GlobalColor.white)
        self._paint_figure(image, scale)
        dots_per_meter = round(scale * PIXELS_PER_INCH / 0.0254)
        image.setDotsPerMeterX(dots_per_meter)
        image.setDotsPerMeterY(dots_per_meter)
        return image

    def _paint_figure(self, device: QPaintDevice, scale: float = 1.0) -> None:
        with apply_print_theme(), QPainter(device) as painter:
            painter.setRenderHints(PRINT_HINTS)
            theme = get_theme()
            painter.scale(scale, scale)
            painter.fillRect(QRect(0, 0, *self.size.toTuple()), Qt.GlobalColor.white)
            draw_paragraph(painter, self._title_rect, self._title, theme.get_font(1.15, bold=True))
            small_font = theme.get_font(paint.SMALL_FONT_SCALE)
            muted = theme.colors.muted
            draw_paragraph(painter, self._caption_rect, self._caption, small_font, muted)
            self._draw_axis_labels(painter)
            self._legend.draw_column(painter, self._legend_rect)
            painter.translate(self.widget_rect.topLeft())
            self._widget.draw(painter)

    def _draw_axis_labels(self, painter: QPainter) -> None:
        plot_rect = self.widget_rect
        line_height = get_theme().em(1.6)
        x_label_rect = QRectF(plot_rect.left(), plot_rect.bottom(), plot_rect.width(), line_height)
        _draw_fitted_text(painter, x_label_rect, self._labels.x)
        painter.save()
        painter.translate(plot_rect.bottomLeft())
        painter.rotate(-90)
        _draw_fitted_text(
            painter, QRectF(0, -line_height, plot_rect.height(), line_height), self._labels.y
        )
        painter.restore()


def create_pdf_writer(buffer: QBuffer, page_size: QSize, title: str) -> QPdfWriter:
    """Return a writer to `buffer` with no margins. `page_size` is in logical pixels."""
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(PIXELS_PER_INCH)
    inches = QSizeF(page_size) / PIXELS_PER_INCH
    match_policy = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", match_policy))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("knn-gui")
    return writer


def measure_text_height(text: str, width: float, font: QFont) -> float:
    """Return the height of `text` in pixels when `draw_paragraph` wraps it to `width`."""
    if not text:
        return 0
    return QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 0), _WORD_WRAP_FLAGS, text).height()


def draw_paragraph(
    painter: QPainter, rect: QRectF, text: str, font: QFont, color: str | None = None
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(color or get_theme().colors.text))
    painter.drawText(rect, _WORD_WRAP_FLAGS | Qt.TextFlag.TextDontClip, text)


def _draw_fitted_text(painter: QPainter, rect: QRectF, text: str) -> None:
    """Draw `text` centered, scaling the font down to 70% before eliding it."""
    font_scale = max(0.7, min(1.0, 0.95 * rect.width() / paint.measure_text_width(text)))
    paint.draw_text(painter, rect, text, paint.CENTER, font=get_theme().get_font(font_scale))
