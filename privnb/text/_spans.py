"""Stretches of text to remove, and their kinds."""

from collections.abc import Iterable

import numpy as np

# Where stretches overlap, the earlier kind names the whole.
KINDS = (
    "EMAIL", "URL", "HANDLE", "IP", "CARD", "ID", "PHONE", "DATE", "AGE", "ADDRESS", "NAME", "TEXT",
    "WORD", "NUMBER",
)  # fmt: skip
KIND = {name: code for code, name in enumerate(KINDS)}
KEPT = len(KINDS)


def as_spans(spans: Iterable[tuple[int, int, int]]) -> np.ndarray:
    """Rows of start, end and kind."""
    return np.array([*spans], np.int64).reshape(-1, 3)


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The whole numbers from each start, one run after another.

    >>> runs(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def merge(spans: np.ndarray) -> np.ndarray:
    """Join the spans that overlap or touch, in order.

    >>> merge(as_spans([(8, 9, 5), (0, 4, 3), (2, 6, 1)])).tolist()
    [[0, 6, 1], [8, 9, 5]]
    """
    if not len(spans):
        return spans
    start, end, kind = spans[np.argsort(spans[:, 0], kind="stable")].T
    opens = np.flatnonzero(np.r_[True, start[1:] > np.maximum.accumulate(end)[:-1]])
    ends, kinds = np.maximum.reduceat(end, opens), np.minimum.reduceat(kind, opens)
    return np.column_stack([start[opens], ends, kinds])


def kinds_at(start: np.ndarray, end: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each word, the kind of the span that overlaps it, or ``KEPT``."""
    spans = np.vstack([merge(spans), [np.iinfo(np.int64).max] * 2 + [KEPT]])
    nearest = np.searchsorted(spans[:, 1], start, side="right")
    return np.where(spans[nearest, 0] < end, spans[nearest, 2], KEPT).astype(np.int8)
