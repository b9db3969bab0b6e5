"""Each statistic: what a row adds to integer sums, and the estimate made from the noisy sums.

A statistic is a generator. It yields a ``Measurement`` and is sent the sums with the noise already
in them, so no estimate or interval can depend on anything else, and one pass over the table serves
all the statistics of a call. docs/differential-privacy.md gives the sensitivity arguments.
"""

import itertools
import math
import re
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from privnb._checks import check_option
from privnb.dp._core._bounds import STEPS, Bounds, Clipped, sum_grid
from privnb.dp._core._calibration import Allowance, Noise
from privnb.dp._queries._rows import Measurement
from privnb.errors import InputError

# Its value is three rows, the estimate and the interval's two ends, with a column for each group.
Statistic = Generator[Measurement, np.ndarray, np.ndarray]

COUNTS = ("count", "people")  # the statistics that measure no column
_PERCENTILE = re.compile(r"p(\d\d?(\.\d+)?)", re.A)
MEDIAN_ROUNDS = 3
_BINS = 16
MEDIAN_CELLS = _BINS**MEDIAN_ROUNDS


@dataclass(frozen=True)
class Question:
    """``lost`` is the most rows that found limits took from a group. Found bounds ``clipped``."""

    allowance: Allowance
    confidence: float
    column: Hashable | None = None
    bounds: Bounds = (0.0, 1.0)
    groups: int = 1
    lost: float = 0.0
    clipped: Clipped | None = None

    @property
    def miss(self) -> float:
        return 1 - self.confidence

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def placed(self, shares: np.ndarray) -> np.ndarray:
        """Values, from their shares of the way between the bounds."""
        return np.clip(self.bounds[0] + shares * self.span, *self.bounds)

    def lost_share(self, fewest: np.ndarray) -> np.ndarray:
        """The most that lost rows make up of a group that kept at least ``fewest``."""
        return 1 - fewest / (fewest + self.lost) if self.lost else np.zeros_like(fewest)


def _shares(values: np.ndarray, bounds: Bounds) -> np.ndarray:
    return (np.clip(values, *bounds) - bounds[0]) / (bounds[1] - bounds[0])


def _whole(steps: np.ndarray, least: int, most: int | np.ndarray) -> np.ndarray:
    """Clipped after rounding, so that the sensitivity rests on integers and on no float."""
    return np.clip(np.rint(steps).astype(np.int64), least, most)


def _around(noisy: np.ndarray, reach: float) -> np.ndarray:
    return np.stack([noisy, noisy - reach, noisy + reach])


def _widened(figures: np.ndarray, down: Any, up: Any) -> np.ndarray:
    return np.stack([figures[0], figures[1] - down, figures[2] + up])


def _fewest_rows(noisy: np.ndarray, noise: Noise, miss: float) -> np.ndarray:
    """A bound from below on a group's rows, from sums that share ``STEPS`` for each; at least 1."""
    return np.maximum((noisy.sum(axis=0) - noise.reach(miss) * len(noisy) ** 0.5) / STEPS, 1)


def _add_count(sums: np.ndarray, groups: np.ndarray, _: np.ndarray) -> None:
    np.add.at(sums[0], groups, 1)


def count_from(noisy: np.ndarray, noise: Noise, question: Question) -> np.ndarray:
    return np.maximum(_widened(_around(noisy, noise.reach(question.miss)), 0, question.lost), 0.0)


def count(question: Question) -> Statistic:
    noise = question.allowance.noise()
    (noisy,) = yield Measurement(_add_count, 1, noise)
    return count_from(noisy, noise, question)


