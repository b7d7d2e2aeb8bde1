"""A chapter on applying kNN to the student's own table."""

from collections.abc import Iterator

from knn_gui.course.chapters.builders import (
    create_correct_choice,
    create_page_state,
    create_question,
    create_scene,
    create_task,
    create_wrong_choice,
    enable_validation,
    require_at_least,
    require_equal,
    require_not_equal,
)
from knn_gui.i18n import tr
from knn_gui.io.tables.builtin import read_builtin_table
from knn_gui.state.exercise import Control, Quantity
from knn_gui.state.scene import Scene
from knn_gui.state.view import ChartType, PanelName


def create_scenes() -> Iterator[Scene]:
    penguins = read_builtin_table("penguins").dataset
    initial = create_page_state(penguins, penguins.X[0].tolist())
    yield create_scene(
        tr("Rows and columns"),
        tr(
            "Any table will do that has a row for each example, and a column with the "
            "answer. That column is the label. This table describes real penguins."
        ),
        initial,
        create_task(
            tr("Always look at your data first. Click Data."),
            Control.DATA,
            require_equal(
                Quantity.PANEL, PanelName.DATA, tr("Data is the last button at the bottom right.")
            ),
            explanation=tr(
                "{examples} rows, with {columns} columns to predict the label, {label}, from. "
                "Columns may hold numbers or words, and a few empty cells do no harm."
            ),
        ),
    )
    yield create_scene(
        tr("No peeking"),
        tr("Use only columns that you will also know for a new case, before you know its answer."),
        initial,
        create_question(
            tr("To predict a new penguin's species, which column must we leave out?"),
            create_wrong_choice(
                tr("Foot length"),
                tr("You can measure that without knowing the species, so it is fair."),
            ),
            create_correct_choice(tr("Latin name")),
            create_wrong_choice(
                tr("Island"), tr("You know where you found the penguin, so that is fair.")
            ),
            explanation=tr(
                "It is the label, {label}, in disguise. Such a leak makes the error look "
                "wonderful, and is useless on a new case. Leave out row numbers and IDs too."
            ),
        ),
    )
    yield create_scene(
        tr("Which columns count?"),
        tr("To learn what a column is worth, leave it out and measure the error again."),
        enable_validation(initial),
        create_task(
            tr("Click Columns, which does that for each in turn."),
            Control.COLUMNS_CHART,
            require_equal(
                Quantity.CHART,
                ChartType.COLUMNS,
                tr("Columns is at the top of the Accuracy panel."),
            ),
            explanation=tr(
                "With {columns} columns the error is {error}, against a baseline of "
                "{baseline_error}. Where it rises without a column, that column tells something"
                " that the others do not."
            ),
        ),
    )
    yield create_scene(
        tr("Your turn"),
        tr(
            "File > Open reads CSV and Excel files, and lets you choose the label. If you "
            "have no table at hand, take File > Built-in data > Iris flowers."
        ),
        initial,
        create_task(
            tr("Open another table."),
            Control.FILE_MENU,
            require_not_equal(
                Quantity.DATA,
                "{data_before}",
                tr("These are still the penguins. The File menu is at the top left."),
            ),
            explanation=tr(
                "{data}: {examples} examples, with {columns} columns that predict {label}. Try "
                "what you have learned on it. To keep working on it, open it again after you "
                "leave the course."
            ),
        ),
    )
    yield create_scene(
        tr("An answer to trust"),
        tr(
            "The routine is always the same. Look at the data, scale it, drop useless "
            "columns, and choose k by validation. One thing is left."
        ),
        enable_validation(initial),
        create_task(
            tr("Click Test, to get the error that you can report."),
            Control.TEST,
            require_at_least(
                Quantity.TEST_ERROR, 0, tr("Test is at the bottom right of the Accuracy panel.")
            ),
            explanation=tr(
                "The test error is {test_error}, against a baseline of {baseline_error}. That "
                "is the end of the course: well done! Edit > Copy as Python gives you all of "
                "this as a script of your own."
            ),
        ),
    )
