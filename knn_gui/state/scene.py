"""A scene: page states as they were authored, the user's draft of them, and exercise progress."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.state.exercise import Exercise, Progress
from knn_gui.state.page import PageName, PageState


@dataclass(frozen=True, eq=False)
class Scene:
    active_page: PageName
    pages: Mapping[PageName, PageState]  # only the pages that the scene sets
    name: str = ""
    note: str = ""
    exercise: Exercise | None = None
    draft: Mapping[PageName, PageState] = field(default_factory=dict)  # overrides `pages`
    progress: Progress = field(default_factory=Progress)
    scene_id: object = field(default_factory=object)  # preserved by edits

    @property
    def definition(self) -> tuple[object, ...]:
        """The fields that the scene's author sets."""
        return self.active_page, self.pages, self.name, self.note, self.exercise

    def get_page(self, page: PageName) -> PageState | None:
        """Return the state that the scene displays on `page`, or None if it does not set it."""
        return self.draft.get(page, self.pages.get(page))

    @cached_property
    def is_edited(self) -> bool:
        """Whether the draft differs from `pages` in more than view state."""
        return not all(
            state.has_same_inputs(self.pages[name]) for name, state in self.draft.items()
        )

    @cached_property
    def draft_work(self) -> frozenset[tuple[PageName, object]]:
        """A key for each edited dataset and each drawing that only the draft has."""
        return frozenset(
            (name, key)
            for name, state in self.draft.items()
            for key in _collect_work(state) - _collect_work(self.pages[name])
        )


def _collect_work(state: PageState) -> set[object]:
    work: set[object] = set()
    if state.dataset.revision is not None:
        work.add(state.dataset.version)
    query = state.query
    is_bitmap = state.dataset.dataset_type is DatasetType.BITMAPS
    if is_bitmap and query and query.true_label is None and query.values.any():
        work.add(query.values.tobytes())
    return work
