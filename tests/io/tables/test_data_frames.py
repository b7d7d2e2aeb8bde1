"""Tables exported from pandas and scikit-learn, and files without a header."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from knn_gui.core.errors import InputError
from knn_gui.io.export.tables import write_table
from knn_gui.io.tables.options import ColumnRole, TableOptions
from knn_gui.io.tables.queries import read_table_queries_text, read_test_table
from knn_gui.io.tables.reader import read_table, read_table_text

IRIS = load_iris()


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(("width", "label"), [(4, "y"), (4, 4), (2, 2), (2, "y")])
def test_default_pandas_header_is_detected(index, width, label):
    frame = pd.DataFrame(IRIS.data[:, :width])
    frame[label] = IRIS.target
    dataset = read_table_text(frame.to_csv(index=index), "iris").dataset
    assert np.array_equal(dataset.X, IRIS.data[:, :width])
    assert dataset.classes == ("0", "1", "2")


def test_sequential_first_row_is_not_header():
    rows = ["0,1,2", *(f"{x % 4},{x % 5},{x % 3}" for x in range(30))]
    assert len(read_table_text("\n".join(rows), "small").dataset) == 31


def test_index_serial_and_label_copy_columns_are_ignored():
    frame = pd.DataFrame(IRIS.data, columns=list("abcd"))
    frame = frame.assign(target=IRIS.target, species=IRIS.target_names[IRIS.target])
    joined = pd.concat([frame[:75], frame[75:].reset_index(drop=True)])
    serial = frame.set_index(pd.RangeIndex(2023001, 2023151, name="Student"))
    for table in (joined, serial):
        dataset = read_table_text(table.to_csv(), "iris").dataset
        assert np.array_equal(dataset.X, IRIS.data)


def test_ambiguous_label_position_is_rejected(tmp_path):
    rows = [f"{x % 2},{x}.5,{x // 2 % 2}" for x in range(40)]
    dataset = read_table_text("\n".join(["class,size,smoker", *rows]), "train").dataset
    (tmp_path / "test.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="first or the last"):
        read_test_table(tmp_path / "test.csv", dataset)
    test = read_test_table(tmp_path / "test.csv", dataset, TableOptions(label="1")).dataset
    assert np.array_equal(test.X, dataset.X)


def test_query_with_ambiguous_id_column_is_rejected():
    rows = [f"{x + 1},{x}.5,{x // 2 % 2},{x % 2}" for x in range(40)]
    dataset = read_table_text("\n".join(rows), "train").dataset
    with pytest.raises(InputError, match="first or the last"):
        read_table_queries_text("42,0.2,0", dataset)


def test_numeric_categories_round_trip(tmp_path):
    text = "\n".join(["zone,size,label", *(f"{10 + x % 3},{x}.5,{'ab'[x % 2]}" for x in range(20))])
    dataset = read_table_text(text, "zones", TableOptions(roles={0: ColumnRole.CATEGORY})).dataset
    write_table(tmp_path / "zones.csv", dataset)
    assert read_table(tmp_path / "zones.csv").dataset.columns == dataset.columns
