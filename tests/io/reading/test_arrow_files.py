import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import privnb
from privnb._io._reading._typed import _refusals

pytestmark = pytest.mark.filterwarnings("error::privnb.PrivnbWarning")

BIG = 2**53
EXACT = {
    "int64": pa.array([BIG, BIG + 1, None]),
    "uint64": pa.array([2**64 - 1, 2**64 - 2, None], pa.uint64()),
    "decimal": pa.array([Decimal(f"{BIG}.01"), Decimal(f"{BIG}.02"), None]),
    "date32": pa.array([dt.date(1, 1, 1), dt.date(9999, 12, 31), None]),
    "timestamp": pa.array([10**18, 10**18 + 1, None], pa.timestamp("ns", "UTC")),
    "duration": pa.array([1, 90_000, None], pa.duration("s")),
    "time": pa.array([dt.time(1), dt.time(1, 0, 1), None]),
    "flag": pa.array([True, False, None]),
    "bytes": pa.array([b"\xff", b"\xfe", None]),
    "packed text": pa.array(["a", "b", None]).dictionary_encode(),
    "packed int64": pa.array([BIG, BIG + 1, None]).dictionary_encode(),
}


@pytest.fixture(params=["a.parquet", "a.feather"])
def through_file(request, tmp_path):
    def read_back(table):
        path = tmp_path / request.param
        if isinstance(table, pd.DataFrame):
            table = pa.Table.from_pandas(table)
        if path.suffix == ".parquet":
            parquet.write_table(table, path)
        else:
            with pa.ipc.new_file(str(path), table.schema) as writer:
                writer.write(table)
        return privnb.read(path)

    return read_back


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column.astype(object)]


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("kind", EXACT)
def test_each_type_is_exact_and_can_be_audited_and_released(through_file, kind):
    values = pa.concat_arrays([EXACT[kind]] * 10)
    table = through_file(pa.table({"value": values, "sex": ["f"] * 15 + ["m"] * 15}))
    assert cells(table["value"]) == values.to_pylist()
    assert table.priv.audit(["value"], person=False).k == 10
    assert table.priv.audit().k >= 5
    assert len(table.priv.anonymize(5).data) == 30


def test_a_frame_of_pandas_keeps_its_types_and_loses_its_attrs(through_file):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, 2], "Int32"),
            "share": pd.array([0.5, None], "Float64"),
            "grade": pd.Categorical(["low", "high"], ["low", "high", "top"], ordered=True),
            "ward": pd.Categorical(["b", None]),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "band": pd.interval_range(0, 2),
            "seen": pd.date_range("2020-01-01", periods=2, tz="Europe/Berlin"),
            "note": ["a", "b"],
        }
    )
    frame.attrs = {"source": "SECRET", "labels": {"note": "SECRET"}}
    table = through_file(frame)
    assert table.attrs == {}
    pd.testing.assert_frame_equal(table, frame)
    assert list(through_file(pd.DataFrame(np.eye(2)))) == [0, 1]


def test_a_structs_fields_become_columns(through_file):
    people = [{"id": BIG + 1, "home": {"zip": "01067"}}, {"id": None, "home": None}, None]
    table = through_file(pa.table({"who": people}))
    assert {name: cells(column) for name, column in table.items()} == {
        "who.id": [BIG + 1, None, None],
        "who.home.zip": ["01067", None, None],
    }


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_lists_are_exact_and_an_audit_says_what_to_do_with_them(through_file):
    lists = [[BIG + 1, None], [], None] * 5
    table = through_file(pa.table({"codes": lists, "age": [30] * 15}))
    assert table["codes"].tolist() == lists
    with pytest.raises(privnb.InputError, match="explode"):
        table.priv.audit(["codes"])


def test_a_value_that_pandas_cannot_hold_is_refused_by_column(through_file):
    with pytest.raises(privnb.InputError, match="Column 'until'"):
        through_file(pa.table({"until": pa.array([4_000_000], pa.date32())}))


def test_sparks_last_day_does_not_wrap_round(tmp_path):
    last = dt.datetime(9999, 12, 31)
    path = tmp_path / "a.parquet"
    parquet.write_table(pa.table({"to": [last]}), path, use_deprecated_int96_timestamps=True)
    assert privnb.read(path)["to"].tolist() == [last]


@pytest.mark.parametrize(
    "index",
    [
        ["a@example.org", "b@example.org", "c@example.org"],
        [880123, 120456, 530789],
        pd.RangeIndex(70001, 70004),
        [1, 1, 2],
        [0, 0, 1],
        pd.to_datetime(["1990-01-31", "1985-12-02", "2001-07-04"]),
    ],
)
def test_an_unnamed_index_of_data_becomes_a_column(through_file, index):
    table = through_file(pd.DataFrame({"age": [30, 40, 50]}, index=index))
    assert table.to_dict("list") == {"index": list(index), "age": [30, 40, 50]}
    assert table.index.tolist() == [0, 1, 2]


