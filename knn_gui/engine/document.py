"""The non-widget state of a window: its lesson, page controllers and file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from knn_gui.core.bitmap import BOOK_PEN_WIDTH
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, get_default_split
from knn_gui.core.parameters import BOOK_PARAMS
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.autosave import AutosaveManager
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.engine.lesson_file import LessonFile, SaveRequest, read_file_signature
from knn_gui.engine.loading import Loader
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.pages.digits import DigitsController
from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.engine.pages.table import TableController
from knn_gui.engine.paths import get_data_directory
from knn_gui.engine.store import LessonStore
from knn_gui.engine.tasks import TaskRegistry, TaskRunner
from knn_gui.i18n import tr_noop
from knn_gui.state import unsaved
from knn_gui.state.commands import scenes
from knn_gui.state.commands.evaluation import set_split
from knn_gui.state.commands.page import update_params
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import EMPTY_DATASET, PAGE_BY_DATASET_TYPE, PageName, PageState
from knn_gui.state.view import EvaluationStage
lazy from knn_gui.io.tables.overwrite import format_overwrite_warning

type Writer = Callable[[Path, ProgressCallback], object]

_BOOK_HOLDOUT = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.1, in_order=True)


class Document(LessonStore):
    """Root of a window's state. It runs on the GUI thread."""

    navigated = Signal()  # a page or scene was activated, even if it was already active
    end_reached = Signal()  # `advance_scene` was called on the last scene
    changed = Signal()  # the lesson or the file changed
    export_blocked = Signal(str, object, object)  # the reason, the Writer and the path
    saved = Signal(object)  # the completed SaveRequest

    def __init__(self, parent: QObject | None, tasks: TaskRegistry | None = None) -> None:
        super().__init__(parent, tasks, Lesson())
        self.digits = DigitsController(self)
        self.digits.taught_root = get_data_directory() / "taught"
        self.table = TableController(self)
        controllers = self.digits, self.table, PlaygroundController(self)
        self.controllers: dict[PageName, PageController] = {item.page: item for item in controllers}
        self.evaluations = {item.page: EvaluationController(item) for item in controllers}
        self.file = LessonFile()
        self.loader = Loader(self.tasks)
        self.write_tasks = TaskRegistry(self, self.tasks)  # those that closing must wait for
        self.save_runner = TaskRunner(self.write_tasks, tr_noop("Saving"), pool="write")
        self.export_runner = TaskRunner(self.write_tasks, tr_noop("Saving"), pool="write")
        self.autosave = AutosaveManager(
            self.tasks, lambda: self.build_lesson() if self.is_modified else None
        )
        self.save_runner.finished.connect(self._on_save_finished)
        self.active_page_changed.connect(self._start_active_page)
        self.lesson_changed.connect(self.changed)
        self.changed.connect(self.autosave.schedule_save)

    @property
    def active_page(self) -> PageName:
        return self.lesson.active_page

    @property
    def controller(self) -> PageController:
        """The controller of the active page."""
        return self.controllers[self.active_page]

    @property
    def is_modified(self) -> bool:
        return unsaved.is_modified(self.build_lesson(), self.file.lesson)

    def build_lesson(self) -> Lesson:
        """Return the lesson to save."""
        return scenes.discard_view_draft(self.lesson)

    def detect_external_change(self) -> None:
        """Detect external changes to the file. Call before discarding data believed to be saved."""
        if not self.save_runner.busy:
            self.file.detect_external_change()
            self.changed.emit()

    def activate_page(self, name: PageName) -> None:
        self.execute(scenes.activate_page(name))
        self._start_active_page()
        self.navigated.emit()

    def activate_scene(self, index: int | None) -> None:
        """Display the scene at `index` or, if None, the pages' own state."""
        self.execute(scenes.activate_scene(index))
        self.navigated.emit()

    def advance_scene(self, offset: int) -> None:
        """Activate the scene `offset` from the active one, or the first if none is active.

        Deactivate when moving before the first scene, and emit `end_reached` after the last.
        """
        active_index = self.lesson.active_index
        index = 0 if active_index is None else active_index + offset
        if index < len(self.lesson.scenes):
            self.activate_scene(None if index < 0 else index)
        else:
            self.end_reached.emit()

    def open_dataset(self, dataset: Dataset) -> None:
        """Open `dataset` on the page for its type, and activate that page."""
        page = PAGE_BY_DATASET_TYPE[dataset.dataset_type]
        self._detach_file()
        self.controllers[page].open_dataset(dataset)
        self.activate_page(page)

    def open_builtin(self, page: PageName) -> None:
        self._detach_file()
        self.controllers[page].open_builtin()
        self.activate_page(page)

    def open_book_dataset(self, dataset: Dataset) -> None:
        """Open one of the book's datasets with `BOOK_PARAMS`, and run the book's evaluation."""
        self.open_dataset(dataset)
        self.controller.execute(update_params(**vars(BOOK_PARAMS)))
        split = _BOOK_HOLDOUT
        if self.active_page is PageName.DIGITS:
            self.controller.update_view(pen_width=BOOK_PEN_WIDTH, show_features=True)
            split = get_default_split(dataset)
        self.controller.execute(set_split(split))
        self.evaluations[self.active_page].request_stage(EvaluationStage.TEST)

    def open_lesson(self, lesson: Lesson, file: LessonFile) -> None:
        """Replace the lesson. A page that it lacks keeps only its parameters and view state."""
        self.file = file
        empty_pages = {
            name: PageState(EMPTY_DATASET, state.params, view=state.view)
            for name, state in self.lesson.pages.items()
        }
        lesson = replace(lesson, pages=empty_pages | dict(lesson.pages))
        # Do not reveal a prediction to the audience before the first scene.
        is_hidden = bool(lesson.scenes) or lesson.get_page(lesson.active_page).view.hide_prediction
        if lesson.active_scene is None:
            lesson = scenes.set_prediction_hidden(is_hidden).apply(lesson)
        self.reset_lesson(lesson)
        self.activate_page(lesson.active_page)

    def create_detached_page(self, page: PageName, state: PageState) -> EvaluationController:
        """Return the evaluation of a new controller for `state`, in a store of its own.

        The caller must close that store.
        """
        store = LessonStore(self, self.tasks, Lesson(page))
        store.tasks.is_on_screen = False
        controller = type(self.controllers[page])(store)
        evaluation = EvaluationController(controller)
        store.reset_lesson(Lesson(page, {page: state}))
        controller.start()
        return evaluation

    def create_save_request(self, path: Path) -> SaveRequest:
        """Return a request to write the current lesson to `path`.

        If `path` is the document's file, the request expects the signature from the last open or
        save, so that it fails after an external change.
        """
        signature = self.file.signature if path == self.file.path else read_file_signature(path)
        return SaveRequest(self.file, path, self.build_lesson(), signature)

    def enqueue_export(self, write: Writer, path: Path, replace_source: bool = False) -> None:
        """Run `write` after earlier exports. `export_runner.finished` then emits `path`.

        If `path` is the source file of a dataset, emit `export_blocked` unless `replace_source`.
        """
        datasets = self.controller.dataset, *self.lesson.get_datasets()
        if not replace_source and (warning := format_overwrite_warning(datasets, path)):
            self.export_blocked.emit(warning, write, path)
            return

        def run_export(progress: ProgressCallback) -> Path:
            write(path, progress)
            return path

        self.export_runner.enqueue(run_export)

    def close(self) -> None:
        self.autosave.close()
        super().close()

    def _start_active_page(self) -> None:
        if not self.controller.has_data:
            self.controller.start()

    def _detach_file(self) -> None:
        """Clear the save path before other data is opened, unless the lesson has scenes.

        Scenes contain their own datasets, so a lesson with scenes remains the same document.
        """
        if not self.lesson.scenes and not self.file.lesson.scenes:
            self.file = self.file.detach()

    def _on_save_finished(self, request: SaveRequest) -> None:
        request.file.record_save(request)
        self.changed.emit()
        self.saved.emit(request)
