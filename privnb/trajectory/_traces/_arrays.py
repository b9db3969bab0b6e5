"""Sorting and grouping of integer codes, which the whole area is built on."""

from collections.abc import Iterator

import numpy as np

from privnb._data._slices import slices_by_work, steps_per_slice


def offsets(group: np.ndarray, groups: int) -> np.ndarray:
    """Where each group starts in an array sorted by group, and where the last one ends.

    >>> offsets(np.array([0, 0, 2]), 3)
    array([0, 2, 2, 3])
    """
    return np.concatenate([[0], np.cumsum(np.bincount(group, minlength=groups))])


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """Mark the rows that differ from the row above."""
    first = np.zeros(len(columns[0]), dtype=bool)
    first[:1] = True
    for column in columns:
        first[1:] |= column[1:] != column[:-1]
    return first


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Several ranges, end to end.

    >>> spans(np.array([10, 3]), np.array([2, 3]))
    array([10, 11,  3,  4,  5])
    """
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def count_rows(*columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct rows of codes from 0, in order, followed by how often each occurs.

    >>> count_rows(np.array([1, 0, 1]), np.array([5, 7, 5]))
    (array([0, 1]), array([7, 5]), array([1, 2]))
    """
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
        return (*map(np.ascontiguousarray, rows.T), counts)
    key = np.zeros(len(columns[0]), dtype=np.int64)
    for column, width in zip(columns, widths, strict=True):
        key <<= width
        key |= column
    key.sort()
    first = np.flatnonzero(run_starts(key))
    counts = np.diff(first, append=len(key))
    key = key[first]
    distinct = []
    for width in reversed(widths):
        distinct.append(key & ((1 << width) - 1))
        key >>= width
    return (*reversed(distinct), counts)


def sort_order(user: np.ndarray, time: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """The order of ``np.lexsort``, several times faster: only rows that tie need every column."""
    if not len(user):
        return np.arange(0)
    ticks = time.view(np.int64) >> 1
    ticks = ticks - ticks.min()
    key = user << 32 | ticks >> max(0, int(ticks.max()).bit_length() - 32)
    order = np.argsort(key)
    first = run_starts(key[order])
    tied = np.flatnonzero(~(first & np.append(first[1:], True)))
    rows = order[tied]
    order[tied] = rows[np.lexsort([column[rows] for column in (*others[::-1], time, user)])]
    return order


def thin_groups(start: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most ``most`` evenly spaced members of each group.

    >>> thin_groups(np.array([0, 2, 8]), 3)
    array([0, 1, 2, 4, 6])
    """
    sizes = np.diff(start)
    kept = np.minimum(sizes, most)
    group = np.repeat(np.arange(len(sizes)), kept)
    return start[group] + spans(np.zeros_like(kept), kept) * sizes[group] // kept[group]


def slices(length: int, size: int) -> list[slice]:
    """Cut ``length`` items into slices of ``size``, so that progress and interrupts get a turn."""
    size = max(size, 1)
    return [slice(first, min(first + size, length)) for first in range(0, length, size)]


def pair_slices(
    start: np.ndarray, users: np.ndarray, per_record: np.ndarray, per_pair: np.ndarray | int = 0
) -> Iterator[tuple[slice, np.ndarray]]:
    """Cut pairs of users into slices of work, given each pair's steps for a known record and once.

    Yields some pairs, and for each the first and the end of the known records to read. A pair of
    long traces is too much for one slice, and comes several times with its records in order.
    """
    spans = np.column_stack([start[users], start[users + 1]])
    for pairs in slices_by_work((spans[:, 1] - spans[:, 0]) * per_record + per_pair):
        if pairs.stop - pairs.start > 1:
            yield pairs, spans[pairs]
            continue
        first, end = spans[pairs.start]
        for part in slices(end - first, steps_per_slice() // (int(per_record[pairs.start]) + 1)):
            yield pairs, first + np.array([[part.start, part.stop]])
