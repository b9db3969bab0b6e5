import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.trajectory import audit, simulate, utility
from tests.support import shared_file
from tests.trajectory.oracle import traces_of
from tests.trajectory.samples import frame, scattered


@given(st.integers(0, 999), st.sampled_from([1, 2, 3, 50]))
def test_each_anonymity_set_is_that_of_some_draw_of_the_users_points(seed, points):
    table = scattered(seed, users=12, records=60, hours=3, degrees=0.008)
    traces = traces_of(table)

    result = audit(table, points, seed=seed)

    for user, trace in traces.items():
        draws = itertools.combinations(trace.points, min(points, len(trace.points)))
        sizes = {sum(set(draw) <= other.points for other in traces.values()) for draw in draws}
        assert result.anonymity_set[user] in sizes
    assert result.risk.tolist() == (1 / result.anonymity_set).tolist()
    own_row = result.by_resolution.query("slot == '1h' and cell == 1000 and points == @points")
    assert own_row["unique_share"].item() == result.unique_share


def test_repeated_records_hide_nobody():
    table = frame([("a", 0, 45, 10)] * 9 + [("b", 0, 46, 10), ("c", 0.5, 46, 10)])

    assert audit(table).anonymity_set.to_dict() == {"a": 1, "b": 2, "c": 2}


def test_the_two_top_places_count_in_either_order_and_ignore_a_third():
    places = {"a": [1, 1, 1, 2, 2, 3], "b": [2, 2, 2, 1, 1, 4], "c": [1, 1, 3], "d": [1]}
    table = frame(
        [(u, hour, lat, 10) for u, lats in places.items() for hour, lat in enumerate(lats)]
    )

    assert audit(table).top_places_set.to_dict() == {"a": 2, "b": 2, "c": 1, "d": 1}


def test_uniqueness_on_gowalla_matches_the_reference():
    table = pd.read_csv(shared_file("data/trajectories/gowalla_noisy/release.csv.gz"))

    shares = audit(table, seed=0).to_frame().set_index(["slot", "cell", "points"])["unique_share"]

    found = [shares[*grid, n] for grid in (("1h", 1000), ("1D", 5000)) for n in (1, 2, 4)]
    assert found == pytest.approx([0.77, 0.99, 1.0, 0.10, 0.45, 0.85], abs=0.03)


def test_a_simulated_attacker_has_the_stated_mismatch():
    table = frame([(user, 0, 60, 179.999) for user in range(4000)])

    known = simulate(table, delay="2h", displacement=400, clock_offset="-1h", seed=1)

    late = (known["time"] - table["time"]).dt.total_seconds() / 3600
    assert (late.min(), late.mean()) == pytest.approx((-1, 1), abs=0.1)
    km = utility(table, known.assign(time=table["time"])).median_error_km
    assert km == pytest.approx(0.4 * np.sqrt(2 * np.log(2)), rel=0.05)


def test_an_exact_attacker_holds_real_records_of_the_chosen_users():
    table = privnb.datasets.city(30, seed=1)

    known = simulate(table, 3, users=10, seed=1)

    assert known.groupby("user").size().tolist() == [3] * 10
    assert len(known.merge(table)) == 30


def test_the_generated_city_repeats_and_its_people_sleep_at_home():
    table = privnb.datasets.city(50, 28, seed=1)

    pd.testing.assert_frame_equal(table, privnb.datasets.city(50, 28, seed=1))
    spread = table[table["time"].dt.hour < 5].groupby("user")["lat"].std()
    assert spread.median() < 0.0005 < table.groupby("user")["lat"].std().median()


def test_a_large_population_is_exact_on_its_own_grid_and_sampled_on_the_others():
    table = frame([(user, 0, user // 3 * 0.01, 10) for user in range(10_002)])

    result = audit(table, seed=1)

    assert result.anonymity_set.tolist() == [3] * 10_002
    assert "estimated from 10,000 users" in repr(result)
