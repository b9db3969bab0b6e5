import math
import os
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import privnb
from privnb.dp import discrete_gaussian, discrete_laplace
from privnb.dp._core import _noise
from privnb.dp._core._accounting import epsilon_of_rho, rho_of_epsilon
from privnb.dp._core._calibration import Allowance, IntegerNoise
from tests.support import expected, require, require_module

RARE = 1e-8
SUPPORT = np.arange(-3000, 3001)


def masses(scale, gaussian):
    weights = np.exp(-((SUPPORT / scale) ** 2) / 2 if gaussian else -np.abs(SUPPORT) / scale)
    return weights / weights.sum()


def fit(draws, chances):
    """The p-value of a chi-square test, with the thin tails pooled."""
    first, last = SUPPORT[chances * len(draws) >= 200][[0, -1]]
    wanted = np.bincount(np.clip(SUPPORT, first, last) - first, chances) * len(draws)
    seen = np.bincount(np.clip(draws, first, last) - first, minlength=len(wanted))
    return stats.chisquare(seen, wanted).pvalue


@pytest.mark.parametrize("scale", [0.6, 1, Fraction(7, 3), math.pi, 40])
@pytest.mark.parametrize("sampler", [discrete_laplace, discrete_gaussian])
def test_draws_have_the_exact_masses(sampler, scale):
    chances = masses(float(scale), sampler is discrete_gaussian)
    assert fit(sampler(scale, 200_000), chances) > RARE


def test_the_same_check_catches_rounded_floats_and_a_doubled_zero():
    rng = np.random.default_rng(0)
    rounded = np.rint(rng.laplace(0, 0.6, 200_000)).astype(int)
    doubled = (rng.geometric(1 - math.exp(-1 / 0.6), 200_000) - 1) * rng.choice([-1, 1], 200_000)
    assert max(fit(draws, masses(0.6, False)) for draws in (rounded, doubled)) < RARE


@pytest.mark.parametrize("scale", [2**28 / 0.3, 2**52])
@pytest.mark.parametrize(
    ("sampler", "law"), [(discrete_laplace, "laplace"), (discrete_gaussian, "norm")]
)
def test_huge_scales_keep_their_shape_and_their_low_bits(sampler, law, scale):
    draws = sampler(scale, 20_000)
    assert stats.kstest(draws / scale, law).pvalue > RARE
    assert stats.chisquare(np.bincount(draws % 8)).pvalue > RARE


