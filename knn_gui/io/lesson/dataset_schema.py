"""The dataset records of lesson.json. Their keys are a released format."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.parameters import ScalingMethod
from knn_gui.io.lesson.validation import NonNegativeInt, Text
from knn_gui.io.limits import MAX_ROWS
from knn_gui.io.tables.options import ColumnRole

MAX_SOURCES = 256  # source IDs are stored as uint8


class ColumnRecord(Struct):
    name: Text
    categories: tuple[Text, ...] | None = None
    unit: Text | None = None


class SourceRecord(Struct):
    name: Text
    is_generated: bool = field(name="generated")


class TableOptionsRecord(Struct, omit_defaults=True):
    label: Text | None = None
    task: Task | None = None
    encoding: Text | None = None
    header: bool | None = None
    sheet: Text | None = None
    decimal: Literal[".", ","] | None = None
    roles: tuple[tuple[NonNegativeInt, ColumnRole], ...] = ()
    merges: tuple[tuple[Text, Text], ...] = ()


class DigestRecord(Struct):
    size: NonNegativeInt
    checksum: NonNegativeInt


class ProvenanceRecord(Struct, omit_defaults=True):
    name: Annotated[str, Meta(pattern=r"\A[^/\x00\ud800-\udfff]+\Z")]  # never a path
    digest: DigestRecord | None = None
    options: TableOptionsRecord | None = None
    removed_count: Annotated[int, Meta(ge=0, le=MAX_ROWS)] = 0


class DatasetRecord(Struct, kw_only=True):
    name: Text
    example_count: NonNegativeInt = field(name="count")
    classes: tuple[Text, ...]
    columns: list[ColumnRecord]
    label_name: Text
    sources: Annotated[list[SourceRecord], Meta(min_length=1, max_length=MAX_SOURCES)]
    names: list[str] | None = None  # checked for surrogates in one pass, since there can be many
    task: Task
    default_scale: ScalingMethod
    builtin: Text | None = None
    builtin_count: int | None = None
    builtin_checksum: int | None = None
    test_index: NonNegativeInt | None = field(default=None, name="test")
    version_of: NonNegativeInt | UnsetType = UNSET
    provenance: ProvenanceRecord | UnsetType = UNSET
