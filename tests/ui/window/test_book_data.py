import hashlib
import shutil
import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from knn_gui.core.parameters import VectorizerName
from knn_gui.engine.paths import get_data_directory
from knn_gui.io import book_download
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export.tables import write_book_table
from knn_gui.io.images.writer import write_bitmap_zip
from knn_gui.state.view import PanelName
from tests.helpers.driver import wait_until

DOWNLOAD_MENU_PATH = "File", "The book's own data (download)"


@pytest.fixture
def start_server(monkeypatch):
    """Yield a function that serves a directory on loopback and points `BASE_URL` at it."""
    servers = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.server.requested_paths.append(self.path)
            self.server.resume_event.wait()
            super().do_GET()

        def log_message(self, *arguments):
            pass

    def start_http_server(directory, tls_context=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory))
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        server.requested_paths = []
        server.resume_event = threading.Event()
        server.resume_event.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        scheme = "https" if tls_context else "http"
        monkeypatch.setattr(
            book_download, "BASE_URL", f"{scheme}://127.0.0.1:{server.server_port}/"
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        servers.append(server)
        return server

    yield start_http_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def fake_book_directory(tmp_path, monkeypatch):
    """Return a directory of generated files with the book's file names and patched checksums."""
    directory = tmp_path / "served"
    directory.mkdir()
    write_book_table(directory / "datingTestSet.txt", load_builtin("dating"))
    write_bitmap_zip(
        directory / "digits.zip", load_builtin("digits").test.take(np.arange(0, 1000, 20))
    )
    for path in directory.iterdir():
        monkeypatch.setitem(
            book_download.CHECKSUMS, path.name, hashlib.sha256(path.read_bytes()).hexdigest()
        )
    return directory


def test_evaluation_reproduces_book_error_counts(app, start_server, external_data_directory):
    start_server(external_data_directory / "book")
    app.type_text(app.settings_bar.k_spin_box, "9")
    app.click_menu(*DOWNLOAD_MENU_PATH)
    assert (
        "12 errors in 946"
        in app.show_panel(PanelName.EVALUATION).results_widget.summary_label.text()
    )
    app.switch_page("table")
    panel = app.show_panel(PanelName.EVALUATION)
    assert "5 errors in 100" in panel.results_widget.summary_label.text()
    app.click(panel.run_button)
    assert "5 errors in 100" in panel.results_widget.summary_label.text()


def test_book_data_is_downloaded_once_and_cached(launch_app, start_server, fake_book_directory):
    server = start_server(fake_book_directory)
    for _ in range(2):
        app = launch_app()
        app.click_menu(*DOWNLOAD_MENU_PATH)
        assert len(app.controller.dataset) == 50 and len(server.requested_paths) == 2
        assert app.controller.params.vectorizer is VectorizerName.PIXELS


def test_checksum_mismatch_is_rejected(app, start_server, fake_book_directory):
    (fake_book_directory / "digits.zip").write_bytes(b"something else")
    start_server(fake_book_directory)
    app.click_menu(*DOWNLOAD_MENU_PATH)
    assert "checksum" in app.window.messages.label.text()
    assert app.controller.dataset.builtin == "digits"
    assert not (get_data_directory() / "book" / "digits.zip").exists()


@pytest.mark.skipif(not shutil.which("openssl"), reason="requires openssl to create a certificate")
def test_untrusted_certificate_is_not_reported_as_offline(
    app, start_server, fake_book_directory, tmp_path
):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = start_server(fake_book_directory, tls_context)
    app.click_menu(*DOWNLOAD_MENU_PATH)
    message = app.window.messages.label.text()
    assert "does not trust" in message and "offline" not in message and not server.requested_paths


@pytest.fixture
def stalled_download(app, start_server, fake_book_directory):
    """Start a download from a server that never responds, and yield its progress widget."""
    server = start_server(fake_book_directory)
    server.resume_event.clear()
    with app.skip_task_waits():
        app.click_menu(*DOWNLOAD_MENU_PATH)
    wait_until(lambda: server.requested_paths and app.find_progress_widget("Downloading"))
    yield app.find_progress_widget("Downloading")
    server.resume_event.set()


def is_download_thread_alive():
    return any(thread.name == "knn-download" for thread in threading.enumerate())


def test_stalled_download_shows_progress_and_cancel_leaves_no_files(app, stalled_download):
    assert stalled_download.progress_bar.isVisible()
    app.click(stalled_download.cancel_button)
    wait_until(lambda: not app.window.tasks.jobs)
    assert is_download_thread_alive() and app.find_progress_widget("Downloading") is None
    assert app.controller.dataset.builtin == "digits" and not app.window.messages.isVisible()
    assert not (get_data_directory() / "book").exists()


def test_close_does_not_wait_for_stalled_download(app, stalled_download):
    app.press_keys("Ctrl+Q")
    assert not app.window.isVisible() and is_download_thread_alive()


def test_offline_error_offers_to_open_local_file(app, fake_book_directory):
    app.click_menu(*DOWNLOAD_MENU_PATH)
    assert "offline" in app.window.messages.label.text()
    app.click(app.find_banner_button("Open a local copy…"))
    app.accept_file_dialog(fake_book_directory / "digits.zip")
    assert app.document.digits.dataset.name == "digits.zip"
    assert app.document.table.dataset.name == "datingTestSet.txt"
