"""The card that shows the predicted class or value in a large font, with the vote tally."""

from PySide6.QtCore import QEvent, QRectF, QSize
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.knn import TieBreak
from knn_gui.core.neighbors.prediction import (
    ClassificationResult,
    RegressionResult,
    get_threshold_classes,
)
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.io.formatting import format_percent
from knn_gui.ui.class_styles import get_class_styles, get_label_style, get_prediction_style
from knn_gui.ui.panels.base import PanelWidget
from knn_gui.ui.panels.prediction.tally import TallyWidget, format_vote_summary
from knn_gui.ui.theme import GAP, MARGIN, get_theme
from knn_gui.ui.widgets import painting as paint
from knn_gui.ui.widgets.controls import (
    ElidedLabel,
    create_frame,
    create_paragraph,
    create_row,
    set_margins,
    set_role,
)

_MAX_SHORT_NAME_LENGTH = 2  # characters
# Grid (row, column, row span, column span) of the prediction, the summary and the tally.
_LAYOUT_INLINE = ((0, 0, 2, 1), (0, 1, 1, 1), (1, 1, 1, 1))
_LAYOUT_BELOW_SUMMARY = ((1, 0, 1, 1), (0, 0, 1, 2), (1, 1, 1, 1))
_LAYOUT_STACKED = ((0, 0, 1, 2), (1, 0, 1, 2), (2, 0, 1, 2))
_NARROW_EM = 26  # below this width, the note gets its own row
_TIE_BREAK_TEXTS = {
    TieBreak.NEAREST_MEMBER: tr_noop("Tie: the nearest member wins"),
    TieBreak.LARGER_CLASS: tr_noop("Tie: the larger class wins"),
    TieBreak.FIRST_LABEL: tr_noop("Tie: the first label wins"),
}


