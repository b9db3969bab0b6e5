"""Bins for a column of numbers: equal intervals of a given range, or found by zooming in."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from privnb.dp._core._bounds import MAGNITUDE_BINS, count_magnitudes, estimate_bounds
from privnb.dp._synthetic._axes import ColumnAxis, Step, points_at, steps_in, whole_steps
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

ZOOMS = 3
_EQUAL_BINS = 32
_MOST_SINGLE_STEPS = 100
_RESOLUTION = 64
# Counts, in standard deviations of the noise, that are surely and probably not of empty bins.
_SURE, _LIKELY = 3.5, 1.5


@dataclass(frozen=True)
class Intervals:
    """Ranges from ``lows`` up to ``highs``, counted in ``step``s, perhaps with gaps between."""

    lows: np.ndarray
    highs: np.ndarray
    step: Step

    def __len__(self) -> int:
        return len(self.lows)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        borders = (self.highs[:-1] + self.lows[1:]) / 2
        return np.searchsorted(borders, steps_in(points, self.step), side="right")

    def centres(self) -> np.ndarray:
        return points_at((self.lows + self.highs - bool(self.step)) / 2, self.step)

    def draw(self, bins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        spots = rng.uniform(self.lows[bins], self.highs[bins])
        if self.step is not None:
            spots = np.minimum(np.floor(spots), self.highs[bins] - 1)
        return points_at(spots, self.step)


def _cut(low: float, high: float, parts: int, step: Step) -> np.ndarray:
    edges = np.linspace(low, high, parts + 1)
    return np.unique(edges if step is None else np.rint(edges))


def equal_intervals(low: float, high: float, step: Step) -> Intervals:
    """Bins that cover ``low`` to ``high``, both included."""
    if low == high:
        return Intervals(np.array([low]), np.array([high]), None)
    parts = _EQUAL_BINS
    if step is not None:
        first, last = whole_steps(low, high, step)
        if last < first or max(abs(first), abs(last)) >= 2**52:
            return equal_intervals(low, high, None)
        low, high = first, last + 1
        parts = int(high - low) if high - low <= _MOST_SINGLE_STEPS else parts
    edges = _cut(low, high, parts, step)
    return Intervals(edges[:-1], edges[1:], step)


def find_step(
    points: np.ndarray, axis: ColumnAxis, accountant: PrivacyFilter, rho: Fraction
) -> tuple[Step, float]:
    """Find the finest spacing that many values need, and about how many values there are."""
    coarsest = np.full(len(points), len(axis.steps) - 1)
    for position in reversed(range(len(axis.steps) - 1)):
        coarsest[axis.fits(points, axis.steps[position])] = position
    noisy = accountant.measure(np.bincount(coarsest, minlength=len(axis.steps)), rho)
    bar = _SURE * accountant.sigma(rho)
    # One false alarm among the finer spacings would spoil every value, so they need more proof.
    common = np.flatnonzero((noisy > 1.5 * bar) | (noisy >= max(noisy.max(), bar)))
    return axis.steps[common[-1] if common.size else -1], float(noisy[common].sum())


def _find_occupied(noisy: np.ndarray, sigma: float, sure: float = _SURE) -> np.ndarray:
    """Which bins lie in a run of likely ones that holds a sure one."""
    likely = noisy > _LIKELY * sigma
    runs = np.cumsum(~likely)
    return likely & np.isin(runs, runs[noisy > sure * sigma])


def _bridge_gaps(ranges: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return the kept rows of (low, high, count), and one for each gap narrow beside them.

    Such a gap is a thin stretch of one cluster of values. A wide one parts two clusters.
    """
    rows = []
    positions = np.flatnonzero(kept)
    for before, after in zip(positions, [*positions[1:], None], strict=True):
        rows.append(ranges[before])
        if after is not None:
            low, high = ranges[before, 1], ranges[after, 0]
            if 0 < high - low <= 4 * max(low - ranges[before, 0], ranges[after, 1] - high):
                rows.append([low, high, max(ranges[before + 1 : after, 2].sum(), 0)])
    return np.array(rows)


