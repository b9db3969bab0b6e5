"""Recoding in two steps: households into classes by their traits, then the people in each.

Were a trait blurred for one member only, a housemate's row would show it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from privnb._data._codes import group, group_representatives
from privnb._reporting._notices import count_of
from privnb.errors import Infeasible
from privnb.table._core._diversity import overall_distributions
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon._costs import Costs
from privnb.table._kanon._households._dwellings import by_household, count_households, one_key_each
from privnb.table._kanon._method import LocalSteps, Method, RecodingProblem
from privnb.table._kanon._recoding import RecodedColumn, Recoding
from privnb.table._kanon._typed._recode import variance_lost

Finish = Callable[[RecodingProblem, Recoding], Recoding]  # from labels to what is released


def _on_columns(problem: RecodingProblem, places: Sequence[int]) -> RecodingProblem:
    return replace(
        problem,
        keys=replace(problem.keys, qi=tuple(problem.keys.qi[at] for at in places)),
        given_trees=[problem.given_trees[at] for at in places],
        holders=[problem.holders[at] for at in places],
    )


def _unconstrained(problem: RecodingProblem) -> RecodingProblem:
    """For labelling some columns alone: what they show by themselves is no class of the release."""
    return replace(problem, guarantee=Guarantee(problem.guarantee.k))


def _join_failing(problem: RecodingProblem, parts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Join each class that fails to a neighbour in its part. Each part must pass as a whole."""
    while True:
        classes, count = group([parts, classes])
        failing = problem.guarantee.failures(problem.keys, classes, count, problem.overall)[1]
        first = np.diff(parts[group_representatives(classes, count)], prepend=-1) != 0
        needy = np.flatnonzero(failing)
        joined = np.zeros(count + 1, dtype=bool)
        joined[needy + first[needy]] = True
        joined = joined[:-1] & ~first
        if not joined.any():
            return classes
        classes = (np.cumsum(~joined) - 1)[classes]


