import functools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.trajectory import (
    coarsen,
    compare,
    evaluate,
    kanon,
    link,
    perturb,
    rotate_ids,
    simulate,
    utility,
)
from privnb.trajectory._defences import _kanon, _rounding
from privnb.trajectory._defences import _masking as _defences
from tests.trajectory.oracle import RADIUS, position, traces_of
from tests.trajectory.samples import START, frame, quiet, scattered

pytestmark = quiet

DEFENCES = {
    "coarsen": functools.partial(coarsen, slot="1D", cell=5000),
    "perturb": functools.partial(perturb, eps=1),
    "kanon": functools.partial(kanon, k=2),
    "rotate_ids": rotate_ids,
}


@pytest.fixture(scope="module")
def city():
    return privnb.datasets.city(150, 7, seed=1)


def positions(table):
    return np.array([position(*place) for place in zip(table["lat"], table["lon"], strict=True)])


@pytest.mark.parametrize("name", DEFENCES)
def test_a_release_carries_nothing_else(name):
    traces = scattered(1).assign(diagnosis="secret").set_axis([7] * 70)
    traces["user"] = pd.Categorical(traces["user"], categories=[*range(8), 999])
    traces.attrs["note"] = "secret"
    untouched = traces.copy()

    release = DEFENCES[name](traces)

    pd.testing.assert_frame_equal(traces, untouched)
    assert "diagnosis" not in release and not release.attrs
    assert not isinstance(release["user"].dtype, pd.CategoricalDtype)
    in_order = release.sort_values(["user", "time", "lat", "lon"], ignore_index=True)
    pd.testing.assert_frame_equal(release, in_order)


@pytest.mark.parametrize("name", ["coarsen", "perturb", "kanon"])
def test_a_release_with_old_ids_warns_once(name):
    with pytest.warns(privnb.PrivnbWarning, match="ids") as caught:
        DEFENCES[name](scattered(1), keep_ids=True)

    assert len(caught) == 1


@given(st.floats(-90, 90), st.floats(-180, 360), st.sampled_from([1, 333.3, 5000, 3e7]))
def test_coarsening_keeps_a_record_in_its_own_cell(lat, lon, cell):
    table = frame([("a", 30.5, lat, lon), ("a", 31, lat, lon)])

    coarse = coarsen(table, slot="1D", cell=cell, keep_ids=True)

    assert coarse["time"].tolist() == [pd.Timestamp("2024-03-02")]
    assert np.linalg.norm(positions(coarse) - positions(table)[0]) <= 1.6 * cell / 1000
    pd.testing.assert_frame_equal(coarsen(coarse, slot="1D", cell=cell, keep_ids=True), coarse)


def test_coarsening_gives_exactly_the_points():
    table = scattered(1)

    coarse = coarsen(table, slot="6h", cell=2000, keep_ids=True)

    before, after = (traces_of(each, "6h", 2000) for each in (table, coarse))
    assert {u: t.points for u, t in before.items()} == {u: t.points for u, t in after.items()}
    assert len(coarse) == sum(len(trace.points) for trace in before.values())


