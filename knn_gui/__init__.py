"""Interactive visualization of k-nearest neighbors."""

from importlib import import_module
from typing import Any

__version__ = "2.0.0"


def show(X: Any, y: Any, block: bool = True, *, task: str | None = None) -> Any:
    """Open the examples `X` with the labels `y` in the window, and return the window.

    `X` is a table (array, list of rows or data frame) or an array of square grayscale images.
    `y` holds a class label or regression target per example. `task` is "classification" or
    "regression", and is inferred from `y` if None. If `block` is true, return only after the
    window is closed. Raise ValueError for invalid data.
    """
    # Import dynamically: every module imports this package, and most must not depend on Qt.
    return import_module("knn_gui.app").show(X, y, block, task)
