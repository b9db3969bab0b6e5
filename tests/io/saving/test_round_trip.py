"""What was checked is what the file holds: equal cells stay equal, and the others apart."""

import csv
import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb._io._saving import write_table

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

FORMATS = ["csv", "tsv", "xlsx", "parquet"]
LONG = [2**60 + n for n in range(3)]
OLD_DAYS = [dt.date(79, 8, 24), dt.date(1899, 12, 31), dt.date(1900, 1, 1), dt.date(1900, 2, 28)]
DAYS = [dt.date(1979, 8, 24), dt.date(2020, 1, 2), dt.date(9999, 12, 31)]
MOMENTS = pd.Timestamp("2020-10-25") + pd.to_timedelta([0, 1, 1000, 10**6, 3600 * 10**9], "ns")
DURATIONS = pd.to_timedelta([0, 1, 10**9, -(10**9), 86_400 * 10**9, 2 * 86_400 * 10**9], "ns")
DECIMALS = [Decimal("0.1"), Decimal("0.10000000000000000001"), Decimal("12345678901234567.5")]
TEXTS = ["=1", "'=1", 'a"b', '"a', "a,b", "a;b", "a\tb", "a\nb", "_x0041_", "A", "é", "NA", "\x07"]


def arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


# In each, no two values are equal, and at most one is missing.
COLUMNS = {
    "bool": pd.Series([True, False]),
    "boolean": pd.Series([True, False, None], dtype="boolean"),
    "int8": pd.Series([-128, 0, 127], dtype="int8"),
    "int64": pd.Series([*LONG, -(2**63), 1 - 2**63]),
    "uint64": pd.Series([2**64 - 1, 2**64 - 2, 0], dtype="uint64"),
    "Int64": pd.Series([*LONG, None], dtype="Int64"),
    "integers as objects": pd.Series([*LONG, None], dtype=object),
    "huge integers": pd.Series([10**30, 10**30 + 1, 10**40, None], dtype=object),
    "integers as categories": pd.Series(pd.Categorical.from_codes([0, 1, 2, -1], LONG)),
    "integers among floats": pd.Series([*LONG, 0.5, None], dtype=object),
    "integers among text": pd.Series([*LONG, "[1, 5]", None], dtype=object),
    "float64": pd.Series([0.3, 0.1 + 0.2, 1e-300, 2.0**60, 2.0**60 + 256, np.nan]),
    "infinities": pd.Series([np.inf, -np.inf, 1.0, np.nan]),
    "float32": pd.Series([0.1, 0.10000001, np.nan], dtype="float32"),
    "float16": pd.Series([0.1, 0.2, np.nan], dtype="float16"),
    "Float64": pd.Series([0.3, 0.1 + 0.2, None], dtype="Float64"),
    "complex": pd.Series([1 + 1j, 1 + 2j]),
    "sparse": pd.Series(pd.arrays.SparseArray([1.5, 2.5, np.nan])),
    "long decimals": pd.Series([*DECIMALS, None]),
    "short decimals": pd.Series([Decimal("1.50"), Decimal("-2"), None]),
    "whole decimals": pd.Series([*map(Decimal, LONG), None]),
    "text": pd.Series([*TEXTS, None]),
    "text as objects": pd.Series([*TEXTS, None], dtype=object),
    "text as categories": pd.Series([*TEXTS, None], dtype="category"),
    "codes": pd.Series(["01067", "1067", None], dtype="string"),
    "bytes": pd.Series([b"\xff", b"\xfe", None]),
    "dates": pd.Series([*DAYS, None]),
    "old dates": pd.Series([*OLD_DAYS, *DAYS, None]),
    "datetime64[s]": pd.Series(np.array([*OLD_DAYS, *DAYS, None], "datetime64[s]")),
    "datetime64[ns]": pd.Series([*MOMENTS, pd.NaT]),
    "zoned": pd.Series([*MOMENTS, pd.NaT]).dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"),
    "moments as objects": pd.Series([*MOMENTS, None], dtype=object),
    "moments as categories": pd.Series([*MOMENTS, None], dtype="category"),
    "dates among moments": pd.Series([DAYS[1], dt.datetime(2020, 1, 2, 5), None], dtype=object),
    "times": pd.Series([dt.time(0), dt.time(0, 0, 0, 1), dt.time(9, 30), None]),
    "durations": pd.Series([*DURATIONS, pd.NaT]),
    "durations as objects": pd.Series([*DURATIONS, None], dtype=object),
    "periods": pd.Series(pd.PeriodIndex(["2020-01", "2020-02", None], freq="M")),
    "intervals": pd.Series(pd.IntervalIndex.from_breaks([0, 1, 2])),
    "bands": pd.Series(pd.cut([5, 15, 50], [0, 10, 20])),
    "Arrow integers": arrow([*LONG, None]),
    "Arrow floats": arrow([0.3, 0.1 + 0.2, None]),
    "Arrow decimals": arrow([*DECIMALS, None]),
    "Arrow text": arrow([*TEXTS, None]),
    "Arrow dictionary": arrow(["a", "b", None], pa.dictionary(pa.int8(), pa.string())),
    "Arrow dates": arrow([*DAYS, None]),
    "Arrow old dates": arrow([*OLD_DAYS, None]),
    "Arrow moments": arrow([*MOMENTS, None], pa.timestamp("ns", "UTC")),
    "Arrow durations": arrow([*DURATIONS, None], pa.duration("ns")),
    "Arrow times": arrow([dt.time(0), dt.time(9, 30), None]),
}


