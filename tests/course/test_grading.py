from dataclasses import replace

import pytest

from knn_gui.core.datasets.dataset import Task
from knn_gui.core.datasets.generators import PRESETS
from knn_gui.course.grading import (
    LiveValue,
    fill_placeholders,
    is_check_satisfied,
    is_dataset_accepted,
)
from knn_gui.io.builtin import load_builtin
from knn_gui.state.exercise import Check, Exercise, Quantity, Relation
from tests.helpers.documents import create_table

ERROR_CHECK = Check(Quantity.ERROR, Relation.AT_MOST, "5")
OTHER_DATA_CHECK = Check(Quantity.DATA, Relation.IS_NOT, "table0")
NAMED_DATA_CHECK = Check(Quantity.DATA, Relation.IS, "table1")


def test_check_accepts_stored_or_displayed_value():
    values = {"scaling": LiveValue("none", "Not scaled"), "error": LiveValue(4.1, "4.1%")}
    for target in "none", "not scaled":
        assert is_check_satisfied(Check(Quantity.SCALING, Relation.IS, target), values)
        assert not is_check_satisfied(Check(Quantity.SCALING, Relation.AT_LEAST, target), values)
    assert is_check_satisfied(Check(Quantity.ERROR, Relation.AT_MOST, "5%"), values)
    assert not is_check_satisfied(Check(Quantity.RECALL, Relation.IS_NOT, "0"), values)
    assert fill_placeholders("{error} {recall} {0} {error!r}", values) == "4.1% … {0} {error!r}"


@pytest.mark.parametrize(
    ("checks", "task", "expected"),
    [
        ((ERROR_CHECK,), Task.CLASSIFICATION, False),
        ((ERROR_CHECK,), Task.REGRESSION, False),
        ((OTHER_DATA_CHECK,), Task.REGRESSION, True),
        ((OTHER_DATA_CHECK, ERROR_CHECK), Task.CLASSIFICATION, True),
        ((OTHER_DATA_CHECK, ERROR_CHECK), Task.REGRESSION, False),
        ((NAMED_DATA_CHECK, ERROR_CHECK), Task.REGRESSION, True),
    ],
)
def test_other_table_is_accepted_only_if_task_is_about_it(checks, task, expected):
    other_table = create_table(seed=1, task=task)
    assert is_dataset_accepted(Exercise("", checks=checks), create_table(), other_table) is expected


def test_edits_resamples_and_reopened_builtin_data_are_accepted():
    exercise = Exercise("", checks=(ERROR_CHECK,))
    dating = load_builtin("dating")
    blobs = PRESETS[0].generate_dataset()
    assert is_dataset_accepted(exercise, dating, dating.drop_examples([0]).mark_edited())
    assert is_dataset_accepted(exercise, dating, load_builtin("dating"))
    assert is_dataset_accepted(exercise, blobs, PRESETS[0].generate_dataset())
    assert not is_dataset_accepted(exercise, blobs, PRESETS[1].generate_dataset())
    assert not is_dataset_accepted(exercise, dating, replace(create_table(), name=dating.name))
