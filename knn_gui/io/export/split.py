"""Export of a dataset's split in the book's formats, for students to check their own code."""

import tempfile
import zipfile
from pathlib import Path

from knn_gui.core.bitmap import CELL_COUNT, SIDE
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, split_dataset
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.io import limits
from knn_gui.io.archive import add_member, create_zip
from knn_gui.io.export.tables import write_book_table
from knn_gui.io.images.writer import add_bitmaps

_BITMAP_FILE_BYTES = CELL_COUNT + SIDE


def export_split(
    path: Path, dataset: Dataset, split: SplitConfig, progress: ProgressCallback = ignore_progress
) -> None:
    """Write a zip with the training and test sets, in one directory per fold if there are folds."""
    is_bitmaps = dataset.dataset_type is DatasetType.BITMAPS
    is_folds = split.method is SplitMethod.FOLDS
    byte_count = len(dataset) * _BITMAP_FILE_BYTES if is_bitmaps else dataset.X.nbytes
    limits.check_unpacked_size(path.name, byte_count * (split.fold_count if is_folds else 1))
    partition = split_dataset(dataset, split, progress)
    add_split = add_bitmaps if is_bitmaps else _add_tables
    fold_count = len(partition.folds)
    with create_zip(path) as archive:
        for fold_index, fold in enumerate(partition.folds):
            prefix = f"fold{fold_index + 1:0{len(str(fold_count))}}/" if is_folds else ""
            training = dataset.drop_examples(fold.held_out)
            test = partition.test_set.take(fold.test_indices)
            fold_progress = scale_progress(
                progress, fold_index / fold_count, (fold_index + 1) / fold_count
            )
            add_split(archive, prefix, training, test, fold_progress)


def _add_tables(
    archive: zipfile.ZipFile,
    prefix: str,
    training: Dataset,
    test: Dataset,
    progress: ProgressCallback,
) -> None:
    train_fraction = len(training) / (len(training) + len(test))
    _add_table(
        archive, f"{prefix}training.txt", training, scale_progress(progress, 0, train_fraction)
    )
    _add_table(archive, f"{prefix}test.txt", test, scale_progress(progress, train_fraction, 1))


def _add_table(
    archive: zipfile.ZipFile, name: str, dataset: Dataset, progress: ProgressCallback
) -> None:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, Path(name).name)
        write_book_table(path, dataset, scale_progress(progress, 0, 0.8))
        data = memoryview(path.read_bytes())
    add_member(archive, name, data, scale_progress(progress, 0.8, 1))
