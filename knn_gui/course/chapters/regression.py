"""A chapter on kNN regression."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_preset_state,
    create_question,
    create_regression_dataset,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    replace_overlays,
    replace_params,
    replace_view,
    require_at_least,
    require_at_most,
)
from knn_gui.i18n import tr
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene


def create_scenes() -> Iterator[Scene]:
    five_points = create_page_state(
        create_regression_dataset({1: 1, 4: 2, 5: 4, 6: 9, 9: 8}), (5.2,)
    )
    yield create_scene(
        tr("An average"),
        tr(
            "Sometimes the answer is a number, such as a price. Here each point's height is"
            " its value. The neighbors are found along x alone, and in place of a vote we "
            "take their average."
        ),
        replace_view(five_points, hide_prediction=True),
        create_question(
            tr("The {k} nearest points have the values 2, 4 and 9. What is the prediction?"),
            create_wrong_choice("4", tr("That is the nearest one's value. All three count.")),
            create_correct_choice("5"),
            create_wrong_choice(
                "15", tr("That is their sum. Now divide it by how many there are.")
            ),
            explanation=tr(
                "(2 + 4 + 9) / {k} = {verdict}. Predicting a number is called regression. The "
                "line shows the prediction at every x."
            ),
        ),
    )
    wave = replace_overlays(
        replace_params(create_preset_state("Wave (regression)", (5,)), k=1),
        show_bayes_boundary=True,
    )
    yield create_scene(
        tr("Smoothing"),
        tr(
            "These points scatter around a smooth wave. At k = 1 the prediction jumps to "
            "every one of them, noise and all."
        ),
        wave,
        create_task(
            tr("Set k to between 4 and 8, and watch the steps."),
            Control.K,
            require_at_least(
                Quantity.K, 4, tr("At k = {k} the steps still follow single points. Go higher.")
            ),
            require_at_most(
                Quantity.K, 8, tr("At k = {k} the peaks are being flattened. Go lower.")
            ),
            explanation=tr(
                "In an average of {k} values, much of the noise cancels, and the steps follow "
                "the wave."
            ),
        ),
    )
    yield create_scene(
        tr("Beyond the data"),
        tr(
            "On the right, the examples end. Suppose that we ask about an x far beyond the "
            "last of them."
        ),
        create_page_state(create_regression_dataset({x: x for x in range(1, 7)}), (3,)),
        create_question(
            tr(
                "These values rise steadily from 1 to 6. With k = {k}, what is the prediction "
                "at x = 10?"
            ),
            create_correct_choice("5"),
            create_wrong_choice(
                "6", tr("That would be so at k = 1. Which three examples are nearest to x = 10?")
            ),
            create_wrong_choice(
                "10", tr("You see the trend, but kNN only averages values that it has.")
            ),
            explanation=tr(
                "The {k} nearest are 4, 5 and 6, however far out we go. An average never leaves"
                " the range of its values, so kNN cannot continue a trend."
            ),
        ),
    )
    yield create_scene(
        tr("How far off?"),
        tr(
            "A predicted number is hardly ever exactly right, so we measure how far off it "
            "is. The RMSE is the size of a typical miss."
        ),
        enable_validation(wave, show_input=True),
        create_task(
            tr("Set k to where the validation RMSE is lowest."),
            Control.K,
            require_at_most(
                Quantity.ERROR,
                "{best_error}",
                tr("At k = {k} the RMSE is {error}. The validation curve goes lower than that."),
            ),
            explanation=tr(
                "At k = {k} the RMSE is {error}, down from {error_before}. Always answering the"
                " overall average would give {baseline_error}."
            ),
        ),
    )
    penguins = read_builtin_table("penguins-mass").dataset
    yield create_scene(
        tr("Weigh a penguin"),
        tr(
            "These are real penguins, and the number to predict is the body mass in grams. "
            "Sample picks one penguin, and keeps it out of its own prediction."
        ),
        create_page_state(penguins, penguins.X[0].tolist()),
        create_task(
            tr("Click Sample."),
            Control.SAMPLE,
            require_at_least(
                Quantity.TRUE_LABEL,
                0,
                tr("We do not know this penguin's true mass. Sample is at the bottom left."),
            ),
            explanation=tr(
                "The {voters} most similar penguins weigh {verdict} g on average, and this one "
                "really weighs {truth} g. Try a few more."
            ),
        ),
    )
