"""A list view that shows examples as a grid of cards."""

from math import ceil
from typing import Any, NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.io import formatting
from knn_gui.ui.theme import GAP, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import format_tooltip
from knn_gui.ui.widgets.example_list.listing import Listing
from knn_gui.ui.widgets.images import create_bitmap_image, draw_image, draw_image_border
from knn_gui.ui.widgets.tables import ModelIndex

# The minimum size of a card with an image.
_MIN_CARD_WIDTH_EM = 5.6
_MIN_CARD_HEIGHT_EM = 4.6


class CardModel(QStringListModel):
    """A list model that provides each example's description.

    It stores empty strings so that `rowCount` runs in C++. QListView calls it once per item,
    which in Python would take 0.2 s for 70,000 items.
    """

    listing = Listing()

    def set_listing(self, listing: Listing) -> None:
        self.listing = listing
        if len(listing) != self.rowCount():
            self.setStringList([""] * len(listing))

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return format_tooltip(self.listing.describe_example(index.row()))
        return (
            self.listing.describe_example(index.row())
            if role == Qt.ItemDataRole.DisplayRole
            else None
        )


class CardLayout(NamedTuple):
    """The rectangles of a card's parts, relative to its top left corner."""

    size: QSize
    name: QRectF
    annotation: QRectF
    number: QRectF
    image: QRectF | None = None
    source: QRectF | None = None
    align: Qt.AlignmentFlag = paint.RIGHT  # applies to `number` and `annotation`


class CardDelegate(QStyledItemDelegate):
    """A delegate that paints one example as a card."""

    def __init__(self, model: CardModel) -> None:
        super().__init__(model)
        self._model = model
        self.card_layout = CardLayout(QSize(1, 1), QRectF(), QRectF(), QRectF())

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return self.card_layout.size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        listing = self._model.listing
        position = index.row()
        rect = option.rect
        state = option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if QStyle.StateFlag.State_Selected in state:
            paint.draw_box(painter, _get_border_rect(QRectF(rect)), get_theme().colors.accent_soft)
        painter.setOpacity(paint.DIMMED_OPACITY if listing.is_runner_up(position) else 1)
        painter.translate(rect.topLeft())
        self._draw_example(painter, position)
        self._draw_numbers(painter, position)
        if QStyle.StateFlag.State_HasFocus in state:
            painter.setOpacity(1)
            paint.draw_focus_ring(painter, QRectF(0.5, 0.5, rect.width() - 1, rect.height()))
        painter.restore()

    def _draw_example(self, painter: QPainter, position: int) -> None:
        """Draw the border, class and source (cached, as many cards share them), then the image."""
        card = self.card_layout
        listing = self._model.listing
        index = listing.get_index(position)
        style = listing.get_style(position)
        source = formatting.get_source_name(listing.dataset, index) if card.source else ""

        def draw_static_parts(painter: QPainter) -> None:
            if card.image is not None:
                border_rect = _get_border_rect(QRectF(QPointF(), card.size))
                paint.draw_box(
                    painter, border_rect, None, paint.create_pen(get_theme().colors.line)
                )
                draw_image_border(painter, card.image)
            paint.draw_class(painter, card.name, style, card.image is not None, listing.class_names)
            if card.source is not None:
                paint.draw_note(painter, card.source, source)

        widths = card.name.width(), card.number.width()
        paint.draw_cached(
            painter,
            QRect(QPoint(), card.size),
            (style, style.name, source, widths),
            draw_static_parts,
        )
        if card.image is not None:
            draw_image(
                painter, card.image, create_bitmap_image(listing.dataset.X[index], style.color)
            )

    def _draw_numbers(self, painter: QPainter, position: int) -> None:
        theme = get_theme()
        card = self.card_layout
        listing = self._model.listing
        text = listing.get_annotation(position)
        bold_font = theme.get_font(bold=True)
        available_width = card.annotation.width()
        if listing.query_result is not None:
            text = paint.fit_number(
                listing.query_result.distances[position], text, available_width, bold_font
            )
        if listing.get_prediction is None:  # a prediction replaces the index, as both do not fit
            paint.draw_note(
                painter, card.number, listing.format_rank_or_index(position), card.align
            )
        else:
            text = "→ " + paint.elide_name(
                text, listing.class_names, available_width - theme.em(1.2), bold_font
            )
        paint.draw_text(painter, card.annotation, text, card.align, font=bold_font)


