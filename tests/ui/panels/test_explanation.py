import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF

from knn_gui.core import knn
from knn_gui.core.parameters import Metric, TieRule, VectorizerName, Weighting
from knn_gui.state.view import PanelName, Step
from knn_gui.ui.widgets.images import encode_png
from tests.helpers.driver import SEVEN_STROKES, send_mouse_event, wait_until
from tests.helpers.strategies import create_regression_table


def test_steps_describe_default_playground_query(playground):
    steps = playground.show_panel(PanelName.STEPS)
    sentences = []
    for _ in Step:
        sentences.append(steps.caption_label.text())
        playground.press_keys("Right")
    assert "0.180, 0.150, 1.312, 1.238" in sentences[Step.MEASURE]
    assert "1, 0, 3, 2" in sentences[Step.SORT]
    assert sentences[Step.DECIDE] == "A wins 2 to 1."
    playground.press_keys("Left")
    assert steps.step_animation.step is Step.COUNT


def test_space_plays_steps_to_end(playground):
    steps = playground.show_panel(PanelName.STEPS)
    steps.timer.setInterval(1)
    playground.press_keys("Space")
    wait_until(lambda: steps.step_animation.step is Step.DECIDE)
    assert not steps.play_button.isChecked()


def test_displayed_code_matches_prediction_with_category_column(app, pets_csv):
    app.open_table(pets_csv)
    steps = app.show_panel(PanelName.STEPS)
    for metric in Metric:
        app.controller.update_params(metric=metric, weights=Weighting.DISTANCE)
        app.press_keys("Home")
        query_result = app.controller.query_result
        namespace = {}
        for _ in Step:
            exec(steps.source_label.text(), vars(knn).copy(), namespace)
            assert steps.source_label.sizeHint().width() <= steps.source_label.width()
            app.press_keys("Right")
        model = query_result.model
        assert model.metric.is_category.any()
        distances = namespace[f"compute_{metric}"](model.vectors, query_result.vector, model.metric)
        order = namespace["sort_by_distance"](distances)
        neighbors = namespace["select_neighbors"](order, query_result.neighbor_count)
        weights = namespace["compute_weights"](distances[neighbors], Weighting.DISTANCE)
        votes = namespace["count_votes"](query_result.dataset.y[neighbors], weights)
        assert votes == dict(query_result.prediction.get_tally())
        assert namespace["find_winner"](votes) == query_result.prediction.winner


@pytest.mark.parametrize(
    ("ties", "keep_text", "decide_text", "note_text"),
    [
        (TieRule.ALL, "Keep 4, not just 2", "b wins as the larger class", "4 take part"),
        (
            TieRule.BOOK,
            "Keep the 2 nearest",
            "b wins for having the nearest",
            "nearest member wins",
        ),
        (TieRule.SKLEARN, "Keep the 2 nearest", "a wins for being the first", "first label wins"),
    ],
)
def test_steps_and_card_describe_tie_rule(app, tmp_path, ties, keep_text, decide_text, note_text):
    (tmp_path / "tied.csv").write_text("size,kind\n1,b\n3,a\n1,a\n3,b\n9,b\n")
    app.open_table(tmp_path / "tied.csv")
    app.controller.update_params(k=2, ties=ties)
    app.type_text(0, "2")
    assert note_text in app.page.prediction_card.note_label.text()
    steps = app.show_panel(PanelName.STEPS)
    app.press_keys("End")
    assert decide_text in steps.caption_label.text()
    assert steps.source_label.text().startswith("def break_tie")
    app.press_keys("Left", "Left")
    assert keep_text in steps.caption_label.text()


def test_steps_and_card_show_regression_mean(dating):
    app = dating
    sizes = np.array([1, 3, 2, 8, 5, 13, 21, 34, 55, 89])
    app.controller.open_dataset(create_regression_table(sizes[:, np.newaxis], sizes * 10.5))
    app.wait_until_idle()
    app.type_text(0, "2")
    card = app.page.prediction_card
    assert (app.get_prediction(), card.summary_label.text()) == ("21", "Mean of 3 neighbors")
    assert card.tally.accessibleDescription() == "21, 10.5, 31.5"
    steps = app.show_panel(PanelName.STEPS)
    images = set()
    for _ in Step:
        steps.step_animation.animation.stop()
        images.add(encode_png(steps.step_animation.grab().toImage()))
        app.press_keys("Right")
    assert len(images) == len(Step)
    assert "(21 + 10.5 + 31.5) / 3 = 21" in steps.caption_label.text()
    assert steps.source_label.text().startswith("def compute_average(values, weights):\n")


