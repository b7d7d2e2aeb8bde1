"""The `evaluate` command, which measures the error on held-out examples."""

import json
import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from knn_gui.cli.inputs import build_params, get_secondary_table_options, load_dataset
from knn_gui.cli.output import format_table, print_notices, print_output
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import FoldPredictions, cross_validate
from knn_gui.core.model_selection.k_selection import KSelection, select_k
from knn_gui.core.model_selection.metrics import (
    ClassificationScore,
    RegressionScore,
    Score,
    serialize_score,
)
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, get_default_split
from knn_gui.io.builtin import BUILTIN_NAMES, load_builtin
from knn_gui.io.formatting import format_percent, get_partition_notes, get_partition_warnings
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.loader import open_test_set, validate_test_set
from knn_gui.io.tables.builtin import BUILTIN_TABLES, read_builtin_table

_MAX_CONFUSION_CLASSES = 30


def run_evaluate(arguments: Namespace) -> None:
    dataset = load_dataset(arguments)
    params = build_params(arguments, dataset, arguments.k[-1])
    split = replace(_create_split_config(arguments, dataset), seed=arguments.seed)
    try:
        result = cross_validate(dataset, params, split, arguments.k)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error
    print_notices(
        [*get_partition_notes(result.partition), *get_partition_warnings(result.partition)],
        dataset.name,
    )
    if arguments.json:
        for k in result.ks:
            print_output(json.dumps(_build_json_record(result, k)))
    else:
        _print_report(result)


def _create_split_config(arguments: Namespace, dataset: Dataset) -> SplitConfig:
    if arguments.holdout is not None:
        return SplitConfig(
            SplitMethod.HOLDOUT, holdout_fraction=arguments.holdout, in_order=arguments.in_order
        )
    if arguments.folds is not None:
        return SplitConfig(SplitMethod.FOLDS, fold_count=arguments.folds)
    if arguments.test is None:
        return get_default_split(dataset)
    if arguments.test in BUILTIN_TABLES:
        loaded = validate_test_set(
            read_builtin_table(arguments.test, get_secondary_table_options(arguments)), dataset
        )
    elif arguments.test in BUILTIN_NAMES:
        loaded = validate_test_set(LoadedDataset(load_builtin(arguments.test)), dataset)
    else:
        loaded = open_test_set(
            Path(arguments.test), dataset, get_secondary_table_options(arguments)
        )
    print_notices(loaded.notices, arguments.test)
    return SplitConfig(SplitMethod.TEST_SET, loaded.dataset)


def _build_json_record(result: FoldPredictions, k: int) -> dict[str, object]:
    score = result.score(k)
    dataset = result.dataset
    columns = {
        "label_column": None if dataset.dataset_type is DatasetType.BITMAPS else dataset.label_name,
        "columns": [column.name for column in dataset.columns],
    }
    # R² is NaN for a single example, and JSON cannot represent NaN.
    metrics = {
        name: None if math.isnan(value) else value for name, value in serialize_score(score).items()
    }
    record: dict[str, object] = {"k": k, **metrics, **columns}
    if isinstance(score, ClassificationScore):
        record |= {"labels": result.classes, "confusion": score.confusion_matrix.tolist()}
    return record


def _print_report(result: FoldPredictions) -> None:
    method = {
        SplitMethod.TEST_SET: "a test set",
        SplitMethod.HOLDOUT: "a hold-out",
        SplitMethod.FOLDS: f"{len(result.partition.folds)} folds",
    }[result.partition.split.method]
    print_output(f"{result.dataset.name}, tested on {method}")
    for k in result.ks:
        score = result.score(k)
        print_output(f"k = {k}: {_format_score(score)}")
    if len(result.ks) == 1:
        _print_confusion_matrix(result, score, f"At k = {k}")
        return
    print_output("\nThe lowest of these is partly luck, so it is not the error to expect.")
    selection = select_k(result)
    if selection is None:
        print_output("There are too few training examples to choose k on.")
    else:
        _print_selection(result, selection)


def _print_selection(result: FoldPredictions, selection: KSelection) -> None:
    if result.partition.is_cross_validation:
        print_output(f"As validation errors, they choose k = {selection.k}.")
        description = "with k chosen again inside each fold"
    else:
        print_output(f"Validation within the training part chooses k = {selection.k}.")
        description = f"at k = {selection.k}"
    print_output(f"Test error {description}: {_format_score(selection.test_score)}")
    _print_confusion_matrix(result, selection.test_score, "In that test")


def _format_score(score: Score) -> str:
    if isinstance(score, RegressionScore):
        return (
            f"RMSE {score.rmse:.6g} in {score.total}, baseline {score.baseline_rmse:.6g},"
            f" MAE {score.mae:.6g}, R2 {score.r2:.4f}"
        )
    return (
        f"{score.error_count} error{'s' * (score.error_count != 1)} in {score.total}"
        f" ({format_percent(score.error_rate, 2)}),"
        f" baseline {format_percent(score.baseline_error_rate, 2)},"
        f" balanced {format_percent(score.balanced_error_rate, 2)}"
    )


def _print_confusion_matrix(result: FoldPredictions, score: Score, heading: str) -> None:
    if isinstance(score, ClassificationScore) and len(result.classes) <= _MAX_CONFUSION_CLASSES:
        rows = zip(result.classes, score.confusion_matrix.tolist(), strict=True)
        print_output(f"\n{heading}, with true labels down and verdicts across:")
        print_output(
            format_table([("", *result.classes), *((name, *counts) for name, counts in rows)])
        )
