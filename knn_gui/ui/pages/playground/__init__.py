"""The Playground page, for editing a two-dimensional dataset with the mouse."""

from functools import partial
from typing import cast

from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.ui.pages.page import Page, PageContext
from knn_gui.ui.pages.playground.input import PlaygroundInput
from knn_gui.ui.panels.data.rows import RowTablePanel


def create_page(context: PageContext) -> Page:
    controller = cast(PlaygroundController, context.evaluation.controller)
    playground_input = PlaygroundInput(controller, context.replace_data)
    create_browser = partial(RowTablePanel, controller)
    return Page(
        context.evaluation,
        playground_input,
        playground_input.extra_controls,
        create_browser,
        with_sample_buttons=False,
    )
