"""Comparison of a lesson with its saved value.

Edited examples, scenes, answers and drawings in a draft count as work. Parameters, other queries,
view state and data that can be opened again are saved too, but never make a lesson modified.
"""

from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName
from knn_gui.state.scene import Scene


def is_modified(lesson: Lesson, saved: Lesson, include_progress: bool = True) -> bool:
    def get_keys(scenes: tuple[Scene, ...]) -> list[object]:
        return [
            (scene.definition, scene.draft_work, include_progress and scene.progress)
            for scene in scenes
        ]

    if get_keys(lesson.scenes) != get_keys(saved.scenes):
        return True
    for page, state in lesson.pages.items():
        dataset = state.dataset
        saved_dataset = saved.get_own_page(page).dataset
        is_edit = dataset.revision is not None or dataset.is_version_of(saved_dataset)
        if is_edit and state.has_data and dataset.version != saved_dataset.version:
            return True
    return False


def has_unsaved_edits(lesson: Lesson, saved: Lesson, page: PageName) -> bool:
    """Return whether the dataset that `page` displays has edits that replacing it would lose.

    A copy in `saved` counts only at the same location, where `find_dropped_scenes` protects it.
    """
    dataset = lesson.get_page(page).dataset
    versions = _collect_versions(lesson.replace_page(page, Lesson().get_own_page(page)))
    if saved_state := dict(saved.iter_editable_states()).get(lesson.get_location(page)):
        versions.add(saved_state.dataset.version)
    return dataset.revision is not None and dataset.version not in versions


def find_dropped_scenes(lesson: Lesson, saved: Lesson) -> tuple[Scene, ...]:
    """Return, as scenes, the states of `saved` whose dataset `lesson` has replaced by another."""
    versions = _collect_versions(lesson)
    replaced = lesson.replacement_counts - saved.replacement_counts
    return tuple(
        Scene(location.page, {location.page: state}, state.dataset.name)
        for location, state in saved.iter_editable_states()
        if (location, state.dataset.dataset_id) in replaced
        and state.has_data
        and not _is_reproducible(state.dataset)
        and state.dataset.version not in versions
    )


def _is_reproducible(dataset: Dataset) -> bool:
    """Return whether `dataset` is unedited built-in or preset data, which a menu can reload."""
    return dataset.revision is None and (
        dataset.builtin is not None or dataset.dataset_type is DatasetType.POINTS
    )


def _collect_versions(lesson: Lesson) -> set[object]:
    return {state.dataset.version for state in lesson.iter_states()}