class CardListView(QListView):
    """A grid of cards sized to fit the view, which scrolls once they reach the minimum size.

    A bitmap's card includes its image. A table row's card is one line, without feature values.
    """

    def __init__(self, name: str, max_width_em: float) -> None:
        super().__init__()
        self._max_width_em = max_width_em
        self._model = CardModel(self)
        self._delegate = CardDelegate(self._model)
        self.setModel(self._model)
        self.setItemDelegate(self._delegate)
        self.setAccessibleName(name)
        self.setProperty("role", "list")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def set_listing(self, listing: Listing) -> None:
        self._model.set_listing(listing)
        self._fit_cards()

    def _fit_cards(self) -> None:
        if not (listing := self._model.listing):
            return
        # Always reserve the scroll bar's width, so that its visibility does not change the layout.
        available_size = self.maximumViewportSize() - QSize(
            self.verticalScrollBar().sizeHint().width() + 1, 0
        )
        if listing.dataset.dataset_type is DatasetType.BITMAPS:
            card = _layout_image_card(
                _choose_image_card_size(listing, available_size, self._max_width_em), listing
            )
        else:
            card = _layout_line_card(available_size, listing)
        self._delegate.card_layout = card
        if card.size != self.gridSize():
            self.setGridSize(card.size)
        self.viewport().update()

    def keyboardSearch(self, search: str) -> None:
        """Disable keyboard search, which would read the description of every example."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_cards()
        super().resizeEvent(event)


def _get_border_rect(cell: QRectF) -> QRectF:
    return cell.adjusted(1.5, 1.5, -1.5, -0.5)


def _choose_image_card_size(listing: Listing, available_size: QSize, max_width_em: float) -> QSize:
    """Return the card size of the column count that best gives large images and full rows."""
    theme = get_theme()
    card_count = len(listing)
    caption_height = 2 * theme.line_height - 4
    # The first caption line holds the marker, at least one character of the class, and the index.
    class_width = theme.em(1.2) + paint.measure_text_width("0", theme.get_font(bold=True))
    caption_width = ceil(class_width + _measure_number_width(listing)) + 12
    min_width = max(theme.em(_MIN_CARD_WIDTH_EM), caption_width)
    max_width = max(theme.em(max_width_em), min_width)

    def compute_size(column_count: int) -> QSize:
        width = min(available_size.width() // column_count, max_width)
        return QSize(
            width,
            min(available_size.height() // ceil(card_count / column_count), width + caption_height),
        )

    def score_layout(column_count: int) -> float:
        card = compute_size(column_count)
        fill_fraction = (
            ceil(card_count / column_count) * card.height() / max(1, available_size.height())
        )
        image_size = min(card.width(), card.height() - caption_height)
        return image_size * (1 if card_count % column_count else 1.2) * (1 + fill_fraction / 4)

    max_columns = max(1, available_size.width() // min_width)
    best = compute_size(max(range(1, max_columns + 1), key=score_layout))
    smallest = compute_size(max_columns)
    if best.height() >= theme.em(_MIN_CARD_HEIGHT_EM):
        return best
    scroll_height = (
        theme.em(_MIN_CARD_HEIGHT_EM) if theme.is_presenting else smallest.width() + caption_height
    )
    return smallest.expandedTo(QSize(1, min(scroll_height, available_size.height())))


def _layout_image_card(size: QSize, listing: Listing) -> CardLayout:
    """Lay out an image with two caption lines below it or, in a short card, partly beside it."""
    theme = get_theme()
    number_width = _measure_number_width(listing)
    inner_rect = QRectF(5, 4, size.width() - 10, size.height() - 5)
    line_height = theme.line_height
    if inner_rect.height() - 2 * line_height < theme.em(3.2):
        top, bottom = paint.split_vertically(inner_rect, 0, line_height)
        side = min(top.height(), top.width() * 0.55, top.width() - number_width)
        image, side_rect = paint.split_horizontally(top, side, 0, gap=4)
        number, name = paint.split_vertically(side_rect.adjusted(0, 0, 5, 0), 0, 0)
        return CardLayout(size, name, bottom, number, paint.fit_square(image), align=paint.LEFT)
    top, middle, source = paint.split_vertically(inner_rect, 0, line_height, line_height)
    margin = max(0.0, (inner_rect.width() - max(top.height(), theme.em(7))) / 2)
    middle, source = (rect.adjusted(margin, 0, -margin, 0) for rect in (middle, source))
    annotation_width = (
        theme.em(3) if listing.query_result or listing.get_prediction else number_width
    )
    name, annotation = paint.split_horizontally(middle, 0, annotation_width, gap=2)
    if listing.query_result is None:
        number = annotation
    elif source.width() >= theme.em(7):
        source, number = paint.split_horizontally(source, 0, number_width, gap=0)
    else:  # too narrow for the source and the rank, so put the rank beside the image
        number, top = paint.split_horizontally(top, number_width, 0, gap=3)
        number.setHeight(line_height)
    return CardLayout(size, name, annotation, number, paint.fit_square(top), source)


def _layout_line_card(available_size: QSize, listing: Listing) -> CardLayout:
    """Lay out the rank, class and distance on one line, with at least 2 cards per row."""
    theme = get_theme()
    number_width = _measure_number_width(listing)
    name_width = paint.measure_text_width(max(listing.class_names, key=len)) + theme.em(1.2)
    required_width = number_width + name_width + theme.em(3.3) + 4 * GAP
    line_count = max(1, available_size.height() // theme.em(1.25))
    column_count = max(
        2, min(ceil(len(listing) / line_count), int(available_size.width() // required_width))
    )
    height = min(theme.em(2.4), available_size.height() // ceil(len(listing) / column_count))
    size = QSize(available_size.width() // column_count, max(theme.em(1.25), height))
    inner_rect = QRectF(
        6, 0, min(size.width(), required_width + theme.em(1)) - 6 - GAP, size.height()
    )
    # In a narrow card, shrink the distance first, to keep the class marker and one letter.
    remaining_width = inner_rect.width() - number_width - min(name_width, theme.em(2)) - GAP
    distance_width = min(theme.em(3.3), remaining_width)
    number, name, annotation = paint.split_horizontally(
        inner_rect, number_width, 0, distance_width, gap=4
    )
    return CardLayout(size, name, annotation, number)


def _measure_number_width(listing: Listing) -> float:
    """Return the width of the longest rank or index, in pixels."""
    longest = f"#{len(listing)}" if listing.query_result else f"[{len(listing.dataset)}]"
    return paint.measure_text_width(longest, get_theme().get_font(paint.SMALL_FONT_SCALE))
