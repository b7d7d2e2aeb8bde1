"""Formatting variants of a table must load to the same dataset as the canonical CSV file."""

import gzip
import struct
import zipfile

import numpy as np
import openpyxl
import pytest

from knn_gui.core.errors import InputError
from knn_gui.core.progress import CancelledError
from knn_gui.io import limits
from knn_gui.io.tables.options import TableError, TableOptions
from knn_gui.io.tables.reader import read_table, read_table_text

VALUES = [[40920, 8.5], [950, -1.25], [26052, 0.004], [7513, 13.0]]
LABELS = ["big dose", "small", "small", "big dose"]
HEADER = "miles,games,kind\n"
BODY = "40920,8.5,big dose\n950,-1.25,small\n26052,0.004,small\n7513,13,big dose\n"
CANONICAL_CSV = HEADER + BODY
GERMAN_CSV = CANONICAL_CSV.replace(",", ";").replace(".", ",")


def transform_lines(transform):
    return "".join(transform(line) + "\n" for line in CANONICAL_CSV.splitlines())


def assert_matches_canonical(loaded):
    dataset = loaded.dataset
    assert dataset.X.tolist() == VALUES
    assert [dataset.get_label(row) for row in range(len(dataset))] == LABELS


FORMAT_VARIANTS = {
    "bom": CANONICAL_CSV.encode("utf-8-sig"),
    "utf-16": CANONICAL_CSV.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CANONICAL_CSV.encode()),
    "doubled tab": CANONICAL_CSV.replace(",", "\t").replace("950", "950\t"),
    "doubled and trailing tab": transform_lines(lambda line: line + ",")
    .replace(",", "\t")
    .replace("950", "950\t"),
    "crlf": CANONICAL_CSV.replace("\n", "\r\n"),
    "cr": CANONICAL_CSV.replace("\n", "\r"),
    "no final newline": CANONICAL_CSV.strip(),
    "pipes": CANONICAL_CSV.replace(",", "|"),
    "chinese commas": CANONICAL_CSV.replace(",", "，"),
    "padded": CANONICAL_CSV.replace(",", " , "),
    "spaces": CANONICAL_CSV.replace(",", "   ").replace("big dose", '"big dose"'),
    "quoted": transform_lines(lambda line: '"' + line.replace(",", '", "') + '"'),
    "decimal commas": GERMAN_CSV,
    "thousands points": GERMAN_CSV.replace("40920", "40.920").replace("7513", "7.513"),
    "thousands commas": CANONICAL_CSV.replace("40920", '"40,920"'),
    "full-width": CANONICAL_CSV.replace("8.5", "８．５"),
    "units": "miles,games,kind\n" + BODY.replace(",b", "%,b").replace(",s", "%,s"),
    "excel hint": "sep=;\n" + GERMAN_CSV,
    "title": "My survey, 2024\n\n" + CANONICAL_CSV,
    "padded title": "My survey,,\nYear,2024,\n,,\n" + CANONICAL_CSV,
    "comments": "# made, with, care: yes\n" + HEADER + "# first batch\n" + BODY + "# end\n",
    "numpy header": "# " + CANONICAL_CSV,
    "group names": "Measured,,Result\n" + CANONICAL_CSV,
    "units row": HEADER + "mi,%,\n" + BODY,
    "footer": CANONICAL_CSV + "\nSource: a survey\n",
    "total": CANONICAL_CSV + "Total,20.254,\n",
    "repeated header": CANONICAL_CSV.replace("26052", HEADER + "26052"),
    "empty rows": CANONICAL_CSV.replace("\n", "\n\n,,\n"),
    "trailing separator": transform_lines(lambda line: line + ","),
    "trailing separator on data": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator on header": HEADER.replace("\n", ",\n") + BODY,
    "offset": transform_lines(lambda line: ",," + line),
    "label first": transform_lines(lambda line: ",".join(np.roll(line.split(","), 1))),
    "R row names": HEADER
    + "".join(f'"{index}",{line}\n' for index, line in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_format_variants_match_canonical_table(load_table, variant):
    loaded = load_table(FORMAT_VARIANTS[variant])
    assert_matches_canonical(loaded)
    assert [column.name for column in loaded.dataset.columns] == ["miles", "games"]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "A title\n" + BODY,
        GERMAN_CSV.split("\n", 1)[1],
        BODY.replace(",", "\t").replace(".", ","),
        BODY.replace(",", " ").replace(".", ",").replace("big dose", '"big dose"'),
    ],
)
def test_headerless_table_is_detected(load_table, text):
    loaded = load_table(text)
    assert_matches_canonical(loaded)
    assert not loaded.preview.has_header


