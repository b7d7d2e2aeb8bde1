"""Notes below the scatter plot about the columns and points that it omits.

`hidden_columns` are the ascending indices of active columns that are not plotted. `names` are the
column names, excluding noise columns. `max_name_width` is the limit per name, in pixels.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from knn_gui.core.inspection.scatter_points import MAX_PLOTTED_POINTS
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.i18n import tr, trn
from knn_gui.io import formatting
from knn_gui.ui.widgets.painting import elide_name

_LISTED_NAME_LIMITS = (3, 2, 1)  # maximum names per note, from the longest variant to the shortest


def format_point_notes(
    hidden_columns: tuple[int, ...], names: Sequence[str], max_name_width: float
) -> list[str]:
    """Return variants of the note that lists `hidden_columns`, longest first."""
    column_lists = _format_column_lists(
        hidden_columns,
        len(names),
        lambda column_index: elide_name(names[column_index], names, max_name_width),
    )
    full_text = tr(
        "Not plotted, but counts: {columns}. Faint dots differ most there.", columns=column_lists[0]
    )
    short_texts = (
        tr("Faint dots differ most in {columns}.", columns=column_list)
        for column_list in column_lists
    )
    return [full_text, *short_texts, tr("Faint dots differ in other columns.")]


def format_region_notes(
    query_result: QueryResult,
    hidden_columns: tuple[int, ...],
    names: Sequence[str],
    max_name_width: float,
) -> list[str]:
    """Return variants of the note on the query's values in `hidden_columns`, longest first."""

    def format_assignment(column_index: int) -> str:
        column = query_result.dataset.columns[column_index]
        value = formatting.format_cell(column, query_result.query[column_index])
        if column.categories is not None:
            value = elide_name(value, column.categories, max_name_width)
        return f"{elide_name(names[column_index], names, max_name_width)} = {value}"

    column_lists = _format_column_lists(hidden_columns, len(names), format_assignment)
    full_texts = (
        tr("The map is the slice at {values}.", values=column_list) for column_list in column_lists
    )
    return [*full_texts, tr("The map is a slice through the query.")]


def format_sample_note(row_count: int) -> str:
    """Return the subsampling note if `row_count` exceeds `MAX_PLOTTED_POINTS`, else ""."""
    return (
        tr("{count} of the dots are shown.", count=f"{MAX_PLOTTED_POINTS:,}")
        if row_count > MAX_PLOTTED_POINTS
        else ""
    )


def _format_column_lists(
    column_indices: tuple[int, ...], first_noise_index: int, format_column: Callable[[int], str]
) -> list[str]:
    """Return one list text per `_LISTED_NAME_LIMITS` entry. Noise columns are only counted."""
    original_indices = column_indices[: bisect_left(column_indices, first_noise_index)]
    texts = [
        format_column(column_index) for column_index in original_indices[: _LISTED_NAME_LIMITS[0]]
    ]
    noise_count = len(column_indices) - len(original_indices)
    column_lists = []
    for limit in _LISTED_NAME_LIMITS:
        parts = texts[:limit]
        if len(original_indices) > limit:
            names = tr(", ").join(parts)
            remaining_count = len(column_indices) - limit
            parts = [tr("{names} and {count} more", names=names, count=remaining_count)]
        elif noise_count:
            parts.append(trn("{n} noise column", "{n} noise columns", noise_count))
        column_lists.append(tr(", ").join(parts))
    return column_lists