def _add_sum(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    step, most = sum_grid(bounds)
    np.add.at(sums[0], groups, _whole(np.clip(values, *bounds) / step, -most, most))


def total(question: Question) -> Statistic:
    step, most = sum_grid(question.bounds)
    noise = question.allowance.noise(most)
    (noisy,) = yield Measurement(partial(_add_sum, question.bounds), 1, noise, question.column)
    clipped, (low, high) = question.clipped or Clipped(), question.bounds
    down = clipped.below + (question.lost * -low if low < 0 else 0)
    up = clipped.above + (question.lost * high if high > 0 else 0)
    return _widened(_around(noisy, noise.reach(question.miss)) * step, down, up)


def _add_mean(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    steps = _whole(_shares(values, bounds) * STEPS, 0, STEPS)
    np.add.at(sums[0], groups, steps)
    np.add.at(sums[1], groups, STEPS - steps)


def mean(question: Question) -> Statistic:
    """A row shares a fixed weight between two sums, so one charge pays for the sum and the count.

    See Kulesza, Suresh and Wang (2024), "Mean estimation in the add-remove model of differential
    privacy".
    """
    noise = question.allowance.noise(STEPS)
    noisy = yield Measurement(partial(_add_mean, question.bounds), 2, noise, question.column)
    up, down = noisy
    weight = up + down
    shares = _around(up, noise.reach(question.miss)) / np.maximum(weight, 1)
    shares += np.array([[0], [-1], [1]]) / STEPS  # for the rounding of each row
    shares = np.where(weight > 0, np.clip(shares, 0, 1), np.array([[0.5], [0], [1]]))
    fewest, clipped = _fewest_rows(noisy, noise, question.miss), question.clipped or Clipped()
    lost = question.lost_share(fewest)  # whose values may all lie at either bound
    means = question.placed(_widened(shares, lost * shares[1], lost * (1 - shares[2])))
    return _widened(means, clipped.below / fewest, clipped.above / fewest)


def _add_variance(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    shares = _shares(values, bounds)
    low = _whole((1 - shares) ** 2 * STEPS, 0, STEPS)
    high = _whole(shares**2 * STEPS, 0, STEPS - low)
    for row, steps in zip(sums, (low, STEPS - low - high, high), strict=True):
        np.add.at(row, groups, steps)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the mean square of the values, as if the bounds were -1 and 1."""
    low, middle, high = np.maximum(sums, 0)
    weight = np.maximum(low + middle + high, 1)
    return (high - low) / weight, 1 - 2 * middle / weight


def variance_from(noisy: np.ndarray, noise: Noise, question: Question) -> np.ndarray:
    reach = noise.reach(-math.expm1(math.log(question.confidence) / 3))
    corners = np.array(list(itertools.product((-reach, reach), repeat=3)), float).T
    means, squares = _moments(noisy[:, None, :] + corners[:, :, None])
    nearest_zero = np.clip(0, means.min(axis=0), means.max(axis=0))
    rounding = 4 / STEPS
    low = squares.min(axis=0) - (means**2).max(axis=0) - rounding
    high = squares.max(axis=0) - nearest_zero**2 + rounding
    unknown = (noisy <= reach).all(axis=0)
    centre, square = _moments(noisy)
    spread = np.stack([square - centre**2, np.where(unknown, 0, low), np.where(unknown, 1, high)])
    spread, fewest = np.clip(spread, 0, 1), _fewest_rows(noisy, noise, question.miss)
    lost = question.lost_share(fewest)
    spread = np.minimum(_widened(spread, lost * spread[1], 4 * lost), 1) * question.span**2 / 4
    if question.clipped:  # clipping never raises a variance, and standard deviations add at most
        spread[2] = (np.sqrt(spread[2]) + np.sqrt(question.clipped.squares / fewest)) ** 2
    return spread


def variance(question: Question) -> Statistic:
    noise = question.allowance.noise(STEPS)
    noisy = yield Measurement(partial(_add_variance, question.bounds), 3, noise, question.column)
    return variance_from(noisy, noise, question)


def _add_bins(
    bounds: Bounds,
    starts: np.ndarray,
    size: int,
    sums: np.ndarray,
    groups: np.ndarray,
    values: np.ndarray,
) -> None:
    """Count rows below, in and above the bins of ``size`` cells from each group's start."""
    cells = _whole(np.floor(_shares(values, bounds) * MEDIAN_CELLS), 0, MEDIAN_CELLS - 1)
    bins = np.clip((cells - starts[groups]) // size + 1, 0, _BINS + 1)
    np.add.at(sums.reshape(-1), bins * sums.shape[1] + groups, 1)


def median_margin(noise: Noise, miss: float) -> float:
    """A Chernoff bound on the noise in the balance at all the edges of all the rounds."""
    log_odds = math.log(2 * MEDIAN_ROUNDS * (_BINS + 1) / miss)
    if noise.gaussian:
        return float(noise.scale) * math.sqrt(2 * (_BINS + 2) * log_odds)
    return 2 * float(noise.scale) * (log_odds + (_BINS + 2) * math.log(4 / 3))


def _balance(share: float, counts: np.ndarray) -> np.ndarray:
    """At each edge, by how many rows those below it fall short of the quantile."""
    return share * counts.sum(axis=0) - counts.cumsum(axis=0)[:-1]


def _trimmed(noisy: np.ndarray, noise: Noise) -> np.ndarray:
    """Without the bins beyond the full ones, whose noise would draw a percentile out to them."""
    full = noisy > noise.reach(0.02)
    within = np.logical_or.accumulate(full) & np.logical_or.accumulate(full[::-1])[::-1]
    clear = noisy.max(axis=0) > 4 * noise.reach(0.02)  # or the full ones may be so by chance
    return np.where(within | ~clear, noisy, 0)


def quantile(share: float, question: Question) -> Statistic:
    """Each round counts the rows in 16 bins, and the next looks into the quantile's bin."""
    noise = question.allowance.split(MEDIAN_ROUNDS).noise()
    margin = median_margin(noise, question.miss) * max(share, 1 - share)
    # Lost rows may all lie on either side, and a quantile may lie between two rows.
    between = share != 0.5
    ahead, behind = (
        margin + (1 - share) * question.lost + between,
        margin + share * question.lost + between,
    )
    starts, low, high = (np.full(question.groups, cell) for cell in (0, 0, MEDIAN_CELLS))
    for level in reversed(range(MEDIAN_ROUNDS)):
        size = _BINS**level
        add = partial(_add_bins, question.bounds, starts, size)
        noisy = yield Measurement(add, _BINS + 2, noise, question.column)
        edges = starts + size * np.arange(_BINS + 1)[:, None]
        balance = _balance(share, noisy)
        low = np.maximum(low, np.where(balance > ahead, edges, 0).max(axis=0))
        high = np.minimum(high, np.where(balance < -behind, edges, MEDIAN_CELLS).min(axis=0))
        starts = starts + size * (_balance(share, _trimmed(noisy, noise))[1:-1] > 0).sum(axis=0)
    cells = np.stack([starts + 0.5, np.minimum(low, starts), np.maximum(high, starts + 1)])
    # At a bound, the quantile may be a clipped value. Then so is every row beyond it.
    clipped, fewest = question.clipped or Clipped(), np.maximum(noisy.sum(axis=0) - margin, 0)
    down = np.where(cells[1] == 0, clipped.below / np.maximum(share * fewest, 1), 0)
    up = np.where(cells[2] == MEDIAN_CELLS, clipped.above / np.maximum((1 - share) * fewest, 1), 0)
    return _widened(question.placed(cells / MEDIAN_CELLS), down, up)


STATISTICS: dict[str, Callable[[Question], Statistic]] = {
    "count": count,
    "people": count,  # of a view with one row for each person in a group
    "sum": total,
    "mean": mean,
    "var": variance,
    "median": partial(quantile, 0.5),
}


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
