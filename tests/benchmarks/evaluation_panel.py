"""Times the regression curve against GridSearchCV, and drags in the evaluation panel.

python -m tests.benchmarks.evaluation_panel
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QApplication
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_gui.app import create_window
from knn_gui.core.datasets.dataset import DatasetType, Task
from knn_gui.core.model_selection.cross_validation import cross_validate
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import KNNParameters, ScalingMethod, TieRule
from knn_gui.state.view import ChartType, PanelName
from tests.benchmarks.report import create_temporary_home, print_heading, print_row
from tests.benchmarks.sklearn_baseline import measure_best_times
from tests.helpers.driver import WindowDriver, run_event_loop
from tests.helpers.strategies import create_table


def benchmark_regression_curve():
    print_heading(
        "RMSE for k = 1 to 25, 5 folds", "Generated table", "ours", "GridSearchCV", "ratio"
    )
    rng = np.random.default_rng(0)
    ks = range(1, 26)
    steps = [("scale", MinMaxScaler()), ("mean", KNeighborsRegressor())]
    for size, width in (1000, 3), (4000, 8), (10_000, 20):
        rows = rng.random((size, width))
        values = rows.sum(axis=1) + rng.normal(0, 0.1, size)
        dataset = replace(create_table(rows), y=values, classes=(), task=Task.REGRESSION)
        run_app = partial(
            cross_validate,
            dataset,
            KNNParameters(ties=TieRule.ALL),
            SplitConfig(SplitMethod.FOLDS, fold_count=5),
            ks,
        )
        result = run_app()
        all_indices = np.arange(size)
        folds = [
            (np.delete(all_indices, fold.held_out), fold.test_indices)
            for fold in result.partition.folds
        ]
        grid = GridSearchCV(
            Pipeline(steps),
            {"mean__n_neighbors": ks},
            scoring="neg_root_mean_squared_error",
            cv=folds,
            refit=False,
        )
        times = measure_best_times({"ours": run_app, "theirs": partial(grid.fit, rows, values)})
        sklearn_rmse = -grid.cv_results_["mean_test_score"]
        np.testing.assert_allclose(
            result.compute_fold_error_rates().mean(axis=0), sklearn_rmse, rtol=1e-6
        )
        milliseconds = (f"{1000 * seconds:,.0f} ms" for seconds in times.values())
        print_row(f"{size:,} x {width}", *milliseconds, f"{times['theirs'] / times['ours']:.0f}x")


def benchmark_drags():
    title = "From a move to the panel's repaint, with the map of 1,000 points"
    print_heading(title, "Drag", "median", "95%", "median of the GUI thread's own time")
    app = WindowDriver(create_window())
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1000)
    points = create_table(rng.normal(size=(1000, 2)) + labels[:, np.newaxis], labels)
    app.document.open_dataset(
        replace(points, dataset_type=DatasetType.POINTS, default_scale=ScalingMethod.NONE)
    )
    panel = app.show_panel(PanelName.EVALUATION)
    app.click(panel.show_input_button)
    for chart, move, values in (
        (
            ChartType.K,
            panel.results_widget.validation_chart.k_selected.emit,
            [*range(1, 26), *range(24, 1, -1)],
        ),
        (ChartType.THRESHOLD, panel.results_widget.threshold_bar.slider.setValue, range(2, 99, 2)),
    ):
        app.click(panel.chart_buttons.buttons[chart])
        times = []
        thread_times = []
        for value in values:
            start_time = time.perf_counter()
            thread_start = time.thread_time()
            move(value)
            QApplication.sendPostedEvents()  # includes the repaint
            times.append(time.perf_counter() - start_time)
            thread_times.append(time.thread_time() - thread_start)
            run_event_loop(max(0, 1 / 60 - times[-1]))
        statistics = *np.percentile(times, [50, 95]), np.median(thread_times)
        print_row(chart, *(f"{1000 * seconds:.1f} ms" for seconds in statistics))
    app.close()


if __name__ == "__main__":
    create_temporary_home()
    benchmark_regression_curve()
    _application = QApplication([])
    benchmark_drags()
