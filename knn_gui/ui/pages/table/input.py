"""The table page's input widget: the query form above the scatter plot."""

from functools import partial

import numpy as np
from PySide6.QtCore import Property
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout

from knn_gui.core.datasets.dataset import MISSING_CATEGORY
from knn_gui.engine.pages.table import TableController
from knn_gui.i18n import tr
from knn_gui.io import formatting
from knn_gui.state.commands.datasets import add_examples
from knn_gui.ui.pages.table import plot_notes
from knn_gui.ui.pages.table.counterfactual import format_counterfactual
from knn_gui.ui.pages.table.form import QueryForm
from knn_gui.ui.pages.table.form_bar import FormBar
from knn_gui.ui.pages.table.labels import AdaptiveLabel
from knn_gui.ui.pages.table.noise import HistogramPlot, NoiseSlider
from knn_gui.ui.plots.legend import ClassLegend
from knn_gui.ui.plots.scatter import ScatterPlot
from knn_gui.ui.widgets.bound_controls import ParameterComboBox, ViewToggle
from knn_gui.ui.widgets.controls import (
    ComboBox,
    create_button,
    create_column,
    create_label,
    create_row,
    make_checkable,
    set_margins,
    set_role,
)
from knn_gui.ui.widgets.keyboard import mark_initial_focus
from knn_gui.ui.widgets.label_menu import create_label_button

# Characters in the longest column name plus the longest class name. A counterfactual message
# contains one of each.
_MAX_SINGLE_LINE_NAME_LENGTH = 40


