"""Times search, error curves and decision regions against scikit-learn, and prints Markdown.

python -m tests.benchmarks.sklearn_comparison [digits] [tables] [curve] [regression] [map] [move]

Both implementations get the same vectors and must give the same predictions. Index construction
is not timed. A figure in parentheses is scikit-learn's time divided by the app's.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.core.inspection.decision_regions import compute_decision_regions
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod, split_dataset
from knn_gui.core.neighbors.model import KNNModel, get_default_tie_rule
from knn_gui.core.neighbors.prediction import predict, predict_by_k
from knn_gui.core.neighbors.query import predict_queries, predict_query
from knn_gui.core.parameters import KNNParameters, Metric, ScalingMethod, TieRule, VectorizerName
from knn_gui.io.builtin import load_builtin
from tests.benchmarks.report import print_heading, print_row
from tests.benchmarks.sklearn_baseline import create_sklearn_predictors, measure_best_times
from tests.helpers.strategies import create_regression_table, create_table

K = 3
BATCH_SIZE = 1000
TABLE_SHAPES = [(30_000, 3), (30_000, 10), (100_000, 3), (100_000, 30), (1_000_000, 3)]
SKLEARN_PARAMS = KNNParameters(K, scale=ScalingMethod.NONE, ties=TieRule.SKLEARN)


def benchmark_digits():
    print_heading(f"The default digits: time per query, k = {K}", "Queries", "ours", "scikit-learn")
    dataset = load_builtin("digits")
    model = KNNModel(dataset, SKLEARN_PARAMS)
    for size in 1, BATCH_SIZE:
        print_row(size, *compare_query_times(model, model.transform(dataset.test.X[:size])))


def benchmark_tables():
    print_heading(
        f"Tables: time per query in a batch of {BATCH_SIZE:,}", "Table", "ours", "scikit-learn"
    )
    rng = np.random.default_rng(0)
    for size, width in TABLE_SHAPES:
        model = KNNModel(create_table(rng.random((size, width))), SKLEARN_PARAMS)
        print_row(
            f"{size:,} x {width}", *compare_query_times(model, rng.random((BATCH_SIZE, width)))
        )


def compare_query_times(model, queries):
    run_app = partial(predict, model, SKLEARN_PARAMS, queries, [K])
    sklearn_predictors = create_sklearn_predictors(model.vectors, model.dataset.y, queries, K)
    agreement = (run_app()[0] == sklearn_predictors["brute", None]()).mean()
    assert agreement > 0.995  # scikit-learn's distances have rounding errors
    times = measure_best_times({"ours": run_app, **sklearn_predictors})
    return format_comparison(
        times["ours"] / len(queries), min(map(times.get, sklearn_predictors)) / len(queries)
    )


def benchmark_error_curve():
    print_heading("Error for k = 1 to 25, 5 folds", "Table", "ours", "GridSearchCV")
    params = KNNParameters(ties=TieRule.SKLEARN)
    split = SplitConfig(SplitMethod.FOLDS, fold_count=5)
    ks = range(1, 26)
    steps = [("scale", MinMaxScaler()), ("vote", KNeighborsClassifier())]
    for name, dataset in (
        ("dating", load_builtin("dating")),
        ("10,000 x 20", generate_blobs(10_000, 20)),
    ):
        all_indices = np.arange(len(dataset))
        partition_folds = split_dataset(dataset, split).folds
        folds = [
            (np.delete(all_indices, fold.held_out), fold.test_indices) for fold in partition_folds
        ]
        grid = GridSearchCV(Pipeline(steps), {"vote__n_neighbors": ks}, cv=folds, refit=False)
        run_app = partial(cross_validate, dataset, params, split, ks)
        run_sklearn = partial(grid.fit, dataset.X, dataset.y)
        times = measure_best_times({"ours": run_app, "theirs": run_sklearn})
        accuracy = grid.cv_results_["mean_test_score"]
        np.testing.assert_allclose(
            1 - run_app().compute_fold_error_rates().mean(axis=0), accuracy, atol=1e-3
        )
        print_row(name, *format_comparison(*times.values()))


def benchmark_regression_curve():
    print_heading(
        "Regression's squared error for k = 1 to 25, 5 folds", "Table", "ours", "GridSearchCV"
    )
    rng = np.random.default_rng(0)
    params = KNNParameters(ties=TieRule.SKLEARN)
    ks = range(1, 26)
    steps = [("scale", MinMaxScaler()), ("mean", KNeighborsRegressor())]
    for size, width in (1000, 3), (10_000, 20):
        rows = rng.random((size, width))
        dataset = create_regression_table(rows, rows.sum(axis=1) + rng.normal(size=size))
        folds = list(KFold(5).split(rows))
        scoring = {"scoring": "neg_mean_squared_error", "cv": folds, "refit": False}
        grid = GridSearchCV(Pipeline(steps), {"mean__n_neighbors": ks}, **scoring)
        run_app = partial(compute_squared_errors, dataset, params, folds, ks)
        times = measure_best_times({"ours": run_app, "theirs": partial(grid.fit, rows, dataset.y)})
        np.testing.assert_allclose(run_app(), -grid.cv_results_["mean_test_score"])
        print_row(f"{size:,} x {width}", *format_comparison(*times.values()))


def compute_squared_errors(dataset, params, folds, ks):
    errors = []
    for _, test_indices in folds:
        model = KNNModel(dataset, params, test_indices)
        values = predict(model, params, model.transform(dataset.X[test_indices]), ks)
        errors.append(((values - dataset.y[test_indices]) ** 2).mean(axis=1))
    return np.mean(errors, axis=0)


def benchmark_decision_regions():
    print_heading(
        "A 400x400 decision map of 1,000 points, on one thread",
        "Points",
        "k",
        "ours",
        "scikit-learn",
    )
    dating = load_builtin("dating")
    rng = np.random.default_rng(0)
    for name, dataset in [
        ("dating, miles and games", create_table(dating.X[:, :2], dating.y)),
        ("three generated clouds", generate_blobs(1000, 2)),
        ("random labels", create_table(rng.random((1000, 2)), rng.integers(0, 3, 1000))),
    ]:
        for k in K, 15:
            print_row(name, k, *format_comparison(*compare_region_times(dataset, k).values()))


def compare_region_times(dataset, k):
    points = MinMaxScaler().fit_transform(dataset.X)
    steps = np.linspace(0, 1, 400)
    params = KNNParameters(k=k, scale=ScalingMethod.NONE, ties=TieRule.ALL)
    [query_result] = predict_queries(
        KNNModel(create_table(points, dataset.y), params), params, points[:1]
    )
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    run_app = partial(compute_decision_regions, query_result, (0, 1), steps, steps)
    run_sklearn = partial(KNeighborsClassifier(k).fit(points, dataset.y).predict, grid)
    regions = run_app()
    # scikit-learn breaks ties differently.
    assert ((regions.predictions.ravel() == run_sklearn()) | regions.is_tied.ravel()).mean() > 0.999
    return measure_best_times({"ours": run_app, "theirs": run_sklearn})


def benchmark_mouse_move():
    print_heading("A mouse move's answer and its verdicts for k = 1 to 25", "Data", *Metric)
    rng = np.random.default_rng(0)
    size = 100_000
    bitmaps = load_builtin("digits")
    mixed = np.column_stack([rng.random((size, 3)), rng.integers(0, 3, size)])
    cases = [
        (f"digits, {name}", bitmaps, KNNParameters(vectorizer=name)) for name in VectorizerName
    ]
    cases += [
        (f"100,000 x {name}", create_table(rows, categories=categories), KNNParameters())
        for name, rows, categories in [
            ("10", rng.random((size, 10)), ()),
            ("3 and a category", mixed, [3]),
            ("3 categories", rng.integers(0, 3, (size, 3)), range(3)),
        ]
    ]
    for name, dataset, params in cases:
        params = replace(params, ties=get_default_tie_rule(dataset.dataset_type))
        cells = []
        for metric in Metric:
            model = KNNModel(dataset, replace(params, metric=metric))
            run_app = partial(predict_mouse_move, model, params, (dataset.test or dataset).X[:1])
            cells.append(format_duration(measure_best_times({"ours": run_app})["ours"]))
        print_row(name, *cells)


def predict_mouse_move(model, params, query):
    query_result = predict_query(model, params, query[0], 25)
    predict_by_k(query_result, params, 25)


def generate_blobs(size, width):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, size)
    return create_table(rng.normal(size=(size, width)) + 3 * np.eye(3, width)[labels], labels)


def format_comparison(app_seconds, sklearn_seconds):
    speedup = sklearn_seconds / app_seconds
    return format_duration(app_seconds), f"{format_duration(sklearn_seconds)} ({speedup:.1f}x)"


def format_duration(seconds):
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:,.{int(value < 100)}f} {unit}"


def main():
    benchmarks = {
        "digits": benchmark_digits,
        "tables": benchmark_tables,
        "curve": benchmark_error_curve,
        "regression": benchmark_regression_curve,
        "map": benchmark_decision_regions,
        "move": benchmark_mouse_move,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(benchmarks)}; all by default")
    selected = parser.parse_args().jobs or benchmarks
    if unknown := set(selected) - set(benchmarks):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    for name in selected:
        benchmarks[name]()


if __name__ == "__main__":
    main()
