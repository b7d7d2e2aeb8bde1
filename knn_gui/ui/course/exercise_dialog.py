"""The dialog for editing a scene's exercise: a multiple-choice question or a task."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QStackedWidget,
    QWidget,
)

from knn_gui.course.grading import LiveValues
from knn_gui.i18n import tr, tr_noop
from knn_gui.state.exercise import (
    MAX_CHECKS,
    MAX_CHOICES,
    Check,
    Choice,
    Control,
    Exercise,
    Quantity,
    Relation,
)
from knn_gui.ui.course.highlight import CONTROL_NAMES
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    ComboBox,
    create_button,
    create_check_box,
    create_column,
    create_frame,
    create_paragraph,
    create_row,
)

_RELATION_TITLES = {
    Relation.IS: tr_noop("is"),
    Relation.IS_NOT: tr_noop("is not"),
    Relation.AT_LEAST: tr_noop("is at least"),
    Relation.AT_MOST: tr_noop("is at most"),
}


def _create_line_edit(name: str, text: str) -> QLineEdit:
    line_edit = QLineEdit(text, placeholderText=name, cursorPosition=0)
    line_edit.setAccessibleName(name)
    return line_edit


class _ChoiceRow(QWidget):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self.correct_check_box = create_check_box(tr("Right"), None)
        self.correct_check_box.setChecked(choice.is_correct)
        self.text_edit = _create_line_edit(tr("Answer"), choice.text)
        self.feedback_edit = _create_line_edit(tr("Reply, if it is wrong"), choice.feedback)
        self.setLayout(
            create_row(self.correct_check_box, (self.text_edit, 1), (self.feedback_edit, 2))
        )

    def get_choice(self) -> Choice:
        return Choice(
            self.text_edit.text().strip(),
            self.feedback_edit.text(),
            self.correct_check_box.isChecked(),
        )


class _CheckRow(QWidget):
    def __init__(self, check: Check, values: LiveValues) -> None:
        super().__init__()
        self.quantity_combo: ComboBox[Quantity] = ComboBox(tr("What to check"))
        # Show each quantity's current value, as an example of the target's format.
        value_suffixes = {quantity: f" ({value.text[:16]})" for quantity, value in values.items()}
        self.quantity_combo.set_options(
            {quantity: quantity + value_suffixes.get(quantity, "") for quantity in Quantity}
        )
        self.quantity_combo.set_value(check.quantity)
        self.relation_combo = ComboBox(tr("Comparison"), _RELATION_TITLES)
        self.relation_combo.set_value(check.relation)
        self.target_edit = _create_line_edit(tr("Value"), check.target)
        self.hint_edit = _create_line_edit(tr("Hint, until it holds"), check.hint)
        self.setLayout(
            create_row(
                self.quantity_combo, self.relation_combo, (self.target_edit, 1), (self.hint_edit, 3)
            )
        )

    def get_check(self) -> Check:
        target = self.target_edit.text().strip()
        return Check(
            self.quantity_combo.value, self.relation_combo.value, target, self.hint_edit.text()
        )


class ExerciseDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        exercise: Exercise | None,
        values: LiveValues,
        on_accept: Callable[[Exercise | None], object],
    ) -> None:
        super().__init__(parent)
        self._on_accept = on_accept
        initial = exercise or Exercise("")
        self.prompt_edit = _create_line_edit(tr("What to ask"), initial.prompt)
        self.type_buttons = ButtonGroup(
            {False: create_button(tr("Pick an answer")), True: create_button(tr("Do something"))}
        )
        choices = (*initial.choices, *[Choice("")] * MAX_CHOICES)[:MAX_CHOICES]
        checks = (*initial.checks, *[Check(Quantity.K, Relation.IS, "")] * MAX_CHECKS)[:MAX_CHECKS]
        self.choice_rows = [_ChoiceRow(choice) for choice in choices]
        self.check_rows = [_CheckRow(check, values) for check in checks]
        stack = QStackedWidget()
        stack.addWidget(create_frame(create_column(*self.choice_rows)))
        stack.addWidget(create_frame(create_column(*self.check_rows)))
        self.type_buttons.value_selected.connect(stack.setCurrentIndex)
        self.type_buttons.set_value(bool(initial.checks))
        stack.setCurrentIndex(bool(initial.checks))
        self.control_combo: ComboBox[Control] = ComboBox(tr("Point at"), CONTROL_NAMES)
        self.control_combo.set_value(initial.control)
        self.explanation_edit = QPlainTextEdit(initial.explanation, tabChangesFocus=True)
        self.explanation_edit.setAccessibleName(tr("Once it is solved"))
        self.error_label = create_paragraph(role="danger")
        standard_buttons = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard_buttons.Ok | standard_buttons.Cancel)
        self.buttons.accepted.connect(self._validate_and_submit)
        self.buttons.rejected.connect(self.reject)
        self.remove_button = create_button(tr("Remove"), lambda: self._submit_exercise(None))
        self.remove_button.setEnabled(exercise is not None)
        form = QFormLayout()
        form.addRow(self.prompt_edit.accessibleName(), self.prompt_edit)
        form.addRow(tr("The student should"), create_row(self.type_buttons, None))
        form.addRow("", stack)
        for widget in self.control_combo, self.explanation_edit:
            form.addRow(widget.accessibleName(), widget)
        text = tr("A name in braces shows a live value, such as {k}, {verdict} or {error_before}.")
        form.addRow("", create_paragraph(text, "muted"))
        layout = create_column(form, self.error_label, create_row(self.remove_button, self.buttons))
        dialogs.configure_dialog(self, tr("Question or task"), layout, 64, 32)

    def _build_exercise(self) -> Exercise:
        """Build an `Exercise` from the form, skipping choices without text and empty targets."""
        is_task = self.type_buttons.value
        choices = [] if is_task else [row.get_choice() for row in self.choice_rows]
        checks = [row.get_check() for row in self.check_rows] if is_task else []
        return Exercise(
            self.prompt_edit.text().strip(),
            " ".join(self.explanation_edit.toPlainText().split()),
            tuple(choice for choice in choices if choice.text),
            tuple(check for check in checks if check.target),
            self.control_combo.value,
        )

    def _validate_and_submit(self) -> None:
        exercise = self._build_exercise()
        if not exercise.prompt:
            self.error_label.setText(tr("Write what to ask."))
        elif not exercise.is_solvable and self.type_buttons.value:
            self.error_label.setText(tr("Give at least one check a value."))
        elif not exercise.is_solvable:
            self.error_label.setText(tr("Write the answers, and tick the right one."))
        elif unknown_names := exercise.find_unknown_names():
            self.error_label.setText(tr("There is no value named {name}.", name=unknown_names[0]))
        else:
            self._submit_exercise(exercise)

    def _submit_exercise(self, exercise: Exercise | None) -> None:
        self.accept()
        self._on_accept(exercise)
