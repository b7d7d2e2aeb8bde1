"""Playground toolbars for sampling a preset and for stepping through prototype selection."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QLabel, QSlider, QWidget

from knn_gui.core.datasets.distributions import FlippedLabels
from knn_gui.core.datasets.generators import MAX_POINTS, MAX_SAMPLING_SEED, MIN_POINTS
from knn_gui.engine.pages.playground import PlaygroundController
from knn_gui.engine.pages.prototype_selection import PrototypeSelectionPlayer
from knn_gui.i18n import tr
from knn_gui.ui.widgets.controls import (
    create_button,
    create_icon_button,
    create_label,
    create_row,
    create_slider,
    format_tooltip,
)

# Slider values, denser at small sizes. They include the default size of every preset.
_SAMPLE_SIZES = (
    *range(MIN_POINTS, 50, 2),
    *range(50, 100, 5),
    *range(100, 300, 10),
    *range(300, 1000, 50),
    *range(1000, MAX_POINTS + 1, 100),
)
_NOISE_STEPS = 100  # slider steps per unit of noise


class SampleBar(QWidget):
    """Sliders for a preset's sample size and noise, and a button that resamples."""

    def __init__(
        self, controller: PlaygroundController, replace_data: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__()
        self._controller = controller
        self._replace_data = replace_data
        self._has_drag_changes = False  # True once the current drag has pushed an undo state
        self.size_slider = create_slider(tr("Number of points"), 0, len(_SAMPLE_SIZES) - 1)
        self.noise_slider = create_slider(tr("Noise"), 0, _NOISE_STEPS)
        self._size_label = _NumberLabel()
        self._noise_label = _NumberLabel()
        self.resample_button = create_button(
            tr("Draw again"), self._resample_points, tr("Take another random sample")
        )
        self.size_slider.valueChanged.connect(self._set_sample_size)
        self.noise_slider.valueChanged.connect(self._set_noise)
        for control in (self.size_slider, self.noise_slider):
            control.sliderReleased.connect(self._end_drag)
        size_row = create_row(
            create_label(tr("Points"), "muted"), (self.size_slider, 1), self._size_label, gap=6
        )
        noise_row = create_row(
            create_label(tr("Noise"), "muted"), (self.noise_slider, 1), self._noise_label, gap=6
        )
        self.setLayout(create_row((size_row, 1), (noise_row, 1), self.resample_button))

    def refresh(self) -> None:
        controller = self._controller
        if (preset := controller.preset) is None:
            return
        point_count = len(controller.dataset)
        noise = preset.get_noise(controller.sampling)
        with QSignalBlocker(self.size_slider), QSignalBlocker(self.noise_slider):
            self.size_slider.setValue(bisect_left(_SAMPLE_SIZES, point_count))
            low, high = preset.distribution.noise_range
            self.noise_slider.setRange(round(low * _NOISE_STEPS), round(high * _NOISE_STEPS))
            self.noise_slider.setValue(round(noise * _NOISE_STEPS))
        is_label_noise = isinstance(preset.distribution, FlippedLabels)
        self._size_label.setText(str(point_count))
        self._noise_label.setText(f"{noise:.0%}" if is_label_noise else f"{noise:.2f}")
        noise_tip = (
            tr("The chance of a wrong label") if is_label_noise else tr("The standard deviation")
        )
        locked_tip = tr("You have edited these points. Draw again to change this.")
        for control, tip in (
            (self.size_slider, tr("Number of points")),
            (self.noise_slider, noise_tip),
        ):
            control.setEnabled(controller.is_unedited)
            control.setToolTip(format_tooltip(tip if controller.is_unedited else locked_tip))

    def _set_sample_size(self, index: int) -> None:
        self._update_sampling(self.size_slider, size=_SAMPLE_SIZES[index])

    def _set_noise(self, steps: int) -> None:
        self._update_sampling(self.noise_slider, noise=steps / _NOISE_STEPS)

    def _update_sampling(self, active_slider: QSlider, **changes: Any) -> None:
        """Regenerate the preset, with one undo step per drag of `active_slider`."""
        if self._controller.is_unedited:
            self._controller.update_sampling(merge=self._has_drag_changes, **changes)
            self._has_drag_changes = active_slider.isSliderDown()

    def _end_drag(self) -> None:
        self._has_drag_changes = False

    def _resample_points(self) -> None:
        seed = (self._controller.sampling.seed + 1) % MAX_SAMPLING_SEED
        resample = partial(self._controller.update_sampling, seed=seed)
        if self._controller.is_unedited:
            resample()
        else:
            self._replace_data(resample)


class _NumberLabel(QLabel):
    """Fixed-width label, so that a change of text does not resize the slider during a drag."""

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(f"{MAX_POINTS} "), metrics.height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class PrototypeSelectionBar(QWidget):
    """Playback controls for the steps of prototype selection."""

    def __init__(self, player: PrototypeSelectionPlayer) -> None:
        super().__init__()
        self._player = player
        self.play_button = create_button(
            tr("Play"), self._toggle_playback, tr("Play or pause the thinning")
        )
        self.back_button = create_icon_button(
            "left", tr("Step back"), lambda: player.select_step(player.step_index - 1)
        )
        self.forward_button = create_icon_button(
            "right", tr("Step on"), lambda: player.select_step(player.step_index + 1)
        )
        self.step_slider = create_slider(tr("Steps of the thinning"), 0, 0)
        self.step_slider.valueChanged.connect(player.select_step)
        self.apply_button = create_button(
            tr("Apply"), player.apply_selection, tr("Remove the faint points")
        )
        self.stop_button = create_icon_button(
            "close", tr("Stop, and bring every point back"), player.stop
        )
        self.setLayout(
            create_row(
                self.play_button,
                self.back_button,
                self.forward_button,
                (self.step_slider, 1),
                self.apply_button,
                self.stop_button,
                gap=4,
            )
        )

    def refresh(self) -> None:
        player = self._player
        selection = player.selection
        step_count = len(selection.steps) if selection else 0
        with QSignalBlocker(self.step_slider):
            self.step_slider.setMaximum(step_count)
            self.step_slider.setValue(player.step_index)
        self.play_button.setText(tr("Pause") if player.is_playing else tr("Play"))
        self.play_button.setEnabled(step_count > 0)
        self.back_button.setEnabled(player.step_index > 0)
        self.forward_button.setEnabled(player.step_index < step_count)
        self.apply_button.setEnabled(len(player.get_dropped_indices()) > 0)

    def _toggle_playback(self) -> None:
        if self._player.is_playing:
            self._player.pause()
        else:
            self._player.play()
