"""Random sequences of all commands on a real `Document`, with the prompts of the window.

Two properties hold. Work can be recovered from the document or a saved file unless the user agreed
to drop it, and a saved scene reopens with the same numbers.
"""

import importlib
import inspect
import itertools
import pkgutil
import sys
from contextlib import ExitStack, contextmanager
from functools import partialmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PySide6.QtCore import QStandardPaths

from knn_gui.app import configure_threading
from knn_gui.core.datasets.dataset import Query, Task, TaughtExample
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.core.model_selection import splits
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import Metric, ScalingMethod, TieRule, VectorizerName, Weighting
from knn_gui.io.lesson import read_lesson
from knn_gui.state import commands, unsaved
from knn_gui.state.commands import datasets, evaluation, scenes
from knn_gui.state.commands import page as page_commands
from knn_gui.state.curves import create_curve
from knn_gui.state.page import PAGE_BY_DATASET_TYPE, PageName
from knn_gui.state.view import EvaluationStage, PanelName
from tests.helpers import documents, work_model
from tests.helpers.sample_data import create_bitmap_dataset

DATASET_FACTORIES = {
    "table": documents.create_table,
    "wide table": lambda: documents.create_table(30, 1, column_count=3),
    "two rows": lambda: documents.create_table(2, 2),
    "regression table": lambda: documents.create_table(8, 3, task=Task.REGRESSION),
    "bitmaps": documents.create_bitmaps,
    "other bitmaps": lambda: documents.create_bitmaps(20),
    "blobs": PRESETS[0].generate_dataset,
    "wave": PRESETS[-2].generate_dataset,
}

UNDO_RULE_NAMES = {
    *("undo", "redo", "undo_in_scene_list", "toggle_scene_list", "save", "open_dataset"),
    *("add_examples", "draw_bitmap", "set_exercise", "record_answer"),
    *("add_scene", "update_scene", "reset_scene", "reset_all_scenes"),
}

indices = st.integers(0, 5)  # taken modulo a length
prompt_answers = st.sampled_from(["save", "discard", "cancel"])
save_answers = st.sampled_from(["replace", "keep", "save as", "cancel"])
has_scenes = precondition(lambda self: self.lesson.scenes)
has_active_scene = precondition(lambda self: self.lesson.active_scene)
has_exercise = precondition(
    lambda self: self.lesson.active_scene and self.lesson.active_scene.exercise
)
has_columns = precondition(lambda self: self.dataset.columns)
has_rows = precondition(lambda self: self.dataset.columns and len(self.dataset))
has_examples = precondition(lambda self: len(self.dataset))
has_curves = precondition(lambda self: self.controller.state.curves)
is_on_digits = precondition(lambda self: self.lesson.active_page is PageName.DIGITS)
is_on_playground = precondition(
    lambda self: self.lesson.active_page is PageName.PLAYGROUND and len(self.dataset)
)


