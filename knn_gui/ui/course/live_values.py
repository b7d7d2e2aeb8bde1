"""The current value of each `Quantity` on a page, formatted as the page displays it."""

import math
from collections.abc import Mapping
from typing import Any

from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.model_selection.k_selection import find_best_k
from knn_gui.core.model_selection.metrics import (
    ClassificationScore,
    Score,
    compute_precision_recall,
)
from knn_gui.core.neighbors.prediction import ClassificationResult
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.course.grading import LiveValue
from knn_gui.engine.evaluation import EvaluationController
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.pages.table import TableController
from knn_gui.engine.request import PageResult
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.io.formatting import format_percent
from knn_gui.state.exercise import Quantity
from knn_gui.state.page import PageState
from knn_gui.state.view import PanelName
from knn_gui.ui.class_styles import get_label_style, get_prediction_style

type LiveValueDict = dict[str, LiveValue]  # keyed by `Quantity`


def read_live_values(evaluation: EvaluationController) -> LiveValueDict:
    """Return the page's current values, omitting those that are stale or not yet computed."""
    controller = evaluation.controller
    values = read_state_values(controller.state)
    values |= {
        Quantity.CHART: _make_text_value(evaluation.chart),
        Quantity.FOLDS: _make_count_value(controller.state.split.fold_count),
    }
    if (result := controller.result) and result.query_result:
        values |= _read_query_values(result, result.query_result)
        values |= _read_histogram_values(controller)
    if controller.view.panel is PanelName.EVALUATION and not evaluation.needs_manual_run:
        values |= _read_evaluation_values(evaluation)
    return values


def read_state_values(page: PageState) -> LiveValueDict:
    """Return the values that depend only on `page`, not on a query or evaluation result."""
    dataset = page.dataset
    params = page.effective_params
    view = page.view
    return {
        Quantity.K: _make_count_value(params.k),
        Quantity.METRIC: _make_option_value(params.metric, formatting.METRIC_NAMES),
        Quantity.WEIGHTS: _make_option_value(params.weights, formatting.WEIGHTING_NAMES),
        Quantity.SCALING: _make_option_value(params.scale, formatting.SCALING_NAMES),
        Quantity.VECTORIZER: _make_option_value(params.vectorizer, formatting.VECTORIZER_NAMES),
        Quantity.THRESHOLD: _make_rate_value(params.threshold, 0),
        Quantity.DATA: LiveValue(dataset.name, formatting.get_dataset_name(dataset)),
        Quantity.LABEL: _make_text_value(dataset.label_name),
        Quantity.EXAMPLES: _make_count_value(len(dataset)),
        Quantity.COLUMNS: _make_count_value(len(dataset.columns) - len(params.excluded_columns)),
        Quantity.NOISE_COLUMNS: _make_count_value(view.table.noise_column_count),
        Quantity.SAMPLE: _make_count_value(view.playground.sampling.seed),
        Quantity.PANEL: _make_text_value(view.panel),
        Quantity.STEP: _make_count_value(view.step + 1),
        Quantity.DECISION_REGIONS: _make_bool_value(view.show_regions),
        Quantity.BAYES_BOUNDARY: _make_bool_value(view.playground.show_bayes_boundary),
        Quantity.RESAMPLES: _make_bool_value(view.playground.show_resamples),
        Quantity.SEED: _make_count_value(view.evaluation.seed),
    }


