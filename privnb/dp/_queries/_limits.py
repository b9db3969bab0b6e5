"""Find privately how much one person may add, where ``max_rows`` or ``max_groups`` is left out.

Each search counts people by the power of two at or above their size. A person is in one bin however
large they are, so the noise is that of a plain count.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from privnb.dp._core._bounds import MAGNITUDES, Bounds, ClippingLoss
from privnb.dp._core._calibration import Allowance, IntegerNoise
from privnb.dp._core._contributions import group_counts, largest_group_sizes, total_sizes
from privnb.dp._core._tails import Tail, last_full_bin, sure_count
from privnb.dp._queries._query import Query
from privnb.dp._queries._rows import Aggregator, GroupedRows, KeepRows, ScaleTotals

FIRST_LOOK, SECOND_LOOK = Fraction(1, 6), Fraction(1, 4)  # of what is left of the call's cost
_COUNTS = 2.0 ** np.arange(21)
_FALSE_ALARM = 0.004  # for one bin, where it only prompts a second look or a notice
_FEW = 50  # people, in multiples of the noise's scale
_TILT = 0.1  # supposed: how far the rows that are cut lie from the rest, as a share of the bounds
_USUAL_GROUPS = 16  # supposed, where they are still to be read from the data


@dataclass(frozen=True)
class SizeBins:
    """Bins for ``sizes(rows)``, which has one size for each person, or NaN to count them apart.

    With ``floored``, sizes that are smaller than the first edge need no lower limit.
    """

    sizes: Callable[[GroupedRows], np.ndarray]
    edges: np.ndarray = field(default_factory=lambda: _COUNTS)
    floored: bool = True

    def count(self, rows: GroupedRows) -> np.ndarray:
        sizes = self.sizes(rows)
        bins = np.where(np.isnan(sizes), len(self.edges), np.searchsorted(self.edges[:-1], sizes))
        return np.bincount(bins if self.floored else bins[sizes > 0], minlength=len(self.edges) + 1)

    def tail(self, noisy: np.ndarray, noise: IntegerNoise) -> Tail | None:
        counts = noisy[:-1].copy()
        if _stands_out(noisy[-1], noise):
            counts[0] += noisy[-1]
        top = last_full_bin(counts, noise, start=0 if self.floored else None)
        return None if top is None else Tail(self.edges, counts, noise, top)


def _stands_out(noisy: float, noise: IntegerNoise) -> bool:
    return noisy > noise.margin(2 * _FALSE_ALARM)


def _is_doubtful(tail: Tail | None) -> bool:
    """Whether there are few people, or a hint of some far beyond the rest."""
    if tail is None:
        return True
    # Where all are in the first bin, as with one row a person, there is no tail to measure.
    flat = tail.top == 0 and tail.counts[1] < tail.noise.scale
    enough = sure_count(tail.noise, len(tail.edges)) if flat else _FEW * tail.noise.scale
    return tail.seen < enough or tail.hinted_bins(_FALSE_ALARM) > 0


class LimitSearch:
    """Buys noisy histograms of people's sizes. ``left`` is what remains of the allowance."""

    def __init__(self, aggregate: Aggregator, allowance: Allowance) -> None:
        self._aggregate = aggregate
        self.left = allowance
        self.blank_rows = 0  # that the last search counted apart, if they stood out
        self.seen, self.hidden = 0.0, 0  # people that searches saw, and may have missed

    def tails(self, binnings: Sequence[SizeBins], view: KeepRows) -> list[Tail | None]:
        """Count once, and again with less noise if that leaves doubt."""
        people = self._aggregate(lambda rows: np.hstack([b.count(rows) for b in binnings]), view)
        borders = np.cumsum([len(bins.edges) + 1 for bins in binnings])[:-1]
        whole, precision, weighted = self.left, 0.0, np.zeros(len(people))
        for look in (FIRST_LOOK, SECOND_LOOK):
            self.left = replace(self.left, share=self.left.share - whole.share * look)
            noise = Allowance(whole.share * look / len(binnings), whole.gaussian).noise()
            weighted = weighted + noise.add_to(people) / float(noise.scale) ** 2
            precision += float(noise.scale) ** -2
            noise = replace(noise, scale=Fraction(precision**-0.5))
            parts = np.split(np.rint(weighted / precision), borders)
            tails = [each.tail(part, noise) for each, part in zip(binnings, parts, strict=True)]
            if not any(map(_is_doubtful, tails)):
                break
        self.blank_rows = round(parts[0][-1]) if _stands_out(parts[0][-1], noise) else 0
        self.seen = max([self.seen, *(tail.seen for tail in tails if tail)])
        self.hidden = max(self.hidden, sure_count(noise, len(binnings[0].edges)))
        return tails

    def tail(self, sizes: Callable[[GroupedRows], np.ndarray], view: KeepRows) -> Tail:
        (found,) = self.tails([SizeBins(sizes)], view)
        assert found is not None
        return found


def row_counts(rows: GroupedRows) -> np.ndarray:
    """Each person's rows. Those who are only a row with a blank id are counted apart."""
    counts = np.bincount(rows.owners).astype(float)
    if rows.blanks_apart:
        counts[rows.owners[rows.blank]] = np.nan
    return counts[counts != 0]