class TableInput(QFrame):
    def __init__(self, controller: TableController) -> None:
        super().__init__()
        self._controller = controller
        self.setAccessibleName(tr("Form and plot"))
        self.form = QueryForm(self, controller)
        self.form_bar = FormBar(self, controller, self.form)
        self.section_combo = self.form_bar.section_combo
        self.section_combo.value_selected.connect(self._show_section)
        self.message_label = AdaptiveLabel()
        self.plot_note = AdaptiveLabel()
        self.regions_note = AdaptiveLabel()
        self.counterfactual_button = create_button(
            tr("Try it"),
            controller.feature_sweep.apply_counterfactual,
            tr("Make the smallest change of one field that gives another verdict"),
            "link",
        )
        policy = self.counterfactual_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # avoids layout shifts during a drag
        self.counterfactual_button.setSizePolicy(policy)
        self.axis_combos = [ComboBox[int](name) for name in (tr("Column across"), tr("Column up"))]
        for combo in self.axis_combos:
            combo.limit_width(5)
            combo.value_selected.connect(self._on_axis_chosen)
        self.plot = ScatterPlot(controller)
        self.plot.setObjectName("plot")
        self.legend = ClassLegend(tr("Legend"), with_counts=False)
        self.zoom_toggle = ViewToggle(
            controller, "zoom_to_neighbors", tr("Zoom"), tr("Zoom to the neighbors")
        )
        self.regions_toggle = ViewToggle(
            controller, "show_regions", tr("Map"), tr("Shade every spot by its verdict")
        )
        self.scaling_combo = ParameterComboBox(
            controller, "scale", tr("Scaling"), formatting.SCALING_NAMES
        )
        self.add_button = create_label_button(
            tr("Add as"), tr("Add the form's values to the examples"), controller, self._add_example
        )
        tooltip = tr("Add columns of random numbers, and see the curse of dimensionality")
        self.noise_toggle = make_checkable(
            create_button(tr("Noise"), tooltip=tooltip, role="link"), self._set_noise_tools_visible
        )
        self.noise_slider = NoiseSlider(controller)
        self.histogram = HistogramPlot(controller)
        self.extra_controls = [self.scaling_combo, self.add_button]
        self._layout = self._create_layout()
        self.setLayout(set_margins(self._layout))
        controller.dataset_changed.connect(self._on_dataset_changed)
        controller.view_changed.connect(self._on_view_changed)
        controller.result_changed.connect(self._update_plot_notes)
        controller.params_changed.connect(self._update_message)
        controller.feature_sweep.changed.connect(self._update_message)
        self._connect_form()
        self._populate_axis_combos()
        self._on_dataset_changed()

    def _create_layout(self) -> QLayout:
        x_combo, y_combo = self.axis_combos
        axis_items = (
            create_label("x", "muted"),
            (x_combo, 1),
            create_label("y", "muted"),
            (y_combo, 1),
        )
        # The page can hide widgets with the "tools" property. The axis combos stay visible,
        # because they serve as the axis labels.
        for widget in self.zoom_toggle, self.regions_toggle, self.noise_toggle:
            widget.setProperty("tools", True)
        return create_column(
            self.form,
            self.form_bar,
            create_row((self.message_label, 1), self.counterfactual_button),
            create_row(*axis_items, self.zoom_toggle, self.regions_toggle),
            self.noise_slider,
            (create_row((self.plot, 3), (self.histogram, 2)), 1),
            self.legend,
            create_row((self.plot_note, 1), self.noise_toggle),
            self.regions_note,
            gap=4,
        )

    def _is_busy(self) -> bool:
        return self.form.is_building

    busy = Property(bool, _is_busy)

    def _on_dataset_changed(self) -> None:
        self.legend.show_dataset(self._controller.dataset)
        if self._controller.dataset.columns != self.form.binding.columns:
            self._replace_form(0)
            self._populate_axis_combos()
        name_groups = self.form.binding.column_names, self._controller.dataset.classes
        max_length = sum(max(map(len, names), default=0) for names in name_groups)
        self.message_label.set_line_count(1 if max_length <= _MAX_SINGLE_LINE_NAME_LENGTH else 2)

    def _show_section(self, first_index: int) -> None:
        self.form.binding.clear_invalid_values()
        self._replace_form(first_index)

    def _replace_form(self, first_index: int) -> None:
        old_form = self.form
        self.form = QueryForm(self, self._controller, first_index)
        self._layout.replaceWidget(old_form, self.form)
        old_form.schedule_deletion()
        self.form_bar.set_form(self.form)
        self._connect_form()

    def _connect_form(self) -> None:
        self.form.binding.changed.connect(self._update_message)
        mark_initial_focus(self.form.binding.fields[0].widgets[0])
        self._controller.feature_sweep.set_columns(self.form.column_indices)
        self._update_message()

    def _populate_axis_combos(self) -> None:
        for combo in self.axis_combos:
            combo.set_options(dict(enumerate(self.form.binding.column_names)))
        self._on_view_changed()

    def _on_view_changed(self) -> None:
        for combo, axis in zip(self.axis_combos, self._controller.axes, strict=True):
            combo.set_value(axis)
        is_visible = self._controller.view.table.has_visible_noise_tools
        self.noise_toggle.setChecked(is_visible)
        self.noise_slider.setVisible(is_visible)
        self.histogram.setVisible(is_visible)
        self._update_plot_notes()

    def _set_noise_tools_visible(self, is_visible: bool) -> None:
        """Show or hide the noise tools. Reset the noise, so hidden noise cannot affect results."""
        self._controller.update_view("table", show_noise_tools=is_visible, noise_column_count=0)

    def _on_axis_chosen(self) -> None:
        """Apply the selected axes, or swap them if both combos select the same column."""
        x, y = (combo.value for combo in self.axis_combos)
        if x == y:
            y, x = self._controller.axes
        self._controller.update_view(x_column=x, y_column=y)

    def _update_message(self) -> None:
        """Show a field warning, else the counterfactual, else another message or the hint."""
        binding = self.form.binding
        sweep = self._controller.feature_sweep
        text, role = binding.get_message()
        counterfactual = sweep.counterfactual if role == "muted" else None
        if counterfactual is not None:
            self.message_label.set_variants(
                partial(format_counterfactual, counterfactual, binding.column_names)
            )
        elif text:
            self.message_label.set_variants(
                lambda max_name_width: [
                    binding.get_message(max_name_width, max_count)[0] for max_count in (3, 1)
                ]
            )
        else:
            # Omit the hint during recomputation, or it would alternate with the counterfactual.
            is_stale = sweep.stale_columns is not None
            self.message_label.set_variants(
                "" if is_stale else tr("Type, slide, or drag in the plot.")
            )
        set_role(self.message_label, role)
        self.counterfactual_button.setVisible(counterfactual is not None)
        query = self._controller.query
        self.add_button.setEnabled(query is not None and not np.isnan(query.values).all())

    def _update_plot_notes(self) -> None:
        result = self.plot.result
        query_result = self.plot.query_result
        sample_note = plot_notes.format_sample_note(len(self._controller.dataset))
        hidden_columns = result.points.hidden_columns if result and result.points else None
        if query_result and hidden_columns:
            names = self.form.binding.column_names
            get_variants = partial(plot_notes.format_point_notes, hidden_columns, names)
            self.plot_note.set_variants(
                lambda max_name_width: [
                    f"{variant} {sample_note}".strip() for variant in get_variants(max_name_width)
                ]
            )
            self.regions_note.set_variants(
                partial(plot_notes.format_region_notes, query_result, hidden_columns, names)
            )
        else:
            self.plot_note.set_variants(sample_note)
            shading_note = tr("Fainter means a closer vote; hatching marks a tie.")
            self.regions_note.set_variants(
                shading_note if query_result and query_result.dataset.classes else ""
            )
        self.regions_note.setVisible(self.regions_toggle.isChecked())

    def _add_example(self, label: str) -> None:
        controller = self._controller
        if controller.query is None:
            return
        values = controller.query.values.copy()
        for column_index, feature in enumerate(controller.dataset.columns):
            if feature.categories is not None and not values[column_index] >= 0:
                if MISSING_CATEGORY not in feature.categories:
                    controller.toast_requested.emit(
                        tr("Choose a value for {column} first.", column=feature.name)
                    )
                    return
                values[column_index] = feature.categories.index(MISSING_CATEGORY)
        if controller.execute(add_examples(values[np.newaxis], label)):
            controller.toast_requested.emit(
                tr("Added as example {index}.", index=len(controller.dataset) - 1)
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.form.updateGeometry()
