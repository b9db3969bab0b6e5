"""From noisy counts by power of two: where sizes end, where to cut them, and what a cut loses.

A size is a person's number of rows, say, or a value's magnitude. Nothing here sees data.
"""

import math
from dataclasses import dataclass

import numpy as np

from privnb.dp._core._calibration import IntegerNoise

_FALSE_ALARM = 2e-4  # that any empty bin passes for full; one far out would swamp the answer
_NEXT_FALSE_ALARM = 0.02  # for the bin just above the last, where it only doubles the noise
_HINT_FALSE_ALARM = 2.5e-4  # for each bin ahead, where it only widens an interval
_MOST_DECAY = 0.7  # a tail that thins out more slowly than this from bin to bin has no end in view
_TYPICAL = 0.75  # a size, as a share of its bin's upper edge
_SPAN = 12  # bins
_OCTAVES = np.arange(1, 10)  # for which a tail is continued


def sure_count(noise: IntegerNoise, bins: int) -> int:
    """A noisy count above this is surely not of an empty bin."""
    return noise.margin(2 * _FALSE_ALARM / bins)


def last_full_bin(counts: np.ndarray, noise: IntegerNoise, start: int | None = None) -> int | None:
    """The highest bin that holds sizes. The further out it lies, the more proof it needs.

    ``start`` is a bin that is taken to be full with no proof.

    >>> from fractions import Fraction
    >>> last_full_bin(np.array([900, 300, 9, 0, 0, 9, 0]), IntegerNoise(Fraction(2)))
    2
    """
    sure = np.flatnonzero(counts > sure_count(noise, len(counts)))
    top = int(sure[-1]) if sure.size else start
    if top is None:
        return None
    for at in range(top + 1, len(counts)):
        if counts[at] > noise.margin(2 * _NEXT_FALSE_ALARM / 4 ** (at - top - 1)):
            top = at
    return top


@dataclass(frozen=True)
class Tail:
    """``counts`` of the sizes up to each of ``edges``, which double; ``top`` is the last full."""

    edges: np.ndarray
    counts: np.ndarray
    noise: IntegerNoise
    top: int

    @property
    def largest(self) -> float:
        return float(self.edges[self.top])

    @property
    def seen(self) -> float:
        """About how many sizes there are."""
        return float(self.counts[: self.top + 1][-_SPAN:].sum())  # lower bins would add only noise

    def hinted_bins(self, false_alarm: float) -> int:
        """How many bins past ``top`` lies the last that stands out, alone or with the one below."""
        ahead, bar = self.counts[self.top + 1 :][:_SPAN], self.noise.margin(2 * false_alarm)
        pairs = ahead + np.append(0, ahead)[:-1]
        likely = (ahead > bar) | ((pairs > bar * math.sqrt(2)) & (ahead > bar / 2))
        return int(np.flatnonzero(likely).max(initial=-1)) + 1

    def _decay(self, doubt: float) -> float:
        """The most by which counts shrink from one bin to the next, above ``top``."""
        if self.top + 1 == len(self.counts):
            return math.inf
        last = max(self.counts[self.top], 1)
        ahead = (max(self.counts[self.top + 1], 0) + doubt) / last
        return float(min([ahead, *self._slopes(doubt / 2)]))

    def _slopes(self, doubt: float) -> list[float]:
        last, before = max(self.counts[self.top], 1) + doubt, self.counts[: self.top][::-1][:3]
        return [(last / count) ** (1 / (at + 1)) for at, count in enumerate(before) if count > last]

    def _extrapolate(self, decay: float, fewest: float) -> tuple[np.ndarray, np.ndarray]:
        """The edges and counts of further bins, if the tail goes on as a power law."""
        counts = max(self.counts[self.top], 1) * decay**_OCTAVES
        return (self.largest * 2.0**_OCTAVES)[counts >= fewest], counts[counts >= fewest]

    def full_bins(self) -> tuple[np.ndarray, np.ndarray]:
        return self.edges[: self.top + 1], np.maximum(self.counts[: self.top + 1], 0)

    def limit(self, unit: IntegerNoise, groups: int) -> float:
        """The edge at which a cut makes the least squared error. ``unit`` hides a size of 1."""
        edges, counts = self.full_bins()
        decay = self._decay(float(self.noise.scale))
        if self._slopes(0) and decay < _MOST_DECAY:
            further, expected = self._extrapolate(decay, fewest=1)
            edges, counts = np.append(edges, further), np.append(counts, expected)

        def squared_error(edge: float) -> float:
            cut = counts @ np.maximum(_TYPICAL * edges - edge, 0)
            # What is cut may all come from one group, or from all alike. This lies between.
            return float(cut**2 / math.sqrt(groups) + groups * unit.variance * edge**2)

        # With few people, noise would favour cutting most of them.
        most = np.searchsorted(np.cumsum(counts), 0.9 * counts.sum())
        return float(min(edges[min(most, self.top) : self.top + 2], key=squared_error))

    def limit_for_averages(self, price: float) -> float:
        """The edge at which the share of rows cut, plus ``price * edge / rows kept``, is least.

        A cut takes its whole share from a total, but only tilts an average, which can bear more.
        """
        edges, counts = self.full_bins()
        sizes = np.maximum(_TYPICAL * edges, (edges + 1) / 2)

        def error(edge: float) -> float:
            kept, rows = 1 + counts @ np.minimum(sizes, edge), 1 + counts @ sizes
            return float(1 - kept / rows + price * edge / kept)

        return float(min(edges, key=error))

    def counted_excess(self, limit: float, miss: float, power: int = 1) -> float:
        """A bound on the sum of ``(size - limit) ** power`` past the limit.

        It reaches one bin past ``top``, or to one that is likely, but not proved, to be full.
        """
        end = self.top + 1 + max(self.hinted_bins(_HINT_FALSE_ALARM), 1)
        edges, counts = self.edges[:end], np.maximum(self.counts[:end], 0)
        weights = (edges[edges > limit] - limit) ** power
        doubt = self.noise.margin(miss) * math.hypot(*weights)
        return float(counts[edges > limit] @ weights) + doubt

    def excess(self, limit: float, miss: float, power: int = 1) -> float:
        """Bound the excess over a tail that goes on unseen. It is infinite if that may not end.

        No private answer can allow for a few sizes that lie far beyond all others.
        """
        decay = self._decay(self.noise.margin(miss))
        if decay >= _MOST_DECAY or self.seen < sure_count(self.noise, len(self.counts)):
            return math.inf
        further, expected = self._extrapolate(decay, fewest=miss)
        edges, counts = self.full_bins()
        edges, counts = np.append(edges, _TYPICAL * further), np.append(counts, np.ceil(expected))
        continued = counts[edges > limit] @ (edges[edges > limit] - limit) ** power
        return max(self.counted_excess(limit, miss, power), float(continued))
