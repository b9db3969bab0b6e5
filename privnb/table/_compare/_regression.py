"""Fit one formula to both tables, with the same terms, and set the coefficients side by side."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of, list_names
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._compare._columns import Holders, PairedColumn, as_category
from privnb.table._compare._fitting import Fit, fit, no_fit
from privnb.table._compare._formula import Factor, Formula
from privnb.table._hierarchy._labels import RARE

SIDES = ("the raw table", "the release")
_MOST_TERMS = 500
_MOST_CELLS = 2 * 10**8
_FACTOR = re.compile(r"f(\d+)(?:\[(T\.)?(\d+)\])?")


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: pd.DataFrame
    model: str
    rows: Mapping[str, int]
    notices: Sequence[str]


def _read_outcome(column: PairedColumn, holders: Holders) -> tuple[PairedColumn, bool, list[str]]:
    """The outcome as numbers, and whether it is yes or no, in which case they are 1 and 0."""
    name = column.name
    distinct = np.count_nonzero(~np.isnan(pd.unique(column.cells[0])))
    if distinct < 2:
        raise InputError(f"The outcome {name!r} does not vary in the raw table. Choose another.")
    if column.levels is not None and distinct > 2:
        raise InputError(
            f"The outcome {name!r} has {distinct:,} categories, and a regression needs numbers or "
            f"yes and no. Use target={name!r}, or pick one category, as in I(x == 'a') ~ ..."
        )
    if distinct > 2:
        return column, False, []
    coded = as_category(column)
    notices = []
    if coded.levels and holders.count(coded.cells[0], 2)[1] >= holders.k:
        notices.append(f"The model is of the log odds that {name} is {coded.levels[1]!r}.")
    if column.levels is not None:
        cells = [np.where(each < 2, each, np.nan) for each in column.cells]
    else:  # a class's mean of 0s and 1s is a share, which the likelihood takes as it is
        low, high = np.nanmin(column.cells[0]), np.nanmax(column.cells[0])
        cells = [np.clip((each - low) / (high - low), 0, 1) for each in column.cells]
    return replace(column, cells=cells), True, notices


def _order_levels(
    factor: Factor, kept: Sequence[np.ndarray], holders: Holders
) -> tuple[np.ndarray, np.ndarray]:
    """The levels in use, the reference first, and which of all the levels may be named.

    The reference is the first level that is common and on both sides. If each side chose its own,
    the same term would mean two things.
    """
    column = factor.column
    size = len(column.levels or ())
    common = holders.count(np.where(kept[0], column.cells[0], np.nan), size) >= holders.k
    raw, released = (
        np.bincount(cells[rows].astype(np.intp), minlength=size) > 0
        for cells, rows in zip(column.cells, kept, strict=True)
    )
    choices = [*np.flatnonzero(common & released)[:1], *np.flatnonzero(common)[:1]]
    if not choices:
        raise InputError(
            f"No value of {column.name!r} is held by {holders.k} people, so its terms would each "
            "describe somebody. Take it out of the formula or, if it holds numbers, convert it."
        )
    reference = choices[0] if factor.reference is None else factor.reference
    if not common[reference]:
        raise InputError(
            f"Under {holders.k} people hold the reference level of {column.name!r}. Choose another."
        )
    used = np.flatnonzero(raw | released)
    return np.append(reference, used[used != reference]), common


class _Design:
    """The terms of both fits. patsy sees only names and levels that were made up here."""

    def __init__(
        self,
        terms: Sequence[tuple[str, ...]],
        factors: Mapping[str, Factor],
        kept: Sequence[np.ndarray],
        holders: Holders,
    ) -> None:
        import patsy

        self._columns = [factor.column for factor in factors.values()]
        self._kept = kept
        self._levels = {
            at: _order_levels(factor, kept, holders)
            for at, factor in enumerate(factors.values())
            if factor.column.levels is not None
        }
        places = {code: at for at, code in enumerate(factors)}
        sizes = {at: len(order) for at, (order, _) in self._levels.items()}
        count = sum(
            np.prod([max(sizes.get(places[code], 1) - 1.0, 1) for code in term]) for term in terms
        )
        if count > min(_MOST_TERMS, _MOST_CELLS / max(rows.sum() for rows in kept)):
            widest = [self._columns[at].name for at in sorted(sizes, key=sizes.__getitem__)[-1:]]
            raise InputError(
                f"The formula has about {count:,.0f} coefficients, too many to compare on this "
                f"table. Use fewer terms{''.join(f', or fewer values of {n!r}' for n in widest)}."
            )
        lookups = {code: patsy.LookupFactor(f"f{at}") for code, at in places.items()}
        model = patsy.ModelDesc([], [patsy.Term([lookups[code] for code in t]) for t in terms])
        self._info = None
        if factors:
            self._info = patsy.incr_dbuilder(model, lambda: iter([self._data(0, np.arange(0))]))

    def _data(self, side: int, rows: np.ndarray) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for at, column in enumerate(self._columns):
            data[f"f{at}"] = cells = column.cells[side][rows]
            if at in self._levels:
                order = pd.Index(self._levels[at][0])
                places = order.get_indexer(cells.astype(np.intp))
                data[f"f{at}"] = pd.Categorical.from_codes(places, order)
        return data

    def matrix(self, side: int) -> np.ndarray:
        import patsy

        rows = np.flatnonzero(self._kept[side])
        if self._info is None or not len(rows):
            return np.ones((len(rows), len(self.names())))
        keep_all = patsy.NAAction(NA_types=[])
        built = patsy.build_design_matrices([self._info], self._data(side, rows), keep_all)
        return np.asarray(built[0])

    def names(self) -> list[str | None]:
        """Each term's name as statsmodels gives it, or None if that would quote a rare value."""

        def rename(term: str) -> str | None:
            parts = []
            for at, contrast, level in _FACTOR.findall(term):
                column = self._columns[int(at)]
                if not level:
                    parts.append(str(column.name))
                elif self._levels[int(at)][1][int(level)] and column.levels:
                    parts.append(f"{column.name}[{contrast}{column.levels[int(level)]}]")
                else:
                    return None
            return ":".join(parts) or term

        return [*map(rename, self._info.column_names)] if self._info else ["Intercept"]

    def references(self) -> list[str]:
        return [
            f"{(self._columns[at].levels or ())[order[0]]!r} for {self._columns[at].name}"
            for at, (order, _) in self._levels.items()
        ]

    def regrouped(self) -> list[Hashable]:
        """The factors to which the release gives values of its own."""
        found = []
        for at, (order, _) in self._levels.items():
            column = self._columns[at]
            if any((column.levels or ())[level] != RARE for level in order[order >= column.known]):
                found.append(column.name)
        return found


