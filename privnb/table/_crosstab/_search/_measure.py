"""What the search is given: the reader's equations, and the doubt that must remain."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

NO_ONE = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class Measure:
    """The counts or the sums of a table, as changes that a reader could not rule out.

    A change ``d`` has ``equations @ d == 0`` and ``-fall <= d <= rise``, is 0 in the cells that are
    shown, and may have to be ``whole``. Its terms are the published cells, then terms that are
    never shown. Each equation after the first ``lines`` has its own slack among the last terms.
    By published cell, some change must reach ``must_fall`` and another ``must_rise``.
    ``insiders`` names whoever is alone in a cell, and so knows it.
    """

    equations: Any
    lines: int
    fall: np.ndarray
    rise: np.ndarray
    must_fall: np.ndarray
    must_rise: np.ndarray
    insiders: np.ndarray
    whole: bool

    @property
    def published(self) -> int:
        return len(self.insiders)


class Witness(NamedTuple):
    """A change that keeps every sum: the published cells that it moves, and by how much."""

    cells: np.ndarray
    moves: np.ndarray
