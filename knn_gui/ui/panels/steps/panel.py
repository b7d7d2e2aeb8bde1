"""The Steps panel: a diagram, a caption and the source code for each step of the algorithm."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent

from knn_gui.core.inspection.explanation import Walkthrough
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.state.view import Step
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.panels.steps import narration
from knn_gui.ui.panels.steps.animation import StepAnimation
from knn_gui.ui.panels.steps.source import SourceLabel, get_step_source
from knn_gui.ui.widgets.bound_controls import ViewToggle
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    ElidedLabel,
    create_button,
    create_column,
    create_icon_button,
    create_paragraph,
    create_row,
    load_icon,
    make_checkable,
    set_margins,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus

_STEP_INTERVAL_MS = 3500


class StepsPanel(PanelWidget):
    def __init__(self, controller: PageController) -> None:
        super().__init__(controller, tr("Steps"))
        self.setProperty("role", "card")
        self.step_animation = StepAnimation()
        self.caption_label = create_paragraph(role="title")
        self.source_label = SourceLabel()
        self._step_buttons = {step: create_button("", role="flat") for step in Step}
        self.step_group = ButtonGroup(self._step_buttons)
        self.step_group.value_selected.connect(self.set_step)
        self.play_button = make_checkable(
            create_button(tr("Play"), tooltip=tr("Play or pause the steps (Space)")),
            self._set_playing,
        )
        self.expand_button = ViewToggle(controller, "expand_steps", "", tr("Use the whole page"))
        self.expand_button.setIcon(load_icon("widen"))
        back_button = create_icon_button(
            "left", tr("Step back (←)"), lambda: self.set_step(self.step_animation.step - 1)
        )
        forward_button = create_icon_button("right", tr("Step forward (→)"), self._advance_step)
        shortcut_hint = ElidedLabel(tr("← → step, Space plays"), "muted")
        controls = create_row(
            back_button, self.play_button, forward_button, (shortcut_hint, 1), self.expand_button
        )
        items = (
            create_row(self.step_group, None),
            self.caption_label,
            (self.step_animation, 1),
            self.source_label,
            controls,
        )
        self.setLayout(set_margins(create_column(*items)))
        mark_initial_focus(self.step_animation)
        self.timer = QTimer(self, interval=_STEP_INTERVAL_MS)
        self.timer.timeout.connect(self._advance_step)
        controller.view_changed.connect(self._on_view_changed)
        controller.dataset_changed.connect(self._update_step_titles)
        self._on_view_changed()
        self._update_step_titles()

    def set_step(self, step: int) -> None:
        self.controller.update_view(step=Step(max(0, min(step, Step.DECIDE))))

    def refresh(self) -> None:
        query_result = self.controller.query_result
        result = self.controller.result
        self.step_animation.selected_index = self.controller.selected_index
        self.step_animation.message = self.get_empty_message() if query_result is None else ""
        self._show_walkthrough(result.walkthrough if result and query_result else None)

    def _show_walkthrough(self, walkthrough: Walkthrough | None) -> None:
        self.step_animation.walkthrough = walkthrough
        step = self.step_animation.step
        self.caption_label.setText(
            narration.describe_step(step, walkthrough) if walkthrough else ""
        )
        self.source_label.show_source(
            get_step_source(step, walkthrough.query_result) if walkthrough else ""
        )
        self.source_label.setVisible(walkthrough is not None)
        self.step_animation.setAccessibleDescription(self.caption_label.text())
        self.step_animation.update()

    def _update_step_titles(self) -> None:
        for step, title in narration.get_step_titles(self.controller.dataset).items():
            self._step_buttons[step].setText(title)

    def _on_view_changed(self) -> None:
        step = self.controller.view.step
        self.step_group.set_value(step)
        if step is not self.step_animation.step:
            self.step_animation.play_step(step)
            self._show_walkthrough(self.step_animation.walkthrough)

    def _advance_step(self) -> None:
        self.set_step(self.step_animation.step + 1)
        if self.step_animation.step is Step.DECIDE:
            self._set_playing(False)

    def _set_playing(self, playing: bool) -> None:
        self.play_button.setChecked(playing)
        self.play_button.setText(tr("Pause") if playing else tr("Play"))
        if not playing:
            self.timer.stop()
            return
        if self.step_animation.step is Step.DECIDE:
            self.set_step(Step.VECTORIZE)
        self.step_animation.play_step(self.step_animation.step)
        self.timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        step = self.step_animation.step
        targets = {
            Qt.Key.Key_Left: step - 1,
            Qt.Key.Key_Right: step + 1,
            Qt.Key.Key_Home: Step.VECTORIZE,
            Qt.Key.Key_End: Step.DECIDE,
        }
        if key in targets:
            self._set_playing(False)
            self.set_step(targets[key])
        elif key == Qt.Key.Key_Space:
            self._set_playing(not self.play_button.isChecked())
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.step_animation.move_cell(1 if key == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)
