"""A chapter on the curse of dimensionality."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    replace_view,
    require_at_least,
    require_at_most,
)
from knn_gui.i18n import tr
from knn_gui.io.builtin import load_builtin
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene
from knn_gui.state.view import TableViewState


def create_scenes() -> Iterator[Scene]:
    dating = replace_view(
        create_page_state(load_builtin("dating"), (30000, 3, 0.5)), x_column=0, y_column=1
    )
    clean = replace_view(dating, table=TableViewState(show_noise_tools=True))
    noisy = replace_view(dating, table=TableViewState(show_noise_tools=True, noise_column_count=50))
    yield create_scene(
        tr("Near and far"),
        tr(
            "Each column is one dimension. The bars beside the plot count the examples at "
            "each distance from the query: a few are near, and most are far."
        ),
        clean,
        create_task(
            tr(
                "Drag Noise columns up to 50 or more, to add columns of random numbers. Watch "
                "the bars."
            ),
            Control.NOISE_COLUMNS,
            require_at_least(
                Quantity.NOISE_COLUMNS,
                50,
                tr(
                    "With {noise_columns}, the nearest is {distance_ratio} as far as the farthest. "
                    "Keep going."
                ),
            ),
            explanation=tr(
                "The nearest example was {distance_ratio_before} as far as the farthest. With "
                "{noise_columns} noise columns it is {distance_ratio} as far. In many "
                "dimensions, nothing is really near."
            ),
        ),
    )
    yield create_scene(
        tr("Drowned out"),
        tr("The useful columns are all still there, and the plot shows them."),
        replace_view(noisy, hide_prediction=True),
        create_question(
            tr("With {noise_columns} noise columns, where in the plot will the neighbors be?"),
            create_wrong_choice(
                tr("Right beside the query"),
                tr("The plot shows two columns, but the distance adds up all of them."),
            ),
            create_correct_choice(tr("Scattered about")),
            explanation=tr(
                "The distance adds up {dimensions} columns, and {noise_columns} of them are "
                "chance. So the neighbors are mostly those whose random numbers happen to "
                "match."
            ),
        ),
    )
    yield create_scene(
        tr("The curse"),
        tr(
            "Neighbors that are picked by chance give poor advice. This is known as the "
            "curse of dimensionality."
        ),
        enable_validation(clean, show_input=True),
        create_task(
            tr("Add noise columns until the error passes 20%."),
            Control.NOISE_COLUMNS,
            require_at_least(
                Quantity.ERROR, 20, tr("With {noise_columns}, the error is {error}. Add more.")
            ),
            explanation=tr(
                "{noise_columns} useless columns took the error from {error_before} to {error}."
                " kNN cannot tell which columns matter: it trusts them all alike."
            ),
        ),
    )
    yield create_scene(
        tr("The cure"),
        tr(
            "A larger k averages some of the chance away. Or we could take the useless columns out."
        ),
        enable_validation(noisy, show_input=True),
        create_task(
            tr("Get the error under 6%. Try k first, and then the noise columns."),
            Control.NOISE_COLUMNS,
            require_at_most(
                Quantity.ERROR,
                5.99,
                tr(
                    "The error is {error}, and the best k on the curve gives {best_error}. Try "
                    "fewer noise columns."
                ),
            ),
            explanation=tr(
                "Now it is {error}. With {noise_columns_before} noise columns, even the best k "
                "on the curve gave {best_error_before}. Choosing good columns matters more than"
                " choosing k."
            ),
        ),
    )