@pytest.mark.parametrize("header", ["0,1,2", "2023,2024,class"])
def test_numeric_column_names_are_detected_as_header(load_table, header):
    assert_matches_canonical(load_table(f"{header}\n{BODY}"))


def test_header_option_overrides_detection(load_table):
    assert_matches_canonical(load_table("400,410,kind\n" + BODY, header=True))
    loaded = load_table("red,hot,yes\nblue,cold,no\nblue,cold,no\n", header=False, label="3")
    assert len(loaded.dataset) == 3


def test_text_only_table_loads_with_or_without_header(load_table):
    body = "sunny,hot,no\nsunny,mild,yes\nrainy,hot,no\nrainy,mild,yes\n"
    assert len(load_table(body, label="3").dataset) == 4
    assert len(load_table("sky,heat,play\n" + body).dataset) == 4


@pytest.mark.parametrize(
    ("encoding", "names", "labels"),
    [
        ("gbk", "每年飞行里程,玩游戏时间比例,类别", ("不喜欢", "极具魅力")),
        ("big5", "每年飛行里程,玩遊戲時間比例,類別", ("不喜歡", "極具魅力")),
        ("cp1252", "Größe,Länge der Blüte,Qualität", ("mäßig", "schön")),
    ],
)
def test_legacy_encoding_is_decoded_and_reported(load_table, encoding, names, labels):
    text = f"{names}\n" + BODY.replace("big dose", labels[0]).replace("small", labels[1]) * 5
    loaded = load_table(text.encode(encoding))
    assert loaded.dataset.classes == labels
    assert loaded.preview.encoding in loaded.notices[0]
    assert load_table(text.encode(encoding), encoding=encoding).notices == loaded.notices[1:]


def test_skipped_rows_are_reported(load_table):
    text = "Title\n" + CANONICAL_CSV.replace("950", "\n1,2,\n# remark\n950")
    notices = " ".join(load_table(text).notices)
    assert "2 rows with titles, comments or totals: lines 1, 6." in notices
    assert "1 empty row: line 4." in notices
    assert "1 row with no label or no values: line 5." in notices


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANONICAL_CSV + "1,2\n", "line 6: This row has 2 cells"),
        (CANONICAL_CSV + "1,2,3,small\n", "line 6: This row has 4 cells"),
        ("1,2\n" + BODY, "line 1: This row has 2 cells"),
        (CANONICAL_CSV.replace("small", '"small', 1), "line 3: A quotation mark"),
        (HEADER, "no rows"),
        ("\n\n", "empty"),
        ("1\n2\n1\n", "No column besides the label"),
        ("x" * 2_000_000, "line 1: The line is too long"),
    ],
    ids=lambda value: value[:20],
)
def test_malformed_table_error_reports_file_and_cause(load_table, text, message):
    with pytest.raises(InputError, match=rf"^data\.csv.*{message}"):
        load_table(text)


@pytest.mark.parametrize(("cell", "decimal", "value"), [("1,250", ",", 1.25), ("1.250", ",", 1250)])
def test_ambiguous_decimal_mark_requires_option(load_table, cell, decimal, value):
    text = f"a;b;label\n500;1;x\n{cell};2;y\n"
    with pytest.raises(TableError, match=f"line 3: “{cell}”") as exc_info:
        load_table(text)
    assert exc_info.value.preview.names == ("a", "b", "label")
    assert load_table(text, decimal=decimal).dataset.X[1, 0] == value


