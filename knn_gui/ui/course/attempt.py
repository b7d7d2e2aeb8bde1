"""Grading of the active scene's exercise, and its prompt and feedback with live values."""

from PySide6.QtCore import QObject, Signal

from knn_gui.course.grading import (
    LiveValue,
    fill_placeholders,
    is_check_satisfied,
    is_dataset_accepted,
)
from knn_gui.engine.document import Document
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.i18n import tr
from knn_gui.state.commands.scenes import mark_solved, record_answer, reset_scene
from knn_gui.state.exercise import INITIAL_VALUE_SUFFIX, Exercise, Progress, Quantity
from knn_gui.state.page import PageState
from knn_gui.state.scene import Scene
from knn_gui.ui.course.live_values import read_live_values, read_state_values

type _Values = dict[str, LiveValue]


class ExerciseAttempt(QObject):
    """The grader of one scene while it is active. The scene itself stores the progress."""

    inputs_changed = Signal()  # call `evaluate_progress`

    def __init__(self, document: Document, scene: Scene, exercise: Exercise) -> None:
        super().__init__()
        self.exercise = exercise
        self._document = document
        self._scene = scene
        self._initial_state = scene.pages[scene.active_page]
        self._initial_values = read_state_values(self._initial_state)
        self.prompt = fill_placeholders(exercise.prompt, self._initial_values)
        self.feedback = scene.progress.explanation
        self._evaluation = document.evaluations[scene.active_page]
        self._controller = self._evaluation.controller
        self._controller.state_changed.connect(self.inputs_changed)
        self._controller.tasks.became_idle.connect(self.inputs_changed)
        # Computes the scene's initial values if the page was changed before they were read.
        self._initial_evaluation: EvaluationController | None = None

    @property
    def scene(self) -> Scene:
        return self._document.lesson.active_scene or self._scene

    @property
    def is_solved(self) -> bool:
        return self.scene.progress.is_solved

    @property
    def has_changed(self) -> bool:
        """Whether the dataset, parameters, query or seeds differ from the scene's."""
        return _get_input_key(self._controller.state) != _get_input_key(self._initial_state)

    @property
    def busy(self) -> bool:
        evaluations = filter(None, (self._evaluation, self._initial_evaluation))
        return any(evaluation.controller.tasks.busy for evaluation in evaluations)

    def close(self) -> None:
        if self._initial_evaluation is not None:
            self._initial_evaluation.controller.store.close()
            self._initial_evaluation.controller.store.deleteLater()

    def select_choice(self, choice_index: int) -> None:
        """Record the answer. Reset the scene that it is about, unless that loses work."""
        if self.has_changed and not self.scene.draft_work:
            self._document.execute(reset_scene())
        self._document.execute(record_answer(self.scene, choice_index))

    def evaluate_progress(self) -> None:
        """Update `prompt` and `feedback`, and mark the scene solved, unless a task is running."""
        self._start_initial_evaluation()
        if self.busy:
            return
        live_values = read_live_values(self._evaluation)
        if not self.has_changed:
            self._initial_values = live_values | self._initial_values
        elif self._initial_evaluation is not None:
            self._initial_values = read_live_values(self._initial_evaluation) | self._initial_values
        exercise = self.exercise
        values = self._initial_values if exercise.choices and self.has_changed else live_values
        values = values | {
            name + INITIAL_VALUE_SUFFIX: value for name, value in self._initial_values.items()
        }
        self.prompt = fill_placeholders(exercise.prompt, values)
        progress = self.scene.progress
        hint = self._grade_answer(progress) if exercise.choices else self._grade_task(values)
        if hint is None:
            self.feedback = fill_placeholders(exercise.explanation, values)
            if not progress.is_solved:
                self._document.execute(mark_solved(self.scene, self.feedback))
        elif progress.is_solved:
            self.feedback = progress.explanation
        else:
            self.feedback = fill_placeholders(hint, values)
        if exercise.choices and self.feedback and self.scene.draft_work:
            self.feedback += " " + tr("(This is about the scene without your edits.)")

    def _grade_answer(self, progress: Progress) -> str | None:
        """Return None if the latest answer is correct, else its feedback, or "" if unanswered."""
        if not progress.answers:
            return ""
        choice = self.exercise.choices[progress.answers[-1]]
        return (
            None if choice.is_correct else choice.feedback or tr("Not quite. Try another answer.")
        )

    def _grade_task(self, values: _Values) -> str | None:
        """Return None if the task is done, else a hint, or "" if nothing was tried yet."""
        exercise = self.exercise
        if not is_dataset_accepted(exercise, self._initial_state.dataset, self._controller.dataset):
            return tr("This task is about the scene's own data. Click Start over to return to it.")
        failed = [check for check in exercise.checks if not is_check_satisfied(check, values)]
        if not failed:
            return None
        has_tried = self.has_changed or any(
            values.get(name) != values.get(name + INITIAL_VALUE_SUFFIX)
            for name in (failed[0].quantity, Quantity.PANEL)
        )
        return failed[0].hint if has_tried else ""

    def _start_initial_evaluation(self) -> None:
        required_names = {
            name.removesuffix(INITIAL_VALUE_SUFFIX)
            for name in self.exercise.get_value_names()
            if self.exercise.choices or name.endswith(INITIAL_VALUE_SUFFIX)
        }
        is_missing = bool(required_names - self._initial_values.keys())
        if is_missing and self.has_changed and self._initial_evaluation is None:
            evaluation = self._document.create_detached_page(
                self._scene.active_page, self._initial_state
            )
            evaluation.controller.tasks.became_idle.connect(self.inputs_changed)
            self._initial_evaluation = evaluation


def _get_input_key(page: PageState) -> object:
    query = page.query and (page.query.values.tobytes(), page.query.excluded)
    generated = page.view.table.noise_column_count, page.view.playground.sampling
    return page.dataset.version, page.params, query, generated, page.split
