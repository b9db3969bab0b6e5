"""No spelling of a date leaves it where it was, and no code is taken for one."""

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.study.clinic import clinic, paired, release_of

WHOLE = ["%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y", "%Y%j", "%Y-%j", "%Y_%m_%d"]


def with_column(name, spell):
    tables = clinic()
    seen = tables["visits"].pop("seen").dt.normalize()
    tables["visits"][name] = spell(seen)
    return tables


@pytest.mark.parametrize("name", ["visit_date", "v3"])
@pytest.mark.parametrize(
    ("form", "dtype"), [(form, str) for form in WHOLE] + [(form, float) for form in WHOLE[:6]]
)
def test_a_compact_date_is_moved_as_a_plain_one_is(name, form, dtype):
    odd = with_column(name, lambda seen: seen.dt.strftime(form).astype(dtype))
    plain = with_column(name, lambda seen: seen)
    found, expected = (release_of(each).tables["visits"][name] for each in (odd, plain))
    assert found.tolist() == expected.tolist()


def test_nobody_is_born_in_the_future():
    tables = clinic(200)
    expected = release_of(tables).tables["patients"]["birth_date"]
    born = tables["patients"]["birth_date"]
    tables["patients"]["birth_date"] = born.dt.strftime("%y%m%d").astype(int)
    assert release_of(tables).tables["patients"]["birth_date"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("name", "form"),
    [("v3", form) for form in ("%b-%y", "%d %b", "%a, 01 %B", "%B %dth", "%b 01 09:30")]
    + [("visit_date", form) for form in ("%m/%y", "%d.%m.", "%m0101", "01%m%m", "99%m28 09:30")],
)
def test_dates_that_cannot_be_moved_are_refused_with_lines_that_work(name, form):
    tables = with_column(name, lambda seen: seen.dt.strftime(form))
    with pytest.raises(privnb.InputError, match="seems to hold dates") as refusal:
        release_of(tables)
    dropping, keeping = refusal.value.answers
    assert name not in release_of(tables, **dropping).tables["visits"]
    assert name in release_of(tables, **keeping).tables["visits"]


def test_a_count_of_deaths_is_no_date():
    tables = with_column("death", lambda seen: 12_440 + seen.dt.month)
    assert release_of(tables).tables["visits"]["death"].dtype.kind in "if"


CODES = {
    "nested": lambda rng: 110_000 + 100 * rng.integers(1, 9, 160) + rng.integers(1, 12, 160),
    "amounts": lambda rng: rng.choice(rng.integers(100_000, 125_000, 20), 160),
    "scores": lambda rng: [f"{each}/20" for each in rng.integers(1, 12, 160)],
    "words": lambda rng: rng.choice(["Marker 1", "Marker 2", "Decision 1", "Junior 3"], 160),
}


@pytest.mark.parametrize("kind", CODES)
def test_codes_and_amounts_stay_as_they_are(kind):
    tables = clinic()
    tables["visits"]["v3"] = CODES[kind](np.random.default_rng(0))
    release = release_of(tables)
    assert release.columns.set_index("column").loc["v3", "treatment"] in ("code", "measure")
    both = paired(tables, release)
    assert (pd.Series(both["v3"].tolist()) == both["v3_raw"].tolist()).any()
