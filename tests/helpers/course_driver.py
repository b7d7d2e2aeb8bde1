"""Test driver that completes course steps through their highlighted controls."""

from knn_gui.ui.course.highlight import find_controls


class CourseDriver:
    def __init__(self, app):
        self.app = app
        self.window = app.window

    @property
    def exercise_bar(self):
        return self.window.exercise_bar

    @property
    def feedback(self):
        self.wait_until_idle()
        return self.exercise_bar.feedback_label.text()

    @property
    def controls(self):
        return find_controls(self.window, self.exercise_bar.highlight.control)

    @property
    def control(self):
        return self.controls[-1]

    def wait_until_idle(self):
        self.app.wait_until_idle()

    def open_chapter(self, chapter_number):
        self.app.click_menu("Help", "Learn kNN…")
        dialog = self.app.find_dialog()
        chapter_list = dialog.chapter_tree
        self.app.click(
            chapter_list.viewport(),
            chapter_list.visualItemRect(chapter_list.topLevelItem(chapter_number - 1)).center(),
        )
        self.app.click(dialog.start_button)
        self.assert_step_started()

    def assert_step_started(self):
        """Assert that the step is unsolved, its prompt is complete and the focus is correct."""
        self.wait_until_idle()
        exercise = self.exercise_bar.attempt.exercise
        assert not self.exercise_bar.attempt.is_solved and not self.feedback
        assert "…" not in self.exercise_bar.prompt_label.text()
        assert not exercise.find_unknown_names()
        assert exercise.choices or self.controls
        if exercise.control not in ("file_menu", "step_forward"):
            assert self.window.focusWidget() in (*self.controls, self.exercise_bar.prompt_label)

    def answer_question(self):
        """Click every incorrect choice, checking its hint, and then the correct one."""
        choices = self.exercise_bar.attempt.exercise.choices
        for index, choice in sorted(enumerate(choices), key=lambda pair: pair[1].is_correct):
            self.app.click(self.exercise_bar.choice_buttons[index])
            if not choice.is_correct:
                self.assert_hint(choice.feedback)

    def press_keys(self, *keys):
        self.app.press_keys(*keys, widget=self.control)

    def assert_hint(self, text):
        assert text and text in self.feedback and "…" not in self.feedback
        assert not self.exercise_bar.attempt.is_solved

    def assert_solved_and_advance(self, *texts):
        """Assert that the step is solved and its feedback contains `texts`, then click Next."""
        feedback = self.feedback
        assert self.exercise_bar.attempt.is_solved and "…" not in feedback, feedback
        assert all(text in feedback for text in texts), feedback
        self.app.click(self.exercise_bar.next_button)
        if self.app.find_dialog() is None:
            self.assert_step_started()
