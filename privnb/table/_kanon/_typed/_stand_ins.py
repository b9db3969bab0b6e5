"""What takes a rare number's place before classes are averaged, so that no mean gives it back."""

import bisect
from typing import NamedTuple

import numpy as np

from privnb._data._sums import dot
from privnb.table._hierarchy._rare_values._bins import bins_of
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon._typed._debts import round_keeping_total

_NEGLIGIBLE = 0.001  # of a column's range, as a change in its mean


class StandIns(NamedTuple):
    """By value: the number to average, and the common value that it is, or -1.

    ``outliers`` marks the values that have no bearing on any of the ``numbers``. These are all NaN
    if too few people have a number at all. ``total_moved`` says that hiding the extremes cost it.
    """

    numbers: np.ndarray
    common: np.ndarray
    outliers: np.ndarray
    total_moved: bool = False


def nearest(posts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The place of the nearest of the sorted ``posts``."""
    return np.searchsorted(posts[:-1] / 2 + posts[1:] / 2, numbers)


def _beyond_gap(numbers: np.ndarray, counts: np.ndarray, few: int, k: int) -> int:
    """How many of the last ``few`` rising numbers lie further from the rest than those span."""
    before = np.cumsum(counts)
    # The other end may have outliers too.
    start = numbers[np.searchsorted(before, min(k - 1, before[-1] // 10), side="right")]
    at = np.arange(max(len(numbers) - few, 1), len(numbers))
    below = numbers[at - 1] / 2
    apart = (numbers[at] / 2 - below > below - start / 2) & (2 * before[at - 1] > before[-1])
    return int(len(numbers) - at[apart][0]) if apart.any() else 0


def _find_outliers(numbers: np.ndarray, holders: ValueHolders, held: np.ndarray) -> np.ndarray:
    """Mark those at either end who are fewer than k, and stand far apart from most people."""
    counts, places = holders.counts[held], range(len(held))
    top = bisect.bisect(places, False, key=lambda i: holders.enough(held[-1 - i], held[-1] + 1))
    bottom = bisect.bisect(places, False, key=lambda i: holders.enough(held[0], held[i] + 1))
    top = _beyond_gap(numbers[held], counts, top, holders.k)
    bottom = _beyond_gap(-numbers[held][::-1], counts[::-1], bottom, holders.k)
    outliers = np.zeros(len(numbers), dtype=bool)
    outliers[held[:bottom]] = outliers[held[len(held) - top :]] = True
    return outliers


def _pools(holders: ValueHolders, ordinary: np.ndarray) -> np.ndarray:
    """By value, its bin of rare values if k people are in that; else -1."""
    bins = bins_of(holders).of_code[: len(ordinary)].astype(np.intp)
    rare, inside = ordinary & ~holders.common, np.flatnonzero(ordinary)
    first, last = bins[inside[[0, -1]]]
    # A bin that has lost its outliers may need its neighbour.
    for end, inner in ((first, first + 1), (last, last - 1)):
        if (~ordinary & (bins == end)).any() and (rare & (bins == inner)).any():
            bins[bins == end] = inner
    bins[~rare] = bins.max() + 1
    return np.where(rare & holders.enough_by(bins), bins, -1)


def _rounded_means(
    numbers: np.ndarray, pools: np.ndarray, mass: np.ndarray, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By value, its pool's mean and the step that this is rounded to. Pools are sorted runs.

    The step is so coarse that whoever knows all of a pool but one can place the last no closer
    than half of the pool's width.
    """
    starts = np.flatnonzero(np.diff(pools, prepend=-1))
    pools = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(pools)))
    low, high = numbers[starts], np.maximum.reduceat(numbers, starts)
    means = np.bincount(pools, numbers * (mass / np.bincount(pools, mass)[pools]))
    each = np.bincount(pools, people).clip(2)
    width = np.maximum(high / each - low / each, np.spacing(np.abs(means)))
    steps = 2.0 ** np.floor(np.log2(width))
    places = np.rint(means / steps).clip(np.ceil(low / steps + 0.5), np.floor(high / steps - 0.5))
    return (places * steps)[pools], steps[pools]


def _neighbours(posts: np.ndarray, numbers: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The place of a post beside each number: below for some and above for others, to be fair."""
    places = nearest(posts, numbers)
    inside = (posts[0] < numbers) & (numbers < posts[-1]) & (mass > 0)
    if inside.any():
        below = np.searchsorted(posts, numbers[inside]) - 1
        gaps = posts[below + 1] / 2 - posts[below] / 2
        shares, stakes = (numbers[inside] / 2 - posts[below] / 2) / gaps, gaps * mass[inside]
        places[inside] = below + round_keeping_total(shares, stakes / stakes.max())
    return places


def stand_ins(numbers: np.ndarray, holders: ValueHolders, mass: np.ndarray) -> StandIns:
    """Replace each rare number by the mean of its bin, or else by a neighbour that stays.

    Common numbers stay. The total by ``mass`` is kept as far as that is safe: an outlier would show
    in any total that it was part of.
    """
    finite, mass = np.isfinite(numbers), mass / max(mass.sum(), 1e-300)
    common = np.where(holders.common & finite, np.arange(len(numbers)), -1)
    held = np.flatnonzero(finite & (mass > 0))
    nothing = StandIns(np.full(len(numbers), np.nan), common, np.zeros(len(numbers), dtype=bool))
    if not len(held) or not holders.enough(held[0], held[-1] + 1):
        return nothing
    if holders.common[held].all():
        return nothing._replace(numbers=numbers)
    outliers = _find_outliers(numbers, holders, held)
    ordinary = finite & (mass > 0) & ~outliers
    pools = _pools(holders, ordinary)
    if (pools < 0).all() and (common < 0).all():
        if holders.domain.has_missing:
            return nothing
        pools = np.where(ordinary, 0, -1)  # a table so small has nobody else to offer
    pooled, result, steps = pools >= 0, numbers.copy(), np.zeros(len(numbers))
    if pooled.any():
        result[pooled], steps[pooled] = _rounded_means(
            numbers[pooled], pools[pooled], mass[pooled], holders.counts[pooled]
        )
    stays = np.flatnonzero(pooled | (common >= 0))
    source = np.arange(len(numbers))
    moves = ~pooled & (common < 0)
    source[moves] = stays[_neighbours(result[stays], numbers[moves], mass[moves])]
    result, steps = result[source], steps[source]
    if len(np.unique(pools[pooled])) > 1:
        # Shared among several pools, what rounding took from the total says little of any one.
        lost = dot(mass[ordinary], numbers[ordinary] - result[ordinary])
        result += steps * np.clip(lost / dot(mass[ordinary], steps[ordinary]), -0.5, 0.5)
    moved = abs(dot(mass[held], numbers[held] / 2 - result[held] / 2))
    costly = outliers.any() or moved > _NEGLIGIBLE * np.ptp(numbers[held] / 2)
    return StandIns(result, common[source], outliers, bool(costly))
