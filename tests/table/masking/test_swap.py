"""Swapping keeps each column's values, and says when it protects nobody."""

import numpy as np
import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def test_swapping_keeps_each_group_s_values_together_and_cuts_other_links(patients):
    moved = ["diagnosis", "cost"]

    release = patients.priv.swap(moved, within="sex", keep=["name", "birth_date"], seed=1)

    assert (
        release.value_counts(["sex", *moved]).to_dict()
        == patients.value_counts(["sex", *moved]).to_dict()
    )
    assert len(release.merge(patients, on=["name", *moved])) < 15
    assert len(release.merge(patients.drop(columns=moved))) == 500


@pytest.mark.parametrize("ranks", [0.01, 0.05, 1.0])
def test_a_rank_partner_is_never_further_than_asked(ranks):
    table = pd.DataFrame({"x": np.arange(410.0) % 200, "side": np.arange(410) // 200})
    table.loc[400:, "x"] = np.nan

    release = table.assign(own=table["x"]).priv.swap("x", within="side", ranks=ranks)

    distance = (release["x"] - release["own"]).abs()
    assert distance.isna().sum() == 10
    assert 1 <= distance.min() <= distance.max() <= ranks * 200
    assert distance.max() > ranks * 60
    assert release.groupby("side")["x"].nunique().tolist() == [200, 200, 0]


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({"within": "name"}, "500 rows had nobody"),
        ({"ranks": 0.001}, "500 rows had nobody"),
        ({"seed": 1}, "undo this swap"),
    ],
)
def test_a_swap_that_protects_nobody_says_so(patients, options, notice):
    with pytest.warns(privnb.PrivnbWarning, match=notice):
        patients.priv.swap("cost", **options)


def test_a_name_that_is_swapped_is_pointed_out(patients):
    with pytest.warns(privnb.PrivnbWarning, match="still likely to name people: 'name'"):
        patients[["name", "age", "sex"]].priv.swap(["name", "age"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.swap([]), "empty"),
        (lambda t: t.priv.swap("age", within="age"), "Choose one"),
        (lambda t: t.priv.swap("name", ranks=0.1), "in an order"),
        (lambda t: t.priv.swap("age", ranks=5), "5% is 0.05"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)
