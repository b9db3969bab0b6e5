"""Discretise each column into bins, given or found privately, and turn bins back into values."""

import contextlib
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import (
    MISSING,
    Token,
    holds_tokens,
    is_text,
    labels_of,
    positions_of,
    token_of,
    tokenize,
)
from privnb.dp._synthetic._axes import steps_in
from privnb.dp._synthetic._columns import ColumnSpec, densify, plain_dtype
from privnb.dp._synthetic._ends import find_ends
from privnb.dp._synthetic._intervals import Intervals, shape_intervals, whole_range
from privnb.dp._synthetic._people import Contributors
from privnb.dp._synthetic._privacy_filter import PrivacyFilter
from privnb.dp._synthetic._zooming import ZOOMS, find_intervals, find_step, zoom_in

# Shares of rho to find common values. A label that is not found is lost, where a number is not.
_LABEL_SHARES, _NUMBER_SHARES = 7, 3
_FEW_STEPS = 20  # a given range with no more values than this has a bin for each
_ZERO = token_of(0)
_WORDS = "yes/no y/n true/false t/f male/female m/f man/woman men/women boy/girl alive/dead"
_WORD_PAIRS = sorted(
    {
        tuple(map(token_of, spell(pair).split("/")))
        for pair in _WORDS.split()
        for spell in (str.lower, str.upper, str.title)
    }
)


def shares_needed(spec: ColumnSpec, small: bool = False) -> int:
    """The most shares of rho that `DomainFinder` spends on this column."""
    if spec.ends:
        return 1 + ZOOMS
    if not spec.searched:
        return 0
    if spec.axis is None:
        return _LABEL_SHARES
    binning = 2 + ZOOMS + 1  # magnitudes, zooms and ends
    if small:
        return binning + (spec.dtype.kind not in "iu")  # for its step
    return _NUMBER_SHARES + 1 + binning


def _may_hold_words(dtype: Any) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return not dtype.ordered  # a word's place in the order would tell whether anyone holds it
    return is_text(dtype) or dtype == np.dtype(object)


def _likely_words(noisy: dict[Token, float], sigma: float, least: float) -> list[Token]:
    """The well-known labels, such as yes and no, whose pair stands well clear of the noise."""
    return [
        word
        for pair in _WORD_PAIRS
        if sum(noisy[word] for word in pair) > 4.5 * 2**0.5 * sigma
        for word in pair
        if noisy[word] > max(1 + 2.7 * sigma, least)  # however slight the noise, one is too few
    ]


