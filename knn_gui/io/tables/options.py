"""Options for reading a table, and the preview of what the reader inferred."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.errors import InputError
from knn_gui.io.load_results import LoadedDataset


class ColumnRole(StrEnum):
    LABEL = "label"
    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"


@dataclass(frozen=True)
class TableOptions:
    """Overrides for the table reader. Anything that is None or omitted is inferred."""

    label: str | None = None  # column name or 1-based column number
    task: Task | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    roles: Mapping[int, ColumnRole] = field(default_factory=dict)  # by 0-based index in the preview
    merges: Mapping[str, str] = field(default_factory=dict)  # original label -> replacement label


DEFAULT_TABLE_OPTIONS = TableOptions()


@dataclass(frozen=True)
class TablePreview:
    names: tuple[str, ...] = ()
    roles: tuple[ColumnRole, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()  # at most PREVIEW_ROWS
    has_header: bool = False
    encoding: str | None = None  # None for workbooks and pasted text
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    label_candidates: tuple[int, ...] = ()  # column indices, if the label is ambiguous
    task: Task | None = None  # None if not determined
    is_task_ambiguous: bool = False  # True if both classification and regression are plausible
    merge_suggestions: tuple[tuple[str, str], ...] = ()  # (rare label, likely intended label)


@dataclass(frozen=True, eq=False)
class LoadedTable(LoadedDataset):
    preview: TablePreview = field(kw_only=True)


class TableError(InputError):
    """Raised if a table cannot be read with the given options. `preview` helps to revise them."""

    def __init__(self, message: str, preview: TablePreview) -> None:
        super().__init__(message)
        self.preview = preview
