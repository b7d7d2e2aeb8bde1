"""The searchable glossary dialog."""

from html import escape

from PySide6.QtWidgets import QDialog, QLineEdit, QTextBrowser, QWidget

from knn_gui.course.glossary import TERMS
from knn_gui.i18n import tr
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import create_column


class GlossaryDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.search_edit = QLineEdit(placeholderText=tr("Find a term"))
        self.search_edit.setAccessibleName(self.search_edit.placeholderText())
        self.search_edit.textChanged.connect(self._filter_terms)
        self.term_browser = QTextBrowser()
        self.term_browser.setAccessibleName(tr("Glossary"))
        self.term_browser.document().setDocumentMargin(10)
        layout = create_column(
            self.search_edit, self.term_browser, dialogs.create_close_button(self)
        )
        dialogs.configure_dialog(self, tr("Glossary"), layout, 44, 34)
        self._filter_terms("")

    def _filter_terms(self, search_text: str) -> None:
        entries = (
            f"<p><b>{escape(tr(term))}</b><br>{escape(tr(definition))}</p>"
            for term, definition in TERMS.items()
            if search_text.strip().casefold() in f"{term} {tr(term)} {tr(definition)}".casefold()
        )
        self.term_browser.setHtml("".join(entries) or tr("No term matches."))


def show_glossary(parent: QWidget) -> None:
    dialogs.open_dialog(GlossaryDialog(parent.window()))
