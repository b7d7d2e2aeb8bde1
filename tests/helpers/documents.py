"""Tiny datasets, and operations on a `Document` without a window."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import Column, Dataset, Task, encode_labels
from knn_gui.core.progress import ignore_progress
from knn_gui.engine.document import Document
from knn_gui.engine.lesson_file import LessonFile
from knn_gui.engine.loading import open_file, read_content
from knn_gui.io.load_results import LoadedDataset
from knn_gui.io.tables.options import TableOptions
from knn_gui.state.commands.datasets import add_examples
from knn_gui.state.commands.scenes import add_scene
from knn_gui.state.exercise import Choice, Exercise
from knn_gui.state.view import EvaluationStage
from tests.helpers.driver import wait_until
from tests.helpers.sample_data import create_bitmap_dataset, generate_bitmap

TIMEOUT_SECONDS = 20


def create_table(row_count=12, seed=0, column_count=2, task=Task.CLASSIFICATION):
    """Return random rows whose first column partly determines the label or target."""
    rng = np.random.default_rng(seed)
    X = rng.random((row_count, column_count)).round(3)
    targets = X[:, 0] + rng.normal(0, 0.2, row_count)
    y, classes = encode_labels(np.where(targets < 0.5, "a", "b").tolist())
    columns = tuple(Column(f"x{index}") for index in range(column_count))
    table = Dataset(f"table{seed}", X, y, classes, columns)
    return table if task is table.task else replace(table, y=targets, classes=(), task=task)


def create_bitmaps(seed=0):
    """Return 6 bitmaps, with the encoding that opening a file precomputes."""
    return replace(_encode_bitmaps(seed), dataset_id=object())


@cache
def _encode_bitmaps(seed):
    loaded = LoadedDataset(create_bitmap_dataset("ababab", seed))
    return read_content(lambda *_: loaded, TableOptions(), None, ignore_progress).content.dataset


def create_drawing(seed):
    return pack_bitmaps(generate_bitmap(1000 + seed))


def create_question(prompt="Which?", choice_count=2):
    """Return an exercise whose last choice is correct."""
    choices = (Choice(str(index), "", index == choice_count - 1) for index in range(choice_count))
    return Exercise(prompt, choices=tuple(choices))


@contextmanager
def create_document(document_type=Document):
    document = document_type(None)
    try:
        yield document
    finally:
        document.close()
        document.deleteLater()
        QCoreApplication.sendPostedEvents(document, QEvent.Type.DeferredDelete)


def wait_until_idle(activity):
    """Wait for a `TaskRegistry` or a `Job`."""
    wait_until(lambda: not activity.busy, TIMEOUT_SECONDS)


def add_row(document, value=0.5):
    """Add a row to the active page's table, and return the edited dataset."""
    controller = document.controller
    controller.execute(add_examples(np.full((1, len(controller.dataset.columns)), value), "a"))
    return controller.dataset


def add_active_scene(document, name="Scene"):
    document.execute(add_scene(name, ""))
    if document.lesson.active_scene is None:
        document.activate_scene(len(document.lesson.scenes) - 1)


def save_document(document, path):
    document.save_runner.submit(document.create_save_request(path).write)
    wait_until_idle(document.save_runner)


def open_lesson_file(document, path):
    result = open_file(path, ignore_progress)
    document.open_lesson(result.content, LessonFile(path, result.signature, result.content))


def run_evaluation(document, stage=EvaluationStage.TEST):
    """Evaluate the active page up to `stage`, and return its `EvaluationController`."""
    wait_until_idle(document.tasks)
    evaluation = document.evaluations[document.active_page]
    evaluation.request_stage(stage)
    wait_until_idle(document.tasks)
    return evaluation


def read_numbers(document):
    """Return the active page's prediction, neighbors, distances, errors and saved curves."""
    wait_until_idle(document.tasks)
    controller = document.controller
    numbers = {"curves": controller.state.curves}
    if query_result := controller.result.query_result:
        numbers["prediction"] = query_result.prediction.label
        numbers["neighbors"] = query_result.indices.tolist()
        numbers["distances"] = query_result.distances.tolist()
    evaluation = document.evaluations[document.active_page]
    numbers["error_message"] = evaluation.error_message
    result = evaluation.result
    if result and not evaluation.needs_manual_run:
        numbers["validation_errors"] = result.validation.compute_error_rates().tolist()
        if result.selection:
            numbers["test_errors"] = result.test.compute_error_rates().tolist()
            numbers["selected_k"] = result.selection.k
    return numbers
