"""The owner of a document's `Lesson` value, which changes only by commands, undo and redo."""

from PySide6.QtCore import QObject, Signal

from knn_gui.core.errors import InputError
from knn_gui.engine.history import History, StackKey, UndoStep, create_scene_step
from knn_gui.engine.tasks import TaskRegistry
from knn_gui.io.lesson import check_lesson_limits
from knn_gui.state.commands import Command
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState


class LessonStore(QObject):
    lesson_changed = Signal()
    active_page_changed = Signal()
    scenes_changed = Signal()  # anything that the scene bar or the scene list displays
    history_changed = Signal()  # the undo stack on screen, or its content
    command_refused = Signal(object)  # an InputError; the lesson is unchanged

    def __init__(self, parent: QObject | None, tasks: TaskRegistry | None, lesson: Lesson) -> None:
        """`tasks` is the outer registry of this store's tasks."""
        super().__init__(parent)
        self.lesson = lesson
        self.tasks = TaskRegistry(self, tasks)
        self.is_scene_list_shown = False
        self._history = History()

    @property
    def stack_key(self) -> StackKey:
        """The undo stack of what is on screen."""
        lesson = self.lesson
        return None if self.is_scene_list_shown else lesson.get_location(lesson.active_page)

    def set_scene_list_shown(self, is_shown: bool) -> None:
        self.is_scene_list_shown = is_shown
        self.history_changed.emit()

    def execute(self, command: Command[Lesson]) -> bool:
        """Apply `command`, and return whether it changed the lesson.

        An undoable command goes on the stack of the scene on screen if it changes only that scene,
        and otherwise on the stack of the scene list.
        """
        before = self.lesson
        after = command.apply(before)
        if not command.undo_text or after is before:
            return self._commit(after)
        location = after.get_location(after.active_page)
        changed_ids = {scene.scene_id for scene in {*before.scenes} ^ {*after.scenes}}
        is_on_screen = location == before.get_location(location.page) and self.stack_key is not None
        key = location if is_on_screen and changed_ids == {location.scene_id} else None
        return self._commit(after, create_scene_step(key, command.undo_text, before, after))

    def edit_page(self, page: PageName, command: Command[PageState], merge: bool = False) -> bool:
        """Apply `command` to the state that `page` displays, and return whether it changed.

        With `merge`, extend the latest undo step if it has the same text, as during a drag.
        """
        before = self.lesson.get_page(page)
        after = command.apply(before)
        if after is before:
            return False
        key = self.lesson.get_location(page)
        step = None
        is_merged = merge and self.get_undo_text(key) == command.undo_text
        if command.undo_text and before.has_data and not is_merged:
            step = UndoStep(key, command.undo_text, Lesson(pages={page: before}))
        return self._commit(self.lesson.replace_page(page, after), step)

    def get_undo_text(self, key: StackKey, is_redo: bool = False) -> str:
        """Return the untranslated name of the command to undo or redo, or "" if there is none."""
        step = self._history.find_step(key, is_redo)
        return step.text if step else ""

    def undo(self, is_redo: bool = False) -> None:
        self._commit(self._history.revert_step(self.lesson, self.stack_key, is_redo))
        self.history_changed.emit()

    def redo(self) -> None:
        self.undo(is_redo=True)

    def undo_scene_list(self) -> None:
        self._commit(self._history.revert_step(self.lesson, None, is_redo=False))
        self.history_changed.emit()

    def reset_lesson(self, lesson: Lesson) -> None:
        """Replace the lesson and clear the undo history."""
        self._history = History()
        self._commit(lesson)
        self.history_changed.emit()

    def close(self) -> None:
        self.tasks.close()

    def _commit(self, lesson: Lesson, step: UndoStep | None = None) -> bool:
        before = self.lesson
        if lesson is before:
            return False
        if step:
            try:
                check_lesson_limits(lesson)
            except InputError as error:
                self.command_refused.emit(error)
                return False
            self._history.push_step(step, lesson)
        self.lesson = lesson
        self.lesson_changed.emit()
        if lesson.active_page is not before.active_page:
            self.active_page_changed.emit()
        is_new_scene = lesson.active_scene_id is not before.active_scene_id
        if is_new_scene or _summarize_scenes(before) != _summarize_scenes(lesson):
            self.scenes_changed.emit()
        if step or is_new_scene or lesson.active_page is not before.active_page:
            self.history_changed.emit()
        return True


def _summarize_scenes(lesson: Lesson) -> list[object]:
    return [
        (scene.scene_id, scene.definition, scene.progress, scene.is_edited)
        for scene in lesson.scenes
    ]
