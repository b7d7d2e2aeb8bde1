"""The display name, color and marker of each class or target value, shared by all views."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QIcon,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
)

from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.engine.decision_regions import COLOR_LEVEL_COUNT, compute_color_indices
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.ui.theme import DARK, get_theme

_DATING_LABELS = (
    (("smallDoses", "2"), tr_noop("In small doses")),
    (("didntLike", "1"), tr_noop("Didn't like")),
    (("largeDoses", "3"), tr_noop("In large doses")),
)
_DATING_CLASSES = {
    label.casefold(): (slot, name)
    for slot, (labels, name) in enumerate(_DATING_LABELS)
    for label in labels
}
_DEFAULT_SLOTS = {
    name: slot for names in ("0123456789", generators.CLASSES) for slot, name in enumerate(names)
}

# Regression color stops for the light and the dark theme, from low values (dark) to high (light).
_SCALE_STOPS = (
    ("241a8c", "7e12a3", "c23c81", "e56b3c", "dd9f00"),
    ("5568f0", "a862e8", "ea6aa0", "ff9a52", "f5df4d"),
)

_PLUS_ARM = (0.42 - 0.42j, 1.15 - 0.42j, 1.15 + 0.42j)
_PLUS = [corner * rotation for rotation in (1, 1j, -1, -1j) for corner in _PLUS_ARM]
_SQUARE = [-0.88 - 0.88j, 0.88 - 0.88j, 0.88 + 0.88j, -0.88 + 0.88j]
_TRIANGLE = [-1.2j, 1.15 + 0.85j, -1.15 + 0.85j]
_STAR = [-1j * (0.6 if step % 2 else 1.3) * 1j ** (0.4 * step) for step in range(10)]
# (vertices as x + yj, rotation in degrees). 7 shapes and 10 colors give 70 distinct markers.
_SHAPES: tuple[tuple[list[complex], int], ...] = (
    ([], 0),  # the circle
    (_TRIANGLE, 0),
    (_SQUARE, 0),
    (_SQUARE, 45),
    (_TRIANGLE, 180),
    (_PLUS, 0),
    (_STAR, 0),  # not a cross, which would suggest a misclassification
)


@dataclass(frozen=True)
class ClassStyle:
    """The appearance of one class. `slot` selects both its color and its marker shape."""

    slot: int
    text: str
    translatable: bool = False

    @property
    def name(self) -> str:
        return tr(self.text) if self.translatable else self.text

    @property
    def color(self) -> QColor:
        palette = get_theme().colors.classes
        return QColor(palette[self.slot % len(palette)])

    def draw_marker(self, painter: QPainter, center: QPointF, radius: float) -> None:
        painter.fillPath(self.create_marker_path(center, radius), self.color)

    def create_marker_path(self, center: QPointF, radius: float) -> QPainterPath:
        return QTransform(radius, 0, 0, radius, center.x(), center.y()).map(
            _create_shape_path(self.slot)
        )

    def create_sprite(
        self, radius: float, pixel_ratio: float, outline: str | None = None
    ) -> QPixmap:
        """Return the marker centered in a square pixmap, for repeated drawing."""
        side = round(3 * radius * pixel_ratio)
        sprite = QPixmap(side, side)
        sprite.fill(Qt.GlobalColor.transparent)
        with QPainter(sprite) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            marker = self.create_marker_path(QPointF(side / 2, side / 2), radius * pixel_ratio)
            painter.fillPath(marker, self.color)
            if outline is not None:
                painter.strokePath(marker, QPen(QColor(outline), 1.3 * pixel_ratio))
        sprite.setDevicePixelRatio(pixel_ratio)
        return sprite

    def create_icon(self) -> QIcon:
        return QIcon(self.create_sprite(get_theme().em(0.4), 4))


@dataclass(frozen=True)
class ValueStyle(ClassStyle):
    """A regression target's style: a circle, with `slot` as its level on the color scale."""

    @property
    def color(self) -> QColor:
        return QColor(*_compute_color_scale(get_theme().colors is DARK)[self.slot])

    def create_marker_path(self, center: QPointF, radius: float) -> QPainterPath:
        return ClassStyle(0, "").create_marker_path(center, radius)


