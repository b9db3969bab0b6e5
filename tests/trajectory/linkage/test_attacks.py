import math

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.trajectory import compare, link, simulate
from tests.support import expected, shared_file
from tests.trajectory.oracle import Attacks
from tests.trajectory.samples import METHODS, PUBLISHED, frame, quiet, scattered, scores_of


@pytest.fixture(scope="module")
def city():
    return privnb.datasets.city(300, seed=1)


@pytest.mark.parametrize(("method", "order"), [*((each, 0) for each in METHODS), ("gm", 1)])
def test_the_small_example_has_its_reference_scores(method, order):
    tiny = expected("trajectories")["tiny"]
    known, release = (pd.DataFrame(tiny[s], columns=tiny["columns"]) for s in ("known", "release"))

    links = link(known, release, method, order=order)

    if method == "auto":
        assert links.hit_precision(tiny["truth"], k=1) == 1
        return
    table = tiny["gm_order_1"] if order else tiny["scores"][method]
    wanted = {(u, v): -math.inf if s is None else s for u in table for v, s in table[u].items()}
    assert scores_of(links) == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("lon", [10, 180])
@pytest.mark.parametrize(("method", "order"), [*((each, 0) for each in PUBLISHED), ("gm", 1)])
def test_scores_equal_the_formulas_pair_by_pair(method, order, lon):
    known, release = scattered(lon, 4, 25, lon=lon), scattered(lon + 1, lon=lon)

    wanted = Attacks(known, release).scores(method, **({"order": 1} if order else {}))

    assert scores_of(link(known, release, method, order=order)) == pytest.approx(wanted)


@pytest.mark.parametrize("method", ["tm", "gm", "gm-b"])
def test_fitting_on_pairs_equals_em_in_plain_python(method):
    release = scattered(1, hours=200, degrees=0.1)
    known = simulate(release, 5, clock_offset="3h", displacement=500, seed=1)
    pairs = {user: user for user in range(5)}
    attacks = Attacks(known, release)
    attacks.fit(pairs)

    links = link(known, release, method, pairs=pairs)

    assert scores_of(links) == pytest.approx(attacks.scores(method))
    assert links.clock_offset == pd.Timedelta(hours=3)


@quiet
def test_the_real_pair_reaches_the_reference_and_auto_finds_its_clock():
    known, release, truth = (
        pd.read_csv(shared_file(f"data/trajectories/foursquare_twitter/{name}.csv.gz"))
        for name in ("known", "release", "truth")
    )
    wanted = expected("trajectories")["hit_precision_at_10"]["foursquare_twitter"]

    result = compare(known, release, truth, methods=["me", "nflx", "hist", "tm", "gm"], seed=0)
    auto = link(known, release, seed=0)

    assert result.hit_precision.to_dict() == pytest.approx(
        {method: wanted[method] for method in result.hit_precision.index}, abs=0.002
    )
    assert auto.hit_precision(truth) >= wanted["auto"]
    assert auto.clock_offset == pd.Timedelta(hours=15)


@pytest.mark.parametrize("hours", [-30, 0, 9])
def test_auto_finds_a_clock_offset_without_labels(city, hours):
    known = simulate(city, users=100, displacement=300, clock_offset=f"{hours}h", seed=1)

    links = link(known, city, seed=1)

    assert links.clock_offset == pd.Timedelta(hours=hours)
    assert links.hit_precision(k=1) > 0.95


def test_auto_claims_no_clock_offset_between_strangers(city):
    known = simulate(city, users=20, clock_offset="400D", seed=1)

    assert link(known, city).clock_offset is None


def test_auto_is_strongest_under_mismatch(city):
    known = simulate(city, users=100, delay="3h", displacement=800, seed=1)

    scores = compare(known, city, seed=1).hit_precision

    assert list(scores.index) == METHODS
    assert scores["auto"] > scores.drop("auto").max()


def test_auto_learns_from_pairs_what_it_could_not_guess():
    release = scattered(3, users=300, records=600, hours=60, degrees=0.0002)
    known = simulate(release, 1, users=40, clock_offset="7h", seed=1)

    taught = link(known, release, pairs={user: user for user in known["user"]}, seed=1)

    assert taught.delays[7.0] > 3 * link(known, release, seed=1).delays[7.0]


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_gives_one_result_whatever_the_order_of_rows(method):
    known, release = scattered(1), scattered(2, users=30, records=150)

    first = link(known, release, method, seed=5)
    again = link(known[::-1], release.sample(frac=1, random_state=0), method, seed=5)

    pd.testing.assert_frame_equal(first.candidates, again.candidates, check_exact=True)


@pytest.mark.parametrize("method", ["nflx", "hmm", "gm", "auto"])
def test_a_large_release_is_shortlisted_and_says_so(method):
    release = scattered(1, users=6_000, records=20_000, hours=2_000, degrees=3)
    known = simulate(release, users=20, seed=1)

    links = link(known, release, method, order=int(method == "gm"), seed=1)

    assert "shortlist" in repr(links)
    assert links.hit_precision(k=1) == 1


def test_long_known_traces_are_thinned_with_a_notice():
    traces = scattered(1, users=3, records=900)

    links = link(traces, traces)

    assert "thinned" in repr(links)
    assert links.hit_precision(k=1) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("place", [(45, 10), (-90, 0), (90, 180)])
def test_one_record_on_each_side_is_enough(method, place):
    links = link(frame([("a", 0, *place)]), frame([("x", 900, 1, 1)]), method, order=1)

    assert links.candidates[["user", "candidate", "rank"]].to_numpy().tolist() == [["a", "x", 1]]
    assert not np.isnan(links.candidates["score"]).any()