def _side_by_side(raw: Fit, released: Fit) -> pd.DataFrame:
    from scipy.special import stdtrit

    before, after = raw.estimates, released.estimates
    reach = [stdtrit(min(each.freedom, 1e12), 0.975) * each.errors for each in (raw, released)]
    low = np.maximum(before - reach[0], after - reach[1])
    shared = np.maximum(np.minimum(before + reach[0], after + reach[1]) - low, 0)
    signs = [
        np.sign(at) * (np.abs(at) > far) for at, far in zip((before, after), reach, strict=True)
    ]
    changes = {
        "has no raw estimate": np.isnan(before) & ~np.isnan(after),
        "": np.isnan(before),
        "cannot be estimated": np.isnan(after),
        "changes sign": signs[0] * signs[1] < 0,
        "is no longer significant": (signs[0] != 0) & (signs[1] == 0),
        "becomes significant": (signs[0] == 0) & (signs[1] != 0),
        "leaves its 95% interval": np.abs(after - before) > reach[0],
    }
    table = {
        "raw": before,
        "released": after,
        "se": raw.errors,
        "overlap": (shared / reach[0] + shared / reach[1]) / 4,
        "released_se": released.errors,
        "change": np.select(list(changes.values()), list(changes), ""),
    }
    return pd.DataFrame(table)