def test_long_table_preserves_values_and_line_numbers(load_table):
    values = np.random.default_rng(0).normal(size=(5000, 2))
    text = "".join(f"{a!r},{b!r},c{n % 3}\r\n" for n, (a, b) in enumerate(values.tolist()))
    loaded = load_table(text + "oops,1,c0\n")
    assert np.array_equal(loaded.dataset.X[:-1], values)
    assert (
        "“oops” in “Column 1” is not a number and counts as missing: line 5001." in loaded.notices
    )


REPEAT_COUNT = 4000  # repetitions of `BODY`, enough to exceed the reader's first block of lines
LONG_VARIANTS = {
    "padded": lambda text: text.replace(",", " , "),
    "spaces": lambda text: text.replace(",", "  ").replace("big dose", '"big dose"'),
    "quoted": lambda text: text.replace("small", '"small"').replace("950", '"950"'),
    "quoted comma": lambda text: text.replace("40920", '"40,920"'),
    "quoted newline": lambda text: text.replace("big dose", '"big\ndose"'),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").replace("75", "7.5"),
}


@pytest.mark.parametrize("variant", LONG_VARIANTS)
def test_long_table_format_variants_match_canonical(load_table, variant):
    dataset = load_table(LONG_VARIANTS[variant](HEADER + BODY * REPEAT_COUNT)).dataset
    assert np.array_equal(dataset.X, VALUES * REPEAT_COUNT)
    assert dataset.y.tolist() == [0, 1, 1, 0] * REPEAT_COUNT


@pytest.mark.parametrize("row", [HEADER, "\n", " , ,\n", "# a,b,c\n", "Source\n"])
def test_skipped_row_in_long_table_is_reported(load_table, row):
    loaded = load_table(HEADER + BODY * REPEAT_COUNT + row + BODY * REPEAT_COUNT + "Total,1,2\n")
    assert len(loaded.dataset) == 8 * REPEAT_COUNT
    assert all(
        str(line) in " ".join(loaded.notices)
        for line in (4 * REPEAT_COUNT + 2, 8 * REPEAT_COUNT + 3)
    )


@pytest.mark.parametrize("rows", ["1,2\n3,4,5,a\n", '"1,2",a\n'])
def test_short_row_in_long_table_is_rejected(load_table, rows):
    with pytest.raises(InputError, match=f"line {4 * REPEAT_COUNT + 2}: This row has 2 cells"):
        load_table(HEADER + BODY * REPEAT_COUNT + rows + BODY)


@pytest.mark.parametrize(
    "text",
    [
        "% A survey, of 2024\n@RELATION 'a survey'\n@attribute 'air miles' real\n"
        "@attribute zone{1,2}\n@attribute kind {'a, b',c}\n@DATA\n5,1,'a, b'\n"
        '% more\n?,2,"c"\n',
        "A title\nkind\tair miles\tzone\tcode\nd\tc\t1 2\tc\nclass\t\t\tmeta\n"
        "a, b\t5\t1\t7\nc\t?\t2\t7\n",
        "cD#kind\tair miles\tD#zone\tmS#code\na, b\t5\t1\t7\nc\t?\t2\t7\n",
    ],
    ids=["arff", "orange", "orange in one line"],
)
def test_arff_and_orange_declarations_are_applied(load_table, text):
    dataset = load_table(text).dataset
    columns = [(column.name, column.categories) for column in dataset.columns]
    assert columns == [("air miles", None), ("zone", ("1", "2"))]
    assert (dataset.label_name, dataset.classes) == ("kind", ("a, b", "c"))
    np.testing.assert_array_equal(dataset.X, [[5, 0], [np.nan, 1]])


