"""The title and caption of each step, filled in with the current query's values."""

from collections.abc import Iterable
from itertools import islice

from knn_gui.core.datasets.dataset import Dataset, Task
from knn_gui.core.inspection.explanation import Walkthrough
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors.prediction import RegressionResult, get_threshold_classes
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import ScalingMethod, TieRule, VectorizerName, Weighting
from knn_gui.i18n import tr, tr_noop, trn
from knn_gui.io import formatting
from knn_gui.io.formatting import format_percent
from knn_gui.state.view import Step
from knn_gui.ui.class_styles import get_class_styles

_TITLES = {
    Step.VECTORIZE: tr_noop("Vectorize"),
    Step.MEASURE: tr_noop("Measure"),
    Step.SORT: tr_noop("Sort"),
    Step.KEEP: tr_noop("Keep k"),
    Step.COUNT: tr_noop("Count"),
    Step.DECIDE: tr_noop("Decide"),
}
_REGRESSION_TITLES = _TITLES | {Step.COUNT: tr_noop("Weigh"), Step.DECIDE: tr_noop("Average")}
_BITMAP_CAPTIONS = {
    VectorizerName.PIXELS: tr_noop(
        "The 32 rows go end to end as {count} values: row i, column j becomes value 32i + j."
    ),
    VectorizerName.CENTERED: tr_noop(
        "The drawing is centered and resized, then its rows go end to end as {count} values."
    ),
    VectorizerName.STROKES: tr_noop(
        "The drawing is set upright, and its edges, ends and loops become {count} values."
    ),
}
_TABLE_CAPTIONS = {
    ScalingMethod.MINMAX: tr_noop(
        "Each value becomes (value − min) / range, so that no column swamps the rest."
    ),
    ScalingMethod.STANDARD: tr_noop(
        "Each value becomes (value − mean) / deviation, so that no column swamps the rest."
    ),
    ScalingMethod.NONE: tr_noop("The query is already a vector: its values are used as they are."),
}
_TIE_BREAK_CAPTIONS = {
    TieBreak.NEAREST_MEMBER: tr_noop(
        "The vote is tied, so {label} wins for having the nearest member."
    ),
    TieBreak.LARGER_CLASS: tr_noop(
        "The vote is tied, and so are the nearest members. {label} wins as the larger class."
    ),
    TieBreak.FIRST_LABEL: tr_noop("The vote is tied, so {label} wins for being the first label."),
}
_MAX_LISTED_VALUES = 5


def get_step_titles(dataset: Dataset) -> dict[Step, str]:
    titles = _REGRESSION_TITLES if dataset.task is Task.REGRESSION else _TITLES
    return {step: tr(title) for step, title in titles.items()}


def describe_step(step: Step, walkthrough: Walkthrough) -> str:
    query_result = walkthrough.query_result
    params = walkthrough.query_result.params
    if step is Step.VECTORIZE:
        if walkthrough.features is not None:
            return tr(_BITMAP_CAPTIONS[params.vectorizer], count=f"{len(query_result.vector):,}")
        return tr(_TABLE_CAPTIONS[params.scale])
    if step is Step.MEASURE:
        values = {
            "metric": tr(formatting.METRIC_NAMES[params.metric]),
            "count": f"{walkthrough.example_count:,}",
        }
        if len(walkthrough.indices) < walkthrough.example_count:
            text = tr("Measure the {metric} distance to all {count} examples; here are a few.")
            return text.format(**values)
        if walkthrough.example_count > _MAX_LISTED_VALUES:
            return tr("Measure the {metric} distance to all {count} examples.", **values)
        distances = _join_first_values(map(formatting.format_distance, walkthrough.distances))
        text = tr("Measure the {metric} distance to every example: {distances}.")
        return text.format(distances=distances, **values)
    if step is Step.SORT:
        order = _join_first_values(map(str, query_result.indices))
        if walkthrough.example_count > _MAX_LISTED_VALUES:
            return tr("Sort the examples, nearest first: the order begins {order}.", order=order)
        return tr("Sort the examples, nearest first: the order is {order}.", order=order)
    if step is Step.KEEP:
        return _describe_selection(query_result)
    if isinstance(query_result.prediction, RegressionResult):
        return (
            _describe_weighting(query_result)
            if step is Step.COUNT
            else _describe_average(query_result, query_result.prediction)
        )
    if step is Step.COUNT:
        if params.weights is Weighting.EQUAL:
            return tr("Each neighbor gives one vote to its own class.")
        if query_result.distances[0] == 0:
            return tr("Neighbors at distance 0 share the whole vote.")
        return tr("Each neighbor gives 1 / distance to its own class, so the nearest count most.")
    return _describe_decision(query_result)


def _describe_selection(query_result: QueryResult) -> str:
    max_distance = formatting.format_distance(
        query_result.distances[query_result.neighbor_count - 1]
    )
    if query_result.neighbor_count > query_result.params.k:
        return tr(
            "Keep {count}, not just {k}: all that are as near as #{k}, at {reach}, take part.",
            count=f"{query_result.neighbor_count:,}",
            k=query_result.params.k,
            reach=max_distance,
        )
    return trn(
        "Keep the nearest one, at {reach}, and forget the rest.",
        "Keep the {n} nearest, out to {reach}, and forget the rest.",
        query_result.neighbor_count,
        reach=max_distance,
    )


def _describe_weighting(query_result: QueryResult) -> str:
    if query_result.params.weights is Weighting.EQUAL:
        return tr("Each neighbor's value counts the same.")
    if query_result.distances[0] == 0:
        return tr("Only the neighbors at distance 0 count.")
    return tr("Each neighbor's value counts by 1 / distance, so the nearest count most.")


def _describe_average(query_result: QueryResult, regression: RegressionResult) -> str:
    value = formatting.format_number(regression.value)
    if query_result.params.weights is Weighting.DISTANCE:
        return tr("The answer is the weighted mean of their values: {value}.", value=value)
    if 1 < query_result.neighbor_count <= _MAX_LISTED_VALUES:
        terms = " + ".join(
            map(formatting.format_number, query_result.labels[: query_result.neighbor_count])
        )
        value = f"({terms.replace('+ -', '− ')}) / {query_result.neighbor_count} = {value}"
    return tr("The answer is the mean of their values: {value}.", value=value)


def _describe_decision(query_result: QueryResult) -> str:
    name = get_class_styles(query_result.dataset)[query_result.classification.winner].name
    totals = [
        formatting.format_number(total, 3) for _, total in query_result.classification.get_tally()
    ]
    if classes := get_threshold_classes(query_result.dataset, query_result.params):
        return tr(
            "{second} needs {needed} of the vote and has {share}, so {label} wins.",
            second=get_class_styles(query_result.dataset)[classes[1]].name,
            needed=format_percent(query_result.params.threshold, 0),
            share=format_percent(
                query_result.classification.vote_totals[classes[1]]
                / query_result.classification.vote_totals.sum(),
                0,
            ),
            label=name,
        )
    rule = query_result.classification.tie_break
    if rule is TieBreak.FIRST_LABEL and query_result.params.ties is TieRule.ALL:
        text = tr(
            "Votes, nearest members and class sizes all tie. {label} wins as the first label."
        )
        return text.format(label=name)
    if query_result.classification.is_tied:
        return tr(_TIE_BREAK_CAPTIONS[rule], label=name)
    if len(totals) == 1:
        return tr("{label} wins with every vote.", label=name)
    return tr("{label} wins {score}.", label=name, score=tr(" to ").join(totals))


def _join_first_values(values: Iterable[str]) -> str:
    return tr(", ").join(islice(values, _MAX_LISTED_VALUES))
