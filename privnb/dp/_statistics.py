"""Each statistic: what a row adds to integer sums, and the estimate made from the noisy sums.

A statistic is a generator. It yields a ``Measurement`` and is sent the sums with the noise already
in them, so no estimate or interval can depend on anything else, and one pass over the table serves
all the statistics of a call. docs/differential-privacy.md gives the sensitivity arguments.
"""

import itertools
import math
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from privnb.dp._bounds import Bounds
from privnb.dp._calibration import Allowance, Noise
from privnb.dp._rows import Measurement

# Its value is three rows, the estimate and the interval's two ends, with a column for each group.
Statistic = Generator[Measurement, np.ndarray, np.ndarray]

STEPS = 2**28  # a value is rounded to one of this many steps, so that sums are exact
MEDIAN_ROUNDS = 3
_BINS = 16
MEDIAN_CELLS = _BINS**MEDIAN_ROUNDS


@dataclass(frozen=True)
class Question:
    allowance: Allowance
    confidence: float
    column: Hashable | None = None
    bounds: Bounds = (0.0, 1.0)
    groups: int = 1

    @property
    def miss(self) -> float:
        return 1 - self.confidence

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def placed(self, shares: np.ndarray) -> np.ndarray:
        """Values, from their shares of the way between the bounds."""
        return np.clip(self.bounds[0] + shares * self.span, *self.bounds)


def _shares(values: np.ndarray, bounds: Bounds) -> np.ndarray:
    return (np.clip(values, *bounds) - bounds[0]) / (bounds[1] - bounds[0])


def _whole(steps: np.ndarray, least: int, most: int | np.ndarray) -> np.ndarray:
    """Clipped after rounding, so that the sensitivity rests on integers and on no float."""
    return np.clip(np.rint(steps).astype(np.int64), least, most)


def _around(noisy: np.ndarray, reach: float) -> np.ndarray:
    return np.stack([noisy, noisy - reach, noisy + reach])


def _add_count(sums: np.ndarray, groups: np.ndarray, _: np.ndarray) -> None:
    np.add.at(sums[0], groups, 1)


def count_from(noisy: np.ndarray, noise: Noise, confidence: float) -> np.ndarray:
    return np.maximum(_around(noisy, noise.reach(1 - confidence)), 0.0)


def count(question: Question) -> Statistic:
    noise = question.allowance.noise()
    (noisy,) = yield Measurement(_add_count, 1, noise)
    return count_from(noisy, noise, question.confidence)


def sum_grid(bounds: Bounds) -> tuple[float, int]:
    """The step of a sum, a power of two so that whole numbers stay exact, and the most steps."""
    largest = max(map(abs, bounds))
    step = 2.0 ** math.frexp(largest)[1] / STEPS
    return step, math.ceil(largest / step)


def _add_sum(bounds: Bounds, sums: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
    step, most = sum_grid(bounds)
    np.add.at(sums[0], groups, _whole(np.clip(values, *bounds) / step, -most, most))


def total(question: Question) -> Statistic:
    step, most = sum_grid(question.bounds)
    noise = question.allowance.noise(most)
    (noisy,) = yield Measurement(partial(_add_sum, question.bounds), 1, noise, question.column)
    return _around(noisy, noise.reach(question.miss)) * step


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
    up, down = yield Measurement(partial(_add_mean, question.bounds), 2, noise, question.column)
    weight = up + down
    shares = _around(up, noise.reach(question.miss)) / np.maximum(weight, 1)
    shares += np.array([[0], [-1], [1]]) / STEPS  # for the rounding of each row
    return question.placed(np.where(weight > 0, shares, np.array([[0.5], [0], [1]])))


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
    return np.clip(spread, 0, 1) * question.span**2 / 4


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


def median(question: Question) -> Statistic:
    """Each round counts the rows in 16 bins, and the next looks into the bin that halves them."""
    noise = question.allowance.split(MEDIAN_ROUNDS).noise()
    margin = median_margin(noise, question.miss)
    starts, low, high = (np.full(question.groups, cell) for cell in (0, 0, MEDIAN_CELLS))
    for level in reversed(range(MEDIAN_ROUNDS)):
        size = _BINS**level
        add = partial(_add_bins, question.bounds, starts, size)
        noisy = yield Measurement(add, _BINS + 2, noise, question.column)
        edges = starts + size * np.arange(_BINS + 1)[:, None]
        balance = noisy.sum(axis=0) - 2 * noisy.cumsum(axis=0)[:-1]  # rows above, less those below
        low = np.maximum(low, np.where(balance > margin, edges, 0).max(axis=0))
        high = np.minimum(high, np.where(balance < -margin, edges, MEDIAN_CELLS).min(axis=0))
        starts = starts + size * (balance[1:-1] > 0).sum(axis=0)
    cells = np.stack([starts + 0.5, np.minimum(low, starts), np.maximum(high, starts + 1)])
    return question.placed(cells / MEDIAN_CELLS)


STATISTICS: dict[str, Callable[[Question], Statistic]] = {
    "count": count,
    "sum": total,
    "mean": mean,
    "var": variance,
    "median": median,
}
