import datetime
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import privnb
from privnb.dp import eps_for, error_for, sensitivity
from privnb.dp._core._contributions import bound_contributions

pytestmark = pytest.mark.filterwarnings("error")

EXACT = 1e9  # an eps at which the noise vanishes
STATS = ["count", "sum", "mean", "var", "median"]
FIGURES = ["estimate", "low", "high"]


@pytest.fixture
def staff():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "desk_id": range(3003),
            "zip": 10001,
            "team": ["b", "a", "c"] * 1001,
            "age": rng.integers(18, 70, 3003),
            "pay": rng.normal(3000, 900, 3003),
            "remote": rng.random(3003) < 0.3,
        }
    )


def truths(values):
    columns = values.size(), values.sum(), values.mean(), values.var(ddof=0), values.median()
    return np.column_stack(columns)


@pytest.mark.parametrize("dtype", [float, "Float64", "float64[pyarrow]"])
@pytest.mark.parametrize("ask", [privnb.dp.laplace, privnb.dp.gaussian])
def test_without_noise_the_answers_are_those_of_pandas_on_clipped_values(staff, ask, dtype):
    staff.loc[:5, "pay"] = [math.nan] * 6
    staff.loc[6, "pay"] = math.inf
    table = staff.astype({"pay": dtype}).set_axis([0] * len(staff))
    before = table.copy()

    found = ask(table, EXACT, stat=STATS, delta=1e-8, by="team", bounds={"pay": (1000, 4000)})

    assert list(found.columns) == ["team", "stat", "column", *FIGURES]
    assert found["team"].tolist() == np.repeat(["a", "b", "c"], 5).tolist()
    assert found["column"].tolist() == [None, "pay", "pay", "pay", "pay"] * 3
    wanted = truths(staff["pay"].clip(1000, 4000).groupby(staff["team"])).ravel()
    np.testing.assert_allclose(found["estimate"], wanted, rtol=3e-4)
    pd.testing.assert_frame_equal(table, before)


def test_a_sum_of_whole_numbers_is_not_rounded():
    found = pd.Series([7] * 100_000).priv.laplace(1e12, "sum", bounds=(0, 100))
    assert found["estimate"].item() == 700_000


@pytest.mark.parametrize("size", [3, 301])
@pytest.mark.parametrize("mechanism", ["laplace", "gaussian"])
def test_intervals_cover_and_the_planner_foretells_the_error(mechanism, size):
    groups, rng = 2000, np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": np.repeat(range(groups), size), "x": rng.uniform(0, 10, groups * size)}
    )
    options = {"delta": 1e-8, "bounds": (0, 10)}
    found = getattr(table.priv, mechanism)(
        10, stat=STATS, columns="x", by="g", keys=range(groups), **options
    )

    estimate, low, high = found[FIGURES].to_numpy().reshape(groups, 5, 3).transpose(2, 0, 1)
    truth = truths(table.groupby("g")["x"])
    assert ((low <= estimate) & (estimate <= high)).all()
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() > 0.92
    plan = [error_for(10, s, n=size, answers=5, mechanism=mechanism, **options) for s in STATS]
    assert (abs(estimate - truth) <= plan).mean(axis=0).min() > 0.92
    if size > 3:
        np.testing.assert_allclose(np.median(high - low, axis=0)[:3] / 2, plan[:3], rtol=0.02)


def test_the_bare_call_chooses_columns_by_name_and_type_and_says_so(staff):
    with pytest.warns(privnb.PrivnbWarning) as caught:
        found = staff.priv.laplace(5)
    assert found["column"].tolist() == [None, "age", "pay", "remote"]
    assert found["estimate"].iloc[-1] == pytest.approx(0.3, abs=0.05)
    (notice,) = caught
    assert "skipped 'desk_id', 'zip' and 'team'" in str(notice.message)
    assert "Found 'age' (" in str(notice.message)


@pytest.mark.parametrize(
    ("values", "bounds"), [([3, 4], "0, 4"), ([-5, -0.1], "-8, 0"), ([-3, 9], "-16, 16")]
)
def test_bounds_are_found_on_either_side_of_zero(values, bounds):
    with pytest.warns(privnb.PrivnbWarning, match=rf"Found 'value' \({bounds}\)"):
        found = pd.Series(values * 100).priv.laplace(EXACT, "mean")
    assert found["estimate"].item() == pytest.approx(np.mean(values))


