"""A chapter on overfitting, underfitting and the selection of k."""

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
    replace_view,
    require_at_least,
    require_at_most,
    require_not_equal,
)
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene


def create_scenes() -> Iterator[Scene]:
    initial = replace_params(create_preset_state("Noisy labels", (4, 6)), k=1)
    yield create_scene(
        tr("Islands"),
        tr(
            "The true rule here is simple: one class above the diagonal, and the other "
            "below. But as in real data, some labels are wrong."
        ),
        initial,
        create_question(
            tr("At k = {k}, the map is full of small islands. What are they?"),
            create_wrong_choice(
                tr("Real patterns"),
                tr("The true rule is one straight line. Look at what lies inside an island."),
            ),
            create_correct_choice(tr("Wrong labels")),
            explanation=tr(
                "With k = {k}, each of the {examples} examples rules the area around it, even "
                "if its label is wrong. Learning the noise along with the rule is called "
                "overfitting."
            ),
        ),
    )
    yield create_scene(
        tr("Safety in numbers"),
        tr("A wrong label is usually surrounded by right ones. With more voters, it is outvoted."),
        initial,
        create_task(
            tr("Raise k slowly to 15 or more, and watch the islands."),
            Control.K,
            require_at_least(
                Quantity.K, 15, tr("At k = {k}, chance still shapes the border. Keep going.")
            ),
            explanation=tr(
                "At k = {k} the islands have sunk, and the border runs close to the diagonal."
            ),
        ),
    )
    yield create_scene(
        tr("Too many voters"),
        tr("If more voters are safer, why not ask them all?"),
        replace_view(replace_params(initial, k=len(initial.dataset)), hide_prediction=True),
        create_question(
            tr("Now k is {k}, so every example votes. What will the map look like?"),
            create_wrong_choice(
                tr("A perfect diagonal"),
                tr("If everyone votes, does it still matter where the query is?"),
            ),
            create_correct_choice(tr("One color")),
            explanation=tr(
                "Every query gets the same {voters} voters, so {verdict} wins everywhere, with "
                "{votes} votes. Blurring the rule away is called underfitting."
            ),
        ),
    )
    yield create_scene(
        tr("Let the data choose"),
        tr(
            "A good k lies in between. To find it, we hide some examples, predict them from"
            " the rest, and count the mistakes. That gives the validation error."
        ),
        enable_validation(initial, show_input=True),
        create_task(
            tr("Set k to where the validation error is lowest."),
            Control.K,
            require_at_most(
                Quantity.ERROR,
                "{best_error}",
                tr("At k = {k} the error is {error}. The validation curve goes lower than that."),
            ),
            explanation=tr(
                "At k = {k} the error is {error}, down from {error_before} at k = {k_before}. "
                "No k can reach zero, since some of the hidden labels are wrong too."
            ),
        ),
    )
    yield create_scene(
        tr("No k for all time"),
        tr(
            "The best k belongs to these very points. Another sample from the same source "
            "may prefer another."
        ),
        enable_validation(replace_params(initial, k=15), show_input=True),
        create_task(
            tr("Click Draw again until the best k changes."),
            Control.RESAMPLE,
            require_not_equal(
                Quantity.BEST_K,
                "{best_k_before}",
                tr("The best k is still {best_k_before}. Draw again."),
            ),
            explanation=tr(
                "The best k was {best_k_before}, and is now {best_k}. The curve's valley is "
                "wide and bumpy, so do not fuss over the exact k. Stay clear of both extremes."
            ),
        ),
    )
