"""Parsers for the column declarations of Weka ARFF files and Orange files."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from knn_gui.core.errors import InputError
from knn_gui.i18n import tr
from knn_gui.io.limits import check_table_size
from knn_gui.io.tables.delimited import TextSegment
from knn_gui.io.tables.options import ColumnRole
from knn_gui.io.tables.table import Row, TableSource

_ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_ARFF_COMMENT = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_ARFF_DATA = re.compile(r"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
_ARFF_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:'(.*?)(?<!\\)'|"(.*?)"|([^\s{]+))\s*(\{|\w+)""",
    re.IGNORECASE | re.MULTILINE,
)
_ARFF_QUOTED = re.compile(r"""(?<![^\s,])(['"])((?:\\.|(?!\1).)*+)\1""")
# The roles of other types are inferred, as in a CSV file.
_ARFF_TYPES = {"{": ColumnRole.CATEGORY, "date": ColumnRole.IGNORED}
_ORANGE_TYPES = {
    **dict.fromkeys(("c", "continuous"), ColumnRole.NUMBER),
    **dict.fromkeys(("d", "discrete"), ColumnRole.CATEGORY),
    **dict.fromkeys(("s", "string", "text", "t", "time"), ColumnRole.IGNORED),
}
_ORANGE_FLAGS = {
    **dict.fromkeys(("c", "class"), ColumnRole.LABEL),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), ColumnRole.IGNORED),
}
_ORANGE_PREFIX = re.compile(r"([cmi]?)([CDST]?)(?<=.)#(.+)")  # as in cD#iris


@dataclass(frozen=True)
class Header:
    names: list[str]  # empty if the table has no header
    column_count: int
    data_start: int = 0  # number of nonempty rows before the data
    roles: Mapping[int, ColumnRole | None] = field(default_factory=dict)  # by column index


def parse_arff_header(
    segments: Iterator[TextSegment], source: TableSource
) -> tuple[Header | None, Iterator[TextSegment]]:
    """Return the ARFF header and the data as CSV, or None and the unchanged text if not ARFF."""
    first_segment = next(segments, (1, ""))
    segments = chain([first_segment], segments)
    if not _ARFF_START.match(first_segment[1]):
        return None, segments
    segments = ((line, _ARFF_COMMENT.sub("", text)) for line, text in segments)
    attributes = []
    for line, text in segments:
        declarations, *data = _ARFF_DATA.split(text, maxsplit=1)
        attributes += _ARFF_ATTRIBUTE.findall(declarations)
        check_table_size(source.name, 1, len(attributes))
        if data and attributes:
            if data[0].lstrip().startswith("{"):
                raise InputError(
                    source.format_error(tr("Sparse ARFF cannot be read. Save it as CSV."))
                )
            names = ["".join(name_groups) for *name_groups, _ in attributes]
            roles = {
                index: _ARFF_TYPES.get(attribute[-1].lower())
                for index, attribute in enumerate(attributes)
            }
            data_segments = chain([(line + declarations.count("\n"), data[0])], segments)
            csv_segments = (
                (line, _ARFF_QUOTED.sub(_to_csv_cell, text)) for line, text in data_segments
            )
            return Header(names, len(names), roles=roles), csv_segments
    raise InputError(
        source.format_error(tr("An ARFF file needs @attribute lines, and then @data."))
    )


def _to_csv_cell(match: re.Match[str]) -> str:
    """Convert an ARFF string (single or double quotes, backslash escapes) to a quoted CSV cell."""
    return '"' + re.sub(r"\\(.)", r"\1", match[2]).replace('"', '""') + '"'


def parse_orange_header(rows: list[Row]) -> Header | None:
    """Parse an Orange header: rows of names, types and flags, or prefixed names like cD#iris.

    Return None if `rows` does not start with one.
    """
    names = rows[0][1]
    prefix_matches = {
        index: match for index, name in enumerate(names) if (match := _ORANGE_PREFIX.match(name))
    }
    if any(match[1] for match in prefix_matches.values()):
        roles = {
            index: _ORANGE_FLAGS.get(match[1]) or _ORANGE_TYPES.get(match[2].lower())
            for index, match in prefix_matches.items()
        }
        names = [
            prefix_matches[index][3] if index in prefix_matches else name
            for index, name in enumerate(names)
        ]
        return Header(names, len(names), 1, roles)
    if len(rows) < 3 or len(rows[1][1]) > len(names):
        return None
    types_line, types = rows[1]
    next_line, flags = rows[2]
    # A list of values, such as "low high", also declares a category.
    if not all(cell in _ORANGE_TYPES or " " in cell or not cell for cell in types):
        return None
    roles = {
        index: _ORANGE_TYPES.get(cell, ColumnRole.CATEGORY)
        for index, cell in enumerate(types)
        if cell
    }
    flag_tokens = [
        (index, token)
        for index, cell in enumerate(flags)
        for token in cell.split()
        if "=" not in token
    ]
    if 0 < len(flag_tokens) < len(names) and all(
        token in _ORANGE_FLAGS for _, token in flag_tokens
    ):
        return Header(
            names,
            len(names),
            3,
            roles | {index: _ORANGE_FLAGS[token] for index, token in flag_tokens},
        )
    has_empty_flags = next_line > types_line + 1 and not _ORANGE_TYPES.keys().isdisjoint(types)
    return Header(names, len(names), 2, roles) if has_empty_flags else None
