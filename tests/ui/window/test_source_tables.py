"""Tests of File > Columns on an edited table, and of exporting over a table's source file."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox

from tests.helpers.sample_data import get_labels

Button = QMessageBox.StandardButton


def add_dog(app):
    app.type_text(0, "99")
    app.click_menu("dog", button=app.page.input.add_button)


def set_column_role(app, name, role):
    app.click_menu("File", "Columns…")
    dialog = app.find_dialog()
    app.click_table_cell(dialog.table, 0, get_preview_names(dialog).index(name))
    app.click_popup_item(role)
    app.click(dialog.accept_button)
    assert app.find_dialog() is None


def get_preview_names(dialog):
    model = dialog.table.model()
    return [
        model.headerData(index, Qt.Orientation.Horizontal) for index in range(model.columnCount())
    ]


def get_column_names(app):
    return [column.name for column in app.controller.dataset.columns]


def assert_has_added_dog(app):
    dataset = app.controller.dataset
    assert get_labels(dataset) == ["cat"] * 4 + ["dog"] * 5
    assert dataset.X[-1, get_column_names(app).index("weight")] == 99


@pytest.fixture
def pets_app(app, pets_csv):
    app.open_table(pets_csv)
    return app


def test_columns_keeps_typed_rows_as_unsaved_edits(pets_app):
    app = pets_app
    add_dog(app)
    set_column_role(app, "year", "Ignored")
    assert get_column_names(app) == ["weight", "coat"] and app.window.isWindowModified()
    assert_has_added_dog(app)
    app.press_keys("Ctrl+Z")
    assert get_column_names(app) == ["weight", "coat", "year"]
    assert_has_added_dog(app)


def test_columns_in_scene_changes_only_its_draft(pets_app):
    app = pets_app
    app.add_scene()
    app.press_keys("PgDown")
    add_dog(app)
    set_column_role(app, "year", "Ignored")
    app.press_keys("PgUp")
    assert app.controller.dataset.X.shape == (8, 3)
    app.press_keys("PgDown")
    assert get_column_names(app) == ["weight", "coat"]
    assert_has_added_dog(app)
    app.click_menu("Lesson", "Reset scene")
    assert app.controller.dataset.X.shape == (8, 3)


@pytest.mark.parametrize("has_source", [True, False])
def test_columns_works_in_reopened_lesson(launch_app, pets_app, pets_csv, tmp_path, has_source):
    add_dog(pets_app)
    pets_app.save_lesson_as(tmp_path / "a.knn")
    pets_app.close()
    if not has_source:
        pets_csv.unlink()
    app = launch_app()
    app.open_file(tmp_path / "a.knn")
    app.click_menu("File", "Columns…")
    assert ("id" in get_preview_names(app.find_dialog())) == has_source
    app.click(app.find_dialog().accept_button)
    assert not app.window.isWindowModified()
    set_column_role(app, "year", "Ignored")
    assert_has_added_dog(app)
    app.save_lesson_as(tmp_path / "b.knn")
    app.open_file(tmp_path / "b.knn")
    assert get_column_names(app) == ["weight", "coat"]
    assert_has_added_dog(app)


def export_over_file(app, path):
    """Export the table to the existing `path`, and confirm the file dialog's own prompt."""
    app.click_menu("File", "Export", "The table as CSV…")
    QTimer.singleShot(0, lambda: app.find_dialog(QMessageBox).button(Button.Yes).click())
    app.accept_file_dialog(path)


def test_export_over_source_names_lost_content(app, pets_csv):
    pets_csv.write_text(pets_csv.read_text() + "9,5,short,,2020\n")
    original_text = pets_csv.read_text()
    app.open_table(pets_csv)
    export_over_file(app, pets_csv)
    assert "the ignored column “id”; 1 skipped row" in app.find_dialog().text()
    app.press_keys("Return", widget=app.find_dialog().defaultButton())
    app.accept_file_dialog(pets_csv.with_name("copy.csv"))
    assert pets_csv.read_text() == original_text
    export_over_file(app, pets_csv)
    app.click_message_button("Replace it")
    assert pets_csv.read_bytes() == pets_csv.with_name("copy.csv").read_bytes()


def test_save_after_columns_does_not_report_dropped_data(pets_app, tmp_path):
    app = pets_app
    add_dog(app)
    app.save_lesson_as(tmp_path / "a.knn")
    set_column_role(app, "year", "Ignored")
    assert app.window.isWindowModified()
    app.press_keys("Ctrl+S")
    assert app.find_dialog() is None and not app.window.isWindowModified()
