"""Commands on the scene list, the active scene and exercise progress."""

from dataclasses import replace

from knn_gui.i18n import tr_noop
from knn_gui.state.commands import define_command
from knn_gui.state.commands.page import update_view
from knn_gui.state.exercise import Exercise, Progress
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName
from knn_gui.state.scene import Scene


@define_command()
def activate_page(lesson: Lesson, page: PageName) -> Lesson:
    return replace(lesson, active_page=page)


@define_command()
def set_prediction_hidden(lesson: Lesson, is_hidden: bool) -> Lesson:
    for page in PageName:
        state = lesson.get_page(page)
        if state.view.hide_prediction != is_hidden:
            lesson = lesson.replace_page(page, update_view(hide_prediction=is_hidden).apply(state))
    return lesson


@define_command()
def activate_scene(lesson: Lesson, index: int | None) -> Lesson:
    """Display the scene at `index` with its draft or, if None, the pages' own state."""
    lesson = discard_view_draft(lesson)
    if index is None:
        lesson = replace(lesson, active_scene_id=None)
        is_hidden = lesson.get_page(lesson.active_page).view.hide_prediction
    else:
        scene = lesson.scenes[index]
        lesson = replace(lesson, active_scene_id=scene.scene_id, active_page=scene.active_page)
        state = scene.pages.get(scene.active_page)
        is_hidden = bool(state and state.view.hide_prediction) and not scene.progress.is_solved
    return set_prediction_hidden(is_hidden).apply(lesson)


@define_command(tr_noop("Add scene"))
def add_scene(lesson: Lesson, name: str, note: str) -> Lesson:
    """Append the displayed page as a scene.

    If a scene is active, insert after it instead, and activate the new scene, which takes over the
    page's draft.
    """
    page = lesson.active_page
    scene = Scene(page, {page: lesson.get_page(page)}, name, note)
    source = lesson.active_scene
    if source is None:
        return replace(lesson, scenes=(*lesson.scenes, scene))
    draft = {other_page: state for other_page, state in source.draft.items() if other_page != page}
    lesson = _insert_after(lesson.replace_scene(source, draft=draft), source, scene)
    return replace(lesson, active_scene_id=scene.scene_id)


@define_command(tr_noop("Add scene"))
def append_scenes(lesson: Lesson, scenes: tuple[Scene, ...]) -> Lesson:
    return replace(lesson, scenes=lesson.scenes + scenes)


@define_command(tr_noop("Duplicate scene"))
def duplicate_scene(lesson: Lesson, index: int, name: str) -> Lesson:
    scene = lesson.scenes[index]
    copy = replace(scene, name=name, progress=Progress(), scene_id=object())
    return _insert_after(lesson, scene, copy)


@define_command(tr_noop("Remove scene"))
def remove_scene(lesson: Lesson, index: int) -> Lesson:
    if index == lesson.active_index:
        lesson = activate_scene(None).apply(lesson)
    return replace(lesson, scenes=lesson.scenes[:index] + lesson.scenes[index + 1 :])


@define_command(tr_noop("Move scene"))
def move_scene(lesson: Lesson, index: int, target_index: int) -> Lesson:
    if target_index == index:
        return lesson
    scenes = list(lesson.scenes)
    scenes.insert(target_index, scenes.pop(index))
    return replace(lesson, scenes=tuple(scenes))


@define_command(tr_noop("Edit note"))
def set_scene_text(lesson: Lesson, scene: Scene, name: str, note: str) -> Lesson:
    return lesson.replace_scene(scene, name=name, note=note)


@define_command(tr_noop("Edit exercise"))
def set_exercise(lesson: Lesson, scene: Scene, exercise: Exercise | None) -> Lesson:
    if exercise == scene.exercise:
        return lesson
    return lesson.replace_scene(scene, exercise=exercise, progress=Progress())


@define_command(tr_noop("Update scene"))
def update_scene(lesson: Lesson) -> Lesson:
    """Promote the active scene's draft. If it lacks the active page, make it show that instead."""
    scene = lesson.active_scene
    page = lesson.active_page
    if scene is None:
        return lesson
    pages = {**scene.pages, **scene.draft}
    if page not in pages:
        pages = {name: pages[name] for name, _ in scene.draft_work} | {page: lesson.get_page(page)}
    return lesson.replace_scene(scene, active_page=page, pages=pages, draft={}, progress=Progress())


@define_command(tr_noop("Reset scene"))
def reset_scene(lesson: Lesson) -> Lesson:
    """Discard the active scene's draft."""
    scene = lesson.active_scene
    if scene is None or not scene.draft:
        return lesson
    return activate_scene(lesson.active_index).apply(lesson.replace_scene(scene, draft={}))


@define_command(tr_noop("Reset all scenes"))
def reset_all_scenes(lesson: Lesson) -> Lesson:
    """Discard every draft and all exercise progress."""
    scenes = tuple(replace(scene, draft={}, progress=Progress()) for scene in lesson.scenes)
    return activate_scene(lesson.active_index).apply(replace(lesson, scenes=scenes))


@define_command()
def record_answer(lesson: Lesson, scene: Scene, choice_index: int) -> Lesson:
    answers = (*(index for index in scene.progress.answers if index != choice_index), choice_index)
    return lesson.replace_scene(scene, progress=replace(scene.progress, answers=answers))


@define_command()
def mark_solved(lesson: Lesson, scene: Scene, explanation: str) -> Lesson:
    progress = replace(scene.progress, is_solved=True, explanation=explanation)
    return set_prediction_hidden(False).apply(lesson.replace_scene(scene, progress=progress))


def discard_view_draft(lesson: Lesson) -> Lesson:
    """Discard the active scene's draft if it changes only view state and solves no exercise."""
    scene = lesson.active_scene
    if scene is None or not scene.draft or scene.is_edited or scene.progress.is_solved:
        return lesson
    return lesson.replace_scene(scene, draft={})


def _insert_after(lesson: Lesson, previous: Scene, scene: Scene) -> Lesson:
    index = [candidate.scene_id for candidate in lesson.scenes].index(previous.scene_id) + 1
    return replace(lesson, scenes=(*lesson.scenes[:index], scene, *lesson.scenes[index:]))
