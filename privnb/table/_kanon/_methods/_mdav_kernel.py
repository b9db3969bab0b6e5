"""MDAV's rounds, compiled. Points that have a group are swapped past the end of the live ones."""

import numpy as np

from privnb._jit import kernel


@kernel
def _measure(points: np.ndarray, live: int, origin: np.ndarray, distances: np.ndarray) -> None:
    for i in range(live):
        distances[i] = 0.0
    for c in range(len(points)):
        line, at = points[c], origin[c]
        for i in range(live):
            distances[i] += (line[i] - at) ** 2


@kernel
def _extreme(distances: np.ndarray, live: int, sign: float) -> int:
    """The farthest live point, or with a negative sign the nearest."""
    found, record = 0, sign * distances[0]
    for i in range(1, live):
        if sign * distances[i] > record:
            found, record = i, sign * distances[i]
    return found


@kernel
def group_points(
    points: np.ndarray, rows: np.ndarray, person: np.ndarray, k: int, groups: np.ndarray
) -> None:
    """Number each point's group in ``groups``. ``points`` is columns by points, and is used up.

    A point stands for ``rows`` people or, if ``person`` is not empty, for that one. The last group
    may then hold too few.
    """
    width, live = points.shape
    point_at, distances = np.arange(live), np.empty(live)
    seen_in = np.full(live, -1)
    sums, origin = np.zeros(width), np.empty(width)
    left = number = 0
    for i in range(live):
        left += rows[i]
        for c in range(width):
            sums[c] += points[c, i] * rows[i]
    second_of_pair = False
    while left >= 2 * k:
        if not second_of_pair:
            for c in range(width):
                origin[c] = sums[c] / left
            _measure(points, live, origin, distances)
        second_of_pair = not second_of_pair and left >= 3 * k
        farthest = _extreme(distances, live, 1.0)
        for c in range(width):
            origin[c] = points[c, farthest]
        _measure(points, live, origin, distances)
        people = 0
        while people < k and live:
            nearest = _extreme(distances, live, -1.0)
            point = point_at[nearest]
            groups[point] = number
            if len(person) == 0:
                people += rows[point]
            elif seen_in[person[point]] != number:
                seen_in[person[point]] = number
                people += 1
            left, live = left - rows[point], live - 1
            point_at[nearest], distances[nearest] = point_at[live], distances[live]
            for c in range(width):
                sums[c] -= points[c, nearest] * rows[point]
                points[c, nearest] = points[c, live]
        number += 1
    for i in range(live):
        groups[point_at[i]] = number
