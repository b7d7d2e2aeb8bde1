"""Chapter navigation and saved progress for the built-in course, and the course's scene bar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from knn_gui.course.chapters import CHAPTERS
from knn_gui.engine.course_document import CourseDocument
from knn_gui.engine.document import Document
from knn_gui.engine.preferences import Preferences
from knn_gui.engine.tasks import TaskRegistry
from knn_gui.i18n import tr
from knn_gui.state.scene import Scene
from knn_gui.ui.course.chapter_list import ChapterListDialog
from knn_gui.ui.course.scene_bar import SceneBar
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import create_button


class CourseController(QObject):
    """The controller that opens chapters in a separate document and records solved steps."""

    def __init__(
        self,
        window: QWidget,
        tasks: TaskRegistry,
        preferences: Preferences,
        show_document: Callable[[CourseDocument | None], None],
        confirm_discard: Callable[[Callable[[], object]], None],
    ) -> None:
        """`show_document` displays a course document, or the user's document if given None.

        `confirm_discard` prompts about unsaved edits, then calls its argument if confirmed.
        """
        super().__init__(window)
        self._window = window
        self._tasks = tasks
        self._preferences = preferences
        self._show_document = show_document
        self._confirm_discard = confirm_discard
        self.document: CourseDocument | None = None  # None unless the course is open

    @property
    def chapter_index(self) -> int:
        return self.document.chapter_index if self.document else 0

    @property
    def title(self) -> str:
        """The numbered title of the open chapter, or "" if none is open."""
        if self.document is None or not self.document.is_chapter_open:
            return ""
        title = tr(CHAPTERS[self.chapter_index].title)
        return tr("Chapter {number}: {title}", number=self.chapter_index + 1, title=title)

    @property
    def final_button_text(self) -> str:
        """The text of the button that advances from a chapter's last scene, or ""."""
        if not self.title:
            return ""
        return tr("Next chapter") if self.chapter_index + 1 < len(CHAPTERS) else tr("Finish")

    def choose_chapter(self) -> None:
        dialogs.open_dialog(ChapterListDialog(self._window, self._get_solved_steps, self.start))

    def start(self, chapter_index: int = 0) -> None:
        """Open a chapter at its first unsolved step, or at step 0 if all are solved."""
        solved_steps = self._get_solved_steps(chapter_index)
        unsolved_steps = set(range(CHAPTERS[chapter_index].scene_count)) - solved_steps
        open_step = partial(self._open_chapter, chapter_index, min(unsolved_steps, default=0))
        document = self.document
        if document is None or (document.is_chapter_open and not document.save_runner.busy):
            open_step()
        else:
            self._confirm_discard(open_step)

    def request_close(self) -> None:
        self._confirm_discard(self.close)

    def close(self) -> None:
        """Close the course and restore the user's document, without confirmation."""
        if (document := self.document) is not None:
            self.document = None
            self._show_document(None)
            document.close()
            document.deleteLater()

    def reload_translation(self) -> None:
        """Reopen the chapter in the current language, unless it was modified or saved."""
        document = self.document
        if document and self.title and not (document.is_chapter_edited or document.file.path):
            self._open_chapter(self.chapter_index, document.lesson.active_index or 0)

    def mark_solved(self, scene: Scene) -> None:
        for index, step in enumerate(self.document.steps if self.document else ()):
            if step.definition == scene.definition:
                self._preferences.add_solved_step(CHAPTERS[self.chapter_index].name, index)

    def _get_solved_steps(self, chapter_index: int) -> set[int]:
        steps = range(CHAPTERS[chapter_index].scene_count)
        return self._preferences.get_solved_steps(CHAPTERS[chapter_index].name).intersection(steps)

    def _open_chapter(self, chapter_index: int, step_index: int) -> None:
        document = self.document or CourseDocument(self._window, self._tasks)
        document.open_chapter(chapter_index, CHAPTERS[chapter_index].create_scenes(), step_index)
        if self.document is None:
            self.document = document
            document.end_reached.connect(self._advance_chapter)
            self._show_document(document)

    def _advance_chapter(self) -> None:
        if self.title and self.chapter_index + 1 < len(CHAPTERS):
            self.start(self.chapter_index + 1)
        elif self.title:
            self.choose_chapter()


class ChapterBar(SceneBar):
    """A scene bar with a button that shows the chapter title and opens the chapter list."""

    def __init__(
        self, document: Document, show_list: Callable[[], object], course: CourseController
    ) -> None:
        super().__init__(document, show_list)
        self._course = course
        self.chapter_button = create_button(tr("Chapters"), course.choose_chapter)
        self.button_layout.addWidget(self.chapter_button)

    def refresh(self) -> None:
        super().refresh()
        title = self._course.title
        self.chapter_button.setText(title or tr("Chapters"))
        for scene_button in self.list_button, self.leave_button:
            scene_button.setVisible(not title)
