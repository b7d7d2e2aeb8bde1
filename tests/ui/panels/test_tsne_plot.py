import numpy as np
from PySide6.QtGui import QColor

from knn_gui.core.inspection.tsne import fit_tsne
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.parameters import KNNParameters, VectorizerName
from knn_gui.io.builtin import load_builtin
from knn_gui.ui.theme import get_theme
from tests.helpers.driver import SEVEN_STROKES, wait_until
from tests.helpers.strategies import create_table


def compute_1nn_accuracy(embedding):
    """Return the leave-one-out 1-NN accuracy of the first 900 embedded points."""
    points = embedding.points[:900]
    labels = embedding.model.dataset.y[embedding.indices]
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points))
    return np.mean(labels[distances.argmin(axis=1)] == labels[: len(points)])


def test_query_is_embedded_near_neighbors_and_pixels_mix_classes(app):
    app.click(app.page.neighbors_panel.tsne_button)
    tsne_plot = app.page.neighbors_panel.tsne_plot
    stroke_embedding = tsne_plot.tsne.embedding.value
    image = tsne_plot.grab().toImage()
    colors = {image.pixel(x, y) for x in range(image.width()) for y in range(0, image.height(), 2)}
    assert {QColor(color).rgb() for color in get_theme().colors.classes} <= colors
    for segment in zip(SEVEN_STROKES[0], SEVEN_STROKES[0][1:], strict=False):
        app.draw_strokes([segment])
    query_embedding = tsne_plot.tsne.query_embedding.value
    query_result = app.controller.query_result
    assert query_embedding.query_result is query_result and len(tsne_plot.trail) >= 3
    assert np.array_equal(
        query_embedding.neighbor_points, stroke_embedding.embed_examples(query_result.indices[:3])
    )
    nearest_index = np.linalg.norm(
        stroke_embedding.points - query_embedding.query_point, axis=1
    ).argmin()
    assert query_result.dataset.get_label(stroke_embedding.indices[nearest_index]) == "7"

    visible_before = set(tsne_plot.select_visible_points(stroke_embedding.points)[0].tolist())
    app.press_keys("+", "+", "+", "+", widget=tsne_plot)
    visible_after = set(tsne_plot.select_visible_points(stroke_embedding.points)[0].tolist())
    assert len(visible_after - visible_before) > 10
    app.press_keys("F2")
    assert tsne_plot.tsne.query_embedding.value is None and not tsne_plot.trail

    app.click(app.page.input.features_toggle)
    app.click(app.page.input.vectorizer_controls.vectorizer_buttons.buttons[VectorizerName.PIXELS])
    wait_until(lambda: not tsne_plot.is_animating)
    assert compute_1nn_accuracy(stroke_embedding) > 0.9
    assert compute_1nn_accuracy(tsne_plot.tsne.embedding.value) < 0.6


def test_tsne_plot_is_available_only_for_wide_tables(dating, tmp_path):
    assert not dating.page.neighbors_panel.tsne_button.isVisible()
    rows = np.random.default_rng(0).normal(size=(60, 8)) + np.arange(60)[:, None] % 2 * 4
    lines = (
        f"{','.join(map(str, row.round(2)))},{'ab'[row_index % 2]}"
        for row_index, row in enumerate(rows)
    )
    (tmp_path / "wide.csv").write_text("\n".join(lines))
    dating.open_table(tmp_path / "wide.csv")
    dating.click(dating.page.neighbors_panel.tsne_button)
    tsne_controller = dating.page.neighbors_panel.tsne_plot.tsne
    assert compute_1nn_accuracy(tsne_controller.embedding.value) == 1
    assert len(tsne_controller.query_embedding.value.neighbor_points) == 3


def test_tsne_is_finite_for_single_and_duplicate_rows():
    for dataset in (load_builtin("toy").take(np.arange(1)), create_table(np.ones((30, 4)))):
        assert np.isfinite(fit_tsne(KNNModel(dataset, KNNParameters())).points).all()
