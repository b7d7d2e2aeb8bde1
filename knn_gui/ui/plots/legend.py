"""Legend layout and painting, and the widget that shows a dataset's classes or color scale."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QLinearGradient, QPainter, QPen

from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.io import formatting
from knn_gui.ui.class_styles import ClassStyle, get_class_styles, get_marker_styles
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import format_tooltip

_MAX_SINGLE_ROW_CLASSES = 3
_TEXT_GAP_EM = 0.35  # on each side of an entry's text
_ENTRY_GAP_EM = 0.8
_OVERFLOW_WIDTH_EM = 2.5  # reserved for the number of omitted entries

# A class marker, a line, a filled square, or a function that draws at a center point.
type Swatch = ClassStyle | QPen | QColor | Callable[[QPainter, QPointF], None] | None


class LegendEntry(NamedTuple):
    text: str
    swatch: Swatch = None
    note: str = ""  # small text after `text`


class Legend(NamedTuple):
    """Legend entries and their style, laid out in wrapping rows or in a column."""

    entries: Sequence[LegendEntry]
    font: QFont
    text_color: str | None = None
    swatch_em: float = 0.9
    max_text_width: float = math.inf

    def layout_rows(self, rect: QRectF) -> list[QRectF]:
        """Return a box for each entry that fits in `rect`, wrapping from left to right."""
        theme = get_theme()
        boxes = []
        left, top = rect.left(), rect.top()
        for entry_number, entry in enumerate(self.entries, start=1):
            width = min(sum(self._measure_parts(entry)), rect.width())
            if top + 2 * theme.line_height > rect.bottom():  # the last row
                overflow_width = theme.em(_OVERFLOW_WIDTH_EM) * (entry_number < len(self.entries))
                if left + width + overflow_width > rect.right():
                    break
            elif left + width > rect.right():
                left = rect.left()
                top += theme.line_height
            boxes.append(QRectF(left, top, width, theme.line_height))
            left += width + theme.em(_ENTRY_GAP_EM)
        return boxes

    def measure_column_width(self) -> float:
        return max((sum(self._measure_parts(entry)) for entry in self.entries), default=0)

    def draw_column(self, painter: QPainter, rect: QRectF) -> None:
        self.draw(painter, paint.split_vertically(rect, *[0] * len(self.entries)))

    def draw(self, painter: QPainter, boxes: Sequence[QRectF]) -> None:
        """Draw the first `len(boxes)` entries."""
        texts = [entry.text for entry in self.entries]
        for entry, box in zip(self.entries, boxes, strict=False):
            indent, _, note_width = self._measure_parts(entry)
            swatch_rect = QRectF(box.x(), box.y(), get_theme().em(self.swatch_em), box.height())
            _draw_swatch(painter, entry.swatch, swatch_rect)
            text_rect = box.adjusted(indent, 0, -note_width, 0)
            text = entry.text
            if isinstance(entry.swatch, ClassStyle):
                text = paint.elide_name(text, texts, text_rect.width(), self.font)
            paint.draw_text(painter, text_rect, text, color=self.text_color, font=self.font)
            if entry.note:
                paint.draw_note(painter, box, entry.note, paint.RIGHT)

    def _measure_parts(self, entry: LegendEntry) -> tuple[float, float, float]:
        """Return the widths of the swatch, the text and the note in pixels, including gaps."""
        theme = get_theme()
        indent = 0 if entry.swatch is None else theme.em(self.swatch_em + _TEXT_GAP_EM)
        text_width = min(paint.measure_text_width(entry.text, self.font), self.max_text_width)
        note_width = paint.measure_text_width(entry.note, theme.get_font(paint.SMALL_FONT_SCALE))
        return indent, text_width, note_width + theme.em(_TEXT_GAP_EM) if entry.note else 0


def _draw_swatch(painter: QPainter, swatch: Swatch, rect: QRectF) -> None:
    center = rect.center()
    if isinstance(swatch, ClassStyle):
        swatch.draw_marker(painter, center, 0.4 * rect.width())
    elif isinstance(swatch, QPen):
        half_length = QPointF((rect.width() - swatch.widthF()) / 2, 0)  # excludes the line caps
        painter.setPen(swatch)
        painter.drawLine(center - half_length, center + half_length)
    elif isinstance(swatch, QColor):
        paint.draw_box(painter, QRectF(paint.fit_square(rect).toRect()), swatch, radius=2)
    elif swatch is not None:
        swatch(painter, center)


def draw_color_scale(painter: QPainter, rect: QRectF, dataset: Dataset) -> None:
    """Draw the target's name and a color bar from its minimum to its maximum."""
    theme = get_theme()
    bound_texts = [formatting.format_number(bound) for bound in dataset.target_range]
    low_width, high_width = map(paint.measure_text_width, bound_texts)
    name_width = min(paint.measure_text_width(dataset.label_name), rect.width() * 0.4)
    bar_width = min(theme.em(12), rect.width() - name_width - low_width - high_width - theme.em(2))
    name_rect, low_rect, bar_rect, high_rect = paint.split_horizontally(
        rect, name_width, low_width, bar_width, high_width
    )
    paint.draw_text(painter, name_rect, dataset.label_name)
    paint.draw_note(painter, low_rect, bound_texts[0], paint.RIGHT)
    paint.draw_note(painter, high_rect, bound_texts[1])
    gradient = QLinearGradient(bar_rect.topLeft(), bar_rect.topRight())
    styles = get_marker_styles(dataset)
    gradient.setStops(
        [(index / (len(styles) - 1), style.color) for index, style in enumerate(styles)]
    )
    painter.fillRect(paint.center_rect(bar_rect, bar_rect.width(), theme.em(0.7)), gradient)