class DocumentMachine(RuleBasedStateMachine):
    """Each command has the rule of the same name. Keys are those of `work_model`."""

    def __init__(self):
        super().__init__()
        configure_threading()
        self.exit_stack = ExitStack()
        self.directory = Path(self.exit_stack.enter_context(TemporaryDirectory()))
        self.errors = []
        for patcher in (
            patch.object(QStandardPaths, "writableLocation", lambda _: str(self.directory)),
            patch.object(sys, "excepthook", lambda _, error, __: self.errors.append(error)),
            patch.multiple(splits, DEFAULT_FOLD_COUNT=2, VALIDATION_FOLD_COUNT=2),  # for speed
        ):
            self.exit_stack.enter_context(patcher)
        self.document = self.exit_stack.enter_context(documents.create_document())
        self.counter = itertools.count(1)  # makes each piece of work unique
        self.created_keys = set()  # all work that the user has ever done
        self.source_keys = set()  # data that can be opened or generated again
        self.work_keys = set()  # work that the user has not agreed to drop
        self.keys_by_path = {}  # the content of each saved file
        self.changes_by_step = {}  # the keys that reverting an undo step removes, and restores

    def teardown(self):
        self.exit_stack.close()

    @property
    def lesson(self):
        return self.document.lesson

    @property
    def controller(self):
        return self.document.controller

    @property
    def dataset(self):
        return self.controller.dataset

    def get_scene(self, index):
        return self.lesson.scenes[index % len(self.lesson.scenes)]

    def get_displayed_keys(self, *kinds):
        keys = work_model.collect_page_keys(self.controller.state)
        return {key for key in keys if key[0] in kinds}

    def is_in_scene(self):
        return self.lesson.get_location(self.lesson.active_page).scene_id is not None

    def collect_stored_keys(self):
        taught_keys = {("taught", path.name) for path in self.directory.rglob("*.txt")}
        return taught_keys.union(*self.keys_by_path.values())

    def drop_work(self, keys):
        """Record that the user has agreed to drop `keys`, except for copies in the document."""
        present_keys = work_model.collect_keys(self.lesson)
        self.work_keys = (self.work_keys - keys) | (self.created_keys & present_keys)
        self.work_keys -= self.source_keys

    @contextmanager
    def track_action(self, dropped_keys=frozenset()):
        """Track a user action that is meant to drop `dropped_keys`."""
        before = work_model.collect_located_keys(self.lesson)
        yield
        documents.wait_until_idle(self.document.tasks)
        after = work_model.collect_located_keys(self.lesson)
        changes = {key for _, key in after - before}, {key for _, key in before - after}
        for step in self.document._history.undo_steps[-1:]:
            self.changes_by_step.setdefault(step, changes)
        for scene in self.lesson.scenes:
            self.created_keys |= work_model.collect_definition_keys(scene)
            self.created_keys |= work_model.collect_progress_keys(scene)
        self.drop_work(dropped_keys)

    def execute(self, command, dropped_keys=frozenset()):
        with self.track_action(dropped_keys):
            self.document.execute(command)

    def edit_page(self, command, *replaced_kinds):
        with self.track_action(self.get_displayed_keys(*replaced_kinds)):
            self.controller.execute(command)

    def edit_examples(self, command):
        with self.track_action(self.get_displayed_keys("examples")):
            self.controller.execute(command)
            self.created_keys |= self.get_displayed_keys("examples", "taught")

    def save_document(self, answer):
        """Save as `SaveController` does, and return whether the user went through with it."""
        file = self.document.file
        path = file.path
        dropped_scenes = unsaved.find_dropped_scenes(self.document.build_lesson(), file.lesson)
        if path is None or (dropped_scenes and answer == "save as"):
            path = self.directory / f"{next(self.counter)}.knn"
        elif dropped_scenes and answer == "cancel":
            return False
        elif dropped_scenes and answer == "keep":
            self.execute(scenes.append_scenes(dropped_scenes))
        else:
            self.drop_work(set().union(*map(work_model.collect_scene_keys, dropped_scenes)))
        documents.save_document(self.document, path)
        self.keys_by_path[path] = work_model.collect_keys(read_lesson(path))
        assert not self.document.is_modified
        return True

    def confirm_discard(self, page, answer, save_answer):
        """Prompt as `SaveController` does. Return the keys to discard, or None to cancel."""

        def is_unsaved():
            if page is None:
                return self.document.is_modified
            return unsaved.has_unsaved_edits(self.lesson, self.document.file.lesson, page)

        if not is_unsaved():
            return set()
        if answer == "discard" and page is None:
            return work_model.collect_keys(self.lesson)
        if answer == "discard":
            keys = work_model.collect_page_keys(self.lesson.get_page(page))
            return {key for key in keys if key[0] != "drawing"}
        if answer == "cancel" or not self.save_document(save_answer):
            return None
        assert not is_unsaved()
        return set()

    def revert_step(self, is_redo):
        document = self.document
        stack_key = document.stack_key
        step = document._history.find_step(stack_key, is_redo)
        before = self.lesson
        keys_before = work_model.collect_keys(before)
        document.undo(is_redo)
        assert_only_screen_changed(before, self.lesson, stack_key)
        removed_keys, restored_keys = self.changes_by_step[step]
        dropped_keys = set(removed_keys)
        # Reverting the addition of a scene or an exercise is the same as removing it.
        exercises = {scene.scene_id: scene.exercise for scene in self.lesson.scenes}
        for scene in before.scenes:
            if scene.scene_id not in exercises:
                dropped_keys |= work_model.collect_scene_keys(scene)
            elif scene.exercise != exercises[scene.scene_id]:
                dropped_keys |= work_model.collect_progress_keys(scene)
        lost_keys = (self.work_keys & keys_before) - work_model.collect_keys(self.lesson)
        if lost_keys:
            document.undo(not is_redo)
            assert lost_keys <= work_model.collect_keys(self.lesson)
            document.undo(is_redo)
        inverse = document._history.find_step(stack_key, not is_redo)
        self.changes_by_step[inverse] = restored_keys, removed_keys
        documents.wait_until_idle(document.tasks)
        self.drop_work(dropped_keys)

    @initialize(page=st.sampled_from(PageName), scene_count=st.integers(0, 2))
    def open_pages(self, page, scene_count):
        for name in ("bitmaps", "table", "blobs"):
            self.open_dataset(name, "cancel", "cancel")
        self.activate_page(page)
        for _ in range(scene_count):
            self.add_scene()
            self.activate_scene(0)

    @invariant()
    def check_work_is_recoverable(self):
        if self.errors:
            raise self.errors[0]
        unsaved_keys = self.work_keys - self.collect_stored_keys()
        assert unsaved_keys <= work_model.collect_keys(self.lesson), "work was lost"
        assert self.document.is_modified or not unsaved_keys, "closing would lose work"

    @invariant()
    def check_answers_match_exercise(self):
        for scene in self.lesson.scenes:
            choice_count = len(scene.exercise.choices) if scene.exercise else 0
            assert max(scene.progress.answers, default=-1) < choice_count

    @precondition(lambda self: self.document.get_undo_text(self.document.stack_key))
    @rule(step_count=st.integers(1, 3))
    def undo(self, step_count):
        for _ in range(step_count):
            if self.document.get_undo_text(self.document.stack_key):
                self.revert_step(is_redo=False)
                self.check_work_is_recoverable()

    @precondition(lambda self: self.document.get_undo_text(self.document.stack_key, True))
    @rule()
    def redo(self):
        self.revert_step(is_redo=True)

    @precondition(lambda self: self.document.get_undo_text(None))
    @rule()
    def undo_in_scene_list(self):
        self.document.set_scene_list_shown(True)
        self.revert_step(is_redo=False)
        self.document.set_scene_list_shown(False)

    @rule()
    def toggle_scene_list(self):
        self.document.set_scene_list_shown(not self.document.is_scene_list_shown)

    @rule(answer=save_answers)
    def save(self, answer):
        self.save_document(answer)

    @precondition(lambda self: self.keys_by_path)
    @rule(answer=prompt_answers, save_answer=save_answers)
    def reopen(self, answer, save_answer):
        if (dropped_keys := self.confirm_discard(None, answer, save_answer)) is not None:
            with self.track_action(dropped_keys):
                documents.open_lesson_file(self.document, list(self.keys_by_path)[-1])

    @has_scenes
    @rule(index=indices)
    def compare_reopened_scene(self, index):
        index %= len(self.lesson.scenes)
        self.activate_scene(index)
        self.update_view((None, {"panel": PanelName.EVALUATION}))
        documents.run_evaluation(self.document)
        expected = documents.read_numbers(self.document)
        self.save_document("keep")
        with documents.create_document() as reopened:
            documents.open_lesson_file(reopened, self.document.file.path)
            reopened.activate_scene(index)
            assert reopened.controller.state.curves == expected["curves"]
            documents.run_evaluation(reopened)
            assert documents.read_numbers(reopened) == expected

    @rule(
        name=st.sampled_from(list(DATASET_FACTORIES)),
        answer=prompt_answers,
        save_answer=save_answers,
    )
    def open_dataset(self, name, answer, save_answer):
        dataset = DATASET_FACTORIES[name]()
        self.source_keys.add(work_model.get_examples_key(dataset))
        page = PAGE_BY_DATASET_TYPE[dataset.dataset_type]
        if (dropped_keys := self.confirm_discard(page, answer, save_answer)) is not None:
            with self.track_action(dropped_keys):
                self.document.open_dataset(dataset)

    @precondition(lambda self: self.lesson.active_page is PageName.PLAYGROUND)
    @rule(size=st.sampled_from([10, 14]), answer=prompt_answers, save_answer=save_answers)
    def resample_preset(self, size, answer, save_answer):
        dropped_keys = set()
        if not self.controller.is_unedited:
            dropped_keys = self.confirm_discard(PageName.PLAYGROUND, answer, save_answer)
        if dropped_keys is not None:
            with self.track_action(dropped_keys):
                self.controller.update_sampling(size=size, seed=next(self.counter))
                self.source_keys |= self.get_displayed_keys("examples")

    @has_columns
    @rule(label=st.sampled_from("12"))
    def add_examples(self, label):
        row = np.full((1, len(self.dataset.columns)), next(self.counter) / 64)
        self.edit_examples(datasets.add_examples(row, label))

    @has_rows
    @rule(index=indices)
    def relabel_examples(self, index):
        label = str(next(self.counter))
        self.edit_examples(datasets.relabel_examples([index % len(self.dataset)], label))

    @has_rows
    @rule(index=indices)
    def remove_examples(self, index):
        self.edit_examples(datasets.remove_examples([index % len(self.dataset)]))

    @is_on_playground
    @rule(index=indices)
    def move_point(self, index):
        position = np.full(2, next(self.counter) / 64)
        self.edit_examples(datasets.move_point(index % len(self.dataset), position))

    @precondition(lambda self: self.lesson.active_page is PageName.DIGITS and self.is_in_scene())
    @rule(label=st.sampled_from("az"))
    def teach_example(self, label):
        number = next(self.counter)
        example = TaughtExample(f"{label}_{number}.txt", label, documents.create_drawing(number))
        self.edit_examples(datasets.teach_example(example))

    @is_on_digits
    @rule(should_remove=st.booleans())
    def sync_taught_examples(self, should_remove):
        """Teach or remove an example. On the page's own dataset, that changes the taught store."""
        taught_indices = datasets.get_taught_indices(self.dataset)
        dropped_keys = self.get_displayed_keys("examples")
        if should_remove and taught_indices:
            name, index = next(iter(taught_indices.items()))
            example = TaughtExample(name, self.dataset.get_label(index), self.dataset.X[index])
            with self.track_action(dropped_keys | {("taught", name)}):
                self.controller.remove_taught_example(example)
        else:
            self.draw_bitmap()
            with self.track_action(dropped_keys):
                self.controller.add_taught_example("z")
                self.created_keys |= self.get_displayed_keys("taught")

    @is_on_digits
    @rule()
    def draw_bitmap(self):
        drawing = documents.create_drawing(next(self.counter))
        if self.is_in_scene():
            self.created_keys.add(("drawing", drawing.tobytes()))
        self.edit_page(page_commands.draw_bitmap(drawing), "drawing")

    @has_columns
    @rule(value=st.sampled_from([None, 0.25, np.nan]))
    def set_query(self, value):
        values = [value, *[0.5] * (len(self.dataset.columns) - 1)]
        self.edit_page(page_commands.set_query(value and Query(np.array(values))))

    @has_columns
    @rule(value=st.sampled_from([0.0, 0.75]))
    def move_query(self, value):
        self.edit_page(page_commands.move_query(np.full(len(self.dataset.columns), value)))

    @has_examples
    @rule(index=indices)
    def load_query(self, index):
        dataset = self.controller.model_dataset
        index %= len(dataset)
        query = Query(dataset.X[index], dataset.get_label(index), (index,))
        self.edit_page(page_commands.load_query(query), "drawing")

    @rule(index=indices)
    def exclude_example(self, index):
        self.edit_page(page_commands.exclude_example(index))

    @rule()
    def clear_exclusions(self):
        self.edit_page(page_commands.clear_exclusions())

    @is_on_playground
    @rule(method=st.sampled_from(SelectionMethod))
    def start_prototype_selection(self, method):
        self.edit_page(page_commands.start_prototype_selection(method))

    @rule(
        changes=st.fixed_dictionaries(
            {},
            optional={
                "k": st.sampled_from([1, 2, 5, 26]),
                "metric": st.sampled_from(Metric),
                "weights": st.sampled_from(Weighting),
                "scale": st.sampled_from(ScalingMethod),
                "ties": st.sampled_from(TieRule),
                "vectorizer": st.sampled_from(VectorizerName),
                "threshold": st.sampled_from([0.3, 0.5]),
            },
        ),
        excludes_column=st.booleans(),
    )
    def update_params(self, changes, excludes_column):
        excluded_columns = frozenset(range(1, len(self.dataset.columns))[-1:][:excludes_column])
        self.edit_page(page_commands.update_params(**changes, excluded_columns=excluded_columns))

    @rule(
        change=st.sampled_from(
            [
                (None, {"panel": PanelName.NEIGHBORS}),
                (None, {"panel": PanelName.EXPLANATION}),
                (None, {"pen_width": 2.0}),
                ("table", {"noise_column_count": 2}),
                ("table", {"noise_column_count": 0}),
                ("playground", {"selection_step": 3}),
            ]
        )
    )
    def update_view(self, change):
        section, changes = change
        self.edit_page(page_commands.update_view(section, **changes))

    @rule(method=st.sampled_from(SplitMethod), seed=st.integers(0, 1), large_k=st.booleans())
    def set_split(self, method, seed, large_k):
        split = SplitConfig(method, holdout_fraction=0.3, fold_count=2, seed=seed)
        self.edit_page(evaluation.set_split(split, large_k))

    @precondition(lambda self: self.lesson.active_page is not PageName.PLAYGROUND)
    @rule()
    def set_test_set(self):
        seed = 100 + next(self.counter)
        test_set = create_bitmap_dataset("abc", seed)
        if column_count := len(self.dataset.columns):
            test_set = documents.create_table(5, seed, column_count, self.dataset.task)
        self.edit_page(evaluation.set_test_set(test_set))
        self.set_split(SplitMethod.TEST_SET, 0, False)

    def run_validation(self):
        """Return the current validation result, or None if there are too few examples."""
        with self.track_action():
            controller = documents.run_evaluation(self.document, EvaluationStage.VALIDATION)
        return None if controller.needs_manual_run or not len(self.dataset) else controller.result

    @rule()
    def save_curve(self):
        if result := self.run_validation():
            self.edit_page(evaluation.save_curve(create_curve(result)))

    @rule()
    def replay_example(self):
        if result := self.run_validation():
            self.edit_page(evaluation.replay_example(result.validation, 0), "drawing")

    @has_curves
    @rule(is_overlaid=st.booleans())
    def set_curve_overlaid(self, is_overlaid):
        curve = self.controller.state.curves[-1]
        self.edit_page(evaluation.set_curve_overlaid(curve, is_overlaid, None))

    @has_curves
    @rule()
    def clear_curves(self):
        self.edit_page(evaluation.clear_curves())

    @rule(page=st.sampled_from(PageName))
    def activate_page(self, page):
        with self.track_action():
            self.document.activate_page(page)

    @has_scenes
    @rule(index=st.one_of(indices, st.none()))
    def activate_scene(self, index):
        with self.track_action():
            self.document.activate_scene(index and index % len(self.lesson.scenes))

    @rule(is_hidden=st.booleans())
    def set_prediction_hidden(self, is_hidden):
        self.execute(scenes.set_prediction_hidden(is_hidden))

    @rule()
    def add_scene(self):
        self.execute(scenes.add_scene(f"Scene {next(self.counter)}", ""))

    @precondition(lambda self: unsaved.find_dropped_scenes(self.lesson, self.document.file.lesson))
    @rule()
    def append_scenes(self):
        self.save_document("keep")

    @has_scenes
    @rule(index=indices)
    def duplicate_scene(self, index):
        name = f"Copy {next(self.counter)}"
        self.execute(scenes.duplicate_scene(index % len(self.lesson.scenes), name))

    @has_scenes
    @rule(index=indices)
    def remove_scene(self, index):
        dropped_keys = work_model.collect_scene_keys(self.get_scene(index))
        self.execute(scenes.remove_scene(index % len(self.lesson.scenes)), dropped_keys)

    @has_scenes
    @rule(index=indices, target_index=indices)
    def move_scene(self, index, target_index):
        scene_count = len(self.lesson.scenes)
        self.execute(scenes.move_scene(index % scene_count, target_index % scene_count))

    @has_scenes
    @rule(index=indices)
    def set_scene_text(self, index):
        scene = self.get_scene(index)
        command = scenes.set_scene_text(scene, scene.name, f"Note {next(self.counter)}")
        self.execute(command, {("text", scene.name, scene.note)})

    @has_active_scene
    @rule(choice_count=st.sampled_from([4, 2, 0]))
    def set_exercise(self, choice_count):
        scene = self.lesson.active_scene
        exercise = documents.create_question(str(next(self.counter)), choice_count)
        dropped_keys = {("exercise", scene.exercise)} | work_model.collect_progress_keys(scene)
        self.execute(scenes.set_exercise(scene, exercise if choice_count else None), dropped_keys)

    @has_exercise
    @rule(index=indices)
    def record_answer(self, index):
        scene = self.lesson.active_scene
        self.execute(scenes.record_answer(scene, index % len(scene.exercise.choices)))

    @has_exercise
    @rule()
    def mark_solved(self):
        if not self.lesson.active_scene.progress.is_solved:
            self.execute(scenes.mark_solved(self.lesson.active_scene, str(next(self.counter))))

    @has_active_scene
    @rule()
    def update_scene(self):
        scene = self.lesson.active_scene
        dropped_keys = work_model.collect_authored_keys(scene)
        self.execute(scenes.update_scene(), dropped_keys | work_model.collect_progress_keys(scene))

    @has_active_scene
    @rule()
    def reset_scene(self):
        self.execute(scenes.reset_scene(), work_model.collect_draft_keys(self.lesson.active_scene))

    @has_scenes
    @rule()
    def reset_all_scenes(self):
        dropped_keys = set()
        for scene in self.lesson.scenes:
            dropped_keys |= work_model.collect_draft_keys(scene)
            dropped_keys |= work_model.collect_progress_keys(scene)
        self.execute(scenes.reset_all_scenes(), dropped_keys)


