from dataclasses import replace

import pytest

from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import Metric
from knn_gui.state.commands.evaluation import set_split
from knn_gui.state.commands.scenes import add_scene
from knn_gui.state.page import PageName
from knn_gui.state.view import ChartType, EvaluationStage, PanelName
from tests.helpers.documents import (
    add_row,
    create_document,
    create_table,
    open_lesson_file,
    read_numbers,
    run_evaluation,
    save_document,
    wait_until_idle,
)


@pytest.fixture
def evaluation(document):
    document.table.update_view(panel=PanelName.EVALUATION)
    wait_until_idle(document.tasks)
    return document.evaluations[PageName.TABLE]


@pytest.fixture
def slow_evaluation(evaluation, monkeypatch):
    """An evaluation that is estimated to be too slow to run automatically."""
    monkeypatch.setattr("knn_gui.engine.evaluation._MAX_AUTO_RUN_SECONDS", 0)
    return evaluation


def test_fast_validation_follows_edits_without_testing(document, evaluation):
    edited = add_row(document)
    wait_until_idle(document.tasks)
    assert evaluation.result.dataset is edited and evaluation.result.selection is None


def test_hidden_panel_runs_no_validation(document):
    add_row(document)
    wait_until_idle(document.tasks)
    assert document.evaluations[PageName.TABLE].result is None


def test_slow_validation_waits_for_request(document, slow_evaluation):
    edited = add_row(document)
    assert slow_evaluation.needs_manual_run
    run_evaluation(document, EvaluationStage.VALIDATION)
    assert slow_evaluation.result.dataset is edited and not slow_evaluation.needs_manual_run


def test_k_and_threshold_need_no_new_validation(document, evaluation):
    document.table.update_params(k=5, threshold=0.3)
    assert not evaluation.tasks.busy
    assert evaluation.result.validation.params.threshold == 0.3
    assert evaluation.result is evaluation.result


def test_k_on_large_k_curve_needs_no_new_validation(document, evaluation):
    document.open_dataset(create_table(60))
    document.table.update_view("evaluation", include_large_k=True)
    wait_until_idle(document.tasks)
    document.table.update_params(k=evaluation.result.ks[-1])
    assert document.table.params.k > 25 and not evaluation.tasks.busy


def test_curve_does_not_depend_on_earlier_k(document, evaluation):
    document.open_dataset(create_table(60))
    expected = read_numbers(document)
    document.table.update_params(k=40)
    assert len(read_numbers(document)["validation_errors"]) == 26
    document.table.update_params(k=3)
    assert read_numbers(document) == expected


def test_chart_result_is_current_for_one_k(document, evaluation):
    document.table.update_view("evaluation", chart=ChartType.COLUMNS)
    wait_until_idle(document.tasks)
    assert evaluation.get_current_chart_results() == [evaluation.chart_result]
    document.table.update_params(k=1)
    assert evaluation.get_current_chart_results() == []


def test_each_requested_test_saves_its_own_curve(document, slow_evaluation):
    run_evaluation(document)
    document.table.update_params(metric=Metric.MANHATTAN)
    run_evaluation(document)
    metrics = [curve.run.params.metric for curve in document.table.state.curves]
    assert metrics == [Metric.MANHATTAN, Metric.EUCLIDEAN]


def test_failed_validation_leaves_no_stale_result(document, evaluation):
    document.table.execute(set_split(SplitConfig(SplitMethod.FOLDS, fold_count=50)))
    run_evaluation(document)
    assert evaluation.result is None and evaluation.view.stage is EvaluationStage.NONE
    assert evaluation.error_message == "Cannot make 50 folds from 12 examples."
    document.table.execute(set_split(SplitConfig(SplitMethod.FOLDS, fold_count=3)))
    wait_until_idle(document.tasks)
    assert len(evaluation.result.partition.folds) == 3 and evaluation.error_message == ""


def test_cancelled_test_can_be_requested_again(document, evaluation):
    evaluation.request_stage(EvaluationStage.TEST)
    evaluation.tasks.cancel()
    assert evaluation.view.stage is EvaluationStage.NONE and not evaluation.tasks.busy
    assert run_evaluation(document).result.selection is not None


def test_scenes_keep_own_test_sets_and_curves(document, evaluation, lesson_path):
    test_set = create_table(20, seed=1)
    expected = []
    for labels in (test_set.y, 1 - test_set.y):
        split = SplitConfig(SplitMethod.TEST_SET, replace(test_set, y=labels))
        document.table.execute(set_split(split))
        run_evaluation(document)
        expected.append(read_numbers(document))
        document.execute(add_scene("Scene", ""))
    assert expected[0]["test_errors"][0] == pytest.approx(1 - expected[1]["test_errors"][0])
    save_document(document, lesson_path)
    with create_document() as reopened:
        open_lesson_file(reopened, lesson_path)
        for candidate in (document, reopened):
            for index in (0, 1):
                candidate.activate_scene(index)
                assert read_numbers(candidate) == expected[index]
