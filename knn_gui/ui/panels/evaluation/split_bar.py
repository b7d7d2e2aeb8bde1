"""Controls for the split method (cross-validation, hold-out or test set) and its options."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox, QWidget

from knn_gui.core.model_selection.splits import SplitMethod
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.state.view import MAX_FOLDS, MAX_HOLDOUT_PERCENT, MAX_SPLIT_SEED, EvaluationStage
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    ComboBox,
    create_button,
    create_check_box,
    create_row,
    set_name_and_tooltip,
)

_METHOD_NAMES = {
    SplitMethod.FOLDS: tr_noop("Cross-validation"),
    SplitMethod.HOLDOUT: tr_noop("Hold-out"),
    SplitMethod.TEST_SET: tr_noop("Test set"),
}


class SplitBar(QWidget):
    def __init__(self, evaluation: EvaluationController) -> None:
        super().__init__()
        self._evaluation = evaluation
        self.method_box = ComboBox(tr("How to test"), _METHOD_NAMES)
        self.method_box.value_selected.connect(self._on_split_edited)
        self.folds_spin_box = QSpinBox(minimum=2, maximum=MAX_FOLDS, suffix=tr(" folds"))
        self.percent_spin_box = QSpinBox(minimum=1, maximum=MAX_HOLDOUT_PERCENT, suffix=" %")
        self.seed_spin_box = QSpinBox(maximum=MAX_SPLIT_SEED, prefix=tr("Seed") + " ")
        set_name_and_tooltip(self.folds_spin_box, tr("Number of folds"))
        set_name_and_tooltip(self.percent_spin_box, tr("Share held out"))
        set_name_and_tooltip(
            self.seed_spin_box, tr("Seed"), tr("Each seed shuffles the examples in its own way")
        )
        for box in self.folds_spin_box, self.percent_spin_box, self.seed_spin_box:
            box.valueChanged.connect(self._on_split_edited)
        tip = tr("Hold out the first rows, as the book does")
        self.in_order_check_box = create_check_box(tr("In order"), self._on_split_edited, tip)
        self.test_file_button = create_button(
            "", self.choose_test_file, tr("Choose a file to test on")
        )
        details = (
            self.folds_spin_box,
            self.percent_spin_box,
            self.in_order_check_box,
            self.test_file_button,
        )
        self.setLayout(create_row(self.method_box, *details, self.seed_spin_box, None))

    def refresh(self) -> None:
        view = self._evaluation.view
        split = self._evaluation.controller.state.split
        method = view.method if view.has_custom_split else split.method
        self.method_box.set_value(method)
        fold_count = view.fold_count if view.has_custom_split else split.fold_count
        for box, value in (
            (self.folds_spin_box, fold_count),
            (self.percent_spin_box, view.holdout_percent),
            (self.seed_spin_box, view.seed),
        ):
            if box.value() != value:
                with QSignalBlocker(box):
                    box.setValue(value)
        self.in_order_check_box.setChecked(view.in_order)
        test_set = split.test_set
        text = (
            tr("Choose a file…")
            if test_set is None
            else formatting.format_example_count(len(test_set)) + "…"
        )
        self.test_file_button.setText(text)
        self.test_file_button.setAccessibleName(text)
        self.folds_spin_box.setVisible(method is SplitMethod.FOLDS)
        self.percent_spin_box.setVisible(method is SplitMethod.HOLDOUT)
        self.in_order_check_box.setVisible(method is SplitMethod.HOLDOUT)
        self.test_file_button.setVisible(method is SplitMethod.TEST_SET)

    def choose_test_file(self) -> None:
        dialogs.prompt_open_path(self, tr("Choose a test set"), self._evaluation.load_test_set)

    def _on_split_edited(self, _: object) -> None:
        self._evaluation.controller.update_view(
            "evaluation",
            stage=EvaluationStage.NONE,
            has_custom_split=True,
            method=self.method_box.value,
            fold_count=self.folds_spin_box.value(),
            holdout_percent=self.percent_spin_box.value(),
            in_order=self.in_order_check_box.isChecked(),
            seed=self.seed_spin_box.value(),
        )
