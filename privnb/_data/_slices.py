"""Cutting compiled work into slices, between which Python can hear an interrupt.

Slices go by work and not by rows, since one row can cost a million times another. No result may
depend on where they fall.
"""

from collections.abc import Iterator

import numpy as np

_STEPS = 50_000_000  # of a few nanoseconds each


def steps_per_slice() -> int:
    """The work after which a kernel that counts its own should return."""
    return _STEPS


def slices_by_work(steps: np.ndarray) -> Iterator[slice]:
    """Cut items, of so many ``steps`` each, into runs that fit a slice. A larger item is alone.

    >>> [(run.start, run.stop) for run in slices_by_work(np.array([1, 1, 10**12, 1]))]
    [(0, 2), (2, 3), (3, 4)]
    """
    reached, start = np.cumsum(steps, dtype=float), 0
    while start < len(steps):
        limit = reached[start] - steps[start] + _STEPS
        stop = max(int(reached.searchsorted(limit, "right")), start + 1)
        yield slice(start, stop)
        start = stop


def sums_between(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Add up each run of ``values``, given where each starts and the last ends."""
    return np.diff(np.append(0, np.cumsum(values))[starts])
