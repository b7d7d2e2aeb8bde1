"""Built-in tables that use the regular table reader, so that column roles can be changed.

`python -m resources.tables` generates their files.
"""

from dataclasses import replace

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.io.tables.options import DEFAULT_TABLE_OPTIONS, LoadedTable, TableOptions
from knn_gui.resources import get_resource_path
lazy from knn_gui.io.tables.reader import read_table

# name -> (file name, default label column)
BUILTIN_TABLES = {
    "iris": ("iris.csv", "species"),
    "penguins": ("penguins.csv", "species"),
    "penguins-mass": ("penguins.csv", "body_mass_g"),
}


def read_builtin_table(
    name: str,
    options: TableOptions = DEFAULT_TABLE_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> LoadedTable:
    """Read the table `name`. `Dataset.builtin` is set only if `options` are the defaults."""
    predicts_mass = name == "penguins" and options.task is Task.REGRESSION
    file_name, label = BUILTIN_TABLES["penguins-mass" if predicts_mass else name]
    options_with_label = replace(options, label=options.label or label)
    loaded = read_table(get_resource_path("data", file_name), options_with_label, progress)
    builtin_name = name if options == DEFAULT_TABLE_OPTIONS else None
    return replace(loaded, dataset=replace(loaded.dataset, name=name, builtin=builtin_name))
