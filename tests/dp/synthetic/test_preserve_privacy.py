"""That preserve= keeps the guarantee: row by row, by its accounts, and under the auditor."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.dp import audit
from privnb.dp._core import _calibration
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._synthetic._columns import check_column_specs
from privnb.dp._synthetic._generator import fit_generator
from privnb.dp._synthetic._people import BoundedSample
from privnb.dp._synthetic._preserve import _moments
from privnb.dp._synthetic._preserve._design import plan_design
from privnb.dp._synthetic._preserve._rounds import tilt_generator
from privnb.dp._synthetic._preserve._terms import check_formula
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

pytestmark = pytest.mark.filterwarnings(
    "ignore::privnb.errors.PrivnbWarning", "error::RuntimeWarning"
)

FORMULA = "y ~ x * g + np.log(x + 9) + pd.cut(x, [-9, 0, 9e9]) + I(g.isin(['a', 1])) + x.isin([y])"
ODD = [math.inf, -math.inf, math.nan, 1.7e308, -1e150, 5e-324, -9.0, 0.0]


def table(size=600):
    rng = np.random.default_rng(0)
    x, g = rng.normal(size=size), pd.Series(rng.choice(["a", "b"], size), dtype=object)
    return pd.DataFrame({"y": x + rng.normal(size=size), "x": x, "g": g})


def checked(formula):
    specs, _ = check_column_specs(table(), None, PrivacyUnit.choose(table(), None))
    return specs, check_formula(formula, table(), specs)


def statistic_on_a_pool(formula, score):
    """A clipped statistic, and what turns a table into its matrices."""
    _, preserved = checked(formula)
    design = plan_design(preserved.formula, preserved.evaluate(table()))
    pool, weights = design.matrices(preserved.evaluate(table())), np.ones(600)
    statistic = _moments.fit_statistic(pool, weights, score)
    statistic, _ = _moments.clip_statistic(statistic, statistic.of(pool), weights, 600, 10)
    return statistic, lambda rows: [design.matrices(preserved.evaluate(rows))]


@pytest.mark.parametrize(
    ("formula", "score"), [(FORMULA, False), (FORMULA, True), ("g ~ np.exp(x) + I(1 / y)", True)]
)
def test_each_row_adds_a_bounded_whole_vector_of_its_own(formula, score, monkeypatch):
    statistic, read = statistic_on_a_pool(formula, score)
    seen = []
    monkeypatch.setattr(_calibration.IntegerNoise, "add_to", lambda _, s: seen.append(s) or s)

    def exact_sums(rows):
        rho = Fraction(1)
        _moments.measure_sum(statistic, read(rows), PrivacyFilter(rho, 1), rho, far=1e3)
        return seen[-1]

    others = exact_sums(table(37))
    numbers = st.sampled_from(ODD) | st.floats(-5, 5) | st.floats()
    labels = st.sampled_from(["a", "b", "a\0b", "\ud800", "new", None, 1, (1,)])

    @settings(max_examples=25, deadline=None)
    @given(numbers, numbers, labels, st.integers(0, 37))
    def check(y, x, g, place):
        row = pd.DataFrame({"y": [y], "x": [x], "g": pd.Series([g], dtype=object)})
        own = exact_sums(row)
        together = exact_sums(pd.concat([table(37)[:place], row, table(37)[place:]]))
        assert own.dtype == np.int64
        assert sum(int(step) ** 2 for step in own) <= _moments.GRID**2
        assert (together - others).tolist() == own.tolist()

    check()


def leave_unclipped(monkeypatch):
    monkeypatch.setattr(_moments, "_lengths", lambda vectors: np.zeros(vectors.shape[1]))
    monkeypatch.setattr(_moments, "to_grid", lambda v: (v * _moments.GRID).astype(np.int64))


def halve_the_noise(monkeypatch):
    draw = _calibration.discrete_gaussian
    monkeypatch.setattr(_calibration, "discrete_gaussian", lambda s, size: draw(s / 2, size))


def count_rows_as_people(monkeypatch):
    monkeypatch.setattr(PrivacyFilter, "split_off", lambda _, rho: PrivacyFilter(rho, 1))


@pytest.mark.parametrize("score", [False, True])
@pytest.mark.parametrize("fault", [None, leave_unclipped, halve_the_noise, count_rows_as_people])
def test_the_auditor_passes_a_measurement_and_catches_planted_faults(fault, score, monkeypatch):
    """At an eps of 0, delta is the total variation between Gaussians that lie sqrt(2 rho) apart."""
    statistic, read = statistic_on_a_pool("y ~ x", score)
    outlier = pd.DataFrame({"y": [40.0] * 3, "x": 4.0, "g": "a"})
    direction = statistic.of(read(outlier)[0])[:, 0]
    rho, add_to = Fraction(1, 2), _calibration.IntegerNoise.add_to
    if fault:
        fault(monkeypatch)

    def mechanism(rows, size):
        def repeated(noise, sums):
            return add_to(noise, np.tile(sums, (size, 1)))

        monkeypatch.setattr(_calibration.IntegerNoise, "add_to", repeated)
        sums, _ = _moments.measure_sum(statistic, read(rows), PrivacyFilter(rho, 3), rho)
        return sums @ direction

    found = audit(
        mechanism,
        table(),
        pd.concat([table(), outlier]),
        trials=3_000,
        confidence=1 - 1e-7,
        delta=math.erf(math.sqrt(2 * rho) / 2 / math.sqrt(2)),
    )

    assert (found.epsilon_lower > 0) == bool(fault)


@pytest.mark.parametrize("person", [(1e9, 1e6, "a"), (0.0, -10.0, "a"), (1.0, 1.0, "SECRET")])
def test_a_person_reaches_the_rows_only_through_noisy_sums_that_rho_pays_for(person, monkeypatch):
    """With the same noisy answers and the same seed, a neighbour gives the very same result."""
    specs, preserved = checked(FORMULA)
    rho = Fraction(50)
    sample = BoundedSample(PrivacyFilter(rho, 1))
    generator = fit_generator(table(), specs, sample, rho, Fraction(1, 10**9))
    runs, results = [], []

    def replay(noise, sums):
        runs[-1].append((float(noise.scale), sums))
        return runs[0][len(runs[-1]) - 1][1].astype(float)

    monkeypatch.setattr(_calibration.IntegerNoise, "add_to", replay)
    for rows in (table(), pd.concat([pd.DataFrame([person] * 2, columns=[*"yxg"]), table()])):
        runs.append([])
        rng = np.random.default_rng(0)
        tilted, notices = tilt_generator(generator, preserved, rows, PrivacyFilter(rho, 2), rng)
        results.append((tilted.draw(200, rng).to_csv(), notices))

    moved = [((one - other) / sigma) ** 2 for (sigma, one), (_, other) in zip(*runs, strict=True)]
    spent = sum(map(np.sum, moved)) / 2
    assert results[0] == results[1]
    assert spent <= rho
    assert (spent > 0.99 * rho) == (person[0] == 1e9)  # the worst person uses it all


def test_the_whole_call_spends_one_charge(monkeypatch):
    budget, paid, pay = privnb.Budget(40, delta=1e-6), {}, PrivacyFilter._pay

    def record(accountant, rho):
        paid.setdefault(accountant, accountant.left)
        pay(accountant, rho)

    monkeypatch.setattr(PrivacyFilter, "_pay", record)
    table().priv.synthesize(30, budget=budget, preserve="y ~ x")

    whole, rho = next(iter(paid.items()))
    assert whole.left == 0
    assert rho <= privnb.dp._core._accounting.rho_of_epsilon(30, 5e-10)
    assert budget.history()["epsilon"].tolist() == [30]


@pytest.mark.parametrize("rows", [0, 600])
def test_no_value_raises_or_warns(rows):
    odd = pd.DataFrame({"y": ODD, "x": ODD[::-1], "g": ["a"] * 4 + [[1], "\ud800", 10**400, None]})
    real = pd.concat([table(), odd])[-rows or 999 :]
    formula = "y ~ np.log(x) + np.exp(99 * x) + I(1 / x):I(x**0.5) + C(x // 1) + x.astype(int) + g"

    with warnings.catch_warnings(record=True, action="always") as caught:
        made = real.priv.synthesize(200, rows=5, preserve=formula)

    assert made.shape == (5, 3)
    assert all(issubclass(each.category, privnb.PrivnbWarning) for each in caught)