class UndoMachine(DocumentMachine):
    """Only the rules in `UNDO_RULE_NAMES`, so that steps of different stacks often interleave."""

    @initialize(page=st.sampled_from([PageName.TABLE, PageName.DIGITS]))
    def open_pages(self, page):
        super().open_pages(page, scene_count=1)
        self.set_exercise(4)


def list_rule_names(machine_type):
    members = inspect.getmembers(machine_type)
    return {name for name, value in members if hasattr(value, "hypothesis_stateful_rule")}


for rule_name in list_rule_names(DocumentMachine) - UNDO_RULE_NAMES:  # make it a plain method
    setattr(UndoMachine, rule_name, partialmethod(getattr(DocumentMachine, rule_name)))


def assert_only_screen_changed(before, after, stack_key):
    """Assert that only the page or scene at `stack_key` differs. None is the scene list."""
    for page in PageName:
        if stack_key != (None, page):
            assert after.get_own_page(page) is before.get_own_page(page)
    if stack_key is not None:
        for old_scene, new_scene in zip(before.scenes, after.scenes, strict=True):
            assert new_scene is old_scene or new_scene.scene_id is stack_key.scene_id


def test_every_command_has_rule():
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
    ]
    command_names = {
        name
        for module in modules
        for name, value in vars(module).items()
        if getattr(getattr(value, "__code__", None), "co_name", None) == "create_command"
    }
    assert "add_scene" in command_names
    assert command_names - list_rule_names(DocumentMachine) == set()


@pytest.mark.parametrize(
    ("machine_type", "run_count"), [(DocumentMachine, 18), (UndoMachine, 20)], ids=["all", "undo"]
)
def test_work_is_recoverable_and_scenes_reopen_with_same_numbers(qapp, machine_type, run_count):
    run_settings = settings(
        max_examples=run_count, stateful_step_count=60, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(machine_type, settings=run_settings)
