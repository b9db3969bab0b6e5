"""The linear programmes of the search, with a count of their work in place of a clock."""

from collections.abc import Callable
from typing import Any

import numpy as np

from privnb.table._crosstab._search._measure import Measure, Witness

_TINY = 1e-7
_WIDEST = 1e6  # times the move: more room than that only costs the solver its precision
_MOST_ROUNDINGS = 30
_WARM_OPTIONS = {"presolve": "off", "simplex_dual_edge_weight_strategy": 1}
# Many small problems are solved, on which these refinements cost more than they save.
_COVER_OPTIONS = {
    "mip_max_nodes": 200,
    "mip_pscost_minreliable": 0,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_root_reduced_cost": False,
}


class WorkMeter:
    """Counts about a unit for each microsecond, but alike on every machine and in every run."""

    def __init__(self, on_step: Callable[[], None]) -> None:
        self.done = 0.0
        self._on_step = on_step

    def charge(self, work: float) -> None:
        self.done += work
        self._on_step()


def _load(matrix: Any, least: float, most: float, options: dict[str, Any]) -> Any:
    """scipy's calls to HiGHS neither start warm nor count their steps."""
    import highspy

    highs, (rows, columns), matrix = highspy.Highs(), matrix.shape, matrix.tocsr()
    for name, value in {"output_flag": False, **options}.items():
        highs.setOptionValue(name, value)
    highs.addVars(columns, np.zeros(columns), np.zeros(columns))
    terms = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data
    highs.addRows(rows, np.full(rows, least, float), np.full(rows, most, float), matrix.nnz, *terms)
    return highs


class _WarmProgramme:
    """``matrix @ x == 0``, solved from its last answer."""

    def __init__(self, matrix: Any, meter: WorkMeter) -> None:
        self._highs, self._meter = _load(matrix, 0, 0, _WARM_OPTIONS), meter
        self._size, columns = sum(matrix.shape), matrix.shape[1]
        self._costs, self._bounds = np.zeros(columns), np.zeros((2, columns))

    def solve(self, costs: np.ndarray, bounds: np.ndarray) -> Any:
        """The least-cost solution, or None."""
        at = np.flatnonzero(costs != self._costs).astype(np.int32)
        if len(at):
            self._highs.changeColsCost(len(at), at, costs[at])
        at = np.flatnonzero((bounds != self._bounds).any(axis=0)).astype(np.int32)
        if len(at):
            self._highs.changeColsBounds(len(at), at, bounds[0, at], bounds[1, at])
        self._costs, self._bounds = costs, bounds.copy()
        self._highs.run()
        steps = max(self._highs.getInfo().simplex_iteration_count, 0)
        self._meter.charge(300 + self._size * (0.4 + steps / 100) + 5 * steps)
        is_solved = self._highs.getModelStatus().name == "kOptimal"
        return self._highs.getSolution() if is_solved else None


