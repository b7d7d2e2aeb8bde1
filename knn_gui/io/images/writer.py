"""Writers for bitmaps in the book's format."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from knn_gui.core.array_types import BoolArray
from knn_gui.core.bitmap import format_bitmap, unpack_bitmaps
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.io.archive import create_zip
from knn_gui.io.atomic import atomic_write
from knn_gui.io.images.file_names import (
    ORDER_FILE,
    TEST_DIRECTORY,
    TRAINING_DIRECTORY,
    escape_label,
)
from knn_gui.io.images.image_files import encode_png


def write_bitmap(path: Path, bitmap: BoolArray) -> None:
    """Write `bitmap` as PNG if `path` ends in .png, or else in the book's text format."""
    data = encode_png(bitmap) if path.suffix.lower() == ".png" else format_bitmap(bitmap).encode()
    with atomic_write(path) as file:
        file.write(data)


def write_bitmap_zip(
    path: Path, dataset: Dataset, progress: ProgressCallback = ignore_progress
) -> None:
    with create_zip(path) as archive:
        add_bitmaps(archive, "", dataset, dataset.test, progress)


def add_bitmaps(
    archive: zipfile.ZipFile,
    prefix: str,
    training: Dataset,
    test: Dataset | None,
    progress: ProgressCallback,
) -> None:
    """Add one text file per bitmap under `prefix`, which is empty or ends with a slash."""
    subsets: Mapping[str, Dataset] = {"": training}
    if test is not None:
        subsets = {f"{TRAINING_DIRECTORY}/": training, f"{TEST_DIRECTORY}/": test}
    total_count = sum(map(len, subsets.values()))
    written_paths: list[str] = []
    is_sorted_by_name = True
    for directory, subset in subsets.items():
        paths = _build_paths(directory, subset)
        is_sorted_by_name &= paths == sorted(paths)
        for path, packed in zip(paths, subset.X, strict=True):
            progress(len(written_paths) / total_count)
            archive.writestr(prefix + path, format_bitmap(unpack_bitmaps(packed)))
            written_paths.append(path)
    # Example order breaks distance ties, so it must be preserved.
    if not is_sorted_by_name:
        archive.writestr(prefix + ORDER_FILE, "\n".join(written_paths) + "\n")


def _build_paths(directory: str, dataset: Dataset) -> list[str]:
    """Return a path per example, numbered across classes so that `A` and `a` never collide."""
    labels = dataset.y.tolist()
    escaped = {label: escape_label(dataset.classes[label]) for label in set(labels)}
    width = len(str(len(labels) - 1))
    return [
        f"{directory}{escaped[label]}_{index:0{width}}.txt" for index, label in enumerate(labels)
    ]
