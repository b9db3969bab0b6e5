"""Measure and limit what one person adds. What is kept depends on their own rows alone."""

import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

RandomBytes = Callable[[int], bytes]

_BATCH_ROWS = 2**16


def _at_most(most: int, owners: np.ndarray, random_bytes: RandomBytes) -> np.ndarray:
    """A mask that keeps ``most`` of each owner's items, all choices being equally likely.

    Each item draws a ticket and the lowest win. Owners left over the limit by a tie draw again,
    so that neither the order of the items nor anyone else's items sway the choice.
    """
    kept = np.ones(owners.size, bool)
    contested = np.arange(owners.size)
    while (sizes := np.bincount(owners)).max(initial=0) > most:
        over = sizes > most
        rivals = np.flatnonzero(over[owners])
        contested, owners = contested[rivals], owners[rivals]
        tickets = (owners << 32) | np.frombuffer(random_bytes(4 * owners.size), np.uint32)
        starts = np.cumsum(sizes[over]) - sizes[over]
        last_winner = np.zeros(sizes.size, np.int64)
        last_winner[over] = np.sort(tickets)[starts + most - 1]
        kept[contested] = won = tickets <= last_winner[owners]
        winners = np.flatnonzero(won)
        contested, owners = contested[winners], owners[winners]
    return kept


def _batches(people: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows in batches of whole people, renumbered, few enough to fit the processor's cache."""
    batches = min(people.size // _BATCH_ROWS + 1, 2**16)
    local = people // batches
    batch = (people - local * batches).astype(np.uint16)  # which numpy sorts in linear time
    for rows in np.split(batch.argsort(kind="stable"), np.cumsum(np.bincount(batch))[:-1]):
        yield rows, local[rows]


def _memberships(
    people: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the pairs of a person and a group: each row's pair, and each pair's two codes."""
    memberships, pairs = pd.factorize((people.astype(np.int64, copy=False) << 32) | groups)
    return memberships, pairs >> 32, pairs & (2**32 - 1)


def bound_contributions(
    people: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    max_rows: int = 1,
    max_groups: int = 1,
    random_bytes: RandomBytes = os.urandom,
) -> np.ndarray:
    """Keep a random ``max_groups`` of each person's groups, and ``max_rows`` of their rows in each.

    ``people`` and ``groups`` hold one code for each row, from 0 to below 2^31. The result is the
    positions of the rows kept. See Wilson and others (2020), "Differentially private SQL with
    bounded user contribution".

    >>> len(bound_contributions(np.array([0, 0, 0, 1]), max_rows=2))
    3
    """
    if groups is None:
        groups = np.zeros(people.size, np.int64)
    kept = np.zeros(people.size, bool)
    for rows, owners in _batches(people.astype(np.int64, copy=False)):
        memberships, member, _ = _memberships(owners, groups[rows])
        chosen = _at_most(max_groups, member, random_bytes)
        inside = np.flatnonzero(chosen[memberships])
        kept[rows[inside]] = _at_most(max_rows, memberships[inside], random_bytes)
    return np.flatnonzero(kept)


def group_counts(people: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each person who has a row, the number of their groups."""
    counts = np.bincount(_memberships(people, groups)[1])
    return counts[counts > 0]


def largest_group_sizes(people: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each person who has a row, the most that they have in one group."""
    memberships, member, _ = _memberships(people, groups)
    sizes = np.zeros(member.max(initial=0) + 1, np.int64)
    np.maximum.at(sizes, member, np.bincount(memberships))
    return sizes[sizes > 0]


def total_sizes(people: np.ndarray, groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each person who has a row, how far they move the sums of all groups, in L1 norm."""
    memberships, member, _ = _memberships(people, groups)
    return np.bincount(member, np.abs(np.bincount(memberships, values)))[np.bincount(member) > 0]


def bound_totals(
    people: np.ndarray, groups: np.ndarray, columns: Sequence[np.ndarray], most: Sequence[int]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Add up each person's values by group, scaled down to whole numbers of ``most`` in L1 norm.

    The result is the group of each sum and, for each column, the sums. See Amin and others (2019),
    "Bounding user contributions: a bias-variance trade-off in differential privacy".

    >>> bound_totals(np.array([0, 0, 1]), np.array([0, 1, 1]), [np.array([30.0, 10, 3])], [8])
    (array([0, 1, 1]), [array([6., 2., 3.])])
    """
    memberships, member, group = _memberships(people, groups)
    bounded = []
    for values, limit in zip(columns, most, strict=True):
        sums = np.bincount(memberships, values)
        sums = sums * (limit / np.maximum(np.bincount(member, np.abs(sums)), limit))[member]
        whole = np.rint(sums)
        # Checked on whole numbers, so that the sensitivity rests on no rounding.
        for smaller in (np.trunc(sums), 0.0):
            whole = np.where((np.bincount(member, np.abs(whole)) > limit)[member], smaller, whole)
        bounded.append(whole)
    return group, bounded
