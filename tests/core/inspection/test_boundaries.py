import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsClassifier

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.inspection.boundaries import BayesBoundary, PlaneGrid, ResampledBoundaries
from knn_gui.core.parameters import KNNParameters, ScalingMethod, TieRule
from knn_gui.core.progress import CancelledError, ignore_progress

PRESETS_BY_NAME = {preset.name: preset for preset in PRESETS}
GRID = PlaneGrid((0, 0), (10, 10), (60, 60))


def sample_line_points(lines):
    """Return 40 evenly spaced points on each segment of `lines`."""
    segments = (np.linspace(line[:-1], line[1:], 40).reshape(-1, 2) for line in lines)
    return np.vstack(list(segments))


def create_resampled_boundaries(name, k):
    params = KNNParameters(k=k, scale=ScalingMethod.NONE, ties=TieRule.SKLEARN)
    return ResampledBoundaries(
        PRESETS_BY_NAME[name], 200, PRESETS_BY_NAME[name].default_noise, params, GRID
    )


def test_bayes_boundary_bisects_equal_blob_centers():
    points = sample_line_points(
        BayesBoundary(PRESETS_BY_NAME["Blobs"], 1.1, GRID).compute_lines(ignore_progress)
    )
    distances, pairs = KDTree([(3, 6.5), (7, 6.5), (5, 3)]).query(points, 2)
    assert distances[:, 0] == pytest.approx(distances[:, 1], abs=0.09)  # half a cell
    assert set(map(tuple, np.sort(pairs).tolist())) == {(0, 1), (0, 2), (1, 2)}


def test_bayes_boundary_is_limited_to_distribution_support():
    wide = PlaneGrid((-5, -5), (15, 15), (120, 120))
    x, y = sample_line_points(
        BayesBoundary(PRESETS_BY_NAME["Noisy labels"], 0.15, wide).compute_lines(ignore_progress)
    ).T
    assert x == pytest.approx(y, abs=0.15)
    assert (x.min(), x.max()) == pytest.approx((0, 10), abs=0.25)


def test_resampled_boundaries_match_prediction_changes():
    request = create_resampled_boundaries("Noisy labels", 5)
    xs, ys = GRID.get_axes()
    cells = np.dstack(np.meshgrid(xs, ys))
    changes = []
    for sample in request.generate_samples():
        reference_model = KNeighborsClassifier(5).fit(sample.X, sample.y)
        predictions = reference_model.predict(cells.reshape(-1, 2)).reshape(60, 60)
        changes.append(((cells[1:] + cells[:-1]) / 2)[predictions[1:] != predictions[:-1]])
        changes.append(
            ((cells[:, 1:] + cells[:, :-1]) / 2)[predictions[:, 1:] != predictions[:, :-1]]
        )
    lines = request.compute_lines(ignore_progress)
    changes = np.vstack(changes)
    assert KDTree(changes).query(np.vstack(lines))[0].max() < 1e-6
    assert KDTree(sample_line_points(lines)).query(changes)[0].max() < 0.05


def test_resampled_boundary_variance_decreases_with_k():
    def compute_deviation(k):
        lines = create_resampled_boundaries("Noisy labels", k).compute_lines(ignore_progress)
        x, y = np.vstack(lines).T
        return np.abs(x - y).mean()

    assert compute_deviation(1) > 3 * compute_deviation(25)


def test_resampled_boundaries_support_cancellation():
    def raise_cancelled(fraction):
        if fraction > 0.1:
            raise CancelledError

    with pytest.raises(CancelledError):
        create_resampled_boundaries("Blobs", 1).compute_lines(raise_cancelled)
