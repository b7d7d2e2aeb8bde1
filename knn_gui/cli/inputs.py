"""Conversion of the shared command-line arguments to a dataset, options and parameters."""

from argparse import Namespace
from pathlib import Path

from knn_gui.cli.arguments import DECIMAL_SEPARATORS
from knn_gui.cli.output import print_diagnostic, print_notices
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Task
from knn_gui.core.errors import InputError
from knn_gui.core.neighbors.model import get_default_tie_rule
from knn_gui.core.parameters import (
    KNNParameters,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)
from knn_gui.io.builtin import BUILTIN_NAMES, load_builtin
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.loader import open_dataset
from knn_gui.io.tables.builtin import BUILTIN_TABLES, read_builtin_table
from knn_gui.io.tables.options import ColumnRole, TableOptions
from knn_gui.io.tables.workbook import is_workbook


def load_dataset(arguments: Namespace) -> Dataset:
    name = arguments.data
    if name in (*BUILTIN_NAMES, *BUILTIN_TABLES) and Path(name).exists():
        print_diagnostic(f"Using the built-in {name}. For the one in this folder, write ./{name}")
    if not is_workbook(Path(name)):
        _reject_inapplicable_options(arguments, "sheet")
    options = TableOptions(
        label=arguments.label,
        task=arguments.task and Task(arguments.task),
        encoding=arguments.encoding,
        header=arguments.header,
        sheet=arguments.sheet,
        decimal=DECIMAL_SEPARATORS.get(arguments.decimal),
        roles={index: ColumnRole(role) for index, role in arguments.column},
    )
    loaded: LoadedDataset
    if name in BUILTIN_TABLES:
        loaded = read_builtin_table(name, options)
    elif name in BUILTIN_NAMES:
        _reject_inapplicable_options(arguments, "column", "header")
        loaded = LoadedDataset(load_builtin(name))
    else:
        loaded = open_dataset(Path(name), options)
    if loaded.dataset.dataset_type is DatasetType.BITMAPS:
        _reject_inapplicable_options(arguments, "column", "header")
    if options.task not in (None, loaded.dataset.task):
        _reject_inapplicable_options(arguments, "task")
    print_notices(loaded.notices, loaded.dataset.name)
    return loaded.dataset


def _reject_inapplicable_options(arguments: Namespace, *options: str) -> None:
    for option in options:
        if getattr(arguments, option) not in (None, []):
            raise InputError(f"--{option} does not apply to {arguments.data}.")


def get_secondary_table_options(arguments: Namespace) -> TableOptions:
    """Return the options for queries and test sets, whose layout may differ from that of DATA."""
    return TableOptions(
        label=arguments.label,
        encoding=arguments.encoding,
        decimal=DECIMAL_SEPARATORS.get(arguments.decimal),
    )


def build_params(arguments: Namespace, dataset: Dataset, k: int) -> KNNParameters:
    if k > len(dataset):
        raise InputError(f"k = {k} is more than the {len(dataset)} examples in {dataset.name}.")
    return KNNParameters(
        k=k,
        metric=Metric(arguments.metric),
        weights=Weighting(arguments.weights),
        vectorizer=VectorizerName(arguments.vectorizer),
        scale=ScalingMethod(arguments.scale or dataset.default_scale),
        ties=TieRule(arguments.ties)
        if arguments.ties
        else get_default_tie_rule(dataset.dataset_type),
    )
