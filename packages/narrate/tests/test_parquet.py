"""Parquet as warehouses and data frames write it."""

import datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from voicehub import InvalidInputError
from voicehub_narrate.tables.rows import Shape, read_rows


def cells(path, **shape):
    return [row for _, row in read_rows(Path(path), Shape(**shape))]


def write(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (pa.array([Decimal("12345678901234567891")], pa.decimal128(38)), "12345678901234567891"),
        ([Decimal("12.50")], "12.50"),
        (["Três.".encode()], "Três."),
        (pa.array([UUID(int=10).bytes], pa.uuid()), "00000000-0000-0000-0000-00000000000a"),
        ([datetime.date(2020, 1, 2)], "2020-01-02"),
        (pa.array([1], pa.timestamp("ns")), "1970-01-01 00:00:00.000000001"),
    ],
)
def test_a_parquet_cell_keeps_its_value_whatever_its_type(tmp_path, column, text):
    write(tmp_path / "t.parquet", text=column)
    assert cells(tmp_path / "t.parquet") == [{"text": text}]


def test_a_column_that_a_parquet_folder_is_split_by_is_read(tmp_path):
    table = pa.table({"text": ["A.", "B."], "voice": ["Mary Ann/2", None], "day": [1, 1]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["day", "voice"])
    rows = [{"text": "A.", "voice": "Mary Ann/2"}, {"text": "B."}]
    assert cells(tmp_path, ignored=["day"]) == rows


def test_no_parquet_file_of_a_folder_is_left_out_for_its_name(tmp_path):
    names = ["000000_0", "a.parquet", "b.parq", "c.PQ"]
    for name in names:
        write(tmp_path / name, text=[name])
    (tmp_path / "LICENSE").write_text("Free.")
    assert [row["text"] for row in cells(tmp_path)] == names


def test_the_parquet_file_that_lacks_the_text_is_named(tmp_path):
    write(tmp_path / "a.parquet", text=["A."])
    write(tmp_path / "b.parquet", words=["B."])
    with pytest.raises(InvalidInputError, match=r"b\.parquet, which has no column called text"):
        cells(tmp_path)


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/a", "metadata/v1.metadata.json"])
def test_a_parquet_folder_that_keeps_deleted_rows_is_refused(tmp_path, log):
    write(tmp_path / "a.parquet", text=["Deleted."])
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(InvalidInputError, match="Export it as Parquet"):
        cells(tmp_path)
