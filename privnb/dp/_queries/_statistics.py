"""Each statistic: what a row adds to integer sums, and the estimate made from the noisy sums.

A statistic is a generator. It yields a ``Measurement`` and is sent the sums with the noise already
in them, so no estimate or interval can depend on anything else, and one pass over the table serves
all the statistics of a call. docs/differential-privacy.md gives the sensitivity arguments.
"""

import itertools
import math
import re
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from privnb._checks import check_option
from privnb.dp._core._bounds import STEPS, Bounds, ClippingLoss, sum_grid
from privnb.dp._core._calibration import Allowance, IntegerNoise
from privnb.dp._queries._rows import KeepRows, Measurement, View
from privnb.errors import InputError

# Its value is three rows, the estimate and the interval's two ends, with a column for each group.
Statistic = Generator[Measurement, np.ndarray, np.ndarray]

COUNTS = ("count", "people")  # the statistics that measure no column
_PERCENTILE = re.compile(r"p(\d\d?(\.\d+)?)", re.A)
QUANTILE_ROUNDS = 3
_BINS = 16
LEAVES = _BINS**QUANTILE_ROUNDS  # the finest bins of the tree that the rounds descend


@dataclass(frozen=True)
class StatisticSpec:
    """What one statistic needs. Found limits ``lost`` rows of a group; found bounds ``clipped``."""

    allowance: Allowance
    confidence: float
    column: Hashable | None = None
    bounds: Bounds = (0.0, 1.0)
    groups: int = 1
    lost: float = 0.0
    clipped: ClippingLoss | None = None
    view: View = field(default_factory=KeepRows)

    @property
    def miss(self) -> float:
        return 1 - self.confidence

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def values_at(self, shares: np.ndarray) -> np.ndarray:
        """Values, from their shares of the way between the bounds."""
        return np.clip(self.bounds[0] + shares * self.span, *self.bounds)

    def lost_share(self, fewest: np.ndarray) -> np.ndarray:
        """The most that lost rows make up of a group that kept at least ``fewest``."""
        return 1 - fewest / (fewest + self.lost) if self.lost else np.zeros_like(fewest)


def _shares(values: np.ndarray, bounds: Bounds) -> np.ndarray:
    return (np.clip(values, *bounds) - bounds[0]) / (bounds[1] - bounds[0])


def _round_steps(steps: np.ndarray, least: int, most: int | np.ndarray) -> np.ndarray:
    """Round and then clip, so that the sensitivity rests on integers and on no float."""
    return np.clip(np.rint(steps).astype(np.int64), least, most)


def _around(noisy: np.ndarray, reach: float) -> np.ndarray:
    return np.stack([noisy, noisy - reach, noisy + reach])


def _widen(figures: np.ndarray, down: Any, up: Any) -> np.ndarray:
    return np.stack([figures[0], figures[1] - down, figures[2] + up])


def _fewest_rows(noisy: np.ndarray, noise: IntegerNoise, miss: float) -> np.ndarray:
    """A bound from below on a group's rows, from sums that share ``STEPS`` for each; at least 1."""
    return np.maximum((noisy.sum(axis=0) - noise.margin(miss) * len(noisy) ** 0.5) / STEPS, 1)


def _add_count(sums: np.ndarray, groups: np.ndarray, _: np.ndarray) -> None:
    np.add.at(sums[0], groups, 1)


def count_from(noisy: np.ndarray, noise: IntegerNoise, spec: StatisticSpec) -> np.ndarray:
    return np.maximum(_widen(_around(noisy, noise.margin(spec.miss)), 0, spec.lost), 0.0)


def count(spec: StatisticSpec) -> Statistic:
    noise = spec.allowance.noise()
    (noisy,) = yield Measurement(_add_count, 1, noise)
    return count_from(noisy, noise, spec)


