"""The Digits page's input: the drawing canvas and its toolbar."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from knn_gui.core.bitmap import MAX_PEN_WIDTH, MIN_PEN_WIDTH, pack_bitmaps, unpack_bitmaps
from knn_gui.core.parameters import VectorizerName
from knn_gui.engine.pages.digits import DigitsController
from knn_gui.i18n import tr
from knn_gui.state.commands.page import draw_bitmap
from knn_gui.ui.pages.digits.canvas import CanvasContainer, DigitCanvas
from knn_gui.ui.pages.digits.features import VectorizerControls
from knn_gui.ui.widgets.bound_controls import UndoButtons, ViewToggle
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    create_row,
    create_slider,
    set_margins,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus
from knn_gui.ui.widgets.label_menu import create_label_button
from knn_gui.ui.widgets.notifications import NotificationBar

_STEPS_PER_CELL = 2


class DigitInput(QFrame):
    taught_requested = Signal()

    def __init__(self, controller: DigitsController, notifications: NotificationBar) -> None:
        super().__init__()
        self._controller = controller
        self._notifications = notifications
        self.setAccessibleName(tr("Drawing"))
        self.canvas = DigitCanvas()
        self.canvas.changed.connect(self._submit_query)
        eraser_button = create_icon_button("eraser", tr("Eraser (or hold the right button)"))
        self.tool_buttons = ButtonGroup(
            {False: create_icon_button("pen", tr("Pen")), True: eraser_button}
        )
        self.tool_buttons.value_selected.connect(self._set_erasing)
        low, high = (round(width * _STEPS_PER_CELL) for width in (MIN_PEN_WIDTH, MAX_PEN_WIDTH))
        self.pen_slider = create_slider(tr("Pen width"), low, high)
        clear_button = create_button(tr("Clear"), self.canvas.clear, tr("Clear the grid (Delete)"))
        clear_button.setObjectName("clear_button")
        tooltip = tr("Add this drawing to the examples, under a digit or any label")
        extra_actions = {tr("Taught examples…"): lambda: self.taught_requested.emit()}
        self.teach_button = create_label_button(
            tr("Teach as"), tooltip, controller, self._on_label_chosen, extra_actions
        )
        self.vectorizer_controls = VectorizerControls(controller)
        tooltip = tr("Show what the classifier sees, and choose how it looks")
        self.features_toggle = ViewToggle(controller, "show_features", tr("What it sees"), tooltip)
        self.extra_controls = [self.features_toggle]
        pen_tools = create_frame(
            create_row(self.tool_buttons, (self.pen_slider, 1), UndoButtons(controller))
        )
        for widget in (pen_tools, self.teach_button):
            widget.setProperty("tools", True)
        toolbar = create_row((pen_tools, 4), clear_button, None, self.teach_button)
        canvas_row = create_row((CanvasContainer(self.canvas), 1), self.vectorizer_controls.preview)
        self.setLayout(
            set_margins(create_column((canvas_row, 1), self.vectorizer_controls, toolbar))
        )
        mark_initial_focus(self.canvas)
        controller.query_changed.connect(self._on_query_changed)
        controller.view_changed.connect(self._on_view_changed)
        self._on_query_changed()
        self._on_view_changed()
        self.pen_slider.valueChanged.connect(self._set_pen_width)
        if controller.params.vectorizer is not VectorizerName.STROKES:
            # Make a restored non-default vectorizer visible, as it affects the predictions.
            controller.update_view(show_features=True)

    def _submit_query(self, is_continuation: bool) -> None:
        self._controller.execute(
            draw_bitmap(pack_bitmaps(self.canvas.cells)), merge=is_continuation
        )

    def _on_query_changed(self) -> None:
        query = self._controller.query
        self.canvas.set_cells(
            unpack_bitmaps(query.values) if query else np.zeros_like(self.canvas.cells)
        )
        self.teach_button.setEnabled(self._controller.has_data and bool(self.canvas.cells.any()))

    def _on_view_changed(self) -> None:
        is_visible = self._controller.view.show_features
        self.vectorizer_controls.setVisible(is_visible)
        self.vectorizer_controls.preview.setVisible(is_visible)
        width = self._controller.view.pen_width
        self.canvas.pen_width = width
        self.pen_slider.setValue(round(width * _STEPS_PER_CELL))

    def _set_pen_width(self, steps: int) -> None:
        self._controller.update_view(pen_width=steps / _STEPS_PER_CELL)

    def _set_erasing(self, is_erasing: bool) -> None:
        self.canvas.is_erasing = is_erasing

    def _on_label_chosen(self, label: str) -> None:
        self._notifications.try_action(partial(self._teach_example, label))

    def _teach_example(self, label: str) -> None:
        if undo := self._controller.add_taught_example(label):
            text = tr("Taught as {label}. It has one vote, like every other example.", label=label)
            if self._controller.store.lesson.get_location(self._controller.page).scene_id:
                text = tr("Taught as {label}, in this scene only.", label=label)
            self._notifications.show_toast(text, undo)
