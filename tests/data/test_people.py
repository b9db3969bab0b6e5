"""One person, whose id is typed or spelt in two ways, never counts as two."""

import uuid

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb._data._people import person_codes, person_ids
from privnb.errors import InputError
from privnb.memorization._ngram import _encode_authors
from tests.support import require_module, shared_file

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


def count_of(df):
    """At this eps, the noise is all but surely 0."""
    return df.priv.laplace(1000, "count", person="id", max_rows=1)["estimate"].item()


PLACES = {"pandas": lambda df: df, "dask": on_dask}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_audits_and_private_answers_count_two_spellings_once(place, dtype, spelling):
    df = PLACES[place](visits(*SPELLINGS[spelling]).astype({"id": dtype}))
    report = df.priv.audit(["age"], person="id")
    assert (report.people, report.k, count_of(df)) == (PEOPLE, 1, PEOPLE)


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
    assert count_of(df) == 2 * PEOPLE


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_author_has_one_allowance(spelling):
    ids = visits(*SPELLINGS[spelling])["id"].tolist()
    authors = _encode_authors(ids, ids, len(ids)).tolist()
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


LONG_IDS = [123_456_789_012_345_678 + 7_654_321_987_654_321 * n for n in range(PEOPLE)]
ROUNDED = {
    "shown": [f"{n:.5E}" for n in LONG_IDS],
    "decimal comma": [f"{n:.5E}".replace(".", ",") for n in LONG_IDS],
    "shown, then read": [float(f"{n // 10**5:.5E}") for n in LONG_IDS],
    "fifteen digits": [n // 1000 * 1000 for n in LONG_IDS],
    "one among whole ids": ["1.23457E+11", *(f"{n}X" for n in range(PEOPLE - 1))],
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("dtype", [None, object, "category", "string"])
@pytest.mark.parametrize("rounding", ROUNDED)
def test_ids_that_a_spreadsheet_rounded_are_refused(place, dtype, rounding):
    ids = pd.Series(ROUNDED[rounding] * 2)
    df = visits().assign(id=ids.astype(dtype or ids.dtype))
    with pytest.raises(InputError, match="lost their last digits"):
        PLACES[place](df).priv.audit(["age"], person="id")


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series(LONG_IDS),
        pd.Series(LONG_IDS).astype(str),
        pd.Series([n * 10**40 + 1 for n in LONG_IDS], dtype=object),
        *(
            pd.Series([10**12 + n for n in range(PEOPLE)]).astype(dtype)
            for dtype in ("Float64", "Sparse[float]", "double[pyarrow]", "Int64")
        ),
    ],
)
def test_long_ids_that_are_whole_are_taken(ids):
    df = visits().assign(id=pd.concat([ids, ids], ignore_index=True))
    assert df.priv.audit(["age"], person="id").people == PEOPLE


def test_a_file_with_rounded_ids_is_refused():
    df = privnb.read(shared_file("data/files/rounded_ids.csv"))
    with pytest.raises(InputError, match="lost their last digits"):
        df.priv.audit(person="身份证号")


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("rounding", ROUNDED)
def test_private_answers_refuse_ids_that_were_rounded_in_the_file(tmp_path, rounding):
    pd.DataFrame({"patient_id": ROUNDED[rounding], "x": 1}).to_csv(tmp_path / "a.csv", index=False)
    df = privnb.read(tmp_path / "a.csv")
    for table in (df, df.set_index("patient_id")):
        with pytest.raises(InputError, match="lost their last digits"):
            table.priv.laplace(1.0, "people")
    assert df.assign(patient_id=LONG_IDS).priv.laplace(1.0, "people").person == "patient_id"
