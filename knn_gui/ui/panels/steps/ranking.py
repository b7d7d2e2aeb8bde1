"""The diagram for the Measure, Sort, Keep, Count and Decide steps."""

from math import ceil

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from knn_gui.core.inspection.explanation import Walkthrough
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.view import Step
from knn_gui.ui.class_styles import get_prediction_style, get_value_style
from knn_gui.ui.panels.prediction.tally import draw_tally
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.images import draw_bitmap

_MAX_LISTED_VALUES = 8  # feature values shown per example


def draw_ranking(
    painter: QPainter,
    rect: QRectF,
    walkthrough: Walkthrough,
    step: Step,
    progress: float,
    selected_index: int | None,
) -> None:
    """Draw the examples with their distances. `progress` is the animation's, from 0 to 1."""
    theme = get_theme()
    query_result = walkthrough.query_result
    ranks = np.argsort(walkthrough.order)
    visible_count = len(ranks)
    if step >= Step.COUNT:
        visible_count = min(query_result.neighbor_count, walkthrough.ranked_count)
        rect, outcome_rect = paint.split_vertically(
            rect, 0, min(rect.height() * 0.4, theme.em(9)), gap=GAP
        )
        _draw_prediction(painter, outcome_rect, walkthrough, step, progress)
    # Omitted examples share one slot: the last before sorting, then the one after the nearest.
    hidden_count = walkthrough.example_count - len(ranks) if step < Step.COUNT else 0
    slots = _compute_slots(rect, visible_count + bool(hidden_count))
    sort_progress = 0.0 if step is Step.MEASURE else progress if step is Step.SORT else 1.0

    def interpolate_slot(start_index: int, end_index: int) -> QRectF:
        start = slots[min(start_index, len(slots) - 1)]
        return start.translated((slots[end_index].topLeft() - start.topLeft()) * sort_progress)

    if hidden_count:
        text = tr("… {count} more …", count=f"{hidden_count:,}")
        paint.draw_note(
            painter, interpolate_slot(visible_count, walkthrough.ranked_count), text, paint.CENTER
        )
    for position, rank in enumerate(ranks.tolist()):
        if rank >= visible_count:
            continue
        follows_omitted = hidden_count > 0 and rank >= walkthrough.ranked_count
        slot = interpolate_slot(position, rank + 1 if follows_omitted else rank)
        if walkthrough.indices[position] == selected_index:
            paint.draw_box(painter, slot, theme.colors.accent_soft)
        if (
            step is Step.KEEP
            and walkthrough.indices[position]
            not in query_result.indices[: query_result.neighbor_count]
        ):
            painter.setOpacity(1 - progress * 0.75)
        _draw_row(painter, slot, walkthrough, position, progress if step is Step.MEASURE else 1)
        painter.setOpacity(1)


def _compute_slots(rect: QRectF, count: int) -> list[QRectF]:
    """Return at least `count` rectangles in column-major order, in as few columns as fit."""
    theme = get_theme()
    max_row_count = max(1, int(rect.height() // theme.em(1.2)))
    column_count = ceil(count / max_row_count)
    row_count = ceil(count / column_count)
    height = min(theme.em(5), rect.height() / row_count)
    block = paint.center_rect(rect, rect.width(), row_count * height)
    column_rects = paint.split_horizontally(block, *[0] * column_count, gap=16)
    return [
        slot
        for column_rect in column_rects
        for slot in paint.split_vertically(column_rect, *[height] * row_count)
    ]


def _draw_row(
    painter: QPainter, rect: QRectF, walkthrough: Walkthrough, position: int, progress: float
) -> None:
    theme = get_theme()
    dataset = walkthrough.query_result.dataset
    index = int(walkthrough.indices[position])
    styles = [get_value_style(dataset, label) for label in dataset.y[walkthrough.indices]]
    style = styles[position]
    name_width = max(map(paint.measure_class_width, styles))
    index_rect, name_rect, bar_rect, distance_rect = paint.split_horizontally(
        rect.adjusted(4, 0, -4, 0),
        paint.measure_text_width(f"[{walkthrough.indices[-1]}]"),
        min(name_width, rect.width() * 0.45),
        0,
        paint.measure_text_width(
            formatting.format_distance(walkthrough.distances.max()), theme.get_font(bold=True)
        )
        + 4,
    )
    paint.draw_note(painter, index_rect, f"[{index}]", paint.RIGHT)
    paint.draw_class(painter, name_rect, style, names=[row_style.name for row_style in styles])
    if walkthrough.features is not None:
        image_rect, bar_rect = paint.split_horizontally(bar_rect, bar_rect.height() - 2, 0)
        draw_bitmap(painter, paint.fit_square(image_rect), dataset.X[index], style.color)
    elif bar_rect.width() > theme.em(16):
        values_rect, bar_rect = paint.split_horizontally(bar_rect, 0, 0)
        cells = map(
            formatting.format_cell,
            dataset.columns[:_MAX_LISTED_VALUES],
            dataset.X[index],
            strict=False,
        )
        ellipsis = ["…"] * (len(dataset.columns) > _MAX_LISTED_VALUES)
        paint.draw_text(painter, values_rect, f"({formatting.join_numbers([*cells, *ellipsis])})")
    distance = walkthrough.distances[position]
    track = paint.center_rect(
        bar_rect, bar_rect.width(), min(bar_rect.height() * 0.6, theme.em(1.5))
    )
    paint.draw_bar(
        painter, track, progress * distance / (walkthrough.distances.max() or 1), style.color
    )
    paint.draw_text(
        painter,
        distance_rect,
        formatting.format_distance(distance),
        paint.RIGHT,
        font=theme.get_font(bold=True),
    )


def _draw_prediction(
    painter: QPainter, rect: QRectF, walkthrough: Walkthrough, step: Step, progress: float
) -> None:
    theme = get_theme()
    query_result = walkthrough.query_result
    painter.setPen(paint.create_pen(theme.colors.line))
    painter.drawLine(rect.topLeft(), rect.topRight())
    tally_rect, prediction_rect = paint.split_horizontally(rect.adjusted(4, 4, -4, 0), 0, 0, gap=16)
    if (hidden_count := query_result.neighbor_count - walkthrough.ranked_count) > 0:
        note_rect, tally_rect = paint.split_vertically(tally_rect, theme.line_height, 0)
        paint.draw_note(
            painter, note_rect, tr("With {count} more neighbors:", count=f"{hidden_count:,}")
        )
    painter.setOpacity(progress if step is Step.COUNT else 1)
    draw_tally(painter, tally_rect, query_result, show_mean=step is Step.DECIDE)
    style = get_prediction_style(query_result)
    text, color = (style.name, style.color) if step is Step.DECIDE else ("?", theme.colors.line)
    max_scale = (
        prediction_rect.width() * 0.95 / paint.measure_text_width(text, theme.get_font(bold=True))
    )
    size = max(1.0, min(max_scale, prediction_rect.height() * 0.8 / theme.text_px))
    painter.setOpacity(progress)
    paint.draw_text(
        painter, prediction_rect, text, paint.CENTER, color, theme.get_font(size, bold=True)
    )
    painter.setOpacity(1)
