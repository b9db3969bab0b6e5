"""Find where a column's numbers end, by the exponential mechanism.

Counts in bins cannot tell where in an end bin the values stop, so scores of 104% and ages of 150
would be drawn. Here each candidate end is scored by the rows that it leaves out, less a price for
lying far out, and a further one for passing a usual limit such as 0, 100 or today.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from privnb.dp._synthetic._axes import ColumnAxis, Step, points_at, steps_in
from privnb.dp._synthetic._intervals import Intervals, TailRoom
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_CANDIDATES = 24  # at each end
_SEARCHED = 8  # sigmas of rows at each end, among which the search starts
_UNSEEN = 3  # sigmas of rows that may lie beyond the end that is found
_LEAST_SIGMA = 4.0  # so that prices still tell once they are rounded to rows
# Prices, in log odds: for each factor of e in distance, and for passing a usual limit.
_DISTANCE_PRICE, _LIMIT_PRICE = 4.0, 5.0
_SKEWED = 4  # times its median that a column must reach


@dataclass(frozen=True)
class _TopCandidates:
    """Public ``ends`` in steps, rising, with their ``prices`` and the usual ``limits`` in reach."""

    ends: np.ndarray
    prices: np.ndarray
    limits: np.ndarray
    median: float

    def room(self, chosen: int, sigma: float) -> TailRoom:
        end = self.ends[chosen]
        # The more skewed a column is, the further its tail may run past the end that was found.
        skew = end / self.median if self.median > 0 else np.inf
        furthest = max(end, end * np.clip(skew / 3, 1.25, 3))
        limit = self.limits[self.limits >= end].min(initial=furthest)
        return TailRoom(end, limit, _UNSEEN * sigma)


def _point_with_rows_above(ranges: np.ndarray, rows: float) -> float:
    below = np.append(0, ranges[:, 2].clip(min=1e-3).cumsum().repeat(2))[:-1]
    return float(np.interp(below[-1] - rows, below, ranges[:, :2].ravel()))


def _median(ranges: np.ndarray) -> float:
    return _point_with_rows_above(ranges, ranges[:, 2].clip(min=0).sum() / 2)


def _top_candidates(
    ranges: np.ndarray, limits: Sequence[float], step: Step, sigma: float
) -> _TopCandidates:
    """List ends for rows of (low, high, noisy count). They never drop a whole cluster."""
    lows, highs, counts = ranges.T
    held = min(_SEARCHED * sigma, counts.clip(min=0).sum() / 2)
    last_cluster = lows[np.append(True, lows[1:] > highs[:-1])][-1]
    start = max(_point_with_rows_above(ranges, held), last_cluster)
    width = highs[-1] - start
    scale = max(width / 3, 1.0 if step else 1e-300)
    near = np.array([limit for limit in limits if limit >= start], dtype=float)
    ends = start + scale * np.expm1(np.linspace(0, 2.8, _CANDIDATES + 1)[1:])
    ends = np.append(np.ceil(ends) if step else ends, near[near < ends[-1]])
    ends = np.unique(np.append(ends, highs[-1]))
    distance, known = np.log1p((ends - start) / scale), math.log1p(width / scale)
    # Where rows are few, the full price would squeeze the column towards its middle.
    within = min(held / sigma / 2, _DISTANCE_PRICE)
    if highs[-1] > _SKEWED * _median(ranges) > 0:  # it would cut the tail that carries the mean
        within = 0.0
    prices = within * distance.clip(max=known) + _DISTANCE_PRICE * (distance - known).clip(min=0)
    prices += _LIMIT_PRICE * (ends > near.min(initial=np.inf))
    return _TopCandidates(ends, prices, near, _median(ranges))


def _trim(ranges: np.ndarray, low: float, high: float, step: Step) -> np.ndarray:
    if step and high - low < 2:  # a rare answer is better shown roughly than not at all
        low, high = low - (low != 0), high + 1
        if step == 1 and ranges[:, :2].tolist() == [[0, 1]]:
            ranges = np.array([ranges[0], [1, 2, 0]])
    trimmed = np.column_stack([ranges[:, :2].clip(low, high), ranges[:, 2]])
    kept = trimmed[:, 0] < trimmed[:, 1]
    return trimmed[kept] if kept.any() else ranges


def find_ends(
    points: np.ndarray,
    intervals: Intervals,
    counts: np.ndarray,
    axis: ColumnAxis,
    accountant: PrivacyFilter,
    rho: Fraction,
) -> tuple[Intervals, np.ndarray]:
    """Trim the intervals and their noisy ``counts``, and say how far a long tail may run on."""
    step, sigma = intervals.step, max(accountant.sigma(rho), _LEAST_SIGMA)
    ranges = np.column_stack([intervals.lows, intervals.highs, counts])
    ceilings = axis.usual_ceilings(float(points_at(np.array(_median(ranges)), step)))
    if step:
        ceilings = [math.floor(each / step) + 1 for each in map(Fraction, ceilings)]
    top = _top_candidates(ranges, ceilings, step, sigma)
    bottom = _top_candidates(ranges[::-1, [1, 0, 2]] * [-1, -1, 1], [0], step, sigma)

    spots = np.sort(steps_in(points, step) + 0.5 * bool(step))
    below = spots.searchsorted(-bottom.ends, side="left")
    up_to = spots.searchsorted(top.ends, side="right")
    inside = (up_to - below[:, None]).clip(min=0)
    prices = np.rint(np.add.outer(bottom.prices, top.prices) * sigma / 2).astype(np.int64)
    chosen = accountant.choose_by_count(inside.ravel(), prices.ravel(), rho)
    lowest, highest = divmod(chosen, len(top.ends))

    lows, highs, counts = _trim(ranges, -bottom.ends[lowest], top.ends[highest], step).T
    room = bottom.room(lowest, sigma), top.room(highest, sigma)
    return Intervals(lows, highs, step, room=room), counts
