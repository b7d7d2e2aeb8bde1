"""Export of images, results and datasets to files and the clipboard."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from knn_gui.core.bitmap import format_bitmap, unpack_bitmaps
from knn_gui.core.datasets.dataset import TAUGHT_SOURCE
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.document import Document, Writer
from knn_gui.engine.tasks import CoroutineJob
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.io.atomic import atomic_write
from knn_gui.io.export import results
from knn_gui.io.images.writer import write_bitmap, write_bitmap_zip
from knn_gui.state.page import PageName, PageState
from knn_gui.ui.pages.page import Page
from knn_gui.ui.plots.figure import Figure
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.images import encode_png, render_widget
from knn_gui.ui.widgets.notifications import NotificationBar
from knn_gui.ui.widgets.painting import PaintedWidget
from knn_gui.ui.window.handout import HandoutWriter
from knn_gui.ui.window.scene_renderer import format_state_caption, render_page
lazy from knn_gui.io.export.html_report import write_report
lazy from knn_gui.io.export.split import export_split
lazy from knn_gui.io.export.tables import write_table
lazy from knn_gui.ui.panels.evaluation.report import build_report

_CSV_FORMATS = {"csv": "CSV"}
_ZIP_FORMATS = {"zip": "ZIP"}
_PDF_FORMATS = {"pdf": "PDF"}
_FIGURE_FORMATS = {"png": "PNG", "svg": "SVG", **_PDF_FORMATS}


def _capture_screenshot(view: QWidget) -> QImage:
    background = get_theme().colors.window if isinstance(view, Page) else None
    return render_widget(view, view.devicePixelRatioF(), background)


class Exporter(QObject):
    """The export actions of a document.

    Data and screenshots are captured before the file dialog opens. Figures and handouts are
    rendered after it closes.
    """

    def __init__(self, window: QWidget, document: Document, messages: NotificationBar) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._messages = messages
        document.export_blocked.connect(self._confirm_replace_source)
        document.export_runner.finished.connect(self._on_export_finished)
        document.export_runner.failed.connect(messages.show_error)

    def copy_image(self, view: QWidget) -> None:
        QGuiApplication.clipboard().setImage(_capture_screenshot(view))
        self._messages.show_toast(tr("The picture is copied."))

    def copy_bitmap(self) -> None:
        if query := self._document.digits.query:
            QGuiApplication.clipboard().setText(format_bitmap(unpack_bitmaps(query.values)))
            self._messages.show_toast(tr("The grid is copied, as the book's text."))

    def export_image(self, view: QWidget) -> None:
        """Export a `PaintedWidget` as a PNG, SVG or PDF figure, or any other `view` as a PNG."""
        if isinstance(view, PaintedWidget):
            self._prompt_job("figure", _FIGURE_FORMATS, partial(self._save_figure, view))
        else:
            self._prompt_export(
                "picture", {"png": "PNG"}, partial(_write_png, _capture_screenshot(view))
            )

    def render_page(
        self, page: PageName, state: PageState, paint: Callable[[Page], object]
    ) -> Generator[None]:
        return render_page(self._document, self._messages, page, state, paint)

    def export_handout(self) -> None:
        self._prompt_job("handout", _PDF_FORMATS, self._save_handout, tr_noop("Making the handout"))

    def export_bitmap(self) -> None:
        if query := self._document.digits.query:
            formats = {"txt": tr("The book's text"), "png": "PNG"}
            bitmap = unpack_bitmaps(query.values)
            self._prompt_export("digit", formats, lambda path, _: write_bitmap(path, bitmap))

    def export_taught_examples(self) -> None:
        dataset = self._document.digits.dataset
        taught_dataset = replace(
            dataset.take(np.flatnonzero(dataset.get_source_mask(TAUGHT_SOURCE))), test=None
        )
        self._prompt_export(
            "taught",
            _ZIP_FORMATS,
            lambda path, progress: write_bitmap_zip(path, taught_dataset, progress),
        )

    def export_neighbors(self) -> None:
        if query_result := self._document.controller.query_result:
            self._prompt_export(
                "neighbors",
                _CSV_FORMATS,
                lambda path, _: results.write_neighbors(path, query_result),
            )

    def export_error_curve(self) -> None:
        if result := self._document.evaluations[self._document.active_page].result:
            self._prompt_export(
                "accuracy", _CSV_FORMATS, lambda path, _: results.write_error_curve(path, result)
            )

    def export_confusion_matrix(self) -> None:
        evaluation = self._document.evaluations[self._document.active_page]
        if result := evaluation.result:
            k = result.fold_predictions.find_nearest_k(evaluation.controller.params.k)
            self._prompt_export(
                "confusion",
                _CSV_FORMATS,
                lambda path, _: results.write_confusion_matrix(path, result, k),
            )

    def export_report(self) -> None:
        evaluation = self._document.evaluations[self._document.active_page]
        if result := evaluation.result:
            report = build_report(evaluation, result)
            self._prompt_export(
                "report", {"html": "HTML"}, lambda path, _: write_report(path, report)
            )

    def export_table(self) -> None:
        dataset = self._document.controller.dataset
        self._prompt_export(
            "table", _CSV_FORMATS, lambda path, progress: write_table(path, dataset, progress)
        )

    def export_split(self) -> None:
        """Export the dataset, partitioned by the evaluation panel's split."""
        controller = self._document.controller
        dataset = controller.dataset
        split = replace(controller.state.split, excluded_columns=controller.params.excluded_columns)
        self._prompt_export(
            "dataset",
            _ZIP_FORMATS,
            lambda path, progress: export_split(path, dataset, split, progress),
        )

    def _save_figure(self, view: PaintedWidget, path: Path) -> Generator[float]:
        while isValid(view) and view.property("busy"):
            yield 0.0
        if not isValid(view):
            raise InputError(tr("The view was closed. {name} was not saved.", name=path.name))
        state = self._document.controller.state
        figure = Figure(
            view, formatting.get_dataset_name(state.dataset), format_state_caption(state)
        )
        match path.suffix.lower():
            case ".svg":
                self._save_bytes(path, figure.to_svg().encode())
            case ".pdf":
                self._save_bytes(path, figure.to_pdf())
            case ".png":
                self._document.enqueue_export(partial(_write_png, figure.to_image()), path)
            case _:
                text = tr(
                    "End the name in .png, .svg or .pdf. {name} was not saved.", name=path.name
                )
                raise InputError(text)

    def _save_handout(self, path: Path) -> Generator[float]:
        lesson = self._document.lesson
        handout = HandoutWriter(lesson.scenes, (self._document.file.path or path).stem)
        try:
            for index, scene in enumerate(lesson.scenes):
                page = scene.active_page
                state = scene.pages.get(page, lesson.get_own_page(page))
                with closing(
                    self.render_page(page, state, partial(handout.add_page, scene))
                ) as steps:
                    for _ in steps:
                        yield index / len(lesson.scenes)
        finally:
            content = handout.finish_pdf()
        self._save_bytes(path, content)

    def _prompt_job(
        self,
        name: str,
        formats: Mapping[str, str],
        create_steps: Callable[[Path], Generator[float]],
        title: str = "",
    ) -> None:
        """Prompt for a path, then run an export that needs widgets on the GUI thread."""

        def start_job(path: Path) -> None:
            job = CoroutineJob(self._document.write_tasks, create_steps(path), title)
            job.failed.connect(self._messages.show_error)

        dialogs.prompt_save_path(self._window, tr("Export"), name, formats, start_job)

    def _save_bytes(self, path: Path, content: bytes) -> None:
        self._document.enqueue_export(partial(_write_bytes, content), path)

    def _prompt_export(self, name: str, formats: Mapping[str, str], writer: Writer) -> None:
        dialogs.prompt_save_path(
            self._window,
            tr("Export"),
            name,
            formats,
            partial(self._document.enqueue_export, writer),
        )

    def _confirm_replace_source(self, warning: str, writer: Writer, path: Path) -> None:
        suffix = path.suffix.removeprefix(".")
        name = str(path.with_name(f"{path.stem}-export"))
        choices = [
            (tr("Save as…"), partial(self._prompt_export, name, {suffix: suffix.upper()}, writer)),
            (tr("Replace it"), partial(self._document.enqueue_export, writer, path, True)),
        ]
        dialogs.prompt_choice(self._window, warning, choices)

    def _on_export_finished(self, path: Path) -> None:
        self._messages.show_toast(tr("Saved {name}.", name=path.name))


def _write_png(image: QImage, path: Path, progress: ProgressCallback) -> None:
    _write_bytes(encode_png(image), path, progress)


def _write_bytes(content: bytes, path: Path, progress: ProgressCallback) -> None:
    with atomic_write(path) as file:
        file.write(content)
