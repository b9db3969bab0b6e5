"""Suppression blanks what it is told to, and with k leaves only classes of k."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._masking import _suppress

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def test_suppression_keeps_exactly_the_classes_of_k(patients):
    qi = ["sex", "postal_code"]
    in_large_classes = patients[patients.groupby(qi)["name"].transform("size") >= 5]

    with pytest.warns(
        privnb.PrivnbWarning, match=f"Left out {500 - len(in_large_classes)} of 500 rows"
    ):
        release = patients.priv.suppress(k=5, qi=qi, keep="birth_date")

    assert "name" not in release
    assert sorted(release["birth_date"]) == sorted(in_large_classes["birth_date"])


def test_a_lone_blank_or_missing_value_is_a_class_of_one_and_no_wildcard():
    table = pd.DataFrame({"job": ["cook", "cook", "spy", None], "age": [30, 30, 97, 30]})

    for name, left in (("job", ["cook"] * 2), ("age", [30] * 3)):
        release = table[[name]].priv.suppress(name, where=table["age"] > 90, k=2)
        assert release[name].tolist() == left


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    ("column", "dtype"),
    [
        (pd.Series([3, 4]), "float64"),
        (pd.Series([3, 2**60 + 1]), "Int64"),
        (pd.Series([True, False]), "boolean"),
        (pd.Series([3, 4], dtype="Int8"), None),
        (pd.Series([3, 4], dtype="float32"), None),
        (pd.Series([3, 4], dtype="int64[pyarrow]"), None),
        (pd.Series([3, 4], dtype="timedelta64[s]"), None),
        (pd.Series(pd.date_range("2020", periods=2, tz="Asia/Tokyo")), None),
        (pd.Series(pd.date_range("2020", periods=2).date), None),
        (pd.Series(pd.Categorical(["low", "high"], ["low", "high"], ordered=True)), "category"),
    ],
)
def test_a_blank_turns_no_column_into_text(column, dtype, rows):
    table = pd.DataFrame({"x": column})

    blanked = table.priv.suppress("x", where=np.arange(2) < rows, keep="x")["x"]

    assert blanked.dtype == (dtype or column.dtype)
    assert blanked.dropna().tolist() == column.tolist()[rows:]


def test_suppression_counts_people_and_refuses_a_fingerprint():
    visits = pd.DataFrame({"who": [*"aaabcbc"], "age": [91, 91, 91, 30, 30, 31, 31]})

    assert sorted(visits.priv.suppress(k=2, person="who")["age"]) == [30, 30, 31, 31]
    with pytest.raises(privnb.InputError, match="out of keep"):
        visits.priv.suppress(k=2, person="who", keep="who")
    with pytest.raises(privnb.Infeasible, match="Use k=2"):
        visits.priv.suppress(k=3, person="who")


def test_a_faulty_suppression_is_withheld(patients, monkeypatch):
    monkeypatch.setattr(_suppress, "_rows_in_classes_of_k", lambda table, *_: np.arange(len(table)))

    with pytest.raises(privnb.CheckFailed):
        patients.priv.suppress(k=2, qi="birth_date")


def test_suppression_names_the_columns_whose_groups_lost_most_and_no_value():
    table = pd.DataFrame(
        {
            "town": ["Bigton"] * 20 + ["Smallby"] * 8,
            "job": ["cook"] * 23 + ["vet", "vet", "spy", "poet", "poet"],
            "sex": "F",
            "note": "x",
        }
    )

    with pytest.warns(privnb.PrivnbWarning) as caught:
        table.priv.suppress("note", k=3, qi=["town", "job", "sex"])

    (message,) = (str(each.message) for each in caught)
    assert "group of 'town' lost 62" in message and "of 'sex' lost 1" in message
    assert not any(word in message for word in ("Smallby", "spy", "'job'", "'note'"))


def test_members_of_a_class_cannot_be_told_apart_by_their_spelling():
    table = pd.DataFrame(
        {"size": pd.Series([1, 1.0, None, np.nan], dtype=object), "zero": [0.0, -0.0, 0.0, 0.0]}
    )

    release = table.priv.suppress(k=2, qi=["size", "zero"])

    assert release.map(repr).value_counts().tolist() == [2, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.priv.suppress(), "Say what"),
        (lambda t: t.priv.suppress("age", qi="sex"), "Give k"),
        (lambda t: t.priv.suppress(where=t["age"] > 1, k=2), "Name the columns"),
        (lambda t: t.priv.suppress("age", where=t["name"]), "True or False"),
        (lambda t: t.priv.suppress("age", where=t["age"][::-1] > 1), "another index"),
        (lambda t: t[["name"]].priv.suppress("name", where=t["age"] > 90), "No column is left"),
    ],
)
def test_bad_input_is_refused(patients, call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(patients)
