"""Dates move by one offset a person, and nothing beside them says how far."""

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.study.clinic import clinic, paired, release_of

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


def test_a_birth_label_holds_both_the_true_date_and_the_moved_one():
    tables = clinic(300)
    tables["patients"]["birth_date"] = pd.Timestamp("1990-01-01") + DAY * (np.arange(300) * 5)
    release = release_of(tables)
    both = paired(tables, release).merge(release.tables["patients"])
    born = both["patient_id_raw"].map(tables["patients"].set_index("patient_id")["birth_date"])
    first = pd.to_datetime(both["birth_date"].str.extract(r"(?:\[|>= )([\d-]+)")[0])
    last = pd.to_datetime(both["birth_date"].str.extract(r"(?:, |<= )([\d-]+)")[0])
    later = born + (both["seen"] - both["seen_raw"])
    assert first.notna().mean() > 0.5
    assert not ((born < first) | (born > last)).any()
    # Whoever sees the birth as an event can rule out no offset.
    assert not ((later - 364 * DAY < first) | (later + 364 * DAY > last)).any()


@pytest.mark.parametrize("placeholder", ["9999-12-31", "1900-01-01", "1970-01-01", "2099-12-31"])
def test_a_placeholder_stays_where_it_is(placeholder):
    open_ended = np.datetime64(placeholder, "us")
    both = moved(left=lambda v: np.where(v.index % 3, v["seen"].to_numpy("M8[us]"), open_ended))
    assert (
        both["left"]
        == both["seen"].astype("M8[us]").mask(both["left_raw"] == open_ended, open_ended)
    ).all()


def test_a_zone_with_daylight_saving_keeps_the_time_on_the_clock():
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
