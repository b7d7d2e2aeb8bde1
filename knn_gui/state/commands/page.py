"""Commands on a page's parameters, view state and query."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Query
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.i18n import tr_noop
from knn_gui.state.commands import define_command
from knn_gui.state.page import PageState


@define_command()
def update_params(state: PageState, /, **changes: Any) -> PageState:
    return state.with_changes(params=replace(state.params, **changes))


@define_command()
def update_view(state: PageState, section: str | None = None, /, **changes: Any) -> PageState:
    """Change fields of the view state or, with `section`, of the record in that field."""
    if section is not None:
        changes = {section: replace(getattr(state.view, section), **changes)}
    return state.with_changes(view=replace(state.view, **changes))


@define_command()
def set_query(state: PageState, query: Query | None) -> PageState:
    return replace(state, query=query)


@define_command(tr_noop("Draw"))
def draw_bitmap(state: PageState, packed_bitmap: Array) -> PageState:
    return replace(state, query=Query(packed_bitmap))


@define_command(tr_noop("Move query"))
def move_query(state: PageState, values: Array) -> PageState:
    return replace(state, query=Query(values))


@define_command(tr_noop("Set query"))
def load_query(state: PageState, query: Query) -> PageState:
    """Set `query`. Values beyond the dataset's columns become its noise."""
    column_count = len(state.dataset.columns)
    if 0 < column_count < len(query.values):
        values, noise = np.split(query.values, [column_count])
        query = replace(query, values=values, noise=tuple(noise.tolist()))
    return replace(state, query=query)


@define_command()
def exclude_example(state: PageState, index: int) -> PageState:
    query = state.query
    if query is None or index >= len(state.dataset):
        return state
    return replace(state, query=replace(query, excluded=(*query.excluded, index)))


@define_command()
def clear_exclusions(state: PageState) -> PageState:
    """Restore the excluded and held-out examples. If none is excluded, end prototype selection."""
    if state.query is None:
        return state
    if not state.query.excluded:
        state = update_view("playground", selection_method=SelectionMethod.NONE).apply(state)
    return replace(state, query=state.query and replace(state.query, excluded=(), held_out=()))


@define_command(tr_noop("Select prototypes"))
def start_prototype_selection(state: PageState, method: SelectionMethod) -> PageState:
    if method is SelectionMethod.HART:
        state = update_params(k=1).apply(state)
    return update_view("playground", selection_method=method, selection_step=0).apply(state)
