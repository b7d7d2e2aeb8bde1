"""A filterable gallery of training bitmaps, with removal and export of taught examples."""

from collections.abc import Callable
from functools import partial

import numpy as np

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, Source, TaughtExample
from knn_gui.engine.pages.digits import DigitsController
from knn_gui.i18n import tr
from knn_gui.ui.class_styles import get_class_styles
from knn_gui.ui.panels.data.panel import DataPanel
from knn_gui.ui.widgets.controls import ComboBox, create_button
from knn_gui.ui.widgets.example_list.listing import Listing
from knn_gui.ui.widgets.example_list.widget import ExampleList
from knn_gui.ui.widgets.notifications import NotificationBar


class GalleryPanel(DataPanel):
    """The Data panel of the digits page."""

    def __init__(
        self,
        controller: DigitsController,
        notifications: NotificationBar,
        export_taught: Callable[[], None],
    ) -> None:
        super().__init__(controller)
        self._digits_controller = controller
        self._notifications = notifications
        self.filter_box: ComboBox[Source | str | None] = ComboBox(tr("Which examples to show"))
        self.filter_box.limit_width(9)
        self.filter_box.value_selected.connect(self._apply_filter)
        self.example_list = ExampleList(tr("Training examples"), max_width_em=6)
        self.example_list.position_selected.connect(self._select_example)
        self.remove_button = create_button(
            tr("Remove"), self._remove_selected, tr("Remove the chosen taught example")
        )
        self.export_button = create_button(
            tr("Export…"), export_taught, tr("Save the taught examples as a zip")
        )
        self.build_layout(
            self.example_list, self.remove_button, self.export_button, self.filter_box
        )

    def show_dataset(self) -> None:
        filter_value = self.filter_box.value if self.filter_box.count() else None
        options: dict[Source | str | None, str] = {
            None: tr("All"),
            TAUGHT_SOURCE: tr(TAUGHT_SOURCE.name),
        }
        options |= {source: tr(source.name) for source in self.dataset.sources if source.name}
        for style, label in zip(get_class_styles(self.dataset), self.dataset.classes, strict=True):
            options[label] = tr("Class {label}", label=style.name)
        self.filter_box.set_options(options)
        self.filter_box.set_value(filter_value if filter_value in options else None)
        self._apply_filter()

    def show_taught(self) -> None:
        self.filter_box.set_value(TAUGHT_SOURCE)
        self._apply_filter()

    def show_selection(self, index: int | None) -> None:
        self.example_list.set_listing(self.example_list.listing, index)
        is_taught = index is not None and self.dataset.get_source(index) == TAUGHT_SOURCE
        self.remove_button.setVisible(is_taught or self.filter_box.value == TAUGHT_SOURCE)
        self.remove_button.setEnabled(is_taught)

    def _apply_filter(self) -> None:
        dataset = self.dataset
        filter_value = self.filter_box.value
        if isinstance(filter_value, Source):
            indices = np.flatnonzero(dataset.get_source_mask(filter_value))
        elif filter_value is not None:
            indices = np.flatnonzero(dataset.y == dataset.classes.index(filter_value))
        else:
            indices = np.arange(len(dataset))
        self.example_list.message = tr(
            "Nothing is taught yet. Draw something, then choose Teach as."
        )
        self.example_list.set_listing(Listing(dataset, indices))
        self.export_button.setVisible(filter_value == TAUGHT_SOURCE)
        self.export_button.setEnabled(len(indices) > 0)
        self.show_selection(self.controller.selected_index)

    def _select_example(self, position: int) -> None:
        self.controller.select_example(self.example_list.listing.get_index(position))

    def _remove_selected(self) -> None:
        dataset = self.dataset
        index = self.controller.selected_index
        if index is not None and dataset is self.controller.dataset:
            example = TaughtExample(
                dataset.get_name(index), dataset.get_label(index), dataset.X[index]
            )
            self._notifications.try_action(partial(self._remove_taught, example))

    def _remove_taught(self, example: TaughtExample) -> None:
        undo = self._digits_controller.remove_taught_example(example)
        self._notifications.show_banner(tr("The taught example was removed."), {tr("Undo"): undo})
