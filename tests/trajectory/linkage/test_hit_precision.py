import itertools
import pickle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.trajectory import link
from tests.trajectory.samples import METHODS, frame, scattered, scores_of

TWINS = frame([(user, hour, 45, 10) for user in range(20) for hour in (0, 1)])


@pytest.mark.parametrize("method", METHODS)
def test_twenty_twins_earn_the_mean_of_their_ranks(method):
    links = link(TWINS, TWINS, method)

    assert links.hit_precision({3: 3}) == pytest.approx(0.275)
    assert links.hit_precision(k=1) == pytest.approx(1 / 20)


def test_ties_are_broken_by_a_shuffle_and_not_by_id():
    firsts = {link(TWINS, TWINS, "me", seed=seed).candidates["candidate"][0] for seed in range(12)}

    assert len(firsts) > 4


@given(st.integers(0, 999), st.sampled_from(["me", "msq", "tm"]), st.integers(1, 6))
def test_hit_precision_equals_counting_over_all_pairs(seed, method, top):
    known, release = scattered(seed, 6, 20, 8), scattered(seed + 1, 25, 80, 8)
    scores = scores_of(link(known, release, method, top=25))
    truth = dict(zip(known["user"].unique(), release["user"].unique(), strict=False))
    credits = []
    for user, partner in truth.items():
        own, others = scores[user, partner], [s for (u, _), s in scores.items() if u == user]
        ranks = range(sum(s > own for s in others) + 1, sum(s >= own for s in others) + 1)
        credits.append(sum(max(0, top - rank + 1) / top for rank in ranks) / len(ranks))

    links = link(known, release, method, top=top, seed=seed)

    assert links.hit_precision(truth, top) == pytest.approx(sum(credits) / len(truth))
    listed = links.candidates.groupby("user")["score"].agg(list)
    for user, found in listed.items():
        best = sorted((s for (u, _), s in scores.items() if u == user), reverse=True)[:top]
        assert found == pytest.approx(best)


def test_a_user_with_several_ids_counts_at_the_best_of_them():
    release = TWINS[TWINS["user"] < 6]
    orders = list(itertools.permutations(range(6)))
    wanted = sum(max(0, 3 - min(order[:2])) / 3 for order in orders) / len(orders)

    links = link(release, release, "me", top=3)

    assert links.hit_precision({0: [0, 1]}, 3) == pytest.approx(wanted)
    assert links.hit_precision({0: "p"}, 3, owners={4: "p", 5: "p"}) == pytest.approx(wanted)


def test_truth_takes_three_forms_and_an_absent_user_earns_nothing():
    traces = frame([("a", 0, 45, 10), ("b", 0, 46, 10)])
    truth = {"a": "a", "b": "gone", "unseen": "b", "also unseen": "a"}
    table = pd.DataFrame(truth.items(), columns=["user", "candidate"])

    links = pickle.loads(pickle.dumps(link(traces, traces, "me")))

    assert [links.hit_precision(each) for each in (truth, pd.Series(truth), table)] == [0.25] * 3


def test_a_truth_that_matches_nobody_is_not_mistaken_for_safety():
    with pytest.raises(privnb.InputError, match="No pair of truth"):
        link(TWINS, TWINS, "me").hit_precision({"x3": "x3"})


def test_measuring_on_the_pairs_gives_a_warning():
    with pytest.warns(privnb.PrivnbWarning, match="1 user from pairs"):
        link(TWINS, TWINS, "gm", pairs={1: 1}).hit_precision()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(({1: 1}, 11), "top=11"), (([1, 2],), "Series"), (({},), "empty"), ((TWINS,), "'candidate'")],
)
def test_a_bad_measurement_is_refused_with_the_fix(arguments, message):
    with pytest.raises(privnb.InputError, match=message):
        link(TWINS, TWINS, "me").hit_precision(*arguments)
