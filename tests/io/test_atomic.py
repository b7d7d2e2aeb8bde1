import errno
import os
import subprocess
import sys

import pytest

from knn_gui.core.errors import InputError
from knn_gui.core.progress import CancelledError
from knn_gui.io.atomic import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="requires a POSIX file system")

BLOCKING_SAVE_SCRIPT = """
import pathlib, sys
from knn_gui.io.atomic import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as file:
    file.write(b"new" * 100_000)
    print("writing", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "work.knn"
    path.write_bytes(b"old")
    return path


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_atomic_write_replaces_file_without_leftovers(existing_path):
    with atomic_write(existing_path) as file:
        file.write(b"new")
    assert read_directory(existing_path.parent) == {"work.knn": b"new"}


def test_killed_process_preserves_existing_file(existing_path, pytestconfig):
    command = [sys.executable, "-c", BLOCKING_SAVE_SCRIPT, existing_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes) as process:
        assert process.stdout.readline().strip() == b"writing"
        process.kill()
    assert existing_path.read_bytes() == b"old"


def test_full_disk_preserves_existing_file(existing_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with (
        pytest.raises(InputError, match=r"work\.knn: No space"),
        atomic_write(existing_path) as file,
    ):
        file.write(b"new")
    assert read_directory(existing_path.parent) == {"work.knn": b"old"}


def test_cancellation_preserves_existing_file(existing_path):
    with pytest.raises(CancelledError), atomic_write(existing_path):
        raise CancelledError
    assert read_directory(existing_path.parent) == {"work.knn": b"old"}


@pytest.mark.parametrize("name", ["missing/work.knn", "work.knn/inside", "."])
def test_invalid_path_is_rejected(existing_path, name):
    with pytest.raises(InputError), atomic_write(existing_path.parent / name) as file:
        file.write(b"new")
    assert read_directory(existing_path.parent) == {"work.knn": b"old"}


@posix_only
def test_atomic_write_preserves_symlink_and_permissions(existing_path):
    existing_path.chmod(0o640)
    link = existing_path.with_name("link")
    link.symlink_to(existing_path)
    with atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert existing_path.read_bytes() == b"new"
    assert existing_path.stat().st_mode & 0o777 == 0o640
