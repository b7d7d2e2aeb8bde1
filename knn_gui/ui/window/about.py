"""The About dialog and the keyboard shortcuts dialog."""

from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QLayout, QWidget

from knn_gui import __version__
from knn_gui.i18n import tr, tr_noop
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    create_column,
    create_label,
    create_paragraph,
    create_row,
    load_icon,
)
from knn_gui.ui.widgets.keyboard import format_native_shortcuts

_CREDITS = (
    tr_noop("The examples follow chapter 2 of Machine Learning in Action, by Peter Harrington."),
    tr_noop("MNIST digits: Y. LeCun, C. Cortes and C. Burges, CC BY-SA 3.0."),
    tr_noop("UCI optical digits: E. Alpaydin and C. Kaynak, CC BY 4.0."),
    tr_noop("Iris: R. A. Fisher, as shipped in scikit-learn, BSD 3-Clause."),
    tr_noop("Palmer penguins: K. Gorman and Palmer Station LTER, A. Horst and A. Hill, CC0."),
    tr_noop("The other digits are generated, and the dating profiles are simulated."),
    tr_noop("The code is under the MIT license. It uses Qt for Python, under the LGPL."),
)
_SHORTCUTS = (
    (
        tr_noop("Grid"),
        tr_noop("Arrows nudge. Shift+arrows draw, Ctrl+arrows move the pen. Delete clears."),
    ),
    (tr_noop("Plot"), tr_noop("Arrows move the query. + and − zoom, 0 fits.")),
    (
        tr_noop("Trackpad"),
        tr_noop("Two fingers pan a plot, and a pinch zooms. Shift+drag pans too."),
    ),
    (tr_noop("Playground"), tr_noop("Enter adds a point at the query; Delete erases the nearest.")),
    (tr_noop("Steps"), tr_noop("← → step, Space plays")),
    (tr_noop("Lists"), tr_noop("Arrows choose an example.")),
    (
        tr_noop("Presentation"),
        tr_noop("T shows the tools. Page Down and Page Up change the scene."),
    ),
    (
        tr_noop("Function keys"),
        tr_noop("Ctrl+/ does what F1 does, H what F2 does, and Ctrl+Shift+P what F5 does."),
    ),
    (tr_noop("Anywhere"), tr_noop("Tab moves between controls. The menus show the other keys.")),
)


def show_about_dialog(parent: QWidget) -> None:
    logo = QLabel()
    logo.setPixmap(load_icon("app").pixmap(get_theme().em(4.5)))
    name = create_label(f"knn-gui {__version__}", "title")
    heading = create_row(
        logo,
        (create_column(None, name, create_label(tr("See k-nearest-neighbors work.")), None), 1),
        gap=16,
    )
    credits = (create_paragraph(tr(text), "muted") for text in _CREDITS)
    _show_dialog(parent, tr("About knn-gui"), create_column(heading, *credits))


def show_shortcuts_dialog(parent: QWidget) -> None:
    grid = QGridLayout()
    grid.setColumnStretch(1, 1)
    grid.setHorizontalSpacing(16)
    for row_index, (context, keys) in enumerate(_SHORTCUTS):
        grid.addWidget(create_label(tr(context), "muted"), row_index, 0)
        grid.addWidget(create_paragraph(format_native_shortcuts(tr(keys))), row_index, 1)
    _show_dialog(parent, tr("Keyboard"), grid)


def _show_dialog(parent: QWidget, title: str, content: QLayout) -> None:
    dialog = QDialog(parent)
    dialogs.configure_dialog(
        dialog, title, create_column(content, dialogs.create_close_button(dialog)), 48, 20
    )
    dialogs.open_dialog(dialog)
