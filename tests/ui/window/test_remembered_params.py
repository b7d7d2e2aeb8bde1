"""Tests of which parameters carry over to the next table and the next launch."""

from knn_gui.core.parameters import ScalingMethod, TieRule
from knn_gui.io.formatting import SCALING_NAMES, TIE_RULE_NAMES


def relaunch_on_table_page(launch_app, app):
    app.close()
    app = launch_app()
    app.switch_page("table")
    return app


def test_small_table_does_not_lower_k_of_later_tables(launch_app, dating, pets_csv, tmp_path):
    (tmp_path / "two.csv").write_text("x,y,label\n1.5,2.5,a\n3.5,4.5,b\n")
    dating.type_text(dating.settings_bar.k_spin_box, "5")
    for name, k in (("two.csv", 2), ("pets.csv", 5), ("two.csv", 2)):
        dating.open_table(tmp_path / name)
        assert (
            dating.settings_bar.k_spin_box.value()
            == dating.controller.query_result.neighbor_count
            == k
        )
    assert relaunch_on_table_page(launch_app, dating).settings_bar.k_spin_box.value() == 5


def test_scaling_and_ties_of_own_page_are_remembered(launch_app, dating, pets_csv):
    dating.add_scene()
    dating.select_option(dating.page.input.scaling_combo, SCALING_NAMES[ScalingMethod.NONE])
    dating.click(dating.settings_bar.advanced_toggle)
    dating.select_option(dating.settings_bar.ties_combo, TIE_RULE_NAMES[TieRule.SKLEARN])
    dating.press_keys("PgDown", "Ctrl+]")  # a scene's parameters are not remembered
    app = relaunch_on_table_page(launch_app, dating)
    params = app.controller.params
    assert (params.k, params.scale, params.ties) == (3, ScalingMethod.NONE, TieRule.SKLEARN)
    app.open_table(pets_csv)
    assert app.controller.params == params
