"""Preferences that persist between launches. No datasets, so loading one cannot block startup."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QLocale, QSettings

from knn_gui.engine.document import Document
from knn_gui.engine.paths import get_config_directory
from knn_gui.engine.request import K_STRIP_LENGTH
from knn_gui.i18n import LANGUAGES
from knn_gui.io.lesson.view import convert_or_default, deserialize_view, serialize_view
from knn_gui.state.commands.page import update_params
from knn_gui.state.page import get_default_params, get_default_view
from knn_gui.state.view import PanelName

SYSTEM_DEFAULT = "system"
_CHOICES = {"theme": ("light", "dark"), "language": tuple(LANGUAGES)}
_MAX_RECENT_FILES = 8
# A page is stored as a list of these parameters, with its view state inserted at `_VIEW_INDEX`.
_PERSISTED_PARAMS = ("k", "metric", "weights", "vectorizer", "scale", "ties")
_VIEW_INDEX = 4
_PERSISTED_VIEW_KEYS = ("panel", "every_k", "sight", "pen", "map", "follow", "more_settings")


def get_system_languages() -> list[str]:
    return QLocale.system().uiLanguages()


class Preferences:
    def __init__(self) -> None:
        path = get_config_directory() / "preferences.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def get_option(self, name: str) -> str:
        """Return the stored "language" or "theme", or `SYSTEM_DEFAULT` if missing or invalid."""
        value = str(self._store.value(name))
        return value if value in _CHOICES[name] else SYSTEM_DEFAULT

    def set_option(self, name: str, value: str) -> None:
        self._store.setValue(name, value)

    def get_language(self) -> str:
        """Return the chosen language code, else the first supported system language, else "en"."""
        if (selected := self.get_option("language")) in LANGUAGES:
            return selected
        codes = {QLocale(code).language(): code for code in LANGUAGES}
        system_codes = (codes.get(QLocale(name).language()) for name in get_system_languages())
        return next(filter(None, system_codes), "en")

    def get_recent_files(self) -> list[Path]:
        return [Path(name) for name in self._read_json_list("recent") if isinstance(name, str)]

    def add_recent_file(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.get_recent_files()])
        self._store.setValue("recent", json.dumps(list(map(str, paths))[:_MAX_RECENT_FILES]))

    def clear_recent_files(self) -> None:
        self._store.remove("recent")

    def get_solved_steps(self, chapter: str) -> set[int]:
        """Return the indices of the solved steps of the course chapter named `chapter`."""
        return {step for step in self._read_json_list(f"course/{chapter}") if type(step) is int}

    def add_solved_step(self, chapter: str, step: int) -> None:
        steps = sorted({*self.get_solved_steps(chapter), step})
        self._store.setValue(f"course/{chapter}", json.dumps(steps))

    def get_geometry(self) -> QByteArray:
        geometry = self._store.value("layout/geometry")
        return geometry if isinstance(geometry, QByteArray) else QByteArray()

    def save_layout(self, document: Document, geometry: QByteArray) -> None:
        self._store.setValue("layout/geometry", geometry)
        for name, controller in document.controllers.items():
            view = document.lesson.get_own_page(name).view
            # At launch, any other panel would hide the prediction or the input.
            if view.panel is not PanelName.EXPLANATION:
                view = replace(view, panel=PanelName.NEIGHBORS)
            stored_view = serialize_view(view)
            params = [getattr(controller.user_params, key) for key in _PERSISTED_PARAMS]
            view_entry = {key: stored_view[key] for key in _PERSISTED_VIEW_KEYS}
            page = [*params[:_VIEW_INDEX], view_entry, *params[_VIEW_INDEX:]]
            self._store.setValue(f"layout/{name}", json.dumps(page))
        self._store.sync()

    def restore_layout(self, document: Document) -> None:
        """Restore each page's parameters and view state. Invalid values keep their defaults."""
        for name, controller in document.controllers.items():
            stored = self._read_json_list(f"layout/{name}")
            if len(stored) <= _VIEW_INDEX:
                continue
            view = stored.pop(_VIEW_INDEX)
            params = {
                key: convert_or_default(value, getattr(controller.params, key))
                for key, value in zip(_PERSISTED_PARAMS, stored, strict=False)
            }
            k = min(params.pop("k"), K_STRIP_LENGTH)
            controller.update_params(k=k if k > 0 else controller.params.k, **params)
            if isinstance(view, dict):
                view = {key: view.get(key) for key in _PERSISTED_VIEW_KEYS}
                controller.update_view(**vars(deserialize_view(view, controller.view)))

    def reset(self, document: Document) -> None:
        for name in ("layout", "theme"):
            self._store.remove(name)
        for name, controller in document.controllers.items():
            controller.user_params = get_default_params(name)
            controller.execute(update_params(**vars(controller.user_params)))
            view = replace(get_default_view(name), hide_prediction=controller.view.hide_prediction)
            controller.update_view(**vars(view))

    def _read_json_list(self, key: str) -> list[Any]:
        """Return the JSON list stored under `key`, or [] if it is missing or malformed."""
        with suppress(ValueError, RecursionError):
            if isinstance(stored := json.loads(str(self._store.value(key))), list):
                return stored
        return []
