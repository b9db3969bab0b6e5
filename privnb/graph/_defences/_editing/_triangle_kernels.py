"""Compiled loops that list triangles and remove them."""

import math

import numpy as np

from privnb._jit import kernel


@kernel
def list_triangles(
    ends: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    numbers: np.ndarray,
    side_starts: np.ndarray,
    sides: np.ndarray,
) -> None:
    """Fill in the other two sides of each edge's triangles, from row ``side_starts[0]`` on."""
    filled = side_starts[0]
    for edge in range(len(ends)):
        left, right = starts[ends[edge, 0]], starts[ends[edge, 1]]
        while left < starts[ends[edge, 0] + 1] and right < starts[ends[edge, 1] + 1]:
            gap = neighbours[left] - neighbours[right]
            if gap == 0:
                sides[filled, 0], sides[filled, 1] = numbers[left], numbers[right]
                filled += 1
            left += gap <= 0
            right += gap >= 0
        side_starts[edge + 1] = filled


@kernel
def thin_triangles(
    side_starts: np.ndarray,
    sides: np.ndarray,
    present: np.ndarray,
    draws: np.ndarray,
    chance: float,
) -> None:
    """Anneal a graph with no triangles: put an edge back, and break those that it closes."""
    for edge in range(len(present)):
        if present[edge]:
            continue
        most = 1 + int(math.log(1 - draws[edge]) / math.log(chance))
        closed = 0
        for at in range(side_starts[edge], side_starts[edge + 1]):
            closed += present[sides[at, 0]] & present[sides[at, 1]]
            if closed > most:
                break
        if closed <= most:
            present[edge] = True
            for at in range(side_starts[edge], side_starts[edge + 1]):
                if present[sides[at, 0]] & present[sides[at, 1]]:
                    present[sides[at, int(draws[edge] * 1e9) & 1]] = False


@kernel
def improve_cut(
    starts: np.ndarray, neighbours: np.ndarray, side: np.ndarray, thresholds: np.ndarray
) -> None:
    """Anneal for one sweep towards a cut, with ``side`` 1 or -1, that most edges cross."""
    for node in range(len(side)):
        loss = 0
        for at in range(starts[node], starts[node + 1]):
            loss -= side[node] * side[neighbours[at]]
        if loss <= thresholds[node]:
            side[node] = -side[node]
