"""Checks that examples, drawings and answers stay recoverable unless the user discards them."""

from contextlib import ExitStack
from functools import lru_cache
from unittest.mock import patch
from weakref import WeakKeyDictionary

import numpy as np

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE
from knn_gui.core.datasets.generators import PRESETS, find_preset
from knn_gui.core.errors import InputError
from knn_gui.engine.course_document import CourseDocument
from knn_gui.engine.history import History
from knn_gui.engine.lesson_file import read_file_signature
from knn_gui.engine.store import LessonStore
from knn_gui.io.builtin import BUILTIN_NAMES, load_builtin
from knn_gui.io.lesson import read_lesson
from knn_gui.io.tables.builtin import BUILTIN_TABLES, read_builtin_table

BUILTIN_TABLE_NAMES = set(BUILTIN_NAMES) - {"digits"}
# The kinds of item that a page command may replace, because its result supersedes them.
SUPERSEDED_KINDS = {
    **dict.fromkeys(("add_examples", "relabel_examples", "move_point"), ("table",)),
    **dict.fromkeys(("draw_bitmap", "set_query", "load_query", "replay_example"), ("drawing",)),
    "remove_examples": ("table", "taught"),
}
# The lesson commands whose stated purpose is to discard something.
DISCARD_COMMANDS = {
    "remove_scene",
    "update_scene",
    "reset_scene",
    "reset_all_scenes",
    "set_exercise",
}


def hash_dataset(dataset):
    """Return the items of `dataset`: one for a table, or one for each taught bitmap."""
    if not len(dataset):
        return set()
    if dataset.columns:
        labels = tuple(map(dataset.get_label, range(len(dataset))))
        return {("table", len(dataset), hash((dataset.X.tobytes(), labels)))}
    return {
        ("taught", dataset.get_label(index), hash(dataset.X[index].tobytes()))
        for index in np.flatnonzero(dataset.get_source_mask(TAUGHT_SOURCE))
    }


def hash_drawing(state):
    query = state.query
    if state.dataset.columns or not query or query.true_label or not query.values.any():
        return set()
    return {("drawing", "", hash(query.values.tobytes()))}


def hash_progress(scene):
    progress = scene.progress
    answers = [*progress.answers, *["solved"] * progress.is_solved]
    return {("answer", answer, hash(scene.exercise.prompt)) for answer in answers}


def create_entries(scope, items):
    return {(scope, item) for item in items}