def _read_query_values(result: PageResult, query_result: QueryResult) -> LiveValueDict:
    dataset = query_result.dataset
    prediction = query_result.prediction
    min_distance = float(query_result.distances[0])
    values: LiveValueDict = {
        Quantity.PREDICTION: LiveValue(prediction.label, get_prediction_style(query_result).name),
        Quantity.NEIGHBOR_COUNT: _make_count_value(query_result.neighbor_count),
        Quantity.DISTANCE: LiveValue(min_distance, formatting.format_number(min_distance)),
        Quantity.DIMENSIONS: _make_count_value(len(query_result.vector)),
    }
    if isinstance(prediction, ClassificationResult):
        totals = [total for _, total in prediction.get_tally()]
        top_votes, runner_up_votes = [*totals, 0.0, 0.0][:2]
        margin = top_votes - runner_up_votes
        values[Quantity.VOTES] = LiveValue(top_votes, formatting.format_number(top_votes, 3))
        values[Quantity.VOTE_MARGIN] = LiveValue(margin, formatting.format_number(margin, 3))
    if (query := result.request.query) and query.true_label is not None:
        values[Quantity.TRUE_LABEL] = LiveValue(
            query.true_label, get_label_style(dataset, query.true_label).name
        )
    # Distance terms map to columns only if there is exactly one term per column.
    terms = result.comparison.terms if result.comparison else None
    if terms is not None and len(terms) == len(dataset.columns) and terms.sum() > 0:
        top_column = dataset.columns[int(terms.argmax())]
        values[Quantity.TOP_COLUMN] = LiveValue(
            top_column.name, formatting.get_short_column_name(top_column)
        )
        values[Quantity.TOP_FRACTION] = _make_rate_value(float(terms.max() / terms.sum()), 0)
    return values


def _read_histogram_values(controller: PageController) -> LiveValueDict:
    if isinstance(controller, TableController) and (histogram := controller.histogram.value):
        ratio = histogram.ratio
        return {Quantity.DISTANCE_RATIO: _make_rate_value(ratio, 0 if ratio >= 0.1 else 1)}
    return {}


def _read_evaluation_values(evaluation: EvaluationController) -> LiveValueDict:
    result = evaluation.result
    k = evaluation.controller.params.k
    if result is None or k not in result.validation.ks:
        return {}
    validation = result.validation
    best_k = find_best_k(result.validation)
    score = validation.score(k)
    make_error_value = (
        _make_rate_value if result.dataset.task is Task.CLASSIFICATION else _make_rmse_value
    )
    baseline = (
        score.baseline_error_rate if isinstance(score, ClassificationScore) else score.baseline_rmse
    )
    values: LiveValueDict = {
        Quantity.ERROR: _make_error_value(score),
        Quantity.BASELINE_ERROR: make_error_value(baseline),
        Quantity.BEST_K: _make_count_value(best_k),
        Quantity.BEST_ERROR: _make_error_value(validation.score(best_k)),
    }
    if validation.training is not None:
        values[Quantity.TRAINING_ERROR] = _make_error_value(validation.training.score(k))
    if result.selection is not None:
        values[Quantity.TEST_ERROR] = _make_error_value(result.selection.test_score)
    sampling = evaluation.controller.view.playground.sampling
    if (bayes_error := generators.get_bayes_error(result.dataset, sampling)) is not None:
        values[Quantity.BAYES_ERROR] = make_error_value(bayes_error)
    if validation.votes is not None:
        rates = compute_precision_recall(validation.compute_confusion_matrix(k))
        for quantity, by_class in zip((Quantity.PRECISION, Quantity.RECALL), rates, strict=True):
            rate = float(by_class[validation.votes.classes[1]])
            if not math.isnan(rate):
                values[quantity] = _make_rate_value(rate, 0)
    return values


def _make_error_value(score: Score) -> LiveValue:
    return (
        _make_rate_value(score.error_rate)
        if isinstance(score, ClassificationScore)
        else _make_rmse_value(score.rmse)
    )


def _make_rate_value(fraction: float, decimals: int = 1) -> LiveValue:
    """Return `fraction` as a percentage, from 0 to 100."""
    return LiveValue(round(100 * fraction, 9), format_percent(fraction, decimals))


def _make_rmse_value(value: float) -> LiveValue:
    return LiveValue(value, formatting.format_number(value))


def _make_count_value(count: int) -> LiveValue:
    return LiveValue(count, f"{count:,}")


def _make_text_value(text: str) -> LiveValue:
    return LiveValue(str(text), str(text))


def _make_bool_value(is_enabled: bool) -> LiveValue:
    return LiveValue("yes", tr("yes")) if is_enabled else LiveValue("no", tr("no"))


def _make_option_value(value: str, titles: Mapping[Any, str]) -> LiveValue:
    return LiveValue(str(value), tr(titles[value]))
