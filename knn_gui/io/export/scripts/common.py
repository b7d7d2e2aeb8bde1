"""Script sections shared by both libraries: data, prediction and evaluation.

User text enters a script only through `repr`, so it cannot terminate a string or a comment.
"""

from collections.abc import Iterable, Iterator
from pprint import pformat
from textwrap import indent, wrap

import numpy as np

from knn_gui.core.array_types import Array
from knn_gui.core.datasets.dataset import Column
from knn_gui.core.parameters import VectorizerName
from knn_gui.io.export.scripts.problem import ScriptInputs

type Lines = Iterator[str]

LINE_WIDTH = 96
_MAX_INLINE_LENGTH = 12  # an array with more rows or columns goes into the data file

# Keys of `ScriptInputs.arrays` in script order, with each one's comment in the script.
_ARRAY_COMMENTS = {
    "examples": "one example a row",
    "labels": "",
    "is_category": "its cells are codes",
    "test_examples": "",
    "test_labels": "",
    "folds": "the fold that each example is tested in",
    "test": "whether each example is tested",
    "training": "whether each example trains in the test",
    "fold_training": "whether each example trains in a fold: copies of tested ones do not",
    "fold_examples": "the vectors again, fitted without the tested examples",
    "held_out": "the query's answer must not learn from these",
    "left_out": "the neighbors that you left out",
    "query": "",
}
_VECTORIZER_COMMENTS = {
    VectorizerName.PIXELS: "Each bitmap is its 32 rows of cells, end to end.",
    VectorizerName.CENTERED: "Each bitmap was centered by knn-gui in a 16 x 16 gray picture.",
    VectorizerName.STROKES: "Each bitmap was described by the directions of its strokes.",
}


def get_saved_arrays(inputs: ScriptInputs) -> dict[str, Array]:
    """Return the arrays that are too large to inline in the script."""
    return {
        name: values
        for name, values in inputs.arrays.items()
        if max(values.shape, default=0) > _MAX_INLINE_LENGTH
    }


def wrap_comment(text: str) -> Lines:
    """Wrap `text` as comment lines. Not for user text, which could be split inside its quotes."""
    return (f"# {line}" for line in wrap(text, LINE_WIDTH - 6))


def format_function(signature: str, body: Iterable[str]) -> str:
    return signature + "\n" + indent("\n".join(body), "    ")


def generate_data_lines(inputs: ScriptInputs, path_expression: str) -> Lines:
    """Yield the lines that define the data. `path_expression` is code for the data file's path."""
    dataset = inputs.dataset
    saved = get_saved_arrays(inputs)
    yield f"# The data is {dataset.name!r}, and {dataset.label_name!r} is to be predicted."
    excluded_names = [
        dataset.columns[index].name for index in sorted(inputs.params.excluded_columns)
    ]
    if excluded_names:
        yield from _format_list_comment("The columns that are off are not in it:", excluded_names)
    if not dataset.columns:
        yield from wrap_comment(_VECTORIZER_COMMENTS[inputs.params.vectorizer])
    if inputs.is_projected:
        yield "# A projection, which knn-gui fitted on the labels too, shortened the description."
    if saved:
        yield f"data = dict(np.load({path_expression}))"
    for name, comment in _ARRAY_COMMENTS.items():
        if name in saved:
            cast = ".astype(float)" if saved[name].dtype == np.float32 else ""
            yield f'{name} = data["{name}"]{cast}' + f"  # {comment}" * bool(comment)
        elif name == "query" and name in inputs.arrays:
            yield from _generate_query_lines(inputs)
        elif name in inputs.arrays:
            yield from _generate_array_literal(name, inputs.arrays[name], comment)
    if not inputs.is_regression:
        classes = pformat(list(inputs.classes), width=LINE_WIDTH - 10, compact=True)
        yield (
            "classes = "
            + classes.replace("\n", "\n" + " " * 10)
            + "  # a label is an index into this"
        )
    yield f"k = {inputs.params.k}"
    if inputs.threshold_labels:
        second = inputs.classes[inputs.threshold_labels[1]]
        yield f"threshold = {inputs.params.threshold}  # the share that {second!r} needs to win"


def format_signature(inputs: ScriptInputs) -> str:
    used_parameter = (
        f", used=np.full({len(inputs.columns)}, True)" * inputs.has_missing_query_values
    )
    excluded = ", left_out=()" * ("left_out" in inputs.arrays)
    return f"def predict(queries, examples, labels{used_parameter}{excluded}):"


