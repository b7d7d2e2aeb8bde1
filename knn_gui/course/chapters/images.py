"""A chapter on image vectorizers and their effect on the prediction."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from knn_gui.core.bitmap import draw_segment, pack_bitmaps
from knn_gui.core.datasets.dataset import Query
from knn_gui.core.parameters import VectorizerName
from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    replace_params,
    replace_view,
    require_equal,
    require_not_equal,
)
from knn_gui.i18n import tr
from knn_gui.io.builtin import load_builtin
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene

_LARGE_TWO_PATH = [(10, 9), (13, 5), (19, 5), (22, 10), (17, 18), (10, 26), (23, 26)]
_SMALL_TWO_PATH = [(3, 6), (5, 3), (9, 3), (10, 6), (7, 11), (3, 15), (12, 15)]


def _draw_query(vertices: list[tuple[int, int]], pen_width: float) -> Query:
    segments = [draw_segment(start, end, pen_width) for start, end in pairwise(vertices)]
    return Query(pack_bitmaps(np.logical_or.reduce(segments)))


def create_scenes() -> Iterator[Scene]:
    blank = create_page_state(load_builtin("digits"), None)
    pixels = replace_view(
        replace_params(blank, vectorizer=VectorizerName.PIXELS), show_features=True
    )
    large = replace(pixels, query=_draw_query(_LARGE_TWO_PATH, pen_width=4))
    small = replace(pixels, query=_draw_query(_SMALL_TWO_PATH, pen_width=2))
    yield create_scene(
        tr("Pictures vote too"),
        tr(
            "The examples can be anything, as long as we can measure how far apart two of "
            "them are. Here they are pictures of digits."
        ),
        blank,
        create_task(
            tr("Draw a 7 on the grid, with the mouse or with Shift and the arrow keys."),
            Control.GRID,
            require_equal(
                Quantity.PREDICTION,
                7,
                tr(
                    "So far it looks like a {verdict}. Go on drawing, or press Clear and start "
                    "again."
                ),
            ),
            explanation=tr(
                "Of {examples} pictures, the {voters} most like yours are on the right, and "
                "{votes} of them voted for {verdict}. Nobody told the program what a 7 looks "
                "like."
            ),
        ),
    )
    yield create_scene(
        tr("A row of numbers"),
        tr(
            "The grid has 32 rows of 32 cells. Write 1 for ink and 0 for blank, and lay the"
            " rows end to end. Such a list of numbers is called a vector."
        ),
        replace_view(large, show_features=False, hide_prediction=True),
        create_question(
            tr("How many numbers stand for this one drawing?"),
            create_wrong_choice("32", tr("That is one row, and there are 32 of them.")),
            create_wrong_choice(
                "64", tr("Every cell gets a number, so multiply the rows by the cells in each.")
            ),
            create_correct_choice("1,024"),
            explanation=tr(
                "{dimensions} numbers: the drawing is one point in a space of {dimensions} "
                "dimensions. Two drawings are near when they differ in few cells."
            ),
        ),
    )
    yield create_scene(
        tr("A fragile match"),
        tr(
            "Cell by cell, ink matches only ink in the very same place. To you, a 2 is a 2 "
            "wherever it stands."
        ),
        large,
        create_task(
            tr("Press the → key a few times to nudge the drawing, until the verdict changes."),
            Control.GRID,
            require_not_equal(
                Quantity.PREDICTION,
                2,
                tr(
                    "It is still a {verdict}, with the nearest example {distance} away. Keep going."
                ),
            ),
            explanation=tr(
                "Now it is taken for a {verdict}. The nearest example was {distance_before} "
                "away, and is now {distance} away: the same shape in another place is another "
                "vector."
            ),
        ),
    )
    yield create_scene(
        tr("Tidy up first"),
        tr(
            "This small 2 in the corner is misread. We can move and resize every drawing in"
            " the same way before we compare cells."
        ),
        small,
        create_task(
            tr("Click Centered, and look at the small picture of what it sees."),
            Control.CENTERED,
            require_equal(
                Quantity.VECTORIZER,
                VectorizerName.CENTERED,
                tr("This is {vectorizer}. Choose Centered, under the grid."),
            ),
            explanation=tr(
                "With Pixels the verdict was {verdict_before}. Now it is {verdict}, with "
                "{votes} of {voters} votes. The voting is the same as ever: only the vector has"
                " changed."
            ),
        ),
    )
    yield create_scene(
        tr("Describe the shape"),
        tr(
            "Better still, the numbers can describe what matters about a digit, such as "
            "which way its strokes run."
        ),
        replace_params(small, vectorizer=VectorizerName.CENTERED),
        create_task(
            tr("Click Strokes."),
            Control.STROKES,
            require_equal(
                Quantity.VECTORIZER,
                VectorizerName.STROKES,
                tr("This is {vectorizer}. Choose Strokes, under the grid."),
            ),
            explanation=tr(
                "Just {dimensions} numbers in place of {dimensions_before}, and the verdict is "
                "{verdict}. kNN is only as good as its vectors: choose them so that near means "
                "alike."
            ),
        ),
    )
