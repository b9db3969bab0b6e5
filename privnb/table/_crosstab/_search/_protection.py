"""Keeping one measure's primary cells in doubt, by a witness for each thing that must be."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from privnb.table._crosstab._search._cubes import CubeFinder
from privnb.table._crosstab._search._measure import NO_ONE, Measure, Witness
from privnb.table._crosstab._search._programmes import Programmes, WorkMeter

_SLACK = 1 - 1e-9
_CUBE_WORK = 250
_HIDDEN_COST = 0.002  # against 1 for a cell that is still shown


class Demand(NamedTuple):
    """``cell`` must be able to make one of the ``moves``, while the insider's cells stand still."""

    cell: int
    moves: tuple[float, ...]
    insider: int = NO_ONE


class Protection:
    """Witnesses are kept, since one that fits a pattern of hidden cells often fits the next."""

    def __init__(
        self, measure: Measure, primary: np.ndarray, cubes: CubeFinder, meter: WorkMeter
    ) -> None:
        self.measure, self._cubes, self._meter = measure, cubes, meter
        self._programmes = Programmes(measure, meter)
        self._guarded = (measure.must_fall > 0) | (measure.must_rise > 0)
        self.cells: list[int] = np.flatnonzero(self._guarded).tolist()
        # Best are witnesses that need no secondary cell, and that no insider can rule out.
        self._preference = _HIDDEN_COST * (1 + 2 * ~primary + 2 * (measure.insiders != NO_ONE))
        self._witnesses: dict[int, list[tuple[float, np.ndarray]]] = defaultdict(list)
        self._relied_on: dict[int, np.ndarray] = {}
        self._attainable: dict[Demand, Demand] = {}
        self.met = replace(
            measure, must_fall=measure.must_fall.copy(), must_rise=measure.must_rise.copy()
        )

    def _free(self, demand: Demand, hidden: np.ndarray) -> np.ndarray:
        if demand.insider == NO_ONE:
            return hidden
        return np.asarray(hidden & (self.measure.insiders != demand.insider))

    def _keep(self, witness: Witness) -> np.ndarray:
        guarded = self._guarded[witness.cells]
        for cell, move in zip(witness.cells[guarded], witness.moves[guarded], strict=True):
            self._witnesses[int(cell)].append((move, witness.cells))
        return witness.cells

    def _recall(self, demand: Demand, free: np.ndarray) -> np.ndarray | None:
        for made, cells in self._witnesses[demand.cell]:
            if any(made / move >= _SLACK for move in demand.moves) and free[cells].all():
                return cells
        return None

    def _solve(self, demand: Demand, costs: np.ndarray, free: np.ndarray) -> np.ndarray | None:
        for move in demand.moves:
            if witness := self._programmes.cheapest(demand.cell, move, costs, free):
                return self._keep(witness)
        return None

    def _find(self, demand: Demand, hidden: np.ndarray) -> np.ndarray | None:
        free = self._free(demand, hidden)
        if (found := self._recall(demand, free)) is not None:
            return found
        costs = np.where(free, self._preference, np.inf)
        for move in demand.moves:
            self._meter.charge(_CUBE_WORK + len(free) / 10)
            if witness := self._cubes.cheapest(self.measure, demand.cell, move, costs):
                return self._keep(witness)
        return self._solve(demand, self._preference, free)

    def _within_reach(self, demand: Demand) -> Demand:
        """As much of the demand as hiding every cell would meet. Zeros may leave less than all."""
        if demand not in self._attainable:
            everything, reach = np.ones(self.measure.published, bool), demand
            while reach.moves and self._find(reach, everything) is None:
                move = reach.moves[0]
                if demand.insider != NO_ONE:
                    move = 0
                elif self.measure.whole:
                    move -= np.sign(move)
                else:
                    share = self._programmes.furthest(demand.cell, move, everything)
                    move *= min(share[0], 1) * 0.999 if reach is demand and share[0] > 1e-6 else 0
                reach = reach._replace(moves=(move,) if move else ())
            if demand.insider == NO_ONE:
                needed = self.met.must_rise if demand.moves[0] > 0 else self.met.must_fall
                needed[demand.cell] = abs(sum(reach.moves))
            self._attainable[demand] = reach
        return self._attainable[demand]

    def unmet(self, cell: int, hidden: np.ndarray) -> Iterator[Demand]:
        """The cell's demands that have no witness. The caller may hide more between two."""
        if cell in self._relied_on and hidden[self._relied_on[cell]].all():
            return
        measure, used, is_met = self.measure, [np.array([cell])], True
        moves = tuple(m for m in (measure.must_rise[cell], -measure.must_fall[cell]) if m)
        demands = [Demand(cell, (move,)) for move in moves]
        seen = {NO_ONE, int(measure.insiders[cell])}
        for asked in demands:
            demand = self._attainable.get(asked, asked)
            found = self._find(demand, hidden) if demand.moves else None
            if found is None:
                if not (reach := self._within_reach(asked)).moves:
                    continue
                found = None if reach == demand else self._find(reach, hidden)
                if found is None:
                    yield reach
                    found = self._recall(reach, self._free(reach, hidden))
            if found is None:
                is_met = False
                continue
            if len(used) == 1:
                # Only those who are alone in a cell of this witness can rule it out.
                insiders = dict.fromkeys(measure.insiders[np.sort(found)].tolist())
                steps = tuple(np.sign(moves)) if measure.whole else moves
                demands += [Demand(cell, steps, each) for each in insiders if each not in seen]
            used.append(found)
        if is_met:
            self._relied_on[cell] = np.concatenate(used)

    def meet(self, demand: Demand, hidden: np.ndarray, costs: np.ndarray) -> None:
        """Hide the cells of a cheap witness."""
        free = self._free(demand, np.ones(len(hidden), bool))
        prices = np.where(hidden, self._preference, costs)
        found = self._solve(demand, prices, free)
        hidden[self._recall(demand, free) if found is None else found] = True

    def cut(self, demand: Demand, hidden: np.ndarray, primary: np.ndarray) -> np.ndarray | None:
        """Weights by cell: any pattern that meets the demand has secondary cells that weigh 1.

        There are none if only the need for whole numbers fails it.
        """
        free, weights = self._free(demand, hidden), np.zeros(len(hidden))
        secondary = self._free(demand, ~primary)
        for move in demand.moves:
            share, gains = self._programmes.furthest(demand.cell, move, free)
            if share > 1 - 1e-6:
                return None
            lacking = 1 - share + gains[free & secondary].sum()
            weights = np.maximum(weights, np.where(secondary, gains, 0) / lacking)
        return np.asarray(weights.clip(0, 1))
