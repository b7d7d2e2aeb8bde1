import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_gui.io.tables.block_parser import BlockParser
from knn_gui.io.tables.table import join_block

NUMBER_CELLS = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
    st.integers(-(10**25), 10**25).map(str),
    st.sampled_from([".5", "5.", "+1", "007", " 2", "3 ", "1E5", "-0", "1e-400"]),
)
OTHER_CELLS = st.sampled_from(["", " ", "-", "..", "NA", "nan", "1,5", "$5", "1_0", "一", "a\n1"])


def parse_or_nan(cell):
    try:
        return math.nan if "_" in cell else float(cell)
    except ValueError:
        return math.nan


@given(st.lists(st.lists(NUMBER_CELLS | OTHER_CELLS, min_size=3, max_size=3), min_size=1))
def test_parsed_values_equal_python_float(rows):
    parser = BlockParser(join_block(cell for row in rows for cell in row), 3)
    expected = [[parse_or_nan(row[2]), parse_or_nan(row[0])] for row in rows]
    np.testing.assert_array_equal(parser.parse_floats(np.array([2, 0])), expected)
    assert parser.get_cells(np.array([False, True, False])) == [row[1].encode() for row in rows]
    assert parser.get_cells_at(np.array([0]), np.array([2])) == [rows[0][2].encode()]


@pytest.mark.parametrize("cell", ["1-2", "1.2.3", "1 000", "e5"])
def test_malformed_number_leaves_other_cells_parsed(cell):
    parser = BlockParser(join_block(["1.5", cell]), 2)
    np.testing.assert_array_equal(parser.parse_floats(np.array([0, 1])), [[1.5, np.nan]])


def test_translation_applies_before_parsing():
    parser = BlockParser(join_block(["1,5", "1.500"]), 2)
    values = parser.parse_floats(np.array([0, 1]), bytes.maketrans(b",.", b".,"))
    np.testing.assert_array_equal(values, [[1.5, np.nan]])
