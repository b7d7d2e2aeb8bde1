"""A menu button for choosing an existing class, a new class or a regression target value."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from knn_gui.core.datasets.dataset import Task
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.io.numbers import parse_number
from knn_gui.ui.class_styles import get_class_styles
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import create_button, escape_mnemonics

_MAX_MENU_CLASSES = 40


def create_label_button(
    text: str,
    tooltip: str,
    controller: PageController,
    on_selected: Callable[[str], object],
    extra_actions: Mapping[str, Callable[[], object]] | None = None,
) -> QPushButton:
    """Return a button whose menu passes the chosen label to `on_selected`.

    `extra_actions` maps menu text to callbacks. They are appended for classification only.
    """
    menu_button = create_button(text, tooltip=tooltip, role="menu")
    menu = QMenu(menu_button)

    def accept_label(entered_text: str) -> None:
        """Resolve `entered_text` to an existing label by display name, ignoring case.

        Labels of up to 2 characters must match exactly, so "a" and "A" stay distinct.
        """
        classes = controller.dataset.classes
        styled_labels = zip(get_class_styles(controller.dataset), classes, strict=True)
        labels_by_name = {
            style.name.casefold(): label for style, label in styled_labels if len(label) > 2
        }
        on_selected(
            entered_text
            if entered_text in classes
            else labels_by_name.get(entered_text.casefold(), entered_text)
        )

    def accept_number(entered_text: str) -> None:
        if number := parse_number(entered_text, controller.dataset.target_range):
            on_selected(repr(number.value))
        else:
            controller.toast_requested.emit(tr("“{text}” is not a number.", text=entered_text))

    def populate_menu() -> None:
        menu.clear()
        dataset = controller.dataset
        if dataset.task is Task.REGRESSION:
            prompt_value = partial(
                dialogs.prompt_text, menu_button, text, tr("Value:"), accept_number
            )
            menu.addAction(tr("A value…"), prompt_value)
            return
        for style, label in zip(
            get_class_styles(dataset), dataset.classes[:_MAX_MENU_CLASSES], strict=False
        ):
            menu.addAction(
                style.create_icon(), escape_mnemonics(style.name), partial(on_selected, label)
            )
        menu.addSeparator()
        prompt_label = partial(dialogs.prompt_text, menu_button, text, tr("Label:"), accept_label)
        menu.addAction(tr("Another label…"), prompt_label)
        for name, action in (extra_actions or {}).items():
            menu.addAction(name, action)

    menu.aboutToShow.connect(populate_menu)
    menu_button.setMenu(menu)
    return menu_button
