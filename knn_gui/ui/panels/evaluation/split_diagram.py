"""Diagram of the training, validation and test subsets of an evaluation."""

from enum import Enum
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QSizePolicy

from knn_gui.core.model_selection.k_selection import EvaluationResult, find_best_k
from knn_gui.core.model_selection.splits import Partition
from knn_gui.i18n import tr, tr_noop
from knn_gui.ui.plots.legend import Legend, LegendEntry
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import format_tooltip

_MAX_BARS = 10
_PREVIEW_EXAMPLE_COUNT = 30
_SWATCH_EM = 0.7


class Subset(Enum):
    """A subset's name and opacity. Subsets are gray, since colors denote classes."""

    TRAINING = tr_noop("Training"), 0.13
    VALIDATION = tr_noop("Validation"), 0.48
    TEST = tr_noop("Test"), 1.0

    @property
    def color(self) -> QColor:
        return paint.with_opacity(get_theme().colors.text, self.value[1])


class Block(NamedTuple):
    """A contiguous part of a bar. `start` and `size` are numbers of examples."""

    subset: Subset
    start: int
    size: int


type Bar = list[Block]  # one fold; the area outside its blocks is the training set


class SplitDiagram(paint.PaintedWidget):
    """The folds that selected k on the left, and the folds that tested it on the right.

    A bar groups each subset into one block. A strip beside the legend shows the first examples in
    dataset order, which makes the effect of the seed visible.
    """

    def __init__(self) -> None:
        super().__init__(tr("How the examples were split"))
        self._stages: list[tuple[str, list[Bar]]] = []
        self._preview_subsets: list[Subset] = []
        self._example_count = 1
        self._has_many_bars = False
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        theme = get_theme()
        return QSize(0, 2 * theme.line_height + theme.em(3.6 if self._has_many_bars else 1.6))

    def show_result(self, result: EvaluationResult) -> None:
        outer = result.partition
        if not outer.is_cross_validation:
            inner: tuple[Partition, ...] = (result.validation.partition,)
        else:
            inner = result.selection.inner_partitions if result.selection else ()
        external_test_size = 0 if outer.test_set is outer.dataset else len(outer.test_set)
        self._example_count = len(outer.dataset) + external_test_size
        if outer.is_cross_validation:
            selection_bars, test_bars = _create_nested_bars(outer, inner, self._example_count)
            heading = tr("2. Test, with each fold's own k")
            tip = tr(
                "The folds choose k, so they cannot also test it. For the test, each fold is set"
                " aside in turn, k is chosen on the rest, and that fold scores it."
            )
        else:
            selection_bars, test_bars = _create_holdout_bars(outer, inner, self._example_count)
            heading = tr("2. Test that k")
            tip = tr(
                "The test part is set aside while k is chosen on the rest. Then all of the rest"
                " trains, and the test part scores that k."
            )
        selection_heading = tr("1. Choose k: {k} is best", k=find_best_k(result.validation))
        self._stages = [(selection_heading, selection_bars), (heading, test_bars)]
        self._has_many_bars = len(selection_bars) > 1
        self._preview_subsets = _get_preview_subsets(outer, inner)
        self.setToolTip(format_tooltip(tip))
        self.setAccessibleDescription(tip)
        self.updateGeometry()
        self.update()

    def draw(self, painter: QPainter) -> None:
        line_height = get_theme().line_height
        stages_rect, legend_rect = paint.split_vertically(
            QRectF(self.rect()), 0, line_height, gap=2
        )
        halves = paint.split_horizontally(stages_rect, 0, 0, gap=2 * GAP)
        for half, (heading, bars) in zip(halves, self._stages, strict=False):
            heading_rect, bars_rect = paint.split_vertically(half, line_height, 0)
            paint.draw_note(painter, heading_rect, heading)
            self._draw_bars(painter, bars_rect, bars)
        self._draw_legend(painter, legend_rect)

    def _draw_bars(self, painter: QPainter, rect: QRectF, bars: list[Bar]) -> None:
        pitch = min(int(rect.height() / max(1, len(bars))), get_theme().line_height)
        scale = rect.width() / self._example_count
        for index, blocks in enumerate(bars):
            bar = QRectF(rect.left(), rect.top() + index * pitch, rect.width(), pitch - 1)
            painter.fillRect(bar, Subset.TRAINING.color)
            for subset, start, size in blocks:
                width = max(2.0, size * scale)
                left = min(bar.left() + start * scale, bar.right() - width)
                painter.fillRect(QRectF(left, bar.top(), width, bar.height()), subset.color)

    def _draw_legend(self, painter: QPainter, rect: QRectF) -> None:
        theme = get_theme()
        font = theme.get_font(paint.SMALL_FONT_SCALE)
        entries = [LegendEntry(tr(subset.value[0]), subset.color) for subset in Subset]
        legend = Legend(entries, font, theme.colors.muted, _SWATCH_EM)
        boxes = legend.layout_rows(rect)
        legend.draw(painter, boxes)
        title = tr("First examples")
        pitch = theme.em(0.36)
        start = rect.right() - pitch * len(self._preview_subsets)
        title_rect = QRectF(0, rect.top(), paint.measure_text_width(title, font), rect.height())
        title_rect.moveRight(start - 4)
        if boxes and title_rect.left() > boxes[-1].right() + GAP:
            paint.draw_note(painter, title_rect, title)
            side = theme.em(_SWATCH_EM)
            top = round(rect.center().y() - side / 2)
            for index, subset in enumerate(self._preview_subsets):
                painter.fillRect(QRectF(start + index * pitch, top, pitch - 1, side), subset.color)


