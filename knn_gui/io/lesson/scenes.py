"""Converts scenes to and from their lesson records."""

from knn_gui.io.lesson.datasets import DatasetReader, DatasetWriter
from knn_gui.io.lesson.pages import deserialize_pages, serialize_pages
from knn_gui.io.lesson.schema import (
    CheckRecord,
    ChoiceRecord,
    ExerciseRecord,
    ProgressRecord,
    SceneRecord,
)
from knn_gui.io.lesson.validation import require_valid
from knn_gui.state.exercise import Check, Choice, Exercise, Progress
from knn_gui.state.scene import Scene


def serialize_scene(scene: Scene, writer: DatasetWriter) -> SceneRecord:
    """Return the record of `scene`, and add its datasets to `writer`."""
    progress = scene.progress
    return SceneRecord(
        scene.name,
        scene.note,
        scene.active_page,
        serialize_pages(scene.pages, writer),
        None if scene.exercise is None else _serialize_exercise(scene.exercise),
        serialize_pages(scene.draft, writer),
        ProgressRecord(list(progress.answers), progress.is_solved, progress.explanation),
    )


def deserialize_scene(record: SceneRecord, reader: DatasetReader) -> Scene:
    """Build a scene; raise `InvalidFieldError` if it contradicts the datasets of `reader`."""
    pages = deserialize_pages(record.pages, "pages", reader)
    draft = deserialize_pages(record.draft, "draft", reader)
    require_valid(draft.keys() <= pages.keys(), "draft")
    exercise = None if record.exercise is None else _deserialize_exercise(record.exercise)
    stored = record.progress
    choice_count = len(exercise.choices) if exercise else 0
    require_valid(max(stored.answers, default=-1) < choice_count, "progress.answers")
    progress = Progress(tuple(stored.answers), stored.is_solved, stored.explanation)
    return Scene(record.active_page, pages, record.name, record.note, exercise, draft, progress)


def _serialize_exercise(exercise: Exercise) -> ExerciseRecord:
    return ExerciseRecord(
        exercise.prompt,
        exercise.explanation,
        [
            ChoiceRecord(choice.text, choice.feedback, choice.is_correct)
            for choice in exercise.choices
        ],
        [
            CheckRecord(check.quantity, check.relation, check.target, check.hint)
            for check in exercise.checks
        ],
        exercise.control,
    )


def _deserialize_exercise(record: ExerciseRecord) -> Exercise:
    exercise = Exercise(
        record.prompt,
        record.explanation,
        tuple(Choice(choice.text, choice.feedback, choice.is_correct) for choice in record.choices),
        tuple(
            Check(check.quantity, check.relation, check.target, check.hint)
            for check in record.checks
        ),
        record.control,
    )
    require_valid(exercise.is_solvable, "exercise")
    return exercise
