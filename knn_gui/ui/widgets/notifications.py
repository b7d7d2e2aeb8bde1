"""User notifications: a dismissible banner and a toast that hides after a timeout."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.ui.theme import GAP, MARGIN, get_theme
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    create_paragraph,
    create_row,
    set_margins,
    set_role,
)

_MAX_BANNER_LENGTH = 330  # characters: about two lines

_TOAST_DURATION_MS = 5000

type Actions = Mapping[str, Callable[[], object]]


class NotificationBar(QFrame):
    """The banner below the page. It also owns the window's toast."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self.toast = Toast(window)
        self._is_persistent = False
        self.label = create_paragraph()
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._action_layout = create_row()
        dismiss_button = create_icon_button("close", tr("Dismiss"), self.hide)
        self._banner = create_frame(
            set_margins(
                create_row((self.label, 1), self._action_layout, dismiss_button), vertical=4
            ),
            "note",
        )
        self.setLayout(set_margins(create_row(self._banner), vertical=2))
        self.hide()

    def show_toast(self, text: str, undo: Callable[[], object] | None = None) -> None:
        self.toast.show_message(
            text, undo and partial(self.try_action, undo), self.height() * self.isVisible()
        )

    def dismiss_transient(self) -> None:
        """Hide the banner unless it shows an error or was shown with `persistent=True`."""
        if not self._is_persistent:
            self.hide()

    def try_action(self, action: Callable[[], object]) -> None:
        """Call `action` synchronously, and show any `InputError` in the banner."""
        try:
            action()
        except InputError as error:
            self.show_error(error)

    def show_banner(
        self,
        text: str,
        actions: Actions | None = None,
        role: str = "note",
        persistent: bool = False,
    ) -> None:
        self._is_persistent = persistent or role == "error"
        self.toast.hide()
        button_actions = dict(actions or {})
        summary = formatting.join_sentences(text.splitlines())
        if len(summary) > _MAX_BANNER_LENGTH:
            summary = summary[:_MAX_BANNER_LENGTH] + "…"
            button_actions[tr("Read all")] = partial(self._show_full_text, text)
        self.label.setText(summary)
        set_role(self._banner, role)
        while (item := self._action_layout.takeAt(0)) and (old_button := item.widget()):
            old_button.hide()
            old_button.deleteLater()
        for name, action in button_actions.items():
            self._action_layout.addWidget(create_button(name, partial(self._run_action, action)))
        self.show()

    def show_error(self, error: Exception) -> None:
        """Show `error` in the banner: an `InputError`'s message, or any other exception's repr."""
        is_input_error = isinstance(error, InputError)
        self.show_banner(
            str(error) if is_input_error else tr("That did not work: {reason}", reason=repr(error)),
            role="error",
        )

    def _run_action(self, action: Callable[[], object]) -> None:
        self.hide()
        self.try_action(action)

    def _show_full_text(self, text: str) -> None:
        self.show()
        dialog = QDialog(self.window())
        buttons = dialogs.create_close_button(dialog)
        dialogs.configure_dialog(
            dialog,
            tr("Notices"),
            create_column(QPlainTextEdit(text, readOnly=True), buttons),
            48,
            24,
        )
        dialogs.open_dialog(dialog)


class Toast(QFrame):
    """A temporary message over the window, with an optional Undo button."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setProperty("role", "toast")
        self.label = ElidedLabel()
        self.undo_button = create_button("", self._on_undo_clicked, role="link")
        self._undo: Callable[[], object] | None = None
        self._bottom_offset = 0
        self.setLayout(set_margins(create_row(self.label, self.undo_button), vertical=GAP))
        self._timer = QTimer(self, singleShot=True, interval=_TOAST_DURATION_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def show_message(
        self, text: str, undo: Callable[[], object] | None, bottom_offset: int
    ) -> None:
        """Show `text`, raised by `bottom_offset` pixels to clear a visible banner."""
        self._undo = undo
        self.label.setText(text)
        self.undo_button.setText(tr("Undo"))
        self.undo_button.setAccessibleName(tr("Undo"))
        self.undo_button.setVisible(undo is not None)
        self.setVisible(bool(text))
        self._bottom_offset = bottom_offset
        self._update_geometry()
        self.raise_()
        self._timer.start()

    def _update_geometry(self) -> None:
        window_rect = self.window().rect()
        size = self.sizeHint()
        size.setWidth(min(size.width(), window_rect.width() - 4 * MARGIN))
        self.resize(size)
        # Align right, so that the toast does not cover the input's toolbar.
        self.move(
            window_rect.right() - size.width() - 2 * MARGIN,
            window_rect.bottom() - size.height() - get_theme().em(5.5) - self._bottom_offset,
        )

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:  # e.g. the text size has changed
            self._update_geometry()
        return is_handled

    def _on_undo_clicked(self) -> None:
        self.hide()
        if self._undo is not None:
            self._undo()
