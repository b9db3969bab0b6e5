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
        (lambda t: t.priv.generalize(["age"]), "dict by column"),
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