class DataLossChecker(ExitStack):
    """Tracker of work by content hash, independent of dataset IDs and of `state.unsaved`.

    An item is `(kind, description, content_hash)`, and an entry is `(scope, item)`. An entry of
    scope "scene" must stay in a scene's definition, while one of scope "lesson" can move anywhere.
    The checker holds no lesson or dataset. Until it is closed, it observes every `LessonStore`.
    """

    def __init__(self, directory):
        super().__init__()
        self._directory = directory
        builtin_datasets = [
            *(preset.generate_dataset() for preset in PRESETS),
            *map(load_builtin, BUILTIN_TABLE_NAMES),
            *(read_builtin_table(name).dataset for name in BUILTIN_TABLES),
        ]
        self._reproducible_items = set().union(*map(hash_dataset, builtin_datasets))
        self._dataset_items = WeakKeyDictionary()
        self._scene_entries = WeakKeyDictionary()
        self._read_file_entries = lru_cache(8)(self._read_entries)
        self._required_entries = set()
        self._discarded_entries = set()
        self._window_entries = set()
        self._command_names = set()  # of the lesson commands since the last check
        self.check_count = 0
        self._observe_stores()

    def assert_no_data_loss(self, documents, discard_confirmed):
        """Assert that every required entry is still in one of `documents` or in a saved lesson.

        `discard_confirmed` is true if the user has just confirmed a prompt to discard something.
        """
        if "record_answer" in self._command_names:  # the user did not request that reset
            self._command_names.discard("reset_scene")
        discard_confirmed |= bool(self._command_names & {*DISCARD_COMMANDS, "undo"})
        self._command_names.clear()
        window_entries = set()
        file_entries = set()
        required_entries = set()
        for document in documents:
            present, required = self._collect_document_entries(document)
            window_entries |= present
            required_entries |= required
        for path in self._directory.glob("*.knn"):
            present, required = self._read_file_entries(path, read_file_signature(path))
            file_entries |= present
            required_entries |= required
        if discard_confirmed:
            self._discarded_entries |= self._window_entries - window_entries
        missing_entries = self._required_entries - window_entries - file_entries
        lost_entries = self._filter_protected(missing_entries)
        self._required_entries = required_entries
        self._window_entries = window_entries
        self.check_count += bool(self._filter_protected(required_entries))
        assert discard_confirmed or not lost_entries, lost_entries

    def _observe_stores(self):
        execute = LessonStore.execute
        edit_page = LessonStore.edit_page
        revert_step = History.revert_step

        def record_command(store, command):
            self._command_names.add(command.name)
            return execute(store, command)

        def record_edit(store, page, command, merge=False):
            before = store.lesson.get_page(page)
            has_changed = edit_page(store, page, command, merge)
            self._record_edit(command.name, before, store.lesson.get_page(page))
            return has_changed

        def record_undo(*args, **kwargs):
            self._command_names.add("undo")
            return revert_step(*args, **kwargs)

        self.enter_context(
            patch.multiple(LessonStore, execute=record_command, edit_page=record_edit)
        )
        self.enter_context(patch.object(History, "revert_step", record_undo))

    def _record_edit(self, command_name, before, after):
        kinds = SUPERSEDED_KINDS.get(command_name, ())
        if command_name == "open_dataset" and after.dataset.revision is not None:
            kinds = ("table",)  # File > Columns derives a table that has the edits
        replaced_items = self._hash_state(before) - self._hash_state(after) if kinds else ()
        self._discarded_entries |= {("lesson", item) for item in replaced_items if item[0] in kinds}
        if command_name == "resample_preset" and (preset := find_preset(after.dataset)):
            sample = preset.generate_dataset(after.view.playground.sampling)
            self._reproducible_items |= hash_dataset(sample)

    def _filter_protected(self, entries):
        return [
            entry
            for entry in entries - self._discarded_entries
            if entry[1] not in self._reproducible_items
        ]

    def _hash_dataset(self, dataset):
        if dataset not in self._dataset_items:
            self._dataset_items[dataset] = hash_dataset(dataset)
        return self._dataset_items[dataset]

    def _hash_state(self, state):
        test_items = set() if state.test_set is None else self._hash_dataset(state.test_set)
        return self._hash_dataset(state.dataset) | hash_drawing(state) | test_items

    def _read_entries(self, path, _signature):
        try:
            lesson = read_lesson(path)
        except InputError:
            assert path.name == "broken.knn", f"cannot reopen the saved lesson {path.name}"
            return set(), set()
        present, required = self._collect_entries(lesson)
        for _, state in lesson.iter_editable_states():
            if state.dataset.columns:  # a saved table is required even if it is unedited
                required |= create_entries("lesson", self._hash_dataset(state.dataset))
        return present, required

    def _collect_document_entries(self, document):
        lesson = document.build_lesson()
        present, required = self._collect_entries(lesson)
        if isinstance(document, CourseDocument):
            for step in document.steps:
                self._reproducible_items.update(
                    item for _, item in self._get_scene_entries(step)[0]
                )
            for state in lesson.pages.values():  # the course has no taught store
                if not state.dataset.columns:
                    required |= create_entries("lesson", self._hash_dataset(state.dataset))
            # The preferences record which steps of the course are solved.
            required = {entry for entry in required if entry[1][0] != "answer"}
        return present, required

    def _collect_entries(self, lesson):
        """Return the entries that `lesson` has, and the subset that is the user's work."""
        present = set()
        required = set()
        for state in lesson.pages.values():
            present |= create_entries("lesson", self._hash_state(state))
            if state.dataset.columns and state.dataset.revision is not None:
                required |= create_entries("lesson", self._hash_dataset(state.dataset))
        for scene in lesson.scenes:
            scene_present, scene_required = self._get_scene_entries(scene)
            present |= scene_present
            required |= scene_required
        return present, required

    def _get_scene_entries(self, scene):
        if scene not in self._scene_entries:
            items = set().union(*map(self._hash_state, scene.pages.values()))
            required = create_entries("scene", items)
            required |= create_entries("lesson", hash_progress(scene))
            present = create_entries("lesson", items)
            for state in scene.draft.values():
                present |= create_entries("lesson", self._hash_state(state))
                required |= create_entries("lesson", hash_drawing(state))
                if state.dataset.revision is not None:
                    required |= create_entries("lesson", self._hash_dataset(state.dataset))
            self._scene_entries[scene] = present | required, required
        return self._scene_entries[scene]
