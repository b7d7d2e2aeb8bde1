"""The controller of the bitmap page.

An example that is taught on the page itself goes to the user's taught store, which all windows
share. One that is taught in a scene or in the course is an edit of that dataset only.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher

from knn_gui.core.datasets.dataset import Dataset, DatasetType, TaughtExample
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.store import LessonStore
from knn_gui.engine.tasks import TaskRunner
from knn_gui.io import limits
from knn_gui.io.builtin import load_builtin
from knn_gui.io.taught_store import TaughtStore, create_example, open_store
from knn_gui.state.commands import datasets
from knn_gui.state.lesson import Location
from knn_gui.state.page import EMPTY_DATASET

type UndoCallback = Callable[[], None]


class DigitsController(PageController):
    dataset_type = DatasetType.BITMAPS
    builtin_name = "digits"

    def __init__(self, store: LessonStore) -> None:
        super().__init__(store)
        self.taught_root: Path | None = None  # the directory of the taught stores, if they are used
        self._taught_store: TaughtStore | None = None  # of the page's own dataset
        self._taught_examples: list[TaughtExample] = []
        self._synced_dataset = EMPTY_DATASET
        self._load_runner = TaskRunner(self.result_tasks)
        self._load_runner.finished.connect(self._on_builtin_loaded)
        self._taught_runner = TaskRunner(self.result_tasks)
        self._taught_runner.finished.connect(self._set_taught_examples)
        # Another window can add or remove taught examples.
        self._watcher = QFileSystemWatcher(self)
        self._watcher.directoryChanged.connect(self._reload_taught)
        store.lesson_changed.connect(self._open_taught_store)

    def start(self) -> None:
        if self.has_data:
            super().start()
        elif not self._load_runner.busy:
            self._load_runner.submit(lambda _: load_builtin(self.builtin_name))

    def add_taught_example(self, label: str) -> UndoCallback | None:
        """Add the query as an example of `label`. Return an undo callback (None if no query)."""
        if self.query is None:
            return None
        limits.check_class_count(self.dataset.name, len({*self.dataset.classes, label}))
        store = self._get_writable_store()
        example = create_example(label, self.query.values, store.directory if store else None)
        self._add_example(store, self._location, example)
        return partial(self._remove_example, store, self._location, example)

    def remove_taught_example(self, example: TaughtExample) -> UndoCallback:
        """Remove `example`. Return a callback that restores it to where it came from."""
        store = self._get_writable_store()
        self._remove_example(store, self._location, example)
        return partial(self._add_example, store, self._location, example)

    def _get_writable_store(self) -> TaughtStore | None:
        return self._taught_store if self._location.scene_id is None else None

    def _add_example(
        self, store: TaughtStore | None, location: Location, example: TaughtExample
    ) -> None:
        if store:
            store.write_example(example)
            self._update_examples(store, example.name, example)
        elif location == self._location and self._find_index(example) is None:
            self.execute(datasets.teach_example(example))

    def _remove_example(
        self, store: TaughtStore | None, location: Location, example: TaughtExample
    ) -> None:
        if store:
            store.remove_example(example.name)
            self._update_examples(store, example.name)
        index = self._find_index(example)
        if location == self._location and index is not None:  # it belongs to a lesson or a draft
            self.execute(datasets.remove_examples([index]))

    def _update_examples(self, store: TaughtStore, name: str, *added: TaughtExample) -> None:
        """Replace the example called `name` by `added`, if `store` is still the open one."""
        if self._taught_store and store.directory == self._taught_store.directory:
            kept = (example for example in self._taught_examples if example.name != name)
            self._set_taught_examples([*kept, *added])

    def _find_index(self, example: TaughtExample) -> int | None:
        return datasets.get_taught_indices(self.dataset).get(example.name)

    def _on_builtin_loaded(self, dataset: Dataset) -> None:
        if not self.has_data:
            self.open_dataset(dataset)

    def _open_taught_store(self) -> None:
        """Append the stored examples to the page's own dataset, if that was replaced."""
        dataset = self.store.lesson.get_own_page(self.page).dataset
        previous_dataset = self._synced_dataset
        if dataset is previous_dataset or self.taught_root is None or not dataset.classes:
            return
        self._synced_dataset = dataset
        if not dataset.is_version_of(previous_dataset):
            self._taught_store = open_store(self.taught_root, dataset)
            self._taught_examples = []
        self._reload_taught()

    def _reload_taught(self) -> None:
        """Read the store, and watch its directory or, until it exists, the nearest ancestor."""
        if (store := self._taught_store) is None:
            return
        self._taught_runner.submit(lambda _: store.load_examples())
        directories = (store.directory, *store.directory.parents)
        required_paths = [str(next(directory for directory in directories if directory.is_dir()))]
        if (watched_paths := self._watcher.directories()) != required_paths:
            if watched_paths:
                self._watcher.removePaths(watched_paths)
            self._watcher.addPaths(required_paths)

    def _set_taught_examples(self, examples: list[TaughtExample]) -> None:
        self._taught_examples = examples
        self.store.execute(datasets.sync_taught_examples(examples))
