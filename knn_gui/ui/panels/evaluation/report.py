"""Construction of the HTML report's sections from an evaluation result."""

import math

import numpy as np

from knn_gui import __version__
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.model_selection.cross_validation import FoldPredictions
from knn_gui.core.model_selection.curves import FeatureAblation, LearningCurve
from knn_gui.core.model_selection.k_selection import EvaluationResult, find_best_k
from knn_gui.core.model_selection.metrics import compute_precision_recall
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.export.html_report import Report, ReportBlock, ReportImage, ReportTable
from knn_gui.io.formatting import (
    describe_secondary_metrics,
    format_percent,
    format_score,
    format_secondary_metrics,
    format_split,
    get_partition_notes,
    get_partition_warnings,
)
from knn_gui.state.view import ChartType
from knn_gui.ui.class_styles import get_class_styles
from knn_gui.ui.panels.evaluation.curves import (
    LearningCurveChart,
    PredictionErrorChart,
    ValidationCurveChart,
)
from knn_gui.ui.panels.evaluation.error_analysis import find_largest_residuals, format_prediction
from knn_gui.ui.panels.evaluation.feature_chart import FeatureAblationChart
from knn_gui.ui.panels.evaluation.results import (
    CHART_CAPTIONS,
    get_overlaid_curves,
    get_result_bayes_error,
)
from knn_gui.ui.panels.evaluation.roc import RocChart
from knn_gui.ui.panels.evaluation.split_diagram import SplitDiagram
from knn_gui.ui.plots.figure import Figure
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets.painting import PaintedWidget

_WIDTH_EM = 50
_HEIGHT_EM = 22
_MAX_MATRIX_CLASSES = 30  # above this, only precision and recall are listed
_MAX_LISTED_RESIDUALS = 10

type Section = tuple[str, list[ReportBlock]]


def build_report(evaluation: EvaluationController, result: EvaluationResult) -> Report:
    """Return the report for `result`, using the parameters that it was computed with.

    Call on the GUI thread, since the charts are widgets.
    """
    k = result.fold_predictions.find_nearest_k(evaluation.controller.params.k)
    fold_predictions = result.fold_predictions
    curve = ValidationCurveChart()
    curve.show_result(
        result,
        k,
        get_overlaid_curves(evaluation, result),
        get_result_bayes_error(evaluation, result),
    )
    build_errors_section = (
        _build_residuals_section if fold_predictions.is_regression else _build_confusion_section
    )
    sections: list[Section] = [
        _build_results_section(result, k),
        _build_data_section(result.dataset),
        _build_split_section(result),
        (curve.accessibleName(), [_render_chart(curve)]),
        *_build_chart_sections(evaluation, result),
        build_errors_section(fold_predictions, k, _get_subset_name(result)),
    ]
    title = tr("k-nearest neighbors: {data}", data=formatting.get_dataset_name(result.dataset))
    return Report(title, sections, f"knn-gui {__version__}")


def _get_subset_name(result: EvaluationResult) -> str:
    return tr("Validation") if result.fold_predictions is result.validation else tr("Test")


def _build_results_section(result: EvaluationResult, k: int) -> Section:
    validation = result.validation
    best_k = find_best_k(result.validation)
    scores = {
        tr("{part} at k = {k}", part=tr("Validation"), k=scored_k): validation.score(scored_k)
        for scored_k in (k, best_k)
        if scored_k in validation.ks
    }
    if result.fold_predictions is not validation:
        scores[tr("{part} at k = {k}", part=tr("Test"), k=k)] = result.fold_predictions.score(k)
    if result.selection is not None:
        scores[tr("Test of the chosen k")] = result.selection.test_score
    rows = [
        (
            tr("Settings"),
            f"k = {k} · {formatting.format_params(result.dataset, validation.params)}",
        ),
        (tr("Chosen by validation"), f"k = {best_k}"),
        *(
            (name, f"{format_score(score)}, {format_secondary_metrics(score)}")
            for name, score in scores.items()
        ),
    ]
    blocks: list[ReportBlock] = [ReportTable(rows), *get_partition_warnings(result.partition)]
    if result.selection is None:
        blocks.append(tr("No test was run. The lowest validation error is partly luck."))
    return tr("Results"), [*blocks, describe_secondary_metrics(validation.score(best_k))]


