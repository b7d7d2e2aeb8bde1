"""Scatter plot layer that draws the decision regions."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from knn_gui.core.array_types import Array
from knn_gui.engine.decision_regions import SHADE_COUNT, RegionsImage
from knn_gui.ui.class_styles import ClassStyle, ValueStyle
from knn_gui.ui.plots.axes import CoordinateTransform
from knn_gui.ui.theme import Colors
from knn_gui.ui.widgets.images import to_image, to_rgb_array


@lru_cache(maxsize=4)
def create_region_palette(styles: tuple[ClassStyle, ...], colors: Colors) -> Array:
    """Return RGB colors of shape (len(styles), SHADE_COUNT + 1, 3).

    Each row has the shades by increasing vote fraction, followed by the hatch color.
    """
    background = to_rgb_array(colors.card)
    tints = [colors.get_region_tint(style.color) for style in styles]
    min_strength, max_strength, hatch_strength = colors.region_opacities
    if isinstance(styles[0], ValueStyle):  # tints of adjacent levels would be indistinguishable
        tints = [style.color for style in styles]
        max_strength = hatch_strength
    color_deltas = np.array([to_rgb_array(tint) - background for tint in tints])
    strengths = np.append(
        min_strength + (max_strength - min_strength) * np.linspace(0, 1, SHADE_COUNT) ** 2,
        hatch_strength,
    )
    return np.asarray(
        background + color_deltas[:, np.newaxis] * strengths[:, np.newaxis], dtype=np.uint8
    )


class RegionsLayer:
    def __init__(self) -> None:
        self._region_image: RegionsImage | None = None
        self._image = QImage()

    def draw(
        self, painter: QPainter, transform: CoordinateTransform, region_image: RegionsImage
    ) -> None:
        """Draw `region_image` at its data bounds, even if it predates a zoom or pan."""
        if region_image is not self._region_image:
            self._region_image = region_image
            self._image = to_image(region_image.pixels)
        low = region_image.request.low
        high = region_image.request.high
        target_rect = transform.rect
        if (low, high) != (transform.low, transform.high):
            target_rect = QRectF(
                transform.to_point(low[0], high[1]), transform.to_point(high[0], low[1])
            )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setClipRect(transform.rect)
        painter.drawImage(target_rect, self._image)
        painter.restore()
