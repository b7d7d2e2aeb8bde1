"""The records of lesson.json. Their keys are a released format: see docs/lesson-format.md.

A stored key is the field's name, unless `field(name=...)` gives another.
"""

from contextlib import suppress
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.model_selection.splits import SplitMethod
from knn_gui.core.parameters import (
    MAJORITY_THRESHOLD,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)
from knn_gui.io.lesson.dataset_schema import DatasetRecord
from knn_gui.io.lesson.validation import CellValue, FiniteFloat, NonNegativeInt, Text
from knn_gui.io.limits import MAX_ROWS
from knn_gui.io.numbers import MAX_MAGNITUDE
from knn_gui.state.curves import MAX_SAVED_CURVES
from knn_gui.state.exercise import MAX_CHECKS, MAX_CHOICES, Control, Quantity, Relation
from knn_gui.state.page import PageName

_VERSION_1_DIGIT_COUNT = 29_797  # the built-in training digits of release 1.x
_MAX_CURVE_POINTS = 100

_NeighborCount = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
_ErrorValue = Annotated[float, Meta(ge=0, le=10 * MAX_MAGNITUDE)]  # an error rate or an RMSE


class ChoiceRecord(Struct):
    text: Text
    feedback: Text = field(name="reply")
    is_correct: bool = field(name="is_right")


class CheckRecord(Struct):
    quantity: Quantity
    relation: Relation
    target: Text
    hint: Text


class ExerciseRecord(Struct):
    prompt: Text
    explanation: Text
    choices: Annotated[list[ChoiceRecord], Meta(max_length=MAX_CHOICES)]
    checks: Annotated[list[CheckRecord], Meta(max_length=MAX_CHECKS)]
    control: Control


class ParametersRecord(Struct):
    k: _NeighborCount
    metric: Metric
    weights: Weighting
    vectorizer: VectorizerName
    scale: ScalingMethod
    excluded_columns: list[NonNegativeInt] = field(name="columns_off")
    ties: TieRule
    threshold: Annotated[float, Meta(gt=0, lt=1)]


class QueryRecord(Struct, kw_only=True):
    values: list[Text | CellValue | None]  # a bitmap's lines, or a table row's cells
    true_label: Text | None = field(default=None, name="truth")
    held_out: list[NonNegativeInt]
    excluded: list[NonNegativeInt] = field(name="left_out")
    noise: list[CellValue] | None = None


class ScoreRecord(Struct):
    error: _ErrorValue
    baseline_error: _ErrorValue
    balanced_error: _ErrorValue | None = None
    mae: _ErrorValue | None = None
    r2: FiniteFloat | None = None


class SplitRecord(Struct):
    method: SplitMethod
    holdout_fraction: Annotated[float, Meta(ge=0, le=1)]
    in_order: bool
    fold_count: NonNegativeInt
    seed: NonNegativeInt
    test_count: NonNegativeInt | None


class CurveRecord(Struct):
    dataset_name: Text
    example_count: NonNegativeInt
    noise_column_count: NonNegativeInt
    params: ParametersRecord = field(name="settings")
    split: SplitRecord
    ks: Annotated[list[_NeighborCount], Meta(min_length=1, max_length=_MAX_CURVE_POINTS)]
    error_rates: list[_ErrorValue] = field(name="errors")
    test_score: ScoreRecord | None
    is_overlaid: bool = field(name="overlaid")


class PageRecord(Struct, kw_only=True):
    dataset_index: NonNegativeInt = field(name="dataset")
    params: ParametersRecord = field(name="settings")
    query: QueryRecord | None = None
    view: dict[str, str | bool | int | FiniteFloat]  # see view.py
    test_set_index: NonNegativeInt | None = field(default=None, name="test_set")
    curves: Annotated[list[CurveRecord], Meta(max_length=MAX_SAVED_CURVES)] = []


class PagesRecord(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One field per `PageName` value."""

    digits: PageRecord | None = None
    table: PageRecord | None = None
    playground: PageRecord | None = None


class ProgressRecord(Struct):
    answers: Annotated[list[NonNegativeInt], Meta(max_length=MAX_CHOICES)] = []
    is_solved: bool = field(default=False, name="solved")
    explanation: Text = ""


class SceneRecord(Struct):
    name: Text
    note: Text
    active_page: PageName = field(name="page")
    pages: PagesRecord
    exercise: ExerciseRecord | None = None
    draft: PagesRecord = field(default_factory=PagesRecord)
    progress: ProgressRecord = field(default_factory=ProgressRecord)


class HeaderRecord(Struct):
    """The fields that every version has."""

    format: Literal["knn-gui lesson"]
    version: Annotated[int, Meta(ge=1)]


class LessonRecord(HeaderRecord, omit_defaults=True):
    current: SceneRecord
    scenes: list[SceneRecord]
    datasets: list[DatasetRecord]
    set_aside: list[SceneRecord] = []  # in version 2 only


def migrate_version_1(manifest: dict[str, Any]) -> None:
    """Add the required fields of later versions to the parsed JSON of version 1, in place."""
    with suppress(AttributeError, KeyError, TypeError):  # convert_record names the damaged field
        for scene in (manifest["current"], *manifest["scenes"]):
            for page in scene["pages"].values():
                page["settings"].update(ties=TieRule.BOOK, threshold=MAJORITY_THRESHOLD)
        for dataset in manifest["datasets"]:
            dataset.update(builtin_count=_VERSION_1_DIGIT_COUNT, task=Task.CLASSIFICATION)
