import json
import subprocess
import sys
from pathlib import Path
from shutil import copyfile, copytree

import numpy as np
import pytest
from hypothesis import given

import knn_gui
from knn_gui.core.distance import DistanceMetric
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import Metric
from tests.helpers.strategies import generate_cases


@given(generate_cases(widths=(1, 3, 7, 8, 150)))
def test_distance_is_independent_of_shape_and_memory_order(case):
    model = KNNModel(case.dataset, case.params)
    vectors = model.vectors[:9]
    queries = model.transform(case.queries)
    pairwise = [
        [model.metric.compute_distances(row, query).item() for row in vectors] for query in queries
    ]
    for to_layout in np.ascontiguousarray, np.asfortranarray:
        batched = model.metric.compute_distances(
            to_layout(vectors), to_layout(queries)[:, np.newaxis]
        )
        assert batched.tolist() == pairwise


def test_cosine_is_exact_for_parallel_and_zero_vectors():
    examples = np.array([[1, 3], [7, 21], [2.0**-700, 3 * 2.0**-700], [0, 0]])
    metric = DistanceMetric.create_unscaled(Metric.COSINE, 2)
    assert metric.compute_distances(examples, np.array([5.0, 15.0])).tolist() == [0, 0, 0, 1]
    assert metric.compute_distances(examples, np.zeros(2)).tolist() == [1, 1, 1, 1]


CUSTOM_METRIC_SOURCE = """
def compute_cubic(X, query, scaling):
    return (compute_differences(X, query, scaling) ** 3).sum(axis=-1) ** (1 / 3)

METRICS["cubic"] = compute_cubic
"""
CUSTOM_METRIC_SCRIPT = """
import numpy as np
from knn_gui.cli import main
from knn_gui.core.neighbors.query import iter_predictions
from knn_gui.core.inspection.decision_regions import compute_decision_regions
from knn_gui.core.parameters import KNNParameters, Metric
from knn_gui.io.builtin import load_builtin
from knn_gui.io.formatting import METRIC_NAMES

main(["classify", "toy", "2,2.1", "--metric", "cubic", "--scale", "none", "--json"])
params = KNNParameters(metric=Metric.CUBIC)
[(_, result)] = iter_predictions(load_builtin("toy"), params, np.ones((1, 2)))
steps = np.linspace(0, 1, 50)
regions = compute_decision_regions(result, (0, 1), steps, steps)
print(METRIC_NAMES["cubic"], regions.predictions.diagonal(0)[::49])
"""


def test_metrics_entry_adds_metric_to_cli_regions_and_window(tmp_path):
    package = Path(knn_gui.__file__).parent
    copytree(package, tmp_path / "knn_gui", copy_function=copyfile)  # copy2 fails under Wine
    with (tmp_path / "knn_gui/core/knn.py").open("a") as file:
        file.write(CUSTOM_METRIC_SOURCE)
    command = [sys.executable, "-c", CUSTOM_METRIC_SCRIPT]
    output_lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert json.loads(output_lines[0])["neighbors"][0]["distance"] == pytest.approx(2 ** (1 / 3))
    assert output_lines[1] == "Cubic [1 0]"
