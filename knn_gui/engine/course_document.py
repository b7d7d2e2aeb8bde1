"""The document for the course, which shares no state with the user's document."""

from dataclasses import replace

from PySide6.QtCore import QObject

from knn_gui.engine.document import Document
from knn_gui.engine.lesson_file import LessonFile
from knn_gui.engine.tasks import TaskRegistry
from knn_gui.state import unsaved
from knn_gui.state.commands.scenes import activate_scene
from knn_gui.state.lesson import Lesson
from knn_gui.state.scene import Scene

type _Scenes = tuple[Scene, ...]


class CourseDocument(Document):
    """A document that displays one chapter, and holds the unsaved work of the other chapters."""

    def __init__(self, parent: QObject | None, tasks: TaskRegistry | None = None) -> None:
        super().__init__(parent, tasks)
        self.digits.taught_root = None
        self.chapter_index = 0
        self.steps: _Scenes = ()  # the chapter's original scenes
        self._chapter_file = self.file
        self._edited_chapters: dict[int, tuple[_Scenes, _Scenes]] = {}  # original and edited scenes

    @property
    def is_chapter_open(self) -> bool:
        """Whether the chapter is still open, i.e. not replaced by another lesson."""
        return self.file is self._chapter_file

    @property
    def is_chapter_edited(self) -> bool:
        return _have_scenes_changed(self.lesson.scenes, self.steps)

    @property
    def is_modified(self) -> bool:
        """Compare each chapter with its saved scenes or, if it has none, with its steps."""
        if not self.is_chapter_open or self.file.path is not None:
            return super().is_modified
        saved = self.file.lesson
        current_chapter = self.steps, self.lesson.scenes
        for steps, scenes in (current_chapter, *self._edited_chapters.values()):
            scene_ids = {scene.scene_id for scene in steps + scenes}
            saved_scenes = tuple(scene for scene in saved.scenes if scene.scene_id in scene_ids)
            if _have_scenes_changed(scenes, saved_scenes or steps):
                return True
        return unsaved.is_modified(Lesson(pages=self.lesson.pages), Lesson(pages=saved.pages))

    def build_lesson(self) -> Lesson:
        """Return the lesson with the scenes of the other edited chapters, in chapter order."""
        lesson = super().build_lesson()
        if not (self.is_chapter_open and self._edited_chapters):
            return lesson
        chapters = {index: edited for index, (_, edited) in self._edited_chapters.items()}
        chapters[self.chapter_index] = lesson.scenes
        scenes = tuple(scene for index in sorted(chapters) for scene in chapters[index])
        return replace(lesson, scenes=scenes)

    def open_chapter(self, chapter_index: int, steps: _Scenes, step_index: int) -> None:
        """Display a chapter, with its earlier edits if it has any, or else as `steps`.

        This discards no work if `is_chapter_open`. The next save asks for a path.
        """
        own_pages = self.lesson.pages if self.is_chapter_open else {}
        file = self.file if self.is_chapter_open else LessonFile()
        if not self.is_chapter_open:
            self._edited_chapters.clear()
        elif self.is_chapter_edited:
            self._edited_chapters[self.chapter_index] = self.steps, super().build_lesson().scenes
        self.chapter_index = chapter_index
        self.steps, scenes = self._edited_chapters.pop(chapter_index, (steps, steps))
        self._chapter_file = file.detach()
        lesson = Lesson(pages=own_pages, scenes=scenes)
        index = min(step_index, len(scenes) - 1) if scenes else None
        self.open_lesson(activate_scene(index).apply(lesson), self._chapter_file)


def _have_scenes_changed(scenes: _Scenes, original: _Scenes) -> bool:
    """Ignore exercise progress, since the preferences record which steps are solved."""
    return unsaved.is_modified(
        Lesson(scenes=scenes), Lesson(scenes=original), include_progress=False
    )
