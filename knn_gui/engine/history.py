"""Undo stacks: one for each page, for each page of a scene, and for the scene list."""

from dataclasses import dataclass, replace
from functools import cached_property

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.state.commands.revert import find_changed_locations, revert_page, revert_scenes
from knn_gui.state.lesson import Lesson, Location

_MAX_STEPS_PER_STACK = 200
_MAX_STEPS = 2000
_MAX_BYTES = 300_000_000  # of datasets that only the history holds; the latest step is always kept

type StackKey = Location | None  # None is the scene list


@dataclass(frozen=True, eq=False)
class UndoStep:
    """A page's state before a command or, with `after`, the scenes before and after one."""

    key: StackKey
    text: str
    before: Lesson
    after: Lesson | None = None

    @cached_property
    def datasets(self) -> frozenset[Dataset]:
        return frozenset([*self.before.get_datasets(), *(self.after or Lesson()).get_datasets()])

    def revert(self, lesson: Lesson) -> tuple[Lesson, UndoStep]:
        """Return `lesson` without this step, and the step that applies it again."""
        if self.after is not None:
            reverted = revert_scenes(lesson, self.before, self.after)
            return reverted, create_scene_step(self.key, self.text, lesson, reverted)
        ((page, before),) = self.before.pages.items()
        current = lesson.get_page(page)
        inverse = replace(self, before=Lesson(pages={page: current}))
        return lesson.replace_page(page, revert_page(current, before)), inverse


def create_scene_step(key: StackKey, text: str, before: Lesson, after: Lesson) -> UndoStep:
    before, after = (
        Lesson(scenes=lesson.scenes, active_scene_id=lesson.active_scene_id)
        for lesson in (before, after)
    )
    return UndoStep(key, text, before, after)


class History:
    """All stacks, interleaved in order of time, so that they share one memory limit."""

    def __init__(self) -> None:
        self.undo_steps: list[UndoStep] = []
        self.redo_steps: list[UndoStep] = []

    def push_step(self, step: UndoStep, lesson: Lesson) -> None:
        """Record the step that led to `lesson`, and clear the redo steps of its stack."""
        self.redo_steps = [other for other in self.redo_steps if other.key != step.key]
        self._clear_outdated_stacks(step)
        steps = self.undo_steps
        steps.append(step)
        stack = [other for other in steps if other.key == step.key]
        if len(stack) > _MAX_STEPS_PER_STACK:
            steps.remove(stack[0])
        del steps[:-_MAX_STEPS], self.redo_steps[:-_MAX_STEPS]
        while len(steps) + len(self.redo_steps) > 1 and self._count_bytes(lesson) > _MAX_BYTES:
            del (steps if len(steps) > 1 else self.redo_steps)[0]

    def find_step(self, key: StackKey, is_redo: bool = False) -> UndoStep | None:
        steps = self.redo_steps if is_redo else self.undo_steps
        return next((step for step in reversed(steps) if step.key == key), None)

    def revert_step(self, lesson: Lesson, key: StackKey, is_redo: bool) -> Lesson:
        """Undo or redo the latest step of stack `key`, and return the resulting lesson."""
        if step := self.find_step(key, is_redo):
            lesson, inverse = step.revert(lesson)
            (self.redo_steps if is_redo else self.undo_steps).remove(step)
            (self.undo_steps if is_redo else self.redo_steps).append(inverse)
            self._clear_outdated_stacks(inverse)
        return lesson

    def _clear_outdated_stacks(self, step: UndoStep) -> None:
        """Clear each other stack whose page `step` has changed, as its steps no longer apply."""
        keys = find_changed_locations(step.before, step.after or Lesson()) - {step.key}
        self.undo_steps = [other for other in self.undo_steps if other.key not in keys]
        self.redo_steps = [other for other in self.redo_steps if other.key not in keys]

    def _count_bytes(self, lesson: Lesson) -> int:
        datasets = {*step.datasets for step in (*self.undo_steps, *self.redo_steps)}
        datasets.difference_update(lesson.get_datasets())
        return sum(dataset.X.nbytes + dataset.y.nbytes for dataset in datasets)
