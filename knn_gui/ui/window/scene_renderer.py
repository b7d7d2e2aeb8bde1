"""Offscreen rendering of scenes, for thumbnails and handouts."""

from collections.abc import Callable, Generator

from PySide6.QtCore import QAbstractAnimation, QPoint, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractScrollArea, QPushButton, QWidget

from knn_gui.engine.document import Document
from knn_gui.io import formatting
from knn_gui.state.page import PageName, PageState
from knn_gui.ui.pages import create_page
from knn_gui.ui.pages.page import Page, PageContext
from knn_gui.ui.theme import apply_print_theme, build_style_sheet, get_theme, set_style_sheet
from knn_gui.ui.widgets.images import render_widget
from knn_gui.ui.widgets.notifications import NotificationBar

PAGE_SIZE_EM = (84, 46)

_PRINT_PIXEL_RATIO = 3  # image pixels per logical pixel of the output


def format_state_caption(state: PageState) -> str:
    """Return the caption of a figure or handout page: k, example count and parameters."""
    dataset = state.dataset
    params = state.effective_params
    parts = formatting.format_example_count(len(dataset)), formatting.format_params(dataset, params)
    return " · ".join([f"k = {params.k}", *parts])


def draw_page(painter: QPainter, rect: QRectF, page: QWidget) -> None:
    """Draw `page` scaled to fit `rect`, aligned to its top center.

    Call only once per page, since this hides the page's scroll areas.
    """
    size = QSizeF(page.size()).scaled(rect.size(), Qt.AspectRatioMode.KeepAspectRatio)
    painter.save()
    painter.translate(rect.center().x() - size.width() / 2, rect.top())
    painter.scale(size.width() / page.width(), size.height() / page.height())
    pixel_ratio = max(1, _PRINT_PIXEL_RATIO * size.width() / page.width())
    # PDF output does not clip a widget to its parent, so draw scroll areas as images.
    images = []
    for area in filter(QWidget.isVisible, page.findChildren(QAbstractScrollArea)):
        images.append((area.mapTo(page, QPoint()), render_widget(area, pixel_ratio)))
        _hide_retaining_size(area)
    page.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
    for top_left, image in images:
        painter.drawImage(top_left, image)
    painter.restore()


def _hide_retaining_size(widget: QWidget) -> None:
    """Hide `widget` without changing the layout. A resize would recompute the decision regions."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(widget.isVisible())
    widget.setSizePolicy(policy)
    widget.hide()


def render_page(
    document: Document,
    messages: NotificationBar,
    page_name: PageName,
    state: PageState,
    paint: Callable[[Page], object],
) -> Generator[None]:
    """Load `state` on an offscreen page, and yield until it has all its results.

    Then call `paint` under the print theme.
    """
    evaluation = document.create_detached_page(page_name, state)
    store = evaluation.controller.store
    page = create_page(page_name, PageContext(evaluation, messages, lambda _: None, lambda: None))
    try:
        page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        page.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        set_style_sheet(page, build_style_sheet(get_theme()))
        page.set_display_mode(is_presenting=False, show_tools=False)
        page.footer.hide()
        page.setFixedSize(*map(get_theme().em, PAGE_SIZE_EM))
        page.show()
        idle_count = 0
        while idle_count < 2:  # one more step, for the last result to be laid out
            yield
            idle_count = 0 if page.busy or store.tasks.busy else idle_count + 1
        _paint_for_print(page, paint)
    finally:
        page.hide()
        store.close()
        page.deleteLater()
        store.deleteLater()


def _paint_for_print(page: Page, paint: Callable[[Page], object]) -> None:
    with apply_print_theme():
        page.setStyleSheet(build_style_sheet(get_theme()))
        for animation in page.findChildren(QAbstractAnimation):
            animation.stop()
        for button in page.findChildren(QPushButton):
            _hide_retaining_size(button)
        paint(page)
