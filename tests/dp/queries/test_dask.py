import math
import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import privnb
from privnb.dp._core import PrivacyUnit
from privnb.dp._core._calibration import IntegerNoise
from privnb.dp._queries._answers import make_aggregator
from privnb.dp._queries._rows import KeepRows, Selection
from tests.support import require_module

EXACT = 1e9  # an eps at which the noise vanishes
STATS = ["count", "sum", "mean", "var", "median"]
LIMITS = {"person": "who", "max_rows": 2, "max_groups": 3}


@pytest.fixture
def dd():
    require_module("dask")
    import dask.dataframe

    with dask.config.set({"dataframe.convert-string": False}):
        yield dask.dataframe


@pytest.fixture
def visits():
    """Each of 100 people has 3 rows in each of 3 groups, spread over the whole table."""
    who, group = np.tile(np.arange(100), 9), np.repeat(["a", "b", None] * 3, 100)
    return pd.DataFrame({"who": who, "g": group, "x": np.where(who, who % 7, math.nan)})


def split(dd, table, parts=3):
    """Partitions of the table, with an empty one among them."""
    pieces = [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), parts)]
    return dd.from_map(lambda piece: piece, [table.head(0), *pieces], meta=table.head(0))


def assert_alike(found, wanted):
    pd.testing.assert_frame_equal(found, wanted, rtol=1e-3, atol=0.01)


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize(
    "ask",
    [
        lambda data: privnb.dp.laplace(data, EXACT, "count"),
        lambda data: privnb.dp.laplace(data["x"], EXACT, STATS),
        lambda data: privnb.dp.laplace(data, EXACT, STATS, "x", by="g", **LIMITS),
        lambda data: privnb.dp.laplace(data, EXACT, "sum", "x", by=["g", "x"]),
        lambda data: privnb.dp.gaussian(data, EXACT, 1e-8, by="g", keys=["b"], **LIMITS),
        lambda data: privnb.dp.histogram(data, EXACT, "x", **LIMITS),
        lambda data: privnb.dp.laplace(data, EXACT, [*STATS, "people"], "x", by="g", person="who"),
        lambda data: privnb.dp.gaussian(data, EXACT, 1e-8, "count", by="g", person="who"),
        lambda data: privnb.dp.histogram(data.rename(columns={"who": "user"}), EXACT, "x"),
        lambda data: privnb.dp.laplace(data.set_index("who")["x"], EXACT, "sum", person="who"),
    ],
)
def test_partitions_give_the_answers_of_pandas(dd, visits, ask):
    assert_alike(ask(split(dd, visits, parts=9)), ask(visits))


@pytest.mark.parametrize(
    "spellings",
    [
        [pd.Series([0.0, math.nan]), pd.Series([-0.0, -math.nan])],
        [pd.Series(cells, dtype=object) for cells in ([1, None], [1.0, math.nan], [True, pd.NA])],
        [pd.Series(cells, dtype=object) for cells in (["\ud800", [1]], [[1], "\ud800"])],
        [pd.Series(pd.Categorical([1, None], kinds)) for kinds in ([1], [0.5, 1], ["a", 1])],
    ],
)
def test_a_person_counts_once_however_each_partition_spells_them(dd, spellings):
    pieces = [each.to_frame("who") for each in spellings] * 4
    lazy = dd.from_map(lambda piece: piece, pieces, meta=pieces[0].head(0), enforce_metadata=False)
    found = privnb.dp.laplace(lazy, EXACT, "count", person="who", max_rows=1)
    assert found["estimate"].item() == 2


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_a_person_counts_once_however_each_block_of_a_file_is_typed(tmp_path):
    require_module("dask")
    import dask.dataframe as dd

    ids = [f"{n:05}" for n in range(50)]
    for at, odd in enumerate(["A1", "00050", ""]):  # read as text, integers and floats
        lines = [f"{each},1" for each in (odd, *ids)]
        (tmp_path / f"{at}.csv").write_text("\n".join(["patient_id,x", *lines]))
    found = privnb.dp.laplace(dd.read_csv(tmp_path / "*.csv"), EXACT, ["count", "people"])
    assert found["estimate"].tolist() == [153, 52]


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_long_ids_are_exact_or_else_refused_where_a_null_made_them_floats(dd, tmp_path):
    def people(*last):
        ids = [2**60 + n for n in range(100)]
        for at, cells in enumerate([ids, [*last]]):
            pq.write_table(
                pa.table({"user_id": pa.array(cells, "int64")}), tmp_path / f"{at}.parquet"
            )
        return privnb.dp.laplace(dd.read_parquet(tmp_path), EXACT, "people")["estimate"].item()

    assert people(7, None) == 101
    with pytest.raises(privnb.InputError, match="too long for a float"):
        people(2**60, None)


