"""The toast that offers Undo for a scene command whose undo stack is not on screen."""

from PySide6.QtCore import Qt

from knn_gui.engine.store import LessonStore
from knn_gui.ui.widgets.notifications import NotificationBar


def show_undo_toast(store: LessonStore, messages: NotificationBar, text: str) -> None:
    """Offer to undo the scene list's latest command, until the scenes change again."""
    messages.show_toast(text, store.undo_scene_list)
    store.scenes_changed.connect(messages.toast.hide, Qt.ConnectionType.SingleShotConnection)
