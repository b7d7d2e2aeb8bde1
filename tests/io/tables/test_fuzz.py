"""Corrupted tables must load as a valid dataset or raise `InputError`."""

import io
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from knn_gui.core.errors import InputError
from knn_gui.io.tables.options import ColumnRole, TableOptions
from knn_gui.io.tables.queries import read_query_values, read_table_queries_text, read_test_table
from knn_gui.io.tables.reader import read_table, read_table_text

SEED_TABLES = [
    "id,size,color,label\n1,1.5,red,cat\n2,2.5,blue,dog\n3,,red,cat\n4,40920,blue,dog\n",
    "Title\n\nsize;color;label\n1.234,5;red;cat\n2,5;blue;dog\n",
    "40920\t8.3\t0.95\t3\n14488\t7.1\t1.67\t2\n",
    "size color\n1 red\n",
    "1,red",
]
MUTATION_TOKENS = [
    *',;\t "\n\r#.-|\0\ufeff\u3000\x1c１²{',
    *["", "NA", "1e999", "1,234", "1.234", "=1", "Total", "label", "sep=;\n", "9" * 400, "5 cm"],
]


def generate_mutated_text(rng):
    text = rng.choice(SEED_TABLES)
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 3, 12, 60])
        text = text[:start] + rng.choice(MUTATION_TOKENS) + text[end:]
    return text


def assert_valid_dataset(dataset):
    assert dataset.X.shape == (len(dataset), len(dataset.columns))
    assert dataset.X.size
    assert not np.isinf(dataset.X).any()
    assert dataset.classes == tuple(sorted(set(dataset.classes) - {""}))
    assert dataset.count_classes().all()


@pytest.mark.parametrize("seed", range(3))
def test_mutated_text_loads_or_raises_input_error(write_file, seed):
    rng = random.Random(seed)
    train_set = read_table_text(SEED_TABLES[0], "known").dataset
    for _ in range(300):
        text = generate_mutated_text(rng)
        options = TableOptions(
            header=rng.choice([None, None, True, False]),
            roles=rng.choice([{}, {rng.randrange(5): rng.choice(list(ColumnRole))}]),
        )
        with suppress(InputError):
            assert_valid_dataset(read_table_text(text, "fuzz", options).dataset)
        with suppress(InputError):
            assert_valid_dataset(
                read_test_table(write_file(text), train_set, TableOptions(encoding="utf-8")).dataset
            )
        for read in (read_table_queries_text, read_query_values):
            with suppress(InputError):
                assert read(text, train_set).values.shape[1] == len(train_set.columns)


def test_corrupted_workbook_loads_or_raises_input_error(write_file):
    workbook = openpyxl.Workbook()
    file = io.BytesIO()
    for line in SEED_TABLES[0].splitlines():
        workbook.active.append(line.split(","))
    workbook.save(file)
    rng = random.Random(0)
    for _ in range(200):
        data = bytearray(file.getvalue())
        data[rng.randrange(len(data))] = rng.randrange(256)
        with suppress(InputError):
            assert_valid_dataset(read_table(write_file(bytes(data), "data.xlsx")).dataset)
