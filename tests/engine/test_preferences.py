import pytest
from PySide6.QtCore import QByteArray, QSettings

from knn_gui.core.parameters import ScalingMethod, TieRule
from knn_gui.engine.paths import get_config_directory
from knn_gui.engine.preferences import Preferences
from knn_gui.state.page import PageName, get_default_params
from tests.helpers.documents import add_active_scene, create_document, create_table


def restore_table_params():
    """Return the parameters that a table is opened with at the next launch."""
    with create_document() as document:
        Preferences().restore_layout(document)
        document.open_dataset(create_table())
        return document.table.params


def test_chosen_parameters_are_remembered_despite_small_table_and_scene(document):
    document.table.update_params(k=7, scale=ScalingMethod.STANDARD, ties=TieRule.SKLEARN)
    expected = document.table.params
    document.open_dataset(create_table(2))
    add_active_scene(document)
    document.table.update_params(k=1, scale=ScalingMethod.NONE)
    Preferences().save_layout(document, QByteArray())
    assert restore_table_params() == expected


@pytest.mark.parametrize(
    "stored", ["[", "{}", "[3]", '[-1, "?", 0, null, [], {}, "?"]', '["9", 1, 1, 1, {"pen": "?"}]']
)
def test_invalid_layout_gives_defaults(user_directory, stored):
    path = get_config_directory() / "preferences.ini"
    QSettings(str(path), QSettings.Format.IniFormat).setValue("layout/table", stored)
    assert restore_table_params() == get_default_params(PageName.TABLE)


def test_reset_restores_defaults_and_keeps_solved_steps(document):
    preferences = Preferences()
    preferences.add_solved_step("vote", 2)
    document.table.update_params(k=7)
    preferences.save_layout(document, QByteArray())
    preferences.reset(document)
    assert document.table.params == restore_table_params() == get_default_params(PageName.TABLE)
    assert preferences.get_solved_steps("vote") == {2}


@pytest.mark.parametrize(
    ("system_languages", "expected"),
    [(["fr-FR", "zh-Hans-CN", "en-US"], "zh_CN"), (["en-GB", "zh-CN"], "en"), (["fr-FR"], "en")],
)
def test_language_is_first_supported_system_language(
    user_directory, monkeypatch, system_languages, expected
):
    monkeypatch.setattr("knn_gui.engine.preferences.get_system_languages", lambda: system_languages)
    assert Preferences().get_language() == expected