@pytest.mark.parametrize("rows", [0, 3])
def test_a_small_table_gives_the_count_and_a_line_that_works(staff, rows, monkeypatch):
    monkeypatch.setattr(
        "privnb.dp._core._calibration.discrete_laplace", lambda _, size: np.zeros(size, int)
    )
    df, budget = staff.head(rows), privnb.Budget(1)
    with pytest.warns(privnb.PrivnbWarning, match="Too few values") as caught:
        found = df.priv.laplace(1, columns="age", person="desk_id", max_rows=1, budget=budget)
    np.testing.assert_equal(found["estimate"].to_numpy(), [rows, math.nan])
    assert budget.spent == 1
    line = "df.priv" + str(caught[0].message).split("df.priv")[1]
    assert eval(line, {"df": df, "low": 0, "high": 100})["estimate"].notna().all()


def test_public_keys_are_all_answered_and_cost_no_delta(staff):
    budget = privnb.Budget(EXACT)
    found = staff.priv.laplace(EXACT, "count", by="team", keys=["z", "a"], delta=0.1, budget=budget)
    assert found[["team", "estimate"]].to_numpy().tolist() == [["a", 1001], ["z", 0]]


PAIRS = [("a", False), ("a", True), ("b", False), ("b", True)]


@pytest.mark.parametrize(
    "keys",
    [
        PAIRS,
        {"remote": [1, 0], "team": ["b", "a"]},
        pd.MultiIndex.from_tuples(PAIRS),
        pd.DataFrame(PAIRS, columns=["team", "remote"]),
    ],
    ids=type,
)
def test_keys_for_several_columns_come_in_any_usual_form(staff, keys):
    found = staff.priv.laplace(EXACT, "count", by=["team", "remote"], keys=keys)
    assert found["estimate"].tolist() == staff.groupby(["team", "remote"]).size()[:4].tolist()


DAYS = pd.to_datetime(["2021-03-01", "2020-01-02", None])


@pytest.mark.parametrize(
    ("cells", "key"),
    [
        (pd.Series([2, 1, None], dtype="Int8"), 1.0),
        (pd.Series([2**60 + 1, 2**60, None], dtype="int64[pyarrow]"), 2**60),
        (pd.Series([0.2, 0.1, None], dtype="float32"), 0.1),
        (pd.Series([True, False, None], dtype="boolean"), False),
        (pd.Series([True, False, None], dtype=object), False),
        (pd.Series(["b", "a", None]), "a"),
        (pd.Series(["b", "a", None], dtype="category"), "a"),
        (pd.Series(DAYS), datetime.date(2020, 1, 2)),
        (pd.Series(DAYS.tz_localize("Asia/Tokyo")), "2020-01-02"),
        (pd.Series(DAYS).astype("timestamp[s][pyarrow]"), "2020-01-02"),
        (pd.Series(DAYS).astype("date32[pyarrow]"), "2020-01-02"),
        (pd.Series(DAYS.date), datetime.date(2020, 1, 2)),
        (pd.Series(DAYS.to_period("M")), "2020-01"),
        (pd.Series(DAYS - DAYS[1]), "0s"),
        (pd.cut(pd.Series([7, 1, None]), [0, 5, 10]), pd.Interval(0, 5)),
    ],
    ids=lambda each: str(getattr(each, "dtype", "")),
)
def test_groups_of_any_type_come_back_sorted_with_missing_last(cells, key):
    table = cells.repeat([30, 20, 10]).to_frame(7)
    found = table.priv.laplace(EXACT, "count", by=7, delta=1e-8)
    assert found["estimate"].tolist() == [20, 30, 10]
    assert found[7].tolist()[:2] == [cells[1], cells[0]]
    assert pd.isna(found[7][2])
    listed = table.priv.laplace(EXACT, "count", by=7, keys=[None, key])
    assert listed["estimate"].tolist() == [20, 10]


def test_columns_may_be_named_by_tuples():
    table = pd.DataFrame({("a", "g"): [1] * 9, ("a", "x"): 2.0})
    found = table.priv.laplace(EXACT, "sum", by=("a", "g"), keys=[1], bounds={("a", "x"): (0, 5)})
    assert found.round().iloc[0].tolist() == [1, "sum", ("a", "x"), 18, 18, 18]