@pytest.mark.parametrize("bound", [3, 200, 257, 3 * 2**30, 3 * 2**61])
def test_uniform_draws_favour_no_value(bound):
    draws = _noise.uniform(bound, 50_000)
    assert 0 <= draws.min() <= draws.max() < bound
    assert (
        stats.binomtest(int((draws < bound // 3).sum()), 50_000, bound // 3 / bound).pvalue > RARE
    )


@pytest.mark.parametrize(("numerator", "denominator"), [(0, 1), (1, 3), (1, 1), (5, 2)])
def test_exponential_coins_have_their_chance(numerator, denominator):
    heads = int(_noise.bernoulli_exp(numerator, denominator, 50_000).sum())
    assert stats.binomtest(heads, 50_000, math.exp(-numerator / denominator)).pvalue > RARE


@given(st.fractions(Fraction(1, 10**6), 2**52))
def test_a_scale_is_only_ever_rounded_up(scale):
    assert scale <= _noise.usable_scale(scale) <= scale * Fraction(1_000_001, 1_000_000)
    assert scale <= _noise.sqrt_rounded_up(scale) ** 2 <= scale * (1 + Fraction(1, 2**58))


def test_noise_ignores_seeds():
    def seeded():
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return discrete_laplace(1000, 20).tolist()

    assert seeded() != seeded()


def test_forked_processes_share_no_noise():
    require(hasattr(os, "fork"), "this system cannot fork")
    script = """
import os
from privnb.dp import discrete_laplace
discrete_laplace(1000, 1)
for _ in range(2):
    if os.fork() == 0:
        print(discrete_laplace(1000, 20).tolist(), flush=True)
        os._exit(0)
    os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert len(set(done.stdout.splitlines())) == 2


@pytest.mark.parametrize(
    ("scale", "size"), [(0, 1), (-1, 1), (math.nan, 1), (2.0**53, 1), ("1", 1), (1, -1), (1, 0.5)]
)
def test_a_bad_scale_or_size_is_refused(scale, size):
    with pytest.raises(privnb.InputError):
        discrete_gaussian(scale, size)


def test_sizes_may_be_shapes_or_zero_and_scales_tiny():
    assert discrete_laplace(1, 0).shape == (0,)
    assert discrete_gaussian(1e-300, (2, 3)).tolist() == [[0] * 3] * 2


def test_noise_is_never_added_to_floats():
    with pytest.raises(TypeError):
        IntegerNoise(Fraction(1)).add_to(np.zeros(3))


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("scale", [0.3, 1, 2.5, 30])
def test_reach_and_threshold_hold_against_the_summed_masses(scale, gaussian):
    noise, chances = IntegerNoise(_noise.exact(scale), gaussian), masses(scale, gaussian)
    for chance in (0.9, 0.05, 1e-9):
        reach, threshold = noise.margin(chance), noise.threshold(Fraction(chance), 3)
        assert chances[np.abs(SUPPORT) > reach].sum() <= chance
        assert 3 * chances[threshold <= SUPPORT + 1].sum() <= chance
        if not gaussian:
            assert chances[np.abs(SUPPORT) > reach - 1].sum() > chance
            assert 3 * chances[threshold - 1 <= SUPPORT + 1].sum() > chance


def test_calibration_gives_the_reference_values():
    values = expected("dp")
    for case in values["discrete_laplace"]:
        assert IntegerNoise(Fraction(case["scale"])).margin(0.05) == case["half_width_95"]
    for case in values["zcdp_to_epsilon"]:
        assert epsilon_of_rho(case["rho"], case["delta"]) == pytest.approx(case["epsilon"], 1e-9)
    for case in values["epsilon_to_zcdp"]:
        rho = rho_of_epsilon(case["epsilon"], case["delta"])
        assert rho == pytest.approx(case["rho"], 1e-9)
        sigma = Allowance(rho, gaussian=True).noise().scale
        assert sigma == pytest.approx(case["sigma_of_one_count"], 1e-6)
    for case in values["laplace_threshold"]:
        found = privnb.dp.threshold_for(case["eps"], case["delta"], max_groups=case["max_groups"])
        assert found == case["release_at_or_above"]


@given(st.floats(1e-4, 1e4), st.floats(1e-30, 0.1))
def test_rho_is_rounded_towards_privacy(eps, delta):
    assert eps * (1 - 1e-6) <= epsilon_of_rho(float(rho_of_epsilon(eps, delta)), delta) <= eps


@pytest.fixture
def opendp():
    require_module("opendp")
    import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp


@pytest.mark.parametrize("eps", [0.1, 1, 3])
def test_opendp_prices_our_noise_as_we_do(opendp, eps):
    integers, rows, groups = opendp.vector_domain(opendp.atom_domain(T=int)), 2, 9
    scale = Allowance(_noise.exact(eps), False, rows, groups).noise().scale
    laplace = opendp.m.make_laplace(integers, opendp.l1_distance(T=int), float(scale))
    assert laplace.map(rows * groups) == pytest.approx(eps)

    sigma = Allowance(rho_of_epsilon(eps, 1e-7), True, rows, groups).noise().scale
    gaussian = opendp.m.make_gaussian(integers, opendp.l2_distance(T=int), float(sigma))
    curve = opendp.c.make_zCDP_to_approxDP(gaussian).map(rows * math.isqrt(groups))
    assert eps * (1 - 1e-5) <= curve.epsilon(1e-7) <= eps * (1 + 1e-9)


def test_opendp_draws_from_the_same_distributions(opendp):
    integers = opendp.vector_domain(opendp.atom_domain(T=int))
    for ours, theirs in (
        (discrete_laplace, opendp.m.make_laplace(integers, opendp.l1_distance(T=int), 1.5)),
        (discrete_gaussian, opendp.m.make_gaussian(integers, opendp.l2_distance(T=int), 1.5)),
    ):
        samples = ours(1.5, 100_000), np.array(theirs([0] * 10_000))
        counts = [np.bincount(np.clip(draws, -3, 3) + 3) for draws in samples]
        assert stats.chi2_contingency(counts).pvalue > RARE
