"""What a query costs, as exact fractions, and the conversion between zCDP's rho and eps."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from privnb._checks import check_positive, check_share
from privnb.dp._core._noise import exact
from privnb.errors import InputError

_LEAST, _MOST = 1e-300, 1e300


def last_true(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Find the largest float at which ``holds``, by bisecting the exponent; it holds at ``low``.

    scipy's root finders may stop on either side of the root. A guarantee needs the safe side.
    """
    while low < (middle := math.sqrt(low) * math.sqrt(high)) < high:
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def epsilon_of_rho(rho: float, delta: float) -> float:
    """The eps that rho-zCDP gives at ``delta`` (Canonne, Kamath and Steinke 2020, section 2.3).

    >>> round(epsilon_of_rho(0.5, 1e-6), 9)
    5.221534445
    """
    if rho == 0:
        return 0.0
    # Every order a > 1 gives a true bound, so the search can only cost tightness. This is a - 1.
    log_delta = math.log(delta)
    excess = last_true(lambda x: rho * x * x + math.log1p(x) + log_delta < 0, _LEAST, _MOST)
    slack = -math.log1p(1 / excess) - (math.log1p(excess) + log_delta) / excess
    return max(0.0, (1 + excess) * rho + slack)


@functools.lru_cache(256)
def rho_of_epsilon(eps: float, delta: float) -> Fraction:
    """The largest rho, rounded down to 12 figures, that gives ``eps`` at ``delta``.

    >>> float(rho_of_epsilon(1, 1e-6))
    0.0243559703595
    """
    rho = last_true(lambda rho: epsilon_of_rho(rho, delta) <= eps, _LEAST, _MOST)
    step = Fraction(10) ** (math.floor(math.log10(rho)) - 11)
    return Fraction(rho * (1 - 1e-13)) // step * step


def float_below(amount: Fraction) -> float:
    """The nearest float that, read back as typed, does not exceed ``amount``."""
    number = float(amount)
    while exact(number) > amount:
        number = math.nextafter(number, -math.inf)
    return number


@dataclass(frozen=True)
class Cost:
    """The price of one call. Calibrate noise from these same fractions.

    Basic accounting adds ``eps`` and ``delta``. zCDP accounting adds ``rho`` and
    ``threshold_delta``, the part of ``delta`` that pays for showing a group that may be rare.
    """

    eps: Fraction = Fraction(0)
    delta: Fraction = Fraction(0)
    rho: Fraction = Fraction(0)
    threshold_delta: Fraction = Fraction(0)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(operator.add, vars(self).values(), vars(other).values()))


def pure_cost(eps: Any, delta: Any = 0.0) -> Cost:
    """The cost of eps-DP noise, with ``delta`` for thresholds. It checks both arguments."""
    eps = exact(check_positive(eps, "eps"))
    delta = exact(check_share(delta, "delta", one=False))
    return Cost(eps, delta, rho=eps * eps / 2, threshold_delta=delta)


def gaussian_cost(eps: Any, delta: Any, *, thresholds: bool = False) -> Cost:
    """The cost of Gaussian noise, and the rho that it may use. It checks both arguments.

    With ``thresholds``, half of delta is set aside for them.
    """
    eps = check_positive(eps, "eps")
    if check_share(delta, "delta", one=False) < _LEAST:
        raise InputError("Gaussian noise needs a delta above 0. Try delta=1e-8.")
    delta = exact(float(delta))
    set_aside = delta / 2 if thresholds else Fraction(0)
    return Cost(exact(eps), delta, rho_of_epsilon(eps, float(delta - set_aside)), set_aside)
