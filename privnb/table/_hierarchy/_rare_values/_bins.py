"""Ranges whose ends are common values or round edges, each of which stands for k people."""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from privnb._data._codes import Domain
from privnb._data._values import value_texts
from privnb.table._hierarchy._labels import range_labels
from privnb.table._hierarchy._rare_values._axis import Axis, RoundGrid, axis_of
from privnb.table._hierarchy._rare_values._holders import ValueHolders

# A grid with more intervals from the 1st to the 99th percentile needs dense ones.
_INTERVALS_ACROSS = 250
_DENSE = 4  # times k
_MOST_DENSE_INTERVALS = 1_000
_MOST_NINES = 3
_SHORT_RUN = 10  # ticks; common values so near are ends enough for the rare ones between them

# By the code of the value above it: where the range below stops, and where the next starts.
_Cuts = dict[int, tuple[int, int]]


@dataclass(frozen=True, eq=False)
class RangeBins:
    """Runs of a column's values. A label is a run of bins. The missing value has the last code.

    By bin, ``first`` and ``last`` are the least and greatest value that its label covers, and
    ``lows`` and ``highs`` where its ends lie, from 0 to 1. An end is that value unless ``edges``
    has its text, for side 0 or 1, or None for an open end.
    """

    domain: Domain
    of_code: np.ndarray
    first: np.ndarray
    last: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    edges: tuple[Mapping[int, str | None], Mapping[int, str | None]]

    def labels(self, low: np.ndarray, high: np.ndarray, missing: np.ndarray) -> list[str | None]:
        """For each span of the column's own codes; ``high`` is -1 if there is only missing."""
        if not len(self.first):
            return [None] * len(low)
        ends = []
        for codes, covered, edges in zip(
            (low, high), (self.first, self.last), self.edges, strict=True
        ):
            bins, places = np.unique(self.of_code[codes.clip(0)], return_inverse=True)
            texts = value_texts(self.domain.values.take(covered[bins]))
            ends.append(np.array([*map(edges.get, bins.tolist(), texts)], object)[places])
        return list(np.where(high < 0, np.array(None), range_labels(ends[0], ends[1], missing)))

    def reach(self, loss: str) -> tuple[np.ndarray, np.ndarray]:
        """By bin, its two ends on a line along which the loss is the distance."""
        if loss != "loss":
            return self.lows, self.highs
        others = max(self.domain.size - 1, 1)
        return self.first / others, self.last / others

    def disjoint(self) -> np.ndarray:
        """By value, a number for each run of bins whose label overlaps no other's."""
        apart = np.append(False, self.first[1:] > self.last[:-1])
        return np.cumsum(apart)[self.of_code[: len(self.domain.values)]]


def shows_values(grid: RoundGrid, axis: Axis, holders: ValueHolders) -> bool:
    """Whether the grid is so fine that its edges would be the rare values themselves."""
    rare = axis.ticks[~holders.common & (holders.counts > 0)]
    return bool(2 * np.count_nonzero(grid.edge(grid.interval(rare)) == rare) > len(rare))


