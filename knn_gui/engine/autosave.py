"""Autosave files, for recovering unsaved work after a crash or a kill."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.engine.lesson_file import read_file_signature
from knn_gui.engine.paths import get_data_directory
from knn_gui.engine.tasks import NEXT_FRAME, TaskRegistry, TaskRunner
from knn_gui.io.lesson import LESSON_SUFFIX, write_lesson
from knn_gui.io.limits import wrap_write_errors
from knn_gui.state.lesson import Lesson

_AUTOSAVE_DELAY_MS = 1000
_RETRY_DELAY_MS = 5000


class AutosaveFile:
    """A lesson file in the user's data directory, locked while a running window uses it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only when its process has exited, never by age

    def acquire_lock(self) -> bool:
        """Try to lock the file without blocking. Return whether this instance holds the lock."""
        lock = self._lock
        # Qt never treats an empty lock file or another host's as stale. Removing one succeeds only
        # if no process holds the operating system's lock on it.
        is_locked = lock.isLocked() or lock.tryLock(0)
        return is_locked or (lock.removeStaleLockFile() and lock.tryLock(0))

    def release_lock(self) -> None:
        self._lock.unlock()

    def write(self, lesson: Lesson | None, progress: ProgressCallback) -> None:
        """Write `lesson` or, if it is None, delete the file."""
        if lesson is None:
            self.delete()
            return
        with wrap_write_errors(str(self.path.parent)):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self.acquire_lock()
        write_lesson(self.path, lesson, progress)

    def delete(self) -> None:
        with suppress(OSError):
            self.path.unlink(missing_ok=True)
        self.release_lock()


class AutosaveManager(QObject):
    """The writer of this window's autosave file, and the list of files left by other processes."""

    failed = Signal(object)  # the first exception since the last successful write

    def __init__(
        self, tasks: TaskRegistry, get_unsaved_lesson: Callable[[], Lesson | None]
    ) -> None:
        super().__init__(tasks)
        self._get_unsaved_lesson = get_unsaved_lesson
        self._directory = get_data_directory() / "recovery"
        self._file = AutosaveFile(self._directory / f"{uuid.uuid4().hex}{LESSON_SUFFIX}")
        self.orphaned_files = self._lock_orphaned_files()  # newest first
        self._has_failed = False
        self._tasks = TaskRegistry(self, tasks)
        self._runner = TaskRunner(self._tasks, pool="write")
        self._runner.finished.connect(self._on_write_finished)
        self._runner.failed.connect(self._on_write_failed)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._submit_save)

    def schedule_save(self) -> None:
        if not self._timer.isActive():  # restarting would postpone the save during a long drag
            self._timer.start(_AUTOSAVE_DELAY_MS)

    def attach_file(self, file: AutosaveFile) -> None:
        """Use the recovered `file` as this window's autosave file, and delete the previous one."""
        self.orphaned_files.remove(file)
        old_file = self._file
        self._file = file
        self._runner.enqueue(lambda _: old_file.delete())

    def discard_file(self, file: AutosaveFile) -> None:
        self.orphaned_files.remove(file)
        file.delete()

    def save_synchronously(self) -> None:
        """Update the autosave file on the calling thread. Call only before the process exits."""
        self._tasks.close()
        self._file.write(self._get_unsaved_lesson(), ignore_progress)

    def close(self) -> None:
        """Delete this window's autosave file. Call after the user has saved or discarded edits."""
        self._timer.stop()
        self._tasks.close()
        self._file.delete()
        for file in self.orphaned_files:
            file.release_lock()

    def _lock_orphaned_files(self) -> list[AutosaveFile]:
        paths = self._directory.glob(f"*{LESSON_SUFFIX}")
        sorted_paths = sorted(paths, key=lambda path: read_file_signature(path) or (), reverse=True)
        return [file for file in map(AutosaveFile, sorted_paths) if file.acquire_lock()]

    def _submit_save(self) -> None:
        self._runner.submit(partial(self._file.write, self._get_unsaved_lesson()), NEXT_FRAME)

    def _on_write_finished(self) -> None:
        self._has_failed = False

    def _on_write_failed(self, error: Exception) -> None:
        self._timer.start(_RETRY_DELAY_MS)
        if not self._has_failed:
            self._has_failed = True
            self.failed.emit(error)
