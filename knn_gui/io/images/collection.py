"""Reader for a directory or zip of bitmap files, including its labels and train/test split."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_gui.core.array_types import Array, BoolArray
from knn_gui.core.bitmap import PACKED_BYTES, pack_bitmaps
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, scale_progress
from knn_gui.i18n import tr, trn
from knn_gui.io import limits
from knn_gui.io.images.batch import BitmapBatch, create_bitmap_dataset
from knn_gui.io.images.book_text import MAX_BITMAP_BYTES, parse_bitmap_file
from knn_gui.io.images.file_listing import FileEntry, open_files
from knn_gui.io.images.file_names import ORDER_FILE, parse_file_label, sanitize_name
from knn_gui.io.images.image_files import IMAGE_SUFFIXES, decode_image_bitmap
from knn_gui.io.images.label_lists import read_label_files
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.text_encoding import decode_text

_HIDDEN_PATH_PATTERN = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/)")
_TRAINING_PATH_PATTERN = re.compile(r"(.*/)?train(?:ing)?(?:digits)?/", re.IGNORECASE)
_TEST_PATH_PATTERN = re.compile(r"(.*/)?test(?:ing)?(?:digits)?/", re.IGNORECASE)
_MAX_NOTICE_NAMES = 3


def read_collection(path: Path, progress: ProgressCallback) -> LoadedDataset:
    name = _get_collection_name(path)
    with open_files(path, scale_progress(progress, 0, 0)) as all_files:
        files, packed, other_files, notices = _read_bitmaps(all_files, name, progress)
        labels_by_path, label_files = read_label_files(files, other_files)
    if label_files:
        notices.append(tr("The labels are those that {name} lists.", name=", ".join(label_files)))
    skipped = [file.path for file in other_files if file.path not in label_files]
    datasets: list[Dataset | None] = []
    used_rows: set[int] = set()
    for prefix, rows in _split_train_test(files, name):
        progress(1)
        if label_files:
            labels = [labels_by_path.get(files[row].path) for row in rows]
        else:
            labels = _infer_labels([files[row] for row in rows], prefix, notices)
        labeled_rows = [row for row, label in zip(rows, labels, strict=True) if label]
        names = [files[row].name for row in labeled_rows]
        valid_labels = [label for label in labels if label]
        datasets.append(
            create_bitmap_dataset(name, packed[labeled_rows], names, valid_labels)
            if labeled_rows
            else None
        )
        used_rows.update(labeled_rows)
    training, test = (*datasets, None)[:2]
    if training is None:
        message = tr(
            "The bitmaps in {name} have no labels. "
            "Name them like 7_1.txt, or put each class in a folder of its own."
        )
        raise InputError(message.format(name=name))
    skipped += [file.path for row, file in enumerate(files) if row not in used_rows]
    all_notices = (*dict.fromkeys(notices), *_format_skipped_notice(skipped))
    return LoadedDataset(replace(training, test=test), all_notices)


def read_unlabeled_collection(path: Path, progress: ProgressCallback) -> BitmapBatch:
    with open_files(path, scale_progress(progress, 0, 0)) as all_files:
        files, packed, other_files, notices = _read_bitmaps(
            all_files, _get_collection_name(path), progress
        )
    names = [file.path for file in files]
    skipped = [file.path for file in other_files]
    return BitmapBatch(packed, names, notices=(*notices, *_format_skipped_notice(skipped)))


def _get_collection_name(path: Path) -> str:
    return sanitize_name(path.resolve().name if path.name in ("", "..") else path.name)


def _read_bitmaps(
    all_files: list[FileEntry], name: str, progress: ProgressCallback
) -> tuple[list[FileEntry], Array, list[FileEntry], list[str]]:
    """Return `(bitmap_files, packed_bitmaps, other_files, notices)`."""
    bitmap_files = []
    skipped = []
    packed = bytearray()
    files, notices = _sort_by_order_file(all_files)
    for index, file in enumerate(files):
        progress(index / len(files))
        bitmap = _read_bitmap(file, f"{name}/{file.path}")
        if bitmap is None:
            skipped.append(file)
        else:
            bitmap_files.append(file)
            packed += pack_bitmaps(bitmap).tobytes()
    if not bitmap_files:
        raise InputError(tr("{name} holds no bitmaps or images.", name=name))
    return bitmap_files, np.frombuffer(packed, np.uint8).reshape(-1, PACKED_BYTES), skipped, notices


def _sort_by_order_file(files: list[FileEntry]) -> tuple[list[FileEntry], list[str]]:
    """Return `files` sorted by an export's `ORDER_FILE`, if there is one, and the notices."""
    order_files = [file for file in files if file.name == ORDER_FILE]
    if len(order_files) != 1 or order_files[0].size > limits.MAX_FILE_LIST_BYTES:
        return files, []
    prefix = order_files[0].path.removesuffix(ORDER_FILE)
    lines = decode_text(order_files[0].read(), ORDER_FILE).split(maxsplit=limits.MAX_FILES)
    positions = {prefix + line: index for index, line in enumerate(lines)}
    if not any(file.path in positions for file in files):
        return files, []
    other_files = (file for file in files if file is not order_files[0])
    sorted_files = sorted(other_files, key=lambda file: positions.get(file.path, len(lines)))
    return sorted_files, [tr("The examples are in the order that {name} lists.", name=ORDER_FILE)]


