"""Plan a query from formulas. Nothing here sees data, so nothing here costs anything."""

import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from privnb._checks import check_count, check_option, check_positive, check_share
from privnb.dp._core._accounting import gaussian_cost, last_true, pure_cost
from privnb.dp._core._bounds import STEPS, Bounds, check_bounds, sum_grid
from privnb.dp._core._calibration import Allowance
from privnb.dp._queries._query import DEFAULT_CONFIDENCE, DEFAULT_DELTA
from privnb.dp._queries._statistics import (
    COUNTS,
    LEAVES,
    QUANTILE_ROUNDS,
    StatisticSpec,
    check_stat,
    quantile_margin,
    quantile_of,
    variance_from,
)
from privnb.errors import Infeasible, InputError

_LEAST_EPS, _MOST_EPS = 1e-6, 1e6


def _check_stat(stat: Any, bounds: Any) -> tuple[str, Bounds]:
    stat = "count" if (stat := check_stat(stat)) in COUNTS else stat
    return stat, (0.0, 1.0) if stat == "count" and bounds is None else check_bounds(bounds)


def sensitivity(stat: str, bounds: Bounds | None = None, n: int | None = None) -> float:
    """Compute the most that one person, who has one row, can change a statistic.

    See Dwork and others (2006), "Calibrating noise to sensitivity in private data analysis".

    Parameters
    ----------
    stat, bounds : one of the statistics of `laplace`, and the ``(low, high)`` of the values.
    n : the number of people, if it is public and one is replaced. Else one is added or removed.

    Returns
    -------
    The sensitivity, in the statistic's own units.

    Examples
    --------
    >>> sensitivity("mean", (0, 10_000), n=100)
    100.0
    >>> sensitivity("sum", (50, 100)), sensitivity("sum", (50, 100), n=100)
    (100.0, 50.0)
    """
    stat, (low, high) = _check_stat(stat, bounds)
    span = high - low
    of = {"count": 1.0, "sum": max(-low, high), "mean": span, "var": span**2 / 4}
    if n is not None:
        n = check_count(n, "n")
        of |= {"sum": span, "mean": span / n, "var": span**2 * ((n - 1) / n**2)}
    return span if quantile_of(stat) else of[stat]


def _allowance(
    eps: Any, delta: Any, mechanism: Any, answers: Any, limits: tuple[Any, Any], thresholds: bool
) -> tuple[Allowance, Fraction]:
    """One answer's share of the call, and the delta that is left for a threshold."""
    gaussian = check_option(mechanism, "mechanism", ("laplace", "gaussian")) == "gaussian"
    cost = gaussian_cost(eps, delta, thresholds=thresholds) if gaussian else pure_cost(eps, delta)
    max_rows, max_groups = map(check_count, limits, ("max_rows", "max_groups"))
    whole = Allowance(cost.rho if gaussian else cost.eps, gaussian, max_rows, max_groups)
    return whole.split(check_count(answers, "answers")), cost.threshold_delta


def _variance_error(spec: StatisticSpec, n: int) -> float:
    """The furthest that the interval reaches from the estimate, over a grid of possible data."""
    means, mixes = (grid.ravel() for grid in np.mgrid[-1:1:21j, 0:1:5j])
    squares = means**2 + mixes * (1 - means**2)
    sums = np.stack([1 - 2 * means + squares, 2 - 2 * squares, 1 + 2 * means + squares]) / 4
    figures = variance_from(sums * n * STEPS, spec.allowance.noise(STEPS), spec)
    return float(np.abs(figures - figures[0]).max())


def _error(stat: str, spec: StatisticSpec, n: int) -> float:
    allowance, miss = spec.allowance, spec.miss
    if stat == "count":
        return float(allowance.noise().margin(miss))
    if stat == "sum":
        step, most = sum_grid(spec.bounds)
        return allowance.noise(most).margin(miss) * step
    if stat == "var":
        return _variance_error(spec, n)
    if part := quantile_of(stat):
        margin = quantile_margin(allowance.split(QUANTILE_ROUNDS).noise(), miss)
        share = margin * max(part, 1 - part) / n + 1 / LEAVES
    else:
        share = (allowance.noise(STEPS).margin(miss) / n + 1) / STEPS
    return min(share, 1.0) * spec.span