def test_read_progress_is_monotonic_and_cancellable():
    progress_values = []
    read_table_text(CANONICAL_CSV + BODY * 3000, "pasted", progress=progress_values.append)
    assert progress_values == pytest.approx(sorted(progress_values))
    assert progress_values[-1] <= 1

    def raise_cancelled(fraction):
        if fraction > 0.3:
            raise CancelledError

    with pytest.raises(CancelledError):
        read_table_text(CANONICAL_CSV + BODY * 3000, "pasted", progress=raise_cancelled)


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "CLASSES", "FILE_BYTES"])
def test_table_exceeding_limit_is_rejected(load_table, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(InputError, match="limit of 1 "):
        load_table(CANONICAL_CSV)


@pytest.fixture
def write_workbook(tmp_path):
    excel_workbook = openpyxl.Workbook()
    excel_workbook.active.append(["Read me first"])
    sheet = excel_workbook.create_sheet("Data")
    rows = [HEADER.strip().split(",")]
    rows += [[*values, label] for values, label in zip(VALUES, LABELS, strict=True)]
    for line, row in enumerate(rows, start=3):
        for column_index, value in enumerate(row, start=3):
            sheet.cell(line, column_index, value)

    def save_workbook(**cells):
        for address, value in cells.items():
            sheet[address] = value
        excel_workbook.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save_workbook


def test_workbook_table_is_found_on_later_sheet_with_offset(write_workbook):
    loaded = read_table(write_workbook())
    assert_matches_canonical(loaded)
    assert (loaded.preview.sheet, loaded.preview.sheets) == ("Data", ("Sheet", "Data"))
    with pytest.raises(InputError, match="no such sheet"):
        read_table(write_workbook(), TableOptions(sheet="Other"))


def test_workbook_error_cell_is_missing_and_reported(write_workbook):
    loaded = read_table(write_workbook(D5="#DIV/0!"))
    assert np.isnan(loaded.dataset.X[1, 1])
    assert "line 5." in loaded.notices[-1]


def test_formula_without_cached_value_is_rejected(write_workbook):
    assert_matches_canonical(read_table(write_workbook(C8="Total", D8="=SUM(D4:D7)")))
    with pytest.raises(InputError, match="formula in D5 was saved without its result"):
        read_table(write_workbook(D5="=1+1"))


def test_empty_workbook_is_rejected(tmp_path):
    openpyxl.Workbook().save(tmp_path / "new.xlsx")
    with pytest.raises(InputError, match="The sheet “Sheet” is empty"):
        read_table(tmp_path / "new.xlsx")


def test_numeric_cells_stay_exact_with_decimal_comma_text(write_workbook):
    loaded = read_table(write_workbook(C4=1.234, D4="8,5", D5="-1,25", D6="0,004"))
    assert loaded.dataset.X[0].tolist() == [1.234, 8.5]


def test_ods_sheet_matches_canonical_table(tmp_path):
    def format_cell(text):
        value_type = f'"float" office:value="{text}"' if text[-1].isdigit() else '"string"'
        paragraph = f"<text:p>{text}</text:p>"
        return f"<table:table-cell office:value-type={value_type}>{paragraph}</table:table-cell>"

    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, line.split(',')))}</table:table-row>"
        for line in CANONICAL_CSV.splitlines()
    )
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert_matches_canonical(read_table(tmp_path / "data.ods"))


def test_oversized_sheet_range_is_rejected(write_workbook):
    with pytest.raises(InputError, match="limit"):
        read_table(write_workbook(CA1000000=1))


@pytest.mark.parametrize(("last_row", "exceeds_limit"), [(999, False), (999_999, True)])
def test_xlsb_limit_uses_declared_range(tmp_path, last_row, exceeds_limit):
    with zipfile.ZipFile(tmp_path / "far.xlsb", "w") as archive:
        start = b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, last_row, 0, 78)
        archive.writestr("xl/worksheets/sheet1.bin", start)
    with pytest.raises(InputError) as exc_info:
        read_table(tmp_path / "far.xlsb")
    assert ("limit" in str(exc_info.value)) == exceeds_limit


@pytest.mark.parametrize(
    ("last_cell", "exceeds_limit"),
    [("", False), ('office:value-type="float" office:value="1"', True)],
)
def test_ods_limit_uses_last_nonempty_cell(tmp_path, last_cell, exceeds_limit):
    content = (
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="999999">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="80"/>'
        f"<table:table-cell {last_cell}/></table:table-row></table:table>"
    )
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        archive.writestr("content.xml", content)
    with pytest.raises(InputError) as exc_info:
        read_table(tmp_path / "far.ods")
    assert ("limit" in str(exc_info.value)) == exceeds_limit
