import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_gui.io.numbers import ParsedNumber, parse_number, serialize_number

MILES_RANGE = (0, 91_273)
LITERS_RANGE = (0.001, 1.7)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5,1", 5.1), ("5.1", 5.1), ("0.004", 0.004), ("0,950", 0.95), (" -.5 ", -0.5),
        ("１２．５", 12.5), ("５。１", 5.1), ("1e3", 1000), ("1,5E-2", 0.015), ("−3", -3),
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1\u00a0234,5", 1234.5), ("1'234.5", 1234.5),
        ("1,234,567", 1234567), ("1.234.567", 1234567), ("1234,567", 1234.567), ("(2.5)", -2.5),
    ],
)  # fmt: skip
def test_localized_number_formats_are_parsed(text, value):
    assert parse_number(text) == ParsedNumber(value, is_ambiguous=False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        ".",
        "abc",
        "nan",
        "inf",
        "1e101",
        "1e999",
        "1_000",
        "1,2,3",
        "5 1",
        "10²",
        "½",
        "四",
    ],
)
def test_non_numeric_text_returns_none(text):
    assert parse_number(text) is None


@pytest.mark.parametrize(
    ("text", "value_range", "value"),
    [
        ("40,920", MILES_RANGE, 40920), ("1,250", MILES_RANGE, 1250),
        ("400,000", MILES_RANGE, 400_000),
        ("1,250", LITERS_RANGE, 1.25), ("9,999", LITERS_RANGE, 9.999), ("8,327", (0, 21), 8.327),
        ("40.920", MILES_RANGE, 40920), ("1.250", LITERS_RANGE, 1.25), ("1.250", (0, 500), 1.25),
        ("2.345", (0.01, 4999.5), 2.345), ("-40,920", (-90_000, -5), -40920),
        ("40,920", None, 40920), ("40.920", None, 40.92),
    ],
)  # fmt: skip
def test_value_range_disambiguates_decimal_and_thousands_marks(text, value_range, value):
    assert parse_number(text, value_range) == ParsedNumber(value, is_ambiguous=True)


@given(st.floats(-1e100, 1e100))
def test_number_round_trip_is_exact(value):
    assert parse_number(serialize_number(value), decimal_mark=".").value == value
