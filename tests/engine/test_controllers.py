import numpy as np
import pytest

from knn_gui.core.datasets.generators import PRESETS
from knn_gui.core.errors import InputError
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.core.model_selection.sample_picker import SampleCriterion
from knn_gui.engine.pages.sample_search import SampleSearch
from knn_gui.state.commands.scenes import reset_scene
from tests.helpers.documents import (
    add_active_scene,
    add_row,
    create_table,
    read_numbers,
    wait_until_idle,
)


def test_result_lists_nearest_rows(document):
    X = document.table.dataset.X
    document.table.set_query_values(np.array([0.2, 0.7]))
    distances = np.linalg.norm((X - [0.2, 0.7]) / np.ptp(X, axis=0), axis=1)
    numbers = read_numbers(document)
    assert numbers["neighbors"] == distances.argsort().tolist()
    assert numbers["distances"] == pytest.approx(np.sort(distances))


def test_view_change_starts_no_task(document):
    result = document.table.result
    document.table.update_view(pen_width=3.0, input_fraction=0.6, hide_prediction=True)
    assert not document.tasks.jobs
    assert document.table.result is result and document.table.query_result is None


def test_result_of_previous_dataset_is_not_exposed(document):
    document.open_dataset(create_table(seed=1))
    assert document.table.busy and document.table.result is None


def test_failed_query_leaves_no_stale_result(document, monkeypatch):
    def raise_input_error(*_):
        raise InputError("search failed")

    with monkeypatch.context() as patcher:
        patcher.setattr(document.table.model_cache, "get_model", raise_input_error)
        document.table.update_params(k=5)
        wait_until_idle(document.tasks)
    assert (document.table.result, document.table.error_message) == (None, "search failed")
    document.table.update_params(k=4)
    wait_until_idle(document.tasks)
    assert (document.table.query_result.params.k, document.table.error_message) == (4, None)


def test_small_table_limits_k_only_while_it_is_open(document, qtbot):
    document.table.update_params(k=7)
    with qtbot.waitSignal(document.table.toast_requested):
        document.open_dataset(create_table(2))
    assert document.table.params.k == 2
    document.open_dataset(create_table())
    assert document.table.params.k == document.table.user_params.k == 7


def test_scene_changes_leave_own_page_and_initial_state_unchanged(document):
    expected = read_numbers(document)
    add_active_scene(document)
    add_row(document)
    document.table.update_params(k=1)
    document.activate_scene(None)
    assert read_numbers(document) == expected and document.table.user_params.k == 3
    document.activate_scene(0)
    assert len(read_numbers(document)["neighbors"]) == 13
    document.execute(reset_scene())
    assert read_numbers(document) == expected


def test_noise_columns_reach_model_but_not_dataset(document):
    document.table.set_noise_column_count(3)
    wait_until_idle(document.tasks)
    assert len(document.table.query_result.query) == 5
    assert len(document.table.dataset.columns) == 2 and not document.is_modified


def test_sample_is_held_out_of_its_own_prediction(document):
    SampleSearch(document.table).request_sample(next(iter(SampleCriterion)))
    neighbors = read_numbers(document)["neighbors"]
    (index,) = document.table.query.held_out
    assert index not in neighbors
    assert (document.table.query.values == document.table.dataset.X[index]).all()


def test_prototype_selection_edits_dataset_only_when_applied(document):
    document.open_dataset(PRESETS[0].generate_dataset())
    playground = document.controller
    player = playground.selection_player
    player.start(SelectionMethod.HART)
    wait_until_idle(document.tasks)
    player.select_step(len(player.selection.steps))
    dropped_count = len(playground.query.held_out)
    assert dropped_count > 60 and not document.is_modified
    player.apply_selection()
    assert len(playground.dataset) == 120 - dropped_count
    assert player.selection is None and not len(player.get_dropped_indices())
