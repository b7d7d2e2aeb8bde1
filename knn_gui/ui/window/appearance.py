"""The window's appearance: color theme, text size, presentation mode and language."""

from PySide6.QtCore import (
    QChildEvent,
    QCoreApplication,
    QEvent,
    QLibraryInfo,
    QObject,
    Qt,
    QTimer,
    QTranslator,
    Signal,
)
from PySide6.QtGui import QGuiApplication, QWindowStateChangeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMainWindow

from knn_gui.engine.paths import APPLICATION_NAME
from knn_gui.engine.preferences import SYSTEM_DEFAULT, Preferences
from knn_gui.i18n import set_language
from knn_gui.ui.theme import DARK, LIGHT, PRESENTATION_TEXT_PX, TEXT_PX, Theme, apply_theme

_REFERENCE_SIZE = (1280, 720)
_FIXED_TEXT_SCALE_RANGE = (0.85, 1.2)  # multiples of _REFERENCE_SIZE with constant text size
_RESIZE_DEBOUNCE_MS = 150


class AppearanceController(QObject):
    """The controller that updates the theme on preference, system and window size changes."""

    full_screen_exited = Signal()  # the window manager ended full screen during a presentation

    def __init__(self, window: QMainWindow, preferences: Preferences) -> None:
        super().__init__(window)
        self._window = window
        self._preferences = preferences
        self.is_presenting = False
        self._debounce_timer = QTimer(self, singleShot=True, interval=_RESIZE_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self.refresh_theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._schedule_refresh)
        window.installEventFilter(self)

    def set_theme(self, name: str) -> None:
        self._preferences.set_option("theme", name)
        self.refresh_theme()

    def set_presenting(self, presenting: bool) -> None:
        window = self._window
        self.is_presenting = presenting
        windowed_state = window.windowState() & ~Qt.WindowState.WindowFullScreen
        window.setWindowState(
            windowed_state | Qt.WindowState.WindowFullScreen if presenting else windowed_state
        )
        window.menuBar().setVisible(not presenting)
        window.statusBar().setVisible(not presenting)
        self.refresh_theme()

    def refresh_theme(self) -> None:
        width, height = _REFERENCE_SIZE
        scale = min(self._window.width() / width, self._window.height() / height)
        text_px = PRESENTATION_TEXT_PX * scale
        if not self.is_presenting:
            low, high = _FIXED_TEXT_SCALE_RANGE
            text_px = TEXT_PX * scale / min(max(scale, low), high)
        colors = DARK if self._should_use_dark_theme() else LIGHT
        apply_theme(self._window, Theme(colors, int(text_px), self.is_presenting))

    def _should_use_dark_theme(self) -> bool:
        if (theme_name := self._preferences.get_option("theme")) != SYSTEM_DEFAULT:
            return theme_name == "dark"
        # Some desktops set only the palette and report no color scheme.
        is_dark_scheme = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return is_dark_scheme or QGuiApplication.palette().window().color().lightness() < 128

    def _schedule_refresh(self) -> None:
        self._debounce_timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.is_presenting:
            self.refresh_theme()
        elif event.type() in (QEvent.Type.Resize, QEvent.Type.ApplicationPaletteChange):
            self._schedule_refresh()
        elif isinstance(event, QWindowStateChangeEvent):
            was_full_screen = event.oldState() & Qt.WindowState.WindowFullScreen
            is_windowed = not (self._window.isFullScreen() or self._window.isMinimized())
            if self.is_presenting and was_full_screen and is_windowed:
                self.full_screen_exited.emit()
        return False


class Translator(QTranslator):
    """The translator of Qt's standard strings.

    An installed translator affects every window of the process. Inside a host application, this
    one is not installed, and translates only the buttons of its window's dialogs.
    """

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._is_standalone = QCoreApplication.applicationName() == APPLICATION_NAME
        if not self._is_standalone:
            window.installEventFilter(self)

    def install_language(self, code: str) -> None:
        """Switch the application's strings and Qt's standard strings to language `code`."""
        set_language(code)
        QCoreApplication.removeTranslator(self)
        directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        # `load` discards the previous language, even if it fails.
        if self.load(f"qtbase_{code}", directory) and code != "en" and self._is_standalone:
            QCoreApplication.installTranslator(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        dialog = event.child() if isinstance(event, QChildEvent) and event.polished() else None
        if isinstance(dialog, QDialog):
            dialog.installEventFilter(self)  # for the dialogs that it opens
            for box in dialog.findChildren(QDialogButtonBox):
                for button in box.buttons():
                    text = button.text()
                    button.setText(self.translate("QPlatformTheme", text) or text)
        return False
