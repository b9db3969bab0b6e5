"""Joins on integer codes, in batches of bounded memory."""

from collections.abc import Iterator

import numpy as np

CHUNK = 2**20

Pairs = tuple[np.ndarray, np.ndarray]


def expand_slices(starts: np.ndarray, counts: np.ndarray) -> Pairs:
    """Write out slices: for each element, the number of its slice and its own position.

    >>> expand_slices(np.array([5, 0]), np.array([2, 1]))
    (array([0, 0, 1]), array([5, 6, 0]))
    """
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def batches(costs: np.ndarray) -> Iterator[slice]:
    """Yield consecutive slices that cost at most ``CHUNK`` each, or hold one item."""
    running = np.cumsum(costs)
    start = 0
    while start < len(costs):
        limit = running[start] - costs[start] + CHUNK
        stop = max(int(np.searchsorted(running, limit, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


class InvertedIndex:
    """The positions that hold each of ``count`` codes. ``order``, if given, sorts the codes."""

    def __init__(self, codes: np.ndarray, count: int, order: np.ndarray | None = None) -> None:
        self._order = np.argsort(codes) if order is None else order
        self.sizes = np.bincount(codes, minlength=count)
        self._starts = np.cumsum(self.sizes) - self.sizes

    def look_up(self, wanted: np.ndarray) -> Pairs:
        """Pair each position in ``wanted`` with every position that holds its code."""
        asked, places = expand_slices(self._starts[wanted], self.sizes[wanted])
        return asked, self._order[places]

    def join(self, wanted: np.ndarray) -> Iterator[Pairs]:
        """Yield the pairs of `look_up` in batches."""
        for part in batches(self.sizes[wanted]):
            asked, found = self.look_up(wanted[part])
            yield asked + part.start, found
