import openpyxl
import pytest

from knn_gui.io.tables.options import TableOptions
from knn_gui.io.tables.reader import read_table


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load_table(write_file):
    return lambda content, **options: read_table(write_file(content), TableOptions(**options))


@pytest.fixture
def write_sheets(tmp_path):
    def write_sheets(**sheets):
        workbook = openpyxl.Workbook(write_only=True)
        for name, text in sheets.items():
            sheet = workbook.create_sheet(name)
            for line in text.splitlines():
                sheet.append(line.split(","))
        workbook.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return write_sheets
