"""A chapter on class imbalance: baseline error, recall, precision and the decision threshold."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_preset_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    replace_params,
    require_at_least,
)
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene
from knn_gui.state.view import ChartType


def create_scenes() -> Iterator[Scene]:
    initial = replace_params(create_preset_state("Unequal classes", (7.5, 6.5)), k=25)
    yield create_scene(
        tr("Too good to be true"),
        tr(
            "Think of A as healthy people, and of the few B points as people with a rare "
            "illness. We want to find them."
        ),
        enable_validation(initial, show_input=True),
        create_question(
            tr("The error is only {error}. Is this a good way to find the ill?"),
            create_wrong_choice(
                tr("Yes"), tr("Look at the map. Is there any spot at which the verdict is B?")
            ),
            create_correct_choice(tr("No")),
            explanation=tr(
                "Calling everyone healthy also has an error of {baseline_error}. That figure is"
                " the baseline, and an error means little until you compare it with that."
            ),
        ),
    )
    yield create_scene(
        tr("Who gets found?"),
        tr(
            "Recall is the share of the ill who are found. The table on the right has it "
            "for each class. Among so many voters, the few B points are always outvoted."
        ),
        enable_validation(initial),
        create_task(
            tr("Lower k until the recall of B is at least 50%."),
            Control.K,
            require_at_least(
                Quantity.RECALL, 50, tr("At k = {k} the recall of B is {recall}. Try a smaller k.")
            ),
            explanation=tr(
                "At k = {k}, the recall went from {recall_before} to {recall}. The error of "
                "{error_before} had hidden that failure. With a rare class, always look at its "
                "recall."
            ),
        ),
    )
    yield create_scene(
        tr("Lower the bar"),
        tr(
            "B need not win a majority. If missing an illness is costly, a few B votes can "
            "be enough to raise the alarm. The share that it needs is the threshold."
        ),
        enable_validation(initial, chart=ChartType.THRESHOLD),
        create_task(
            tr("Lower the threshold until the recall of B is at least 90%."),
            Control.THRESHOLD,
            require_at_least(
                Quantity.RECALL,
                90,
                tr("At a threshold of {threshold}, the recall is {recall}. Go lower."),
            ),
            explanation=tr(
                "With a threshold of {threshold}, {recall} of the ill are found, up from "
                "{recall_before}."
            ),
        ),
    )
    yield create_scene(
        tr("The price"),
        tr("Precision is the share of the alarms that are real. Here the threshold is very low."),
        enable_validation(replace_params(initial, threshold=0.05), chart=ChartType.THRESHOLD),
        create_question(
            tr("The recall is {recall}. What have we paid for it?"),
            create_wrong_choice(
                tr("Nothing"), tr("In the table, look at how many true A points get the verdict B.")
            ),
            create_correct_choice(tr("False alarms")),
            create_wrong_choice(
                tr("Missed cases"),
                tr("A high recall means that few are missed. Look at the healthy."),
            ),
            explanation=tr(
                "Only {precision} of the alarms are real, and the error has risen to {error}. "
                "The right threshold depends on what each kind of mistake costs, and that is "
                "for you to judge."
            ),
        ),
    )
