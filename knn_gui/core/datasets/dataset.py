"""Immutable datasets of labeled bitmaps or table rows. Each edit returns a new dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

import numpy as np

from knn_gui.core.allocation import concatenate_rows
from knn_gui.core.array_types import Array, BoolArray, FloatArray, IntArray
from knn_gui.core.parameters import KNNParameters, ScalingMethod
from knn_gui.core.preprocessing.tabular import TablePreprocessor, fit_table_preprocessor
from knn_gui.core.preprocessing.vectorizers import EncodedBitmaps
from knn_gui.core.progress import ProgressCallback, ignore_progress
from knn_gui.i18n import tr_noop

MISSING_CATEGORY = ""
UNSEEN_CATEGORY = -1.0  # code of a query category that is absent from the dataset
NO_ROW = -1  # value of `source_rows` and `row_ids` for an appended example


class DatasetType(Enum):
    """The representation of a dataset's examples."""

    BITMAPS = auto()
    TABLE = auto()
    POINTS = auto()  # a table of coordinates; without scaling, constant columns stay active


class Task(StrEnum):
    """The prediction target: a class or a number."""

    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Column:
    """A numeric column, or a categorical column whose cells are indices into `categories`."""

    name: str
    categories: tuple[str, ...] | None = None
    unit: str = field(default="", compare=False)  # parsed from the file's cells, e.g. "cm"

    @property
    def is_category(self) -> bool:
        return self.categories is not None

    def decode_cell(self, cell: float) -> float | str | None:
        """Return a numeric `cell` as is, else its category name, or None if it has none."""
        if self.categories is None:
            return cell
        return self.categories[int(cell)] if cell > UNSEEN_CATEGORY else None


@dataclass(frozen=True)
class NoiseColumn(Column):
    """A column of random values, appended after the original columns and never saved."""

    max_value: float = 1.0  # values are uniform in [0, max_value)


@dataclass(frozen=True)
class Source:
    """The origin of examples. If `is_generated`, they are used for training but never scored."""

    name: str
    is_generated: bool = False