@pytest.mark.parametrize(
    "ask",
    [lambda df: df.priv.laplace(1, bounds={"age": (0, 99)}), lambda df: df.priv.audit(qi=["age"])],
    ids=["laplace", "audit"],
)
def test_a_bad_cell_in_a_later_file_is_not_quoted(dd, tmp_path, ask):
    import privnb.dask

    for at, cell in enumerate(["30", "SECRET"]):
        (tmp_path / f"{at}.csv").write_text(f"age\n{cell}\n")
    with pytest.raises(privnb.InputError, match="dtype=") as refusal:
        ask(dd.read_csv(tmp_path / "*.csv"))
    assert "SECRET" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_every_pass_keeps_the_same_rows(dd):
    table = pd.DataFrame({"who": np.arange(900) % 30, "x": np.arange(900.0)})
    lazy, selection = split(dd, table), Selection(columns=("x",), unit=PrivacyUnit("who"))
    one, another = make_aggregator(lazy, selection), make_aggregator(lazy, selection)
    kept = [
        totals(lambda rows: rows.values["x"].tolist(), KeepRows()) for totals in (one, one, another)
    ]
    assert kept[0] == kept[1] != kept[2]


def test_a_refusal_comes_before_any_work(dd, visits):
    lazy = dd.from_map(lambda _: 1 / 0, [0], meta=visits.head(0))
    with pytest.raises(privnb.InputError, match="needs numbers"):
        privnb.dp.laplace(lazy, 1, columns="g")
    with pytest.raises(privnb.BudgetExceeded):
        privnb.dp.laplace(lazy, 2, budget=privnb.Budget(1))


@pytest.mark.cluster
def test_only_sums_reach_the_client(client, dd, visits, monkeypatch):
    received, gather = [], client.gather
    monkeypatch.setattr(
        client, "gather", lambda *a, **k: received.append(gather(*a, **k)) or received[-1]
    )
    privnb.dp.laplace(split(dd, visits), 1, by="g", keys=["a", "b"], bounds={"x": (0, 7)}, **LIMITS)
    (sums,) = pytest.importorskip("dask.core").flatten(received)
    assert (sums.dtype, sums.shape) == (np.int64, (3, 2))


@pytest.mark.cluster
def test_a_worker_killed_in_mid_job_changes_nothing(client, dd, visits, tmp_path, monkeypatch):
    query = {"stat": ["count", "sum"], "by": "g", "bounds": {"x": (0, 7)}, "delta": 1e-8, **LIMITS}
    wanted, died, home = visits.priv.laplace(EXACT, **query), tmp_path / "died", os.getpid()

    def die_once(part, partition_info=None):
        if os.getpid() != home and partition_info["number"] == 3 and not died.exists():
            died.touch()
            os._exit(1)
        return part

    draws, add_to, budget = [], IntegerNoise.add_to, privnb.Budget(EXACT, 1e-8)
    monkeypatch.setattr(IntegerNoise, "add_to", lambda *each: draws.append(1) or add_to(*each))
    lazy = split(dd, visits).map_partitions(die_once, meta=visits.head(0))

    assert_alike(privnb.dp.laplace(lazy, EXACT, budget=budget, **query), wanted)
    assert died.exists()
    assert (len(budget.history()), len(draws)) == (1, 3)  # the people, the count and the sum
