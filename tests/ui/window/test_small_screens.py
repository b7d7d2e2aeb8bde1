from PySide6.QtCore import QMargins, QSize
from PySide6.QtWidgets import QWidget

from knn_gui.ui.window.main_window import apply_default_geometry


def test_system_fullscreen_exit_ends_presentation(app):
    app.press_keys("F5")
    assert app.window.appearance.is_presenting
    app.window.showNormal()
    app.wait_until_idle()
    assert (
        not app.window.appearance.is_presenting and not app.window.presentation_button.isChecked()
    )
    assert app.window.statusBar().isVisible()


def test_function_keys_have_alternative_shortcuts(app):
    for is_presenting in (True, False):
        app.press_keys("Ctrl+Shift+P")
        assert app.window.appearance.is_presenting is is_presenting
    app.press_keys("Ctrl+/")
    assert app.find_dialog().windowTitle() == "Keyboard"
    app.find_dialog().reject()


def test_default_geometry_fits_screen_with_title_bar(qtbot):
    window = QWidget()
    qtbot.addWidget(window)
    apply_default_geometry(window)
    available_geometry = window.screen().availableGeometry()
    assert available_geometry.contains(window.geometry().marginsAdded(QMargins(1, 32, 1, 1)))
    assert window.size().expandedTo(QSize(700, 700)) == window.size()
