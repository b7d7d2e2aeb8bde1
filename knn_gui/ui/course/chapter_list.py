"""The dialog that lists the course's chapters and the progress in each."""

from collections.abc import Callable, Collection

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from knn_gui.course.chapters import CHAPTERS
from knn_gui.i18n import tr
from knn_gui.ui.theme import set_style_sheet
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import create_column, create_paragraph, set_role


class ChapterListDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        get_solved_steps: Callable[[int], Collection[int]],
        start_chapter: Callable[[int], object],
    ) -> None:
        """`get_solved_steps` returns the solved step indices for a chapter index."""
        super().__init__(parent)
        self._start_chapter = start_chapter
        self.chapter_tree = QTreeWidget(columnCount=3)
        self.chapter_tree.setRootIsDecorated(False)
        self.chapter_tree.setHeaderHidden(True)
        self.chapter_tree.setAccessibleName(tr("Chapters"))
        self.chapter_tree.setAllColumnsShowFocus(True)
        set_style_sheet(self.chapter_tree, "QTreeView::item { padding: 5px 8px; }")
        unfinished_items = []
        for chapter_index, chapter in enumerate(CHAPTERS):
            solved_count = len(get_solved_steps(chapter_index))
            title = f"{chapter_index + 1}. {tr(chapter.title)}"
            if solved_count >= chapter.scene_count:
                progress = "✓"
            else:
                progress = f"{solved_count} / {chapter.scene_count}" if solved_count else ""
            item = QTreeWidgetItem(self.chapter_tree, [title, tr(chapter.summary), progress])
            if solved_count < chapter.scene_count:
                unfinished_items.append(item)
        self.chapter_tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.chapter_tree.setCurrentIndex(self.chapter_tree.model().index(0, 0))
        if unfinished_items:
            self.chapter_tree.setCurrentItem(unfinished_items[0])
        self.chapter_tree.itemDoubleClicked.connect(self.accept)
        buttons = dialogs.create_close_button(self)
        self.start_button = buttons.addButton(tr("Start"), QDialogButtonBox.ButtonRole.AcceptRole)
        self.start_button.setDefault(True)
        set_role(self.start_button, "primary")
        buttons.accepted.connect(self.accept)
        text = tr(
            "Each chapter takes about five minutes. Your own work waits, just as it is, until you"
            " leave the course."
        )
        dialogs.configure_dialog(
            self,
            tr("Learn kNN"),
            create_column(create_paragraph(text), self.chapter_tree, buttons),
            54,
            33,
        )

    def accept(self) -> None:
        super().accept()
        self._start_chapter(self.chapter_tree.currentIndex().row())
