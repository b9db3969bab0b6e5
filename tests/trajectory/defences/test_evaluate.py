import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
from tests.trajectory.samples import DEFENCES, START, frame, quiet, scattered

pytestmark = quiet
SECOND = np.timedelta64(1, "s")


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


def _with_times(change):
    return lambda traces: _far_noise(traces.assign(time=change(traces["time"])))


@pytest.mark.parametrize(
    ("defend", "join"),
    [
        (_far_noise, "join on times"),
        (lambda t: coarsen(_far_noise(t), slot="10min", cell=1, keep_ids=True), "join on times"),
        (_with_times(lambda time: time + pd.Timedelta("1s")), "join on times"),
        (_with_times(lambda time: time - pd.Timedelta("400D 7h 3s")), "join on times"),
        (_with_times(lambda time: time.dt.ceil("10min")), "join on times"),
        (_with_times(lambda time: time.dt.round("10min")), "join on times"),
        (
            _with_times(lambda time: time + np.resize([-30, 11, 25], len(time)) * SECOND),
            "join on times",
        ),
        (lambda t: t.assign(time=START), "join on places"),
    ],
)
def test_a_defence_that_a_join_undoes_is_no_success(city, defend, join):
    known = simulate(city, 1, users=20, delay="9h", displacement=9000, seed=1)

    result = evaluate(city, defend(city), known, method="me", seed=1)

    assert result.method == join and result.found_after > 0.95 and result.barely_helps
    assert f"barely helps: a {join}" in repr(result)


@pytest.mark.parametrize("shift", ["0D", "30D 5h"])
def test_the_join_finds_whom_coarsening_alike_and_merging_finds(city, shift):
    traces = city.sample(frac=1, random_state=1).groupby("user").head(8)
    moved = traces.assign(time=traces["time"] + pd.Timedelta(shift))
    release = coarsen(moved, slot="1D", cell=4000, keep_ids=True)
    shared = release.merge(release, on=["time", "lat", "lon"]).groupby(["user_x", "user_y"]).size()
    tied = shared.groupby("user_x").agg(lambda counts: (counts == counts.max()).sum())

    attacks = evaluate(traces, release, method="me", seed=1).attacks

    found = attacks.loc["join on times and places", "found_after"]
    assert found == pytest.approx((1 / tied).mean(), abs=0.04)


def test_known_with_ids_of_its_own_is_not_taken_for_a_success(city):
    known = simulate(city, 8, users=50, seed=1)
    own, truth = pd.factorize(known["user"])
    tables = city, kanon(city, 5, keep_ids=True), known.assign(user=own)

    with pytest.warns(privnb.PrivnbWarning, match="pass truth="):
        assert "too weak" in repr(evaluate(*tables, seed=1))
    assert "hinders" in repr(evaluate(*tables, pd.Series(truth), seed=1))


@given(st.integers(0, 999))
def test_the_join_finds_whom_a_merge_finds(seed):
    traces = scattered(seed, users=9, records=40, hours=6).groupby("user").head(8)
    traces["time"] = traces["time"].dt.floor("h")
    stamps = traces[["user", "time"]].drop_duplicates()
    shared = stamps.merge(stamps, on="time").groupby(["user_x", "user_y"]).size()
    tied = shared.groupby("user_x").agg(lambda counts: (counts == counts.max()).sum())

    attacks = evaluate(traces, traces, method="me").attacks

    assert attacks.loc["join on times", "found_after"] == pytest.approx((1 / tied).mean())
