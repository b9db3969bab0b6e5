"""Linear equations on bounded unknowns, and what follows from them one total at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOLERANCE = 1e-6
_MOST_ROUNDS = 60  # bounds can creep for ever; linear programmes finish the work


class Contradiction(Exception):
    """No table fits. ``equations`` are those that fail, or those among which the fault lies."""

    def __init__(self, equations: np.ndarray, *, together: bool = False) -> None:
        self.equations, self.together = equations, together


@dataclass(frozen=True)
class LinearSystem:
    """``matrix @ x == target`` with ``low <= x <= high``. Each coefficient is 1 or -1.

    ``equations`` and ``unknowns`` number the rows and columns as in the system it was cut from.
    """

    matrix: "csr_array"
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    whole: bool
    equations: np.ndarray
    unknowns: np.ndarray

    @cached_property
    def term_rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.target)), np.diff(self.matrix.indptr))

    @property
    def is_open(self) -> np.ndarray:
        return self.high - self.low > TOLERANCE

    def without_known(self) -> "LinearSystem":
        """Move what is known to the right-hand side, and drop the equations left empty."""
        is_open = self.is_open
        target = self.target - self.matrix @ np.where(is_open, 0, self.low)
        matrix = self.matrix[:, np.flatnonzero(is_open)]
        used = np.diff(matrix.indptr) > 0
        if (wrong := ~used & (abs(target) > 10 * TOLERANCE)).any():
            raise Contradiction(self.equations[wrong])
        return LinearSystem(
            matrix[np.flatnonzero(used)],
            target[used],
            self.low[is_open],
            self.high[is_open],
            self.whole,
            self.equations[used],
            self.unknowns[is_open],
        )

    def components(self) -> Iterator["LinearSystem"]:
        """Split into the systems that share no unknown. Unknowns in no equation are left out."""
        from scipy.sparse import block_array
        from scipy.sparse.csgraph import connected_components

        count = len(self.target)
        if not count:
            return
        graph = block_array([[None, abs(self.matrix)], [abs(self.matrix).T, None]], format="csr")
        part = connected_components(graph, directed=False)[1]
        order = np.argsort(part, kind="stable")
        for nodes in np.split(order, np.flatnonzero(np.diff(part[order])) + 1):
            rows, columns = nodes[nodes < count], nodes[nodes >= count] - count
            if len(rows):
                yield LinearSystem(
                    self.matrix[rows][:, columns],
                    self.target[rows],
                    self.low[columns],
                    self.high[columns],
                    self.whole,
                    self.equations[rows],
                    self.unknowns[columns],
                )


def _sum_of_others(terms: np.ndarray, rows: np.ndarray, infinity: float) -> np.ndarray:
    endless = np.isinf(terms)
    finite = np.where(endless, 0, terms)
    others = np.bincount(rows, finite)[rows] - finite
    return np.where(np.bincount(rows, endless)[rows] > endless, infinity, others)


def propagate(system: LinearSystem) -> LinearSystem:
    """Tighten each unknown by what the others in its equations leave for it.

    This is the shuttle algorithm of Buzzigoli and Giusti (1999). Its bounds hold, but may be loose.
    """
    rows, columns, plus = system.term_rows, system.matrix.indices, system.matrix.data > 0
    low, high, target = system.low.copy(), system.high.copy(), system.target[rows]
    for _ in range(_MOST_ROUNDS if len(rows) else 0):
        lows, highs = low[columns], high[columns]
        least = target - _sum_of_others(np.where(plus, highs, -lows), rows, np.inf)
        most = target - _sum_of_others(np.where(plus, lows, -highs), rows, -np.inf)
        least, most = np.where(plus, least, -most), np.where(plus, most, -least)
        if (wrong := (least > highs + 10 * TOLERANCE) | (most < lows - 10 * TOLERANCE)).any():
            raise Contradiction(system.equations[np.unique(rows[wrong])])
        raised, lowered = least > lows + TOLERANCE, most < highs - TOLERANCE
        if not (raised.any() or lowered.any()):
            break
        np.maximum.at(low, columns[raised], least[raised])
        np.minimum.at(high, columns[lowered], most[lowered])
        if (crossed := low > high + 10 * TOLERANCE).any():
            blamed = np.unique(rows[crossed[columns] & (raised | lowered)])
            raise Contradiction(system.equations[blamed], together=True)
        np.minimum(low, high, out=low)
    return replace(system, low=low, high=high)
