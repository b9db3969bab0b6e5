"""Whether members and outsiders could be a random split: neither overlapping nor different."""

import numpy as np
import pandas as pd

from privnb._data._codes import group_representatives, text_codes
from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.memorization._membership._pool import FEWEST_PEOPLE, Pool

_NO_COINCIDENCE = 1e-4
_MOST_ROWS, _MOST_COLUMNS, _BANDS = 20_000, 300, 8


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
    if not pool.equal_pairs(pool.is_member):
        # Duplicates may have been dropped from the members. Outsiders show how common they are.
        pairs = pool.equal_pairs(~pool.is_member)
        if split <= (pairs + 3 * pairs**0.5) * 2 * share / (1 - share):
            return 0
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


def _chance_of_difference(column: pd.Series, is_member: np.ndarray) -> float:
    """A chi-squared test on bands of numbers, or on the labels that are common enough."""
    from scipy.stats import chi2_contingency

    if column.dtype.kind in "iufmM":
        ranks = column.rank(pct=True).to_numpy(float, na_value=1.5)
        codes = (ranks * _BANDS).astype(int)
    else:
        codes = text_codes(column.map(repr).to_numpy(object))[0]
    rare = np.bincount(codes) * min(is_member.mean(), 1 - is_member.mean()) < 10
    table = np.array([np.bincount(codes, side)[~rare] for side in (is_member, ~is_member)])
    usable = table.shape[1] > 1 and table.any(axis=1).all()
    return float(chi2_contingency(table).pvalue) if usable else 1.0


def sets_differ(pool: Pool, rng: np.random.Generator) -> bool:
    """Whether a column of X or y differs between the sets by more than a random split allows."""
    rows = group_representatives(pool.people, pool.people.max() + 1)
    rows = rng.permutation(rows)[:_MOST_ROWS]
    tables = [pool.y[rows]]
    if isinstance(pool.X, pd.DataFrame | np.ndarray) and pool.X.ndim == 2:
        tables.append(pool.features(rows))
    chances = [
        _chance_of_difference(column, pool.is_member[rows])
        for table in tables
        for _, column in pd.DataFrame(table).iloc[:, :_MOST_COLUMNS].infer_objects().items()
    ]
    return min(chances) * len(chances) < _NO_COINCIDENCE
