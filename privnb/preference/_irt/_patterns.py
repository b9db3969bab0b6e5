"""Rows of small codes, collapsed to the distinct ones. Their counts add up across partitions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

BLANK = -1
_LARGEST_KEY = 2**62


class Patterns(NamedTuple):
    """Distinct rows in lexicographic order, and how many people gave each."""

    rows: np.ndarray
    counts: np.ndarray


def distinct_rows(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of ``codes`` (from ``BLANK`` up), sorted, and each row's place among them.

    >>> distinct_rows(np.array([[1, 0], [0, -1], [1, 0]]))
    (array([[ 0, -1], [ 1,  0]]), array([1, 0, 1]))
    """
    keys, span = np.zeros(len(codes), np.int64), 1
    radix = int(codes.max(initial=0)) + 2
    for column in codes.T:
        if span * radix > _LARGEST_KEY:
            keys, span = np.unique(keys, return_inverse=True)[1], len(codes)
        keys *= radix
        keys += column + 1
        span *= radix
    distinct, places = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), np.int64)
    example[places] = np.arange(len(codes))
    return codes[example], places


def collapsed(codes: np.ndarray, counts: np.ndarray | None = None) -> Patterns:
    rows, places = distinct_rows(codes)
    return Patterns(rows, np.bincount(places, counts, len(rows)).astype(np.int64))


def pooled(parts: Sequence[Patterns]) -> Patterns:
    return collapsed(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def thinned(patterns: Patterns, most: int) -> Patterns:
    """Every n-th person of the sorted table, for the least n that leaves at most ``most``."""
    ends = np.cumsum(patterns.counts)
    step = -(-int(ends[-1]) // most)
    counts = np.diff(-(-ends // step), prepend=0)
    return Patterns(patterns.rows[counts > 0], counts[counts > 0])
