"""The audit of a study, against counts made by brute force."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.study._audit._audit import audit_schema
from privnb.study._audit._search import count_singled_out, draw_events
from tests.support import check_report


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(0, 200), st.integers(0, 4))
def test_the_search_agrees_with_trying_everyone(seed, count, rows, knows):
    rng = np.random.default_rng(seed)
    classes, people, events = (
        rng.integers(top, size=size) for top, size in ((3, count), (count, rows), (6, rows))
    )
    known = draw_events(people, count, knows, rng)
    histories = [set(events[people == each]) for each in range(count)]

    def is_alone(target, depth):
        facts = {events[at] for at in known[target, :depth] if at >= 0}
        return (
            sum(classes[p] == classes[target] and facts <= histories[p] for p in range(count)) == 1
        )

    for person, drawn in enumerate(known):
        own = np.flatnonzero(people == person)
        assert len(set(drawn) & set(own)) == min(knows, len(own))
    expected = [sum(is_alone(each, depth) for each in range(count)) for depth in range(knows + 1)]
    found, untried = count_singled_out(classes, people, events, known, np.arange(count), 10**9)
    assert (found.tolist(), untried) == (expected, 0)


def test_a_count_that_runs_out_of_work_is_estimated():
    rng = np.random.default_rng(0)
    people, events = np.repeat(np.arange(9000), 6), rng.integers(110, size=54_000)
    arguments = np.zeros(9000, int), people, events, draw_events(people, 9000, 3, rng)
    exact, _ = count_singled_out(*arguments, np.arange(9000), 10**9)
    estimate, untried = count_singled_out(*arguments, np.arange(9000), 1)
    assert untried == 7000
    assert 2000 < exact[3] < 7000
    assert estimate[3] == pytest.approx(exact[3], rel=0.1)


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(1)
    ids = np.array([f"P{100 + each}" for each in range(80)])
    who, visit = np.repeat(np.arange(70), 2), rng.integers(140, size=150)
    return {
        "patients": pd.DataFrame({"patient_id": ids, "sex": rng.choice(["F", "M", None], 80)}),
        "visits": pd.DataFrame(
            {
                "visit_id": [f"V{1000 + each}" for each in range(140)],
                "patient_id": ids[who],
                "town": rng.choice([f"town {letter}" for letter in "abcdefg"], 80)[who],
                "seen": pd.Timestamp("2024-01-01")
                + pd.to_timedelta(rng.integers(70, size=140), "h"),
            }
        ),
        "diagnoses": pd.DataFrame(
            {"visit_id": [f"v{1000 + at}" for at in visit], "code": rng.choice(list("abc"), 150)}
        ),
    }


def test_counts_match_a_join_when_every_event_is_known(tables):
    patients, visits, diagnoses = tables.values()
    traits = patients.merge(visits[["patient_id", "town"]].drop_duplicates(), how="left")
    traits = traits.set_index("patient_id").fillna("")
    made = diagnoses.assign(visit_id=diagnoses["visit_id"].str.upper()).merge(visits)
    events = pd.concat([visits.assign(code="visit"), made])
    events["day"] = events["seen"].dt.date

    def singled_out(columns):
        facts = {
            who: set(map(tuple, events.loc[events["patient_id"] == who, columns].to_numpy()))
            | set(row.items())
            for who, row in traits.iterrows()
        }
        return sum(sum(own <= other for other in facts.values()) == 1 for own in facts.values())

    audit = privnb.Study(tables).audit(knows=50)
    assert audit.traits == ("patients.sex", "visits.town")
    assert audit.by_traits == (~traits.duplicated(keep=False)).sum() > max(audit.by_table.values())
    assert audit.by_events == singled_out(["code"]) > audit.by_traits
    assert audit.by_dated_events == singled_out(["code", "day"]) > audit.by_events
    assert privnb.Study(tables).audit(knows=0).by_dated_events == audit.by_traits


def test_only_people_with_rows_count(tables):
    schema = privnb.Study(tables)._schema
    audit = audit_schema(replace(schema, person_ids=np.append(schema.person_ids, "absent")))
    assert audit.to_dict() == audit_schema(schema).to_dict()


def test_a_link_counts_as_what_it_leads_to():
    users = pd.DataFrame({"user_id": range(1, 7), "club_id": [1, 1, 1, 1, 1, 2]})
    clubs = pd.DataFrame({"club_id": [1, 2], "town": ["Ayr", "Ely"]})
    films = pd.DataFrame({"user_id": [1, 1, 2, 2, 3, 3], "movie_id": [1, 2, 1, 2, 1, 3]})
    audit = privnb.Study({"users": users, "clubs": clubs, "ratings": films}).audit()
    assert (audit.by_traits, audit.by_events) == (1, 2)


def test_the_report_names_identifiers_and_never_calls_histories_anonymous(tmp_path):
    tables = privnb.datasets.hospital(30)
    study = privnb.Study(tables)
    audit = study.audit()
    assert (audit.identifiers, audit.texts) == (
        ("patients.name", "patients.phone"),
        ("visits.note",),
    )
    assert "Histories are not anonymous" in repr(audit)
    check_report(audit, tmp_path, secrets=tables["patients"].iloc[0, :3])
    with pytest.raises(privnb.InputError, match="knows must be a whole number"):
        study.audit(knows=-1)
