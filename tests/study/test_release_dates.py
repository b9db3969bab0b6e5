"""Dates move by one offset a person, and nothing beside them says how far."""

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.study.clinic import KEY, K, clinic, paired, release_of, study_of

DAY = pd.Timedelta(days=1)


def moved(roles=None, people=40, **columns):
    tables = clinic(people)
    tables["visits"] = tables["visits"].assign(**columns)
    return paired(tables, release_of(tables, roles={"visits": roles or {}}))


def test_each_person_moves_by_their_own_whole_weeks():
    both = moved(people=400, left=lambda v: v["seen"] + pd.to_timedelta(v["fee"], "h"))
    days = (both["seen"] - both["seen_raw"]) / DAY
    assert (days == (both["left"] - both["left_raw"]) / DAY).all()
    assert days.groupby(both["patient_id"]).nunique().max() == 1
    assert set(days) <= set(range(-364, 365, 7)) - {0}
    assert days.nunique() > 90


def birth_labels(tables):
    """Each visit with its person's true and moved birth, and the ends of their label."""
    release = release_of(tables)
    both = paired(tables, release).merge(release.tables["patients"])
    born = both["patient_id_raw"].map(tables["patients"].set_index("patient_id")["birth_date"])
    first = pd.to_datetime(both["birth_date"].str.extract(r"(?:\[|>= )([\d-]+)")[0])
    last = pd.to_datetime(both["birth_date"].str.extract(r"(?:, |<= )([\d-]+)")[0])
    assert first.notna().mean() > 0.5
    assert not ((born < first) | (born > last)).any()
    return release, born + (both["seen"] - both["seen_raw"]), first, last


def young_clinic():
    tables = clinic(300)
    tables["patients"]["birth_date"] = pd.Timestamp("1990-01-01") + DAY * (np.arange(300) * 5)
    return tables


def test_a_birth_label_is_of_the_true_year_whatever_the_offset():
    release, _, first, last = birth_labels(young_clinic())
    assert (last - first).median() <= 365 * DAY
    assert "birth or death" not in repr(release)


def test_where_births_are_events_the_label_rules_out_no_offset_and_they_are_counted():
    tables = young_clinic()
    tables["visits"].loc[::8, "seen"] = tables["patients"]["birth_date"][::2].to_numpy()
    release, later, first, last = birth_labels(tables)
    assert not ((later - 364 * DAY < first) | (later + 364 * DAY > last)).any()
    assert any("'patients.birth_date' (150)" in notice for notice in release.notices)


END = pd.Timestamp("2023-11-15")


def test_a_day_that_everyone_has_is_dropped_unless_it_is_declared():
    assert "extracted_raw" not in moved(extracted=END)
    assert (moved({"extracted": "date"}, extracted=END)["extracted"] != END).all()


@pytest.mark.parametrize("days", [100, 700, 3_000])
def test_the_day_that_cuts_follow_up_short_is_blank_and_so_is_next_months(days):
    def until(end):
        tables = clinic(150)
        visits = tables["visits"]
        stay = DAY * np.random.default_rng(0).integers(days, size=len(visits))
        visits["left"] = (visits["seen"] + stay).clip(upper=end)
        return tables

    release = None
    for end in (END, END + 30 * DAY):
        release = release_of(until(end), previous=release)
        both = paired(until(end), release)
        assert both["left"].isna().equals(both["left_raw"].dt.floor("D").isin([END, end]))
        assert (
            (both["left"] - both["seen"])
            .dropna()
            .equals((both["left_raw"] - both["seen_raw"])[both["left"].notna()])
        )
        assert any(f"'visits.left' ({both['left'].isna().sum()})" in n for n in release.notices)


def test_days_that_count_to_the_end_of_the_study_are_dropped_and_a_stay_is_not():
    stay = np.random.default_rng(0).integers(900, size=600)
    both = moved(
        people=150,
        stay=stay,
        followed=lambda v: np.minimum(stay, (END - v["seen"].dt.floor("D")).dt.days),
    )
    assert "followed_raw" not in both
    assert both["stay"].equals(both["stay_raw"])


def test_a_schedule_is_moved_by_itself_and_refused_beside_other_dates():
    tables = clinic()
    visits = tables["visits"]
    waves = pd.to_datetime(["2021-03-04", "2021-09-09", "2022-03-03", "2022-09-08"])
    tables["stays"] = visits[["patient_id", "seen"]].rename(columns={"seen": "admitted"})
    visits["seen"] = np.tile(waves, 40)
    alone = release_of({name: tables[name] for name in ("patients", "visits")})
    assert alone.tables["visits"]["seen"].notna().all()
    assert any("events of 40 people to within a month" in notice for notice in alone.notices)
    with pytest.raises(privnb.InputError, match=r"'visits': .'seen': 'identifier'"):
        release_of(tables)
    for role, kept in (("identifier", False), ("date", True)):
        released = release_of(tables, roles={"visits": {"seen": role}}).tables
        assert ("seen" in released["visits"]) == kept