@pytest.mark.parametrize("place", [(1, 1), (70, 179.99), (90, 0)])
def test_noise_is_planar_laplace_anywhere_on_earth(place):
    table = frame([(user, 0, *place) for user in range(20_000)])
    origin = np.array(position(*place))
    east = np.array(position(0, place[1] + 90))
    north = np.cross(origin, east) / RADIUS

    shift = positions(perturb(table, 0.5)) - origin

    distance, angle = np.linalg.norm(shift, axis=1), np.arctan2(shift @ north, shift @ east)
    assert stats.kstest(distance, stats.gamma(2, scale=2).cdf).pvalue > 1e-8
    assert stats.kstest(angle, stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-8


@pytest.mark.parametrize("decay", [0.5, 2])
def test_noise_as_wide_as_the_earth_keeps_its_density(decay):
    def share_within(arc):
        inside = 1 - np.exp(-decay * arc) * (decay * np.sin(arc) + np.cos(arc))
        return inside / (1 + np.exp(-decay * np.pi))

    table = frame([(user, 0, 90, 0) for user in range(20_000)])

    arcs = np.radians(90 - perturb(table, decay / RADIUS)["lat"])

    assert stats.kstest(arcs, share_within).pvalue > 1e-8


def test_noise_ignores_numpys_seed(city):
    np.random.seed(0)  # noqa: NPY002
    first = perturb(city, 1, keep_ids=True)
    np.random.seed(0)  # noqa: NPY002

    assert (perturb(city, 1, keep_ids=True)["lat"] != first["lat"]).mean() > 0.9
    assert (first["time"] == city["time"]).all()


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

    with pytest.warns(privnb.PrivnbWarning, match="1 person of 3"):
        release = kanon(frame([*far, ("a", 0, 45, 10), ("b", 1, 45, 10)]), 2, keep_ids=True)

    assert release["user"].tolist() == ["a", "b"]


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


@pytest.mark.parametrize("name", DEFENCES)
def test_ids_are_new_and_in_a_new_order_each_time(city, name):
    traces = city.assign(user=city["user"].astype(str) + "@example.org")

    first, again = DEFENCES[name](traces), DEFENCES[name](traces)

    assert "@" not in first.to_csv() and not set(first["user"]) & set(again["user"])
    assert not first["time"].equals(again["time"])


@pytest.mark.parametrize("name", ["coarsen", "perturb", "kanon"])
def test_two_spellings_get_one_new_id(name):
    traces = frame([(user, 1.1, 45.001, 10.001) for user in ("Ann", " ann", "007", 7)])

    assert DEFENCES[name](traces)["user"].nunique() == 2


def test_a_keyed_id_does_not_depend_on_a_batchs_spelling():
    batches = (
        frame([(ann, 0, 45, 10), (bond, 0, 46, 10)]) for ann, bond in [("Ann", "007"), ("ann ", 7)]
    )

    pd.testing.assert_frame_equal(*(rotate_ids(each, key="k" * 16) for each in batches))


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


def test_rotated_ids_last_one_period_and_lead_back_only_through_the_owners(city):
    release, owners = rotate_ids(city, return_owners=True)

    restored = release.assign(user=release["user"].map(owners))
    assert len(restored.merge(city)) == len(city)
    assert len(owners) == city.groupby(["user", city["time"].dt.date]).ngroups
    assert not set(release["user"]) & set(rotate_ids(city)["user"])
    assert link(city[:50], release, seed=1).hit_precision(k=1, owners=owners) == 1


def test_a_key_gives_a_later_batch_the_same_ids(city):
    key = "a long and random secret"

    assert set(rotate_ids(city[100:200], key=key)["user"]) < set(rotate_ids(city, key=key)["user"])
    with pytest.warns(privnb.PrivnbWarning, match="short key"):
        rotate_ids(city, key="abc")


@pytest.mark.parametrize("kind", ["float64", "float32", "Int64", "category", "object"])
def test_a_keyed_id_does_not_depend_on_a_batchs_dtype(kind):
    key, traces = "a long and random secret", scattered(1)

    assert rotate_ids(traces.astype({"user": kind}), key=key).equals(rotate_ids(traces, key=key))


def _numbered_as_before(real):
    return lambda users: (pd.RangeIndex(users), np.arange(users))


def _onto_the_nearest_line(real):
    """Outward, but a record that is on a line stays on it."""
    return lambda low, high, step, *_: (
        np.floor(low / step + 1e-9).astype(int),
        np.ceil(high / step - 1e-9).astype(int),
    )


def _boxes_moved_north(real):
    def boxes(*arguments):
        table = real(*arguments)
        table[[6, 7]] += 1
        return table

    return boxes


@pytest.mark.parametrize(
    ("name", "owner", "part", "fault"),
    [
        ("perturb", _defences, "laplace_distances", lambda real: lambda *a: real(*a) / 2),
        ("coarsen", _defences, "microseconds", lambda real: lambda slot: real(slot) + 1),
        ("rotate_ids", _defences, "slots_of", lambda real: lambda *a: real(*a) // 2),
        ("kanon", _kanon, "_boxes", _boxes_moved_north),
        ("kanon", _rounding, "round_outward", lambda real: lambda *a: (a[0] / a[2], real(*a)[1])),
        ("kanon", _rounding, "round_outward", _onto_the_nearest_line),
        ("kanon", _kanon, "draw_new_ids", _numbered_as_before),
        ("perturb", _defences, "draw_new_ids", _numbered_as_before),
        ("coarsen", _defences, "draw_new_ids", _numbered_as_before),
        ("kanon", _kanon, "spans", lambda real: lambda *a: np.roll(real(*a), 1)),
    ],
)
def test_a_faulty_release_is_withheld(city, monkeypatch, name, owner, part, fault):
    monkeypatch.setattr(owner, part, fault(getattr(owner, part)))

    with pytest.raises(privnb.CheckFailed):
        DEFENCES[name](city.round({"lat": 2}))


def test_utility_of_a_worked_example():
    before = frame([("a", 1, 45, 10), ("a", 3, 46, 10), ("b", 1, 45, 10), ("c", 1, 47, 10)])

    unchanged, fewer = utility(before, before), utility(before, before[:3])
    later = utility(before, before.assign(time=before["time"] + pd.Timedelta(minutes=17)))

    assert (unchanged.p95_error_km, unchanged.visits_distance, unchanged.records_kept) == (0, 0, 1)
    assert (fewer.users_kept, fewer.records_kept) == pytest.approx((2 / 3, 0.75))
    assert (fewer.visits_distance, fewer.moves_distance, fewer.p95_error_km) == pytest.approx(
        (0.25, 0, 0)
    )
    assert (later.median_error_hours, later.p95_error_km) == pytest.approx((17 / 60, 0))


def test_utility_measures_each_defence(city):
    coarse, noisy = (utility(city, DEFENCES[name](city)) for name in ("coarsen", "perturb"))
    hours = (city["time"] - city["time"].dt.floor("D")).dt.total_seconds() / 3600
    boxes = kanon(city, 3, keep_ids=True)
    lasting = (boxes["time_to"] - boxes["time_from"]).dt.total_seconds() / 3600

    assert coarse.median_error_hours == pytest.approx(hours.median())
    assert (noisy.median_error_km, noisy.p95_error_hours) == pytest.approx((1.678, 0), abs=0.2)
    assert utility(city, boxes).median_error_hours == pytest.approx(lasting.median())
    assert 0.5 < utility(city, boxes).records_kept < 1
    assert np.isnan(utility(city, kanon(city, 3)).records_kept)
    assert utility(city, rotate_ids(city)).p95_error_km == 0


def test_anothers_row_is_not_taken_for_a_small_error(city):
    daily = city.assign(time=city["time"].dt.floor("D"))

    with pytest.warns(privnb.PrivnbWarning, match="keep_ids=True"):
        cost = utility(daily, perturb(daily, 0.1))

    assert np.isnan(cost.median_error_km) and "nan" not in repr(cost)
    assert cost.users_kept == 1


@pytest.mark.parametrize("name", DEFENCES)
def test_new_ids_are_not_mistaken_for_a_failed_attack(city, name, tmp_path):
    DEFENCES[name](city).to_csv(tmp_path / "release.csv", index=False)
    release, known = pd.read_csv(tmp_path / "release.csv"), city[:50]
    links = link(known, release, "me")

    for measure in (
        lambda: evaluate(city, release),
        lambda: evaluate(release, DEFENCES[name](release)),
        lambda: compare(known, release, methods="me"),
        lambda: links.hit_precision({0: 0}),
        links.hit_precision,
    ):
        with pytest.raises(privnb.InputError, match=r"would seem to fail.*keep_ids=True"):
            measure()


def test_a_known_person_who_was_left_out_is_not_found():
    traces = frame([("far", 0, -40, 100), ("a", 0, 45, 10), ("b", 1, 45, 10)])

    result = evaluate(traces, kanon(traces, 2, keep_ids=True), traces[:1], method="me")

    assert result.attacks.loc["me", ["found_before", "found_after"]].tolist() == [1, 0]


@pytest.mark.parametrize(("shift", "doubted"), [(0, False), (1, True)])
def test_renumbered_users_are_not_passed_off_as_a_defence(city, shift, doubted):
    release = coarsen(city, slot="1h", cell=500, keep_ids=True)
    ids = release["user"].unique()
    release["user"] = release["user"].map(dict(zip(ids, np.roll(ids, shift), strict=True)))

    assert ("Renumbering" in repr(evaluate(city, release, method="hist", seed=1))) == doubted


def test_a_weak_defence_is_called_weak_and_a_strong_one_is_not(city):
    release, owners = rotate_ids(city, return_owners=True)

    assert "barely helps" in repr(evaluate(city, release, owners=owners, seed=1))
    assert not evaluate(city, kanon(city, 5, keep_ids=True), method="gm", seed=1).barely_helps


def _far_noise(traces):
    return perturb(traces, 0.01, keep_ids=True)


@pytest.mark.parametrize(
    ("defend", "join"),
    [
        (_far_noise, "join on times"),
        (lambda t: coarsen(_far_noise(t), slot="10min", cell=1, keep_ids=True), "join on times"),
        (lambda t: t.assign(time=START), "join on places"),
    ],
)
def test_a_defence_that_a_join_undoes_is_no_success(city, defend, join):
    known = simulate(city, 1, users=20, delay="9h", displacement=9000, seed=1)

    result = evaluate(city, defend(city), known, method="me", seed=1)

    assert result.method == join and result.found_after > 0.95 and result.barely_helps
    assert f"barely helps: a {join}" in repr(result)


@given(st.integers(0, 999))
def test_the_join_finds_whom_a_merge_finds(seed):
    traces = scattered(seed, users=9, records=40, hours=6).groupby("user").head(8)
    traces["time"] = traces["time"].dt.floor("h")
    stamps = traces[["user", "time"]].drop_duplicates()
    shared = stamps.merge(stamps, on="time").groupby(["user_x", "user_y"]).size()
    tied = shared.groupby("user_x").agg(lambda counts: (counts == counts.max()).sum())

    attacks = evaluate(traces, traces, method="me").attacks

    assert attacks.loc["join on times", "found_after"] == pytest.approx((1 / tied).mean())
