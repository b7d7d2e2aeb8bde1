"""The inverses of undoable commands. Each keeps the changes that were made outside its command."""

from dataclasses import fields, replace

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.state.lesson import Lesson, Location
from knn_gui.state.page import PageName, PageState
from knn_gui.state.scene import Scene

_DATASET_VIEW_FIELDS = ("x_column", "y_column", "plot", "table", "playground", "evaluation")


def revert_page(current: PageState, before: PageState) -> PageState:
    """Return `current` with the data and query of `before`, and what depends on that data."""
    if not before.dataset.is_version_of(current.dataset):
        changes = {name: getattr(before.view, name) for name in _DATASET_VIEW_FIELDS}
        return replace(before, view=replace(current.view, **changes))
    current = replace(current, test_set=before.test_set)
    is_bitmaps = before.dataset.dataset_type is DatasetType.BITMAPS
    if is_bitmaps and before.dataset.version == current.dataset.version:
        # The datasets differ only by the taught store's examples, which undo does not affect.
        return replace(
            current, query=before.query and before.query.limit_indices(len(current.dataset))
        )
    playground = replace(
        current.view.playground,
        sampling=before.view.playground.sampling,
        selection_method=before.view.playground.selection_method,
        selection_step=before.view.playground.selection_step,
    )
    return current.with_changes(
        dataset=before.dataset,
        query=before.query,
        view=replace(current.view, playground=playground),
        taught_store_names=before.taught_store_names,
    )


def revert_scenes(current: Lesson, before: Lesson, after: Lesson) -> Lesson:
    """Return `current` without the changes to scenes that led from `before` to `after`."""
    current_scenes, before_scenes, after_scenes = (
        {scene.scene_id: scene for scene in lesson.scenes} for lesson in (current, before, after)
    )
    is_reordered = list(before_scenes) != list(after_scenes)
    scenes = []
    for scene_id, fallback in (before_scenes if is_reordered else current_scenes).items():
        scene = current_scenes.get(scene_id, fallback)
        old_scene = before_scenes.get(scene_id)
        new_scene = after_scenes.get(scene_id)
        if old_scene and new_scene and old_scene is not new_scene:
            scene = _revert_scene(scene, old_scene, new_scene)
        scenes.append(scene)
    lesson = replace(current, scenes=tuple(scenes))
    if current.active_scene_id is after.active_scene_id:
        lesson = replace(lesson, active_scene_id=before.active_scene_id)
    return lesson if lesson.active_scene else replace(lesson, active_scene_id=None)


def find_changed_locations(before: Lesson, after: Lesson) -> set[Location]:
    """Return the pages, of scenes in both lessons, that display another dataset or query."""

    def get_content(scene: Scene, page: PageName) -> object:
        state = scene.get_page(page)
        return state and (state.dataset, state.query)

    old_scenes = {scene.scene_id: scene for scene in before.scenes}
    return {
        Location(scene.scene_id, page)
        for scene in after.scenes
        if (old_scene := old_scenes.get(scene.scene_id, scene)) is not scene
        for page in PageName
        if get_content(scene, page) != get_content(old_scene, page)
    }


def _revert_scene(current: Scene, before: Scene, after: Scene) -> Scene:
    """Revert the changes from `before` to `after`, except where that would overwrite later work.

    Later work exists if a command on another undo stack has changed the scene since.
    """
    names = _find_changed_fields(before, after) - {"draft", "progress"}
    new_work_pages = {page for page, _ in current.draft_work - after.draft_work}
    if names & _find_changed_fields(current, after) or ("pages" in names and new_work_pages):
        return current
    scene = replace(current, **{name: getattr(before, name) for name in names})
    # Answers are indices into the choices of one exercise.
    has_same_answers = (current.exercise, current.progress) == (after.exercise, after.progress)
    progress = before.progress if "exercise" in names or has_same_answers else current.progress
    draft = {}
    for page in scene.pages:
        is_reverted = before.draft.get(page) is not after.draft.get(page)
        source = before if is_reverted and page not in new_work_pages else current
        if page in source.draft:
            draft[page] = source.draft[page]
    return replace(scene, draft=draft, progress=progress)


def _find_changed_fields(first: Scene, second: Scene) -> set[str]:
    names = (field.name for field in fields(Scene))
    return {name for name in names if getattr(first, name) != getattr(second, name)}
