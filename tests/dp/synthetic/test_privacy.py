"""That synthesize keeps its guarantee: by its accounts, by its outputs, and under the auditor."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.datasets import people
from privnb.dp import audit
from privnb.dp._core import _calibration
from privnb.dp._core._accounting import epsilon_of_rho, rho_of_epsilon
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)

SURE = 1 - 1e-7


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.CategoricalDtype(ordered=True)])
@pytest.mark.parametrize("eps", [1, 10_000])
def test_a_rare_category_never_appears_not_even_in_the_dtype(dtype, eps):
    real = pd.DataFrame({"job": pd.Series(["cook", "nurse"] * 1_000 + ["SECRET"], dtype=dtype)})

    made = real.priv.synthesize(eps)

    assert set(made["job"].dropna()) == {"cook", "nurse"}
    assert "SECRET" not in repr(made["job"].dtype)


def test_the_categories_say_nothing_by_their_order_their_type_or_being_unused():
    jobs = pd.Categorical([7, 3] * 1_000, categories=[7, 0.5, 3])

    categories = pd.DataFrame({"job": jobs}).priv.synthesize(10_000)["job"].cat.categories

    assert repr(categories.tolist()) == "[3, 7]"


def test_the_first_row_does_not_choose_how_a_value_is_spelt():
    real = pd.DataFrame(
        {"x": [-0.0] + [0.0] * 999, "y": pd.Series([1.0] + [1] * 999, dtype=object)}
    )

    made = real.priv.synthesize(50)

    assert not np.signbit(made["x"].dropna()).any()
    assert set(map(repr, made["y"].dropna())) == {"1"}


def test_one_huge_value_does_not_stretch_the_range():
    pay = np.append(np.random.default_rng(0).uniform(1_000, 5_000, 5_000), 1e15)

    assert pd.DataFrame({"pay": pay}).priv.synthesize(1)["pay"].max() < 1e7


def test_one_persons_many_rows_do_not_make_a_category_common():
    real = pd.DataFrame(
        {"who": [*range(2_000), *[-1] * 900], "job": ["cook"] * 2_000 + ["SECRET"] * 900}
    )

    for max_rows, rows in ((1, 2_001), (400, 2_400)):
        made = real.priv.synthesize(1e6, person="who", max_rows=max_rows)
        assert list(made) == ["job"]
        assert set(made["job"].dropna()) == {"cook"}
        assert len(made) == pytest.approx(rows, abs=10)


@pytest.mark.parametrize("rows", [0, 5, 2_000])
@pytest.mark.parametrize("given", [False, True])
def test_no_value_and_no_lack_of_rows_raises(rows, given):
    odd = {
        "float": [math.inf, -math.inf, math.nan, 1.7e308, 5e-324],
        "single": np.array([3e38, -3e38, 0, 1e-45, math.inf], dtype="f4"),
        "int": [2**63 - 1, -(2**63), 0, 1, 2**62],
        "object": [[1], {"a": 1}, b"\xff", "\ud800", 10**400],
        "date": np.array([2**62, -(2**62), 0, 1, "NaT"], dtype="M8[s]"),
        "zoned": pd.DatetimeIndex([pd.Timestamp.max, pd.Timestamp.min, 0, 1, None], tz="UTC"),
        "flag": [True] * 5,
    }
    real = pd.DataFrame(odd).iloc[np.arange(rows) % 5].astype({"object": object})
    domain = {"float": (0, 1), "single": (0, 1), "int": (0, 9), "date": ("2000", "2001")}

    made = real.priv.synthesize(30, domain=domain if given else None, rows=5)

    assert made.shape == (5, len(odd))


def test_the_budget_is_charged_once_and_can_refuse():
    budget, real = privnb.Budget(1.5, delta=1e-6), people(200)

    real.priv.synthesize(1, budget=budget)
    with pytest.raises(privnb.BudgetExceeded):
        real.priv.synthesize(1, budget=budget)

    assert budget.history()[["epsilon", "delta"]].to_numpy().tolist() == [[1, 1e-9]]


@pytest.mark.parametrize("max_rows", [1, 3])
def test_the_noise_that_is_drawn_adds_up_to_no_more_than_eps(monkeypatch, max_rows):
    """Priced from each draw's own sigma, and from how much one person can move its counts."""
    rhos, deltas = [], []
    draw, common, choose = (
        _calibration.discrete_gaussian,
        PrivacyFilter.select_common,
        PrivacyFilter.choose,
    )
    sigmas = []

    def drawn(sigma, size):
        sigmas.append(float(sigma))
        rhos.append(max_rows**2 / 2 / float(sigma) ** 2)
        return draw(sigma, size)

    def found(*arguments):
        noisy, threshold, sigma = common(*arguments)
        rhos[-1] /= max_rows  # one in each of max_rows counts, not max_rows in one
        deltas.append(max_rows * math.exp(-((threshold - 1) ** 2) / 2 / sigmas[-1] ** 2))
        return noisy, threshold, sigma

    def chosen(accountant, scores, rho):
        rhos.append(float(rho))
        return choose(accountant, scores, rho)

    monkeypatch.setattr(_calibration, "discrete_gaussian", drawn)
    monkeypatch.setattr(PrivacyFilter, "select_common", found)
    monkeypatch.setattr(PrivacyFilter, "choose", chosen)

    people(10_000).priv.synthesize(5, 1e-6, person="name", max_rows=max_rows)

    assert 0 < sum(deltas) <= 5e-7
    assert 4 < epsilon_of_rho(sum(rhos), 5e-7) <= 5 + 1e-9


