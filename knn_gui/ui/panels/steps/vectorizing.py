"""Diagrams for the Vectorize step: feature scaling, stroke features and bitmap flattening."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from knn_gui.core.inspection.explanation import BitmapFeatures
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import ScalingMethod
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.theme import MARGIN, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.images import (
    create_layer_image,
    draw_bitmap,
    draw_directions,
    draw_layers,
    draw_vector,
)

_ROWS_PER_LINE = 4  # bitmap rows per line of the flattened vector, which wraps for legibility


def draw_scaling(painter: QPainter, rect: QRectF, query_result: QueryResult) -> None:
    theme = get_theme()
    preprocessor = query_result.model.preprocessor
    if preprocessor is None:
        return
    scaled = preprocessor.metric.scale_vectors(query_result.vector)
    max_rows = max(1, int(rect.height() // theme.em(1.6)) - 2)
    column_indices = preprocessor.active_columns[:max_rows].tolist()
    height = min(theme.em(4.2), rect.height() / (len(column_indices) + 2))
    _, *row_rects, note_rect, vector_rect, _ = paint.split_vertically(
        rect, 0, *[height] * (len(column_indices) + 2), 0
    )
    font_scale = 1.0 if theme.is_presenting else 1.2
    value_texts = []
    for position, (row_rect, column_index) in enumerate(
        zip(row_rects, column_indices, strict=True)
    ):
        column = query_result.dataset.columns[column_index]
        metric = preprocessor.metric
        value = formatting.format_cell(column, query_result.vector[position])
        formula = ""
        if column.is_category:
            formula = tr("same: 0, different: 1")
        elif query_result.params.scale is not ScalingMethod.NONE:
            offset, scale = (
                formatting.format_number(array[position]) for array in (metric.offset, metric.scale)
            )
            formula = f"({value} − {offset}) / {scale} ="
            value = f"{scaled[position]:.3f}"
        if query_result.params.scale is ScalingMethod.MINMAX and not column.is_category:
            track = QRectF(
                row_rect.left(), row_rect.bottom() - height / 5, row_rect.width(), height / 10
            )
            paint.draw_bar(painter, track, 1, paint.with_opacity(theme.colors.line, 0.45))
            paint.draw_bar(painter, track, scaled[position], theme.colors.accent)
        value_texts.append(value)
        name_rect, formula_rect, value_rect = paint.split_horizontally(
            row_rect, rect.width() * 0.27, 0, rect.width() * 0.17
        )
        paint.draw_text(
            painter,
            name_rect,
            formatting.get_short_column_name(column),
            font=theme.get_font(font_scale),
        )
        paint.draw_text(
            painter, formula_rect, formula, paint.RIGHT, font=theme.get_font(font_scale)
        )
        paint.draw_text(
            painter,
            value_rect if formula else formula_rect,
            value,
            font=theme.get_font(font_scale, bold=True),
        )
    if hidden_count := len(preprocessor.active_columns) - len(column_indices):
        paint.draw_note(painter, note_rect, tr("…and {count} more columns", count=hidden_count))
        value_texts.append("…")
    vector = f"x = [{formatting.join_numbers(value_texts)}]"
    paint.draw_text(
        painter, vector_rect, vector, paint.CENTER, theme.colors.accent, theme.get_font(1.5, True)
    )


def draw_pipeline(
    painter: QPainter, rect: QRectF, query_result: QueryResult, features: BitmapFeatures
) -> None:
    """Draw the stroke vectorizer's stages: drawing, normalized image, directions and vector."""
    theme = get_theme()
    side = min(rect.height() * 0.5, rect.width() / 3 - theme.em(1.5))
    top, titles_rect, vector_rect, values_rect = paint.split_vertically(
        rect, side, theme.line_height, 0, theme.line_height, gap=4
    )
    boxes = [paint.fit_square(box) for box in paint.split_horizontally(top, 0, 0, 0)]
    draw_bitmap(painter, boxes[0], query_result.query, theme.colors.text)
    draw_layers(painter, boxes[1], (features.image, theme.colors.text))
    if features.directions is not None:
        draw_directions(painter, boxes[2], (features.directions, theme.colors.text))
    for left_box, right_box in pairwise(boxes):
        paint.draw_note(
            painter, QRectF(left_box.topRight(), right_box.bottomLeft()), "→", paint.CENTER
        )
    names = tr("Drawing"), tr("Normalized"), tr("Directions")
    for box, name in zip(paint.split_horizontally(titles_rect, 0, 0, 0), names, strict=True):
        paint.draw_note(painter, box, name, paint.CENTER)
    draw_vector(
        painter, vector_rect.adjusted(1, 4, -1, 0), [(features.vector, theme.colors.accent)]
    )
    values = formatting.join_numbers(f"{value:.3f}" for value in features.vector[:5])
    paint.draw_text(painter, values_rect, f"x = [{values}, …]", paint.CENTER)


