import csv
import zipfile

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QLabel, QMessageBox

from knn_gui.state.page import PageName
from knn_gui.state.view import PanelName
from tests.helpers.driver import LEFT_BUTTON, NO_MODIFIER, ONE_STROKES, SEVEN_STROKES, wait_until

Button = QMessageBox.StandardButton


def paste_text(app, text):
    QApplication.clipboard().setText(text)
    app.press_keys("Ctrl+V")


def test_imported_table_is_previewed_and_populates_form(app, pets_csv):
    app.open_file(pets_csv)
    dialog = app.find_dialog()
    roles = [dialog.table.model().index(0, column_index).data()[:-2] for column_index in range(5)]
    assert roles == ["Ignored", "Number", "Category", "Label", "Number"]
    app.click_table_cell(dialog.table, 0, 4)
    app.click_popup_item("Ignored")
    app.click(dialog.accept_button)
    assert app.document.active_page is PageName.TABLE
    assert [column.name for column in app.controller.dataset.columns] == ["weight", "coat"]
    assert "species" in app.window.messages.label.text()
    app.type_text(0, "29")
    app.select_option(app.page.findChild(QComboBox, "field_1"), "curly")
    assert app.get_prediction() == "dog"
    app.click(app.page.input.regions_toggle)
    wait_until(lambda: not app.plot.regions.busy)
    panel = app.show_panel(PanelName.EVALUATION)
    app.click(panel.run_button)
    assert len(panel.results_widget.result.fold_predictions.y_true) == 8


def test_import_dialog_merges_misspelled_label(app, tmp_path):
    rows = [f"{x}.5,{x % 7},{'largeDoses' if x % 2 else 'smallDoses'}" for x in range(60)]
    (tmp_path / "typo.csv").write_text("\n".join(["a,b,class", *rows, "3.3,1,largeDose"]))
    app.open_file(tmp_path / "typo.csv")
    app.click(app.find_dialog().merge_button)
    app.click(app.find_dialog().accept_button)
    assert app.controller.dataset.classes == ("largeDoses", "smallDoses")


def test_wide_table_form_scrolls_and_paginates(app, tmp_path):
    values = np.random.default_rng(0).random((20, 160)).round(3)
    (tmp_path / "wide.csv").write_text(
        "".join(
            f"{','.join(map(str, row))},{'ab'[row_index % 2]}\n"
            for row_index, row in enumerate(values)
        )
    )
    app.open_table(tmp_path / "wide.csv")
    form = app.page.input.form
    wait_until(lambda: len(form.binding.fields) == 100)
    app.type_text(59, "0.25")
    assert app.controller.query.values[59] == 0.25 and form.verticalScrollBar().maximum() > 0
    app.type_text(0, "oops")
    app.select_option(app.page.input.section_combo, "101–160")
    app.type_text(110, "0.75")
    query = app.controller.query.values
    assert np.isnan(query[0]) and (query[59], query[110]) == (0.25, 0.75)


def test_failed_or_cancelled_load_keeps_dataset(dating, pets_csv, tmp_path):
    original_dataset = dating.controller.dataset
    (tmp_path / "broken.knn").write_bytes(b"not a lesson")
    dating.open_file(tmp_path / "broken.knn")
    assert "broken.knn" in dating.window.messages.label.text()
    dating.open_file(pets_csv)
    dating.find_dialog().reject()
    dating.window.opener.open_path(pets_csv)
    dating.document.loader.runner.cancel()
    dating.wait_until_idle()
    assert dating.controller.dataset is original_dataset and dating.find_dialog() is None


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # Qt 6.12 deprecates 6.11's only overload
def test_dropped_file_opens_and_is_added_to_recent_files(app, pets_csv):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(pets_csv))])
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(
            QPoint(99, 99), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIER
        )
        QApplication.sendEvent(app.window, event)
    app.wait_until_idle()
    app.click(app.find_dialog().accept_button)
    app.click_menu("File", "Built-in data", "Simulated dating profiles")
    app.click_menu("File", "Open recent", str(pets_csv))
    app.click(app.find_dialog().accept_button)
    assert app.window.tabs.tabText(1) == "pets"


def test_bitmap_round_trips_as_text_and_png(app, tmp_path):
    app.draw_strokes(SEVEN_STROKES)
    expected_bitmap = app.canvas.property("bitmap")
    for name in ("seven.txt", "seven.png"):
        app.click_menu("File", "Export", "The grid as text or PNG…")
        app.accept_file_dialog(tmp_path / name)
        app.draw_strokes(ONE_STROKES)
        app.open_file(tmp_path / name)
        assert app.canvas.property("bitmap") == expected_bitmap
    app.draw_strokes(ONE_STROKES)
    paste_text(app, expected_bitmap)
    assert app.canvas.property("bitmap") == expected_bitmap
    app.draw_strokes(ONE_STROKES)
    QApplication.clipboard().setImage(QImage(str(tmp_path / "seven.png")))
    app.press_keys("Ctrl+V")
    assert app.get_prediction() == "7"


