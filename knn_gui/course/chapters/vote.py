"""A chapter on classification by majority vote of the nearest neighbors."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_point_dataset,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    replace_params,
    replace_view,
    require_at_least,
    require_equal,
)
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene
from knn_gui.state.view import PanelName, Step

TWO_GROUPS = {
    "A": [(3.8, 4.1), (3.4, 6.2), (2, 3), (1.5, 5.5), (2.2, 7.8), (1, 4)],
    "B": [(5.6, 5.8), (7, 3.5), (7.4, 6.8), (8.6, 5), (8.2, 7.6), (9, 3.4)],
}


def create_scenes() -> Iterator[Scene]:
    initial = replace_view(
        create_page_state(create_point_dataset(TWO_GROUPS), (5, 5)), show_regions=False
    )
    yield create_scene(
        tr("Ask a neighbor"),
        tr(
            "Each point is an example whose class we know: circles are A, and triangles are"
            " B. The ringed dot in the middle is new. We call it the query, and we want to "
            "guess its class."
        ),
        replace_view(replace_params(initial, k=1), hide_prediction=True),
        create_question(
            tr("The simplest guess copies the nearest example. Which class is that?"),
            create_wrong_choice(
                "A",
                tr(
                    "Look again: the A points are on the left, and one point on the right is "
                    "nearer."
                ),
            ),
            create_correct_choice("B"),
            explanation=tr(
                "Yes. The nearest example is a {verdict}, at a distance of {distance}, so the "
                "verdict is {verdict}. Things that are close together tend to be alike: that is"
                " the whole idea."
            ),
        ),
    )
    yield create_scene(
        tr("Ask three"),
        tr(
            "One neighbor can be a fluke, so we ask several and let them vote. Their number"
            " is called k, which gives the method its name: k nearest neighbors, or kNN."
        ),
        replace_view(initial, hide_prediction=True),
        create_question(
            tr(
                "Now k is {k}. Find the {k} points nearest to the query. Which class wins their"
                " vote?"
            ),
            create_correct_choice("A"),
            create_wrong_choice(
                "B", tr("The very nearest is a B, but it has only one vote. What are the next two?")
            ),
            explanation=tr(
                "{verdict} wins with {votes} of {voters} votes, although the very nearest point"
                " is a B. The voters are inside the circle, and are listed on the right."
            ),
        ),
    )
    yield create_scene(
        tr("k matters"),
        tr("You choose k. A larger k widens the circle, and brings in new voters."),
        initial,
        create_task(
            tr("Raise k, at the top right, until B has more votes than A."),
            Control.K,
            require_at_least(Quantity.K, 4, tr("k is {k} now. Try a k above 3.")),
            require_at_least(
                Quantity.VOTE_MARGIN, 1, tr("At k = {k} the vote is tied. Try an odd k.")
            ),
            require_equal(Quantity.PREDICTION, "B", tr("At k = {k}, A leads. Try another k.")),
            explanation=tr(
                "At k = {k}, {verdict} wins with {votes} of {voters} votes. No point has moved,"
                " and yet the verdict has flipped. Chapter 5 shows how to choose k well."
            ),
        ),
    )
    yield create_scene(
        tr("The map"),
        tr(
            "The shading shows the verdict that a query would get at each spot. It is "
            "fainter where the vote is close."
        ),
        replace_view(initial, show_regions=True),
        create_task(
            tr(
                "Click in the plot, or use the arrow keys, to move the query to where every "
                "voter is a B."
            ),
            Control.PLOT,
            require_equal(
                Quantity.PREDICTION,
                "B",
                tr("A still wins here. Move to the right, among the B points."),
            ),
            require_equal(
                Quantity.VOTE_MARGIN,
                "{voters}",
                tr("B wins, but with only {votes} of {voters} votes. Go deeper into its area."),
            ),
            explanation=tr(
                "{votes} of {voters} votes for {verdict}. Deep inside a group the neighbors "
                "agree. Near the border they split, and the verdict is less sure."
            ),
        ),
    )
    yield create_scene(
        tr("The whole method"),
        tr("Here is all that the computer does, one step at a time, with the code that does it."),
        replace_view(initial, panel=PanelName.STEPS, step=Step.MEASURE),
        create_task(
            tr(
                "Click the ringed button, or press the → key, until you reach the last step: "
                "Decide."
            ),
            Control.STEP_FORWARD,
            require_at_least(
                Quantity.STEP, len(Step), tr("Good. Read what happens here, and then go on.")
            ),
            explanation=tr(
                "Measure the distance to all {examples} examples, sort them, keep the nearest "
                "{k}, and count their votes. That is all there is to kNN, and you have finished"
                " the first chapter."
            ),
        ),
    )
