"""Typed output keeps each column's type, total and shares, and gives no rare value away."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table._kanon._typed import _categories, _numbers
from tests.support import check_report
from tests.table import oracle
from tests.table.kanon.test_guarantees import DEMANDS

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
both_methods = pytest.mark.parametrize("method", ["mondrian", "lattice"])


def staff(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 65, rows),
            "pay": rng.normal(50_000, 9_000, rows),
            "job": rng.choice(["cook", "nurse", "vet"], rows, p=[0.7, 0.2, 0.1]),
            "union": (rng.random(rows) < 0.2) * 1,
            "hours": np.where(rng.random(rows) < 0.15, np.nan, rng.integers(10, 50, rows)),
        }
    )


def beside(frame, k=5, qi=None, **options):
    """The release, and its rows in the order of the input."""
    numbered = frame.assign(row=range(len(frame)))
    options = {"output": "typed", "person": False, **options}
    release = numbered.priv.anonymize(k, qi or list(frame), keep="row", **options)
    return release, release.data.set_index("row").sort_index().rename_axis(None)


@both_methods
@settings(max_examples=60)
@given(table=oracle.odd_tables(), k=st.integers(1, 5), demands=DEMANDS, by_person=st.booleans())
def test_odd_columns_keep_their_types_and_meet_the_request(method, table, k, demands, by_person):
    frame, qi, kind = table
    secrets, people = (oracle.cells(frame, n) for n in ("secret", "who" if by_person else "row"))
    options = {"sensitive": "secret", "person": "who" if by_person else False, **demands}
    try:
        release = frame.priv.anonymize(
            k, qi, keep="row", method=method, output="typed", suppress=0.1, **options
        )
    except privnb.Infeasible:
        return

    source, found = oracle.cells(release.data, "row"), oracle.classes(release.data, qi)
    for members in found:
        rows = [source[i] for i in members]
        assert oracle.passes(rows, people, secrets, oracle.order_of(kind), k, **demands)
    for name in qi:
        before, after = dict(frame.items())[name], dict(release.data.items())[name]
        assert after.dtype.name == before.dtype.name or after.isna().all()
        raw, shown = oracle.cells(frame, name), oracle.cells(release.data, name)
        present = [value for value in raw if value is not oracle.MISSING]
        values = {*shown} - {oracle.MISSING, "(rare)"}
        types = {*map(type, present)}
        assert {*map(type, values)} <= types
        if before.dtype.name == "category" or {str, bool} & types or len(types) > 1:
            assert values <= {*raw} - {*oracle.rare_values(raw, people, k)}
        else:
            assert all(min(present) <= value <= max(present) for value in values)
    assert release.after.classes == len(found)
    assert 0 <= release.loss <= 1 + 1e-9
    assert all(shares.sum().round(9).eq(1).all() for shares in release.distributions.values())


@both_methods
def test_the_classes_are_those_of_the_labelled_release(method):
    typed, labelled = (beside(staff(), method=method, output=o)[1] for o in ("typed", "labels"))
    classes = [rows.groupby(list(rows), dropna=False).ngroup() for rows in (typed, labelled)]
    assert classes[0].groupby(classes[1]).nunique().max() == 1
    assert classes[0].nunique() > 0.9 * classes[1].nunique()


def test_totals_and_shares_are_kept():
    frame = staff(2000)
    release, rows = beside(frame)

    assert rows.dtypes.equals(frame.dtypes)
    assert rows["age"].sum() == frame["age"].sum()
    assert rows["pay"].sum() == pytest.approx(frame["pay"].sum())
    assert rows["hours"].dropna().mod(1).eq(0).all()
    for before, after in [(frame[n], rows[n]) for n in ("job", "union")] + [
        (frame["hours"].isna(), rows["hours"].isna())
    ]:
        assert (before.value_counts() - after.value_counts()).abs().max() <= 10
    classes = rows.groupby(list(rows), dropna=False).ngroup()
    assert (rows["job"] == frame["job"]).groupby(classes).any().all()
    assert (rows["age"] - frame["age"].groupby(classes).transform("mean")).abs().max() < 1
    assert pd.read_csv(io.StringIO(release.data.to_csv())).groupby("pay").size().min() >= 5


def test_the_report_is_true_of_the_typed_rows(tmp_path):
    frame = staff().drop(columns="hours")
    release, rows = beside(frame, 10)

    lost = {name: (rows[name] - frame[name]).abs() / np.ptp(frame[name]) for name in ("age", "pay")}
    lost |= {name: rows[name] != frame[name] for name in ("job", "union")}
    assert release.loss_by_column.to_dict() == pytest.approx(pd.DataFrame(lost).mean().to_dict())
    assert (release.output, release.measure) == ("typed", "distortion")
    shares = rows["job"].value_counts(normalize=True).to_dict()
    assert release.distributions["job"]["after"].to_dict() == pytest.approx(shares)
    point = frame.priv.tradeoff([10], output="typed").curve.iloc[0]
    assert (point["loss"], point["classes"]) == (release.loss, len(rows.drop_duplicates()))
    assert "'age' and 'pay' is its class's mean" in release.methods
    check_report(release, tmp_path, ["cook", "nurse"])


def test_only_a_labelled_release_points_to_typed_output():
    labelled, typed = (staff().priv.anonymize(5, output=each) for each in ("labels", "typed"))
    assert labelled.output == "labels"
    assert 'output="typed"' in repr(labelled) and 'output="typed"' not in repr(typed)
    with pytest.raises(privnb.InputError, match="method='mondrian', output='typed'"):
        staff().priv.anonymize(5, method="mdav")
    with pytest.raises(privnb.InputError, match="'labels'"):
        staff().priv.anonymize(5, output="numbers")


EVERY_MEAN = pytest.mark.parametrize(
    "options",
    [{}, {"method": "lattice"}, {"method": "mdav"}, {"method": "mdav", "output": "labels"}],
)


@EVERY_MEAN
@pytest.mark.parametrize("outliers", [[9e6], [-4e8], [7e6, 8e6, 9e6, 3e9], [-2e7, 5e7]])
def test_an_outlier_leaves_no_trace_in_the_means(options, outliers):
    frame = staff(200)[["age", "pay"]]
    ordinary = frame["pay"][len(outliers) :].copy()
    frame.loc[: len(outliers) - 1, "pay"] = outliers

    release, rows = beside(frame, **options)

    assert ordinary.min() < rows["pay"].min() and rows["pay"].max() < ordinary.max()
    assert "Rare extremes of 'pay'" in release.methods


@EVERY_MEAN
def test_knowing_the_rest_of_a_class_does_not_give_its_last_member(options):
    pay = pd.Series(np.random.default_rng(1).lognormal(10, 0.5, 300))
    rows = beside(pay.to_frame("pay"), **options)[1]["pay"]
    members = pay.groupby(rows)
    error = (members.size() * members.size().index - members.sum()).abs()
    assert (error / (members.max() - members.min())).median() > 0.1
    assert error.min() > 0.01 and rows.sum() == pytest.approx(pay.sum())


def test_a_lone_value_among_common_or_missing_ones_is_not_worked_back():
    frame = pd.DataFrame({"gain": [0.0] * 39 + [731.5], "bonus": [None] * 38 + [55.5, 90.5]})
    release, rows = beside(frame.assign(age=range(40)))
    assert "In 'bonus', missing stands for" in release.methods
    assert rows["gain"].eq(0).all() and rows["bonus"].isna().all()


@both_methods
def test_a_rare_category_is_never_paid_out_even_under_the_user_s_hierarchy(method):
    jobs = ["cook"] * 30 + ["judge"] * 4 + ["pilot"] * 4 + ["diver"] * 4
    frame = pd.DataFrame({"job": jobs, "twin": [True] * 4 + [False] * 38, "age": range(42)})
    tree = pd.DataFrame([(job, "inside" if job == "cook" else "other") for job in {*jobs}])
    for hierarchies in (None, {"job": tree}):
        rows = beside(frame, method=method, hierarchies=hierarchies)[1]
        assert set(rows["job"]) == {"cook", "(rare)"}
        assert rows["twin"].dtype == bool and not rows["twin"].any()


@pytest.mark.parametrize(
    ("dtype", "unnamed"),
    [("int64", -1), ("Int32", -1), ("uint32", 2**32 - 1), ("category", -1), (str, "6060*")],
)
def test_codes_are_not_averaged_and_rare_ones_keep_the_type(dtype, unnamed):
    codes = pd.Series([10001] * 12 + [94110] * 13 + [*range(60601, 60609)]).astype(dtype)
    release, rows = beside(pd.DataFrame({"zip": codes, "age": range(33)}))
    assert rows["zip"].dtype.name == codes.dtype.name
    assert set(rows["zip"]) == {codes[0], codes[12], unnamed}
    assert dtype is str or f"{unnamed} stands for" in release.methods


@pytest.mark.parametrize("name", ["age_at_diagnosis", "days_to_dx", "dx70_2018", "lines_of_code"])
def test_an_amount_is_no_code_for_its_last_word(name):
    amounts = pd.Series(np.random.default_rng(0).geometric(0.04, 600))
    rows = beside(staff().assign(**{name: amounts}))[1]
    assert rows[name].min() >= 1 and rows[name].mean() == pytest.approx(amounts.mean(), rel=0.02)


@pytest.mark.parametrize("name", ["school", "roof"])
def test_rare_answers_at_the_end_count_as_their_neighbour(name):
    release, rows = beside(staff().assign(**{name: [*np.arange(594) % 3 + 1, 4, 4, 5, 5, 6, 6]}))
    assert set(rows[name]) == {1, 2, 3}
    assert f"Rare values of {name!r} count as the nearest" in release.methods


def test_a_column_that_changes_in_most_rows_is_named():
    frame = staff().assign(ward=[f"w{i % 60}" for i in range(600)])
    release, rows = beside(frame)
    assert (rows["ward"] != frame["ward"]).mean() > 0.5
    assert "another member's value of 'ward'," in " ".join(release.notices)


@pytest.mark.parametrize(("name", "answers"), [("region", [11, 25, 39]), ("roof", [2, 5, 9])])
def test_numbered_answers_are_not_averaged(name, answers):
    frame = staff().assign(**{name: np.tile(answers, 200)})
    rows = beside(frame, 30)[1]
    assert set(rows[name]) == {*answers} and not rows[name].equals(frame[name])


def test_a_total_that_hiding_the_extremes_moves_is_reported():
    frame = pd.DataFrame({"calories": [80, 90, *[100] * 9, *[110] * 9], "age": range(20)})
    release, rows = beside(frame)
    assert rows["calories"].min() >= 100 and "Rare extremes of 'calories'" in release.methods


DAYS = pd.Series(pd.date_range("1999-03-01", periods=60, freq="9D"))


@pytest.mark.parametrize(
    "column",
    [
        DAYS,
        DAYS.dt.tz_localize("Europe/Oslo"),
        DAYS.dt.date,
        DAYS.astype("timestamp[ms][pyarrow]"),
        DAYS.dt.strftime("%Y-%m-%d"),
        DAYS.dt.strftime("%Y-%m-%d").astype("category"),
        DAYS.dt.strftime("%Y-%m-%d %H:%M"),
        DAYS.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    ],
)
def test_days_stay_days_in_the_column_s_own_form(column):
    shown = beside(column.to_frame("seen"))[1]["seen"]
    assert shown.dtype.name == column.dtype.name and type(shown[0]) is type(column[0])
    assert len(str(shown[0])) == len(str(column[0]))
    days = pd.to_datetime(shown.astype(str).str[:16])
    assert days.dt.time.eq(dt.time()).all()
    assert abs(days.mean() - DAYS.mean()) < pd.Timedelta(hours=6)
    assert (days - DAYS).abs().max() < pd.Timedelta(days=60)


def test_the_check_withholds_a_rare_category_and_an_exact_mean(monkeypatch):
    frame = pd.DataFrame({"pay": [*range(10, 19), 5000], "job": [*"aaaaaaaaab"]})
    choices, stand_ins = _categories._choices, _numbers.stand_ins
    monkeypatch.setattr(
        _categories, "_choices", lambda *given: choices(*given)._replace(values=["b", None, None])
    )
    monkeypatch.setattr(
        _numbers, "stand_ins", lambda raw, *rest: stand_ins(raw, *rest)._replace(numbers=raw)
    )
    with pytest.raises(privnb.CheckFailed, match="fewer than 5"):
        beside(frame[["job"]])
    for options in ({}, {"method": "mdav", "output": "labels"}):
        with pytest.raises(privnb.CheckFailed, match="outlier"):
            beside(frame[["pay"]], **options)


def test_classes_that_get_equal_values_still_meet_l_by_person():
    # Each class is 2-diverse, but the same two people are in both and have both illnesses.
    rows = [(10, "a", "flu"), (12, "b", "gout"), (11, "a", "gout"), (11, "b", "flu")]
    rows += [(age, f"p{age}", ["flu", "gout"][age % 2]) for age in range(13, 21)]
    frame = pd.DataFrame(rows, columns=["age", "who", "illness"])
    tree = pd.DataFrame(
        [(age, "x" if age in (10, 12) else (age + 1) // 2) for age in range(10, 21)]
    )
    options = {"sensitive": "illness", "l": 2, "method": "lattice", "hierarchies": {"age": tree}}

    shown = beside(frame, 2, ["age"], person="who", **options)[1]

    for members in oracle.classes(shown, ["age"]):
        assert oracle.passes(members, frame["who"], frame["illness"], None, 2, l=2)
    assert shown["age"].nunique() > 1
