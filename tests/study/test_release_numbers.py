"""Columns that an analysis needs as they are: quantities, scores, outcomes and a trial's arms."""

import ast
import re

import numpy as np
import pytest

from tests.study.clinic import clinic, paired, release_of, study_of


@pytest.mark.parametrize("form", ["{} kg", "{}mg", "{},5 mmol/L", "${},250.00", "{} %"])
def test_numbers_keep_their_units_and_rare_words_do_not_stay(form):
    tables = clinic()
    cells = [form.format(each) for each in np.random.default_rng(0).integers(3, 200, 160)]
    tables["visits"]["x"] = ["refused", *cells[1:]]
    both = paired(tables, release_of(tables))
    assert both.loc[both["x"] != both["x_raw"], "x_raw"].tolist() == ["refused"]


def test_days_to_the_end_of_the_study_are_dropped_with_a_unit_too():
    tables = clinic()
    seen = tables["visits"]["seen"].dt.normalize()
    tables["visits"]["left"] = (seen.max() - seen).dt.days.astype(str) + " days"
    assert "left" not in release_of(tables).tables["visits"]


@pytest.mark.parametrize("seed", range(3))
def test_a_score_with_gaps_is_a_measure_and_scattered_numbers_are_codes(seed):
    rng, tables = np.random.default_rng(seed), clinic(300, visits=10)
    scale = 300 + np.cumsum(rng.integers(3, 9, 61))
    tables["visits"]["x"] = scale[np.rint(rng.normal(30, 9, 3000)).clip(0, 60).astype(int)]
    weights = 1 / np.arange(3, 63)
    tables["visits"]["y"] = rng.choice(rng.choice(900, 60, False), 3000, p=weights / weights.sum())
    assert study_of(tables).roles().loc["visits", "role"][["x", "y"]].tolist() == [
        "measure",
        "code",
    ]


def test_the_line_in_the_report_keeps_arms_and_outcomes_and_nothing_else():
    rng, tables = np.random.default_rng(0), clinic()
    tables["patients"] = tables["patients"].assign(
        arm=rng.choice(["drug", "placebo"], 40),
        died=rng.integers(2, size=40),
        survival_days=rng.integers(10, 900, 40),
        eth=rng.choice(list("abc"), 40),
    )
    line = re.search(r"roles=(\{.*?\}\})", " ".join(release_of(tables).notices))[1]
    roles = ast.literal_eval(line)
    assert roles["visits"] == {"fee": "measure"}  # what was given before is not lost
    kept = ["arm", "died", "survival_days"]
    assert list(roles["patients"]) == kept
    release = release_of(tables, roles=roles)
    raw, shown = (each["patients"][kept].to_numpy().tolist() for each in (tables, release.tables))
    assert sorted(raw) == sorted(shown)
    assert "'eth': " not in " ".join(release.notices)


@pytest.mark.parametrize("name", ["follow_up", "assessments"])
def test_one_follow_up_a_person_is_an_event(name):
    tables = clinic(visits=1)
    later = tables["visits"][["patient_id", "seen"]].assign(score=np.arange(40) * 1.5)
    roles = study_of({"patients": tables["patients"], name: later}).roles()
    assert roles.loc[name, "role"].tolist() == ["key", "date", "measure"]
