"""The Digits page, whose query is a drawn bitmap."""

from functools import partial
from typing import cast

from knn_gui.engine.pages.digits import DigitsController
from knn_gui.state.view import PanelName
from knn_gui.ui.pages.digits.input import DigitInput
from knn_gui.ui.pages.page import Page, PageContext
from knn_gui.ui.panels.data.gallery import GalleryPanel


def create_page(context: PageContext) -> Page:
    controller = cast(DigitsController, context.evaluation.controller)
    digit_input = DigitInput(controller, context.notifications)
    create_gallery = partial(GalleryPanel, controller, context.notifications, context.export_taught)
    page = Page(context.evaluation, digit_input, digit_input.extra_controls, create_gallery)

    def show_taught() -> None:
        page.show_panel(PanelName.DATA)
        cast(GalleryPanel, page.panels[PanelName.DATA]).show_taught()

    digit_input.taught_requested.connect(show_taught)
    return page
