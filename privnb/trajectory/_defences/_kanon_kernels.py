"""Choosing who hides with whom, and which records their boxes cover.

``spots`` has a row for each record: x, y and z, and time, each as a share of what a box may span.
Two records are near if each differs by at most a half.
"""

import math

import numpy as np

from privnb._jit import kernel

_FAR = 2.0
SAMPLED_RECORDS = 200


@kernel
def _nearest_record(spots: np.ndarray, i: int, first: int, end: int) -> tuple[int, float]:
    """Return one user's nearest record to record ``i``, and its cost; or -1 and 1."""
    low, high = first, end
    while low < high:  # numba's searchsorted, on a slice, makes kanon a fifth slower
        middle = (low + high) // 2
        if spots[middle, 3] < spots[i, 3]:
            low = middle + 1
        else:
            high = middle
    best, least = -1, _FAR
    for step in (-1, 1):
        j = low - 1 if step < 0 else low
        while first <= j < end:
            late = abs(spots[j, 3] - spots[i, 3])
            if late > 0.5 or late >= least:
                break
            x, y = spots[j, 0] - spots[i, 0], spots[j, 1] - spots[i, 1]
            z = spots[j, 2] - spots[i, 2]
            squared = x * x + y * y + z * z
            if squared <= 0.25 and squared < (least - late) ** 2:
                best, least = j, late + math.sqrt(squared)
            j += step
    return best, min(least, 1.0)


@kernel
def stretch_efforts(
    effort: np.ndarray,
    spots: np.ndarray,
    start: np.ndarray,
    leader: int,
    others: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Find GLOVE's stretch effort: the cost of covering the leader's records with each other's.

    ``lowest`` starts infinite and keeps the least efforts so far, in order, so that a user who
    cannot be among them is given up early. A user with no near record gets infinity.
    """
    stride = (start[leader + 1] - start[leader] - 1) // SAMPLED_RECORDS + 1
    for at in range(len(others)):
        total, meets = 0.0, False
        for i in range(start[leader], start[leader + 1], stride):
            j, cost = _nearest_record(spots, i, start[others[at]], start[others[at] + 1])
            total, meets = total + cost, meets or j >= 0
            if total > lowest[-1]:
                break
        effort[at] = total if meets else np.inf
        place = len(lowest) - 1
        if effort[at] < lowest[place]:
            while place and lowest[place - 1] > total:
                lowest[place] = lowest[place - 1]
                place -= 1
            lowest[place] = total


@kernel
def nearest(found: np.ndarray, spots: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> None:
    """Find, for each of ``rows``, its nearest record between each pair of ``bounds``, or -1."""
    for at in range(len(rows)):
        for among in range(len(bounds)):
            first, end = bounds[among, 0], bounds[among, 1]
            found[at, among] = _nearest_record(spots, rows[at], first, end)[0]
