"""Runs the exported scripts and compares their output with the app's results."""

import contextlib
import io
import itertools
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Column, Dataset, Query, Task, encode_labels
from knn_gui.core.datasets.noise import add_noise_columns
from knn_gui.core.errors import InputError
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, get_default_split
from knn_gui.core.parameters import (
    KNNParameters,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)
from knn_gui.core.progress import ignore_progress
from knn_gui.engine.request import ModelCache, QueryRequest, process_request
from knn_gui.io.builtin import load_builtin
from knn_gui.io.export import scripts
from knn_gui.io.export.scripts import Library
from knn_gui.io.export.scripts.problem import collect_script_inputs
from knn_gui.io.tables.builtin import read_builtin_table

FOLDS = SplitConfig(SplitMethod.FOLDS, fold_count=3)
HOLDOUT = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.3, seed=4)
INJECTION_STRINGS = [
    'a"""; raise SystemExit #',
    "b\nraise SystemExit",
    "c\rraise SystemExit\\",
    "coding: utf-7 {k} nan '",
    "汉\u202e\u2028\0",
]


def generate_table(
    seed=0, tied=False, categories=False, missing=False, width=4, classes="ABC", row_count=45
):
    """Return a random table, for regression if `classes` is empty.

    If `tied` is true, values lie on a coarse grid, so distances and votes often tie.
    """
    rng = np.random.default_rng(seed)
    rows = (
        rng.integers(0, 4, (row_count, width)) / 10 if tied else rng.normal(size=(row_count, width))
    )
    rows *= 1 + np.arange(width) % 3
    columns = [Column(f"x{index}") for index in range(width)]
    if missing:
        rows[rng.integers(row_count, size=5), 0] = np.nan
    if categories:
        rows[:, 1] = rng.integers(3, size=row_count)
        columns[1] = Column("coat", ("a", "b", "c"))
    if not classes:
        return Dataset(
            "rows", rows, rng.normal(size=row_count), (), (*columns,), task=Task.REGRESSION
        )
    return Dataset(
        "rows", rows, *encode_labels(rng.choice([*classes], row_count).tolist()), (*columns,)
    )


def run_script(path):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(str(path))
    return output.getvalue()


