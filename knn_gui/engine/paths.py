"""Locations of the per-user data and preferences, which are the same inside a host application."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication, QStandardPaths

APPLICATION_NAME = "knn-gui"


def get_data_directory() -> Path:
    return _get_directory(QStandardPaths.StandardLocation.AppDataLocation)


def get_config_directory() -> Path:
    return _get_directory(QStandardPaths.StandardLocation.AppConfigLocation)


def _get_directory(location: QStandardPaths.StandardLocation) -> Path:
    """Return `location` with `APPLICATION_NAME` instead of the names that Qt appends to it.

    GenericDataLocation is no substitute: on Windows it is AppData/Local, not AppData/Roaming.
    """
    names = QCoreApplication.organizationName(), QCoreApplication.applicationName()
    suffix = "".join(f"/{name}" for name in names if name)
    return Path(QStandardPaths.writableLocation(location).removesuffix(suffix), APPLICATION_NAME)
