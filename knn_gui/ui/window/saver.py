"""Saving of lessons, and confirmation prompts before unsaved edits are discarded."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from knn_gui.engine.document import Document
from knn_gui.engine.lesson_file import ChangedOnDiskError, SaveRequest, read_file_signature
from knn_gui.engine.preferences import Preferences
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.lesson import LESSON_SUFFIX
from knn_gui.state import unsaved
from knn_gui.state.commands.scenes import append_scenes
from knn_gui.state.page import PageName
from knn_gui.state.scene import Scene
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.notifications import NotificationBar

type Callback = Callable[[], object]


class SaveController(QObject):
    def __init__(
        self,
        window: QWidget,
        document: Document,
        messages: NotificationBar,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._messages = messages
        self._preferences = preferences
        self._after_save: Callback | None = None  # called when the running save succeeds
        self._after_writes: Callback | None = None
        document.write_tasks.failed.connect(self._drop_after_writes)
        document.write_tasks.became_idle.connect(self._run_after_writes)
        document.saved.connect(self._on_saved)
        document.save_runner.failed.connect(self._on_save_failed)

    def save_lesson(self, callback: Callback | None = None) -> None:
        """Save to the document's file after any running save. Call `callback` on success.

        Prompt for a path if the document has none.
        """
        self._document.save_runner.call_when_idle(partial(self._save_to_current_path, callback))

    def save_lesson_as(self, callback: Callback | None = None) -> None:
        name = str(self._document.file.path or "lesson")
        formats = {LESSON_SUFFIX[1:]: tr("Lesson")}
        dialogs.prompt_save_path(
            self._window,
            tr("Save the lesson"),
            name,
            formats,
            partial(self._on_save_path_selected, callback),
        )

    def save_to_path(self, path: Path, callback: Callback | None = None) -> None:
        """Save to `path`, overwriting any file there. The caller must have confirmed that."""
        self._submit_overwrite(self._document.create_save_request(path), callback)

    def confirm_discard_changes(self, callback: Callback, page: PageName | None = None) -> None:
        """Call `callback`, which replaces the data of `page` or, if None, of the whole document.

        If that would lose unsaved edits, first prompt to save, discard or cancel.
        """
        self._document.save_runner.call_when_idle(partial(self._prompt_if_unsaved, callback, page))

    def call_after_writes(self, callback: Callback) -> None:
        """Call `callback` once all saves and exports have ended, unless one of them fails."""
        self._after_writes = callback
        self._run_after_writes()

    def _run_after_writes(self) -> None:
        callback = self._after_writes
        if callback and not self._document.write_tasks.busy:
            self._after_writes = None
            callback()

    def _drop_after_writes(self) -> None:
        self._after_writes = None

    def _prompt_if_unsaved(self, callback: Callback, page: PageName | None) -> None:
        document = self._document
        document.detect_external_change()
        is_unsaved = (
            document.is_modified
            if page is None
            else unsaved.has_unsaved_edits(document.lesson, document.file.lesson, page)
        )
        if not is_unsaved:
            callback()
            return
        buttons = QMessageBox.StandardButton
        choices = [
            (
                buttons.Save,
                lambda: self.save_lesson(lambda: self.confirm_discard_changes(callback, page)),
            ),
            (buttons.Discard, callback),
        ]
        question = tr("You have unsaved edits. Save them as a lesson first?")
        if document.file.is_stale and (path := document.file.location):
            question = tr("{name} has changed or is gone. Save this work first?", name=path.name)
        elif (path := document.file.path) is not None:
            question = tr("You have unsaved edits. Save them to {name} first?", name=path.name)
        dialogs.prompt_choice(self._window, question, choices)

    def _save_to_current_path(self, callback: Callback | None) -> None:
        if (path := self._document.file.path) is None:
            self.save_lesson_as(callback)
            return
        request = self._document.create_save_request(path)
        dropped_scenes = unsaved.find_dropped_scenes(request.lesson, request.file.lesson)
        if not dropped_scenes:
            self._submit_save(request, callback)
            return
        question = tr(
            "Saving would drop data from {name} that is no longer on its page: {data}.",
            name=path.name,
            data=formatting.format_name_list(
                formatting.format_dataset_summary(scene.pages[scene.active_page].dataset)
                for scene in dropped_scenes
            ),
        )
        keep_scenes = partial(self._save_with_scenes, dropped_scenes, request, callback)
        choices = [
            (tr("Save as…"), partial(self.save_lesson_as, callback)),
            (tr("Keep it as a scene"), keep_scenes),
            (tr("Replace it"), partial(self._submit_save, request, callback)),
        ]
        dialogs.prompt_choice(self._window, question, choices)

    def _save_with_scenes(
        self, scenes: tuple[Scene, ...], request: SaveRequest, callback: Callback | None
    ) -> None:
        if request.file is self._document.file and self._document.execute(append_scenes(scenes)):
            self.save_lesson(callback)

    def _on_save_path_selected(self, callback: Callback | None, entered_path: Path) -> None:
        """Append `LESSON_SUFFIX` if it is missing, and confirm before overwriting that path.

        The file dialog treats ".2" in "week1.2" as a suffix, so it does not check "week1.2.knn".
        """
        has_suffix = entered_path.suffix.lower() == LESSON_SUFFIX
        path = (
            entered_path
            if has_suffix
            else entered_path.with_name(entered_path.name + LESSON_SUFFIX)
        )
        save = partial(self.save_to_path, path, callback)
        if has_suffix or not os.path.lexists(path):
            save()
        else:
            question = tr("{name} already exists. Replace it?", name=path.name)
            dialogs.prompt_choice(self._window, question, [(QMessageBox.StandardButton.Yes, save)])

    def _submit_overwrite(self, request: SaveRequest, callback: Callback | None) -> None:
        self._document.save_runner.call_when_idle(
            lambda: self._submit_save(
                replace(request, signature=read_file_signature(request.path)), callback
            )
        )

    def _submit_save(self, request: SaveRequest, callback: Callback | None) -> None:
        def start_save() -> None:
            self._after_save = callback
            self._document.save_runner.submit(request.write)

        self._document.save_runner.call_when_idle(start_save)

    def _on_saved(self, request: SaveRequest) -> None:
        self._preferences.add_recent_file(request.path)
        self._messages.show_toast(tr("Saved {name}.", name=request.path.name))
        if self._after_save is not None:
            self._after_save()

    def _on_save_failed(self, error: Exception) -> None:
        if not isinstance(error, ChangedOnDiskError):
            self._messages.show_error(error)
            return
        question = tr("{change} Saving over it would lose those changes.", change=error)
        choices = [
            (tr("Save as…"), partial(self.save_lesson_as, self._after_save)),
            (tr("Replace it"), partial(self._submit_overwrite, error.request, self._after_save)),
        ]
        dialogs.prompt_choice(self._window, question, choices)
