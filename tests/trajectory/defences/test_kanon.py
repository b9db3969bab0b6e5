from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.trajectory import (
    evaluate,
    kanon,
)
from privnb.trajectory._defences import _kanon, _rounding
from tests.trajectory.samples import START, frame, quiet, scattered

pytestmark = quiet


def assert_anonymous_and_truthful(release, traces, k, max_km, max_hours):
    rows = {
        user: tuple(each.iloc[:, 1:].itertuples(False)) for user, each in release.groupby("user")
    }
    assert min(Counter(rows.values()).values()) >= k
    pairs = release.reset_index().merge(traces, on="user", suffixes=("", "_real"))
    width = (pairs["lon_to"] - pairs["lon_from"]) % 360
    inside = (
        pairs["time_real"].between(pairs["time_from"], pairs["time_to"], "neither")
        & pairs["lat_real"].between(pairs["lat_from"], pairs["lat_to"], "neither")
        & ((pairs["lon_real"] - pairs["lon_from"]) % 360).between(0, width, "neither")
    )
    assert inside.groupby(pairs["index"]).any().all()
    assert (width * 111.2 * np.cos(np.radians(pairs["lat"]))).max() <= 1.01 * max_km
    assert ((pairs["lat_to"] - pairs["lat_from"]) * 111.19).max() <= max_km
    assert (pairs["time_to"] - pairs["time_from"]).max() <= pd.Timedelta(hours=max_hours)


@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([10, 180]), st.sampled_from([5, 20]))
def test_every_trace_has_twins_and_no_visit_is_invented(seed, k, lon, max_km):
    traces = scattered(seed, users=11, records=90, lon=lon)

    release = kanon(traces, k, max_km=max_km, max_time="30h", keep_ids=True)

    assert_anonymous_and_truthful(release, traces, k, max_km, 30)


def test_a_population_searched_in_blocks_loses_no_more_people(city, monkeypatch):
    monkeypatch.setattr(_kanon, "_SEARCH_WORK", 1)
    monkeypatch.setattr(_kanon, "_SMALLEST_BLOCK", 1)

    release = kanon(city, 3, keep_ids=True)

    assert_anonymous_and_truthful(release, city, 3, 20, 168)
    assert release["user"].nunique() >= 147


def test_an_outlier_does_not_take_others_with_them():
    far = [("far", hour, -40, 100) for hour in range(9)]

    with pytest.warns(privnb.PrivnbWarning, match="82% of the records, and 1 person of 3"):
        release = kanon(frame([*far, ("a", 0, 45, 10), ("b", 1, 45, 10)]), 2, keep_ids=True)

    assert release["user"].tolist() == ["a", "b"]


def test_lost_records_are_counted_though_everyone_is_kept():
    traces = frame([("a", 0, 45, 10), ("a", 1, 45, 10), ("a", 2, 50, 10), ("b", 1, 45, 10)])

    with pytest.warns(
        privnb.PrivnbWarning, match="25% of the records. .*max_km=20 or max_time='7D'"
    ):
        kanon(traces, 2)


def on_the_hour(zone, shown_in):
    """Pairs of twins, far apart, each seen at one whole hour of their zone."""
    traces = frame([(f"{who}{hour}", hour, hour, 10) for hour in range(8) for who in "ab"])
    return traces.assign(time=traces["time"].dt.tz_localize(zone).dt.tz_convert(shown_in))


@pytest.mark.parametrize("max_time", ["5h", "7D"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "Asia/Kathmandu"])
def test_two_whole_hours_of_any_zone_share_each_box(zone, max_time):
    for shown_in in (zone, "UTC"):
        release = kanon(on_the_hour(zone, shown_in), 2, max_time=max_time)

        people = release.groupby(["time_from", "time_to"]).size()
        assert (people.iloc[1:-1] == 4).all() and len(people) in (4, 5)


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Asia/Kathmandu"])
def test_a_box_that_gives_away_a_local_hour_is_withheld(zone, monkeypatch):
    real = _rounding.round_outward
    monkeypatch.setattr(_rounding, "round_outward", lambda *arguments: real(*arguments[:5]))

    with pytest.raises(privnb.CheckFailed, match="whole hour"):
        kanon(on_the_hour(zone, zone), 2)


