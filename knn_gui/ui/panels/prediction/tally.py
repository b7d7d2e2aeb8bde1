"""The vote tally: a bar per class or, for regression, a number line of neighbor values."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from knn_gui.core.neighbors.prediction import RegressionResult
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import Weighting
from knn_gui.i18n import tr, trn
from knn_gui.io import formatting
from knn_gui.io.formatting import format_percent
from knn_gui.ui.class_styles import get_class_styles
from knn_gui.ui.panels.prediction.number_line import draw_number_line, get_neighbor_slice
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint


def format_vote_summary(query_result: QueryResult) -> str:
    if isinstance(query_result.prediction, RegressionResult):
        if query_result.params.weights is Weighting.DISTANCE and query_result.neighbor_count > 1:
            return tr("Weighted mean of {count}", count=f"{query_result.neighbor_count:,}")
        return trn("Value of {n} neighbor", "Mean of {n} neighbors", query_result.neighbor_count)
    total = query_result.classification.vote_totals[query_result.classification.winner]
    if query_result.params.weights is Weighting.EQUAL:
        return trn(
            "{won} of {n} vote",
            "{won} of {n} votes",
            query_result.neighbor_count,
            won=f"{total:,.0f}",
        )
    return tr(
        "{share} of the weight",
        share=format_percent(total / query_result.classification.vote_totals.sum(), 0),
    )


def draw_tally(
    painter: QPainter, rect: QRectF, query_result: QueryResult, show_mean: bool = True
) -> None:
    if isinstance(query_result.prediction, RegressionResult):
        draw_number_line(painter, rect, query_result, query_result.prediction, show_mean)
        return
    theme = get_theme()
    styles = get_class_styles(query_result.dataset)
    tally = query_result.classification.get_tally()
    max_rows = max(2, int(rect.height() // theme.em(1.2)))
    visible_entries = tally if len(tally) <= max_rows else tally[: max_rows - 1]
    row_count = len(visible_entries) + (len(visible_entries) < len(tally))
    height = min(theme.em(2.6), rect.height() / row_count)
    row_rects = paint.split_vertically(
        paint.center_rect(rect, rect.width(), row_count * height), *[height] * row_count
    )
    max_name_width = max(
        paint.measure_class_width(styles[label], bold=True) for label, _ in visible_entries
    )
    names = [styles[label].name for label, _ in tally]
    totals = [formatting.format_number(total, 3) for _, total in visible_entries]
    font = theme.get_font(1.15, bold=True)
    total_width = max(paint.measure_text_width(total, font) for total in totals)
    for row_rect, (label, total), text in zip(row_rects, visible_entries, totals, strict=False):
        name_rect, track, total_rect = paint.split_horizontally(
            row_rect, min(max_name_width, rect.width() / 2), 0, total_width
        )
        track = paint.center_rect(track, track.width(), height * 0.68)
        paint.draw_class(
            painter, name_rect, styles[label], label == query_result.classification.winner, names
        )
        paint.draw_bar(painter, track, 1, paint.with_opacity(theme.colors.line, 0.45))
        paint.draw_bar(
            painter,
            track,
            total / query_result.classification.vote_totals.sum(),
            styles[label].color,
        )
        paint.draw_text(painter, total_rect, text, paint.RIGHT, font=font)
    if hidden_entries := tally[len(visible_entries) :]:
        hidden_texts = (
            f"{styles[label].name}: {formatting.format_number(total, 3)}"
            for label, total in hidden_entries
        )
        paint.draw_note(painter, row_rects[-1], " · ".join(hidden_texts))


class TallyWidget(paint.PaintedWidget):
    def __init__(self) -> None:
        super().__init__(tr("Vote tally"))
        self.query_result: QueryResult | None = None
        self._paint_key: object = None

    def show_query_result(self, query_result: QueryResult | None) -> None:
        self.query_result = query_result
        if query_result is not None and isinstance(query_result.prediction, RegressionResult):
            values = query_result.labels[get_neighbor_slice(query_result)]
            self.setAccessibleDescription(
                formatting.join_numbers(map(formatting.format_number, values))
            )
            self._paint_key = query_result
            self.update()
            return
        styles = get_class_styles(query_result.dataset) if query_result else ()
        entries = query_result.classification.get_tally() if query_result else []
        texts = (
            f"{styles[label].name}: {formatting.format_number(total, 3)}"
            for label, total in entries
        )
        self.setAccessibleDescription(", ".join(texts))
        if (styles, entries) != self._paint_key:
            self._paint_key = styles, entries
            self.update()

    def draw(self, painter: QPainter) -> None:
        if self.query_result is not None:
            draw_tally(painter, QRectF(self.rect()), self.query_result)
            return
        theme = get_theme()
        for row_rect in paint.split_vertically(QRectF(self.rect()), 0, 0, 0):
            track = paint.center_rect(
                row_rect, row_rect.width(), min(row_rect.height(), theme.em(2.6)) * 0.68
            )
            paint.draw_bar(painter, track, 1, paint.with_opacity(theme.colors.line, 0.25))

    def minimumSizeHint(self) -> QSize:
        theme = get_theme()
        return QSize(theme.em(8), theme.em(3.65 if theme.is_presenting else 6.1))
