"""The page tabs, with the active page's settings bar. Pages are created on first activation."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton, QTabWidget

from knn_gui.engine.document import Document
from knn_gui.i18n import tr
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.state.page import PageName
from knn_gui.ui.course.introduction import IntroductionBar, Link
from knn_gui.ui.pages import PAGES, create_page
from knn_gui.ui.pages.page import Page, PageContext
from knn_gui.ui.theme import MARGIN
from knn_gui.ui.widgets.containers import LayoutBoundary
from knn_gui.ui.widgets.controls import create_column, create_frame, create_row, escape_mnemonics
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.window.settings_bar import SettingsBar

_PAGE_ORDER = list(PAGES)
_MAX_TITLE_LENGTH = 12  # characters


class PageTabs(QTabWidget):
    def __init__(
        self,
        document: Document,
        messages: NotificationBar,
        create_context: Callable[[PageName], PageContext],
        buttons: list[QPushButton],
        link: Link | None,
    ) -> None:
        """Put `buttons` next to the settings bar, and `link` next to each page's introduction."""
        super().__init__()
        self._link = link
        self.setObjectName("workspaces")
        self._document = document
        self._messages = messages
        self._create_context = create_context
        self.pages: dict[PageName, Page] = {}
        self.settings_bars: dict[PageName, SettingsBar] = {}
        self.introductions: dict[PageName, IntroductionBar] = {}
        self._display_mode = False, True  # (presenting, show_tools)
        self._containers = {name: LayoutBoundary() for name in _PAGE_ORDER}
        for name, container in self._containers.items():
            self.addTab(container, tr(PAGES[name].title))
        self._settings_layout = create_row()
        corner_layout = create_row(self._settings_layout, *buttons)
        corner_layout.setContentsMargins(0, 0, MARGIN, 0)
        self.setCornerWidget(create_frame(corner_layout))
        self.tabBar().setAccessibleName(tr("Pages"))
        self.tabBar().setUsesScrollButtons(False)
        self._update_table_title()
        document.table.dataset_changed.connect(self._update_table_title)
        document.active_page_changed.connect(self._show_active_page)
        document.navigated.connect(self._focus_page)
        self._show_active_page()
        self.currentChanged.connect(self._on_tab_changed)

    @property
    def current_page(self) -> Page:
        return self.pages[self._document.active_page]

    def set_display_mode(self, presenting: bool, show_tools: bool) -> None:
        self._display_mode = presenting, show_tools
        for name, page in self.pages.items():
            page.set_display_mode(presenting, show_tools)
            self.introductions[name].setVisible(not presenting)

    def _focus_page(self) -> None:
        if not self.tabBar().hasFocus():
            self.current_page.set_default_focus()

    def _on_tab_changed(self, index: int) -> None:
        self._messages.dismiss_transient()
        if _PAGE_ORDER[index] is not self._document.active_page:
            self._document.activate_page(_PAGE_ORDER[index])

    def _show_active_page(self) -> None:
        active_page = self._document.active_page
        if active_page not in self.pages:
            self.pages[active_page] = create_page(active_page, self._create_context(active_page))
            self.settings_bars[active_page] = SettingsBar(self.pages[active_page])
            self.introductions[active_page] = IntroductionBar(self._document.controller, self._link)
            content = create_frame(
                create_column(self.introductions[active_page], (self.pages[active_page], 1), gap=0)
            )
            # Only after parenting: a widget without a parent would show as a top-level window.
            self.set_display_mode(*self._display_mode)
            self._containers[active_page].set_content(content)
            self._settings_layout.addWidget(self.settings_bars[active_page])
        for name, bar in self.settings_bars.items():
            bar.setVisible(name is active_page)
        self.setCurrentIndex(_PAGE_ORDER.index(active_page))
        self._focus_page()

    def _update_table_title(self) -> None:
        table = self._document.table
        name = table.dataset.name.rsplit(".", 1)[0] or table.dataset.name
        name = name if len(name) <= _MAX_TITLE_LENGTH else name[: _MAX_TITLE_LENGTH - 1] + "…"
        is_dating = not table.has_data or table.dataset.columns == DATING_COLUMNS
        self.setTabText(
            _PAGE_ORDER.index(PageName.TABLE), tr("Dating") if is_dating else escape_mnemonics(name)
        )
