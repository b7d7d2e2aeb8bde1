"""The menu bar. Each menu except Help is built in its own module."""

from functools import partial

from knn_gui.i18n import tr
from knn_gui.ui.course.glossary import show_glossary
from knn_gui.ui.window import about
from knn_gui.ui.window.menus import edit, file, lesson, view
from knn_gui.ui.window.menus.bar import MenuBar, MenuContext


def create_menu_bar(context: MenuContext) -> MenuBar:
    bar = MenuBar(context)
    file.populate_menu(bar, bar.addMenu(tr("&File")))
    edit.populate_menu(bar, bar.addMenu(tr("&Edit")))
    view.populate_menu(bar, bar.addMenu(tr("&View")))
    lesson.populate_menu(bar, bar.addMenu(tr("&Lesson")))
    menu = bar.addMenu(tr("&Help"))
    bar.add_action(menu, tr("Learn kNN…"), context.course.choose_chapter)
    if context.course.document is not None:
        bar.add_action(menu, tr("Leave the course"), context.course.request_close)
    bar.add_action(menu, tr("Glossary"), partial(show_glossary, context.window))
    menu.addSeparator()
    bar.add_action(
        menu, tr("Keyboard"), partial(about.show_shortcuts_dialog, context.window), "F1", "Ctrl+/"
    )
    bar.add_action(menu, tr("About knn-gui"), partial(about.show_about_dialog, context.window))
    return bar
