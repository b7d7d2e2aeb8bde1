"""Download and caching of the book's data files. This is the app's only network access."""

import hashlib
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
lazy import ssl
lazy from http.client import HTTPException
lazy from urllib.request import urlopen

lazy import truststore

from knn_gui.core.errors import InputError
from knn_gui.core.progress import CancelledError, ProgressCallback, scale_progress
from knn_gui.i18n import tr, tr_noop
from knn_gui.io.atomic import atomic_write
from knn_gui.io.limits import wrap_write_errors

BASE_URL = (
    "https://raw.githubusercontent.com/pbharrin/machinelearninginaction/"
    "6d71774805b945016a57df97c2f59d8cf2b4b1fd/Ch02/"
)
CHECKSUMS = {
    "datingTestSet.txt": "12fcb4ef350db66f1c5825ee964c64c5f5e694128588f5e173bc06618c2dfef2",
    "digits.zip": "9ee323365ed2894388a1579c86c1e71c9743f849867ffaa9e392aa9788e94093",
}
_MAX_BYTES = 2_000_000  # the larger file is 740,000 bytes
_CHUNK_BYTES = 1 << 14
_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 0.02
_OFFLINE_MESSAGE = tr_noop("The book's data could not be downloaded. You may be offline. ({cause})")
_CERTIFICATE_MESSAGE = tr_noop(
    "The book's data was not downloaded, because this computer does not trust the site's "
    "certificate. Check the date and time, or try another network. ({cause})"
)


class DownloadError(InputError):
    """Raised if a download fails. `import_book_files` can import a local copy instead."""


def fetch_book_files(directory: Path, progress: ProgressCallback) -> list[Path]:
    """Return the paths in `directory`, downloading each file that is missing or corrupt.

    `progress` is called even while the network stalls, so it can always cancel the download.
    """
    for index, name in enumerate(CHECKSUMS):
        if _read_verified_file(directory / name, name) is None:
            file_progress = scale_progress(
                progress, index / len(CHECKSUMS), (index + 1) / len(CHECKSUMS)
            )
            data = _run_on_daemon_thread(partial(_download_file, name), file_progress)
            _save_file(directory / name, data)
    return [directory / name for name in CHECKSUMS]


def import_book_files(selected_path: Path, directory: Path) -> list[Path]:
    """Copy `selected_path`, and the other book file if it is next to it, to `directory`.

    Return the valid book files in `directory`, or [] if `selected_path` matches no checksum.
    """
    if not any(_read_verified_file(selected_path, name) for name in CHECKSUMS):
        return []
    for name in CHECKSUMS:
        sibling_path = selected_path.with_name(name)
        data = _read_verified_file(selected_path, name) or _read_verified_file(sibling_path, name)
        if data:
            _save_file(directory / name, data)
    return [directory / name for name in CHECKSUMS if _read_verified_file(directory / name, name)]


def _matches_checksum(data: bytes, name: str) -> bool:
    return hashlib.sha256(data).hexdigest() == CHECKSUMS[name]


def _read_verified_file(path: Path, name: str) -> bytes | None:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MAX_BYTES:
            data = path.read_bytes()
            return data if _matches_checksum(data, name) else None
    return None


def _run_on_daemon_thread(
    task: Callable[[ProgressCallback], bytes], progress: ProgressCallback
) -> bytes:
    """Return the result of `task`, and pass its latest fraction to `progress` while waiting.

    A DNS lookup or socket call cannot be interrupted. If `progress` raises, the thread is not
    joined, and ends at the task's next progress report or timeout.
    """
    future: Future[bytes] = Future()
    latest_fraction = 0.0

    def record_progress(fraction: float) -> None:
        nonlocal latest_fraction
        if future.cancelled():
            raise CancelledError
        latest_fraction = fraction

    def run_task() -> None:
        with suppress(InvalidStateError):  # `future` is cancelled
            try:
                future.set_result(task(record_progress))
            except Exception as error:
                future.set_exception(error)

    Thread(target=run_task, name="knn-download", daemon=True).start()
    try:
        while not wait([future], _POLL_INTERVAL_SECONDS).done:
            progress(latest_fraction)
        progress(latest_fraction)
        return future.result()
    finally:
        future.cancel()


def _download_file(name: str, progress: ProgressCallback) -> bytes:
    # Python's default CA store is empty on macOS, and lacks certificates installed by a school.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    data = b""
    try:
        with urlopen(BASE_URL + name, timeout=_TIMEOUT_SECONDS, context=context) as response:
            total_bytes = response.length or _MAX_BYTES
            while len(data) <= _MAX_BYTES and (chunk := response.read1(_CHUNK_BYTES)):
                data += chunk
                progress(min(1.0, len(data) / total_bytes))
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        message = (
            _CERTIFICATE_MESSAGE
            if isinstance(cause, ssl.SSLCertVerificationError)
            else _OFFLINE_MESSAGE
        )
        raise DownloadError(tr(message, cause=cause)) from error
    if not _matches_checksum(data, name):
        raise DownloadError(tr("The download of {name} has the wrong checksum.", name=name))
    return data


def _save_file(path: Path, data: bytes) -> None:
    with wrap_write_errors(path.name):
        path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(data)
