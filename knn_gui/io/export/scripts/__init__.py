"""Generation of a Python script and data file that reproduce a page's prediction and error."""

from enum import StrEnum
from itertools import count
from pathlib import Path

import numpy as np

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.atomic import atomic_write
from knn_gui.io.export.scripts import common, numpy_script, sklearn_script
from knn_gui.io.export.scripts.problem import ScriptInputs


class Library(StrEnum):
    NUMPY = "numpy"
    SKLEARN = "scikit-learn"


def needs_data_file(inputs: ScriptInputs) -> bool:
    """Return whether the script needs a data file. Small arrays are inlined instead."""
    return bool(common.get_saved_arrays(inputs))


def generate_script(
    inputs: ScriptInputs, library: Library, data_path: Path, is_relative: bool = False
) -> str:
    """Return the source of a script that loads `data_path`.

    If `is_relative`, the script loads `data_path.name` from its own directory.
    """
    if inputs.params.metric not in numpy_script.METRICS:
        raise InputError(tr("There is no script for this distance."))
    writer = numpy_script if library is Library.NUMPY else sklearn_script
    location = (
        f"Path(__file__).with_name({data_path.name!r})" if is_relative else repr(str(data_path))
    )
    sections = [
        # No user text in the first two lines, where a comment can declare the source encoding.
        [f'"""k-nearest neighbors with {library}, as set up in knn-gui."""'],
        ["from pathlib import Path"] * (is_relative and needs_data_file(inputs)),
        ["import numpy as np", *writer.generate_imports(inputs)],
        common.generate_data_lines(inputs, location),
        ["", "\n\n\n".join(writer.generate_functions(inputs)), ""],
        common.generate_prediction_lines(inputs),
        common.generate_error_lines(inputs),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def write_data(path: Path, inputs: ScriptInputs) -> None:
    # Bitmaps compress well. Table values compress slowly and poorly.
    save = np.savez if inputs.columns else np.savez_compressed
    with atomic_write(path) as file:
        save(file, **common.get_saved_arrays(inputs))  # type: ignore[arg-type]


def write_script(path: Path, inputs: ScriptInputs, library: Library) -> None:
    """Write the script and its data. Existing data files may be in use and are not replaced."""
    data_path = choose_data_path(path)
    text = generate_script(inputs, library, data_path, is_relative=True)
    with atomic_write(path) as file:
        file.write(text.encode())
        if needs_data_file(inputs):
            write_data(data_path, inputs)


def choose_data_path(script_path: Path) -> Path:
    suffixes = ("" if number == 1 else f"_{number}" for number in count(1))
    paths = (script_path.with_name(f"{script_path.stem}_data{suffix}.npz") for suffix in suffixes)
    return next(path for path in paths if not path.exists())
