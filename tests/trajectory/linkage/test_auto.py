"""``auto`` stays the strongest attack as noise grows, and learns only from places and times."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.trajectory import compare, link, simulate


@pytest.fixture(scope="module")
def city():
    return privnb.datasets.city(150, seed=2)


def displaced(traces, km, seed):
    """Every record with Gaussian noise: what ``perturb`` does, but repeatable."""
    return simulate(traces, len(traces), displacement=1000 * km, seed=seed)


@pytest.mark.parametrize("delay", ["0s", "20min"])
@pytest.mark.parametrize("noisy_side", ["known", "release"])
@pytest.mark.parametrize("km", [4, 10])
def test_auto_keeps_up_with_the_best_rival_under_noise(city, km, noisy_side, delay):
    known = simulate(city, users=60, delay=delay, seed=km)
    sides = {"known": known, "release": city}
    sides[noisy_side] = displaced(sides[noisy_side], km, seed=1)

    found = compare(**sides, methods=["msq", "gm-b", "auto"], seed=1).found

    assert found["auto"] >= max(found.drop("auto").max(), 0.7)


def test_noise_does_not_keep_people_off_the_shortlist():
    traces = privnb.datasets.city(6_000, records_per_day=1, seed=3)
    known = simulate(traces, 8, users=100, delay="10min", seed=3)

    links = link(known, displaced(traces, 8, seed=3), seed=3)

    assert "shortlist" in repr(links)
    assert links.hit_precision(k=1) > 0.7


def test_an_exact_time_singles_out_one_noisy_record(city):
    known = simulate(city, 1, displacement=10_000, seed=1)

    assert link(known, city, seed=1).hit_precision(k=1) > 0.9


def test_times_that_both_sides_round_are_no_evidence_of_a_match(city):
    hourly = city.assign(time=city["time"].dt.floor("h"))
    known, strangers = hourly[hourly["user"] < 50], hourly[hourly["user"] >= 50]

    links = link(simulate(known, displacement=8_000, seed=1), strangers, seed=1)

    # A likelihood ratio of a thousand to one is rare among a hundred strangers.
    assert links.candidates.query("rank == 1")["score"].median() < np.log(1_000)


def test_ids_play_no_part(city):
    known, release = simulate(city, users=40, delay="1h", seed=1), displaced(city, 4, seed=1)

    same = link(known, release, seed=1).candidates
    other = link(known, release.assign(user=release["user"] + 1_000), seed=1).candidates

    pd.testing.assert_frame_equal(same, other.assign(candidate=other["candidate"] - 1_000))
