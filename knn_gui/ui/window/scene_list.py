"""The thumbnail list for activating, reordering, duplicating, renaming and removing scenes."""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEvent, QModelIndex, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyleOptionViewItem, QWidget

from knn_gui.engine.document import Document
from knn_gui.engine.tasks import CoroutineJob, TaskRegistry
from knn_gui.i18n import tr
from knn_gui.state.commands.scenes import duplicate_scene, move_scene, remove_scene
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageState
from knn_gui.state.scene import Scene
from knn_gui.ui.course.progress import format_answers, format_lesson_progress, format_scene_status
from knn_gui.ui.course.scene_bar import edit_scene_text
from knn_gui.ui.pages.page import Page
from knn_gui.ui.theme import GAP, LIGHT, get_theme
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_button,
    create_column,
    create_row,
    format_tooltip,
    set_margins,
)
from knn_gui.ui.window.exporter import Exporter
from knn_gui.ui.window.scene_renderer import PAGE_SIZE_EM, draw_page
from knn_gui.ui.window.tabs import PageTabs

_THUMBNAIL_WIDTH_EM = 19.5


def _get_displayed_state(lesson: Lesson, scene: Scene) -> PageState:
    """Return the state that activating `scene` displays, ignoring a draft of view state alone."""
    pages = {**scene.pages, **scene.draft} if scene.is_edited else scene.pages
    return pages.get(scene.active_page, lesson.get_own_page(scene.active_page))