def test_paste_fills_form_for_one_row_and_classifies_many(dating, tmp_path):
    paste_text(dating, "9000\t3\t0.5\n")
    assert dating.get_prediction() == "In small doses"
    paste_text(dating, "9000\t3\t0.5\n35000\t10.5\t1\n")
    dialog = dating.find_dialog()
    assert dialog.table.model().index(1, 0).data() == "In large doses"
    dating.click(dialog.save_button)
    dating.accept_file_dialog(tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["Verdict"] for row in rows] == ["smallDoses", "largeDoses"]


def test_query_table_columns_are_matched_by_name(app, pets_csv, tmp_path):
    app.open_table(pets_csv)
    (tmp_path / "new.csv").write_text("year,coat,weight\n2021,curly,31\n2020,short,4\n")
    app.click_menu("File", "Classify a table…")
    app.accept_file_dialog(tmp_path / "new.csv")
    model = app.find_dialog().table.model()
    assert [model.index(row, 0).data() for row in range(2)] == ["dog", "cat"]


def test_book_files_open_and_reproduce_book_results(app, external_data_directory):
    app.open_file(external_data_directory / "book" / "datingTestSet2.txt")
    for column_index, text in enumerate(("10000", "10", "0.5")):
        app.type_text(column_index, text)
    assert app.get_prediction() == "In small doses"
    app.open_file(external_data_directory / "book" / "digits.zip")
    app.click(app.page.input.features_toggle)
    app.click(app.page.input.vectorizer_controls.book_toggle)
    panel = app.show_panel(PanelName.EVALUATION)
    app.click(panel.run_button)
    assert "12 errors in 946" in panel.results_widget.summary_label.text()


def test_user_text_is_escaped_in_labels_and_csv(app, tmp_path):
    rows = [f"{x},{x % 3},{label}" for x, label in enumerate(["<b>x", "=1+1", "a&b"] * 4)]
    (tmp_path / "odd.csv").write_text(
        "\n".join(["<i>size,other,label", *(f"1.{row}" for row in rows)])
    )
    app.open_table(tmp_path / "odd.csv")
    for panel in PanelName:
        app.show_panel(panel)
    for label in app.window.findChildren(QLabel):
        assert label.textFormat() == Qt.TextFormat.PlainText or not label.text()
        assert "<i>" not in label.toolTip() and "<b>" not in label.toolTip()
    app.type_text(app.settings_bar.k_spin_box, "12")
    app.click_menu("File", "Export", "Neighbors as CSV…")
    app.accept_file_dialog(tmp_path / "out.csv")
    assert ",'=1+1," in (tmp_path / "out.csv").read_text("utf-8-sig")


def test_view_is_copied_and_saved_as_image(playground, tmp_path):
    playground.click_menu("Edit", "Copy picture of", "Scatter plot")
    assert QApplication.clipboard().image().size() == playground.plot.size()
    playground.click_menu("File", "Save picture of", "Whole page")
    playground.accept_file_dialog(tmp_path / "page")
    image = QImage(str(tmp_path / "page.png"))
    assert image.size() == playground.page.size()
    assert len({image.pixel(x, 200) for x in range(image.width())}) > 5


def test_split_export_uses_current_split(dating, tmp_path):
    panel = dating.show_panel(PanelName.EVALUATION)
    dating.click(panel.split_button)
    dating.select_option(panel.split_bar.method_box, "Hold-out")
    dating.click(panel.run_button)
    dating.click_menu("File", "Export", "Data and split, in the book's formats…")
    dating.accept_file_dialog(tmp_path / "split.zip")
    with zipfile.ZipFile(tmp_path / "split.zip") as archive:
        line_counts = [len(archive.read(name).splitlines()) for name in archive.namelist()]
    assert {100, 900} <= set(line_counts)


def test_lesson_round_trip_restores_pages_and_scenes(launch_app, pets_csv, tmp_path):
    author_app = launch_app()
    author_app.draw_strokes(SEVEN_STROKES)
    author_app.click_menu("7", button=author_app.page.input.teach_button)
    bitmap = author_app.canvas.property("bitmap")
    example_count = len(author_app.controller.dataset)
    author_app.open_table(pets_csv)
    author_app.switch_page("playground")
    for name, k in (("One", "1"), ("Four", "4")):
        author_app.type_text(author_app.settings_bar.k_spin_box, k)
        author_app.click_menu("Lesson", "Add this page as a scene…")
        dialog = author_app.find_dialog()
        author_app.type_text(dialog.name_edit, name)
        author_app.type_text(dialog.note_edit, f"<i>k is {k}")
        author_app.press_keys("Return", widget=dialog.name_edit)
    author_app.press_keys("Return", widget=author_app.plot)
    author_app.click_menu("File", "Save lesson")
    author_app.accept_file_dialog(tmp_path / "monday")
    assert not author_app.window.isWindowModified()
    author_app.close()

    viewer_app = launch_app()
    viewer_app.open_file(tmp_path / "monday.knn")
    assert (
        viewer_app.document.active_page is PageName.PLAYGROUND
        and len(viewer_app.controller.dataset) == 5
    )
    assert viewer_app.document.table.dataset.classes == ("cat", "dog")
    assert len(viewer_app.document.digits.dataset) == example_count
    for name, k in (("One", 1), ("Four", 4)):
        viewer_app.press_keys("PgDown")
        scene_bar = viewer_app.window.scene_bar
        assert (scene_bar.name_label.text(), scene_bar.note_label.text()) == (name, f"<i>k is {k}")
        assert viewer_app.controller.query_result.neighbor_count == k
    viewer_app.switch_page("digits")
    assert viewer_app.canvas.property("bitmap") == bitmap


