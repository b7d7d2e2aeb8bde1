"""Smoke test of an installed wheel. Run it from outside the checkout."""

from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.cli import main
from knn_gui.i18n import set_language, tr

assert main(["evaluate", "digits"]) == 0
assert main(["classify", "dating", "40920,8.3,0.95"]) == 0
application = QApplication([])
window = create_window()
while window.property("busy"):
    application.processEvents()
assert window.document.digits.has_data
assert not window.windowIcon().pixmap(32).isNull()
window.close()
set_language("zh_CN")
assert tr("Digits") != "Digits"
