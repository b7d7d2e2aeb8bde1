"""Generator for a k-nearest neighbors script in plain numpy.

The arithmetic mirrors core/knn.py step by step, so that the same distances are tied.
"""

from textwrap import indent

import numpy as np

from knn_gui.core.parameters import Metric, ScalingMethod, TieRule, Weighting
from knn_gui.io.export.scripts import common
from knn_gui.io.export.scripts.common import Lines
from knn_gui.io.export.scripts.problem import ScriptInputs

_DISTANCE_EXPRESSIONS = {
    Metric.EUCLIDEAN: "np.sqrt((gaps**2).sum(axis=1))",
    Metric.MANHATTAN: "gaps.sum(axis=1)",
    Metric.CHEBYSHEV: "gaps.max(axis=1, initial=0)",
}
# For binary features, `!=` equals the squared difference and is many times as fast.
_BINARY_DISTANCE_EXPRESSIONS = {
    Metric.EUCLIDEAN: "np.sqrt((examples != query).sum(axis=1))",
    Metric.MANHATTAN: "(examples != query).sum(axis=1)",
    Metric.CHEBYSHEV: "(examples != query).max(axis=1) * 1",
}
METRICS = (*_DISTANCE_EXPRESSIONS, Metric.COSINE)

_NORMALIZE_SOURCE = '''\
def unit(vectors):
    """The vectors at length 1. One that is all zeros stays so."""
    peak = np.abs(vectors).max(axis=-1, keepdims=True, initial=0)
    vectors = vectors / np.where(peak > 0, peak, 1)
    return vectors / np.sqrt((vectors**2).sum(axis=-1, keepdims=True).clip(1))'''


def generate_imports(inputs: ScriptInputs) -> list[str]:
    return []


def generate_functions(inputs: ScriptInputs) -> list[str]:
    needs_normalize = inputs.params.metric is Metric.COSINE and not _has_binary_features(inputs)
    function_name = "average" if inputs.is_regression else "vote"
    loop_body = [
        *_generate_distance_lines(inputs),
        f"answers.append({function_name}(distances, labels))",
    ]
    predict_body = [
        *common.generate_column_lines(inputs),
        *_generate_preprocessing_lines(inputs),
        *common.generate_exclusion_lines(inputs),
        *_generate_direction_lines(inputs),
        "answers = []",
        "for query in queries:",
        *(indent(line, "    ") for line in loop_body),
        "return answers",
    ]
    return [
        *[_NORMALIZE_SOURCE] * needs_normalize,
        common.format_function(common.format_signature(inputs), predict_body),
        common.format_function(
            f"def {function_name}(distances, labels):", _generate_voting_lines(inputs)
        ),
    ]


def _has_binary_features(inputs: ScriptInputs) -> bool:
    return bool(inputs.arrays["examples"].dtype == np.bool_)


def _is_scaled(inputs: ScriptInputs) -> bool:
    has_numbers = not all(column.is_category for column in inputs.columns)
    return has_numbers and inputs.params.scale is not ScalingMethod.NONE


def _generate_preprocessing_lines(inputs: ScriptInputs) -> Lines:
    if inputs.has_missing_values:
        yield "medians = np.nanmedian(examples, axis=0)  # they stand in for missing numbers"
        yield "examples = np.where(np.isnan(examples), medians, examples)"
        yield "queries = np.where(np.isnan(queries), medians, queries)"
    if not _is_scaled(inputs):
        return
    params = inputs.params
    if params.scale is ScalingMethod.MINMAX:
        offset = "examples.min(axis=0)"
        scale = "examples.max(axis=0) - examples.min(axis=0)"
        yield "# Each column is scaled to run from 0 to 1."
    else:
        # Sort first, or rounding would depend on the row order and could break a tie.
        offset = "np.array([np.sort(column).mean() for column in examples.T])"
        scale = "np.array([np.sort(column).std() for column in examples.T])"
        yield "# Each column is measured in standard deviations."
    if params.metric is Metric.COSINE:
        yield f"offset = {offset}"
    yield f"spread = {scale}"
    if inputs.has_categories:
        yield f"spread[{common.get_category_mask_name(inputs)}] = 1"


