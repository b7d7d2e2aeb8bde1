import io

import pytest

from knn_gui.core.errors import InputError
from knn_gui.io.tables.options import TableOptions
from knn_gui.io.tables.reader import read_table
from knn_gui.io.text_encoding import decode_text, open_text_stream

SIMPLIFIED_CHINESE_CSV = (
    "每年的飞行里程,玩游戏的时间,类别\n" + "1,2,不喜欢\n3,4,一般魅力\n5,6,极具魅力\n" * 9
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_encoding_is_detected(encoding):
    assert decode_text(SIMPLIFIED_CHINESE_CSV.encode(encoding)) == SIMPLIFIED_CHINESE_CSV


def read_text(data, encoding):
    with open_text_stream(io.BytesIO(data), encoding, "t.csv") as stream:
        return "".join(stream)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_encoding_detection_scans_entire_file(encoding):
    text = "1,2,plain\n" * 100_000 + "3,4,不喜欢\n"
    assert decode_text(text.encode(encoding)).endswith("plain\n3,4,不喜欢\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("a,b\n1,是\n2,否\n", "gbk"), ("身高,類別\n1,貓\n", "big5"), ("a,b\n1,café\n", "cp1252")],
)
def test_short_legacy_file_is_decoded(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_system_encoding_is_candidate(monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "cp1251")
    text = "рост,вес,порода\n1,2,кошка\n3,4,собака\n"
    assert decode_text(text.encode("cp1251")) == text


def test_bom_is_stripped_with_explicit_encoding(tmp_path):
    (tmp_path / "t.csv").write_text("a,kind\n1,x\n2,y\n", "utf-8-sig")
    loaded = read_table(tmp_path / "t.csv", TableOptions(encoding="utf-8"))
    assert loaded.dataset.columns[0].name == "a"


def test_explicit_encoding_is_used():
    assert read_text("é\r\n".encode("cp1252"), "cp1252") == "é\n"


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"a\nb\n\xff", "utf-8", "t.csv, line 3"),
        pytest.param(b"row\n" * 50_000 + b"\xff\nrow\n", "utf-8", "line 50001", id="late line"),
        pytest.param(bytes(range(8)) * 10**6, None, "t.csv is not text", id="large"),
        (b"a\0b\0", "utf-16", "line 1: this is not utf-16"),
        (b"a", "klingon", "no encoding named klingon"),
        (b"a", "hex", "no encoding named hex"),
        (bytes(range(8)) * 99, None, "t.csv is not text"),
    ],
)
def test_decoding_errors_report_cause(data, encoding, message):
    with pytest.raises(InputError, match=message):
        read_text(data, encoding)
