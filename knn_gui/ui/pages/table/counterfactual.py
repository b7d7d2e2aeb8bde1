"""Counterfactual displays: slider tracks colored by prediction, and a summary sentence."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSlider, QStyle, QStyleOptionSlider

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.inspection.counterfactual import Counterfactual
from knn_gui.engine.decision_regions import compute_color_indices
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import get_class_styles, get_marker_styles
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import set_name_and_tooltip
from knn_gui.ui.widgets.painting import elide_name, with_opacity

_OUTDATED_OPACITY = 0.35

SLIDER_STEPS = 1000


def compute_track_colors(dataset: Dataset, predictions: Array, is_outdated: bool) -> list[QColor]:
    """Return one color per prediction, translucent if `is_outdated`."""
    styles = get_marker_styles(dataset)
    indices = compute_color_indices(dataset, predictions).tolist()
    opacity = _OUTDATED_OPACITY if is_outdated else 1
    colors = {index: with_opacity(styles[index].color, opacity) for index in set(indices)}
    return [colors[index] for index in indices]


def format_counterfactual(
    counterfactual: Counterfactual, column_names: Sequence[str], max_name_width: float
) -> list[str]:
    """Return a full and a short description, with names elided to `max_name_width` pixels."""
    dataset = counterfactual.query_result.dataset
    column = dataset.columns[counterfactual.column_index]
    class_names = [style.name for style in get_class_styles(dataset)]
    name = elide_name(column_names[counterfactual.column_index], column_names, max_name_width)
    prediction = elide_name(
        class_names[counterfactual.query_result.classification.winner], class_names, max_name_width
    )
    if column.categories is not None:
        value = elide_name(
            formatting.format_cell(column, counterfactual.new_value),
            column.categories,
            max_name_width,
        )
        text = tr("With {column} = {value}, it is {verdict}.")
        sign = "= "
    else:
        value = formatting.format_number(abs(counterfactual.new_value - counterfactual.old_value))
        if counterfactual.new_value > counterfactual.old_value:
            text = tr("{column} up by {value}, and it is {verdict}.")
            sign = "+"
        else:
            text = tr("{column} down by {value}, and it is {verdict}.")
            sign = "−"
    return [
        text.format(column=name, value=value, verdict=prediction),
        f"{name} {sign}{value} → {prediction}",
    ]


class TrackSlider(QSlider):
    """A slider whose track is colored by the prediction at each position."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(SLIDER_STEPS)
        self.setSingleStep(SLIDER_STEPS // 100)
        self.setPageStep(SLIDER_STEPS // 10)
        set_name_and_tooltip(self, name)
        self._colors: Sequence[QColor] = ()

    def set_colors(self, colors: Sequence[QColor]) -> None:
        """Color equal segments of the track from left to right. Empty `colors` gives gray."""
        if colors != self._colors:
            self._colors = colors
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint over the default track, whose filled part could be mistaken for a class color."""
        super().paintEvent(event)
        theme = get_theme()
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_Slider
        sub_control = QStyle.SubControl.SC_SliderHandle
        handle = QRectF(self.style().subControlRect(control, option, sub_control, self))
        thickness = handle.height() * 3 / 8
        track = QRectF(0, handle.center().y() - thickness / 2, self.width(), thickness)
        outline = QPainterPath()
        handle_path = QPainterPath()
        outline.addRoundedRect(track, 2, 2)
        handle_path.addEllipse(handle)
        colors = self._colors or [QColor(theme.colors.line)]
        # The handle's center stops half a handle short of each end.
        segment_width = (self.width() - handle.width()) / len(colors)
        segment_count = 0
        with QPainter(self) as painter:
            painter.setClipPath(outline.subtracted(handle_path))
            for color, run in groupby(colors):
                painter.fillRect(track, QColor(theme.colors.card))  # the color can be translucent
                painter.fillRect(track, color)
                segment_count += len(list(run))
                track.setLeft(handle.width() / 2 + segment_count * segment_width)