def _generate_direction_lines(inputs: ScriptInputs) -> Lines:
    if inputs.params.metric is not Metric.COSINE:
        return
    if _has_binary_features(inputs):
        yield "ink = examples.sum(axis=1)"
        return
    if inputs.has_categories:
        yield "# A category counts as a column of its own, in which its examples have √0.5."
    yield f"directions = {_format_direction('examples', inputs)}"


def _format_direction(name: str, inputs: ScriptInputs) -> str:
    scaled = f"({name} - offset) / spread" if _is_scaled(inputs) else name
    if inputs.has_categories:
        scaled = f"np.where({common.get_category_mask_name(inputs)}, 0.5**0.5, {scaled})"
    return f"unit({scaled})"


def _generate_distance_lines(inputs: ScriptInputs) -> Lines:
    metric = inputs.params.metric
    categories = common.get_category_mask_name(inputs)
    if metric is Metric.COSINE:
        yield from _generate_cosine_lines(inputs)
    elif _has_binary_features(inputs):
        yield f"distances = {_BINARY_DISTANCE_EXPRESSIONS[metric]}  # {metric.title()}"
    else:
        yield "gaps = np.abs(examples - query)" + " / spread" * _is_scaled(inputs)
        if inputs.has_categories:
            yield f"gaps[:, {categories}] = gaps[:, {categories}] > 0  # the same category, or not"
        yield f"distances = {_DISTANCE_EXPRESSIONS[metric]}  # {metric.title()}"


def _generate_cosine_lines(inputs: ScriptInputs) -> Lines:
    if _has_binary_features(inputs):
        yield "cosines = (examples & query).sum(axis=1) / np.sqrt(ink * query.sum()).clip(1)"
        yield "distances = (1 - cosines).round(12)  # so that equal angles come out equal"
        return
    yield f"direction = {_format_direction('query', inputs)}"
    yield "terms = (directions - direction) ** 2"
    if inputs.has_categories:
        yield f"differs = {common.get_category_mask_name(inputs)} & (examples != query)"
        yield "terms[differs] = (directions**2 + direction**2)[differs]"
    yield "distances = terms.sum(axis=1) / 2  # this is 1 - cos(angle)"
    yield "distances[~(directions.any(axis=1) & direction.any())] = 1  # zero has no angle"


def _generate_voting_lines(inputs: ScriptInputs) -> Lines:
    ties = inputs.params.ties
    weights = ""
    yield 'order = np.argsort(distances, kind="stable")'
    if ties is TieRule.ALL:
        kth = "order[:k][-1]" if inputs.has_fewer_than_k else "order[k - 1]"
        yield "# The k nearest count, and all that are as near as the k-th, but for rounding."
        yield f"nearest = order[distances[order] <= distances[{kth}] * (1 + 1e-9)]"
    else:
        yield "nearest = order[:k]"
    if inputs.params.weights is Weighting.DISTANCE:
        yield "exact = distances[nearest] == 0  # exact matches share the whole weight"
        yield "weights = exact if exact.any() else 1 / distances[nearest]"
        weights = ", weights=weights"
    if inputs.is_regression:
        yield f"return np.average(labels[nearest]{weights})"
        return
    if inputs.threshold_labels:
        first, second = inputs.threshold_labels
        yield f"share = np.average(labels[nearest] == {second}{weights})"
        yield f"return {second} if share >= threshold * (1 - 1e-9) else {first}"
        return
    yield f"votes = np.bincount(labels[nearest]{weights})"
    yield from _generate_winner_lines(ties, is_weighted=bool(weights))


def _generate_winner_lines(ties: TieRule, is_weighted: bool) -> Lines:
    if ties is TieRule.SKLEARN:
        yield "return votes.argmax()  # a tie goes to the first class"
        return
    comparison = (
        ">= votes.max() * (1 - 1e-9)" if ties is TieRule.ALL and is_weighted else "== votes.max()"
    )
    yield f"leading = nearest[votes[labels[nearest]] {comparison}]"
    if ties is TieRule.BOOK:
        yield "return labels[leading[0]]  # a tie goes to the class with the nearest member"
        return
    yield "# A tie goes to the class with the nearest member, then the larger, then the first."
    yield "closest = leading[distances[leading] <= distances[leading[0]] * (1 + 1e-9)]"
    yield "return max(np.unique(labels[closest]), key=lambda label: (labels == label).sum())"
