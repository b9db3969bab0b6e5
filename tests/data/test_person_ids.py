"""One person, whose id is typed or spelt in two ways, never counts as two."""

import uuid

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb._data._people import person_codes, person_ids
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
    "two texts": (str, "{:03}".format),
    "case and spaces": ("Ann {}".format, " aNN {}\u00a0".format),
    "unicode": ("Zo\u00eb {}".format, "\ufeff\uff3aoe\u0308 {}".format),
}


def visits(first=int, second=str):
    """Two visits by each person, who is the only one of their age."""
    ids = pd.Series([spell(n) for spell in (first, second) for n in range(PEOPLE)], dtype=object)
    return pd.DataFrame({"id": ids, "age": [*range(PEOPLE)] * 2})


def on_dask(df):
    require_module("dask")
    import dask
    import dask.dataframe as dd

    import privnb.dask  # noqa: F401

    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(df, npartitions=4).persist()


def counted(df):
    """At this eps, the noise is all but surely 0."""
    return df.priv.laplace(1000, "count", person="id", max_rows=1)["estimate"].item()


PLACES = {"pandas": lambda df: df, "dask": on_dask}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_audits_and_private_answers_count_two_spellings_once(place, dtype, spelling):
    df = PLACES[place](visits(*SPELLINGS[spelling]).astype({"id": dtype}))
    report = df.priv.audit(["age"], person="id")
    assert (report.people, report.k, counted(df)) == (PEOPLE, 1, PEOPLE)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_crowd_of_one_person_twice_is_never_released(spelling):
    df = visits(*SPELLINGS[spelling]).assign(ill=["a"] * PEOPLE + ["b"] * PEOPLE)
    assert df.priv.kanon(2, "age", person="id")["age"].value_counts().min() >= 4
    assert privnb.table.linkage_attack(df, df, "age", person="id").fewest_candidates == 1
    with pytest.raises(privnb.Infeasible, match="has 1 person"):
        df.priv.suppress(k=2, qi=["age"], person="id")
    with pytest.raises(InputError, match="several rows"):
        df.priv.split("ill", l=2, person="id")


@pytest.mark.parametrize("other", ["A{}".format, "{}.5".format, "{}e1".format, "-1{}".format])
def test_other_ids_stay_other_people(other):
    df = visits(int, other)
    assert df.priv.audit(["age"], person="id").k == 2
    assert counted(df) == 2 * PEOPLE


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_author_has_one_allowance(spelling):
    ids = visits(*SPELLINGS[spelling])["id"].tolist()
    authors = _authors(ids, ids, len(ids)).tolist()
    assert authors[:PEOPLE] == authors[PEOPLE:] and len({*authors}) == PEOPLE


@settings(max_examples=100)
@given(
    st.lists(
        st.none()
        | st.sampled_from(["NA", "None", "nan"])
        | st.text("aA07.+- \n\u00c5\0", max_size=3)
    )
)
def test_arrow_text_gives_the_people_that_python_text_gives(cells):
    arrow, plain = (pd.Series(cells, dtype=dtype) for dtype in ("string[pyarrow]", object))
    assert person_ids(arrow).tolist() == person_ids(plain).tolist()
    assert person_codes(arrow).tolist() == person_codes(plain).tolist()
