"""Atomic file writes."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.limits import wrap_write_errors

# Each write briefly releases the GIL, which resets the GUI thread's timeout for requesting it.
_BUFFER_BYTES = 1 << 20
# Device names with any suffix, and reserved characters (a colon opens an alternate data stream).
_RESERVED_ON_WINDOWS = re.compile(
    r'^(CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9]) *(\.|$)|[<>:"|?*]', re.IGNORECASE
)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` after a successful write and fsync."""
    if sys.platform == "win32" and _RESERVED_ON_WINDOWS.search(path.name):
        raise InputError(tr("Windows does not allow the name {name}.", name=path.name))
    with wrap_write_errors(path.name):
        target = Path(os.path.realpath(path))  # write to a symbolic link's target
        # Keep the name short, since Windows may limit a path to 259 characters.
        temporary_path = target.parent / f".{secrets.token_hex(4)}.part"
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(tr("{name} is read-only or not a regular file.", name=path.name))
        try:
            with temporary_path.open("xb", _BUFFER_BYTES) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # no existing target, or no permission support
                shutil.copymode(target, temporary_path)
            _replace_file(temporary_path, target)
        finally:
            temporary_path.unlink(missing_ok=True)


def _replace_file(temporary_path: Path, target: Path) -> None:
    try:
        temporary_path.replace(target)
    except PermissionError as error:
        if sys.platform == "win32":  # the system message is only "Access is denied"
            message = tr("{name} may be open in another program. Close it there, and save again.")
            raise InputError(message.format(name=target.name)) from error
        raise
