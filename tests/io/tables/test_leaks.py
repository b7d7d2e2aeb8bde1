"""Columns that leak the label are ignored, and real features are kept."""

import numpy as np
import pandas as pd
import pytest

from knn_gui.io.tables.options import ColumnRole

RNG = np.random.default_rng(0)
NOISE = RNG.random(60).round(3)
LABELS = ["a"] * 30 + ["b"] * 30


def load_feature_names(load, columns, header=True, **options):
    loaded = load(pd.DataFrame(columns).to_csv(index=False, header=header), **options)
    return [column.name for column in loaded.dataset.columns]


@pytest.mark.parametrize(
    "counter",
    [
        np.arange(60),
        1001 + np.arange(60),
        500 - 10 * np.arange(60),
        RNG.permutation(60) * 7 + 3,
        np.sort(RNG.permutation(80)[:60]),
        np.r_[101:131, 201:231],
    ],
    ids=["from 0", "from 1001", "down by 10", "shuffled", "with gaps", "two series"],
)
def test_counter_column_is_ignored_unless_role_is_set(load_table, counter):
    columns = {"noise": NOISE, "entry": counter, "label": LABELS}
    assert load_feature_names(load_table, columns) == ["noise"]
    assert load_feature_names(load_table, columns, header=False) == ["Column 1"]
    assert load_feature_names(load_table, pd.concat([pd.DataFrame(columns)] * 3)) == ["noise"]
    names = load_feature_names(load_table, columns, roles={1: ColumnRole.NUMBER})
    assert names == ["noise", "entry"]


@pytest.mark.parametrize(
    "columns",
    [
        {"entry": range(60), "label": LABELS},
        {"age": range(60), "dose_mg": range(0, 600, 10), "noise": NOISE, "label": LABELS},
        {"entry": range(6), "noise": NOISE[:6], "label": LABELS[27:33]},
        {"entry": np.arange(60) // 3, "noise": NOISE, "label": LABELS},
        {"entry": RNG.permutation(5000)[:60], "noise": NOISE, "label": LABELS},
    ],
    ids=["only feature", "measurement names", "few rows", "repeated values", "uneven steps"],
)
def test_measurement_columns_are_not_counters(load_table, columns):
    assert load_feature_names(load_table, columns) == list(columns)[:-1]


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [("plant_code", False), ("PlantNo", False), ("target", False), ("wet", True)],
)
def test_recoded_label_is_ignored_only_with_related_name(load_table, name, is_kept):
    columns = {name: [1] * 30 + [2] * 30, "noise": NOISE, "plant_name": LABELS}
    assert (name in load_feature_names(load_table, columns, label="plant_name")) == is_kept
    assert name in load_feature_names(
        load_table, columns, label="plant_name", roles={0: ColumnRole.NUMBER}
    )


def test_single_class_table_produces_notice(load_table):
    assert "Every example has the label “a”" in load_table("size,label\n1,a\n2,a\n").notices[-1]