TAUGHT_SOURCE = Source(tr_noop("Taught"))
ADDED_SOURCE = Source(tr_noop("Added"))
_UNNAMED_SOURCE = Source("")


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    X: Array  # (n, 128) packed bitmaps, or (n, columns) floats with NaN where missing
    y: Array  # (n,) indices into `classes`, or regression target values
    classes: tuple[str, ...]  # sorted; a class may have no examples; empty for regression
    columns: tuple[Column, ...] = ()  # empty for bitmaps
    label_name: str = "label"
    dataset_type: DatasetType = DatasetType.TABLE
    task: Task = Task.CLASSIFICATION
    sources: tuple[Source, ...] = (_UNNAMED_SOURCE,)
    source_ids: Array | None = None  # (n,) indices into `sources`; None means all 0
    names: Array | None = None  # (n,) object array of file names; "" for an unnamed example
    test: Dataset | None = None  # the predefined test set, with the same columns
    default_scale: ScalingMethod = ScalingMethod.MINMAX
    builtin: str | None = None  # the built-in dataset that is an unmodified prefix of this one
    cached_encoding: EncodedBitmaps | None = None  # precomputed vectors of the leading examples
    dataset_id: object = field(default_factory=object)  # preserved by edits
    ancestor_ids: tuple[object, ...] = ()  # of the tables that this is, with other column roles
    revision: object = None  # a new object after each edit; None if unedited
    provenance: object = None  # the table's source, as `io.tables.provenance` defines it
    source_rows: IntArray | None = None  # (n,) 1-based line or sheet row in the source, or NO_ROW
    row_ids: IntArray | None = None  # (n,) keys into the edits that `provenance` holds, or NO_ROW

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def column_ranges(self) -> FloatArray:
        """Each column's minimum and maximum, shape (columns, 2). NaN if all are missing."""
        bounds = [reducer.reduce(self.X, axis=0, initial=np.nan) for reducer in (np.fmin, np.fmax)]
        return np.stack(bounds, axis=1)

    @cached_property
    def target_range(self) -> tuple[float, float]:
        """The minimum and maximum of the regression target, or (0, 1) without examples."""
        return (float(self.y.min()), float(self.y.max())) if len(self) else (0.0, 1.0)

    @cached_property
    def original_columns(self) -> tuple[Column, ...]:
        """The columns that precede the noise columns."""
        return tuple(column for column in self.columns if not isinstance(column, NoiseColumn))

    def drop_noise_columns(self) -> Dataset:
        """Return the dataset with only `original_columns`. Its `X` is a view, not a copy."""
        original_columns = self.original_columns
        if len(original_columns) == len(self.columns):
            return self
        test = None if self.test is None else self.test.drop_noise_columns()
        return replace(
            self, X=self.X[:, : len(original_columns)], columns=original_columns, test=test
        )

    def is_version_of(self, other: Dataset) -> bool:
        """Return whether this dataset and `other` differ at most by edits."""
        return self.dataset_id is other.dataset_id

    def is_derived_from(self, other: Dataset) -> bool:
        """Return whether this dataset is `other` after edits or changes of column roles."""
        return self.is_version_of(other) or other.dataset_id in self.ancestor_ids

    @property
    def version(self) -> tuple[object, object]:
        """A key that identifies this revision of this dataset."""
        return self.dataset_id, self.revision

    def mark_edited(self) -> Dataset:
        """Return the dataset with a new `revision`, which marks it as edited by the user."""
        return replace(self, revision=object())

    def get_label(self, index: int) -> str:
        """Return the class name at `index`, or the regression target as round-trip text."""
        if self.task is Task.REGRESSION:
            return repr(float(self.y[index])).removesuffix(".0")
        return self.classes[int(self.y[index])]

    def get_source(self, index: int) -> Source:
        return self.sources[0 if self.source_ids is None else self.source_ids[index]]

    def get_name(self, index: int) -> str:
        return "" if self.names is None else str(self.names[index])

    def count_classes(self) -> IntArray:
        labels = self.y if self.classes else np.empty(0, dtype=np.intp)
        return np.bincount(labels, minlength=len(self.classes))

    def get_source_mask(self, source: Source) -> BoolArray:
        return np.array([candidate == source for candidate in self.sources])[self.get_source_ids()]

    def get_scorable_mask(self) -> BoolArray:
        """Return a mask of the examples that may be scored: those that are not generated."""
        is_scorable = np.array([not source.is_generated for source in self.sources])
        return is_scorable[self.get_source_ids()]

    def fit_preprocessor(
        self,
        X_train: FloatArray,
        params: KNNParameters,
        progress: ProgressCallback = ignore_progress,
    ) -> TablePreprocessor:
        """Fit scaling and imputation for this table's columns on the rows `X_train`."""
        is_category = np.array([column.is_category for column in self.columns], np.bool_)
        return fit_table_preprocessor(
            X_train, is_category, params, self.dataset_type is DatasetType.POINTS, progress
        )

    def take(self, indices: IntArray) -> Dataset:
        return replace(
            self,
            X=self.X[indices],
            y=self.y[indices],
            source_ids=None if self.source_ids is None else self.source_ids[indices],
            names=None if self.names is None else self.names[indices],
            source_rows=None if self.source_rows is None else self.source_rows[indices],
            row_ids=None if self.row_ids is None else self.row_ids[indices],
            builtin=None,
            cached_encoding=None,
        )

    def subsample(self, count: int) -> Dataset:
        """Return about `count` random examples. Appending one barely changes the sample."""
        if len(self) <= count:
            return self
        random_keys = np.random.default_rng(0).random(len(self))
        return self.take(np.flatnonzero(random_keys < count / len(self)))

    def drop_examples(self, indices: Sequence[int] | IntArray) -> Dataset:
        remaining = self.take(np.delete(np.arange(len(self)), indices))
        encoding = self.cached_encoding
        if encoding and min(indices, default=len(self)) >= len(encoding.vectors):
            return replace(remaining, builtin=self.builtin, cached_encoding=encoding)
        return remaining

    def append_examples(
        self,
        X: Array,
        labels: Sequence[str],
        source: Source = ADDED_SOURCE,
        names: Sequence[str] | None = None,
    ) -> Dataset:
        """Return the dataset with the rows of `X` appended. `labels` may name new classes."""
        extended = self.add_classes(labels)
        sources = self.sources if source in self.sources else (*self.sources, source)
        new_labels = np.array(list(map(extended._encode_label, labels)), dtype=self.y.dtype)
        new_ids = np.full(len(labels), sources.index(source), dtype=np.uint8)
        all_names = None
        if names is not None or self.names is not None:
            old_names = np.full(len(self), "", dtype=object) if self.names is None else self.names
            new_names = np.array(names or [""] * len(labels), dtype=object)
            all_names = np.concatenate([old_names, new_names])
        return replace(
            extended,
            X=concatenate_rows([self.X, X]),
            y=np.concatenate([extended.y, new_labels]),
            sources=sources,
            source_ids=np.concatenate([self.get_source_ids(), new_ids]),
            names=all_names,
            source_rows=_pad_rows(self.source_rows, len(labels)),
            row_ids=_pad_rows(self.row_ids, len(labels)),
        )

    def relabel_examples(self, indices: Sequence[int] | IntArray, label: str) -> Dataset:
        extended = self.add_classes([label])
        labels = extended.y.copy()
        labels[np.asarray(indices, dtype=np.intp)] = extended._encode_label(label)
        return replace(extended, y=labels, builtin=None, cached_encoding=None)

    def add_classes(self, class_names: Sequence[str]) -> Dataset:
        classes = tuple(sorted({*self.classes, *class_names}))
        if classes == self.classes or self.task is Task.REGRESSION:
            return self
        class_indices = np.array([classes.index(name) for name in self.classes], dtype=np.intp)
        return replace(self, classes=classes, y=class_indices[self.y])

    def _encode_label(self, label: str) -> float:
        return float(label) if self.task is Task.REGRESSION else self.classes.index(label)

    def get_source_ids(self) -> Array:
        return np.zeros(len(self), dtype=np.uint8) if self.source_ids is None else self.source_ids