def _estimate_by_part(column: RecodedColumn, parts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return column.estimate(np.bincount(parts, rows))


def _by_class(column: RecodedColumn, parts: np.ndarray) -> RecodedColumn:
    """A column that is labelled by part, as one labelled by class. ``parts`` is by class."""
    return replace(
        column,
        codes=column.codes[parts],
        penalties=column.penalties[parts],
        estimate=partial(_estimate_by_part, column, parts),
    )


def _together(shared: Sequence[int], traits: Recoding, own: Recoding | None) -> Recoding:
    """Put the labels of the households' classes beside those of the people's, which lie within."""
    if own is None:
        return traits
    classes = own.class_of_key
    kept = np.flatnonzero(classes >= 0)
    parts = traits.class_of_key[kept[group_representatives(classes[kept], classes.max() + 1)]]
    columns = list(own.columns)
    for place, column in zip(shared, traits.columns, strict=True):
        columns.insert(place, _by_class(column, parts))
    notices = (*traits.notices, *own.notices)
    return replace(own, columns=columns, notices=notices, refusal=traits.refusal or own.refusal)


class _TwoSteps:
    """``traits`` is the problem on the shared columns, and ``own`` that on the others."""

    def __init__(self, problem: RecodingProblem, shared: Sequence[int], finish: Finish) -> None:
        self.problem, self.shared, self.finish = problem, shared, finish
        self.traits = _unconstrained(_on_columns(problem, shared))
        self.own = _on_columns(problem, sorted({*range(len(problem.keys.qi))} - {*shared}))

    def passes(self, recoding: Recoding) -> bool:
        """Classes that read the same are one, which may fail by person though each passed."""
        kept = np.flatnonzero(recoding.class_of_key >= 0)
        classes, count = group([recoding.as_read()[0][kept]])
        keys, overall = self.problem.keys.take(kept), self.problem.overall
        return not self.problem.guarantee.failures(keys, classes, count, overall)[1].any()

    def finished(self, traits: Recoding, own: Recoding | None) -> Recoding:
        own = own and self.finish(_unconstrained(self.own), own)
        recoding = _together(self.shared, self.finish(self.traits, traits), own)
        if recoding.variance_lost is None:
            return recoding
        return replace(recoding, variance_lost=variance_lost(self.problem.keys, recoding))

    def labelled(self, steps: LocalSteps, parts: np.ndarray) -> tuple[Recoding, Recoding | None]:
        """Label the households' classes, ``parts``, and divide the people of each."""
        parts = _join_failing(self.problem, np.zeros_like(parts), parts)
        traits = steps.label(self.traits, parts)
        if not self.own.keys.qi:
            return traits, None
        searched = replace(self.own.keys, household=None)
        if not self.own.guarantee.reads_values:
            searched = replace(searched, sensitive=())
        classes = steps.divide(replace(self.own, keys=searched), parts)
        return traits, steps.label(self.own, _join_failing(self.problem, parts, classes))

    def locally(self, steps: LocalSteps) -> Recoding:
        """Larger classes of households leave more room to divide their people: try doubling."""
        problem, best, least = self.problem, None, np.inf
        households, into = one_key_each(self.traits.keys)
        whole, size = np.zeros(len(households), dtype=np.intp), problem.guarantee.k
        most = count_households(problem.keys)
        while True:
            last = 2 * size > most
            asked = replace(self.traits, keys=households, guarantee=Guarantee(size), overall=())
            parts = whole if last else steps.divide(asked, whole)
            parts = _join_failing(asked, whole, parts)  # blank ids may have been counted
            traits, own = self.labelled(steps, parts[into])
            loss = Costs(problem.keys, _together(self.shared, traits, own), problem.loss).loss
            if best is not None and loss >= least:
                return best
            if self.passes(recoding := self.finished(traits, own)) or last:
                best, least = recoding, loss
            if best is not None and (last or own is None):
                return best
            size *= 2

    def globally(self, method: Method) -> Recoding:
        """Whole columns are recoded, so housemates agree. Only the count of households can fail."""
        keys = self.problem.keys
        for counted in (replace(keys, household=None), by_household(keys)):
            overall = overall_distributions(counted, self.problem.guarantee.distance)
            recoding = method.recode(replace(self.problem, keys=counted, overall=overall))
            parts, count = group(recoding.columns[at].codes for at in self.shared)
            kept = np.flatnonzero(recoding.class_of_key >= 0)
            homes = by_household(keys).take(kept).sizes(parts[recoding.class_of_key[kept]], count)
            if homes.min() >= self.problem.guarantee.k:
                break
        example = group_representatives(parts, count)
        traits = Recoding(
            np.append(parts, -1)[recoding.class_of_key],
            [_by_part(recoding.columns[at], parts, example) for at in self.shared],
        )
        own = [column for at, column in enumerate(recoding.columns) if at not in self.shared]
        return self.finished(traits, replace(recoding, columns=own))


def _by_part(column: RecodedColumn, parts: np.ndarray, example: np.ndarray) -> RecodedColumn:
    """The reverse of ``_by_class``, for a column whose label is the same throughout each part."""
    return replace(
        column,
        codes=column.codes[example],
        penalties=column.penalties[example],
        estimate=lambda rows: column.estimate(np.bincount(example, rows, len(parts))),
    )


def recode_households(
    problem: RecodingProblem, method: Method, shared: Sequence[int], finish: Finish
) -> Recoding:
    """Recode so that housemates agree on the ``shared`` columns, whose labels k households have."""
    keys: KeyCounts = problem.keys
    k, households = problem.guarantee.k, count_households(keys)
    if households < k:
        raise Infeasible(
            f"k={k} needs {count_of(k, 'household')} with the same shared traits, but the whole "
            f"table has {households}. Use k={households} or less, or leave household= out."
        )
    holders = list(problem.holders)
    for place in shared:  # a value that one large family holds is rare
        holders[place] = ValueHolders(by_household(keys), keys.qi[place], k)
    steps = _TwoSteps(replace(problem, holders=holders), shared, finish)
    return steps.globally(method) if method.local is None else steps.locally(method.local)