class PredictionLabel(ElidedLabel):
    """A label whose text is only the prediction. It paints "?" while the text is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("prediction")
        self.setAccessibleName(tr("Verdict"))
        self.color: paint.Color = get_theme().colors.line

    def minimumSizeHint(self) -> QSize:
        height = 1.15 if self.property("role") == "short" else 1.32  # words have descenders
        return QSize(0, round(self.font().pixelSize() * height))

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        align = paint.CENTER if self.property("role") == "short" else paint.LEFT
        text = self.text() or "?"
        font = self.font()
        scale = self.width() / paint.measure_text_width(text, font)
        if scale < 1:
            font.setPixelSize(int(font.pixelSize() * max(scale * 0.97, 0.45)))
        with QPainter(self) as painter:
            paint.draw_text(painter, QRectF(self.rect()), text, align, self.color, font)


class PredictionCard(PanelWidget):
    def __init__(self, controller: PageController) -> None:
        super().__init__(controller, tr("Verdict and tally"))
        self.setProperty("role", "card")
        self.prediction_label = PredictionLabel()
        self.tally = TallyWidget()
        self.summary_label = ElidedLabel(role="title")
        self.note_label = create_paragraph(role="muted")
        self._summary_row = create_row((self.summary_label, 0), gap=MARGIN)
        self._summary_frame = create_frame(self._summary_row)
        self._layout_key: object = None
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(set_margins(self._grid, 16, GAP))
        self.note_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        controller.dataset_changed.connect(self._update_layout)
        self._update_layout()

    def refresh_if_visible(self) -> None:
        # Refresh even when hidden: the `prediction` label can be read by its object name.
        self.refresh()

    def refresh(self) -> None:
        query_result = self.controller.query_result
        result = self.controller.result
        colors = get_theme().colors
        self.tally.show_query_result(query_result)
        if query_result is None or result is None:
            self.prediction_label.color = colors.line
            self.prediction_label.setText("")
            self.summary_label.setText(" ")
            self.note_label.setText("")
        else:
            style = get_prediction_style(query_result)
            self.prediction_label.color = (
                paint.with_opacity(colors.muted, 0.6) if result.is_novel else style.color
            )
            self.prediction_label.setText(style.name)
            self.summary_label.setText(format_vote_summary(query_result))
            true_label = result.request.query.true_label if result.request.query else None
            notes = _collect_notes(query_result, result.is_novel, true_label)
            self.note_label.setText(formatting.join_sentences([text for text, _ in notes]))
            set_role(self.note_label, notes[0][1] if notes else "muted")
        self.prediction_label.update()

    def _update_layout(self) -> None:
        """Size the layout for the longest name, so that it is stable across predictions."""
        theme = get_theme()
        dataset = self.controller.dataset
        is_narrow = self._is_narrow(self.width())
        names = [style.name for style in get_class_styles(dataset)]
        is_regression = dataset.task is Task.REGRESSION
        if is_regression:
            # The factor 8/9 gives a repeating decimal, which formats with the most digits.
            names = [formatting.format_number(bound * 8 / 9) for bound in dataset.target_range]
        layout_key = names, is_narrow, theme
        if layout_key == self._layout_key:  # the common case while a point is dragged
            return
        self._layout_key = layout_key
        is_short = (
            not is_regression and len(max(names, key=len, default="")) <= _MAX_SHORT_NAME_LENGTH
        )
        set_role(self.prediction_label, "short" if is_short else "long")
        metrics = QFontMetrics(
            theme.get_font(theme.get_prediction_px(is_short) / theme.text_px, bold=True)
        )
        max_width = max(map(metrics.horizontalAdvance, ["0", *sorted(names, key=len)[-20:]])) + 4
        is_stacked = (theme.is_presenting or is_narrow) and not is_short
        if is_stacked:
            grid_cells = _LAYOUT_STACKED
        elif is_short and not is_narrow:
            grid_cells = _LAYOUT_INLINE
        else:
            grid_cells = _LAYOUT_BELOW_SUMMARY
        for widget, grid_cell in zip(
            (self.prediction_label, self._summary_frame, self.tally), grid_cells, strict=True
        ):
            self._grid.removeWidget(widget)
            self._grid.addWidget(widget, *grid_cell)
        width = min(max(max_width, theme.em(6)), theme.em(24))
        self._grid.setColumnMinimumWidth(0, 0 if is_stacked else width)
        for layout in self._grid, self._summary_row:
            layout.removeWidget(self.note_label)
        if is_narrow:
            self._grid.addWidget(self.note_label, 3, 0, 1, 2)
        else:
            self._summary_row.addWidget(self.note_label, 1)
        self.note_label.setAlignment(paint.LEFT if is_narrow else paint.RIGHT)
        self.note_label.setMinimumHeight(2 * theme.line_height if is_narrow else 0)

    @staticmethod
    def _is_narrow(width: int) -> bool:
        return width < get_theme().em(_NARROW_EM)

    def resizeEvent(self, event: QResizeEvent) -> None:
        old_width = event.oldSize().width()
        if old_width < 0 or self._is_narrow(old_width) != self._is_narrow(self.width()):
            self._update_layout()

    def changeEvent(self, event: QEvent) -> None:
        if self.layout() is not None:  # None during construction
            super().changeEvent(event)
            if event.type() == QEvent.Type.StyleChange:
                self._update_layout()


def _collect_notes(
    query_result: QueryResult, is_novel: bool, true_label: str | None
) -> list[tuple[str, str]]:
    """Return `(text, role)` notes about the prediction, most important first."""
    notes = []
    prediction = query_result.prediction
    k = query_result.params.k
    if is_novel:
        notes.append((tr("⚠ Unfamiliar: far from every example"), "warning"))
    if true_label is not None:
        notes.append(_describe_outcome(query_result, true_label))
    if isinstance(prediction, ClassificationResult) and prediction.is_tied:
        notes.append((tr(_TIE_BREAK_TEXTS[prediction.tie_break]), "warning"))
    if classes := get_threshold_classes(query_result.dataset, query_result.params):
        name = get_class_styles(query_result.dataset)[classes[1]].name
        threshold = query_result.params.threshold
        text = tr(
            "{label} needs {share} of the vote", label=name, share=format_percent(threshold, 0)
        )
        notes.append((text, "muted"))
    if query_result.neighbor_count > k:
        text = tr(
            "{count} take part: all that are as near as #{k}",
            count=f"{query_result.neighbor_count:,}",
            k=k,
        )
        notes.append((text, "muted"))
    return notes


def _describe_outcome(query_result: QueryResult, true_label: str) -> tuple[str, str]:
    """Return a `(text, role)` note that compares the prediction with `true_label`."""
    name = get_label_style(query_result.dataset, true_label).name
    if isinstance(query_result.prediction, RegressionResult):
        residual = formatting.format_number(
            abs(query_result.prediction.value - float(true_label)), 3
        )
        return tr("Actually {value}, so off by {miss}", value=name, miss=residual), "muted"
    symbol, role = (
        ("✓", "muted") if true_label == query_result.prediction.label else ("✗", "danger")
    )
    return f"{symbol} {tr('Actually {label}', label=name)}", role
