"""The import dialog prompts for an ambiguous label column or task."""

from knn_gui.core.datasets.dataset import Task
from tests.io.test_inputs import INPUT_DIRECTORY


def test_ambiguous_label_column_can_be_selected_and_changed(app):
    app.open_file(INPUT_DIRECTORY / "word-feature-number-label.csv")
    dialog = app.find_dialog()
    side_button, sprouted_button = dialog.candidate_buttons.values()
    assert (side_button.text(), sprouted_button.text()) == ("side", "sprouted")
    assert not dialog.accept_button.isEnabled()
    app.click(side_button)
    app.click(sprouted_button)
    assert (side_button.isChecked(), sprouted_button.isChecked()) == (False, True)
    app.click(dialog.accept_button)
    assert app.controller.dataset.label_name == "sprouted"


def test_ambiguous_task_can_be_selected_and_changed(app, tmp_path):
    rows = (f"{row / 7:.2f},{row % 28}" for row in range(112))
    (tmp_path / "shells.csv").write_text("\n".join(["length,rings", *rows]))
    app.open_file(tmp_path / "shells.csv")
    dialog = app.find_dialog()
    assert not dialog.accept_button.isEnabled()
    app.click(dialog.task_buttons[Task.REGRESSION])
    assert "the neighbors' mean" in dialog.notices_edit.toPlainText()
    app.select_option(dialog.task_combo, "Predict a class")
    app.click(dialog.accept_button)
    assert len(app.controller.dataset.classes) == 28
