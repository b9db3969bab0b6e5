"""Roles that one column's values cannot settle, judged by what the release then shows."""

import numpy as np
import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
KEY = "a test's key, which protects nobody"
N = 60
IDS = 1 + np.arange(N)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def days(rng, size, start="2021-01-01", span=900):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(span, size=size), "D")


def patients(rng, **more):
    born, sex = days(rng, N, "1940-01-01", 20_000), rng.choice(["F", "M"], N)
    return pd.DataFrame({"patient_id": IDS, "dob": born, "sex": sex, **more})


def log(rng, size=600):
    return pd.DataFrame({"patient_id": rng.choice(IDS, size), "day": days(rng, size)})


def roles_of(tables, table="events"):
    return privnb.Study(tables).roles().loc[table, "role"].to_dict()


@pytest.mark.parametrize(
    ("table", "first", "second"),
    [("operations", "a", "b"), ("t2", "a", "b"), ("t2", "Aufnahme", "Entlassung")],
)
def test_one_event_a_person_keeps_its_intervals(rng, table, first, second):
    enrolled, wait, stay = days(rng, N), rng.integers(400, 900, N), rng.integers(1, 20, N)
    start = enrolled + pd.to_timedelta(wait, "D")
    once = {"patient_id": IDS, first: start, second: start + pd.to_timedelta(stay, "D")}
    study = privnb.Study({"patients": patients(rng, enrolled=enrolled), table: pd.DataFrame(once)})
    tables = study.anonymize(5, KEY).tables
    both = tables["patients"].merge(tables[table])
    waits, stays = (both[first] - both["enrolled"]).dt.days, (both[second] - both[first]).dt.days
    assert sorted(zip(waits, stays, strict=True)) == sorted(zip(wait, stay, strict=True))
    assert study.audit().events == 2 * N


def test_dates_that_describe_the_person_stay_traits(rng):
    people = patients(rng, start_date=days(rng, N, "1990-01-01", 11_000), x=days(rng, N, "2010"))
    people["cover_start"] = people["dob"] + pd.DateOffset(years=65)
    deaths = pd.DataFrame({"patient_id": IDS[:20], "date": days(rng, 20)})
    extra = pd.DataFrame({"patient_id": IDS, "y": days(rng, N, "2015"), "z": rng.choice(3, N)})
    roles = privnb.Study({"patients": people, "deaths": deaths, "t": extra}).roles()["role"]
    assert set(roles.drop("patient_id", level="column")) == {"trait"}


def test_a_table_of_single_events_has_codes_and_still_has_traits(rng):
    columns = {
        "patient_id": IDS,
        "date": days(rng, N),
        "joint": rng.choice(["hip", "knee"], N),
        "blood": rng.normal(300, 50, N),
        "x": rng.choice(["married", "single"], N),
        "income": rng.normal(3000, 500, N),
    }
    roles = roles_of({"patients": patients(rng), "operations": pd.DataFrame(columns)}, "operations")
    assert " ".join(roles.values()) == "key date code measure trait trait"


def test_a_log_in_which_few_people_return_keeps_its_results(rng):
    who = np.append(np.arange(N), np.arange(4))
    tests = patients(rng).iloc[who].assign(day=days(rng, N + 4), level=rng.normal(size=N + 4))
    tests["result"] = np.where(who % 9 == 8, "positive", "negative")
    assert " ".join(roles_of(tests).values()) == "key trait trait date measure code"


@pytest.mark.parametrize("name", ["surgeon", "rn", "staff_code", "Bearbeiter", "entered"])
@pytest.mark.parametrize("ids", [["A10", "B22", "C31"], ["JMS", "PB", "AKL"], [101, 205, 317]])
def test_staff_ids_are_keys(rng, name, ids):
    events = log(rng).assign(**{name: rng.choice(ids, 600)}, doctor=rng.integers(4, size=600))
    events["dx"] = rng.choice(["E11", "I10", "J45"], 600)
    roles = roles_of(events)
    assert (roles[name], roles["doctor"], roles["dx"]) == ("key", "code", "code")


def test_clock_times_and_doses_that_seldom_repeat_are_no_ids(rng):
    pairs = list(zip(rng.integers(24, size=N), rng.integers(60, size=N), strict=True))
    events = log(rng, N).assign(
        at=[f"{hour:02}:{minute:02}" for hour, minute in pairs],
        x=[f"{hour}h{minute:02}" for hour, minute in pairs],
        y=[f"{10 * hour + minute}mg" for hour, minute in pairs],
    )
    assert " ".join(roles_of(events).values()) == "key date measure measure measure"


