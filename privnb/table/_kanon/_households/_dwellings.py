"""What housemates share. Those columns, a dwelling's or not, are called its traits here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_counts, group, group_representatives, totals
from privnb._data._people import NOBODY, with_blanks_apart
from privnb.table._core._keys import CodedColumn, KeyCounts

_SLIPS = 0.05  # of the households that would disagree by chance


def _differing(homes: np.ndarray, codes: np.ndarray) -> int:
    return int(np.count_nonzero(distinct_counts(homes, 0, codes) > 1))


def _differing_by_chance(shares: np.ndarray, members: np.ndarray) -> float:
    sizes, households = np.unique(members, return_counts=True)
    return float(households @ [1 - (shares**size).sum() for size in sizes])


def shared_columns(keys: KeyCounts, *, slips: bool) -> list[int]:
    """The places of the quasi-identifiers that are fixed within households.

    With ``slips``, a few typing errors do not make a column personal. Agreement is judged against
    chance, as nearly all housemates agree on a column that nearly everyone answers alike.
    """
    homes = with_blanks_apart(np.asarray(keys.household))
    members, found = totals(homes, 0, keys.rows), []
    for place, column in enumerate(keys.qi):
        differing = _differing(homes, column.codes)
        shares = keys.rows_by_value(column) / keys.rows.sum()
        if not differing or (
            slips and differing <= _SLIPS * _differing_by_chance(shares, members[members > 1])
        ):
            found.append(place)
    return found


def share_weights(keys: KeyCounts) -> bool:
    """Whether the members of each household have the same sampling weight, but for slips."""
    if keys.weights is None:
        return False
    homes = with_blanks_apart(np.asarray(keys.household))
    codes = pd.factorize((keys.weights / keys.rows).astype(np.float32))[0]
    return _differing(homes, codes) <= _SLIPS * int((totals(homes, 0, keys.rows) > 1).sum())


def by_household(keys: KeyCounts) -> KeyCounts:
    """The same keys, with households in the place of people."""
    return replace(keys, person=keys.household, household=None)


def one_key_each(keys: KeyCounts) -> tuple[KeyCounts, np.ndarray]:
    """One key for each household, with its commonest traits; and where each of ``keys`` went."""
    homes, count = group([with_blanks_apart(np.asarray(keys.household))])
    variants, distinct = group([homes, *(column.codes for column in keys.qi)])
    example = group_representatives(variants, distinct)
    example = example[np.lexsort((totals(variants, distinct, keys.rows), homes[example]))]
    commonest = example[np.cumsum(np.bincount(homes[example])) - 1]
    households = KeyCounts(
        tuple(CodedColumn(codes[commonest], domain) for codes, domain in keys.qi),
        (),
        np.asarray(keys.household)[commonest],
        totals(homes, count, keys.rows),
    )
    in_order, into = households.merge_equal()
    return in_order, into[homes]


def count_households(keys: KeyCounts) -> int:
    homes = np.asarray(keys.household)
    return len(np.unique(homes[homes != NOBODY]))
