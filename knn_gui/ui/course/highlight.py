"""An overlay that outlines the control that an exercise refers to."""

from functools import reduce

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QMenuBar,
    QPushButton,
    QSlider,
    QWidget,
)

from knn_gui.i18n import tr, tr_noop
from knn_gui.state.exercise import Control
from knn_gui.ui.theme import RADIUS, get_theme

# The widget class and accessible name of each control.
_CONTROLS: dict[Control, tuple[type[QWidget], str]] = {
    Control.K: (QWidget, "k"),
    Control.PLOT: (QWidget, tr_noop("Scatter plot")),
    Control.GRID: (QWidget, tr_noop("Drawing grid")),
    Control.METRIC: (QComboBox, tr_noop("Distance")),
    Control.WEIGHTS: (QComboBox, tr_noop("Votes")),
    Control.SCALING: (QComboBox, tr_noop("Scaling")),
    Control.COLUMN_SWITCHES: (QCheckBox, tr_noop("Column switches")),
    Control.CENTERED: (QPushButton, tr_noop("Centered")),
    Control.STROKES: (QPushButton, tr_noop("Strokes")),
    Control.SAMPLE: (QPushButton, tr_noop("Sample")),
    Control.DECISION_REGIONS: (QPushButton, tr_noop("Map")),
    Control.EXPLANATION: (QPushButton, tr_noop("Why")),
    Control.STEP_FORWARD: (QPushButton, tr_noop("Step forward (→)")),
    Control.EVALUATION: (QPushButton, tr_noop("Accuracy")),
    Control.DATA: (QPushButton, tr_noop("Data")),
    Control.POINTS: (QSlider, tr_noop("Number of points")),
    Control.RESAMPLE: (QPushButton, tr_noop("Draw again")),
    Control.BAYES_BOUNDARY: (QPushButton, tr_noop("Bayes boundary")),
    Control.RESAMPLES: (QPushButton, tr_noop("Fresh samples")),
    Control.NOISE_COLUMNS: (QSlider, tr_noop("Noise columns")),
    Control.COLUMNS_CHART: (QPushButton, tr_noop("Columns")),
    Control.THRESHOLD: (QSlider, tr_noop("Threshold")),
    Control.FOLDS: (QAbstractSpinBox, tr_noop("Number of folds")),
    Control.SEED: (QAbstractSpinBox, tr_noop("Seed")),
    Control.TEST: (QPushButton, tr_noop("Test")),
    Control.FILE_MENU: (QMenuBar, tr_noop("File menu")),
}
CONTROL_NAMES = {Control.NONE: tr_noop("None")} | {
    control: name for control, (_, name) in _CONTROLS.items()
}

_BORDER_WIDTH_PX = 3
_GAP_PX = 1
_POLL_INTERVAL_MS = 200  # polled, because no signal covers every way a control can move


def find_controls(window: QWidget, control: Control) -> list[QWidget]:
    """Return the visible widgets in `window` that match `control`."""
    if control is Control.NONE:
        return []
    widget_class, name = _CONTROLS[control]
    visible_widgets = [widget for widget in window.findChildren(widget_class) if widget.isVisible()]
    if control is Control.COLUMN_SWITCHES:
        return [widget for widget in visible_widgets if not widget.property("text")]
    return [
        widget
        for widget in visible_widgets
        if widget_class is QMenuBar or widget.accessibleName() == tr(name)
    ]


class HighlightOverlay(QWidget):
    """An outline drawn over the window, transparent to mouse events."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.control = Control.NONE
        self._timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._update_geometry)
        self.hide()

    def set_control(self, control: Control) -> None:
        if control is not self.control:
            self.control = control
            if control is Control.NONE:
                self._timer.stop()
            else:
                self._timer.start()
            self._update_geometry()

    def _update_geometry(self) -> None:
        rects = [
            self._get_window_rect(widget) for widget in find_controls(self.window(), self.control)
        ]
        self.setVisible(bool(rects))
        if rects:
            margin = _BORDER_WIDTH_PX + _GAP_PX
            bounds = reduce(QRect.united, rects).adjusted(-margin, -margin, margin, margin)
            self.setGeometry(bounds.intersected(self.window().rect()))
            # Mask out the interior, so that repainting the control does not repaint the overlay.
            inner_rect = self.rect().adjusted(2 * margin, 2 * margin, -2 * margin, -2 * margin)
            self.setMask(QRegion(self.rect()).subtracted(QRegion(inner_rect)))
            self.raise_()

    def _get_window_rect(self, widget: QWidget) -> QRect:
        local_rect = widget.rect()
        if isinstance(widget, QMenuBar):
            local_rect = widget.actionGeometry(widget.actions()[0])
        return local_rect.translated(widget.mapTo(self.window(), QPoint()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(get_theme().colors.warning), _BORDER_WIDTH_PX))
            half_width = _BORDER_WIDTH_PX / 2
            border_rect = QRectF(self.rect()).adjusted(
                half_width, half_width, -half_width, -half_width
            )
            painter.drawRoundedRect(border_rect, RADIUS, RADIUS)
