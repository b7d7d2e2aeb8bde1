"""Files that exceed a size limit are rejected before they can exhaust memory."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zlib

import pytest

from knn_gui.core.errors import InputError
from knn_gui.io import limits
from knn_gui.io.images.reader import read_bitmap_set
from knn_gui.io.loader import open_dataset
from tests.helpers.sample_data import generate_bitmap_text, read_zip, write_directory, write_zip

MEMORY_LIMITED_SCRIPT = """
import pathlib, resource, sys
from knn_gui.core.errors import InputError
from knn_gui.io.images.reader import read_bitmap_queries
from knn_gui.io.images.reader import read_bitmap_set
from knn_gui.io.lesson import read_lesson
resource.setrlimit(resource.RLIMIT_DATA, (250 << 20, 250 << 20))
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        {".knn": read_lesson, ".zip": read_bitmap_set}.get(path.suffix, read_bitmap_queries)(path)
        print("accepted")
    except InputError as error:
        print(error)
"""


def create_png_header(side):
    def create_chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = create_chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + create_chunk(b"IDAT")


def write_zip_with_declared_size(path, name, size):
    data = bytearray(write_zip(path, {name: b"0"}).read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
    path.write_bytes(data)


def write_sparse(path, size, tail=b""):
    with path.open("wb") as file:
        file.truncate(size)
        file.seek(size)
        file.write(tail)


def write_oversized_files(directory, lesson):
    write_sparse(directory / "file.png", limits.MAX_FILE_BYTES + 1)
    central_directory_size = 400_000_000
    write_sparse(
        directory / "files.zip",
        central_directory_size,
        struct.pack("<4s8xI6x", b"PK\5\6", central_directory_size),
    )
    write_zip_with_declared_size(
        directory / "unpacked.zip", "1_1.txt", limits.MAX_UNPACKED_BYTES + 1
    )
    write_zip_with_declared_size(
        directory / "text.knn", "lesson.json", limits.MAX_LESSON_TEXT_BYTES + 1
    )
    write_zip(
        directory / "classes.zip",
        {f"{n}_0.txt": generate_bitmap_text(0) for n in range(limits.MAX_CLASSES + 1)},
    )
    files = {
        "pixels.png": create_png_header(9_000),
        "more_pixels.png": create_png_header(60_000),
        "rows.idx": struct.pack(">4I", 0x803, limits.MAX_ROWS + 1, 28, 28),
        "unpacked.idx": struct.pack(">4I", 0x803, 1_000_000, 100, 100),
    }
    write_directory(directory, files)
    manifest = json.loads(read_zip(lesson)["lesson.json"])
    record = manifest["datasets"][0]
    overrides = {
        "rows": {"datasets": [record | {"count": limits.MAX_ROWS + 1, "columns": []}]},
        "columns": {"datasets": [record | {"count": 1, "columns": [{"name": ""}] * 5001}]},
        "cells": {"datasets": [record | {"count": 10**6, "columns": [{"name": ""}] * 61}]},
        "scenes": {"scenes": manifest["scenes"][:1] * (limits.MAX_SCENES + 1)},
    }
    for name, override in overrides.items():
        write_zip(directory / f"{name}.knn", {"lesson.json": json.dumps(manifest | override)})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
def test_oversized_files_are_rejected_under_memory_limit(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    write_oversized_files(tmp_path, root / "tests/io/lesson/version1.knn")
    expected_messages = {
        "file.png": "larger than the limit of 500,000,000 bytes",
        "files.zip": "limit of 200,000 files",
        "unpacked.zip": "unpacks to more",
        "unpacked.idx": "unpacks to more",
        "text.knn": "bytes of notes and names",
        "classes.zip": "limit of 1,000 classes",
        "pixels.png": "limit of 65,000,000 pixels",
        "more_pixels.png": "limit of 65,000,000 pixels",
        "rows.idx": "limit of 2,000,000 rows",
        "rows.knn": "limit of 2,000,000 rows",
        "columns.knn": "limit of 5,000 columns",
        "cells.knn": "limit of 60,000,000 cells",
        "scenes.knn": "limit of 500 scenes",
    }
    command = [
        sys.executable,
        "-c",
        MEMORY_LIMITED_SCRIPT,
        *(tmp_path / name for name in expected_messages),
    ]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(command, cwd=root, env=environment, text=True)
    for (name, expected), message in zip(
        expected_messages.items(), output.splitlines(), strict=True
    ):
        assert message.startswith(name)
        assert expected in message


def test_directory_exceeding_file_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(InputError, match="limit of 2 files"):
        read_bitmap_set(
            write_directory(tmp_path, {f"1_{n}.txt": generate_bitmap_text(n) for n in range(3)})
        )


@pytest.mark.parametrize("row", [b"7" + b",0" * 784, b"1,2,a"], ids=["pixels", "table"])
def test_oversized_gzip_is_rejected_before_parsing(tmp_path, monkeypatch, row):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2_000_000)
    rows = (row + b"\n") * (1_100_000 // len(row))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(rows + b"1,2\n" + rows * 2, 1))
    with pytest.raises(InputError, match="unpacks to more"):
        open_dataset(tmp_path / "a.csv.gz")


def test_limits_allow_benchmark_data_and_phone_photo():
    assert limits.MAX_ROWS > 1_000_000
    assert limits.MAX_CELLS > 70_000 * 785
    assert limits.MAX_FILES > 70_000
    assert limits.MAX_IMAGE_PIXELS > 8160 * 6144


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_named_pipe_is_rejected_without_blocking(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe is not a regular file"):
        limits.read_file(tmp_path / "pipe")
