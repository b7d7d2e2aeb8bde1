import pytest
from PySide6.QtCore import QStandardPaths

from knn_gui.engine.paths import get_config_directory, get_data_directory


@pytest.mark.parametrize(
    "organization, name",
    [("", "knn-gui"), ("", "host"), ("Acme Inc.", "host"), ("a/b", "七 /c"), ("share", "share")],
)
def test_directories_match_standalone_application(qapp, organization, name):
    original_name = qapp.applicationName()
    qapp.setApplicationName("knn-gui")
    locations = QStandardPaths.AppDataLocation, QStandardPaths.AppConfigLocation
    expected = list(map(QStandardPaths.writableLocation, locations))
    qapp.setOrganizationName(organization)
    qapp.setApplicationName(name)
    try:
        assert [get_data_directory().as_posix(), get_config_directory().as_posix()] == expected
        assert (qapp.organizationName(), qapp.applicationName()) == (organization, name)
    finally:
        qapp.setOrganizationName("")
        qapp.setApplicationName(original_name)
