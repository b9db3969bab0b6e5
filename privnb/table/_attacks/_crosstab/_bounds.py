"""The least and the most that each unknown can be, in whole numbers where they are counts."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._attacks._crosstab._propagation import (
    TOLERANCE,
    Contradiction,
    LinearSystem,
    propagate,
)

_SEARCH_SECONDS = 5.0  # HiGHS hears no interrupt
_ALL_SEARCHES_SECONDS = 60.0
_MANY, _FEW, _MOST_MISSES = 100, 2, 3
_PRIMAL_SIMPLEX, _DUAL_SIMPLEX = 4, 1


@dataclass(frozen=True)
class CellBounds:
    """Some table reaches each bound. Where ``unsettled``, a wider one was not ruled out."""

    low: np.ndarray
    high: np.ndarray
    unsettled: np.ndarray
    proved: np.ndarray  # rows of lows and highs that no table goes beyond
    fractional: bool  # no whole table was found in time, so the bounds may be too wide

    @property
    def pinned(self) -> np.ndarray:
        return (self.high - self.low <= 10 * TOLERANCE) & ~self.unsettled


def _load(system: LinearSystem, **options: Any) -> Any:
    import highspy

    highs, matrix = highspy.Highs(), system.matrix
    for name, value in {"output_flag": False, **options}.items():
        highs.setOptionValue(name, value)
    highs.addVars(len(system.low), system.low, system.high)
    terms = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data
    highs.addRows(len(system.target), system.target, system.target, matrix.nnz, *terms)
    return highs


def _least_whole_point(system: LinearSystem, cost: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """The cheapest whole point found in time, and whether the search was finished."""
    highs = _load(system, mip_rel_gap=0.0, time_limit=_SEARCH_SECONDS)
    every = np.arange(len(cost), dtype=np.int32)
    highs.changeColsCost(len(cost), every, cost)
    highs.changeColsIntegrality(len(cost), every, np.ones(len(cost), np.uint8))
    highs.run()
    solution = highs.getSolution()
    point = np.array(solution.col_value) if solution.value_valid else None
    return point, highs.getModelStatus().name in ("kOptimal", "kInfeasible")


class Relaxation:
    """A linear programme that starts from its last answer, which is tens of times quicker."""

    def __init__(self, system: LinearSystem) -> None:
        self._system, self._highs = system, _load(system, presolve="off")
        self._aims: list[int] = []
        columns = system.matrix.tocsc()
        self._lines = [rows.tolist() for rows in np.split(columns.indices, columns.indptr[1:-1])]

    def _run(self, strategy: int) -> np.ndarray | None:
        self._highs.setOptionValue("simplex_strategy", strategy)
        self._highs.run()
        if self._highs.getModelStatus().name != "kOptimal":
            return None
        return np.array(self._highs.getSolution().col_value)

    def any_point(self) -> np.ndarray | None:
        return self._run(_DUAL_SIMPLEX)

    def allows(self, unknown: int, value: float) -> bool:
        self._highs.changeColBounds(unknown, value, value)
        point = self.any_point()
        self._highs.changeColBounds(unknown, self._system.low[unknown], self._system.high[unknown])
        return point is not None

    def furthest(self, unknowns: list[int], direction: int) -> np.ndarray | None:
        """A point at which their sum is greatest (1) or least (-1); None if it has no end."""
        for unknown, cost in (
            dict.fromkeys(self._aims, 0) | dict.fromkeys(unknowns, -direction)
        ).items():
            self._highs.changeColCost(unknown, cost)
        self._aims = unknowns
        point = self._run(_PRIMAL_SIMPLEX)
        if point is None and self._highs.getModelStatus().name != "kUnbounded":
            self._highs.clearSolver()
            point = self._run(_DUAL_SIMPLEX)
            if point is None and "Unbounded" not in self._highs.getModelStatus().name:
                raise InputError(
                    "The solver failed on this table, whose numbers may differ too much in size. "
                    "Attack a part of it."
                )
        return point

    def apart(self, unknowns: np.ndarray) -> list[int]:
        """Choose unknowns that share no equation, and so seldom compete."""
        chosen: list[int] = []
        taken: set[int] = set()
        for unknown in unknowns.tolist():
            if taken.isdisjoint(self._lines[unknown]):
                chosen.append(unknown)
                taken.update(self._lines[unknown])
        return chosen

    def round_off(self, point: np.ndarray, held: dict[int, float]) -> np.ndarray | None:
        """Look for a whole point nearby: round some fractions, solve again, and so on."""
        system, touched = self._system, set(held)

        def solve_with(values: dict[int, float]) -> np.ndarray | None:
            touched.update(values)
            for unknown, value in values.items():
                self._highs.changeColBounds(unknown, value, value)
            return self._run(_DUAL_SIMPLEX)

        def release(unknowns: Iterable[int]) -> None:
            for unknown in unknowns:
                self._highs.changeColBounds(unknown, system.low[unknown], system.high[unknown])

        found = solve_with(held) if held else point
        while found is not None and not _is_whole(found):
            last, near = found, found.round()
            gap = abs(last - near)
            batch = self.apart(np.argsort(gap, kind="stable")[(gap <= TOLERANCE).sum() :])
            if len(batch) > 1:
                if (found := solve_with({each: near[each] for each in batch})) is not None:
                    continue
                release(batch)
            first = batch[0]
            for value in (near[first], near[first] + np.sign(last[first] - near[first])):
                if (found := solve_with({first: value})) is not None:
                    break
        release(touched)
        return found


def _is_whole(point: np.ndarray) -> bool:
    return bool(abs(point - point.round()).max() <= TOLERANCE)


class _Search:
    """Bounds from outside by proof, and from inside by the tables found, until the two meet.

    Row 0 of ``proved`` and ``reached`` has the lower bounds negated, and row 1 the upper.
    """

    def __init__(self, system: LinearSystem, *, widths: bool) -> None:
        self.system, self.relaxation, self._widths = system, Relaxation(system), widths
        self.proved = np.array([-system.low, system.high])
        self.reached = np.full_like(self.proved, -np.inf)
        point = self.relaxation.any_point()
        if point is not None and not self._keep(point):
            fractions, point = point, self.relaxation.round_off(point, {})
            if point is None:
                point, finished = _least_whole_point(system, np.zeros(len(system.low)))
                if point is None and not finished:
                    self.system, point = replace(system, whole=False), fractions
        if point is None:
            raise Contradiction(system.equations, together=True)
        self._keep(point)

    def _keep(self, point: np.ndarray | None) -> bool:
        if point is None or (self.system.whole and not _is_whole(point)):
            return False
        point = point.round() if self.system.whole else point
        np.maximum(self.reached, [-point, point], out=self.reached)
        return True

    def is_open(self, side: int, unknowns: Any) -> Any:
        """Whether a bound of an unknown, or of each of several, is still to be found."""
        short = self.reached[side, unknowns] < self.proved[side, unknowns] - TOLERANCE
        return short & (self._widths or self.reached[:, unknowns].sum(axis=0) <= 10 * TOLERANCE)

    def push_together(self, side: int, unknowns: np.ndarray, progress: Progress) -> np.ndarray:
        """Push many unknowns at once, while that settles several. Return those left open."""
        rng, misses = np.random.default_rng(0), 0
        while len(unknowns) > _MANY and misses < _MOST_MISSES:
            waiting = rng.permutation(unknowns[np.isfinite(self.proved[side, unknowns])])
            batch = self.relaxation.apart(waiting) if self._widths else waiting[::2].tolist()
            self._keep(self.relaxation.furthest(batch, 2 * side - 1))
            is_open = self.is_open(side, unknowns)
            settled, unknowns = (~is_open).sum(), unknowns[is_open]
            misses = 0 if settled > _FEW else misses + 1
            progress.advance(settled)
        return unknowns

    def relax(self, side: int, unknown: int) -> None:
        direction = 2 * side - 1
        point = self.relaxation.furthest([unknown], direction)
        if point is None:
            self.reached[side, unknown] = np.inf
            return
        best = direction * point[unknown]
        self.proved[side, unknown] = np.floor(best + TOLERANCE) if self.system.whole else best
        if not self._keep(point) and self.is_open(side, unknown):
            held = {unknown: direction * self.proved[side, unknown]}
            self._keep(self.relaxation.round_off(point, held))

    def branch(self, side: int, unknown: int) -> None:
        cost = np.zeros(len(self.system.low))
        cost[unknown] = 1 - 2 * side
        point, finished = _least_whole_point(self.system, cost)
        if self._keep(point) and finished:
            self.proved[side, unknown] = self.reached[side, unknown]


def find_bounds(system: LinearSystem, wanted: np.ndarray, *, widths: bool = True) -> CellBounds:
    """Bound the unknowns that ``wanted`` marks, or raise `Contradiction` if no table fits.

    The others get bounds that hold but may be loose. Without ``widths``, the search leaves an
    unknown once it has had two values, which is enough for ``pinned``.

    See Fischetti and Salazar (2001), "Solving
    the cell suppression problem on tabular data with linear constraints".
    """
    low, high, unsettled = system.low.copy(), system.high.copy(), np.zeros(len(wanted), bool)
    tightened = propagate(system.without_known())
    low[tightened.unknowns], high[tightened.unknowns] = tightened.low, tightened.high
    rest, proved = tightened.without_known(), np.array([low, high])
    spent, fractional = 0.0, False
    with Progress("Working back hidden cells", 2 * wanted[rest.unknowns].sum()) as progress:
        for part in rest.components():
            search = _Search(part, widths=widths)
            places = np.flatnonzero(wanted[part.unknowns])
            aims = []
            for side in (1, 0):
                waiting = places[search.is_open(side, places)]
                progress.advance(len(places) - len(waiting))
                for unknown in search.push_together(side, waiting, progress).tolist():
                    aims.append((side, unknown))
                    if search.is_open(side, unknown):
                        search.relax(side, unknown)
                    progress.advance()
            for aim in aims:
                if search.is_open(*aim) and spent < _ALL_SEARCHES_SECONDS:
                    started = time.monotonic()
                    search.branch(*aim)
                    spent += time.monotonic() - started
                    progress.advance(0)
                unsettled[part.unknowns[aim[1]]] |= search.is_open(*aim)
            cells = part.unknowns[places]
            low[cells], high[cells] = 0 - search.reached[0, places], search.reached[1, places]
            if part.whole and not search.system.whole:
                fractional = True
                low[cells] = abs(np.ceil(low[cells] - TOLERANCE))
                high[cells] = np.floor(high[cells] + TOLERANCE)
            proved[:, cells] = 0 - search.proved[0, places], search.proved[1, places]
    return CellBounds(low, high, unsettled, np.where(unsettled, proved, [low, high]), fractional)
