"""Loading of the book's datasets, configured so that the evaluation reproduces its results."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.engine.document import Document
from knn_gui.i18n import tr
from knn_gui.io.book_download import DownloadError
from knn_gui.state.page import PageName
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.window.opener import OpenController
from knn_gui.ui.window.saver import SaveController


class BookDataLoader(QObject):
    def __init__(
        self,
        window: QWidget,
        document: Document,
        messages: NotificationBar,
        saver: SaveController,
        opener: OpenController,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._messages = messages
        self._saver = saver
        self._opener = opener
        document.loader.download_runner.finished.connect(self._on_download_finished)
        document.loader.download_runner.failed.connect(self._on_download_failed)

    def load_book_data(self) -> None:
        self._messages.show_toast(tr("Getting the book's data…"))
        self._document.loader.download_book()

    def _on_download_finished(self, result: list[Dataset] | Path) -> None:
        if isinstance(result, Path):
            self._opener.open_path(result)
        else:
            open_datasets = partial(
                self._saver.confirm_discard_changes,
                partial(self._open_datasets, result),
                PageName.TABLE,
            )
            self._saver.confirm_discard_changes(open_datasets, PageName.DIGITS)

    def _open_datasets(self, datasets: list[Dataset]) -> None:
        for dataset in datasets:
            self._document.open_book_dataset(dataset)
        text = tr("The book's data is open, with the book's settings. Accuracy repeats its tests.")
        self._messages.show_banner(text)

    def _on_download_failed(self, error: Exception) -> None:
        if isinstance(error, DownloadError):
            self._messages.show_banner(
                str(error), {tr("Open a local copy…"): self._choose_local_copy}, "error"
            )
        else:
            self._messages.show_error(error)

    def _choose_local_copy(self) -> None:
        title = tr("Choose digits.zip or datingTestSet.txt")
        dialogs.prompt_open_path(self._window, title, self._document.loader.import_book_files)
