"""PDF export of a lesson: one page per scene, with its name, note, image and parameters."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QFont, QPainter

from knn_gui.course.grading import fill_placeholders
from knn_gui.io import formatting
from knn_gui.state.scene import Scene
from knn_gui.ui.course.live_values import read_state_values
from knn_gui.ui.pages.page import Page
from knn_gui.ui.plots.figure import (
    PRINT_HINTS,
    create_pdf_writer,
    draw_paragraph,
    measure_text_height,
)
from knn_gui.ui.theme import LIGHT, Theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.window.scene_renderer import draw_page, format_state_caption

_A4_LANDSCAPE = QSize(1123, 794)  # pixels at 96 dpi
_MARGIN_PX = 48
_GAP_PX = 10
_PRINT_THEME = Theme()  # independent of the window size


class HandoutWriter:
    """A PDF builder. Call `add_page` for each scene under the print theme, then `finish_pdf`."""

    def __init__(self, scenes: Sequence[Scene], title: str) -> None:
        self._page_count = len(scenes)
        self._page_number = 0
        self._buffer = QBuffer()
        self._writer = create_pdf_writer(self._buffer, _A4_LANDSCAPE, title)
        self._painter = QPainter(self._writer)
        self._painter.setRenderHints(PRINT_HINTS)

    def add_page(self, scene: Scene, page: Page) -> None:
        painter = self._painter
        state = page.controller.state
        muted = LIGHT.muted
        if self._page_number:
            self._writer.newPage()
        self._page_number += 1
        content_rect = QRectF(0, 0, *_A4_LANDSCAPE.toTuple()).adjusted(
            _MARGIN_PX, _MARGIN_PX, -_MARGIN_PX, -_MARGIN_PX
        )
        body_rect, footer_rect = paint.split_vertically(
            content_rect, 0, _PRINT_THEME.em(2), gap=_GAP_PX
        )
        for text, font in (
            (scene.name, _PRINT_THEME.get_font(1.8, bold=True)),
            (_format_scene_text(scene), _PRINT_THEME.get_font(1.2)),
        ):
            font = _fit_font(text, font, body_rect.width(), body_rect.height() / 2)
            draw_paragraph(painter, body_rect, text, font)
            body_rect.setTop(
                body_rect.top() + measure_text_height(text, body_rect.width(), font) + _GAP_PX
            )
        draw_page(painter, body_rect, page)
        caption_rect, page_number_rect = paint.split_horizontally(
            footer_rect, 0, _PRINT_THEME.em(6)
        )
        text = f"{formatting.get_dataset_name(state.dataset)} · {format_state_caption(state)}"
        draw_paragraph(painter, caption_rect, text, _PRINT_THEME.get_font(), muted)
        page_label = f"{self._page_number} / {self._page_count}"
        page_number_rect.setHeight(_PRINT_THEME.em(1.2))
        paint.draw_text(
            painter, page_number_rect, page_label, paint.RIGHT, muted, _PRINT_THEME.get_font()
        )

    def finish_pdf(self) -> bytes:
        self._painter.end()
        return bytes(self._buffer.data().data())


def _format_scene_text(scene: Scene) -> str:
    """Return the scene's note, followed by any exercise prompt and its unmarked choices."""
    if (exercise := scene.exercise) is None:
        return scene.note
    values = (
        read_state_values(scene.pages[scene.active_page])
        if scene.active_page in scene.pages
        else {}
    )
    choices = "    ".join(f"☐ {choice.text}" for choice in exercise.choices)
    return "\n".join(
        filter(None, [scene.note, fill_placeholders(exercise.prompt, values), choices])
    )


def _fit_font(text: str, font: QFont, width: float, height: float) -> QFont:
    """Return a copy of `font`, reduced until the wrapped `text` fits `width` and `height`."""
    font = QFont(font)
    while font.pixelSize() > 1 and measure_text_height(text, width, font) > height:
        font.setPixelSize(font.pixelSize() - 1)
    return font
