"""The page header that describes the target and the features, with a link to the glossary."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from knn_gui.core.datasets.dataset import Dataset, DatasetType, Task
from knn_gui.engine.pages.controller import PageController
from knn_gui.i18n import tr, trn
from knn_gui.io import formatting
from knn_gui.io.builtin import DATING_COLUMNS, DIGIT_CLASSES
from knn_gui.ui.course.glossary import show_glossary
from knn_gui.ui.widgets.controls import ElidedLabel, create_button, create_row, set_margins

# Borderless buttons keep the bar one text line high, which leaves more height for the plot.
_FLAT_LINK_STYLE = "QPushButton { border: none; } QPushButton:focus { text-decoration: underline; }"


class Link(NamedTuple):
    text: str
    callback: Callable[[], object]


class IntroductionBar(QWidget):
    def __init__(self, controller: PageController, link: Link | None) -> None:
        super().__init__()
        self._controller = controller
        self.description_label = ElidedLabel(role="muted")
        tooltip = tr("What words such as scaling, fold and recall mean")
        self.glossary_button = create_button(
            tr("Glossary"), partial(show_glossary, self), tooltip, "link"
        )
        self.link_button = link and create_button(link.text, link.callback, role="link")
        content_row = create_row(
            (self.description_label, 1), *filter(None, [self.link_button]), self.glossary_button
        )
        self.setLayout(set_margins(content_row, vertical=0))
        self.setStyleSheet(_FLAT_LINK_STYLE)
        controller.dataset_changed.connect(self._update_description)
        controller.params_changed.connect(self._update_description)
        self._update_description()

    def _update_description(self) -> None:
        dataset = self._controller.dataset
        excluded_columns = self._controller.params.excluded_columns
        if self._controller.has_data:
            active_columns = [
                column
                for index, column in enumerate(dataset.columns)
                if index not in excluded_columns
            ]
            names_text = formatting.format_name_list(
                map(formatting.get_short_column_name, active_columns)
            )
            count_text = trn("{n} column", "{n} columns", len(active_columns))
            self.description_label.set_texts(
                _format_description(dataset, names_text),
                _format_description(dataset, names_text and count_text),
            )


def _format_description(dataset: Dataset, columns_text: str) -> str:
    if dataset.dataset_type is DatasetType.BITMAPS:
        if set(dataset.classes) >= set(DIGIT_CLASSES):
            return tr("Which digit is this? The examples that look most like your drawing vote.")
        return tr("What is this a picture of? The examples that look most like your drawing vote.")
    if not columns_text:
        return tr("Turn a column on, so that there is something to predict from.")
    if dataset.task is Task.REGRESSION:
        text = tr("Predicts {label} from {columns}, as the average of the nearest examples.")
    elif dataset.dataset_type is DatasetType.POINTS:
        return tr("Which class does the query belong to? The points nearest to it vote.")
    elif dataset.columns == DATING_COLUMNS:
        text = tr("How much would you like this date? Similar people vote, judged by {columns}.")
    else:
        text = tr("Predicts {label} from {columns}, by a vote of the nearest examples.")
    return text.format(label=dataset.label_name, columns=columns_text)
