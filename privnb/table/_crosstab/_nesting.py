"""Columns of different tables that split people alike, as districts and regions do.

A region's cell is then a total of districts' cells, which the search would not know.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._crosstab._counting import Gather, Records
from privnb.table._crosstab._labels import MISSING, Side, label_text
from privnb.table._crosstab._layout import Columns
from privnb.table._hierarchy._labels import RARE


def _pairs_met(sides: Sequence[Side], pairs: list[Columns], records: Records) -> list[np.ndarray]:
    codes = [side.codes_of(column) for side, column in zip(sides, records.columns, strict=True)]
    found = [np.zeros([len(sides[at].labels) for at in pair], bool) for pair in pairs]
    for met, (one, other) in zip(found, pairs, strict=True):
        met[codes[one], codes[other]] = True
    return found


def _merge(*pieces: list[np.ndarray]) -> list[np.ndarray]:
    return [np.any(parts, axis=0) for parts in zip(*pieces, strict=True)]


def _falls_apart(met: np.ndarray) -> bool:
    """Whether some labels of one column hold just the people of some labels of the other."""
    from scipy.sparse import block_array, csr_array
    from scipy.sparse.csgraph import connected_components

    if not met.any():
        return False
    links = csr_array(met[met.any(axis=1)][:, met.any(axis=0)])
    return bool(connected_components(block_array([[None, links], [links.T, None]]))[0] > 1)


def refuse_nested_columns(sides: Sequence[Side], tables: Sequence[Columns], gather: Gather) -> None:
    """Within one table such columns are safe, since its zeros show how they nest."""
    together = {pair for table in tables for pair in combinations(table, 2)}
    pairs: list[Columns] = sorted({*combinations(range(len(sides)), 2)} - together)
    if not pairs:
        return
    named = [[label_text(each) not in (RARE, MISSING) for each in side.labels] for side in sides]
    found = gather(partial(_pairs_met, sides, pairs), _merge, _merge)
    for pair, met in zip(pairs, found, strict=True):
        if _falls_apart(met[named[pair[0]]][:, named[pair[1]]]):
            names = [sides[at].name for at in sorted(pair, key=lambda at: len(sides[at].labels))]
            raise InputError(
                f"{list_names(names)} split people alike, as regions and districts do, so their "
                "tables would give each other's cells back. Put both in one table, whose totals "
                f"give each: by={names!r}, with a third column if you need one."
            )
