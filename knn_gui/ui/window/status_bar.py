"""The status bar: a summary of the active dataset, and the progress of long tasks."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from knn_gui.engine.document import Document
from knn_gui.engine.tasks import Job
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.widgets.containers import LayoutBoundary
from knn_gui.ui.widgets.controls import ElidedLabel, create_button, create_label, create_row

_REFRESH_INTERVAL_MS = 250


class TaskProgressWidget(QWidget):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedWidth(140)
        self.progress_bar.setAccessibleName(tr(job.title))
        self.cancel_button = create_button(tr("Cancel"), job.cancel, role="link")
        self.setLayout(
            create_row(create_label(tr(job.title)), self.progress_bar, self.cancel_button)
        )
        self.cancel_button.setVisible(job.is_cancellable)
        job.progress_changed.connect(self._show_progress)
        self._show_progress(job.progress)

    def _show_progress(self, fraction: float) -> None:
        self.progress_bar.setValue(round(fraction * 100))


class StatusWidget(QWidget):
    """The status bar's content for one document."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.progress_widgets: dict[Job, TaskProgressWidget] = {}
        self.summary_label = ElidedLabel()
        self._layout = create_row((LayoutBoundary(self.summary_label), 1))
        self.setLayout(self._layout)
        # Throttle updates: a query time that changes on every mouse move is unreadable.
        self._refresh_timer = QTimer(self, singleShot=True, interval=_REFRESH_INTERVAL_MS)
        self._refresh_timer.timeout.connect(self._update_summary)
        document.active_page_changed.connect(self._update_summary)
        document.tasks.progress_changed.connect(self._show_progress)
        for controller in document.controllers.values():
            controller.result_changed.connect(self._schedule_refresh)
            controller.dataset_opened.connect(self._update_summary)
        self._update_summary()

    def _show_progress(self, job: Job) -> None:
        if job.title and job not in self.progress_widgets:
            self.progress_widgets[job] = TaskProgressWidget(job)
            self._layout.addWidget(self.progress_widgets[job])
            job.became_idle.connect(
                self._remove_idle_widgets, Qt.ConnectionType.SingleShotConnection
            )

    def _remove_idle_widgets(self) -> None:
        for job in [job for job in self.progress_widgets if not job.busy]:
            widget = self.progress_widgets.pop(job)
            widget.hide()
            widget.deleteLater()

    def _schedule_refresh(self) -> None:
        if not self._refresh_timer.isActive():
            self._refresh_timer.start()

    def _update_summary(self) -> None:
        controller = self._document.controller
        parts = []
        if controller.has_data:
            parts.append(formatting.format_dataset_summary(controller.dataset))
        if controller.result and controller.result.query_result:
            parts.append(
                tr("answered in {time:.1f} ms", time=controller.result.elapsed_seconds * 1000)
            )
        self.summary_label.setText(" · ".join(parts))
