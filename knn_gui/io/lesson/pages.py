"""Converts page states to and from their lesson records."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import astuple

from knn_gui.core.array_types import Array
from knn_gui.core.bitmap import format_bitmap, pack_bitmaps, unpack_bitmaps
from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Dataset, DatasetType, Query, Task
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.splits import SplitConfig
from knn_gui.core.parameters import KNNParameters
from knn_gui.core.progress import ignore_progress
from knn_gui.io.images.book_text import parse_bitmap_text
from knn_gui.io.lesson.datasets import DatasetReader, DatasetWriter, require_valid_cells
from knn_gui.io.lesson.schema import (
    CurveRecord,
    PageRecord,
    PagesRecord,
    ParametersRecord,
    QueryRecord,
    ScoreRecord,
    SplitRecord,
)
from knn_gui.io.lesson.validation import InvalidFieldError, prefix_field_path, require_valid
from knn_gui.io.lesson.view import deserialize_view, serialize_view
from knn_gui.state.curves import RunSummary, SavedCurve, ScoreSummary
from knn_gui.state.page import PageName, PageState, get_default_view


def serialize_pages(pages: Mapping[PageName, PageState], writer: DatasetWriter) -> PagesRecord:
    """Return the record of the `pages` that have data, and add their datasets to `writer`."""
    return PagesRecord(
        **{
            name.value: _serialize_page(page, writer)
            for name, page in pages.items()
            if page.has_data
        }
    )


def deserialize_pages(
    record: PagesRecord, field_name: str, reader: DatasetReader
) -> dict[PageName, PageState]:
    """Build page states; raise `InvalidFieldError` if one contradicts the datasets of `reader`."""
    pages = {}
    for name in PageName:
        page_record = getattr(record, name)
        if page_record is not None:
            with prefix_field_path(f"{field_name}.{name}"):
                pages[name] = _deserialize_page(page_record, name, reader)
    return pages


def _serialize_page(page: PageState, writer: DatasetWriter) -> PageRecord:
    return PageRecord(
        dataset_index=writer.add_dataset(page.dataset),
        params=_serialize_params(page.params),
        query=None if page.query is None else _serialize_query(page.query, page.dataset),
        view=serialize_view(page.view),
        test_set_index=None if page.test_set is None else writer.add_dataset(page.test_set),
        curves=list(map(_serialize_curve, page.curves)),
    )


def _deserialize_page(record: PageRecord, name: PageName, reader: DatasetReader) -> PageState:
    require_valid(record.dataset_index < len(reader.datasets), "dataset")
    dataset = reader.datasets[record.dataset_index]
    require_valid(_can_show_dataset(name, dataset), "dataset")
    query = None
    if record.query is not None:
        with prefix_field_path("query"):
            query = _deserialize_query(record.query, dataset, reader)
    view = deserialize_view(record.view, get_default_view(name))
    test_set = None
    if record.test_set_index is not None:
        require_valid(record.test_set_index < len(reader.datasets), "test_set")
        test_set = reader.datasets[record.test_set_index]
        is_compatible = (test_set.columns, test_set.task) == (dataset.columns, dataset.task)
        require_valid(is_compatible and len(test_set), "test_set")
    curves = []
    for index, curve in enumerate(record.curves):
        with prefix_field_path(f"curves[{index}]"):
            curves.append(_deserialize_curve(curve, dataset))
    params = _deserialize_params(record.params, dataset)
    return PageState(dataset, params, query, view, test_set, tuple(curves))


def _serialize_curve(curve: SavedCurve) -> CurveRecord:
    run = curve.run
    split = run.split
    return CurveRecord(
        run.dataset_name,
        run.example_count,
        run.noise_column_count,
        _serialize_params(run.params),
        SplitRecord(
            split.method,
            split.holdout_fraction,
            split.in_order,
            split.fold_count,
            split.seed,
            run.test_count,
        ),
        list(curve.ks),
        list(curve.error_rates),
        curve.test_score and ScoreRecord(*curve.test_score),
        curve.is_overlaid,
    )


def _deserialize_curve(record: CurveRecord, dataset: Dataset) -> SavedCurve:
    require_valid(record.ks == sorted({1, *record.ks}), "ks")  # ascending from 1
    require_valid(len(record.error_rates) == len(record.ks), "errors")
    split = record.split
    run = RunSummary(
        record.dataset_name,
        record.example_count,
        record.noise_column_count,
        _deserialize_params(record.params, dataset),
        SplitConfig(
            split.method, None, split.holdout_fraction, split.in_order, split.fold_count, split.seed
        ),
        split.test_count,
    )
    score = ScoreSummary(*astuple(record.test_score)) if record.test_score else None
    return SavedCurve(run, tuple(record.ks), tuple(record.error_rates), score, record.is_overlaid)


def _can_show_dataset(page: PageName, dataset: Dataset) -> bool:
    if page is not PageName.PLAYGROUND:
        return (dataset.dataset_type is DatasetType.BITMAPS) == (page is PageName.DIGITS)
    is_curve = dataset.task is Task.REGRESSION and dataset.columns == generators.COLUMNS[:1]
    return (
        (is_curve or dataset.columns == generators.COLUMNS)
        and len(dataset) <= generators.MAX_POINTS
        and not np.isnan(dataset.X).any()
    )


def _serialize_params(params: KNNParameters) -> ParametersRecord:
    return ParametersRecord(
        k=int(params.k),
        metric=params.metric,
        weights=params.weights,
        vectorizer=params.vectorizer,
        scale=params.scale,
        excluded_columns=sorted(map(int, params.excluded_columns)),
        ties=params.ties,
        threshold=float(params.threshold),
    )


def _deserialize_params(record: ParametersRecord, dataset: Dataset) -> KNNParameters:
    last_excluded = max(record.excluded_columns, default=-1)
    require_valid(last_excluded < len(dataset.columns), "settings.columns_off")
    return KNNParameters(
        k=record.k,
        metric=record.metric,
        weights=record.weights,
        vectorizer=record.vectorizer,
        scale=record.scale,
        excluded_columns=frozenset(record.excluded_columns),
        ties=record.ties,
        threshold=record.threshold,
    )


def _serialize_query(query: Query, dataset: Dataset) -> QueryRecord:
    values: list[str | float | None]
    if dataset.dataset_type is DatasetType.BITMAPS:
        values = list(format_bitmap(unpack_bitmaps(query.values)).split())
    else:
        values = [value if math.isfinite(value) else None for value in query.values.tolist()]
    return QueryRecord(
        values=values,
        true_label=query.true_label,
        held_out=list(map(int, query.held_out)),
        excluded=list(map(int, query.excluded)),
        noise=list(map(float, query.noise)),
    )


def _deserialize_query(record: QueryRecord, dataset: Dataset, reader: DatasetReader) -> Query:
    is_bitmap = dataset.dataset_type is DatasetType.BITMAPS
    require_valid(all(isinstance(value, str) == is_bitmap for value in record.values), "values")
    return Query(
        _parse_bitmap(record) if is_bitmap else _parse_row(record, dataset),
        record.true_label,
        reader.remap_indices(record.held_out, dataset, "held_out"),
        reader.remap_indices(record.excluded, dataset, "left_out"),
        tuple(record.noise or ()),
    )


def _parse_bitmap(record: QueryRecord) -> Array:
    try:
        return pack_bitmaps(parse_bitmap_text("\n".join(map(str, record.values)), ""))
    except InputError as error:
        raise InvalidFieldError("values") from error


def _parse_row(record: QueryRecord, dataset: Dataset) -> Array:
    require_valid(len(record.values) == len(dataset.columns), "values")
    row = np.array(record.values, dtype=np.float64)
    require_valid_cells(
        row[np.newaxis], dataset.columns, "values", ignore_progress, allow_blank=True
    )
    return row
