"""Counting the users who hold a set of points."""

import numpy as np

from privnb._jit import kernel


@kernel
def count_holders(
    counts: np.ndarray,
    drawn: np.ndarray,
    start: np.ndarray,
    holder: np.ndarray,
    enough: int,
    reached: np.ndarray,
) -> None:
    """For each row of points, count the users who hold them all, stopping at ``enough``.

    ``holder`` lists each point's users in order, and a row's rarest point comes first.
    ``reached`` is scratch space for how far each of the other lists has been searched. The search
    gallops on from there, which ``searchsorted`` cannot.
    """
    for row in range(len(drawn)):
        for column in range(drawn.shape[1]):
            reached[column] = start[drawn[row, column]]
        for at in range(start[drawn[row, 0]], start[drawn[row, 0] + 1]):
            holds = True
            for column in range(1, drawn.shape[1]):
                low, last, stride = reached[column], start[drawn[row, column] + 1] - 1, 1
                while low + stride < last and holder[low + stride] < holder[at]:
                    low, stride = low + stride, 2 * stride
                high = min(low + stride, last)
                while low < high:
                    middle = (low + high) // 2
                    if holder[middle] < holder[at]:
                        low = middle + 1
                    else:
                        high = middle
                reached[column] = low
                if holder[low] != holder[at]:
                    holds = False
                    break
            counts[row] += holds
            if counts[row] == enough:
                break
