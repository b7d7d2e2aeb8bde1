"""The value of a document: each page's own state, the scenes, and which of them is active."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.state.page import PageName, PageState, create_empty_page
from knn_gui.state.scene import Scene

_EMPTY_PAGES = {name: create_empty_page(name) for name in PageName}


class Location(NamedTuple):
    """The owner of a page state: a scene or, if `scene_id` is None, the page itself."""

    scene_id: object
    page: PageName


@dataclass(frozen=True, eq=False)
class Lesson:
    active_page: PageName = PageName.DIGITS
    pages: Mapping[PageName, PageState] = field(default_factory=dict)  # the pages' own state
    scenes: tuple[Scene, ...] = ()
    active_scene_id: object = None  # not saved
    # By location and dataset ID: the times that other data replaced it, minus the times that it
    # replaced other data. Not saved.
    replacement_counts: Counter[tuple[Location, object]] = field(default_factory=Counter)

    @cached_property
    def active_index(self) -> int | None:
        scene_ids = [scene.scene_id for scene in self.scenes]
        return scene_ids.index(self.active_scene_id) if self.active_scene_id in scene_ids else None

    @property
    def active_scene(self) -> Scene | None:
        return None if self.active_index is None else self.scenes[self.active_index]

    def get_location(self, page: PageName) -> Location:
        """Return the owner of the state that `page` displays."""
        scene = self.active_scene
        return Location(scene.scene_id if scene and page in scene.pages else None, page)

    def get_own_page(self, page: PageName) -> PageState:
        return self.pages.get(page, _EMPTY_PAGES[page])

    def get_page(self, page: PageName) -> PageState:
        """Return the state that `page` displays: the active scene's, or else its own."""
        scene = self.active_scene
        return (scene.get_page(page) if scene else None) or self.get_own_page(page)

    def replace_own_page(self, page: PageName, state: PageState) -> Lesson:
        return replace(self, pages={**self.pages, page: state})

    def replace_page(self, page: PageName, state: PageState) -> Lesson:
        """Return the lesson with `state` in the active scene's draft, or else as the page's own."""
        lesson = self
        old_dataset = self.get_page(page).dataset
        dataset = state.dataset
        if not (dataset.is_derived_from(old_dataset) or old_dataset.is_derived_from(dataset)):
            counts = self.replacement_counts.copy()
            counts[self.get_location(page), old_dataset.dataset_id] += 1
            counts[self.get_location(page), dataset.dataset_id] -= 1
            lesson = replace(self, replacement_counts=counts)
        scene = self.active_scene
        if scene and page in scene.pages:
            return lesson.replace_scene(scene, draft={**scene.draft, page: state})
        return lesson.replace_own_page(page, state)

    def replace_scene(self, scene: Scene, **changes: Any) -> Lesson:
        """Return the lesson with `changes` to the scene that has the ID of `scene`."""
        scenes = tuple(
            replace(candidate, **changes) if candidate.scene_id is scene.scene_id else candidate
            for candidate in self.scenes
        )
        return replace(self, scenes=scenes)

    def iter_editable_states(self) -> Iterator[tuple[Location, PageState]]:
        """Yield the pages' own states and the drafts."""
        for page, state in self.pages.items():
            yield Location(None, page), state
        for scene in self.scenes:
            for page, state in scene.draft.items():
                yield Location(scene.scene_id, page), state

    def iter_states(self) -> Iterator[PageState]:
        yield from self.pages.values()
        for scene in self.scenes:
            yield from scene.pages.values()
            yield from scene.draft.values()

    def get_datasets(self) -> list[Dataset]:
        """Return each distinct dataset and separate test set."""
        pairs = ((state.dataset, state.test_set) for state in self.iter_states() if state.has_data)
        return [
            *dict.fromkeys(dataset for pair in pairs for dataset in pair if dataset is not None)
        ]

    def map_states(self, function: Callable[[PageState], PageState]) -> Lesson:
        def map_pages(pages: Mapping[PageName, PageState]) -> dict[PageName, PageState]:
            return {name: function(state) for name, state in pages.items()}

        scenes = tuple(
            replace(scene, pages=map_pages(scene.pages), draft=map_pages(scene.draft))
            for scene in self.scenes
        )
        return replace(self, pages=map_pages(self.pages), scenes=scenes)