@dataclass(frozen=True)
class ContributionLimits:
    """What each kind of answer keeps of a person, and the most that a group may have lost by that.

    ``rows`` serves counts, ``values`` means and the like, ``people`` counts of people, and
    ``totals`` the sums of its columns. Losses to limits that the user gave do not count.
    """

    rows: KeepRows
    values: KeepRows
    people: KeepRows
    totals: ScaleTotals | None = None
    rows_lost: float = 0.0
    values_lost: float = 0.0
    people_lost: float = 0.0
    totals_lost: Mapping[Hashable, ClippingLoss] = field(default_factory=dict)
    blank_rows: int | None = None  # about how many; None if they were not counted
    saw_nobody: bool = False  # so that the limit on rows rests on nothing
    seen: float = 0.0  # about how many people there are, if they were counted
    hidden: int = 0  # how many may have been missed

    @property
    def is_open(self) -> bool:
        """Whether some loss has no bound."""
        beyond = [each.below + each.above for each in self.totals_lost.values()]
        return math.isinf(self.rows_lost + self.people_lost + sum(beyond))


class _LimitChooser:
    """Chooses each kind of limit that a query needs, from the histograms of a search."""

    def __init__(self, query: Query, search: LimitSearch) -> None:
        self._query, self._search = query, search
        self._miss = 1 - query.confidence
        self._groups = len(query.selection.keys or ()) or _USUAL_GROUPS

    def _unit(self) -> IntegerNoise:
        """The noise that one answer's share of what is left would have, for a size of 1."""
        return self._search.left.split(len(self._query.asked)).noise()

    def _limit(self, tail: Tail) -> float:
        return tail.limit(self._unit(), self._groups)

    def limit_rows(self, limits: ContributionLimits, summed: bool) -> ContributionLimits:
        """Limit a person's rows in all, which takes less noise than a limit on two factors."""
        query, given = self._query, limits.rows
        tail = self._search.tail(row_counts, given)
        total, blank_rows = int(self._limit(tail)), self._search.blank_rows
        rows, lost = replace(given, max_total=total), 0.0
        # Gaussian noise is smaller for rows that are spread over groups.
        if query.request.gaussian and total > 1 and query.max_rows is None and query.spans_groups:
            fullest = self._search.tail(lambda r: largest_group_sizes(r.owners, r.groups), given)
            if fullest.largest < total:
                rows = replace(rows, max_rows=int(fullest.largest))
                lost = fullest.excess(fullest.largest, self._miss)
        price = float(self._unit().scale) * self._groups / _TILT
        fewer = total if summed else min(int(tail.limit_for_averages(price)), total)
        return replace(
            limits,
            rows=rows,
            rows_lost=lost + tail.excess(total, self._miss),
            values=replace(rows, max_total=fewer),
            values_lost=lost + tail.excess(fewer, self._miss),
            blank_rows=blank_rows,
            saw_nobody=tail.seen < tail.noise.margin(0.01),
        )

    def limit_groups(self, limits: ContributionLimits) -> ContributionLimits:
        if limits.rows.max_total == 1:  # a group loses no more people than rows
            return replace(limits, people_lost=limits.rows_lost)
        named = KeepRows(None, None, named_only=True)
        tail = self._search.tail(lambda rows: group_counts(rows.owners, rows.groups), named)
        most, lost = int(self._limit(tail)), 0.0
        if self._query.selection.keys and most >= self._groups:
            most = self._groups
        else:
            lost = tail.excess(most, self._miss, power=0)
        return replace(limits, people=replace(limits.people, max_groups=most), people_lost=lost)

    def limit_totals(self, limits: ContributionLimits) -> ContributionLimits:
        """Limit a person's totals, which lie far below their rows times the largest value."""
        columns = self._query.selection.columns
        ranges = [self._query.bounds.get(column) for column in columns]
        tails = self._search.tails([*map(_bins_for_totals, columns, ranges)], KeepRows(None, None))
        scaled, lost = [], {}
        for column, bounds, tail in zip(columns, ranges, tails, strict=True):
            if tail is not None:
                scaled.append((column, bounds, limit := self._limit(tail)))
                excess, (low, high) = tail.excess(limit, self._miss), bounds or (-1, 1)
                lost[column] = ClippingLoss(excess if low < 0 else 0.0, excess if high > 0 else 0.0)
        return replace(limits, totals=ScaleTotals(tuple(scaled)), totals_lost=lost)


def _bins_for_totals(column: Hashable, bounds: Bounds | None) -> SizeBins:
    def sizes(rows: GroupedRows) -> np.ndarray:
        return total_sizes(rows.owners, rows.groups, rows.summable(column, bounds))

    if bounds is None:
        return SizeBins(sizes, MAGNITUDES, floored=False)
    return SizeBins(sizes, _COUNTS * max(map(abs, bounds)))


def find_limits(
    query: Query, aggregate: Aggregator, allowance: Allowance
) -> tuple[ContributionLimits, Allowance]:
    """Return the limits, as given or else found, and what is left of the allowance."""
    given = KeepRows(query.max_rows, query.max_groups)
    # A threshold grows with the groups that a person may count in, and faster than their counts.
    people = KeepRows(1, query.max_groups or 1, named_only=True)
    limits = ContributionLimits(given, given, people)
    if query.unit.person is None:
        return limits, allowance
    search = LimitSearch(aggregate, allowance)
    chooser, stats = _LimitChooser(query, search), set(query.stats)
    by_totals = "sum" in stats and query.max_rows is None
    by_totals &= query.max_groups is None or not query.selection.by
    if stats - {"people"} - ({"sum"} if by_totals else set()):
        if query.max_rows is None or (query.max_groups is None and query.spans_groups):
            limits = chooser.limit_rows(limits, summed="sum" in stats and not by_totals)
        elif query.max_groups is None:
            given = replace(given, max_groups=1)
            limits = replace(limits, rows=given, values=given)
    if "people" in stats and query.max_groups is None and query.spans_groups:
        limits = chooser.limit_groups(limits)
    if by_totals and query.selection.columns and limits.rows.max_total != 1:
        limits = chooser.limit_totals(limits)
    return replace(limits, seen=search.seen, hidden=search.hidden), search.left