class ClassLegend(paint.PaintedWidget):
    """The marker and name of each non-empty class or, for regression, the color scale."""

    def __init__(self, name: str, with_counts: bool) -> None:
        super().__init__(name)
        self._with_counts = with_counts
        self._class_counts: list[tuple[ClassStyle, str]] = []
        self._regression_dataset: Dataset | None = None

    def show_dataset(self, dataset: Dataset) -> None:
        self._regression_dataset = dataset if dataset.task is Task.REGRESSION else None
        counts = zip(get_class_styles(dataset), dataset.count_classes().tolist(), strict=True)
        self._class_counts = [(style, f"{count:,}") for style, count in counts if count]
        text = " · ".join(f"{style.name}: {count}" for style, count in self._class_counts)
        self.setAccessibleDescription(text)
        self.setToolTip(format_tooltip(text[:2000]))
        self.updateGeometry()
        self.update()

    def draw(self, painter: QPainter) -> None:
        theme = get_theme()
        rect = QRectF(self.rect())
        if self._regression_dataset is not None:
            draw_color_scale(painter, rect, self._regression_dataset)
            return
        entries = [LegendEntry(style.name, style, count) for style, count in self._class_counts]
        font = theme.get_font(bold=self._with_counts)
        legend = Legend(entries, font, max_text_width=theme.em(11))
        boxes = legend.layout_rows(rect)
        without_counts = legend._replace(entries=[entry._replace(note="") for entry in entries])
        compact_boxes = without_counts.layout_rows(rect)
        # Also drop the counts if all classes fit only without them.
        if not self._with_counts or len(boxes) < len(compact_boxes) == len(entries):
            legend, boxes = without_counts, compact_boxes
        legend.draw(painter, boxes)
        if omitted_count := len(entries) - len(boxes):
            rect.setTop(rect.bottom() - theme.line_height)
            paint.draw_note(painter, rect, f"+{omitted_count}", paint.RIGHT)

    def minimumSizeHint(self) -> QSize:
        has_two_rows = self._with_counts and len(self._class_counts) > _MAX_SINGLE_ROW_CLASSES
        return QSize(0, get_theme().line_height * (2 if has_two_rows else 1))
