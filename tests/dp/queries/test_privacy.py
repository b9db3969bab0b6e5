"""The faults that libraries have shipped: the auditor finds none here, and finds each if planted.

Groups get independent noise, so one call on many copies of a small table gives many trials.
"""

import datetime
import decimal
import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.dp._core import _calibration, _tails
from privnb.dp._core._calibration import Allowance, IntegerNoise
from privnb.dp._queries import _limits, _rows, _statistics

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

EPS, TRIALS, RARE = 1.0, 8000, 1e-8


def real_eps(first, second, stat, *, bounds=(0, 10), gaussian=False, figures=3, **limits):
    """Audit the figures of the result. A table is a list of (person, group, value), or values."""
    tables = [
        [r if isinstance(r, tuple) else (i, 0, r) for i, r in enumerate(t)] for t in (first, second)
    ]
    groups = 1 + max(row[1] for table in tables for row in table)

    def mechanism(rows, size):
        copy = np.repeat(np.arange(size), len(rows))
        person, group, value = np.tile(np.reshape(rows, (-1, 3)), (size, 1)).T
        table = pd.DataFrame({"who": copy * 100 + person, "g": copy * groups + group, "x": value})
        ask = table.priv.gaussian if gaussian else table.priv.laplace
        options = {"by": "g", "keys": range(size * groups), "bounds": {"x": bounds}, **limits}
        found = ask(EPS, stat=stat, delta=1e-3, **options)
        return found[["estimate", "low", "high"][:figures]].to_numpy().reshape(size, -1)

    options = {"trials": TRIALS, "confidence": 1 - RARE, "delta": 1e-3 * gaussian}
    return privnb.dp.audit(mechanism, *tables, **options).epsilon_lower


def limited(max_rows, max_groups):
    return {"person": "who", "max_rows": max_rows, "max_groups": max_groups}