def _powers_of_two(
    steps: np.ndarray, step: Step, accountant: PrivacyFilter, rho: Fraction
) -> np.ndarray | None:
    """Rows of (low, high, count) for the ranges between powers of two that hold many values."""
    # Magnitudes leave out zero and close each range at its top. Whole steps are moved up to suit.
    noisy = accountant.measure(count_magnitudes(steps + (steps >= 0) * bool(step)), rho)
    bounds = estimate_bounds(noisy, accountant.noise(rho))
    if bounds is None:
        return None
    sides = []
    for end in filter(None, bounds):
        top = int(count_magnitudes(np.array([end])).argmax())
        counts = noisy[top - top % (MAGNITUDE_BINS // 2) : top + 1][::-1]
        outer = end / 2.0 ** np.arange(len(counts))
        sides.append(np.column_stack([np.sort([outer, outer / 2], axis=0).T, counts]))
    ranges = np.concatenate(sides)
    ranges = ranges[ranges[:, 0].argsort()]
    if step is not None:
        ranges[:, :2] = np.trunc(ranges[:, :2])
        ranges = ranges[ranges[:, 0] < ranges[:, 1]]
    # Among so many empty ranges, one would often pass for sure at the usual bar.
    kept = _find_occupied(ranges[:, 2], accountant.sigma(rho), sure=_SURE + 1)
    return _bridge_gaps(ranges, kept) if kept.any() else None


def _drop_outliers(ranges: np.ndarray, sigma: float) -> np.ndarray:
    """Drop the doubtful bins that reach far beyond the sure ones: a few such rows spoil a mean."""
    sure = ranges[ranges[:, 2] > _SURE * sigma]
    if sure[:, 2].sum() < ranges[:, 2].sum() / 2 or not len(sure):
        return ranges
    low, high = sure[0, 0], sure[-1, 1]
    margin = 3 * (high - low)
    return ranges[(ranges[:, 0] >= low - margin) & (ranges[:, 1] <= high + margin)]


def find_intervals(
    points: np.ndarray, step: Step, accountant: PrivacyFilter, rho: Fraction
) -> tuple[Intervals, np.ndarray] | None:
    """Find intervals around the clusters of values, with noisy counts; None if none shows.

    It spends ``2 rho`` on orders of magnitude, then ``rho`` on each of up to ``ZOOMS`` rounds that
    cut the fuller bins and drop the parts found empty. So years, latitudes and dates, which lie
    in a small part of their order of magnitude, get bins as fine as ages do.
    """
    ranges = _powers_of_two(steps_in(points, step), step, accountant, 2 * rho)
    if ranges is None:
        return None
    sigma = accountant.sigma(rho)
    for zoom in range(ZOOMS):
        counts = np.maximum(ranges[:, 2], 0)
        part = max(4 * sigma, counts.sum() / _RESOLUTION)
        wanted = np.maximum(np.ceil(counts / part), 1).astype(int)
        cuts = [
            _cut(row[0], row[1], parts, step) for row, parts in zip(ranges, wanted, strict=True)
        ]
        sizes = np.array([len(edges) - 1 for edges in cuts])
        if zoom and not ((sizes > 1) & (counts > counts.sum() / 4)).any():
            break
        parents = np.repeat(np.arange(len(cuts)), sizes)
        lows = np.concatenate([edges[:-1] for edges in cuts])
        highs = np.concatenate([edges[1:] for edges in cuts])
        nearest = Intervals(lows, highs, step).nearest(points)
        noisy = accountant.measure(np.bincount(nearest, minlength=len(lows)), rho)
        kept = _find_occupied(noisy, sigma)
        # A bin that still seems to hold values keeps its likely parts, or else its fullest.
        confirmed = np.bincount(parents, noisy) > sigma * np.sqrt(sizes)
        for parent in np.flatnonzero((counts > _SURE * sigma) | (confirmed & (counts > sigma))):
            children = np.flatnonzero(parents == parent)
            if not kept[children].any():
                kept[children] = noisy[children] >= min(_LIKELY * sigma, noisy[children].max())
        if kept.any():
            ranges = _bridge_gaps(np.column_stack([lows, highs, noisy]), kept)
    ranges = _drop_outliers(ranges, sigma)
    return Intervals(ranges[:, 0], ranges[:, 1], step), ranges[:, 2]
