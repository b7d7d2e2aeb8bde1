"""Plot of the t-SNE embedding of the examples, with the query and its recent positions."""

from collections import deque

import numpy as np
from PySide6.QtCore import QEasingCurve, QLineF, QPointF, QRectF, QSize, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QHideEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF

from knn_gui.core.array_types import FloatArray, IntArray
from knn_gui.core.bitmap import SIDE
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.inspection.tsne import TSNEEmbedding
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.tsne import QueryEmbedding, TSNEController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import get_example_style
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.figure import FigureLabels
from knn_gui.ui.plots.markers import draw_query
from knn_gui.ui.plots.navigation import ZOOM_KEYS, NavigablePlot
from knn_gui.ui.plots.view_box import ViewBox
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.images import draw_bitmap

_MAX_TRAIL_LENGTH = 60  # query positions
_MAX_CALLOUTS = 5  # neighbors shown enlarged, with their distances


class TSNEPlot(NavigablePlot):
    """Thumbnails of the embedded examples. Zooming in shows more of them, and a drag pans."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(tr("The examples in two dimensions"))
        self.setAccessibleDescription(tr("Arrows pan. Plus and minus zoom; 0 fits."))
        self.tsne = TSNEController.get_instance(controller)
        self.trail: deque[FloatArray] = deque(maxlen=_MAX_TRAIL_LENGTH)
        self._embedding: TSNEEmbedding | None = None
        self._start_points = np.empty((0, 2))  # example positions at the start of the animation
        self._full_extent = self.view_box
        self._animation = QVariantAnimation(self)
        self._animation.setStartValue(0.0)
        self._animation.setEndValue(1.0)
        self._animation.setDuration(700)
        self._animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._animation.valueChanged.connect(self._on_animation_tick)
        self.tsne.embedding.changed.connect(self._show_embedding)
        self.tsne.query_embedding.changed.connect(self._extend_trail)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus | Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._show_embedding()

    @property
    def is_animating(self) -> bool:
        return self._animation.state() == QVariantAnimation.State.Running

    def get_figure_labels(self) -> FigureLabels:
        return FigureLabels(note=self._get_note())

    def get_transform(self) -> CoordinateTransform:
        theme = get_theme()
        rect = QRectF(self.rect()).adjusted(0, 0, -self._get_callout_width(), -theme.line_height)
        return self.view_box.create_transform(rect.united(QRectF(0, 0, 20, 20)))

    def select_visible_points(self, points: FloatArray) -> tuple[IntArray, FloatArray]:
        """Return `(indices, cell_centers)` for the first of `points` in each visible grid cell.

        Cells have the size of a thumbnail on screen. `points` and the centers are in data units.
        """
        transform = self.get_transform()
        cell_size = (
            transform.span
            / (transform.rect.width(), transform.rect.height())
            * self._get_thumbnail_size()
        )
        centers = (np.floor(points / cell_size) + 0.5) * cell_size
        is_inside = (centers - cell_size / 2 > transform.low) & (
            centers + cell_size / 2 < transform.high
        )
        inside = np.flatnonzero(is_inside.all(axis=1))
        cell_keys = centers[inside] @ (1, 1j)  # x + yj, so that np.unique compares scalars
        _, first_indices = np.unique(cell_keys, return_index=True)
        indices = inside[first_indices]
        return indices, centers[indices]

    def draw(self, painter: QPainter) -> None:
        embedding = self.tsne.embedding.value
        query_embedding = self.tsne.query_embedding.value
        if embedding is None or embedding is not self._embedding:
            paint.draw_message(painter, QRectF(self.rect()), tr("Laying the examples out…"))
            return
        transform = self.get_transform()
        theme = get_theme()
        note = QRectF(0, transform.rect.bottom(), self.width(), theme.line_height)
        paint.draw_note(painter, note, self._get_note())
        self._draw_examples(painter, transform, embedding)
        if query_embedding is not None and not self.is_animating:
            self._draw_query_embedding(painter, transform, query_embedding)
        if self.hasFocus():
            paint.draw_focus_ring(painter, transform.rect)

    def _get_note(self) -> str:
        if self.tsne.embedding.busy:
            return tr("Laying the examples out…")
        return tr("A flattened view. The numbers are the real distances.")

    def _get_thumbnail_size(self) -> int:
        is_table = self._embedding and self._embedding.model.dataset.columns
        return get_theme().em(0.6 if is_table else 1.35)

    def _get_callout_width(self) -> int:
        return get_theme().em(7.5)

    def _draw_examples(
        self, painter: QPainter, transform: CoordinateTransform, embedding: TSNEEmbedding
    ) -> None:
        dataset = embedding.model.dataset

        def draw_thumbnails(layer_painter: QPainter) -> None:
            indices, points = self.select_visible_points(embedding.points)
            if self.is_animating:
                start_points = self._start_points[indices]
                progress = float(self._animation.currentValue())
                points = start_points + (points - start_points) * progress
            layer_painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | layer_painter.renderHints()
            )
            side = self._get_thumbnail_size()
            positions = transform.to_pixels(points).tolist()
            for index, (x, y) in zip(embedding.indices[indices].tolist(), positions, strict=True):
                _draw_example(
                    layer_painter, QRectF(x - side / 2, y - side / 2, side, side), dataset, index
                )

        if self.is_animating or painter.device() is not self:
            draw_thumbnails(painter)
        else:  # cached, since only the query moves between frames
            paint.draw_cached(
                painter, self.rect(), (embedding, transform.low, transform.high), draw_thumbnails
            )

    def _draw_query_embedding(
        self, painter: QPainter, transform: CoordinateTransform, query_embedding: QueryEmbedding
    ) -> None:
        theme = get_theme()
        query_result = query_embedding.query_result
        query = transform.to_point(*query_embedding.query_point)
        neighbors = [
            QPointF(x, y) for x, y in transform.to_pixels(query_embedding.neighbor_points).tolist()
        ]
        painter.save()
        painter.setClipRect(transform.rect)
        trail = transform.to_pixels(np.array([*self.trail, query_embedding.query_point])).tolist()
        painter.setPen(paint.create_pen(paint.with_opacity(theme.colors.accent, 0.55), 1.5))
        painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in trail]))
        painter.setPen(paint.create_pen(theme.colors.text, 1.3))
        painter.drawLines([QLineF(query, neighbor) for neighbor in neighbors])
        painter.setBrush(QColor(theme.colors.card))
        for neighbor in neighbors:
            painter.drawEllipse(neighbor, 3, 3)
        draw_query(painter, query)
        painter.restore()
        # The neighbors overlap near the query, so repeat the nearest in a column beside the plot.
        column = QRectF(transform.rect.right() + GAP, 0, self._get_callout_width() - GAP, 0)
        column.setBottom(transform.rect.bottom())
        height = min(theme.em(4), column.height() / _MAX_CALLOUTS)
        rows = paint.split_vertically(column, *[height] * min(_MAX_CALLOUTS, len(neighbors)))
        for row, point, index, distance in zip(
            rows, neighbors, query_result.indices, query_result.distances, strict=False
        ):
            image_rect, text_rect = paint.split_horizontally(row, theme.em(2.8), 0, gap=4)
            image_rect = paint.fit_square(image_rect)
            style = get_example_style(query_result.dataset, index)
            if transform.rect.contains(point):
                painter.setPen(paint.create_pen(paint.with_opacity(theme.colors.muted, 0.35)))
                painter.drawLine(point, QPointF(image_rect.left(), image_rect.center().y()))
            if query_result.dataset.dataset_type is DatasetType.BITMAPS:
                draw_bitmap(painter, image_rect, query_result.dataset.X[index], style.color)
            else:
                style.draw_marker(painter, image_rect.center(), theme.em(0.5))
            bold = theme.get_font(bold=True)
            distance_text = paint.fit_number(
                distance, formatting.format_distance(distance), text_rect.width(), bold
            )
            paint.draw_text(painter, text_rect, distance_text, font=bold)

    def _show_embedding(self) -> None:
        previous = self._embedding
        self._embedding = self.tsne.embedding.value
        self.trail.clear()
        current = self._embedding
        if current is None:
            return
        previous_extent = self._full_extent
        self._full_extent = ViewBox.from_points(current.points, None, 0.07)
        self.view_box = self._full_extent
        if previous is not None and previous.model.dataset.is_version_of(current.model.dataset):
            _, new_positions, old_positions = np.intersect1d(
                current.indices, previous.indices, return_indices=True
            )
            fractions = (
                previous.points[old_positions] - previous_extent.center
            ) / previous_extent.span
            self._start_points = current.points.copy()
            self._start_points[new_positions] = (
                self._full_extent.center + fractions * self._full_extent.span
            )
            self._animation.start()
        self.update()

    def _extend_trail(self) -> None:
        if (query_embedding := self.tsne.query_embedding.value) is None:
            self.trail.clear()
        elif not (self.trail and np.array_equal(self.trail[-1], query_embedding.query_point)):
            self.trail.append(query_embedding.query_point)
        self.update()

    def _on_animation_tick(self, progress: float) -> None:
        self.update()

    def set_view_box(self, view_box: ViewBox) -> None:
        is_zoomed_in = (view_box.span <= self._full_extent.span).all()
        self.view_box = view_box if is_zoomed_in else self._full_extent
        self.update()

    def should_pan(self, event: QMouseEvent) -> bool:
        return True

    def minimumSizeHint(self) -> QSize:
        return QSize(0, get_theme().em(6))

    def hideEvent(self, event: QHideEvent) -> None:
        self.tsne.embedding.pause()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        query_embedding = self.tsne.query_embedding.value
        if arrow := paint.ARROW_KEY_DELTAS.get(event.key()):
            self.pan_view(self.view_box.span * (arrow[0], -arrow[1]) / 10)
        elif event.key() in ZOOM_KEYS:
            anchor = (
                self.view_box.center if query_embedding is None else query_embedding.query_point
            )
            self.zoom_view(ZOOM_KEYS[event.key()], anchor)
        elif event.key() == Qt.Key.Key_0:
            self.set_view_box(self._full_extent)
        else:
            super().keyPressEvent(event)


def _draw_example(painter: QPainter, rect: QRectF, dataset: Dataset, index: int) -> None:
    """Draw a bitmap's foreground pixels in its class color, or a table row's class marker."""
    style = get_example_style(dataset, index)
    if dataset.dataset_type is not DatasetType.BITMAPS:
        style.draw_marker(painter, rect.center(), rect.width() * 0.42)
        return
    data = dataset.X[index].tobytes()
    image = QImage(data, SIDE, SIDE, SIDE // 8, QImage.Format.Format_Mono)
    image.setColorTable([0, style.color.rgba()])
    painter.drawImage(rect, image.convertedTo(QImage.Format.Format_ARGB32_Premultiplied))
