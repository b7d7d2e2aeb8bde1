"""Reading of labels and categorical columns, with spelling variants merged."""

import difflib
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from knn_gui.core.array_types import IntArray
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr, trn
from knn_gui.io.limits import MAX_CLASSES
from knn_gui.io.numbers import parse_by_decimal_mark, serialize_number
from knn_gui.io.spreadsheet import unescape_cell
from knn_gui.io.tables.keywords import fold_text, is_missing
from knn_gui.io.tables.table import TableSource, TextColumn, format_list

MAX_CATEGORIES = 10 * MAX_CLASSES
TRUE_VALUES = ("1", "True", "TRUE", "true")  # cells that mark a row's class in one-hot columns
_SHORT_WORDS = {"no", "ok", "up", "on"}
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_INTEGER = re.compile(r"([+-]?\d+)(?:\.0+|,00?)")
_NUMPY_NUMBER = re.compile(r"-?\d\.\d{6,}e[+-]\d\d")
_QUOTED = re.compile(r"""(['"])(.+)\1""")
# These mark a missing label only if all other labels are numeric.
_NUMERIC_ONLY_MISSING_MARKERS = {"na", "none", "missing", "-", "无"}
_MAX_MERGE_SUGGESTIONS = 20


@dataclass(frozen=True, eq=False)
class Categorical:
    """A categorical column: its unique names and one code per row."""

    names: tuple[str, ...]  # sorted
    codes: IntArray  # (rows,) indices into names

    def rename_categories(self, new_names: Mapping[str, str]) -> Categorical:
        names = [new_names.get(name, name) for name in self.names]
        code_by_name = {name: code for code, name in enumerate(sorted(set(names)))}
        return Categorical(
            tuple(code_by_name), np.array([code_by_name[name] for name in names])[self.codes]
        )

    def count_values(self) -> dict[str, int]:
        totals = np.bincount(self.codes, minlength=len(self.names))
        return dict(zip(self.names, totals.tolist(), strict=True))

    def select_rows(self, rows: IntArray) -> Categorical:
        """Return the subset `rows`, without unused categories."""
        codes = self.codes[rows]
        is_used = np.bincount(codes, minlength=len(self.names)) > 0
        names = tuple(name for name, is_kept in zip(self.names, is_used, strict=True) if is_kept)
        return Categorical(names, (np.cumsum(is_used) - 1)[codes])


def normalize_spelling(text: str) -> str:
    """Return a key shared by spelling variants. Short codes such as Aa stay case-sensitive."""
    text = text.removesuffix(".") or text
    folded = fold_text(text)
    is_code = sum(map(str.isalpha, folded)) <= 2 or _GENOTYPE.fullmatch(folded)
    if is_code and folded not in _SHORT_WORDS:
        return "".join(unicodedata.normalize("NFKC", text).split())
    return folded


class CategoryReader:
    """Encodes one column's cells as category codes, block by block."""

    def __init__(self, source: TableSource, column: TextColumn) -> None:
        self.column = column
        self._source = source
        self._code_by_cell: dict[bytes, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def add_cells(self, cells: list[bytes]) -> None:
        self._codes.fromlist(list(map(self._code_by_cell.__getitem__, cells)))
        if len(self._code_by_cell) > MAX_CATEGORIES:
            cause = tr("“{column}” has more than {limit:,} different values.")
            raise InputError(
                self._source.format_error(
                    cause.format(column=self.column.name, limit=MAX_CATEGORIES)
                )
            )

    def build_categorical(self, notices: list[str]) -> Categorical:
        """Merge spelling variants into the most frequent one, and report merges in `notices`."""
        raw = Categorical(tuple(map(bytes.decode, self._code_by_cell)), np.asarray(self._codes))
        spellings = defaultdict(list)
        for cell, _ in sorted(raw.count_values().items(), key=lambda entry: (-entry[1], entry[0])):
            spellings[normalize_spelling(_clean_cell(cell))].append(cell)
        canonical = {cell: _clean_cell(cells[0]) for cells in spellings.values() for cell in cells}
        merged = [
            f"“{cell}” → “{canonical[cell]}”"
            for key, cells in spellings.items()
            for cell in cells
            if key and len(cells) > 1 and cell.lstrip(" ") != canonical[cell]
        ]
        if merged:
            message = tr("Merged spellings in “{column}”: {merges}")
            notices.append(message.format(column=self.column.name, merges=format_list(merged)))
        return raw.rename_categories(canonical)


def build_class_labels(
    readers: Sequence[CategoryReader], merges: Mapping[str, str], notices: list[str]
) -> Categorical:
    """Return each row's label, "" if missing. Multiple `readers` are one-hot columns."""
    labels = (
        readers[0].build_categorical(notices)
        if len(readers) == 1
        else _decode_one_hot(readers, notices)
    )
    missing = set(filter(is_missing, labels.names))
    present = set(labels.names) - missing
    if not (present and all(map(parse_by_decimal_mark, present))):
        missing = {name for name in missing if name.lower() not in _NUMERIC_ONLY_MISSING_MARKERS}
    counts = labels.count_values()
    notices += [
        trn(
            "Merged {n} row labeled “{old}” into “{new}”.",
            "Merged {n} rows labeled “{old}” into “{new}”.",
            counts[old],
            old=old,
            new=new,
        )
        for old, new in merges.items()
        if old in counts
    ]
    return labels.rename_categories({**dict.fromkeys(missing, ""), **merges})


def align_spellings(categorical: Categorical, known_names: Sequence[str]) -> Categorical:
    """Rename each category that is a spelling variant of one of `known_names` to that name."""
    exact_names = set(known_names)
    by_key = {normalize_spelling(name): name for name in known_names}
    unknown = (name for name in categorical.names if name not in exact_names)
    return categorical.rename_categories(
        {name: by_key.get(normalize_spelling(name), name) for name in unknown}
    )


def find_likely_typos(labels: Categorical) -> Iterator[tuple[str, str]]:
    """Yield `(rare_label, common_label)` pairs with nearly identical spelling."""
    counts = labels.count_values()
    rare = [
        name for name, frequency in counts.items() if frequency <= max(2, len(labels.codes) // 200)
    ]
    for name in sorted(rare, key=counts.__getitem__)[:_MAX_MERGE_SUGGESTIONS]:
        digits = re.findall(r"\d", name)
        common = {
            fold_text(other)[:50]: other
            for other, frequency in counts.items()
            if frequency >= 3 * counts[name]
            and len(other) > 3
            and re.findall(r"\d", other) == digits
        }
        for match in difflib.get_close_matches(fold_text(name)[:50], common, n=1, cutoff=0.82):
            yield name, common[match]


def _decode_one_hot(readers: Sequence[CategoryReader], notices: list[str]) -> Categorical:
    """Label each row with the name of its only true column, or "" without exactly one."""
    columns = (reader.build_categorical(notices) for reader in readers)
    is_one = np.column_stack(
        [np.isin(column.names, TRUE_VALUES)[column.codes] for column in columns]
    )
    codes = np.where(is_one.sum(axis=1) == 1, is_one.argmax(axis=1) + 1, 0)
    return Categorical(("", *(reader.column.name for reader in readers)), codes)


def _clean_cell(cell: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(cell.split()))
    quoted_match = _QUOTED.fullmatch(text)
    text = quoted_match[2] if quoted_match else unescape_cell(text)
    if _NUMPY_NUMBER.fullmatch(text):
        return serialize_number(float(text))
    integer_match = _INTEGER.fullmatch(text)
    return integer_match[1] if integer_match else text
