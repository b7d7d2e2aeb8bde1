"""Rendering of arrays (bitmaps, overlays, stroke directions, vectors) and widgets as images."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QBuffer, QLineF, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QImageWriter, QPainter, QPen
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import SIDE
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.painting import Color, create_pen, draw_box, with_opacity

type Layer = tuple[Array, Color]

_MONO = QImage.Format.Format_Mono
_RGB32 = QImage.Format.Format_RGB32
_SMOOTH = QPainter.RenderHint.SmoothPixmapTransform


def to_rgb_array(color: Color) -> Array:
    value = QColor(color)
    return np.array([value.red(), value.green(), value.blue()], dtype=np.float32)


def to_image(pixels: Array) -> QImage:
    """Convert RGB `pixels`, shape (height, width, 3), values 0 to 255, to a QImage."""
    data = np.ascontiguousarray(pixels, dtype=np.uint8)
    height, width, _ = data.shape
    buffer_view = QImage(data.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return buffer_view.convertedTo(_RGB32)  # copies the buffer; RGB32 is the fastest to draw


def render_widget(widget: QWidget, pixel_ratio: float, background: str | None = None) -> QImage:
    """Render `widget` on `background` (default: the card color), as panels are transparent."""
    image = QImage(widget.size() * pixel_ratio, _RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(background or get_theme().colors.card)
    with QPainter(image) as painter:
        widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
    return image


def encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def create_layer_image(*layers: Layer) -> QImage:
    """Blend `(intensity, color)` layers. Intensities must sum to at most 1 at each pixel."""
    background = to_rgb_array(get_theme().colors.well)
    contributions = [
        intensity[..., np.newaxis].clip(0, 1) * (to_rgb_array(color) - background)
        for intensity, color in layers
    ]
    return to_image(background + np.sum(contributions, axis=0) + 0.5)


def draw_background(painter: QPainter, rect: QRectF) -> None:
    colors = get_theme().colors
    draw_box(painter, rect, colors.well, create_pen(colors.line), radius=2)


def draw_layers(painter: QPainter, rect: QRectF, *layers: Layer) -> None:
    _draw_framed_image(painter, rect, create_layer_image(*layers))


def create_bitmap_image(packed: Array, color: Color) -> QImage:
    data = packed.tobytes()
    image = QImage(data, SIDE, SIDE, SIDE // 8, _MONO)
    image.setColorTable([QColor(get_theme().colors.well).rgb(), QColor(color).rgb()])
    return image.convertedTo(_RGB32)


def draw_bitmap(painter: QPainter, rect: QRectF, packed: Array, color: Color) -> None:
    _draw_framed_image(painter, rect, create_bitmap_image(packed, color))


def _draw_framed_image(painter: QPainter, rect: QRectF, image: QImage) -> None:
    draw_image_border(painter, rect)
    draw_image(painter, rect, image)


def draw_image_border(painter: QPainter, rect: QRectF) -> None:
    painter.setPen(get_theme().colors.line)
    painter.drawRect(QRectF(rect.toRect()).adjusted(-0.5, -0.5, 0.5, 0.5))


def draw_image(painter: QPainter, rect: QRectF, image: QImage) -> None:
    target = rect.toRect()
    # Below 2x magnification, nearest-neighbor scaling gives visibly uneven cells.
    painter.setRenderHint(_SMOOTH, target.width() < 2 * image.width())
    painter.drawImage(target, image)


def draw_directions(painter: QPainter, rect: QRectF, *layers: Layer) -> None:
    """Draw layers of shape (8, grid, grid), with one ray per edge direction in each cell."""
    draw_background(painter, rect)
    max_magnitude = max(float(maps.max()) for maps, _ in layers) or 1.0
    for layer_index, (maps, color) in enumerate(layers):
        cell_size = rect.width() / maps.shape[1]
        directions, rows, columns = np.nonzero(maps > max_magnitude / 8)
        lengths = maps[directions, rows, columns] / max_magnitude * cell_size * 0.55
        xs = rect.left() + (columns + 0.5) * cell_size
        ys = rect.top() + (rows + 0.5) * cell_size
        angle = directions * np.pi / 4
        rays = np.column_stack([xs, ys, xs + lengths * np.cos(angle), ys + lengths * np.sin(angle)])
        width = max(1.2, cell_size / 12) * (len(layers) - layer_index)
        painter.setPen(QPen(QColor(color), width, c=Qt.PenCapStyle.FlatCap))
        painter.drawLines([QLineF(*ray) for ray in rays.tolist()])


def draw_vector(painter: QPainter, rect: QRectF, layers: Sequence[Layer]) -> None:
    """Draw each layer's values as a bar chart, with the layers' bars side by side."""
    draw_background(painter, rect)
    inner_rect = rect.adjusted(3, 3, -3, -3)
    low = min(0.0, *(float(values.min()) for values, _ in layers))
    high = max(0.0, *(float(values.max()) for values, _ in layers))
    y_scale = inner_rect.height() / ((high - low) or 1.0)
    zero_y = inner_rect.top() + high * y_scale if high > low else inner_rect.bottom()
    painter.setPen(create_pen(with_opacity(get_theme().colors.muted, 0.5)))
    painter.drawLine(QLineF(inner_rect.left(), zero_y, inner_rect.right(), zero_y))
    for layer_index, (values, color) in enumerate(layers):
        step = inner_rect.width() / len(values)
        width = step * (0.8 if step > 3 else 1) / len(layers)
        indices = np.flatnonzero(values)
        xs = inner_rect.left() + indices * step + (layer_index + 0.5) * width
        bars = zip(xs.tolist(), (zero_y - values[indices] * y_scale).tolist(), strict=True)
        painter.setPen(QPen(QColor(color), width, c=Qt.PenCapStyle.FlatCap))
        painter.drawLines([QLineF(x, zero_y, x, top) for x, top in bars])
