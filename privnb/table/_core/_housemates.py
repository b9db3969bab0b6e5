"""Finding columns that would serve as a household's id, as its exact income does."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from privnb._data._codes import (
    column_of,
    distinct_codes,
    distinct_counts,
    group,
    group_representatives,
)
from privnb._data._column_names import household_columns
from privnb._data._people import NOBODY
from privnb.errors import InputError

_FEWEST_FAMILIES = 10
_AGREEING = 0.9
_EXPOSED = 0.1  # of the families
_LARGEST_MEAN = 8  # people, beyond which runs of equal values are schools or towns
_SORTED = 0.75  # of the steps between runs, if they go one way


def _families(
    homes: np.ndarray, codes: np.ndarray, people: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each household of several people: whether they agree, and on a value that few have."""
    homes, count = group([homes])
    several = distinct_counts(homes, count, people) > 1
    agree = distinct_counts(homes, count, codes) == 1
    rare = distinct_counts(codes, 0, homes)[codes[group_representatives(homes, count)]] < k
    return agree[several], (agree & rare)[several]


def _joins_known(homes: np.ndarray, codes: np.ndarray, people: np.ndarray, k: int) -> bool:
    first = np.empty(homes.max() + 1, codes.dtype)
    first[homes] = codes
    if (first[homes] == codes).mean() < 0.5:  # most columns are ruled out without sorting
        return False
    agree, exposed = _families(homes, codes, people, k)
    return len(agree) >= _FEWEST_FAMILIES and (
        agree.mean() >= _AGREEING and exposed.mean() >= _EXPOSED
    )


def _joins_neighbours(numbers: np.ndarray, codes: np.ndarray, people: np.ndarray, k: int) -> bool:
    """Whatever the id, households show as short runs of equal amounts that are in no order."""
    starts = np.diff(codes, prepend=-1) != 0
    if starts.mean() > 0.6:
        return False
    runs = np.cumsum(starts) - 1
    exposed = _families(runs, codes, people, k)[1]
    if exposed.sum() < max(2 * _FEWEST_FAMILIES, 0.4 * (runs[-1] + 1)):
        return False
    rising = np.mean(numbers[starts][1:] > numbers[starts][:-1])
    is_small = distinct_counts(runs, 0, people).mean() <= _LARGEST_MEAN
    return bool(is_small and 1 - _SORTED < rising < _SORTED)


def joining_columns(
    frame: pd.DataFrame, names: Iterable[Hashable], k: int, people: np.ndarray | None
) -> tuple[Hashable, ...]:
    """Those of ``names`` in which housemates share values that fewer than k households have.

    >>> homes = np.arange(60) // 3
    >>> members = pd.DataFrame({"hhid": homes, "rent": 400 + 7 * homes, "rooms": homes % 2})
    >>> joining_columns(members, ["rent", "rooms"], 3, None)
    ('rent',)
    """
    people = np.arange(len(frame)) if people is None else people
    ids = [column_of(frame, name) for name in household_columns(frame.columns)[:1]]
    known, found = people != NOBODY, []
    homes = distinct_codes(ids[0]) if ids else None
    known &= ids[0].notna().to_numpy() if ids else True
    for name in dict.fromkeys(names):
        column = column_of(frame, name)
        filled = known & column.notna().to_numpy()
        if not filled.any() or (homes is None and column.dtype.kind not in "iuf"):
            continue
        try:
            codes = distinct_codes(column)[filled]
        except InputError:  # lists and the like
            continue
        joins = homes is not None and _joins_known(homes[filled], codes, people[filled], k)
        if not joins and column.dtype.kind in "iuf":
            numbers = column.to_numpy(dtype=float, na_value=np.nan)[filled]
            joins = _joins_neighbours(numbers, codes, people[filled], k)
        found += [name] * bool(joins)
    return tuple(found)
