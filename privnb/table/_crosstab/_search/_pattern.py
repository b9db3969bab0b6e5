"""Few secondary cells: found by hiding and unhiding, then bettered by cutting planes.

See Fischetti and Salazar (2000), "Models and algorithms for optimizing cell suppression in tabular
data with linear constraints".
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from privnb.table._crosstab._search._cubes import CubeFinder
from privnb.table._crosstab._search._measure import Measure
from privnb.table._crosstab._search._programmes import WorkMeter, cover
from privnb.table._crosstab._search._protection import Demand, Protection

# In the units of `WorkMeter`.
EXACT_WORK = 2.5e6
UNHIDING_WORK = 4e6
_FEW_CELLS = 12
_NEAR_ENOUGH = 1.1  # times the fewest


class Pattern(NamedTuple):
    """The hidden cells, whether no fewer would do, and each measure with the demands it meets."""

    hidden: np.ndarray
    optimal: bool
    met: list[Measure]


class _PatternSearch:
    def __init__(
        self,
        measures: Sequence[Measure],
        grids: Sequence[np.ndarray],
        primary: np.ndarray,
        costs: np.ndarray,
        on_step: Callable[[], None],
    ) -> None:
        self.primary, self.costs, self.meter = primary, costs, WorkMeter(on_step)
        cubes = CubeFinder(grids)
        self.protections = [Protection(each, primary, cubes, self.meter) for each in measures]

    def unmet(self, hidden: np.ndarray) -> Iterator[tuple[Protection, Demand]]:
        for protection in self.protections:
            for cell in protection.cells:
                for demand in protection.unmet(cell, hidden):
                    yield protection, demand

    def cut_planes(self, is_spent: Callable[[], bool]) -> Iterator[tuple[np.ndarray, int]]:
        """Give the cheapest pattern that meets the cuts so far, and the fewest that any hides."""
        from scipy.sparse import csr_array, vstack

        hidden = self.primary.copy()
        cuts: dict[bytes, csr_array] = {}
        while True:
            before = len(cuts)
            for protection, demand in self.unmet(hidden):
                cut = protection.cut(demand, hidden, self.primary)
                if cut is not None and cut.any() and cut @ hidden < 1 - 1e-6:
                    row = csr_array(cut[None])
                    cuts[row.indices.tobytes() + row.data.round(6).tobytes()] = row
                if is_spent():
                    return
            if len(cuts) == before:
                return
            matrix = vstack(list(cuts.values()), format="csc")
            cells = np.flatnonzero(np.diff(matrix.indptr))
            if (cheapest := cover(matrix[:, cells], self.costs[cells], self.meter)) is None:
                return
            hidden = self.primary.copy()
            hidden[cells], bound = cheapest
            yield hidden, math.ceil(max(bound, 0) / self.costs.max() - 1e-6)

    def secondary(self, hidden: np.ndarray) -> int:
        return int((hidden & ~self.primary).sum())

    def complete(self, start: np.ndarray, fewest: int) -> np.ndarray:
        """A pattern that meets every demand, from one that may not."""
        hidden = start.copy()
        for protection, demand in self.unmet(hidden):
            protection.meet(demand, hidden, self.costs)
        if self.secondary(hidden) > fewest:
            self.unhide(hidden)
        return hidden

    def unhide(self, hidden: np.ndarray) -> None:
        """Show each secondary cell that can be spared, dearest first."""
        limit = self.meter.done + UNHIDING_WORK
        secondary = np.flatnonzero(hidden & ~self.primary)
        for cell in secondary[np.argsort(-self.costs[secondary], kind="stable")]:
            if self.meter.done > limit:
                return
            hidden[cell] = False
            hidden[cell] = any(self.unmet(hidden))


def choose_pattern(
    measures: Sequence[Measure],
    grids: Sequence[np.ndarray],
    primary: np.ndarray,
    costs: np.ndarray,
    on_step: Callable[[], None],
) -> Pattern:
    """Hide the ``primary`` cells, and others of little total cost, until every demand is met."""
    search = _PatternSearch(measures, grids, primary, costs, on_step)
    best, fewest = search.complete(primary, 0), 0
    spent = search.meter.done

    def is_spent() -> bool:
        # The first pattern is a few cells from the best, which matters less the more are hidden.
        share = min(_FEW_CELLS / search.secondary(best), 1) ** 2
        return search.meter.done - spent > share * (EXACT_WORK + 2 * spent)

    if search.secondary(best):
        for start, bound in search.cut_planes(is_spent):
            fewest = max(fewest, bound)
            best = min(best, search.complete(start, fewest), key=costs.dot)
            if search.secondary(best) <= _NEAR_ENOUGH * fewest:
                break
    return Pattern(
        best, search.secondary(best) <= fewest, [each.met for each in search.protections]
    )
