"""Tests of progress and cancellation while the network stalls."""

import hashlib
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from knn_gui.core.progress import CancelledError, ignore_progress
from knn_gui.io import book_download
from knn_gui.io.book_download import DownloadError, fetch_book_files

BODY = b"0123456789" * 100
HALF_RESPONSE = b"HTTP/1.0 200 OK\r\nContent-Length: 1000\r\n\r\n" + BODY[:500]
TIMEOUT_SECONDS = 60


@pytest.fixture
def server(monkeypatch):
    """A listening loopback socket. The client's timeout is too long to end a test."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT_SECONDS)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(book_download, "BASE_URL", url)
        monkeypatch.setattr(book_download, "_TIMEOUT_SECONDS", 2 * TIMEOUT_SECONDS)
        monkeypatch.setattr(book_download, "CHECKSUMS", {"a": hashlib.sha256(BODY).hexdigest()})
        yield listener


@pytest.mark.parametrize(
    "scheme, response, expected_fraction",
    [("http", b"", 0), ("https", b"", 0), ("http", HALF_RESPONSE, 0.5)],
    ids=["headers", "handshake", "body"],
)
def test_stalled_download_is_cancellable(
    server, tmp_path, monkeypatch, scheme, response, expected_fraction
):
    monkeypatch.setattr(book_download, "BASE_URL", book_download.BASE_URL.replace("http", scheme))
    is_stalled = threading.Event()
    fractions = []

    def cancel_after_repeated_reports(fraction):
        if is_stalled.is_set():
            fractions.append(fraction)
        if fractions.count(expected_fraction) == 3:
            raise CancelledError

    with ThreadPoolExecutor() as pool:
        future = pool.submit(fetch_book_files, tmp_path, cancel_after_repeated_reports)
        with server.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(response)
            is_stalled.set()
            assert isinstance(future.exception(TIMEOUT_SECONDS), CancelledError)
    assert not list(tmp_path.iterdir())


def test_stalled_download_resumes(server, tmp_path):
    is_half_done = threading.Event()
    fractions = []

    def record_progress(fraction):
        fractions.append(fraction)
        if fraction == 0.5:
            is_half_done.set()

    with ThreadPoolExecutor() as pool:
        future = pool.submit(fetch_book_files, tmp_path, record_progress)
        with server.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(HALF_RESPONSE)
            assert is_half_done.wait(TIMEOUT_SECONDS)
            connection.sendall(BODY[500:])
        assert future.result()[0].read_bytes() == BODY
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_stalled_download_times_out(server, tmp_path, monkeypatch):
    monkeypatch.setattr(book_download, "_TIMEOUT_SECONDS", 0.05)
    with pytest.raises(DownloadError, match="timed out"):
        fetch_book_files(tmp_path, ignore_progress)


def test_process_exits_during_stalled_dns_lookup(server, tmp_path):
    code = f"""
import pathlib, socket, sys, threading
from knn_gui.io import book_download
is_stalled = threading.Event()
socket.getaddrinfo = lambda *_: is_stalled.set() or threading.Event().wait()
book_download.BASE_URL = {book_download.BASE_URL!r}
book_download.fetch_book_files(pathlib.Path(sys.argv[1]), lambda _: is_stalled.is_set() and exit(7))
"""
    assert subprocess.call([sys.executable, "-c", code, tmp_path], timeout=TIMEOUT_SECONDS) == 7
