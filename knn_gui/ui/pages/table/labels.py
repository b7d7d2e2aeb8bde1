"""Label widgets that shorten column names of arbitrary length to fit."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from knn_gui.ui.theme import get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import ElidedLabel

# Maps a maximum name width in pixels to variants of one message, longest first.
type TextVariants = Callable[[float], Sequence[str]]

_WRAP_FLAGS = paint.LEFT | Qt.TextFlag.TextWordWrap
_NAME_WIDTHS_EM = (16, 12, 9)
_FALLBACK_NAME_WIDTHS_EM = (7, 5)  # tried only with the shortest variant


class NameLabel(ElidedLabel):
    """A name label whose elided text stays distinct from `other_names`."""

    def __init__(self, name: str, short_name: str, other_names: Sequence[str]) -> None:
        super().__init__()
        self._other_names = other_names
        self.set_texts(name, short_name)

    def get_displayed_text(self) -> str:
        fits_width = paint.measure_text_width(self.text()) <= self.width()
        return (
            self.text()
            if fits_width
            else paint.elide_name(self.short_text, self._other_names, self.width())
        )


class AdaptiveLabel(ElidedLabel):
    """A label that fits by eliding names or using a shorter variant. It never cuts a number."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(role=role)
        self._get_variants: TextVariants = lambda max_name_width: [""]
        self._line_count = 1

    def set_line_count(self, line_count: int) -> None:
        """Fix the height at `line_count` lines, so that text changes do not resize the plot."""
        self._line_count = line_count
        self.updateGeometry()

    def set_variants(self, variants: TextVariants | str) -> None:
        self._get_variants = (
            (lambda max_name_width: [variants]) if isinstance(variants, str) else variants
        )
        self.setText(self._get_variants(math.inf)[0])

    def get_displayed_text(self) -> str:
        def can_fit_text(text: str) -> bool:
            available = QRect(0, 0, self.width(), self.sizeHint().height())
            text_rect = self.fontMetrics().boundingRect(available, _WRAP_FLAGS, text)
            # Round, because a line of Chinese text is slightly taller than the font height.
            line_count = round(text_rect.height() / self.fontMetrics().height())
            return text_rect.width() <= available.width() and line_count <= self._line_count

        if not self.text() or can_fit_text(self.text()):
            return self.text()
        em = get_theme().em
        variants_by_width = [
            self._get_variants(width) for width in (math.inf, *map(em, _NAME_WIDTHS_EM))
        ]
        texts = [
            text for variant_texts in zip(*variants_by_width, strict=True) for text in variant_texts
        ]
        texts += [self._get_variants(em(width_em))[-1] for width_em in _FALLBACK_NAME_WIDTHS_EM]
        return next(
            filter(can_fit_text, texts), paint.elide_text(texts[-1], self.width(), self.font())
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._line_count * (self.fontMetrics().height() + 2))

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), _WRAP_FLAGS, self.get_displayed_text())
