"""The playground's input widget: the plot, its toolbars and the query fields."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QLayout, QMenu, QSizePolicy, QWidget

from knn_gui.core.datasets import generators
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.datasets.generators import Preset
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.i18n import tr, tr_noop
from knn_gui.io import formatting
from knn_gui.ui.class_styles import ClassStyle
from knn_gui.ui.pages.playground.curve_plot import CurvePlot
from knn_gui.ui.pages.playground.overlays import SELECTION_METHOD_TITLES
from knn_gui.ui.pages.playground.plot import PlaygroundPlot, Tool
from knn_gui.ui.pages.playground.toolbars import PrototypeSelectionBar, SampleBar
from knn_gui.ui.pages.table.field_binding import FieldBinding
from knn_gui.ui.theme import GAP
from knn_gui.ui.widgets.bound_controls import ParameterComboBox, UndoButtons, ViewToggle
from knn_gui.ui.widgets.controls import (
    ButtonGroup,
    ComboBox,
    ElidedLabel,
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    create_label,
    create_row,
    make_checkable,
    set_margins,
    set_name_and_tooltip,
    set_role,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus

_MAX_TARGET_VALUE = 999
_BAYES_TOGGLE_TEXTS = {
    Task.CLASSIFICATION: (
        tr_noop("Bayes boundary"),
        tr_noop("The best boundary that there can be"),
    ),
    Task.REGRESSION: (
        tr_noop("True function"),
        tr_noop("The function that the points scatter around"),
    ),
}
_TOOL_TIPS = {
    Tool.QUERY: tr_noop("Place the query, or drag a point"),
    Tool.ADD: tr_noop("Click to add a point"),
    Tool.SPRAY: tr_noop("Hold to spray points"),
    Tool.ERASE: tr_noop("Eraser (or hold the right button)"),
}
_SELECTION_METHOD_TIPS = {
    SelectionMethod.WILSON: tr_noop("Drops each point that its neighbors outvote"),
    SelectionMethod.HART: tr_noop("Keeps only the points that the nearest kept point gets wrong"),
}


class PlaygroundInput(QFrame):
    def __init__(
        self, controller: PlaygroundController, replace_data: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__()
        self._controller = controller
        self._replace_data = replace_data
        self.setAccessibleName(tr("Playground"))
        self.plot = _create_plot(controller)
        self.tool_buttons = ButtonGroup(
            {
                Tool.QUERY: create_button(tr("Move"), tooltip=tr(_TOOL_TIPS[Tool.QUERY])),
                Tool.ADD: create_button(tr("Add"), tooltip=tr(_TOOL_TIPS[Tool.ADD])),
                Tool.SPRAY: create_button(tr("Spray"), tooltip=tr(_TOOL_TIPS[Tool.SPRAY])),
                Tool.ERASE: create_icon_button("eraser", tr(_TOOL_TIPS[Tool.ERASE])),
            }
        )
        self.tool_buttons.value_selected.connect(self._sync_plot_tool)
        self.tool_buttons.value_selected.connect(self._update_message)
        self.class_combo: ComboBox[str] = ComboBox(tr("Class of new points"))
        self.class_combo.set_options({label: label for label in generators.CLASSES})
        for class_index in range(len(generators.CLASSES)):
            self.class_combo.setItemIcon(class_index, ClassStyle(class_index, "").create_icon())
        self.class_combo.value_selected.connect(self._activate_add_tool)
        self.value_spin_box = QDoubleSpinBox(
            minimum=-_MAX_TARGET_VALUE, maximum=_MAX_TARGET_VALUE, value=5
        )
        set_name_and_tooltip(self.value_spin_box, tr("Value of new points"))
        self.value_spin_box.valueChanged.connect(self._sync_plot_tool)
        self.coordinates = CoordinateInput(controller)
        self.coordinates.binding.changed.connect(self._update_message)
        tip = tr("Add a point at the query (Enter)")
        self.add_button = create_button("+", lambda: self.plot.add_point_at_query(), tip)
        self.follow_toggle = ViewToggle(
            controller, "follow_pointer", tr("Follow"), tr("The query follows the pointer")
        )
        tip = tr("Shade every spot by its verdict")
        self.regions_toggle = ViewToggle(controller, "show_regions", tr("Map"), tip)
        self.presets_button = create_button(
            tr("Presets"), tooltip=tr("Start from other points"), role="menu"
        )
        self.presets_button.setMenu(self._create_presets_menu())
        self.scaling_combo = ParameterComboBox(
            controller, "scale", tr("Scaling"), formatting.SCALING_NAMES
        )
        self.bayes_toggle = make_checkable(
            create_button(""),
            lambda checked: controller.update_view("playground", show_bayes_boundary=checked),
        )
        tip = tr("What other samples would give: scattered at k = 1, settling as k grows")
        self.resamples_toggle = make_checkable(
            create_button(tr("Fresh samples"), tooltip=tip),
            lambda checked: controller.update_view("playground", show_resamples=checked),
        )
        self.selection_button = create_button(
            tr("Thin"), tooltip=tr("See which points matter"), role="menu"
        )
        self.selection_button.setMenu(self._create_selection_menu())
        self.extra_controls = [
            self.presets_button,
            self.scaling_combo,
            self.bayes_toggle,
            self.resamples_toggle,
            self.selection_button,
        ]
        self.sample_bar = SampleBar(controller, replace_data)
        self.selection_bar = PrototypeSelectionBar(controller.selection_player)
        self.message_label = ElidedLabel(role="muted")
        fit_button = create_icon_button(
            "fit",
            tr("Fit all points (0). The wheel zooms, and Shift with a drag pans."),
            lambda: self.plot.reset_zoom(),
        )
        top_toolbar = create_frame(
            create_row(
                self.tool_buttons,
                self.class_combo,
                self.value_spin_box,
                None,
                UndoButtons(controller),
                fit_button,
            )
        )
        query_row = create_row(
            (self.coordinates, 3), self.add_button, None, self.follow_toggle, self.regions_toggle
        )
        gap = GAP - 2
        bottom_toolbar = create_frame(
            create_column(
                self.sample_bar, self.selection_bar, query_row, self.message_label, gap=gap
            )
        )
        for toolbar in (top_toolbar, bottom_toolbar):
            toolbar.setProperty("tools", True)
        self.setLayout(
            set_margins(create_column(top_toolbar, (self.plot, 1), bottom_toolbar, gap=gap))
        )
        mark_initial_focus(self.plot)
        controller.dataset_changed.connect(self._on_dataset_changed)
        controller.view_changed.connect(self._update_controls)
        controller.selection_player.changed.connect(self._update_controls)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_dataset_changed()  # `extra_controls` have no parent until the page is built

    def _on_dataset_changed(self) -> None:
        controller = self._controller
        if controller.dataset.columns != self.coordinates.binding.columns:
            self.coordinates = _replace_widget(self.coordinates, CoordinateInput(controller))
            self.coordinates.binding.changed.connect(self._update_message)
            self.plot = _replace_widget(self.plot, _create_plot(controller))
            mark_initial_focus(self.plot)
        self._sync_plot_tool()
        self._update_controls()

    def _update_controls(self) -> None:
        """Update the controls' visibility and state for the dataset and the view state."""
        controller = self._controller
        dataset = self._controller.dataset
        is_curve = len(dataset.columns) == 1
        has_classes = dataset.task is Task.CLASSIFICATION
        self.class_combo.setVisible(has_classes)
        self.value_spin_box.setVisible(not has_classes)
        self.value_spin_box.setPrefix(f"{dataset.label_name} = ")
        self.regions_toggle.setVisible(not is_curve)
        view_state = controller.view.playground
        has_preset = controller.preset is not None
        is_selecting = controller.selection_player.method is not SelectionMethod.NONE
        self.sample_bar.setVisible(has_preset and not is_selecting)
        self.selection_bar.setVisible(is_selecting)
        (self.selection_bar if is_selecting else self.sample_bar).refresh()
        self.selection_button.setVisible(controller.selection_player.is_available)
        for toggle_button, is_checked in (
            (self.bayes_toggle, view_state.show_bayes_boundary),
            (self.resamples_toggle, view_state.show_resamples),
        ):
            toggle_button.setVisible(has_preset and (has_classes or is_curve))
            toggle_button.setChecked(is_checked)
        text, tip = map(tr, _BAYES_TOGGLE_TEXTS[dataset.task])
        self.bayes_toggle.setText(text)
        set_name_and_tooltip(self.bayes_toggle, text, tip)
        self._update_message()

    def _create_selection_menu(self) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        for method, name in SELECTION_METHOD_TITLES.items():
            action = menu.addAction(
                tr(name), partial(self._controller.selection_player.start, method)
            )
            action.setToolTip(tr(_SELECTION_METHOD_TIPS[method]))
        return menu

    def _create_presets_menu(self) -> QMenu:
        menu = QMenu(self)
        open_toy_dataset = partial(self._replace_data, self._controller.open_builtin)
        menu.addAction(tr(formatting.BUILTIN_DATASET_NAMES["toy"]), open_toy_dataset)
        for preset in generators.PRESETS:
            menu.addAction(
                tr(preset.name), partial(self._replace_data, partial(self._open_preset, preset))
            )
        menu.addSeparator()
        menu.addAction(tr("Empty"), partial(self._replace_data, self._clear_points))
        return menu

    def _open_preset(self, preset: Preset) -> None:
        self._controller.open_dataset(preset.generate_dataset())

    def _clear_points(self) -> None:
        self._controller.open_empty()
        self._activate_add_tool()

    def _activate_add_tool(self) -> None:
        if self.tool_buttons.value is not Tool.SPRAY:
            self.tool_buttons.set_value(Tool.ADD)
        self._sync_plot_tool()
        self._update_message()

    def _sync_plot_tool(self) -> None:
        """Pass the selected tool and the label for new points to the plot."""
        has_classes = self._controller.dataset.task is Task.CLASSIFICATION
        self.plot.tool = self.tool_buttons.value
        self.plot.label = (
            self.class_combo.value if has_classes else str(self.value_spin_box.value())
        )

    def _update_message(self) -> None:
        text, role = self.coordinates.binding.get_message()
        dataset = self._controller.dataset
        if not text and len(dataset.columns) == 1:
            text = tr("Only x counts toward distance. The height is the value to predict.")
        elif not text and dataset.classes and self._controller.view.show_regions:
            text = tr("Fainter means a closer vote; hatching marks a tie.")
        self.message_label.setText(text or tr(_TOOL_TIPS[self.tool_buttons.value]))
        set_role(self.message_label, role)


def _create_plot(controller: PlaygroundController) -> PlaygroundPlot:
    plot_class = CurvePlot if len(controller.dataset.columns) == 1 else PlaygroundPlot
    return plot_class(controller)


def _replace_widget[Widget: QWidget](old_widget: QWidget, new_widget: Widget) -> Widget:
    """Replace `old_widget` in its parent's layout, transfer the focus, and delete it."""
    cast(QLayout, cast(QWidget, old_widget.parent()).layout()).replaceWidget(old_widget, new_widget)
    had_focus = old_widget.hasFocus()
    old_widget.hide()
    old_widget.deleteLater()
    new_widget.show()
    if had_focus:
        new_widget.setFocus()
    return new_widget


class CoordinateInput(QWidget):
    """One query field per feature. Create a new instance when the dataset's columns change."""

    def __init__(self, controller: PageController) -> None:
        super().__init__()
        self.binding = FieldBinding(self, controller, check_ranges=False)
        layout = create_row()
        for feature in self.binding.columns:
            field = self.binding.add_field().widgets[0]
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            layout.addWidget(create_label(feature.name, "muted"))
            layout.addWidget(field, 1)
        self.setLayout(layout)
