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
UNHIDING_WORK = 6e6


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

    def cut_planes(self) -> tuple[np.ndarray, float]:
        """Give the cheapest pattern that meets the cuts found so far, and a bound on any's cost."""
        from scipy.sparse import csr_array, vstack

        hidden, bound = self.primary.copy(), 0.0
        cuts: dict[bytes, csr_array] = {}
        while True:
            before = len(cuts)
            for protection, demand in self.unmet(hidden):
                cut = protection.cut(demand, hidden, self.primary)
                if cut is not None and cut @ hidden < 1 - 1e-6:
                    row = csr_array(cut[None])
                    cuts[row.indices.tobytes() + row.data.round(6).tobytes()] = row
                if self.meter.done > EXACT_WORK:
                    return hidden, bound
            if len(cuts) == before:
                return hidden, bound
            matrix = vstack(list(cuts.values()), format="csc")
            cells = np.flatnonzero(np.diff(matrix.indptr))
            cheapest = len(cells) and cover(matrix[:, cells], self.costs[cells], self.meter)
            if not cheapest:
                return hidden, bound
            hidden = self.primary.copy()
            hidden[cells], bound = cheapest

    def hide(self, hidden: np.ndarray) -> None:
        for protection, demand in self.unmet(hidden):
            protection.meet(demand, hidden, self.costs)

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
    hidden, bound = search.cut_planes()
    search.hide(hidden)

    def is_optimal() -> bool:
        return bool(((hidden & ~primary).sum() - 1) * costs.max() < bound - 1e-6)

    if not is_optimal():
        search.unhide(hidden)
    return Pattern(hidden, is_optimal(), [each.met for each in search.protections])
