"""A privacy filter: the only way from the data to the model, paid for out of one rho.

What is measured next, and at what price, may depend on earlier answers. That is sound as long as
the total is fixed beforehand (Feldman and Zrnic 2021, "Individual privacy accounting via a Renyi
filter").
"""

import math
from fractions import Fraction

import numpy as np

from privnb.dp._core._calibration import Allowance, IntegerNoise
from privnb.dp._core._noise import bernoulli_exp, uniform
from privnb.errors import CheckFailed

_STEPS = 2**20  # the exponential mechanism's eps is a whole number of 1 / _STEPS
_SHARPEST = 64  # keeps its arithmetic inside int64


class PrivacyFilter:
    """``left`` is the rho not yet spent. One person holds at most ``max_rows`` rows.

    At most ``max_values`` of their values in a column count towards being common.
    """

    def __init__(self, rho: Fraction, max_rows: int, max_values: int | None = None) -> None:
        self.left = rho
        self.max_rows = max_rows
        self._max_values = max_values or max_rows

    def _pay(self, rho: Fraction) -> None:
        if not 0 < rho <= self.left:
            raise CheckFailed("The synthesiser tried to spend more than it was given.")
        self.left -= rho

    def split_off(self, rho: Fraction) -> "PrivacyFilter":
        """Pay ``rho`` now, for a filter that can spend just that."""
        self._pay(rho)
        return PrivacyFilter(rho, self.max_rows, self._max_values)

    def noise(self, rho: Fraction) -> IntegerNoise:
        """What ``rho`` buys for counts to which each row adds 1, in one bin."""
        return Allowance(rho, gaussian=True, max_rows=self.max_rows).noise()

    def sigma(self, rho: Fraction) -> float:
        """The spread of that noise, for weighing answers; never so small that it underflows."""
        return max(float(self.noise(rho).scale), 0.1)

    def measure(self, counts: np.ndarray, rho: Fraction) -> np.ndarray:
        """Run the Gaussian mechanism on counts over public bins."""
        self._pay(rho)
        return self.noise(rho).add_to(counts)

    def select_common(
        self, people: np.ndarray, public: np.ndarray, rho: Fraction, delta: Fraction
    ) -> tuple[dict[int, float], int, float]:
        """Select the values that enough ``people`` hold.

        Those at the positions ``public`` are counted whether or not anyone holds them, so they
        need no threshold. Returns the noisy counts by position, the threshold, and sigma.
        """
        self._pay(rho)
        noise = Allowance(rho, gaussian=True, max_groups=self._max_values).noise()
        threshold = noise.threshold(delta, self._max_values)
        always = np.zeros(len(people), dtype=bool)
        always[public] = True
        held = np.flatnonzero((people > 0) | always)  # an unused category is not a candidate
        noisy = noise.add_to(people[held])
        shown = (noisy >= threshold) | always[held]
        counts = dict(zip(held[shown].tolist(), noisy[shown], strict=True))
        return counts, threshold, float(noise.scale)

    def choose(self, scores: np.ndarray, rho: Fraction) -> int:
        """Run the exponential mechanism on integer scores that each row moves by at most 1.

        At eps it costs ``rho = eps^2 / 8`` (Cesar and Rogers 2021). Candidates are drawn evenly
        and accepted by exact coins.
        """
        self._pay(rho)
        eps = min(math.isqrt(math.floor(8 * rho * _STEPS**2)), _SHARPEST * _STEPS)
        shortfall = scores.max() - scores
        while True:
            tried = uniform(len(scores), 2 * len(scores))
            accepted = bernoulli_exp(eps * shortfall[tried], 2 * self.max_rows * _STEPS, len(tried))
            if accepted.any():
                return int(tried[accepted.argmax()])

    def choose_by_count(self, counts: np.ndarray, prices: np.ndarray, rho: Fraction) -> int:
        """Choose by ``counts`` of rows less public ``prices``, at twice the sharpness of `choose`.

        The cost depends on the range over which a person moves the scores. A row raises each count
        by 0 or 1, which is half the range of -1 to 1.
        """
        return self.choose(2 * (counts - prices), rho)