def _read_bitmap(file: FileEntry, name: str) -> BoolArray | None:
    """Return the bitmap, or None for an unrelated file. Raise InputError for a corrupt one."""
    if not file.size or _HIDDEN_PATH_PATTERN.search(file.path):
        return None
    if file.path.lower().endswith(IMAGE_SUFFIXES):
        return decode_image_bitmap(file.read(), name)
    if file.path.lower().endswith(".txt") and file.size <= MAX_BITMAP_BYTES:
        return parse_bitmap_file(file.read(), name)
    return None


def _split_train_test(files: Sequence[FileEntry], name: str) -> list[tuple[str, list[int]]]:
    """Return `(directory_prefix, file_indices)` for the training set and the test set.

    If either is absent, return a single entry for all `files`.
    """
    subsets: list[dict[str, list[int]]] = [{}, {}]
    for row, file in enumerate(files):
        for pattern, subset in zip(
            (_TRAINING_PATH_PATTERN, _TEST_PATH_PATTERN), subsets, strict=True
        ):
            if match := pattern.match(file.path):
                subset.setdefault(match[0], []).append(row)
                break
    if not all(subsets):
        directories = {file.directory for file in files}
        return [(directories.pop() + "/" if len(directories) == 1 else "", list(range(len(files))))]
    if any(len(subset) > 1 for subset in subsets):
        message = tr("{name} holds several training or test folders. Open one pair at a time.")
        raise InputError(message.format(name=name))
    return [subset.popitem() for subset in subsets]


def _infer_labels(files: Sequence[FileEntry], prefix: str, notices: list[str]) -> list[str | None]:
    """Infer labels from directory names if each class has a directory, or else from file names."""
    name_labels = [parse_file_label(file.name) for file in files]
    if any(re.match(r"[0-9]{2,}\.\w+$", file.name) for file in files):  # then 7.png is an index
        name_labels = [
            None if _has_single_character_stem(file) else label
            for file, label in zip(files, name_labels, strict=True)
        ]
    directories = [file.directory for file in files]
    is_flat = all(directory + "/" == prefix for directory in directories)
    if is_flat or _has_mixed_label_directories(files, name_labels):
        pairs = zip(files, name_labels, strict=True)
        ambiguous_names = (
            file.name for file, label in pairs if file.name.count("_") != 1 and label
        )
        if ambiguous_name := next(ambiguous_names, None):
            notices.append(
                tr(
                    "{name} was given the label {label}.",
                    name=ambiguous_name,
                    label=parse_file_label(ambiguous_name),
                )
            )
        return name_labels
    notices.append(tr("The labels are the names of the folders."))
    # An image in the parent of the class directories gets no label.
    parents = {directory.rpartition("/")[0] for directory in set(directories)}
    return [
        None if directory in parents else directory.rpartition("/")[2] for directory in directories
    ]


def _has_single_character_stem(file: FileEntry) -> bool:
    """Return whether the file name is one character plus a suffix, such as 7.png."""
    return len(file.name.rpartition(".")[0]) == 1


def _has_mixed_label_directories(files: Sequence[FileEntry], labels: Sequence[str | None]) -> bool:
    """Return whether the directories group files by something other than class, such as writer."""
    pairs = {(file.directory, label) for file, label in zip(files, labels, strict=True)}
    # Camera file names contain underscores too, so an image's label must be a single character.
    # Inside a directory, a name such as 0.png is only an index.
    has_name_labels = all(
        label
        and not _has_single_character_stem(file)
        and (len(label) == 1 or file.path.lower().endswith(".txt"))
        for file, label in zip(files, labels, strict=True)
    )
    return has_name_labels and len(pairs) > len({directory for directory, _ in pairs})


def _format_skipped_notice(paths: Sequence[str]) -> tuple[str, ...]:
    if not paths:
        return ()
    # List hidden files last, since they are the least likely to be intended as examples.
    sorted_paths = sorted(paths, key=lambda path: bool(_HIDDEN_PATH_PATTERN.search(path)))
    listed_paths = sorted_paths[:_MAX_NOTICE_NAMES]
    names = ", ".join(listed_paths) + ("…" if len(paths) > len(listed_paths) else "")
    notice = trn("Skipped {n} file: {names}", "Skipped {n} files: {names}", len(paths), names=names)
    return (notice,)