def test_the_search_the_count_and_the_model_share_one_rho(monkeypatch):
    """Priced from each draw's own sigma, and from how far one busy person moves its counts."""
    runs = []

    def record(noise, sums):
        runs[-1].append((float(noise.scale), sums))
        return runs[0][len(runs[-1]) - 1][1].astype(float)  # both runs get the same outcome

    monkeypatch.setattr(_calibration.IntegerNoise, "add_to", record)
    others = pd.DataFrame({"user": [*range(2000), *range(60), *range(60)], "job": "cook"})
    for table in (others, pd.concat([others, pd.DataFrame({"user": [-1] * 50, "job": "cook"})])):
        runs.append([])
        table.priv.synthesize(1)

    gaps = [((one - other) / sigma) ** 2 for (sigma, one), (_, other) in zip(*runs, strict=True)]
    assert 0.99 < epsilon_of_rho(sum(map(np.sum, gaps)) / 2, 5e-10) <= 1 + 1e-6


@pytest.mark.parametrize("max_rows", [1, 2])
def test_pairs_are_chosen_at_the_odds_of_the_exponential_mechanism(max_rows):
    accountant, scores = PrivacyFilter(Fraction(10**6), max_rows), np.array([0, 2, 4]) * max_rows

    chosen = [accountant.choose(scores, Fraction(1, 8)) for _ in range(3_000)]

    odds = np.exp([0, 1, 2])
    assert np.bincount(chosen) / 3_000 == pytest.approx(odds / odds.sum(), abs=0.05)


def test_the_privacy_filter_cannot_be_overdrawn():
    accountant = PrivacyFilter(Fraction(1), 1)
    accountant.measure(np.array([1]), Fraction(2, 3))

    with pytest.raises(privnb.errors.CheckFailed):
        accountant.measure(np.array([1]), Fraction(2, 3))


def test_the_auditor_cannot_refute_it():
    everyone = pd.DataFrame({"who": np.minimum(range(45), 40), "a": np.arange(45) >= 40})
    everyone["b"] = everyone["a"]  # one person adds five rows of a kind that nobody else has

    def mechanism(table, size):
        made = (table.priv.synthesize(0.5, 1e-9, person="who", max_rows=5) for _ in range(size))
        return [(len(each), each["a"].sum(), (each["a"] & each["b"]).sum()) for each in made]

    found = audit(mechanism, everyone[:40], everyone, trials=300, confidence=SURE, delta=1e-9)

    assert found.epsilon_lower <= 0.5 < 2 < found.ceiling


@pytest.mark.parametrize("halved", [False, True])
def test_the_auditor_passes_it_with_a_found_limit_but_not_with_half_the_noise(halved, monkeypatch):
    """Events of chance 1e-9 are out of reach, so the same noise is audited at an eps near 0.

    There, delta is the total variation between two Gaussians that lie sqrt(2 rho) apart. Each value
    of the column gets noise of its own, and one more person, so it is a trial.
    """
    draw, eps, trials = _calibration.discrete_gaussian, 7, 4000
    monkeypatch.setattr(_calibration, "discrete_gaussian", lambda s, n: draw(s / (1 + halved), n))
    delta = math.erf(math.sqrt(2 * rho_of_epsilon(eps, 1e-9)) / 2 / math.sqrt(2))

    def mechanism(people_with_each_value, size):
        users = np.repeat(np.arange(size * people_with_each_value), 4)
        table = pd.DataFrame({"user": users, "a": users % size})
        made = table.priv.synthesize(eps, domain={"a": range(size)})
        return np.bincount(made["a"], minlength=size)

    found = audit(mechanism, 5, 6, trials=trials, confidence=SURE, delta=delta)

    assert (found.epsilon_lower > 0) == halved


def test_a_well_known_word_that_one_person_holds_does_not_appear():
    real = pd.DataFrame({"answer": ["no"] * 20 + ["yes"]})

    assert set(real.priv.synthesize(1e6, rows=500)["answer"].dropna()) == {"no"}