def test_a_default_delta_is_stated(staff):
    with pytest.warns(privnb.PrivnbWarning, match="delta=1e-08.*below 20 people"):
        staff.priv.laplace(1, "count", by="team")


@pytest.mark.parametrize("names", [[1, 2, None], ["a", "b", None], [-(2**63), 2**62, 0]])
def test_each_person_keeps_only_their_share_and_the_unnamed_are_one_person(names):
    table = pd.DataFrame({"who": np.repeat(names, 12), "g": [*"wxyz"] * 9})
    limits = {"person": "who", "max_rows": 2, "max_groups": 3}
    assert table.priv.laplace(EXACT, "count", **limits)["estimate"].item() == 3 * 2
    for keys, rows in (([*"wxyz"], 3 * 3 * 2), (["w"], 3 * 2)):  # other groups use up no share
        found = table.priv.laplace(EXACT, "count", by="g", keys=keys, **limits)
        assert found["estimate"].sum() == rows


def test_the_rows_kept_are_a_fair_choice_even_when_tickets_tie():
    rng, people = np.random.default_rng(0), 20_000
    owners, groups = np.repeat(np.arange(people), 4), np.tile([0, 0, 0, 1], people)
    kept = bound_contributions(
        owners, groups, random_bytes=lambda size: rng.integers(2, size=size // 4, dtype="u4").data
    )
    assert owners[kept].tolist() == list(range(people))
    assert stats.chisquare(np.bincount(kept % 4), np.array([1, 1, 1, 3]) * people / 6).pvalue > 1e-3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *[({"eps": eps}, "eps must be") for eps in (0, -1, math.nan, math.inf, "1", True)],
        ({"eps": 1e-12}, "too small"),
        ({"stat": "mode"}, "Choose from"),
        ({"stat": []}, "one or more"),
        ({"stat": ["sum", "sum"]}, "each once"),
        ({"stat": "sum", "columns": []}, "no column of numbers"),
        ({"columns": "agee"}, "Did you mean 'age'"),
        ({"columns": "team"}, "needs numbers"),
        ({"bounds": {"agee": (0, 1)}}, "no such column"),
        *[
            ({"bounds": ends}, "low below high")
            for ends in ((1, 1), (2, 1), (0, math.inf), 5, "ab")
        ],
        ({"bounds": {"age": (0, math.nan)}}, "low below high"),
        ({"keys": ["a"]}, "by="),
        ({"by": "team", "keys": "ab"}, "must be a list"),
        ({"by": "team", "keys": []}, "from 1 to"),
        ({"by": "team", "keys": {"age": [1]}}, "no other column"),
        ({"by": "age", "keys": [1, 1.0]}, "more than once"),
        ({"by": "age", "keys": ["30"]}, "cannot hold"),
        ({"by": ["team", "age"], "keys": ["a"]}, "one value for each"),
        ({"by": "team", "delta": 0}, "keys="),
        ({"by": "low"}, "its own column"),
        ({"delta": 1}, "delta must be"),
        ({"max_rows": 2}, "person="),
        ({"person": "desk_id", "max_groups": 0}, "max_groups must be"),
        ({"confidence": 95}, "confidence must be"),
        ({"name": 3}, "some text"),
        ({"name": "a", "budget": None}, "none was given"),
        ({"budget": 1.0}, "privnb.Budget"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_charged(staff, arguments, message):
    budget = privnb.Budget(10, 1e-3)
    with pytest.raises(privnb.InputError, match=message):
        staff.assign(low=0).priv.laplace(**{"eps": 1, "budget": budget, **arguments})
    assert budget.spent == 0


def test_what_is_not_a_plain_table_is_refused(staff):
    for call, message in (
        (lambda: privnb.dp.laplace([1, 2], 1), "must be a pandas DataFrame"),
        (lambda: staff[["age", "age"]].priv.laplace(1), "more than one column"),
        (lambda: staff["age"].priv.laplace(1, by="team"), "whole table"),
        (lambda: staff.priv.gaussian(1, 0), "delta above 0"),
    ):
        with pytest.raises(privnb.InputError, match=message):
            call()


@pytest.mark.parametrize("bins", [{"bins": [0, 5, 10]}, {"bins": 2, "bounds": (0, 10)}])
def test_a_histogram_puts_outliers_in_its_end_bins(bins):
    found = pd.Series([-9, 0, 4.9, 5, 10, math.inf, math.nan], name="x").priv.histogram(
        EXACT, **bins
    )
    assert list(found.columns) == ["x", *FIGURES]
    assert found["x"].tolist() == [pd.Interval(0, 5, "left"), pd.Interval(5, 10, "left")]
    assert found["estimate"].tolist() == [3, 3]


def test_a_histogram_pays_half_for_bounds_that_it_must_find(staff):
    with pytest.warns(privnb.PrivnbWarning, match="Found"):
        found = staff.priv.histogram(1, "age", bins=1, person="desk_id", max_rows=2)
    assert (found["high"] - found["estimate"]).item() == error_for(0.5, max_rows=2)
    with pytest.warns(privnb.PrivnbWarning, match="Too few"):
        assert staff.head(0).priv.histogram(EXACT, "age").empty


def test_a_histogram_counts_text_and_booleans_by_value(staff):
    assert staff.priv.histogram(EXACT, "team", delta=1e-9)["estimate"].tolist() == [1001] * 3
    found = staff["remote"].priv.histogram(EXACT, budget=privnb.Budget(EXACT))
    assert found["estimate"].tolist() == staff["remote"].value_counts().sort_index().tolist()


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"column": "team", "bins": 3},
        {"column": "age", "bins": 0},
        {"column": "age", "bins": 10**9},
        {"column": "age", "bins": [3, 1]},
        {"column": "age", "bins": [0, math.nan]},
        {"column": "age", "bins": [0, 1], "bounds": (0, 1)},
        {"column": "age", "bins": 3, "keys": [1]},
        {"column": "age", "bounds": {"pay": (0, 1)}},
    ],
)
def test_a_histogram_refuses_bins_that_make_no_sense(staff, arguments):
    with pytest.raises(privnb.InputError):
        staff.priv.histogram(1, **arguments)


