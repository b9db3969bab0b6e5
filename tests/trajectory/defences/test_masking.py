import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.trajectory import (
    coarsen,
    link,
    perturb,
    rotate_ids,
)
from tests.trajectory.oracle import RADIUS, position, traces_of
from tests.trajectory.samples import frame, quiet, scattered

pytestmark = quiet


def positions(table):
    return np.array([position(*place) for place in zip(table["lat"], table["lon"], strict=True)])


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


def test_a_keyed_id_does_not_depend_on_a_batchs_spelling():
    batches = (
        frame([(ann, 0, 45, 10), (bond, 0, 46, 10)]) for ann, bond in [("Ann", "007"), ("ann ", 7)]
    )

    pd.testing.assert_frame_equal(*(rotate_ids(each, key="k" * 16) for each in batches))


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
    with pytest.raises(privnb.InputError, match="under 16 bytes"):
        rotate_ids(city, key="abc")


@pytest.mark.parametrize("kind", ["float64", "float32", "Int64", "category", "object"])
def test_a_keyed_id_does_not_depend_on_a_batchs_dtype(kind):
    key, traces = "a long and random secret", scattered(1)

    assert rotate_ids(traces.astype({"user": kind}), key=key).equals(rotate_ids(traces, key=key))
