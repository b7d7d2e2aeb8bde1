"""Opening of chosen, dropped and pasted data. A failed load leaves the document unchanged."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QFileInfo, QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import Dataset, Query
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine import loading
from knn_gui.engine.autosave import AutosaveFile
from knn_gui.engine.document import Document
from knn_gui.engine.lesson_file import LessonFile
from knn_gui.engine.loading import OpenResult
from knn_gui.engine.preferences import Preferences
from knn_gui.engine.tasks import Task
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.io.images.image_files import decode_image_bitmap
from knn_gui.io.load_results import LoadedDataset, LoadedQueries
from knn_gui.io.tables.builtin import BUILTIN_TABLES, read_builtin_table
from knn_gui.io.tables.options import LoadedTable, TableError, TableOptions
from knn_gui.io.tables.table import TableQueries
from knn_gui.state.commands.page import load_query
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PAGE_BY_DATASET_TYPE, PageName
from knn_gui.ui.pages import BUILTIN_PAGES
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.images import encode_png
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.window.saver import SaveController
lazy from knn_gui.ui.pages.table.import_dialog import ImportDialog
lazy from knn_gui.ui.pages.table.predictions_dialog import PredictionsDialog


class OpenController(QObject):
    def __init__(
        self,
        window: QWidget,
        document: Document,
        messages: NotificationBar,
        saver: SaveController,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._messages = messages
        self._saver = saver
        self._preferences = preferences
        self._reopened_table: Dataset | None = None  # if the latest task is for `edit_columns`
        self._opened_banner_text: str | None = None
        for controller in document.controllers.values():
            controller.dataset_opened.connect(self._hide_opened_banner)
        document.loader.runner.finished.connect(self._on_load_finished)
        document.loader.runner.failed.connect(messages.show_error)

    def choose_file(self, select_directory: bool = False) -> None:
        dialogs.prompt_open_path(self._window, tr("Open"), self.open_path, select_directory)

    def open_path(self, path: Path) -> None:
        # Wait for any running save, which may be writing `path`.
        self._document.save_runner.call_when_idle(
            partial(self._submit_task, partial(loading.open_file, path))
        )

    def prompt_recovery(self) -> None:
        """Offer to restore or discard the newest orphaned autosave file, if there is one."""
        for autosave_file in self._document.autosave.orphaned_files[:1]:
            actions = {
                tr("Restore"): partial(self.open_path, autosave_file.path),
                tr("Discard"): partial(self._discard_autosave, autosave_file),
            }
            text = tr("knn-gui was not closed properly. Your unsaved work from {time} was kept.")
            self._messages.show_banner(
                text.format(time=_format_modified_time(autosave_file.path)),
                actions,
                persistent=True,
            )

    def open_builtin(self, name: str) -> None:
        if name in BUILTIN_TABLES:
            read = partial(read_builtin_table, name)
            self._submit_task(partial(loading.read_content, read, TableOptions(), None))
        else:
            page = BUILTIN_PAGES[name]
            self._saver.confirm_discard_changes(partial(self._open_builtin, page), page)

    def paste_clipboard(self) -> None:
        self.open_mime_data(QGuiApplication.clipboard().mimeData() or QMimeData())

    def open_mime_data(self, mime_data: QMimeData) -> None:
        """Open dropped or pasted content: the first file, else text, else an image."""
        files = [Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()]
        # Spreadsheets add an image to copied cells, and browsers add a URL to a copied image.
        is_image_url = mime_data.hasUrls() and mime_data.hasImage()
        if files:
            self.open_path(files[0])
            if len(files) > 1:
                self._messages.show_toast(tr("Only the first of the files is opened."))
        elif mime_data.text().strip() and not is_image_url:
            rows_task = partial(
                loading.open_pasted_rows, mime_data.text(), self._document.table.dataset
            )
            is_table_active = self._document.active_page is PageName.TABLE
            self._submit_task(
                rows_task
                if is_table_active
                else partial(loading.open_pasted_text, mime_data.text())
            )
        elif mime_data.hasImage():
            self._submit_task(partial(_read_image, QImage(mime_data.imageData())))
        else:
            self._messages.show_toast(tr("There is nothing to paste."))

    def choose_query_file(self) -> None:
        dialogs.prompt_open_path(self._window, tr("Classify a table"), self.classify_file)

    def classify_file(self, path: Path) -> None:
        self._document.activate_page(PageName.TABLE)
        dataset = self._document.table.dataset

        self._submit_task(partial(loading.open_query_file, path, dataset))

    def edit_columns(self) -> None:
        """Open the import dialog on the table, with its edits and, if found, its source file."""
        dataset = self._document.table.dataset
        lesson_path = self._document.file.location
        search_paths = self._preferences.get_recent_files()
        if lesson_path is not None:
            search_paths.append(lesson_path.parent)
        self._submit_task(partial(loading.reopen_table, dataset, search_paths), dataset)

    def _submit_task(self, task: Task, reopened_table: Dataset | None = None) -> None:
        self._reopened_table = reopened_table
        self._document.loader.runner.submit(task)

    def _on_load_finished(self, open_result: OpenResult | LoadedQueries) -> None:
        if isinstance(open_result, LoadedQueries):
            self._set_query_bitmap(open_result.values[0])
            return
        content = open_result.content
        if isinstance(content, TableQueries):
            self._show_predictions(content, open_result)
        elif isinstance(content, LoadedQueries):
            self._set_query_bitmap(content.values[0])
            self._add_recent_file(open_result)
        elif isinstance(content, Lesson):
            self._saver.confirm_discard_changes(partial(self._open_lesson, content, open_result))
        elif isinstance(content, TableError) and not (content.preview.rows or open_result.path):
            self._messages.show_error(content)
        elif isinstance(content, TableError) or self._needs_preview(content):
            dialog = ImportDialog(self._window, self._document.loader, open_result)
            dialog.table_chosen.connect(
                partial(self._confirm_open_dataset, source=self._reopened_table)
            )
            dialogs.open_dialog(dialog)
        else:
            self._confirm_open_dataset(open_result)

    def _needs_preview(self, loaded: LoadedDataset) -> bool:
        if not isinstance(loaded, LoadedTable):
            return False
        is_book_table = (
            loaded.dataset.columns == DATING_COLUMNS and not loaded.preview.merge_suggestions
        )
        return self._reopened_table is not None or not (is_book_table or loaded.dataset.builtin)

    def _confirm_open_dataset(self, open_result: OpenResult, source: Dataset | None = None) -> None:
        """Open the dataset. One that was derived from the displayed `source` has its edits."""
        loaded = open_result.content
        if not isinstance(loaded, LoadedDataset) or loaded.dataset is source:
            return
        if source is self._document.table.dataset:
            self._document.table.open_dataset(loaded.dataset)
            self._document.activate_page(PageName.TABLE)
            self._report_opened(loaded)
        else:
            self._saver.confirm_discard_changes(
                partial(self._open_dataset, loaded, open_result),
                PAGE_BY_DATASET_TYPE[loaded.dataset.dataset_type],
            )

    def _open_dataset(self, loaded: LoadedDataset, open_result: OpenResult) -> None:
        self._document.open_dataset(loaded.dataset)
        self._report_opened(loaded)
        self._add_recent_file(open_result)

    def _report_opened(self, loaded: LoadedDataset) -> None:
        dataset = loaded.dataset
        actions = {}
        if isinstance(loaded, LoadedTable):
            actions[tr("Columns…")] = self.edit_columns
        text = tr(
            "Opened {name}: {examples}.",
            name=dataset.name,
            examples=formatting.format_example_count(len(dataset)),
        )
        self._messages.show_banner("\n".join([text, *loaded.notices]), actions)
        self._opened_banner_text = self._messages.label.text()

    def _hide_opened_banner(self) -> None:
        """Hide the banner of `_report_opened` once another dataset or scene is displayed."""
        is_active_page = self.sender() is self._document.controller
        if is_active_page and self._messages.label.text() == self._opened_banner_text:
            self._messages.hide()

    def _open_builtin(self, page: PageName) -> None:
        self._messages.hide()
        self._document.open_builtin(page)

    def _open_lesson(self, lesson: Lesson, open_result: OpenResult) -> None:
        self._messages.hide()
        document = self._document
        autosave_files = {
            autosave_file.path: autosave_file for autosave_file in document.autosave.orphaned_files
        }
        if open_result.path in autosave_files:  # a recovered lesson has no path until it is saved
            document.open_lesson(lesson, LessonFile())
            document.autosave.attach_file(autosave_files[open_result.path])
        else:
            document.open_lesson(
                lesson, LessonFile(open_result.path, open_result.signature, lesson)
            )
            self._add_recent_file(open_result)

    def _discard_autosave(self, autosave_file: AutosaveFile) -> None:
        self._document.autosave.discard_file(autosave_file)
        self.prompt_recovery()

    def _set_query_bitmap(self, packed: Array) -> None:
        self._document.activate_page(PageName.DIGITS)
        self._document.digits.execute(load_query(Query(packed)))

    def _show_predictions(self, queries: TableQueries, open_result: OpenResult) -> None:
        table = self._document.table
        if queries.values.shape[1] != len(table.dataset.columns) or not len(table.dataset):
            return
        if len(queries.values) == 1 and open_result.path is None:
            table.execute(load_query(Query(queries.values[0])))
            self._messages.show_toast(formatting.join_sentences(queries.notices))
            return
        open_as_dataset = partial(
            self._submit_task,
            partial(
                loading.read_content, open_result.reader, open_result.options, open_result.path
            ),
        )
        dialogs.open_dialog(
            PredictionsDialog(self._window, self._document, queries, open_as_dataset)
        )

    def _add_recent_file(self, open_result: OpenResult) -> None:
        if open_result.path is not None:
            self._preferences.add_recent_file(open_result.path)


def _format_modified_time(path: Path) -> str:
    return QFileInfo(path).lastModified().toString("yyyy-MM-dd HH:mm")


def _read_image(image: QImage, progress: ProgressCallback) -> LoadedQueries:
    """Convert a pasted `image` to a bitmap query. Runs on a worker thread."""
    bitmap = decode_image_bitmap(encode_png(image), tr("Pasted picture"))
    return LoadedQueries(pack_bitmaps(bitmap[np.newaxis]))
