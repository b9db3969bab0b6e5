"""What housemates share. Those columns, a dwelling's or not, are called its traits here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_counts, group, group_representatives, totals
from privnb._data._people import NOBODY, with_blanks_apart
from privnb.table._core._keys import CodedColumn, KeyCounts

_SLIPS = 0.05  # of the households that would disagree by chance
_LEAST_EVIDENCE = 5  # such households


def _differing(homes: np.ndarray, codes: np.ndarray) -> int:
    return int(np.count_nonzero(distinct_counts(homes, 0, codes) > 1))


def _differing_by_chance(shares: np.ndarray, members: np.ndarray) -> float:
    sizes, households = np.unique(members, return_counts=True)
    return float(households @ [1 - (shares**size).sum() for size in sizes])


def _agree_but_for_slips(homes: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> bool:
    """Judged against chance, as nearly all housemates agree on what nearly all answer alike."""
    members, shares = totals(homes, 0, rows), np.bincount(codes, rows) / rows.sum()
    return _differing(homes, codes) <= _SLIPS * _differing_by_chance(shares, members[members > 1])


def _agree_where_filled(homes: np.ndarray, column: CodedColumn, rows: np.ndarray) -> bool:
    """Whether those who answered agree. If only the head did, no row shows what another hides."""
    filled = column.codes < len(column.domain.values)
    if filled.all() or not filled.any():
        return False
    homes, codes, rows = homes[filled], column.codes[filled], rows[filled]
    members, shares = totals(homes, 0, rows), np.bincount(codes, rows) / rows.sum()
    is_evidence = _differing_by_chance(shares, members[members > 1]) >= _LEAST_EVIDENCE
    return is_evidence and _agree_but_for_slips(homes, codes, rows)


def shared_columns(keys: KeyCounts, *, slips: bool) -> list[int]:
    """The places of the quasi-identifiers that are fixed within households.

    With ``slips``, neither a few typing errors nor some members' blanks make a column personal.
    """
    homes = with_blanks_apart(np.asarray(keys.household))
    return [
        place
        for place, column in enumerate(keys.qi)
        if not _differing(homes, column.codes)
        or (slips and _agree_but_for_slips(homes, column.codes, keys.rows))
        or (slips and _agree_where_filled(homes, column, keys.rows))
    ]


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
    """One key for each household, with its fullest and commonest traits; and where keys went."""
    homes, count = group([with_blanks_apart(np.asarray(keys.household))])
    variants, distinct = group([homes, *(column.codes for column in keys.qi)])
    example = group_representatives(variants, distinct)
    filled = np.sum([codes[example] < len(domain.values) for codes, domain in keys.qi], axis=0)
    example = example[np.lexsort((totals(variants, distinct, keys.rows), filled, homes[example]))]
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
