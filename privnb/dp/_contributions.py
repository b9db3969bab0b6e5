"""Limit what one person adds, by choosing among their own rows at random."""

import os
from collections.abc import Callable, Iterator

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


def bound_contributions(
    people: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    max_rows: int = 1,
    max_groups: int = 1,
    random_bytes: RandomBytes = os.urandom,
) -> tuple[np.ndarray, np.ndarray]:
    """Keep a random ``max_groups`` of each person's groups, and ``max_rows`` of their rows in each.

    ``people`` and ``groups`` hold one code for each row, from 0 to below 2^31. The result is the
    positions of the rows kept, and how many people each group is left with. See Wilson and
    others (2020), "Differentially private SQL with bounded user contribution".

    >>> kept, people = bound_contributions(np.array([0, 0, 0, 1]), max_rows=2)
    >>> len(kept), people.tolist()
    (3, [2])
    """
    if groups is None:
        groups = np.zeros(people.size, np.int64)
    kept = np.zeros(people.size, bool)
    members = np.zeros(groups.max(initial=-1) + 1, np.int64)
    for rows, owners in _batches(people.astype(np.int64, copy=False)):
        memberships, pairs = pd.factorize((owners << 32) | groups[rows])
        chosen = _at_most(max_groups, pairs >> 32, random_bytes)
        np.add.at(members, pairs[chosen] & (2**32 - 1), 1)
        inside = np.flatnonzero(chosen[memberships])
        kept[rows[inside]] = _at_most(max_rows, memberships[inside], random_bytes)
    return np.flatnonzero(kept), members
