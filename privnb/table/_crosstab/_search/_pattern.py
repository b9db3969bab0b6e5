"""The fewest secondary cells: proven by cutting planes, or else found by hiding and unhiding.

See Fischetti and Salazar (2000), "Models and algorithms for optimizing cell suppression in tabular
data with linear constraints".
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from privnb.table._crosstab._search._cubes import CubeFinder
from privnb.table._crosstab._search._measure import Measure
from privnb.table._crosstab._search._programmes import WorkMeter, cover
from privnb.table._crosstab._search._protection import Demand, Protection

# In the units of `WorkMeter`.
EXACT_WORK = 6e6
UNHIDING_WORK = 4e6
_ROUNDS_BETWEEN_TRIES = 8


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

    def cut_planes(self) -> Iterator[tuple[np.ndarray, float]]:
        """Give the cheapest pattern that meets the cuts so far, with a bound on any's cost."""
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
                if self.meter.done > EXACT_WORK:
                    return
            if len(cuts) == before:
                return
            matrix = vstack(list(cuts.values()), format="csc")
            cells = np.flatnonzero(np.diff(matrix.indptr))
            if (cheapest := cover(matrix[:, cells], self.costs[cells], self.meter)) is None:
                return
            hidden = self.primary.copy()
            hidden[cells], bound = cheapest
            yield hidden, bound

    def is_optimal(self, hidden: np.ndarray, bound: float) -> bool:
        return bool(((hidden & ~self.primary).sum() - 1) * self.costs.max() < bound - 1e-6)

    def complete(self, start: np.ndarray, bound: float) -> np.ndarray:
        """A pattern that meets every demand, from one that may not."""
        hidden = start.copy()
        for protection, demand in self.unmet(hidden):
            protection.meet(demand, hidden, self.costs)
        if not self.is_optimal(hidden, bound):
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
    start, bound, found = primary, 0.0, []
    for rounds, (start, least) in enumerate(search.cut_planes(), 1):
        bound = max(bound, least)
        # The bound is often reached long before the cuts run out.
        if rounds % _ROUNDS_BETWEEN_TRIES == 0:
            found.append(search.complete(start, bound))
            if search.is_optimal(min(found, key=costs.dot), bound):
                break
    else:
        found.append(search.complete(start, bound))
    hidden = min(found, key=costs.dot)
    return Pattern(
        hidden, search.is_optimal(hidden, bound), [each.met for each in search.protections]
    )
