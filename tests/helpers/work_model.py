"""A lesson's content as comparable keys, independent of dataset IDs and of `state.unsaved`."""

from knn_gui.core.datasets.dataset import TAUGHT_SOURCE, DatasetType
from knn_gui.state.lesson import Location
from tests.helpers.sample_data import get_labels


def get_examples_key(dataset):
    return "examples", dataset.X.tobytes(), tuple(get_labels(dataset))


def collect_page_keys(state):
    """Return a key for the examples of `state`, each taught example, and the drawing."""
    dataset = state.dataset
    keys = {get_examples_key(dataset)}
    if dataset.dataset_type is DatasetType.BITMAPS:
        is_taught = dataset.get_source_mask(TAUGHT_SOURCE)
        keys |= {("taught", dataset.get_name(index)) for index in is_taught.nonzero()[0]}
        if state.query:
            keys.add(("drawing", state.query.values.tobytes()))
    return keys


def collect_definition_keys(scene):
    pages = frozenset(
        (page, get_examples_key(state.dataset), state.params, state.query, state.view, state.curves)
        + ((get_examples_key(state.test_set),) if state.test_set else ())
        for page, state in scene.pages.items()
    )
    keys = {("text", scene.name, scene.note), ("pages", scene.active_page, pages)}
    return keys | ({("exercise", scene.exercise)} if scene.exercise else set())


def collect_progress_keys(scene):
    keys = {("answer", scene.exercise, index) for index in scene.progress.answers}
    return keys | ({("solved", scene.progress.explanation)} if scene.progress.is_solved else set())


def collect_draft_keys(scene):
    return {key for state in scene.draft.values() for key in collect_page_keys(state)}


def collect_authored_keys(scene):
    """Return the definition's keys, and the keys of the pages that it has."""
    return collect_definition_keys(scene).union(*map(collect_page_keys, scene.pages.values()))


def collect_scene_keys(scene):
    return collect_authored_keys(scene) | collect_draft_keys(scene) | collect_progress_keys(scene)


def collect_located_keys(lesson):
    """Return `(owner, key)` pairs. The owner is a scene ID, or the location of a page state."""
    pairs = {
        (Location(None, page), key)
        for page, state in lesson.pages.items()
        for key in collect_page_keys(state)
    }
    for scene in lesson.scenes:
        keys = collect_authored_keys(scene) | collect_progress_keys(scene)
        pairs |= {(scene.scene_id, key) for key in keys}
        for page, state in {**scene.pages, **scene.draft}.items():
            pairs |= {(Location(scene.scene_id, page), key) for key in collect_page_keys(state)}
    return pairs


def collect_keys(lesson):
    return {key for _, key in collect_located_keys(lesson)}