@pytest.fixture
def check_scripts(tmp_path):
    """A function that asserts each library's script prints the app's prediction and error."""

    def assert_scripts_match(dataset, params, query, split=FOLDS, libraries=tuple(Library)):
        query = query if query is None or isinstance(query, Query) else Query(np.array(query))
        query_result = process_request(
            ModelCache(), QueryRequest(dataset, params, query), ignore_progress
        ).query_result
        problem = collect_script_inputs(dataset, params, query_result, split)
        result = None if problem.split_error else cross_validate(dataset, params, split, [params.k])
        path = tmp_path / "script.py"
        for library in libraries:
            scripts.write_script(path, problem, library)
            if dataset.task is Task.REGRESSION:
                numbers = [float(line.split(": ")[1]) for line in run_script(path).splitlines()]
                assert numbers == pytest.approx(
                    [query_result.prediction.value, *result.compute_error_rates()]
                )
                continue
            expected = f"Answer: {query_result.prediction.label}\n" if query_result else ""
            if result:
                errors = result.sum_losses()[0]
                total = len(result.y_true)
                expected += f"Errors: {errors} in {total} ({errors / total:.2%})\n"
            assert run_script(path) == expected, (library, params)
        return path.read_text(encoding="utf-8")

    return assert_scripts_match


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("ties", TieRule)
def test_numpy_script_matches_app_tie_breaking(check_scripts, metric, ties):
    for seed, (scale, mixed) in enumerate(itertools.product(ScalingMethod, [False, True])):
        width = (3, 3, 9)[seed % 3]
        weights = [*Weighting][(seed // 2 + [*TieRule].index(ties)) % 2]
        dataset = generate_table(seed, True, mixed, mixed, width, classes=["10", "9", "2"])
        params = KNNParameters(2 + seed % 4, metric, weights, scale=scale, ties=ties)
        check_scripts(dataset, params, np.nan_to_num(dataset.X[0]), libraries=[Library.NUMPY])


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("scale", ScalingMethod)
def test_sklearn_script_matches_app_without_ties(check_scripts, metric, scale):
    for weights, mixed in zip(
        Weighting, [scale is ScalingMethod.NONE, scale is not ScalingMethod.NONE], strict=True
    ):
        dataset = generate_table(1, categories=mixed, missing=mixed, row_count=90)
        params = KNNParameters(3, metric, weights, scale=scale, ties=TieRule.SKLEARN)
        if mixed and metric is Metric.CHEBYSHEV:  # differing categories would tie at distance 1
            dataset = generate_table(1, missing=True)
            params = replace(params, weights=Weighting.DISTANCE)
        check_scripts(dataset, params, [0.3, 1, 0.2, -1], HOLDOUT)


@pytest.mark.parametrize("metric", [Metric.EUCLIDEAN, Metric.COSINE])
def test_script_ignores_excluded_blank_and_constant_columns(check_scripts, metric):
    dataset = generate_table(2, categories=True, width=7)
    params = KNNParameters(metric=metric, excluded_columns=frozenset({2}), ties=TieRule.SKLEARN)
    text = check_scripts(dataset, params, [np.nan, -1, 9, 0.5, 0, 1, 0])
    assert "'x0' is blank" in text and "'coat' is a new category" in text and "['x2']" in text
    dataset.X[1:, 3] = 5
    dataset.X[:, 4] = np.nan
    check_scripts(dataset, params, [0.1, 1, 9, 50, 1, 0, 1])
    check_scripts(dataset, params, [0.1, np.nan, 9, 50, 1, 0, 1])


@pytest.mark.parametrize("weights", Weighting)
def test_regression_script_prints_mean_and_rmse(check_scripts, weights):
    dataset = generate_table(10, categories=True, missing=True, classes="")
    check_scripts(dataset, KNNParameters(4, weights=weights), [0.3, 1, np.nan, -1])
    check_scripts(dataset, KNNParameters(4, weights=weights), dataset.X[0], HOLDOUT)
    tied = generate_table(11, tied=True, classes="")
    for ties in TieRule:
        params = KNNParameters(weights=weights, ties=ties)
        check_scripts(tied, params, tied.X[0], libraries=[Library.NUMPY])


@pytest.mark.parametrize("weights", Weighting)
def test_script_applies_threshold_only_to_binary_task(check_scripts, weights):
    dataset = generate_table(12, classes=["10", "9"]).add_classes(["0"])
    for threshold in (0.2, 0.8):
        check_scripts(
            dataset, KNNParameters(5, weights=weights, threshold=threshold), [0.3, 1, 0, -1]
        )
    assert "threshold" not in check_scripts(
        generate_table(12), KNNParameters(1, threshold=0.2), None
    )


def test_script_omits_held_out_and_excluded_examples(check_scripts):
    dataset = generate_table(3)
    params = KNNParameters(k=1, ties=TieRule.SKLEARN)
    for row in range(4):
        request = QueryRequest(dataset, params, Query(dataset.X[row], held_out=(row,)))
        nearest = process_request(ModelCache(), request, ignore_progress).query_result.indices[:2]
        check_scripts(dataset, params, replace(request.query, excluded=tuple(nearest.tolist())))


def test_script_reproduces_every_split_method(check_scripts):
    dataset = generate_table(4)
    params = KNNParameters(ties=TieRule.SKLEARN)
    in_order = SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.2, in_order=True)
    test_set = SplitConfig(SplitMethod.TEST_SET, generate_table(5, missing=True, classes="0AB"))
    duplicates = np.vstack([dataset.X[:9], test_set.test_set.X[:3]])
    with_duplicates = dataset.append_examples(duplicates, ["A"] * len(duplicates))
    for split in (FOLDS, HOLDOUT, in_order, test_set):
        check_scripts(dataset, params, None, split)
        check_scripts(with_duplicates, params, None, split, [Library.NUMPY])


def test_script_data_includes_noise_columns(check_scripts):
    check_scripts(
        add_noise_columns(generate_table(6), 20),
        KNNParameters(ties=TieRule.SKLEARN),
        np.linspace(0, 1, 24),
    )


@pytest.mark.parametrize("vectorizer", VectorizerName)
def test_bitmap_script_matches_app(check_scripts, vectorizer):
    digits = load_builtin("digits")
    subset = replace(digits.take(np.arange(120)), test=None)
    test = digits.test.take(np.arange(30))
    query = test.X[0]
    test_split = SplitConfig(SplitMethod.TEST_SET, test)
    params = KNNParameters(vectorizer=vectorizer, weights=Weighting.DISTANCE)
    check_scripts(subset, params, query, replace(FOLDS, fold_count=2))
    taught = subset.append_examples(test.X[:5], list(map(test.get_label, range(5))), TAUGHT_SOURCE)
    cosine = replace(params, metric=Metric.COSINE)
    check_scripts(taught, cosine, Query(subset.X[3], held_out=(3,)), test_split)
    if vectorizer is VectorizerName.PIXELS:
        for metric in Metric:
            check_scripts(
                subset, replace(params, metric=metric), query, test_split, [Library.NUMPY]
            )


def test_builtin_digits_script_reuses_projection(check_scripts):
    digits = load_builtin("digits")
    split = SplitConfig(SplitMethod.TEST_SET, digits.test.take(np.arange(15)))
    text = check_scripts(digits, KNNParameters(), digits.test.X[0], split, [Library.NUMPY])
    assert "fold_examples" not in text


def test_script_escapes_user_strings(check_scripts, tmp_path):
    dataset = generate_table(7, categories=True, width=5, classes="ABCDE")
    columns = [Column(name) for name in INJECTION_STRINGS]
    columns[1] = Column(INJECTION_STRINGS[1], (*INJECTION_STRINGS[:3],))
    for name, label in zip(INJECTION_STRINGS, INJECTION_STRINGS[::-1], strict=True):
        renamed = replace(
            dataset,
            name=name,
            label_name=label,
            columns=(*columns,),
            classes=(*sorted(INJECTION_STRINGS),),
        )
        params = KNNParameters(excluded_columns=frozenset({2, 4}), ties=TieRule.SKLEARN)
        check_scripts(renamed, params, [0, INJECTION_STRINGS.index(name) % 3, 0, 0, 0])


def test_small_dataset_script_inlines_data_and_omits_unused_code(check_scripts, tmp_path):
    toy = load_builtin("toy")
    params = KNNParameters(scale=ScalingMethod.NONE)
    text = check_scripts(toy, params, [0.0, 0.2], get_default_split(toy), [Library.NUMPY])
    assert not list(tmp_path.glob("*.npz"))
    assert not [word for word in ("spread", "nan", "categor", "weights", "load") if word in text]
    large_k_params = replace(params, k=4, ties=TieRule.ALL)
    text = check_scripts(
        toy, large_k_params, Query(np.zeros(2), excluded=(0,)), get_default_split(toy)
    )
    assert "cannot be measured" in text and "Ties can make" in text


def test_only_sklearn_script_rejects_all_constant_columns(check_scripts):
    dataset = replace(generate_table(8), X=np.ones((45, 4)))
    split = SplitConfig(SplitMethod.TEST_SET, generate_table(9))
    check_scripts(dataset, KNNParameters(ties=TieRule.ALL), np.zeros(4), split, [Library.NUMPY])
    with pytest.raises(InputError, match="varies"):
        check_scripts(dataset, KNNParameters(), np.zeros(4), split)


def test_script_runs_from_any_directory_and_keeps_existing_data(tmp_path):
    iris = read_builtin_table("iris").dataset
    params = KNNParameters(ties=TieRule.ALL)
    existing_data = tmp_path / "it's_data.npz"
    existing_data.write_text("another script's")
    problem = collect_script_inputs(iris, params, None, get_default_split(iris))
    path = tmp_path / "it's.py"
    scripts.write_script(path, problem, Library.NUMPY)
    process = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    errors = cross_validate(iris, params, get_default_split(iris), [3]).sum_losses()[0]
    assert process.stdout.startswith(f"Errors: {errors} in 150") and not process.stderr
    assert existing_data.read_text() == "another script's"
