"""The scoring that every membership attack shares."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from privnb._reporting._membership import score_attack, strongest_attack

SCORES = st.lists(st.integers(0, 5), min_size=1, max_size=30).map(np.array)


@settings(max_examples=40, deadline=None)
@given(SCORES, SCORES)
def test_the_auc_counts_pairs_and_intervals_hold_their_figures(members, outsiders):
    attack = score_attack(members, outsiders)

    assert attack.auc == pytest.approx(np.sign(members[:, None] - outsiders).mean() / 2 + 0.5)
    assert 0 <= attack.low <= attack.auc <= attack.high <= 1
    assert 0 <= attack.found_low <= attack.found <= attack.found_high <= 1


def test_an_attacker_draws_lots_among_tied_scores():
    # All members tie with 5% of outsiders, so naming a fifth of the tie costs 1% false alarms.
    attack = score_attack(np.ones(300), np.repeat([1, 0], [50, 950]))

    assert attack.found == pytest.approx(0.2)
    assert score_attack(np.ones(300), np.ones(40)).found == pytest.approx(0.01)


def test_a_few_certain_members_are_a_leak_though_the_auc_is_not():
    outsiders = np.linspace(0, 1, 1_000)

    attack = score_attack(np.append(np.linspace(0, 1, 975), [2] * 25), outsiders)

    assert attack.chance > 0.05
    assert attack.beats_chance


@pytest.mark.parametrize(("members", "outsiders"), [(400, 50), (100, 1_000)])
def test_intervals_cover_the_truth(members, outsiders):
    rng = np.random.default_rng(0)
    auc, found = norm.cdf(1.5 / 2**0.5), norm.sf(norm.isf(0.01) - 1.5)

    runs = [
        score_attack(rng.normal(1.5, 1, members), rng.normal(size=outsiders)) for _ in range(60)
    ]

    assert np.mean([run.low < auc < run.high for run in runs]) >= 0.9
    assert np.mean([run.found_low < found < run.found_high for run in runs]) >= 0.9
    assert np.mean([run.found_high - run.found_low for run in runs]) < 0.55


def test_the_best_of_many_useless_attacks_is_useless():
    rng = np.random.default_rng(0)

    runs = [strongest_attack(rng.normal(size=(6, 2, 100)))[1] for _ in range(25)]

    assert np.mean([run.auc for run in runs]) == pytest.approx(0.5, abs=0.025)
    assert not any(run.beats_chance for run in runs)
