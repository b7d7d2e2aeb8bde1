"""A chapter on bias, variance and the Bayes error."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_preset_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    replace_overlays,
    replace_params,
    replace_view,
    require_at_least,
    require_at_most,
    require_equal,
)
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene


def create_scenes() -> Iterator[Scene]:
    initial = replace_params(create_preset_state("Moons", (1, 6), size=100, noise=0.7), k=1)
    with_bayes = replace_view(
        replace_overlays(initial, show_bayes_boundary=True), show_regions=False
    )
    yield create_scene(
        tr("The best border"),
        tr(
            "These points are generated, so for once we know the rule behind them. That "
            "lets us draw the best border that there can be: the Bayes boundary."
        ),
        initial,
        create_task(
            tr("Click Bayes boundary, and compare it with the map."),
            Control.BAYES_BOUNDARY,
            require_equal(
                Quantity.BAYES_BOUNDARY,
                "yes",
                tr("Bayes boundary is at the bottom, under the plot."),
            ),
            explanation=tr(
                "The best border is smooth. At k = {k}, kNN strays from it to follow the "
                "accidents of these {examples} points."
            ),
        ),
    )
    yield create_scene(
        tr("Variance"),
        tr(
            "Had we collected other points, we would have learned another border. How much "
            "it changes from sample to sample is called variance."
        ),
        with_bayes,
        create_task(
            tr("Click Fresh samples, to draw the borders that other samples would give."),
            Control.RESAMPLES,
            require_equal(
                Quantity.RESAMPLES, "yes", tr("Fresh samples is at the bottom, under the plot.")
            ),
            explanation=tr(
                "Each thin line comes from another {examples} points. At k = {k} they scatter "
                "around the best border: right on average, but each wrong in its own way."
            ),
        ),
    )
    with_resamples = replace_overlays(with_bayes, show_resamples=True)
    yield create_scene(
        tr("Calming down"),
        tr("A vote among more neighbors depends less on any one of them."),
        with_resamples,
        create_task(
            tr("Set k to between 9 and 20, and watch the thin lines."),
            Control.K,
            require_at_least(Quantity.K, 9, tr("At k = {k} they still scatter. Go higher.")),
            require_at_most(
                Quantity.K, 20, tr("That is a little far for now. Come back to 20 or less.")
            ),
            explanation=tr("At k = {k} the lines draw together: the variance has fallen."),
        ),
    )
    yield create_scene(
        tr("Bias"),
        tr(
            "With a very large k, the lines are too stiff to follow the bends of the best "
            "border. A mistake that every sample makes alike is called bias."
        ),
        enable_validation(replace_params(with_resamples, k=60), show_input=True),
        create_question(
            tr("At k = {k}, would it help to average all these lines?"),
            create_wrong_choice(
                tr("Yes, their mistakes cancel"),
                tr("Mistakes cancel only if they go different ways. Look at the bends."),
            ),
            create_correct_choice(tr("No, they all miss alike")),
            explanation=tr(
                "With {k} of {examples} points voting, every line cuts the same corners. A "
                "small k has high variance, and a large k has high bias. Choosing k trades one "
                "for the other."
            ),
        ),
    )
    yield create_scene(
        tr("More data"),
        tr(
            "There is a way to have less of both. With more examples, even many neighbors "
            "are all close to the query."
        ),
        enable_validation(
            replace_overlays(replace_params(initial, k=45), show_bayes_boundary=True),
            show_input=True,
        ),
        create_task(
            tr("Drag Points up to 1,000 or more."),
            Control.POINTS,
            require_at_least(
                Quantity.EXAMPLES,
                1000,
                tr("With {examples} points the error is {error}. Keep going."),
            ),
            require_at_least(Quantity.BAYES_ERROR, 0, tr("Keep Accuracy open, to see the error.")),
            explanation=tr(
                "With {examples} points, the error went from {error_before} to {error}. Even "
                "the best border is wrong {bayes_error} of the time in the long run, because "
                "the classes overlap."
            ),
        ),
    )