def test_steps_and_card_describe_threshold(playground):
    playground.controller.update_params(threshold=0.3)
    steps = playground.show_panel(PanelName.STEPS)
    playground.press_keys("End")
    assert steps.caption_label.text() == "B needs 30% of the vote and has 33%, so B wins."
    assert playground.get_prediction() == "B"
    assert playground.page.prediction_card.note_label.text() == "B needs 30% of the vote"


@pytest.mark.parametrize("vectorizer", VectorizerName)
def test_each_digit_step_renders_distinct_image(app, vectorizer):
    app.controller.update_params(vectorizer=vectorizer)
    app.draw_strokes(SEVEN_STROKES)
    steps = app.show_panel(PanelName.STEPS)
    images = set()
    for _ in Step:
        steps.step_animation.animation.stop()
        images.add(encode_png(steps.step_animation.grab().toImage()))
        app.press_keys("Right")
    assert len(images) == len(Step)


def test_hovered_pixel_shows_vector_index(app):
    app.controller.update_params(vectorizer=VectorizerName.PIXELS)
    app.draw_strokes(SEVEN_STROKES)
    animation = app.show_panel(PanelName.STEPS).step_animation
    grid_rect = animation.create_flatten_diagram().grid_rect
    cell_size = grid_rect.width() / 32
    position = grid_rect.topLeft() + QPointF(12.5, 7.5) * cell_size
    send_mouse_event(animation, QEvent.Type.MouseMove, position)
    formula = animation.create_flatten_diagram().format_formula(animation.get_highlighted_cell())
    assert formula == "x[32 × 7 + 12] = x[236] = 1"


@pytest.mark.parametrize(
    ("metric", "combine"),
    [
        (Metric.EUCLIDEAN, lambda terms: np.sqrt(sum(terms))),
        (Metric.MANHATTAN, sum),
        (Metric.CHEBYSHEV, max),
        (Metric.COSINE, sum),
    ],
)
def test_neighbor_terms_combine_into_distance(app, metric, combine):
    app.draw_strokes(SEVEN_STROKES)
    for page in ("digits", "table"):
        app.switch_page(page)
        app.controller.update_params(metric=metric)
        neighbors = app.show_panel(PanelName.EXPLANATION)
        app.click_example(neighbors.neighbor_list, 1)
        query_result = app.controller.query_result
        explanation = neighbors.explanation
        assert (
            app.controller.selected_index == explanation.comparison.index == query_result.indices[1]
        )
        assert combine(explanation.comparison.terms) == pytest.approx(query_result.distances[1])
        assert explanation.formula_label.text().endswith(
            neighbors.neighbor_list.listing.get_annotation(1)
        )


def test_excluding_neighbor_changes_prediction_until_restored(playground):
    neighbors = playground.show_panel(PanelName.EXPLANATION)
    playground.click(neighbors.explanation.exclude_button)
    assert playground.get_prediction() == "B"
    playground.click(neighbors.restore_button)
    assert playground.get_prediction() == "A" and len(playground.controller.dataset) == 4


def test_k_strip_matches_prediction_for_each_k(dating):
    dating.click(dating.page.neighbors_panel.k_strip_button)
    strip = dating.page.neighbors_panel.k_strip
    predictions_by_k = dating.controller.result.predictions_by_k
    assert len(set(predictions_by_k)) > 1
    for k in range(1, 26, 2):
        dating.click(strip, QPointF((k - 0.5) * strip.width() / 25, 10))
        query_result = dating.controller.query_result
        assert query_result.neighbor_count == k
        assert query_result.prediction.winner == predictions_by_k[k - 1]


def test_hidden_prediction_is_not_revealed_by_any_view(playground):
    wait_until(lambda: not playground.plot.regions.busy)
    playground.click(playground.page.neighbors_panel.k_strip_button)
    playground.press_keys("H")
    assert playground.get_prediction() == "" and playground.plot.regions.image is None

    def grab_result_views():
        return [
            view.grab().toImage() for view in (playground.page.prediction_card, playground.panel)
        ]

    images_before = grab_result_views()
    playground.click(playground.plot, playground.plot.get_transform().to_point(0.2, 0.2))
    assert grab_result_views() == images_before
    assert playground.show_panel(PanelName.STEPS).step_animation.walkthrough is None
    playground.press_keys("H")
    assert playground.get_prediction() == "B"


def test_wide_table_terms_are_sorted_descending(app, tmp_path):
    (tmp_path / "wide.csv").write_text("a,b,c,d,e,kind\n0,0,0,0,0,x\n9,9,9,9,9,y\n8,8,8,8,8,y\n")
    app.open_table(tmp_path / "wide.csv")
    for column_index, text in enumerate("10302"):
        app.type_text(column_index, text)
    assert app.show_panel(PanelName.EXPLANATION).explanation.view.order.tolist() == [2, 4, 0, 1, 3]
