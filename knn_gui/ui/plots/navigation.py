"""Mouse and trackpad panning and zooming, shared by the plots."""

import sys
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QInputDevice,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)

from knn_gui.core.array_types import FloatArray
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.plots.view_box import ViewBox
from knn_gui.ui.widgets.painting import PaintedWidget

ZOOM_KEYS: dict[int, int] = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
_ZOOM_STEP = 1.25
_WHEEL_STEP_ANGLE = 120  # QWheelEvent.angleDelta of one wheel notch
_PIXELS_PER_ANGLE = 0.5  # used if a trackpad reports no pixelDelta


class NavigablePlot(PaintedWidget):
    """Plot that zooms on a wheel or pinch, and pans on a trackpad scroll or a `should_pan` drag."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.view_box = ViewBox(np.full(2, 0.5), np.ones(2), None)
        self.pan_anchor: FloatArray | None = None  # data point under the pointer during a pan

    def get_transform(self) -> CoordinateTransform:
        raise NotImplementedError

    def set_view_box(self, view_box: ViewBox) -> None:
        raise NotImplementedError

    def should_pan(self, event: QMouseEvent) -> bool:
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        return has_shift or event.button() == Qt.MouseButton.MiddleButton

    def zoom_view(self, steps: float, anchor: FloatArray) -> None:
        """Zoom in by `steps` wheel notches (out if negative), keeping data point `anchor` fixed."""
        self.set_view_box(self.view_box.zoom_about(_ZOOM_STEP**-steps, anchor))

    def pan_view(self, offset: FloatArray) -> None:
        self.set_view_box(replace(self.view_box, center=self.view_box.center + offset))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            anchor = self.get_transform().to_data(event.position())
            self.set_view_box(self.view_box.zoom_about(np.exp(-event.value()), anchor))
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        transform = self.get_transform()
        position = event.position()
        pixels = QPointF(event.pixelDelta()) or QPointF(event.angleDelta()) * _PIXELS_PER_ANGLE
        if pixels.isNull():  # the begin or end event of a trackpad scroll
            return
        # Windows reports a pinch as a wheel event with Ctrl.
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not _is_trackpad(event):
            self.zoom_view(event.angleDelta().y() / _WHEEL_STEP_ANGLE, transform.to_data(position))
        else:
            self.pan_view(transform.to_data(position) - transform.to_data(position + pixels))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.should_pan(event):
            self.pan_anchor = self.get_transform().to_data(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.pan_anchor is not None:
            self.pan_view(self.pan_anchor - self.get_transform().to_data(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pan_anchor = None


def _is_trackpad(event: QWheelEvent) -> bool:
    """Detect a trackpad by scroll phase (macOS, Wayland), device type (X11) or delta (Windows)."""
    if event.phase() != Qt.ScrollPhase.NoScrollPhase or event.angleDelta().x():
        return True
    if sys.platform == "win32":  # a mouse wheel reports whole notches
        return event.angleDelta().y() % _WHEEL_STEP_ANGLE != 0
    is_touchpad_device = event.deviceType() == QInputDevice.DeviceType.TouchPad
    return is_touchpad_device and QGuiApplication.platformName() == "xcb"
