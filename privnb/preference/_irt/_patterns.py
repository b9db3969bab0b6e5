"""Response patterns: the distinct rows of answers. Their counts add up across partitions."""

from typing import NamedTuple

import numpy as np

from privnb._data._codes import group, group_representatives

BLANK = -1


class Patterns(NamedTuple):
    """Distinct rows in lexicographic order, and how many people gave each."""

    rows: np.ndarray
    counts: np.ndarray

    def systematic_sample(self, most: int) -> "Patterns":
        """Take every n-th person, for the least n that leaves at most ``most``."""
        ends = np.cumsum(self.counts)
        step = -(-int(ends[-1]) // most)
        counts = np.diff(-(-ends // step), prepend=0)
        return Patterns(self.rows[counts > 0], counts[counts > 0])


def count_patterns(
    codes: np.ndarray, weights: np.ndarray | None = None
) -> tuple[Patterns, np.ndarray]:
    """Count the distinct rows of ``codes`` (from ``BLANK`` up), and give each row's pattern.

    >>> patterns, pattern_of_row = count_patterns(np.array([[1, 0], [0, -1], [1, 0]]))
    >>> patterns.rows.tolist(), patterns.counts.tolist(), pattern_of_row.tolist()
    ([[0, -1], [1, 0]], [1, 2], [1, 0, 1])
    """
    places, count = group(column - BLANK for column in codes.T)
    counts = np.bincount(places, weights, count).astype(np.int64)
    return Patterns(codes[group_representatives(places, count)], counts), places


def pool_patterns(*parts: Patterns) -> Patterns:
    return count_patterns(*(np.concatenate(each) for each in zip(*parts, strict=True)))[0]
