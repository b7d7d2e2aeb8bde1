"""Text that reports a student's drafts, answers and solved exercises."""

from collections.abc import Sequence

from knn_gui.i18n import tr, trn
from knn_gui.state.scene import Scene


def format_scene_status(scene: Scene) -> str:
    """Return whether `scene` is solved, its wrong answer count, and whether it is edited."""
    parts = []
    if scene.exercise is not None:
        choices = scene.exercise.choices
        parts.append("✓ " + tr("Solved") if scene.progress.is_solved else tr("Not solved"))
        wrong_count = sum(not choices[index].is_correct for index in scene.progress.answers)
        if wrong_count:
            parts.append(trn("{n} wrong answer", "{n} wrong answers", wrong_count))
    if scene.is_edited:
        parts.append(tr("Edited"))
    return " · ".join(parts)


def format_answers(scene: Scene) -> list[str]:
    """Return a line for each answer that was given, the latest last."""
    choices = scene.exercise.choices if scene.exercise else ()
    return [
        f"{'✓' if choices[index].is_correct else '✗'} {choices[index].text}"
        for index in scene.progress.answers
    ]


def format_lesson_progress(scenes: Sequence[Scene]) -> str:
    """Return how many exercises are solved, or "" if there is no exercise."""
    is_solved = [scene.progress.is_solved for scene in scenes if scene.exercise]
    text = tr("Exercises solved: {solved} of {total}", solved=sum(is_solved), total=len(is_solved))
    return text if is_solved else ""
