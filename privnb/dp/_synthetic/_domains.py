"""Discretise each column into bins, given or found privately, and turn bins back into values."""

import contextlib
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import MISSING, Token, holds_tokens, labels_of, positions_of, tokenize
from privnb.dp._synthetic._columns import ColumnSpec, plain_dtype
from privnb.dp._synthetic._intervals import (
    ZOOMS,
    Intervals,
    equal_intervals,
    find_intervals,
    find_step,
)
from privnb.dp._synthetic._people import Contributors
from privnb.dp._synthetic._privacy_filter import PrivacyFilter

_VALUE_SHARES = 3


def shares_needed(spec: ColumnSpec) -> int:
    """The most shares of rho that `DomainFinder` spends on this column."""
    if spec.searched:
        return _VALUE_SHARES + (1 + 2 + ZOOMS if spec.axis else 0)
    return int(spec.ends is not None and spec.dtype.kind not in "iu")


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
        """Sort the labels and intervals from least to greatest, if they lie on an axis."""
        axis = self.spec.axis
        if axis is None or self.spec.listed is not None:
            return None
        points = axis.points(self._label_values())
        return np.argsort(np.append(points, self.intervals.centres() if self.intervals else []))

    def _label_values(self) -> pd.Series:
        kind = plain_dtype(self.spec.dtype)
        values = labels_of(self.labels, kind)
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):
            typed = values.astype(kind)
            if holds_tokens(typed, self.labels):  # a value known only by its text may not come back
                return typed
        return values

    def values(self, bins: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Draw a column with a value from each of ``bins``, of the input's type."""
        spec, values = self.spec, self._label_values()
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
            codes, tokens = tokenize(pd.Series(dtype.categories))
            declared = positions_of(self.labels, [tokens[code] for code in codes])
            column = column.reorder_categories(
                pd.Index(labels[declared.argsort()].tolist()).unique()
            )
        return pd.Series(column.remove_unused_categories())


@dataclass(frozen=True, repr=False)
class DomainFinder:
    """Finds domains. A measurement costs some ``share``s of rho, and a threshold ``delta``."""

    accountant: PrivacyFilter
    contributors: Contributors | None
    share: Fraction
    delta: Fraction

    def _common_values(
        self, spec: ColumnSpec, codes: np.ndarray, tokens: list[Token]
    ) -> tuple[ColumnDomain, int]:
        """Find the values that many people hold, sorted, and how many that takes."""
        if (whose := self.contributors) is not None:
            codes = pd.unique(whose.people * len(tokens) + codes[whose.rows]) % len(tokens)
        people = np.bincount(codes, minlength=len(tokens))
        rho, missing = _VALUE_SHARES * self.share, tokens.index(MISSING)
        noisy, threshold = self.accountant.select_common(people, missing, rho, self.delta)
        found = sorted(noisy.keys() - {missing}, key=tokens.__getitem__)
        counts = [noisy[each] for each in (*found, missing)]
        # These count people, so they hint at the rows only if each has one.
        of_rows = whose is None or whose.are_all_rows
        precision = np.full(len(counts), self.accountant.sigma(rho) ** -2 if of_rows else 0.0)
        hints = np.stack([counts, precision])
        return ColumnDomain(spec, [tokens[each] for each in found], hints=hints), threshold

    def _add_intervals(
        self, domain: ColumnDomain, rest: np.ndarray, threshold: int
    ) -> ColumnDomain:
        """Bin the numbers that are not common values, unless they are only a few rare codes."""
        assert domain.hints is not None and domain.spec.axis is not None
        step, many = find_step(rest, domain.spec.axis, self.accountant, self.share)
        few = min(domain.hints[0, :-1].sum() / 9, 3 * threshold * self.accountant.max_rows)
        if domain.labels and many <= few:
            return domain
        if (found := find_intervals(rest, step, self.accountant, self.share)) is None:
            return domain
        intervals, counts = found
        hints = np.stack([counts, np.full(len(counts), self.accountant.sigma(self.share) ** -2)])
        hints = np.insert(domain.hints, [-1], hints, axis=1)
        return replace(domain, intervals=intervals, hints=hints)

    def _given_range(self, spec: ColumnSpec, points: np.ndarray) -> ColumnDomain:
        assert spec.axis is not None and spec.ends is not None
        step = spec.axis.steps[-1]
        if shares_needed(spec):
            step, _ = find_step(points, spec.axis, self.accountant, self.share)
        if spec.dtype.kind not in "mM":
            step = step and min(step, Fraction(1))
        return ColumnDomain(spec, [], equal_intervals(*spec.ends, step))

    @np.errstate(all="ignore")
    def discretize(self, spec: ColumnSpec, column: pd.Series) -> tuple[ColumnDomain, np.ndarray]:
        """Return a column's domain, and the bin of each row, which is the only private result."""
        if isinstance(spec.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        elif isinstance(column.dtype, pd.SparseDtype):
            column = pd.Series(list(column), dtype=spec.dtype)
        if spec.axis and spec.ends:
            points = spec.axis.points(column)
            absent, bins = np.isnan(points), np.full(len(column), -1)
            domain = self._given_range(spec, points[~absent])
        else:
            codes, tokens = tokenize(column)
            absent = codes == tokens.index(MISSING)
            if spec.searched:
                domain, threshold = self._common_values(spec, codes, tokens)
            else:
                known = spec.listed or [("truth", False), ("truth", True)]
                domain = ColumnDomain(spec, [token for token in known if token != MISSING])
            bins = positions_of(tokens, domain.labels)[codes]
            if spec.searched and spec.axis:
                points = spec.axis.points(column)
                rest = points[(bins < 0) & ~np.isnan(points)]
                domain = self._add_intervals(domain, rest, threshold)
        rest = bins < 0
        if domain.intervals:
            bins[rest] = len(domain.labels) + domain.intervals.nearest(points[rest])
        else:
            bins[rest] = domain.outside
        bins[absent] = domain.missing if spec.may_be_missing else domain.outside
        return domain, bins.astype(np.int32)
