"""The quick witness: the corners of a rectangle or box, which rise and fall in turn."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from privnb.table._crosstab._search._measure import Measure, Witness


def _keeps_equations(measure: Measure, cube: Witness) -> bool:
    """A cube keeps its own table's sums, but perhaps not another's, or an inequality."""
    change = np.zeros(len(measure.fall))
    change[cube.cells] = np.sign(cube.moves)
    left = measure.equations @ change * abs(cube.moves[0])
    slack = measure.fall[len(change) - (len(left) - measure.lines) :]
    return not left[: measure.lines].any() and bool((left[measure.lines :] >= -slack).all())


class CubeFinder:
    def __init__(self, grids: Sequence[np.ndarray]) -> None:
        self._homes = {
            int(cell): (grid, place) for grid in grids for place, cell in np.ndenumerate(grid)
        }

    def cheapest(
        self, measure: Measure, cell: int, move: float, costs: np.ndarray
    ) -> Witness | None:
        """Try every opposite corner at once. A cell that may not move has an infinite cost."""
        grid, place = self._homes[cell]
        along, against = (measure.rise, measure.fall)[:: 1 if move > 0 else -1]
        room = np.stack([along[: len(costs)], against[: len(costs)]])
        priced = np.where(room >= abs(move), costs, np.inf)
        others: list[np.ndarray] = list(np.indices(grid.shape, sparse=True))
        # A part moves with its total, and against another part.
        turns = [
            (other < size - 1) & (own < size - 1)
            for other, own, size in zip(others, place, grid.shape, strict=True)
        ]
        total, corners = np.zeros(grid.shape), []
        for away in product([False, True], repeat=grid.ndim):
            cells = grid[tuple(o if a else p for a, o, p in zip(away, others, place, strict=True))]
            turned = sum(turn for a, turn in zip(away, turns, strict=True) if a) % 2
            total += priced[turned, cells]
            corners.append((cells, turned))
        for axis, own in enumerate(place):
            total[(slice(None),) * axis + (own,)] = np.inf
        best = np.unravel_index(total.argmin(), grid.shape)
        if total[best] == np.inf:
            return None
        cells, turned = np.array(
            [[np.broadcast_to(each, grid.shape)[best] for each in corner] for corner in corners]
        ).T
        cube = Witness(cells, move * (1 - 2 * turned))
        return cube if _keeps_equations(measure, cube) else None
