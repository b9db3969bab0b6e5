"""Each adaptive step of synthesize under the auditor, as it is and with a fault planted in it."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from privnb.dp import audit
from privnb.dp._core import _calibration
from privnb.dp._core._accounting import epsilon_of_rho
from privnb.dp._synthetic._axes import axis_for
from privnb.dp._synthetic._ends import find_ends
from privnb.dp._synthetic._intervals import Intervals
from privnb.dp._synthetic._model import _scores, _selection
from privnb.dp._synthetic._model._fitting import MarkovField
from privnb.dp._synthetic._model._views import CodedRows, Views
from privnb.dp._synthetic._privacy_filter import PrivacyFilter
from privnb.dp._synthetic._zooming import zoom_in

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)

SURE = 1 - 1e-7
ROWS = 8  # of the one person who comes and goes


def selector_for(rows, accountant, size=2, focus=()):
    views = [Views(np.ones(size))] * len(rows)
    model = MarkovField(views, 200)
    for column in range(len(rows)):
        model.add_column(column, np.full(size, 200 / size), np.ones(size))
    return _selection._Selector(model, CodedRows(rows, views), accountant, range(len(rows)), focus)


def even_rows(count):
    """Three unrelated columns of two values."""
    return np.tile(np.indices((2, 2, 2)).reshape(3, -1), count // 8)


def gaussian_delta(rho):
    """The total variation that rho allows. Audited at that delta, eps must come out as 0."""
    return math.erf(math.sqrt(rho) / 2)


def halve_the_noise(monkeypatch):
    draw = _calibration.discrete_gaussian
    monkeypatch.setattr(_calibration, "discrete_gaussian", lambda s, n: draw(s / 2, n))


@pytest.mark.parametrize("focus", [(), (0, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_a_row_moves_no_score_by_more_than_one_and_changes_no_candidate(seed, focus):
    rng = np.random.default_rng(seed)
    rows, drawn = rng.integers(12, size=(2, 4, 301)) // rng.integers(1, 4, size=(2, 4, 1))

    def score(real):
        selector = selector_for(real, PrivacyFilter(Fraction(50), 1), size=12, focus=focus)
        selector.rounds = 1  # late enough for triples
        return selector.score(CodedRows(drawn, selector._model.views))

    (listed, scores), (other_listed, other_scores) = score(rows), score(rows[:, 1:])

    assert (listed == other_listed).all() and (listed["columns"][:, 2] >= 0).any()
    assert np.abs(scores - other_scores).max() == 1


@pytest.mark.parametrize("fault", [None, "a person counts as one row", "scores in parts of a row"])
def test_the_auditor_passes_selection_but_not_with_a_fault(fault, monkeypatch):
    """One person's rows make the first pair look worse fitted, and the others better."""
    if fault == "scores in parts of a row":
        misfits = _scores.MarginalScorer.misfits

        def unscaled(*arguments):
            candidates, distances = misfits(*arguments)
            return candidates, 16 * distances

        monkeypatch.setattr(_scores.MarginalScorer, "misfits", unscaled)
    everyone = np.hstack([even_rows(200), np.repeat([[0], [0], [1]], ROWS, axis=1)])
    others = np.delete(everyone, np.flatnonzero(~everyone.any(axis=0))[:ROWS], axis=1)

    def mechanism(rows, size):
        max_rows = 1 if fault == "a person counts as one row" else ROWS
        accountant = PrivacyFilter(Fraction(10**6), max_rows)
        selector = selector_for(rows, accountant)
        drawn = CodedRows(even_rows(selector._trial_rows), selector._model.views)
        scores = selector.score(drawn)[1]
        return [accountant.choose(scores, Fraction(1, 8)) == 0 for _ in range(size)]  # eps 1

    found = audit(mechanism, others, everyone, trials=800, confidence=SURE)

    assert (found.epsilon_lower > 1) == bool(fault)


@pytest.mark.parametrize("halved", [False, True])
def test_the_auditor_passes_zooming_but_not_with_half_the_noise(halved, monkeypatch):
    """Each bin gets noise of its own, and one more person, so it is a trial."""
    if halved:
        halve_the_noise(monkeypatch)
    rho = Fraction(1, 2)

    def mechanism(rows_in_each, size):
        lows = np.arange(size, dtype=float)
        ranges = np.column_stack([lows, lows + 1, np.full(size, 100)])
        accountant = PrivacyFilter(rho, ROWS)
        return zoom_in(lows.repeat(rows_in_each), ranges, Fraction(1), accountant, rho, 1)[1]

    found = audit(
        mechanism, 100, 100 + ROWS, trials=6_000, confidence=SURE, delta=gaussian_delta(rho)
    )

    assert (found.epsilon_lower > 0) == halved


