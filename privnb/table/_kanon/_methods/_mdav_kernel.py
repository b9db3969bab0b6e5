"""MDAV's rounds, compiled. Points that have a group are swapped past the end of the live ones."""

from typing import NamedTuple

import numpy as np

from privnb._jit import kernel


class Grouping(NamedTuple):
    """What lasts from one slice of work to the next."""

    points: np.ndarray  # columns by points
    point_at: np.ndarray
    distances: np.ndarray  # from the point that the open group is formed around
    seen_in: np.ndarray  # by person: the last group that took them
    sums: np.ndarray  # by column, over the live points
    groups: np.ndarray  # by point
    counters: np.ndarray  # as unpacked in ``group_points``


def start_grouping(points: np.ndarray, rows: np.ndarray) -> Grouping:
    """``points`` is columns by points, and is used up."""
    live = len(rows)
    sums = np.array([np.cumsum(line * rows)[-1] for line in points])
    counters = np.array([live, rows.sum(), 0, 0, 0], dtype=np.int64)
    unset = np.full(live, -1, dtype=np.int64)
    return Grouping(points, np.arange(live), np.empty(live), unset, sums, unset.copy(), counters)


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
    state: Grouping, rows: np.ndarray, person: np.ndarray, k: int, most_work: int
) -> int:
    """Number the points' ``groups`` for a slice of work. Returns how many points are left.

    A point stands for ``rows`` people or, if ``person`` is not empty, for that one. The last group
    may then hold too few.
    """
    points, point_at, distances, seen_in, sums, groups, counters = state
    live, left, number, wanted, second_of_pair = counters
    width, work = len(points), 0
    origin = np.empty(width)
    while live and work < most_work:
        if wanted <= 0 and left < 2 * k:
            for i in range(live):
                groups[point_at[i]] = number
            return 0
        if wanted <= 0:
            if not second_of_pair:
                for c in range(width):
                    origin[c] = sums[c] / left
                _measure(points, live, origin, distances)
            second_of_pair = int(not second_of_pair and left >= 3 * k)
            farthest = _extreme(distances, live, 1.0)
            for c in range(width):
                origin[c] = points[c, farthest]
            _measure(points, live, origin, distances)
            wanted, work = k, work + live * width
        nearest = _extreme(distances, live, -1.0)
        point = point_at[nearest]
        groups[point] = number
        if len(person) == 0:
            wanted -= rows[point]
        elif seen_in[person[point]] != number:
            seen_in[person[point]] = number
            wanted -= 1
        left, live, work = left - rows[point], live - 1, work + live + width
        point_at[nearest], distances[nearest] = point_at[live], distances[live]
        for c in range(width):
            sums[c] -= points[c, nearest] * rows[point]
            points[c, nearest] = points[c, live]
        number += wanted <= 0
    counters[0], counters[1], counters[2] = live, left, number
    counters[3], counters[4] = wanted, second_of_pair
    return int(live)
