"""Tests that a change of view state alone runs no neighbor search."""

import pytest
from PySide6.QtCore import QPointF

from knn_gui.engine import request
from knn_gui.state.view import PanelName
from tests.helpers.driver import SEVEN_STROKES, drag_mouse


@pytest.mark.parametrize("is_in_scene", [False, True])
@pytest.mark.parametrize("page", ["digits", "table", "playground"])
def test_view_change_runs_no_query_search(launch_app, monkeypatch, page, is_in_scene):
    searches = []
    predict_query = request.predict_query
    monkeypatch.setattr(
        request, "predict_query", lambda *args: searches.append(args) or predict_query(*args)
    )
    app = launch_app()
    app.draw_strokes(SEVEN_STROKES)
    app.switch_page(page)
    if is_in_scene:
        app.add_scene()
        app.press_keys("PgDown")
    prediction = app.get_prediction()
    initial_view = app.controller.view
    result = app.controller.result
    searches.clear()
    if page == "digits":
        app.press_keys("Right", widget=app.page.input.pen_slider)
        assert app.controller.view.pen_width > initial_view.pen_width
    else:
        app.press_keys("+", widget=app.plot)
        assert app.controller.view.plot != initial_view.plot
    handle = app.page.splitter.handle(1)
    center = QPointF(handle.rect().center())
    drag_mouse(handle, [center, center + QPointF(60, 0)])
    app.wait_until_idle()
    assert app.controller.result is result
    for panel in reversed(PanelName):
        app.show_panel(panel)
    app.press_keys("F2", "F2")
    assert app.controller.view.input_fraction > initial_view.input_fraction
    assert app.get_prediction() == prediction and not searches
    assert not app.window.scene_bar.draft_button.isVisible()
    app.press_keys("Ctrl+]")
    assert len(searches) == 1
