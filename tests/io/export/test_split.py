"""A reference kNN must reproduce the app's predictions from the exported files alone."""

import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Source
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, get_default_split
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export.split import export_split
from knn_gui.io.images.reader import read_bitmap_set
from tests.helpers.sample_data import create_bitmap_dataset, get_labels, read_zip, write_directory

PARAMS = KNNParameters(vectorizer=VectorizerName.PIXELS)
SPLITS = [
    SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2),
    SplitConfig(SplitMethod.HOLDOUT, in_order=True),
    SplitConfig(SplitMethod.FOLDS, fold_count=3),
]


def predict_split(dataset, split):
    result = cross_validate(dataset, PARAMS, split, [3])
    return [result.classes[label] for label in result.get_predictions(3)]


def iter_reference_predictions(training, test):
    training, test = (
        np.loadtxt(io.BytesIO(data), str, delimiter="\t") for data in (training, test)
    )
    rows = training[:, :-1].astype(float)
    for query in test[:, :-1].astype(float):
        distances = (((rows - query) / np.ptp(rows, axis=0)) ** 2).sum(axis=1)
        yield Counter(training[distances.argsort(kind="stable")[:3], -1]).most_common(1)[0][0]


def get_fold_prefixes(split):
    return [f"fold{n}/" for n in (1, 2, 3)] if split.method is SplitMethod.FOLDS else [""]


@pytest.fixture
def tied_bitmaps():
    """Four distinct bitmaps with random labels, so row order decides every vote.

    Five appended examples have a generated source, so they are never test examples.
    """
    rng = np.random.default_rng(0)
    dataset = create_bitmap_dataset(rng.choice(list("abc"), 60).tolist())
    dataset = replace(dataset, X=dataset.X[rng.integers(4, size=60)])
    return dataset.append_examples(dataset.X[:5], ["a"] * 5, Source("Generated", is_generated=True))


@pytest.mark.parametrize("split", SPLITS)
def test_exported_table_split_reproduces_predictions(tmp_path, split):
    dating = load_builtin("dating")
    export_split(tmp_path / "split.zip", dating, split)
    files = read_zip(tmp_path / "split.zip")
    pairs = [
        (files[f"{prefix}training.txt"], files[f"{prefix}test.txt"])
        for prefix in get_fold_prefixes(split)
    ]
    actual = [label for pair in pairs for label in iter_reference_predictions(*pair)]
    assert actual == predict_split(dating, split)


@pytest.mark.parametrize("split", SPLITS)
def test_exported_bitmap_split_reproduces_predictions(tmp_path, tied_bitmaps, split):
    export_split(tmp_path / "split.zip", tied_bitmaps, split)
    directory = write_directory(tmp_path / "unpacked", read_zip(tmp_path / "split.zip"))
    fold_datasets = [
        read_bitmap_set(directory / prefix).dataset for prefix in get_fold_prefixes(split)
    ]
    actual = [
        label
        for fold_dataset in fold_datasets
        for label in predict_split(fold_dataset, get_default_split(fold_dataset))
    ]
    assert actual == predict_split(tied_bitmaps, split)


def test_export_uses_test_set_of_split(tmp_path):
    dataset = replace(create_bitmap_dataset("ab"), test=create_bitmap_dataset("aa"))
    export_split(
        tmp_path / "split.zip",
        dataset,
        SplitConfig(SplitMethod.TEST_SET, create_bitmap_dataset("cba")),
    )
    assert get_labels(read_bitmap_set(tmp_path / "split.zip").dataset.test) == list("cba")


def test_reading_multi_fold_export_is_rejected(tmp_path, tied_bitmaps):
    export_split(tmp_path / "split.zip", tied_bitmaps, SplitConfig(SplitMethod.FOLDS, fold_count=3))
    with pytest.raises(InputError, match="one pair at a time"):
        read_bitmap_set(tmp_path / "split.zip")


@pytest.mark.parametrize(
    ("fold_count", "message"), [(66, "Cannot make 66 folds"), (10**6, "limit")]
)
def test_invalid_split_writes_no_file(tmp_path, tied_bitmaps, fold_count, message):
    with pytest.raises(InputError, match=message):
        export_split(
            tmp_path / "split.zip",
            tied_bitmaps,
            SplitConfig(SplitMethod.FOLDS, fold_count=fold_count),
        )
    assert not list(tmp_path.iterdir())


def test_taught_test_example_is_excluded_from_train_export(tmp_path):
    dataset = replace(create_bitmap_dataset("ab"), test=create_bitmap_dataset("cd", seed=5))
    dataset = dataset.append_examples(dataset.test.X[:1], ["c"], TAUGHT_SOURCE)
    export_split(tmp_path / "split.zip", dataset, get_default_split(dataset))
    exported = read_bitmap_set(tmp_path / "split.zip").dataset
    assert (get_labels(exported), get_labels(exported.test)) == (list("ab"), list("cd"))


def test_export_does_not_split_duplicates(tmp_path):
    duplicated = load_builtin("dating").take(np.arange(200) % 100)
    export_split(tmp_path / "split.zip", duplicated, SPLITS[0])
    training, test = (data.splitlines() for data in read_zip(tmp_path / "split.zip").values())
    assert len(test) == 40 and not {*training} & {*test}