def _add_sum(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    step, most = sum_grid(bounds)
    np.add.at(sums[0], groups, _round_steps(np.clip(values, *bounds) / step, -most, most))


def total(spec: StatisticSpec) -> Statistic:
    step, most = sum_grid(spec.bounds)
    noise = spec.allowance.noise(most)
    (noisy,) = yield Measurement(partial(_add_sum, spec.bounds), 1, noise, spec.column)
    clipped, (low, high) = spec.clipped or ClippingLoss(), spec.bounds
    down = clipped.below + (spec.lost * -low if low < 0 else 0)
    up = clipped.above + (spec.lost * high if high > 0 else 0)
    return _widen(_around(noisy, noise.margin(spec.miss)) * step, down, up)


def _add_mean(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    steps = _round_steps(_shares(values, bounds) * STEPS, 0, STEPS)
    np.add.at(sums[0], groups, steps)
    np.add.at(sums[1], groups, STEPS - steps)


def mean(spec: StatisticSpec) -> Statistic:
    """Estimate a mean from two sums that share each row's weight, so one charge pays for both.

    See Kulesza, Suresh and Wang (2024), "Mean estimation in the add-remove model of differential
    privacy".
    """
    noise = spec.allowance.noise(STEPS)
    noisy = yield Measurement(partial(_add_mean, spec.bounds), 2, noise, spec.column)
    up, down = noisy
    weight = up + down
    shares = _around(up, noise.margin(spec.miss)) / np.maximum(weight, 1)
    shares += np.array([[0], [-1], [1]]) / STEPS  # for the rounding of each row
    shares = np.where(weight > 0, np.clip(shares, 0, 1), np.array([[0.5], [0], [1]]))
    fewest, clipped = _fewest_rows(noisy, noise, spec.miss), spec.clipped or ClippingLoss()
    lost = spec.lost_share(fewest)  # whose values may all lie at either bound
    means = spec.values_at(_widen(shares, lost * shares[1], lost * (1 - shares[2])))
    return _widen(means, clipped.below / fewest, clipped.above / fewest)


def _add_variance(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    shares = _shares(values, bounds)
    low = _round_steps((1 - shares) ** 2 * STEPS, 0, STEPS)
    high = _round_steps(shares**2 * STEPS, 0, STEPS - low)
    for row, steps in zip(sums, (low, STEPS - low - high, high), strict=True):
        np.add.at(row, groups, steps)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the mean square of the values, as if the bounds were -1 and 1."""
    low, middle, high = np.maximum(sums, 0)
    weight = np.maximum(low + middle + high, 1)
    return (high - low) / weight, 1 - 2 * middle / weight


def variance_from(noisy: np.ndarray, noise: IntegerNoise, spec: StatisticSpec) -> np.ndarray:
    reach = noise.margin(-math.expm1(math.log(spec.confidence) / 3))
    corners = np.array(list(itertools.product((-reach, reach), repeat=3)), float).T
    means, squares = _moments(noisy[:, None, :] + corners[:, :, None])
    nearest_zero = np.clip(0, means.min(axis=0), means.max(axis=0))
    rounding = 4 / STEPS
    low = squares.min(axis=0) - (means**2).max(axis=0) - rounding
    high = squares.max(axis=0) - nearest_zero**2 + rounding
    unknown = (noisy <= reach).all(axis=0)
    centre, square = _moments(noisy)
    spread = np.stack([square - centre**2, np.where(unknown, 0, low), np.where(unknown, 1, high)])
    spread, fewest = np.clip(spread, 0, 1), _fewest_rows(noisy, noise, spec.miss)
    lost = spec.lost_share(fewest)
    spread = np.minimum(_widen(spread, lost * spread[1], 4 * lost), 1) * spec.span**2 / 4
    if spec.clipped:  # clipping never raises a variance, and standard deviations add at most
        spread[2] = (np.sqrt(spread[2]) + np.sqrt(spec.clipped.squares / fewest)) ** 2
    return spread


def variance(spec: StatisticSpec) -> Statistic:
    noise = spec.allowance.noise(STEPS)
    noisy = yield Measurement(partial(_add_variance, spec.bounds), 3, noise, spec.column)
    return variance_from(noisy, noise, spec)


def _add_bins(
    bounds: Bounds,
    starts: np.ndarray,
    size: int,
    sums: np.ndarray,
    groups: np.ndarray,
    values: np.ndarray,
) -> None:
    """Count rows below, in and above the bins of ``size`` leaves from each group's start."""
    leaves = _round_steps(np.floor(_shares(values, bounds) * LEAVES), 0, LEAVES - 1)
    bins = np.clip((leaves - starts[groups]) // size + 1, 0, _BINS + 1)
    np.add.at(sums.reshape(-1), bins * sums.shape[1] + groups, 1)


def quantile_margin(noise: IntegerNoise, miss: float) -> float:
    """A Chernoff bound on the noise in the balance at all the edges of all the rounds."""
    log_odds = math.log(2 * QUANTILE_ROUNDS * (_BINS + 1) / miss)
    if noise.gaussian:
        return float(noise.scale) * math.sqrt(2 * (_BINS + 2) * log_odds)
    return 2 * float(noise.scale) * (log_odds + (_BINS + 2) * math.log(4 / 3))


def _balance(share: float, counts: np.ndarray) -> np.ndarray:
    """At each edge, by how many rows those below it fall short of the quantile."""
    return share * counts.sum(axis=0) - counts.cumsum(axis=0)[:-1]


def _zero_outer_bins(noisy: np.ndarray, noise: IntegerNoise) -> np.ndarray:
    """Zero the bins beyond the full ones, whose noise would draw a percentile out to them."""
    full = noisy > noise.margin(0.02)
    within = np.logical_or.accumulate(full) & np.logical_or.accumulate(full[::-1])[::-1]
    clear = noisy.max(axis=0) > 4 * noise.margin(0.02)  # or the full ones may be so by chance
    return np.where(within | ~clear, noisy, 0)


def quantile(share: float, spec: StatisticSpec) -> Statistic:
    """Find a quantile in rounds: each counts the rows in 16 bins, and the next enters its bin."""
    noise = spec.allowance.split(QUANTILE_ROUNDS).noise()
    margin = quantile_margin(noise, spec.miss) * max(share, 1 - share)
    # Lost rows may all lie on either side, and a quantile may lie between two rows.
    between = share != 0.5
    ahead = margin + (1 - share) * spec.lost + between
    behind = margin + share * spec.lost + between
    starts, low, high = (np.full(spec.groups, leaf) for leaf in (0, 0, LEAVES))
    for level in reversed(range(QUANTILE_ROUNDS)):
        size = _BINS**level
        add = partial(_add_bins, spec.bounds, starts, size)
        noisy = yield Measurement(add, _BINS + 2, noise, spec.column)
        edges = starts + size * np.arange(_BINS + 1)[:, None]
        balance = _balance(share, noisy)
        low = np.maximum(low, np.where(balance > ahead, edges, 0).max(axis=0))
        high = np.minimum(high, np.where(balance < -behind, edges, LEAVES).min(axis=0))
        inner = _balance(share, _zero_outer_bins(noisy, noise))[1:-1]
        starts = starts + size * (inner > 0).sum(axis=0)
    leaves = np.stack([starts + 0.5, np.minimum(low, starts), np.maximum(high, starts + 1)])
    # At a bound, the quantile may be a clipped value. Then so is every row beyond it.
    clipped, fewest = spec.clipped or ClippingLoss(), np.maximum(noisy.sum(axis=0) - margin, 0)
    down = np.where(leaves[1] == 0, clipped.below / np.maximum(share * fewest, 1), 0)
    up = np.where(leaves[2] == LEAVES, clipped.above / np.maximum((1 - share) * fewest, 1), 0)
    return _widen(spec.values_at(leaves / LEAVES), down, up)


STATISTICS: dict[str, Callable[[StatisticSpec], Statistic]] = {
    "count": count,
    "people": count,  # of a view with one row for each person in a group
    "sum": total,
    "mean": mean,
    "var": variance,
    "median": partial(quantile, 0.5),
}


def make_statistic(stat: str, spec: StatisticSpec) -> Statistic:
    share = quantile_of(stat)
    return quantile(share, spec) if share else STATISTICS[stat](spec)


def quantile_of(stat: str) -> float | None:
    """The share of the values that lie below ``stat``, if it is the median or a percentile.

    >>> quantile_of("p90"), quantile_of("median"), quantile_of("mean")
    (0.9, 0.5, None)
    """
    found = _PERCENTILE.fullmatch("p50" if stat == "median" else stat)
    return float(found[1]) / 100 if found else None


def check_stat(stat: Any) -> str:
    if isinstance(stat, str) and quantile_of(stat):
        return str(stat)
    if isinstance(stat, str) and re.fullmatch(r"p[-+.\d]+|min|max", stat):
        raise InputError(
            f"stat cannot be {stat!r}. A percentile lies above 0 and below 100, such as 'p1' or "
            "'p99.5': the least and the greatest value are each one person's."
        )
    return check_option(stat, "stat", [*STATISTICS, "p90"])