def _build_data_section(dataset: Dataset) -> Section:
    rows = [(tr("Data"), formatting.format_dataset_summary(dataset))]
    if dataset.dataset_type is not DatasetType.BITMAPS:
        column_names = map(formatting.get_column_name, dataset.original_columns)
        rows.append((tr("Columns"), tr(", ").join(column_names)))
        rows.append((tr("Target"), dataset.label_name))
    if dataset.classes:
        counts = zip(get_class_styles(dataset), dataset.count_classes().tolist(), strict=True)
        classes = (f"{style.name} ({count:,})" for style, count in counts if count)
        rows.append((tr("Classes"), tr(", ").join(classes)))
    else:
        rows.append((tr("Range"), " – ".join(map(formatting.format_number, dataset.target_range))))
    return tr("Data"), [ReportTable(rows)]


def _build_split_section(result: EvaluationResult) -> Section:
    diagram = SplitDiagram()
    diagram.show_result(result)
    summary = formatting.join_sentences(
        [format_split(result.split, len(result.partition.folds)), diagram.accessibleDescription()]
    )
    image = _render_chart(diagram, height=diagram.sizeHint().height())
    return diagram.accessibleName(), [summary, image, *get_partition_notes(result.partition)]


def _build_chart_sections(
    evaluation: EvaluationController, result: EvaluationResult
) -> list[Section]:
    """Return a section for each chart computed for `result`, and for the ROC curve if defined."""
    validation = result.validation
    charts = dict[ChartType, PaintedWidget]()
    for chart_result in evaluation.get_current_chart_results():
        if isinstance(chart_result, LearningCurve):
            charts[ChartType.LEARNING] = learning_chart = LearningCurveChart()
            learning_chart.show_curve(
                chart_result, validation, get_result_bayes_error(evaluation, result)
            )
        elif isinstance(chart_result, FeatureAblation):
            charts[ChartType.COLUMNS] = ablation_chart = FeatureAblationChart()
            ablation_chart.show_ablation(chart_result, validation)
    roc_chart = RocChart()
    if roc_chart.show_evaluation(
        validation, validation.find_nearest_k(evaluation.controller.params.k)
    ):
        charts[ChartType.THRESHOLD] = roc_chart
    return [
        (chart.accessibleName(), [_render_chart(chart), tr(CHART_CAPTIONS[chart_type])])
        for chart_type, chart in charts.items()
    ]


def _build_confusion_section(
    fold_predictions: FoldPredictions, k: int, subset_name: str
) -> Section:
    counts = fold_predictions.compute_confusion_matrix(k)
    class_indices = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1)).tolist()
    precision, recall = (
        ["" if math.isnan(rate) else format_percent(rate) for rate in rates[class_indices]]
        for rates in compute_precision_recall(counts)
    )
    names = [format_prediction(fold_predictions, class_index) for class_index in class_indices]
    heading = tr("Confusion matrix")
    caption = tr("{part} at k = {k}", part=subset_name, k=k)
    if len(class_indices) > _MAX_MATRIX_CLASSES:
        rates = list(zip(names, precision, recall, strict=True))
        return heading, [caption, ReportTable(rates, ["", tr("Precision"), tr("Recall")])]
    rows = [
        [name, *(f"{count:,}" for count in counts[actual, class_indices].tolist()), rate]
        for actual, name, rate in zip(class_indices, names, recall, strict=True)
    ]
    table = ReportTable([*rows, [tr("Precision"), *precision, ""]], ["", *names, tr("Recall")])
    return heading, [f"{caption} · {tr('True class down, verdict across')}", table]


def _build_residuals_section(
    fold_predictions: FoldPredictions, k: int, subset_name: str
) -> Section:
    chart = PredictionErrorChart()
    y_pred = fold_predictions.get_predictions(k)
    chart.show_evaluation(fold_predictions, k)
    rows = [
        [
            tr("Example {index}", index=int(fold_predictions.indices[position])),
            *map(formatting.format_number, (fold_predictions.y_true[position], y_pred[position])),
        ]
        for position in find_largest_residuals(fold_predictions, k)[:_MAX_LISTED_RESIDUALS]
    ]
    table = ReportTable(rows, [tr("Worst misses"), tr("True value"), tr("Predicted")])
    return chart.accessibleName(), [
        tr("{part} at k = {k}", part=subset_name, k=k),
        _render_chart(chart),
        table,
    ]


def _render_chart(chart: PaintedWidget, height: int = 0) -> ReportImage:
    theme = get_theme()
    chart.resize(theme.em(_WIDTH_EM), height or theme.em(_HEIGHT_EM))
    return ReportImage(Figure(chart).to_svg(), chart.accessibleName())