@pytest.mark.parametrize("stat", ["sum", "mean", "var", "median"])
def test_sensitivity_is_the_worst_change_that_a_search_finds(stat):
    measure, grid = getattr(np, stat), np.stack(np.meshgrid(*[[-7, 0, 3]] * 3), -1).reshape(-1, 3)
    replaced = max(abs(measure(t) - measure([new, *t[1:]])) for t in grid for new in (-7, 3))
    assert sensitivity(stat, (-7, 3), n=3) == pytest.approx(replaced)
    removed = max(abs(measure(t[:n]) - measure(t[1:n])) for t in grid for n in (2, 3))
    assert removed <= sensitivity(stat, (-7, 3))


@pytest.mark.parametrize("mechanism", ["laplace", "gaussian"])
@pytest.mark.parametrize("stat", STATS)
def test_the_planner_finds_the_least_eps_for_an_error(stat, mechanism):
    query = {"bounds": (0, 100), "n": 500, "answers": 2, "max_rows": 2, "mechanism": mechanism}
    eps = eps_for(5, stat, **query)
    assert error_for(eps, stat, **query) <= 5 < error_for(eps * 0.998, stat, **query)


def test_the_planner_says_what_it_lacks():
    with pytest.raises(privnb.InputError, match="n="):
        error_for(1, "mean", bounds=(0, 1))
    with pytest.raises(privnb.InputError, match="bounds"):
        eps_for(1, "sum")
    with pytest.raises(privnb.Infeasible, match="Allow error="):
        eps_for(1e-9, "median", bounds=(0, 1), n=100)


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
def test_a_release_is_taken_wherever_a_table_is():
    release = pd.DataFrame({"ward": [*"ab"] * 10, "x": 6}).priv.anonymize(2, ["ward"], keep=["x"])

    assert privnb.dp.laplace(release, 1e4, "count")["estimate"].item() == 20
    assert privnb.dp.gaussian(release, 1e4, 1e-6, "count")["estimate"].item() == 20
    assert privnb.dp.histogram(release, 1e4, "x", keys=[6])["estimate"].item() == 20
    assert privnb.dp.synthesize(release, 1e4)["x"].tolist() == [6] * 20
    assert privnb.dp.audit_synthetic(release, release, release).copies == 20