class Programmes:
    """The two questions asked of one measure: the cheapest witness, and why there is none."""

    def __init__(self, measure: Measure, meter: WorkMeter) -> None:
        from scipy.sparse import hstack

        self._measure = measure
        self._terms = np.flatnonzero((measure.fall > 0) | (measure.rise > 0))
        self._cells = self._terms[self._terms < measure.published]
        self._room = np.stack([measure.rise, measure.fall])[:, self._terms]
        equations = measure.equations[:, self._terms].tocsr()
        equations = equations[np.flatnonzero(np.diff(equations.indptr))]
        rises_and_falls = hstack([equations, -equations], format="csr")
        self._cheapest = _WarmProgramme(rises_and_falls, meter)
        self._furthest = _WarmProgramme(equations, meter)

    def _by_term(self, by_cell: np.ndarray, rest: float) -> np.ndarray:
        return np.append(by_cell[self._cells], np.full(len(self._terms) - len(self._cells), rest))

    def _in_whole_numbers(self, costs: np.ndarray, bounds: np.ndarray) -> np.ndarray | None:
        """Half a person is no witness. Round one fraction, solve again, and so on."""
        solved = self._cheapest.solve(costs, bounds)
        for _ in range(_MOST_ROUNDINGS):
            if solved is None:
                break
            found = np.array(solved.col_value)
            gaps = np.abs(found - found.round())
            if gaps.max() < _TINY:
                return np.asarray(found.round())
            term = int(np.where(gaps < _TINY, 1, -found % 1).argmin())
            least, bounds[0, term] = bounds[0, term], np.ceil(found[term])
            if (solved := self._cheapest.solve(costs, bounds)) is None:
                bounds[:, term] = least, np.floor(found[term])
                solved = self._cheapest.solve(costs, bounds)
        return None

    def cheapest(
        self, cell: int, move: float, costs: np.ndarray, free: np.ndarray
    ) -> Witness | None:
        """The change to ``free`` cells that costs least, at ``costs`` for each unit moved."""
        whole, own = self._measure.whole, np.searchsorted(self._terms, cell)
        if self._room[int(move < 0), own] < abs(move):
            return None
        unit = 1.0 if whole else abs(move)
        most = np.minimum(self._room / unit, _WIDEST) * self._by_term(free, 1)
        least = np.zeros_like(most)
        least[:, own] = most[:, own] = max(move, 0) / unit, max(-move, 0) / unit
        prices = np.tile(self._by_term(costs, costs.min() / 8), 2)
        bounds = np.stack([least.ravel(), most.ravel()])
        if whole:
            found = self._in_whole_numbers(prices, bounds)
        else:
            solved = self._cheapest.solve(prices, bounds)
            found = solved and np.clip(solved.col_value, *bounds)
        if found is None:
            return None
        moves = np.subtract(*found.reshape(2, -1))[: len(self._cells)]
        moved = np.abs(moves) > _TINY / 100
        return Witness(self._cells[moved], moves[moved] * unit)

    def furthest(self, cell: int, move: float, free: np.ndarray) -> tuple[float, np.ndarray]:
        """The share of ``move`` that the ``free`` cells allow, and the most that each cell gives.

        The second comes from the reader's duals, and holds whichever cells are free.
        """
        own, gains = np.searchsorted(self._terms, cell), np.zeros(len(free))
        rise, fall = np.minimum(self._room / abs(move), _WIDEST)
        costs = np.zeros(len(rise))
        costs[own] = -np.sign(move)
        bounds = np.stack([-fall, rise]) * self._by_term(free, 1)
        bounds[:, own] = bounds[:, own].clip(-1, 1)
        if (solved := self._furthest.solve(costs, bounds)) is None:
            return 1.0, gains
        duals = np.array(solved.col_dual)
        room = np.where(duals < -_TINY, rise, np.where(duals > _TINY, fall, 0))
        gains[self._cells] = (np.abs(duals) * room)[: len(self._cells)]
        return solved.col_value[own] * np.sign(move), gains


def cover(cuts: Any, costs: np.ndarray, meter: WorkMeter) -> tuple[np.ndarray, float] | None:
    """The cheapest cells with ``cuts @ chosen >= 1``, and a lower bound on their cost."""
    count = len(costs)
    highs = _load(cuts, 1 - _TINY, np.inf, _COVER_OPTIONS)
    every = np.arange(count, dtype=np.int32)
    highs.changeColsBounds(count, every, np.zeros(count), np.ones(count))
    highs.changeColsCost(count, every, costs)
    highs.changeColsIntegrality(count, every, np.ones(count, np.uint8))
    highs.run()
    solved, info = highs.getSolution(), highs.getInfo()
    steps = max(info.simplex_iteration_count, 0)
    meter.charge(10_000 + cuts.nnz * (4 + steps / 100) + 150 * steps)
    return (np.array(solved.col_value) > 0.5, info.mip_dual_bound) if solved.value_valid else None