def _describe_fit(side: str, found: Fit, kept: np.ndarray, unsettled: Sequence[str]) -> list[str]:
    notices = []
    if lost := np.count_nonzero(~kept):
        notices.append(
            f"The fit to {side} leaves out {lost:,} of {count_of(len(kept), 'row')}, for a cell "
            "that is blank or that the formula cannot use, as with the log of 0."
        )
    if found.separated:
        notices.append(
            f"In {side}, some terms predict the outcome of {count_of(found.separated, 'row')} "
            "without fail (perfect separation), and have no finite coefficient."
        )
    if unsettled:
        notices.append(
            f"From {side} there is no estimate of {list_names(unsettled, 4)}: a term has none if "
            "it has no rows, repeats other terms or separates the outcome."
        )
    return notices


def regress(
    formula: Formula,
    columns: Mapping[Hashable, PairedColumn],
    weights: Sequence[np.ndarray] | None,
    holders: Holders,
) -> Regression:
    """Fit the formula to both tables. A release that holds labels is not fitted.

    Rare levels have their terms, so the others are what the recipient would get, but are not shown.
    """
    outcome = formula.evaluate(formula.outcome, columns).column
    outcome, logistic, notices = _read_outcome(outcome, holders)
    factors = {code: formula.evaluate(code, columns) for term in formula.terms for code in term}
    used = [outcome, *(factor.column for factor in factors.values())]
    kept = [~np.any([np.isnan(each.cells[side]) for each in used], axis=0) for side in (0, 1)]
    labelled = any(each.labelled[1] for each in used)
    kept[1] &= not labelled
    if not holders.are_enough(np.flatnonzero(kept[0])):
        raise InputError(
            f"Under {holders.k} people of the raw table have every cell that the formula needs. "
            "Take out the columns that are mostly blank."
        )
    design = _Design(formula.terms, factors, kept, holders)
    names = design.names()
    fits = [no_fit(len(names))] * 2
    with Progress("Fitting the regressions") as progress:
        for side, rows in enumerate(kept):
            matrix = design.matrix(side)
            if side == 0:  # a term that rests on a few people gives their outcome away
                places = np.flatnonzero(rows)
                shown = [
                    name is not None and holders.are_enough(places[term != 0])
                    for name, term in zip(names, matrix.T, strict=True)
                ]
            scale = None if weights is None else weights[side][rows]
            fits[side] = fit(matrix, outcome.cells[side][rows], scale, logistic, progress)
            del matrix
    if np.isnan(fits[0].estimates[shown]).all():
        why = "predict the outcome without fail (perfect separation)"
        why = why if fits[0].separated else "repeat each other, or are too many for its rows"
        raise InputError(f"In the raw table, the formula's terms {why}. Take some out.")
    with np.errstate(all="ignore"):
        table = _side_by_side(*fits).set_axis(pd.Index(names, name="term"))[shown]
    if len(table) > 1 and "Intercept" in table.index:
        table.loc["Intercept", "change"] = ""  # nobody concludes anything from it
    if references := design.references():
        notices.append(f"Both fits have the same reference levels: {'; '.join(references)}.")
    if hidden := shown.count(False):
        notices.append(
            f"Fitted but not shown: {count_of(hidden, 'term')} for values that under {holders.k} "
            "people of the raw table hold."
        )
    if regrouped := design.regrouped():
        notices.append(
            f"The release has values of {list_names(regrouped)} that the raw table lacks. If it "
            "merges categories, merge them in the raw table too."
        )
    for side, name in enumerate(["raw", "released"][: 2 - labelled]):
        unsettled = list(table.index[table[name].isna()])
        notices += _describe_fit(SIDES[side], fits[side], kept[side], unsettled)
    rows_used = {"raw": int(kept[0].sum()), "released": int(kept[1].sum())}
    return Regression(table, "logistic" if logistic else "linear", rows_used, notices)
