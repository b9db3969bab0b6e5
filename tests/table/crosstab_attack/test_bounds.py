import itertools

import numpy as np
import pytest

from privnb.table import crosstab_attack
from privnb.table._attacks._crosstab import _bounds
from tests.table.crosstab_attack.tables import NAMES, bounds_of, long_table, possible_tables


@pytest.mark.parametrize(
    ("shape", "tables"),
    [
        ((5,), None),
        ((3, 3), None),
        ((2, 2, 3), None),
        ((2, 3, 2), [(0, 1), (1, 2)]),
        ((2, 3, 2), [(0, 1), (1, 2), (0, 2)]),
    ],
)
def test_intervals_are_those_of_brute_force(shape, tables, monkeypatch):
    rng = np.random.default_rng(len(shape))
    for trial in range(12):
        monkeypatch.setattr(_bounds, "_MANY", 1 if trial % 2 else 100)  # as large tables are solved
        frame, under = long_table(rng.integers(0, 3, shape), tables)
        true = frame["count"].to_numpy()
        hidden = (rng.random(len(true)) < rng.uniform(0.3, 0.8)) & (true > 0)
        hidden[-1] = False
        every = possible_tables(under, np.where(hidden, 1, true), np.where(hidden, true[-1], true))
        low, high = every.min(axis=0)[hidden], every.max(axis=0)[hidden]

        frame["count"] = frame["count"].mask(hidden).astype("Int64")  # as a release has it
        attack = crosstab_attack(frame, NAMES[: len(shape)])

        assert bounds_of(attack) == np.column_stack([low, high]).tolist()
        assert attack.recovered == (low == high).sum()
        still_open = every[:, hidden][:, low < high]
        learnt = [
            (np.ptp(still_open[cell == 1], axis=0) == 0).sum() - 1 if 1 in cell else 0
            for cell in still_open.T
        ]
        assert attack.intervals["lone_member"][low < high].tolist() == learnt


def test_a_table_that_only_fractions_fit_is_ruled_out():
    """Four people cannot be balanced in every pair of four traits, though quarters of them can."""
    frame, under = long_table(np.full((2, 2, 2, 2), 0.25), [*itertools.combinations(range(4), 2)])
    true = frame["count"].to_numpy()
    hidden = (frame[["a", "b"]] != "Total").all(axis=1).to_numpy()
    every = possible_tables(under, np.where(hidden, 0, true), np.where(hidden, 4, true))
    assert set(every[:, hidden].ravel()) == {0, 2}

    attack = crosstab_attack(frame.assign(count=frame["count"].mask(hidden)), NAMES)

    assert bounds_of(attack) == [[0, 2]] * 4


def test_a_search_that_runs_out_of_time_gives_wider_bounds_and_says_so(monkeypatch):
    frame, _ = long_table(np.full((2, 2, 2, 2), 0.25), [*itertools.combinations(range(4), 2)])
    frame.loc[(frame[["a", "b"]] != "Total").all(axis=1), "count"] = None
    monkeypatch.setattr(_bounds, "_least_whole_point", lambda *_: (None, False))

    attack = crosstab_attack(frame, NAMES, marks={"": (0, None)})

    assert bounds_of(attack) == [[0, 2]] * 4
    assert crosstab_attack(frame, NAMES, marks={"": (1, None)}).exact is False


def test_an_unsettled_interval_still_holds_every_possible_value(monkeypatch, capfd):
    frame, _ = long_table(np.full((2, 2, 2, 2), 0.25), [*itertools.combinations(range(4), 2)])
    frame["count"] = frame["count"].astype(object)
    frame.loc[(frame[["a", "b"]] != "Total").all(axis=1), "count"] = "*"
    monkeypatch.setattr(_bounds, "_ALL_SEARCHES_SECONDS", 0)
    monkeypatch.setattr(_bounds._Search, "relax", lambda *_: None)

    attack = crosstab_attack(frame, NAMES)

    assert bounds_of(attack) == [[0, 2]] * 4
    assert not attack.exact
    assert capfd.readouterr().out == ""