def error_for(
    eps: float,
    stat: str = "count",
    *,
    bounds: Bounds | None = None,
    n: int | None = None,
    answers: int = 1,
    max_rows: int = 1,
    max_groups: int = 1,
    confidence: float = DEFAULT_CONFIDENCE,
    mechanism: str = "laplace",
    delta: float = DEFAULT_DELTA,
) -> float:
    """Work out, with no data, how far from the exact answer `laplace` or `gaussian` may land.

    Parameters
    ----------
    eps, stat, bounds, max_rows, max_groups, confidence, delta : the call's, for one statistic.
    n : your guess at the rows in a group, which a mean, a variance and a percentile need.
    answers : how many rows the result has for each group: 2 for a count and a mean.
    mechanism : ``"laplace"`` or ``"gaussian"``.

    Returns
    -------
    The error from noise alone, in a call that gives its bounds, limits and groups. For a variance
    it is the worst over all data; for a percentile it supposes evenly spread values.

    Examples
    --------
    >>> error_for(1.0)
    3.0
    >>> round(error_for(1.0, "mean", bounds=(0, 10_000), n=100))
    300
    """
    max_rows = 1 if stat == "people" else max_rows
    stat, bounds = _check_stat(stat, bounds)
    if n is None and stat not in ("count", "sum"):
        raise InputError(f"The error of a {stat} depends on the group's size. Guess it with n=.")
    allowance, _ = _allowance(eps, delta, mechanism, answers, (max_rows, max_groups), False)
    confidence = check_share(confidence, "confidence", zero=False, one=False)
    spec = StatisticSpec(allowance, confidence, bounds=bounds)
    return _error(stat, spec, check_count(1 if n is None else n, "n"))


def eps_for(
    error: float,
    stat: str = "count",
    *,
    bounds: Bounds | None = None,
    n: int | None = None,
    answers: int = 1,
    max_rows: int = 1,
    max_groups: int = 1,
    confidence: float = DEFAULT_CONFIDENCE,
    mechanism: str = "laplace",
    delta: float = DEFAULT_DELTA,
) -> float:
    """Work out, with no data, the eps that an accuracy needs.

    Parameters
    ----------
    error : the most that `error_for` may give.
    stat, bounds, n, answers, max_rows, max_groups, confidence, mechanism, delta : as there.

    Returns
    -------
    The least such eps, rounded up to four figures.

    Examples
    --------
    >>> eps_for(100, "mean", bounds=(0, 10_000), n=100)
    2.996
    """
    group: dict[str, Any] = {"bounds": bounds, "n": n, "answers": answers}
    limits: dict[str, Any] = {"max_rows": max_rows, "max_groups": max_groups}
    noise: dict[str, Any] = {"confidence": confidence, "mechanism": mechanism, "delta": delta}
    error_at = functools.partial(error_for, stat=stat, **group, **limits, **noise)
    error = check_positive(error, "error")

    def too_noisy(eps: float) -> bool:
        try:
            return error_at(eps=eps) > error
        except InputError:  # noise too large to draw
            return True

    if (floor := error_at(eps=_MOST_EPS)) > error:
        raise Infeasible(
            f"No eps up to {_MOST_EPS:,.0f} gives an error of {error!r}. Allow error="
            f"{floor * 1.01:.3g} or more, or narrow the bounds."
        )
    eps = last_true(too_noisy, _LEAST_EPS, _MOST_EPS)
    step = Fraction(10) ** (math.floor(math.log10(eps)) - 3)
    return float((Fraction(eps * (1 + 1e-9)) // step + 1) * step)


def threshold_for(
    eps: float,
    delta: float = DEFAULT_DELTA,
    *,
    answers: int = 1,
    max_groups: int = 1,
    mechanism: str = "laplace",
) -> int:
    """Work out, with no data, how large a group must be to show when ``by`` has no ``keys``.

    Parameters
    ----------
    eps, delta, max_groups, mechanism : as in `error_for`.
    answers : as there, plus one if the call asks for no count or has ``max_rows`` above 1.

    Returns
    -------
    The noisy count of people that is needed. A group of that size shows about half of the time.

    Examples
    --------
    >>> threshold_for(1.0), threshold_for(1.0, answers=2)
    (20, 37)
    """
    check_share(delta, "delta", zero=False, one=False)
    allowance, spare = _allowance(eps, delta, mechanism, answers, (1, max_groups), True)
    return allowance.noise().threshold(spare, allowance.max_groups)
