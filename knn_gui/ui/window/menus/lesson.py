"""The Lesson menu."""

from functools import partial

from PySide6.QtWidgets import QMenu, QMessageBox

from knn_gui.i18n import tr
from knn_gui.state.commands import scenes
from knn_gui.state.lesson import Lesson
from knn_gui.state.scene import Scene
from knn_gui.ui.course.live_values import read_live_values
from knn_gui.ui.course.scene_bar import SceneDialog, edit_scene_text
from knn_gui.ui.widgets import dialogs
from knn_gui.ui.window.menus.bar import MenuBar
from knn_gui.ui.window.undo_toast import show_undo_toast
lazy from knn_gui.ui.course.exercise_dialog import ExerciseDialog


def populate_menu(bar: MenuBar, menu: QMenu) -> None:
    context = bar.context
    document = context.document

    def has_scenes() -> bool:
        return bool(document.lesson.scenes)

    def has_active_scene() -> bool:
        return document.lesson.active_scene is not None

    def has_displayed_scene() -> bool:
        return _find_displayed_scene(document.lesson) is not None

    def has_draft() -> bool:
        scene = document.lesson.active_scene
        return bool(scene and scene.draft)

    def has_student_work() -> bool:
        return any(
            scene.is_edited or scene.progress.answers or scene.progress.is_solved
            for scene in document.lesson.scenes
        )

    bar.add_action(menu, tr("Add this page as a scene…"), partial(_add_scene, bar), "Ctrl+N")
    for text, slot, enabled_when in (
        (tr("Edit the scene's note…"), partial(_edit_scene_text, bar), has_displayed_scene),
        (tr("Question or task…"), partial(_edit_exercise, bar), has_displayed_scene),
        (tr("Remove the scene"), partial(_remove_scene, bar), has_displayed_scene),
    ):
        bar.add_action(menu, text, slot, enabled_when=enabled_when)
    menu.addSeparator()
    for text, slot, enabled_when in (
        (tr("Update scene"), partial(_update_scene, bar), has_active_scene),
        (tr("Reset scene"), partial(_reset_scene, bar), has_draft),
        (tr("Reset all scenes…"), partial(_confirm_reset_all, bar), has_student_work),
    ):
        bar.add_action(menu, text, slot, enabled_when=enabled_when)
    menu.addSeparator()
    for text, slot, key, enabled_when in (
        (tr("Next scene"), partial(document.advance_scene, 1), "PgDown", has_scenes),
        (tr("Previous scene"), partial(document.advance_scene, -1), "PgUp", has_active_scene),
    ):
        bar.add_action(menu, text, slot, key, enabled_when=enabled_when)
    scene_list = context.scene_list
    bar.add_action(
        menu,
        tr("All scenes"),
        scene_list.toggle_visibility,
        "Ctrl+L",
        enabled_when=lambda: scene_list.is_available,
    )
    leave_scene = partial(document.activate_scene, None)
    bar.add_action(menu, tr("Back to my pages"), leave_scene, enabled_when=has_active_scene)
    menu.addSeparator()
    bar.add_action(
        menu, tr("Save a handout as PDF…"), context.exporter.export_handout, enabled_when=has_scenes
    )


def _find_displayed_scene(lesson: Lesson) -> Scene | None:
    """Return the active scene, or else the last scene if it was just added from this page."""
    if lesson.active_scene or not lesson.scenes:
        return lesson.active_scene
    scene = lesson.scenes[-1]
    state = scene.pages.get(lesson.active_page)
    return scene if state and state.has_same_inputs(lesson.get_page(lesson.active_page)) else None


def _add_scene(bar: MenuBar) -> None:
    document = bar.context.document

    def add_scene(name: str, note: str) -> None:
        if document.execute(scenes.add_scene(name, note)):
            bar.context.messages.show_toast(tr("Added the scene “{name}”.", name=name))

    if document.controller.has_data:
        name = tr("Scene {number}", number=len(document.lesson.scenes) + 1)
        dialogs.open_dialog(SceneDialog(bar.context.window, name, "", add_scene))


def _edit_scene_text(bar: MenuBar) -> None:
    if scene := _find_displayed_scene(bar.context.document.lesson):
        edit_scene_text(bar.context.window, bar.context.document, scene)


def _edit_exercise(bar: MenuBar) -> None:
    document = bar.context.document
    if scene := _find_displayed_scene(document.lesson):
        values = read_live_values(document.evaluations[scene.active_page])
        if document.lesson.active_scene is None:  # the exercise is displayed only in its scene
            document.activate_scene(len(document.lesson.scenes) - 1)
        dialog = ExerciseDialog(
            bar.context.window,
            scene.exercise,
            values,
            lambda exercise: document.execute(scenes.set_exercise(scene, exercise)),
        )
        dialogs.open_dialog(dialog)


def _remove_scene(bar: MenuBar) -> None:
    document = bar.context.document
    if scene := _find_displayed_scene(document.lesson):
        document.execute(scenes.remove_scene(document.lesson.scenes.index(scene)))
        show_undo_toast(document, bar.context.messages, tr("The scene was removed."))


def _update_scene(bar: MenuBar) -> None:
    document = bar.context.document
    is_own_page = document.lesson.get_location(document.active_page).scene_id is None
    if document.execute(scenes.update_scene()) and is_own_page:
        show_undo_toast(document, bar.context.messages, tr("The scene now shows this page."))


def _reset_scene(bar: MenuBar) -> None:
    bar.context.document.execute(scenes.reset_scene())


def _confirm_reset_all(bar: MenuBar) -> None:
    question = tr("Discard the edits and the answers in every scene?")
    reset = partial(bar.context.document.execute, scenes.reset_all_scenes())
    dialogs.prompt_choice(
        bar.context.window, question, [(QMessageBox.StandardButton.Discard, reset)]
    )