def test_close_with_unsaved_edits_prompts(playground, tmp_path):
    playground.press_keys("Return", widget=playground.plot)
    assert not playground.window.close()
    playground.click_message_button(Button.Cancel)
    assert playground.window.isVisible()
    playground.window.close()
    playground.click_message_button(Button.Save)
    playground.accept_file_dialog(tmp_path / "kept.knn")
    assert (tmp_path / "kept.knn").exists() and not playground.window.isVisible()


def test_open_with_unsaved_rows_prompts(dating, pets_csv):
    dating.click_menu("Didn't like", button=dating.page.input.add_button)
    dating.open_table(pets_csv)
    assert len(dating.controller.dataset) == 1001
    dating.click_message_button(Button.Discard)
    assert len(dating.controller.dataset) == 8


def test_save_after_opening_other_data_keeps_previous_lesson(dating, pets_csv, tmp_path):
    dating.window.saver.save_to_path(tmp_path / "first.knn")
    dating.wait_until_idle()
    original_bytes = (tmp_path / "first.knn").read_bytes()
    dating.open_table(pets_csv)
    dating.click_menu("File", "Save lesson")
    dating.accept_file_dialog(tmp_path / "second.knn")
    assert (tmp_path / "first.knn").read_bytes() == original_bytes


def test_undo_of_open_is_named_and_restores_params(dating, pets_csv):
    dating.click_check_box(dating.page.input.form.check_boxes[2])
    dating.open_table(pets_csv)
    dating.click_menu("Edit", "Undo open data")
    assert dating.controller.params.excluded_columns == {2}
    assert not dating.window.messages.isVisible()  # its text was about pets.csv
    dating.click_menu("File", "Columns…")
    assert "1,000 examples" in dating.find_dialog().summary_label.text()


def test_scene_stores_hidden_prediction_and_can_be_updated(playground):
    playground.press_keys("F2")
    playground.add_scene("Quiz", "")
    playground.press_keys("PgDown", "F2", "Return", widget=playground.plot)
    playground.click_menu("Lesson", "Update scene")
    playground.press_keys("F2")
    playground.add_scene("Second quiz", "")
    playground.press_keys("PgUp")
    assert playground.get_prediction() == "A" and len(playground.controller.dataset) == 5
    playground.press_keys("PgDown")
    assert playground.get_prediction() == "" and playground.window.reveal_button.isChecked()


def test_undo_of_discard_marks_document_modified(dating, pets_csv):
    dating.click_menu("Didn't like", button=dating.page.input.add_button)
    dating.open_table(pets_csv)
    dating.click_message_button(Button.Discard)
    dating.click_menu("Edit", "Undo open data")
    assert len(dating.controller.dataset) == 1001 and dating.window.isWindowModified()


def test_save_as_dotted_name_prompts_before_overwrite(app, tmp_path):
    (tmp_path / "week1.2.knn").write_text("kept")
    app.click_menu("File", "Save lesson as…")
    app.accept_file_dialog(tmp_path / "week1.2")
    app.click_message_button(Button.Cancel)
    assert (tmp_path / "week1.2.knn").read_text() == "kept"


def test_import_banner_hides_on_page_switch(app, pets_csv):
    app.open_table(pets_csv)
    assert "“id”. " in app.window.messages.label.text() and app.window.messages.isVisible()
    app.switch_page("digits")
    assert not app.window.messages.isVisible()


def test_batch_predictions_are_shown_with_original_cell_text(app, pets_csv, tmp_path):
    app.open_table(pets_csv)
    rows = "".join(f"Rex {row_index},31,wiry,2020\n" for row_index in range(600))
    (tmp_path / "new.csv").write_text("name,weight,coat,year\n" + rows)
    app.click_menu("File", "Classify a table…")
    app.accept_file_dialog(tmp_path / "new.csv")
    model = app.find_dialog().table.model()
    assert [model.index(512, column_index).data() for column_index in range(4)] == [
        "dog",
        "Rex 512",
        "31",
        "wiry",
    ]


def test_concurrent_dialogs_receive_separate_results(dating):
    dating.click_menu("Edit", "Copy as Python…")
    for text in "70000,3,1\n70000,2,1\n", "5000,3,1\n5000,2,1\n5000,1,1\n":
        QApplication.clipboard().setText(text)
        dating.window.opener.paste_clipboard()
        dating.wait_until_idle()
    script_dialog, first_dialog, second_dialog = dating.window.findChildren(QDialog)
    assert "def predict" in script_dialog.code_edit.toPlainText()
    assert [dialog.table.cell_model.row_count for dialog in (first_dialog, second_dialog)] == [2, 3]
    assert first_dialog.table.model().index(0, 0).data() == "Didn't like"