@pytest.mark.parametrize("index", [pd.RangeIndex(3), [7, 2, 4], [0, 1, 0]])
def test_row_numbers_are_no_column(through_file, index):
    assert list(through_file(pd.DataFrame({"age": [30, 40, 50]}, index=index))) == ["age"]


def test_an_index_is_dropped_only_for_a_column_that_holds_the_same(through_file):
    frame = pd.DataFrame({"id": ["a", "b"], "index": [5, 6]})
    assert list(through_file(frame.set_index("id", drop=False))) == ["id", "index"]
    table = through_file(
        frame.set_axis(pd.MultiIndex.from_arrays([[*"xy"], [*"pq"]], names=["id", None]))
    )
    assert table.to_numpy().tolist() == [["x", "p", "a", 5], ["y", "q", "b", 6]]
    assert through_file(frame.rename_axis("row"))["row"].tolist() == [0, 1]


def test_repeated_names_are_numbered(through_file):
    with pytest.warns(privnb.PrivnbWarning, match="'age'"):
        table = through_file(pa.table([[1], [2], [3]], names=["age", "age", "age.1"]))
    assert table.to_dict("list") == {"age": [1], "age.2": [2], "age.1": [3]}


def test_an_arrow_stream_is_read(tmp_path):
    table = pa.table({"age": [30, 40]})
    with pa.ipc.new_stream(str(tmp_path / "a.arrow"), table.schema) as writer:
        writer.write(table)
    assert privnb.read(tmp_path / "a.arrow")["age"].tolist() == [30, 40]


def test_hive_keys_keep_their_spelling(tmp_path):
    frame = pd.DataFrame(
        {"n": range(4), "zip": ["01067", "1067", "a/b c", None], "_year": [2020, 2021] * 2}
    )
    frame.to_parquet(tmp_path / "a.parquet", partition_cols=["zip", "_year"])
    (tmp_path / "a.parquet" / "_SUCCESS").touch()
    table = privnb.read(tmp_path / "a.parquet").sort_values("n", ignore_index=True)
    pd.testing.assert_frame_equal(table.fillna("none"), frame.fillna("none"))

    frame[:2].to_parquet(tmp_path / "b.parquet", partition_cols=["zip"])
    assert set(privnb.read(tmp_path / "b.parquet")["zip"]) == {"01067", "1067"}


def test_a_folder_gives_every_column_of_every_file(tmp_path):
    folder = tmp_path / "a.parquet"
    folder.mkdir()
    with pytest.raises(privnb.InputError, match="no Parquet files"):
        privnb.read(folder)
    parquet.write_table(pa.table({"age": pa.array([30], pa.int8())}), folder / "part.2.parquet")
    parquet.write_table(pa.table({"age": [400], "id": [BIG + 1]}), folder / "part.10.parquet")
    table = privnb.read(folder)
    assert (cells(table["age"]), cells(table["id"])) == ([30, 400], [None, BIG + 1])

    parquet.write_table(pa.table({"id": [0.5]}), folder / "part.11.parquet")
    with pytest.raises(privnb.InputError, match="different types"):
        privnb.read(folder)


def test_old_versions_of_a_row_are_not_counted_as_people(tmp_path):
    (tmp_path / "a.parquet" / "_delta_log").mkdir(parents=True)
    with pytest.raises(privnb.InputError, match="old versions"):
        privnb.read(tmp_path / "a.parquet")


def test_a_small_file_of_too_many_cells_is_refused(through_file, monkeypatch):
    monkeypatch.setattr(_refusals, "MOST_CELLS", 199)
    with pytest.raises(privnb.InputError, match="100 rows of 2 columns"):
        through_file(pa.table({"a": [0] * 100, "b": [0] * 100}))


@pytest.mark.parametrize("ordered", [False, True])
def test_the_categories_that_polars_writes_are_read(tmp_path, ordered):
    values = pa.DictionaryArray.from_arrays(
        pa.array([1, None, 0], pa.uint32()), pa.array(["a", "b"], pa.string_view()), ordered=ordered
    )
    table = pa.table({"ward": values})
    with pa.ipc.new_file(str(tmp_path / "a.arrow"), table.schema) as writer:
        writer.write(table)
    assert cells(privnb.read(tmp_path / "a.arrow")["ward"]) == ["b", None, "a"]
