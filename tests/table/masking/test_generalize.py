"""Every generalised label covers the value that it replaced."""

import datetime as dt
import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table import hierarchy, linkage_attack

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

quick = settings(max_examples=40, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    ("value", "width", "label"),
    [
        (39, 10, "[30, 39]"),
        (-1.0, 10, "[-10, -1]"),
        (0.3, 0.1, "[0.3, 0.4]"),
        (2**60 + 1, 2, f"[{2**60}, {2**60 + 1}]"),
        (np.inf, 5, "inf"),
        (decimal.Decimal("2.5"), 2, "[2, 4]"),
        (dt.date(1969, 2, 3), "decade", "[1960-01-01, 1969-12-31]"),
        (pd.Timestamp("2024-02-03"), "month", "[2024-02-01, 2024-02-29]"),
        (pd.Timestamp("2024-05-03"), "day", "2024-05-03"),
        (np.datetime64("2024-05-03T10:00:00"), "quarter", "[2024-04-01, 2024-06-30T23:59:59]"),
    ],
)
def test_widths_give_aligned_labels_and_leave_missing_alone(value, width, label):
    table = pd.DataFrame({"x": pd.Series([value], dtype=getattr(value, "dtype", object))})

    release = table.reindex([0, 1]).priv.generalize(widths={"x": width})

    assert release["x"].dropna().tolist() == [label]


def assert_each_label_covers_its_own_value(column, **settings):
    table = pd.DataFrame({"x": column, "row": range(len(column))})
    options = {name: {"x": value} for name, value in settings.items()}
    release = table.priv.generalize(**options, keep="row")
    assert linkage_attack(release, table, ["x", "row"]).singled_out == len(table)


@quick
@given(st.lists(st.floats(-1e6, 1e6) | st.none(), min_size=1), st.sampled_from([0.1, 0.7, 3, 1e4]))
def test_an_interval_always_covers_its_number(numbers, width):
    assert_each_label_covers_its_own_value(pd.Series(numbers, dtype=float), widths=width)


@pytest.mark.parametrize("zone", [None, "America/Sao_Paulo", "America/Havana"])
@pytest.mark.parametrize("width", ["day", "year"])
def test_a_period_covers_its_moments_even_where_clocks_change_at_midnight(zone, width):
    moments = pd.date_range("2017-10-10", "2018-03-15", freq="170min", tz=zone)
    assert_each_label_covers_its_own_value(moments, widths=width)


@quick
@given(
    st.lists(st.integers(-30, 30) | st.none(), min_size=1),
    st.sampled_from([1, 0.5]),
    st.sampled_from([{"widths": 7}, {"widths": 0.3}, {"breaks": [-20, 0.5, 3, 25]}]),
    st.sampled_from([{}, {"top": 3}, {"bottom": -2.5}, {"bottom": 0, "top": 1}, {"top": 9.5}]),
)
def test_bands_with_open_ends_cover_their_numbers_in_order(numbers, scale, bands, ends):
    column = pd.Series(numbers, dtype=float) * scale
    assert_each_label_covers_its_own_value(column, **bands, **ends)

    table = pd.DataFrame({"x": column, "raw": column})
    release = table.priv.generalize("x", **bands, **ends, keep="raw").dropna()
    if len(release):
        assert release.sort_values("raw")["x"].cat.codes.is_monotonic_increasing


@pytest.mark.parametrize(
    ("rules", "labels"),
    [
        ({"breaks": [18, 65]}, ["<= 17", "[18, 64]", ">= 65"]),
        ({"breaks": [np.inf, 64.5, 18, 18, -np.inf]}, ["<= 17", "[18, 64]", ">= 65"]),
        ({"breaks": [5, 18, 100], "top": 65}, ["<= 4", "[5, 17]", "[18, 64]", ">= 65"]),
        ({"widths": 50, "bottom": 17, "top": 65}, ["<= 17", "[18, 49]", "[50, 64]", ">= 65"]),
        ({"breaks": [18], "merge": {None: [0, 17]}}, [">= 18"]),
    ],
)
def test_bands_are_ordered_categories_that_lose_no_value(rules, labels):
    table = pd.DataFrame({"age": [101, 65, 64, 18, 17, 0]})

    ages = table.priv.generalize("age", **rules)["age"]

    assert ages.cat.ordered and list(ages.cat.categories) == labels
    assert ages.isna().sum() == 2 * ("merge" in rules)


