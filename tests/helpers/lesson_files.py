"""Saves datasets in a lesson file and reads them back."""

from pathlib import Path

from knn_gui.core.datasets.dataset import DatasetType
from knn_gui.core.parameters import KNNParameters
from knn_gui.io.lesson import read_lesson, write_lesson
from knn_gui.state.lesson import Lesson
from knn_gui.state.page import PageName, PageState
from knn_gui.state.scene import Scene

RELEASED_LESSON_DIRECTORY = Path(__file__).parents[1] / "io" / "lesson"


def round_trip_states(path, states):
    """Save each `PageState` as a scene of the lesson `path`, and return the states as read."""
    scenes = []
    for state in states:
        is_bitmaps = state.dataset.dataset_type is DatasetType.BITMAPS
        page = PageName.DIGITS if is_bitmaps else PageName.TABLE
        scenes.append(Scene(page, {page: state}))
    write_lesson(path, Lesson(scenes=tuple(scenes)))
    return [scene.pages[scene.active_page] for scene in read_lesson(path).scenes]


def round_trip_datasets(path, *datasets):
    states = [PageState(dataset, KNNParameters()) for dataset in datasets]
    return [state.dataset for state in round_trip_states(path, states)]


def read_dataset_sizes(path):
    """Return the example counts of the non-bitmap datasets in the lesson at `path`."""
    return {len(dataset) for dataset in read_lesson(path).get_datasets() if dataset.columns}