@pytest.mark.parametrize("fault", [None, "half the noise", "a person counts as one row"])
def test_the_auditor_passes_the_measuring_of_a_pair_but_not_with_a_fault(fault, monkeypatch):
    """Each cell gets noise of its own, and one more person, so it is a trial."""
    if fault == "half the noise":
        halve_the_noise(monkeypatch)
    monkeypatch.setattr(_selection._Selector, "_coarsen", lambda *_: ((0, 6), (1, 6)))
    rho, side = Fraction(1, 2), 80

    def mechanism(rows_in_each, size):
        rows = np.indices((side, side)).reshape(2, -1).repeat(rows_in_each, axis=1)
        accountant = PrivacyFilter(rho, 1 if fault == "a person counts as one row" else ROWS)
        selector, seen = selector_for(rows, accountant, size=side), []
        selector._model.add_marginal = lambda _, noisy, *__: seen.extend(noisy)
        selector.measure_some(1)
        return seen[:size]

    found = audit(mechanism, 1, 1 + ROWS, trials=6_000, confidence=SURE, delta=gaussian_delta(rho))

    assert (found.epsilon_lower > 0) == bool(fault)


@pytest.mark.parametrize("only_if_held", [False, True])
def test_the_auditor_passes_public_words_but_not_if_only_held_ones_are_counted(only_if_held):
    rho, delta = Fraction(1, 50), 1e-9

    def mechanism(holders, size):
        people = np.full(size, holders)
        public = np.flatnonzero(people) if only_if_held else np.arange(size)
        noisy, *_ = PrivacyFilter(rho, 1).select_common(people, public, rho, Fraction(delta))
        return [at in noisy for at in range(size)]

    found = audit(mechanism, 0, 1, trials=2_000, confidence=SURE, delta=delta)

    assert (found.epsilon_lower > epsilon_of_rho(rho, delta)) == only_if_held


@pytest.mark.parametrize("rows", [400, 4_000])
def test_given_the_same_noisy_answers_another_table_gives_the_same_rows(rows, monkeypatch):
    """So nothing reaches the result, or steers the work, but through the privacy filter."""
    seeded, answers, replay = np.random.default_rng, [], []
    monkeypatch.setattr(np.random, "default_rng", lambda: seeded(0))

    def through_the_record(method):
        def answer(accountant, counts, *arguments):
            asked = len(counts), arguments
            fresh = method(accountant, counts, *arguments)
            if not replay:
                answers.append((asked, fresh))
                return fresh
            first_asked, recorded = replay.pop()
            assert asked == first_asked
            return recorded

        return answer

    for name in ("measure", "choose"):
        monkeypatch.setattr(PrivacyFilter, name, through_the_record(getattr(PrivacyFilter, name)))
    # Thresholds are left to the tests above: here they find nothing.
    nothing = lambda _, people, public, *__: (dict.fromkeys(public.tolist(), 0.0), 10**6, 1.0)  # noqa: E731
    monkeypatch.setattr(PrivacyFilter, "select_common", nothing)
    x = seeded(1).lognormal(size=rows)
    real = pd.DataFrame({"x": x, "y": x + seeded(2).random(rows), "n": (3 * x).astype(int)})
    real["flag"] = x > 1
    other = pd.DataFrame({"x": [np.nan, -1e9], "y": 0.0, "n": 77, "flag": False})

    made = real.priv.synthesize(2, domain={"y": (0, 50)})
    replay.extend([None, *reversed(answers)])
    again = other.priv.synthesize(2, domain={"y": (0, 50)})

    assert replay == [None] and made.notna().any().all()
    pd.testing.assert_frame_equal(made, again)


@pytest.mark.parametrize("max_rows", [1, ROWS])
def test_a_person_moves_the_odds_between_two_ends_by_at_most_eps(max_rows, monkeypatch):
    """Bounded range, which is what a cost of eps^2 / 8 needs, from the scores that are drawn on."""
    seen = []
    monkeypatch.setattr(PrivacyFilter, "choose", lambda _, scores, rho: seen.append(scores) or 0)
    others = np.random.default_rng(0).uniform(0, 90, 500)
    intervals = Intervals(np.array([0.0, 64]), np.array([64.0, 128]), None)

    for added in ([], [-9], [50], [110], [1e9]):
        points, accountant = np.append(others, added * max_rows), PrivacyFilter(1, max_rows)
        counts, axis = np.array([350, 150]), axis_for(others.dtype)
        find_ends(points, intervals, counts, axis, accountant, Fraction(1, 500))

    assert max(np.ptp(scores - seen[0]) for scores in seen) == 2 * max_rows
