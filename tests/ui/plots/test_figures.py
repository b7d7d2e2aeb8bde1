"""Tests that render exported figures and check their pixels and text."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.state.view import PanelName
from knn_gui.ui.plots.figure import Figure
from knn_gui.ui.theme import LIGHT
from knn_gui.ui.widgets.images import to_rgb_array
from knn_gui.ui.widgets.painting import PaintedWidget
from tests.helpers.driver import SEVEN_STROKES, wait_until
from tests.helpers.rendering import read_pixels

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"


def save_figure(app, path, view_name="Scatter plot"):
    app.click_menu("File", "Save picture of", view_name)
    app.accept_file_dialog(path)
    wait_until(path.exists)


def render_file(path, size):
    """Return the (height, width, 3) pixels at the figure's `size`, and the text (None for PNG)."""
    if path.suffix == ".pdf":
        with pypdfium2.PdfDocument(path) as pdf:
            (page,) = pdf
            pixel_array = page.render(4 / 3, rev_byteorder=True).to_numpy()[..., :3].astype(int)
            return pixel_array, " ".join(page.get_textpage().get_text_range().split())
    if path.suffix == ".png":
        image = QImage(str(path))
        assert image.width() == 4 * size.width()
        return read_pixels(image.scaled(size)), None
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill("black")
    with QPainter(image) as painter:
        QSvgRenderer(str(path)).render(painter)
    texts = ElementTree.parse(path).iter(f"{SVG_NAMESPACE}text")
    return read_pixels(image), " ".join(element.text or "" for element in texts)


def get_color_mask(pixel_array, color, tolerance=12):
    return np.abs(pixel_array - to_rgb_array(color)).max(axis=-1) <= tolerance


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png"])
def test_figure_shows_regions_points_and_legend_on_white(playground, tmp_path, suffix):
    playground.click_menu("View", "Theme", "Dark")
    playground.controller.open_dataset(PRESETS[0].generate_dataset())
    playground.press_keys(widget=playground.plot)
    playground.wait_until_idle()
    path = tmp_path / f"figure.{suffix}"
    save_figure(playground, path)
    plot = playground.plot
    dataset = playground.controller.dataset
    figure = Figure(plot, "Blobs", "k = 3")
    pixel_array, text = render_file(path, figure.size)
    assert (pixel_array[:5] == 255).all() and not get_color_mask(pixel_array, LIGHT.accent).any()
    origin = figure.widget_rect.topLeft()
    transform = plot.get_transform()
    x, y = (transform.to_pixels(dataset.X) + origin.toTuple()).astype(int).T
    class_colors = np.array([to_rgb_array(color) for color in LIGHT.classes[:3]])
    assert np.mean(np.abs(pixel_array[y, x] - class_colors[dataset.y]).max(axis=1) < 20) > 0.85
    left, top, width, height = transform.rect.translated(origin).toRect().getRect()
    area = pixel_array[top : top + height, left : left + width]
    predictions = plot.regions.image.regions.predictions
    legend = pixel_array[:, round(figure.widget_rect.right()) :]
    for label, class_color in enumerate(class_colors):
        tint = np.median(area[predictions == label], axis=0)
        assert tint.min() > 150 and np.corrcoef(tint, class_color)[0, 1] > 0.98
        assert get_color_mask(legend, LIGHT.classes[label]).sum() > 30
    assert text is None or all(part in text for part in ("Blobs", "k = 3", "Euclidean", "Query"))
    if suffix == "svg":
        raster_images = list(ElementTree.parse(path).iter(f"{SVG_NAMESPACE}image"))
        assert len(raster_images) == 1  # only the decision regions
        elements = ElementTree.parse(path).iter(f"{SVG_NAMESPACE}text")
        assert all(element.get("font-family").endswith(", sans-serif") for element in elements)


@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_figure_escapes_user_text(dating, tmp_path, suffix):
    dataset = dating.controller.dataset
    columns = tuple(
        replace(column, name=f"<i>a&b{index}") for index, column in enumerate(dataset.columns)
    )
    classes = ("</text><script>", "x\x01y", "&amp;")
    dating.controller.open_dataset(replace(dataset, name="<t>", columns=columns, classes=classes))
    dating.wait_until_idle()
    path = tmp_path / f"figure.{suffix}"
    save_figure(dating, path)
    _, text = render_file(path, dating.plot.size())
    x, y = (columns[axis].name for axis in dating.controller.axes)
    assert all(part in text.replace(" ", "") for part in ("<t>", x, y, "</text><script>", "&amp;"))


def test_figure_of_each_painted_widget_ignores_focus(app):
    app.draw_strokes(SEVEN_STROKES)
    for panel in (PanelName.EXPLANATION, PanelName.STEPS):
        app.show_panel(panel)
        for view in filter(PaintedWidget.isVisible, app.page.findChildren(PaintedWidget)):
            app.press_keys(widget=view)
            focused_svg = Figure(view).to_svg()
            view.clearFocus()
            assert Figure(view).to_svg() == focused_svg
            assert len(list(ElementTree.fromstring(focused_svg).iter(f"{SVG_NAMESPACE}g"))) > 3


def test_unsupported_figure_suffix_is_rejected(playground, tmp_path):
    playground.click_menu("File", "Save picture of", "Scatter plot")
    playground.accept_file_dialog(tmp_path / "figure.jpg")
    wait_until(playground.window.messages.isVisible)
    assert ".png, .svg or .pdf" in playground.window.messages.label.text()
    assert not (tmp_path / "figure.jpg").exists()
