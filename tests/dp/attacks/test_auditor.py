import math

import numpy as np
import pytest

import privnb
from privnb.dp import audit
from tests.support import check_report, expected


def whole_noise(rng, eps, size):
    """Discrete Laplace noise, made without privnb."""
    return np.subtract(*rng.geometric(1 - math.exp(-eps), size=(2, size)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_bound_is_that_of_clopper_and_pearson():
    def mechanism(hits, size):
        return np.tile(np.arange(size // 2) < hits, 2)

    for case in expected("dp")["audit_lower_bound"]:
        hits = case["hits_first"], case["hits_second"]
        found = audit(mechanism, *hits, trials=2 * case["of"], confidence=case["confidence"])
        assert found.epsilon_lower == pytest.approx(case["epsilon_lower"], rel=1e-9)


@pytest.mark.parametrize("inputs", [(0, 1), (1, 0), (2**60, 2**60 + 1)])
def test_a_sound_mechanism_shows_just_under_its_eps(rng, inputs):
    found = audit(lambda count, size: count + whole_noise(rng, 1, size), *inputs, claimed=1)

    assert 0.9 < found.epsilon_lower <= 1
    assert found.refuted is False


def test_it_seldom_accuses_a_mechanism_that_ignores_its_input(rng):
    def mechanism(_, size):
        return rng.normal(size=(size, 2))

    assert sum(audit(mechanism, 0, 1, trials=300).epsilon_lower > 0 for _ in range(40)) <= 2


FAULTS = {
    "half the noise": lambda rng, x, size: x + whole_noise(rng, 2, size),
    "float noise": lambda rng, x, size: x + rng.laplace(size=size),
    "single-precision noise": lambda rng, x, size: x + rng.laplace(size=size).astype("f4"),
    "noise on one side": lambda rng, x, size: x + abs(whole_noise(rng, 1, size)),
    "noise in steps of two": lambda rng, x, size: x + 2 * whole_noise(rng, 0.01, size),
    "a rare NaN": lambda rng, x, size: np.where(rng.random(size) < x / 100, np.nan, 0),
    "a rare label": lambda rng, x, size: np.where(rng.random(size) < x / 100, "rare", "usual"),
    "a rare None": lambda rng, x, size: np.where(rng.random(size) < x / 100, None, "usual"),
    "all of eps twice": lambda rng, x, size: x + whole_noise(rng, 1, 2 * size).reshape(size, 2),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_faults_are_caught(rng, fault):
    found = audit(lambda x, size: FAULTS[fault](rng, x, size), 0, 1, trials=40_000, claimed=1)

    assert found.epsilon_lower > 1.7
    assert found.refuted


def test_delta_excuses_an_event_that_rare(rng):
    def mechanism(x, size):
        return rng.random(size) < x / 100

    assert audit(mechanism, 0, 1, delta=0.001).epsilon_lower > 3
    assert audit(mechanism, 0, 1, delta=0.012).epsilon_lower == 0


def test_a_mechanism_may_reuse_its_array():
    buffer = np.zeros(100)

    def mechanism(x, size):
        buffer[:] = x
        return buffer

    found = audit(mechanism, 0, 1, trials=100)

    assert found.epsilon_lower == found.ceiling > 2


def test_the_report_shows_no_output(tmp_path):
    found = audit(lambda name, size: [name] * size, "SECRET-A", "SECRET-B", trials=100, claimed=1)

    assert found.threshold.startswith("SECRET")
    check_report(found, tmp_path, secrets=["SECRET"])


@pytest.mark.parametrize(
    ("mechanism", "options"),
    [
        (None, {}),
        (lambda x, size: x, {}),
        (lambda x, size: np.zeros(size - 1), {}),
        (lambda x, size: np.zeros((size, 1 + x)), {}),
        (lambda x, size: np.zeros(size), {"trials": 1}),
        (lambda x, size: np.zeros(size), {"confidence": 95}),
        (lambda x, size: np.zeros(size), {"delta": 1}),
    ],
)
def test_bad_input_is_refused(mechanism, options):
    with pytest.raises(privnb.InputError):
        audit(mechanism, 0, 1, **options)
