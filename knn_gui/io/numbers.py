"""Number parsing for form fields and table cells: decimal marks, digit grouping and units."""

import math
import re
import unicodedata
from dataclasses import dataclass

MAX_MAGNITUDE = 1e100  # squares and their sums stay finite
DECIMAL_MARKS = (".", ",")

_MIN_GROUPING_FIT_RATIO = 100  # factor by which a single point must fit better as a thousands mark
_HOMOGLYPHS = str.maketrans("−–。’", "--.'")
_ACCOUNTING_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)")
_SUPERSCRIPTS = re.compile("[²³¹⁰-⁹]")

_NUMBER_WITH_UNIT = re.compile(
    r"(-?)([$€£¥￥]?)\s*([-+−]?\d[\d.,\s]{0,30}?)\s*((?:[^\W\d]|[%％°℃€/]){0,6})"
)
# Scale factors per dimension: length, mass, volume and time.
_UNIT_FACTORS: tuple[dict[str, float], ...] = (
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi": 1_609_344}
    | {"毫米": 1, "厘米": 10, "米": 1e3, "千米": 1e6, "公里": 1e6},
    {"mg": 1, "g": 1e3, "kg": 1e6, "oz": 28_349.523125, "lb": 453_592.37, "lbs": 453_592.37}
    | {"克": 1e3, "千克": 1e6, "公斤": 1e6},
    {"ml": 1, "cl": 10, "l": 1e3, "毫升": 1, "升": 1e3},
    {"ms": 1, "s": 1e3, "sec": 1e3, "min": 6e4, "h": 3.6e6, "秒": 1e3, "分钟": 6e4, "小时": 3.6e6},
)


def _compile_number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<gap>[{grouping}' ])\d{{3}}(?:(?P=gap)\d{{3}})*"
    mantissa = rf"(?:{thousands}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:{mantissa})(?:[eE][+-]?\d+)?")


_NOTATIONS = {
    ".": (_compile_number_pattern(".", ","), str.maketrans("", "", ",' ")),
    ",": (_compile_number_pattern(",", "."), str.maketrans(",", ".", ".' ")),
}


@dataclass(frozen=True)
class ParsedNumber:
    value: float
    is_ambiguous: bool  # True if the mark could be decimal or grouping; the UI shows `value`


def parse_plain_float(text: str) -> float | None:
    """Parse a number without grouping marks, such as -1.5e3, or return None."""
    try:
        return None if "_" in text else float(text)  # float() reads 1_0 as 10
    except ValueError:
        return None


def parse_by_decimal_mark(text: str) -> dict[str, float]:
    """Return the value of `text` for each decimal mark with which it is a valid number."""
    if not text.isascii():
        if _SUPERSCRIPTS.search(text):  # normalizing would turn 10² into 102
            return {}
        text = unicodedata.normalize("NFKC", text).translate(_HOMOGLYPHS)
    text = text.strip()
    if accounting_match := _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = "-" + accounting_match[1]
    values = {
        decimal_mark: float(text.translate(translation))
        for decimal_mark, (pattern, translation) in _NOTATIONS.items()
        if pattern.fullmatch(text)
    }
    return {
        decimal_mark: value for decimal_mark, value in values.items() if abs(value) <= MAX_MAGNITUDE
    }


def parse_number(
    text: str, value_range: tuple[float, float] | None = None, decimal_mark: str | None = None
) -> ParsedNumber | None:
    """Parse `text`, or return None if it is not a number.

    An ambiguous number such as 40,920 is resolved by `decimal_mark`, or else by the column's
    `value_range`, or else with a decimal point.
    """
    values = parse_by_decimal_mark(text)
    if not values:
        return None
    small = min(values.values(), key=abs)
    large = max(values.values(), key=abs)
    if small == large:
        return ParsedNumber(small, is_ambiguous=False)
    if decimal_mark:
        return ParsedNumber(values[decimal_mark], is_ambiguous=False)
    if value_range is None:
        return ParsedNumber(values["."], is_ambiguous=True)
    large_mismatch = _compute_range_mismatch(large, value_range)
    small_mismatch = _compute_range_mismatch(small, value_range)
    is_grouped = large_mismatch <= small_mismatch
    if values["."] == small:
        could_be_decimal = value_range[0] <= small <= value_range[1] and (
            value_range[0] % 1 or value_range[1] % 1
        )
        is_grouped = (
            not could_be_decimal and large_mismatch * _MIN_GROUPING_FIT_RATIO <= small_mismatch
        )
    return ParsedNumber(large if is_grouped else small, is_ambiguous=True)


def _compute_range_mismatch(value: float, value_range: tuple[float, float]) -> float:
    """Return the factor (at least 1) by which the magnitude of `value` is outside `value_range`.

    Ranges often start at 0, so magnitudes below a tenth of the maximum count as outside: 40.92 is
    within 0 to 90,000, but is atypical for that column.
    """
    max_magnitude = max(map(abs, value_range))
    if not 0 < max_magnitude < math.inf:
        return 1.0
    min_magnitude = max(max_magnitude / 10, value_range[0], -value_range[1])
    return max(1.0, abs(value) / max_magnitude, min_magnitude / abs(value))


def serialize_number(value: float) -> str:
    """Return the shortest text that round-trips exactly, or "" for NaN."""
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def split_unit(cell: str) -> tuple[str, str]:
    """Return `(number_text, unit)`, or `(cell, "")` if `cell` does not have that form."""
    match = _NUMBER_WITH_UNIT.fullmatch(cell.strip())
    return (match[1] + match[3], match[2] + match[4]) if match else (cell, "")


def has_number(cell: str) -> bool:
    return bool(parse_by_decimal_mark(cell) or parse_by_decimal_mark(split_unit(cell)[0]))


def is_known_unit(unit: str) -> bool:
    return any(unit.lower() in factors for factors in _UNIT_FACTORS)


def extract_unit_suffix(name: str) -> str:
    """Return the unit at the end of `name`, as in height_cm or Height (cm), or else ""."""
    last_tokens = re.split(r"[\W_]+", name.rstrip(")]） "))[1:][-1:]
    return next(filter(is_known_unit, last_tokens), "")


def get_conversion_factor(unit: str, target_unit: str) -> float | None:
    """Return the factor from `unit` to `target_unit`, or None if they are incompatible."""
    unit = unit.lower()
    target_unit = target_unit.lower()
    if unit.removesuffix("s") == target_unit.removesuffix("s") and not is_known_unit(unit):
        return 1.0  # singular and plural, such as "year" and "years"
    return next(
        (
            factors[unit] / factors[target_unit]
            for factors in _UNIT_FACTORS
            if unit in factors and target_unit in factors
        ),
        None,
    )
