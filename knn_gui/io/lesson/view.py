"""The stored keys and valid ranges of a page's view state, for lessons and preferences."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Annotated, Any, cast

lazy import msgspec

from knn_gui.core.bitmap import MAX_PEN_WIDTH, MIN_PEN_WIDTH
from knn_gui.core.datasets.generators import MAX_POINTS, MAX_SAMPLING_SEED, MIN_POINTS
from knn_gui.state.view import (
    MAX_FOLDS,
    MAX_HOLDOUT_PERCENT,
    MAX_NOISE_COLUMNS,
    MAX_SPLIT_SEED,
    ViewState,
)

_MAX_COORDINATE = 1e103
_INDEX_RANGE = (0, sys.maxsize)
_COORDINATE_RANGE = (-_MAX_COORDINATE, _MAX_COORDINATE)
_EXTENT_RANGE = (1 / _MAX_COORDINATE, _MAX_COORDINATE)

# Stored key: attribute path, and for a number its inclusive range. The keys are a released format.
_FIELDS: dict[str, tuple[str, tuple[float, float] | None]] = {
    "panel": ("panel", None),
    "concealed": ("hide_prediction", None),
    "more_settings": ("show_advanced_params", None),
    "every_k": ("show_k_strip", None),
    "step": ("step", None),
    "whole_page": ("expand_steps", None),
    "sight": ("show_features", None),
    "pen": ("pen_width", (MIN_PEN_WIDTH, MAX_PEN_WIDTH)),
    "x": ("x_column", _INDEX_RANGE),
    "y": ("y_column", _INDEX_RANGE),
    "map": ("show_regions", None),
    "zoom": ("zoom_to_neighbors", None),
    "follow": ("follow_pointer", None),
    "divider": ("input_fraction", (0.2, 0.8)),
    "flat": ("show_tsne", None),
    "accuracy.beside_map": ("evaluation.show_input", None),
    "accuracy.chart": ("evaluation.chart", None),
    "accuracy.asked": ("evaluation.stage", None),
    "accuracy.large_k": ("evaluation.include_large_k", None),
    "accuracy.show_split": ("evaluation.show_split", None),
    "accuracy.seed": ("evaluation.seed", (0, MAX_SPLIT_SEED)),
    "accuracy.split_chosen": ("evaluation.has_custom_split", None),
    "accuracy.method": ("evaluation.method", None),
    "accuracy.folds": ("evaluation.fold_count", (2, MAX_FOLDS)),
    "accuracy.percent": ("evaluation.holdout_percent", (1, MAX_HOLDOUT_PERCENT)),
    "accuracy.in_order": ("evaluation.in_order", None),
    "plot.x_column": ("plot.x_column", _INDEX_RANGE),
    "plot.y_column": ("plot.y_column", _INDEX_RANGE),
    "plot.x": ("plot.center_x", _COORDINATE_RANGE),
    "plot.y": ("plot.center_y", _COORDINATE_RANGE),
    "plot.width": ("plot.width", _EXTENT_RANGE),
    "plot.height": ("plot.height", _EXTENT_RANGE),
    "table.noise_tools": ("table.show_noise_tools", None),
    "table.noise_columns": ("table.noise_column_count", (0, MAX_NOISE_COLUMNS)),
    "playground.sampling.size": ("playground.sampling.size", (MIN_POINTS, MAX_POINTS)),
    "playground.sampling.noise": ("playground.sampling.noise", (0.0, sys.float_info.max)),
    "playground.sampling.seed": ("playground.sampling.seed", (0, MAX_SAMPLING_SEED)),
    "playground.bayes": ("playground.show_bayes_boundary", None),
    "playground.fresh_samples": ("playground.show_resamples", None),
    "playground.thinning": ("playground.selection_method", None),
    "playground.thinning_step": ("playground.selection_step", (0, MAX_POINTS)),
}


def serialize_view(view: ViewState) -> dict[str, Any]:
    """Return `view` as a flat JSON object, without the fields that are None."""
    values = {key: attrgetter(path)(view) for key, (path, _) in _FIELDS.items()}
    return {key: value for key, value in values.items() if value is not None}


def deserialize_view(stored: Mapping[str, object], default: ViewState) -> ViewState:
    """Return `default` updated with each value of `stored` that has a valid type and range."""
    view = default
    for key in stored.keys() & _FIELDS.keys():
        path, value_range = _FIELDS[key]
        value = convert_or_default(stored[key], attrgetter(path)(default), value_range)
        view = _replace_nested(view, path, value)
    return view


def convert_or_default[Value](
    value: object, default: Value, value_range: tuple[float, float] | None = None
) -> Value:
    """Convert a JSON value to the type of `default` or of `value_range`, else return `default`."""
    value_type: Any = type(default)
    if value_range is not None:
        low, high = value_range
        value_type = Annotated[type(low), msgspec.Meta(ge=low, le=high)]
    try:
        return cast(Value, msgspec.convert(value, value_type))
    except msgspec.ValidationError:
        return default


def _replace_nested(record: Any, path: str, value: object) -> Any:
    name, _, subpath = path.partition(".")
    if subpath:
        value = _replace_nested(getattr(record, name), subpath, value)
    return replace(record, **{name: value})
