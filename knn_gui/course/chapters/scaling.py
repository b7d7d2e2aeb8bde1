"""A chapter on feature scaling, using the dating dataset."""

from collections.abc import Iterator

from knn_gui.core.parameters import ScalingMethod
from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    replace_params,
    replace_view,
    require_at_most,
    require_equal,
    require_not_equal,
)
from knn_gui.i18n import tr
from knn_gui.io.builtin import load_builtin
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene
from knn_gui.state.view import PanelName


def create_scenes() -> Iterator[Scene]:
    scaled = replace_view(
        create_page_state(load_builtin("dating"), (30000, 3, 0.5)), x_column=0, y_column=1
    )
    unscaled = replace_params(scaled, scale=ScalingMethod.NONE)
    yield create_scene(
        tr("Unequal columns"),
        tr(
            "These simulated dating profiles have three columns: miles flown, time spent "
            "gaming, and ice cream eaten. Miles run into the tens of thousands, while ice "
            "cream stays under 2 liters."
        ),
        replace_view(unscaled, hide_prediction=True, panel=PanelName.EXPLANATION),
        create_question(
            tr("If we use the numbers as they are, which column decides who is near?"),
            create_correct_choice(tr("Miles")),
            create_wrong_choice(
                tr("Ice cream"),
                tr("Two people differ by a liter or so, but by thousands of miles."),
            ),
            create_wrong_choice(
                tr("All equally"),
                tr("The sum knows nothing of units: a difference of 1,000 beats one of 10."),
            ),
            explanation=tr(
                "Even for the nearest neighbor, {top_column} makes up {top_share} of the "
                "squared distance. That is due to its unit alone, and says nothing about how "
                "much it matters."
            ),
        ),
    )
    yield create_scene(
        tr("Stripes"),
        tr("The plot has miles across and gaming up. The classes clearly depend on both."),
        unscaled,
        create_task(
            tr("Click Map, to see the verdict at every spot."),
            Control.DECISION_REGIONS,
            require_equal(
                Quantity.DECISION_REGIONS, "yes", tr("Map is just above the plot, on the right.")
            ),
            require_equal(
                Quantity.SCALING, ScalingMethod.NONE, tr("Choose “Not scaled” again for this step.")
            ),
            explanation=tr(
                "Upright stripes: moving up or down hardly changes the verdict. Of the "
                "{columns} columns, kNN is listening to only one."
            ),
        ),
    )
    yield create_scene(
        tr("A fair share"),
        tr(
            "Scaling squeezes each column into the same range, from 0 to 1. On the right is"
            " the error: how often kNN is wrong about profiles that it has not seen."
        ),
        enable_validation(replace_view(unscaled, show_regions=True), show_input=True),
        create_task(
            tr("Change “Not scaled” to “Scaled 0 to 1”, and watch the error."),
            Control.SCALING,
            require_not_equal(
                Quantity.SCALING,
                ScalingMethod.NONE,
                tr("The columns are still not scaled. The menu is at the bottom."),
            ),
            require_at_most(
                Quantity.ERROR, 10, tr("Keep all three columns on, with Accuracy open.")
            ),
            explanation=tr(
                "The error fell from {error_before} to {error}, and the stripes are gone. "
                "Whenever columns have different units, scale them."
            ),
        ),
    )
    yield create_scene(
        tr("Does it help?"),
        tr(
            "Scaling gives every column an equal say, even one that has nothing to tell. "
            "The tick beside a column turns it off."
        ),
        enable_validation(replace_view(scaled, show_regions=True), show_input=True),
        create_task(
            tr("Find the one column that you can turn off while the error stays low."),
            Control.COLUMN_SWITCHES,
            require_at_most(Quantity.COLUMNS, 2, tr("All the columns are on. Untick one.")),
            require_at_most(
                Quantity.ERROR,
                7,
                tr(
                    "The error rose to {error}, so that column was needed. Tick it again, and try "
                    "another."
                ),
            ),
            explanation=tr(
                "Without ice cream the error is {error}, against {error_before} with it. That "
                "column was only noise. More columns are not always better."
            ),
        ),
    )
