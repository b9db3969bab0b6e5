"""To be in a table that holds no event is a trait. To have events is history."""

import numpy as np
import pandas as pd
import pytest

from tests.study.clinic import K, clinic, release_of, study_of

REGISTERS = ("deaths", "register", "homes")


def with_registers(people, seed, most=7):
    rng, tables = np.random.default_rng(seed), clinic(people, seed, visits=2)

    def some():
        ids = rng.permutation(tables["patients"]["patient_id"].to_numpy(object))
        count = rng.integers(1, most)
        return pd.DataFrame({"patient_id": ids[count:] if rng.random() < 0.3 else ids[:count]})

    deaths, homes = some(), some()
    days = pd.to_timedelta(rng.integers(300, size=len(deaths)), "D")
    tables["deaths"] = deaths.assign(death_date=pd.Timestamp("2025-01-01") + days)
    tables["register"] = some()
    tables["homes"] = homes.assign(region=rng.choice(["north", "south"], len(homes)))
    return tables


def known_of_each(release, registers=REGISTERS):
    """Each person's labels, and the registers that they are in."""
    ids = pd.concat([table["patient_id"] for table in release.tables.values()]).drop_duplicates()
    known = ids.to_frame()
    for name in release.tables.keys() & {"patients", *registers}:
        known = known.merge(release.tables[name].assign(**{name: 1}), "left", "patient_id")
    return known.set_index("patient_id").astype("string").fillna("")


@pytest.mark.parametrize("seed", range(3))
def test_no_register_narrows_a_class_in_one_release_or_over_two(seed):
    first = release_of(with_registers(24, seed))
    later = with_registers(30, seed + 10)
    later["patients"] = pd.concat([clinic(24, seed)["patients"], later["patients"][24:]])
    second = release_of(later, previous=first)

    for release in (first, second):
        assert known_of_each(release).value_counts().min() == release.after.k >= K
    both = known_of_each(first).join(known_of_each(second).add_suffix(" later"), how="outer")
    assert both.fillna("away").value_counts().min() >= K


def test_too_few_deaths_are_left_out_and_enough_are_kept():
    tables = clinic(20)
    ids = tables["patients"]["patient_id"]
    deaths = pd.DataFrame({"patient_id": ids[:K], "death_date": pd.Timestamp("2025-03-04")})
    assert len(release_of(tables | {"deaths": deaths}).tables["deaths"]) == K

    release = release_of(tables | {"deaths": deaths[1:]})
    assert (release.people, len(release.tables["deaths"])) == (20, 0)
    assert any("Left 2 people out of 'deaths'" in notice for notice in release.notices)


def test_the_audit_counts_who_is_in_a_register():
    tables = clinic(20)
    tables["patients"] = tables["patients"][["patient_id"]].assign(sex=["F", "M"] * 10)
    assert study_of(tables).audit().by_traits == 0
    tables["register"] = tables["patients"][["patient_id"]][:1]
    assert study_of(tables).audit().by_traits == 1


def test_people_with_no_event_cost_the_others_no_event_and_the_audit_agrees():
    tables = clinic(20)
    visits = tables["visits"].assign(ethnicity=np.repeat(["a", "b"] * 10, 4))[8:]
    release = release_of(tables | {"visits": visits})
    assert len(release.tables["visits"]) == len(visits)
    assert release.after.k >= K


def test_a_class_does_not_count_on_someone_whose_only_row_is_left_out():
    tables = clinic(20)
    tables["patients"] = tables["patients"][K:]  # who then have visits alone, or a home alone
    tables["visits"] = tables["visits"][4:]
    tables["homes"] = pd.DataFrame({"patient_id": [f"P{n:05}" for n in (0, *range(K, 20))]})
    release = release_of(tables, person="patient_id")
    assert len(known_of_each(release)) == release.people == 20 - K


def test_a_site_that_people_come_to_share_next_month_adds_nothing_to_their_traits():
    tables = clinic(24)
    tables["sites"] = pd.DataFrame({"site_id": ["S0", "S1"], "town": ["Ayr", "Rye"]})
    tables["patients"]["site_id"] = ["S0", "S1", *[None] * 22]
    first = release_of(tables)
    tables["patients"]["site_id"] = ["S0", "S1"] * 12
    second = release_of(tables, previous=first)
    assert "town" not in second.tables["sites"]
    assert second.people == 24
    assert second.after.k >= K
