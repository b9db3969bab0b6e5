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
from privnb._reporting._progress import Progress
from privnb.table._attacks._indexing import InvertedIndex, expand_slices
from privnb.table._hierarchy._labels import (
    ANY,
    Meaning,
    ValueFinder,
    meanings_of,
    own_texts,
    prefix_label,
)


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
        """Return labels, starts and stops, in order, with runs that touch joined."""
        labels, starts = np.divmod(self._starts[:-1], self._stride)
        return labels, starts, self._stops[:-1] % self._stride

    def touches(self, labels: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For each i: does ``labels[i]`` cover a value from ``low[i]`` up to ``high[i]``?"""
        offsets = labels.astype(np.int64) * self._stride
        run = np.searchsorted(self._stops, offsets + low, side="right")
        return self._starts[run] < offsets + np.minimum(high, self.size)

    def holds(self) -> np.ndarray:
        """For each value: does any label cover it?"""
        _, starts, stops = self.runs()
        opened, closed = (np.bincount(each, minlength=self._stride) for each in (starts, stops))
        return np.cumsum(opened - closed)[:-1] > 0

    def owners(self) -> np.ndarray | None:
        """Find the label of each value, -1 for none; or None if two labels share a value."""
        labels, starts, stops = self.runs()
        order = np.argsort(starts)
        if (starts[order][1:] < stops[order][:-1]).any():
            return None
        run, values = expand_slices(starts, stops - starts)
        owners = np.full(self.size, -1)
        owners[values] = labels[run]
        return owners


@dataclass(frozen=True, eq=False)
class MatchingVariable:
    """A column to link by: each released row's label, each known row's value, and their cover."""

    labels: np.ndarray
    values: np.ndarray
    cover: Cover

    def covers(self, rows: np.ndarray, known_rows: np.ndarray) -> np.ndarray:
        """For each i: does the label of ``rows[i]`` cover the value of ``known_rows[i]``?"""
        values = self.values[known_rows]
        return self.cover.touches(self.labels[rows], values, values + 1)

    def overlaps(self, rows: np.ndarray, other: "MatchingVariable", its: np.ndarray) -> np.ndarray:
        """For each i: is any value under the labels of both ``rows[i]`` and ``its[i]``?"""
        owners, starts, stops = self.cover.runs()
        labels, others = self.labels[rows], other.labels[its]
        met = np.zeros(len(rows), dtype=bool)
        for pair, run in InvertedIndex(owners, labels.max(initial=0) + 1).join(labels):
            met[pair[other.cover.touches(others[pair], starts[run], stops[run])]] = True
        return met

    def take(self, rows: np.ndarray, known_rows: np.ndarray) -> "MatchingVariable":
        return MatchingVariable(self.labels[rows], self.values[known_rows], self.cover)

    def exact_values(self) -> np.ndarray | None:
        """Find the value of each released row; or None unless each label covers exactly one."""
        return self.cover.runs()[1][self.labels] if (self.widths() == 1).all() else None

    def widths(self) -> np.ndarray:
        """Count the values that each label covers."""
        labels, starts, stops = self.cover.runs()
        return np.bincount(labels, weights=stops - starts, minlength=self.labels.max() + 1)


def with_missing(domain: Domain) -> list[object]:
    return [*domain.values, None] if domain.has_missing else [*domain.values]


def _with_progress(items: Iterable[object], progress: Progress) -> Iterator[object]:
    for item in items:
        progress.advance()
        yield item


def read_column(
    released: pd.Series, known: pd.Series, hierarchy: pd.DataFrame | None, *, alone: bool = True
) -> MatchingVariable:
    """Find which known values each released label covers.

    Unless read ``alone``, the values are numbered alike for any labels, so that covers compare.
    """
    labels, written = encode(released)
    values, raw = encode(known)
    if hierarchy is None and written.values.dtype == raw.values.dtype != object:
        # Numbers or dates of one type on both sides: there is no text to parse.
        same = raw.values.get_indexer(written.values)
        blank = len(raw.values) if raw.has_missing else -1
        return MatchingVariable(labels, values, Cover.of_singles(raw.size, np.append(same, blank)))
    with Progress("Reading labels", total=2 * written.size) as progress:
        own = () if raw.is_ranged else own_texts(written.values, raw.values)
        parsed = meanings_of(_with_progress(with_missing(written), progress), hierarchy, own)
        ranks, cover = _build_cover(parsed, with_missing(raw), alone, progress)
    return MatchingVariable(labels, ranks[values], cover)


def values_named(released: pd.Series, hierarchy: pd.DataFrame | None) -> list[object]:
    """List the values that the labels name. Two labels overlap only if both cover one of them."""
    meanings = meanings_of(with_missing(encode(released)[1]), hierarchy)
    return [value for each in meanings for value in (*each.members, *each.examples)]


def _as_runs(ranks: np.ndarray) -> list[tuple[int, int]]:
    """Write ranks as the fewest runs, each a start and a stop."""
    ranks = np.sort(ranks)
    starts = np.flatnonzero(np.diff(ranks, prepend=-2) > 1)
    stops = ranks[np.roll(starts, -1) - 1] + 1
    return list(zip(ranks[starts].tolist(), stops.tolist(), strict=True))


def _values_by_prefix(
    meanings: Sequence[Meaning], texts: Sequence[str | None]
) -> dict[str, list[int]]:
    under: dict[str, list[int]] = {prefix: [] for each in meanings for prefix in each.prefixes}
    for keep in {len(prefix.rstrip(ANY)) for prefix in under}:
        for place, text in enumerate(texts):
            if text is not None and (prefix := prefix_label(text, keep)) in under:
                under[prefix].append(place)
    return under


def _with_inner_labels(
    meanings: Sequence[Meaning], finder: ValueFinder
) -> tuple[list[int], list[Meaning]]:
    """Add the labels inside sets, as in ``{"[40, 64]", (rare)}``: a table generalised twice."""
    owners, found = list(range(len(meanings))), list(meanings)
    for label, meaning in enumerate(meanings):
        texts = [each for each in meaning.members if isinstance(each, str)]
        for text in texts if meaning.is_set else ():
            if not finder.find(text) and (inner := meanings_of([text])[0]).members != [text]:
                owners.append(label)
                found.append(inner)
    return owners, found


def _build_cover(
    meanings: Sequence[Meaning], values: list[object], alone: bool, progress: Progress
) -> tuple[np.ndarray, Cover]:
    """Put the values in order. Return the rank of each, and the labels' cover of those ranks."""
    finder = ValueFinder(values)
    owners, meanings = _with_inner_labels(meanings, finder)
    members = [[at for member in each.members for at in finder.find(member)] for each in meanings]
    prefixed = _values_by_prefix(meanings, finder.texts)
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
    rank_of, rare = ranks.tolist(), _as_runs(ranks[unnamed])
    prefix_runs = {prefix: _as_runs(ranks[places]) for prefix, places in prefixed.items()}

    runs: list[tuple[int, int, int]] = []
    for label, meaning, places in zip(owners, meanings, members, strict=True):
        progress.advance()
        own = [(rank_of[place], rank_of[place] + 1) for place in places]
        own += [run for prefix in meaning.prefixes for run in prefix_runs[prefix]]
        if meaning.rare:
            own += rare
        if meaning.anything:
            own.append((0, len(values)))
        elif meaning.span is not None:
            low, high = meaning.span
            own.append((bisect.bisect_left(points, low), bisect.bisect_right(points, high)))
        runs += [(label, *run) for run in own]
    return ranks, Cover(len(values), *np.array(runs, dtype=np.int64).reshape(-1, 3).T)
