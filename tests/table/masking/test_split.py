"""A split gives an attacker at most one chance in l."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table._masking import _split

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

quick = settings(max_examples=40, deadline=None, derandomize=True)


@quick
@given(st.lists(st.sampled_from([*"abcdefg", None]), max_size=40).filter(any), st.integers(1, 5))
def test_a_split_gives_at_most_one_chance_in_l_or_names_the_largest_l(values, l):
    table = pd.DataFrame({"row": range(len(values)), "s": values})
    filled = [*filter(None, values)]
    largest = len(filled) // max(map(filled.count, filled))
    if l > largest:
        with pytest.raises(privnb.Infeasible, match=f"Use l={largest}"):
            table.priv.split("s", l, keep="row")
        return

    rows, counts = table.priv.split("s", l, keep="row")

    truth = rows.merge(table).fillna("none").value_counts(["group", "s"])
    assert list(rows) == ["row", "group"]
    assert counts.fillna("none").set_index(["group", "s"])["count"].to_dict() == truth.to_dict()
    secrets = rows.merge(table).dropna().value_counts(["group", "s"])
    assert (secrets * l <= secrets.groupby("group").transform("sum")).all()
    assert set(secrets.index.get_level_values("group")) == set(rows["group"])


@pytest.mark.parametrize("other", [None, "", "hiv ", "N/A"])
def test_a_blank_or_another_spelling_is_no_second_value(other):
    table = pd.DataFrame({"age": [30, 41, 52, 63], "illness": ["HIV", other] * 2})

    with pytest.raises(privnb.Infeasible, match="Use l=1"):
        table.priv.split("illness", 2)


def test_the_order_of_a_split_s_rows_does_not_pair_them_with_values():
    table = pd.DataFrame({"row": range(2_000), "s": np.arange(2_000) // 1_000})

    rows, counts = table.priv.split("s", 2, keep="row", seed=0)

    paired = rows.sort_values("group", kind="stable")["row"].to_numpy() // 1_000
    assert 0.4 < (paired == counts["s"]).mean() < 0.6


def test_a_split_drops_names_and_keeps_exact_quasi_identifiers(patients):
    with pytest.warns(privnb.PrivnbWarning, match="Dropped.*'name'"):
        rows = patients.priv.split("diagnosis", 3)[0]

    assert set(patients) - set(rows) == {"name", "diagnosis"}


@pytest.mark.parametrize("place", [lambda t: t, lambda t: t.set_index("cust_no")])
def test_a_split_finds_and_refuses_people_with_several_rows(patients, place):
    twice = place(pd.concat([patients.drop(columns="name").assign(cust_no=range(500))] * 2))

    with pytest.raises(privnb.InputError, match=r"'cust_no'.*several rows"):
        twice.priv.split("diagnosis", 3)
    assert len(twice.priv.split("diagnosis", 3, person=False)[0]) == 1_000


def test_a_faulty_split_is_withheld(patients, monkeypatch):
    monkeypatch.setattr(_split, "_deal_into_groups", lambda codes, *_: np.arange(len(codes)) // 4)

    with pytest.raises(privnb.CheckFailed):
        patients.priv.split("diagnosis", 4)


def test_a_split_minds_repeats_of_an_identifier_that_is_kept():
    visits = pd.DataFrame({"email": ["a@x.org", "b@x.org"] * 2, "illness": [*"abac"]})

    with pytest.raises(privnb.InputError, match=r"'email'.*several rows"):
        visits.priv.split("illness", 2, keep="email")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.split(["age", "sex"], 2), "one column"),
        (lambda t: t.priv.split("age", 2, keep="age"), "out of keep"),
        (lambda t: t.assign(group=1).priv.split("age", 2), "Rename"),
        (lambda t: t[["name", "age"]].priv.split("age", 2), "No column is left"),
        (lambda t: t.assign(age=None).priv.split("age", 2), "blank in every row"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)
