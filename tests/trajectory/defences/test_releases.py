import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.trajectory._defences import _kanon, _masking, _rounding
from tests.trajectory.samples import DEFENCES, frame, quiet, scattered

pytestmark = quiet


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


def _numbered_as_before(real):
    return lambda users: (pd.RangeIndex(users), np.arange(users))


def _ids_in_reverse(real):
    return lambda users: (real(users)[0][::-1], np.arange(users))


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
        ("perturb", _masking, "laplace_distances", lambda real: lambda *a: real(*a) / 2),
        ("coarsen", _masking, "microseconds", lambda real: lambda slot: real(slot) + 1),
        ("rotate_ids", _masking, "slots_of", lambda real: lambda *a: real(*a) // 2),
        ("kanon", _kanon, "_tabulate_boxes", _boxes_moved_north),
        ("kanon", _rounding, "round_outward", lambda real: lambda *a: (a[0] / a[2], real(*a)[1])),
        ("kanon", _rounding, "round_outward", _onto_the_nearest_line),
        ("kanon", _kanon, "draw_new_ids", _numbered_as_before),
        ("perturb", _masking, "draw_new_ids", _numbered_as_before),
        ("coarsen", _masking, "draw_new_ids", _numbered_as_before),
        ("perturb", _masking, "draw_new_ids", _ids_in_reverse),
        ("kanon", _kanon, "spans", lambda real: lambda *a: np.roll(real(*a), 1)),
    ],
)
def test_a_faulty_release_is_withheld(city, monkeypatch, name, owner, part, fault):
    monkeypatch.setattr(owner, part, fault(getattr(owner, part)))

    with pytest.raises(privnb.CheckFailed):
        DEFENCES[name](city.round({"lat": 2}))
