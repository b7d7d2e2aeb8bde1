import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.helpers.driver import LEFT_BUTTON, NO_BUTTON, NO_MODIFIER

POINTER_POSITION = QPointF(200, 120)
PAN_OFFSET = QPoint(30, -20)
TRACKPAD_PHASE = Qt.ScrollPhase.ScrollUpdate
WHEEL_PHASE = Qt.ScrollPhase.NoScrollPhase


@pytest.fixture(params=["table", "playground"])
def plot(app, request):
    app.switch_page(request.param)
    return app.plot


def send_wheel_event(plot, pixel_delta, angle_delta, phase, modifiers=NO_MODIFIER):
    event = QWheelEvent(
        POINTER_POSITION,
        plot.mapToGlobal(POINTER_POSITION),
        pixel_delta,
        angle_delta,
        NO_BUTTON,
        modifiers,
        phase,
        False,
    )
    QApplication.sendEvent(plot, event)


def assert_transform_changed(plot, before, offset=(0, 0), zoomed=False):
    """Assert that the data point under the pointer moved by `offset` pixels, and check the zoom.

    The tolerance allows for a change in the width of the tick labels.
    """
    after = plot.get_transform()
    assert np.allclose(
        (after.to_point(*before.to_data(POINTER_POSITION)) - POINTER_POSITION).toTuple(),
        offset,
        atol=12,
    )
    assert after.span[1] < before.span[1] * 0.9 if zoomed else after.span[1] > before.span[1] * 0.97


def test_trackpad_scroll_pans_plot(app, plot):
    before = plot.get_transform()
    send_wheel_event(plot, QPoint(), QPoint(), Qt.ScrollPhase.ScrollBegin)
    assert app.controller.view.plot == type(app.controller.view.plot)()
    send_wheel_event(plot, PAN_OFFSET, PAN_OFFSET * 2, TRACKPAD_PHASE)
    assert_transform_changed(plot, before, PAN_OFFSET.toTuple())


def test_wheel_and_pinch_zoom_at_pointer(plot):
    before = plot.get_transform()
    send_wheel_event(plot, QPoint(), QPoint(0, 120), WHEEL_PHASE)
    assert_transform_changed(plot, before, zoomed=True)

    before = plot.get_transform()
    send_wheel_event(
        plot, QPoint(), QPoint(0, 100), WHEEL_PHASE, Qt.KeyboardModifier.ControlModifier
    )
    assert_transform_changed(plot, before, zoomed=True)

    before = plot.get_transform()
    device = QPointingDevice.primaryPointingDevice()
    pinch = Qt.NativeGestureType.ZoomNativeGesture
    QApplication.sendEvent(
        plot,
        QNativeGestureEvent(
            pinch, device, 2, POINTER_POSITION, POINTER_POSITION, POINTER_POSITION, 0.2, QPointF()
        ),
    )
    assert_transform_changed(plot, before, zoomed=True)


def test_partial_wheel_step_pans_on_windows_and_zooms_elsewhere(dating):
    before = dating.plot.get_transform()
    send_wheel_event(dating.plot, QPoint(), QPoint(0, 100), WHEEL_PHASE)
    if sys.platform == "win32":
        assert_transform_changed(dating.plot, before, (0, 50))
    else:
        assert_transform_changed(dating.plot, before, zoomed=True)


def test_shift_drag_pans_without_editing(app, plot):
    before = plot.get_transform()
    query = app.controller.query
    dataset = app.controller.dataset
    shift = Qt.KeyboardModifier.ShiftModifier
    end = POINTER_POSITION.toPoint() + PAN_OFFSET
    QTest.mousePress(plot, LEFT_BUTTON, shift, POINTER_POSITION.toPoint())
    QTest.mouseMove(plot, end)
    QTest.mouseRelease(plot, LEFT_BUTTON, shift, end)
    assert_transform_changed(plot, before, PAN_OFFSET.toTuple())
    assert app.controller.query is query and app.controller.dataset is dataset
