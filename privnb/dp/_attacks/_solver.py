"""The search for blocks that fit published tables, on CP-SAT.

There is one unknown for each possible record: how many people hold it. People have no order, so
no two solutions are the same block, and counts and means are linear.
"""

import math
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import import_extra
from privnb._reporting._progress import Progress
from privnb.dp._attacks._published import PublishedStatistic


class BlockSolver:
    """A block is an array with the number of people who hold each of the ``records``."""

    def __init__(
        self,
        records: pd.DataFrame,
        groups: Sequence[np.ndarray],
        people: int,
        seconds: float,
        progress: Progress,
    ) -> None:
        self._sat = import_extra("ortools.sat.python.cp_model", "reconstruct")
        self._model = self._sat.CpModel()
        self._records, self._people = records, people
        self._held = np.array([self._model.new_int_var(0, people, "") for _ in records.index])
        self._deadline = time.monotonic() + seconds
        self._progress = progress
        # The groups cut the records into a few parts. With a count and a total for each part, the
        # solver can reason as a person would, about subtotals, before it tries single records.
        self._part = np.unique(np.packbits(groups, axis=0), axis=1, return_inverse=True)[1].ravel()
        self._sizes = [self._model.new_int_var(0, people, "") for _ in range(self._part.max() + 1)]
        for part, size in enumerate(self._sizes):
            self._model.add(size == self._sat.LinearExpr.sum(list(self._held[self._part == part])))
        self._totals: dict[tuple[Hashable, int], Any] = {}

    def _among(self, members: np.ndarray) -> Any:
        whole = np.setdiff1d(self._part[members], self._part[~members])
        loose = self._held[members & ~np.isin(self._part, whole)]
        return self._sat.LinearExpr.sum([*(self._sizes[part] for part in whole), *loose])

    def _total(self, name: Hashable, part: int) -> Any:
        if (name, part) not in self._totals:
            inside, size = self._part == part, self._sizes[part]
            values = self._records[name].to_numpy()[inside].tolist()
            reach = max(map(abs, values)) * self._people
            total = self._totals[name, part] = self._model.new_int_var(-reach, reach, "")
            self._model.add(
                total == self._sat.LinearExpr.weighted_sum(list(self._held[inside]), values)
            )
            self._model.add(total >= min(values) * size)
            self._model.add(total <= max(values) * size)
        return self._totals[name, part]

    def limit(self, members: np.ndarray, least: int, most: int) -> None:
        self._model.add_linear_constraint(self._among(members), least, most)

    def publish(self, statistic: PublishedStatistic, count: int, rounding: Fraction) -> None:
        members = statistic.members
        self.limit(members, count, count)
        for name, mean in statistic.means.items():
            parts = np.unique(self._part[members])
            total = self._sat.LinearExpr.sum([self._total(name, part) for part in parts])
            self._model.add(total >= math.ceil((mean - rounding) * count))
            self._model.add(total <= math.floor((mean + rounding) * count))
        for name, median in statistic.medians.items():
            self._fix_median(members, self._records[name].to_numpy(), count, median)

    def _fix_median(
        self, members: np.ndarray, values: np.ndarray, count: int, median: Fraction
    ) -> None:
        half = count // 2
        self.limit(members & (values < float(median)), 0, half)
        self.limit(members & (values > float(median)), 0, half)
        if count % 2:
            return
        # The middle two are equally far from the median. Each is the least value plus the
        # number of values at which too few people have been passed.
        model, passed, short = self._model, 0, []
        for value in range(values.min(), values.max()):
            before, passed = passed, model.new_int_var(0, count, "")
            model.add(passed == before + self._among(members & (values == value)))
            for rank in (half, half + 1):
                short.append(model.new_bool_var(""))
                model.add(passed < rank).only_enforce_if(short[-1])
                model.add(passed >= rank).only_enforce_if(~short[-1])
        middle_sum = 2 * int(values.min()) + self._sat.LinearExpr.sum(short)
        model.add(middle_sum == int(2 * median) if (2 * median).denominator == 1 else False)

    def _solve(self, model: Any, most: int, share: float = 1.0) -> tuple[list[np.ndarray], bool]:
        """Up to ``most`` blocks in a share of the time left, and whether there are no others."""
        blocks: list[np.ndarray] = []
        places = [each.index for each in self._held]

        class Collector(self._sat.CpSolverSolutionCallback):  # type: ignore[name-defined]
            def on_solution_callback(self) -> None:
                blocks.append(np.array(list(self.response_proto.solution))[places])
                if len(blocks) >= most:
                    self.stop_search()

        solver = self._sat.CpSolver()
        solver.parameters.num_workers = 1
        # The linear relaxation helps to find one block of many people, and slows a listing down.
        solver.parameters.linearization_level = int(most == 1)
        solver.parameters.enumerate_all_solutions = most > 1
        solver.parameters.catch_sigint_signal = False
        solver.parameters.max_time_in_seconds = max(self._deadline - time.monotonic(), 0) * share
        # The solver hears no interrupt, so it runs on a thread while this one listens.
        with ThreadPoolExecutor(1) as pool:
            solving = pool.submit(solver.solve, model, Collector())
            try:
                while not wait([solving], timeout=0.1).done:
                    self._progress.advance()
            finally:
                while not wait([solving], timeout=0.01).done:
                    solver.stop_search()
        finished = solving.result() in (self._sat.OPTIMAL, self._sat.INFEASIBLE)
        return blocks[:most], finished and len(blocks) < most

    def blocks(self, most: int) -> tuple[list[np.ndarray], bool]:
        """Up to ``most`` blocks that fit, and whether it is proved that there are no others."""
        found, complete = self._solve(self._model, most + 1, share=0.5)
        if not found and not complete:
            found, complete = self._solve(self._model, 1)
        return found[:most], complete

    def prove_certain(self, blocks: Sequence[np.ndarray]) -> tuple[np.ndarray, bool]:
        """Prove which people are in every block that fits, and say whether all were decided.

        What the blocks found so far have in common is only a candidate. Each is put to the test
        by asking for a block without it.
        """
        candidates = np.minimum.reduce(blocks)
        proved, decided = np.zeros_like(candidates), True
        for record in np.flatnonzero(candidates):
            while candidates[record] > proved[record]:
                model = self._model.clone()
                held = model.get_int_var_from_proto_index(self._held[record].index)
                model.add(held < int(candidates[record]))
                others, none = self._solve(model, 1)
                if others:
                    candidates = np.minimum(candidates, others[0])
                elif none:
                    proved[record] = candidates[record]
                else:
                    candidates[record], decided = 0, False
        return proved, decided