def _cuttable(ticks: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """For each gap between neighbouring values, whether an edge there could be of use."""
    posts = np.union1d([0, len(ticks) - 1], np.flatnonzero(alone))
    short = (np.diff(ticks[posts]) <= _SHORT_RUN) & (alone[posts[:-1]] | alone[posts[1:]])
    return np.asarray(~np.repeat(short, np.diff(posts)) & ~(alone[:-1] & alone[1:]))


def _cut(
    axis: Axis,
    holders: ValueHolders,
    grids: Iterable[RoundGrid],
    alone: np.ndarray,
    finest: float = 0,
) -> Iterator[_Cuts]:
    """Cut at the roundest edges first, wherever both sides keep k people. Yields after each grid.

    An edge then says only that k people lie on either side. The values ``alone`` are bins by
    themselves. Grids narrower than ``finest`` cut only between dense intervals.
    """
    ticks, before, size = axis.ticks, holders.before, len(axis.ticks)
    dense = max(_DENSE * holders.k, before[-1] // _MOST_DENSE_INTERVALS)
    walls = np.unique([0, size, *np.flatnonzero(alone), *np.flatnonzero(alone) + 1]).tolist()
    cuttable = _cuttable(ticks, alone)
    cuts: _Cuts = {}
    for grid in grids:
        if shows_values(grid, axis, holders):
            return
        intervals = grid.interval(ticks)
        starts = np.concatenate([[0], np.flatnonzero(intervals[1:] != intervals[:-1]) + 1, [size]])
        held, inner = np.diff(before[starts]), starts[1:-1]
        wanted = cuttable[inner - 1]
        if grid.width < finest:
            if held.max() < dense:
                return
            wanted &= np.minimum(held[:-1], held[1:]) >= dense
        for at in inner[wanted].tolist():
            place = bisect.bisect_left(walls, at)
            is_wall = walls[place] == at
            if (
                at not in cuts
                and (alone[at - 1] or holders.enough(walls[place - 1], at))
                and (alone[at] or holders.enough(at, walls[place + is_wall]))
            ):
                cuts[at] = (int(grid.edge(intervals[at])),) * 2
                walls[place:place] = [] if is_wall else [at]
        # An empty stretch is left out where the interval beside it holds k people by itself.
        apart = np.flatnonzero(intervals[inner] - intervals[inner - 1] > 1)
        for place in apart[np.isin(inner[apart], [*cuts])].tolist():
            start, at, stop = starts[place : place + 3].tolist()
            high, low = cuts[at]
            if holders.enough(start, at):
                high = min(high, int(grid.edge(intervals[at - 1] + 1)))
            if holders.enough(at, stop):
                low = max(low, int(grid.edge(intervals[at])))
            cuts[at] = high, low
        yield cuts


def _bins(axis: Axis | None, holders: ValueHolders, cuts: _Cuts, alone: np.ndarray) -> RangeBins:
    """With no cut beside it, a run of rare values reaches to the common value next to it."""
    domain, size, common = holders.domain, len(alone), holders.common
    begins = alone | np.roll(alone, 1)
    begins[[*cuts, 0] if size else []] = True
    starts = np.flatnonzero(begins)
    stops = np.append(starts, size)[1:]
    first = starts - (~alone[starts] & ~np.isin(starts, [0, *cuts]))
    last = stops - 1 + (~alone[stops - 1] & ~np.isin(stops, [size, *cuts]))
    line, of_code = domain.positions, np.cumsum(begins) - 1
    lows, highs = line[first], line[last]
    edges: tuple[dict[int, str | None], dict[int, str | None]] = {}, {}
    for side, code in enumerate((0, size - 1) if size else ()):
        if not common[code]:
            edges[side][int(of_code[code])] = None
    for at, (high, low) in cuts.items():
        assert axis is not None
        below, above = map(int, axis.ticks[at - 1 : at + 1])
        for side, code, tick, places in ((0, at, low, lows), (1, at - 1, high - axis.exact, highs)):
            if not alone[code]:
                edges[side][int(of_code[code])] = axis.text(tick)
                share = (tick - below) / (above - below)
                places[of_code[code]] = line[at - 1] + share * (line[at] - line[at - 1])
    of_code = np.append(of_code, [len(starts)] * domain.has_missing).astype(np.int32)
    return RangeBins(domain, of_code, first, last, lows, highs, edges)


def bins_of(holders: ValueHolders) -> RangeBins:
    """The finest bins that the column can afford. Each common value is one."""
    if holders.common.all():
        return _bins(None, holders, {}, holders.common)
    axis, total = axis_of(holders.domain), holders.before[-1]
    if axis.decimals > _MOST_NINES:  # [20, 30] reads better than [20, 29.999999]
        axis = replace(axis, exact=False)
    low, high = np.searchsorted(holders.before[1:], [total / 100, total * 0.99])
    finest = (int(axis.ticks[high]) - int(axis.ticks[low])) / _INTERVALS_ACROSS
    *_, cuts = {}, *_cut(axis, holders, axis.grids(), holders.common, finest)
    return _bins(axis, holders, cuts, holders.common)


def nested_bins(axis: Axis, holders: ValueHolders, grids: Iterable[RoundGrid]) -> list[RangeBins]:
    """The intervals of each of the ever finer grids, joined until each has k people."""
    none = np.zeros(len(axis.ticks), dtype=bool)
    return [_bins(axis, holders, cuts, none) for cuts in _cut(axis, holders, grids, none)]
