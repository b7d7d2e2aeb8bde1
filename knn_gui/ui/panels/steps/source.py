"""The source code of each step, retrieved at run time with `inspect`."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from textwrap import dedent

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from knn_gui.core import knn
from knn_gui.core.neighbors.prediction import RegressionResult, get_threshold_classes
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.parameters import Metric, VectorizerName, Weighting
from knn_gui.core.preprocessing.tabular import SCALERS
from knn_gui.core.preprocessing.vectorizers import VECTORIZERS
from knn_gui.i18n import tr
from knn_gui.state.view import Step
from knn_gui.ui.theme import get_theme

_SIGNATURE_AND_DOCSTRING = re.compile(r'\Adef .*?:\n( +""".*?"""\n)?', re.DOTALL)
_VARIABLE_ANNOTATION = re.compile(r"^( +\w+): [^=\n]+ = ", re.MULTILINE)
_MIN_FONT_PX = 9
_PADDING_PX = 28  # left and right padding combined
_MAX_HEIGHT_FRACTION = 0.42  # of the panel's height


def get_step_source(step: Step, query_result: QueryResult) -> str:
    """Return the source of the functions that implement `step` for `query_result`."""
    is_regression = isinstance(query_result.prediction, RegressionResult)
    has_tied_neighbors = query_result.neighbor_count > query_result.params.k
    functions: dict[Step, list[Callable[..., object]]] = {
        Step.VECTORIZE: _get_vectorize_functions(query_result),
        Step.MEASURE: [
            knn.METRICS[query_result.params.metric],
            knn.compute_cosine_terms
            if query_result.params.metric is Metric.COSINE
            else knn.compute_differences,
        ],
        Step.SORT: [knn.sort_by_distance],
        Step.KEEP: [knn.extend_k_over_ties, knn.select_neighbors]
        if has_tied_neighbors
        else [knn.select_neighbors],
        Step.COUNT: _get_counting_functions(query_result),
        Step.DECIDE: [
            knn.compute_average if is_regression else _get_decision_function(query_result)
        ],
    }
    return "\n".join(map(_get_source, functions[step])).rstrip()


def _get_counting_functions(query_result: QueryResult) -> list[Callable[..., object]]:
    if isinstance(query_result.prediction, RegressionResult):
        return [knn.compute_weights]
    if query_result.params.weights is Weighting.EQUAL:
        return [knn.count_votes]
    return [knn.compute_weights, knn.count_votes]


def _get_decision_function(query_result: QueryResult) -> Callable[..., object]:
    if get_threshold_classes(query_result.dataset, query_result.params):
        return knn.meets_threshold
    return knn.break_tie if query_result.classification.is_tied else knn.find_winner


def _get_vectorize_functions(query_result: QueryResult) -> list[Callable[..., object]]:
    if query_result.model.preprocessor is not None:
        return [SCALERS[query_result.params.scale], knn.scale_features]
    name = query_result.params.vectorizer
    vectorizer = VECTORIZERS[name]
    return [
        vectorizer.normalize_bitmaps
        if name is VectorizerName.CENTERED
        else vectorizer.extract_features
    ]


@cache
def _get_source(function: Callable[..., object]) -> str:
    """Return the source without type annotations, and without the untranslated docstring."""
    body = _SIGNATURE_AND_DOCSTRING.sub("", dedent(inspect.getsource(function)))
    code = function.__code__
    parameters = ", ".join(code.co_varnames[: code.co_argcount])
    return f"def {function.__name__}({parameters}):\n" + _VARIABLE_ANNOTATION.sub(r"\1 = ", body)


class SourceLabel(QLabel):
    """Unwrapped source code, in the largest font that fits the width and the height limit."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "code")
        self.setAccessibleName(tr("Source code of the step"))
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

    def show_source(self, source: str) -> None:
        if source != self.text():
            self.setText(source)
            self._fit_font()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_font()

    def _fit_font(self) -> None:
        self.ensurePolished()
        font = QFont(self.font())
        panel = self.parentWidget() or self
        for font_px in range(max(get_theme().text_px, _MIN_FONT_PX), _MIN_FONT_PX - 1, -1):
            font.setPixelSize(font_px)
            size = QFontMetrics(font).size(0, self.text())
            fits_height = size.height() <= panel.height() * _MAX_HEIGHT_FRACTION
            if fits_height and size.width() <= self.width() - _PADDING_PX:
                break
        if (style := f"font-size: {font_px}px") != self.styleSheet():
            self.setStyleSheet(style)
