"""The page for tabular data, whose query is a form. It starts with the dating dataset."""

from functools import partial
from typing import cast

from knn_gui.engine.pages.table import TableController
from knn_gui.ui.pages.page import Page, PageContext
from knn_gui.ui.pages.table.input import TableInput
from knn_gui.ui.panels.data.rows import RowTablePanel


def create_page(context: PageContext) -> Page:
    controller = cast(TableController, context.evaluation.controller)
    table_input = TableInput(controller)
    return Page(
        context.evaluation,
        table_input,
        table_input.extra_controls,
        partial(RowTablePanel, controller),
    )
