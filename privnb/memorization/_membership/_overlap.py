"""Telling sets that overlap from sets whose rows are alike by chance, as coarse rows often are."""

import numpy as np

from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.memorization._membership._pool import FEWEST_PEOPLE, Pool

_NO_COINCIDENCE = 1e-4


def _same_under_one_label(pool: Pool) -> int:
    """How many labels the sets share, if each marks the same row in both, beyond chance."""
    members, outsiders = pool.labels
    if members.nlevels != outsiders.nlevels:
        return 0
    once = np.flatnonzero(~members.duplicated())
    places = members[once].get_indexer(outsiders)
    inside = pool.records[once[places[places >= 0]]]
    outside = pool.records[len(members) :][places >= 0]
    by_luck = np.prod((np.bincount(pool.records)[inside] - 1) / len(pool.records))
    return len(inside) if (inside == outside).all() and by_luck < _NO_COINCIDENCE else 0


def _repeated_across(pool: Pool) -> int:
    """How many rows are in both sets, if that is more than a random split would give.

    Rows that are alike by chance fall within a set as readily as across the two.
    """
    from scipy.stats import binom

    copies = np.bincount(pool.records)
    inside = np.bincount(pool.records, pool.is_member)
    repeated, split = copies > 1, int(((inside > 0) & (inside < copies)).sum())
    if not split:
        return 0
    share = pool.is_member.mean()
    chances = 1 - share ** copies[repeated] - (1 - share) ** copies[repeated]
    # One mean chance for all gives a wider spread than the true one, which errs towards accepting.
    by_luck = binom.sf(split - 1, repeated.sum(), chances.mean())
    return split if by_luck < _NO_COINCIDENCE else 0


def refuse_overlap(pool: Pool) -> None:
    """An outsider whom the model saw looks like a member, and so hides a leak."""
    if shared := _same_under_one_label(pool) or _repeated_across(pool):
        raise InputError(
            f"members and outsiders overlap: they share {count_of(shared, 'row')}, more than "
            "chance explains. Outsiders must be rows that the model never saw, such as the test "
            "set from train_test_split."
        )
    sides = pool.people[pool.is_member], pool.people[~pool.is_member]
    key = "person=" if pool.person is None else repr(pool.person)
    if shared := len(np.intersect1d(*sides)):
        raise InputError(
            f"members and outsiders overlap: by {key}, they share "
            f"{count_of(shared, 'person', 'people')}. Split by person, with GroupShuffleSplit, and "
            "fit again. If each row is a different person, pass person=False."
        )
    if min(len(np.unique(side)) for side in sides) < FEWEST_PEOPLE:
        raise InputError(
            f"By {key}, members or outsiders are fewer than {FEWEST_PEOPLE} people. Pass more, or "
            "person=False if each row is a different person."
        )
