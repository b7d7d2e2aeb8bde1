"""A chapter on distance metrics and distance weighting."""

from collections.abc import Iterator

from knn_gui.core.parameters import Metric, Weighting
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
from knn_gui.course.chapters.vote import TWO_GROUPS
from knn_gui.i18n import tr
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene


def create_scenes() -> Iterator[Scene]:
    initial = replace_view(
        replace_params(
            create_page_state(create_point_dataset({"A": [(5, 6)], "B": [(8, 2)]}), (2, 2)), k=1
        ),
        show_regions=False,
    )
    yield create_scene(
        tr("A straight line"),
        tr(
            "To find the nearest example, we need a number for how far away each one is. "
            "The usual choice is the length of the straight line, called the Euclidean "
            "distance."
        ),
        replace_view(initial, hide_prediction=True),
        create_question(
            tr("From the query, the upper point (A) is 3 across and 4 up. How far away is it?"),
            create_wrong_choice(
                "4", tr("That is only the way up. The line is the long side of a right triangle.")
            ),
            create_correct_choice("5"),
            create_wrong_choice(
                "7",
                tr(
                    "That is across and then up. The straight line is shorter: think of Pythagoras."
                ),
            ),
            explanation=tr("√(3² + 4²) = {distance}. B is 6 away, so {verdict} is the nearest."),
        ),
    )
    yield create_scene(
        tr("Column by column"),
        tr(
            "Each coordinate is a column of the data, and each column adds its squared "
            "difference. The same sum works for three columns, or for a thousand."
        ),
        initial,
        create_task(
            tr("Click Why, to see how this distance adds up."),
            Control.EXPLANATION,
            require_at_least(
                Quantity.TOP_FRACTION, 0, tr("Why is at the bottom right, beside Neighbors.")
            ),
            explanation=tr(
                "The column {top_column} makes up {top_share} of the sum. Squaring lets the "
                "largest difference count the most."
            ),
        ),
    )
    advanced = replace_view(initial, show_advanced_params=True)
    yield create_scene(
        tr("City blocks"),
        tr(
            "A taxi cannot cut through buildings. The Manhattan distance adds the way "
            "across to the way up."
        ),
        advanced,
        create_task(
            tr("Change Distance to Manhattan, and watch the circle."),
            Control.METRIC,
            require_equal(
                Quantity.METRIC,
                Metric.MANHATTAN,
                tr("The distance is {metric} now. Choose Manhattan."),
            ),
            require_equal(
                Quantity.PREDICTION, "B", tr("Put the query back at x = 2, y = 2, with k = 1.")
            ),
            explanation=tr(
                "The circle has become a diamond, and {verdict} is now the nearest, at "
                "{distance}. What counts as near is your choice, and it can change the verdict."
            ),
        ),
    )
    yield create_scene(
        tr("The largest difference"),
        tr(
            "The Chebyshev distance takes only the largest of the differences, and ignores "
            "the rest."
        ),
        replace_view(replace_params(advanced, metric=Metric.CHEBYSHEV), hide_prediction=True),
        create_question(
            tr("A is 3 across and 4 up. B is 6 across and 0 up. Which is nearer now?"),
            create_correct_choice("A"),
            create_wrong_choice("B", tr("B's largest difference is 6. What is A's?")),
            explanation=tr(
                "{verdict} is, at {distance}. The places that are equally far away now form a "
                "square."
            ),
        ),
    )
    yield create_scene(
        tr("Nearer counts more"),
        tr(
            "This query almost touches a B, yet two A points farther away outvote it. We "
            "can give nearer neighbors a louder voice."
        ),
        replace_view(
            create_page_state(create_point_dataset(TWO_GROUPS), (5.2, 5.5)),
            show_regions=False,
            show_advanced_params=True,
        ),
        create_task(
            tr("Change Votes to “By 1/distance”."),
            Control.WEIGHTS,
            require_equal(
                Quantity.WEIGHTS,
                Weighting.DISTANCE,
                tr("The votes are still equal. Votes is beside Distance."),
            ),
            explanation=tr(
                "Each vote now counts 1 divided by its distance. The nearest example is only "
                "{distance} away, and {verdict} wins."
            ),
        ),
    )
