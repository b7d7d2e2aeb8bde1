"""The preview of a drawing's extracted features, and the vectorizer controls."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from knn_gui.core.bitmap import BOOK_PEN_WIDTH, DEFAULT_PEN_WIDTH
from knn_gui.core.inspection.explanation import BitmapFeatures
from knn_gui.core.parameters import BOOK_PARAMS, KNNParameters, VectorizerName
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    create_button,
    create_column,
    create_paragraph,
    create_row,
    make_checkable,
)
from knn_gui.ui.widgets.images import draw_background, draw_directions, draw_layers, draw_vector

_VECTORIZER_DESCRIPTIONS = {
    VectorizerName.PIXELS: tr_noop("Cell by cell, as drawn: a nudge changes everything."),
    VectorizerName.CENTERED: tr_noop("Cell by cell, once place and size are evened out."),
    VectorizerName.STROKES: tr_noop("Edges, stroke ends and loops, whatever the size or slant."),
}


class FeaturePreview(paint.PaintedWidget):
    """The normalized image, stroke directions and feature vector, shown beside the canvas."""

    def __init__(self) -> None:
        super().__init__(tr("The normalized drawing and its vector"))
        self.features: BitmapFeatures | None = None

    def set_features(self, features: BitmapFeatures | None) -> None:
        self.features = features
        self.schedule_update()

    def draw(self, painter: QPainter) -> None:
        theme = get_theme()
        features = self.features
        content_rect = QRectF(self.rect()).adjusted(1, 0, -1, -1)
        line_height = theme.line_height
        image_count = 2 if features and features.directions is not None else 1
        side = min(
            content_rect.width(),
            (content_rect.height() - (image_count + 1) * line_height - theme.em(3)) / image_count,
        )
        vector_height = min(
            side, content_rect.height() - (image_count + 1) * line_height - image_count * side
        )
        content_rect = paint.center_rect(
            content_rect,
            content_rect.width(),
            image_count * side + vector_height + (image_count + 1) * line_height,
        )
        title_rect, image_rect, *lower_rects = paint.split_vertically(
            content_rect, *[line_height, side] * image_count, line_height, vector_height
        )
        image_rect.setWidth(side)
        paint.draw_note(painter, title_rect, tr("It sees"))
        if features is None:
            paint.draw_note(painter, lower_rects[-2], tr("Vector"))
            draw_background(painter, image_rect)
            draw_background(painter, lower_rects[-1])
            return
        draw_layers(painter, image_rect, (features.image, theme.colors.text))
        if features.directions is not None:
            lower_rects[1].setWidth(side)
            paint.draw_note(painter, lower_rects[0], tr("Directions"))
            draw_directions(painter, lower_rects[1], (features.directions, theme.colors.text))
        paint.draw_note(
            painter, lower_rects[-2], tr("{count} values", count=f"{len(features.vector):,}")
        )
        draw_vector(painter, lower_rects[-1], [(features.vector, theme.colors.accent)])

    def minimumSizeHint(self) -> QSize:
        return QSize(get_theme().em(6.5 if get_theme().is_presenting else 9), 0)


class VectorizerControls(PanelWidget):
    def __init__(self, controller: PageController) -> None:
        super().__init__(controller, tr("Vectorizer"))
        self.preview = FeaturePreview()
        self.vectorizer_buttons = ButtonGroup(
            {
                name: create_button(tr(text), tooltip=tr(_VECTORIZER_DESCRIPTIONS[name]))
                for name, text in formatting.VECTORIZER_NAMES.items()
            }
        )
        self.vectorizer_buttons.value_selected.connect(self._set_vectorizer)
        tooltip = tr("Pixels, k = 3, Euclidean distance, and a pen as thick as the book's digits")
        self.book_toggle = make_checkable(
            create_button(tr("As in the book"), tooltip=tooltip), self._on_book_toggled
        )
        self._description_label = create_paragraph(role="muted")
        self.setLayout(
            create_column(
                create_row(self.vectorizer_buttons, None, self.book_toggle),
                self._description_label,
                gap=4,
            )
        )
        controller.params_changed.connect(self._update_controls)
        controller.view_changed.connect(self._update_controls)
        self._update_controls()

    def refresh(self) -> None:
        # Features do not reveal the prediction, so show them even while it is hidden.
        result = self.controller.result
        self.preview.set_features(result.features if result else None)

    def _update_controls(self) -> None:
        params = self.controller.params
        self.vectorizer_buttons.set_value(params.vectorizer)
        self._description_label.setText(tr(_VECTORIZER_DESCRIPTIONS[params.vectorizer]))
        has_book_pen = self.controller.view.pen_width == BOOK_PEN_WIDTH
        self.book_toggle.setChecked(params == BOOK_PARAMS and has_book_pen)

    def _set_vectorizer(self, name: VectorizerName) -> None:
        self.controller.update_params(vectorizer=name)

    def _on_book_toggled(self, checked: bool) -> None:
        self.controller.update_view(pen_width=BOOK_PEN_WIDTH if checked else DEFAULT_PEN_WIDTH)
        self.controller.update_params(**vars(BOOK_PARAMS if checked else KNNParameters()))
