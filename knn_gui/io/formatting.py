"""Display text for names, numbers, parameters, scores and evaluation runs.

The `*_NAMES` tables hold untranslated strings; pass their values to `tr`.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from knn_gui.core.datasets.dataset import Column, Dataset, DatasetType, Task
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.model_selection.duplicates import get_user_added_mask
from knn_gui.core.model_selection.metrics import RegressionScore, Score
from knn_gui.core.model_selection.splits import Partition, SplitConfig, SplitMethod
from knn_gui.core.neighbors.model import get_default_tie_rule
from knn_gui.core.neighbors.prediction import get_threshold_classes
from knn_gui.core.parameters import (
    KNNParameters,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)
from knn_gui.i18n import tr, tr_noop, trn
from knn_gui.io.builtin import DATING_COLUMNS
from knn_gui.state.curves import RunSummary, ScoreSummary, summarize_score

METRIC_NAMES = {metric: metric.replace("_", " ").capitalize() for metric in Metric}
# Marks the generated METRIC_NAMES for string extraction.
_TRANSLATED_METRICS = (
    tr_noop("Euclidean"),
    tr_noop("Manhattan"),
    tr_noop("Chebyshev"),
    tr_noop("Cosine"),
)
WEIGHTING_NAMES = {
    Weighting.EQUAL: tr_noop("Equal votes"),
    Weighting.DISTANCE: tr_noop("By 1/distance"),
}
TIE_RULE_NAMES = {
    TieRule.ALL: tr_noop("All equally near vote"),
    TieRule.BOOK: tr_noop("As in the book"),
    TieRule.SKLEARN: tr_noop("As in scikit-learn"),
}
SCALING_NAMES = {
    ScalingMethod.MINMAX: tr_noop("Scaled 0 to 1"),
    ScalingMethod.STANDARD: tr_noop("Standardized"),
    ScalingMethod.NONE: tr_noop("Not scaled"),
}
VECTORIZER_NAMES = {
    VectorizerName.PIXELS: tr_noop("Pixels"),
    VectorizerName.CENTERED: tr_noop("Centered"),
    VectorizerName.STROKES: tr_noop("Strokes"),
}
BUILTIN_DATASET_NAMES = {
    "digits": tr_noop("Handwritten digits"),
    "dating": tr_noop("Simulated dating profiles"),
    "iris": tr_noop("Iris flowers"),
    "penguins": tr_noop("Penguins: species"),
    "penguins-mass": tr_noop("Penguins: body mass"),
    "toy": tr_noop("The book's four points"),
}
_SHORT_COLUMN_NAMES = dict(
    zip(DATING_COLUMNS, (tr_noop("Miles"), tr_noop("Gaming %"), tr_noop("Ice cream")), strict=True)
)
_MAX_LISTED_NAMES = 3
_MAX_DECIMALS = 15


# Numbers


def format_number(value: float, digits: int = 4) -> str:
    """Format `value` with `digits` significant digits, without rounding the integer part.

    Nonzero magnitudes outside [1e-6, 1e15) use scientific notation.
    """
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    grouping = "," if abs(value) >= 10_000 else ""  # no grouping for years
    text = f"{value:{grouping}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def format_distance(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1000 else format_number(value, 3)


def format_percent(rate: float, decimals: int = 1) -> str:
    """Format `rate` as a percentage, adding decimals if it would round to 0% or 100%."""
    while 0 < rate < 1 and round(100 * rate, decimals) in (0, 100) and decimals < _MAX_DECIMALS:
        decimals += 1
    return f"{rate:.{decimals}%}"


def format_cell(column: Column, value: float, digits: int = 4) -> str:
    """Format a feature value: "–" if it is missing, "?" if it is an unknown category code."""
    if column.categories is not None and not math.isnan(value):
        is_valid_code = 0 <= value < len(column.categories)
        return (column.categories[int(value)] or "–") if is_valid_code else "?"
    return "–" if math.isnan(value) else format_number(value, digits)


# Lists


def format_name_list(names: Iterable[str]) -> str:
    """Join the first `_MAX_LISTED_NAMES` names, followed by the count of omitted names."""
    all_names = list(names)
    text = tr(", ").join(all_names[:_MAX_LISTED_NAMES])
    omitted_count = len(all_names) - _MAX_LISTED_NAMES
    return (
        tr("{names} and {count} more", names=text, count=omitted_count)
        if omitted_count > 0
        else text
    )


def join_sentences(texts: Sequence[str]) -> str:
    """Join `texts` on one line, adding a missing period to each except the last."""
    terminated = (
        text if text.endswith((".", "。", "…")) else tr("{text}.", text=text) for text in texts[:-1]
    )
    return " ".join([*terminated, *texts[-1:]])


def join_numbers(values: Iterable[str]) -> str:
    """Join formatted numbers with commas, or with semicolons if any contains a comma."""
    texts = list(values)
    return ("; " if any("," in text for text in texts) else ", ").join(texts)


# Datasets and columns


def get_column_name(column: Column) -> str:
    return tr(column.name) if column in _SHORT_COLUMN_NAMES else column.name


def get_short_column_name(column: Column) -> str:
    return tr(_SHORT_COLUMN_NAMES[column]) if column in _SHORT_COLUMN_NAMES else column.name


def get_dataset_name(dataset: Dataset) -> str:
    return _translate_dataset_name(dataset.name)


def _translate_dataset_name(name: str) -> str:
    if any(name == preset.name for preset in PRESETS):
        return tr(name)
    return tr(BUILTIN_DATASET_NAMES[name]) if name in BUILTIN_DATASET_NAMES else name


def get_label_title(dataset: Dataset) -> str:
    """Return the header of the label column in a list of examples."""
    return dataset.label_name if dataset.task is Task.REGRESSION else tr("Class")


def get_source_name(dataset: Dataset, index: int) -> str:
    """Return the source name of example `index`, or else its file name, or else "[index]"."""
    source = dataset.get_source(index).name
    return tr(source) if source else dataset.get_name(index) or f"[{index}]"


def format_example_count(count: int) -> str:
    return trn("{n} example", "{n} examples", count)


def format_dataset_summary(dataset: Dataset) -> str:
    return f"{get_dataset_name(dataset)} · {format_example_count(len(dataset))}"


def _count_noise_columns(dataset: Dataset) -> int:
    return len(dataset.columns) - len(dataset.original_columns)


# Parameters and splits


def format_params(dataset: Dataset, params: KNNParameters, noise_count: int | None = None) -> str:
    """Format `params`. `noise_count` overrides the number of noise columns in `dataset`."""
    if noise_count is None:
        noise_count = _count_noise_columns(dataset)
    preprocessing = (
        VECTORIZER_NAMES[params.vectorizer]
        if dataset.dataset_type is DatasetType.BITMAPS
        else SCALING_NAMES[params.scale]
    )
    parts = [
        tr(preprocessing),
        tr(METRIC_NAMES[params.metric]),
        tr(WEIGHTING_NAMES[params.weights]),
    ]
    if params.ties is not get_default_tie_rule(dataset.dataset_type):
        parts.append(tr("ties: {rule}", rule=params.ties))
    if get_threshold_classes(dataset, params):
        parts.append(tr("threshold {share}", share=format_percent(params.threshold, 0)))
    if noise_count:
        parts.append(trn("{n} noise column", "{n} noise columns", noise_count))
    if params.excluded_columns:
        excluded_names = (
            get_short_column_name(dataset.columns[index])
            for index in sorted(params.excluded_columns)
        )
        parts.append(tr("without {columns}", columns=format_name_list(excluded_names)))
    return " · ".join(parts)


def format_split(
    split: SplitConfig, fold_count: int | None = None, test_count: int | None = None
) -> str:
    """Format `split`. `fold_count` and `test_count` are the actual numbers, if known."""
    if split.test_set is not None:
        test_count = len(split.test_set)
    if test_count is not None:
        text = tr("Test set of {count}", count=f"{test_count:,}")
    elif split.method is SplitMethod.FOLDS:
        text = tr("{count} folds", count=fold_count or split.fold_count)
    else:
        text = tr("First {share:.0%} held out") if split.in_order else tr("{share:.0%} held out")
        text = text.format(share=split.holdout_fraction)
    return f"{text} · {tr('Seed')} {split.seed}" if split.seed else text


def get_partition_warnings(partition: Partition) -> list[str]:
    """Return warnings that the error on `partition` may be optimistic."""
    dataset = partition.dataset
    warnings = []
    if np.count_nonzero(dataset.count_classes()) == 1:
        warnings.append(tr("There is only one class to answer, so the error says nothing."))
    if dataset.task is Task.REGRESSION and not np.ptp(dataset.y):
        warnings.append(tr("Every example has the same value, so the error says nothing."))
    if partition.overlap_count:
        warnings.append(
            trn(
                "{n} test example equals a training example, which can flatter the error.",
                "{n} test examples equal a training example, which can flatter the error.",
                partition.overlap_count,
            )
        )
    return warnings


def get_partition_notes(partition: Partition) -> list[str]:
    """Return notes on the duplicates of test examples that were excluded from training."""
    split = partition.split
    duplicates = partition.duplicates
    notes = []
    is_in_order = split.method is SplitMethod.HOLDOUT and split.in_order
    if split.method is not SplitMethod.TEST_SET and not is_in_order and duplicates.duplicate_count:
        notes.append(
            trn(
                "{n} example is a copy of another, and stays on its side of the split.",
                "{n} examples are copies of others, and stay on their side of the split.",
                duplicates.duplicate_count,
            )
        )
    held_out = np.zeros(len(partition.dataset), dtype=np.bool_)
    for fold in partition.folds:
        held_out[fold.held_out] = True
    if partition.test_set is partition.dataset:
        held_out &= ~duplicates.is_testable
    if added_count := int((held_out & get_user_added_mask(partition.dataset)).sum()):
        notes.append(
            trn(
                "{n} example that you added is left out while the one that it repeats is tested.",
                "{n} examples that you added are left out while those that they repeat are tested.",
                added_count,
            )
        )
    return notes


# Scores


def format_error_metric(error: float, is_regression: bool) -> str:
    return format_number(error) if is_regression else format_percent(error)


def format_score(score: Score, brief: bool = False) -> str:
    if isinstance(score, RegressionScore):
        return f"RMSE {format_number(score.rmse)}"
    if brief:
        return format_percent(score.error_rate)
    return trn(
        "{n} error in {total} ({rate})",
        "{n} errors in {total} ({rate})",
        score.error_count,
        total=f"{score.total:,}",
        rate=format_percent(score.error_rate),
    )


def format_score_summary(summary: ScoreSummary) -> str:
    error = format_error_metric(summary.error, is_regression=summary.mae is not None)
    prefix = "" if summary.mae is None else "RMSE "
    return f"{prefix}{error}, {format_secondary_metrics(summary)}"


def format_secondary_metrics(score: Score | ScoreSummary) -> str:
    """Format the metrics shown next to the error: baseline, and balanced error or MAE and R²."""
    summary = score if isinstance(score, ScoreSummary) else summarize_score(score)
    if summary.mae is not None:
        return tr(
            "baseline {baseline}, MAE {mae}, R² {r2}",
            baseline=format_number(summary.baseline_error),
            mae=format_number(summary.mae),
            r2="–" if summary.r2 is None else format_number(summary.r2, 3),
        )
    return tr(
        "baseline {baseline}, balanced {balanced}",
        baseline=format_percent(summary.baseline_error),
        balanced=format_percent(summary.balanced_error or 0),
    )


def describe_secondary_metrics(score: Score) -> str:
    if isinstance(score, RegressionScore):
        return tr(
            "RMSE is the root of the mean squared miss, and MAE the mean miss. The baseline is the"
            " RMSE of always answering the training part's mean. R² is the share of the variance"
            " that is explained."
        )
    return tr(
        "The baseline is the error of always answering the training part's largest class."
        " The balanced error is the mean of the classes' errors."
    )


# Evaluation runs


def format_run_summary(partition: Partition, params: KNNParameters) -> str:
    split = format_split(partition.split, len(partition.folds))
    return f"{format_params(partition.dataset, params)} · {split}"


def format_run_names(dataset: Dataset, runs: Sequence[RunSummary]) -> list[str]:
    """Return a name for each run on a version of `dataset`, from what not all `runs` share."""
    run_attributes = []
    for run in runs:
        texts = (
            format_params(dataset, run.params, run.noise_column_count),
            format_split(run.split, test_count=run.test_count),
        )
        sizes = [_translate_dataset_name(run.dataset_name), format_example_count(run.example_count)]
        run_attributes.append([*sizes, *" · ".join(texts).split(" · ")])
    shared = set(run_attributes[0]).intersection(*run_attributes)
    names = []
    for index, attributes in enumerate(run_attributes):
        parts = [attribute for attribute in attributes if attribute not in shared]
        if attributes in run_attributes[:index]:
            parts.append(
                tr("earlier examples ({number})", number=run_attributes[:index].count(attributes))
            )
        names.append(" · ".join(parts) or _get_fallback_name(runs, index))
    return names


def _get_fallback_name(runs: Sequence[RunSummary], index: int) -> str:
    """Name run `index`, which has no distinct attribute, by what only other runs have."""
    other_runs = [run for other, run in enumerate(runs) if other != index]
    if any(run.params.excluded_columns for run in other_runs):
        return tr("all columns")
    if any(run.noise_column_count for run in other_runs):
        return tr("no noise columns")
    if any(run.split.seed for run in other_runs):
        return f"{tr('Seed')} 0"
    return tr("these examples") if not index else tr("the usual settings")
