"""Which raw values each label of one column covers, as runs of codes.

A table of labels by values grows with the square of the data. With the values in order, a range
is one run and a set is a few, so this grows with the data alone.
"""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, encode
from privnb._data._values import point, value_text
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._hierarchy._labels import (
    ANY,
    Meaning,
    ValueFinder,
    meanings_of,
    own_texts,
    prefix_label,
)

CHUNK = 2**20
_NANOSECONDS_A_DAY = 86_400 * 10**9


def spread(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Write out slices: for each element, the number of its slice and its own position.

    >>> spread(np.array([5, 0]), np.array([2, 1]))
    (array([0, 0, 1]), array([5, 6, 0]))
    """
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def batches(costs: np.ndarray) -> Iterator[slice]:
    """Consecutive slices that cost at most ``CHUNK`` each, or hold one item."""
    running = np.cumsum(costs)
    start = 0
    while start < len(costs):
        limit = running[start] - costs[start] + CHUNK
        stop = max(int(np.searchsorted(running, limit, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


class Cover:
    """Label ``labels[i]`` covers the values from ``starts[i]`` up to, not at, ``stops[i]``."""

    def __init__(
        self, size: int, labels: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> None:
        self.size = size
        # All labels lie end to end on one line, with a gap, so that one search serves them all.
        self._stride = size + 1
        offsets = labels.astype(np.int64) * self._stride
        order = np.argsort(offsets + starts)
        order = order[(starts < stops)[order]]
        beyond = np.iinfo(np.int64).max
        starts = np.append((offsets + starts)[order], beyond)
        stops = np.maximum.accumulate(np.append((offsets + stops)[order], beyond))
        gap = starts[1:] > stops[:-1]
        self._starts, self._stops = starts[np.append(True, gap)], stops[np.append(gap, True)]

    @classmethod
    def of_singles(cls, size: int, values: np.ndarray) -> "Cover":
        """Label i covers ``values[i]`` alone, or nothing if that is negative."""
        labels = np.flatnonzero(values >= 0)
        return cls(size, labels, values[labels], values[labels] + 1)

    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Labels, starts and stops, in order, with runs that touch joined."""
        labels, starts = np.divmod(self._starts[:-1], self._stride)
        return labels, starts, self._stops[:-1] % self._stride

    def touches(self, labels: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For each i: does ``labels[i]`` cover a value from ``low[i]`` up to ``high[i]``?"""
        offsets = labels.astype(np.int64) * self._stride
        run = np.searchsorted(self._stops, offsets + low, side="right")
        return self._starts[run] < offsets + np.minimum(high, self.size)

    def holds(self, labels: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self.touches(labels, values, values + 1)

    def meets(self, labels: np.ndarray, other: "Cover", others: np.ndarray) -> np.ndarray:
        """For each i: is any value under both ``labels[i]`` and the other cover's ``others[i]``?"""
        owners, starts, stops = self.runs()
        first = np.searchsorted(owners, labels)
        counts = np.searchsorted(owners, labels, side="right") - first
        met = np.zeros(len(labels), dtype=bool)
        for part in batches(counts):
            pair, run = spread(first[part], counts[part])
            met[part][pair[other.touches(others[part][pair], starts[run], stops[run])]] = True
        return met

    def owners(self) -> np.ndarray | None:
        """The label of each value, -1 for none; or None if two labels share a value."""
        labels, starts, stops = self.runs()
        order = np.argsort(starts)
        if (starts[order][1:] < stops[order][:-1]).any():
            return None
        run, values = spread(starts, stops - starts)
        owners = np.full(self.size, -1)
        owners[values] = labels[run]
        return owners

    def singles(self, count: int) -> np.ndarray | None:
        """The value of each of ``count`` labels; or None unless each covers exactly one."""
        return self.runs()[1] if (self.widths(count) == 1).all() else None

    def widths(self, count: int) -> np.ndarray:
        """How many values each of ``count`` labels covers."""
        labels, starts, stops = self.runs()
        return np.bincount(labels, weights=stops - starts, minlength=count)


@dataclass(frozen=True, eq=False)
class Column:
    """One column as the attacker sees it: a code for each released row and for each known row."""

    labels: np.ndarray
    values: np.ndarray
    cover: Cover


def with_missing(domain: Domain) -> list[object]:
    return [*domain.values, *[None] * domain.has_missing]


def _advancing(items: Iterable[object], progress: Progress) -> Iterator[object]:
    for item in items:
        progress.advance()
        yield item


def read_column(
    released: pd.Series, known: pd.Series, hierarchy: pd.DataFrame | None, *, alone: bool = True
) -> Column:
    """Unless read ``alone``, the values are numbered alike for any labels, so covers compare."""
    labels, written = encode(released)
    values, raw = encode(known)
    if hierarchy is None and written.values.dtype == raw.values.dtype != object:
        # Numbers or dates of one type on both sides: there is no text to parse.
        same = raw.values.get_indexer(written.values)
        blank = len(raw.values) if raw.has_missing else -1
        return Column(labels, values, Cover.of_singles(raw.size, np.append(same, blank)))
    with Progress("Reading labels", total=2 * written.size) as progress:
        own = () if raw.is_ranged else own_texts(written.values, raw.values)
        parsed = meanings_of(_advancing(with_missing(written), progress), hierarchy, own)
        ranks, cover = _parsed_cover(parsed, with_missing(raw), alone, progress)
    return Column(labels, ranks[values], cover)


def witnesses(released: pd.Series, hierarchy: pd.DataFrame | None) -> list[object]:
    """The values that a column's labels name. Two labels overlap only if one of them is in both."""
    meanings = meanings_of(with_missing(encode(released)[1]), hierarchy)
    return [value for each in meanings for value in (*each.members, *each.examples)]


def extents(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest number that each cell may stand for, dates in days; NaN if unknown."""
    if column.dtype.kind in "iufb":
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        return numbers, numbers
    if column.dtype.kind == "M":
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy(dtype="M8[s]")
        days = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return days, days
    codes, domain = encode(column)
    ends = np.full((domain.size, 2), np.nan)
    for row, meaning in zip(ends, meanings_of(domain.values), strict=False):
        named = [point(value_text(member)) for member in meaning.members if member is not None]
        points = [at for at in meaning.span or named if at is not None]
        if points:
            places = [place / _NANOSECONDS_A_DAY if axis else place for axis, place in points]
            row[:] = min(places), max(places)
        elif named or meaning.prefixes:
            raise InputError(
                f"Column {column.name!r} holds text that is no number, ISO date or range. "
                "Convert it with pd.to_numeric or pd.to_datetime."
            )
    return ends[codes, 0], ends[codes, 1]


def _runs(ranks: np.ndarray) -> list[tuple[int, int]]:
    """Ranks as the fewest runs, each a start and a stop."""
    ranks = np.sort(ranks)
    starts = np.flatnonzero(np.diff(ranks, prepend=-2) > 1)
    return [
        *zip(ranks[starts].tolist(), (ranks[np.roll(starts, -1) - 1] + 1).tolist(), strict=True)
    ]


def _under_prefixes(
    meanings: Sequence[Meaning], texts: Sequence[str | None]
) -> dict[str, list[int]]:
    under: dict[str, list[int]] = {prefix: [] for each in meanings for prefix in each.prefixes}
    for keep in {len(prefix.rstrip(ANY)) for prefix in under}:
        for place, text in enumerate(texts):
            if text is not None and (prefix := prefix_label(text, keep)) in under:
                under[prefix].append(place)
    return under


def _parsed_cover(
    meanings: Sequence[Meaning], values: list[object], alone: bool, progress: Progress
) -> tuple[np.ndarray, Cover]:
    """Put the values in order. Return the rank of each, and the labels' cover of those ranks."""
    finder = ValueFinder(values)
    members = [[at for member in each.members for at in finder.find(member)] for each in meanings]
    prefixed = _under_prefixes(meanings, finder.texts)
    unnamed = np.array([text is not None for text in finder.texts])
    for places in (*members, *prefixed.values()):
        unnamed[places] = False

    ranged = not alone or any(each.span for each in meanings)
    line = sorted((at, place) for place, at in enumerate(finder.points) if at and ranged)
    points = [at for at, _ in line]
    off_line = [place for place, at in enumerate(finder.points) if not (at and ranged)]
    if alone:
        off_line.sort(key=unnamed.__getitem__)  # so that (rare) is one run
    ranks = np.argsort([*(place for _, place in line), *off_line])
    rank_of, rare = ranks.tolist(), _runs(ranks[unnamed])
    prefix_runs = {prefix: _runs(ranks[places]) for prefix, places in prefixed.items()}

    runs: list[tuple[int, int, int]] = []
    for label, (meaning, places) in enumerate(zip(meanings, members, strict=True)):
        progress.advance()
        own = [(rank_of[place], rank_of[place] + 1) for place in places]
        own += [run for prefix in meaning.prefixes for run in prefix_runs[prefix]]
        own += rare if meaning.rare else []
        if meaning.anything:
            own.append((0, len(values)))
        elif meaning.span is not None:
            low, high = meaning.span
            own.append((bisect.bisect_left(points, low), bisect.bisect_right(points, high)))
        runs += [(label, *run) for run in own]
    return ranks, Cover(len(values), *np.array(runs, dtype=np.int64).reshape(-1, 3).T)
