import numpy as np

from knn_gui.core.datasets.distributions import _compute_normal_pdf


def test_normal_density_is_zero_without_overflow_far_from_mean():
    with np.errstate(over="raise"):
        densities = _compute_normal_pdf(np.array([-1e200, 0, 1e200]), 0, 0.5)
    np.testing.assert_allclose(densities, [0, 2 / np.sqrt(2 * np.pi), 0])
