"""Saved releases beside each other, and read back as a study."""

import ast
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.study.clinic import KEY, clinic, release_of

EVERYONE = clinic(60)


def extract(start, stop, tables=EVERYONE):
    ids = tables["patients"]["patient_id"][start:stop]
    return {name: table[table["patient_id"].isin(ids)] for name, table in tables.items()}


@pytest.fixture(scope="module")
def first():
    return release_of(extract(0, 40))


@pytest.fixture
def january(first, tmp_path):
    first.save(tmp_path / "january")
    return tmp_path / "january"


def line_in(error):
    return ast.literal_eval(re.search(r"previous=('.*?')", str(error.value))[1])


def test_forgetting_previous_is_refused_with_a_line_that_works(january, tmp_path):
    release_of(extract(0, 50), previous=january).save(tmp_path / "february")
    afresh = release_of(extract(0, 60))
    with pytest.raises(privnb.InputError, match="does not continue") as error:
        afresh.save(tmp_path / "march")
    assert line_in(error) == str(tmp_path / "february")
    release_of(extract(0, 60), previous=line_in(error)).save(tmp_path / "march")
    (tmp_path / "elsewhere").mkdir()
    afresh.save(tmp_path / "elsewhere/march")


def test_one_release_is_not_continued_in_two_ways(first, january, tmp_path):
    release_of(extract(0, 50), previous=january).save(tmp_path / "february")
    with pytest.raises(privnb.InputError, match="already continued") as error:
        release_of(extract(0, 60), previous=january)
    assert line_in(error) == str(tmp_path / "february")
    with pytest.raises(privnb.InputError, match="does not continue"):
        release_of(extract(0, 60), previous=first).save(tmp_path / "march")


def test_what_undoes_nothing_is_saved(january, tmp_path):
    (tmp_path / "broken/about").mkdir(parents=True)
    (tmp_path / "broken/about/release.json").write_text("[1")
    for name in ("february", "february again"):
        release_of(extract(0, 50), previous=january).save(tmp_path / name)
    shuffled = {name: table[::-1] for name, table in extract(0, 40).items()}
    release_of(shuffled).save(tmp_path / "january again")
    release_of(extract(50, 60)).save(tmp_path / "other people")
    release_of(clinic(40, seed=1)).save(tmp_path / "others with the same ids")
    release_of(extract(0, 60), key=KEY + " and more").save(tmp_path / "another key")


@pytest.mark.parametrize("blank", [slice(None), slice(0, 40)])
def test_people_are_not_taken_for_others_for_want_of_births(january, tmp_path, blank):
    patients = EVERYONE["patients"].copy()
    patients.iloc[blank, patients.columns.get_loc("birth_date")] = pd.NaT
    with pytest.raises(privnb.InputError, match="another secret key"):
        release_of(EVERYONE | {"patients": patients}).save(tmp_path / "february")


def test_a_saved_release_reads_back_with_its_roles_and_figures(tmp_path):
    tables = privnb.datasets.hospital(200)
    tables["the/diagnoses"] = tables.pop("diagnoses")
    release = release_of(tables, roles={"visits": {"cost": "code"}}, redact="note")
    release.save(tmp_path / "out")
    with warnings.catch_warnings(action="error", category=privnb.PrivnbWarning):
        study = privnb.Study(tmp_path / "out")
    assert study.roles().loc[("visits", "cost"), "role"] == "code"
    assert study.audit().to_dict() == release.after.to_dict()
    assert "anonymize" not in repr(study.audit())
    assert f"about {release.after.by_events}" in repr(study.audit())
    assert "about" not in repr(study.audit(knows=10_000))


def test_a_table_that_strays_into_a_release_is_audited_too(january):
    tokens = pd.read_csv(january / "patients.csv")["patient_id"]
    heights = pd.DataFrame({"patient_id": tokens, "height": 150.5 + np.arange(40)})
    heights.to_csv(january / "extra.csv", index=False)
    assert privnb.Study(january).audit().by_traits == 40
