"""Calibrate noise to a share of the budget, with its margin of error and its group threshold."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from privnb.dp._core._noise import (
    discrete_gaussian,
    discrete_laplace,
    sqrt_rounded_up,
    usable_scale,
)


@dataclass(frozen=True)
class IntegerNoise:
    """Discrete Laplace noise of this scale, or discrete Gaussian noise of this sigma."""

    scale: Fraction
    gaussian: bool = False

    def add_to(self, sums: np.ndarray) -> np.ndarray:
        """The sums with noise added. They become floats only once the noise is in them."""
        draw = discrete_gaussian if self.gaussian else discrete_laplace
        noisy = np.add(sums, draw(self.scale, sums.shape), dtype=np.int64)  # refuses float sums
        return noisy.astype(float)

    @property
    def variance(self) -> float:
        """The variance of the continuous noise, which is a little larger."""
        return float(self.scale) ** 2 * (1 if self.gaussian else 2)

    def margin(self, miss: float) -> int:
        """Return the margin of error that a draw exceeds with a chance of at most ``miss``.

        >>> [IntegerNoise(Fraction(10), gaussian).margin(0.05) for gaussian in (False, True)]
        [30, 20]
        """
        if self.gaussian:
            return math.ceil(-float(self.scale) * NormalDist().inv_cdf(miss / 2))
        return max(self._upper_quantile(math.log(miss / 2)) - 1, 0)

    def threshold(self, delta: Fraction, max_groups: int = 1) -> int:
        """The noisy count of people at or above which a group may be shown.

        The groups that one person makes up alone then show with a chance of ``delta`` in all.

        >>> IntegerNoise(Fraction(1)).threshold(Fraction(1, 10**8))
        20
        """
        return 1 + self._upper_quantile(math.log(delta) - math.log(max_groups))

    def _upper_quantile(self, log_chance: float) -> int:
        """A ``k`` with ``P[draw >= k] <= exp(log_chance)``: the least, for Laplace noise."""
        scale = float(self.scale)
        if self.gaussian:
            least = scale * math.sqrt(-2 * log_chance)
        else:
            least = -scale * (log_chance + math.log1p(math.exp(-1 / scale)))
        return max(math.ceil(least * (1 + 1e-12)), 0)  # the factor outweighs any float rounding


@dataclass(frozen=True)
class Allowance:
    """A share of a call's eps (of its rho, if ``gaussian``), and what one person may add.

    >>> Allowance(Fraction(1, 2), max_groups=3).noise()
    IntegerNoise(scale=Fraction(6, 1), gaussian=False)
    """

    share: Fraction
    gaussian: bool = False
    max_rows: int = 1
    max_groups: int = 1
    max_total: int | None = None  # rows in all groups together

    @property
    def _rows_in_all(self) -> int:
        most = self.max_rows * self.max_groups
        return min(most, self.max_total or most)

    def split(self, parts: int) -> "Allowance":
        return replace(self, share=self.share / parts)

    def over_all_groups(self) -> "Allowance":
        """Return the allowance for one sum over all groups, where all of a person's rows meet."""
        return Allowance(self.share, self.gaussian, self._rows_in_all, 1)

    def noise(self, unit: int = 1) -> IntegerNoise:
        """The noise for integer sums by group, to which a row adds at most ``unit`` in L1 norm."""
        if self.gaussian:
            scale = sqrt_rounded_up(self.max_rows * self._rows_in_all * unit**2 / (2 * self.share))
        else:
            scale = self._rows_in_all * unit / self.share
        return IntegerNoise(usable_scale(scale), self.gaussian)