@dataclass(frozen=True, eq=False)
class TaughtExample:
    name: str  # file name
    label: str
    bitmap: Array  # packed


def _pad_rows(rows: IntArray | None, count: int) -> IntArray | None:
    return None if rows is None else np.pad(rows, (0, count), constant_values=NO_ROW)


def encode_labels(labels: Sequence[str]) -> tuple[IntArray, tuple[str, ...]]:
    """Return a dataset's `(y, classes)` for the class names `labels`."""
    classes = tuple(sorted(set(labels)))
    class_indices = {name: index for index, name in enumerate(classes)}
    return np.fromiter(map(class_indices.__getitem__, labels), np.intp, len(labels)), classes


@dataclass(frozen=True, eq=False)
class Query:
    """A query and the examples that cannot vote on it. Queries compare by value."""

    values: Array  # in the format of a row of `Dataset.X`; NaN is a blank field
    true_label: str | None = None  # set if the query is a labeled example
    held_out: tuple[int, ...] = ()  # dataset indices excluded from fitting, e.g. the query's own
    excluded: tuple[int, ...] = ()  # dataset indices included in fitting, but not as neighbors
    noise: tuple[float, ...] = ()  # noise column values, if the query is an example

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())

    def limit_indices(self, stop: int) -> Query:
        """Return the query without the held-out and excluded indices from `stop` on."""
        return replace(
            self,
            held_out=tuple(index for index in self.held_out if index < stop),
            excluded=tuple(index for index in self.excluded if index < stop),
        )

    def _get_key(self) -> tuple[object, ...]:
        return self.values.tobytes(), self.true_label, self.held_out, self.excluded, self.noise
