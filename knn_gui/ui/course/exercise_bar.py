"""The bar that shows the active scene's exercise prompt, choices and feedback."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from knn_gui.engine.document import Document
from knn_gui.i18n import tr
from knn_gui.state.commands.scenes import reset_scene
from knn_gui.state.exercise import MAX_CHOICES, Control
from knn_gui.state.scene import Scene
from knn_gui.ui.course.attempt import ExerciseAttempt
from knn_gui.ui.course.highlight import HighlightOverlay, find_controls
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.controls import (
    create_button,
    create_column,
    create_frame,
    create_paragraph,
    create_row,
    escape_mnemonics,
    set_margins,
    set_name_and_tooltip,
    set_role,
)

# Limits in characters, so that long text in a lesson file cannot fill the window.
_MAX_TEXT_LENGTH = 400
_MAX_CHOICE_LENGTH = 40
_MIN_CHOICE_LENGTH = 9  # shorter text is padded with spaces, for a larger click target
# These have shortcuts (→ and Alt+F), so they do not need the focus.
_SHORTCUT_CONTROLS = Control.STEP_FORWARD, Control.FILE_MENU


class ExerciseBar(QFrame):
    solved = Signal(object)  # the Scene

    def __init__(
        self, window: QWidget, document: Document, get_final_button_text: Callable[[], str]
    ) -> None:
        """`get_final_button_text` returns the last scene's Next button text, or "" to hide it."""
        super().__init__()
        self._document = document
        self._get_final_button_text = get_final_button_text
        self._scene: Scene | None = None
        self.attempt: ExerciseAttempt | None = None
        self.highlight = HighlightOverlay(window)
        self.destroyed.connect(self.highlight.deleteLater)
        self.prompt_label = create_paragraph()
        self.feedback_label = create_paragraph()
        self.prompt_label.setStyleSheet("font-weight: 600")
        self.prompt_label.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.choice_buttons = [
            create_button("", partial(self._select_choice, choice_index), role="note")
            for choice_index in range(MAX_CHOICES)
        ]
        tooltip = tr("Set the scene up as it was")
        self.reset_button = create_button(tr("Start over"), self._reset_scene, tooltip, "flat")
        self.next_button = create_button("", partial(document.advance_scene, 1))
        for push_button in (*self.choice_buttons, self.reset_button, self.next_button):
            push_button.setAutoDefault(True)  # Enter activates the focused button
        self._text_container = create_frame(
            create_column(self.prompt_label, self.feedback_label, gap=0)
        )
        self._text_container.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        content_row = create_row(
            (self._text_container, 1), *self.choice_buttons, self.reset_button, self.next_button
        )
        self.setLayout(
            set_margins(
                create_row(create_frame(set_margins(content_row, vertical=3), "card")), vertical=2
            )
        )
        self._update_timer = QTimer(self, singleShot=True)
        self._update_timer.timeout.connect(self._update_attempt)
        document.scenes_changed.connect(self._on_scenes_changed)
        for evaluation in document.evaluations.values():
            evaluation.changed.connect(self._schedule_update)
        self.hide()

    def close_attempt(self) -> None:
        if self.attempt is not None:
            self.attempt.close()
            self.attempt = None

    def _on_scenes_changed(self) -> None:
        scene = self._document.lesson.active_scene
        old_scene = self._scene
        if scene and old_scene and _get_attempt_key(scene) == _get_attempt_key(old_scene):
            self._schedule_update()
        else:
            self.start_attempt()

    def start_attempt(self) -> None:
        """Start a new attempt at the active scene's exercise, or hide the bar if it has none."""
        scene = self._document.lesson.active_scene
        self.close_attempt()
        self._scene = scene
        if scene is None or scene.exercise is None or scene.active_page not in scene.pages:
            self.highlight.set_control(Control.NONE)
            self.hide()
            return
        self.attempt = ExerciseAttempt(self._document, scene, scene.exercise)
        self.attempt.inputs_changed.connect(self._schedule_update)
        for choice_button, choice in zip(self.choice_buttons, scene.exercise.choices, strict=False):
            choice_button.setText(
                escape_mnemonics(choice.text[:_MAX_CHOICE_LENGTH]).center(_MIN_CHOICE_LENGTH)
            )
            set_name_and_tooltip(choice_button, choice.text)
        self._show_attempt(self.attempt)
        self.show()
        self._schedule_update()
        QTimer.singleShot(0, self, self._set_initial_focus)  # after the page creates its controls

    def _schedule_update(self) -> None:
        if self.attempt is not None:
            self._update_timer.start()

    def _update_attempt(self) -> None:
        if (attempt := self.attempt) is None:
            return
        was_solved = attempt.is_solved
        attempt.evaluate_progress()
        self._show_attempt(attempt)
        if attempt.is_solved and not was_solved:
            if attempt.exercise.choices:
                self.next_button.setFocus()
            self.solved.emit(self._scene)

    def _reset_scene(self) -> None:
        self._document.execute(reset_scene())
        self.start_attempt()

    def _select_choice(self, choice_index: int) -> None:
        if self.attempt is not None:
            self.attempt.select_choice(choice_index)
            self._update_attempt()

    def _show_attempt(self, attempt: ExerciseAttempt) -> None:
        lesson = self._document.lesson
        exercise = attempt.exercise
        is_solved = attempt.is_solved
        self.highlight.set_control(Control.NONE if is_solved else exercise.control)
        self.prompt_label.setText(attempt.prompt[:_MAX_TEXT_LENGTH])
        self.prompt_label.setVisible(not is_solved)
        self.feedback_label.setText("✓ " * is_solved + attempt.feedback[:_MAX_TEXT_LENGTH])
        self.feedback_label.setVisible(bool(self.feedback_label.text()))
        set_role(self.feedback_label, "" if is_solved else "warning")
        self.reset_button.setVisible(
            attempt.has_changed and (bool(exercise.choices) or not is_solved)
        )
        is_last = lesson.active_index == len(lesson.scenes) - 1
        text = self._get_final_button_text() if is_last else tr("Next")
        self.next_button.setVisible(bool(text))
        self.next_button.setText(text if is_solved else tr("Skip"))
        set_name_and_tooltip(
            self.next_button, self.next_button.text(), tr("Next scene (Page Down)")
        )
        set_role(self.next_button, "primary" if is_solved else "flat")
        for choice_index, choice_button in enumerate(self.choice_buttons):
            choice_button.setVisible(choice_index < len(exercise.choices) and not is_solved)

    def _set_initial_focus(self) -> None:
        """Focus a question's prompt, which precedes its choices, or a task's target control."""
        exercise = self.attempt and self.attempt.exercise
        if exercise and exercise.choices:
            self.prompt_label.setFocus()  # a focused choice would look like a suggestion
        elif exercise and exercise.control not in _SHORTCUT_CONTROLS:
            for control in find_controls(self.window(), exercise.control)[:1]:
                control.setFocus(Qt.FocusReason.TabFocusReason)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.StyleChange) and self.layout():
            # Reserve a line for feedback, so that the page does not shift when it appears.
            self._text_container.setMinimumHeight(2 * get_theme().line_height)
        return super().event(event)


def _get_attempt_key(scene: Scene) -> object:
    return scene.scene_id, scene.active_page, scene.pages, scene.exercise
