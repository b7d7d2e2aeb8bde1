"""The View menu."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QMenu

from knn_gui.engine.preferences import SYSTEM_DEFAULT
from knn_gui.i18n import LANGUAGES, tr
from knn_gui.state.view import PanelName
from knn_gui.ui.pages import PAGES
from knn_gui.ui.pages.page import PANEL_TEXTS
from knn_gui.ui.window.menus.bar import MenuBar


def populate_menu(bar: MenuBar, menu: QMenu) -> None:
    context = bar.context
    document = bar.context.document
    for shortcut_digit, (name, entry) in enumerate(PAGES.items(), start=1):
        bar.add_action(
            menu, tr(entry.title), partial(document.activate_page, name), f"Ctrl+{shortcut_digit}"
        )
    menu.addSeparator()
    for shortcut_digit, (panel, (text, _)) in enumerate(PANEL_TEXTS.items(), start=len(PAGES) + 1):
        bar.add_action(menu, tr(text), partial(_show_panel, bar, panel), f"Ctrl+{shortcut_digit}")
    menu.addSeparator()
    bar.add_action(menu, tr("Larger k"), partial(_increment_k, bar, 1), "Ctrl+]")
    bar.add_action(menu, tr("Smaller k"), partial(_increment_k, bar, -1), "Ctrl+[")
    bar.add_action(
        menu, tr("Ask the class, or reveal"), lambda: context.reveal_button.click(), "F2", "H"
    )
    bar.add_action(
        menu,
        tr("Presentation"),
        lambda: context.presentation_button.click(),
        "F5",
        "F11",
        "Ctrl+Shift+P",
    )
    bar.add_action(
        menu, tr("Tools in a presentation"), lambda: context.tools_button.click(), "F6", "T"
    )
    menu.addSeparator()
    themes = {SYSTEM_DEFAULT: tr("As the system"), "light": tr("Light"), "dark": tr("Dark")}
    bar.add_dynamic_menu(
        menu,
        tr("Theme"),
        partial(_populate_option_menu, bar, "theme", themes, context.appearance.set_theme),
    )
    languages = {SYSTEM_DEFAULT: tr("As the system"), **LANGUAGES}
    bar.add_dynamic_menu(
        menu,
        "Language / 语言",
        partial(_populate_option_menu, bar, "language", languages, context.set_language),
    )
    bar.add_action(menu, tr("Reset layout and settings"), context.reset_preferences)


def _populate_option_menu(
    bar: MenuBar,
    name: str,
    options: Mapping[str, str],
    on_selected: Callable[[str], None],
    menu: QMenu,
) -> None:
    for value, text in options.items():
        action = menu.addAction(text, partial(on_selected, value))
        action.setCheckable(True)
        action.setChecked(value == bar.context.preferences.get_option(name))


def _show_panel(bar: MenuBar, panel: PanelName) -> None:
    bar.context.tabs.current_page.show_panel(panel)


def _increment_k(bar: MenuBar, delta: int) -> None:
    k_spin_box = bar.context.tabs.settings_bars[bar.context.document.active_page].k_spin_box
    k_spin_box.setValue(k_spin_box.value() + delta)