BUSY = [(0, 0, 10)] * 20
ROAMING = [(0, group, 10) for group in range(4)]
PAIRS = {
    "count": lambda **more: real_eps([], [5], "count", **more),
    "count of ten": lambda **more: real_eps([5] * 10, [5] * 11, "count", **more),
    "sum far from zero": lambda **more: real_eps([], [100], "sum", bounds=(90, 100), **more),
    "sum below zero": lambda **more: real_eps([], [-100], "sum", bounds=(-100, 10), **more),
    "infinity": lambda **more: real_eps([], [math.inf], "sum", **more),
    "NaN": lambda **more: real_eps([5], [5, math.nan], ["sum", "mean"], **more),
    "mean of nobody": lambda **more: real_eps([], [10], "mean", **more),
    "mean": lambda **more: real_eps([0] * 5, [0] * 5 + [1e15], "mean", **more),
    "var": lambda **more: real_eps([5] * 9, [5] * 9 + [10], "var", **more),
    "median": lambda **more: real_eps([], [10], "median", **more),
    "joint": lambda **more: real_eps([5] * 9, [5] * 9 + [10], ["count", "sum"], **more),
    "many rows": lambda **more: real_eps([], BUSY, "sum", **limited(3, 1), **more),
    "many groups": lambda **more: real_eps([], ROAMING, "sum", **limited(1, 3), **more),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_the_auditor_cannot_refute_laplace(pair):
    assert PAIRS[pair]() <= EPS


@pytest.mark.parametrize("pair", ["count", "mean", "joint", "many rows"])
def test_the_auditor_cannot_refute_gaussian(pair):
    assert PAIRS[pair](gaussian=True) <= EPS


def test_the_audit_comes_near_the_claim_so_noise_is_not_wasted():
    assert PAIRS["count of ten"]() > 0.6 * EPS


def float_noise(self, sums):
    return sums + np.random.default_rng().laplace(0, float(self.scale), sums.shape)


def sum_noise_from(size):
    def total(question):
        step, _ = _statistics.sum_grid(question.bounds)
        measurement = next(_statistics.total(question))
        noise = question.allowance.noise(round(size(*question.bounds) / step))
        (noisy,) = yield _rows.Measurement(measurement.add, 1, noise, question.column)
        return np.stack([noisy] * 3)

    return {**_statistics.STATISTICS, "sum": total}


def unclipped(bounds, sums, groups, values):
    np.add.at(sums[0], groups, np.minimum(values, 2**40).astype(np.int64))


def mean_with_the_true_count(question):
    _, low, high = yield from _statistics.mean(question)
    (size,) = yield _rows.Measurement(_statistics._add_count, 1, IntegerNoise(Fraction(1, 1000)))
    return np.stack([(low + high) / 2, low, np.where(size > 0, high, np.nan)])


def keep_every_row(people, groups, **limits):
    return np.arange(len(people))


def noise_for_one_row(self, unit=1):
    return IntegerNoise(unit / self.share)


PLANTED = {
    "float noise": ("count", IntegerNoise, "add_to", float_noise),
    "sensitivity high - low": (
        "sum far from zero", _statistics, "STATISTICS", sum_noise_from(lambda low, high: high - low)
    ),
    "one bound only": (
        "sum below zero", _statistics, "STATISTICS", sum_noise_from(lambda low, high: high)
    ),
    "infinity past the clip": ("infinity", _statistics, "_add_sum", unclipped),
    "true n in the interval": (
        "mean of nobody", _statistics, "STATISTICS", {"mean": mean_with_the_true_count}
    ),
    "the whole eps for each": ("joint", Allowance, "split", lambda self, parts: self),
    "rows not bounded": ("many rows", _rows, "bound_contributions", keep_every_row),
    "rows not in the scale": ("many rows", Allowance, "noise", noise_for_one_row),
    "groups not in the scale": ("many groups", Allowance, "noise", noise_for_one_row),
}  # fmt: skip


@pytest.mark.parametrize("fault", PLANTED)
def test_the_same_audits_catch_a_planted_fault(fault, monkeypatch):
    pair, *patch = PLANTED[fault]
    monkeypatch.setattr(*patch)
    assert PAIRS[pair]() > EPS


def real_eps_of_the_search(monkeypatch):
    """Each run is a search of its own, for one person with 500 rows, whose one look costs EPS."""
    monkeypatch.setattr(_limits, "_is_doubtful", lambda _: False)
    share = Fraction(EPS) / _limits.FIRST_LOOK

    def mechanism(sizes, runs):
        search = _limits.LimitSearch(lambda count, _: count(None), Allowance(share * runs))
        ladder = _limits.SizeBins(lambda _: np.array(sizes, float), edges=np.array([1.0, 512]))
        return [tail.counts for tail in search.tails([ladder] * runs, None)]

    return privnb.dp.audit(mechanism, [], [500], trials=TRIALS, confidence=1 - RARE).epsilon_lower


def real_eps_under_a_found_limit(stat, limit, monkeypatch):
    """The copies would share one search, so its outcome is fixed. The rest of eps is audited."""
    monkeypatch.setattr(_tails.Tail, "limit", lambda *_: limit)
    monkeypatch.setattr(_limits, "_is_doubtful", lambda _: False)
    others = [(person, 0, 10) for person in range(1, 9)]  # so that no count is floored at zero
    found = real_eps(others, others + BUSY, stat, person="who", figures=1)
    return found / (1 - _limits.FIRST_LOOK)


FOUND = {
    "the search": real_eps_of_the_search,
    "rows in all": lambda patch: real_eps_under_a_found_limit("count", 4.0, patch),
    "a person's total": lambda patch: real_eps_under_a_found_limit("sum", 40.0, patch),
    "people": lambda patch: real_eps_under_a_found_limit("people", 1.0, patch),
}


@pytest.mark.parametrize("step", FOUND)
def test_the_auditor_passes_each_step_of_found_limits_but_not_with_half_the_noise(
    step, monkeypatch
):
    assert FOUND[step](monkeypatch) <= EPS
    draw = _calibration.discrete_laplace
    monkeypatch.setattr(_calibration, "discrete_laplace", lambda scale, size: draw(scale / 2, size))
    assert FOUND[step](monkeypatch) > EPS


def privacy_loss(first, second, monkeypatch, gaussian, **query):
    """The eps, or rho, that the gaps between two tables' exact sums cost under the noise chosen."""
    runs = []

    def record(noise, sums):
        runs[-1].append((noise.scale, sums))
        return runs[0][len(runs[-1]) - 1][1].astype(float)  # both runs get the same outcome

    with monkeypatch.context() as patch:
        patch.setattr(IntegerNoise, "add_to", record)
        for table in (first, second):
            runs.append([])
            (table.priv.gaussian if gaussian else table.priv.laplace)(40, delta=1e-6, **query)
    gaps = [
        Fraction(gap) / scale
        for (scale, one), (_, other) in zip(*runs, strict=True)
        for gap in np.abs(one - other).ravel().tolist()
        if gap
    ]
    return sum(gap**2 / 2 if gaussian else gap for gap in gaps)


@given(
    others=st.lists(st.floats(), max_size=8),
    target=st.lists(st.tuples(st.integers(0, 4), st.floats()), min_size=1, max_size=30),
    bounds=st.sampled_from([None, (0, 1), (50, 100), (-100, 10), (-1e100, 1e100), (0.1, 0.3)]),
    limits=st.tuples(st.integers(1, 3), st.integers(1, 3)),
    gaussian=st.booleans(),
)
def test_the_exact_sums_of_neighbours_never_cost_more_than_was_charged(
    others, target, bounds, limits, gaussian
):
    rows = [(i + 1, i % 4, value) for i, value in enumerate([*others, *[0.25] * 60])]
    first = pd.DataFrame(rows, columns=["who", "g", "x"])
    second = pd.DataFrame([*rows, *((0, *row) for row in target)][::-1], columns=first.columns)
    loss = privacy_loss(
        first,
        second,
        pytest.MonkeyPatch(),
        gaussian,
        stat=list(_statistics.STATISTICS),
        by="g",
        keys=range(4),
        bounds=bounds,
        person="who",
        max_rows=limits[0],
        max_groups=limits[1],
    )
    assert loss <= (privnb.dp._core._accounting.rho_of_epsilon(40, 1e-6) if gaussian else 40)


@given(
    target=st.lists(st.tuples(st.integers(0, 4), st.floats()), min_size=1, max_size=60),
    stat=st.sets(st.sampled_from([*_statistics.STATISTICS, "p90"]), min_size=1).map(sorted),
    bounds=st.sampled_from([None, (0, 1), (-100, 10)]),
    given_limit=st.sampled_from([{}, {"max_rows": 2}, {"max_groups": 2}]),
    gaussian=st.booleans(),
)
def test_found_limits_never_let_a_neighbour_cost_more_than_was_charged(
    target, stat, bounds, given_limit, gaussian
):
    rows = [(i // 4 + 1, i // 2 % 4, 0.25) for i in range(8000)]  # two rows in each of two groups
    first = pd.DataFrame(rows, columns=["user", "g", "x"])
    second = pd.DataFrame([*rows, *((0, *row) for row in target)][::-1], columns=first.columns)
    query = {"stat": stat, "by": "g", "keys": range(4), "bounds": bounds, **given_limit}
    loss = privacy_loss(first, second, pytest.MonkeyPatch(), gaussian, **query)
    assert loss <= (privnb.dp._core._accounting.rho_of_epsilon(40, 1e-6) if gaussian else 40)


@pytest.mark.parametrize("stat", ["count", "people", "sum", "mean", "p90"])
@pytest.mark.parametrize(("keys", "again"), [(None, False), ([0, 1], False), ([0, 1], True)])
def test_the_worst_neighbour_costs_the_whole_charge_under_found_limits(
    stat, keys, again, monkeypatch
):
    monkeypatch.setattr(_limits, "_is_doubtful", lambda _: again)
    first = pd.DataFrame({"user": np.arange(800) // 4, "g": np.arange(800) // 400, "x": 8.0})
    second = pd.concat([first, pd.DataFrame({"user": -1, "g": [0, 1] * 9, "x": 8.0})])
    query = {"stat": stat, "columns": "x", "by": "g", "keys": keys}
    assert 39.99 < privacy_loss(first, second, monkeypatch, False, **query) <= 40


@pytest.mark.parametrize("stat", ["count", "sum", "mean", "var", "median"])
@pytest.mark.parametrize("max_rows", [1, 2])
def test_the_worst_neighbour_costs_the_whole_charge_with_a_threshold(stat, max_rows, monkeypatch):
    first = pd.DataFrame({"who": range(1, 101), "g": [0, 1] * 50, "x": 8.0})
    second = pd.concat([first, pd.DataFrame({"who": 0, "g": [0, 1] * 3, "x": 8.0})])
    query = {"stat": stat, "by": "g", "person": "who", "max_rows": max_rows, "max_groups": 2}
    assert 39.99 < privacy_loss(first, second, monkeypatch, False, **query) <= 40


def test_one_huge_value_does_not_set_the_bounds():
    ages = pd.Series([*[40.0] * 2000, 1e15])
    found = [ages.priv.laplace(1, "mean")["estimate"].item() for _ in range(5)]
    assert np.median(found) == pytest.approx(40, abs=20)


def test_lone_people_show_at_the_rate_of_the_tail_formula():
    people, decay = 100_000, math.exp(-1)
    shown = pd.DataFrame({"g": range(people)}).priv.laplace(1, "count", by="g", delta=0.01)
    chance = decay**5 / (1 + decay)  # a threshold of 6; at 5, the chance would be above delta
    assert chance <= 0.01 < chance / decay
    assert stats.binomtest(len(shown), people, chance).pvalue > RARE


@pytest.mark.parametrize("ask", [privnb.dp.laplace, privnb.dp.gaussian])
def test_the_threshold_counts_people_not_rows(ask):
    table = pd.DataFrame({"who": [0] * 500 + [*range(1, 501)], "g": ["secret"] * 500 + ["a"] * 500})
    found = ask(table, 2, stat="count", delta=1e-8, by="g", person="who", max_rows=500)
    assert found["g"].tolist() == ["a"]


def test_categories_give_neither_keys_nor_order_nor_type():
    labels = pd.Categorical(["b"] * 200 + ["a"] * 200 + ["rare"], ["unused", "rare", "b", "a"])
    table = pd.DataFrame({"g": labels}, index=range(7, 408))
    table.attrs["source"] = "secret"
    found = table.priv.laplace(1, "count", by="g")
    assert (found["g"].tolist(), found["g"].dtype, found.attrs) == (["a", "b"], object, {})
    pd.testing.assert_index_equal(found.index, pd.RangeIndex(2), exact=True)


class Hostile:
    def __str__(self):
        raise RuntimeError

    __hash__ = __eq__ = __str__


def visible(table, **query):
    """All that a call shows but its noisy figures."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="raise"):
        warnings.simplefilter("always")
        found = privnb.dp.laplace(table, 10, **query)
    labels = found.drop(columns=["estimate", "low", "high"]).astype(object).to_numpy().tolist()
    return repr(labels), found.dtypes.tolist(), [str(each.message) for each in caught]


NOON = pd.Timestamp("2020-01-01 12:00", tz="UTC")
PYTHON_TEXT = pd.StringDtype("python")


@pytest.mark.parametrize(
    ("usual", "odd", "dtype"),
    [
        (0.0, -0.0, float),
        (0.0, -0.0, "Float32"),
        (0.0, -0.0, pd.ArrowDtype(pa.float64())),
        (1, 1.0, object),
        (1, 1.5, "category"),
        (1, "a", "category"),
        (1, True, object),
        (True, 1, object),
        (1, np.int8(1), object),
        (1, 10**5000, object),
        (decimal.Decimal("1.5"), decimal.Decimal("1.500"), object),
        (1, decimal.Decimal("sNaN"), object),
        (None, math.nan, object),
        (math.nan, pd.NaT, object),
        ("a", np.str_("a"), object),
        ("a", "a\0secret", object),
        ("a", "a\0secret", PYTHON_TEXT),
        ("a", "\ud800", PYTHON_TEXT),
        ("a", None, "string[pyarrow]"),
        ("a", ["a list"], object),
        ("a", {"a": "dict"}, object),
        ("a", np.arange(3), object),
        ("a", Hostile(), object),
        ((1, 2), (1.0, 2), object),
        (NOON, NOON.tz_convert("Asia/Tokyo"), object),
        (NOON, NOON.as_unit("ns"), object),
        (NOON, NOON.to_pydatetime(), object),
        (pd.Timedelta(days=1), datetime.timedelta(1), object),
        (pd.Interval(0, 1), pd.Interval(0.0, 1.0), object),
        (0, 2**62, pd.ArrowDtype(pa.timestamp("s"))),
        (0, 2**30, pd.ArrowDtype(pa.date32())),
        ([1], [2, None], pd.ArrowDtype(pa.list_(pa.int64()))),
        ("a", "b", pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string()))),
    ],
    ids=lambda _: "",
)
def test_one_odd_cell_in_front_changes_no_label_type_or_warning(usual, odd, dtype):
    def table(cells):
        if isinstance(dtype, pd.ArrowDtype):
            return pd.DataFrame(
                {"g": pd.arrays.ArrowExtensionArray(pa.array(cells, dtype.pyarrow_dtype))}
            )
        return pd.DataFrame({"g": pd.Series(cells, dtype=dtype)})

    tables = table([usual] * 50), table([odd, *[usual] * 50])
    for query in ({"by": "g"}, {"person": "g", "max_rows": 1}):
        without, with_odd = (visible(each, stat="count", **query) for each in tables)
        assert without == with_odd
        assert without[0] != "[]"


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, -0.0]),
        pd.Series(np.array([0x7FA00000], np.uint32).view(np.float32)),
        pd.Series([np.finfo(np.longdouble).max], dtype=np.longdouble),
        pd.Series([65504, math.inf], dtype=np.float16),
        pd.Series([2**63 - 1, -(2**63)]),
        pd.Series([2**64 - 1, None], dtype="UInt64"),
        pd.Series([2**63 - 1, None], dtype="int64[pyarrow]"),
        pd.Series([decimal.Decimal("9" * 38), None], dtype=pd.ArrowDtype(pa.decimal128(38))),
        pd.Series([None, True], dtype="boolean"),
        pd.Series([None, True], dtype="bool[pyarrow]"),
        pd.Series([math.nan, 1e308], dtype="Sparse[float]"),
    ],
    ids=lambda column: str(column.dtype),
)
def test_wild_values_and_empty_tables_look_alike(column):
    query = {"stat": list(_statistics.STATISTICS), "columns": "x"}
    by_person = {"bounds": (0, 1), "by": "x", **limited(1, 1), "person": "x"}
    for more in ({}, {"bounds": (0, 1e-50)}, by_person):
        wild, empty = (
            visible(each.to_frame("x"), **query, **more) for each in (column, column[:0])
        )
        assert wild[:2] == empty[:2]
        assert "bounds" not in more or wild[2] == empty[2]  # a search for bounds is noisy
        assert len(wild[2]) <= 1
    for bounds in (None, (0, 1)):  # a search for limits is noisy too, but must not fail
        assert len(visible(column.to_frame("x"), **query, person="x", bounds=bounds)[2]) == 1
        table = pd.DataFrame({"x": column, "user": 1})
        assert len(visible(table, stat="sum", bounds=bounds)[2]) == 1
