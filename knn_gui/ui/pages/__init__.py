"""The page registry. Each page is a subpackage with a `create_page` and an entry in `PAGES`."""

from importlib import import_module
from typing import NamedTuple

from knn_gui.i18n import tr_noop
from knn_gui.state.page import PageName
from knn_gui.ui.pages.page import Page, PageContext


class PageEntry(NamedTuple):
    title: str
    builtin_dataset: str  # name of the initial dataset


# In tab order. Each key is also the name of a subpackage, which is imported on first use.
PAGES = {
    PageName.DIGITS: PageEntry(tr_noop("Digits"), "digits"),
    PageName.TABLE: PageEntry(tr_noop("Dating"), "dating"),
    PageName.PLAYGROUND: PageEntry(tr_noop("Playground"), "toy"),
}
BUILTIN_PAGES = {entry.builtin_dataset: name for name, entry in PAGES.items()}


def create_page(name: PageName, context: PageContext) -> Page:
    page: Page = import_module(f"{__name__}.{name}").create_page(context)
    return page
