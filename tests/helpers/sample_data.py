"""Generated datasets and files shared by the file format tests."""

import gzip
import struct
import zipfile
from contextlib import suppress

import numpy as np

from knn_gui.core.bitmap import format_bitmap, pack_bitmaps
from knn_gui.core.datasets.dataset import Dataset, DatasetType, encode_labels
from knn_gui.core.errors import InputError
from knn_gui.io.taught_store import create_example

EDGE_CASE_LABELS = [
    "../x",
    "<b>x",
    "=1+1",
    "a_b",
    "a_1",
    "A",
    "a",
    "七",
    "CON",
    ".x",
    "5%2F",
    "é",
    " x",
]


def generate_bitmap(seed):
    return np.random.default_rng(seed).random((32, 32)) < 0.3


def generate_bitmap_text(seed):
    return format_bitmap(generate_bitmap(seed)).encode()


def create_bitmap_dataset(labels, seed=0):
    bitmaps = np.array([generate_bitmap(seed + index) for index in range(len(labels))])
    return Dataset(
        "generated", pack_bitmaps(bitmaps), *encode_labels(labels), dataset_type=DatasetType.BITMAPS
    )


def get_labels(dataset):
    return [dataset.get_label(index) for index in range(len(dataset))]


def generate_gray_images(count):
    """Return images of a vertical bar whose x varies with the index, shape (count, 28, 28)."""
    images = np.zeros((count, 28, 28), dtype=np.uint8)
    for index, image in enumerate(images):
        image[4:24, 3 + index % 18 :][:, :4] = 255
    return images


def write_directory(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_idx(path, values):
    values = np.asarray(values, dtype=np.uint8)
    data = struct.pack(f">2xBB{values.ndim}I", 8, values.ndim, *values.shape) + values.tobytes()
    path.write_bytes(gzip.compress(data, 1, mtime=0) if path.suffix == ".gz" else data)
    return path


def format_csv(*columns, header=None, separator=","):
    rows = np.column_stack([np.reshape(column, (len(column), -1)) for column in columns]).tolist()
    return "".join(separator.join(map(str, row)) + "\n" for row in [header] * bool(header) + rows)


def iter_corrupted_copies(data, count, seed=0):
    """Yield `count` randomly mutated copies of `data`, biased toward the headers at its ends."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        copy = bytearray(data)
        for _ in range(rng.integers(1, 4)):
            start = int(rng.beta(0.4, 0.4) * len(copy))
            size = int(rng.integers(1, 5))
            replacements = (
                rng.bytes(size),
                b"",
                b"\xff" * size,
                b"\0" * size,
                b"\n",
                copy[:start][-40:],
            )
            copy[start : start + size] = replacements[rng.integers(len(replacements))]
        yield bytes(copy[: rng.integers(len(copy) + 1)] if rng.random() < 0.1 else copy)


def read_corrupted_copies(path, read, count):
    """Return the results of `read` on corrupted copies of `path`, skipping each `InputError`.

    Overwrites `path`. Other exceptions propagate.
    """
    results = []
    for data in iter_corrupted_copies(path.read_bytes(), count):
        path.write_bytes(data)
        with suppress(InputError):
            results.append(read(path))
    return results


def add_example(store, label, packed_bitmap):
    """Write a new example to the taught `store`, and return it."""
    example = create_example(label, packed_bitmap, store.directory)
    store.write_example(example)
    return example
