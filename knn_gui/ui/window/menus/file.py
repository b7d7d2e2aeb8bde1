"""The File menu."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.widgets.controls import escape_mnemonics
from knn_gui.ui.window.menus.bar import MenuBar, StandardKey


def populate_menu(bar: MenuBar, menu: QMenu) -> None:
    context = bar.context
    document = bar.context.document
    opener = context.opener
    exporter = context.exporter
    bar.add_action(menu, tr("Open…"), opener.choose_file, StandardKey.Open)
    bar.add_action(
        menu, tr("Open folder…"), partial(opener.choose_file, select_directory=True), "Ctrl+Shift+O"
    )
    bar.add_dynamic_menu(menu, tr("Open recent"), partial(_populate_recent_menu, bar))
    orphaned_files = document.autosave.orphaned_files
    bar.add_action(
        menu,
        tr("Recover unsaved work…"),
        opener.prompt_recovery,
        enabled_when=lambda: orphaned_files,
    )
    builtin_menu = menu.addMenu(tr("Built-in data"))
    for name, text in formatting.BUILTIN_DATASET_NAMES.items():
        bar.add_action(builtin_menu, tr(text), partial(opener.open_builtin, name))
    bar.add_action(menu, tr("The book's own data (download)"), context.book_loader.load_book_data)
    menu.addSeparator()
    bar.add_action(
        menu, tr("Columns…"), opener.edit_columns, enabled_when=lambda: len(document.table.dataset)
    )
    bar.add_action(menu, tr("Classify a table…"), opener.choose_query_file)
    menu.addSeparator()
    bar.add_action(menu, tr("Save lesson"), context.saver.save_lesson, StandardKey.Save)
    bar.add_action(menu, tr("Save lesson as…"), context.saver.save_lesson_as, "Ctrl+Shift+S")
    bar.add_dynamic_menu(
        menu, tr("Save picture of"), partial(bar.populate_image_menu, exporter.export_image)
    )
    export_menu = menu.addMenu(tr("Export"))

    def has_evaluation_result() -> bool:
        return document.evaluations[document.active_page].result is not None

    for text, slot, enabled_when in (
        (tr("Report as HTML…"), exporter.export_report, has_evaluation_result),
        (
            tr("Neighbors as CSV…"),
            exporter.export_neighbors,
            lambda: document.controller.query_result,
        ),
        (tr("Error for each k as CSV…"), exporter.export_error_curve, has_evaluation_result),
        (
            tr("Confusion matrix or predictions as CSV…"),
            exporter.export_confusion_matrix,
            has_evaluation_result,
        ),
        (tr("The grid as text or PNG…"), exporter.export_bitmap, lambda: document.digits.query),
        (
            tr("Taught examples…"),
            exporter.export_taught_examples,
            lambda: np.any(document.digits.dataset.get_source_mask(TAUGHT_SOURCE)),
        ),
        (
            tr("The table as CSV…"),
            exporter.export_table,
            lambda: document.controller.dataset.columns,
        ),
        (
            tr("Data and split, in the book's formats…"),
            exporter.export_split,
            lambda: len(document.controller.dataset),
        ),
    ):
        bar.add_action(export_menu, text, slot, enabled_when=enabled_when)
    menu.addSeparator()
    bar.add_action(menu, tr("Quit"), context.window.close, "Ctrl+Q")


def _populate_recent_menu(bar: MenuBar, menu: QMenu) -> None:
    preferences = bar.context.preferences
    for path in preferences.get_recent_files():
        bar.add_action(
            menu, escape_mnemonics(str(path)), partial(bar.context.opener.open_path, path)
        )
    menu.addSeparator()
    bar.add_action(menu, tr("Clear the list"), preferences.clear_recent_files)