def test_an_age_under_another_name_and_in_another_table_is_a_trait():
    tables = clinic(80)
    both = tables["visits"].merge(tables["patients"])
    to_go = 67 - (both["seen"] - both["birth_date"]).dt.days / 365.25
    tables["claims"] = both[["visit_id"]].assign(term=to_go.round(1))
    study = study_of(tables)
    study._schema.roles["claims", "term"] = "measure"
    released = study.anonymize(K, KEY).tables
    joined = released["claims"].merge(released["visits"])
    assert joined.groupby("term")["patient_id"].nunique().min() >= K


@pytest.mark.parametrize("placeholder", ["9999-12-31", "1900-01-01", "1970-01-01", "2099-12-31"])
def test_a_placeholder_stays_where_it_is(placeholder):
    open_ended = np.datetime64(placeholder, "us")
    both = moved(left=lambda v: np.where(v.index % 3, v["seen"].to_numpy("M8[us]"), open_ended))
    assert (
        both["left"]
        == both["seen"].astype("M8[us]").mask(both["left_raw"] == open_ended, open_ended)
    ).all()


@pytest.mark.parametrize(
    "dtype", ["datetime64[us, Europe/Oslo]", "timestamp[us, Europe/Oslo][pyarrow]"]
)
def test_intervals_are_exact_in_a_zone_with_daylight_saving(dtype):
    def in_oslo(visits):
        return visits["seen"].dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo").astype(dtype)

    both = moved(dose=in_oslo)
    assert str(both["dose"].dt.tz) == "Europe/Oslo"
    assert both["dose"].dt.tz_convert(None).tolist() == both["seen"].tolist()


def test_regular_appointments_keep_their_hour_which_would_otherwise_show_the_season():
    def at_nine(visits):
        return (visits["seen"].dt.floor("D") + 9 * DAY / 24).dt.tz_localize("Europe/London")

    both = moved(dose=at_nine, sent=lambda v: v["seen"].dt.tz_localize("UTC"))
    assert (both["dose"] == both["seen"].dt.floor("D") + 9 * DAY / 24).all()
    assert (both["sent"] == both["seen"].dt.tz_localize("UTC")).all()


FORMS = {
    "month": lambda dates: dates.dt.strftime("%Y-%m"),
    "year": lambda dates: dates.dt.year.astype("int64"),
    "first of the month": lambda dates: dates.dt.to_period("M").dt.start_time,
    "last of the month": lambda dates: dates.dt.to_period("M").dt.end_time.dt.floor("D"),
    "first of the year": lambda dates: dates.dt.to_period("Y").dt.start_time,
    "quarter": lambda dates: dates.dt.year.astype(str) + "-Q" + dates.dt.quarter.astype(str),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_partial_date_says_only_what_the_moved_date_says(form):
    tables = clinic()
    visits = tables["visits"]
    visits["billed"] = FORMS[form](visits["seen"])
    tables["claims"] = visits[["visit_id", "billed"]].rename(columns={"billed": "claimed"})
    roles = {"visits": {"billed": "date"}, "claims": {"claimed": "date"}}
    released = release_of(tables, roles=roles).tables
    both = released["visits"].merge(released["claims"])
    assert both["billed"].tolist() == FORMS[form](both["seen"]).tolist() == both["claimed"].tolist()


def test_partial_dates_among_whole_ones_keep_their_precision():
    def onset(visits):
        earlier = (visits["seen"] - 900 * DAY).dt.strftime("%Y-%m-%d")
        return [text[: (10, 7, 4)[n % 3]] for n, text in enumerate(earlier)]

    both = moved({"onset": "date"}, onset=onset)
    length = both["onset"].str.len()
    assert length.equals(both["onset_raw"].str.len())
    gap = pd.to_datetime(both["onset"], format="ISO8601") - pd.to_datetime(
        both["onset_raw"], format="ISO8601"
    )
    error = (gap - (both["seen"] - both["seen_raw"])).abs() / DAY
    assert (error <= length.map({10: 0, 7: 18, 4: 184})).all()


def test_a_year_and_a_month_move_together():
    tables = clinic()
    visits = tables["visits"]
    visits["year"], visits["month"] = visits["seen"].dt.year, visits.pop("seen").dt.month
    both = paired(tables, release_of(tables))
    months = 12 * (both["year"] - both["year_raw"]) + both["month"] - both["month_raw"]
    assert months.groupby(both["patient_id"]).nunique().max() == 1
    assert both["month"].between(1, 12).all()
    assert months.nunique() > 10


def test_a_season_is_dropped_even_in_another_table_and_a_weekday_is_not():
    tables = clinic(80)
    visits = tables["visits"]
    visits["open"] = visits["seen"].dt.day_name()
    tariff = visits["seen"].dt.quarter.map({1: "cold", 2: "mild", 3: "hot", 4: "wet"})
    tables["claims"] = visits[["visit_id", "code"]].assign(tariff=tariff)
    released = release_of(tables).tables
    assert list(released["claims"]) == ["visit_id", "code"]
    assert (released["visits"]["open"] == released["visits"]["seen"].dt.day_name()).all()


def test_dates_that_read_two_ways_are_refused():
    tables = clinic()
    tables["visits"]["seen"] = [f"0{1 + n % 9}/0{1 + n % 7}/2021" for n in range(160)]
    with pytest.raises(privnb.InputError, match="dayfirst"):
        release_of(tables)