class FlattenDiagram:
    """An animation that moves the rows of a square image into a line-wrapped vector."""

    def __init__(self, rect: QRectF, features: BitmapFeatures) -> None:
        theme = get_theme()
        self._features = features
        self.side = len(features.image)
        top, bottom = paint.split_vertically(rect, rect.height() * 0.52, 0, gap=MARGIN)
        cell_size = max(1, int(top.height() // self.side))
        self.grid_rect, self._caption_rect = paint.split_horizontally(
            top, cell_size * self.side, 0, gap=theme.em(1.5)
        )
        self.grid_rect.setHeight(self.grid_rect.width())
        self._vector_rect = bottom.adjusted(paint.measure_text_width("1000") + 4, 0, -1, 0)

    def get_cell_at(self, point: QPointF) -> tuple[int, int] | None:
        for row in range(self.side):
            for row_rect in (self._get_row_rect(row, 0), self._get_row_rect(row, 1)):
                if row_rect.contains(point):
                    column = int((point.x() - row_rect.left()) / row_rect.width() * self.side)
                    return row, min(column, self.side - 1)
        return None

    def format_formula(self, cell: tuple[int, int]) -> str:
        i, j = cell
        value = formatting.format_number(float(self._features.image[cell]), 2)
        return f"x[{self.side} × {i} + {j}] = x[{self.side * i + j}] = {value}"

    def draw(self, painter: QPainter, progress: float, cell: tuple[int, int]) -> None:
        theme = get_theme()
        i, j = cell
        draw_layers(painter, self.grid_rect, (self._features.image, theme.colors.text))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        image = create_layer_image((self._features.image, theme.colors.text))
        for row in range(self.side):
            row_progress = min(1.0, max(0.0, progress * 2 - row / self.side))
            row_rect = self._get_row_rect(row, row_progress)
            painter.drawImage(row_rect, image, QRectF(0, row, self.side, 1))
            if row_progress:
                paint.draw_box(painter, row_rect, None, paint.create_pen(theme.colors.line), 0)
            if row % _ROWS_PER_LINE == 0:
                end = self._get_row_rect(row, 1)
                label = QRectF(0, end.top(), end.left() - 4, end.height())
                paint.draw_note(painter, label, str(row * self.side), paint.RIGHT)
        for row_rect in (self._get_row_rect(i, 0), self._get_row_rect(i, 1)):
            width = row_rect.width() / self.side
            cell_rect = QRectF(
                row_rect.left() + j * width, row_rect.top(), width, row_rect.height()
            )
            paint.draw_box(
                painter, row_rect, paint.with_opacity(theme.colors.accent, 0.18), radius=0
            )
            paint.draw_box(
                painter,
                cell_rect.adjusted(-1, -1, 1, 1),
                None,
                paint.create_pen(theme.colors.classes[1], 2),
                1,
            )
        _, position_rect, formula_rect, hint_rect, _ = paint.split_vertically(
            self._caption_rect, 0, *[theme.em(2)] * 3, 0
        )
        paint.draw_text(painter, position_rect, tr("Row i = {i}, column j = {j}", i=i, j=j))
        paint.draw_text(
            painter,
            formula_rect,
            self.format_formula(cell),
            font=theme.get_font(1 if theme.is_presenting else 1.3, True),
        )
        paint.draw_note(painter, hint_rect, tr("Point at a cell, or press ↑ ↓"))

    def _get_row_rect(self, row: int, row_progress: float) -> QRectF:
        """Interpolate `row` from the grid (`row_progress` 0) to the vector (`row_progress` 1)."""
        grid = self.grid_rect
        vector_rect = self._vector_rect
        height = grid.height() / self.side
        start = np.array([grid.left(), grid.top() + row * height, grid.width(), height])
        line_index, slot_index = divmod(row, _ROWS_PER_LINE)
        width = vector_rect.width() / _ROWS_PER_LINE
        pitch = vector_rect.height() * _ROWS_PER_LINE / self.side
        end = np.array(
            [
                vector_rect.left() + slot_index * width,
                vector_rect.top() + line_index * pitch,
                width,
                pitch * 0.65,
            ]
        )
        return QRectF(*(start + (end - start) * row_progress))
