"""Axis labels, legend entries and caption notes for an exported scatter plot."""

import numpy as np

from knn_gui.core.datasets.dataset import Column, Dataset, Task
from knn_gui.core.inspection.scatter_points import MAX_PLOTTED_POINTS
from knn_gui.engine.request import PageResult
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.class_styles import ClassStyle, get_value_style
from knn_gui.ui.plots import markers
from knn_gui.ui.plots.figure import FigureLabels
from knn_gui.ui.plots.legend import LegendEntry


def create_figure_labels(
    result: PageResult, axis_columns: tuple[Column, Column], has_regions: bool, is_hidden: bool
) -> FigureLabels:
    """`is_hidden` omits the notes that depend on the prediction."""
    request = result.request
    notes = []
    dataset = request.dataset
    columns = request.dataset.columns
    legend = [LegendEntry(style.name, style) for style in _get_legend_styles(dataset)]
    if request.query is not None:
        legend.append(LegendEntry(tr("Query"), markers.draw_query))
    hidden_columns = result.points.hidden_columns if result.points else ()
    if result.query_result and hidden_columns:
        names = {
            column_index: formatting.get_short_column_name(columns[column_index])
            for column_index in hidden_columns
        }
        if not is_hidden:
            names_text = formatting.format_name_list(names.values())
            notes.append(tr("Faint dots differ most in {columns}.", columns=names_text))
        if has_regions:
            query = result.query_result.query
            values = (
                f"{names[index]} = {formatting.format_cell(columns[index], query[index])}"
                for index in hidden_columns
            )
            notes.append(
                tr("The map is the slice at {values}.", values=formatting.format_name_list(values))
            )
    if has_regions and dataset.classes:
        notes.append(tr("Fainter means a closer vote; hatching marks a tie."))
    if len(dataset) > MAX_PLOTTED_POINTS:
        notes.append(tr("{count} of the dots are shown.", count=f"{MAX_PLOTTED_POINTS:,}"))
    x, y = map(formatting.get_column_name, axis_columns)
    return FigureLabels(x, y, tuple(legend), " ".join(notes))


def _get_legend_styles(dataset: Dataset) -> list[ClassStyle]:
    """Return the styles of the non-empty classes, or of up to 5 target values, descending."""
    if dataset.task is Task.REGRESSION:
        low, high = dataset.target_range
        return [
            get_value_style(dataset, value) for value in np.unique(np.linspace(low, high, 5))[::-1]
        ]
    return [
        get_value_style(dataset, value)
        for value in np.flatnonzero(dataset.count_classes()).tolist()
    ]
