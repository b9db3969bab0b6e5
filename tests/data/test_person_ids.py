"""One person, whose id is a number in one file and text in another, never counts as two."""

import uuid

import pandas as pd
import pytest

import privnb
from privnb.errors import InputError
from privnb.memorization._ngram import _authors
from tests.support import require_module

PEOPLE = 20
SPELLINGS = {
    "integer": (int, str),
    "float": (float, str),
    "uuid": (lambda n: uuid.UUID(int=n), lambda n: str(uuid.UUID(int=n))),
    "padded": (int, "{:03}".format),
    "decimal point": (int, "{:.1f}".format),
}
EXACT = ["integer", "float", "uuid"]


def visits(first=int, second=str):
    """Two visits by each person, who is the only one of their age."""
    ids = pd.Series([spell(n) for spell in (first, second) for n in range(PEOPLE)], dtype=object)
    return pd.DataFrame({"id": ids, "age": [*range(PEOPLE)] * 2, "ill": ["a", "b"] * PEOPLE})


def on_dask(df):
    require_module("dask")
    import dask
    import dask.dataframe as dd

    import privnb.dask  # noqa: F401

    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(df, npartitions=4).persist()


def traces(df):
    times = pd.date_range("2024-03-01", periods=len(df), freq="min")
    return pd.DataFrame({"user": df["id"], "time": times, "lat": 40.7, "lon": -74.0})


def counted(df):
    """At this eps, the noise is all but surely 0."""
    return df.priv.laplace(1000, "count", person="id")["estimate"].item()


CALLS = {
    "audit": lambda df: df.priv.audit(qi=["age"], person="id"),
    "kanon": lambda df: df.priv.kanon(2, qi=["age"], person="id"),
    "suppress": lambda df: df.priv.suppress(k=2, qi=["age"], person="id"),
    "split": lambda df: df.priv.split("ill", l=2, person="id"),
    "linkage": lambda df: privnb.table.linkage_attack(df, df, on=["age"], person="id"),
    "traces": lambda df: privnb.trajectory.kanon(traces(df), 2),
    "dask": lambda df: on_dask(df).priv.kanon(2, qi=["age"], person="id"),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_crowd_of_one_person_twice_is_refused(call, dtype, spelling):
    with pytest.raises(InputError, match="one person would count as two"):
        CALLS[call](visits(*SPELLINGS[spelling]).astype({"id": dtype}))


def test_numbers_beside_other_peoples_text_are_accepted():
    df = visits(int, "A{}".format)
    assert CALLS["audit"](df).k == 2
    assert counted(df) == 2 * PEOPLE


@pytest.mark.parametrize("place", [lambda df: df, on_dask], ids=["pandas", "dask"])
@pytest.mark.parametrize("spelling", EXACT)
def test_private_answers_bound_both_spellings_together(place, spelling):
    assert counted(place(visits(*SPELLINGS[spelling]))) == PEOPLE


@pytest.mark.parametrize("dtype", [object, "string"])
def test_different_texts_stay_different_people(dtype):
    assert counted(visits(str, "{:03}".format).astype({"id": dtype})) == 2 * PEOPLE


@pytest.mark.parametrize("spelling", EXACT)
def test_an_author_has_one_allowance(spelling):
    ids = visits(*SPELLINGS[spelling])["id"].tolist()
    assert _authors(ids, ids, len(ids)).tolist() == [*range(PEOPLE)] * 2