def generate_column_lines(inputs: ScriptInputs) -> Lines:
    """Yield the start of `predict`, which drops constant columns and those blank in the query."""
    if inputs.has_constant_columns:
        yield "# A column counts only if its numbers vary."
        yield "varies = np.fmax.reduce(examples) > np.fmin.reduce(examples)"
        mask = "(varies | is_category)" if inputs.has_categories else "varies"
        yield (
            f"used = used & {mask}"
            if inputs.has_missing_query_values
            else f"used = {mask.strip('()')}"
        )
    if inputs.has_constant_columns or inputs.has_missing_query_values:
        yield "examples, queries = examples.compress(used, axis=1), queries.compress(used, axis=1)"
        if inputs.has_categories:
            yield "categories = is_category[used]"


def get_category_mask_name(inputs: ScriptInputs) -> str:
    """Return the script's name for the categorical column mask after `generate_column_lines`."""
    return (
        "categories"
        if inputs.has_missing_query_values or inputs.has_constant_columns
        else "is_category"
    )


def generate_exclusion_lines(inputs: ScriptInputs) -> Lines:
    if "left_out" in inputs.arrays:
        yield "examples = np.delete(examples, left_out, axis=0)"
        yield "labels = np.delete(labels, left_out)"


def generate_prediction_lines(inputs: ScriptInputs) -> Lines:
    arrays = inputs.arrays
    arguments = "examples, labels"
    if "query" not in arrays:
        return
    if "held_out" in arrays:
        yield "kept = np.delete(np.arange(len(labels)), held_out)"
        arguments = "examples[kept], labels[kept]"
    arguments += ", used=~np.isnan(query)" * inputs.has_missing_query_values
    arguments += ", left_out=left_out" * ("left_out" in arrays)
    yield f"answer = predict(np.array([query]), {arguments})[0]"
    yield (
        'print("Answer:", answer)' if inputs.is_regression else 'print("Answer:", classes[answer])'
    )


def generate_error_lines(inputs: ScriptInputs) -> Lines:
    if inputs.split_error:
        yield f"# The error cannot be measured: {inputs.split_error!r}"
        return
    yield from (
        _generate_fold_lines(inputs) if "folds" in inputs.arrays else _generate_test_lines(inputs)
    )
    if inputs.is_regression:
        yield 'print("RMSE:", np.sqrt(np.mean((np.array(answers) - truth) ** 2)))'
    else:
        yield "wrong = np.array(answers) != truth"
        yield 'print(f"Errors: {wrong.sum()} in {len(wrong)} ({wrong.mean():.2%})")'


def _generate_fold_lines(inputs: ScriptInputs) -> Lines:
    arrays = inputs.arrays
    yield "# Cross-validation: each fold is tested on what the others have taught."
    yield "answers, truth = [], []"
    yield f"for fold in range({arrays['folds'].max() + 1}):"
    if "fold_examples" in arrays:
        yield "    examples = fold_examples[fold]"
    training = "fold_training[fold]" if "fold_training" in arrays else "folds != fold"
    yield f"    test, training = folds == fold, {training}"
    yield "    answers.extend(predict(examples[test], examples[training], labels[training]))"
    yield "    truth.extend(labels[test])"


def _generate_test_lines(inputs: ScriptInputs) -> Lines:
    arrays = inputs.arrays
    yield "# The test: examples that take no part in the training."
    if "fold_examples" in arrays:
        yield "examples = fold_examples[0]"
    rows = "[training]" if "training" in arrays else "[~test]" if "test" in arrays else ""
    queries = "examples[test]" if "test" in arrays else "test_examples"
    y_true = "labels[test]" if "test" in arrays else "test_labels"
    yield f"answers = predict({queries}, examples{rows}, labels{rows})"
    yield f"truth = {y_true}"


def _generate_query_lines(inputs: ScriptInputs) -> Lines:
    yield "query = np.array(["
    for column, value in zip(inputs.columns, inputs.arrays["query"].tolist(), strict=True):
        value_comment = _format_value_comment(column, value)
        yield f"    {_format_numbers(value)},  # {column.name!r}{value_comment}"
    yield "])"


def _format_value_comment(column: Column, value: float) -> str:
    if np.isnan(value):
        return " is blank"
    if not column.is_category:
        return ""
    category = column.decode_cell(value)
    return " is a new category" if category is None else f" is {category!r}"


def _generate_array_literal(name: str, values: Array, comment: str) -> Lines:
    suffix = f"  # {comment}" * bool(comment)
    if values.ndim == 1:
        yield f"{name} = np.array({_format_numbers(values.tolist())}){suffix}"
    else:
        yield f"{name} = np.array([{suffix}"
        yield from (f"    {_format_numbers(row)}," for row in values.tolist())
        yield "])"


def _format_numbers(values: object) -> str:
    return repr(values).replace("nan", "np.nan")


def _format_list_comment(heading: str, names: list[str]) -> Lines:
    text = pformat(names, width=LINE_WIDTH - 2, compact=True)
    lines = [heading, *text.split("\n")]
    joined = " ".join(lines)
    return (f"# {line}" for line in ([joined] if len(joined) < LINE_WIDTH else lines))
