"""The scene navigation bar, and the dialog for editing a scene's name and note."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from knn_gui.engine.document import Document
from knn_gui.i18n import tr, trn
from knn_gui.state.commands import scenes as commands
from knn_gui.state.scene import Scene
from knn_gui.ui.course.progress import format_lesson_progress
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    create_label,
    create_paragraph,
    create_row,
    format_tooltip,
    set_margins,
)
from knn_gui.ui.widgets.keyboard import format_native_shortcuts
from knn_gui.ui.widgets.painting import measure_text_width

_MAX_NOTE_LENGTH = 300  # characters shown in the bar; the tooltip has the full note
_LINE_WIDTH_EM = 44  # combined width of the name and the note at the default window size


class SceneBar(QFrame):
    """The active scene's name, note and navigation. Subclasses extend `button_layout`."""

    def __init__(self, document: Document, show_list: Callable[[], object]) -> None:
        super().__init__()
        self._document = document
        self.name_label = create_paragraph(role="title")
        self.note_label = create_paragraph()
        self.position_label = create_label(role="muted")
        self.note_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.back_button = create_icon_button(
            "left", tr("Previous scene (Page Up)"), lambda: document.advance_scene(-1)
        )
        self.forward_button = create_icon_button(
            "right", tr("Next scene (Page Down)"), lambda: document.advance_scene(1)
        )
        self.leave_button = create_icon_button(
            "close", tr("Back to my pages"), lambda: document.activate_scene(None)
        )
        self.list_button = create_icon_button(
            "grid", format_native_shortcuts(tr("All scenes (Ctrl+L)")), show_list
        )
        self.draft_button = create_button(
            tr("Edited"), tooltip=tr("Your changes are kept apart from the scene"), role="menu"
        )
        draft_menu = QMenu(self.draft_button)
        draft_menu.addAction(tr("Update scene"), lambda: document.execute(commands.update_scene()))
        draft_menu.addAction(tr("Reset scene"), lambda: document.execute(commands.reset_scene()))
        self.draft_button.setMenu(draft_menu)
        self.button_layout = create_row(
            self.back_button, self.forward_button, self.list_button, self.leave_button, gap=4
        )
        content_row = create_row(
            self.name_label,
            (self.note_label, 1),
            self.draft_button,
            self.position_label,
            self.button_layout,
            gap=12,
        )
        self.setLayout(
            set_margins(
                create_row(create_frame(set_margins(content_row, vertical=2), "note")), vertical=2
            )
        )
        document.scenes_changed.connect(self.refresh)
        document.active_page_changed.connect(self._update_draft_button)

    def refresh(self) -> None:
        scenes = self._document.lesson.scenes
        index = self._document.lesson.active_index
        self.setVisible(bool(scenes))
        if index is None:
            name = trn("{n} scene", "{n} scenes", len(scenes))
            parts = tr("Press Page Down to begin."), format_lesson_progress(scenes)
            note = " ".join(parts).strip()
        else:
            name = scenes[index].name
            note = scenes[index].note
        self.name_label.setText(name)
        theme = get_theme()
        name_font = theme.get_font(1.0 if theme.is_presenting else 1.15, bold=True)
        name_width = round(measure_text_width(name, name_font)) + 4
        # A long name wraps, unless the note is short enough for both to fit on one line.
        available_width = max(
            theme.em(14), theme.em(_LINE_WIDTH_EM) - measure_text_width(note[:_MAX_NOTE_LENGTH])
        )
        self.name_label.setFixedWidth(min(name_width, round(available_width)))
        self.note_label.setText(
            " ".join(note.split())[:_MAX_NOTE_LENGTH] + "…" * (len(note) > _MAX_NOTE_LENGTH)
        )
        self.note_label.setToolTip(note and format_tooltip(note))
        self.position_label.setText("" if index is None else f"{index + 1} / {len(scenes)}")
        self._update_draft_button()
        self.back_button.setEnabled(index is not None)
        self.leave_button.setEnabled(index is not None)
        self.forward_button.setEnabled(index != len(scenes) - 1)

    def _update_draft_button(self) -> None:
        """Show the button on an edited scene's own page. An exercise has its own reset button."""
        lesson = self._document.lesson
        scene = lesson.active_scene
        has_space = scene is not None and scene.exercise is None and not get_theme().is_presenting
        policy = self.draft_button.sizePolicy()
        policy.setRetainSizeWhenHidden(has_space)  # avoids a layout shift during a drag
        self.draft_button.setSizePolicy(policy)
        is_edited = scene is not None and scene.is_edited and lesson.active_page in scene.pages
        self.draft_button.setVisible(has_space and is_edited)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self.refresh()


def edit_scene_text(parent: QWidget, document: Document, scene: Scene) -> None:
    def set_text(name: str, note: str) -> None:
        if (name, note) != (scene.name, scene.note):
            document.execute(commands.set_scene_text(scene, name, note))

    dialogs.open_dialog(SceneDialog(parent, scene.name, scene.note, set_text))


class SceneDialog(QDialog):
    def __init__(
        self, parent: QWidget, name: str, note: str, on_accept: Callable[[str, str], object]
    ) -> None:
        super().__init__(parent)
        self._on_accept = on_accept
        self.name_edit = QLineEdit(name, maxLength=80)
        self.note_edit = QPlainTextEdit(note, tabChangesFocus=True)
        self.name_edit.setAccessibleName(tr("Name"))
        self.note_edit.setAccessibleName(tr("Note for the class"))
        self.name_edit.selectAll()
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self._submit_text)
        buttons.rejected.connect(self.reject)
        layout = create_column(
            create_label(tr("Name")),
            self.name_edit,
            create_label(tr("Note for the class")),
            self.note_edit,
            buttons,
        )
        dialogs.configure_dialog(self, tr("Scene"), layout, 34, 20)

    def _submit_text(self) -> None:
        self.accept()
        self._on_accept(self.name_edit.text().strip(), self.note_edit.toPlainText().strip())