@dataclass(frozen=True)
class ColumnDomain:
    """A column's bins, in order: the ``labels``, the ``intervals``, ``missing`` and ``outside``.

    Everything here is public or noisy. ``hints`` holds a row of noisy counts that the search
    paid for, and a row of their precisions (1 / variance), for each bin but ``outside``.
    """

    spec: ColumnSpec
    labels: list[Token]
    intervals: Intervals | None = None
    hints: np.ndarray | None = None

    @property
    def missing(self) -> int:
        return len(self.labels) + len(self.intervals or ())

    @property
    def outside(self) -> int:
        return self.missing + 1

    def order(self) -> np.ndarray | None:
        """Sort the labels and intervals from least to greatest, if they have an order."""
        axis, dtype = self.spec.axis, self.spec.dtype
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            return np.arange(len(self.labels)) if self.spec.listed else self._declared_order()
        if axis is None:
            return None
        points = axis.points(self.label_values())
        return np.argsort(np.append(points, self.intervals.centres() if self.intervals else []))

    def shaped(self, counts: np.ndarray) -> "ColumnDomain":
        """Shape the intervals by the noisy ``counts`` of all the bins."""
        if not (self.intervals and self.spec.axis):
            return self
        spikes = steps_in(self.spec.axis.points(self.label_values()), self.intervals.step)
        common, binned = np.split(counts[: self.missing], [len(self.labels)])
        return replace(self, intervals=shape_intervals(self.intervals, binned, spikes, common))

    def _declared_order(self) -> np.ndarray:
        codes, tokens = tokenize(pd.Series(self.spec.dtype.categories))
        return positions_of(self.labels, [tokens[code] for code in codes]).argsort()

    def label_values(self) -> pd.Series:
        kind = plain_dtype(self.spec.dtype)
        values = labels_of(self.labels, kind)
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):
            typed = values.astype(kind)
            if holds_tokens(typed, self.labels):  # a value known only by its text may not come back
                return typed
        return values

    def values(self, bins: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Draw a column with a value from each of ``bins``, of the input's type."""
        spec, values = self.spec, self.label_values()
        places = np.where(bins < len(self.labels), bins, -1)
        if self.intervals and spec.axis:
            binned = np.flatnonzero((places < 0) & (bins < self.missing))
            points = self.intervals.draw(bins[binned] - len(self.labels), rng)
            drawn = spec.axis.values(np.clip(points, *spec.ends) if spec.ends else points)
            places[binned] = len(values) + np.arange(len(binned))
            values = pd.concat([values, drawn], ignore_index=True) if len(values) else drawn
        if isinstance(spec.dtype, pd.CategoricalDtype):
            return self._categorical(values, places)
        if values.dtype.kind in "biu" and isinstance(values.dtype, np.dtype) and (places < 0).any():
            return pd.Series(pd.array(values.to_numpy()).take(places, allow_fill=True))
        column = values.reindex(places).reset_index(drop=True)
        return column.astype(spec.dtype) if isinstance(spec.dtype, pd.SparseDtype) else column

    def _categorical(self, labels: pd.Series, places: np.ndarray) -> pd.Series:
        """Rebuild categories. The input's come from its rows, so only their order is taken."""
        dtype = self.spec.dtype
        distinct = pd.Index(labels.tolist()).unique()
        codes = np.append(distinct.get_indexer(labels), -1)[places]
        column = pd.Categorical.from_codes(codes, distinct, ordered=dtype.ordered)
        if self.spec.listed is not None:
            return pd.Series(column)
        if dtype.ordered:
            column = column.reorder_categories(
                pd.Index(labels[self._declared_order()].tolist()).unique()
            )
        return pd.Series(column.remove_unused_categories())


@dataclass(frozen=True, repr=False)
class DomainFinder:
    """Finds domains. A measurement costs some ``share``s of rho, and a threshold ``delta``.

    ``rows`` is a noisy count. In a ``small`` table no number could pass a threshold, so numbers
    only go in intervals, which need none.
    """

    accountant: PrivacyFilter
    contributors: Contributors | None
    share: Fraction
    delta: Fraction
    rows: float
    small: bool

    def _common_values(
        self, spec: ColumnSpec, codes: np.ndarray, tokens: list[Token]
    ) -> tuple[ColumnDomain, int]:
        """Find the values that many people hold, sorted, and how many that takes."""
        if (whose := self.contributors) is not None:
            codes = pd.unique(whose.people * len(tokens) + codes[whose.rows]) % len(tokens)
        rho = (_NUMBER_SHARES if spec.axis else _LABEL_SHARES) * self.share
        words = [word for pair in _WORD_PAIRS for word in pair] * _may_hold_words(spec.dtype)
        tokens = [*tokens, *set(words).difference(tokens)] if words else tokens
        public = np.array([tokens.index(each) for each in (MISSING, *words)])
        people = np.bincount(codes, minlength=len(tokens))
        shown, threshold, sigma = self.accountant.select_common(people, public, rho, self.delta)
        noisy = {tokens[position]: count for position, count in shown.items()}
        common = {token for token, count in noisy.items() if count >= threshold} - {MISSING}
        found = sorted(common.union(_likely_words(noisy, sigma, self.rows / 50) if words else ()))
        counts = [noisy[each] for each in (*found, MISSING)]
        # These count people, so they hint at the rows only if each has one.
        of_rows = whose is None or whose.are_all_rows
        precision = np.full(len(counts), self.accountant.sigma(rho) ** -2 if of_rows else 0.0)
        hints = np.stack([counts, precision])
        return ColumnDomain(spec, found, hints=hints), threshold

    def _add_bins(self, domain: ColumnDomain, counts: np.ndarray, **bins: Any) -> ColumnDomain:
        """Add labels or intervals at the end, with counts that were measured for one share."""
        hints = np.stack([counts, np.full(len(counts), self.accountant.sigma(self.share) ** -2)])
        known = np.zeros((2, 1)) if domain.hints is None else domain.hints
        return replace(domain, hints=np.insert(known, [-1], hints, axis=1), **bins)

    def _add_intervals(
        self, domain: ColumnDomain, rest: np.ndarray, threshold: int
    ) -> ColumnDomain:
        """Bin the numbers that are not common values, unless they are only a few rare codes."""
        axis, accountant = domain.spec.axis, self.accountant
        assert axis is not None
        step, zeros, others = axis.steps[-1], 0.0, 0.0
        if not (self.small and domain.spec.dtype.kind in "iu"):
            step, zeros, others = find_step(rest, axis, accountant, self.share)
        if domain.labels and domain.hints is not None:
            few = min(domain.hints[0, :-1].sum() / 9, 0.75 * threshold * accountant.max_rows)
            if zeros + others <= few:
                return domain
        numeric, common = domain.spec.dtype.kind not in "mM", axis.points(domain.label_values())
        if numeric and not others and (zeros or len(common)) and not (common % 1).any():
            step = Fraction(1)  # too few others to tell: most likely a flag or a count with gaps
        if numeric and zeros and step != 1 and _ZERO not in domain.labels:
            domain = self._add_bins(domain, np.array([zeros]), labels=[*domain.labels, _ZERO])
            rest, common = rest[rest != 0], np.append(common, 0)
        if (found := find_intervals(rest, common, step, accountant, self.share)) is None:
            return domain
        intervals, counts = find_ends(rest, *found, axis, accountant, self.share)
        return self._add_bins(domain, counts, intervals=intervals)

    def _given_range(self, spec: ColumnSpec, points: np.ndarray) -> ColumnDomain:
        assert spec.axis is not None and spec.ends is not None
        step, points = spec.axis.steps[-1], points.clip(*spec.ends)
        if spec.dtype.kind not in "iu":
            step, *_ = find_step(points, spec.axis, self.accountant, self.share)
        if spec.dtype.kind not in "mM":
            step = step and min(step, Fraction(1))
        whole = whole_range(*spec.ends, step)
        (low,), (high,), step = whole.lows, whole.highs, whole.step
        if step and high - low <= _FEW_STEPS:
            lows = np.arange(low, high)
            return ColumnDomain(spec, [], Intervals(lows, lows + 1, step))
        ranges = np.array([[low, high, self.rows]])
        intervals, counts = zoom_in(points, ranges, step, self.accountant, self.share)
        return self._add_bins(ColumnDomain(spec, []), counts, intervals=intervals)

    @np.errstate(all="ignore")
    def discretize(self, spec: ColumnSpec, column: pd.Series) -> tuple[ColumnDomain, np.ndarray]:
        """Return a column's domain, and the bin of each row, which is the only private result."""
        column = densify(spec, column)
        points = spec.axis.points(column) if spec.axis and spec.listed is None else np.empty(0)
        if spec.ends or (spec.searched and spec.axis and self.small):
            domain, threshold = ColumnDomain(spec, []), 0
            absent, bins = np.isnan(points), np.full(len(column), -1)
        else:
            codes, tokens = tokenize(column)
            if spec.searched:
                domain, threshold = self._common_values(spec, codes, tokens)
            else:
                known = spec.listed or [("truth", False), ("truth", True)]
                domain = ColumnDomain(spec, [token for token in known if token != MISSING])
            absent = codes == tokens.index(MISSING)
            bins = positions_of(tokens, domain.labels)[codes]
        if spec.ends:
            domain = self._given_range(spec, points[~absent])
        elif spec.searched and spec.axis:
            common = len(domain.labels)
            domain = self._add_intervals(domain, points[(bins < 0) & ~np.isnan(points)], threshold)
            if len(domain.labels) > common:  # zero was added
                bins[(bins < 0) & (points == 0)] = common
        rest = bins < 0
        if domain.intervals:
            bins[rest] = len(domain.labels) + domain.intervals.nearest(points[rest])
        else:
            bins[rest] = domain.outside
        bins[absent] = domain.missing if spec.may_be_missing else domain.outside
        return domain, bins.astype(np.int32)