def _create_blocks(partition: Partition, subset: Subset, start: int = 0) -> list[Block]:
    """Return one block per fold of `partition`, placed consecutively from `start`."""
    sizes = [len(fold.test_indices) for fold in partition.folds]
    starts = np.cumsum([start, *sizes]).tolist()
    return [Block(subset, offset, size) for offset, size in zip(starts, sizes, strict=False)]


def _create_holdout_bars(
    outer: Partition, inner: tuple[Partition, ...], example_count: int
) -> tuple[list[Bar], list[Bar]]:
    """Return `(selection_bars, test_bars)` for a hold-out split or a separate test set."""
    size = len(outer.folds[0].test_indices)
    test = Block(Subset.TEST, 0 if outer.split.in_order else example_count - size, size)
    validation = (
        _create_blocks(inner[0], Subset.VALIDATION, 0 if test.start else size) if inner else []
    )
    return [[block, test] for block in validation], [[test]]


def _create_nested_bars(
    outer: Partition, inner: tuple[Partition, ...], example_count: int
) -> tuple[list[Bar], list[Bar]]:
    """Return `(selection_bars, test_bars)` for up to `_MAX_BARS` evenly spaced outer folds."""
    folds = _create_blocks(outer, Subset.VALIDATION)
    fold_indices = np.linspace(0, len(folds) - 1, min(len(folds), _MAX_BARS)).round().astype(int)
    test_bars = []
    for fold_index in fold_indices:
        test = folds[fold_index]._replace(subset=Subset.TEST)
        bar = [test]
        if inner:
            end = test.start + test.size
            size = len(inner[fold_index].folds[0].test_indices)
            bar.append(Block(Subset.VALIDATION, end if end + size <= example_count else 0, size))
        test_bars.append(bar)
    return [[folds[fold_index]] for fold_index in fold_indices], test_bars


def _get_preview_subsets(outer: Partition, inner: tuple[Partition, ...]) -> list[Subset]:
    """Return the first fold's subset for each of the first `_PREVIEW_EXAMPLE_COUNT` examples."""
    subsets = [Subset.TRAINING] * min(len(outer.dataset), _PREVIEW_EXAMPLE_COUNT)
    validation = [(Subset.VALIDATION, partition.folds[0].test_indices) for partition in inner[:1]]
    for subset, indices in (*validation, (Subset.TEST, outer.folds[0].held_out)):
        for index in indices[indices < len(subsets)]:
            subsets[index] = subset
    return subsets