def test_a_row_does_not_show_the_traits_of_the_other_person_in_it(rng):
    people = patients(rng, town=rng.choice(["Lyon", "Nice", "Metz"], N), band=rng.choice(4, N))
    one, other = rng.integers(N, size=(2, 600))
    calls = {
        "caller": [f"U{each:04}" for each in IDS[one]],
        "callee": [f"U{each:04}" for each in IDS[other]],
        "day": days(rng, 600),
        "callee_age": 20 + other,
        "x": people["town"].to_numpy()[other],
        "y": people["band"].to_numpy()[other],
        "kind": rng.choice(["voice", "video"], 600),
    }
    people["patient_id"] = [f"U{each:04}" for each in IDS]
    release = privnb.Study({"patients": people, "calls": pd.DataFrame(calls)}).anonymize(5, KEY)
    assert list(release.tables["calls"]) == ["caller", "callee", "day", "kind"]


def test_a_public_date_does_not_give_away_the_offset(rng):
    film, opened = rng.integers(12, size=600), days(rng, 12, "1980-01-01", 12_000)
    events = log(rng).assign(film_id=film, year=opened.year[film], opened=opened[film])
    shown = privnb.Study(events).anonymize(5, KEY).tables["events"]
    assert "opened" not in shown
    assert sorted(shown["year"].astype(int)) == sorted(events["year"])


def test_what_follows_from_an_age_is_a_trait(rng):
    who, wave = np.repeat(np.arange(N), 6), np.tile(np.arange(6), N)
    age = rng.integers(20, 40, N)[who] + wave
    panel = pd.DataFrame({"patient_id": IDS[who], "year": 2010 + wave, "age": age, "x": age**2})
    assert roles_of(panel)["x"] == "trait"
    exact = panel.assign(age=wave + rng.choice([11.0, 11.1, 11.2], N)[who], x=1 + wave)
    assert roles_of(exact.drop(columns="year"))["x"] == "measure"


def test_ages_at_which_everyone_is_seen_are_kept_unless_they_date_a_birth(rng):
    growth = pd.DataFrame({"patient_id": np.repeat(IDS, 3), "age": np.tile([8, 10, 12], N)})
    assert roles_of(growth)["age"] == "code"
    assert roles_of(growth.assign(day=days(rng, 3 * N)))["age"] == "trait"


@pytest.mark.parametrize(("table", "column"), [("moves", "zip"), ("addresses", "city")])
def test_the_homes_of_people_who_move_are_traits(rng, table, column):
    places = rng.choice(["02139", "60601", "10001", "94110"], 2 * N)
    homes = pd.DataFrame({"patient_id": np.tile(IDS, 2), column: places})
    assert roles_of({"patients": patients(rng), table: homes}, table)[column] == "trait"


def test_people_are_told_from_things_by_their_values(rng):
    people, things = [f"K{each:04}" for each in IDS], [f"X{each:04}" for each in IDS]
    tables = {
        "t0": pd.DataFrame({"a": things, "b": rng.choice(["S", "M", "L", "W"], N)}),
        "t1": pd.DataFrame({"c": people, "d": rng.choice(["m", "w"], N)}),
        "t2": pd.DataFrame({"e": rng.choice(things, 600), "f": rng.choice(people, 600)}),
    }
    assert privnb.Study(tables).person == {"t1": "c", "t2": "f"}


def test_teachers_are_not_the_pupils_who_have_their_number_and_sex():
    pupils = pd.DataFrame({"id": IDS, "sexo": np.resize(["H", "M"], N)})
    marks = pd.DataFrame({"alumno": np.tile(IDS, 4), "prof": np.resize(IDS[:8], 4 * N)})
    study = privnb.Study({"alumnos": pupils, "profesores": pupils[:8], "notas": marks})
    assert study._schema.people["profesores"] is None


@pytest.mark.parametrize("size", [150, 3000])
@pytest.mark.parametrize("decimals", [0, 2])
def test_a_few_words_among_numbers_do_not_cost_the_numbers(rng, size, decimals):
    numbers = rng.lognormal(5, 0.4, size).round(decimals)
    cells = [f"{number:.{decimals}f}" for number in numbers]
    cells[:3] = "<5", "haemolysed", "see note"
    diagnoses = [f"{rng.choice(['V', '2', '4', '7'])}{n % 90 + 10:.1f}" for n in numbers]
    study = privnb.Study(log(rng, size).assign(x=cells, y=diagnoses))
    assert study.roles()["role"].tolist()[-2] == "measure" != study.roles()["role"].tolist()[-1]
    shown = study.anonymize(5, KEY).tables["events"]["x"]
    assert sorted(shown[shown != "(rare)"].astype(float)) == sorted(numbers[3:])
