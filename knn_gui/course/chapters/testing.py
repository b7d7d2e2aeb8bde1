"""A chapter on training, validation and test errors."""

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
    require_not_equal,
)
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene


def create_scenes() -> Iterator[Scene]:
    initial = replace_params(create_preset_state("Noisy labels", (4, 6), size=100, seed=6), k=1)
    yield create_scene(
        tr("An easy exam"),
        tr(
            "How often is kNN right? The tempting way to find out is to ask it about the "
            "examples that it already holds. The share that it gets wrong is the training "
            "error."
        ),
        initial,
        create_question(
            tr("Some of these labels are wrong. At k = {k}, what will the training error be?"),
            create_correct_choice(tr("Zero")),
            create_wrong_choice(
                tr("The share of wrong labels"),
                tr("Put the query exactly on an example. Which example is nearest to it?"),
            ),
            explanation=tr(
                "Each of the {examples} examples is its own nearest neighbor, so it simply "
                "repeats its own label. That is an exam with the answers on the desk."
            ),
        ),
    )
    yield create_scene(
        tr("A fair exam"),
        tr(
            "A fair question is about an example that takes no part in the vote. The share "
            "of those that it gets wrong is the validation error."
        ),
        initial,
        create_task(
            tr("Click Accuracy, to see both errors."),
            Control.EVALUATION,
            require_at_least(Quantity.ERROR, 0, tr("Accuracy is at the bottom right.")),
            explanation=tr(
                "At k = {k} the training error is {training_error}, but the validation error is"
                " {error}. Only the second tells you anything about new cases."
            ),
        ),
    )
    with_split = enable_validation(replace_params(initial, k=5), show_split=True)
    yield create_scene(
        tr("Taking turns"),
        tr(
            "Cross-validation cuts the examples into equal parts, called folds. Each fold "
            "in turn is hidden and predicted from the others, as the picture at the bottom "
            "shows."
        ),
        with_split,
        create_question(
            tr("With {folds} folds, how many times is each example predicted?"),
            create_correct_choice(tr("Once")),
            create_wrong_choice(
                tr("Once for each fold"),
                tr(
                    "An example lies in just one fold, and is predicted only while that fold is "
                    "hidden."
                ),
            ),
            explanation=tr(
                "All {examples} examples are predicted once, and never by themselves. No data "
                "is wasted, and at k = {k} the error comes to {error}."
            ),
        ),
    )
    yield create_scene(
        tr("Luck of the shuffle"),
        tr(
            "The examples are shuffled before they are cut into folds. The seed is a number"
            " that picks the shuffle."
        ),
        with_split,
        create_task(
            tr("Change the seed until the error changes."),
            Control.SEED,
            require_not_equal(
                Quantity.SEED,
                "{seed_before}",
                tr("The seed is still {seed}. It is at the bottom, beside the folds."),
            ),
            require_not_equal(
                Quantity.ERROR,
                "{error_before}",
                tr("This shuffle happens to give the same error. Try another seed."),
            ),
            explanation=tr(
                "The error went from {error_before} to {error}, with the same examples. A "
                "measured error is an estimate, so do not trust small differences."
            ),
        ),
    )
    yield create_scene(
        tr("The final test"),
        tr(
            "If we try many values of k and keep the lowest error, we also keep the "
            "luckiest. An honest test scores the chosen k on examples that had no part in "
            "choosing it."
        ),
        enable_validation(replace_params(initial, k=5)),
        create_task(
            tr("Click Test."),
            Control.TEST,
            require_at_least(
                Quantity.TEST_ERROR, 0, tr("Test is at the bottom right of the Accuracy panel.")
            ),
            explanation=tr(
                "The lowest validation error was {best_error}, at k = {best_k}. The test gives "
                "{test_error}, and that is the figure to report. Choose with validation, and "
                "test once, at the end."
            ),
        ),
    )
