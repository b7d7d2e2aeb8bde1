"""The `.knn` file: a zip of JSON and raw arrays, as docs/lesson-format.md describes."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
lazy import msgspec

from knn_gui.core.array_types import Array
from knn_gui.core.errors import InputError
from knn_gui.core.progress import ProgressCallback, ignore_progress, scale_progress
from knn_gui.i18n import tr
from knn_gui.io import limits
from knn_gui.io.archive import add_member, create_zip, iter_member_chunks, open_zip
from knn_gui.state.lesson import Lesson
from knn_gui.state.scene import Scene
lazy from knn_gui.io.formatting import get_dataset_name
lazy from knn_gui.io.lesson.datasets import DatasetReader, DatasetWriter
lazy from knn_gui.io.lesson.scenes import deserialize_scene, serialize_scene
lazy from knn_gui.io.lesson.schema import (
    HeaderRecord,
    LessonRecord,
    SceneRecord,
    migrate_version_1,
)
lazy from knn_gui.io.lesson.validation import InvalidFieldError, convert_record, prefix_field_path

LESSON_SUFFIX = ".knn"
VERSION = 3
_MANIFEST_NAME = "lesson.json"


def check_lesson_limits(lesson: Lesson) -> None:
    """Raise `InputError` if `lesson` has too many scenes or too much data to be saved."""
    if len(lesson.scenes) > limits.MAX_SCENES:
        raise InputError(tr("A lesson holds at most {limit} scenes.", limit=limits.MAX_SCENES))
    datasets = {
        part for dataset in lesson.get_datasets() for part in (dataset, dataset.test) if part
    }
    try:
        for dataset in datasets:
            limits.check_table_size(dataset.name, len(dataset), len(dataset.columns))
            limits.check_class_count(dataset.name, len(dataset.classes))
        # Each example also has a 1-byte source ID.
        size = sum(dataset.X.nbytes + dataset.y.nbytes + len(dataset) for dataset in datasets)
        limits.check_unpacked_size(tr("The lesson"), size)
    except InputError as error:
        message = tr("That is refused, since the lesson could not be saved then: {reason}")
        raise InputError(message.format(reason=error)) from error


def write_lesson(path: Path, lesson: Lesson, progress: ProgressCallback = ignore_progress) -> None:
    """Write `lesson` atomically; raise `InputError` if it exceeds a limit of `read_lesson`."""
    limits.check_scene_count(path.name, len(lesson.scenes))
    writer = DatasetWriter(path.name)
    record = LessonRecord(
        format="knn-gui lesson",
        version=VERSION,
        current=serialize_scene(Scene(lesson.active_page, lesson.pages), writer),
        scenes=[serialize_scene(scene, writer) for scene in lesson.scenes],
        datasets=writer.records,
    )
    # Unlike msgspec's encoder, this replaces the lone surrogates that a file name can contain.
    manifest = msgspec.to_builtins(record, enc_hook=lambda scalar: scalar.item())
    data = json.dumps(manifest, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    limits.check_lesson_text_size(path.name, len(data))
    members = {_MANIFEST_NAME: np.frombuffer(data, np.uint8), **writer.arrays}
    limits.check_unpacked_size(path.name, sum(array.nbytes for array in members.values()))
    with create_zip(path) as archive:
        _write_members(archive, members, progress)


def read_lesson(path: Path, progress: ProgressCallback = ignore_progress) -> Lesson:
    """Read a lesson of any released version; raise `InputError` naming an invalid field."""
    try:
        with open_zip(path) as archive:
            record = _read_manifest(archive, path.name)
            limits.check_scene_count(path.name, len(record.scenes) + len(record.set_aside))
            return _deserialize_lesson(record, DatasetReader(archive, path.name), progress)
    except InvalidFieldError as error:
        message = tr("{name} is damaged: {field} is missing or wrong.", name=path.name, field=error)
        raise InputError(message) from error


def _write_members(
    archive: zipfile.ZipFile, members: Mapping[str, Array], progress: ProgressCallback
) -> None:
    total_size = sum(array.nbytes for array in members.values())
    offset = 0
    for name, array in members.items():
        data = array.reshape(-1).view(np.uint8)
        member_progress = scale_progress(
            progress, offset / total_size, (offset + len(data)) / total_size
        )
        add_member(archive, name, data.data, member_progress)
        offset += len(data)


def _read_manifest(archive: zipfile.ZipFile, file_name: str) -> LessonRecord:
    if _MANIFEST_NAME not in archive.namelist():
        raise InputError(tr("{name} is not a lesson.", name=file_name))
    member = archive.getinfo(_MANIFEST_NAME)
    limits.check_lesson_text_size(file_name, member.file_size)
    data = b"".join(iter_member_chunks(archive, member))
    try:
        manifest = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidFieldError(_MANIFEST_NAME) from error
    version = convert_record(manifest, HeaderRecord).version
    if version > VERSION:
        raise InputError(tr("{name} needs a newer version of this program.", name=file_name))
    if version == 1:
        migrate_version_1(manifest)
    return convert_record(manifest, LessonRecord)


def _deserialize_lesson(
    record: LessonRecord, reader: DatasetReader, progress: ProgressCallback
) -> Lesson:
    count = len(record.datasets)
    for index, dataset in enumerate(record.datasets):
        progress(index / count)
        with prefix_field_path(f"datasets[{index}]"):
            reader.read_dataset(
                dataset, scale_progress(progress, index / count, (index + 1) / count)
            )

    def read_scene(scene: SceneRecord, field_path: str) -> Scene:
        with prefix_field_path(field_path):
            return deserialize_scene(scene, reader)

    def read_scenes(scenes: list[SceneRecord], key: str) -> tuple[Scene, ...]:
        return tuple(read_scene(scene, f"{key}[{index}]") for index, scene in enumerate(scenes))

    current = read_scene(record.current, "current")
    scenes = read_scenes(record.scenes, "scenes")
    scenes += tuple(map(_name_set_aside_scene, read_scenes(record.set_aside, "set_aside")))
    return Lesson(current.active_page, current.pages, scenes)


def _name_set_aside_scene(scene: Scene) -> Scene:
    names = ", ".join(get_dataset_name(state.dataset) for state in scene.pages.values())
    return replace(scene, name=scene.name or tr("Earlier work: {name}", name=names))