_LEVEL_STYLES = tuple(ValueStyle(level, "") for level in range(COLOR_LEVEL_COUNT))


def get_marker_styles(dataset: Dataset) -> tuple[ClassStyle, ...]:
    """Return the styles that `compute_color_indices` indexes: one per class or color level."""
    return _LEVEL_STYLES if dataset.task is Task.REGRESSION else get_class_styles(dataset)


def get_value_style(dataset: Dataset, value: float) -> ClassStyle:
    """Return the style of `value`, which is a class index or a regression target."""
    if dataset.task is Task.CLASSIFICATION:
        return get_class_styles(dataset)[int(value)]
    return ValueStyle(
        int(compute_color_indices(dataset, np.array(value))), formatting.format_number(value)
    )


def get_example_style(dataset: Dataset, index: int, train_set: Dataset | None = None) -> ClassStyle:
    """Return the style of example `index`. For a test set, `train_set` supplies the styles."""
    return get_label_style(dataset if train_set is None else train_set, dataset.get_label(index))


def get_prediction_style(query_result: QueryResult) -> ClassStyle:
    return get_label_style(query_result.dataset, query_result.prediction.label)


def get_class_styles(dataset: Dataset) -> tuple[ClassStyle, ...]:
    """Return one style per class, in the order of `dataset.classes`."""
    return _create_class_styles(dataset.classes, dataset.original_columns == DATING_COLUMNS)


def get_label_style(dataset: Dataset, label: str) -> ClassStyle:
    """Return the style of `label`, which need not occur in `dataset.classes`."""
    if dataset.task is Task.REGRESSION:
        return get_value_style(dataset, float(label))
    if label in dataset.classes:
        return get_class_styles(dataset)[dataset.classes.index(label)]
    return ClassStyle(len(dataset.classes), label)


@lru_cache(maxsize=16)
def _create_class_styles(classes: tuple[str, ...], is_dating: bool) -> tuple[ClassStyle, ...]:
    """Assign slots. Built-in labels have fixed slots, so adding a class does not recolor them."""
    reserved: dict[int, tuple[str, ClassStyle]] = {}
    for label in classes:
        if is_dating and label.casefold() in _DATING_CLASSES:
            slot, name = _DATING_CLASSES[label.casefold()]
            reserved.setdefault(slot, (label, ClassStyle(slot, name, translatable=True)))
        elif label in _DEFAULT_SLOTS:
            reserved.setdefault(
                _DEFAULT_SLOTS[label], (label, ClassStyle(_DEFAULT_SLOTS[label], label))
            )
    styles = dict(reserved.values())
    free_slots = (slot for slot in count() if slot not in reserved)
    return tuple(styles.get(label) or ClassStyle(next(free_slots), label) for label in classes)


@cache
def _compute_color_scale(is_dark: bool) -> list[list[int]]:
    """Return `[red, green, blue]`, each from 0 to 255, for each color level."""
    stops = np.array([list(bytes.fromhex(hex_color)) for hex_color in _SCALE_STOPS[is_dark]])
    positions = np.linspace(0, len(stops) - 1, COLOR_LEVEL_COUNT)
    channels = [np.interp(positions, np.arange(len(stops)), channel) for channel in stops.T]
    return list(np.transpose(channels).round().astype(int).tolist())


@cache
def _create_shape_path(slot: int) -> QPainterPath:
    corners, rotation = _SHAPES[slot % len(_SHAPES)]
    path = QPainterPath()
    if corners:
        path.addPolygon(QPolygonF([QPointF(corner.real, corner.imag) for corner in corners]))
        path.closeSubpath()
    else:
        path.addEllipse(QRectF(-1, -1, 2, 2))
    return QTransform().rotate(rotation).map(path)
