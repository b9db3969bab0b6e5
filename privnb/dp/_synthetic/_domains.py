"""The cells of each column, as given or found privately, and the way from cells back to values."""

import contextlib
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import MISSING, Token, holds, labels_of, positions_of, tokenize
from privnb.dp._synthetic._bins import ZOOMS, Bins, equal_bins, find_bins, find_step
from privnb.dp._synthetic._lines import Line
from privnb.dp._synthetic._people import Holders
from privnb.dp._synthetic._plans import Plan, plain_dtype
from privnb.dp._synthetic._purse import Purse

_VALUE_SHARES = 3


def shares_needed(plan: Plan) -> int:
    """The most shares of rho that `find_domain` spends on this column."""
    if plan.searched:
        return _VALUE_SHARES + (1 + 2 + ZOOMS if plan.line else 0)
    return int(plan.ends is not None and plan.dtype.kind not in "iu")


@dataclass(frozen=True)
class Domain:
    """A column's cells: the ``labels``, then the ``bins``, then ``missing``, then ``outside``.

    Everything here is public or noisy. ``hints`` holds a row of noisy counts that the search
    paid for, and a row of their precisions (1 / variance), for each cell but ``outside``.
    """

    plan: Plan
    labels: list[Token]
    bins: Bins | None = None
    hints: np.ndarray | None = None

    @property
    def missing(self) -> int:
        return len(self.labels) + len(self.bins or ())

    @property
    def outside(self) -> int:
        return self.missing + 1

    def order(self) -> np.ndarray | None:
        """The labels and bins from least to greatest, if they lie on a line."""
        line = self.plan.line
        if line is None or self.plan.listed is not None:
            return None
        points = line.points(self._label_values())
        return np.argsort(np.append(points, self.bins.centres() if self.bins else []))

    def _label_values(self) -> pd.Series:
        kind = plain_dtype(self.plan.dtype)
        values = labels_of(self.labels, kind)
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):
            typed = values.astype(kind)
            if holds(typed, self.labels):  # a value known only by its text may not come back
                return typed
        return values

    def values(self, cells: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """A column with a value from each of ``cells``, of the input's type."""
        plan, values = self.plan, self._label_values()
        places = np.where(cells < len(self.labels), cells, -1)
        if self.bins and plan.line:
            binned = np.flatnonzero((places < 0) & (cells < self.missing))
            points = self.bins.draw(cells[binned] - len(self.labels), rng)
            drawn = plan.line.values(np.clip(points, *plan.ends) if plan.ends else points)
            places[binned] = len(values) + np.arange(len(binned))
            values = pd.concat([values, drawn], ignore_index=True) if len(values) else drawn
        if isinstance(plan.dtype, pd.CategoricalDtype):
            return self._categorical(values, places)
        if values.dtype.kind in "biu" and isinstance(values.dtype, np.dtype) and (places < 0).any():
            return pd.Series(pd.array(values.to_numpy()).take(places, allow_fill=True))
        column = values.reindex(places).reset_index(drop=True)
        return column.astype(plan.dtype) if isinstance(plan.dtype, pd.SparseDtype) else column

    def _categorical(self, labels: pd.Series, places: np.ndarray) -> pd.Series:
        """The input's categories come from its rows, so only their declared order is taken."""
        dtype = self.plan.dtype
        distinct = pd.Index(labels.tolist()).unique()
        codes = np.append(distinct.get_indexer(labels), -1)[places]
        column = pd.Categorical.from_codes(codes, distinct, ordered=dtype.ordered)
        if self.plan.listed is not None:
            return pd.Series(column)
        if dtype.ordered:
            codes, tokens = tokenize(pd.Series(dtype.categories))
            declared = positions_of(self.labels, [tokens[code] for code in codes])
            column = column.reorder_categories(
                pd.Index(labels[declared.argsort()].tolist()).unique()
            )
        return pd.Series(column.remove_unused_categories())


def _common_values(
    plan: Plan,
    rows: tuple[np.ndarray, list[Token]],
    holders: Holders | None,
    purse: Purse,
    share: Fraction,
    delta: Fraction,
) -> tuple[Domain, int]:
    """The values that many people hold, sorted, and how many that takes."""
    codes, tokens = rows
    if holders is not None:
        codes = pd.unique(holders.people * len(tokens) + codes[holders.rows]) % len(tokens)
    people = np.bincount(codes, minlength=len(tokens))
    rho, missing = _VALUE_SHARES * share, tokens.index(MISSING)
    noisy, threshold = purse.common(people, missing, rho, delta)
    found = sorted(noisy.keys() - {missing}, key=tokens.__getitem__)
    counts = [noisy[each] for each in (*found, missing)]
    # These count people, so they hint at the rows only if each has one.
    of_rows = holders is None or holders.are_all_rows
    precision = np.full(len(counts), purse.sigma(rho) ** -2 if of_rows else 0.0)
    hints = np.stack([counts, precision])
    return Domain(plan, [tokens[each] for each in found], hints=hints), threshold


def _with_bins(
    domain: Domain, line: Line, rest: np.ndarray, threshold: int, purse: Purse, share: Fraction
) -> Domain:
    """Bin the numbers that are not common values, unless they are only a few rare codes."""
    assert domain.hints is not None
    step, many = find_step(rest, line, purse, share)
    few = min(domain.hints[0, :-1].sum() / 9, 3 * threshold * purse.max_rows)
    found = None if domain.labels and many <= few else find_bins(rest, step, purse, share)
    if found is None:
        return domain
    bins, counts = found
    hints = np.stack([counts, np.full(len(bins), purse.sigma(share) ** -2)])
    return replace(domain, bins=bins, hints=np.insert(domain.hints, [-1], hints, axis=1))


def _range(plan: Plan, points: np.ndarray, purse: Purse, share: Fraction) -> Domain:
    assert plan.line is not None and plan.ends is not None
    step = plan.line.steps[-1]
    if shares_needed(plan):
        step, _ = find_step(points, plan.line, purse, share)
    if plan.dtype.kind not in "mM":
        step = step and min(step, Fraction(1))
    return Domain(plan, [], equal_bins(*plan.ends, step))


@np.errstate(all="ignore")
def find_domain(
    plan: Plan,
    column: pd.Series,
    holders: Holders | None,
    purse: Purse,
    share: Fraction,
    delta: Fraction,
) -> tuple[Domain, np.ndarray]:
    """A column's domain, and the cell of each row. The cells are the only private result."""
    if isinstance(plan.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(list(column), dtype=plan.dtype)
    if plan.line and plan.ends:
        points = plan.line.points(column)
        absent, cells = np.isnan(points), np.full(len(column), -1)
        domain = _range(plan, points[~absent], purse, share)
    else:
        codes, tokens = rows = tokenize(column)
        absent = codes == tokens.index(MISSING)
        if plan.searched:
            domain, threshold = _common_values(plan, rows, holders, purse, share, delta)
        else:
            known = plan.listed or [("truth", False), ("truth", True)]
            domain = Domain(plan, [token for token in known if token != MISSING])
        cells = positions_of(tokens, domain.labels)[codes]
        if plan.searched and plan.line:
            points = plan.line.points(column)
            rest = points[(cells < 0) & ~np.isnan(points)]
            domain = _with_bins(domain, plan.line, rest, threshold, purse, share)
    rest = cells < 0
    cells[rest] = (
        len(domain.labels) + domain.bins.nearest(points[rest]) if domain.bins else domain.outside
    )
    cells[absent] = domain.missing if plan.may_be_missing else domain.outside
    return domain, cells.astype(np.int32)
