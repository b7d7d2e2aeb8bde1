"""Controls bound to a page controller's parameters, view state or undo history."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr
from knn_gui.ui.widgets.controls import (
    ComboBox,
    create_icon_button,
    create_row,
    set_name_and_tooltip,
)


class ParameterComboBox(ComboBox[Any]):
    """A combo box bound to the `KNNParameters` field `param_name`."""

    def __init__(
        self, controller: PageController, param_name: str, name: str, options: Mapping[Any, str]
    ) -> None:
        super().__init__(name, options)
        self._controller = controller
        self._param_name = param_name
        self.value_selected.connect(self._set_param)
        controller.params_changed.connect(self._sync_from_params)
        self._sync_from_params()

    def _set_param(self, value: object) -> None:
        self._controller.update_params(**{self._param_name: value})

    def _sync_from_params(self) -> None:
        self.set_value(getattr(self._controller.params, self._param_name))


class ViewToggle(QPushButton):
    """A checkable button bound to the boolean `ViewState` field `option`."""

    def __init__(self, controller: PageController, option: str, text: str, tooltip: str) -> None:
        super().__init__(text)
        self.setCheckable(True)
        self._controller = controller
        self._option = option
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        set_name_and_tooltip(self, text or tooltip, tooltip)
        self.clicked.connect(self._set_option)
        controller.view_changed.connect(self._sync_from_view)
        self._sync_from_view()

    def _set_option(self) -> None:
        self._controller.update_view(**{self._option: self.isChecked()})

    def _sync_from_view(self) -> None:
        self.setChecked(getattr(self._controller.view, self._option))


class UndoButtons(QWidget):
    def __init__(self, controller: PageController) -> None:
        super().__init__()
        self._controller = controller
        self.undo_button = create_icon_button("undo", tr("Undo"), controller.store.undo)
        self.redo_button = create_icon_button("redo", tr("Redo"), controller.store.redo)
        self.setLayout(create_row(self.undo_button, self.redo_button, gap=4))
        controller.store.history_changed.connect(self._update_enabled)
        self._update_enabled()

    def _update_enabled(self) -> None:
        store = self._controller.store
        self.undo_button.setEnabled(bool(store.get_undo_text(store.stack_key)))
        self.redo_button.setEnabled(bool(store.get_undo_text(store.stack_key, is_redo=True)))