@pytest.mark.parametrize("shift", [0, 210])
def test_a_join_on_the_boxes_comes_near_one_in_k_and_no_attack_beats_it(city, shift):
    traces = city.assign(lon=city["lon"] + shift)

    assert 0.12 < evaluate(traces, kanon(traces, 5, keep_ids=True), seed=1).found_after < 0.2 + 1e-9


@given(st.integers(0, 999), st.sampled_from([0.5, 5, 20]), st.sampled_from([10, 180, 0]))
def test_records_on_the_grid_are_still_inside_their_boxes(seed, max_km, lon):
    traces = scattered(seed, users=6, records=200, lon=lon).round({"lat": 2, "lon": 2})
    traces["time"] = traces["time"].dt.floor("h")

    release = kanon(traces, 2, max_km=max_km, max_time="12h", keep_ids=True)

    assert_anonymous_and_truthful(release, traces, 2, max_km, 12)


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_no_whole_hour_or_hundredth_is_printed_or_given_away(city, kind):
    traces = city.round({"lat": 2, "lon": 2}).assign(time=city["time"].dt.floor("h"))
    nine, ten = (
        kanon(frame([(user, hour, lat, 10) for user in "ab"]), 2).drop(columns="user")
        for hour, lat in ((9, 45.01), (10, 45.02))
    )

    release = kanon(traces.astype({"lat": kind, "lon": kind}), 2)

    for axis in ("time", "lat", "lon"):
        for column in (axis, f"{axis}_from", f"{axis}_to"):
            assert not release[column].isin(traces[axis]).any()
    pd.testing.assert_frame_equal(nine, ten)


def test_edges_are_round_and_a_small_move_does_not_show(city):
    release = kanon(city, 2)
    one, other = (
        kanon(frame([("a", 1.1 + by, 45.001 + by / 100, 10.002), ("b", 2.2, 45.013, 10.002)]), 2)
        for by in (0, 0.3)
    )

    assert release["time_from"].equals(release["time_from"].dt.floor("30min"))
    assert (
        (release[["lat_from", "lat_to", "lon_from", "lon_to"]] * 1000 % 5)
        .round(6)
        .isin([0, 5])
        .all(axis=None)
    )
    pd.testing.assert_frame_equal(one.drop(columns="user"), other.drop(columns="user"))


@given(st.sampled_from([-90, 0, 89.999, 90]) | st.floats(-90, 90), st.floats(-180, 360))
def test_twins_anywhere_get_a_box_with_room_in_it(lat, lon):
    box = kanon(frame([("a", 0, lat, lon), ("b", 0, lat, lon)]), 2).iloc[0]

    assert box["time_from"] < START < box["time_to"]
    assert box["lat_to"] - box["lat_from"] > 0.0049 and box["lon_from"] != box["lon_to"]


@pytest.mark.parametrize("limit", [{"max_km": 0.1}, {"max_time": "1min"}])
def test_boxes_too_small_to_hide_a_record_are_refused(city, limit):
    with pytest.raises(privnb.InputError, match=f"Use {next(iter(limit))}="):
        kanon(city, 2, **limit)


@pytest.mark.parametrize(("k", "fix"), [(3, "Use k=2"), (2, "larger max_km")])
def test_an_impossible_request_names_one_that_could_work(k, fix):
    with pytest.raises(privnb.Infeasible, match=fix):
        kanon(frame([("a", 0, 45, 10), ("b", 0, 50, 10)]), k)


def test_a_person_alone_is_not_advised_to_use_a_k_of_one():
    with pytest.raises(privnb.Infeasible, match=r"has 1\. Add more people"):
        kanon(frame([("a", 0, 45, 10)]), 2)


@pytest.mark.parametrize(
    "names", [{"user": "time_from"}, {"lon": "lat_to"}, {"lat": 1, "lon": "1"}]
)
def test_an_edge_never_takes_another_columns_name(names):
    with pytest.raises(privnb.InputError, match="Rename"):
        kanon(scattered(1).rename(columns=names), 2, **names)