def classes(cells):
    """Each row's class, numbered in order of appearance."""
    seen = {}
    return [seen.setdefault(None if pd.isna(cell) else cell, len(seen)) for cell in cells]


def stored_columns(path):
    """The file's own cells, through readers that are not privnb's and convert nothing."""
    if path.suffix == ".parquet":
        return [column.to_pylist() for column in pq.read_table(path).columns]
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.values)
        rows = [[None if cell == "#N/A" else cell for cell in row] for row in rows]
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))
    return list(zip(*rows[1:], strict=True))


def check_round_trip(picks, path):
    write_table(pd.DataFrame({n: COLUMNS[n].array.take(at) for n, at in picks.items()}), path)

    expected = {name: classes(at) for name, at in picks.items()}
    assert dict(zip(picks, map(classes, stored_columns(path)), strict=True)) == expected
    assert {name: classes(cells) for name, cells in privnb.read(path).items()} == expected


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("name", COLUMNS)
def test_every_value_stays_apart(tmp_path, name, ending):
    check_round_trip({name: [*range(len(COLUMNS[name]))] * 2}, tmp_path / f"a.{ending}")


@pytest.mark.parametrize("ending", FORMATS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    names=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5, unique=True),
    seed=st.integers(0, 999),
    rows=st.integers(1, 12),
)
def test_classes_stay_the_same(tmp_path_factory, ending, names, seed, rows):
    rng = np.random.default_rng(seed)
    picks = {name: rng.integers(len(COLUMNS[name]), size=rows).tolist() for name in names}
    check_round_trip(picks, tmp_path_factory.mktemp("saved") / f"a.{ending}")


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize(
    "equal",
    [
        [0.0, -0.0],
        [1, 1.0, Decimal("1.00")],
        [pd.Timestamp("2020-01-01 01:00+01:00"), pd.Timestamp("2020-01-01 00:00+00:00")],
    ],
)
def test_a_spelling_does_not_single_out_a_row_of_a_class(tmp_path, ending, equal):
    write_table(pd.DataFrame({"x": equal}), tmp_path / f"a.{ending}")
    assert len(set(map(repr, stored_columns(tmp_path / f"a.{ending}")[0]))) == 1


def test_a_date_is_spelt_one_way_throughout_a_long_file(tmp_path):
    days = pd.Series(pd.Timestamp("2020-01-01"), range(120_000))
    days.iloc[-1] += pd.Timedelta(hours=1)
    write_table(days.to_frame("day"), tmp_path / "a.csv")
    assert len(set(stored_columns(tmp_path / "a.csv")[0])) == 2


def test_a_workbook_keeps_ordinary_numbers_and_dates_as_such(tmp_path):
    row = [7, 0.1 + 0.2, True, dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 2, 3, 4, 5), "007"]
    write_table(pd.DataFrame([row]), tmp_path / "a.xlsx")
    assert [column[0] for column in stored_columns(tmp_path / "a.xlsx")] == row


def test_pandas_reads_long_integers_with_a_gap_exactly_from_parquet(tmp_path):
    names = ["integers as objects", "integers as categories"]
    write_table(pd.DataFrame({name: COLUMNS[name] for name in names}), tmp_path / "a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet").dropna().T.to_numpy().tolist() == [LONG, LONG]


@pytest.mark.parametrize("ending", FORMATS)
def test_a_release_is_as_diverse_after_saving(tmp_path, ending):
    secrets = pd.Series([*LONG[:2] * 10, None, None], dtype=object)
    raw = pd.DataFrame({"age": [30] * 10 + [40] * 12, "code": secrets})
    raw.priv.anonymize(5, qi=["age"], sensitive="code", l=2).save(tmp_path / f"a.{ending}")
    assert privnb.read(tmp_path / f"a.{ending}").groupby("age")["code"].nunique().min() == 2


def test_parquet_holds_no_index_attrs_or_unused_category(tmp_path):
    table = pd.DataFrame({0: [1, "[2, 3]"]}, index=["SECRET-1", "SECRET-2"])
    table["kind"] = pd.Categorical(["a", "b"], ["a", "b", "SECRET"])
    table.attrs["source"] = "SECRET"
    write_table(table, tmp_path / "out.parquet")
    assert b"SECRET" not in (tmp_path / "out.parquet").read_bytes()
    assert pd.read_parquet(tmp_path / "out.parquet")["0"].tolist() == ["1", "[2, 3]"]


def test_bands_from_pandas_cut_are_saved_as_text(tmp_path):
    write_table(pd.DataFrame({"age": pd.cut([5, 50], [0, 10])}), tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["age"].dropna().tolist() == ["(0, 10]"]
