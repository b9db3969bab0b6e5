"""Bins for a column of numbers, and how values lie within them. It sees no data.

An end interval also counts every value beyond it. Spreading those evenly would put ages of 120 in
a table, and yet leave out its highest incomes. So intervals slope, and long tails run on.
"""

from dataclasses import dataclass, replace

import numpy as np

from privnb.dp._synthetic._axes import Step, points_at, steps_in, whole_steps

_STEEPEST = 12
_TAIL_REACH = 8  # times the value at which a long tail starts


@dataclass(frozen=True)
class TailRoom:
    """Up to about ``unseen`` rows lie beyond ``end``, and none beyond ``limit``.

    Both are in steps, and mirrored for the lower tail.
    """

    end: float = np.inf
    limit: float = np.inf
    unseen: float = 0.0

    def reach(self, start: float, rows: float, index: float) -> float:
        """How far a Pareto tail of so many ``rows`` may run on from ``start``."""
        if self.end <= start or rows * (start / self.end) ** index > self.unseen:
            return min(self.end, _TAIL_REACH * start)
        return min(_TAIL_REACH * start, self.limit)


@dataclass(frozen=True)
class Intervals:
    """Ranges from ``lows`` up to ``highs``, counted in ``step``s, perhaps with gaps between.

    Across each, the log density rises by its tilt. The first and last follow a Pareto law instead,
    if ``tails`` gives its index.
    """

    lows: np.ndarray
    highs: np.ndarray
    step: Step
    tilts: np.ndarray | None = None
    tails: tuple[float, float] = (0, 0)
    room: tuple[TailRoom, TailRoom] = (TailRoom(), TailRoom())

    def __len__(self) -> int:
        return len(self.lows)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        borders = (self.highs[:-1] + self.lows[1:]) / 2
        return np.searchsorted(borders, steps_in(points, self.step), side="right")

    def centres(self) -> np.ndarray:
        return points_at((self.lows + self.highs - bool(self.step)) / 2, self.step)

    def draw(self, bins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        lows, highs, parts = self.lows[bins], self.highs[bins], rng.random(len(bins))
        if self.tilts is not None:
            tilts = np.where(abs(self.tilts) < 1e-6, 1e-6, self.tilts)
            parts = np.log1p(parts * np.expm1(tilts)[bins]) / tilts[bins]
        spots = lows + parts * (highs - lows)
        ends = (0, self.highs[0], self.lows[0]), (len(self) - 1, self.lows[-1], self.highs[-1])
        for index, (end, near, far) in zip(self.tails, ends, strict=True):
            if index:
                rows = np.flatnonzero(bins == end)
                # One from each slice of the tail, or a single far value would sway the mean.
                ranks = (rng.permutation(len(rows)) + rng.random(len(rows))) / max(len(rows), 1)
                spots[rows] = near * (1 - ranks * (1 - (near / far) ** index)) ** (-1 / index)
        spots = spots.clip(lows, highs)
        if self.step is not None:
            spots = np.minimum(np.floor(spots), highs - 1)
        return points_at(spots, self.step)


def whole_range(low: float, high: float, step: Step) -> Intervals:
    """One interval that covers ``low`` to ``high``, both included."""
    if step is not None:
        first, last = whole_steps(low, high, step)
        if first <= last and max(abs(first), abs(last)) < 2**52:
            return Intervals(np.array([first], float), np.array([last + 1], float), step)
    return Intervals(np.array([low]), np.array([high]), None)


def _top_shape(
    edges: np.ndarray, above: np.ndarray, low: float, high: float
) -> tuple[float, float]:
    """The tilt of the last interval, and its Pareto index, which is 0 unless the tail is long.

    ``above`` counts the values above each of the ``edges``.
    """
    held, total = np.interp(low, edges, above), above[0]
    if not 0 < held < total / 2:
        return 0.0, 0.0
    wider = min(3 * held, (held + total) / 2)
    inner, median = np.interp([-wider, -total / 2], -above, edges)
    if not inner < low:
        return 0.0, 0.0
    # The density carries on from the values just inside, and falls as fast as the count demands.
    excess = max((wider - held) / (low - inner) * (high - low) / held, 1)
    tilt = max(1 / excess - excess, -_STEEPEST)
    if inner > 0 and low > 2 * max(median, -edges[0]):
        index = np.log(wider / held) / np.log(low / inner)
        if index < 3.5:  # few tails stay as heavy as they start, so the index is raised
            return tilt, max(1.4 * index, 1.5)
    return tilt, 0.0


@np.errstate(all="ignore")
def shape_intervals(
    intervals: Intervals, counts: np.ndarray, spikes: np.ndarray, spike_counts: np.ndarray
) -> Intervals:
    """Slope each interval towards its fuller neighbour, and let long tails run on.

    ``spikes`` are the common values, in steps, which fill in the picture between the intervals.
    """
    lows, highs = intervals.lows.copy(), intervals.highs.copy()
    widths = highs - lows
    if len(intervals) + len(spikes) < 2 or not counts.sum() > 0 or not widths.all():
        return intervals
    density = np.log((counts + 1) / widths)
    slopes = np.diff(density) / np.diff(lows + widths / 2) * (highs[:-1] == lows[1:])
    left, right = np.append(0, slopes), np.append(slopes, 0)
    gentler = np.where(abs(left) < abs(right), left, right)
    tilts = np.clip(np.where(left * right > 0, gentler, 0) * widths, -3, 3)

    # A crowd at one value, such as zero, says nothing about the spread of the rest.
    usual = np.isfinite(spikes) & (spike_counts < 0.3 * (counts.sum() + spike_counts.sum()))
    spikes, spike_counts = spikes[usual], spike_counts[usual]
    edges = np.unique(np.concatenate([lows, highs, spikes]))
    below = np.interp(
        edges, np.ravel([lows, highs], "F"), np.append(0, counts.cumsum().repeat(2))[:-1]
    )
    order = spikes.argsort()
    below += np.append(0, spike_counts[order].cumsum())[spikes[order].searchsorted(edges)]
    tilts[-1], top = _top_shape(edges, below[-1] - below, lows[-1], highs[-1])
    tilt, bottom = _top_shape(-edges[::-1], below[::-1], -highs[0], -lows[0])
    if len(intervals) > 1 or not tilts[-1]:
        tilts[0] = -tilt
    whole = np.floor if intervals.step else np.positive
    if top:
        highs[-1] = max(highs[-1], whole(intervals.room[1].reach(lows[-1], counts[-1], top)))
    if bottom:
        lows[0] = min(lows[0], -whole(intervals.room[0].reach(-highs[0], counts[0], bottom)))
    return replace(
        intervals, lows=lows, highs=highs, tilts=np.nan_to_num(tilts), tails=(bottom, top)
    )
