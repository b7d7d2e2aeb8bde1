"""Overlay of the preprocessed query bitmap and a neighbor."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from knn_gui.core.inspection.explanation import BitmapFeatures, NeighborComparison
from knn_gui.i18n import tr
from knn_gui.ui.panels.explanation.terms import get_term_name
from knn_gui.ui.plots.legend import Legend, LegendEntry
from knn_gui.ui.theme import GAP, MARGIN, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.images import draw_directions, draw_layers, draw_vector

_NEIGHBOR_COLOR = "#ec1fd0"  # distinct from the class colors, and visible in both themes
_OVERLAP_COLOR = "#939cab"


class BitmapOverlay(paint.PaintedWidget):
    """The differences between two bitmaps, and the terms of their distance."""

    stretch = 5  # layout stretch factor; the neighbor list has 2

    def __init__(self) -> None:
        super().__init__(tr("The drawing over its neighbor"))
        self._comparison: NeighborComparison | None = None

    def show_comparison(self, comparison: NeighborComparison) -> None:
        self._comparison = comparison
        self.schedule_update()

    def draw(self, painter: QPainter) -> None:
        comparison = self._comparison
        if comparison is None or comparison.features is None:
            return
        theme = get_theme()
        query, neighbor = comparison.features
        query_color = theme.colors.text
        line_height = theme.line_height
        legend_rect, body = paint.split_vertically(QRectF(self.rect()), line_height + 6, 0)
        self._draw_legend(painter, legend_rect, comparison.rank)
        term_name = get_term_name(comparison.query_result.params.metric)
        side = min(body.height() - line_height, body.width() / 4 - GAP)
        if query.directions is None or neighbor.directions is None:
            boxes = paint.split_horizontally(body, 0, 0, 0, 0)
            titles = tr("Yours"), tr("Neighbor"), tr("Overlaid"), tr("Terms")
            first_rect, second_rect, overlay_rect, terms_rect = (
                _draw_title(painter, box, title, side, side)
                for box, title in zip(boxes, titles, strict=True)
            )
            draw_layers(painter, first_rect, (query.image, query_color))
            draw_layers(painter, second_rect, (neighbor.image, _NEIGHBOR_COLOR))
            _draw_overlay(painter, overlay_rect, query, neighbor)
            intensities = comparison.terms.reshape(query.image.shape) / (
                comparison.terms.max() or 1
            )
            draw_layers(painter, terms_rect, (intensities, theme.colors.muted))
            return
        first_rect, second_rect, vectors_rect = paint.split_horizontally(
            body, side, side, 0, gap=MARGIN
        )
        _draw_overlay(
            painter, _draw_title(painter, first_rect, tr("Normalized"), side, side), query, neighbor
        )
        directions_rect = _draw_title(painter, second_rect, tr("Directions"), side, side)
        draw_directions(
            painter,
            directions_rect,
            (neighbor.directions, _NEIGHBOR_COLOR),
            (query.directions, query_color),
        )
        vectors_rect.setHeight(side + line_height)
        upper, lower = paint.split_vertically(vectors_rect, vectors_rect.height() * 0.58, 0)
        title = tr("The {count} values measured", count=len(query.vector))
        bars_rect = _draw_title(painter, upper, title, upper.width(), upper.height() - line_height)
        draw_vector(
            painter, bars_rect, [(query.vector, query_color), (neighbor.vector, _NEIGHBOR_COLOR)]
        )
        bars_rect = _draw_title(
            painter, lower, term_name, lower.width(), lower.height() - line_height
        )
        draw_vector(painter, bars_rect, [(comparison.terms, theme.colors.muted)])

    def _draw_legend(self, painter: QPainter, rect: QRectF, rank: int) -> None:
        theme = get_theme()
        painter.setPen(paint.create_pen(theme.colors.line))
        painter.drawLine(rect.topLeft(), rect.topRight())
        texts = tr("Yours"), tr("Neighbor #{rank}", rank=rank + 1), tr("Both")
        entries = list(map(LegendEntry, texts, map(QColor, _get_overlay_colors()), strict=True))
        legend = Legend(entries, theme.get_font(), swatch_em=0.8)
        legend.draw(painter, legend.layout_rows(rect.adjusted(0, 6, 0, 0)))


def _get_overlay_colors() -> tuple[paint.Color, ...]:
    """Return the colors of the query, the neighbor and their overlap."""
    return get_theme().colors.text, _NEIGHBOR_COLOR, _OVERLAP_COLOR


def _draw_title(painter: QPainter, box: QRectF, title: str, width: float, height: float) -> QRectF:
    """Draw `title` at the top of `box`, and return the `width` by `height` area below it."""
    line_height = get_theme().line_height
    paint.draw_note(painter, QRectF(box.left(), box.top(), box.width(), line_height), title)
    return QRectF(box.left(), box.top() + line_height, width, height).adjusted(1, 1, -1, -1)


def _draw_overlay(
    painter: QPainter, rect: QRectF, query: BitmapFeatures, neighbor: BitmapFeatures
) -> None:
    query_image = query.image.astype(float)
    neighbor_image = neighbor.image.astype(float)
    overlap = np.minimum(query_image, neighbor_image)
    layers = query_image - overlap, neighbor_image - overlap, overlap
    draw_layers(painter, rect, *zip(layers, _get_overlay_colors(), strict=True))