class _ThumbnailList(QListWidget):
    """A wrapping list view. Unlike in `IconMode`, dragging an item reorders the rows."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("All scenes"))
        self.setProperty("role", "card")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setWordWrap(True)
        self.setSpacing(GAP)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)

    def initViewItemOption(self, option: QStyleOptionViewItem) -> None:
        super().initViewItemOption(option)
        option.decorationPosition = QStyleOptionViewItem.Position.Top
        option.displayAlignment = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop


class SceneList(QWidget):
    """The scene list, which replaces the page tabs while visible. It is built on first use."""

    def __init__(self, document: Document, exporter: Exporter, tabs: PageTabs) -> None:
        super().__init__()
        self._document = document
        self._exporter = exporter
        self._tabs = tabs
        self._thumbnails: WeakKeyDictionary[PageState, QPixmap] = WeakKeyDictionary()
        self._tasks = TaskRegistry(self, document.tasks)
        self.hide()
        document.scenes_changed.connect(self._populate_list)
        document.navigated.connect(self.close_list)

    @property
    def is_available(self) -> bool:
        """Whether there are scenes, or undo or redo could bring some back."""
        document = self._document
        undo_texts = (document.get_undo_text(None, is_redo) for is_redo in (False, True))
        return bool(document.lesson.scenes) or any(undo_texts)

    def toggle_visibility(self) -> None:
        if not self.isHidden():
            self.close_list()
        elif self.is_available:
            if self.layout() is None:
                self._build_ui()
            self._tabs.hide()
            self.show()
            self._document.set_scene_list_shown(True)
            self._populate_list()
            self.list_widget.setCurrentRow(self._document.lesson.active_index or 0)
            self.list_widget.setFocus()

    def _build_ui(self) -> None:
        self.list_widget = _ThumbnailList()
        self.list_widget.itemActivated.connect(self._activate_selected)
        self.list_widget.model().rowsMoved.connect(self._on_rows_moved)
        buttons = []
        self._scene_controls: list[QWidget | QShortcut] = []  # these require a selected scene
        for text, key, slot in (
            (tr("Show"), "Return", self._activate_selected),
            (tr("Move earlier"), "Ctrl+Left", partial(self._move_selected, -1)),
            (tr("Move later"), "Ctrl+Right", partial(self._move_selected, 1)),
            (tr("Duplicate"), "Ctrl+D", self._duplicate_selected),
            (tr("Rename…"), "Ctrl+R", self._rename_selected),
            (tr("Remove"), "Delete", self._remove_selected),
        ):
            buttons.append(create_button(text, slot, f"{text} ({key})"))
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.activated.connect(slot)
            self._scene_controls += buttons[-1], shortcut
        handout_button = create_button(
            tr("Handout…"), self._exporter.export_handout, tr("Save a handout as PDF…")
        )
        self._scene_controls.append(handout_button)
        self.progress_label = ElidedLabel(role="muted")
        close_button = create_button(tr("Close"), self.close_list)
        footer = create_row(
            create_row(*buttons, gap=4),
            (self.progress_label, 1),
            create_row(handout_button, close_button, gap=4),
            gap=2 * GAP,
        )
        self.setLayout(set_margins(create_column(self.list_widget, footer), vertical=4))

    def close_list(self) -> None:
        if not self.isHidden():
            self.hide()
            self._tasks.cancel()
            self._document.set_scene_list_shown(False)
            self._tabs.show()
            self._tabs.current_page.set_default_focus()

    def _populate_list(self) -> None:
        scenes = self._document.lesson.scenes
        if self.isHidden():
            return
        theme = get_theme()
        selected_row = self.list_widget.currentRow()
        width = theme.em(_THUMBNAIL_WIDTH_EM)
        icon_size = QSize(width, width * PAGE_SIZE_EM[1] // PAGE_SIZE_EM[0])
        self.list_widget.setIconSize(icon_size)
        self.list_widget.clear()
        statuses = list(map(format_scene_status, scenes))
        text_size = QSize(theme.em(1.2), theme.em(3.2) + theme.line_height * any(statuses))
        for number, (scene, status) in enumerate(zip(scenes, statuses, strict=True), start=1):
            item = QListWidgetItem(f"{number}. {scene.name}\n{status}".strip(), self.list_widget)
            lines = scene.name, scene.note, *format_answers(scene)
            item.setToolTip(format_tooltip("\n".join(filter(None, lines))))
            item.setSizeHint(icon_size + text_size)
        self.list_widget.setCurrentRow(min(max(selected_row, 0), len(scenes) - 1))
        for control in self._scene_controls:
            control.setEnabled(bool(scenes))
        text = format_lesson_progress(scenes) if scenes else tr("There are no scenes.")
        self.progress_label.setText(text)
        if self._show_thumbnails() and not self._tasks.busy:
            CoroutineJob(self._tasks, self._render_thumbnails())

    def _show_thumbnails(self) -> Scene | None:
        """Set the icons. Return the first scene whose thumbnail is missing, or None."""
        lesson = self._document.lesson
        missing_scene = None
        for index, scene in enumerate(lesson.scenes):
            thumbnail = self._thumbnails.get(_get_displayed_state(lesson, scene))
            if thumbnail is None:
                missing_scene = missing_scene or scene
            pixmap = thumbnail or self._create_placeholder()
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # prevents Qt's selection tint
            self.list_widget.item(index).setIcon(icon)
        return missing_scene

    def _render_thumbnails(self) -> Generator[float]:
        while scene := self._show_thumbnails():
            state = _get_displayed_state(self._document.lesson, scene)
            paint = partial(self._paint_thumbnail, state)
            with closing(self._exporter.render_page(scene.active_page, state, paint)) as steps:
                for _ in steps:
                    yield 0.0

    def _create_placeholder(self) -> QPixmap:
        # Double resolution, for high-DPI screens and presentation mode.
        placeholder = QPixmap(self.list_widget.iconSize() * 2)
        placeholder.fill(QColor(LIGHT.window))
        return placeholder

    def _paint_thumbnail(self, state: PageState, page: Page) -> None:
        thumbnail = self._create_placeholder()
        with QPainter(thumbnail) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            draw_page(painter, QRectF(thumbnail.rect()), page)
        self._thumbnails[state] = thumbnail

    def _activate_selected(self) -> None:
        self._document.activate_scene(self.list_widget.currentRow())

    def _move_selected(self, offset: int) -> None:
        self._move_scene(self.list_widget.currentRow(), self.list_widget.currentRow() + offset)

    def _move_scene(self, index: int, target_index: int) -> None:
        if 0 <= target_index < self.list_widget.count():
            self._document.execute(move_scene(index, target_index))
            self.list_widget.setCurrentRow(target_index)

    def _on_rows_moved(
        self,
        source: QModelIndex,
        index: int,
        last_index: int,
        target: QModelIndex,
        destination_row: int,
    ) -> None:
        # `destination_row` counts the moved row at its old position.
        target_index = destination_row - 1 if destination_row > index else destination_row
        # Deferred, since the move repopulates the list while Qt is still using its items.
        QTimer.singleShot(0, self, partial(self._move_scene, index, target_index))

    def _duplicate_selected(self) -> None:
        index = self.list_widget.currentRow()
        name = tr("{name} (copy)", name=self._document.lesson.scenes[index].name)
        if self._document.execute(duplicate_scene(index, name)):
            self.list_widget.setCurrentRow(index + 1)

    def _rename_selected(self) -> None:
        scene = self._document.lesson.scenes[self.list_widget.currentRow()]
        edit_scene_text(self.window(), self._document, scene)

    def _remove_selected(self) -> None:
        self._document.execute(remove_scene(self.list_widget.currentRow()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._populate_list()
