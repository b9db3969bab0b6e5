"""Fit one formula to both tables, with the same terms, and set the coefficients side by side."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privnb._data._formula import Formula
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._compare._columns import Holders, PairedColumn, as_category
from privnb.table._compare._design import Design
from privnb.table._compare._fitting import Fit, Sample, find_redundant, fit, no_fit
from privnb.table._compare._terms import evaluate

SIDES = ("the raw table", "the release")
_LEAST_SHIFT = 0.5  # of a t statistic: p = 0.04 and p = 0.06 are one conclusion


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


def _side_by_side(raw: Fit, released: Fit) -> pd.DataFrame:
    from scipy.special import stdtrit

    before, after = raw.estimates, released.estimates
    reach = [stdtrit(min(each.freedom, 1e12), 0.975) * each.errors for each in (raw, released)]
    low = np.maximum(before - reach[0], after - reach[1])
    shared = np.maximum(np.minimum(before + reach[0], after + reach[1]) - low, 0)
    signs = [
        np.sign(at) * (np.abs(at) > far) for at, far in zip((before, after), reach, strict=True)
    ]
    shifted = np.abs(before / raw.errors - after / released.errors) > _LEAST_SHIFT
    changes = {
        "has no raw estimate": np.isnan(before) & ~np.isnan(after),
        "": np.isnan(before),
        "cannot be estimated": np.isnan(after),
        "changes sign": signs[0] * signs[1] < 0,
        "is no longer significant": (signs[0] != 0) & (signs[1] == 0) & shifted,
        "becomes significant": (signs[0] == 0) & (signs[1] != 0) & shifted,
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
    samples: Sequence[Sample],
    holders: Holders,
) -> Regression:
    """Fit the formula to both tables. A release that holds labels is not fitted.

    Rare levels have their terms, so the others are what the recipient would get, but are not shown.
    """
    outcome = evaluate(formula, formula.outcome, columns).column
    outcome, logistic, notices = _read_outcome(outcome, holders)
    factors = {code: evaluate(formula, code, columns) for code in formula.factors}
    used = [outcome, *(factor.column for factor in factors.values())]
    kept = [~np.any([np.isnan(each.cells[side]) for each in used], axis=0) for side in (0, 1)]
    labelled = any(each.labelled[1] for each in used)
    kept[1] &= not labelled
    if not holders.are_enough(np.flatnonzero(kept[0])):
        raise InputError(
            f"Under {holders.k} people of the raw table have every cell that the formula needs. "
            "Take out the columns that are mostly blank."
        )
    design = Design(formula.terms, factors, kept, holders)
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
                redundant = find_redundant(matrix)
            matrix[:, redundant] = 0
            sample = samples[side].take(rows)
            fits[side] = fit(matrix, outcome.cells[side][rows], sample, logistic, progress)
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
    repeats = [name for name, out in zip(names, redundant & shown, strict=True) if out]
    if repeats:
        notices.append(f"Left out of both fits, as other terms imply them: {list_names(repeats)}.")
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
        unsettled = [term for term in table.index[table[name].isna()] if term not in repeats]
        notices += _describe_fit(SIDES[side], fits[side], kept[side], unsettled)
    rows_used = {"raw": int(kept[0].sum()), "released": int(kept[1].sum())}
    return Regression(table, "logistic" if logistic else "linear", rows_used, notices)
