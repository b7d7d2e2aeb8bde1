"""The base class of panels that display a page controller's result."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr


class PanelWidget(QFrame):
    """A frame that calls `refresh` when shown, and on result or style changes while visible."""

    def __init__(self, controller: PageController, name: str) -> None:
        super().__init__()
        self.controller = controller
        self.setAccessibleName(name)
        controller.result_changed.connect(self.refresh_if_visible)

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    def get_empty_message(self) -> str:
        """Return the placeholder text that explains why no prediction is shown."""
        controller = self.controller
        if controller.error_message is not None:
            return tr("That did not work: {reason}", reason=controller.error_message)
        if controller.result is None:
            return tr("Getting the examples ready…")
        if controller.result.query_result is not None:
            return tr("What will the neighbors say? Press F2 to reveal.")
        if controller.dataset.dataset_type is DatasetType.BITMAPS:
            return tr("Draw a digit, and the examples most like it will vote here.")
        if not len(controller.dataset):
            return tr("Add some examples, and they will vote here.")
        if controller.query is not None and controller.query.excluded:
            return tr("Every example is left out.")
        return tr("Enter a number in at least one column that is on, and fix any marked in red.")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.refresh_if_visible()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
