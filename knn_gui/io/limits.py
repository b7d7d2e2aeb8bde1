"""Size limits for input files, and conversion of OS errors to InputError.

Readers check each limit before allocating memory. Every `check_*` function raises InputError.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr, tr_noop

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 60_000_000
MAX_CLASSES = 1_000
MAX_FILES = 200_000
MAX_FILE_LIST_BYTES = 200 * MAX_FILES  # size of a zip's central directory or an order file
MAX_IMAGE_PIXELS = 65_000_000
MAX_SCENES = 500
MAX_LESSON_TEXT_BYTES = 30_000_000


def check_file_size(name: str, size: int) -> None:
    message = tr_noop("{name} is larger than the limit of {limit} bytes.")
    _check_limit(name, size, MAX_FILE_BYTES, message)


def check_unpacked_size(name: str, size: int) -> None:
    message = tr_noop("{name} unpacks to more than the limit of {limit} bytes.")
    _check_limit(name, size, MAX_UNPACKED_BYTES, message)


def check_row_count(name: str, row_count: int) -> None:
    _check_limit(
        name, row_count, MAX_ROWS, tr_noop("{name} has more than the limit of {limit} rows.")
    )


def check_table_size(name: str, row_count: int, column_count: int) -> None:
    check_row_count(name, row_count)
    _check_limit(
        name,
        column_count,
        MAX_COLUMNS,
        tr_noop("{name} has more than the limit of {limit} columns."),
    )
    message = tr_noop("{name} has more than the limit of {limit} cells.")
    _check_limit(name, row_count * column_count, MAX_CELLS, message)


def check_class_count(name: str, count: int) -> None:
    _check_limit(
        name, count, MAX_CLASSES, tr_noop("{name} has more than the limit of {limit} classes.")
    )


def check_file_count(name: str, count: int) -> None:
    _check_limit(
        name, count, MAX_FILES, tr_noop("{name} has more than the limit of {limit} files.")
    )


def check_pixel_count(name: str, count: int) -> None:
    _check_limit(
        name, count, MAX_IMAGE_PIXELS, tr_noop("{name} has more than the limit of {limit} pixels.")
    )


def check_scene_count(name: str, count: int) -> None:
    _check_limit(
        name, count, MAX_SCENES, tr_noop("{name} has more than the limit of {limit} scenes.")
    )


def check_lesson_text_size(name: str, size: int) -> None:
    message = tr_noop("{name} has more than the limit of {limit} bytes of notes and names.")
    _check_limit(name, size, MAX_LESSON_TEXT_BYTES, message)


def wrap_read_errors(name: str) -> AbstractContextManager[None]:
    return _wrap_os_errors(tr_noop("Cannot read {name}: {cause}"), name)


def wrap_write_errors(name: str) -> AbstractContextManager[None]:
    return _wrap_os_errors(tr_noop("Cannot write {name}: {cause}"), name)


@contextmanager
def _wrap_os_errors(message: str, name: str) -> Iterator[None]:
    """Convert an OSError, such as a full disk, to an InputError with the template `message`."""
    try:
        yield
    except OSError as error:
        raise InputError(tr(message, name=name, cause=error.strerror or error)) from error


def check_file(path: Path) -> None:
    """Reject a missing or oversized file, and a pipe or device, which may never reach EOF."""
    with wrap_read_errors(path.name):
        check_file_size(path.name, path.stat().st_size)
    if not path.is_file():
        raise InputError(tr("{name} is not a regular file.", name=path.name))


def read_file(path: Path) -> bytes:
    check_file(path)
    with wrap_read_errors(path.name):
        return path.read_bytes()


def _check_limit(name: str, value: int, limit: int, message: str) -> None:
    if value > limit:
        raise InputError(tr(message, name=name, limit=f"{limit:,}"))