@pytest.mark.parametrize("form", [pd.to_datetime, list, lambda days: pd.to_datetime(days).date])
def test_dates_break_at_a_day_or_a_year(form):
    table = pd.DataFrame({"born": form(["1949-12-31", "1950-01-01", "2000-06-01"])})

    born = table.priv.generalize(breaks={"born": [1950, "2000-06-01"]})["born"]

    assert list(born.sort_values()) == [
        "<= 1949-12-31",
        "[1950-01-01, 2000-05-31]",
        ">= 2000-06-01",
    ]


def test_breaks_cover_moments_in_a_time_zone():
    moments = pd.date_range("2017-10-14", "2017-10-16", freq="170min", tz="America/Sao_Paulo")
    assert_each_label_covers_its_own_value(moments, breaks=["2017-10-15"], top="2017-10-15T18:00Z")


def test_bands_keep_their_order_through_other_methods(patients):
    banded = patients[["age", "income"]].priv.generalize({"income": 1}, breaks={"age": [5, 25, 60]})
    blanked = banded.priv.suppress("age", where=banded.index < 9).priv.pram("age")

    release = blanked.priv.swap("income").priv.suppress(k=2, qi="age", keep="income")

    assert release.dtypes.to_dict() == banded.dtypes.to_dict()
    assert release["age"].cat.ordered and release["income"].cat.ordered


def test_level_zero_keeps_the_type(patients):
    assert patients.priv.generalize({"age": 0})["age"].dtype == patients["age"].dtype


@pytest.mark.parametrize("keep", [0, 3, 9])
def test_a_prefix_covers_its_code(keep):
    assert_each_label_covers_its_own_value(["02139", "021", "0", "{a}", None], prefixes=keep)


def test_levels_follow_the_hierarchy_built_or_given(patients):
    built = hierarchy(patients["age"]).set_index("level0")["level2"]
    sexes = pd.DataFrame([["F", "person"], ["M", "person"]])

    release = patients.assign(raw=patients["age"]).priv.generalize(
        {"age": 2, "sex": 1, "occupation": 0}, hierarchies={"sex": sexes}
    )

    assert release["age"].tolist() == built[release["raw"]].tolist()
    assert set(release["sex"]) == {"person"}
    assert sorted(release["occupation"]) == sorted(patients["occupation"])


def test_generalised_levels_hide_a_value_that_one_person_has_on_many_rows():
    jobs = ["spy"] * 9 + ["cook", "vet", "clerk"] * 6
    visits = pd.DataFrame({"patient_id": [0] * 9 + [*range(1, 19)], "job": jobs})

    assert not visits.priv.generalize({"job": 1})["job"].str.contains("spy").any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.generalize(), "Say what"),
        (lambda t: t.priv.generalize(["age"]), "how to generalise 'age'"),
        (lambda t: t.priv.generalize(widths=10), "dict by column"),
        (lambda t: t.priv.generalize("age", breaks=5), "where its bands start"),
        (lambda t: t.priv.generalize("age", breaks=[1, np.nan]), "takes numbers"),
        (lambda t: t.priv.generalize("birth_date", breaks=["1/2/1990"]), "takes dates"),
        (lambda t: t.priv.generalize("age", breaks=[5], widths=5), "Choose one"),
        (lambda t: t.priv.generalize({"age": 1}, top={"age": 5}), "Band it"),
        (lambda t: t.priv.generalize({"sex": 9}), "Use 0 to 1"),
        (lambda t: t.priv.generalize({"age": 1}, widths={"age": 5}), "Choose one"),
        (lambda t: t.priv.generalize(widths={"name": 5}), "numbers or dates"),
        (lambda t: t.priv.generalize(widths={"age": 0}), "above 0"),
        (lambda t: t.priv.generalize(widths={"age": 1e-300}), "too fine"),
        (lambda t: t.priv.generalize(widths={"birth_date": 5}), "'month'"),
        (lambda t: t.priv.generalize(widths={"age": 5}, hierarchies={"age": t}), "Give its level"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)
