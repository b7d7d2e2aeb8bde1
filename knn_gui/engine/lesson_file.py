"""The on-disk state of a document's lesson file, and requests to save it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback
from knn_gui.i18n import tr
from knn_gui.io.lesson import write_lesson
from knn_gui.state.lesson import Lesson

type FileSignature = tuple[int, int, int] | None


def read_file_signature(path: Path) -> FileSignature:
    """Return `(mtime_ns, size, inode)` of `path`, or None if `stat` fails."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@dataclass(eq=False)
class LessonFile:
    """A lesson's path and its content at the last open or save.

    Each opened lesson gets a new instance, so a pending save cannot update another lesson's.
    """

    path: Path | None = None  # the target of Save
    signature: FileSignature = None
    lesson: Lesson = field(default_factory=Lesson)
    previous_path: Path | None = None  # the file that holds `lesson` after `path` was cleared
    is_stale: bool = False  # the file was changed or deleted externally

    @property
    def location(self) -> Path | None:
        return self.path or self.previous_path

    def detect_external_change(self) -> None:
        """If the file has changed on disk, set `is_stale` and treat all content as unsaved."""
        if self.location is not None and read_file_signature(self.location) != self.signature:
            self.lesson = Lesson()
            self.is_stale = True

    def detach(self) -> LessonFile:
        """Return a copy that has no save target, but still knows which content is saved."""
        return replace(self, path=None, previous_path=self.location)

    def record_save(self, request: SaveRequest) -> None:
        self.path = request.path
        self.signature = request.signature
        self.lesson = request.lesson
        self.is_stale = False


@dataclass(frozen=True, eq=False)
class SaveRequest:
    """A save bound to one lesson and file, unaffected by lessons that are opened meanwhile."""

    file: LessonFile
    path: Path
    lesson: Lesson
    signature: FileSignature  # of the on-disk version that may be overwritten

    def write(self, progress: ProgressCallback) -> SaveRequest:
        """Write the lesson and return a copy with the new signature. Runs on a worker thread.

        Raise `ChangedOnDiskError` if the file exists and does not match `signature`.
        """

        def check_and_report(fraction: float) -> None:
            # Check at every progress report, since another window can save during a long write.
            if read_file_signature(self.path) not in (self.signature, None):
                raise ChangedOnDiskError(self)
            progress(fraction)

        write_lesson(self.path, self.lesson, check_and_report)
        return replace(self, signature=read_file_signature(self.path))


class ChangedOnDiskError(InputError):
    """Raised when the file was modified externally since the document last read or wrote it."""

    def __init__(self, request: SaveRequest) -> None:
        message = tr("Another window or program has changed {name}.", name=request.path.name)
        super().__init__(message)
        self.request = request
